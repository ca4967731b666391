"""One command: starts it, keeps what it prints, and ends it at a cap."""

import contextlib
import ctypes
import os
import select
import signal
import time

from .caps import Caps, read

_CHUNK = 1 << 20
_NOTES_BYTES = 16 << 20
_STDIN = 0
_PR_SET_DUMPABLE = 4
_LOOK_SECONDS = 0.05


class Stream:
    """The bytes of a pipe, up to the cap on output."""

    def __init__(self, most: int) -> None:
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.reader, False)
        self.open = True
        self.size = 0
        self._most = most
        self._content = bytearray()

    def drain(self) -> None:
        with contextlib.suppress(BlockingIOError):
            chunk = os.read(self.reader, _CHUNK)
            self.open = bool(chunk)
            self.size += len(chunk)
            self._content += chunk

    def content(self) -> bytes:
        return bytes(self._content[: self._most])


class Process:
    returncode: "int | None" = None

    def __init__(self, command: "list[str]", variables: "dict[str, str]", notes: str, most: int) -> None:
        self._notes = notes
        self._peak_kb = 0
        self._streams = (Stream(most), Stream(most))
        self._wakeup = _wake_on_child_exit()
        self._started = self._ended = time.monotonic()
        self._pid = os.fork()
        if self._pid == 0:
            self._become(command, dict(variables, REPROBOT_NOTES=notes))
        for stream in self._streams:
            os.close(stream.writer)

    def _become(self, command: "list[str]", variables: "dict[str, str]") -> None:
        """In the forked child, executes the command. Never returns."""
        try:
            os.setsid()
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(self._streams[0].writer, 1)
            os.dup2(self._streams[1].writer, 2)
            _offer_to_oom_killer()
            # Python ignores these two, and a command would inherit that.
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            os.execvpe(command[0], command, variables)
        except (OSError, ValueError) as error:
            os.write(2, os.fsencode(f"{command[0]}: {error}\n"))
        finally:
            os._exit(127)

    def follow(self, caps: Caps) -> "str | None":
        """Waits for the command to end. Gives the cap that it hit, if any."""
        limit = None
        next_look = 0.0
        while self.returncode is None and not limit:
            caps.printed += self._wait()
            self._reap()
            if time.monotonic() >= next_look and self.returncode is None:
                limit = caps.exceeded()
                next_look = time.monotonic() + _LOOK_SECONDS
            limit = limit or caps.too_much_output()
        self._ended = time.monotonic()
        if limit == "time":
            self._ask_for_stack()
        if limit:
            end_all_others()
        caps.printed += self._drain()
        return limit or caps.after_step(self.returncode or 0, self._streams[1].content())

    def _wait(self) -> int:
        """Waits briefly for output or a child's exit. Gives the number of bytes read."""
        pipes = [stream.reader for stream in self._streams if stream.open]
        ready = select.select([_STDIN, self._wakeup, *pipes], [], [], _LOOK_SECONDS)[0]
        if _STDIN in ready:
            # The host sends nothing after the request, so this is the end of the stream: the host is gone.
            os._exit(1)
        if self._wakeup in ready:
            os.read(self._wakeup, _CHUNK)
        return self._drain()

    def _drain(self) -> int:
        before = sum(stream.size for stream in self._streams)
        for stream in self._streams:
            stream.drain()
        return sum(stream.size for stream in self._streams) - before

    def _reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            # Bounded, since a fork bomb makes orphans as fast as they are reaped.
            for _ in range(1024):
                pid, status, usage = os.wait4(-1, os.WNOHANG)
                self._peak_kb = max(self._peak_kb, usage.ru_maxrss if pid else 0)
                if pid == self._pid:
                    self.returncode = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
                if pid == 0:
                    return

    def _ask_for_stack(self) -> None:
        """Has each Python process write its stack, by sending SIGURG. Other programs ignore that signal."""
        if not os.path.exists(self._notes + ".stack"):
            return
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGURG)
        for _ in range(25):
            time.sleep(0.02)
            if b"File" in read(self._notes + ".stack"):
                return

    def frames(self) -> "list[tuple[str, bytes]]":
        returncode = "null" if self.returncode is None else self.returncode
        status = f"[{returncode}, {self._ended - self._started:.3f}, {self._peak_kb >> 10}]"
        return [
            ("stdout", self._streams[0].content()),
            ("stderr", self._streams[1].content()),
            ("events", read(self._notes + ".events", _NOTES_BYTES)),
            ("crashes", read(self._notes + ".crashes")),
            ("stack", read(self._notes + ".stack")),
            ("status", status.encode()),
        ]


def _offer_to_oom_killer() -> None:
    """Makes this process the kernel's first pick when memory runs out, in the container or on the whole machine."""
    set_traceable(True)
    with open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")


def set_traceable(traceable: bool) -> None:
    """Sets whether processes of the same user may trace this one, and open its files under /proc."""
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, int(traceable), 0, 0, 0)


def _wake_on_child_exit() -> int:
    """A file descriptor that becomes readable when a child process ends."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writer)
    return reader


def end_all_others() -> None:
    with contextlib.suppress(ProcessLookupError, ChildProcessError):
        os.kill(-1, signal.SIGKILL)
        while True:
            os.wait()

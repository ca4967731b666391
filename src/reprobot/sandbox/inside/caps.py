"""Tells which cap a job has hit.

The kernel holds the hard limits, but a snippet meets them as an error, an abort or a kill, which would pass for the
bug. So usage is sampled here, and a control group's counters are read where there is one.
"""

import contextlib
import os
import resource
import signal
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Version 2 of control groups, then version 1.
_MEMORY_EVENTS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")
_PROCESS_EVENTS = ("/sys/fs/cgroup/pids.events", "/sys/fs/cgroup/pids/pids.events")
_KILLED = (-signal.SIGKILL, 128 + signal.SIGKILL)
_KEPT_FREE = 500 << 20


class Caps:
    def __init__(self, request: "dict[str, Any]") -> None:
        self.printed = 0
        self._request = request
        self._deadline = time.monotonic() + request["seconds"]
        self._memory_kills = _counter(_MEMORY_EVENTS, b"oom_kill")
        self._refused_forks = _counter(_PROCESS_EVENTS, b"max")
        self._machine_kills = _machine_kills()
        self._tasks, self._last_pid = 1, _last_pid()
        self._may_have_run_out_of_tasks = False
        self._disk_use, self._next_count = 0, 0.0
        if request["own_user_namespace"]:
            most = request["processes"] + 1
            with contextlib.suppress(ValueError):  # The user's own limit is lower, and holds.
                resource.setrlimit(resource.RLIMIT_NPROC, (most, most))

    def too_much_output(self) -> "str | None":
        return "output" if self.printed > self._request["output"] else None

    def exceeded(self) -> "str | None":
        """The cap other than output that the running job has hit, if any."""
        return self._overused() or ("time" if time.monotonic() >= self._deadline else None)

    def after_step(self, returncode: int, stderr: bytes) -> "str | None":
        """The cap that a step hit just before it ended, too late for the last sample, if any."""
        limit = self._overused() or self.too_much_output()
        if limit or returncode == 0:
            return limit
        if returncode in _KILLED and _machine_kills() > self._machine_kills:
            return "memory"
        if self._may_have_run_out_of_tasks:
            return "processes"
        return "disk" if b"No space left on device" in stderr else None

    def _overused(self) -> "str | None":
        """Takes one sample, and gives "disk", "processes" or "memory" if the job is over that cap."""
        first_pid = _last_pid()
        statuses = {pid: _fields(f"/proc/{pid}/status") for pid in os.listdir("/proc") if pid.isdigit()}
        scratch = sum(map(_used, self._request["scratch"]))
        if scratch + self._on_disk() >= self._request["disk"]:
            return "disk"
        if self._too_many_tasks(sum(status.get(b"Threads", 0) for status in statuses.values()), first_pid):
            return "processes"
        if _counter(_MEMORY_EVENTS, b"oom_kill") > self._memory_kills:
            return "memory"
        return "memory" if _holds_more(statuses, scratch, self._request["memory"]) else None

    def _on_disk(self) -> int:
        """The bytes in the job's folder on disk, or the whole cap if the host's disk is nearly full.

        Others share that disk, so the files are counted one by one, for at most a twentieth of the time.
        """
        folder, started = self._request["on_disk"], time.monotonic()
        if not folder:
            return 0
        if started >= self._next_count:
            self._disk_use = _size(folder)
            self._next_count = started + 20 * (time.monotonic() - started)
        # Files that are hidden from the count must not fill the host's disk either.
        usage = os.statvfs(folder)
        return self._disk_use if usage.f_bavail * usage.f_frsize > _KEPT_FREE else int(self._request["disk"])

    def _too_many_tasks(self, tasks: int, first_pid: int) -> bool:
        """Whether there are more processes and threads than the cap, or a fork was refused.

        `first_pid` was the newest before `tasks` were counted, so a task that began meanwhile is not lost.
        """
        most = self._request["processes"]
        # Without a control group, refused forks are not counted. The rise in process ids shows how many tasks began.
        if self._request["own_user_namespace"] and self._tasks + _last_pid() - self._last_pid > most:
            self._may_have_run_out_of_tasks = True
        self._tasks, self._last_pid = tasks, first_pid
        return tasks > most or _counter(_PROCESS_EVENTS, b"max") > self._refused_forks


def _holds_more(statuses: "dict[str, dict[bytes, int]]", scratch: int, most: int) -> bool:
    """Whether the processes' memory and the `scratch` bytes of files together are more than `most` bytes."""
    files = scratch + _memory_files(list(statuses))
    private = sum(status.get(b"RssAnon", 0) for status in statuses.values()) * 1024
    shared = sum(status.get(b"RssShmem", 0) for status in statuses.values()) * 1024
    if private + max(shared, files) <= most:
        return False
    # The sums above count a page again for each forked worker that shares it. Exact shares are slow, so come second.
    private = shared = 0
    for pid, status in statuses.items():
        shares = _fields(f"/proc/{pid}/smaps_rollup")
        now = status if shares else _fields(f"/proc/{pid}/status")
        private += shares.get(b"Pss_Anon", now.get(b"RssAnon", 0)) * 1024
        shared += shares.get(b"Pss_Shmem", now.get(b"RssShmem", 0)) * 1024
    return private + max(shared, files) > most


def _memory_files(pids: "list[str]") -> int:
    """The bytes in memfd files and System V segments, which may show in no process's memory and no scratch folder."""
    sizes = {}
    for pid in pids:
        with contextlib.suppress(OSError):
            for number in os.listdir(f"/proc/{pid}/fd"):
                if os.readlink(f"/proc/{pid}/fd/{number}").startswith("/memfd:"):
                    status = os.stat(f"/proc/{pid}/fd/{number}")
                    sizes[status.st_ino] = status.st_blocks * 512
    segments = read("/proc/sysvipc/shm").splitlines()[1:]
    return sum(sizes.values()) + sum(int(segment.split()[-2]) for segment in segments)


def _used(folder: str) -> int:
    """The bytes in use on the folder's file system. An empty file costs memory too, so each file adds a kilobyte."""
    usage = os.statvfs(folder)
    return (usage.f_blocks - usage.f_bfree) * usage.f_frsize + (usage.f_files - usage.f_ffree) * 1024


def _size(folder: str) -> int:
    size = 0
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            with contextlib.suppress(OSError):
                size += 1024 + os.lstat(os.path.join(parent, name)).st_blocks * 512
    return size


def _last_pid() -> int:
    return int(read("/proc/loadavg").split()[-1])


def _machine_kills() -> int:
    """How many processes the kernel has killed for lack of memory, on the whole machine."""
    return _counter(("/proc/vmstat",), b"oom_kill")


def _counter(paths: "tuple[str, ...]", name: bytes) -> int:
    return sum(_fields(path).get(name, 0) for path in paths)


def _fields(path: str) -> "dict[bytes, int]":
    """The numbers in a kernel file of `name value` or `Name: value kB` lines."""
    rows = (line.split() for line in read(path).splitlines())
    return {row[0].rstrip(b":"): int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}


def read(path: str, most: int = 1 << 20) -> bytes:
    """The start of a file, or nothing if it is gone. Never waits, even if a snippet has put a pipe in its place."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            return file.read(most) or b""
    except OSError:
        return b""

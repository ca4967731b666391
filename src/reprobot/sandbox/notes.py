"""Turns what the driver and the observer recorded about one command into a StepRun. Pure."""

import posixpath
import re
import signal
from collections.abc import Collection, Sequence
from typing import cast, get_args

import msgspec
from msgspec.structs import replace

from reprobot.sandbox.model import WORK, Cost, Failure, Place, Printed, StepRun, TestResult

FRAME = re.compile(r'^[ |]*File "(.{1,4096})", line (\d{1,9})\b', re.MULTILINE)
"""Captures the path and line in `File "/work/a.py", line 3`, in a traceback or a faulthandler dump."""

_SHELLS = ("bash", "sh")
_SIGNALS = {member.value: member for member in signal.Signals}
_CRASHES = {
    "Segmentation fault": "SIGSEGV",
    "Aborted": "SIGABRT",
    "Bus error": "SIGBUS",
    "Illegal instruction": "SIGILL",
    "Floating point exception": "SIGFPE",
    "Floating-point exception": "SIGFPE",
}
_START_OF_DUMP = "Fatal Python error: "


class _Notes:
    """The observer's records, sorted by kind. A snippet can write to the notes, so malformed records are skipped."""

    def __init__(self, text: str, files: Collection[str]) -> None:
        self._files = files
        self.ending: Failure | None = None
        self.failures: list[Failure] = []
        self.printed: dict[str, list[Printed]] = {"stdout": [], "stderr": []}
        self.ran: list[Place] = []
        self.generated: list[str] = []
        self.tests: list[TestResult] = []
        self.finished = False
        self.cost: Cost | None = None
        for record in text.split("\x1e"):
            self._add_record(record.split("\0"))

    def _add_record(self, record: list[str]) -> None:
        """Files one record: its kind, then the fields that `note` in `_reprobot_observer.py` was given."""
        match record:
            case ["start"]:
                # A shell step may start several Pythons, and only the last can have ended it.
                self.ending, self.finished = None, False
            case ["finished"]:
                self.finished = True
            case ["ended" | "tested" | "shown" | "caught" as event, name, bases, places, message]:
                failure = Failure("exception", name, message, tuple(bases.split()), self._places(places))
                self.failures.append(replace(failure, is_shown=event != "caught"))
                if event == "ended" or event == "tested":
                    self.ending = self.ending or failure
            case ["child", code, place] if re.fullmatch(r"-?\d{1,3}", code):
                if int(code) > 0:
                    self.failures.append(Failure("exit", code, places=self._places(place)))
                elif (name := _signal_name(-int(code))) in _CRASHES.values():
                    self.failures.append(Failure("crash", name, places=self._places(place)))
            case ["stdout" | "stderr" as stream, place, route, text]:
                where = next(iter(self._places(place)), None)
                self.printed[stream].append(Printed(text, where, route == "direct"))
            case ["ran", place]:
                self.ran += self._places(place)
            case ["measured", seconds, kilobytes] if re.fullmatch(r"\d{1,9}\.\d{6} \d{1,12}", f"{seconds} {kilobytes}"):
                self.cost = Cost(float(seconds), int(kilobytes) / 1024)
            case ["generated", name]:
                self.generated.append(name)
            case ["test", result] if result in get_args(TestResult):
                self.tests.append(cast(TestResult, result))

    def _places(self, text: str) -> tuple[Place, ...]:
        return own_places(re.findall(r"(?m)^(.{1,4096}):(\d{1,9})$", text), self._files)


def read_step(command: Sequence[str], files: Collection[str], frames: dict[str, bytes]) -> StepRun:
    """The StepRun of one command, from the frames that the driver sent. `files` names the job's own files."""
    returncode, seconds, memory_mb = msgspec.json.decode(frames["status"], type=tuple[int | None, float, int])
    stdout, stderr, events, crash_notes, stack = (
        frames[name].decode(errors="replace") for name in ("stdout", "stderr", "events", "crashes", "stack")
    )
    notes = _Notes(events, files)
    if notes.ending and notes.ending.name == "KeyboardInterrupt" and returncode == -signal.SIGINT:
        returncode = 128 + signal.SIGINT  # Since 3.8, Python ends that way after the traceback. It is no crash.
    # pytest points faulthandler at stderr.
    crashes = _crashes(crash_notes, files) + _crashes(stderr, files)
    killer = _killing_signal(command, returncode, stderr)
    ending = None
    if killer:
        ending = crashes.pop() if crashes and crashes[-1].name == killer else Failure("crash", killer)
    elif returncode is None:
        ending = Failure("limit", "", places=_stack(stack, files))
    elif returncode:
        ending = notes.ending or Failure("exit", str(returncode))
    return StepRun(
        exit_code=None if killer else returncode,
        failure=ending,
        stdout=stdout,
        stderr=stderr,
        other_failures=tuple(each for each in dict.fromkeys([*notes.failures, *crashes]) if each != ending),
        printed_to_stdout=tuple(notes.printed["stdout"]),
        printed_to_stderr=tuple(notes.printed["stderr"]),
        ran=frozenset(notes.ran),
        generated=frozenset(notes.generated),
        tests=tuple(notes.tests),
        finished=notes.finished,
        seconds=seconds,
        memory_mb=memory_mb,
        cost=notes.cost,
    )


def own_places(lines: Sequence[tuple[str, str]], files: Collection[str]) -> tuple[Place, ...]:
    """A Place for each (path, line number) that is in one of the job's own `files`."""
    named = ((posixpath.relpath(posixpath.join(WORK, path), WORK), number) for path, number in lines)
    return tuple(Place(name, int(number)) for name, number in named if name in files)


def _killing_signal(command: Sequence[str], returncode: int | None, stderr: str) -> str | None:
    """The name of the signal that killed the command, or None."""
    if returncode is None:
        return None
    if returncode < 0:
        return _signal_name(-returncode)
    # A shell exits with 128 + N both for a killed command and for `exit(128 + N)`, but names only a real signal.
    killer = _SIGNALS.get(returncode - 128)
    if killer and posixpath.basename(command[0]) in _SHELLS:
        said = rf"^(.*: line \d+: +\d+ )?{signal.strsignal(killer)}\b"
        return killer.name if re.search(said, stderr[-4096:], re.MULTILINE) else None
    return None


def _signal_name(number: int) -> str:
    return _SIGNALS[number].name if number in _SIGNALS else f"SIG{number}"


def _crashes(text: str, files: Collection[str]) -> list[Failure]:
    """A Failure for each crash dump that faulthandler wrote into the text."""
    dumps = (dump[:100_000].partition("\n") for dump in text.split(_START_OF_DUMP)[1:100])
    return [Failure("crash", _CRASHES[name], places=_stack(rest, files)) for name, _, rest in dumps if name in _CRASHES]


def _stack(dump: str, files: Collection[str]) -> tuple[Place, ...]:
    """The job's own lines in a dump, outermost first: the current thread's, or else those of the first that has any."""
    threads = sorted(re.split(r"(?m)^(?=Current thread |Thread 0x)", dump), key=lambda each: each[:7] != "Current")
    return next((places[::-1] for each in threads if (places := own_places(FRAME.findall(each), files))), ())

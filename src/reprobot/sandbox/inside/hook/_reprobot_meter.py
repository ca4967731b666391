"""In a measured run, notes the time and memory of the script's own work, without start-up and imports.

A script that times itself is measured over the part that it times.
"""

import atexit
import os
import sys
import time
import timeit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from . import _reprobot_observer as observer
else:
    import _reprobot_observer as observer

_CALLS = 10_000
"""What `timeit` repeats is counted as this many calls, however many it chose to make."""
_clock = time.perf_counter


class _Meter:
    def __init__(self) -> None:
        self.pid = os.getpid()
        self.not_counted_seconds, self.not_counted_kb = _clock(), _kilobytes(b"VmRSS")
        self.is_importing = False
        self.readings: list[float] = []
        """`work_so_far` at the first and the last time that the script read a clock."""
        self.per_call: dict[object, float] = {}

    def work_so_far(self) -> float:
        return _clock() - self.not_counted_seconds

    def leave_out_imports(self) -> None:
        """Wraps the import system, so that the time and memory of imports are not counted."""
        machinery: Any = sys.modules["_frozen_importlib"]
        load = machinery._find_and_load

        def _find_and_load(name: str, *arguments: object) -> object:
            is_timed_on_purpose = self.readings and _is_the_scripts(sys._getframe(1))
            if self.is_importing or is_timed_on_purpose:
                return load(name, *arguments)
            self.is_importing, started, before = True, _clock(), _kilobytes(b"VmRSS")
            try:
                return load(name, *arguments)
            finally:
                self.is_importing = False
                self.not_counted_kb += _kilobytes(b"VmRSS") - before
                self.not_counted_seconds += _clock() - started

        machinery._find_and_load = _find_and_load

    def noting_readings(self, clock: "Callable[[], float]") -> "Callable[[], float]":
        """Wraps a clock function, so that each call from the script is noted in `readings`."""

        def read(*_: object) -> float:  # As a class's attribute, unlike a built-in, this is given `self`.
            if _is_the_scripts(sys._getframe(1)):
                self.readings = [*self.readings[:1], self.work_so_far()]
            return clock()

        return read

    def note_calls_of_timeit(self) -> None:
        """Wraps `timeit`, to keep each timer's best time per call."""
        repeat = timeit.Timer.timeit

        def timed(timer: timeit.Timer, number: int = 1_000_000) -> float:
            seconds = repeat(timer, number)
            self.per_call[timer] = min(self.per_call.get(timer, seconds), seconds / max(number, 1))
            return seconds

        timeit.Timer.timeit = timed  # type: ignore[method-assign, assignment]

    def finish(self) -> None:
        seconds = self.readings[1] - self.readings[0] if len(self.readings) == 2 else self.work_so_far()
        seconds = _CALLS * sum(self.per_call.values()) or seconds
        if os.getpid() == self.pid:
            observer.note("measured", f"{seconds:.6f}", str(max(_kilobytes(b"VmHWM") - self.not_counted_kb, 0)))


def start() -> None:
    meter = _Meter()
    meter.leave_out_imports()
    meter.note_calls_of_timeit()
    for name in ("time", "perf_counter", "monotonic", "process_time"):
        for each in {name, f"{name}_ns"} & set(dir(time)):
            setattr(time, each, meter.noting_readings(getattr(time, each)))
    timeit.default_timer = time.perf_counter
    atexit.register(meter.finish)


def _is_the_scripts(frame: "Any") -> bool:
    return observer.is_own(frame.f_code.co_filename)


def _kilobytes(field: bytes) -> int:
    with open("/proc/self/status", "rb") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field))

"""An investigation's time budget."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager


class TimeBudget:
    """Counts down the seconds left. Without `counts_waiting`, only the time inside `working` counts."""

    def __init__(self, seconds: float, *, counts_waiting: bool) -> None:
        self._counts_waiting = counts_waiting
        self._worked = 0.0
        self.allow(seconds)

    @property
    def seconds_left(self) -> float:
        return self._deadline - self._now()

    def allow(self, seconds: float) -> None:
        """Gives this much time from now, in place of what was left."""
        self._deadline = self._now() + seconds

    def stop(self) -> None:
        self._deadline = -math.inf

    @contextmanager
    def working(self) -> Iterator[None]:
        """Marks a block as work, as against waiting for another investigation."""
        started = time.monotonic()
        try:
            yield
        finally:
            self._worked += time.monotonic() - started

    def _now(self) -> float:
        return time.monotonic() if self._counts_waiting else self._worked

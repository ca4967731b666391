"""The clock by which the bot waits for GitHub and keeps its deadlines."""

import time
from contextvars import ContextVar
from typing import Protocol


class Clock(Protocol):
    def time(self) -> float: ...

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


CLOCK: ContextVar[Clock] = ContextVar("clock", default=time)
"""A test sets its own, so that it need not wait out a rate limit."""

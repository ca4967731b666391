"""The clock by which the bot waits for GitHub and keeps its deadlines."""

import time
from contextvars import ContextVar
from typing import Protocol


class TimeSource(Protocol):
    def time(self) -> float: ...

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


CLOCK: ContextVar[TimeSource] = ContextVar("clock", default=time)
"""The `time` module, unless a test has set a fake so that it need not wait out a rate limit."""

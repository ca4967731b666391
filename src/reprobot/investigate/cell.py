"""The record of one program's runs in one environment."""

import threading
from dataclasses import dataclass, field
from typing import get_args

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.environment.model import Lock, Recipe
from reprobot.sandbox.model import Run
from reprobot.verdict.costs import Pair
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.missing_resources import lacks_feature
from reprobot.verdict.model import Reason, Refusal
from reprobot.verdict.script import Script


@dataclass(eq=False)
class Cell:
    """The runs of one program in one environment."""

    recipe: Recipe
    script: Script
    lock: Lock | None = None
    unavailable: Reason | None = None
    """Why the program cannot run here, if it cannot."""
    control: Run | None = None
    """The control import, where that failed."""
    revision: str | None = None
    metadata: bytes = b""
    plain: list[Evidence] = field(default_factory=list)
    traced: list[Evidence] = field(default_factory=list)
    reference: "Cell | None" = None
    """For a slowdown or memory growth, the cell that this one is measured against."""
    pairs: list[Pair] = field(default_factory=list)
    """Its measured runs, each paired with a run of the `reference` cell."""
    guard: threading.Lock = field(default_factory=threading.Lock)

    @property
    def build(self) -> Build:
        return self.recipe.build

    @property
    def packages(self) -> dict[str, str]:
        return self.lock.packages if self.lock else {}

    @property
    def runs(self) -> list[Evidence]:
        """The plain runs, and the traced ones that ended as one of those did. Tracing can change a result."""
        endings = {run.run.last_step.exit_code for run in self.plain}
        return [*self.plain, *(run for run in self.traced if run.run.last_step.exit_code in endings)]

    @property
    def succeeds(self) -> bool:
        """Whether its first run ended with exit code 0."""
        return any(run.run.succeeded for run in self.plain[:1])

    @property
    def lacks_feature(self) -> bool:
        """Whether the script failed on a name that this build does not have."""
        return any(lacks_feature(failure, self.script.source) for run in self.runs for failure in run.failures[:1])

    @property
    def refusal(self) -> Reason | None:
        """Why the script failed for want of a download, if it did."""
        if self.unavailable and self.unavailable.kind in get_args(Refusal):
            return self.unavailable
        return next((run.refusal for run in self.plain[:1] if not run.run.succeeded), None)

    def twin_of(self, run: Run) -> Evidence | None:
        """An earlier run with the same result and output, times aside. Reusing it saves memory and judging."""
        runs = self.traced if run.is_traced else self.plain
        earlier = (each for each in runs if _without_times(each.run) == _without_times(run) and run.limit is None)
        return next(earlier, None)

    def add(self, run: Evidence) -> None:
        (self.traced if run.run.is_traced else self.plain).append(run)
        # A run that was stopped sooner than another one finished was slow, not hung.
        slowest = max((each.run.seconds for each in self.plain if each.run.limit is None), default=0)
        self.plain = [each for each in self.plain if each.run.limit != "time" or each.run.seconds > slowest]


def _without_times(run: Run) -> Run:
    return replace(run, started=0, steps=tuple(replace(step, seconds=0, memory_mb=0) for step in run.steps))

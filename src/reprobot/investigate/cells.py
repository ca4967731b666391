"""A program's runs in one environment. Nothing is installed or run twice by accident."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from reprobot.catalog.model import Build
from reprobot.environment.model import Lock, Recipe, Unavailable
from reprobot.investigate.lab import Lab
from reprobot.profiles import Profile
from reprobot.report.model import Program
from reprobot.sandbox.model import Limits, Run, UnsupportedJobError
from reprobot.verdict.criteria import Criteria, duration
from reprobot.verdict.judge import judge
from reprobot.verdict.model import Judgement


@dataclass(eq=False)
class Cell:
    recipe: Recipe
    program: Program
    lock: Lock | None = None
    unavailable: Unavailable | None = None
    revision: str | None = None
    runs: list[Run] = field(default_factory=list)
    judged: tuple[Criteria, list[Judgement]] | None = None
    guard: threading.Lock = field(default_factory=threading.Lock)

    @property
    def build(self) -> Build:
        return self.recipe.build

    @property
    def packages(self) -> dict[str, str]:
        return self.lock.packages if self.lock else {}

    def drop_cut_short(self) -> None:
        """A run that was stopped sooner than another one finished was slow, not hung."""
        slowest = max((duration(run) for run in self.runs if run.limit is None), default=0)
        kept = [run for run in self.runs if run.limit != "time" or duration(run) > slowest]
        if len(kept) < len(self.runs):
            self.runs, self.judged = kept, None

    def judgements(self, criteria: Criteria) -> list[Judgement]:
        """One per run. The criteria sharpen as an investigation goes on, and earlier runs are then judged anew."""
        known = self.judged[1] if self.judged and self.judged[0] is criteria else []
        found = [*known, *(judge(run, criteria) for run in self.runs[len(known) :])]
        self.judged = criteria, found
        return found


class Cells:
    def __init__(self, lab: Lab, profile: Profile) -> None:
        self._lab = lab
        self._profile = profile
        self._by_recipe: dict[tuple[Recipe, int], Cell] = {}
        self._by_contents: dict[object, Cell] = {}

    def get(self, recipe: Recipe, program: Program) -> Cell:
        """The recipe's cell, resolved but perhaps not yet installed. Recipes that resolve alike share one."""
        key = (recipe, id(program))
        if key not in self._by_recipe:
            self._by_recipe.setdefault(key, self._resolve(recipe, program))
        return self._by_recipe[key]

    def is_cached(self, recipe: Recipe) -> bool:
        return self._lab.environments(self._profile).is_cached(recipe)

    def fill(self, cell: Cell, count: int, limits: Limits, shows_symptom: Callable[[Run], bool]) -> None:
        """Run the cell until it has `count` runs, unless it turns out to have no environment."""
        with cell.guard:
            if len(cell.runs) >= count or cell.unavailable:
                return
            with self._lab.holding:
                failure = self._run(cell, count, limits, checked=not cell.runs)
                # An import that fails is usually a broken environment, but it can be the bug itself.
                if failure and failure.control and shows_symptom(failure.control):
                    failure = self._run(cell, count, limits, checked=False)
            cell.unavailable = failure
            cell.drop_cut_short()

    def _resolve(self, recipe: Recipe, program: Program) -> Cell:
        if recipe.device == "gpu" and not self._lab.sandbox.has_gpu():
            return Cell(recipe, program, unavailable=Unavailable("no GPU on this machine"))
        lock = self._lab.environments(self._profile).resolve(recipe)
        if isinstance(lock, Unavailable):
            return Cell(recipe, program, unavailable=lock)
        unreleased = tuple(build for build in recipe.swaps if build.kind != "release")
        contents = (recipe.build, recipe.python, recipe.device, recipe.backend, unreleased, *lock.packages.items())
        return self._by_contents.setdefault((frozenset(contents), id(program)), Cell(recipe, program, lock))

    def _run(self, cell: Cell, count: int, limits: Limits, *, checked: bool) -> Unavailable | None:
        assert cell.lock
        environments = self._lab.environments(self._profile)
        if checked and not environments.is_cached(cell.recipe):
            self._lab.progress(f"{label(cell.recipe)}: installing")
        try:
            with environments.use(cell.lock, checked=checked) as environment:
                if isinstance(environment, Unavailable):
                    return environment
                cell.revision = environment.revision
                while len(cell.runs) < count:
                    with self._lab.running:
                        cell.runs.append(environments.run(environment, cell.program, limits))
        except UnsupportedJobError as error:
            return Unavailable(str(error))
        return None


def label(recipe: Recipe) -> str:
    """Such as "2.16.1 on Python 3.11 with keras 3.3.0"."""
    swaps = [f"{build.distribution} {build.version}" for build in recipe.swaps]
    extras = [f"{len(swaps)} other dependency versions"] if len(swaps) > 2 else swaps
    extras += [*filter(None, [recipe.backend]), *(["a GPU"] if recipe.device == "gpu" else [])]
    return f"{recipe.build.version} on Python {recipe.python}{' with ' if extras else ''}{' and '.join(extras)}"

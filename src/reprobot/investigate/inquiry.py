"""One investigation's state: what is being judged, under which set-up, and every cell run so far."""

import threading
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.catalog.pythons import PYTHONS, choose_python, fallback_pythons
from reprobot.environment.model import Device, Recipe, Unavailable
from reprobot.errors import IndexUnreachableError, UsageError
from reprobot.investigate.cells import Cell, Cells, label
from reprobot.investigate.lab import Lab
from reprobot.investigate.missing_packages import wanted_package
from reprobot.investigate.versions import Versions
from reprobot.options import Options
from reprobot.profiles import Profile
from reprobot.report.model import Report
from reprobot.sandbox.model import Limits, Run
from reprobot.verdict.criteria import Criteria, duration
from reprobot.verdict.judge import judge
from reprobot.verdict.model import Judgement, Mark
from reprobot.verdict.outputs import same_output
from reprobot.verdict.repeats import Repeats, Tally, tally

NO_NIGHTLY = "No nightly was run: its index could not be reached."
_HANG_SECONDS = 60
_MOST_WANTED = 3


class Column(Struct, frozen=True):
    """One way to run every build."""

    python: str | None = None
    device: Device = "cpu"
    backend: str | None = None


class Inquiry:
    def __init__(self, lab: Lab, profile: Profile, report: Report, options: Options, criteria: Criteria) -> None:
        self.lab, self.profile, self.report, self.options, self.criteria = lab, profile, report, options, criteria
        self.versions = Versions(profile.title, lab.catalog.releases(profile.name), cache(self._nightlies))
        self.cells = Cells(lab, profile)
        self.repeats = Repeats(options.repeat or 1)
        self.columns = _columns(profile, report, options)
        self.column = self.columns[0]
        """The column that is searched."""
        self.python: str | None = None
        """The confirming run's Python, which other builds keep as far as they can."""
        self.good_python: str | None = None
        self.latest_good_python: str | None = None
        self.light = True
        self.floor: datetime | None = None
        """Set where a dependency brought the bug: no build then gets dependencies from before this."""
        self.table: dict[tuple[Build, Column], Cell] = {}
        self.checks: dict[Cell, str] = {}
        self.notes: list[str] = []
        self.stopped = threading.Event()
        self.minutes = options.budget or lab.settings.budget_minutes
        self._told: dict[Cell, int] = {}
        self._deadline = time.monotonic() + 60 * self.minutes

    @property
    def is_out_of_time(self) -> bool:
        return self.stopped.is_set() or time.monotonic() > self._deadline

    def recipe(self, build: Build, column: Column | None = None) -> Recipe:
        column = column or self.column
        wanted = column.python or self.python
        is_later = self.floor and build.uploaded and self.floor > build.uploaded + timedelta(days=2)
        return Recipe(
            build,
            python=(wanted if len(self.options.pythons) > 1 else choose_python(build, wanted)) or wanted or "",
            as_of=self.floor if is_later else None,
            requirements=(*self.criteria.program.requirements, *self.options.requirements),
            device=column.device,
            backend=column.backend,
            light=self.light,
        )

    def cell(self, recipe: Recipe) -> Cell:
        """Exactly this recipe, not yet run."""
        if recipe.python not in recipe.build.pythons:
            which = f"Python {recipe.python} on " if recipe.build.pythons else ""
            return Cell(recipe, self.criteria.program, unavailable=Unavailable(f"no build for {which}this platform"))
        return self.cells.get(recipe, self.criteria.program)

    def usable(self, recipe: Recipe) -> Cell:
        """This recipe or, where it gives no environment, the closest one that does. Run once."""
        tried = []
        for each in self._fallbacks(recipe):
            tried.append(cell := self._supplied(self.cell(each)))
            if not cell.unavailable:
                return cell
        return tried[0]

    def row(self, build: Build, column: Column | None = None) -> Cell:
        key = (build, column or self.column)
        if key not in self.table:
            cell = self.usable(self.recipe(build, column))
            if not (cell.runs or cell.unavailable):
                return cell
            self.table.setdefault(key, cell)
        return self.table[key]

    def observe(self, build: Build, /, *, confirm: bool = False) -> Mark | None:
        return self.mark(self.row(build), confirm=confirm)

    def check(self, recipe: Recipe, note: str = "", *, confirm: bool = False) -> Mark | None:
        """Like `observe`, for a cell that is not in the table."""
        mark = self.mark(cell := self.cell(recipe), confirm=confirm)
        if mark:
            self.checks.setdefault(cell, note)
        return mark

    def is_cheap(self, build: Build) -> bool:
        return bool(build.pythons) and self.cells.is_cached(self.recipe(build))

    def mark(self, cell: Cell, *, confirm: bool = False) -> Mark | None:
        """The cell's mark, after as many runs as that takes. None if time ran out first."""
        counted, signature = self.sample(cell, confirm=confirm), self.criteria.signature
        if counted is None:
            return None
        if counted.judgement.outcome == "unjudged" and signature and signature.output:
            alike = {same_output(signature.output, self.criteria.output(run)) for run in cell.runs}
            return "neither" if len(alike) > 1 else "bad" if True in alike else "good"
        return counted.mark

    def sample(self, cell: Cell, *, confirm: bool = False, least: int = 1) -> Tally | None:
        if not (cell.runs or cell.unavailable) and self.is_out_of_time:
            return None
        counted = self.repeats.sample(lambda count: self._judged(cell, count, confirm), confirm=confirm, least=least)
        if self._told.get(cell) != counted.runs:
            self._told[cell] = counted.runs
            times = f" ({counted.runs} runs)" if counted.runs > 1 else ""
            self.lab.progress(f"{label(cell.recipe)}: {counted.judgement.outcome}{times}")
        too_few = counted.mark == "good" and counted.runs < self.repeats.for_a_pass
        return None if too_few else counted

    def tally(self, cell: Cell) -> Tally:
        """What the runs so far add up to."""
        return tally(self._judged(cell, 0, False))

    def _judged(self, cell: Cell, count: int, confirm: bool) -> list[Judgement]:
        if count and not (cell.runs and self.is_out_of_time):
            self.cells.fill(cell, count, self._limits(cell, confirm), self._shows_symptom)
        if cell.runs:
            return cell.judgements(self.criteria)
        return [Judgement("untestable", cell.unavailable.reason if cell.unavailable else "not run: out of time")]

    def _shows_symptom(self, control: Run) -> bool:
        # The control import's line is none of the snippet's.
        run = replace(control, steps=tuple(replace(step, line="") for step in control.steps))
        return judge(run, self.criteria).outcome == "reproduces"

    def _supplied(self, cell: Cell) -> Cell:
        """Run the cell. If it fails for want of another package, run it with that one, as its user would."""
        for _ in range(_MOST_WANTED):
            counted = self.sample(cell)
            failure = cell.runs[0] if cell.runs else cell.unavailable and cell.unavailable.control
            name = wanted_package(failure) if isinstance(failure, Run) and counted and not counted.hits else None
            if not name or name in (self.profile.name, *cell.packages):
                break
            supplied = self.cell(replace(cell.recipe, requirements=(*cell.recipe.requirements, name)))
            if not supplied.lock or not self.sample(supplied):
                break
            self.notes.append(f"{name} was installed too, where a run asked for it.")
            cell = supplied
        return cell

    def _fallbacks(self, recipe: Recipe) -> Iterator[Recipe]:
        yield recipe
        plain = replace(recipe, as_of=None, pins=())
        if plain != recipe:
            yield plain
        has_choice = len(self.options.pythons) <= 1 and not self.profile.building.images.cpu
        if has_choice and recipe.python in recipe.build.pythons:
            yield from (replace(plain, python=python) for python in fallback_pythons(recipe.build, recipe.python))

    def _limits(self, cell: Cell, confirm: bool) -> Limits:
        limits = self.lab.settings.limits
        seconds = self.options.timeout or limits.seconds
        if self.criteria.kind != "hang":
            return replace(limits, seconds=seconds)
        seconds = self.options.timeout or min(seconds, _HANG_SECONDS)
        if self.criteria.signature is None or cell.build == self.versions.latest:
            return replace(limits, seconds=seconds)
        # Another build needs only much longer than a healthy run takes. With none seen yet, a guess serves the search,
        # and the whole time goes to the builds that the answer rests on.
        finished = [run for each in list(self.table.values()) for run in each.runs if run.succeeded]
        healthy = max(map(duration, finished), default=seconds if confirm else seconds / 20)
        return replace(limits, seconds=min(seconds, round(5 + 4 * healthy)))

    def _nightlies(self) -> list[Build]:
        try:
            return self.lab.catalog.nightlies(self.profile)
        except IndexUnreachableError:
            self.notes.append(NO_NIGHTLY)
            return []


def _columns(profile: Profile, report: Report, options: Options) -> list[Column]:
    backends = list(profile.building.backends)
    if unknown := [name for name in options.backends if name not in backends]:
        raise UsageError(f"{profile.title} has no backend named {unknown[0]}; it has {', '.join(backends) or 'none'}.")
    if unknown := [python for python in options.pythons if python not in PYTHONS]:
        raise UsageError(f"Python {unknown[0]} cannot be had; choose from {PYTHONS[0]} to {PYTHONS[-1]}.")
    usual = report.backend if report.backend in backends else next(iter(backends), None)
    devices: tuple[Device, ...] = ("cpu", "gpu") if options.gpu else ("cpu",)
    return [
        Column(python, device, backend)
        for device in devices
        for backend in options.backends or (usual,)
        for python in options.pythons or (report.python,)
    ]

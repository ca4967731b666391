"""What one investigation is about, and the recipe that it asks for on each build."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.catalog.pythons import PYTHONS, choose_python
from reprobot.environment.model import GRACE, Device, Recipe
from reprobot.errors import UsageError
from reprobot.investigate.cell import Cell
from reprobot.investigate.cells import Cells
from reprobot.investigate.lab import Lab
from reprobot.investigate.model import Column, Note, Setup
from reprobot.investigate.time_budget import TimeBudget
from reprobot.investigate.versions import Versions, end_of
from reprobot.options import Options
from reprobot.profiles import Profile
from reprobot.report.model import Program, Report
from reprobot.sandbox.model import Limits
from reprobot.verdict.model import Oracle

if TYPE_CHECKING:
    from reprobot.investigate.modes import Conclusion

_HANG_SECONDS = 60


@dataclass(frozen=True)
class Case:
    """One investigation's package, report and options, with the cells that it has run."""

    lab: Lab
    profile: Profile
    report: Report
    options: Options
    versions: Versions
    columns: tuple[Column, ...]
    cells: Cells
    conclusions: list["Conclusion"] = field(default_factory=list)
    """The conclusions reached so far, in order. The last one gives the answer so far."""

    @property
    def minutes(self) -> int:
        """The time budget."""
        return self.options.budget or self.lab.settings.budget_minutes

    @property
    def reported(self) -> Build:
        """The build that stands for the reporter's version."""
        return self.versions.reported(self.report, self.options.reported, self.options.date)[0]

    @property
    def stand_in_note(self) -> Note | None:
        """The note that says why `reported` is another version than the one that the report names, if it is."""
        return self.versions.reported(self.report, self.options.reported, self.options.date)[1]

    @property
    def is_guess(self) -> bool:
        """Whether the report leaves it open which release the reporter had."""
        return not self.options.reported and (self.report.is_version_doubtful or not self.report.versions)

    def only_builds_a_graph(self, cell: Cell, oracle: Oracle) -> bool:
        """Whether the script ended well in this cell without computing, as one for TensorFlow 2 does on TensorFlow 1.

        Such a run has not got as far as a crash, a kernel's error or a value, so it says nothing of the bug.
        """
        rule, failure = self.profile.building.graph_only, oracle.failure
        if not (rule and rule.holds_for(cell.build.version) and cell.succeeds) or rule.holds_for(self.reported.version):
            return False
        is_raised_by_python = failure is not None and failure.kind == "exception" and not failure.is_a(rule.error)
        return not (is_raised_by_python or any(text in cell.script.source for text in rule.run_by))

    def limits(self, *, for_hang: bool = False) -> Limits:
        """The limits of one run. A run that is expected to hang gets less time."""
        limits = self.lab.settings.limits
        usual = min(limits.seconds, _HANG_SECONDS) if for_hang else limits.seconds
        return replace(limits, seconds=self.options.timeout or usual)

    def recipe(self, build: Build, program: Program, setup: Setup) -> Recipe:
        """What to install in order to run the program on this build."""
        wanted = setup.column.python or setup.python
        is_later = setup.floor and build.uploaded and setup.floor > build.uploaded + GRACE
        return Recipe(
            build,
            python=(wanted if len(self.options.pythons) > 1 else choose_python(build, wanted)) or wanted or "",
            as_of=setup.floor if is_later else None,
            requirements=(*program.requirements, *self.options.requirements),
            device=setup.column.device,
            backend=setup.column.backend,
            light=setup.is_light,
        )

    def reporters_recipe(self, build: Build, program: Program, column: Column) -> Recipe:
        """The build as the reporter had it: their pins, and the dependencies of the report's day."""
        setup = Setup(column, floor=end_of(self.options.date) if self.options.date else None)
        return replace(self.recipe(build, program, setup), pins=tuple(sorted(self.report.pins.items())))


def open_case(lab: Lab, package: str, report: Report, options: Options, journal: Path | None = None) -> Case:
    """Its time budget starts now. The caller ends it with `cells.stop()`."""
    profile = lab.profile(package)
    oldest = lab.settings.oldest if lab.settings.package in (None, profile.name) else None
    nightlies = partial(lab.catalog.nightlies, profile)
    versions = Versions(profile.title, lab.catalog.releases(profile.name), nightlies, oldest)
    minutes = options.budget or lab.settings.budget_minutes
    # In a sweep, a report mostly waits for others, and that must not change its answer.
    time_budget = TimeBudget(60 * minutes, counts_waiting=not options.quick)
    may_change_python = len(options.pythons) <= 1 and not profile.building.images.cpu
    cells = Cells(lab, profile, time_budget, journal, may_change_python=may_change_python)
    return Case(lab, profile, report, options, versions, _columns(profile, report, options), cells)


def _columns(profile: Profile, report: Report, options: Options) -> tuple[Column, ...]:
    """Each combination of device, backend and Python that the options ask for. The first is the main one."""
    backends = list(profile.building.backends)
    if unknown := [name for name in options.backends if name not in backends]:
        raise UsageError(f"{profile.title} has no backend named {unknown[0]}; it has {', '.join(backends) or 'none'}.")
    if unknown := [python for python in options.pythons if python not in PYTHONS]:
        raise UsageError(f"Python {unknown[0]} cannot be had; choose from {PYTHONS[0]} to {PYTHONS[-1]}.")
    usual = report.backend if report.backend in backends else next(iter(backends), None)
    devices: tuple[Device, ...] = ("cpu", "gpu") if options.gpu else ("cpu",)
    return tuple(
        Column(python, device, backend)
        for device in devices
        for backend in options.backends or (usual,)
        for python in options.pythons or (report.python,)
    )

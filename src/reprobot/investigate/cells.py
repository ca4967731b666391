"""Makes cells: resolves their recipes, installs them and runs the program. It judges nothing."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from reprobot.cache import records
from reprobot.catalog.pythons import fallback_pythons
from reprobot.downloads.downloads import Downloads
from reprobot.downloads.named import named_urls
from reprobot.environment.model import Environment, Lock, Recipe, Unavailable
from reprobot.errors import IndexUnreachableError
from reprobot.investigate.cell import Cell
from reprobot.investigate.lab import Lab, each
from reprobot.investigate.missing_packages import wanted_package
from reprobot.investigate.runner import Runner
from reprobot.investigate.time_budget import TimeBudget
from reprobot.profiles import Profile
from reprobot.report.model import Program
from reprobot.sandbox.model import Limits, Run, UnsupportedJobError
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.model import Reason
from reprobot.verdict.script import Script

_MOST_WANTED = 3

ShowsSymptom = Callable[[Evidence], bool]


class Cells:
    """Makes and runs the cells of one investigation, each only once. Safe to use from several threads."""

    def __init__(
        self, lab: Lab, profile: Profile, time_budget: TimeBudget, journal: Path | None, *, may_change_python: bool
    ) -> None:
        self._lab = lab
        self._profile = profile
        self._may_change_python = may_change_python
        self.time_budget = time_budget
        self._journal = journal
        self.downloads = Downloads(lab.cache, lab.settings.downloads, lambda: self.is_out_of_time, lab.progress)
        self._runner = Runner(lab, self.downloads)
        self._scripts: dict[int, Script] = {}
        self._by_recipe: dict[tuple[Recipe, int], Cell] = {}
        self._by_contents: dict[object, Cell] = {}
        self.fetch_fault: IndexUnreachableError | None = None
        """The first, of those that each cost a build its row."""

    @property
    def is_out_of_time(self) -> bool:
        return self.time_budget.seconds_left < 0

    @property
    def run_count(self) -> int:
        return sum(len(cell.plain + cell.traced) + len(cell.pairs) for cell in list(self._by_contents.values()))

    def stop(self) -> None:
        self.time_budget.stop()
        self.downloads.close()

    def get(self, recipe: Recipe, program: Program) -> Cell:
        """The cell of exactly this recipe, resolved but perhaps not installed. Recipes with one lock share a cell."""
        key = (recipe, id(program))
        if key not in self._by_recipe:
            script = self._scripts.get(id(program)) or self._scripts.setdefault(id(program), Script(program))
            self._by_recipe.setdefault(key, self._resolve(recipe, script))
        return self._by_recipe[key]

    def usable(self, recipe: Recipe, program: Program, limits: Limits, shows_symptom: ShowsSymptom) -> Cell:
        """The cell of this recipe, run once if there is time.

        If the recipe gives no environment, it is tried without the reporter's pins and date, and then on other Pythons.
        """
        tried = []
        for fallback in self._fallbacks(recipe):
            tried.append(cell := self._with_missing_packages(self.get(fallback, program), limits, shows_symptom))
            if not cell.unavailable:
                return cell
            if cell.unavailable.kind == "not-fetched" or cell.refusal:
                break
        return tried[0]

    def is_cached(self, recipe: Recipe) -> bool:
        return self._lab.environments(self._profile).is_cached(recipe)

    def installing_ahead(self, recipes: Iterable[Recipe], program: Program) -> contextlib.AbstractContextManager[None]:
        """During the block, an idle core installs these recipes. The program is not run, so no result can change."""

        def install(recipe: Recipe) -> None:
            is_wanted = recipe.build.kind == "release" and not (self.is_out_of_time or self.is_cached(recipe))
            if is_wanted and (lock := self.get(recipe, program).lock):
                with self._holding(lock), self._lab.environments(self._profile).use(lock):
                    pass

        return self._lab.spare_cores.meanwhile(partial(install, recipe) for recipe in recipes)

    def fill(
        self, cell: Cell, count: int, limits: Limits, shows_symptom: ShowsSymptom, *, traced: bool = False
    ) -> None:
        """Runs the cell until it has `count` plain or traced runs, unless it has no environment or the time is up.

        A cell's first traced run is made even after that, since its plain run may not be judged without one.
        """
        with cell.guard:
            is_owed = traced and cell.plain and not cell.traced
            count = count if not self.is_out_of_time else 1 if is_owed else 0
            if len(cell.traced if traced else cell.plain) >= count or cell.unavailable:
                return
            assert cell.lock
            with self._holding(cell.lock):
                failure = self._run(cell, count, limits, traced=traced, checked=not cell.plain)
                # An import that fails is usually a broken environment, but it can be the bug itself.
                if failure and cell.control and shows_symptom(Evidence(_without_places(cell.control), cell.script)):
                    failure = self._run(cell, count, limits, traced=traced, checked=False)
            cell.unavailable = failure

    def compare(self, cell: Cell, reference: Cell, count: int, limits: Limits) -> None:
        """Runs the two cells in turn, with nothing else running, until `cell` has `count` pairs or the time is up."""
        environments = self._lab.environments(self._profile)
        with cell.guard, contextlib.ExitStack() as stack:
            cell.reference, cell.pairs = reference, cell.pairs if cell.reference is reference else []
            if len(cell.pairs) >= count or cell is reference or not (cell.lock and reference.lock):
                return
            stack.enter_context(self._holding(cell.lock, reference.lock, alone=True))
            own, other = (stack.enter_context(environments.use(lock)) for lock in (cell.lock, reference.lock))
            if isinstance(own, Unavailable) or isinstance(other, Unavailable):
                return
            run = partial(self._runner.run, environments, script=cell.script, limits=limits, is_measured=True)
            while len(cell.pairs) < count and not self.is_out_of_time:
                # Each goes first in every other pair, so that a drift in the machine's speed favours neither.
                order = 1 if len(cell.pairs) % 2 else -1
                first, second = [run(each) for each in (own, other)[::order]][::order]
                cell.pairs.append((first, second))

    def _fallbacks(self, recipe: Recipe) -> Iterator[Recipe]:
        """The recipe, then the ones to try if it gives no environment."""
        yield recipe
        plain = replace(recipe, as_of=None, pins=())
        if plain != recipe:
            yield plain
        if self._may_change_python and recipe.python in recipe.build.pythons:
            yield from (replace(plain, python=python) for python in fallback_pythons(recipe.build, recipe.python))

    def _with_missing_packages(self, cell: Cell, limits: Limits, shows_symptom: ShowsSymptom) -> Cell:
        """Run the cell. If it fails for want of another package, run it with that one, as its user would."""
        program = cell.script.program
        own_files = [name for obstacle in program.obstacles for name in obstacle.subjects]
        self.fill(cell, 1, limits, shows_symptom)
        for _ in range(_MOST_WANTED):
            failed = cell.plain[0].run if cell.plain else cell.control
            name = wanted_package(failed) if failed and not any(map(shows_symptom, cell.plain[:1])) else None
            if not name or name in (self._profile.name, *cell.packages) or f"{name.replace('-', '_')}.py" in own_files:
                break
            supplied = self.get(replace(cell.recipe, requirements=(*cell.recipe.requirements, name)), program)
            self.fill(supplied, 1, limits, shows_symptom)
            if not (supplied.plain or supplied.control):
                break
            cell = supplied
        return cell

    def _resolve(self, recipe: Recipe, script: Script) -> Cell:
        if recipe.python not in recipe.build.pythons:
            reason = Reason("no-build-for-python", recipe.python) if recipe.build.pythons else Reason("no-build")
            return Cell(recipe, script, unavailable=reason)
        if recipe.device == "gpu" and not self._lab.sandbox.has_gpu():
            return Cell(recipe, script, unavailable=Reason("no-gpu"))
        if refusal := self.downloads.fetch_named(named_urls(script.program)):
            return Cell(recipe, script, unavailable=refusal)
        environments = self._lab.environments(self._profile)
        environments.deadline = max(environments.deadline, time.monotonic() + self.time_budget.seconds_left)
        if recipe.build.kind in ("commit", "local"):
            self._lab.progress(f"{label(recipe)}: preparing")
        try:
            with self._lab.spare_cores.working_on(recipe), self._lab.resolving:
                lock = environments.resolve(recipe)
        except IndexUnreachableError as error:
            return Cell(recipe, script, unavailable=self._not_fetched(error))
        if isinstance(lock, Unavailable):
            return Cell(recipe, script, unavailable=Reason("no-environment", lock.reason))
        unreleased = tuple(build for build in recipe.swaps if build.kind != "release")
        contents = (recipe.build, recipe.python, recipe.device, recipe.backend, unreleased, *lock.packages.items())
        cell = Cell(recipe, script, lock)
        for run in (self._journal and records.read(self._journal / _name_of(cell), list[Run])) or ():
            cell.add(cell.twin_of(run) or Evidence(run, script))
        return self._by_contents.setdefault((frozenset(contents), id(script)), cell)

    @contextlib.contextmanager
    def _holding(self, *locks: Lock, alone: bool = False) -> Iterator[None]:
        """Waits until the queue has room for these environments. With `alone`, for nothing else to be running."""
        path = self._lab.environments(self._profile).path(locks[0])
        cores = self._lab.spare_cores.working_on(*(range(self._lab.workers) if alone else [locks[0].recipe]))
        with cores, self._lab.environment_queue.hold(path, locks, alone=alone), self.time_budget.working():
            yield

    def _run(self, cell: Cell, count: int, limits: Limits, *, traced: bool, checked: bool) -> Reason | None:
        """Installs the cell's environment and makes the missing runs. Returns the reason if it cannot."""
        assert cell.lock
        environments = self._lab.environments(self._profile)
        if checked and not environments.is_cached(cell.recipe):
            self._lab.progress(f"{label(cell.recipe)}: installing")
        try:
            with environments.use(cell.lock, checked=checked) as environment:
                if isinstance(environment, Unavailable):
                    cell.control = environment.control
                    return Reason("no-environment", environment.reason)
                cell.revision, cell.metadata = environment.revision, cell.metadata or environment.metadata()
                self._add_runs(cell, environment, count - len(cell.traced if traced else cell.plain), limits, traced)
        except UnsupportedJobError as error:
            return Reason("no-environment", str(error))
        except IndexUnreachableError as error:
            return self._not_fetched(error)
        return None

    def _add_runs(self, cell: Cell, environment: Environment, count: int, limits: Limits, traced: bool) -> None:
        """Runs the script `count` times, side by side where there are cores for that."""
        environments, adding = self._lab.environments(self._profile), threading.Lock()

        def add_run(number: int) -> None:
            with self._lab.spare_cores.working_on((cell, number) if number else cell.recipe):
                run = self._runner.run(environments, environment, cell.script, limits, is_traced=traced)
            with adding:
                cell.add(cell.twin_of(run.run) or run)
                # A run with downloads means nothing without the files that it was given.
                if self._journal and not (run.refusal or self.downloads.is_in_use):
                    records.write(self._journal / _name_of(cell), [one.run for one in cell.plain + cell.traced])

        each(add_run, range(count), self._lab.workers)

    def _not_fetched(self, error: IndexUnreachableError) -> Reason:
        self.fetch_fault = self.fetch_fault or error
        return Reason("not-fetched", str(error))


def label(recipe: Recipe) -> str:
    """Such as "2.16.1 on Python 3.11 with keras 3.3.0"."""
    swaps = [f"{build.distribution} {build.version}" for build in recipe.swaps]
    extras = [f"{len(swaps)} other dependency versions"] if len(swaps) > 2 else swaps
    extras += [*filter(None, [recipe.backend]), *(["a GPU"] if recipe.device == "gpu" else [])]
    return f"{recipe.build.version} on Python {recipe.python}{' with ' if extras else ''}{' and '.join(extras)}"


def _name_of(cell: Cell) -> str:
    """The name of the cell's file in a sweep's journal."""
    recipe = cell.recipe
    return records.digest(recipe.python, recipe.device, recipe.backend, cell.packages, cell.script.program)


def _without_places(control: Run) -> Run:
    """The control import's run without its line numbers, which would be mistaken for the script's."""
    steps = (replace(step, failure=step.failure and replace(step.failure, places=())) for step in control.steps)
    return replace(control, steps=tuple(steps))

"""Checks builds against one Baseline, with as many runs as that takes, and lists what it has checked."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.environment.model import Recipe
from reprobot.investigate.case import Case
from reprobot.investigate.cell import Cell
from reprobot.investigate.cells import label
from reprobot.investigate.costs import cost_tally, measure
from reprobot.investigate.model import Baseline, Boundary, Column, Note
from reprobot.sandbox.model import Limits
from reprobot.verdict.costs import limit_of
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.judge import judge
from reprobot.verdict.model import Judgement, Mark, Reason
from reprobot.verdict.repeats import Question, Tally, runs_wanted, tally
from reprobot.verdict.search import Hints


@dataclass(frozen=True)
class Table:
    """The cells that the findings will show. Entries are only ever added."""

    rows: dict[tuple[Build, Column], Cell] = field(default_factory=dict)
    cross_checks: dict[Cell, Note] = field(default_factory=dict)
    boundaries: dict[tuple[str, str], Boundary] = field(default_factory=dict)
    """The boundaries found so far, by their two versions. The answer so far shows them."""


@dataclass(frozen=True)
class Checker:
    """Judges builds by one baseline. Safe to use from several threads.

    `question` says what counts as good and bad. Without `may_run`, it only reads the runs that exist.
    """

    case: Case
    baseline: Baseline
    table: Table
    question: Question = "bug"
    may_run: bool = True
    _judged: dict[tuple[Evidence, Evidence | None], Judgement | None] = field(default_factory=dict, init=False)
    _tallies: dict[Cell, Tally] = field(default_factory=dict, init=False)

    def recipe(self, build: Build, column: Column | None = None) -> Recipe:
        setup = self.baseline.setup
        return self.case.recipe(build, self.baseline.program, replace(setup, column=column or setup.column))

    def cell(self, recipe: Recipe) -> Cell:
        return self.case.cells.get(recipe, self.baseline.program)

    def usable(self, recipe: Recipe) -> Cell:
        """`Cells.usable`, for the baseline's program."""
        return self.case.cells.usable(recipe, self.baseline.program, self._limits(recipe.build), self._shows_symptom)

    def row(self, build: Build, column: Column | None = None) -> Cell:
        """The build's cell in the table, run at least once if there is time."""
        key = (build, column or self.baseline.setup.column)
        if key not in self.table.rows:
            cell = self.usable(self.recipe(build, column))
            if not (cell.plain or cell.unavailable):
                return cell
            self.sample(self.table.rows.setdefault(key, cell))
        return self.table.rows[key]

    def observe(self, build: Build, /, *, confirm: bool = False) -> Mark | None:
        """The mark of the build's row. With `confirm`, after the repeats that a boundary needs."""
        return self.mark(self.row(build), confirm=confirm)

    def cross_check(self, recipe: Recipe, note: Note, *, confirm: bool = False) -> Mark | None:
        """Like `observe`, for a recipe that gets no row in the table. `note` says how it differs from the row."""
        mark = self.mark(cell := self.cell(recipe), confirm=confirm)
        if mark:
            self.table.cross_checks.setdefault(cell, note)
        return mark

    @property
    def hints(self) -> Hints[Build]:
        """How a search among releases can save time."""
        cells, program = self.case.cells, self.baseline.program
        return Hints(
            is_cheap=lambda build: bool(build.pythons) and cells.is_cached(self.recipe(build)),
            preparing=lambda build: cells.installing_ahead([self.recipe(build)], program),
        )

    def mark(self, cell: Cell, *, confirm: bool = False) -> Mark | None:
        """Whether the cell is good, bad or neither, after enough runs. None if time ran out first."""
        counted = self.sample(cell, confirm=confirm)
        return counted.mark(self.question) if counted else None

    def sample(self, cell: Cell, *, confirm: bool = False, least: int = 1) -> Tally | None:
        """Runs the cell as often as its result needs, and at least `least` times. None if time ran out first."""
        wanted = max(least, self.case.options.repeat or 1)
        counted = self._tally_of_at_least(cell, wanted, confirm=confirm) if self.may_run else self.tally(cell)
        while (wanted := runs_wanted(counted, self._others(cell), self.question, confirm=confirm)) > counted.runs:
            if not self.may_run:
                break
            # No more at once than there are cores, since a single run that shows the bug settles it.
            count = min(wanted, counted.runs + self.case.lab.workers)
            before, counted = counted.runs, self._tally_of_at_least(cell, count, confirm=confirm)
            if counted.runs <= before and (cell.unavailable or cell.reference or self.case.cells.is_out_of_time):
                break
        if self.may_run and self._tallies.get(cell) != counted and (cell.plain or cell.unavailable):
            self._tallies[cell] = counted
            times = f" ({counted.runs} runs)" if counted.runs > 1 else ""
            self.case.lab.progress(f"{label(cell.recipe)}: {counted.judgement.outcome}{times}")
        is_too_few = counted.runs < wanted and counted.mark(self.question) == "good"
        return None if is_too_few or not (cell.plain or cell.unavailable) else counted

    def tally(self, cell: Cell) -> Tally:
        """The outcome of the cell's runs so far. Runs nothing."""
        counted = self._tally_of_runs(cell)
        return cost_tally(self.baseline.oracle, cell) if self._is_to_be_measured(cell, counted) else counted

    def _is_to_be_measured(self, cell: Cell, counted: Tally) -> bool:
        """Whether the bug is a slowdown or memory growth, and the cell ran well enough to be measured."""
        oracle = self.baseline.oracle
        if not (oracle.symptom and oracle.reference and cell.plain):
            return False
        return counted.judgement.outcome == "passes" or cell.plain[0].run.limit == limit_of(oracle.symptom)

    def _tally_of_runs(self, cell: Cell) -> Tally:
        witness = next(iter(cell.traced), None)
        if self._needs_tracing and cell.traced:
            judgements = [self._judge(run, None) for run in cell.traced]
        else:
            judgements = [self._judge(run, witness) for run in cell.plain]
            # The plain runs have the last word, so a traced one counts only where it agrees.
            outcomes = {each.outcome for each in judgements if each}
            judgements += [each for run in cell.traced if (each := self._judge(run, None)) and each.outcome in outcomes]
        known = [each for each in judgements if each]
        if self.case.only_builds_a_graph(cell, self.baseline.oracle):
            known = [
                Judgement("untestable", Reason("graph-not-run")) if _needs_a_computation(one) else one for one in known
            ]
        return tally(known or [Judgement("untestable", cell.unavailable or Reason("out-of-time"))])

    @property
    def _needs_tracing(self) -> bool:
        """Whether the bug is an exception that the script hides, so that only a traced run sees it."""
        failure = self.baseline.oracle.failure
        return failure is not None and not failure.is_shown

    def _tally_of_at_least(self, cell: Cell, count: int, *, confirm: bool) -> Tally:
        """Makes runs until the cell has `count` that can be judged, with a traced or measured one where needed."""
        fill, limits = self.case.cells.fill, self._limits(cell.build, confirm=confirm)
        fill(cell, 1, limits, self._shows_symptom)
        if self._needs_tracing:
            fill(cell, count, limits, self._shows_symptom, traced=True)
            return self.tally(cell)
        for _ in range(2):
            if any(self._judge(run, None) is None for run in cell.plain):
                fill(cell, 1, self.case.limits(), self._shows_symptom, traced=True)
            if self._is_to_be_measured(cell, self._tally_of_runs(cell)):
                measure(self.case, self.baseline.oracle, cell, count)
                if cell.reference is not cell:
                    break
            if (missing := count - self.tally(cell).runs) > 0:
                fill(cell, len(cell.plain) + missing, limits, self._shows_symptom)
        return self.tally(cell)

    def _judge(self, run: Evidence, witness: Evidence | None) -> Judgement | None:
        key = (run, witness)
        if key not in self._judged:
            self._judged[key] = judge(self.baseline.oracle, run, witness)
        return self._judged[key]

    def _others(self, cell: Cell) -> list[Tally]:
        """The tallies of the other cells, which tell whether the bug is flaky."""
        cells = {*list(self.table.rows.values()), *list(self.table.cross_checks)} - {cell}
        found = [self.tally(each) for each in cells if each.plain]
        baseline = self.baseline
        if 0 < baseline.hits < baseline.runs:
            found.append(Tally(Judgement("flaky"), baseline.runs, baseline.hits))
        return found

    def _shows_symptom(self, run: Evidence) -> bool:
        judgement = judge(self.baseline.oracle, run)
        return judgement is not None and judgement.outcome == "reproduces"

    def _limits(self, build: Build, *, confirm: bool = False) -> Limits:
        """The limits of a run of this build. For a hang, the time limit is as short as is safe."""
        oracle = self.baseline.oracle
        is_hang = oracle.symptom is not None and oracle.symptom.kind == "hang"
        limits = self.case.limits(for_hang=is_hang)
        if not (is_hang and oracle.is_confirmed) or build == self.case.versions.latest:
            return limits
        # A build counts as hung once it has run much longer than a healthy one takes. Until one is seen, a guess
        # serves the search, and the builds that the answer rests on get the whole time.
        finished = [each.run for cell in list(self.table.rows.values()) for each in cell.plain if each.run.succeeded]
        healthy = max((run.seconds for run in finished), default=limits.seconds if confirm else limits.seconds / 20)
        return replace(limits, seconds=min(limits.seconds, round(5 + 4 * healthy)))


def _needs_a_computation(judgement: Judgement) -> bool:
    """Whether the outcome means something only if the script computed: a pass, other output, or something missing."""
    is_missing = judgement.reason.kind in ("not-raised", "not-printed")
    return judgement.outcome == "passes" or judgement.change == "output" or is_missing

"""Runs one build, and lets the run decide which of the report's candidate symptoms is the bug."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.environment.model import Recipe
from reprobot.investigate.case import Case
from reprobot.investigate.cell import Cell
from reprobot.investigate.costs import measured_oracle
from reprobot.investigate.model import Column, Note, Setup
from reprobot.investigate.versions import order
from reprobot.report.model import Program, Symptom
from reprobot.sandbox.model import Limits
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.judge import judge
from reprobot.verdict.matching import Match, find_value, match, match_whatever_happened
from reprobot.verdict.missing_resources import is_api_mismatch
from reprobot.verdict.model import Agreement, Oracle
from reprobot.verdict.oracle import confirmed_oracle, printed_instead_of, with_right_output

_FOR_CONTRAST = 8
"""How many earlier releases are tried in search of one that does better."""


@dataclass(frozen=True)
class Sighting:
    """A build that shows the bug."""

    cell: Cell
    column: Column
    oracle: Oracle
    agreed: tuple[Agreement, ...]
    notes: tuple[Note, ...] = ()


class Probe:
    """Looks for the reported symptom in the runs of one program, in one column."""

    def __init__(self, case: Case, program: Program, column: Column, among: Sequence[Build] | None = None) -> None:
        """With `among`, no other build is run for comparison."""
        self.case, self.program, self.column = case, program, column
        self.symptoms = candidates(case, program)
        self._among = among
        self._working = [build for build in working_builds(case) if among is None or build in among]

    @property
    def limits(self) -> Limits:
        return self.case.limits(for_hang=any(each.kind == "hang" for each in self.symptoms[:1]))

    def run(self, recipe: Recipe) -> Cell:
        return self.case.cells.usable(recipe, self.program, self.limits, self._may_show)

    def run_build(self, build: Build, python: str | None = None) -> Cell:
        return self.run(self.case.recipe(build, self.program, Setup(self.column, python)))

    def repeat(self, cell: Cell, count: int) -> None:
        self.case.cells.fill(cell, count, self.limits, self._may_show)

    def trace(self, cell: Cell) -> None:
        """Adds a traced run. As a second run, it also shows which output varies."""
        if cell.plain and cell.plain[0].run.limit is None:
            self.case.cells.fill(cell, 1, self.case.limits(), self._may_show, traced=True)

    def sighting(self, cell: Cell, *, is_named: bool) -> Sighting | None:
        """The cell as a sighting of the strongest candidate symptom that it shows, if it shows any.

        `is_named` means that the reporter says this build has the bug, so that weaker evidence is enough.
        """
        found = self._reported(cell, is_named=is_named) if self.symptoms and cell.plain else None
        return self.declared(cell) if found is None and is_named and self.case.options.confirm else found

    def declared(self, cell: Cell) -> Sighting | None:
        """Takes the cell's failure or output as the bug, whatever it is, as `--confirm` asks."""
        self.trace(cell)
        expected = next((each.expected for each in self.symptoms if each.expected), "")
        found = match_whatever_happened(cell.plain[0], expected) if cell.plain else None
        oracle = found and confirmed_oracle(found, cell.runs)
        if not (found and oracle) or (found.symptom.kind == "wrong-output" and not oracle.wrong):
            return None
        return self._with_right_output(
            Sighting(cell, self.column, oracle, (), (Note("declared", (cell.build.version,)),))
        )

    def _reported(self, cell: Cell, *, is_named: bool) -> Sighting | None:
        # A script with no branches hides nothing, so tracing it adds only a second sample of its output.
        first = cell.plain[0]
        is_told = cell.script.runs_every_statement and (
            first.ending or (first.ran and not (is_named or self._may_show(first)))
        )
        if not is_told:
            self.trace(cell)
        for symptom in self.symptoms:
            if symptom.is_measured and is_named and (measured := self._by_measuring(symptom, cell)):
                return measured
            found, runs = _first_match(symptom, cell)
            if found is None or not self._is_enough_to_confirm(found, is_named=is_named):
                continue
            oracle = confirmed_oracle(found, runs)
            if symptom.kind == "wrong-output" and not oracle.wrong:
                continue
            notes = (Note("failure-adopted", (cell.build.version,)),) if symptom.source == "run" else ()
            sighting: Sighting | None = Sighting(cell, self.column, oracle, found.agreed, notes)
            if found.needs_contrast:
                sighting = self._by_contrast(found, oracle, cell, runs)
            if sighting:
                return self._with_right_output(sighting)
        return None

    def _by_measuring(self, symptom: Symptom, cell: Cell) -> Sighting | None:
        """Confirms a slowdown or memory growth against a release that is said to work."""
        oracles = (measured_oracle(self.case, symptom, cell, build) for build in self._working)
        oracle = next(filter(None, oracles), None)
        return Sighting(cell, self.column, oracle, ("measurement",)) if oracle else None

    def _is_enough_to_confirm(self, found: Match, *, is_named: bool) -> bool:
        """Whether the match may confirm the report. A weak one may only on a build that the report names."""
        if found.needs_contrast and found.symptom.kind == "wrong-output" and not found.symptom.is_marked:
            # Only the build that the reporter had tells which of two outputs is the wrong one.
            return is_named and bool(self.case.report.versions or self.case.options.reported)
        return is_named or not (
            found.is_weak or found.needs_contrast or (found.may_predate_feature and not self.case.is_guess)
        )

    def _by_contrast(self, found: Match, oracle: Oracle, cell: Cell, runs: list[Evidence]) -> Sighting | None:
        """Confirms a weak match by finding a release that does not show it."""
        symptom, versions = found.symptom, self.case.versions
        nearby = [
            versions.latest,
            *versions.neighbours(cell.build),
            *versions.sample_before(cell.build)[:_FOR_CONTRAST],
        ]
        others = nearby if self._among is None else self._among
        # Only the reporter can say that output or an ending which they do not describe is the right one.
        if found.failure and is_api_mismatch(found.failure):
            # A later release may pass only because it has a name that this one does not have yet.
            others = [build for build in others if order(build) < order(cell.build)]
        is_loose = symptom.kind == "wrong-output" and symptom.source != "block" and not symptom.expected
        needs_their_word = not symptom.is_marked and (is_loose or symptom.kind in ("exception", "missing-output"))
        builds = dict.fromkeys([*self._working, *([] if needs_their_word else others)])
        setup = Setup(self.column, cell.recipe.python)
        recipes = [self.case.recipe(build, self.program, setup) for build in builds if build != cell.build]
        with self.case.cells.installing_ahead(recipes[1:], self.program):
            for other in map(self.run, recipes):
                if settled := self._contrasting_oracle(other, found, oracle, runs):
                    note = Note("settled-by-contrast", (cell.build.version, other.build.version))
                    return Sighting(cell, self.column, settled, found.agreed, (note,))
        return None

    def _contrasting_oracle(self, other: Cell, found: Match, oracle: Oracle, runs: list[Evidence]) -> Oracle | None:
        """The oracle to go on with, if the `other` build does better than the one that gave `runs`."""
        if not other.plain or self.case.only_builds_a_graph(other, oracle):
            return None
        self.trace(other)
        settled = self._oracle_beside(other, found, oracle, runs)
        judgement = settled and judge(settled, other.plain[0], next(iter(other.traced), None))
        if not judgement:
            return None
        may_just_differ = other.build in self._working or not found.symptom.expected
        return settled if judgement.outcome == "passes" or (judgement.change == "output" and may_just_differ) else None

    def _oracle_beside(self, other: Cell, found: Match, oracle: Oracle, runs: list[Evidence]) -> Oracle | None:
        """The oracle to judge the `other` build by. None if that build does no better.

        If the report gives only the right output and `other` prints it, what `runs` print in its place is the wrong
        output.
        """
        symptom, good = found.symptom, other.plain[0]
        if symptom.kind != "missing-output":
            return oracle
        shown = [len(find_value(symptom.expected, run, run.output).lines) for run in (good, *runs)]
        if shown[0] <= max(shown[1:]):
            return None
        if not (lines := printed_instead_of(symptom.expected, runs, good)):
            return oracle
        actual = "\n".join(each.text for each in lines)[:2000]
        wrong = confirmed_oracle(
            Match(replace(symptom, kind="wrong-output", actual=actual), ("output",), lines=lines), runs
        )
        return with_right_output(wrong, other.runs) if wrong.wrong else None

    def _with_right_output(self, sighting: Sighting) -> Sighting:
        """Adds the right output to the oracle, from a release that is said to work and does print something else."""
        oracle = sighting.oracle
        for build in self._working if oracle.wrong and not oracle.right else ():
            cell = self.run_build(build, sighting.cell.recipe.python)
            if self.case.only_builds_a_graph(cell, oracle):
                continue
            self.trace(cell)
            judgement = judge(oracle, cell.plain[0], next(iter(cell.traced), None)) if cell.plain else None
            if judgement and judgement.change == "output" and (learnt := with_right_output(oracle, cell.runs)).right:
                notes = (*sighting.notes, Note("right-from-working", (build.version,)))
                return Sighting(sighting.cell, self.column, learnt, sighting.agreed, notes)
        return sighting

    def _may_show(self, run: Evidence) -> bool:
        """Whether the run clearly matches any candidate symptom."""
        matches = (match(symptom, run) for symptom in self.symptoms)
        return any(found and found.agreed and not found.needs_contrast for found in matches)


def _first_match(symptom: Symptom, cell: Cell) -> tuple[Match | None, list[Evidence]]:
    """The first run's match of the symptom, and all the runs that match.

    A match in a traced run alone counts only for a symptom that a plain run cannot see.
    """
    runs = cell.runs
    matches = {run: match(symptom, run, [other for other in runs if other is not run]) for run in runs}
    showing = [run for run in runs if matches[run]]
    found = matches[showing[0]] if showing else None
    is_unseen = symptom.kind == "missing-exception" or (found and found.failure and not found.failure.is_shown)
    return found if found and (is_unseen or not showing[0].run.is_traced) else None, showing


def candidates(case: Case, program: Program) -> Sequence[Symptom]:
    """The symptoms to look for, strongest first."""
    if case.options.expect:
        return [Symptom("text", message=case.options.expect, source="option")]
    # The script's own check tells right from wrong, which a wrong value alone cannot.
    has_check = any(each.source == "assertion" for each in program.symptoms)
    return sorted(program.symptoms, key=lambda each: has_check and each.kind == "wrong-output" and not each.expected)


def working_builds(case: Case) -> list[Build]:
    """The builds, two at most, that the report says do not have the bug."""
    return list(dict.fromkeys(filter(None, map(case.versions.find, case.report.working_versions))))[:2]

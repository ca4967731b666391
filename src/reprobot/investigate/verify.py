"""Whether builds on this machine have a bug."""

import dataclasses
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.investigate.boundaries import find_boundaries
from reprobot.investigate.cell import Cell
from reprobot.investigate.checker import Checker, Table
from reprobot.investigate.confirm import confirm
from reprobot.investigate.entry import case_for
from reprobot.investigate.findings import conclude, row_of
from reprobot.investigate.lab import Lab, each
from reprobot.investigate.model import DeclinedError, Request, Row, Verification
from reprobot.investigate.modes import Conclusion
from reprobot.investigate.recheck import stored_baseline
from reprobot.verdict.model import Reason
from reprobot.verdict.oracle import with_right_output

_RUNS_OF_THE_BASELINE = 3


def verify(request: Request, lab: Lab, local: Build) -> Verification:
    """Confirms the bug on a release, and then runs the local build. A broken script thus cannot pass as a fix."""
    with case_for(request, lab) as case:
        confirmation = confirm(case)
        checker, bad = Checker(case, confirmation.baseline, confirmation.table), confirmation.cell
        if bad is None:
            raise DeclinedError("not-reproduced", conclude(Conclusion(confirmation, checker), "run"))
        checker.sample(bad, least=1 if checker.baseline.oracle.is_hang else _RUNS_OF_THE_BASELINE)
        cell = _local_cell(checker, local, bad)
        checker = _knowing_the_right_output(checker, bad, cell)
        row = _repeated_row(checker, cell)
        findings = conclude(Conclusion(confirmation, checker), "versions")
        if row.mark == "good" and _set_up_hides_the_bug(checker, bad, cell):
            raise DeclinedError("hidden-by-set-up", findings)
        return Verification(findings, row)


def check_stored(request: Request, lab: Lab, builds: Sequence[Build]) -> list[Row]:
    """Runs each build against the baseline that `request.previous` stored, and gives their rows."""
    assert request.previous is not None
    with case_for(request, lab) as case:
        baseline = stored_baseline(case, request.previous)
        if baseline is None:
            raise DeclinedError("no-longer-reproduces", request.previous)
        # A release that stands for the base gets today's dependencies too, so that only the package differs.
        checker = Checker(case, replace(baseline, setup=replace(baseline.setup, floor=datetime.now(UTC))), Table())
        cells = each(checker.row, builds)
        has_changed = len({checker.tally(cell).mark() for cell in cells}) > 1
        return each(partial(_repeated_row if has_changed else row_of, checker), cells)


def _repeated_row(checker: Checker, cell: Cell) -> Row:
    """The cell's row after the repeats that a boundary needs. A pass with too few of them is `untestable`."""
    has_enough = checker.sample(cell, confirm=True) is not None
    row = row_of(checker, cell)
    return (
        row if has_enough or row.mark != "good" else replace(row, outcome="untestable", reason=Reason("too-few-runs"))
    )


def _local_cell(checker: Checker, local: Build, bad: Cell) -> Cell:
    """The local build with the dependencies that showed the bug or, if it cannot run with those, with today's."""
    assert bad.lock is not None
    held = checker.usable(replace(checker.recipe(local), as_of=bad.lock.as_of, pins=bad.recipe.pins))
    is_telling = held.unavailable or checker.tally(held).judgement.outcome not in ("other-failure", "untestable")
    cell = held if is_telling else checker.usable(checker.recipe(local))
    return checker.table.rows.setdefault((local, checker.baseline.setup.column), cell)


def _set_up_hides_the_bug(checker: Checker, bad: Cell, local: Cell) -> bool:
    """Whether the local build needed another Python or today's dependencies, with which the bad release passes too."""
    if local.lock is None or (local.recipe.python == bad.recipe.python and local.recipe.as_of):
        return False
    return checker.mark(checker.cell(replace(local.recipe, build=bad.build, as_of=local.lock.as_of))) == "good"


def _knowing_the_right_output(checker: Checker, bad: Cell, local: Cell) -> Checker:
    """If no right output is known, takes the local build's as right where the release before the bug prints it too."""
    judgement = (checker.sample(local, least=2) or checker.tally(local)).judgement
    if (judgement.outcome, judgement.change) != ("unjudged", "output"):
        return checker
    first = next(iter(find_boundaries(checker, bad.build).boundaries), None)
    before = checker.case.versions.find(first.before) if first else None
    if before is None or checker.tally(checker.row(before)).judgement.change != "output":
        return checker
    oracle = with_right_output(checker.baseline.oracle, checker.row(before).runs, local.runs)
    return dataclasses.replace(checker, baseline=replace(checker.baseline, oracle=oracle))

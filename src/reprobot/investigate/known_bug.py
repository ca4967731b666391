"""A bug with a build that shows it and those that do not: what a reduction and a regression test start from."""

from dataclasses import dataclass

from reprobot.investigate.case import Case
from reprobot.investigate.cell import Cell
from reprobot.investigate.checker import Checker, Table
from reprobot.investigate.findings import conclude
from reprobot.investigate.lab import each
from reprobot.investigate.model import DeclinedError, Findings
from reprobot.investigate.modes import whole_history
from reprobot.investigate.recheck import stored_baseline


@dataclass(frozen=True)
class KnownBug:
    findings: Findings
    checker: Checker
    bad: Cell
    good: tuple[Cell, ...]
    """The first fixed and the last good release, or else any one cell that passes. May be empty."""


def known_bug(case: Case, previous: Findings | None) -> KnownBug:
    """Starts from the `previous` findings if there are any, and else searches the releases."""
    findings, checker, bad = _stored(case, previous) if previous else _searched(case)
    if checker.baseline.oracle.reference:
        raise DeclinedError("measured", findings)
    sides = {each.kind: each for each in findings.boundaries if each.good_side == "right"}
    named = [sides["fix"].after] if "fix" in sides else []
    named += [findings.last_good] if findings.last_good else []
    named = named or [row.version for row in findings.results if row.mark == "good"][-1:]
    # A release that only prints something else is run too, since it can guard a reduction.
    changes = [each for each in findings.boundaries if each.good_side == "different"]
    named = named or [version for change in changes[-1:] for version in (change.before, change.after)]
    cells = each(checker.row, filter(None, map(case.versions.find, named)))
    # Where a dependency brought the bug, the same release passes with another one.
    others = [cell for cell in checker.table.cross_checks if checker.tally(cell).mark() == "good"]
    return KnownBug(
        findings, checker, bad, tuple([cell for cell in cells if checker.mark(cell) == "good"] or others[:1])
    )


def _searched(case: Case) -> tuple[Findings, Checker, Cell]:
    found = whole_history(case, deep=False, releases_only=True)
    findings = conclude(found, "run")
    if found.confirmation.cell is None:
        raise DeclinedError("not-reproduced", findings)
    return findings, found.checker, found.confirmation.cell


def _stored(case: Case, previous: Findings) -> tuple[Findings, Checker, Cell]:
    baseline = stored_baseline(case, previous)
    versions = [previous.confirmed or "", *(row.version for row in reversed(previous.results) if row.mark == "bad")]
    builds = list(filter(None, map(case.versions.find, versions)))[:3]
    if baseline:
        checker = Checker(case, baseline, Table())
        reporters = (case.reporters_recipe(build, baseline.program, baseline.setup.column) for build in builds[:1])
        for recipe in (*map(checker.recipe, builds), *reporters):
            if checker.mark(cell := checker.cell(recipe)) == "bad":
                return previous, checker, cell
    raise DeclinedError("no-longer-reproduces", previous)

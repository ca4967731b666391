"""Searches both ways from the confirming cell, and makes sure of each change that it finds."""

import dataclasses
from collections.abc import Iterable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.investigate.causes import Blame, blame, on_one_python
from reprobot.investigate.checker import Checker
from reprobot.investigate.lab import each, together
from reprobot.investigate.model import Boundary, Note
from reprobot.investigate.narrow import narrow
from reprobot.investigate.probe import working_builds
from reprobot.investigate.versions import order
from reprobot.verdict.history import Change, History, look_ahead, look_back, series_of
from reprobot.verdict.model import Mark

_SERIES_WITHOUT_THE_FEATURE = 3
"""Once this many series in a row, such as 2.5, 2.4 and 2.2, lack a name that the script uses, no older one is run."""


class Searched(Struct, frozen=True):
    """The boundaries that a search found, and the notes that qualify them."""

    boundaries: tuple[Boundary, ...] = ()
    notes: tuple[Note, ...] = ()


def joined(parts: Iterable[Searched]) -> Searched:
    """Several searches' results as one."""
    found = list(parts)
    return Searched(
        tuple(each for part in found for each in part.boundaries), tuple(each for part in found for each in part.notes)
    )


def asking_where_output_changes(checker: Checker) -> Checker:
    """A checker that looks for any change of output, if the right output is not known; else the same checker.

    No build can pass without a known right output, so a search for a pass would go through every release.
    """
    oracle = checker.baseline.oracle
    knows_right = oracle.is_confirmed and (oracle.right or (oracle.symptom and oracle.symptom.expected))
    return dataclasses.replace(checker, question="change") if oracle.wrong and not knows_right else checker


def find_boundaries(checker: Checker, start: Build, *, back: bool = True, deep: bool = False) -> Searched:
    """Searches the later releases and, with `back`, the earlier ones, from the bad build `start`.

    With `deep`, each boundary is narrowed to nightlies and commits.
    """
    checker, line = asking_where_output_changes(checker), checker.case.versions.line(start)
    # Where the latest release raises in place of the crash, the fix to look for is that exception, not a pass.
    failure = checker.baseline.oracle.failure
    is_crash = failure is not None and failure.kind == "crash"
    raises_now = is_crash and checker.tally(checker.row(line[-1])).judgement.change == "exception"
    ahead = dataclasses.replace(checker, question="change") if raises_now else checker

    def earlier() -> Searched:
        past = line[: line.index(start) + 1] if back else [start]
        return settle(checker, look_back(past, partial(_observe_in_the_past, checker), checker.hints), deep=deep)

    def later() -> Searched:
        return settle(ahead, look_ahead(line, start, ahead.observe, ahead.hints), deep=deep)

    def both_ways() -> Searched:
        return joined(together(earlier, later))

    found = both_ways()
    # One direction may have learnt that the bug is flaky only after the other had trusted a few passes.
    return both_ways() if any(checker.tally(cell).is_flaky for cell in list(checker.table.rows.values())) else found


def _observe_in_the_past(checker: Checker, build: Build, /, *, confirm: bool = False) -> Mark | None:
    """Like `checker.observe`, but does not run a release that is much older than the feature."""
    return "neither" if _is_long_before_the_feature(checker, build) else checker.observe(build, confirm=confirm)


def _is_long_before_the_feature(checker: Checker, build: Build) -> bool:
    """Whether the releases just above this one lack what the script uses, and nothing says that an older one works."""
    cells = {each: cell for (each, _), cell in checker.table.rows.copy().items() if each.kind == "release"}
    usable = [each for each, cell in cells.items() if checker.tally(cell).mark() != "neither"]
    oldest_usable = min(map(order, [*usable, *working_builds(checker.case)]), default=order(build))
    lacking = (
        each for each, cell in cells.items() if order(build) < order(each) < oldest_usable and cell.lacks_feature
    )
    return len({series_of(each) for each in lacking}) >= _SERIES_WITHOUT_THE_FEATURE


def settle(checker: Checker, history: History, *, deep: bool) -> Searched:
    """Turns the changes that a search found into boundaries, each checked for another cause than the package."""
    notes = [
        Note("backport", (good.version, bad.version))
        for good, bad in history.backports
        if checker.tally(checker.row(good)).mark() == "good"
    ]
    if left := sorted(history.left, key=order):
        ends = dict.fromkeys([left[0].version, left[-1].version])
        notes.append(Note("not-searched", (str(checker.case.minutes), " to ".join(ends))))
    return joined([Searched(notes=tuple(notes)), *each(partial(_boundary, checker, deep=deep), history.changes)])


def _boundary(checker: Checker, change: Change, *, deep: bool) -> Searched:
    """One change as a boundary, once both sides have run on one Python. Names the dependency at fault, if any."""
    if change.kind == "arrival" or change.kind == "departure":
        return _boundary_without_a_pass(checker, change, deep=deep)
    before, after = checker.row(change.before), checker.row(change.after)
    bad, good = (before, after) if change.kind == "fix" else (after, before)
    sides = on_one_python(checker, bad, good)
    if isinstance(sides, Note):
        return Searched(notes=(sides,) if checker.tally(good).mark() == "good" else ())
    before, after = sides if change.kind == "fix" else sides[::-1]
    counted = checker.tally(sides[1])
    passes = counted.mark() == "good" and checker.baseline.oracle.is_confirmed
    boundary = checker.table.boundaries[change.before.version, change.after.version] = Boundary(
        kind=change.kind if passes else "change",
        before=change.before.version,
        after=change.after.version,
        hidden=tuple(build.version for build in change.hidden),
        python=before.recipe.python,
        good_side="right" if passes else "exception" if counted.judgement.change == "exception" else "different",
    )
    seeks_the_cause = checker.baseline.oracle.is_confirmed and not checker.case.options.quick
    cause = blame(checker, before, after) if seeks_the_cause else None
    blamed = cause if isinstance(cause, Blame) else None
    narrowings, notes = narrow(checker, before, after, blamed) if deep else ((), ())
    boundary = replace(boundary, dependency=blamed.dependency if blamed else None, narrowings=narrowings)
    checker.table.boundaries[boundary.before, boundary.after] = boundary
    return Searched((boundary,), (*([cause] if isinstance(cause, Note) else []), *notes))


def _boundary_without_a_pass(checker: Checker, change: Change, *, deep: bool) -> Searched:
    """The boundary at the end of a stretch of bad builds, where no build beyond it passes.

    The next build may still print something else, raise where the bad one crashed, or lack the feature.
    """
    is_arrival = change.kind == "arrival"
    bad, beyond = (change.after, change.before) if is_arrival else (change.before, change.after)
    cell = checker.row(beyond)
    judgement = checker.tally(cell).judgement
    # Before a crash, an exception may only mean that the feature was not there yet.
    if judgement.change == "output" or (judgement.change == "exception" and not is_arrival):
        changes = dataclasses.replace(checker, question="change")
        if (changes.observe(bad, confirm=True), changes.observe(beyond, confirm=True)) == ("bad", "good"):
            return _boundary(changes, replace(change, kind="regression" if is_arrival else "fix"), deep=deep)
    if not (is_arrival and judgement.outcome == "other-failure" and checker.baseline.oracle.is_confirmed):
        return Searched()
    return Searched(
        (Boundary("arrival", change.before.version, change.after.version, is_new_feature=cell.lacks_feature),)
    )

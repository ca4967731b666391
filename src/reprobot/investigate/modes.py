"""The three kinds of investigation: a bug's whole history, one range, and listed versions."""

import dataclasses
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.errors import UsageError
from reprobot.investigate.boundaries import Searched, asking_where_output_changes, find_boundaries, joined, settle
from reprobot.investigate.case import Case
from reprobot.investigate.causes import Blame, blame, is_good, moved_dependencies, on_newest_python
from reprobot.investigate.cell import Cell
from reprobot.investigate.checker import Checker, Table
from reprobot.investigate.confirm import Confirmation, confirm, confirm_among
from reprobot.investigate.lab import each, together
from reprobot.investigate.model import Boundary, Note
from reprobot.investigate.narrow import narrow
from reprobot.investigate.probe import working_builds
from reprobot.investigate.versions import order
from reprobot.verdict.history import Change, History, look_back
from reprobot.verdict.oracle import with_right_output
from reprobot.verdict.search import search

RUNS_OF_THE_BASELINE = 5
"""How often the confirming build is run. The surer it is that the bug is steady, the fewer runs a pass needs."""


@dataclasses.dataclass(frozen=True)
class Conclusion:
    """What an investigation has established, before it is turned into Findings."""

    confirmation: Confirmation
    checker: Checker
    """The checker that judges the table's rows."""
    searched: Searched = dataclasses.field(default_factory=Searched)
    blame: Blame | None = None
    """The dependency that makes the reported release fail, where it passes with those of its own date."""


def whole_history(case: Case, *, deep: bool, releases_only: bool = False) -> Conclusion:
    """Confirms the report, and finds the releases in which the bug came and went.

    With `deep`, goes on to nightlies and commits. With `releases_only`, tries no nightly and no other Python.
    """
    confirmation = confirm(case)
    checker, confirmed = first_conclusion(case, confirmation).checker, confirmation.cell
    if confirmed is None:
        return Conclusion(confirmation, checker, _unconfirmed(checker, case.reported, deep=deep))
    least = 1 if checker.baseline.oracle.is_hang else RUNS_OF_THE_BASELINE
    needed_next = map(checker.recipe, [confirmed.build, *case.versions.neighbours(confirmed.build)[::-1]])
    with case.cells.installing_ahead(needed_next, checker.baseline.program):
        together(partial(checker.sample, confirmed, least=least), partial(checker.row, case.versions.latest))
        checker, cause, notes = with_reporters_dependencies(checker, confirmed)
    case.conclusions.append(Conclusion(confirmation, checker, Searched(notes=notes), cause))
    # With a dependency older than any release would get, other releases pass for that reason alone.
    may_search = not notes or checker.baseline.setup.floor
    start = _nearest_bad_release(checker, confirmed.build)

    def search_releases() -> Searched:
        return find_boundaries(checker, start, back=not notes, deep=deep) if may_search else Searched()

    extras = [] if releases_only else [partial(_newest, checker), partial(_on_newest_python, checker)]
    searched, *others = together(search_releases, *extras)
    if learnt := _right_on_both_sides(checker, searched):
        checker, note = learnt
        case.conclusions.append(Conclusion(confirmation, checker, Searched(notes=(*notes, note)), cause))
        searched = joined([Searched(notes=(note,)), search_releases()])
    parts = [Searched(notes=notes), searched, *others, _check_working_releases(checker)]
    if deep:
        parts += [_fix_in_the_nightlies(checker), _dependencys_nightlies(checker, confirmed, cause)]
    return Conclusion(confirmation, checker, joined(parts), cause)


def one_range(case: Case, span: str) -> Conclusion:
    """Bisects the range `A..B`, if exactly one of its ends has the bug."""
    line = case.versions.span(span)
    if len(line) < 2:
        raise UsageError(f"Both ends of {span} are {line[0].version}, so there is nothing to bisect.")
    confirmation = confirm_among(case, [line[0], line[-1]], is_range=True)
    checker = first_conclusion(case, confirmation).checker
    if confirmation.cell:
        checker.sample(confirmation.cell, confirm=True)
    asking = asking_where_output_changes(checker)
    marks = [asking.observe(line[0]), asking.observe(line[-1])]
    if marks.count("bad") != 1:
        return Conclusion(confirmation, checker)
    history = (
        look_further(asking, line) if marks[0] == "bad" else look_back(line, asking.observe, asking.hints, walk=False)
    )
    return Conclusion(confirmation, checker, settle(asking, history, deep=True))


def listed_versions(case: Case, listed: str) -> Conclusion:
    """Runs the listed versions, and searches no others."""
    builds = case.versions.listed(listed)
    conclude_early = partial(first_conclusion, case)
    conclusion = conclude_early(confirm_among(case, builds, is_range=False, on_confirmed=conclude_early))
    fill_columns(conclusion.checker, builds)
    return conclusion


def first_conclusion(case: Case, confirmation: Confirmation) -> Conclusion:
    """The conclusion before any search. It becomes the answer so far."""
    conclusion = Conclusion(confirmation, Checker(case, confirmation.baseline, confirmation.table))
    case.conclusions.append(conclusion)
    return conclusion


def look_further(checker: Checker, line: Sequence[Build]) -> History:
    """Bisects `line`, which starts with a bad build, for the build in which the bug goes away."""
    span = search(line, checker.observe, walk=False, hints=checker.hints)
    changes = [Change("fix", span.near, span.far, span.between)] if span.far else []
    if span.finished and span.between and not span.far:
        changes.append(Change("departure", span.near, span.between[0]))
    return History(tuple(changes), left=() if span.finished else span.between)


def fill_columns(checker: Checker, builds: Sequence[Build]) -> None:
    """Runs each build in each column."""
    keys = [(build, column) for build in builds for column in checker.case.columns]
    each(lambda key: checker.sample(checker.row(*key)), keys)


def with_reporters_dependencies(checker: Checker, confirmed: Cell) -> tuple[Checker, Blame | None, tuple[Note, ...]]:
    """Checks whether the confirmed build fails only with the reporter's dependencies, and not with its own day's.

    If so, gives the dependency at fault, notes, and a checker under which later builds get that dependency too.
    """
    plain = replace(confirmed.recipe, as_of=None, pins=())
    has_moved = plain != confirmed.recipe and moved_dependencies(checker, checker.cell(plain), confirmed)
    if not (has_moved and is_good(checker, plain, Note("release-dependencies"))):
        return checker, None, ()
    cause = blame(checker, checker.cell(plain), confirmed)
    found = cause if isinstance(cause, Blame) else None
    notes = (Note("passes-as-released", (confirmed.build.version,)), *([cause] if isinstance(cause, Note) else []))
    if not confirmed.lock or (found and order(found.bad) < order(found.good)):
        return checker, found, notes
    arrived = found.bad.uploaded if found else None
    floor = max(confirmed.lock.as_of, arrived + timedelta(hours=1) if arrived else confirmed.lock.as_of)
    baseline = replace(checker.baseline, setup=replace(checker.baseline.setup, floor=floor))
    # The other rows were run before this was known.
    rows = {key: cell for key, cell in checker.table.rows.items() if key[0] == confirmed.build}
    later = Checker(checker.case, baseline, Table(rows, checker.table.cross_checks))
    return later, found, (*notes, Note("dependency-floor", (f"{floor:%Y-%m-%d}",)))


def _unconfirmed(checker: Checker, reported: Build, *, deep: bool) -> Searched:
    """For a report that was not reproduced: runs the newest builds, and looks for changes of output."""
    cell = checker.row(reported)
    counted = checker.sample(cell) or checker.tally(cell)
    outcome, parts = counted.judgement.outcome, []
    if outcome == "unjudged" and checker.baseline.oracle.wrong:
        is_steady = (checker.sample(cell, least=RUNS_OF_THE_BASELINE) or counted).judgement.change == "none"
        unsteady = Searched(notes=(Note("unsteady-output"),))
        parts.append(find_boundaries(checker, reported, deep=deep) if is_steady else unsteady)
    if cell.plain and outcome != "untestable":
        each(checker.row, [*checker.case.versions.newest(), *working_builds(checker.case)])
    return joined(parts)


def _newest(checker: Checker) -> Searched:
    """Adds the rows of the latest release, a newer pre-release and the nightly."""
    each(checker.row, checker.case.versions.newest())
    return Searched()


def _on_newest_python(checker: Checker) -> Searched:
    return Searched(notes=tuple(filter(None, [on_newest_python(checker)])))


def _check_working_releases(checker: Checker) -> Searched:
    """Runs the releases that the report says work, and notes each that has the bug."""
    builds = working_builds(checker.case)
    marks = each(checker.observe, builds)
    wrong = [build for build, mark in zip(builds, marks, strict=True) if mark == "bad"]
    return Searched(notes=tuple(Note("working-has-bug", (build.version,)) for build in wrong))


def _right_on_both_sides(checker: Checker, searched: Searched) -> tuple[Checker, Note] | None:
    """If the releases before and after the bug print the same, a checker that takes that as the right output."""
    changes = [each for each in searched.boundaries if each.kind == "change" and each.good_side == "different"]
    cells = {
        build.version: cell
        for (build, column), cell in checker.table.rows.items()
        if column == checker.baseline.setup.column
    }
    sides = [changes[0].before, changes[1].after] if len(changes) > 1 else []
    if not sides or any(checker.tally(cells[side]).judgement.change != "output" for side in sides):
        return None
    oracle = with_right_output(checker.baseline.oracle, *(cells[side].runs for side in sides))
    if oracle == checker.baseline.oracle:
        return None
    baseline = replace(checker.baseline, oracle=oracle)
    return dataclasses.replace(checker, baseline=baseline), Note("right-from-both-sides", tuple(sides))


def _nearest_bad_release(checker: Checker, build: Build) -> Build:
    """The build to search from. For a nightly or a pre-release, that is a bad final release next to it, if any."""
    others = [] if build.kind == "release" else checker.case.versions.neighbours(build)[::-1]
    return next((other for other in others if checker.observe(other) == "bad"), build)


def _fix_in_the_nightlies(checker: Checker) -> Searched:
    """If the latest release has the bug and the nightly passes, finds the nightly that fixed it."""
    latest, nightly = checker.case.versions.latest, checker.case.versions.find("nightly")
    if not nightly or (checker.observe(latest), checker.observe(nightly, confirm=True)) != ("bad", "good"):
        return Searched()
    return settle(checker, History((Change("fix", latest, nightly),)), deep=True)


def _dependencys_nightlies(checker: Checker, confirmed: Cell, cause: Blame | None) -> Searched:
    """If a dependency causes the bug, finds the change among that dependency's nightlies."""
    days, notes = narrow(checker, confirmed, confirmed, cause) if cause else ((), ())
    version, python = confirmed.build.version, confirmed.recipe.python
    boundary = Boundary("change", version, version, (), python, "right", cause.dependency if cause else None, days)
    return Searched((boundary,) if days else (), notes)

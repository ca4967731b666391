"""Brings earlier findings up to date with the newest release and nightly."""

from itertools import dropwhile

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.investigate.boundaries import Searched, asking_where_output_changes, settle
from reprobot.investigate.case import Case
from reprobot.investigate.changes import newest_decided_row
from reprobot.investigate.checker import Checker, Table
from reprobot.investigate.findings import general_notes, release_notes, row_of, sort_rows, with_boundaries
from reprobot.investigate.lab import each
from reprobot.investigate.model import Baseline, Boundary, Column, Findings, Row, Setup
from reprobot.investigate.modes import look_further
from reprobot.investigate.probe import Probe
from reprobot.investigate.versions import end_of, order
from reprobot.verdict.history import Change, History
from reprobot.verdict.model import Oracle
from reprobot.verdict.oracle import with_right_output
from reprobot.verdict.search import search

_WORTH_ANOTHER_TRY = ("not-fetched", "download-failed", "no-reference", "out-of-time", "too-few-runs", "stored")


def recheck(case: Case, previous: Findings) -> Findings:
    """The previous findings with the newest builds added.

    They stay as they are if nothing is new, or if a release no longer gives its earlier result.
    """
    builds = _new_builds(case, previous)
    baseline = stored_baseline(case, previous) if builds else None
    if baseline is None:
        return previous
    checker, latest = Checker(case, baseline, Table()), case.versions.latest
    each(checker.row, builds)
    searched = _release_change(checker, previous, latest) if latest in builds else Searched()
    if searched is None:
        return previous
    was = newest_decided_row(previous, nightly=True)
    for build in builds:
        if build.kind == "nightly" and was and checker.observe(build) != was.mark:
            checker.observe(build, confirm=True)
    fresh = [row for cell in checker.table.rows.values() if _is_news(row := row_of(checker, cell), previous)]
    if not (fresh or searched.boundaries):
        return previous
    kept = [row for row in previous.results if not any(_replaces(new, row, previous) for new in fresh)]
    notes = [*(note for note in previous.notes if note.kind != "no-nightly"), *searched.notes]
    current = replace(
        previous,
        latest=latest.version,
        release_notes=(release_notes(checker) if searched.boundaries else None) or previous.release_notes,
        latest_good_python=previous.latest_good_python if latest.version == previous.latest else None,
        results=sort_rows(case, [*kept, *fresh]),
        notes=tuple(dict.fromkeys([*notes, *general_notes(checker, notes)])),
        oracle=baseline.oracle,
        setup=baseline.setup,
        downloads=case.cells.downloads.files or previous.downloads,
    )
    return with_boundaries(current, searched.boundaries)


def stored_baseline(case: Case, previous: Findings) -> Baseline | None:
    return previous.baseline or _rebuilt_baseline(case, previous)


def is_worth_another_try(row: Row) -> bool:
    return row.outcome == "untestable" and row.reason.kind in _WORTH_ANOTHER_TRY


def _new_builds(case: Case, previous: Findings) -> list[Build]:
    """The newest builds that have no row yet, or whose row is worth another try.

    Findings on listed versions get them only once a new release is out.
    """
    has_new_release = case.versions.latest.version != previous.latest
    is_whole = previous.mode == "run" and previous.status == "reproduced"
    builds = []
    for build in case.versions.newest():
        row = previous.row(build.version)
        # A release's files and its dependencies' date never change. A nightly without a date may have.
        may_differ = row and (is_worth_another_try(row) or (build.kind == "nightly" and build.uploaded is None))
        builds += [build] if may_differ or (row is None and (has_new_release or is_whole)) else []
    return builds


def _rebuilt_baseline(case: Case, previous: Findings) -> Baseline | None:
    """A baseline for findings that version 0.1 stored without one, made by confirming the report again."""
    row = previous.row(previous.confirmed)
    if not (row and previous.program):
        return None
    column = Column(row.python if len(case.options.pythons) > 1 else case.columns[0].python, row.device, row.backend)
    day, is_blamed = case.options.date, any(each.held == row.version for each in previous.dependencies)
    is_light = previous.setup is None or previous.setup.is_light
    setup = Setup(column, row.python, is_light, end_of(day) if day and is_blamed else None)
    probe = Probe(case, previous.program, column, among=())
    bad = [row, *(other for other in reversed(previous.results) if other.mark == "bad" and other is not row)]
    for build in list(filter(None, (case.versions.find(other.version) for other in bad)))[:3]:
        pins = tuple(sorted(case.report.pins.items())) if build.version == row.version else ()
        cell = probe.run(replace(case.recipe(build, previous.program, setup), pins=pins))
        probe.repeat(cell, 1 if row.hits == row.runs else 12)
        if sighting := probe.sighting(cell, is_named=True):
            return Baseline(
                previous.program, _with_stored_right_output(probe, sighting.oracle, previous), setup, row.hits, row.runs
            )
    case.lab.progress(f"{row.version} no longer gives its earlier result, so nothing is concluded")
    return None


def _with_stored_right_output(probe: Probe, oracle: Oracle, previous: Findings) -> Oracle:
    """Adds the right output to the oracle, from a release that the previous findings say prints it."""
    sides = [
        each.after if each.kind == "fix" else each.before
        for each in previous.boundaries
        if each.good_side == "right" and each.kind in ("fix", "regression")
    ]
    build = next(filter(None, map(probe.case.versions.find, sides)), None) if oracle.wrong else None
    cell = build and probe.run_build(build)
    return with_right_output(oracle, cell.runs) if cell and cell.runs and cell.runs[0].run.succeeded else oracle


def _release_change(checker: Checker, previous: Findings, latest: Build) -> Searched | None:
    """The boundary that the new release brings, if any. None if the old result cannot be had again."""
    versions, was = checker.case.versions, newest_decided_row(previous, nightly=False)
    if not (was and checker.baseline.oracle.is_confirmed) or versions.position(was.version) >= order(latest):
        return Searched()
    has_changed = any(
        each.kind == "change" and each.before == was.version != each.after for each in previous.boundaries
    )
    now = checker.tally(checker.row(latest))
    is_first_change = was.mark == "bad" and not has_changed and now.mark("change") == "good"
    if now.mark() in (was.mark, "neither") and not is_first_change:
        return Searched()
    # The last release of that result may have left the index. Another one shows as well that the script still works.
    alike = (versions.find(row.version) for row in reversed(previous.results) if row.mark == was.mark)
    control = next((build for build in alike if build and build.kind == "release"), None)
    if control and checker.observe(control, confirm=True) != was.mark:
        checker.case.lab.progress(f"{control.version} no longer gives its earlier result, so nothing is concluded")
        return None
    checker = asking_where_output_changes(checker) if was.mark == "bad" else checker
    line = [build for build in versions.line(latest) if order(build) >= versions.position(was.version)]
    line = list(dropwhile(lambda build: checker.observe(build) == "neither", line))
    if not line or checker.observe(line[0]) != was.mark:
        return _change_since(was, line[0] if line else latest, checker)
    if was.mark == "bad":
        history = look_further(checker, line)
    else:
        span = search(line, checker.observe, walk=False)
        changes = (Change("return", span.near, span.far, span.between),) if span.far else ()
        history = History(changes, left=() if span.finished else span.between)
    return None if history.left else settle(checker, history, deep=False)


def _change_since(gone: Row, after: Build, checker: Checker) -> Searched | None:
    """The boundary between a release that has left the index and the next one that is good or bad."""
    if checker.observe(after, confirm=True) in (None, "neither", gone.mark):
        return None
    versions, counted = checker.case.versions, checker.tally(checker.row(after))
    hidden = (build for build in versions.finals if versions.position(gone.version) < order(build) < order(after))
    boundary = Boundary("fix", gone.version, after.version, tuple(build.version for build in hidden))
    if counted.mark() == "neither":
        is_rejection = counted.judgement.change == "exception"
        return Searched((replace(boundary, kind="change", good_side="exception" if is_rejection else "different"),))
    return Searched((boundary if counted.mark() == "good" else replace(boundary, kind="return"),))


def _is_news(row: Row, previous: Findings) -> bool:
    """A build that cannot be fetched tonight says nothing, and must not displace a row that did."""
    if is_worth_another_try(row) or (row.outcome, row.kind) == ("untestable", "nightly"):
        return False
    return not any(_is_same_cell(row, old) and old.outcome == row.outcome for old in previous.results)


def _is_same_cell(new: Row, old: Row) -> bool:
    return (new.version, new.device, new.backend) == (old.version, old.device, old.backend)


def _replaces(new: Row, old: Row, previous: Findings) -> bool:
    is_newer = new.kind == old.kind and new.kind in ("nightly", "prerelease")
    # A broken nightly says nothing of the bug, so the last one that did stays, and the next is compared with that.
    says_less = new.mark == "neither" and old.mark != "neither"
    is_spent = is_newer and not says_less and old.version not in (previous.reported, previous.confirmed)
    return _is_same_cell(replace(new, version=old.version) if is_spent else new, old)

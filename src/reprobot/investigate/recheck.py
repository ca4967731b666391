"""Brings earlier findings up to date with the newest release and nightly."""

from functools import partial

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.investigate.boundaries import observe_later, settle
from reprobot.investigate.changes import last_word
from reprobot.investigate.findings import row_of, sort_rows, with_boundaries
from reprobot.investigate.inquiry import NO_NIGHTLY, Column, Inquiry
from reprobot.investigate.lab import each
from reprobot.investigate.model import Boundary, Findings, Row
from reprobot.investigate.versions import end_of, order
from reprobot.verdict.history import Change, History
from reprobot.verdict.search import search


def recheck(inquiry: Inquiry, previous: Findings) -> Findings:
    _resume(inquiry, previous)
    latest, nightly = inquiry.versions.latest, inquiry.versions.find("nightly")
    each(inquiry.row, [build for build in (latest, nightly) if build and not _is_known(previous, build)])
    boundaries = _release_change(inquiry, previous, latest)
    if boundaries is None:
        return previous
    if nightly and (nightly, inquiry.column) in inquiry.table:
        was = last_word(previous, nightly=True)
        if was and inquiry.observe(nightly) != ("bad" if was.hits else "good"):
            inquiry.observe(nightly, confirm=True)
    fresh = [row_of(inquiry, cell) for cell in inquiry.table.values()]
    # A nightly that cannot be installed tonight says nothing, and must not displace one that did.
    fresh = [row for row in fresh if not (row.kind == "nightly" and row.outcome == "untestable")]
    kept = [row for row in previous.results if not any(_replaces(new, row, previous) for new in fresh)]
    current = replace(
        previous,
        latest=latest.version,
        latest_good_python=previous.latest_good_python if latest.version == previous.latest else None,
        results=sort_rows([*kept, *fresh]),
        notes=tuple(dict.fromkeys([*(note for note in previous.notes if note != NO_NIGHTLY), *inquiry.notes])),
    )
    return with_boundaries(current, boundaries)


def _resume(inquiry: Inquiry, previous: Findings) -> None:
    """Take up the set-up under which the bug was confirmed."""
    row = previous.row(previous.confirmed or previous.reported)
    if row is None:
        return
    wanted = inquiry.column.python if len(inquiry.options.pythons) <= 1 else row.python
    inquiry.column, inquiry.python = Column(wanted, row.device, row.backend), row.python
    inquiry.light = previous.light
    inquiry.repeats.learn(row.hits, row.runs)
    if inquiry.options.date and any(each.held == row.version for each in previous.dependencies):
        inquiry.floor = end_of(inquiry.options.date)


def _is_known(previous: Findings, build: Build) -> bool:
    """A release's files and its dependencies' date never change. A nightly without a date may have."""
    row = previous.row(build.version)
    return row is not None and row.outcome != "untestable" and (build.kind != "nightly" or build.uploaded is not None)


def _release_change(inquiry: Inquiry, previous: Findings, latest: Build) -> list[Boundary] | None:
    """The boundary that the new release brings, if any. None if the old result cannot be had again."""
    was = last_word(previous, nightly=False)
    old = inquiry.versions.find(was.version) if was else None
    if not (was and old) or order(old) >= order(latest):
        return []
    before, observe = "bad" if was.hits else "good", partial(observe_later, inquiry)
    if observe(latest) in (before, "neither"):
        return []
    if observe(old, confirm=True) != before:
        inquiry.lab.progress(f"{old.version} no longer gives its earlier result, so nothing is concluded")
        return None
    span = search(inquiry.versions.span(f"{old.version}..{latest.version}"), observe, walk=False)
    if span.far is None:
        return [] if span.finished else None
    change = Change("fix" if before == "bad" else "return", span.near, span.far, span.between)
    return settle(inquiry, History((change,)), deep=False)


def _replaces(new: Row, old: Row, previous: Findings) -> bool:
    if (new.device, new.backend) != (old.device, old.backend):
        return False
    is_spent = new.kind == old.kind == "nightly" and old.version not in (previous.reported, previous.confirmed)
    return new.version == old.version or is_spent

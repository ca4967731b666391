"""Searches both ways from the confirming cell, and makes sure of each change that it finds."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.investigate.causes import Blame, blame, moved_dependencies, on_one_python
from reprobot.investigate.cells import Cell
from reprobot.investigate.inquiry import Inquiry
from reprobot.investigate.lab import each, together
from reprobot.investigate.model import Boundary
from reprobot.investigate.narrow import narrow
from reprobot.investigate.versions import order
from reprobot.verdict.criteria import last_step
from reprobot.verdict.history import Change, History, look_ahead, look_back
from reprobot.verdict.missing_resources import lacks_feature
from reprobot.verdict.model import Mark


def reporters_dependency(inquiry: Inquiry, confirmed: Cell) -> tuple[bool, Blame | None]:
    """Whether the build fails only with the reporter's dependencies, and which of them is to blame."""
    plain = replace(confirmed.recipe, as_of=None, pins=())
    if plain == confirmed.recipe or not moved_dependencies(inquiry, inquiry.cell(plain), confirmed):
        return False, None
    note = "with the dependencies of its release date"
    if inquiry.check(plain, note) != "good" or inquiry.check(plain, note, confirm=True) != "good":
        return False, None
    inquiry.notes.append(f"{confirmed.build.version} passes {note}.")
    found = blame(inquiry, inquiry.cell(plain), confirmed)
    if confirmed.lock and not (found and order(found.bad) < order(found.good)):
        arrived = found.bad.uploaded if found else None
        inquiry.floor = max(confirmed.lock.as_of, arrived + timedelta(hours=1) if arrived else confirmed.lock.as_of)
        inquiry.notes.append(f"Later releases ran with dependencies no older than {inquiry.floor:%Y-%m-%d}.")
        # They were run before this was known.
        for key in [key for key in inquiry.table if key[0] != confirmed.build]:
            del inquiry.table[key]
    return True, found


def find_boundaries(inquiry: Inquiry, start: Build, *, back: bool = True, deep: bool = False) -> list[Boundary]:
    line = inquiry.versions.line(start)
    index = line.index(start)
    earlier = partial(look_back, line[: index + 1] if back else [start], inquiry.observe, inquiry.is_cheap)
    later = partial(look_ahead, line, start, partial(observe_later, inquiry), inquiry.is_cheap)
    found = together(lambda: settle(inquiry, earlier(), deep=deep), lambda: settle(inquiry, later(), deep=deep))
    return [*found[0], *found[1]]


def observe_later(inquiry: Inquiry, build: Build, /, *, confirm: bool = False) -> Mark | None:
    """After a crash, a clean exception from the same line counts as good. Before it, it may be a missing feature."""
    mark = inquiry.observe(build, confirm=confirm)
    return "good" if mark and inquiry.tally(inquiry.row(build)).judgement.good_side == "exception" else mark


def settle(inquiry: Inquiry, history: History, *, deep: bool) -> list[Boundary]:
    for good, bad in history.backports:
        inquiry.notes.append(
            f"{good.version} passes because of a backport: it came out after {bad.version}, which still has the bug."
        )
    if history.left:
        inquiry.notes.append(
            f"The time budget of {inquiry.minutes} minutes ran out. Not searched: {_ends(history.left)}."
        )
    return [found for found in each(partial(_boundary, inquiry, deep=deep), history.changes) if found]


def _boundary(inquiry: Inquiry, change: Change, *, deep: bool) -> Boundary | None:
    before, after = inquiry.row(change.before), inquiry.row(change.after)
    hidden = tuple(build.version for build in change.hidden)
    boundary = Boundary(change.kind, change.before.version, change.after.version, hidden)
    is_unjudged = not any(inquiry.tally(cell).hits for cell in (before, after))
    if change.kind == "arrival":
        return None if is_unjudged else _arrival(inquiry, boundary, before)
    bad, good = (before, after) if change.kind == "fix" else (after, before)
    if not (sides := on_one_python(inquiry, bad, good)):
        return None
    before, after = sides if change.kind == "fix" else sides[::-1]
    found = blame(inquiry, before, after) if not is_unjudged else None
    return replace(
        boundary,
        kind="change" if is_unjudged else change.kind,
        python=before.recipe.python,
        good_side=inquiry.tally(good).judgement.good_side or "different",
        dependency=found.dependency if found else None,
        narrowings=narrow(inquiry, before, after, found) if deep else (),
    )


def _arrival(inquiry: Inquiry, boundary: Boundary, before: Cell) -> Boundary | None:
    if inquiry.tally(before).judgement.outcome != "other-failure":
        return None
    return replace(boundary, is_new_feature=lacks_feature(last_step(before.runs[0]), inquiry.criteria.source))


def _ends(builds: Sequence[Build]) -> str:
    versions = [build.version for build in sorted(builds, key=order)]
    return versions[0] if len(versions) == 1 else f"{versions[0]} to {versions[-1]}"

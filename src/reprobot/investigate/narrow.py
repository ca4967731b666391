"""From a boundary between releases down to two nightlies, and to one commit."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from msgspec.structs import replace

from reprobot.catalog.commits import commit_url, commits_between, compare_url
from reprobot.catalog.model import Build
from reprobot.environment.model import Recipe
from reprobot.errors import IndexUnreachableError
from reprobot.investigate.causes import Blame, swapped_recipe
from reprobot.investigate.cells import Cell
from reprobot.investigate.inquiry import Inquiry
from reprobot.investigate.model import Narrowing, Point
from reprobot.investigate.versions import order
from reprobot.profiles import Profile, load_profile
from reprobot.verdict.model import Mark
from reprobot.verdict.search import Span, search

_DAYS_BACK = (0, 30, 90, 180)
"""A release is cut from the main branch some time before its upload."""


def narrow(inquiry: Inquiry, before: Cell, after: Cell, blame: Blame | None) -> tuple[Narrowing, ...]:
    try:
        found = [_dependency(inquiry, blame)] if blame else _package(inquiry, before, after)
    except IndexUnreachableError as error:
        inquiry.notes.append(f"The search stopped at releases. {error}")
        return ()
    return tuple(narrowing for narrowing in found if narrowing)


class _Line:
    """Builds of one package that differ in nothing else."""

    def __init__(self, inquiry: Inquiry, profile: Profile, recipe: Callable[[Build], Recipe]) -> None:
        self.inquiry, self.profile, self.recipe = inquiry, profile, recipe

    def observe(self, build: Build, /, *, confirm: bool = False) -> Mark | None:
        recipe = self.recipe(build)
        note = f"with {build.distribution} {build.version}" if recipe.swaps else build.subject or ""
        mark = self.inquiry.check(recipe, note, confirm=confirm)
        return "good" if mark and self.inquiry.tally(self.inquiry.cell(recipe)).judgement.good_side else mark

    def point(self, build: Build) -> Point:
        cell = self.inquiry.cell(self.recipe(build))
        # A cell's own revision is that of the package, not of a dependency swapped into it.
        revision = build.revision or (None if cell.recipe.swaps else cell.revision)
        return Point(build.version, self.inquiry.tally(cell).judgement.outcome, revision, build.subject)

    def narrowing(self, span: Span[Build]) -> Narrowing | None:
        if span.far is None:
            return None
        before, after = self.point(span.near), self.point(span.far)
        repository, url = self.inquiry.lab.catalog.repository(self.profile), None
        if repository and before.revision and after.revision:
            is_one = span.far.kind == "commit" and not span.between
            url = (
                commit_url(repository, after.revision)
                if is_one
                else compare_url(repository, before.revision, after.revision)
            )
        hidden = tuple(build.version for build in span.between)
        name = span.far.distribution
        return Narrowing("commit" if span.far.kind == "commit" else "nightly", name, before, after, hidden, url)


def _dependency(inquiry: Inquiry, blame: Blame) -> Narrowing | None:
    profile = load_profile(blame.bad.distribution)
    line = _Line(inquiry, profile, lambda build: swapped_recipe(blame.held, [build]))
    before, after = sorted([blame.bad, blame.good], key=order)
    nightlies = inquiry.lab.catalog.nightlies(profile)
    return _nightlies(line, nightlies, before, after, "bad" if before == blame.bad else "good")


def _package(inquiry: Inquiry, before: Cell, after: Cell) -> list[Narrowing | None]:
    line = _Line(inquiry, inquiry.profile, lambda build: replace(after.recipe, build=build, as_of=None, pins=()))
    start: Mark = "bad" if inquiry.mark(before) == "bad" else "good"
    days = _nightlies(line, inquiry.versions.nightlies(), before.build, after.build, start)
    ends = [
        replace(cell.build, revision=cell.revision if cell.build.kind == "nightly" else None)
        for cell in (before, after)
    ]
    if days and days.before.revision and days.after.revision:
        ends = [replace(after.build, revision=point.revision) for point in (days.before, days.after)]
    return [days, _commits(inquiry, after, ends[0], ends[1], start) if after.build.pure else None]


def _nightlies(line: _Line, nightlies: Sequence[Build], before: Build, after: Build, start: Mark) -> Narrowing | None:
    if not nightlies or before.kind == after.kind == "nightly":
        return None
    window = _window(nightlies, before, after)
    for first in dict.fromkeys(_starts(window, before)):
        if line.observe(window[first]) == start and (span := search(window[first:], line.observe, walk=False)).far:
            return line.narrowing(span)
    reason = "do not show the change" if window else "are no longer on the index"
    if not line.inquiry.is_out_of_time:
        line.inquiry.notes.append(f"The nightlies between {before.version} and {after.version} {reason}.")
    return None


def _window(nightlies: Sequence[Build], before: Build, after: Build) -> list[Build]:
    """The nightlies that can hold the change. Dates tell better than version numbers, which projects bump late."""
    if not (before.uploaded and after.uploaded and all(build.uploaded for build in nightlies)):
        return [build for build in nightlies if order(before) < order(build) <= order(after)]
    oldest = min(before.uploaded, after.uploaded) - timedelta(days=_DAYS_BACK[-1])
    newest = after.uploaded + timedelta(days=2)
    return [build for build in nightlies if build.uploaded and oldest <= build.uploaded <= newest]


def _starts(window: Sequence[Build], before: Build) -> list[int]:
    if not (window and before.uploaded):
        return [0] if window else []
    moments = [before.uploaded - timedelta(days=days) for days in _DAYS_BACK]
    counts = [sum(bool(build.uploaded and build.uploaded <= moment) for build in window) for moment in moments]
    return [max(count - 1, 0) for count in counts]


def _commits(inquiry: Inquiry, after: Cell, older: Build, newer: Build, start: Mark) -> Narrowing | None:
    repository = inquiry.lab.catalog.repository(inquiry.profile)
    commits = commits_between(repository, older, newer, inquiry.lab.cache) if repository and after.lock else []
    if not (commits and after.lock):
        inquiry.notes.append(f"No commits were found between {older.version} and {newer.version}.")
        return None
    as_of = after.lock.as_of
    line = _Line(inquiry, inquiry.profile, lambda build: replace(after.recipe, build=build, as_of=as_of))
    # The first commits may not build, and the search needs a start that does.
    first = next(
        (index for index in (0, 1, 2, 4, 8) if commits[index:] and line.observe(commits[index]) == start), None
    )
    span = None if first is None else search(commits[first:], line.observe, walk=False)
    if not (span and span.far) and not inquiry.is_out_of_time:
        inquiry.notes.append(f"The commits between {older.version} and {newer.version} do not build or do not show it.")
    return line.narrowing(span) if span else None

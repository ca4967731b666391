"""From a boundary between releases down to two nightlies, and to one commit."""

import dataclasses
from collections.abc import Callable, Sequence
from datetime import timedelta

from msgspec.structs import replace

from reprobot.catalog.commits import commit_url, commits_between, compare_url
from reprobot.catalog.model import Build
from reprobot.environment.model import GRACE, Recipe
from reprobot.errors import IndexUnreachableError
from reprobot.investigate.causes import Blame, swap_note, swapped_recipe
from reprobot.investigate.cell import Cell
from reprobot.investigate.checker import Checker
from reprobot.investigate.model import Narrowing, Note, Point
from reprobot.investigate.versions import order
from reprobot.profiles import Profile, load_profile
from reprobot.verdict.model import Mark
from reprobot.verdict.search import Span, search

_DAYS_BACK = (0, 30, 90, 180)
"""How long before a release to look for a nightly that behaves like it, as releases branch off early."""
_LARGEST_TO_BUILD = 60_000_000
"""The bytes of a wheel whose project takes hours to build, as TensorFlow and PyTorch do."""

Narrowed = tuple[tuple[Narrowing, ...], tuple[Note, ...]]


def narrow(checker: Checker, before: Cell, after: Cell, blame: Blame | None) -> Narrowed:
    """Narrows a boundary to nightlies of the dependency at fault, or else to the package's nightlies and commits."""
    # Between two releases an error may be worded in ways that neither has, so what counts is where passing ends.
    if checker.question == "bug":
        checker = dataclasses.replace(checker, question="passing")
    try:
        found = [_dependency(checker, blame)] if blame else _package(checker, before, after)
    except IndexUnreachableError as error:
        found = [Note("stopped-at-releases", (str(error),))]
    notes = () if checker.case.cells.is_out_of_time else tuple(each for each in found if isinstance(each, Note))
    return tuple(each for each in found if isinstance(each, Narrowing)), notes


class _BuildSeries:
    """Observes nightlies or commits of one package, each installed by `recipe`."""

    def __init__(self, checker: Checker, profile: Profile, recipe: Callable[[Build], Recipe]) -> None:
        self.checker, self.profile, self.recipe = checker, profile, recipe

    def observe(self, build: Build, /, *, confirm: bool = False) -> Mark | None:
        recipe = self.recipe(build)
        note = swap_note(recipe) if recipe.swaps else Note("text", (build.subject or "",))
        return self.checker.cross_check(recipe, note, confirm=confirm)

    def point(self, build: Build) -> Point:
        cell = self.checker.cell(self.recipe(build))
        # A cell's own revision is that of the package, not of a dependency swapped into it.
        revision = build.revision or (None if cell.recipe.swaps else cell.revision)
        return Point(build.version, self.checker.tally(cell).judgement.outcome, revision, build.subject)

    def narrowing(self, span: Span[Build]) -> Narrowing | None:
        if span.far is None:
            return None
        before, after = self.point(span.near), self.point(span.far)
        repository, url = self.checker.case.lab.catalog.repository(self.profile), None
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


def _dependency(checker: Checker, blame: Blame) -> Narrowing | Note | None:
    profile = load_profile(blame.bad.distribution)
    line = _BuildSeries(checker, profile, lambda build: swapped_recipe(blame.held, [build]))
    before, after = sorted([blame.bad, blame.good], key=order)
    nightlies = checker.case.lab.catalog.nightlies(profile)
    return _nightlies(line, nightlies, before, after, "bad" if before == blame.bad else "good")


def _package(checker: Checker, before: Cell, after: Cell) -> list[Narrowing | Note | None]:
    line = _BuildSeries(
        checker, checker.case.profile, lambda build: replace(after.recipe, build=build, as_of=None, pins=())
    )
    start: Mark = "bad" if checker.mark(before) == "bad" else "good"
    days = _nightlies(line, checker.case.versions.nightlies(), before.build, after.build, start)
    ends = [
        replace(cell.build, revision=cell.revision if cell.build.kind == "nightly" else None)
        for cell in (before, after)
    ]
    if isinstance(days, Narrowing) and days.before.revision and days.after.revision:
        ends = [replace(after.build, revision=point.revision) for point in (days.before, days.after)]
    size = max((artifact.size or 0 for artifact in after.lock.artifacts[:1]), default=0) if after.lock else 0
    if size > _LARGEST_TO_BUILD:
        return [days, Note("too-large-to-build", (str(size // 10**6),))]
    return [days, _commits(checker, after, ends[0], ends[1], start)]


def _nightlies(
    line: _BuildSeries, nightlies: Sequence[Build], before: Build, after: Build, start: Mark
) -> Narrowing | Note | None:
    """The two nightlies between which the mark `start` turns, or a note on why there are none."""
    if not nightlies or before.kind == after.kind == "nightly":
        return None
    window = _window(nightlies, before, after)
    for first in dict.fromkeys(_starts(window, before)):
        if line.observe(window[first]) == start and (span := search(window[first:], line.observe, walk=False)).far:
            return line.narrowing(span)
    return Note("nightlies-alike" if window else "nightlies-gone", (before.version, after.version))


def _window(nightlies: Sequence[Build], before: Build, after: Build) -> list[Build]:
    """The nightlies that can hold the change. Dates tell better than version numbers, which projects bump late."""
    if not (before.uploaded and after.uploaded and all(build.uploaded for build in nightlies)):
        return [build for build in nightlies if order(before) < order(build) <= order(after)]
    oldest = min(before.uploaded, after.uploaded) - timedelta(days=_DAYS_BACK[-1])
    newest = after.uploaded + GRACE
    return [build for build in nightlies if build.uploaded and oldest <= build.uploaded <= newest]


def _starts(window: Sequence[Build], before: Build) -> list[int]:
    """The places in `window` from which to try a search, one for each of `_DAYS_BACK`."""
    if not (window and before.uploaded):
        return [0] if window else []
    moments = [before.uploaded - timedelta(days=days) for days in _DAYS_BACK]
    counts = [sum(bool(build.uploaded and build.uploaded <= moment) for build in window) for moment in moments]
    return [max(count - 1, 0) for count in counts]


def _commits(checker: Checker, after: Cell, older: Build, newer: Build, start: Mark) -> Narrowing | Note | None:
    """The commit at which the mark `start` turns, or a note on why there is none."""
    repository = checker.case.lab.catalog.repository(checker.case.profile)
    commits = commits_between(repository, older, newer, checker.case.lab.cache) if repository and after.lock else []
    if not (commits and after.lock):
        return Note("no-commits", (older.version, newer.version))
    as_of = after.lock.as_of
    line = _BuildSeries(checker, checker.case.profile, lambda build: replace(after.recipe, build=build, as_of=as_of))
    # The first commits may not build, and the search needs a start that does.
    first = next(
        (index for index in (0, 1, 2, 4, 8) if commits[index:] and line.observe(commits[index]) == start), None
    )
    span = None if first is None else search(commits[first:], line.observe, walk=False)
    return (span and line.narrowing(span)) or Note("commits-alike", (older.version, newer.version))

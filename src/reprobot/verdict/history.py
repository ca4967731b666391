"""Reads a package's history outwards from one bad release. Version order is not history, and a bug can return."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from packaging.version import Version

from reprobot.catalog.model import Build
from reprobot.verdict.search import NO_HINTS, Hints, Observe, Span, search


class Change(Struct, frozen=True):
    kind: Literal["regression", "arrival", "fix", "return", "departure"]
    """`arrival` and `departure` have a build that is neither good nor bad on their other side."""
    before: Build
    after: Build
    hidden: tuple[Build, ...] = ()


class History(Struct, frozen=True):
    changes: tuple[Change, ...] = ()
    backports: tuple[tuple[Build, Build], ...] = ()
    """A good release, and the higher but older release that is still bad."""
    left: tuple[Build, ...] = ()
    """The builds that there was no time for."""


def series_of(build: Build) -> tuple[int, ...]:
    """What a release has in common with its patch releases: the era, and 2.4 for 2.4.1."""
    return build.era, *Version(build.version).release[:2]


def look_back(
    builds: Sequence[Build], observe: Observe[Build], hints: Hints[Build] = NO_HINTS, *, walk: bool = True
) -> History:
    """Where the bug came in. `builds` are in version order, and the last is bad.

    Most bugs come with the first release of a series, so those are tried before the patch releases.
    """
    line, backports = list(reversed(builds)), []
    firsts = {series_of(build): build for build in line if build.kind == "release"}
    hints = replace(hints, is_likely=set(firsts.values()).__contains__)
    while True:
        span = search(line, observe, walk=walk, hints=hints)
        branch = span.far and _bad_branch_point(line, span.far, span.near, observe)
        if not (span.far and branch):
            break
        backports.append((span.far, span.near))
        line = [*line[: line.index(span.near) + 1], *line[line.index(branch) :]]
    changes = []
    if span.far:
        changes.append(Change("regression", span.far, span.near, span.between[::-1]))
    elif span.between and span.finished:
        changes.append(Change("arrival", span.between[0], span.near))
    return History(tuple(changes), tuple(backports), _left(span))


def look_ahead(
    builds: Sequence[Build], start: Build, observe: Observe[Build], hints: Hints[Build] = NO_HINTS
) -> History:
    """Where the bug went after `start`, which is bad, and came back. `builds` are in version order."""
    changes, backports = [], []
    line = list(builds[builds.index(start) :])
    while True:
        span = search(line, observe, hints=hints)
        if not (fixed := span.far):
            changes += [Change("departure", span.near, span.between[0])] if span.between and span.finished else []
            break
        if _predates_the_bug(builds, fixed, span.near, observe):
            line = [span.near, *(build for build in line[line.index(fixed) :] if not _is_older(build, span.near))]
            continue
        changes.append(Change("fix", span.near, fixed, span.between))
        line = line[line.index(fixed) :]
        # A line that branched off before the fix may not have it.
        sibling = next((build for build in line if _is_older(build, fixed)), None)
        if sibling and observe(sibling) == "bad":
            backports.append((fixed, sibling))
            line = line[line.index(sibling) :]
            continue
        if observe(line[-1]) != "bad":
            break
        span = search(line, observe, walk=False, hints=hints)
        if not span.far:
            break
        if _bad_branch_point(list(reversed(builds)), span.near, span.far, observe):
            backports.append((span.near, span.far))
        else:
            changes.append(Change("return", span.near, span.far, span.between))
        line = line[line.index(span.far) :]
    return History(tuple(changes), tuple(backports), _left(span))


def _predates_the_bug(builds: Sequence[Build], good: Build, bad: Build, observe: Observe[Build]) -> bool:
    """A higher release is no fix if it branched off before the bug was backported to the lower line."""
    lower = reversed(builds[: builds.index(bad)])
    branch = next((build for build in lower if _is_older(build, good)), None) if _is_older(good, bad) else None
    return branch is not None and observe(branch) == "good"


def _bad_branch_point(line: list[Build], good: Build, bad: Build, observe: Observe[Build]) -> Build | None:
    """If `good` is younger than `bad`, its own line may have had the bug too. `line` runs from high to low."""
    if not _is_older(bad, good):
        return None
    lower = line[line.index(good) :]
    branch = next((index for index, build in enumerate(lower) if not _is_older(bad, build)), len(lower))
    # Where the branch point cannot tell, the first release after it can.
    for build in [*lower[branch : branch + 1], lower[branch - 1]]:
        if (mark := observe(build)) != "neither":
            return build if mark == "bad" else None
    return None


def _is_older(first: Build, second: Build) -> bool:
    return bool(first.uploaded and second.uploaded and first.uploaded < second.uploaded)


def _left(span: Span[Build]) -> tuple[Build, ...]:
    return () if span.finished else span.between

"""From the versions that people write to the builds that the index has. Pure."""

import datetime
from collections.abc import Callable, Sequence

from packaging.version import InvalidVersion, Version

from reprobot.catalog.model import Build
from reprobot.errors import UnknownVersionError, UsageError
from reprobot.report.model import Report

MOST_VERSIONS = 200


def parse(text: str) -> Version | None:
    try:
        return Version(Version(text).public)
    except InvalidVersion:
        return None


def order(build: Build) -> Version:
    return Version(build.version)


def end_of(day: datetime.date) -> datetime.datetime:
    return datetime.datetime.combine(day, datetime.time(23, 59, 59), datetime.UTC)


class Versions:
    """A package's builds. The nightlies are fetched only if they are asked for."""

    def __init__(self, title: str, releases: Sequence[Build], nightlies: Callable[[], Sequence[Build]]) -> None:
        finals = [build for build in releases if build.kind == "release"] or list(releases)
        if not finals:
            raise UnknownVersionError(f"{title} has no releases on the index.")
        self.title = title
        self.releases = releases
        self.nightlies = nightlies
        self.latest = next((build for build in reversed(finals) if not build.yanked), finals[-1])
        self.finals = finals

    def line(self, *extra: Build) -> list[Build]:
        """The releases to search, in version order, from the oldest that runs here to the latest."""
        oldest = next((build for build in self.finals if build.pythons), self.finals[0])
        kept = (build for build in self.finals if order(oldest) <= order(build) <= order(self.latest))
        return sorted({*kept, *extra}, key=order)

    def neighbours(self, build: Build) -> list[Build]:
        line = self.line(build)
        index = line.index(build)
        return [*line[max(index - 1, 0) : index], *line[index + 1 : index + 2]]

    def newest_on(self, day: datetime.date | None, series: tuple[int, ...] = ()) -> Build | None:
        """The highest release, of that series, that was out on that day."""
        for build in reversed(self.finals):
            is_out = not (day and build.uploaded and build.uploaded > end_of(day))
            if is_out and not build.yanked and order(build).release[: len(series)] == series:
                return build
        return None

    def find(self, text: str) -> Build | None:
        """That very build, or for a series such as 2.16 with no 2.16.0, its first release."""
        if text in ("latest", "nightly"):
            return self.latest if text == "latest" else next(reversed(self.nightlies()), None)
        if not (version := parse(text)):
            return None
        among = [*self.releases, *(self.nightlies() if version.is_devrelease else ())]
        if exact := next((build for build in among if parse(build.version) == version), None):
            return exact
        series = (build for build in self.finals if order(build).release[: len(version.release)] == version.release)
        return None if version.is_prerelease else next(series, None)

    def named(self, text: str) -> Build:
        if build := self.find(text):
            return build
        nearest = self._at_or_above(text)
        raise UnknownVersionError(f"{self.title} has no version {text} on the index; the nearest is {nearest.version}.")

    def span(self, text: str) -> list[Build]:
        """The builds of `A..B`, lowest first. An end that is left out is the oldest or the latest release."""
        first, dots, last = (part.strip() for part in text.partition(".."))
        if not dots or last.startswith("."):
            raise UsageError(f"{text!r} is not a range such as 1.2.0..1.4.0.")
        ends = [self.named(first) if first else self.line()[0], self.named(last) if last else self.latest]
        low, high = sorted(ends, key=order)
        if low.kind == high.kind == "nightly":
            nightlies = list(self.nightlies())
            start, stop = sorted(map(nightlies.index, ends))
            return nightlies[start : stop + 1]
        return [build for build in self.line(*ends) if order(low) <= order(build) <= order(high)]

    def listed(self, text: str) -> list[Build]:
        items = [item.strip() for item in text.split(",") if item.strip()]
        builds = [build for item in items for build in (self.span(item) if ".." in item else [self.named(item)])]
        if len(set(builds)) > MOST_VERSIONS:
            raise UsageError(f"{text} names {len(set(builds))} versions, and the limit is {MOST_VERSIONS}.")
        return sorted(set(builds), key=order)

    def reported(self, report: Report, asked: str | None, day: datetime.date | None) -> tuple[Build, str | None]:
        """The build that stands for the reporter's version, and a note where it is not that very version."""
        version = parse(asked or "")
        if asked and not (version and version.is_prerelease):
            return self.named(asked), None
        text = asked or next(iter(report.versions), None)
        if text and (build := self.find(text)):
            return build, None
        if text:
            build = self._at_or_above(text)
            return build, f"The reported version, {text}, is not on the index, so {build.version} stands in for it."
        if not report.revision:
            return self.latest, f"The report names no version, so the latest release, {self.latest.version}, was used."
        newest = self.newest_on(day)
        build = next((each for each in self.line() if newest and order(each) > order(newest)), self.latest)
        return build, f"The report names {report.revision}, not a release, so {build.version} stands in for it."

    def _at_or_above(self, text: str) -> Build:
        version = parse(text)
        return next((build for build in self.finals if version and order(build) >= version), self.latest)

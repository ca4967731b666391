"""From the versions that people write to the builds that the index has."""

import datetime
import threading
from collections.abc import Callable, Sequence

from msgspec.structs import replace
from packaging.version import InvalidVersion, Version

from reprobot.catalog.model import Build
from reprobot.errors import IndexUnreachableError, SettingsError, UnknownVersionError, UsageError
from reprobot.investigate.model import Note
from reprobot.report.model import Report
from reprobot.verdict.history import series_of

MOST_VERSIONS = 200
_MOST_SERIES = 32
_MOST_RECENT = 8


def parse(text: str) -> Version | None:
    try:
        return Version(Version(text).public)
    except InvalidVersion:
        return None


def order(build: Build) -> tuple[int, Version]:
    """The key that sorts builds from oldest to newest."""
    return build.era, Version(build.version)


def end_of(day: datetime.date) -> datetime.datetime:
    return datetime.datetime.combine(day, datetime.time(23, 59, 59), datetime.UTC)


def latest_of(releases: Sequence[Build]) -> Build:
    """The highest final release that is not yanked."""
    finals = _finals(releases)
    return next((build for build in reversed(finals) if not build.yanked), finals[-1])


def _finals(releases: Sequence[Build]) -> list[Build]:
    """The final releases, or the pre-releases of a package that has nothing else."""
    return [build for build in releases if build.kind == "release"] or list(releases)


class Versions:
    """A package's builds. The nightlies are fetched only if they are asked for."""

    def __init__(
        self, title: str, releases: Sequence[Build], nightlies: Callable[[], Sequence[Build]], oldest: str | None = None
    ) -> None:
        """No search goes further back than `oldest`."""
        finals = _finals(releases)
        if not finals:
            raise UnknownVersionError(f"{title} has no releases on the index.")
        self.title = title
        self.releases = releases
        self._fetch_nightlies = nightlies
        self._nightlies: list[Build] | None = None
        self._fetching = threading.Lock()
        self.has_lost_nightlies = False
        self.latest = latest_of(releases)
        self.finals = finals
        self._oldest = self.position(oldest) if oldest else order(finals[0])
        if self._oldest > order(self.latest):
            raise SettingsError(f"The setting `oldest` is {oldest}, but {title}'s latest release is older.")

    def nightlies(self) -> list[Build]:
        with self._fetching:
            if self._nightlies is None:
                try:
                    self._nightlies = [replace(build, era=self.latest.era) for build in self._fetch_nightlies()]
                except IndexUnreachableError:
                    self._nightlies, self.has_lost_nightlies = [], True
            return self._nightlies

    def newest(self) -> list[Build]:
        """The latest release, a pre-release that is newer still, and the nightly."""
        coming = [build for build in self.releases if order(build) > order(self.latest) and not build.yanked]
        return [self.latest, *coming[-1:], *self.nightlies()[-1:]]

    def position(self, text: str) -> tuple[int, Version]:
        """A key like `order`'s for a version, which need not be on the index any more."""
        version = parse(text) or Version("0")
        series = (build for build in self.releases if Version(build.version).release[:1] == version.release[:1])
        build = next((each for each in self.releases if each.version == text), None) or next(series, self.latest)
        return build.era, version

    def sample_before(self, build: Build) -> list[Build]:
        """A sample of the earlier releases, ever further apart."""
        line = self.line(build)
        earlier, distance, sample = line[: line.index(build)][::-1], 1, []
        while distance <= len(earlier):
            sample.append(earlier[distance - 1])
            distance += max(1, distance // 3)
        return list(dict.fromkeys([*sample, *earlier[-1:]]))

    def series_before(self, build: Build) -> list[Build]:
        """The last few releases, then the first of each series such as 1.4, where most bugs arrive. Newest first."""
        line = self.line(build)
        earlier = line[: line.index(build)][::-1]
        firsts = list({series_of(each): each for each in earlier}.values())
        step = 1 + len(firsts) // _MOST_SERIES
        return sorted({*self.sample_before(build)[:_MOST_RECENT], *firsts[::step]}, key=order, reverse=True)

    def line(self, *extra: Build) -> list[Build]:
        """The final releases to search, and the `extra` builds, in version order up to the latest release."""
        runnable = next((build for build in self.finals if build.pythons), self.finals[0])
        # From a build that is older than the setting, the releases up to it are needed too.
        oldest = max(order(runnable), min([self._oldest, *map(order, extra)]))
        kept = (build for build in self.finals if oldest <= order(build) <= order(self.latest))
        return sorted({*kept, *extra}, key=order)

    def neighbours(self, build: Build) -> list[Build]:
        """The releases just before and just after the build."""
        line = self.line(build)
        index = line.index(build)
        return [*line[max(index - 1, 0) : index], *line[index + 1 : index + 2]]

    def newest_on(self, day: datetime.date | None, series: tuple[int, ...] = ()) -> Build | None:
        """The highest release, of that series, that was out on that day."""
        for build in reversed(self.finals):
            is_out = not (day and build.uploaded and build.uploaded > end_of(day))
            if is_out and not build.yanked and Version(build.version).release[: len(series)] == series:
                return build
        return None

    def find(self, text: str) -> Build | None:
        """The build with this version, or None. For a series such as 2.16 with no 2.16.0, its first release."""
        if text in ("latest", "nightly"):
            return self.latest if text == "latest" else next(reversed(self.nightlies()), None)
        if not (version := parse(text)):
            return None
        among = [*self.releases, *(self.nightlies() if version.is_devrelease else ())]
        if exact := next((build for build in among if parse(build.version) == version), None):
            return exact
        # People leave out an epoch, as in 1!2.0.
        if with_epoch := next((build for build in among if parse(build.version.partition("!")[2]) == version), None):
            return with_epoch
        series = (
            build for build in self.finals if Version(build.version).release[: len(version.release)] == version.release
        )
        return None if version.is_prerelease else next(series, None)

    def named(self, text: str) -> Build:
        """Like `find`, but raises UnknownVersionError."""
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
        """The builds of a list such as `1.0,1.2..1.4,latest`, in order."""
        items = [item.strip() for item in text.split(",") if item.strip()]
        builds = [build for item in items for build in (self.span(item) if ".." in item else [self.named(item)])]
        if len(set(builds)) > MOST_VERSIONS:
            raise UsageError(f"{text} names {len(set(builds))} versions, and the limit is {MOST_VERSIONS}.")
        return sorted(set(builds), key=order)

    def reported(self, report: Report, asked: str | None, day: datetime.date | None) -> tuple[Build, Note | None]:
        """The build that stands for the reporter's version, and a note where it is not that very version."""
        version = parse(asked or "")
        if asked and not (version and version.is_prerelease):
            return self.named(asked), None
        text = asked or next(iter(report.versions), None)
        # Of numbers that may be any package's, the first that this one has is the likeliest.
        named = report.versions if report.is_version_doubtful and not asked else [text] if text else []
        if build := next(filter(None, map(self.find, named)), None):
            return build, None
        if text and report.is_version_doubtful and not asked:
            return self.latest, Note("doubtful-version", (text, self.latest.version))
        if text:
            build = self._at_or_above(text)
            return build, Note("not-on-index", (text, build.version))
        if not report.revision:
            return self.latest, Note("no-version", (self.latest.version,))
        newest = self.newest_on(day)
        build = next((each for each in self.line() if newest and order(each) > order(newest)), self.latest)
        return build, Note("not-a-release", (report.revision, build.version))

    def _at_or_above(self, text: str) -> Build:
        version = parse(text)
        return next((build for build in self.finals if version and order(build) >= self.position(text)), self.latest)

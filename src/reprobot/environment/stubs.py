"""Releases that uv cannot use: those with no wheel, and those whose metadata it rejects.

Each is offered to uv as a stub that requires nothing. Only one that uv picks is built or fetched, to learn what it
really requires.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.version import Version

from reprobot.catalog import tags
from reprobot.catalog.catalog import Catalog, FilesByVersion, usable_wheel
from reprobot.catalog.model import File
from reprobot.environment.model import Artifact, UnavailableError
from reprobot.environment.resolver_input import name_of
from reprobot.environment.uv import Stub, UnresolvableError

MARK = "+reprobot"
_MOST_FAILED_BUILDS = 2
"""After this many failed builds of one distribution, its other sources are not tried."""

_LARGEST_WITH_OPTIONAL_C = 1_000_000
"""Small packages with compiled wheels, such as wrapt and MarkupSafe, tend to fall back on pure Python."""


def artifact_of(name: str, file: File) -> Artifact:
    return Artifact(
        name, file.version, "wheel" if file.is_wheel else "source", file.url, file.sha256, file.size, file.uploaded
    )


def marked(version: str) -> str:
    """The version with a local suffix. It meets the same specifiers, and uv prefers it to the index's own release."""
    return Version(version).public + MARK


class Stubs:
    def __init__(
        self, catalog: Catalog, python: str, source_only: Iterable[str], describe: Callable[[Artifact], Stub]
    ) -> None:
        self.unbuildable: dict[Artifact, str] = {}
        self._catalog = catalog
        self._python = python
        self._describe = describe
        self._expected = set(source_only)
        self._source_only = set(source_only)
        self._malformed: set[str] = set()
        self._described: dict[Artifact, Stub] = {}

    def learn_from(self, error: UnresolvableError) -> bool:
        """Notes the distributions that uv's error shows to need stubs. Returns whether any is new."""
        known = len(self._source_only) + len(self._malformed)
        self._source_only.update(error.source_only)
        self._malformed.update(error.malformed)
        return len(self._source_only) + len(self._malformed) > known

    def offer(self, date: datetime | None, pins: dict[str, str], wheels_only: set[str]) -> list[Stub]:
        """The stubs to show uv at this date. Names in `wheels_only` get no source, unless a profile lists them."""
        offers: list[tuple[Artifact, str]] = []
        for name in sorted(self._source_only - (wheels_only - self._expected)):
            if sum(artifact.name == name for artifact in self.unbuildable) < _MOST_FAILED_BUILDS:
                files = _without_wheels(_eligible(self._catalog.versions(name), date, pins.get(name)), self._python)
                offers += [(artifact_of(name, file), file.version) for file in files]
        for name in sorted(self._malformed):
            for there, _ in _eligible(self._catalog.versions(name), date, pins.get(name)):
                if wheel := usable_wheel(there, self._python):
                    offers.append((artifact_of(name, wheel), marked(wheel.version)))
        return [
            replace(self._described.get(artifact) or Stub(artifact, version), version=version)
            for artifact, version in offers
            if artifact not in self.unbuildable
        ]

    def build_picked(self, artifacts: list[Artifact], offered: Sequence[Stub]) -> bool:
        """Builds or fetches the stubs that uv picked. Returns whether `artifacts` meet what those really require."""
        versions = {artifact.name: artifact.version for artifact in artifacts}
        stands = True
        for artifact in (stub.artifact for stub in offered if stub.requires is None and stub.artifact in artifacts):
            try:
                stub = self._described[artifact] = self._describe(artifact)
            except UnavailableError as error:
                self.unbuildable[artifact] = str(error)
                return False
            stands &= not stub.extras and all(_is_met(each, versions) for each in stub.requires or ())
        return stands


def _eligible(
    versions: FilesByVersion, date: datetime | None, pin: str | None
) -> Iterator[tuple[list[File], list[File]]]:
    """For each release that may be picked: its files at the date, and all of them."""
    for version, files in versions.items():
        if pin is None:
            there = [file for file in files if not (file.yanked or (date and file.uploaded and file.uploaded > date))]
        else:
            there = files if version == Version(pin) else []
        if there:
            yield there, files


def _without_wheels(releases: Iterable[tuple[list[File], list[File]]], python: str) -> list[File]:
    """For each release that had no wheel at the date: a wheel that came later, else its source."""
    offers: list[File] = []
    for there, files in releases:
        if usable_wheel(there, python):
            continue
        source = next((file for file in there if not file.is_wheel and python in file.pythons), None)
        compiled = any(tags.is_for_this_platform(file.filename) for file in files)
        if late := usable_wheel([file for file in files if not file.yanked], python):
            offers.append(late)
        elif source and compiled and (source.size or 0) > _LARGEST_WITH_OPTIONAL_C:
            offers = [file for file in offers if file.is_wheel]  # Its older sources need a compiler too.
        elif source:
            offers.append(source)
    return offers


def _is_met(text: str, versions: dict[str, str]) -> bool:
    requirement = Requirement(text)
    version = versions.get(name_of(text))
    return version is not None and not requirement.extras and requirement.specifier.contains(version, prereleases=True)

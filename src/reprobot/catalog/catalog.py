"""A package's releases and nightlies, in order."""

import re
from collections.abc import Sequence
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import Version

from reprobot.cache.memo import Memo
from reprobot.catalog import tags
from reprobot.catalog.client import Client
from reprobot.catalog.eras import with_eras
from reprobot.catalog.indexes import user_indexes
from reprobot.catalog.model import Build, BuildKind, File
from reprobot.catalog.pages import load_page
from reprobot.catalog.pythons import PYTHONS
from reprobot.errors import UnknownPackageError
from reprobot.profiles import Profile

FilesByVersion = dict[Version, list[File]]


class Catalog:
    """Lists packages' builds.

    Safe to use from several threads, and reads each page once, so a search sees one history.
    """

    def __init__(self, cache: Path) -> None:
        self.client = Client(user_indexes())
        self._cache = cache
        self._versions: Memo[FilesByVersion] = Memo()

    def releases(self, name: str) -> list[Build]:
        """Final releases and pre-releases, in version order within each era."""
        versions = self.versions(name)
        if not versions:
            raise UnknownPackageError(f"The package index has no package named {name}; check the spelling.")
        return with_eras(
            [
                _build(name, version, files, "prerelease" if version.is_prerelease else "release")
                for version, files in versions.items()
            ]
        )

    def nightlies(self, profile: Profile) -> list[Build]:
        """The nightlies that were built for this platform, oldest first."""
        nightly = profile.building.nightly
        if nightly is None:
            return []
        name = nightly.distribution or profile.name
        builds = [
            _build(name, version, files, "nightly", nightly.index)
            for version, files in self.versions(name, nightly.index).items()
            if version.is_devrelease and any(file.pythons for file in files)
        ]
        # Order by date where possible, since a project may lower its version between two nightlies.
        if all(build.uploaded for build in builds):
            builds.sort(key=lambda build: build.uploaded.timestamp() if build.uploaded else 0)
        return builds

    def repository(self, profile: Profile) -> str | None:
        if profile.building.repository:
            return profile.building.repository
        from reprobot.catalog.project_urls import repository_of

        finals = [files for version, files in self.versions(profile.name).items() if not version.is_prerelease]
        return repository_of(finals[-1], self.client) if finals else None

    def versions(self, name: str, index: str | None = None) -> FilesByVersion:
        """The files of each version, in version order. Empty if there is no such package."""
        try:
            name = canonicalize_name(name, validate=True)
        except InvalidName:
            return {}
        return self._versions.get((name, index), lambda: _by_version(self._files(name, index)))

    def file(self, name: str, version: str, python: str, index: str | None = None) -> File | None:
        """The file that a version is installed from on one Python."""
        files = _installable(self.versions(name, index).get(Version(version), []))
        return usable_wheel(files, python) or next((file for file in files if python in file.pythons), None)

    def _files(self, name: str, index: str | None) -> tuple[File, ...]:
        indexes = self.client.indexes
        for candidate in [index] if index else [*indexes.extra, indexes.default]:
            page = load_page(self.client, self._cache, candidate, name, volatile=index is not None)
            if page and page.files:
                return page.files
        return ()


def usable_wheel(files: Sequence[File], python: str) -> File | None:
    wheels = {file.filename: file for file in files if file.is_wheel and python in file.pythons}
    return wheels.get(tags.best_wheel(wheels, python) or "")


def _by_version(files: Sequence[File]) -> FilesByVersion:
    parsed = {text: Version(text) for text in {file.version for file in files}}
    grouped: FilesByVersion = {}
    for file in files:
        grouped.setdefault(parsed[file.version], []).append(file)
    return {version: grouped[version] for version in sorted(grouped)}


def _installable(files: list[File]) -> list[File]:
    """The files of one version to install from: this platform's wheels, which its users ran, or else the source."""
    wheels = [file for file in files if file.is_wheel and (file.pythons or tags.is_for_this_platform(file.filename))]
    return wheels or [file for file in files if not file.is_wheel] or files


def _build(name: str, version: Version, files: list[File], kind: BuildKind, index: str | None = None) -> Build:
    files = _installable(files)
    supported = {python for file in files for python in file.pythons}
    revision = re.search(r"\bg(?:it)?(?:\d{8}\.)?([0-9a-f]{7,40})$", version.local or "")
    return Build(
        distribution=canonicalize_name(name),
        version=str(version),
        kind=kind,
        uploaded=min((file.uploaded for file in files if file.uploaded), default=None),
        yanked=all(file.yanked for file in files),
        pythons=tuple(python for python in PYTHONS if python in supported),
        index=index,
        revision=revision[1] if revision else None,
    )

"""A repository's settings, and its package where they name none."""

import base64
import os
import tomllib
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from reprobot.bot.github.api import Api, Refused
from reprobot.profiles import load_profile, profile_names
from reprobot.settings import SETTINGS_PATHS, Settings, load_settings, parse_settings, too_large


class _Contents(Struct):
    content: str
    encoding: str = "base64"
    """GitHub gives "none" for a file over 1 MB, and leaves its `content` empty."""


def repository_settings(api: Api, repository: str, package: str | None) -> Settings:
    """The repository's settings, with the package filled in: the given one, the settings' own, or a guess."""
    settings = _settings(api, repository)
    if package and settings.package not in (None, canonicalize_name(package)):
        # The profile in the settings describes the settings' package, and not the one that was asked for.
        settings = replace(settings, profile={})
    package = package or settings.package or _package_by_profile(repository)
    package = package or guess_package(repository, _pyproject(api, repository))
    return replace(settings, package=canonicalize_name(package))


def guess_package(repository: str, pyproject: bytes | None) -> str:
    """The package whose profile names the repository, else the project's declared name, else the repository's."""
    return canonicalize_name(
        _package_by_profile(repository) or _package_in_pyproject(pyproject or b"") or repository.rpartition("/")[2]
    )


def _package_by_profile(repository: str) -> str | None:
    """The package whose profile names this repository as its source."""
    for name in profile_names():
        url = (load_profile(name).building.repository or "").casefold().removesuffix(".git")
        if url.endswith(f"/{repository.casefold()}"):
            return name
    return None


def _package_in_pyproject(pyproject: bytes) -> str | None:
    """The project's name in a `pyproject.toml`."""
    with suppress(ValueError, RecursionError, AttributeError):
        tables = tomllib.loads(pyproject.decode("utf-8-sig"))
        name = tables.get("project", {}).get("name") or tables.get("tool", {}).get("poetry", {}).get("name")
        return name if isinstance(name, str) else None
    return None


def _settings(api: Api, repository: str) -> Settings:
    for path in SETTINGS_PATHS:
        if path.exists():
            return load_settings(path)
        if found := _file_on_github(api, repository, path):
            if found.encoding == "none":
                raise too_large(str(path))
            return parse_settings(base64.b64decode(found.content), str(path))
    return Settings()


def _pyproject(api: Api, repository: str) -> bytes | None:
    path = Path("pyproject.toml")
    if path.is_file():
        return path.read_bytes()
    found = _file_on_github(api, repository, path)
    return base64.b64decode(found.content) if found else None


def _file_on_github(api: Api, repository: str, path: Path) -> _Contents | None:
    """A file from GitHub's API, for a workflow that has no checkout. None if it is missing, or outside Actions."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return None
    try:
        return api.get(f"/repos/{repository}/contents/{path.as_posix()}", _Contents)
    except Refused as error:
        if error.status == 404:
            return None
        raise

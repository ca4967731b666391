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
from reprobot.settings import SETTINGS_PATHS, Settings, parse_settings


class _Contents(Struct):
    content: str


def repository_settings(api: Api, repository: str, package: str | None) -> Settings:
    """The settings, with `package` filled in."""
    settings = Settings()
    for path in SETTINGS_PATHS:
        if (content := _read(api, repository, path)) is not None:
            settings = parse_settings(content, str(path))
            break
    if package and settings.package not in (None, canonicalize_name(package)):
        # The file's profile is that of another package.
        settings = replace(settings, profile={})
    package = package or settings.package or _profiled(repository)
    package = package or guess_package(repository, _read(api, repository, Path("pyproject.toml")))
    return replace(settings, package=canonicalize_name(package))


def guess_package(repository: str, pyproject: bytes | None) -> str:
    """The package whose profile names the repository, else the project's declared name, else the repository's."""
    return canonicalize_name(_profiled(repository) or _declared(pyproject or b"") or repository.rpartition("/")[2])


def _profiled(repository: str) -> str | None:
    for name in profile_names():
        url = (load_profile(name).building.repository or "").casefold().removesuffix(".git")
        if url.endswith(f"/{repository.casefold()}"):
            return name
    return None


def _declared(pyproject: bytes) -> str | None:
    with suppress(ValueError):
        tables = tomllib.loads(pyproject.decode("utf-8-sig"))
        name = tables.get("project", {}).get("name") or tables.get("tool", {}).get("poetry", {}).get("name")
        return name if isinstance(name, str) else None
    return None


def _read(api: Api, repository: str, path: Path) -> bytes | None:
    """From the current folder. A workflow need not check the repository out, so there GitHub is asked too."""
    if path.is_file():
        return path.read_bytes()
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return None
    try:
        return base64.b64decode(api.get(f"/repos/{repository}/contents/{path.as_posix()}", _Contents).content)
    except Refused as error:
        if error.status == 404:
            return None
        raise

"""A wheel, a virtual environment or a project's folder on this machine, as a Build."""

import re
import tomllib
import zipfile
from pathlib import Path

import msgspec
from packaging.metadata import parse_email
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from reprobot.catalog import tags
from reprobot.catalog.checkouts import is_project
from reprobot.catalog.model import Build
from reprobot.catalog.project_urls import wheel_metadata
from reprobot.catalog.pythons import PYTHONS, allowed_by
from reprobot.errors import UsageError


class _Project(msgspec.Struct, rename="kebab"):
    name: str = ""
    requires_python: str | None = None


def local_build(path: Path, package: str | None = None) -> Build:
    """The Build at this path. `package` names its distribution, which a virtual environment or a folder may not."""
    path = Path(path).expanduser().resolve()
    if path.is_file() and path.suffix == ".whl":
        return _wheel(path)
    if (path / "pyvenv.cfg").is_file():
        return _virtual_environment(path, package)
    if is_project(path):
        return _checkout(path, package)
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    raise UsageError(f"{path} is not a wheel, a virtual environment, or a folder with pyproject.toml or setup.py.")


def site_packages(environment: Path) -> Path:
    folders = sorted(environment.glob("lib/python3.*/site-packages"))
    if len(folders) != 1 or folders[0].parent.name.removeprefix("python") not in PYTHONS:
        raise UsageError(f"{environment} is not an environment of one CPython from {PYTHONS[0]} to {PYTHONS[-1]}.")
    return folders[0]


def installed_versions(site: Path) -> dict[str, str]:
    names = (re.fullmatch(r"([^-]+)-([^-]+)\.dist-info", entry.name) for entry in sorted(site.iterdir()))
    return {canonicalize_name(name[1]): name[2] for name in names if name}


def _wheel(path: Path) -> Build:
    try:
        name, version, _, _ = parse_wheel_filename(path.name)
        with zipfile.ZipFile(path) as wheel:
            fields, _ = parse_email(wheel_metadata(wheel))
    except (InvalidWheelFilename, zipfile.BadZipFile, OSError) as error:
        raise UsageError(f"{path} cannot be read as a wheel: {error}.") from None
    allowed = allowed_by(fields.get("requires_python"))
    pythons = tuple(python for python in tags.wheel_pythons(path.name) if python in allowed)
    if not pythons:
        raise UsageError(f"{path.name} does not install on Linux {tags.MACHINE} with any Python that reprobot runs.")
    return Build(name, str(version), "local", pythons=pythons, location=str(path))


def _checkout(path: Path, package: str | None) -> Build:
    file = path / "pyproject.toml"
    try:
        tables = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() and not file.is_symlink() else {}
        project = msgspec.convert(tables.get("project", {}), _Project)
    except (ValueError, OSError, RecursionError) as error:
        raise UsageError(f"{file} cannot be read: {error}.") from None
    name = canonicalize_name(package or project.name or path.name)
    return Build(name, "checkout", "local", pythons=allowed_by(project.requires_python), location=str(path))


def _virtual_environment(path: Path, package: str | None) -> Build:
    site = site_packages(path)
    name = canonicalize_name(package or path.name)
    version = installed_versions(site).get(name, "local")
    return Build(name, version, "local", pythons=(site.parent.name.removeprefix("python"),), location=str(path))

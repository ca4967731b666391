"""A source archive to a wheel, built inside the sandbox, offline, and with no compiler."""

import contextlib
import json
import tarfile
import tomllib
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from pathlib import Path

import msgspec
from msgspec import Struct
from packaging.requirements import Requirement

from reprobot.cache import store
from reprobot.catalog.pythons import RELEASED
from reprobot.environment import jobs, layout
from reprobot.environment.model import Artifact, UnavailableError
from reprobot.requirement import safe_requirement
from reprobot.sandbox.model import Job, Limits, Run, Sandbox
from reprobot.text import one_line

_LIMITS = Limits(seconds=600)
_LARGEST_PYPROJECT = 1_000_000
_LARGEST_TREE = 2_000_000_000
_MOST_FILES = 100_000
_MOST_TOOLS = 30
_OLDEST_TOOLS = datetime(2020, 1, 1, tzinfo=UTC)
"""This setuptools has the standard build hooks, and still has what the oldest setup.py files use."""
# An archive has no .git, so back ends that take the version from there are told it.
_VERSION_VARIABLES = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PBR_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
)

Tools = Callable[[tuple[str, ...], str, datetime | None], AbstractContextManager[dict[str, Path]]]
"""Gives the mounts of an environment that holds these requirements, as wheels, for a Python and as of a date."""


class _BuildSystem(Struct, frozen=True, rename="kebab"):
    requires: tuple[str, ...] = ("setuptools", "wheel")
    build_backend: str = "setuptools.build_meta:__legacy__"
    backend_path: tuple[str, ...] = ()


def build_wheel(
    artifact: Artifact, folder: Path, python: str, version: str | None, *, sandbox: Sandbox, tools: Tools
) -> bytes:
    """`folder` holds the source as `archive`."""
    failure = f"{artifact.name} {artifact.version} does not build from source without a compiler or the network"
    system = _build_system(folder / "archive")
    as_of = _tools_date(artifact, system, python)
    store.make_readable(folder)

    def call(hook: str, requirements: Sequence[str]) -> Run:
        if len(requirements) > _MOST_TOOLS or not all(map(safe_requirement, requirements)):
            raise UnavailableError(f"{failure}: its build requirements are not plain package names")
        with tools(tuple(sorted({str(Requirement(text)) for text in requirements})), python, as_of) as mounts:
            return sandbox.run(_job(hook, system, mounts | {"/opt/source": folder}, version))

    requirements = list(system.requires)
    if system.build_backend.startswith("setuptools."):
        requirements += ["setuptools", "wheel"]
    run = call("build", requirements)
    # Most builds need nothing more, so the back end is asked only after a failure.
    if not run.succeeded and run.limit is None and (more := _asked_for(call("requires", requirements), requirements)):
        run = call("build", requirements + more)
    if not run.succeeded or not run.collected:
        raise UnavailableError(f"{failure}: {jobs.why_it_failed(run)}")
    return run.collected


def _job(hook: str, system: _BuildSystem, mounts: dict[str, Path], version: str | None) -> Job:
    # Bubblewrap shows the host's compilers. Hiding them makes a wheel the same in both sandboxes.
    variables = jobs.base_variables() | {"CC": "false", "CXX": "false", "FC": "false"}
    if version:
        variables |= dict.fromkeys(_VERSION_VARIABLES, version)
    return Job(
        python=layout.PYTHON,
        commands=((layout.PYTHON, "hook.py", hook, system.build_backend, *system.backend_path),),
        files={"hook.py": jobs.inside("hook.py")},
        mounts=mounts,
        variables=variables,
        limits=_LIMITS,
        collect="result",
    )


def _asked_for(run: Run, known: list[str]) -> list[str]:
    try:
        return [
            one_line(text)
            for text in msgspec.convert(json.loads(run.collected or b"[]"), list[str])
            if text not in known
        ]
    except ValueError:
        return []


def _tools_date(artifact: Artifact, system: _BuildSystem, python: str) -> datetime | None:
    if artifact.uploaded is None:
        return None
    floor = max(_OLDEST_TOOLS, RELEASED[python] + timedelta(days=60))
    if system != _BuildSystem():
        return max(floor, artifact.uploaded + timedelta(days=2))
    # A plain setup.py is not particular, so the sources of one year share their tools.
    return max(floor, datetime(artifact.uploaded.year + 1, 1, 1, tzinfo=UTC))


def _build_system(archive: Path) -> _BuildSystem:
    try:
        return msgspec.convert(tomllib.loads(_pyproject(archive).decode()).get("build-system", {}), _BuildSystem)
    except (ValueError, EOFError, OSError, tarfile.TarError, zipfile.BadZipFile, zlib.error):
        return _BuildSystem()  # The build then fails inside, with the real reason.


def _pyproject(archive: Path) -> bytes:
    def wanted(name: str) -> bool:
        return name.removeprefix("./").partition("/")[2] == "pyproject.toml"

    with contextlib.suppress(tarfile.ReadError), tarfile.open(archive) as tar:
        members = takewhile(lambda member: member.offset_data + member.size < _LARGEST_TREE, islice(tar, _MOST_FILES))
        member = next((member for member in members if member.isfile() and wanted(member.name)), None)
        file = tar.extractfile(member) if member else None
        return file.read(_LARGEST_PYPROJECT) if file else b""
    with zipfile.ZipFile(archive) as zipped:
        name = next(filter(wanted, zipped.namelist()), None)
        return zipped.open(name).read(_LARGEST_PYPROJECT) if name else b""

"""Builds a wheel from a source archive, inside the sandbox and offline."""

import contextlib
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.requirements import Requirement

from reprobot.cache import store
from reprobot.catalog.pythons import RELEASED
from reprobot.environment import crates, jobs, layout, toolchains
from reprobot.environment.archives import BuildSystem, Source, read_source
from reprobot.environment.model import Artifact, OutOfTimeError, UnavailableError
from reprobot.environment.prefixes import Prefixes
from reprobot.requirement import safe_requirement
from reprobot.sandbox.model import ON_DISK, Job, Limits, Run, Sandbox
from reprobot.text import one_line

_MOST_TOOLS = 30
_LEAST_SECONDS = 30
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
_COMPILERS_ERROR = re.compile(r"^\S+:\d+(?::\d+)?: (?:fatal )?error: .*|^error(?:\[E\d+\])?: .*", re.MULTILINE)

Tools = Callable[[tuple[str, ...], str, datetime | None], AbstractContextManager[dict[str, Path]]]
"""Gives the mounts of an environment that holds these requirements, as wheels, for a Python and as of a date."""


@dataclass(frozen=True)
class Builder:
    sandbox: Sandbox
    cache: Path
    prefixes: Prefixes
    tools: Tools
    limits: Limits
    package: str
    deadline: float
    """When the time budget ends, on the monotonic clock. Only a build of the package itself is stopped then."""

    def build_wheel(self, artifact: Artifact, folder: Path, python: str, version: str | None) -> bytes:
        """The bytes of the wheel built from the file `archive` in `folder`."""
        source = read_source(folder / "archive")
        store.make_readable(folder)
        variables = jobs.base_variables() | dict.fromkeys(_VERSION_VARIABLES if version else (), version or "")
        job = Job(
            python=layout.PYTHON,
            commands=(),
            files={"hook.py": jobs.inside("hook.py")},
            mounts={"/opt/source": folder},
            variables=variables | toolchains.NO_COMPILER | {"TMPDIR": ON_DISK},
            collect="result",
            has_disk=True,
        )
        # Many small dependencies fall back on pure Python, which spares fetching a toolchain.
        if source.language is None or artifact.name != self.package:
            run = self._build(artifact, source.system, python, job)
            if run.succeeded or source.language is None:
                return self._wheel(artifact, run)
        with self._compiling(job, source) as compiling:
            return self._wheel(artifact, self._build(artifact, source.system, python, compiling))

    @contextlib.contextmanager
    def _compiling(self, job: Job, source: Source) -> Iterator[Job]:
        assert source.language is not None
        with contextlib.ExitStack() as stack:
            toolchain = stack.enter_context(self.prefixes.use(toolchains.specs(source.language), toolchains.PREFIX))
            mounts, files = job.mounts | {toolchains.PREFIX: toolchain}, job.files
            variables = toolchains.with_toolchain(job.variables)
            if source.language == "rust":
                mounts[crates.PREFIX] = stack.enter_context(crates.fetched(source.cargo_locks, toolchain, self.cache))
                files, variables = (
                    files | {"cargo/config.toml": crates.CONFIG},
                    variables | {"CARGO_HOME": "/work/cargo"},
                )
            yield replace(job, mounts=mounts, files=files, variables=variables)

    def _build(self, artifact: Artifact, system: BuildSystem, python: str, job: Job) -> Run:
        as_of = _tools_date(artifact, system, python)

        def call(hook: str, requirements: Sequence[str]) -> Run:
            if len(requirements) > _MOST_TOOLS or not all(map(safe_requirement, requirements)):
                raise UnavailableError(f"{_failure(artifact)}: its build requirements are not plain package names")
            with self.tools(tuple(sorted({str(Requirement(text)) for text in requirements})), python, as_of) as mounts:
                command = (layout.PYTHON, "hook.py", hook, system.build_backend, *system.backend_path)
                limits = replace(self.limits, seconds=self._seconds(artifact))
                return self.sandbox.run(replace(job, commands=(command,), mounts=job.mounts | mounts, limits=limits))

        requirements = list(system.requires)
        if system.build_backend.startswith("setuptools."):
            requirements += ["setuptools", "wheel"]
        run = call("build", requirements)
        # Most builds need nothing more, so the back end is asked only after a failure.
        if (
            not run.succeeded
            and run.limit is None
            and (more := _asked_for(call("requires", requirements), requirements))
        ):
            return call("build", requirements + more)
        return run

    def _seconds(self, artifact: Artifact) -> int:
        left = max(self.deadline - time.monotonic(), _LEAST_SECONDS)
        return round(min(self.limits.seconds, left)) if artifact.name == self.package else self.limits.seconds

    def _wheel(self, artifact: Artifact, run: Run) -> bytes:
        if run.succeeded and run.collected:
            return run.collected
        if run.limit == "time" and time.monotonic() >= self.deadline and artifact.name == self.package:
            raise OutOfTimeError(
                f"{artifact.name} {artifact.version} takes longer to build than the time budget allows"
            )
        if run.limit:
            raise UnavailableError(f"{_failure(artifact)} within build-limits: it reached the limit on {run.limit}")
        # A back end's own exception says only that the compiler failed.
        told = _COMPILERS_ERROR.search(f"{run.last_step.stderr}\n{run.last_step.stdout}")
        raise UnavailableError(f"{_failure(artifact)}: {one_line(told[0]) if told else jobs.why_it_failed(run)}")


def _failure(artifact: Artifact) -> str:
    return f"{artifact.name} {artifact.version} does not build from source"


def _asked_for(run: Run, known: list[str]) -> list[str]:
    """The further requirements that the build back end named in this run."""
    try:
        asked = msgspec.convert(json.loads(run.collected or b"[]"), list[str])
    except ValueError:
        return []
    return [one_line(text) for text in asked if text not in known]


def _tools_date(artifact: Artifact, system: BuildSystem, python: str) -> datetime | None:
    """The date of the build requirements: about that of the source, but new enough to work on this Python."""
    if artifact.uploaded is None:
        return None
    floor = max(_OLDEST_TOOLS, RELEASED[python] + timedelta(days=60))
    if system != BuildSystem():
        return max(floor, artifact.uploaded + timedelta(days=2))
    # A plain setup.py is not particular, so the sources of one year share their tools.
    return max(floor, datetime(artifact.uploaded.year + 1, 1, 1, tzinfo=UTC))

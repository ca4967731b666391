"""Resolves recipes to locks, installs and checks their environments, and runs programs in them."""

import contextlib
import math
import os
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reprobot.cache import conda, folders, records
from reprobot.cache.memo import Memo
from reprobot.catalog.catalog import Catalog
from reprobot.environment import bytecode, control, cuda, gpu, jobs, layout, toolchains, uv, venvs
from reprobot.environment.installer import Installer
from reprobot.environment.locks import Locks
from reprobot.environment.model import Artifact, Environment, Lock, Recipe, Unavailable, UnavailableError
from reprobot.environment.prefixes import Prefixes
from reprobot.environment.resolution import cut_offs
from reprobot.environment.resolver_input import Families, name_of
from reprobot.environment.wheels import Wheels
from reprobot.profiles import Profile
from reprobot.report.model import Program
from reprobot.sandbox.model import BuildLimits, Job, Limits, Run, Sandbox, UnsupportedJobError


class _Checked(Struct, frozen=True):
    revision: str | None = None


class Environments:
    """Safe to use from several threads, and beside other runs on the same cache."""

    def __init__(
        self,
        cache: Path,
        catalog: Catalog,
        sandbox: Sandbox,
        profile: Profile,
        allowed_packages: tuple[str, ...] | None = None,
        build_limits: BuildLimits | None = None,
    ) -> None:
        self.deadline = 0.0
        """When the last investigation that uses this runs out of time, on the monotonic clock. 0 for never."""
        self._build_limits = build_limits or BuildLimits()
        self._cache = cache
        self._catalog = catalog
        self._sandbox = sandbox
        self._profile = profile
        self._prefixes = Prefixes(cache)
        self._wheels = Wheels(cache, catalog.client, Families(profile), self._build_wheel, profile.name)
        self._installer = Installer(cache, self._wheels, profile.name)
        self._locks = Locks(cache, catalog, self._wheels, profile, allowed_packages)
        self._controls: Memo[_Checked | Run] = Memo()
        self._gpu_checks: Memo[None] = Memo()
        self._tool_locks: Memo[list[Artifact]] = Memo()

    def resolve(self, recipe: Recipe) -> Lock | Unavailable:
        needs_python = recipe.python in recipe.build.pythons and not self._profile.building.images.cpu
        if needs_python and not self.is_cached(recipe):
            self._prefixes.prefetch(jobs.interpreter_specs(recipe.python))
        return self._locks.resolve(recipe)

    def is_cached(self, recipe: Recipe) -> bool:
        lock = self._locks.stored(recipe)
        return isinstance(lock, Lock) and self.path(lock).is_dir()

    def path(self, lock: Lock) -> Path:
        """The folder of its packages, which exists once they are installed."""
        return self._installer.path(lock.artifacts, lock.recipe.python)

    @contextlib.contextmanager
    def use(self, lock: Lock, *, checked: bool = True) -> Iterator[Environment | Unavailable]:
        """Installs the environment, and keeps it from being evicted during the block.

        If its control import fails, this gives Unavailable, unless `checked` is false.
        """
        with contextlib.ExitStack() as stack:
            try:
                result = self._check(self._install(lock, stack), checked)
            except (UnavailableError, UnsupportedJobError) as error:
                result = Unavailable(str(error), lock=lock)
            yield result

    def run(
        self, environment: Environment, program: Program, limits: Limits, edit: Callable[[Job], Job] = lambda job: job
    ) -> Run:
        """Runs the program, with compilers if it needs them. `edit` may change the job first."""
        lock, job = environment.lock, jobs.program_job(environment, program, limits)
        language = None if lock.image else toolchains.language_compiled_by(program, lock.packages)
        if language is None:
            return self._sandbox.run(edit(job))
        try:
            with self._prefixes.use(toolchains.specs(language), toolchains.PREFIX) as toolchain:
                if job.gpu:
                    check = partial(gpu.check_compiling, environment, self._profile, self._sandbox, toolchain)
                    self._gpu_checks.get(environment.path, check)
                return self._sandbox.run(edit(toolchains.with_compilers(job, toolchain)))
        except UnavailableError as error:
            raise UnsupportedJobError(str(error)) from None

    def close(self) -> None:
        """Ends the downloads in progress, so that an interrupted run need not wait for them."""
        self._catalog.client.close()

    def _install(self, lock: Lock, stack: contextlib.ExitStack) -> Environment:
        if lock.image:
            return Environment(lock, Path(lock.image))
        python = lock.recipe.python
        self._prefixes.prefetch(jobs.interpreter_specs(python))
        if venvs.is_virtual_environment(lock.recipe.build):
            mounts = stack.enter_context(venvs.wrap(lock, self._cache))
        else:
            mounts = {layout.PREFIX: stack.enter_context(self._installer.install(lock.artifacts, python, _scope(lock)))}
        mounts[conda.PYTHON_PREFIX] = stack.enter_context(self._prefixes.use(jobs.interpreter_specs(python)))
        specs = lock.conda
        if lock.recipe.device == "gpu" and not lock.artifacts and not cuda.has_compiler(mounts, python):
            specs = gpu.checks_of(lock, self._profile).compiler
        if specs:
            mounts[layout.CUDA_PREFIX] = stack.enter_context(self._prefixes.use(specs, layout.CUDA_PREFIX))
        return Environment(lock, mounts[layout.PREFIX], mounts=mounts)

    def _check(self, environment: Environment, checked: bool) -> Environment | Unavailable:
        """Runs the control import and, for a GPU, the GPU's checks. Each is done once."""
        lock = environment.lock
        module = self._module(environment)
        # An import that works in one sandbox can lack a system library in another.
        system = (self._sandbox.name, os.environ.get("REPROBOT_BASE_IMAGE"))
        key = records.digest(environment.path.name, lock.image, lock.conda, lock.variables, module, system)
        # An environment that was evicted and installed again needs the control again, for its bytecode.
        installation = (key, self._installer.installs[environment.path])
        result = self._controls.get(installation, lambda: self._control(environment, module, key))
        if isinstance(result, Run):
            if checked:
                return Unavailable(f"`import {module}` fails: {jobs.why_it_failed(result)}", result, lock)
            result = _Checked()
        if lock.recipe.device == "gpu":
            self._gpu_checks.get(key, lambda: gpu.check(environment, self._profile, self._sandbox))
        return replace(environment, revision=lock.recipe.build.revision or result.revision)

    def _module(self, environment: Environment) -> str | None:
        """The module that the control import loads."""
        lock = environment.lock
        if modules := self._profile.reading.modules:
            return modules[0]
        if lock.artifacts:
            return self._own_module(lock.artifacts[0], lock.recipe.python)
        paths = [] if lock.image else venvs.module_paths(environment.mounts, lock.distribution)
        return control.own_module(lock.distribution, paths)

    def _own_module(self, artifact: Artifact, python: str) -> str | None:
        return control.own_module(artifact.name, folders.listed(self._wheels.path(artifact, python)) or ())

    def _control(self, environment: Environment, module: str | None, key: str) -> _Checked | Run:
        """Runs the control import and keeps its bytecode. Gives the run if it failed.

        Only a success is remembered on disk, since a failure may come of an overloaded machine.
        """
        lock, building = environment.lock, self._profile.building
        marker = environment.path / f".reprobot-checked-{key}"
        if lock.artifacts and (stored := records.read(marker, _Checked)):
            return stored
        asked = set(map(name_of, lock.recipe.requirements))
        modules = [self._own_module(each, lock.recipe.python) for each in lock.artifacts if each.name in asked]
        preload = [*building.preload, *filter(None, modules)]
        bytecode.return_large_blocks()
        run = self._sandbox.run(control.control_job(environment, module, building.revision, preload))
        if preload and not run.succeeded and not any(step.raised for step in run.steps):
            run = self._sandbox.run(control.control_job(environment, module, building.revision, ()))
        captured = bytecode.captured(run.collected or b"")
        result = _Checked(control.revision_in(bytes(captured.pop("revision", b""))))
        if lock.artifacts:
            bytecode.keep(captured, environment.path, lock.recipe.python, _scope(lock), share=_may_share(lock))
            if run.succeeded:
                records.write(marker, result)
        return result if run.succeeded else replace(run, collected=None)

    def _build_wheel(self, artifact: Artifact, folder: Path, python: str, version: str | None) -> bytes:
        from reprobot.environment.sources import Builder

        limits, deadline = self._build_limits, self.deadline or math.inf
        builder = Builder(self._sandbox, self._cache, self._prefixes, self._tools, limits, self._profile.name, deadline)
        return builder.build_wheel(artifact, folder, python, version)

    @contextlib.contextmanager
    def _tools(self, requirements: tuple[str, ...], python: str, as_of: datetime | None) -> Iterator[dict[str, Path]]:
        """The mounts of an environment that holds these build requirements."""
        question = uv.Question(python, as_of, requirements)
        artifacts = self._tool_locks.get((requirements, python, as_of), lambda: self._resolve_tools(question))
        with (
            self._installer.install(artifacts, python, "tools") as path,
            self._prefixes.use(jobs.interpreter_specs(python)) as interpreter,
        ):
            yield {layout.PREFIX: path, conda.PYTHON_PREFIX: interpreter}

    def _resolve_tools(self, question: uv.Question) -> list[Artifact]:
        for date in cut_offs(question.as_of, question.python):
            with contextlib.suppress(uv.UnresolvableError):
                return uv.solve(replace(question, as_of=date), self._catalog.client.indexes, self._cache)
        raise UnavailableError(f"the build requirements {', '.join(question.requirements)} cannot be had as wheels")


def _scope(lock: Lock) -> str:
    """A name that is the same for the environments that may share bytecode."""
    return records.digest(lock.recipe.build.distribution, sorted(set(map(name_of, lock.recipe.requirements))))


def _may_share(lock: Lock) -> bool:
    """Whether other environments may get this one's bytecode.

    Not if a stranger chose its code, through pins, a commit or a checkout.
    """
    return not lock.recipe.pins and all(artifact.kind in ("wheel", "source") for artifact in lock.artifacts)

"""`reprobot doctor`: tries each thing that a run needs, and says what to do about each that fails."""

import argparse
import contextlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from reprobot.cache import store
from reprobot.cli.arguments import add_settings_argument
from reprobot.errors import CacheError, IndexUnreachableError, ReprobotError, SandboxError, UnknownPackageError
from reprobot.sandbox.choose import bubblewrap_advice, open_docker
from reprobot.text import one_line

if TYPE_CHECKING:
    from reprobot.sandbox.model import Sandbox

_GB = 10**9
_ENOUGH_GB = 5


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings_argument(parser)
    parser.add_argument("--gpu", metavar="PACKAGE", help="also install its latest release, and try that on the GPU")


def main(arguments: argparse.Namespace) -> None:
    """Run every check, then raise the first error that would stop a run, which sets the exit code."""
    doctor = _Doctor(store.cache_dir())
    with contextlib.closing(doctor):
        doctor.check("Settings", lambda: _settings(arguments.settings))
        if doctor.check("Cache", doctor.cache):
            doctor.check("Disk", doctor.disk, needed=False)
            doctor.check_sandboxes()
            if arguments.gpu and doctor.sandboxes:
                doctor.check(f"GPU: {arguments.gpu}", lambda: doctor.framework_on_gpu(arguments.gpu))
        with tempfile.TemporaryDirectory() as empty_cache:
            doctor.check("Package index", lambda: _index(Path(empty_cache)))
            doctor.check("conda-forge", lambda: _conda(Path(empty_cache)))
    if doctor.faults:
        raise doctor.faults[0]
    print(f"Reports will run in {doctor.sandboxes[0].name}.")


class _Doctor:
    def __init__(self, folder: Path) -> None:
        self.faults: list[ReprobotError] = []
        self.sandboxes: list[Sandbox] = []
        self._folder = folder

    def check(self, subject: str, attempt: Callable[[], str], *, needed: bool = True) -> bool:
        """Print one check's line, and return whether it passed. A failure counts as a fault only if `needed`."""
        try:
            mark, text = "ok", attempt()
        except ReprobotError as error:
            mark, text = "FAIL" if needed else "note", str(error)
            self.faults += [error] if needed else []
        print(f"{mark:<5}{subject:<17}{one_line(text, 600)}", flush=True)
        return mark == "ok"

    def check_sandboxes(self) -> None:
        if self.check("Docker engine", _engine, needed=False):
            self.check("Base image", self._docker, needed=False)
        self.check("User namespaces", self._bubblewrap, needed=False)
        if self.sandboxes:
            self.check("GPU", self._gpu, needed=False)
        else:
            self.faults.append(SandboxError("Neither Docker nor bubblewrap can be used; either one is enough."))

    def cache(self) -> str:
        with store.writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._folder).close()
        return str(self._folder)

    def disk(self) -> str:
        free = shutil.disk_usage(self._folder).free / _GB
        if free < _ENOUGH_GB:
            raise CacheError(
                f"{free:.1f} GB free, and a TensorFlow release takes about 1; "
                "run `reprobot cache --clear`, or set REPROBOT_CACHE_DIR to a larger disk."
            )
        return f"{free:.0f} GB free"

    def close(self) -> None:
        for sandbox in self.sandboxes:
            sandbox.close()

    def _docker(self) -> str:
        from reprobot.sandbox.engine import base_image

        try:
            sandbox = open_docker(self._folder)
            sandbox.check_container_starts()
        except SandboxError as error:
            # Only a failed pull needs advice added. The error for a cache that cannot be mounted has its own.
            advice = "; set REPROBOT_BASE_IMAGE to a Debian image that the engine has." if "pull" in str(error) else ""
            raise SandboxError(f"{error}{advice}") from error
        self.sandboxes.append(sandbox)
        return base_image()

    def _bubblewrap(self) -> str:
        from reprobot.sandbox.bubblewrap import BubblewrapSandbox

        try:
            self.sandboxes.append(BubblewrapSandbox(self._folder))
        except SandboxError as error:
            raise SandboxError(f"bubblewrap does not start ({error}); {bubblewrap_advice()}.") from error
        return "bubblewrap starts"

    def _gpu(self) -> str:
        from reprobot.cache import conda
        from reprobot.environment import gpu, jobs
        from reprobot.environment.model import UnavailableError
        from reprobot.environment.prefixes import Prefixes
        from reprobot.sandbox.model import Job

        if not (sandboxes := [sandbox for sandbox in self.sandboxes if sandbox.has_gpu()]):
            raise SandboxError("none; for --gpu, install NVIDIA's driver and, for Docker, its container toolkit.")
        with Prefixes(self._folder).use(jobs.interpreter_specs("3.12")) as python:
            for sandbox in sandboxes:
                job = Job(f"{conda.PYTHON_PREFIX}/bin/python", (), mounts={conda.PYTHON_PREFIX: python})
                try:
                    gpu.check_driver(job, sandbox)
                except UnavailableError as error:
                    raise SandboxError(f"in {sandbox.name}, {error}.") from None
        return f"compiles and runs a kernel in {' and '.join(sandbox.name for sandbox in sandboxes)}"

    def framework_on_gpu(self, package: str) -> str:
        """Install the package's latest release for the GPU, with the checks that a `--gpu` run makes first."""
        from reprobot.catalog.catalog import Catalog
        from reprobot.catalog.pythons import choose_python
        from reprobot.environment.environments import Environments
        from reprobot.environment.model import Recipe, Unavailable
        from reprobot.investigate.versions import latest_of
        from reprobot.profiles import load_profile

        sandbox, catalog = self.sandboxes[0], Catalog(self._folder)
        if not sandbox.has_gpu():
            raise SandboxError(f"There is no GPU in {sandbox.name}, which reports will run in.")
        latest = latest_of(catalog.releases(package))
        environments = Environments(self._folder, catalog, sandbox, load_profile(package))
        lock = environments.resolve(Recipe(latest, choose_python(latest, None) or "", device="gpu"))
        with contextlib.nullcontext(lock) if isinstance(lock, Unavailable) else environments.use(lock) as environment:
            if isinstance(environment, Unavailable):
                raise SandboxError(f"With {package} {latest.version}, {environment.reason}.")
        return f"{latest.version} compiles and runs a kernel in {sandbox.name}"


def _settings(path: Path | None) -> str:
    from reprobot.settings import SETTINGS_PATHS, load_settings

    load_settings(path)
    found = path or next(filter(Path.exists, SETTINGS_PATHS), None)
    return str(found or "no file, so the defaults hold; `reprobot init` writes one")


def _engine() -> str:
    from reprobot.sandbox import engine

    try:
        api = engine.connect()
    except SandboxError as error:
        raise SandboxError(f"{error}; start Docker, join its group, or set DOCKER_HOST.") from error
    with api:
        return f"version {engine.checked_version(api)}"


def _index(empty_cache: Path) -> str:
    from reprobot.catalog.catalog import Catalog

    try:
        releases = Catalog(empty_cache).releases("setuptools")
    except UnknownPackageError as error:
        raise IndexUnreachableError("The index has no setuptools; check its URL in uv's or pip's settings.") from error
    if not any(build.uploaded for build in releases):
        return "answers, but tells no upload dates; old releases need an index that does"
    return "answers, with upload dates"


def _conda(empty_cache: Path) -> str:
    from reprobot.cache import conda

    try:
        conda.solve(["python"], empty_cache)
    except conda.UnsolvableError as error:
        raise IndexUnreachableError(f"{error}; check REPROBOT_CONDA_MIRROR.") from error
    return "has interpreters for this machine"

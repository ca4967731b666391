"""The embedded sandbox: new namespaces over the host's read-only /usr. It needs no engine and no image."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import IO, cast

from msgspec.structs import replace

from reprobot.cache import conda, folders
from reprobot.errors import SandboxError
from reprobot.sandbox import layout, nvidia
from reprobot.sandbox.exchange import Exchanges
from reprobot.sandbox.model import ON_DISK, WORK, Job, Limit, Run, SandboxName, UnsupportedJobError
from reprobot.text import one_line

APPARMOR_SYSCTL = "kernel.apparmor_restrict_unprivileged_userns"

_SYSCTLS = Path("/proc/sys")
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64")
_SYSTEM_FACTS = ("/etc/ld.so.cache", "/etc/alternatives", "/etc/os-release", "/sys/devices/system")
"""Host files, mounted read-only, that tell programs about the libraries, the system and the processors."""
_GPU_FACTS = ("/sys/bus", "/sys/class", "/sys/devices", "/sys/module")
_NVIDIA_DRIVER = "/opt/nvidia"
_HIDDEN = ("/usr/local", "/usr/src")
"""Folders under /usr that can hold the user's own files, and so are hidden."""
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--as-pid-1", "--new-session", "--die-with-parent"),
    *("--uid", str(layout.USER), "--gid", str(layout.USER), "--cap-drop", "ALL", "--hostname", layout.HOSTNAME),
)


class BubblewrapSandbox:
    def __init__(self, cache: Path) -> None:
        """Raises SandboxError unless a sandbox really starts."""
        self._cache = cache
        self._prefix = _find_bubblewrap(cache)
        self._exchanges = Exchanges()
        with self._start(Job("true", ()), ["true"]) as box:
            if box.process.wait():
                cause = "AppArmor bars user namespaces, as on Ubuntu 24.04 and ubuntu-latest; "
                raise SandboxError(f"{cause if is_barred_by_apparmor() else ''}{box.last_error()}")

    @property
    def name(self) -> SandboxName:
        return "bubblewrap"

    def has_gpu(self) -> bool:
        has_card = any(device.name.removeprefix("nvidia").isdigit() for device in nvidia.devices())
        return has_card and bool(nvidia.driver_libraries())

    def run(self, job: Job) -> Run:
        self._exchanges.check_open()
        if job.image:
            raise UnsupportedJobError(f"the image {job.image} needs Docker")
        if job.gpu and not self.has_gpu():
            raise UnsupportedJobError("this machine has no NVIDIA GPU, or no driver for it")
        job = _with_nvidia_driver(job) if job.gpu else job
        with self._disk(job) as disk, self._start(job, layout.driver_command(job), disk) as box:
            return self._exchanges.run(job, box)

    def close(self) -> None:
        self._exchanges.close()

    @contextlib.contextmanager
    def _disk(self, job: Job) -> Iterator[dict[str, Path]]:
        """The mount of the job's scratch folder on disk, if it has one."""
        if not job.has_disk:
            yield {}
            return
        with folders.scratch(self._cache / "environments") as private:
            (private / "disk").mkdir()
            (private / "disk").chmod(0o777)
            yield {ON_DISK: private / "disk"}

    @contextlib.contextmanager
    def _start(
        self, job: Job, command: list[str], disk: Mapping[str, Path] = MappingProxyType({})
    ) -> Iterator["_ProcessBox"]:
        launcher, mounts = [str(self._prefix / "bin/bwrap")], {**layout.mounts(job, self._cache), **disk}
        if os.geteuid() == 0:
            launcher, mounts = _without_root(job, self._prefix, mounts)
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                [*launcher, *_ISOLATION, *_filesystem_arguments(job, mounts), "--chdir", WORK, "--", *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=layout.VARIABLES | {"PATH": _PATH},
                start_new_session=True,
            ) as process,
        ):
            box = _ProcessBox(process, errors)
            try:
                yield box
            finally:
                box.kill()


class _ProcessBox:
    """A running bubblewrap process. Implements `exchange.Box`."""

    own_user_namespace = True

    def __init__(self, process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
        self.process = process
        self.output = cast(IO[bytes], process.stdout)
        self._errors = errors

    def send(self, request: bytes) -> None:
        # Bypass the buffer of `process.stdin`, which after a failed write would fail again when it is closed.
        with open(cast(IO[bytes], self.process.stdin).fileno(), "wb", closefd=False) as pipe:
            pipe.write(request)

    def kill(self) -> None:
        # Kill the whole group: under root there are two bubblewraps, and the inner one would outlive the outer.
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def explain_silence(self, out_of_time: bool) -> Limit:
        if out_of_time:
            return "time"
        raise SandboxError(f"The bubblewrap sandbox ended without an answer ({self.last_error()}).")

    def last_error(self) -> str:
        """Waits for bubblewrap to end, and returns the last line of its stderr."""
        self.process.wait()
        self._errors.seek(0)
        last_line = self._errors.read(1 << 16).decode(errors="replace").strip().rpartition("\n")[2]
        return one_line(last_line) or "it was killed"


def is_barred_by_apparmor() -> bool:
    try:
        return (_SYSCTLS / APPARMOR_SYSCTL.replace(".", "/")).read_text().strip() == "1"
    except OSError:
        return False


def _find_bubblewrap(cache: Path) -> Path:
    """The prefix that holds bin/bwrap: the system's if it is new enough, else conda-forge's."""
    system = Path("/usr/bin/bwrap")
    if system.exists() and b"--disable-userns" in subprocess.run([system, "--help"], capture_output=True).stdout:
        return system.parents[1]
    try:
        return conda.install(["bubblewrap>=0.8"], cache)
    except conda.UnsolvableError as error:
        raise SandboxError(str(error)) from error


def _with_nvidia_driver(job: Job) -> Job:
    """The job with NVIDIA's driver libraries mounted one by one, so that it sees nothing else of their folder."""
    mounts = {f"{_NVIDIA_DRIVER}/{name}": path for name, path in nvidia.driver_libraries().items()}
    search = ":".join(filter(None, [job.variables.get("LD_LIBRARY_PATH"), _NVIDIA_DRIVER]))
    # Triton would ask the host's ldconfig, which may name a folder that is hidden here.
    variables = job.variables | {"LD_LIBRARY_PATH": search, "TRITON_LIBCUDA_PATH": _NVIDIA_DRIVER}
    return replace(job, mounts=job.mounts | mounts, variables=variables)


def _without_root(job: Job, prefix: Path, mounts: Mapping[str, Path]) -> tuple[list[str], dict[str, Path]]:
    """A command that starts bubblewrap as an ordinary user, and the mounts' sources as that command sees them.

    No process limit binds root. The ordinary user may not be able to enter root's home, so an outer bubblewrap first
    binds each source under /tmp.
    """
    setpriv = shutil.which("setpriv", path=_PATH)
    if setpriv is None:
        raise SandboxError("root needs setpriv, from util-linux, to give up its rights")
    staged = {inside: Path(f"/tmp/{number}") for number, inside in enumerate(mounts)}
    # Binding all of / would fail if a mount below it, such as one of Docker's, went away meanwhile.
    launcher = [
        str(prefix / "bin/bwrap"),
        *_system_arguments(job),
        "--bind",
        "/proc",
        "/proc",
        "--dev-bind",
        "/dev",
        "/dev",
    ]
    launcher += ["--dir", "/tmp", "--ro-bind", str(prefix), "/tmp/bubblewrap"]
    for inside, source in mounts.items():
        launcher += [_bind_option(inside), str(source), str(staged[inside])]
    launcher += ["--chdir", "/", setpriv, f"--reuid={layout.USER}", f"--regid={layout.USER}", "--clear-groups"]
    return [*launcher, "--inh-caps=-all", "/tmp/bubblewrap/bin/bwrap"], staged


def _system_arguments(job: Job) -> Iterator[str]:
    """bubblewrap's arguments that mount the host's system folders read-only."""
    for folder in ("/etc", "/sys", "/sys/devices", "/var"):
        # If bubblewrap made these as a mount's parents, only the user who runs it could enter them.
        yield from ("--dir", folder)
    for path in (*_SYSTEM, *_SYSTEM_FACTS, *(_GPU_FACTS if job.gpu else ())):
        yield from ("--ro-bind-try", path, path)


def _filesystem_arguments(job: Job, mounts: Mapping[str, Path]) -> Iterator[str]:
    """bubblewrap's arguments for all that the job sees of the file system."""
    yield from _system_arguments(job)
    for path in _HIDDEN:
        if Path(path).is_dir() and not Path(path).is_symlink():
            yield from ("--tmpfs", path, "--remount-ro", path)
    yield from ("--proc", "/proc", "--dev", "/dev")
    for device in nvidia.devices() if job.gpu else ():
        yield from ("--dev-bind", str(device), str(device))
    for path, size in layout.scratch_sizes(job.limits).items():
        yield from ("--size", str(size), "--tmpfs", path)
    for inside, source in mounts.items():
        yield from (_bind_option(inside), str(source), inside)
    # Both are tmpfs mounts with no cap.
    yield from ("--remount-ro", "/dev", "--remount-ro", "/")


def _bind_option(inside: str) -> str:
    return "--bind" if inside == ON_DISK else "--ro-bind"

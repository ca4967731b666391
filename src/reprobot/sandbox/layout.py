"""The user, folders, variables and files that a job sees. They are the same in both sandboxes."""

import hashlib
from pathlib import Path

from reprobot.cache import store
from reprobot.sandbox.model import WORK, Job, Limits, UnsupportedJobError

MB = 1 << 20
USER = 65534
HOSTNAME = "sandbox"
HOME = "/tmp/home"
NOTES = "/run/reprobot"
"""The folder where the observer writes what it sees of each command."""
NOTES_BYTES = 16 * MB
SCRATCH = (WORK, "/tmp", "/dev/shm")
VARIABLES = {"LANG": "C.UTF-8", "TMPDIR": "/tmp", "USER": "nobody", "HOSTNAME": HOSTNAME, "PYTHONUNBUFFERED": "1"}

_SUPPORT = "/opt/reprobot"
"""Where the code of `sandbox/inside` is mounted."""
HOOK = f"{_SUPPORT}/hook"

_ETC = {
    "passwd": f"root:x:0:0::/root:/bin/sh\nnobody:x:{USER}:{USER}::{HOME}:/bin/bash\n",
    "group": f"root:x:0:\nnogroup:x:{USER}:\n",
    "hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
}
# Scratch folders are this much larger than the limit, so the driver ends the job before a write fails.
_HEADROOM_MB = 256


def driver_command(job: Job) -> list[str]:
    """The command that starts the driver. With `-I -S`, no code of the installed packages runs in it."""
    start = f"import sys; sys.path.append({_SUPPORT!r}); from inside.driver import main; main()"
    return [job.python, "-I", "-S", "-c", start]


def scratch_sizes(limits: Limits) -> dict[str, int]:
    """The size in bytes of each writable folder in memory, by its path inside."""
    return dict.fromkeys(SCRATCH, (limits.disk_mb + _HEADROOM_MB) * MB) | {NOTES: NOTES_BYTES}


def files(job: Job) -> dict[str, bytes]:
    """The job's files as bytes. Raises UnsupportedJobError for a path that leads out of the scratch folder."""
    for name in job.files:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UnsupportedJobError(f"the file {name} lies outside the scratch folder")
    return {name: text.encode(errors="replace") for name, text in job.files.items()}


def mounts(job: Job, cache: Path) -> dict[str, Path]:
    """The job's mounts and the sandbox's own, sorted so that a folder is mounted before anything within it."""
    kit = _support_folder(cache)
    own = {_SUPPORT: kit} | {f"/etc/{name}": kit / "etc" / name for name in _ETC}
    return dict(sorted((own | {inside: path.resolve() for inside, path in job.mounts.items()}).items()))


def _support_folder(cache: Path) -> Path:
    """A folder with the driver, the hook and the files for /etc.

    It is in the cache, which the engine is known to see.
    """
    inside = Path(__file__).with_name("inside")
    contents = {
        f"{folder.name}/{path.name}": path.read_bytes()
        for folder in (inside, inside / "hook")
        for path in sorted(folder.glob("*.py"))
    }
    contents |= {f"etc/{name}": text.encode() for name, text in _ETC.items()}

    def write(folder: Path) -> None:
        for name, content in contents.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)

    digest = hashlib.sha256(repr(contents).encode()).hexdigest()[:12]
    return store.build_once(cache.resolve() / "sandbox" / digest, write)

"""What a job finds inside, which is the same in both sandboxes."""

import hashlib
from pathlib import Path

from reprobot.cache import store
from reprobot.sandbox.model import WORK, Job, Limits, UnsupportedJobError

MB = 1 << 20
USER = 65534
HOSTNAME = "sandbox"
HOME = "/tmp/home"
NOTES = "/run/reprobot"
NOTES_BYTES = 16 * MB
SCRATCH = (WORK, "/tmp", "/dev/shm")
VARIABLES = {"LANG": "C.UTF-8", "TMPDIR": "/tmp", "USER": "nobody", "HOSTNAME": HOSTNAME, "PYTHONUNBUFFERED": "1"}

_KIT = "/opt/reprobot"
HOOK = f"{_KIT}/hook"

_ETC = {
    "passwd": f"root:x:0:0::/root:/bin/sh\nnobody:x:{USER}:{USER}::{HOME}:/bin/bash\n",
    "group": f"root:x:0:\nnogroup:x:{USER}:\n",
    "hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
}
# The driver ends a job at the cap. With room above it, that comes before the snippet sees a full disk.
_HEADROOM_MB = 256


def driver_command(job: Job) -> list[str]:
    """Isolated and without `site`, so that nothing of the environment runs in the driver."""
    start = f"import sys; sys.path.append({_KIT!r}); from inside.driver import main; main()"
    return [job.python, "-I", "-S", "-c", start]


def scratch_sizes(limits: Limits) -> dict[str, int]:
    return dict.fromkeys(SCRATCH, (limits.disk_mb + _HEADROOM_MB) * MB) | {NOTES: NOTES_BYTES}


def files(job: Job) -> dict[str, bytes]:
    for name in job.files:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UnsupportedJobError(f"the file {name} lies outside the scratch folder")
    return {name: text.encode(errors="replace") for name, text in job.files.items()}


def mounts(job: Job, cache: Path) -> dict[str, Path]:
    """The job's mounts and the sandbox's own, each after the folder that holds it."""
    kit = _kit(cache)
    own = {_KIT: kit} | {f"/etc/{name}": kit / "etc" / name for name in _ETC}
    return dict(sorted((own | {inside: path.resolve() for inside, path in job.mounts.items()}).items()))


def _kit(cache: Path) -> Path:
    """The sandbox's own files. They go in the cache, the one folder that the engine is known to see."""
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

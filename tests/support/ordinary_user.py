"""Lets root's tests use a sandbox as an ordinary user, without adding an account or changing a permission.

The user is a bare number. It gets a home of its own, with copies of an interpreter and of the libraries it needs.
"""

import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

from reprobot.cache import conda, store

UID = 61234

_LIBRARIES = "reprobot msgspec filelock docker requests urllib3 certifi idna charset_normalizer"
_RUN = """
import contextlib, os, pathlib, pickle, sys
from reprobot.sandbox.choose import open_sandbox
assert os.getuid() != 0
with contextlib.closing(open_sandbox(sys.argv[1], pathlib.Path(sys.argv[2]))) as sandbox:
    pickle.dump(sandbox.run(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
"""


def furnish(home, cache):
    """Fills the home folder, and gives the interpreter's prefix in it."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    _copy(conda.install([f"python={version}"], cache), home / "python")
    for name in _LIBRARIES.split():
        shutil.copytree(Path(importlib.util.find_spec(name).origin).parent, home / "libraries" / name)
    for prefix in cache.glob("conda/bubblewrap-*"):
        _copy(prefix, home / "cache/conda" / prefix.name)
    (home / "cache").mkdir(exist_ok=True)
    store.make_readable(home)
    os.chown(home / "cache", UID, UID)
    return home / "python"


def _copy(source, target):
    same_disk = source.stat().st_dev == next(filter(Path.exists, target.parents)).stat().st_dev
    shutil.copytree(source, target, symlinks=True, copy_function=os.link if same_disk else shutil.copy2)


class OrdinaryUsersSandbox:
    def __init__(self, name, home):
        self.name = name
        self._home = home

    def run(self, job):
        socket = Path(os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"))
        finished = subprocess.run(
            [self._home / "python/bin/python", "-B", "-c", _RUN, self.name, self._home / "cache"],
            input=pickle.dumps(job),
            capture_output=True,
            cwd=self._home,
            env=os.environ | {"HOME": str(self._home), "PYTHONPATH": str(self._home / "libraries")},
            user=UID,
            group=UID,
            extra_groups=[socket.stat().st_gid] if self.name == "docker" else [],
        )
        assert finished.returncode == 0, finished.stderr.decode()
        return pickle.loads(finished.stdout)

"""Unpacks a source archive and calls its build back end: `hook.py build|requires BACKEND [PATH...]`."""

import importlib
import json
import os
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ARCHIVE = "/opt/source/archive"


def main(hook: str, backend_name: str, *backend_path: str) -> None:
    work = Path.cwd()
    os.chdir(str(unpack(Path(tempfile.gettempdir(), "source"))))
    sys.path[:1] = [str(Path(path).resolve()) for path in backend_path]
    module, _, attributes = backend_name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    if hook == "requires":
        (work / "result").write_text(json.dumps(backend.get_requires_for_build_wheel()))
    else:
        (work / "dist").mkdir()
        (work / "dist" / backend.build_wheel(str(work / "dist"))).rename(work / "result")


def unpack(folder: Path) -> Path:
    if tarfile.is_tarfile(ARCHIVE):
        with tarfile.open(ARCHIVE) as tar:
            tar.extractall(str(folder))
    else:
        with zipfile.ZipFile(ARCHIVE) as zipped:
            zipped.extractall(str(folder))
    # A wheel cannot hold a time before 1980.
    for path in folder.glob("**/*"):
        if not path.is_symlink():
            os.utime(str(path))
    children = list(folder.iterdir())
    return children[0] if len(children) == 1 else folder


if __name__ == "__main__":
    main(*sys.argv[1:])

"""An environment's folder: a virtual environment whose files are hard links to unpacked wheels."""

import errno
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from reprobot.cache.conda import PYTHON_PREFIX

PREFIX = "/opt/env"
"""Where the environment is, inside the sandbox."""
PYTHON = f"{PREFIX}/bin/python"
CUDA_PREFIX = "/opt/cuda"
LOCAL_SITE = "/opt/local"
"""The packages of a user's own virtual environment."""
SHEBANG = f"#!{PYTHON}\n".encode()
SITE = "site"
"""The folder of an unpacked wheel that goes to site-packages. Beside it are `bin` and `data`."""


def site_packages(python: str) -> str:
    return f"lib/python{python}/site-packages"


def create(folder: Path, python: str) -> None:
    (folder / site_packages(python)).mkdir(parents=True)
    (folder / "bin").mkdir()
    (folder / "pyvenv.cfg").write_text(f"home = {PYTHON_PREFIX}/bin\ninclude-system-site-packages = false\n")
    for name in ("python", "python3", f"python{python}"):
        (folder / "bin" / name).symlink_to(f"{PYTHON_PREFIX}/bin/python{python}")


def link(source: Path, paths: Iterable[str], folder: Path, python: str) -> None:
    """Adds an unpacked wheel's files. Of two wheels with one path, the first keeps it."""
    places = {SITE: f"{folder}/{site_packages(python)}", "bin": f"{folder}/bin", "data": str(folder)}
    made = set()
    for path in paths:
        scheme, _, rest = path.partition("/")
        target = f"{places[scheme]}/{rest}"
        parent = target.rpartition("/")[0]
        try:
            if parent not in made:
                os.makedirs(parent, exist_ok=True)  # noqa: PTH103
                made.add(parent)
            os.link(f"{source}/{path}", target)
        except (FileExistsError, NotADirectoryError):
            continue
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.EXDEV, errno.EMLINK, errno.EOPNOTSUPP):
                raise
            shutil.copy2(f"{source}/{path}", target)

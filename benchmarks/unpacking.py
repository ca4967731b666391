"""reprobot's own unpacking of wheels, against `uv pip install` and against `zipfile` with `installer`.

    python -m benchmarks.unpacking [NAME==VERSION...]

Each way gets the same wheel from the disk. The times are medians of three, and uv may use all cores.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import installer
from installer.destinations import SchemeDictionaryDestination
from installer.sources import WheelFile
from installer.utils import SCHEME_NAMES
from uv import find_uv_bin

from reprobot.catalog.catalog import Catalog
from reprobot.environment.resolver_input import Families
from reprobot.environment.unpacking import unpack
from reprobot.profiles import Profile

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheels", nargs="*", default=["tensorflow-cpu==2.16.1", "scipy==1.14.1", "pandas==2.2.3"])
    for wanted in parser.parse_args().wheels:
        with tempfile.TemporaryDirectory(prefix="reprobot-bench-") as folder:
            compare(*wanted.split("=="), Path(folder))


def compare(name: str, version: str, folder: Path) -> None:
    catalog = Catalog(folder)
    file = catalog.file(name, version, PYTHON)
    assert file
    catalog.client.download(file.url, wheel := folder / file.filename, file.sha256, 10**10)
    omit = Families(Profile(name)).of(name).omit
    ways = {"reprobot": lambda wheel, to: unpack(wheel, to, omit), "uv": with_uv, "installer": with_installer}
    rounds = [{way: timed(install, wheel) for way, install in ways.items()} for _ in range(3)]
    medians = {way: [statistics.median(each[way][part] for each in rounds) for part in (0, 1)] for way in ways}
    for way, (seconds, cpu) in medians.items():
        ratios = f"{seconds / medians['reprobot'][0]:.1f}x, {cpu / medians['reprobot'][1]:.1f}x"
        print(f"{name:<16}{way:<10}{seconds:6.2f} s{cpu:6.2f} s of CPU  ({ratios} reprobot's)", flush=True)


def with_uv(wheel: Path, target: Path) -> None:
    options = ["--quiet", "--no-deps", f"--python={sys.executable}", f"--cache-dir={target}/cache"]
    subprocess.run([find_uv_bin(), "pip", "install", *options, f"--target={target}/site", wheel], check=True)


def with_installer(wheel: Path, target: Path) -> None:
    folders = {scheme: str(target / scheme) for scheme in SCHEME_NAMES}
    with WheelFile.open(wheel) as source:
        installer.install(source, SchemeDictionaryDestination(folders, sys.executable, "posix"), {})


def timed(install: Callable[[Path, Path], None], wheel: Path) -> tuple[float, float]:
    """The seconds on the clock, and those of CPU."""

    def cpu() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    with tempfile.TemporaryDirectory(dir=wheel.parent) as target:
        os.sync()
        started, used = time.perf_counter(), cpu()
        install(wheel, Path(target))
        return time.perf_counter() - started, cpu() - used


if __name__ == "__main__":
    main()

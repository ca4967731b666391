"""What a source archive says about its build. It is read as data, and never unpacked on the host."""

import contextlib
import re
import tarfile
import tomllib
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct

from reprobot.catalog.checkouts import LARGEST_TREE, LIMITS, MOST_FILES
from reprobot.environment.model import UnavailableError
from reprobot.environment.toolchains import Language

_LARGEST_FILE = 2_000_000
_C_SOURCE = re.compile(r"\.(?:c|cc|cpp|cxx|pyx)$")
_NOT_BUILT = re.compile(r"(?:^|/)(?:\.\w+|tests?|testing|test-data|docs?|examples?|benchmarks?)/")


class BuildSystem(Struct, frozen=True, rename="kebab"):
    requires: tuple[str, ...] = ("setuptools", "wheel")
    build_backend: str = "setuptools.build_meta:__legacy__"
    backend_path: tuple[str, ...] = ()


class Source(Struct, frozen=True):
    system: BuildSystem = BuildSystem()
    language: Language | None = None
    """What it has to compile."""
    cargo_locks: tuple[bytes, ...] = ()


def read_source(archive: Path) -> Source:
    """A damaged archive reads as a plain one. Its build then fails inside, with the real reason."""
    names = set()
    contents: dict[str, bytes] = {}
    with contextlib.suppress(EOFError, OSError, tarfile.TarError, zipfile.BadZipFile, zlib.error):
        for name, open_file in _members(archive):
            if not _NOT_BUILT.search(name):
                names.add(name)
                if name == "pyproject.toml" or (name.rpartition("/")[2] == "Cargo.lock" and len(contents) < 10):
                    file = open_file()
                    contents[name] = file.read(_LARGEST_FILE) if file else b""
    system = BuildSystem()
    with contextlib.suppress(ValueError, RecursionError):
        tables = tomllib.loads(contents.pop("pyproject.toml", b"").decode())
        system = msgspec.convert(tables.get("build-system", {}), BuildSystem)
    if names & {"WORKSPACE", "MODULE.bazel"} and system == BuildSystem() and "setup.py" not in names:
        raise UnavailableError("it is built with Bazel, which takes too long and needs the network")
    has_rust = any(name.rpartition("/")[2] == "Cargo.toml" for name in names)
    language: Language | None = "rust" if has_rust else "c" if any(map(_C_SOURCE.search, names)) else None
    return Source(system, language, tuple(contents.values()))


def _members(archive: Path) -> Iterator[tuple[str, Callable[[], IO[bytes] | None]]]:
    """Each file's path below the top folder, and a way to open it."""
    if not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            yield from (
                (_below_top(name), partial(zipped.open, name)) for name in islice(zipped.namelist(), MOST_FILES)
            )
        return
    with tarfile.open(archive) as tar:
        for count, member in enumerate(tar):
            if count > 2 * MOST_FILES or member.offset_data + member.size > 2 * LARGEST_TREE:
                raise UnavailableError(f"it is too large to build: {LIMITS}")
            if member.isfile():
                yield _below_top(member.name), partial(tar.extractfile, member)


def _below_top(name: str) -> str:
    return name.removeprefix("./").partition("/")[2]

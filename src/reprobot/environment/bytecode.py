"""Stores the bytecode that a control import compiled inside the sandbox. The host never reads it.

Code that ran in that import could have forged it. So other environments get it only if they have the same scope: the
same package and the same requirements of a snippet, whose published code they run anyway.
"""

import contextlib
import functools
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from reprobot.cache import folders, records, store
from reprobot.environment import layout

_RECORD = re.compile(rb"(\d{1,9}) ([^\n]{1,1000})\n")
_MOST_OTHER_RELEASES = 12
_FORMAT = 2
"""Increase this when a change here makes stored bytecode unfit to use."""

_Files = dict[str, tuple[memoryview, int]]
"""Bytecode and its source's time of change, by its path in an unpacked wheel."""


@functools.cache
def return_large_blocks() -> None:
    """Tells glibc to return large freed blocks to the system. Otherwise each thread keeps tens of megabytes."""
    import ctypes

    trim_threshold, mmap_threshold = -1, -3
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, 2 * 2**20)
        mallopt(mmap_threshold, 2**20)


def captured(data: bytes) -> dict[str, memoryview]:
    """Splits the file that inside/capture.py wrote into its records, by name."""
    found = {}
    position = 0
    while header := _RECORD.match(data, position):
        position = header.end() + int(header[1])
        if position <= len(data):
            found[header[2].decode(errors="replace")] = memoryview(data)[header.end() : position]
    return found


def keep(compiled: Mapping[str, memoryview], environment: Path, python: str, scope: str, *, share: bool) -> None:
    """Adds `compiled` to the environment, which the caller holds. With `share`, later ones of its scope get it too."""
    summary = folders.summary(environment)
    if summary is None or not compiled:
        return
    cache = environment.parent.parent
    needs = [cache / name for name in summary.needs]
    with store.writing(environment), store.locked(environment), contextlib.ExitStack() as stack:
        unclaimed = dict(compiled)
        private: _Files = {}
        for wheel in [entry for entry in needs if entry.parent.name == "wheels"]:
            files = _take(unclaimed, folders.listed(wheel) or {}, python)
            shared = _shared(wheel, scope, python)
            if files and share and not shared.is_dir():
                stack.enter_context(folders.hold(shared))
                layout.link(shared, folders.ensure(shared, functools.partial(_write, files)), environment, python)
                needs.append(shared)
            else:
                private |= files
        # Written aside and then linked, since half a file of bytecode would break an import.
        aside = environment.with_name(f"{environment.name}-bytecode")
        if private:
            with folders.hold(aside):
                layout.link(aside, folders.ensure(aside, functools.partial(_write, private)), environment, python)
            folders.evict(aside)
        store.make_readable(environment)
        folders.seal(environment, needs)


def link_shared(wheel: Path, contents: folders.Contents, scope: str, folder: Path, python: str) -> Iterator[Path]:
    """Links in the stored bytecode of the wheel's sources, and yields the cache entries that it came from.

    Neighbouring releases have many files in common, so the entries of the distribution's other wheels are used too.
    """
    own, wanted = _shared(wheel, scope, python), _bytecode_paths(contents, python)
    others = own.parent.glob(f"{wheel.name.rpartition('-')[0]}-{'?' * 20}-{own.name.rpartition('-')[2]}")
    entries = sorted(others, key=lambda entry: (entry != own, -folders.last_used(entry)))
    for entry in entries[: 1 + _MOST_OTHER_RELEASES]:
        stored = folders.listed(entry) or {}
        fitting = [path for path, (_, modified) in stored.items() if wanted.get(path) == modified]
        if stored and not fitting:
            continue
        with folders.hold(entry):
            if folders.whole(entry) != stored:
                folders.discard_if_damaged(entry)
                continue
            layout.link(entry, fitting, folder, python)
        for path in fitting:
            del wanted[path]
        yield entry


def _shared(wheel: Path, scope: str, python: str) -> Path:
    return wheel.parent.with_name("bytecode") / f"{wheel.name}-{records.digest(scope, python, _FORMAT)[:12]}"


def _bytecode_paths(contents: folders.Contents, python: str) -> dict[str, int]:
    """For each source file of an unpacked wheel: the path of its bytecode, and the source's time of change."""
    suffix = f".cpython-{python.replace('.', '')}.pyc"
    paths = {}
    for path, (_, modified) in contents.items():
        if path.endswith(".py") and path.startswith(f"{layout.SITE}/"):
            parent, _, name = path.rpartition("/")
            paths[f"{parent}/__pycache__/{name.removesuffix('.py')}{suffix}"] = modified
    return paths


def _take(compiled: dict[str, memoryview], contents: folders.Contents, python: str) -> _Files:
    """Moves the bytecode of a wheel's sources out of `compiled`. Each path is made from a source's, to be safe."""
    inside = f"{layout.PREFIX}/{layout.site_packages(python)}"
    return {
        path: (data, modified)
        for path, modified in _bytecode_paths(contents, python).items()
        if (data := compiled.pop(inside + path.removeprefix(layout.SITE), None))
    }


def _write(files: _Files, folder: Path) -> None:
    """Each file gets its source's time of change, by which `link_shared` tells which sources it fits."""
    for parent in {path.rpartition("/")[0] for path in files}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path, (data, modified) in files.items():
        with open(f"{folder}/{path}", "wb") as file:  # noqa: PTH123
            file.write(data)
        os.utime(file.name, (modified, modified))
    folders.seal(folder)

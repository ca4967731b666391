"""Bytecode that a control import compiled inside the sandbox. To the host it is opaque bytes under checked names.

Code that ran in that import could have forged it. So it goes to the environment itself, and to later environments of
the same scope only: those that hold the same package and the same requirements of a snippet, and run that code anyway.
"""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from reprobot.cache import folders, records, store
from reprobot.environment import layout

_RECORD = re.compile(rb"(\d{1,9}) ([^\n]{1,1000})\n")


@functools.cache
def return_large_blocks() -> None:
    """Has glibc give large blocks back when they are freed. Otherwise each thread keeps its last capture's memory."""
    import ctypes

    trim_threshold, mmap_threshold = -1, -3
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, 2 * 2**20)
        mallopt(mmap_threshold, 2**20)


def captured(data: bytes) -> dict[str, memoryview]:
    """The records of inside/capture.py, by name."""
    found = {}
    position = 0
    while header := _RECORD.match(data, position):
        position = header.end() + int(header[1])
        if position <= len(data):
            found[header[2].decode(errors="replace")] = memoryview(data)[header.end() : position]
    return found


def keep(compiled: Mapping[str, memoryview], environment: Path, python: str, scope: str, *, share: bool) -> None:
    """The caller holds the environment."""
    summary = folders.summary(environment)
    if summary is None or not compiled:
        return
    cache = environment.parent.parent
    needs = [cache / name for name in summary.needs]
    with store.writing(environment), store.locked(environment), contextlib.ExitStack() as stack:
        unclaimed = dict(compiled)
        private: dict[str, memoryview] = {}
        for wheel in [entry for entry in needs if entry.parent.name == "wheels"]:
            files = dict(_claim(unclaimed, folders.listed(wheel) or {}, python))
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


def link_shared(wheel: Path, scope: str, folder: Path, python: str) -> Path | None:
    """Adds the wheel's bytecode from an earlier environment, if there is any."""
    shared = _shared(wheel, scope, python)
    if not shared.is_dir():
        return None
    with folders.hold(shared):
        contents = folders.whole(shared)
        if contents is None:
            folders.discard_if_damaged(shared)
            return None
        layout.link(shared, contents, folder, python)
    return shared


def _shared(wheel: Path, scope: str, python: str) -> Path:
    return wheel.parent.with_name("bytecode") / f"{wheel.name}-{records.digest(scope, python)[:12]}"


def _claim(
    compiled: dict[str, memoryview], contents: folders.Contents, python: str
) -> Iterator[tuple[str, memoryview]]:
    """Takes the bytecode of a wheel's sources. Each name is made from a source's, never taken from the sandbox."""
    inside = f"{layout.PREFIX}/{layout.site_packages(python)}"
    suffix = f".cpython-{python.replace('.', '')}.pyc"
    for path in contents:
        if path.endswith(".py") and path.startswith(f"{layout.SITE}/"):
            parent, _, name = path.rpartition("/")
            cached = f"{parent}/__pycache__/{name.removesuffix('.py')}{suffix}"
            if data := compiled.pop(inside + cached.removeprefix(layout.SITE), None):
                yield cached, data


def _write(files: Mapping[str, memoryview], folder: Path) -> None:
    for parent in {path.rpartition("/")[0] for path in files}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        with open(f"{folder}/{path}", "wb") as file:  # noqa: PTH123
            file.write(data)
    folders.seal(folder)

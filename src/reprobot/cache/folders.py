"""Folders in the cache: holding one against eviction, telling whether it is still whole, and removing it."""

import contextlib
import fcntl
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from reprobot.cache import records, store

_SUMMARY = ".reprobot-summary"
_CONTENTS = ".reprobot-contents"

Contents = dict[str, tuple[int, int]]
"""Each file's size and time of change, by relative path."""


class Summary(Struct, frozen=True):
    size: int
    """The bytes that removing it frees, once nothing needs it."""
    needs: tuple[str, ...] = ()
    """The entries whose files it links to, relative to the cache."""


@contextlib.contextmanager
def hold(entry: Path) -> Iterator[None]:
    """Keeps the entry from being evicted during the block, and marks it as used. It need not exist yet."""
    with contextlib.ExitStack() as stack:
        with store.writing(entry.parent):
            entry.parent.mkdir(parents=True, exist_ok=True)
            os.utime(stack.enter_context(_flock(entry, fcntl.LOCK_SH)))
        yield


@contextlib.contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A private folder for the block. If the process is killed, a later run removes it like any unfinished entry."""
    entry = parent / f"scratch-{uuid.uuid4().hex}"
    try:
        with hold(entry), store.writing(parent):
            entry.with_name(f".{entry.name}.partial").mkdir()
            with tempfile.TemporaryDirectory(
                dir=parent / f".{entry.name}.partial", ignore_cleanup_errors=True
            ) as folder:
                yield Path(folder)
    finally:
        evict(entry)


def last_used(entry: Path) -> float:
    try:
        return _hold_file(entry).stat().st_mtime
    except FileNotFoundError:
        return 0.0


def evict(entry: Path) -> bool:
    """Removes the entry and any unfinished copy of it, unless someone holds it. Returns whether it did."""
    try:
        with _flock(entry, fcntl.LOCK_EX | fcntl.LOCK_NB):
            _remove(entry)
            _hold_file(entry).unlink()
    except BlockingIOError:
        return False
    return True


def ensure(entry: Path, build: Callable[[Path], object]) -> Contents:
    """The entry's contents, after building it if it is missing or damaged. `build` ends by sealing its folder."""
    if (contents := whole(entry)) is not None:
        return contents
    discard_if_damaged(entry)
    return listed(store.build_once(entry, build)) or {}


def discard_if_damaged(entry: Path) -> bool:
    """Removes the entry if its files have changed since it was sealed. Returns whether it did."""
    if not entry.exists() or whole(entry) is not None:
        return False
    with store.writing(entry.parent), store.locked(entry):
        damaged = entry.exists() and whole(entry) is None
        if damaged:
            _remove(entry)
    return damaged


def seal(folder: Path, needs: Iterable[Path] = ()) -> None:
    """Records the folder's files and size. Hard links into the `needs` entries add nothing to the size."""
    names = tuple(f"{entry.parent.name}/{entry.name}" for entry in needs)
    contents: Contents = {}
    size = 0
    for path, status, is_folder in walk(folder):
        if is_folder or not names or status.st_nlink == 1:
            size += status.st_blocks * 512
        if not is_folder and not path.startswith(".reprobot-"):
            contents[path] = (status.st_size, int(status.st_mtime))
    records.write(folder / _CONTENTS, contents)
    records.write(folder / _SUMMARY, Summary(size + (folder / _CONTENTS).stat().st_size, names))


def summary(entry: Path) -> Summary | None:
    return records.read(entry / _SUMMARY, Summary)


def listed(entry: Path) -> Contents | None:
    """The contents that `seal` recorded, unchecked."""
    return records.read(entry / _CONTENTS, Contents)


def whole(entry: Path) -> Contents | None:
    """The entry's contents, if every file still has the size and time that `seal` recorded. Else None."""
    contents = listed(entry)
    if contents is None:
        return None
    folder = os.open(entry, os.O_RDONLY)
    try:
        for path, sealed in contents.items():
            status = os.lstat(path, dir_fd=folder)
            if (status.st_size, int(status.st_mtime)) != sealed:
                return None
    except (FileNotFoundError, NotADirectoryError):
        return None
    finally:
        os.close(folder)
    return contents


def walk(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, os.stat_result, bool]]:
    """Each path below the folder, with its status and whether it is a folder. Another run may be removing them."""
    with contextlib.suppress(FileNotFoundError), os.scandir(folder) as children:
        for child in children:
            with contextlib.suppress(FileNotFoundError):
                is_folder = child.is_dir(follow_symlinks=False)
                yield prefix + child.name, child.stat(follow_symlinks=False), is_folder
                if is_folder:
                    yield from walk(child.path, f"{prefix}{child.name}/")


def _remove(entry: Path) -> None:
    # Renamed first, so that a kill half-way leaves nothing that looks complete.
    partial = entry.with_name(f".{entry.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    with contextlib.suppress(FileNotFoundError):
        entry.rename(partial)
    shutil.rmtree(partial, ignore_errors=True)


def _hold_file(entry: Path) -> Path:
    return entry.with_name(f".{entry.name}.hold")


@contextlib.contextmanager
def _flock(entry: Path, mode: int) -> Iterator[int]:
    while True:
        with _hold_file(entry).open("ab") as file:
            fcntl.flock(file, mode)
            # An eviction may have unlinked the file while this waited for it.
            if os.fstat(file.fileno()).st_nlink:
                yield file.fileno()
                return

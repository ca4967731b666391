"""The cache folder, and how an entry gets into it: whole or not at all."""

import contextlib
import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from reprobot.errors import CacheError

_UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.ENOTDIR, errno.EEXIST)


def cache_dir() -> Path:
    if chosen := os.environ.get("REPROBOT_CACHE_DIR"):
        return Path(chosen).expanduser().resolve()
    from platformdirs import user_cache_path

    return user_cache_path("reprobot").resolve()


def build_once(target: Path, build: Callable[[Path], object]) -> Path:
    """The folder `target`, made by `build(empty_folder)` unless it is there. Safe across threads and processes.

    A folder that exists is complete, and any user can read it: a snippet runs as another user than root.
    """
    if target.is_dir():
        return target
    with writing(target.parent), locked(target):
        if target.is_dir():
            return target
        # One name per target, so that the next build clears what a killed one left.
        partial = target.with_name(f".{target.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            build(partial)
            make_readable(partial)
            partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return target


@contextlib.contextmanager
def locked(target: Path) -> Iterator[None]:
    """Holds the lock under which `target` is built. It is released when its holder dies."""
    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        yield


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Turns a full or unwritable disk into a CacheError."""
    try:
        yield
    except OSError as error:
        if error.errno not in _UNWRITABLE:
            raise
        raise unwritable(folder, os.strerror(error.errno)) from error


def unwritable(folder: Path, cause: str) -> CacheError:
    return CacheError(f"Cannot write to the cache at {folder} ({cause}); free some space or set REPROBOT_CACHE_DIR.")


def make_readable(folder: Path) -> None:
    """Does `chmod -R a+rX`, which undoes a strict umask."""
    _share(str(folder))
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            _share(f"{parent}/{name}")


def _share(path: str) -> None:
    # Strings, since a Path for each of TensorFlow's files takes longer than the system calls.
    mode = os.lstat(path).st_mode
    wanted = 0o555 if stat.S_ISDIR(mode) or mode & stat.S_IXUSR else 0o444
    if mode & wanted != wanted and not stat.S_ISLNK(mode):
        os.chmod(path, mode | wanted)  # noqa: PTH101

"""Keeps the cache within its disk budget by evicting what was used longest ago."""

import contextlib
import math
import os
import shutil
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from reprobot.cache import folders, store
from reprobot.errors import SettingsError

GB = 10**9
DEFAULT_GB = 8
_KINDS = ("environments", "bytecode", "wheels", "repositories", "downloads", "conda", "resolver")
CONDA_PACKAGES = "conda-packages"
_RECORDS = ("locks", "pages", "sweeps")
_RECORD_SECONDS = 30 * 24 * 3600
_KEPT_FREE = GB


class CachedFolder(Struct, frozen=True):
    path: Path
    size: int
    used: float
    needs: tuple[Path, ...] = ()


def budget_bytes() -> int:
    text = os.environ.get("REPROBOT_CACHE_GB", "").strip() or str(DEFAULT_GB)
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return int(float(text) * GB)
    raise SettingsError(f"REPROBOT_CACHE_GB is {text!r}; set it to a number of gigabytes, such as {DEFAULT_GB}.")


class Budget:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._most = budget_bytes()
        self._lock = threading.Lock()
        self._reserved = 0
        self._room = 0
        """What was left at the last count, less what has been reserved since."""

    @contextlib.contextmanager
    def reserve(self, size: int) -> Iterator[None]:
        """Makes room for an install of `size` bytes. What is in use is never evicted, so the budget can be exceeded."""
        with self._lock:
            self._reserved += size
            # Counting takes a while and other runs add too, so each install costs a share of the last count.
            self._room -= max(size, self._most // 50)
            try:
                if self._room < 0:
                    self._room = make_room(self._cache, self._most, self._reserved)
            except BaseException:
                self._reserved -= size
                raise
        try:
            yield
        finally:
            with self._lock:
                self._reserved -= size


def make_room(cache: Path, most: int, wanted: int = 0) -> int:
    """Evicts until `wanted` more bytes fit both the budget and the disk. Returns the room that is then left."""
    with store.writing(cache):
        _sweep(cache)
        found = survey(cache)
        used = sum(entry.size for entry in found) + disk_use(*(cache / name for name in (*_RECORDS, "conda-index")))
        room = min(most - used, shutil.disk_usage(cache).free - _KEPT_FREE) - wanted
        needed = Counter(need for entry in found for need in entry.needs)
        for entry in _oldest_first(found):
            if room >= 0:
                break
            if not needed[entry.path] and folders.evict(entry.path):
                needed.subtract(entry.needs)
                room += entry.size
                if entry.path.parent.name == "conda":
                    folders.evict(cache / CONDA_PACKAGES)  # Or its files would live on there.
    return room


def clear(cache: Path) -> None:
    """Removes everything that no run is using."""
    make_room(cache, 0)
    with store.writing(cache):
        folders.evict(cache / CONDA_PACKAGES)
        for name in (*_RECORDS, "conda-index"):
            for path in (cache / name).glob("**/*"):
                if path.is_file():
                    path.unlink(missing_ok=True)


def survey(cache: Path) -> list[CachedFolder]:
    """Every entry that can be evicted."""
    found = []
    for kind in _KINDS:
        for path in (cache / kind).glob("[!.]*"):
            summary = folders.summary(path)
            # A prefix with no summary belongs to the sandbox, which does not hold it.
            if summary is None and kind == "conda":
                continue
            summary = summary or folders.Summary(disk_use(path))
            needs = tuple(cache / name for name in summary.needs)
            found.append(CachedFolder(path, summary.size, folders.last_used(path), needs))
    # The files that conda's unpacked packages share with a prefix are counted there.
    unshared = (status.st_blocks for _, status, _ in folders.walk(cache / CONDA_PACKAGES) if status.st_nlink == 1)
    if size := sum(unshared) * 512:
        found.append(CachedFolder(cache / CONDA_PACKAGES, size, used=0))
    return found


def disk_use(*paths: Path, seen: set[int] | None = None) -> int:
    """The bytes on disk, with each hard-linked file counted once."""
    seen = set() if seen is None else seen
    total = 0
    for path in paths:
        for _, status, _ in folders.walk(path):
            if status.st_ino not in seen:
                seen.add(status.st_ino)
                total += status.st_blocks * 512
    return total


def _oldest_first(found: list[CachedFolder]) -> list[CachedFolder]:
    """The entries in the order in which to evict them. A wheel comes after every environment that holds it."""
    used = {entry.path: entry.used for entry in found}
    for entry in found:
        for need in entry.needs:
            used[need] = max(used.get(need, 0), entry.used)
    return sorted(found, key=lambda entry: (used[entry.path], not entry.needs))


def _sweep(cache: Path) -> None:
    """Removes what killed runs left, and old records."""
    for kind in _KINDS[:5]:
        for partial in (cache / kind).glob(".*.partial"):
            folders.evict(partial.with_name(partial.name[1:].removesuffix(".partial")))
    for name in _RECORDS:
        for path, status, is_folder in folders.walk(cache / name):
            if not is_folder and status.st_mtime < time.time() - _RECORD_SECONDS:
                (cache / name / path).unlink(missing_ok=True)

"""Interpreters and CUDA toolkits, as cache entries that can be checked and evicted."""

import contextlib
import os
import struct
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from reprobot.cache import conda, folders, store
from reprobot.cache.budget import CONDA_PACKAGES
from reprobot.cache.memo import Memo
from reprobot.environment.model import UnavailableError
from reprobot.errors import ReprobotError


class Prefixes:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._checked: Memo[None] = Memo()
        self._prefetched: Memo[None] = Memo()

    def prefetch(self, specs: Sequence[str]) -> None:
        """Starts to install a prefix in the background. A fault is reported later, by whoever needs the prefix."""

        def fetch() -> None:
            with contextlib.suppress(ReprobotError, UnavailableError), self.use(specs):
                pass

        self._prefetched.get(tuple(specs), lambda: threading.Thread(target=fetch).start())

    @contextlib.contextmanager
    def use(self, specs: Sequence[str], mounted_at: str = conda.PYTHON_PREFIX) -> Iterator[Path]:
        """The prefix that holds `specs`, installed if it is missing and kept from eviction during the block."""
        prefix = self._install(specs, mounted_at)
        with folders.hold(prefix):
            self._checked.get(prefix, lambda: _discard_if_damaged(prefix))
            if folders.summary(prefix) is None:
                _seal(self._install(specs, mounted_at))
            yield prefix

    def _install(self, specs: Sequence[str], mounted_at: str) -> Path:
        try:
            with folders.hold(self._cache / CONDA_PACKAGES):
                return conda.install(specs, self._cache, mounted_at)
        except conda.UnsolvableError as error:
            raise UnavailableError(str(error)) from None


def _seal(prefix: Path) -> None:
    with store.writing(prefix), store.locked(prefix):
        if folders.summary(prefix) is None:
            _revive_bytecode(prefix)
            folders.seal(prefix)


def _discard_if_damaged(prefix: Path) -> None:
    if folders.summary(prefix) is not None and folders.discard_if_damaged(prefix):
        # Its files were hard links to these.
        folders.evict(prefix.parent.with_name(CONDA_PACKAGES))


def _revive_bytecode(prefix: Path) -> None:
    """Gives the standard library's sources the times that their bytecode names, so that Python accepts it."""
    for cached in prefix.glob("lib/python3.*/**/__pycache__/*.cpython-3*[0-9].pyc"):
        source = cached.parent.with_name(cached.name.partition(".")[0] + ".py")
        with cached.open("rb") as file:
            header = file.read(16)
        if "-36." in cached.name:
            header = header[:4] + bytes(4) + header[4:12]  # The flags came with 3.7.
        flags, modified, size = struct.unpack("<4xIII", header.ljust(16, b"\0"))
        with contextlib.suppress(FileNotFoundError):
            status = source.stat()
            # A file with one link was rewritten on installation.
            if flags == 0 and status.st_size == size and status.st_nlink > 1:
                os.utime(source, (modified, modified))

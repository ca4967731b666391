"""Small records in the cache. One that is missing or damaged reads as None."""

import contextlib
import hashlib
import os
import threading
from pathlib import Path
from typing import TypeVar

import msgspec

from reprobot.cache import store

_T = TypeVar("_T")


def digest(*parts: object) -> str:
    """A short hash of `parts`, for use as a file's name."""
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:20]


def read(path: Path, kind: type[_T]) -> _T | None:
    try:
        checksum, _, data = path.read_bytes().partition(b"\n")
        return msgspec.json.decode(data, type=kind) if checksum == _checksum(data) else None
    except (OSError, msgspec.DecodeError):
        return None


def write(path: Path, record: object) -> None:
    data = msgspec.json.encode(record)
    partial = path.with_name(f"{path.name}.{os.getpid()}-{threading.get_ident()}")
    with store.writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(_checksum(data) + b"\n" + data)
            with contextlib.suppress(FileNotFoundError):  # Someone is clearing the cache.
                partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()

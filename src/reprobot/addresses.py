"""Keeps the address of an index, mirror or proxy out of messages and files. Any part of one can be a secret."""

import atexit
import functools
import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from reprobot.errors import SettingsError

_PART = re.compile(r"[^/?&=#]+")
"""One piece of a URL between separators: the host, a folder, or a query's key or value."""
_ADDRESS = re.compile(r"(?<![^\s`'\"(])(?:[\w+.-]+://|[^\s`'\"(:@]*:[^\s@]*@)\S*?(?=[`'\").,:]*(?:\s|$))")
"""A URL or `user:password@host` in a message, without the quotes or punctuation after it."""


def without_addresses(message: str) -> str:
    """Another program's message, with each URL and each `user:password@host` left out."""
    return _ADDRESS.sub("[address]", message)


def without_credentials(url: str) -> str:
    return re.sub(r"^(\w+://)[^/]*@", r"\1", url)


def checked_address(url: str, setting: str) -> str:
    """The URL, if it is well formed. The error names the setting and never quotes its value."""
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018
        is_valid = parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.query + parts.fragment
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"\s", url):
        raise SettingsError(
            f"The address of {setting} is not an http or https URL. "
            "In a password, write / as %2F, # as %23, ? as %3F and a space as %20."
        )
    return url


class Masks:
    """Swaps each part of the given addresses for a digest, so that a URL can be stored and fetched later."""

    def __init__(self, addresses: Iterable[str]) -> None:
        parts = {part for url in addresses for part in _PART.findall(without_credentials(url))[1:]}
        self._masks = {unquote(part): f"{{{hashlib.sha256(part.encode()).hexdigest()[:10]}}}" for part in parts}
        self._parts = {self._masks[unquote(part)]: part for part in sorted(parts)}

    def mask(self, url: str) -> str:
        bare = without_credentials(url)
        return _PART.sub(lambda part: self._masks.get(unquote(part[0]), part[0]), bare) if self._masks else bare

    def unmask(self, url: str) -> str:
        return _PART.sub(lambda part: self._parts.get(part[0], part[0]), url)


@functools.cache
def private_folder() -> Path:
    """A temporary folder that only this user can read, removed at exit. For other programs' caches that hold URLs."""
    folder = tempfile.mkdtemp(prefix="reprobot-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)

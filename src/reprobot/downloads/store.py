"""Fetches one URL into the cache."""

import datetime
import hashlib
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from reprobot.addresses import checked_address
from reprobot.cache import folders, records
from reprobot.cache.budget import Budget
from reprobot.catalog.client import TooLargeError
from reprobot.downloads.hosts import is_listed
from reprobot.downloads.model import Download, HostAnswer
from reprobot.sources import anonymous

if TYPE_CHECKING:
    from requests import Response

_FILE_HEADERS = ("Content-Type", "Content-Encoding", "Content-Disposition")
_HUB_HEADERS = ("ETag", "X-Repo-Commit", "X-Linked-ETag", "X-Error-Code")
"""Hugging Face's clients ask for these with HEAD, and they may come with a redirect."""
_TRY_LATER = (408, 429)


class Store:
    def __init__(self, cache: Path, hosts: Sequence[str], should_stop: Callable[[], bool]) -> None:
        self._cache, self._hosts, self._should_stop = cache, hosts, should_stop
        self._budget = Budget(cache)
        mirror = os.environ.get("REPROBOT_DOWNLOAD_MIRROR")
        self._mirror = mirror and checked_address(mirror, "REPROBOT_DOWNLOAD_MIRROR").rstrip("/")
        self._day = datetime.datetime.now(datetime.UTC).date()

    def path(self, url: str) -> Path:
        """The URL's folder in the cache. It changes each day, since a file can change and keep its URL."""
        return self._cache / "downloads" / records.digest(url, self._day, self._mirror, self._hosts)

    def fetch(self, url: str, most_bytes: int) -> HostAnswer:
        """The URL's answer, from the cache or else the host. The caller must hold `path(url)` against eviction.

        Raises NotAllowedError, TooLargeError, or an OSError for a fault that may be temporary.
        """
        folders.ensure(self.path(url), partial(self._download_into, url, most_bytes))
        answer = msgspec.json.decode((self.path(url) / "answer.json").read_bytes(), type=HostAnswer)
        if answer.download.size > most_bytes:
            raise TooLargeError
        return answer

    def _download_into(self, url: str, most_bytes: int, folder: Path) -> None:
        """Downloads the URL into the folder, as `body` and `answer.json`."""
        allows = partial(is_listed, hosts=self._hosts)
        with anonymous.request("GET", url, allows, self._address) as response:
            if response.status_code >= 500 or response.status_code in _TRY_LATER:
                raise ConnectionError
            promised = int(response.headers.get("Content-Length", 0))
            if promised > most_bytes:
                raise TooLargeError
            with self._budget.reserve(promised):
                download = self._save(url, response, folder / "body", most_bytes)
        headers = {name: response.headers[name] for name in _FILE_HEADERS if name in response.headers}
        if "/resolve/" in url:
            with anonymous.request("HEAD", url, allows, self._address) as head:
                hops = [head, *reversed(head.history)]
            headers |= {name: hop.headers[name] for hop in hops for name in _HUB_HEADERS if name in hop.headers}
        (folder / "answer.json").write_bytes(msgspec.json.encode(HostAnswer(download, response.status_code, headers)))
        folders.seal(folder)

    def _save(self, url: str, response: "Response", path: Path, most_bytes: int) -> Download:
        digest = hashlib.sha256()
        with path.open("wb") as file:
            while chunk := response.raw.read1(1 << 18, decode_content=False):
                digest.update(chunk)
                file.write(chunk)
                if file.tell() > most_bytes:
                    raise TooLargeError
                if self._should_stop():
                    raise TimeoutError
            return Download(url, file.tell(), digest.hexdigest())

    def _address(self, url: str) -> str:
        """Where to fetch the URL from: the mirror, if one is set."""
        return f"{self._mirror}/{url.partition('://')[2]}" if self._mirror else url

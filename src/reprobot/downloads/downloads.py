"""One investigation's downloads. Each URL is fetched once, so every release sees the same bytes."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path

from reprobot.cache import folders
from reprobot.catalog.client import TooLargeError
from reprobot.downloads import proxy
from reprobot.downloads.model import Download, HostAnswer
from reprobot.downloads.store import Store
from reprobot.sandbox.model import Job
from reprobot.settings import DownloadSettings
from reprobot.sources.anonymous import NotAllowedError
from reprobot.text import one_line
from reprobot.verdict.model import Reason

_MOST_URLS = 200
_SMALL_FILE = 10_000_000
"""The most bytes of a file that is fetched although the script may turn out not to need it."""
_FORBIDDEN = (401, 403)
_SIZE_OF_ALL_PARTS = re.compile(rb'"total_size": *(\d{1,15})')


class Downloads:
    """Fetches URLs for one investigation, and remembers each answer or refusal. Safe to use from several threads."""

    def __init__(
        self, cache: Path, settings: DownloadSettings, should_stop: Callable[[], bool], progress: Callable[[str], None]
    ) -> None:
        self._cache, self._settings, self._progress = cache, settings, progress
        self._store = Store(cache, settings.hosts, should_stop)
        self._answers: dict[str, HostAnswer] = {}
        self._refusals: dict[str, Reason] = {}
        self._holds = contextlib.ExitStack()
        self._lock = threading.Lock()

    @property
    def is_in_use(self) -> bool:
        return bool(self._answers)

    @property
    def files(self) -> tuple[Download, ...]:
        return tuple(answer.download for _, answer in sorted(self._answers.items()) if answer.status == 200)

    def fetch_named(self, urls: Iterable[str]) -> Reason | None:
        """Fetches the URLs that a script names, and returns the first refusal, which means that the script cannot run.

        A failed download is no such refusal, since the script may not really use that URL.
        """
        for url in urls:
            with self._lock:
                self._fetch(url, self._bytes_left)
            if (refusal := self._refusals.get(url)) and refusal.kind != "download-failed":
                return refusal
        return None

    def fetch_missed(self, asked: Sequence[str], served: Sequence[str]) -> bool:
        """Fetches the URLs that a run `asked` for and was not `served`. Returns whether another run would get more."""
        missed, has_more = [url for url in dict.fromkeys(asked) if url not in served], False
        with self._lock:
            for url in missed[: _MOST_URLS + 1]:
                # After the first missing file, a library asks for alternatives. Fetch those only if they are small.
                self._fetch(url, min(self._bytes_left, _SMALL_FILE) if has_more else self._bytes_left)
                has_more |= url in self._answers
        return has_more

    def refusal(self, asked: Sequence[str]) -> Reason | None:
        """Why a run did not get a URL that it asked for. None if a later URL came, as when it tried another mirror."""
        lacking: Reason | None = None
        for url in asked:
            has_come = url in self._answers and self._answers[url].status == 200
            lacking = None if has_come else lacking or self._refusals.get(url)
        return lacking

    def served(self) -> list[str]:
        """The URLs that the proxy can answer so far."""
        return list(self._answers)

    def with_proxy(self, urls: Iterable[str], job: Job) -> Job:
        """The job with a proxy that answers these URLs."""
        with self._lock:
            return proxy.with_proxy(job, self._proxy, {url: self._store.path(url) for url in urls}, self._bytes_fetched)

    def close(self) -> None:
        with self._lock:
            self._holds.close()

    @cached_property
    def _proxy(self) -> Path:
        path = proxy.proxy_path(self._cache, self._settings.hosts)
        self._holds.enter_context(folders.hold(path))
        folders.ensure(path, partial(proxy.write_proxy, self._settings.hosts))
        return path

    @property
    def _bytes_fetched(self) -> int:
        return sum(answer.download.size for answer in self._answers.values())

    @property
    def _bytes_left(self) -> int:
        return self._settings.size_mb * 10**6 - self._bytes_fetched

    def _fetch(self, url: str, most_bytes: int) -> None:
        """Records an answer or a refusal for the URL. Neither, if the file is over `most_bytes` but might fit later."""
        if url in self._answers or url in self._refusals:
            return
        try:
            if len(self._answers) + len(self._refusals) >= _MOST_URLS:
                self._refusals[url] = Reason("too-many-downloads", str(_MOST_URLS))
            else:
                self._fetch_and_hold(url, most_bytes)
        except NotAllowedError as error:
            self._refusals[url] = Reason("host-not-listed", _for_display(str(error)))
        except TooLargeError:
            if most_bytes == self._bytes_left:
                self._refusals[url] = Reason("download-too-large", _for_display(url))
        except OSError:
            self._refusals[url] = Reason("download-failed", _for_display(url))

    def _fetch_and_hold(self, url: str, most_bytes: int) -> None:
        """Fetches the URL, and keeps its copy from being evicted until `close`."""
        path = self._store.path(url)
        with contextlib.ExitStack() as hold:
            hold.enter_context(folders.hold(path))
            answer = self._store.fetch(url, most_bytes)
            if url.endswith(".index.json"):
                # A large model comes in parts, and this file tells their size before the first is fetched.
                with (path / "body").open("rb") as file:
                    if (total := _SIZE_OF_ALL_PARTS.search(file.read(1000))) and int(total[1]) > self._bytes_left:
                        raise TooLargeError
            self._holds.enter_context(hold.pop_all())
        self._answers[url] = answer
        if answer.status in _FORBIDDEN:
            self._refusals[url] = Reason("download-forbidden", _for_display(url))
        elif answer.status == 200:
            self._progress(f"downloaded {_for_display(url)}")


def _for_display(url: str) -> str:
    """The URL as messages give it: one short line, without its query."""
    return one_line(url.partition("?")[0], 150)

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
from reprobot.downloads.model import Answer, Download
from reprobot.downloads.store import Store
from reprobot.sandbox.model import Job
from reprobot.settings import DownloadSettings
from reprobot.sources.anonymous import NotAllowedError
from reprobot.text import one_line
from reprobot.verdict.model import Reason

_MOST_URLS = 200
_SMALL = 10_000_000
_FORBIDDEN = (401, 403)
_SIZE_OF_ALL_PARTS = re.compile(rb'"total_size": *(\d{1,15})')


class Downloads:
    """Safe to use from several threads."""

    def __init__(
        self, cache: Path, settings: DownloadSettings, should_stop: Callable[[], bool], progress: Callable[[str], None]
    ) -> None:
        self._cache, self._settings, self._progress = cache, settings, progress
        self._store = Store(cache, settings.hosts, should_stop)
        self._answers: dict[str, Answer] = {}
        self._refusals: dict[str, Reason] = {}
        self._holds = contextlib.ExitStack()
        self._guard = threading.Lock()

    @property
    def is_in_use(self) -> bool:
        return bool(self._answers)

    @property
    def files(self) -> tuple[Download, ...]:
        return tuple(answer.download for _, answer in sorted(self._answers.items()) if answer.status == 200)

    def fetch_named(self, urls: Iterable[str]) -> Reason | None:
        """Why a script that names these cannot run. A host that does not answer may not be the one that it uses."""
        for url in urls:
            with self._guard:
                self._fetch(url, self._room)
            if (refusal := self._refusals.get(url)) and refusal.kind != "download-failed":
                return refusal
        return None

    def fetch_missed(self, asked: Sequence[str], served: Sequence[str]) -> bool:
        """Whether there is now more to give a run that asked for these, and was given those that are `served`."""
        missed, has_more = [url for url in dict.fromkeys(asked) if url not in served], False
        with self._guard:
            for url in missed[: _MOST_URLS + 1]:
                # After one missing file, a library tries others in its place, which it may never need.
                self._fetch(url, min(self._room, _SMALL) if has_more else self._room)
                has_more |= url in self._answers
        return has_more

    def refusal(self, asked: Sequence[str]) -> Reason | None:
        """Why a run lacks what it asked for. A mirror that it gave up for another does not count."""
        lacking: Reason | None = None
        for url in asked:
            has_come = url in self._answers and self._answers[url].status == 200
            lacking = None if has_come else lacking or self._refusals.get(url)
        return lacking

    def served(self) -> list[str]:
        return list(self._answers)

    def with_proxy(self, urls: Iterable[str], job: Job) -> Job:
        with self._guard:
            return proxy.with_proxy(job, self._proxy, {url: self._store.path(url) for url in urls}, self._size)

    def close(self) -> None:
        with self._guard:
            self._holds.close()

    @cached_property
    def _proxy(self) -> Path:
        path = proxy.proxy_path(self._cache, self._settings.hosts)
        self._holds.enter_context(folders.hold(path))
        folders.ensure(path, partial(proxy.write_proxy, self._settings.hosts))
        return path

    @property
    def _size(self) -> int:
        return sum(answer.download.size for answer in self._answers.values())

    @property
    def _room(self) -> int:
        return self._settings.size_mb * 10**6 - self._size

    def _fetch(self, url: str, most_bytes: int) -> None:
        if url in self._answers or url in self._refusals:
            return
        try:
            if len(self._answers) + len(self._refusals) >= _MOST_URLS:
                self._refusals[url] = Reason("too-many-downloads", str(_MOST_URLS))
            else:
                self._keep(url, most_bytes)
        except NotAllowedError as error:
            self._refusals[url] = Reason("host-not-listed", _shown(str(error)))
        except TooLargeError:
            if most_bytes == self._room:
                self._refusals[url] = Reason("download-too-large", _shown(url))
        except OSError:
            self._refusals[url] = Reason("download-failed", _shown(url))

    def _keep(self, url: str, most_bytes: int) -> None:
        path = self._store.path(url)
        with contextlib.ExitStack() as hold:
            hold.enter_context(folders.hold(path))
            answer = self._store.fetch(url, most_bytes)
            if url.endswith(".index.json"):
                # A large model comes in parts, and this file tells their size before the first is fetched.
                with (path / "body").open("rb") as file:
                    if (total := _SIZE_OF_ALL_PARTS.search(file.read(1000))) and int(total[1]) > self._room:
                        raise TooLargeError
            self._holds.enter_context(hold.pop_all())
        self._answers[url] = answer
        if answer.status in _FORBIDDEN:
            self._refusals[url] = Reason("download-forbidden", _shown(url))
        elif answer.status == 200:
            self._progress(f"downloaded {_shown(url)}")


def _shown(url: str) -> str:
    return one_line(url.partition("?")[0], 150)

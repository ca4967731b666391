"""HTTP to package indexes, with retries. A request that keeps failing raises IndexUnreachableError."""

import hashlib
import threading
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import unquote, urlsplit

from reprobot.addresses import Masks
from reprobot.catalog.indexes import Indexes
from reprobot.errors import IndexUnreachableError

if TYPE_CHECKING:
    from requests import Response, Session

_T = TypeVar("_T")
_PAUSES = (0.5, 2.0)
_FIRST_SECONDS = 20
_IMPATIENT_SECONDS = 5
_GONE = (404, 410)


class TooLargeError(Exception):
    """A download is larger than its index said, or than is allowed."""


class _WrongHashError(Exception):
    """A download does not match its hash."""


class Client:
    def __init__(self, indexes: Indexes) -> None:
        self.indexes = indexes
        self.masks = Masks(indexes.chosen)
        """Hides the secret parts of the indexes' URLs. A URL is unmasked only to make a request."""
        self._closed = threading.Event()

    def get(self, url: str, headers: Mapping[str, str] | None = None, *, patient: bool = True) -> "Response | None":
        """The response with its body read, or None if there is no such page.

        Without `patient`, it tries once, briefly.
        """

        def read(response: "Response") -> "Response":
            response.content  # noqa: B018
            return response

        return self._request(url, headers or {}, read, patient)

    def download(self, url: str, target: Path, sha256: str | None, most_bytes: int) -> str | None:
        """Saves the file and returns its SHA-256, or None if the index no longer has it."""

        def save(response: "Response") -> str:
            digest = hashlib.sha256()
            with target.open("wb") as file:
                for chunk in response.iter_content(1 << 18):
                    self._check_open()
                    digest.update(chunk)
                    file.write(chunk)
                    if file.tell() > most_bytes:
                        raise TooLargeError
            if sha256 not in (None, digest.hexdigest()):
                raise _WrongHashError
            return digest.hexdigest()

        return self._request(url, {"Accept-Encoding": "identity"}, save, patient=True)

    def close(self) -> None:
        """Ends the downloads in progress."""
        self._closed.set()

    def _check_open(self) -> None:
        if self._closed.is_set():
            raise IndexUnreachableError("The download was cancelled.")

    def _request(
        self, url: str, headers: Mapping[str, str], read: Callable[["Response"], _T], patient: bool
    ) -> _T | None:
        import requests

        indexes = self.indexes
        # The last part names the project or the file.
        name, url = url.partition("?")[0].rstrip("/").rpartition("/")[2], self.masks.unmask(url)
        # The first attempt is short, in case the connection hangs. Later ones get the full timeout, for a slow index.
        attempts = [(0.0, _FIRST_SECONDS), *((pause, indexes.timeout) for pause in _PAUSES)]
        for pause, seconds in attempts if patient else [(0.0, _IMPATIENT_SECONDS)]:
            time.sleep(pause)
            self._check_open()
            try:
                with self._session.get(
                    url,
                    headers=headers,
                    stream=True,
                    auth=self._credentials(url),
                    timeout=min(indexes.timeout, seconds),
                    verify=indexes.ca_bundle or True,
                    proxies={"all": indexes.proxy} if indexes.proxy else None,
                ) as response:
                    if response.status_code in _GONE:
                        return None
                    if response.ok:
                        return read(response)
                    cause = f"HTTP {response.status_code}"
                    if response.status_code < 500 and response.status_code not in (408, 429):
                        break
            except requests.Timeout:
                cause = "no answer in time"
            except requests.exceptions.SSLError:
                cause = "its certificate is not trusted"
            except (requests.RequestException, ValueError):
                cause = "the connection failed"
            except _WrongHashError:
                cause = "the file does not match its hash"
        raise IndexUnreachableError(
            f"Cannot fetch {name} from the index ({cause}); check the network and the index and proxy settings."
        )

    def _credentials(self, url: str) -> tuple[str, str] | None:
        """The user and password of the index on the same server as the URL, if it has any."""
        wanted = urlsplit(url)
        for index in map(urlsplit, self.indexes.chosen):
            same_server = (index.scheme, index.hostname, index.port) == (wanted.scheme, wanted.hostname, wanted.port)
            if index.username and same_server:
                return unquote(index.username), unquote(index.password or "")
        return None

    @cached_property
    def _session(self) -> "Session":
        import requests

        return requests.Session()

"""Requests to GitHub through PyGithub, with retries that cannot post twice, and a count of what they cost.

Replies are read into plain records: PyGithub's own objects fetch missing fields with requests of their own.
"""

import os
import threading
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests
from github import Auth, Consts, Github, GithubException, RateLimitExceededException

from reprobot.bot.clock import CLOCK
from reprobot.errors import GitHubError

T = TypeVar("T")

PAGE_SIZE = 100
RETRY_PAUSES = (1, 2, 4)


class Refused(GitHubError):
    """GitHub answered with a client error, such as 404, so the request had no effect."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unanswered(GitHubError):
    """A server error or no usable reply, so the request may or may not have taken effect."""


class OutOfRequests(GitHubError):
    """A rate limit or the run's budget is used up, so other requests would fail too."""


class _RateLimited(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Api:
    """Sends requests, retries them, and keeps to a budget. Safe for threads: requests go one at a time."""

    def __init__(self, url: str, token: str | None, graphql_url: str = "") -> None:
        if not url.startswith(("http://", "https://")):
            raise GitHubError(f"GITHUB_API_URL must start with https://, but is {url}.")
        self.url = url.rstrip("/")
        # A GraphQL URL on another host is ignored, so that the token goes to one server only.
        self.graphql_url = graphql_url if urlsplit(graphql_url)[:2] == urlsplit(url)[:2] else None
        self.clock = CLOCK.get()
        self.has_token = token is not None
        self.seconds_between_writes = 1.0
        self.longest_wait = 300
        self.requests = 0
        self.writes = 0
        self.most_requests = self.most_writes = float("inf")
        self._last_write = float("-inf")
        self._lock = threading.Lock()
        # PyGithub's own retry is off: it would repeat a POST whose reply was lost, and never repeats a PATCH.
        self._requester = Github(
            auth=Auth.Token(token) if token else None,
            base_url=self.url,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def can_afford(self, requests: int, writes: int = 0) -> bool:
        return self.requests + requests <= self.most_requests and self.writes + writes <= self.most_writes

    def get(self, path: str, shape: type[T]) -> T:
        return _as_record(self._call("GET", path)[1], shape)

    def pages(self, path: str, shape: type[T], **filters: str) -> Iterator[T]:
        """Every item of a list. A page is fetched only when it is reached."""
        url: str | None = path
        parameters: dict[str, Any] | None = {**filters, "per_page": PAGE_SIZE}
        while url:
            headers, items = self._call("GET", url, parameters=parameters)
            yield from (_as_record(item, shape) for item in _as_record(items, list))
            links = requests.utils.parse_header_links(headers.get("link", ""))
            url = next((link["url"] for link in links if link.get("rel") == "next"), None)
            parameters = None

    def query(self, text: str, variables: dict[str, object], shape: type[T]) -> T:
        """A GraphQL query's data. The caller must first check that `graphql_url` is set."""
        assert self.graphql_url is not None
        _, reply = self._call("POST", self.graphql_url, body={"query": text, "variables": variables})
        return _as_record(_as_record(reply, dict).get("data"), shape)

    def write(self, verb: str, path: str, body: object = None) -> None:
        """A write that does no harm when it is repeated."""
        self._call(verb, path, body=body)

    def create(self, path: str, body: object, shape: type[T]) -> T:
        """A POST that must not happen twice. After `Unanswered`, look before trying again."""
        return _as_record(self._call("POST", path, body=body, repeatable=False)[1], shape)

    def _call(
        self,
        verb: str,
        path: str,
        parameters: dict[str, Any] | None = None,
        body: object = None,
        repeatable: bool = True,
    ) -> tuple[dict[str, Any], Any]:
        """The reply's headers and JSON. Waits out rate limits, and retries an unanswered request if `repeatable`."""
        pauses = list(RETRY_PAUSES)
        waits = 0
        while True:
            try:
                with self._lock:
                    return self._send(verb, path, parameters, body)
            except _RateLimited as limited:
                seconds = limited.seconds * 2**waits
                waits += 1
                if seconds > self.longest_wait or waits > len(RETRY_PAUSES):
                    self.most_requests = self.requests
                    raise OutOfRequests("GitHub's rate limit is used up; try again later.") from None
                self.clock.sleep(seconds)
            except Unanswered:
                if not (repeatable and pauses):
                    raise
                self.clock.sleep(pauses.pop(0))

    def _send(
        self, verb: str, path: str, parameters: dict[str, Any] | None, body: object
    ) -> tuple[dict[str, Any], Any]:
        is_write = verb != "GET" and path != self.graphql_url
        if not self.can_afford(1, is_write):
            raise OutOfRequests("This run may send GitHub no more requests; try again later.")
        self.requests += 1
        if is_write:
            self.writes += 1
            self.clock.sleep(max(0, self._last_write + self.seconds_between_writes - self.clock.monotonic()))
        try:
            return self._requester.requestJsonAndCheck(verb, path, parameters, input=body)
        except GithubException as error:
            raise _translated_error(error, f"{verb} {path}", self.clock.time()) from None
        except (requests.RequestException, ValueError) as error:
            raise Unanswered(f"GitHub did not answer {verb} {path} at {self.url} ({type(error).__name__}).") from None
        except (AssertionError, RuntimeError):
            # PyGithub raises these for a redirect or a next page on another host.
            raise GitHubError(f"GitHub sent {verb} {path} away from {self.url}; check GITHUB_API_URL.") from None
        finally:
            if is_write:
                self._last_write = self.clock.monotonic()


def api_from_environment() -> Api:
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    url = os.environ.get("GITHUB_API_URL") or Consts.DEFAULT_BASE_URL
    return Api(url, token or None, os.environ.get("GITHUB_GRAPHQL_URL", ""))


def _translated_error(error: GithubException, request: str, now: float) -> Exception:
    """The exception to raise for one of PyGithub's."""
    headers = error.headers or {}
    is_limit = isinstance(error, RateLimitExceededException) or error.status == 429
    if is_limit or (error.status == 403 and "retry-after" in headers):
        return _RateLimited(_seconds_to_wait(headers, now))
    reason = error.data.get("message", "") if isinstance(error.data, dict) else ""
    message = f"GitHub answered {request} with {error.status} {reason}".strip(". ")
    if error.status >= 500:
        return Unanswered(f"{message}.")
    if error.status == 401:
        message += "; check GITHUB_TOKEN"
    elif "not accessible" in reason:
        message += "; the job needs `issues: write` and `contents: read`"
    return Refused(f"{message}.", error.status)


def _seconds_to_wait(headers: Mapping[str, str], now: float) -> float:
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(0, int(headers["x-ratelimit-reset"]) - now) + 1
    return 60


def _as_record(data: object, shape: type[T]) -> T:
    """The JSON as a record of type `shape`."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise Unanswered(f"GitHub's reply is not what its API describes: {error}.") from None

"""Fetches the code that a report links to: from GitHub only, with no token, and up to a size and a time."""

import os
import re
import time
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from msgspec.structs import replace

from reprobot.profiles import Profile
from reprobot.report.model import Obstacle, Report
from reprobot.report.read import read_report

MAX_BYTES = 10_000_000
"""Notebooks carry their pictures with them."""

_GITHUB = "https://github.com"
_GITHUB_HOSTS = re.compile(r"(?:(?:www|gist|api)\.)?github\.com|[\w-]+\.githubusercontent\.com")
_COLAB_HOSTS = ("colab.research.google.com", "colab.sandbox.google.com")
_GIST = re.compile(r"/gist/((?:[\w-]+/)?([\da-f]{5,40}))(?:/|$)")
_FILE = re.compile(r"/([\w.-]+/[\w.-]+)/(?:blob|raw)/(.+)")
_ATTACHMENT = re.compile(r"/(?:user-attachments|[\w.-]+/[\w.-]+)/files/\d+/[^/]+")
_MAX_REDIRECTS = 5
_SECONDS = 20


class Server(NamedTuple):
    url: str

    def allows(self, url: str) -> bool:
        parts, own = urlsplit(url), urlsplit(self.url)
        if self.url == _GITHUB:
            return parts.scheme == "https" and bool(_GITHUB_HOSTS.fullmatch(parts.netloc))
        # With subdomain isolation, GitHub Enterprise Server serves files from these.
        hosts = (own.netloc, *(f"{prefix}.{own.netloc}" for prefix in ("raw", "gist", "media")))
        return parts.scheme == own.scheme and parts.netloc in hosts

    def addresses(self, link: str) -> list[str]:
        """Where the link's content can be had, in the order to try."""
        path = self._path(link)
        if {".", ".."} & set(path.lower().replace("%2e", ".").split("/")):
            return []
        if gist := _GIST.match(path):
            # The API gives every file, but allows few anonymous requests. The raw address gives the first file.
            if self.url == _GITHUB:
                return [f"https://api.github.com/gists/{gist[2]}", f"https://gist.github.com/{gist[1]}/raw"]
            return [f"{self.url}/api/v3/gists/{gist[2]}", f"{self.url}/gist/{gist[1]}/raw"]
        if file := _FILE.fullmatch(path):
            return [f"{self.url}/{file[1]}/raw/{file[2]}"]
        return [self.url + path] if _ATTACHMENT.fullmatch(path) else []

    def _path(self, link: str) -> str:
        """The link as a path on the server, or nothing if it leads elsewhere."""
        host, _, rest = re.split(r"[?#]", link)[0].partition("://")[2].partition("/")
        if host in ("github.com", "www.github.com", urlsplit(self.url).netloc):
            return f"/{rest}"
        if host in ("gist.github.com", "gist.githubusercontent.com"):
            return f"/gist/{rest}"
        if host == "raw.githubusercontent.com":
            return re.sub(r"^([^/]+/[^/]+)/", r"/\1/raw/", rest)
        if host in _COLAB_HOSTS and rest.startswith(("gist/", "github/")):
            return "/" + rest.removeprefix("github/")
        return ""


def read_with_links(text: str, profile: Profile | None, server_url: str | None = None) -> Report:
    """Reads the report and, if its own code cannot run, reads it again with the code that it links to."""
    report = read_report(text, profile)
    if not report.obstacles or any(obstacle.kind == "language" for obstacle in report.obstacles):
        return report
    server = Server((server_url or os.environ.get("GITHUB_SERVER_URL") or _GITHUB).rstrip("/"))
    failed = []
    readings = [report]
    for link in report.links:
        content = next(filter(None, (_fetch(address, server) for address in server.addresses(link))), None)
        if content is None:
            failed.append(link)
            continue
        readings.append(read_report(text, profile, {link: content}))
        if not readings[-1].obstacles:
            return readings[-1]
    best = next((each for each in reversed(readings) if each.programs), readings[-1])
    obstacles = [obstacle for obstacle in best.obstacles if obstacle.kind != "link"]
    if failed:
        obstacles.append(Obstacle("link", tuple(failed)))
    code = "incomplete" if best.programs else "link" if failed else "none"
    return replace(best, code=code, obstacles=tuple(obstacles) or (Obstacle("no-code"),))


def _fetch(url: str, server: Server) -> str | None:
    import requests
    from urllib3.exceptions import HTTPError

    deadline = time.monotonic() + _SECONDS
    try:
        for _ in range(_MAX_REDIRECTS + 1):
            if not server.allows(url):
                return None
            # An `auth` that does nothing keeps requests from sending what ~/.netrc holds.
            with requests.get(
                url, auth=lambda request: request, allow_redirects=False, stream=True, timeout=_SECONDS
            ) as response:
                if response.is_redirect:
                    url = urljoin(url, response.headers["Location"])
                    continue
                # A sign-in page is what a private file looks like.
                if response.status_code != 200 or "text/html" in response.headers.get("Content-Type", ""):
                    return None
                content = bytearray()
                while chunk := response.raw.read1(65_536, decode_content=True):
                    content += chunk
                    if len(content) > MAX_BYTES or time.monotonic() > deadline:
                        return None
                return content.decode("utf-8-sig", errors="replace")
    except (requests.RequestException, HTTPError, ValueError):
        return None
    return None

"""Fetches the code that a report links to: from GitHub only, with no token, and within size and time limits."""

import json
import os
import re
import time
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from reprobot.profiles import Profile
from reprobot.report.model import Obstacle, Report
from reprobot.report.notebook import json_object
from reprobot.report.read import read_report
from reprobot.sources import anonymous

MAX_BYTES = 10_000_000
"""The limit for one download, or for all the long files of a gist. It is high because notebooks hold images."""

_GITHUB = "https://github.com"
_GITHUB_HOSTS = re.compile(r"(?:(?:www|gist|api)\.)?github\.com|[\w-]+\.githubusercontent\.com")
_COLAB_HOSTS = ("colab.research.google.com", "colab.sandbox.google.com")
_GIST = re.compile(
    r"/gist/(?P<gist>(?:[\w-]+/)?(?P<id>[\da-f]{5,32}))(?P<raw>/raw)?(?P<revision>/[\da-f]{7,40})?(?P<file>/.*)?"
)
_FILE = re.compile(r"/([\w.-]+/[\w.-]+)/(?:blob|raw)/(.+)")
_ATTACHMENT = re.compile(r"/(?:user-attachments|[\w.-]+/[\w.-]+)/files/\d+/[^/]+")
_DEADLINE_SECONDS = 20


class Server(NamedTuple):
    """The GitHub server that links are fetched from: github.com or a GitHub Enterprise Server."""

    url: str

    def allows(self, url: str) -> bool:
        """Whether the URL is on one of this server's hosts."""
        parts, own = urlsplit(url), urlsplit(self.url)
        if self.url == _GITHUB:
            return parts.scheme == "https" and bool(_GITHUB_HOSTS.fullmatch(parts.netloc))
        # With subdomain isolation, GitHub Enterprise Server serves files from these.
        hosts = (own.netloc, *(f"{prefix}.{own.netloc}" for prefix in ("raw", "gist", "media")))
        return parts.scheme == own.scheme and parts.netloc in hosts

    def addresses(self, link: str) -> list[str]:
        """The URLs that serve the link's raw content, in the order to try. Empty if the link cannot be fetched."""
        path = self._path(link)
        if {".", ".."} & set(path.lower().replace("%2e", ".").split("/")):
            return []
        if gist := _GIST.fullmatch(path):
            is_public = self.url == _GITHUB
            api = "https://api.github.com" if is_public else f"{self.url}/api/v3"
            gists = "https://gist.github.com" if is_public else f"{self.url}/gist"
            revision = gist["revision"] or ""
            raw = f"{gists}/{gist['gist']}/raw{revision}"
            if gist["raw"] and (gist["file"] or "").strip("/"):
                return [raw + gist["file"]]
            # The API gives every file, but allows few anonymous requests. The raw address gives the first file.
            return [f"{api}/gists/{gist['id']}{revision}", raw]
        if file := _FILE.fullmatch(path):
            return [f"{self.url}/{file[1]}/raw/{file[2]}"]
        return [self.url + path] if _ATTACHMENT.fullmatch(path) else []

    def _path(self, link: str) -> str:
        """The link as a path on the server, or nothing if it leads elsewhere."""
        host, _, rest = re.split(r"[?#]", link)[0].partition("://")[2].partition("/")
        own = urlsplit(self.url).netloc
        if host == own:
            return f"/{rest}"
        if host == f"gist.{own}":
            return f"/gist/{rest}"
        if self.url != _GITHUB:
            # The hosts below lead to github.com. On another server, the same path holds other content.
            return ""
        if host == "www.github.com":
            return f"/{rest}"
        if host == "gist.githubusercontent.com":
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
        content = _content(link, server)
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


def _content(link: str, server: Server) -> str | None:
    """The text behind the link, or None if it cannot be fetched."""
    for address in server.addresses(link):
        if content := _fetch(address, server, MAX_BYTES, time.monotonic() + _DEADLINE_SECONDS):
            files = json_object(content).get("files") if "/gists/" in address else None
            return _whole_gist(files, server) if isinstance(files, dict) else content
    return None


def _whole_gist(files: dict[str, Any], server: Server) -> str | None:
    """A gist's JSON, with the files that the API cut off at 1 MB fetched in full.

    A file that cannot be fetched is left out. If it is code, the result is None.
    """
    whole, room, deadline = {}, MAX_BYTES, time.monotonic() + _DEADLINE_SECONDS
    for name, file in files.items():
        if not (isinstance(file, dict) and file.get("truncated")):
            whole[name] = file
        elif content := _fetch(str(file.get("raw_url")), server, room, deadline):
            whole[name] = {"content": content}
            room -= len(content.encode())
        elif name.endswith((".py", ".ipynb")):
            return None
    return json.dumps({"files": whole}) if whole else None


def _fetch(url: str, server: Server, max_bytes: int, deadline: float) -> str | None:
    """The URL's text, or None on any error, for an HTML page, or past the size limit or the deadline."""
    try:
        with anonymous.request("GET", url, lambda url: server.allows(url) and time.monotonic() < deadline) as response:
            # For a private file, the server answers with an HTML sign-in page.
            if response.status_code != 200 or "text/html" in response.headers.get("Content-Type", ""):
                return None
            content = bytearray()
            while chunk := response.raw.read1(65_536, decode_content=True):
                content += chunk
                if len(content) > max_bytes or time.monotonic() > deadline:
                    return None
            return content.decode("utf-8-sig", errors="replace")
    except (OSError, anonymous.NotAllowedError):
        return None

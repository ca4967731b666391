"""A release's repository and release notes, from the URLs in its metadata."""

import io
import re
import zipfile
from collections.abc import Sequence

from packaging.metadata import parse_email

from reprobot.catalog.client import Client
from reprobot.catalog.model import File

_LARGEST_WHEEL = 50_000_000
_LARGEST_METADATA = 5_000_000
# Metadata is a third party's text, so it may point git only at the public forges.
_FORGE = re.compile(
    r"https?://(?:www\.)?(github\.com|gitlab\.com|codeberg\.org)/(?!sponsors/|orgs/)(\w[\w.-]*/[\w.-]+)"
)
_RELEASE_NOTES = re.compile(r"change|release.?notes|what.?s.?new|history|news$", re.IGNORECASE)


def repository_of(files: Sequence[File], client: Client) -> str | None:
    """The repository named in the metadata of one release's smallest wheel."""
    wheel = min((file for file in files if file.is_wheel), key=lambda file: file.size or 0, default=None)
    return repository_in(_metadata(wheel, client)) if wheel else None


def repository_in(metadata: bytes) -> str | None:
    fields, _ = parse_email(metadata)
    urls = {**fields.get("project_urls", {}), "home-page": fields.get("home_page", "")}
    for label in sorted(urls, key=lambda label: not re.search(r"source|repo(?!rt)|code|git", label, re.IGNORECASE)):
        if page := _forge_page(urls[label]):
            return page
    return None


def release_notes_in(metadata: bytes) -> str | None:
    urls = parse_email(metadata)[0].get("project_urls", {})
    named = (url for label, url in urls.items() if _RELEASE_NOTES.search(label) and url.startswith("https://"))
    return next(named, None) or releases_page(repository_in(metadata))


def releases_page(repository: str | None) -> str | None:
    return f"{page}/releases" if (page := _forge_page(repository or "")) else None


def wheel_metadata(wheel: zipfile.ZipFile) -> bytes:
    for name in wheel.namelist():
        if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
            with wheel.open(name) as file:
                return file.read(_LARGEST_METADATA)
    return b""


def _forge_page(url: str) -> str | None:
    """The repository's front page, for any URL within a repository on a public forge."""
    found = _FORGE.match(url)
    return f"https://{found[1]}/{found[2].removesuffix('.git')}" if found else None


def _metadata(wheel: File, client: Client) -> bytes:
    if wheel.has_metadata and (response := client.get(f"{wheel.url}.metadata")):
        return response.content
    if wheel.size is None or wheel.size > _LARGEST_WHEEL or not (response := client.get(wheel.url)):
        return b""
    try:
        return wheel_metadata(zipfile.ZipFile(io.BytesIO(response.content)))
    except zipfile.BadZipFile:
        return b""

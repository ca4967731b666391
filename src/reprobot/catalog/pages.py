"""A project's page on an index, cut down to the files for this platform and kept on disk."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

import msgspec
from msgspec import Struct
from packaging.version import InvalidVersion, Version

from reprobot.addresses import Masks
from reprobot.cache import records
from reprobot.catalog import tags
from reprobot.catalog.client import Client
from reprobot.catalog.model import File
from reprobot.catalog.pythons import allowed_by
from reprobot.errors import IndexUnreachableError

if TYPE_CHECKING:
    from requests import Response

FRESH_SECONDS = 600
_ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
_SOURCE = re.compile(r".+?-(\d[^/]*?)\.(?:tar\.gz|tar\.bz2|tgz|zip)")
"""Captures the version in the name of a source archive, such as `pillow-9.5.0.tar.gz`."""
_PLAIN_NAME = re.compile(r"\w[\w.+!-]*", re.ASCII)


class Page(Struct, frozen=True):
    files: tuple[File, ...]
    """The files for this platform. A version that has none keeps one foreign wheel, with no Pythons, to stay listed."""
    fetched: float
    etag: str | None = None


class _ListedFile(Struct, rename="kebab"):
    """One file on an index's page, as in the JSON simple API (PEP 691)."""

    filename: str
    url: str
    hashes: dict[str, str] = {}
    requires_python: str | None = None
    size: int | None = None
    upload_time: datetime | None = None
    yanked: bool | str | None = False
    core_metadata: Any = None


class _Listing(Struct):
    files: list[_ListedFile]


def load_page(client: Client, cache: Path, index: str | None, name: str, *, volatile: bool = False) -> Page | None:
    """The project's page, or None if the index has no such project.

    For a `volatile` index, such as one of nightlies, the stored page is always checked, in one short attempt.
    """
    path = cache / "pages" / f"{name}-{records.digest(index, tags.MACHINE)}"
    stored = records.read(path, Page)
    if stored and not volatile and 0 <= time.time() - stored.fetched < FRESH_SECONDS:
        return stored
    url = f"{client.masks.mask(index or _pypi()).rstrip('/')}/{name}/"
    headers = {"Accept": _ACCEPT} | ({"If-None-Match": stored.etag} if stored and stored.etag else {})
    response = client.get(url, headers, patient=not volatile)
    if response is None:
        return None
    if stored and response.status_code == 304:
        page = msgspec.structs.replace(stored, fetched=time.time())
    else:
        files = _masked(_for_this_platform(_parse_page(response, name), response.url), client.masks)
        page = Page(files, time.time(), response.headers.get("ETag"))
    records.write(path, page)
    return page


def _masked(files: tuple[File, ...], masks: Masks) -> tuple[File, ...]:
    return tuple(msgspec.structs.replace(file, url=masks.mask(file.url)) for file in files)


def _pypi() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    return PYPI_SIMPLE_ENDPOINT


def _parse_page(response: "Response", name: str) -> list[_ListedFile]:
    """The files on a page in JSON or HTML."""
    try:
        if "json" in response.headers.get("Content-Type", ""):
            return msgspec.json.decode(response.content, type=_Listing).files
        return list(_parse_html(response, name))
    except ValueError:
        raise IndexUnreachableError(f"The index's answer for {name} is not a package index's page.") from None


def _parse_html(response: "Response", name: str) -> Iterator[_ListedFile]:
    from pypi_simple import DistributionPackage, RepositoryPage

    for link in RepositoryPage.from_html(response.content, response.url).links:
        file = DistributionPackage.from_link(link, name)
        uploaded = link.get_str_attrib("data-upload-time")
        yield _ListedFile(
            filename=file.filename,
            url=file.url,
            hashes=file.digests,
            requires_python=file.requires_python,
            upload_time=datetime.fromisoformat(uploaded) if uploaded else None,
            yanked=file.is_yanked,
            core_metadata=file.has_metadata,
        )


def _for_this_platform(listing: list[_ListedFile], base: str) -> tuple[File, ...]:
    """The files to keep as `Page.files`. `base` is the page's URL, for relative links."""
    files = []
    foreign: dict[str, _ListedFile] = {}
    for listed in listing:
        name = listed.filename
        if not _PLAIN_NAME.fullmatch(name):
            continue
        if source := _SOURCE.fullmatch(name):
            files.append(_file(listed, source[1], allowed_by(listed.requires_python), base))
        elif name.endswith(".whl") and name.count("-") >= 4:
            version, pythons = name.split("-")[1], tags.wheel_pythons(name)
            if pythons or tags.is_for_this_platform(name):
                allowed = allowed_by(listed.requires_python)
                files.append(_file(listed, version, tuple(python for python in pythons if python in allowed), base))
            else:
                foreign.setdefault(version, listed)
    versions = {file.version for file in files if file}
    files += [_file(listed, version, (), base) for version, listed in foreign.items() if version not in versions]
    return tuple(file for file in files if file)


def _file(listed: _ListedFile, version: str, pythons: tuple[str, ...], base: str) -> File | None:
    try:
        version = str(Version(version))
    except InvalidVersion:
        return None
    uploaded = listed.upload_time
    url = listed.url if listed.url.startswith("https://") else urljoin(base, listed.url)
    return File(
        filename=listed.filename,
        version=version,
        url=url.partition("#")[0],
        pythons=pythons,
        sha256=listed.hashes.get("sha256"),
        size=listed.size,
        uploaded=uploaded.replace(tzinfo=uploaded.tzinfo or UTC) if uploaded else None,
        yanked=listed.yanked not in (False, None),
        has_metadata=bool(listed.core_metadata),
    )

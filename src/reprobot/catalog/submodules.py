"""A commit's tree as a tar file, with its submodules fetched into it."""

import posixpath
import re
import tarfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from reprobot.catalog.git import bare_copy, fetch, git

_FORGES = ("github.com", "gitlab.com", "codeberg.org", "bitbucket.org")
_DEEPEST = 4
_MOST_SUBMODULES = 50


def write_archive(
    copy: Path, revision: str, repository: str, target: Path, cache: Path, prefix: str = "source", depth: int = 0
) -> None:
    """Writes a commit of the bare repository `copy` to the tar file `target`, under `prefix`, with its submodules."""
    git(copy, "archive", "--format=tar", f"--prefix={prefix}/", f"--output={target}", revision, check=True)
    if depth == _DEEPEST:
        return
    for path, url, pinned in islice(_submodules(copy, revision, repository), _MOST_SUBMODULES):
        part = target.with_name(f"{target.name}.part")
        with bare_copy(cache, "submodule", url) as inner:
            if not git(inner, "rev-parse", "--verify", "--quiet", f"refs/pinned/{pinned}"):
                fetch(inner, url, f"{pinned}:refs/pinned/{pinned}", depth=1)
            write_archive(inner, pinned, url, part, cache, f"{prefix}/{path}", depth + 1)
        with tarfile.open(target, "a") as whole, tarfile.open(part) as added:
            for member in added:
                whole.addfile(member, added.extractfile(member) if member.isfile() else None)
        part.unlink()


def _submodules(copy: Path, revision: str, repository: str) -> Iterator[tuple[str, str, str]]:
    """The path, URL and pinned commit of each submodule that may be fetched."""
    listed = git(copy, "config", "--null", f"--blob={revision}:.gitmodules", "--list")
    settings = dict(entry.partition("\n")[::2] for entry in listed.split("\0"))
    for key, path in settings.items():
        url = _allowed_address(settings.get(f"{key.removesuffix('.path')}.url", ""), repository)
        entry = git(copy, "ls-tree", revision, "--", path).split() if url and key.endswith(".path") else []
        if url and entry[1:2] == ["commit"]:
            yield path, url, entry[2]


def _allowed_address(url: str, repository: str) -> str | None:
    """A submodule's full URL, or None unless it is on a public forge or the same server or machine as `repository`."""
    is_local = "://" not in repository and Path(repository).is_dir()
    if url.startswith(("./", "../")):
        url = posixpath.normpath(f"{Path(repository).resolve()}/{url}") if is_local else urljoin(f"{repository}/", url)
    url = re.sub(r"^(?:ssh://)?git@([\w.-]+)[:/]", r"https://\1/", url)
    address = urlsplit(url)
    is_forge = address.scheme == "https" and address.netloc in _FORGES
    is_beside = url.startswith("/") if is_local else bool(address.netloc) and address[:2] == urlsplit(repository)[:2]
    return url if is_forge or is_beside else None

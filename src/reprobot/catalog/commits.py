"""A repository's commits as Builds. git works on a bare copy: nothing is checked out, and no hook or filter runs."""

import contextlib
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from reprobot.addresses import without_credentials
from reprobot.catalog.git import bare_copy, fetch, git
from reprobot.catalog.model import Build
from reprobot.catalog.pythons import PYTHONS
from reprobot.catalog.submodules import write_archive
from reprobot.text import one_line

_HASH = re.compile(r"[0-9a-f]{7,64}")


def commits_between(repository: str, before: Build, after: Build, cache: Path) -> list[Build]:
    """The first-parent commits up to `after`, oldest first, starting at the last one that `before` also has."""
    with _mirror(repository, cache, before, after) as mirror:
        first, last = _commit_of(mirror, before), _commit_of(mirror, after)
        if not (first and last and git(mirror, "merge-base", first, last)):
            return []
        count = int(git(mirror, "rev-list", "--first-parent", "--count", f"{first}..{last}") or 0)
        if not count:
            return []
        log = git(mirror, "rev-list", "--first-parent", f"--max-count={count + 1}", "--format=%cI %s", last)
    pythons = tuple(python for python in PYTHONS if python in before.pythons + after.pythons)
    commits = re.findall(r"^commit (\w+)\n(\S+) ?(.*)$", log, re.MULTILINE)
    return [
        Build(
            distribution=after.distribution,
            version=revision[:10],
            kind="commit",
            uploaded=datetime.fromisoformat(date),
            pythons=pythons,
            location=repository,
            revision=revision,
            subject=one_line(subject),
        )
        for revision, date, subject in reversed(commits)
    ]


def export(commit: Build, target: Path, cache: Path) -> str | None:
    """Writes the commit's tree as a tar file and returns a version for it, or None if there is no such commit."""
    with _mirror(commit.location or "", cache, commit) as mirror:
        revision = _commit_of(mirror, commit)
        if revision is None:
            return None
        write_archive(mirror, revision, commit.location or "", target, cache)
        return described_version(mirror, revision) or "0.0.0"


def described_version(repository: Path, revision: str) -> str | None:
    """The nearest tag's version with the number of commits since: `1.2.post5` is five commits after v1.2."""
    described = git(repository, "describe", "--tags", "--long", "--match=*[0-9]*", revision).rsplit("-", 2)
    tagged = _tag_version(described[0])
    return f"{tagged.base_version}.post{described[1]}" if tagged else None


def compare_url(repository: str, a: str, b: str) -> str | None:
    return f"{page}/compare/{a}...{b}" if (page := _web_page(repository)) else None


def commit_url(repository: str, revision: str) -> str | None:
    return f"{page}/commit/{revision}" if (page := _web_page(repository)) else None


def _web_page(repository: str) -> str | None:
    url = without_credentials(repository).rstrip("/").removesuffix(".git")
    return url if url.startswith("https://") else None


@contextlib.contextmanager
def _mirror(repository: str, cache: Path, *wanted: Build) -> Iterator[Path]:
    """The bare copy, fetched if it lacks one of the builds."""
    with bare_copy(cache, repository) as mirror:
        if not all(_commit_of(mirror, build) for build in wanted):
            fetch(mirror, repository, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        yield mirror


def _commit_of(mirror: Path, build: Build) -> str | None:
    """The full hash of the build's commit, found by its revision or its release tag. None if the copy lacks it."""
    if build.revision:
        name = build.revision if _HASH.fullmatch(build.revision) else None
    else:
        name = _release_tag(git(mirror, "tag", "--list").split(), build)
    return (name and git(mirror, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")) or None


def _release_tag(tags: list[str], build: Build) -> str | None:
    matching = [tag for tag in tags if _tag_version(tag) == Version(build.version)]
    # In a repository of several packages, prefer the tag that names this one.
    matching.sort(key=lambda tag: (build.distribution not in canonicalize_name(tag), len(tag)))
    return f"refs/tags/{matching[0]}" if matching else None


def _tag_version(tag: str) -> Version | None:
    """The version in a tag such as v1.2, rel_1_2 or jinja2-1.2, or None."""
    for start in re.finditer(r"(?<![^-_/@=v])\d", tag, re.IGNORECASE):
        with contextlib.suppress(InvalidVersion):
            return Version(re.sub(r"(?<=\d)[_-](?=\d)", ".", tag[start.start() :]))
    return None

"""A repository's commits as Builds. git works on a bare copy: nothing is checked out, and no hook or filter runs."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from reprobot.addresses import without_addresses, without_credentials
from reprobot.cache import folders, records, store
from reprobot.catalog.model import Build
from reprobot.catalog.pythons import PYTHONS
from reprobot.errors import IndexUnreachableError
from reprobot.text import one_line

_FETCH_SECONDS = 900
_HASH = re.compile(r"[0-9a-f]{7,64}")
_SAFE = ("-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "-c", "maintenance.auto=false")


def commits_between(repository: str, before: Build, after: Build, cache: Path) -> list[Build]:
    """The first-parent history that leads to `after`, oldest first, from where it left that of `before`."""
    with _mirror(repository, cache, before, after) as mirror:
        first, last = _find(mirror, before), _find(mirror, after)
        if not (first and last and _git(mirror, "merge-base", first, last)):
            return []
        count = int(_git(mirror, "rev-list", "--first-parent", "--count", f"{first}..{last}") or 0)
        if not count:
            return []
        log = _git(mirror, "rev-list", "--first-parent", f"--max-count={count + 1}", "--format=%cI %s", last)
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
        revision = _find(mirror, commit)
        if revision is None:
            return None
        _git(mirror, "archive", "--format=tar", "--prefix=source/", f"--output={target}", revision, check=True)
        described = _git(mirror, "describe", "--tags", "--long", "--match=*[0-9]*", revision).rsplit("-", 2)
    tagged = _tag_version(described[0])
    return f"{tagged.base_version}.post{described[1]}" if tagged else "0.0.0"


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
    mirror = cache / "repositories" / records.digest(repository)
    with folders.hold(mirror):
        store.build_once(mirror, _initialise)
        if not all(_find(mirror, build) for build in wanted):
            source = str(Path(repository).resolve()) if Path(repository).is_dir() else repository
            references = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
            with store.locked(mirror):
                _git(mirror, "fetch", "--quiet", "--no-recurse-submodules", "--", source, *references, check=True)
                folders.seal(mirror)
        yield mirror


def _initialise(folder: Path) -> None:
    _git(folder, "init", "--quiet", "--bare", "--template=", check=True)
    (folder / "info").mkdir()
    # These outrank the repository's own attributes, which could name a filter or hide files that a build needs.
    (folder / "info/attributes").write_text("* -filter -export-ignore\n")


def _find(mirror: Path, build: Build) -> str | None:
    if build.revision:
        name = build.revision if _HASH.fullmatch(build.revision) else None
    else:
        name = _release_tag(_git(mirror, "tag", "--list").split(), build)
    return (name and _git(mirror, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")) or None


def _release_tag(tags: list[str], build: Build) -> str | None:
    matching = [tag for tag in tags if _tag_version(tag) == Version(build.version)]
    # In a repository of several packages, the tag that names this one.
    matching.sort(key=lambda tag: (build.distribution not in canonicalize_name(tag), len(tag)))
    return f"refs/tags/{matching[0]}" if matching else None


def _tag_version(tag: str) -> Version | None:
    """Reads v1.2, rel_1_2, jinja2-1.2 and the like."""
    for start in re.finditer(r"(?<![^-_/@=v])\d", tag, re.IGNORECASE):
        with contextlib.suppress(InvalidVersion):
            return Version(re.sub(r"(?<=\d)[_-](?=\d)", ".", tag[start.start() :]))
    return None


def _git(mirror: Path, *arguments: str, check: bool = False) -> str:
    """What git prints; nothing if it fails, unless `check` makes that an error."""
    kept = ("GIT_SSL", "GIT_SSH", "GIT_CONFIG")
    variables = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name.startswith(kept)}
    variables |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:file", "LC_ALL": "C"}
    try:
        done = subprocess.run(
            ["git", *_SAFE, f"--git-dir={mirror}", *arguments],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_FETCH_SECONDS,
        )
    except FileNotFoundError:
        raise IndexUnreachableError("Commits cannot be read without git; install it.") from None
    except subprocess.TimeoutExpired:
        raise IndexUnreachableError("The repository did not answer in time.") from None
    if done.returncode and check:
        cause = one_line(without_addresses(done.stderr.decode(errors="replace")))
        if "No space left" in cause:
            raise store.unwritable(mirror.parent, "No space left on device")
        raise IndexUnreachableError(f"The repository cannot be fetched ({cause}).")
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()

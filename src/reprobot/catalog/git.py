"""Runs git so that nothing of a repository's own runs: no hook, filter or file monitor."""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from reprobot.addresses import without_addresses
from reprobot.cache import folders, records, store
from reprobot.errors import IndexUnreachableError
from reprobot.text import one_line

_SECONDS = 900
_SAFE = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")


def git(folder: Path, *arguments: str, check: bool = False) -> str:
    """What git prints for the repository whose `.git` is that folder; nothing if it fails, unless `check` is set."""
    kept = ("GIT_SSL", "GIT_SSH", "GIT_CONFIG")
    variables = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name.startswith(kept)}
    variables |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:file", "LC_ALL": "C"}
    try:
        done = subprocess.run(
            ["git", *(word for setting in _SAFE for word in ("-c", setting)), f"--git-dir={folder}", *arguments],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except FileNotFoundError:
        raise IndexUnreachableError("Commits and checkouts cannot be read without git; install it.") from None
    except subprocess.TimeoutExpired:
        raise IndexUnreachableError("The repository did not answer in time.") from None
    if done.returncode and check:
        cause = one_line(without_addresses(done.stderr.decode(errors="replace")))
        if "No space left" in cause:
            raise store.unwritable(folder.parent, "No space left on device")
        raise IndexUnreachableError(f"The repository cannot be fetched ({cause}).")
    return "" if done.returncode else os.fsdecode(done.stdout).strip("\n")


@contextlib.contextmanager
def bare_copy(cache: Path, *name: str) -> Iterator[Path]:
    """A bare repository in the cache, empty at first, and held against eviction."""
    copy = cache / "repositories" / records.digest(*name)
    with folders.hold(copy):
        yield store.build_once(copy, initialise)


def fetch(copy: Path, repository: str, *references: str, depth: int | None = None) -> None:
    source = str(Path(repository).resolve()) if Path(repository).is_dir() else repository
    options = ["--quiet", "--no-recurse-submodules", *([f"--depth={depth}"] if depth else [])]
    with store.locked(copy):
        git(copy, "fetch", *options, "--", source, *references, check=True)
        folders.seal(copy)


def initialise(folder: Path) -> None:
    """Makes an empty bare repository in the folder."""
    git(folder, "init", "--quiet", "--bare", "--template=", check=True)
    (folder / "info").mkdir()
    # These outrank the repository's own attributes, which could name a filter or hide files that a build needs.
    (folder / "info/attributes").write_text("* -filter -export-ignore\n")

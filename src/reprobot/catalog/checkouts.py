"""A project's folder on this machine, as it is now, less what git ignores."""

import hashlib
import os
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from reprobot.catalog.commits import described_version
from reprobot.catalog.git import git, initialise
from reprobot.errors import UsageError

MOST_FILES = 100_000
LARGEST_TREE = 2_000_000_000
LIMITS = f"the limits are {MOST_FILES:,} files and {LARGEST_TREE // 10**9} GB, less what git ignores"


def is_project(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("pyproject.toml", "setup.py"))


def files_of(folder: Path) -> list[str]:
    """The files that git tracks or would add, by relative path. A link counts as a file, and is never followed."""
    return sorted(
        {name for name in _unignored_files(folder) if (folder / name).parent.resolve().is_relative_to(folder)}
    )


def is_too_large(folder: Path, files: list[str]) -> bool:
    return len(files) > MOST_FILES or sum((folder / name).lstat().st_size for name in files) > LARGEST_TREE


def digest_of(folder: Path, files: list[str]) -> str:
    whole = hashlib.sha256()
    for name in files:
        path = folder / name
        try:
            if path.is_symlink():
                content = os.fsencode(path.readlink())
            else:
                with path.open("rb") as file:
                    content = hashlib.file_digest(file, "sha256").digest()
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
        whole.update(repr((name, path.lstat().st_mode, content)).encode())
    return whole.hexdigest()


def write_archive(folder: Path, files: list[str], target: Path) -> str | None:
    """Writes the files to a tar file, under `source/`. Returns the version that git's tags give, if any."""
    with tarfile.open(target, "w") as archive:
        for name in files:
            archive.add(folder / name, f"source/{name}", recursive=False)
    root = _repository_root(folder)
    return described_version(root / ".git", "HEAD") if root else None


def _repository_root(folder: Path) -> Path | None:
    """The root of the git repository that the folder is part of, or None.

    A project that was merely unpacked inside a repository, which tracks none of its files, is not part of it.
    """
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    is_part = root == folder or (root and _ls_files(root / ".git", root, folder, "--cached"))
    return root if is_part else None


def _unignored_files(folder: Path) -> Iterator[str]:
    """The files that git does not ignore, with those of nested repositories. The folder need not be a repository."""
    with tempfile.TemporaryDirectory() as empty:
        if root := _repository_root(folder):
            names = _ls_files(root / ".git", root, folder, "--cached", "--others")
        else:
            initialise(Path(empty))
            names = _ls_files(Path(empty), folder, folder, "--others")
    for name in names:
        path = folder / name
        if path.is_symlink() or path.is_file():
            yield name
        elif (path / ".git").exists():
            yield from (f"{name.rstrip('/')}/{inner}" for inner in _unignored_files(path))


def _ls_files(repository: Path, root: Path, folder: Path, *kinds: str) -> list[str]:
    place = (f"--work-tree={root}", "-C", str(folder))
    return list(filter(None, git(repository, *place, "ls-files", "-z", "--exclude-standard", *kinds).split("\0")))

import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from reprobot.cache import store
from reprobot.errors import CacheError


def test_an_entry_is_built_once_however_many_ask(tmp_path):
    builds = []
    with ThreadPoolExecutor(8) as pool:
        entries = set(pool.map(lambda _: store.build_once(tmp_path / "entry", builds.append), range(8)))
    assert (len(builds), entries) == (1, {tmp_path / "entry"})


def test_a_killed_build_leaves_no_entry_and_nothing_for_the_next_one(tmp_path):
    code = """
import os, pathlib, sys
from reprobot.cache import store
store.build_once(pathlib.Path(sys.argv[1]), lambda folder: ((folder / "half").touch(), os.kill(os.getpid(), 9)))
"""
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "entry"]).returncode == -9
    assert not (tmp_path / "entry").exists()
    entry = store.build_once(tmp_path / "entry", lambda folder: (folder / "whole").touch())
    assert [path.name for path in entry.iterdir()] == ["whole"]


def test_a_full_disk_is_a_clear_error(tmp_path):
    def fill(folder):
        raise OSError(errno.ENOSPC, "full")

    with pytest.raises(CacheError, match="No space left"):
        store.build_once(tmp_path / "entry", fill)
    assert not any(path.is_dir() for path in tmp_path.iterdir())


def test_a_cache_folder_that_is_a_file_is_a_clear_error(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(CacheError, match="REPROBOT_CACHE_DIR"):
        store.build_once(tmp_path / "cache/kind/entry", print)


def test_making_an_entry_readable_follows_no_link(tmp_path):
    private = tmp_path / "private"
    private.touch(0o600)
    store.build_once(tmp_path / "entry", lambda folder: (folder / "link").symlink_to(private))
    assert private.stat().st_mode & 0o777 == 0o600

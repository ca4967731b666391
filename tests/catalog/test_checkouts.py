import tarfile

import pytest

from reprobot.catalog import checkouts
from tests.support.repository import Repository

FILES = {"setup.py": "", ".gitignore": ".env\nbuild/\n", "demo/a b é.py": "1", "gone.py": ""}


def add_by_hand(folder):
    for name in (".env", "build/old.py", "new.py"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("secret")
    (folder / "gone.py").unlink()


@pytest.mark.parametrize("place", ["root", "subfolder", "no repository", "unpacked in another's ignored folder"])
def test_a_checkout_has_its_uncommitted_changes_and_not_what_git_ignores(tmp_path, place):
    repository = Repository(tmp_path / "repository")
    folder = {"root": repository.path, "no repository": tmp_path / "plain"}.get(place, repository.path / "python")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    repository.commit("Start", {".gitignore": "python/"} if "ignored" in place else None, tag="v2.0")
    add_by_hand(folder)
    files = checkouts.files_of(folder)
    assert files == [".gitignore", "demo/a b é.py", "new.py", "setup.py"]
    version = checkouts.write_archive(folder, files, tmp_path / "archive")
    assert version == ("2.0.post0" if place in ("root", "subfolder") else None)


def test_a_link_is_not_followed_a_nested_repository_is_taken_and_nothing_of_the_repositorys_runs(tmp_path):
    outer = Repository(tmp_path / "outer")
    outer.commit("Start", {"setup.py": ""})
    Repository(outer.path / "vendor").commit("Start", {"inner.c": ""})
    (tmp_path / "secret").write_text("the secret")
    (outer.path / "link").symlink_to(tmp_path / "secret")
    outer.git("config", "core.fsmonitor", f"touch {tmp_path}/ran")
    files = checkouts.files_of(outer.path)
    checkouts.write_archive(outer.path, files, tmp_path / "archive")
    with tarfile.open(tmp_path / "archive") as archive:
        assert archive.getnames() == ["source/link", "source/setup.py", "source/vendor/inner.c"]
    assert b"the secret" not in (tmp_path / "archive").read_bytes()
    assert not (tmp_path / "ran").exists()

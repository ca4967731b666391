import tarfile

import pytest

from reprobot.catalog.commits import commit_url, commits_between, compare_url, export
from reprobot.catalog.model import Build
from reprobot.errors import IndexUnreachableError
from tests.support.repository import Repository


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


def between(repository, before, after):
    ends = [end if isinstance(end, Build) else Build("demo2", end, pythons=("3.11",)) for end in (before, after)]
    return commits_between(str(repository.path), *ends, repository.path.with_name("cache"))


def subjects(commits):
    return [commit.subject for commit in commits]


@pytest.mark.parametrize("tag", ["v{}.{}", "{}.{}.0", "rel_{}_{}", "demo2-{}.{}", "release/{}.{}"])
def test_commits_run_from_tag_to_tag_along_first_parents(repository, tag):
    repository.commit("older")
    repository.commit("first", tag=tag.format(1, 0))
    repository.git("switch", "--quiet", "--create", "topic")
    repository.commit("inside the topic")
    repository.git("switch", "--quiet", "main")
    repository.git("merge", "--quiet", "--no-ff", "--message", "merge", "topic")
    last = repository.commit("last", tag=tag.format(1, 1))
    repository.commit("newer")

    commits = between(repository, "1.0", "1.1")

    assert subjects(commits) == ["first", "merge", "last"]
    assert (commits[-1].revision, commits[-1].kind, commits[-1].pythons) == (last, "commit", ("3.11",))


def test_a_tag_on_a_release_branch_starts_where_the_branch_left(repository):
    repository.commit("branch point", tag="v1.0")
    repository.git("switch", "--quiet", "--create", "maintenance")
    repository.commit("backport", tag="v1.0.1")
    repository.git("switch", "--quiet", "main")
    repository.commit("feature", tag="v1.1")

    assert subjects(between(repository, "1.0.1", "1.1")) == ["branch point", "feature"]


def test_ends_are_found_by_revision_also_after_the_copy_was_made(repository):
    first = Build("demo", "1.dev1", revision=repository.commit("one")[:8])
    assert between(repository, first, "2.0") == []
    second = Build("demo", "1.dev2", revision=repository.commit("two"))

    assert subjects(between(repository, first, second)) == ["one", "two"]
    assert between(repository, second, first) == []
    assert between(repository, first, Build("demo", "1", revision="--all")) == []


def test_an_export_runs_no_filter_and_hides_no_file(repository, tmp_path, monkeypatch):
    config = tmp_path / "gitconfig"
    config.write_text(f'[filter "x"]\nsmudge = touch {tmp_path}/ran\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    repository.commit("one", tag="v1.0")
    repository.commit("two", {".gitattributes": "* filter=x\nsetup.py export-ignore\n", "setup.py": ""})
    commit = Build("demo", "x", "commit", location=str(repository.path), revision=repository.commit("three"))

    assert export(commit, tmp_path / "tree.tar", tmp_path / "cache") == "1.0.post2"
    with tarfile.open(tmp_path / "tree.tar") as tree:
        assert "source/setup.py" in tree.getnames()
    assert not (tmp_path / "ran").exists()


def test_an_unreachable_repository_is_an_error(tmp_path, dead_port):
    with pytest.raises(IndexUnreachableError, match="repository cannot be fetched"):
        commits_between(f"http://127.0.0.1:{dead_port}/r.git", Build("demo", "1"), Build("demo", "2"), tmp_path)


def test_links_are_given_only_for_a_repository_on_the_web():
    assert compare_url("https://token@example.org/o/r.git", "a", "b") == "https://example.org/o/r/compare/a...b"
    assert commit_url("https://example.org/o/r/", "a") == "https://example.org/o/r/commit/a"
    assert commit_url("/srv/r", "a") is None

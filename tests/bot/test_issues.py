import subprocess
import sys

import pytest

from reprobot.bot.github.issues import fetch_issue, is_issue_reference
from reprobot.errors import GitHubError, SourceError
from reprobot.report.posts import Post


@pytest.fixture(autouse=True)
def anonymous(github, monkeypatch, waits):
    monkeypatch.setenv("GITHUB_API_URL", github.url)
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://github.example")


@pytest.mark.parametrize(
    "reference",
    ["acme/widget#1", "https://github.example/acme/widget/issues/1", "https://github.example/acme/widget/issues/1#c-2"],
)
def test_an_issue_is_fetched_without_a_token(github, reference):
    issue = github.open_issue("Body", title="Title")
    assert is_issue_reference(reference)
    assert fetch_issue(reference) == ([Post("# Title\n\nBody", "reporter")], issue.created.date())


@pytest.mark.parametrize("text", ["report.md", "docs/report.md", "-", "#1", "../widget#1", "acme/..#1", "a/b/issues/1"])
def test_a_path_is_no_reference(text):
    assert not is_issue_reference(text)


def test_a_moved_issue_is_followed(github):
    github.add_comment(github.open_issue(None, moved=True), "reporter", "More.")
    assert fetch_issue("acme/widget#1")[0][1].text == "More."


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("acme/widget#1", "deleted"),
        ("acme/widget#2", "pull request"),
        ("acme/widget#3", "no issue"),
        ("https://other.example/acme/widget/issues/1", "set GITHUB_API_URL"),
    ],
)
def test_what_cannot_be_read_is_named(github, reference, cause):
    github.open_issue("", deleted=True)
    github.open_issue("", pull_request=True)
    with pytest.raises(SourceError, match=cause):
        fetch_issue(reference)


def test_a_github_that_does_not_answer_is_one_sentence(monkeypatch, dead_port):
    monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{dead_port}")
    with pytest.raises(GitHubError, match="did not answer"):
        fetch_issue("acme/widget#1")


def test_telling_a_reference_does_not_load_pygithub():
    code = "import sys, reprobot.bot.github.issues; sys.exit('github' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

"""The check on a pull request, and the commands that lead to a fix, with real builds in a real sandbox."""

import pytest

from reprobot.bot.pull_requests.claims import claimed_issues
from tests.support.github import TOKEN
from tests.support.github_bot import BROKEN, REPORT, WORKING, publish_widget, table
from tests.support.index import Index, project_files, wheel_files, zipped


@pytest.fixture
def handle(bot, any_sandbox, monkeypatch):
    with Index() as index:
        publish_widget(index)
        # An extra index, so that pytest can come from the usual one.
        monkeypatch.setenv("UV_INDEX", index.url)
        yield lambda event, *options: bot.handle(event, "--sandbox", any_sandbox.name, *options)


@pytest.fixture
def tracked(handle, github, issue):
    assert handle(github.labelled(issue)) == 0
    return issue


@pytest.fixture
def check(handle, bot, github):
    """Gives the exit code and the job summary."""

    def run(description, base, head, setup=""):
        for name, source in (("base", base), ("head", head)):
            for path, text in project_files("widget", "1.3.dev0", source, setup=setup * (name == "head")).items():
                (bot.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
                (bot.folder / name / path).write_text(text)
        (bot.folder / "summary").write_text("")
        github.log.clear()
        code = handle(github.pull_requested(description), "--base=base", "--head=head")
        assert github.writes == []
        return code, (bot.folder / "summary").read_text().strip()

    return run


def test_a_claim_must_hold_and_a_fix_by_the_way_is_told(check, tracked):
    assert check("Fixes #1", BROKEN, WORKING) == (0, "- #1: base ❌, head ✅ Fixed, as the description says.")
    code, summary = check("Fixes #1", BROKEN, BROKEN)
    assert (code, summary.startswith("- #1: base ❌, head ❌ The description says")) == (1, True)
    assert check("Tidies up. See #1.", BROKEN, BROKEN) == (0, "- #1: base ❌, head ❌")
    assert "Fixed too" in check(None, BROKEN, WORKING)[1]


def test_a_closed_bug_that_is_back_fails_the_check_unless_the_base_has_it_too(check, tracked):
    tracked.state = "closed"
    assert check("", WORKING, BROKEN) == (1, "- #1: base ✅, head ❌ **This bug was fixed, and is back.**")
    assert check("", BROKEN, BROKEN)[0] == 0


def test_a_claim_that_cannot_be_checked_says_why(check, github, tracked):
    github.open_issue(REPORT)
    code, summary = check("Fixes #1, closes #2 and resolves #99", BROKEN, WORKING, "raise ValueError('@everyone')")
    assert code == 0
    first, second, third = summary.splitlines()
    assert first.startswith("- #1: base ❌, head ⛔ Cannot tell: widget head does not build")
    assert "`@everyone`" in first
    assert (second, "is gone" in third) == ("- #2: not run. It has no stored reproduction.", True)


def test_a_pull_requests_setup_cannot_read_the_token(check, bot, tracked):
    (bot.folder / "planted").write_text(TOKEN)
    setup = f"""import glob, os
seen = str(os.environ)
for path in [*glob.glob("/proc/*/environ"), {str(bot.folder / "planted")!r}]:
    try:
        seen += open(path, errors="replace").read()
    except OSError:
        pass
raise ValueError("read it" if {TOKEN[::-1]!r}[::-1] in seen else "found nothing")"""
    assert "ValueError: found nothing" in check("Fixes #1", BROKEN, WORKING, setup)[1]


def test_a_project_can_pass_in_its_own_wheel(handle, bot, github, tracked):
    (bot.folder / "widget-1.3-py3-none-any.whl").write_bytes(zipped(wheel_files("widget", "1.3", WORKING)))
    assert handle(github.pull_requested("Fixes #1"), "--head=*.whl") == 0
    summary = (bot.folder / "summary").read_text()
    assert ("#1: base ❌, head ✅" in summary, "the latest release, 1.2, stands for it" in summary) == (True, True)


def test_no_event_whose_token_can_write_runs_a_pull_request(handle, github):
    assert handle(("pull_request_target", github.pull_requested("")[1]), "--head=.") == 2


@pytest.mark.parametrize(
    ("description", "numbers"),
    [
        ("Fixes #1, fixed: #2 and CLOSES\nacme/Widget#3. **Resolves** GH-4", [1, 2, 3, 4]),
        ("- closes https://github.example/acme/widget/issues/5\r\n- closes #5", [5]),
        ("Fixes acme/other#1, see #2, prefixes #3, fixes #4abc", []),
        ("<!-- Fixes #1 -->\n\nText <!-- closes #2 --> `fixes #3`\n```\nfixes #4\n```", []),
    ],
)
def test_claims_are_read_as_github_reads_them(description, numbers):
    assert claimed_issues(description, "acme/widget") == numbers


@pytest.mark.parametrize("is_tracked", [True, False])
def test_reduce_and_test_reply_and_leave_the_table_alone(handle, github, is_tracked):
    issue = github.open_issue(REPORT.replace("import widget\n", "import os\nimport widget\nprint(os.sep)\n"))
    before = handle(github.labelled(issue)) == 0 and table(issue).body if is_tracked else None
    assert handle(github.commented(issue, "/repro reduce")) == 0
    assert "and passes on 1.0.**\n\n```python\nimport widget\n\nwidget.spin(0)\n```" in issue.comments[-1].body
    assert handle(github.commented(issue, "/repro test")) == 0
    assert "def test_issue_1():" in issue.comments[-1].body
    assert "/acme/widget/issues/1" in issue.comments[-1].body
    assert table(issue).body == before if is_tracked else len(issue.bot_comments) == 2


def test_a_test_that_cannot_be_given_is_told_in_a_reply(handle, github):
    issue = github.open_issue("It does not spin.")
    assert handle(github.commented(issue, "/repro test")) == 0
    assert "must first be seen on a release" in issue.comments[-1].body


def test_a_head_that_passes_is_no_fix_unless_the_base_shows_the_bug(check, tracked):
    code, summary = check("Fixes #1", "", WORKING)
    assert (code, summary.startswith("- #1: base ⚠️, head ✅ Cannot tell: AttributeError")) == (0, True)

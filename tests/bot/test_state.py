import base64
import json
import random
import zlib
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from reprobot.bot.stages.files import load_plan
from reprobot.bot.state.comment import BotComment
from reprobot.bot.state.model import State, approve, decode, encode
from reprobot.investigate.model import Note
from reprobot.render.as_json import findings_as_json
from reprobot.report.model import Program, Report, Step
from tests.support.github import BOT
from tests.support.github_bot import REPORT, found, row, state_of, table, visible

# Written by releases. Never change them: comments like these are on people's issues.
VERSION_1 = Path(__file__).with_name("comment-v1.md").read_text(encoding="utf-8")
VERSION_2 = Path(__file__).with_name("comment-v2.md").read_text(encoding="utf-8")


def line_with(data, version=1):
    return f"<!-- reprobot:state:v{version} {base64.b64encode(zlib.compress(data)).decode()} -->"


def assert_holds(opened, stored, path="state"):
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert name in opened, f"{path}.{name} is lost"
            assert_holds(opened[name], value, f"{path}.{name}")
    elif isinstance(stored, list):
        for index, (item, value) in enumerate(zip(opened, stored, strict=True)):
            assert_holds(item, value, f"{path}[{index}]")
    else:
        assert opened == stored, path


def test_a_version_1_comment_opens_whole():
    stored = json.loads(zlib.decompress(base64.b64decode(VERSION_1.split()[2])))
    state = decode(encode(decode(VERSION_1)))
    findings = state.approved.findings
    opened = json.loads(msgspec.json.encode(state))
    opened["approved"]["findings"] = json.loads(msgspec.json.encode(findings_as_json(findings)))
    old = stored["approved"]["findings"]
    # These have moved.
    seen, signature = findings.program.symptoms[0], old.pop("signature")
    assert [seen.exception, seen.message, seen.signal, seen.line, seen.actual] == list(signature.values())[:5]
    assert_holds(msgspec.to_builtins(findings.program.symptoms[-1]), old["program"].pop("symptom"))
    assert findings.setup.is_light == old.pop("light")
    # These were always empty, or always the same.
    assert (stored["approved"]["report"].pop("symptom"), stored["approved"]["report"].pop("code")) == (None, "runnable")
    assert_holds(opened, stored)


def test_a_version_2_comment_opens_whole():
    stored = json.loads(zlib.decompress(base64.b64decode(VERSION_2.split()[2])))
    assert decode(VERSION_2).approved.findings.baseline.oracle.right
    assert_holds(json.loads(msgspec.json.encode(decode(VERSION_2))), stored)


def test_a_version_1_comment_is_carried_on(bot, github, issue):
    github.add_comment(issue, BOT, VERSION_1)
    (task,) = bot.tasks(github.commented(issue, "/bisect"))
    assert task.programs[0].steps[0].code == "import widget\n\nwidget.spin(0)\n"
    assert len(issue.bot_comments) == 1
    assert state_of(issue).approved == decode(VERSION_1).approved


@given(st.text() | st.just("--> <!-- reprobot:state:v1 x -->\r\n```"))
def test_any_script_is_stored_exactly_and_inertly(code):
    findings = replace(found(), program=Program((Step("python", code),)))
    state = State("acme/widget", 1, approved=approve(Report(), findings))
    line = encode(state)
    assert decode(f"{line}\r\nmore") == state
    assert (line.count("--"), line.count("\n")) == (2, 0)


def test_storing_a_version_1_comments_findings_again_loses_nothing():
    approved = decode(VERSION_1).approved
    assert approved.findings.notes
    assert approve(approved.report, approved.findings) == approved


def test_a_recheck_keeps_the_outputs_packages_and_cross_checks_in_the_comment(bot, github):
    bad = row("1.1", "reproduces", output="the last words", packages={"gadget": "7.7"})
    check = row("1.1", "passes", note=Note("swapped", ("gadget 7.6",)))
    issue = bot.tracked_issue(replace(found(), results=(row("1.0", "passes"), bad), cross_checks=(check,)))
    previous = state_of(issue).approved.findings
    later = replace(previous, latest="1.2", results=(*previous.results, row("1.2", "reproduces")))
    bot.answer(github.scheduled(), later)
    assert all(text in visible(issue) for text in ("1.2 (latest)", "the last words", "gadget==7.7", "with gadget 7.6"))


def test_outputs_are_cut_short_before_the_state_is_refused():
    noise = random.Random(0)
    rows = tuple(row(f"1.{minor}", "reproduces", output=noise.randbytes(1500).hex()) for minor in range(40))
    approved = approve(Report(), replace(found(), results=rows))
    assert decode(encode(State("acme/widget", 1, approved=approved))).approved == approved
    assert approved.findings.results[0].output[1:] == rows[0].output[-399:]


@pytest.mark.parametrize(
    "body",
    [
        "<!-- reprobot:state:v1 !!! -->",
        "<!-- reprobot:state:v1 AAAA -->",
        line_with(b"[]"),
        line_with(b'{"repository": "../..", "issue": 1}'),
        line_with(b'{"repository": "a/b", "issue": 1, "asked": "2026-01-01T00:00:00"}'),
        line_with(b'{"repository": "a/b", "issue": 1' + b" " * 2_000_000 + b"}"),
    ],
    ids=["not base64", "not zlib", "not an object", "not a repository", "no time zone", "too large"],
)
def test_damaged_state_is_no_state(body):
    assert decode(body) is None


@pytest.mark.parametrize(
    ("author", "prefix", "place"),
    [
        ("stranger", "", {}),
        ("owner", "", {}),
        ("other-app[bot]", "", {}),
        (BOT, "You wrote:\n", {}),
        (BOT, "You wrote: ", {}),
        (BOT, "", {"issue": 1}),
        (BOT, "", {"repository": "acme/elsewhere", "repository_id": 2}),
        (BOT, "", {"repository": "acme/elsewhere", "repository_id": None}),
    ],
)
def test_forged_state_is_neither_run_nor_edited(bot, github, author, prefix, place):
    genuine = state_of(bot.tracked_issue())
    target = github.open_issue(REPORT, labels=["reproduced"])
    body = prefix + BotComment(replace(genuine, **{"issue": target.number, **place})).body
    forged = github.add_comment(target, author, body)
    assert [task.issue for task in bot.tasks(github.scheduled())] == [1]
    bot.answer(github.labelled(target), found())
    assert (forged.body, len(target.comments)) == (body, 2)


@pytest.mark.parametrize("has_id", [True, False])
def test_state_outlives_a_renamed_repository_whose_former_name_stops_redirecting(bot, github, monkeypatch, has_id):
    issue = bot.tracked_issue()
    if not has_id:
        table(issue).body = BotComment(replace(state_of(issue), repository_id=None)).body
        github.former_names.add(github.repository)
    github.repository = "acme/gizmo"
    monkeypatch.setenv("GITHUB_REPOSITORY", github.repository)
    bot.plan(github.scheduled())
    github.former_names.clear()
    bot.answer(github.scheduled(), found(("1.2", "reproduces")))
    assert (len(issue.comments), state_of(issue).approved.findings.latest) == (1, "1.2")


@pytest.mark.parametrize("added", ["Good catch!\r\n", "Note: ", "\n"])
def test_tracking_goes_on_after_a_triager_edits_a_line_in_above_the_marker(bot, github, added):
    issue = bot.tracked_issue()
    github.edit_comment(table(issue), added + table(issue).body, "triager")
    bot.answer(github.scheduled(), found(("1.2", "reproduces")))
    assert (len(issue.comments), state_of(issue).approved.findings.latest) == (1, "1.2")


@pytest.mark.parametrize(
    ("change", "editor"),
    [
        (lambda body: f"Quoting:\n{body}", BOT),
        (lambda body: f"```\n{body}", "triager"),
        (lambda body: f"> {body}", "triager"),
        (lambda body: body.replace("v2 ", "v2 AAAA"), "triager"),
    ],
)
def test_tracking_that_cannot_go_on_ends_with_one_word_of_it(bot, github, change, editor):
    issue = bot.tracked_issue()
    github.edit_comment(table(issue), change(table(issue).body), editor)
    assert bot.tasks(github.scheduled()) == bot.tasks(github.scheduled()) == ()
    assert ["have stopped" in body for _, body in issue.notified] == [False, True]
    assert issue.labels == []


def test_a_comment_saved_in_a_browser_keeps_its_state_and_table(bot, github):
    issue = bot.tracked_issue()
    shown = visible(issue).strip()
    issue.comments[0].body = issue.comments[0].body.replace("\n", "\r\n")
    bot.plan(github.commented(issue, "/repro off"))
    assert len(issue.bot_comments) == 1
    assert visible(issue).endswith(shown)


def test_a_newer_releases_comment_is_left_alone(bot, github, issue, capsys):
    github.add_comment(issue, BOT, line_with(b"{}", version=3))
    assert bot.handle(github.labelled(issue)) == 11
    assert github.writes == []
    assert "A newer reprobot" in capsys.readouterr().err


@pytest.mark.parametrize(("account", "settings"), [("a-person", ""), ("my-app[bot]", "account: my-app[bot]")])
def test_another_token_knows_its_own_comment(bot, github, account, settings):
    github.account = account
    bot.configure(settings)
    issue = bot.tracked_issue()
    bot.answer(github.labelled(issue), found())
    assert [comment.author for comment in issue.comments] == [account]


def test_what_only_a_version_1_comments_markdown_holds_outlives_the_first_edit(bot, github, issue):
    old = Path(__file__).with_name("comment-v1-cross-checks.md").read_text(encoding="utf-8")
    github.add_comment(issue, BOT, old)
    issue.labels.append("reproduced")
    folder = bot.plan(github.scheduled())
    previous = load_plan(folder).tasks[0].request.previous
    later = replace(previous, latest="1.2", results=(*previous.results, row("1.2", "reproduces")))
    assert bot.finish(folder, later) == 0
    assert "1.2 (latest)" in visible(issue)
    for title in ("What was matched", "Cross-checks", "Installed packages"):
        section = old.partition(f"<summary>{title}")[2].partition("</details>")[0]
        assert section.count("\n") > 5
        assert section in visible(issue)

import base64
import json
import zlib
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from reprobot.bot.state.comment import BotComment
from reprobot.bot.state.model import State, approve, decode, encode
from reprobot.investigate.model import Row
from reprobot.render.as_json import findings_as_json
from reprobot.report.model import Program, Report, Step
from tests.support.github import BOT
from tests.support.github_bot import REPORT, found, state_of, visible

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


def test_output_and_installed_packages_are_not_stored():
    row = Row("1.1", "3.11", "cpu", "reproduces", output="long", packages={"a": "1"})
    stored = approve(Report(), replace(found(), results=(row,), cross_checks=(row,))).findings
    assert (stored.results, stored.cross_checks) == ((Row("1.1", "3.11", "cpu", "reproduces"),), ())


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
        (BOT, "", {"issue": 1}),
        (BOT, "", {"repository": "acme/elsewhere"}),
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


def test_state_outlives_a_renamed_repository(bot, github, monkeypatch):
    issue = bot.tracked_issue()
    github.former_names.add(github.repository)
    github.repository = "acme/gizmo"
    monkeypatch.setenv("GITHUB_REPOSITORY", github.repository)
    bot.answer(github.scheduled(), found(("1.2", "reproduces")))
    assert (len(issue.comments), state_of(issue).approved.findings.latest) == (1, "1.2")


def test_a_comment_saved_in_a_browser_keeps_its_state_and_table(bot, github):
    issue = bot.tracked_issue()
    table = visible(issue).strip()
    issue.comments[0].body = issue.comments[0].body.replace("\n", "\r\n")
    bot.plan(github.commented(issue, "/bisect"))
    assert len(issue.bot_comments) == 1
    assert visible(issue).endswith(table)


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

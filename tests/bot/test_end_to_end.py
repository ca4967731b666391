"""Events through all three stages, with real wheels in a real sandbox."""

import re
import signal
import subprocess
import sys
import time
import uuid
from contextlib import closing
from pathlib import Path

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options as Render

from reprobot import cli
from reprobot.bot.state.comment import BotComment
from reprobot.bot.state.model import State
from reprobot.sandbox import engine
from tests.support.github import BOT
from tests.support.github_bot import BROKEN, REPORT, WORKING, notices, publish_widget, release, state_of, table, visible
from tests.support.index import Index


@pytest.fixture
def index(monkeypatch):
    with Index() as served:
        publish_widget(served)
        served.point_at(monkeypatch)
        yield served


@pytest.fixture
def handle(bot, index, any_sandbox):
    return lambda event: bot.handle(event, "--sandbox", any_sandbox.name)


def outcomes(issue):
    return {row.version: row.outcome for row in state_of(issue).approved.findings.results}


def test_a_bug_is_followed_from_its_label_to_its_fix_and_its_return(handle, github, index, issue):
    assert handle(github.labelled(issue)) == 0
    assert "a regression from 1.0" in visible(issue)
    assert issue.labels == ["reproduced", "regression"]

    github.log.clear()
    assert handle(github.scheduled()) == 0
    assert github.writes == []

    release(index, "1.3", BROKEN)
    assert handle(github.scheduled()) == 0
    assert (outcomes(issue)["1.3"], len(issue.comments)) == ("reproduces", 1)

    release(index, "1.4", WORKING)
    release(index, "1.5", WORKING)
    assert handle(github.scheduled()) == 0
    assert "Fixed in 1.4" in issue.comments[1].body
    assert "fixed-in-latest" in issue.labels

    release(index, "1.6", BROKEN)
    assert handle(github.scheduled()) == handle(github.scheduled()) == 0
    assert len(issue.comments) == 3
    assert "1.6" in issue.comments[2].body
    assert "fixed-in-latest" not in issue.labels


def test_a_question_a_reply_a_table_and_one_notice_of_the_fix(handle, bot, github, index):
    bot.configure("follow-ups: true")
    issue = github.open_issue("It does not spin.")
    assert handle(github.labelled(issue)) == 0
    assert handle(github.commented(issue, REPORT.replace("spin(0)", "spin(0.0)"), "stranger")) == 0
    ((people, question),) = issue.notified
    assert (people, "Could you add a short Python script" in question) == ({"reporter"}, True)

    assert handle(github.commented(issue, REPORT, "reporter")) == 0
    assert (issue.comments[-1], len(issue.notified)) == (table(issue), 2)
    assert "a regression from 1.0" in issue.notified[1][1]
    assert "widget.spin(0)\n" in visible(issue)
    assert issue.labels == ["reproduced", "regression"]

    release(index, "1.3", WORKING)
    for _ in range(11):
        assert handle(github.scheduled()) == 0
    (people, notice), *later = issue.notified[2:]
    assert ("reporter" in people, later) == (True, [])
    assert "**Fixed in 1.3.** Upgrade to 1.3 or later; this can be closed." in notice


def test_a_comment_of_release_0_1_0_is_rechecked_and_bisected_with_nothing_lost(handle, github, index, issue):
    old = Path(__file__).with_name("comment-v1-whole.md").read_text(encoding="utf-8")
    github.add_comment(issue, BOT, old)
    issue.labels += ["reproduced", "regression"]
    release(index, "1.3", WORKING)
    assert handle(github.scheduled()) == 0
    assert ("Fixed in 1.3" in notices(issue)[0], "fixed-in-latest" in issue.labels) == (True, True)
    blocks = re.findall(r"(?s)```(?:python|text)\n.*?```", old)
    assert len(blocks) >= 3
    assert [block for block in blocks if block not in visible(issue)] == []
    assert handle(github.commented(issue, "/bisect")) == 0
    findings = state_of(issue).approved.findings
    assert (findings.last_good, findings.first_bad, findings.first_fixed) == ("1.0", "1.1", "1.3")


def test_bisect_finds_the_change_in_its_range(handle, github, issue):
    assert handle(github.commented(issue, "/bisect 0.9..1.2")) == 0
    findings = state_of(issue).approved.findings
    assert (findings.last_good, findings.first_bad) == ("1.0", "1.1")


def test_a_version_that_does_not_exist_is_answered_in_the_comment(handle, github, issue):
    assert handle(github.commented(issue, "/bisect 7.0..8.0")) == 0
    assert "gave no answer" in visible(issue)
    assert "7.0" in visible(issue)


def test_an_index_that_is_down_fails_the_job_and_keeps_the_label(handle, github, index, issue):
    index.faults["widget"] = 503
    assert handle(github.labelled(issue)) == 7
    assert "gave no answer" in visible(issue)
    assert issue.labels == ["needs-repro"]


def test_a_report_with_no_code_keeps_its_label(handle, github):
    issue = github.open_issue("It does not spin.")
    assert handle(github.labelled(issue)) == 0
    assert state_of(issue).approved.findings.status == "not-runnable"
    assert issue.labels == ["needs-repro"]


def test_the_run_stage_needs_no_token_and_asks_for_the_gpu_runner(bot, github, index, any_sandbox, monkeypatch):
    bot.configure("gpu-runner: big-gpu")
    issue = github.open_issue(REPORT.replace("spin(0)", "spin(1)") + "\nGPU model and memory: Tesla T4\n")
    folder = bot.plan(github.labelled(issue))
    github.log.clear()
    with monkeypatch.context() as patch:
        patch.delenv("GITHUB_TOKEN")
        assert bot.stage("run", folder, "--shard", "1", "--sandbox", any_sandbox.name) == 0
        assert bot.outputs["gpu"] == "true"
        assert bot.stage("run", folder, "--shard", "gpu", "--sandbox", any_sandbox.name) == 0
    assert github.log == []
    assert bot.stage("publish", folder) == 0
    assert {row.device for row in state_of(issue).approved.findings.results} == {"cpu", "gpu"}


def test_what_a_snippet_prints_stays_text(handle, bot, github, capfd):
    forged = BotComment(State(github.repository, 1, paused=True)).body
    lines = [forged, "```", "````", "</details><img src=x>", "@everyone #7", "::error::x", "##[error]x", "status=x"]
    hostile = "\n".join(lines)
    script = f"import widget\nprint({hostile!r})\ntry:\n    widget.spin(0)\nexcept ValueError:\n"
    script += f"    raise ValueError('cannot spin at zero speed ' + {hostile!r})\n"
    issue = github.open_issue(REPORT)
    assert handle(github.commented(issue, f"/repro\n~~~~~python\n{script}~~~~~")) == 0

    assert (state_of(issue).approved.findings.status, state_of(issue).paused) == ("reproduced", False)
    for markdown in (visible(issue), (bot.folder / "summary").read_text()):
        html = cmarkgfm.github_flavored_markdown_to_html(markdown, options=Render.CMARK_OPT_UNSAFE)
        live = re.sub(r"(?s)<code[^>]*>.*?</code>", "", html)
        assert "@everyone" in html
        assert not re.search("<img|@everyone|#7|<!--", live)
        assert live.count("<details>") == live.count("</details>")
    assert bot.outputs["status"] == "reproduced"
    assert not re.search(r"(?m)^\s*::|##\[", "\n".join(capfd.readouterr()))


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_step_says_so_in_the_comment(bot, github, index, any_sandbox, sent):
    issue = github.open_issue(REPORT.replace("import widget\n", "import time\nimport widget\ntime.sleep(100)\n"))
    bot.receive(github.labelled(issue))
    command = [sys.executable, "-m", "reprobot", "action", "--sandbox", any_sandbox.name]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "running in" in line)
        assert issue.reactions == ["eyes"]
        process.send_signal(sent)
        process.communicate(timeout=60)
    assert process.returncode == 130
    assert "cancelled" in visible(issue)
    assert len(issue.comments) == 1


@pytest.mark.parametrize("has_an_answer", [False, True])
def test_a_cancelled_search_gives_its_table_unless_there_is_an_earlier_one(
    bot, github, index, any_sandbox, has_an_answer
):
    release(index, "1.3", "import time\ndef spin(speed):\n    time.sleep(100)\n")
    issue = bot.tracked_issue() if has_an_answer else github.open_issue(REPORT)
    before = state_of(issue).approved if has_an_answer else None
    bot.receive(github.commented(issue, "/repro", "owner"))
    command = [sys.executable, "-m", "reprobot", "action", "--sandbox", any_sandbox.name]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "so far: Reproduced on 1.1" in line)
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)
    if has_an_answer:
        assert state_of(issue).approved == before and "cancelled" in visible(issue)
    else:
        assert "Reproduced on 1.1" in visible(issue) and "stopped before it had finished" in visible(issue)


def test_a_shard_starts_nothing_after_its_time_is_up(bot, github, index, any_sandbox, clock):
    issues = [bot.tracked_issue(), bot.tracked_issue()]
    folder = bot.plan(github.scheduled())
    clock.monotonic = iter([0, 44 * 60, 46 * 60]).__next__
    assert bot.stage("run", folder, "--sandbox", any_sandbox.name) == 0
    clock.monotonic = time.monotonic
    assert bot.stage("publish", folder) == 0
    assert sorted(state_of(issue).approved.findings.latest for issue in issues) == ["1.1", "1.2"]


def test_cleanup_removes_the_containers_of_its_own_run_only(docker_sandbox, base_image, monkeypatch):
    labels = [f"test-{uuid.uuid4().hex}" for _ in range(2)]
    with closing(engine.connect()) as api:
        created = [api.create_container(base_image, "true", labels={engine.LABEL: label})["Id"] for label in labels]
        monkeypatch.setenv("REPROBOT_RUN_LABEL", labels[0])
        assert cli.main(["action", "--stage", "cleanup"]) == 0
        left = {container["Id"] for container in api.containers(all=True)} & set(created)
        for container in left:
            api.remove_container(container)
    assert left == {created[1]}


def test_a_name_that_the_run_stage_looked_up_is_stored_with_the_script(handle, github, index, issue):
    issue.body = "widget 1.1\n\n```python\nimport widget\nassert spin() == 2\n```"
    for version, turns in (("1.0", 2), ("1.1", 3), ("1.2", 3)):
        release(index, version, f"def spin():\n    return {turns}\n")

    assert handle(github.labelled(issue)) == 0

    assert issue.labels == ["reproduced", "regression"]
    assert "from widget import spin" in state_of(issue).approved.findings.program.steps[0].code

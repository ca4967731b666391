import json
import random

import pytest
from msgspec.structs import replace

from reprobot.bot.stages.files import add_result, load_plan
from reprobot.bot.stages.model import Result
from reprobot.bot.stages.run import shard_tasks
from reprobot.investigate.model import Narrowing, Point, Row
from reprobot.report.model import Program, Step
from tests.support.github_bot import REPORT, found, no_code, not_found, state_of, visible

NOT_RUNNABLE = no_code()


def test_the_findings_come_as_one_comment_with_labels(bot, github, issue):
    bot.answer(github.labelled(issue), found(("1.2", "passes")))
    assert len(issue.comments) == 1
    assert "a regression from 1.0" in visible(issue)
    assert issue.labels == ["reproduced", "regression", "fixed-in-latest"]
    assert issue.state == "open"


def test_outputs_and_the_summary_carry_the_findings(bot, github, issue):
    bot.answer(github.labelled(issue), found(("1.2", "passes")))
    outputs = [bot.outputs[name] for name in ("issue", "status", "last-good", "first-bad", "first-fixed")]
    assert outputs == ["1", "reproduced", "1.0", "1.1", "1.2"]
    assert json.loads(bot.outputs["findings"])[0]["headline"] == bot.outputs["headline"]
    assert "a regression from 1.0" in (bot.folder / "summary").read_text()


def test_a_second_run_leaves_one_comment_and_takes_back_only_its_own_labels(bot, github):
    issue = bot.tracked_issue()
    github.add_label(issue, "fixed-in-latest", "owner")
    bot.answer(github.labelled(issue), not_found())
    assert len(issue.comments) == 1
    assert issue.labels == ["fixed-in-latest"]


def test_labels_can_be_renamed_or_turned_off(bot, github, issue):
    bot.configure("labels: {trigger: 'status: run/it?', reproduced: confirmed, regression: null}")
    bot.answer(github.labelled(issue, label="status: run/it?"), found())
    assert issue.labels == ["confirmed"]


@pytest.mark.parametrize(
    "findings", [NOT_RUNNABLE, replace(not_found(), results=(Row("1.1", None, "cpu", "untestable"),))]
)
def test_the_label_stays_while_the_report_cannot_be_run(bot, github, issue, findings):
    bot.answer(github.labelled(issue), findings)
    assert issue.labels == ["needs-repro"]


@pytest.mark.parametrize(
    ("command", "findings"),
    [
        ("/bisect 0.1..0.9", not_found(mode="bisect")),
        ("/repro --versions 1.0", not_found(mode="versions")),
        ("/repro", NOT_RUNNABLE),
    ],
)
def test_a_partial_or_impossible_run_does_not_end_the_tracking(bot, github, command, findings):
    issue = bot.tracked_issue()
    before = state_of(issue).approved
    bot.answer(github.commented(issue, command), findings)
    assert state_of(issue).approved == before
    assert issue.labels == ["reproduced", "regression"]
    assert "a regression from 1.0" in visible(issue).partition("Earlier findings")[2]


def test_the_commit_that_a_bisection_found_is_kept(bot, github):
    issue = bot.tracked_issue(found(("1.2", "reproduces")))
    commit = Narrowing("commit", "widget", Point("aaaaaaa", "passes"), Point("bbbbbbb", "reproduces"))
    bisected = replace(found(), mode="bisect", boundaries=(replace(found().boundaries[0], narrowings=(commit,)),))
    bot.answer(github.commented(issue, "/bisect 1.0..1.1"), bisected)
    kept = state_of(issue).approved.findings
    assert (kept.latest, kept.boundaries[0].narrowings) == ("1.2", (commit,))


def test_a_result_cannot_bring_its_own_script(bot, github, issue):
    folder = bot.plan(github.labelled(issue))
    planted = Program((Step("python", "print('planted')"),))
    add_result(folder, "1", Result(issue.number, replace(found(), program=planted), 0))
    assert bot.stage("publish", folder) == 0
    assert state_of(issue).approved.findings.program == load_plan(folder).tasks[0].programs[0]
    assert "planted" not in visible(issue)


@pytest.mark.parametrize(
    ("shard", "result"),
    [
        ("1", Result(2, found(), 0)),
        ("1", Result(1, found(), 7)),
        ("1", Result(1, found(), -1)),
        ("1", Result(1, found(), None)),
        ("1", Result(1, replace(found(), package="other"), 0)),
        ("1", Result(1, replace(found(), package="Widget"), 0)),
        ("2", Result(1, found(), 0)),
        ("gpu", Result(1, found(), 0)),
    ],
)
def test_a_result_that_the_plan_did_not_ask_for_is_dropped(bot, github, issue, shard, result):
    bystander = github.open_issue(REPORT)
    folder = bot.plan(github.labelled(issue))
    add_result(folder, shard, result)
    assert bot.stage("publish", folder) == 0
    assert "gave no answer" in visible(issue)
    assert (state_of(issue).approved, issue.labels, bystander.comments) == (None, ["needs-repro"], [])


@pytest.mark.parametrize(("status", "program"), [("not-runnable", None), ("not-reproduced", 0)])
def test_a_rechecks_result_can_neither_end_the_tracking_nor_drop_the_script(bot, github, status, program):
    issue = bot.tracked_issue()
    before = issue.comments[0].body
    folder = bot.plan(github.scheduled())
    add_result(folder, "1", Result(issue.number, replace(found(("1.2", "reproduces")), status=status), program))
    assert bot.stage("publish", folder) == 0
    assert (issue.comments[0].body, issue.labels) == (before, ["reproduced", "regression"])


@pytest.mark.parametrize("line", [b"{", b"\xff\xfe", b'{"issue": 1, "findings": 3}', b'{"x":' + b"[" * 100_000])
def test_a_line_that_is_no_result_spoils_no_other(bot, github, issue, line):
    folder = bot.plan(github.labelled(issue))
    (folder / "results").mkdir()
    (folder / "results/shard-1.jsonl").write_bytes(line + b"\n")
    assert bot.finish(folder, found()) == 0
    assert "reproduced" in issue.labels


def test_findings_too_large_to_store_leave_the_earlier_ones(bot, github):
    issue = bot.tracked_issue()
    before = state_of(issue).approved
    bot.answer(
        github.commented(issue, "/repro"), replace(found(), stored_match=random.Random(0).randbytes(50_000).hex())
    )
    assert "too long to store" in visible(issue)
    assert state_of(issue).approved == before


def test_a_plan_that_was_changed_on_the_way_is_refused(bot, github, issue, capsys):
    folder = bot.plan(github.labelled(issue))
    path = folder / "plan.json"
    path.write_text(path.read_text().replace("spin(0)", "spin(1)"))
    assert bot.stage("publish", folder, "--plan-digest", bot.outputs["plan-digest"]) == 3
    assert "not the file that the plan stage wrote" in capsys.readouterr().err


def test_a_gpu_command_goes_to_the_runner_in_the_settings(bot, github, issue):
    assert bot.tasks(github.commented(issue, "/repro --gpu"))[0].shard == "1"
    assert bot.outputs["gpu"] == ""
    bot.configure("gpu-runner: big-gpu")
    assert bot.tasks(github.commented(issue, "/repro --gpu"))[0].shard == "gpu"
    assert [bot.outputs[name] for name in ("shards", "gpu", "gpu-runner")] == ["[]", "true", "big-gpu"]


@pytest.fixture
def needing_gpu(bot, github, issue):
    bot.configure("gpu-runner: big-gpu")
    folder = bot.plan(github.labelled(issue))
    add_result(folder, "1", Result(issue.number, not_found(needs_gpu=True), 0))
    return folder


def test_a_report_that_needs_a_gpu_goes_on_to_that_runner_and_is_rechecked_there(bot, github, issue, needing_gpu):
    (task,) = shard_tasks(load_plan(needing_gpu), needing_gpu, "gpu")
    assert task.request.options.gpu
    add_result(needing_gpu, "gpu", Result(issue.number, found(), 0))
    assert bot.stage("publish", needing_gpu) == 0
    assert "reproduced" in issue.labels
    assert bot.tasks(github.scheduled())[0].shard == "gpu"


def test_when_the_gpu_runner_fails_the_cpus_findings_stand(bot, issue, needing_gpu):
    assert bot.stage("publish", needing_gpu) == 0
    assert "from the CPU alone" in visible(issue)
    assert state_of(issue).approved.findings.status == "not-reproduced"

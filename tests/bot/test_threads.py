"""Which posts are run, the reporter's follow-ups, and the maintainer's last word."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from reprobot.bot.stages.files import add_result, load_plan
from reprobot.bot.stages.model import Result
from reprobot.bot.stages.run import shard_tasks
from reprobot.report.model import Obstacle
from tests.support.github_bot import REPORT, found, no_code, not_found, row, state_of, visible

UNJUDGED = replace(not_found(), status="unjudged", reported="1.1", results=(row("1.1", "unjudged"),))
SOON = datetime.now(UTC) + timedelta(hours=1)


def script(speed):
    return REPORT.replace("spin(0)", f"spin({speed})")


def speeds(tasks):
    (task,) = tasks
    return [program.steps[0].code.rpartition("spin(")[2].strip(")\n") for program in task.programs]


@pytest.fixture
def bare(github):
    return github.open_issue("It does not spin.")


@pytest.fixture
def waiting(bot, github, bare):
    bot.configure("follow-ups: true\ngpu-runner: big-gpu")
    bot.answer(github.labelled(bare), no_code())
    return bare


@pytest.mark.parametrize(("author", "read"), [("reporter", ["7"]), ("triager", ["7"]), ("stranger", [])])
def test_a_script_comes_from_the_reporters_or_a_maintainers_post(bot, github, bare, author, read):
    github.add_comment(bare, author, script(7))
    assert speeds(bot.tasks(github.labelled(bare))) == read


def test_from_takes_anyones_post_and_the_comment_says_which(bot, github, issue):
    post = github.add_comment(issue, "stranger", script(7))
    folder = bot.plan(github.commented(issue, f"/repro --from https://example.com/a/b/issues/1#issuecomment-{post.id}"))
    assert speeds(load_plan(folder).tasks) == ["7"]
    assert bot.finish(folder, found()) == 0
    assert f"script comes from [this reply](#issuecomment-{post.id}) by `stranger`" in visible(issue)


@pytest.mark.parametrize("ask", ["label", "command", "missed label"])
def test_posts_that_came_or_changed_after_the_approval_are_not_run(bot, github, bare, ask):
    kept, swapped = (github.add_comment(bare, "reporter", script(speed)) for speed in (1, 2))
    kept.created = kept.updated = swapped.created = datetime.now(UTC) - timedelta(minutes=5)
    event = github.commented(bare, "/repro") if ask == "command" else github.labelled(bare)
    github.edit_comment(swapped, script(3), "reporter", SOON)
    late = github.add_comment(bare, "reporter", script(4))
    if ask == "missed label":
        event, late.created, late.updated = github.scheduled(), SOON, SOON
    assert speeds(bot.tasks(event)) == ["1"]


def test_from_refuses_a_post_that_was_edited_after_the_command(bot, github, issue):
    post = github.add_comment(issue, "stranger", script(7))
    event = github.commented(issue, f"/repro --from #issuecomment-{post.id}")
    github.edit_comment(post, script(8), "stranger", SOON)
    assert bot.tasks(event) == ()
    assert "was edited after the command" in visible(issue)


def test_without_the_setting_a_reply_starts_nothing_and_no_label_goes_on(bot, github, bare):
    bot.answer(github.labelled(bare), no_code())
    assert bare.labels == ["needs-repro"]
    assert "a maintainer can comment `/repro`" in visible(bare)
    github.add_label(bare, "needs-info", "triager")
    assert bot.tasks(github.commented(bare, REPORT, "reporter")) == ()


@pytest.mark.parametrize("how", ["reply", "reply with a command", "edit", "edited reply"])
def test_the_reporters_reply_or_edit_runs_again(bot, github, waiting, how):
    assert waiting.labels == ["needs-repro", "needs-info"]
    assert "it will be run again" in visible(waiting)
    if how == "edited reply":
        event = github.comment_edited(waiting, github.add_comment(waiting, "reporter", "One moment."), REPORT)
    elif how == "edit":
        event = github.edited(waiting, REPORT)
    else:
        event = github.commented(waiting, REPORT if how == "reply" else f"/repro --gpu\n\n{REPORT}", "reporter")
    folder = bot.plan(event)
    assert (speeds(load_plan(folder).tasks), load_plan(folder).shards) == (["0"], ["1"])
    assert bot.finish(folder, found()) == 0
    assert waiting.labels == ["reproduced", "regression"]


def test_nobody_elses_post_or_edit_is_a_follow_up(bot, github, waiting):
    post = github.add_comment(waiting, "stranger", "Me too.")
    github.log.clear()
    for event in (
        github.commented(waiting, REPORT, "stranger"),
        github.comment_edited(waiting, post, REPORT, "reporter"),
        github.edited(waiting, REPORT, "owner"),
    ):
        assert bot.tasks(event) == ()
    assert github.writes == []


def test_a_label_that_the_bot_did_not_ask_with_lets_nothing_run(bot, github, bare):
    bot.configure("follow-ups: true")
    github.add_label(bare, "needs-info", "reporter")
    assert bot.tasks(github.commented(bare, REPORT, "reporter")) == ()


def test_follow_ups_end_after_three_even_if_none_has_finished_and_a_triager_renews_them(bot, github, waiting):
    assert bot.tasks(github.commented(waiting, "Thanks, I will look.", "reporter")) == ()
    folders = [bot.plan(github.edited(waiting, script(speed))) for speed in range(5)]
    assert [len(load_plan(folder).tasks) for folder in folders] == [1, 1, 1, 0, 0]
    assert bot.finish(folders[2], replace(no_code(), obstacles=(Obstacle("undefined-names", ("x",)),))) == 0
    assert "a maintainer can comment `/repro`" in visible(waiting)
    bot.answer(github.commented(waiting, "/repro"), UNJUDGED)
    assert speeds(bot.tasks(github.edited(waiting, script(9)))) == ["9"]


def test_a_follow_up_never_reaches_the_gpu_runner(bot, github, waiting):
    bot.answer(github.commented(waiting, "/repro --gpu --with gadget"), no_code())
    folder = bot.plan(github.commented(waiting, REPORT, "reporter"))
    add_result(folder, "1", Result(waiting.number, not_found(needs_gpu=True), 0))
    plan = load_plan(folder)
    assert (plan.tasks[0].request.options.requirements, shard_tasks(plan, folder, "gpu")) == (("gadget",), [])


def test_off_ends_the_follow_ups(bot, github, waiting):
    bot.plan(github.commented(waiting, "/repro off"))
    assert bot.tasks(github.commented(waiting, REPORT, "reporter")) == ()


def test_a_report_on_another_subject_asks_for_nothing(bot, github, bare):
    bot.configure("follow-ups: true")
    bot.answer(github.labelled(bare), replace(no_code(), obstacles=(Obstacle("build"),)))
    assert "needs-info" not in bare.labels


def test_confirm_and_same_are_about_the_run_that_the_comment_shows(bot, github, issue):
    bot.answer(github.commented(issue, "/repro --env TZ=Asia/Tokyo"), UNJUDGED)
    github.edit(issue, script(7))
    bot.answer(github.commented(issue, "/repro confirm"), found())
    bot.answer(github.commented(issue, "/repro same 1.2"), found())
    bot.answer(github.commented(issue, "/repro same 1.3"), found())
    findings = state_of(issue).approved.findings
    assert (findings.options.confirm, findings.options.same) == (True, ("1.2", "1.3"))
    assert (findings.program.variables, "spin(0)" in findings.program.steps[0].code) == ({"TZ": "Asia/Tokyo"}, True)
    assert "--env TZ=Asia/Tokyo --same 1.2,1.3 --confirm" in visible(issue)

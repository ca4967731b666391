"""No fault duplicates a comment, loses stored state or stops the other issues."""

from datetime import UTC, datetime, timedelta

import pytest

from reprobot.bot.github.api import Unanswered, api_from_environment
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.stages import run
from reprobot.bot.stages.files import add_result
from reprobot.bot.stages.model import Result
from reprobot.bot.state.comment import BotComment, find_bot_comment
from reprobot.bot.state.model import Running, State
from tests.support.github import BOT, rate_limit
from tests.support.github_bot import found, not_found, notices, state_of, visible

CREATE = r"POST .*/issues/\d+/comments"
FIXED = found(("1.2", "passes"))
SECONDARY = "You have exceeded a secondary rate limit."


def assert_answered(issue):
    assert len(issue.bot_comments) == 1
    assert "a regression from 1.0" in visible(issue)


@pytest.mark.parametrize("request_", ["GET .*/comments", CREATE])
@pytest.mark.parametrize(
    ("status", "details", "wait"),
    [
        (403, {"message": SECONDARY, "headers": {"Retry-After": "17"}}, 17),
        (403, {"message": SECONDARY}, 60),
        (429, {"message": "Too many requests"}, 60),
    ],
)
def test_a_rate_limit_is_waited_out(bot, github, issue, waits, request_, status, details, wait):
    github.fail(request_, status, times=2, **details)
    bot.answer(github.labelled(issue), found())
    assert waits == [wait, 2 * wait]
    assert_answered(issue)


def test_the_hourly_limit_is_waited_out_until_its_reset(bot, github, issue, waits):
    github.fail(CREATE, 403, **rate_limit(3000))
    bot.answer(github.labelled(issue), found())
    assert waits == [pytest.approx(3000, abs=20)]
    assert_answered(issue)


def test_one_step_waits_out_the_hourly_limit_too(bot, github, issue, waits, monkeypatch):
    def run_tasks(plan, tasks, folder, *_):
        add_result(folder, "1", Result(tasks[0].issue, found(), 0))
        return 0

    monkeypatch.setattr(run, "run_tasks", run_tasks)
    github.fail(CREATE, 403, **rate_limit(3000))
    assert bot.handle(github.labelled(issue)) == 0
    assert waits == [pytest.approx(3000, abs=20)]
    assert_answered(issue)


def test_an_error_while_a_renamed_repository_is_looked_up_does_not_hide_the_comment(bot, github, monkeypatch):
    issue = bot.tracked_issue()
    github.repository = "acme/gizmo"
    monkeypatch.setenv("GITHUB_REPOSITORY", github.repository)
    github.fail("GET /repos/acme/gizmo$", 502, times=4)
    tracker = Tracker(api_from_environment(), github.repository)
    with pytest.raises(Unanswered):
        find_bot_comment(tracker, issue.number)
    assert find_bot_comment(tracker, issue.number).comment_id == issue.comments[0].id


def test_a_limit_that_lasts_ends_the_requests_and_the_next_run_catches_up(bot, github, waits):
    issues = [bot.tracked_issue() for _ in range(3)]
    folder = bot.plan(github.scheduled())
    github.fail("", 403, **rate_limit(3000))
    github.log.clear()
    assert bot.finish(folder, FIXED) == 0
    assert (len(github.log), waits) == (1, [])
    bot.answer(github.scheduled(), FIXED)
    assert [len(issue.comments) for issue in issues] == [2, 2, 2]


def test_writes_are_a_second_apart_by_default(bot, github, issue, waits):
    (bot.folder / ".github/reprobot.yml").unlink()
    bot.plan(github.commented(issue, "/repro --nonsense"))
    assert len(github.writes) == 2
    assert len(waits) == 1


@pytest.mark.parametrize("request_", ["GET .*/permission", "GET .*/comments", CREATE, "POST .*/labels"])
@pytest.mark.parametrize("status", [502, None])
@pytest.mark.parametrize("lost", [False, True])
def test_a_server_error_or_a_lost_reply_leaves_one_comment(bot, github, issue, request_, status, lost):
    github.fail(request_, status, lost=lost, times=2)
    bot.answer(github.labelled(issue), found())
    assert_answered(issue)
    assert issue.labels == ["reproduced", "regression"]
    assert not any(request.startswith("DELETE") and "/comments/" in request for request in github.log)


@pytest.mark.parametrize("fault", ["DELETE", "PATCH"])
def test_a_table_that_is_deleted_or_not_removed_during_a_run_leaves_one(bot, github, fault):
    issue = bot.tracked_issue()
    if fault == "DELETE":
        github.fail("DELETE .*/comments/", 500, times=4)
    else:
        github.fail("PATCH", before=issue.comments.clear)
    bot.answer(github.labelled(issue), FIXED if fault == "DELETE" else found())
    assert_answered(issue)


def test_reactions_and_labels_that_fail_do_not_stop_the_comment(bot, github, issue):
    github.fail("/reactions|/labels", 403, times=99)
    bot.answer(github.commented(issue, "/repro"), found())
    assert_answered(issue)


def test_labels_that_failed_are_put_on_by_the_next_scheduled_run(bot, github, issue):
    github.fail(r"POST .*/\d+/labels", 422)
    bot.answer(github.labelled(issue), found())
    assert issue.labels == ["needs-repro"]
    bot.plan(github.scheduled())
    assert issue.labels == ["reproduced", "regression"]


def test_a_notice_whose_reply_is_lost_is_posted_once(bot, github):
    issue = bot.tracked_issue()
    github.fail(CREATE, lost=True)
    bot.answer(github.scheduled(), FIXED)
    assert len(issue.comments) == 2


@pytest.mark.parametrize("request_", [CREATE, "PATCH"])
def test_a_change_that_was_half_written_is_finished_by_the_next_run(bot, github, request_):
    issue = bot.tracked_issue()
    github.fail(request_, 500, times=4)
    assert bot.finish(bot.plan(github.scheduled()), FIXED) == 11
    bot.answer(github.scheduled(), FIXED)
    assert (len(issue.comments), len(notices(issue)), "fixed-in-latest" in issue.labels) == (2, 1, True)
    assert state_of(issue).approved.findings.first_fixed == "1.2"


def test_the_comment_is_found_on_any_page(bot, github, issue):
    for _ in range(230):
        github.add_comment(issue, "stranger", "+1")
    bot.answer(github.labelled(issue), not_found())
    bot.answer(github.labelled(issue), found())
    assert_answered(issue)


@pytest.mark.parametrize("fate", ["locked", "moved", "deleted"])
def test_an_issue_out_of_reach_gets_no_run(bot, github, issue, fate):
    event = github.labelled(issue)
    setattr(issue, fate, True)
    assert bot.handle(event) == 0
    assert github.writes == []


@pytest.mark.parametrize("fate", ["locked", "moved", "deleted"])
def test_an_issue_that_goes_during_a_run_stops_no_other(bot, github, fate):
    issues = [bot.tracked_issue() for _ in range(3)]
    folder = bot.plan(github.scheduled())
    setattr(issues[1], fate, True)
    assert bot.finish(folder, FIXED) == 0
    assert [len(issue.comments) for issue in issues] == [2, 1, 2]


def test_an_issue_that_keeps_failing_stops_no_other(bot, github):
    issues = [bot.tracked_issue() for _ in range(3)]
    github.fail("/issues/2/", 500, times=99)
    bot.answer(github.scheduled(), FIXED)
    assert [len(issue.comments) for issue in issues] == [2, 1, 2]


def test_a_null_body_is_answered_and_keeps_its_label(bot, github):
    issue = github.open_issue(None)
    assert bot.handle(github.labelled(issue)) == 0
    assert len(issue.comments) == 1
    assert issue.labels == ["needs-repro"]


def test_two_runs_that_post_at_once_end_with_one_comment(bot, github, issue):
    rival = BotComment(State(github.repository, issue.number), "> ⚠️ No answer")
    github.fail(CREATE, before=lambda: github.add_comment(issue, BOT, rival.body))
    bot.answer(github.labelled(issue), found())
    assert_answered(issue)


@pytest.mark.parametrize("newer_first", [False, True])
def test_of_two_runs_the_newer_has_the_last_word(bot, github, issue, newer_first):
    runs = [(bot.plan(github.labelled(issue)), not_found()), (bot.plan(github.commented(issue, "/repro")), found())]
    for folder, findings in reversed(runs) if newer_first else runs:
        assert bot.finish(folder, findings) == 0
    assert_answered(issue)


def test_a_recheck_does_not_overwrite_a_run_that_overtook_it(bot, github):
    issue = bot.tracked_issue()
    recheck = bot.plan(github.scheduled())
    bot.answer(github.commented(issue, "/repro"), not_found())
    assert bot.finish(recheck, FIXED) == 0
    assert len(issue.bot_comments) == 1
    assert state_of(issue).approved.findings.status == "not-reproduced"


def test_publishing_again_posts_nothing_new(bot, github):
    issue = bot.tracked_issue()
    folder = bot.plan(github.scheduled())
    assert bot.finish(folder, FIXED) == 0
    github.log.clear()
    assert bot.stage("publish", folder) == 0
    assert (github.writes, len(issue.comments)) == ([], 2)


def test_a_cancelled_run_stage_leaves_the_earlier_findings(bot, github):
    issue = bot.tracked_issue()
    before = state_of(issue).approved
    assert bot.stage("publish", bot.plan(github.commented(issue, "/bisect"))) == 0
    assert_answered(issue)
    assert "cancelled" in visible(issue)
    assert state_of(issue).approved == before


@pytest.mark.parametrize(("hours_overdue", "still_running"), [(-1, True), (1, False)])
def test_a_run_that_an_earlier_release_left_running_is_given_up(bot, github, issue, hours_overdue, still_running):
    now = datetime.now(UTC)
    state = State(github.repository, issue.number, running=Running(now, now - timedelta(hours=hours_overdue)))
    github.add_comment(issue, BOT, BotComment(state, "> ⏳ Running").body)
    bot.plan(github.scheduled())
    assert ("⏳" in visible(issue)) == still_running
    assert ("was lost" in visible(issue)) != still_running

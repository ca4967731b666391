"""Who is told what, and how labels and notices follow the findings."""

import threading
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from reprobot.bot.stages.entry import Inputs, publish_stage
from reprobot.bot.stages.files import add_result
from reprobot.bot.stages.model import Result
from reprobot.bot.state import replies
from reprobot.bot.state.comment import BotComment
from tests.support.github import BOT
from tests.support.github_bot import found, not_found, notices, row, state_of, table, visible

FIXED = found(("1.2", "passes"))


def test_the_first_notification_is_the_answer(bot, github, issue):
    bot.answer(github.commented(issue, "/repro"), found())
    ((people, text),) = issue.notified
    assert people == {"reporter", "triager"}
    assert "Reproduced on 1.1" in text


def test_another_answer_is_a_new_comment_and_the_same_one_an_edit(bot, github):
    issue = bot.tracked_issue()
    first = table(issue).id
    bot.answer(github.commented(issue, "/repro"), replace(found(), results=(row("0.9", "passes"), *found().results)))
    assert (table(issue).id, len(issue.notified)) == (first, 1)
    assert "with the same answer" in visible(issue)
    bot.answer(github.commented(issue, "/repro"), FIXED)
    assert (table(issue), len(issue.notified)) == (issue.comments[-1], 2)


def test_a_failure_is_told_once_and_so_is_the_answer_after_it(bot, github):
    issue = bot.tracked_issue()
    for _ in range(2):
        assert bot.stage("publish", bot.plan(github.commented(issue, "/repro"))) == 0
    bot.answer(github.commented(issue, "/repro"), found())
    assert ["gave no answer" in text for _, text in issue.notified] == [False, True, False]


def test_two_schedules_at_once_post_one_notice(bot, github, monkeypatch):
    issue = bot.tracked_issue()
    folders = [bot.plan(github.scheduled()) for _ in range(2)]
    for folder in folders:
        add_result(folder, "1", Result(issue.number, FIXED, 0))
    # Both have read the comment before either writes, and both have written before either goes on.
    both = threading.Barrier(2, timeout=30)
    edit = replies.Tracker.edit_comment
    first_edits = set()

    def edit_together(*arguments):
        is_first = threading.get_ident() not in first_edits
        first_edits.add(threading.get_ident())
        if is_first:
            both.wait()
        edit(*arguments)

    monkeypatch.setattr(replies.Tracker, "edit_comment", edit_together)
    # A new thread has the real clock, so each waits for the other's claim.
    runs = [threading.Thread(target=publish_stage, args=(Inputs(folder),)) for folder in folders]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert (len(notices(issue)), state_of(issue).notice) == (1, None)


def test_a_notice_that_someone_deleted_is_not_posted_again(bot, github):
    issue = bot.tracked_issue()
    bot.answer(github.scheduled(), FIXED)
    issue.comments.pop()
    bot.answer(github.scheduled(), FIXED)
    assert len(notices(issue)) == 1


@pytest.mark.parametrize("findings", [FIXED, found(("1.2", "reproduces"))], ids=["a change", "a quiet edit"])
@pytest.mark.parametrize("by_dispatch", [False, True])
def test_off_holds_though_a_recheck_overwrites_its_edit(bot, github, findings, by_dispatch):
    issue = bot.tracked_issue()
    folder = bot.plan(github.scheduled())

    def turn_off():
        author, text = (BOT, "<!-- reprobot:reply off-1 -->") if by_dispatch else ("triager", "/repro off")
        github.add_comment(issue, author, text)
        github.edit_comment(table(issue), BotComment(replace(state_of(issue), paused=True)).body, BOT)

    github.fail("PATCH", before=turn_off)
    assert bot.finish(folder, findings) == 0
    assert state_of(issue).paused
    assert "are off" in visible(issue)
    assert (notices(issue), bot.tasks(github.scheduled())) == ([], ())


def test_off_holds_though_an_answer_replaces_the_comment_but_a_strangers_does_not(bot, github):
    issue = bot.tracked_issue()
    for sender, is_paused in (("stranger", False), ("triager", True)):
        folder = bot.plan(github.commented(issue, "/repro"))
        github.add_comment(issue, sender, "/repro off")
        assert bot.finish(folder, FIXED) == 0
        assert state_of(issue).paused == is_paused


def test_the_bot_creates_the_labels_that_are_missing(bot, github):
    github.labels["Regression"] = {"name": "Regression", "color": "000000"}
    bot.plan(github.scheduled())
    assert list(github.labels) == ["Regression", "needs-repro", "reproduced", "fixed-in-latest"]
    assert github.labels["reproduced"]["description"]
    github.log.clear()
    bot.plan(github.scheduled())
    assert github.writes == []


def test_labels_that_failed_on_an_issue_with_none_are_put_on_by_the_schedule(bot, github, issue):
    github.fail(r"POST .*/\d+/labels", 422)
    bot.answer(github.commented(issue, "/repro"), found())
    assert issue.labels == []
    bot.plan(github.scheduled())
    assert issue.labels == ["reproduced", "regression"]


def test_labels_that_could_not_be_taken_off_go_with_the_next_run(bot, github):
    issue = bot.tracked_issue(FIXED)
    github.fail("DELETE .*/labels/", 422)
    bot.answer(github.commented(issue, "/repro"), not_found())
    assert "reproduced" in issue.labels
    bot.plan(github.scheduled())
    assert issue.labels == []


@pytest.mark.parametrize("then", ["schedule", "command"])
def test_after_its_comment_is_deleted_the_bots_labels_go(bot, github, then):
    issue = bot.tracked_issue(FIXED)
    issue.comments.clear()
    bot.answer(github.scheduled() if then == "schedule" else github.commented(issue, "/repro"), not_found())
    assert issue.labels == []


def test_a_label_that_a_person_took_off_stays_off_until_the_next_answer(bot, github):
    issue = bot.tracked_issue()
    github.remove_label(issue, "regression", "owner")
    bot.answer(github.scheduled(), FIXED)
    assert issue.labels == ["reproduced", "fixed-in-latest"]
    bot.answer(github.commented(issue, "/repro"), FIXED)
    assert "regression" in issue.labels


def test_a_label_that_another_workflow_set_earlier_stays(bot, github, issue):
    github.add_label(issue, "fixed-in-latest", BOT, datetime.now(UTC) - timedelta(minutes=5))
    bot.answer(github.labelled(issue), found())
    assert issue.labels == ["fixed-in-latest", "reproduced", "regression"]

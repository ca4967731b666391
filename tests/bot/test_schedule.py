from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from reprobot.bot.stages.files import load_plan
from reprobot.bot.stages.model import Task
from reprobot.bot.stages.shards import assign_shards, slices_from, turn_at
from reprobot.bot.state.comment import BotComment
from reprobot.investigate.model import Request
from reprobot.options import Options
from reprobot.report.model import Report
from reprobot.settings import Settings
from tests.support.github import BOT, GitHub
from tests.support.github_bot import REPORT, found, row, state_of, visible

STILL_THERE = found(("1.2", "reproduces"))
FIXED = found(("1.2", "passes"))
EARLIER = datetime.now(UTC) - timedelta(minutes=30)


def many_tracked(bot, count):
    issues = [bot.tracked_issue()]
    for _ in range(count - 1):
        issue = bot.github.open_issue(REPORT, labels=["reproduced", "regression"])
        bot.github.add_comment(issue, BOT, BotComment(replace(state_of(issues[0]), issue=issue.number)).body)
        issues.append(issue)
    return issues


def test_with_no_change_nothing_is_written_even_for_a_new_nightly(bot, github):
    def with_nightly(version):
        return replace(found(), results=(*found().results, row(version, "reproduces", kind="nightly")))

    bot.tracked_issue(with_nightly("1.2.dev1"))
    github.log.clear()
    bot.answer(github.scheduled(), with_nightly("1.2.dev2"))
    assert github.writes == []


def test_a_new_release_with_the_same_outcome_is_one_quiet_edit(bot, github):
    issue = bot.tracked_issue()
    github.log.clear()
    bot.answer(github.scheduled(), STILL_THERE)
    assert [request.split()[0] for request in github.writes] == ["PATCH"]
    assert "1.2" in visible(issue)


def test_a_fix_and_a_return_get_one_notice_each(bot, github):
    issue = bot.tracked_issue()
    for findings, comments in [(FIXED, 2), (FIXED, 2), (found(("1.2", "passes"), ("1.3", "reproduces")), 3)]:
        bot.answer(github.scheduled(), findings)
        assert len(issue.comments) == comments
        assert findings.latest in issue.comments[-1].body
        assert ("fixed-in-latest" in issue.labels) == (findings is FIXED)
    assert issue.state == "open"


def test_a_recheck_runs_the_stored_script_and_never_an_edited_body(bot, github):
    issue = bot.tracked_issue()
    github.edit(issue, "```python\nimport widget\nprint('swapped')\n```")
    folder = bot.plan(github.scheduled())
    assert "widget.spin(0)" in load_plan(folder).tasks[0].programs[0].steps[0].code
    assert "swapped" not in (folder / "plan.json").read_text()


def test_only_open_issues_that_the_bot_reproduced_are_rechecked(bot, github):
    closed, locked, kept = many_tracked(bot, 3)
    closed.state, locked.locked = "closed", True
    github.open_issue(REPORT, labels=["reproduced"])
    github.open_issue(REPORT, labels=["reproduced"], pull_request=True)
    assert [task.issue for task in bot.tasks(github.scheduled())] == [kept.number]


def test_off_stops_rechecks_until_the_next_repro(bot, github):
    issue = bot.tracked_issue()
    under_way = bot.plan(github.scheduled())
    assert bot.handle(github.commented(issue, "/repro off")) == 0
    assert bot.finish(under_way, FIXED) == 0
    assert len(issue.bot_comments) == 1
    assert "Re-checks of this issue are off" in visible(issue)
    assert "a regression from 1.0" in visible(issue)
    assert bot.tasks(github.scheduled()) == ()
    bot.answer(github.commented(issue, "/repro"), found())
    assert len(bot.tasks(github.scheduled())) == 1


def test_a_missed_label_is_picked_up_once(bot, github, issue):
    github.add_label(issue, "needs-repro", "triager", EARLIER)
    bot.answer(github.scheduled(), found())
    assert issue.labels == ["reproduced", "regression"]
    assert [task.cause for task in bot.tasks(github.scheduled())] == ["recheck"]


def test_a_missed_label_whose_run_was_cut_short_is_tried_again(bot, github, issue):
    github.add_label(issue, "needs-repro", "triager", EARLIER)
    assert bot.stage("publish", bot.plan(github.scheduled())) == 0
    assert [task.cause for task in bot.tasks(github.scheduled())] == ["missed"]


def test_a_label_that_a_form_or_a_stranger_set_is_not_picked_up(bot, github, issue):
    github.add_label(issue, "needs-repro", "reporter", EARLIER)
    assert bot.tasks(github.scheduled()) == ()


@pytest.mark.parametrize("change", [GitHub.edit, GitHub.retitle])
def test_a_report_edited_after_the_label_is_not_picked_up(bot, github, issue, change):
    github.add_label(issue, "needs-repro", "triager", EARLIER)
    change(github, issue, REPORT.replace("spin(0)", "spin(1)"))
    assert bot.tasks(github.scheduled()) == ()
    assert github.writes == []


@pytest.mark.parametrize("edited", [None, EARLIER - timedelta(minutes=1)])
def test_later_comments_and_labels_do_not_hide_a_missed_label(bot, github, issue, edited):
    issue.edited = edited
    github.add_label(issue, "needs-repro", "triager", EARLIER)
    github.add_label(issue, "bug", "triager")
    github.add_comment(issue, "stranger", "Me too.")
    plan = load_plan(bot.plan(github.scheduled()))
    assert ([task.cause for task in plan.tasks], plan.writes) == (["missed"], 0)


@pytest.mark.parametrize("trouble", ["not there", "an error", "another server"])
def test_without_graphql_any_later_change_counts_as_an_edit(bot, github, issue, monkeypatch, trouble):
    github.add_label(issue, "needs-repro", "triager", EARLIER)
    github.add_comment(issue, "stranger", "Me too.")
    with GitHub() as other:
        if trouble == "another server":
            monkeypatch.setenv("GITHUB_GRAPHQL_URL", f"{other.url}/graphql")
        else:
            github.fail("/graphql", 404 if trouble == "not there" else 200)
        assert bot.tasks(github.scheduled()) == ()
    assert other.log == []


def test_a_missed_label_does_not_run_linked_code_which_may_have_changed(bot, github):
    issue = github.open_issue("The code is at https://gist.github.com/reporter/0123456789abcdef0123456789abcdef")
    github.add_label(issue, "needs-repro", "triager", EARLIER)
    assert bot.tasks(github.scheduled()) == ()
    assert "may have changed since" in visible(issue)
    assert issue.labels == ["needs-repro"]


def test_a_report_that_cannot_be_run_is_not_tried_every_night(bot, github, issue):
    github.add_label(issue, "needs-repro", "triager", EARLIER)
    bot.answer(github.scheduled(), replace(found(), status="not-runnable", results=(), boundaries=()))
    issue.updated = EARLIER
    assert issue.labels == ["needs-repro"]
    assert bot.tasks(github.scheduled()) == ()


@pytest.fixture
def five_slices(bot):
    bot.configure("rechecks: {requests: 100}")
    return many_tracked(bot, 50)


def test_runs_started_back_to_back_reach_every_issue_after_each_release(bot, github, five_slices):
    for findings in (STILL_THERE, found(("1.3", "reproduces"))):
        for _ in range(5):
            github.log.clear()
            bot.answer(github.scheduled(), findings)
            assert len(github.log) <= 100
        assert {state_of(issue).approved.findings.latest for issue in five_slices} == {findings.latest}


def test_the_schedule_reaches_every_issue_though_one_slice_was_never_written(bot, github, five_slices):
    for issue in five_slices[10:]:
        issue.comments[0].body = BotComment(replace(state_of(issue), checked=EARLIER - timedelta(hours=23))).body
    planned = [task.issue for turn in range(7, 12) for task in bot.tasks(github.scheduled(), "--turn", str(turn))]
    assert sorted(planned) == [issue.number for issue in five_slices]


def test_runs_started_by_hand_move_on_even_when_nothing_is_written(bot, github, five_slices, monkeypatch):
    planned = []
    for number in range(41, 46):
        monkeypatch.setenv("GITHUB_RUN_NUMBER", str(number))
        planned += [task.issue for task in bot.tasks(github.dispatched())]
    assert sorted(planned) == [issue.number for issue in five_slices]


def test_rechecks_need_only_the_lists_of_issues_and_of_their_comments(bot, github):
    issue = bot.tracked_issue()
    github.open_issue(REPORT, labels=["needs-repro"])
    github.fail("GET .*(/issues/comments|/events|/user)$", 404, times=99)
    bot.answer(github.scheduled(), FIXED)
    assert "fixed-in-latest" in issue.labels


def test_when_every_issue_changes_the_budget_holds_and_none_is_half_done(bot, github):
    bot.configure("rechecks: {writes: 40}")
    issues = many_tracked(bot, 25)
    github.log.clear()
    bot.answer(github.scheduled(), FIXED)
    done = [issue for issue in issues if len(issue.comments) == 2]
    assert 5 < len(done) < 25
    assert len(github.writes) <= 40
    assert done == [issue for issue in issues if "fixed-in-latest" in issue.labels]
    for _ in range(2):
        bot.answer(github.scheduled(), FIXED)
    assert {len(issue.comments) for issue in issues} == {2}


@given(st.integers(0, 400), st.integers(1, 50), st.integers(0, 10**6))
def test_slices_are_bounded_and_leave_nothing_out(count, most, first_turn):
    slices = [slices_from(range(count), most, first_turn + turn)[0] for turn in range(-(-count // most))]
    assert all(len(each) <= most for each in slices)
    assert sorted(item for each in slices for item in each) == list(range(count))


@pytest.mark.parametrize("hours", [1, 6, 24])
def test_each_scheduled_run_has_the_next_turn_even_when_late(hours):
    due = datetime(2026, 12, 31, 3 if hours == 24 else 0, 26, tzinfo=UTC)
    assert turn_at(due + timedelta(hours=hours, minutes=30), hours) == turn_at(due, hours) + 1


def test_rechecks_that_share_an_environment_share_a_shard():
    def recheck(number):
        return Task(number, "recheck", Request("recheck", Report(), Options(requirements=(f"extra{number % 4}",))))

    tasks = assign_shards([recheck(number) for number in range(200)], Settings())
    assert len({(task.shard, task.request.options.requirements) for task in tasks}) == 4
    assert {task.shard for task in tasks} == {"1", "2", "3", "4"}

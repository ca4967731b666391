"""What a scheduled run does: re-check a slice of the reproduced issues, and pick up what fell through."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice

from reprobot.bot.commands import Command
from reprobot.bot.github.api import PAGE_SIZE, OutOfRequests
from reprobot.bot.github.payloads import Issue, IssueEvent
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.log import say, say_traceback
from reprobot.bot.stages.model import Plan, Task
from reprobot.bot.stages.shards import slices_from
from reprobot.bot.stages.tasks import recheck_task, task_or_refusal
from reprobot.bot.state import status
from reprobot.bot.state.comment import BotComment, change_bot_comment, find_bot_comment, read_bot_comment
from reprobot.bot.state.labels import follow_verdict
from reprobot.errors import ReprobotError

# A re-check reads the comment when it plans, and after a release reads it again and edits it.
_REQUESTS_PER_RECHECK = 3
_REQUESTS_PER_PICK_UP = 6
_REQUESTS_FOR_THE_REST = 65
_WRITES_FOR_THE_REST = 15
_MOST_PICK_UPS = 8
_NEWEST_WAITING = 10
_PAGES_OF_RECENT_COMMENTS = 5
_LONGEST_GAP_IN_THE_SCHEDULE = timedelta(days=90)
_SAMPLES_PER_SLICE = 3


def scheduled_tasks(tracker: Tracker, plan: Plan, turn: int) -> list[Task]:
    labels, budget = plan.settings.labels, plan.settings.rechecks
    tracked = sorted({issue.number for issue in tracker.open_issues(labels.reproduced)})
    requests = budget.requests - _REQUESTS_FOR_THE_REST - math.ceil(len(tracked) / PAGE_SIZE)
    most = min(requests // _REQUESTS_PER_RECHECK, budget.writes - _WRITES_FOR_THE_REST)
    share = _due_slice(tracker, plan, slices_from(tracked, most, turn))
    say(f"Re-checking {len(share)} of the {len(tracked)} open issues labelled {labels.reproduced}.")

    tasks: dict[int, Task] = {}
    with _skipping("Lost runs"):
        _give_up_on_lost_runs(tracker, plan)
    with _skipping(f"Issues labelled {labels.trigger}"):
        for task in _missed(tracker, plan, turn, reserved=len(share) * _REQUESTS_PER_RECHECK):
            tasks[task.issue] = task
    for number in share:
        if not tracker.api.can_afford(_REQUESTS_PER_RECHECK + (_REQUESTS_PER_RECHECK - 1) * len(tasks)):
            say("The requests are used up; the rest of this slice waits for its next turn.")
            break
        with _skipping(f"#{number}"):
            state = _current_bot_comment(tracker, plan, number).state
            if state.reproduced and not (state.paused or state.running):
                tasks.setdefault(number, recheck_task(number, state.reproduced, plan.settings))
    return list(tasks.values())


def _due_slice(tracker: Tracker, plan: Plan, slices: list[list[int]]) -> list[int]:
    """The first slice that no run has just been through, so that runs started back to back move on after a release.

    Runs that keep to the schedule are too far apart to count, so a slice that is never written holds up no other.
    """
    if len(slices) == 1:
        return slices[0]
    recently = plan.started - timedelta(hours=plan.settings.rechecks.every_hours / 2)
    visited = []
    for share in slices:
        checked = max(_check_times(tracker, share[:_SAMPLES_PER_SLICE]), default=recently)
        if checked <= recently:
            return share
        visited.append((checked, share))
    return min(visited)[1]


def _check_times(tracker: Tracker, numbers: list[int]) -> Iterator[datetime]:
    for number in numbers:
        with _skipping(f"#{number}"):
            if checked := find_bot_comment(tracker, number).state.checked:
                yield checked


def _give_up_on_lost_runs(tracker: Tracker, plan: Plan) -> None:
    """A command can be given on an issue with neither label, which no other list would show."""
    since = plan.started - _LONGEST_GAP_IN_THE_SCHEDULE
    for comment in islice(tracker.recent_comments(since), _PAGES_OF_RECENT_COMMENTS * PAGE_SIZE):
        with _skipping(f"Comment {comment.id}"):
            own = read_bot_comment(tracker, comment)
            if own and status.is_lost(own, plan.started):
                _current_bot_comment(tracker, plan, own.state.issue)


def _missed(tracker: Tracker, plan: Plan, turn: int, reserved: int) -> Iterator[Task]:
    """A missed label is most likely a recent one. The older ones take turns."""
    waiting = list(tracker.open_issues(plan.settings.labels.trigger))
    waiting.sort(key=lambda issue: issue.updated_at or plan.started, reverse=True)
    older = sorted(waiting[_NEWEST_WAITING:], key=lambda issue: issue.number)
    spare = plan.settings.rechecks.requests - reserved - _REQUESTS_FOR_THE_REST
    found = 0
    for issue in [*waiting[:_NEWEST_WAITING], *slices_from(older, max(_NEWEST_WAITING, spare // 4), turn)[0]]:
        if found == _MOST_PICK_UPS or not tracker.api.can_afford(reserved + (found + 1) * _REQUESTS_PER_PICK_UP):
            return
        with _skipping(f"#{issue.number}"):
            if task := _pick_up(tracker, plan, issue):
                found += 1
                yield task


def _pick_up(tracker: Tracker, plan: Plan, issue: Issue) -> Task | None:
    labels = plan.settings.labels
    own = _current_bot_comment(tracker, plan, issue.number)
    state = own.state
    if state.running:
        return None
    history = tracker.history(issue.number)
    labellings = [
        each for each in history if each.event == "labeled" and each.label and each.label.is_named(labels.trigger)
    ]
    if not labellings:
        return None
    labelling = max(reversed(labellings), key=lambda each: each.created_at)
    if state.asked and state.asked >= labelling.created_at:
        if state.reproduced and not (state.paused or issue.has_label(labels.reproduced)):
            # The answer was written but its labels were not, and without them no re-check finds the issue.
            follow_verdict(tracker, issue.number, labels, None, state.reproduced.findings, untrigger=True)
        return None
    if tracker.may_triage(labelling.actor) and _is_unedited(tracker, issue, history, labelling.created_at):
        return task_or_refusal(tracker, plan, own, issue, Command("repro"))
    return None


def _is_unedited(tracker: Tracker, issue: Issue, history: list[IssueEvent], since: datetime) -> bool:
    if issue.updated_at and issue.updated_at <= since:
        return True
    is_renamed = any(each.event == "renamed" and each.created_at >= since for each in history)
    return not (is_renamed or tracker.may_be_edited_since(issue.number, since))


def _current_bot_comment(tracker: Tracker, plan: Plan, number: int) -> BotComment:
    return change_bot_comment(
        tracker, find_bot_comment(tracker, number), lambda own: status.given_up(own, plan.started)
    )


@contextmanager
def _skipping(subject: str) -> Iterator[None]:
    """One issue's trouble must not stop the others."""
    try:
        yield
    except OutOfRequests:
        raise
    except ReprobotError as error:
        say(f"{subject}: skipped. {error}")
    except Exception:
        say_traceback(subject)

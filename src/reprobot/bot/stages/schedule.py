"""What a scheduled run does: re-check a slice of the reproduced issues, and pick up labels whose event was missed."""

import math
from collections.abc import Container, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice

from reprobot.bot.commands import Command
from reprobot.bot.github.api import PAGE_SIZE, OutOfRequests
from reprobot.bot.github.payloads import Issue, IssueEvent
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.log import say, say_traceback
from reprobot.bot.stages.approval import Approval
from reprobot.bot.stages.model import Plan, Task
from reprobot.bot.stages.shards import slices_from
from reprobot.bot.stages.tasks import recheck_task, task_or_refusal
from reprobot.bot.state.comment import find_bot_comment, read_bot_comment
from reprobot.bot.state.labels import all_labels, labels_for, last_event
from reprobot.bot.state.upkeep import reconcile_issue
from reprobot.errors import ReprobotError

# A re-check reads the comment when it plans, and after a release reads it again and edits it.
_REQUESTS_PER_RECHECK = 3
# To plan and publish the answer to a missed label.
_REQUESTS_PER_PICK_UP = 14
# To read one issue and find that it needs nothing.
_REQUESTS_PER_LOOK = 4
# Held back from the re-checks, for listing issues, picking up labels and posting notices.
_REQUESTS_HELD_BACK = 65
_WRITES_HELD_BACK = 15
_MOST_PICK_UPS = 8
_NEWEST_WAITING = 10
_PAGES_OF_RECENT_COMMENTS = 5
_RECENT = timedelta(days=7)
_MOST_RECENT_ANSWERS = 10
_SAMPLES_PER_SLICE = 3


def scheduled_tasks(tracker: Tracker, plan: Plan, turn: int) -> list[Task]:
    """The tasks for missed labels, then the re-checks of this turn's slice, within the budget of requests."""
    labels, budget = plan.settings.labels, plan.settings.rechecks
    tracked = {issue.number: issue for issue in tracker.open_issues(labels.reproduced)}
    requests = budget.requests - _REQUESTS_HELD_BACK - math.ceil(len(tracked) / PAGE_SIZE)
    most = min(requests // _REQUESTS_PER_RECHECK, budget.writes - _WRITES_HELD_BACK)
    numbers = _due_slice(tracker, plan, slices_from(sorted(tracked), most, turn))
    say(f"Re-checking {len(numbers)} of the {len(tracked)} open issues labelled {labels.reproduced}.")

    tasks: dict[int, Task] = {}
    reserved = len(numbers) * _REQUESTS_PER_RECHECK
    with _skip_on_error(f"Issues labelled {labels.trigger}"):
        waiting = list(tracker.open_issues(labels.trigger))
        if not (tracked or waiting):
            # Probably a new install. Triagers cannot choose the trigger label until it exists.
            tracker.create_labels(all_labels(plan.settings))
        for task in _missed_label_tasks(tracker, plan, waiting, turn, reserved):
            tasks[task.issue] = task
    with _skip_on_error("Recent answers"):
        _finish_recent_answers(tracker, plan, tracked, reserved + len(tasks) * _REQUESTS_PER_PICK_UP)
    for number in numbers:
        if not tracker.api.can_afford(_REQUESTS_PER_RECHECK + (_REQUESTS_PER_RECHECK - 1) * len(tasks)):
            say("The requests are used up; the rest of this slice waits for its next turn.")
            break
        with _skip_on_error(f"#{number}"):
            state = reconcile_issue(tracker, plan, tracked[number])
            if state.reproduced and not (state.paused or state.running):
                tasks.setdefault(number, recheck_task(number, state.reproduced, plan.settings, tracked[number].title))
    return list(tasks.values())


def _due_slice(tracker: Tracker, plan: Plan, slices: list[list[int]]) -> list[int]:
    """The first slice not re-checked within half the schedule's interval, or else the one checked longest ago.

    So runs that are started back to back take different slices. Scheduled runs are a whole interval apart, so each
    takes its own turn's slice.
    """
    if len(slices) == 1:
        return slices[0]
    recently = plan.started - timedelta(hours=plan.settings.rechecks.every_hours / 2)
    visited = []
    for numbers in slices:
        checked = max(_last_recheck_times(tracker, numbers[:_SAMPLES_PER_SLICE]), default=recently)
        if checked <= recently:
            return numbers
        visited.append((checked, numbers))
    return min(visited)[1]


def _last_recheck_times(tracker: Tracker, numbers: list[int]) -> Iterator[datetime]:
    for number in numbers:
        with _skip_on_error(f"#{number}"):
            if checked := find_bot_comment(tracker, number).state.checked:
                yield checked


def _finish_recent_answers(tracker: Tracker, plan: Plan, tracked: Container[int], reserved: int) -> None:
    """Repair recently answered issues that lack the `reproduced` label, in case a run died before labelling them.

    No search by label finds them, so they are found through recent comments. `reserved` requests are left unspent.
    """
    wants_labels: dict[int, bool] = {}
    for comment in islice(tracker.recent_comments(plan.started - _RECENT), _PAGES_OF_RECENT_COMMENTS * PAGE_SIZE):
        with _skip_on_error(f"Comment {comment.id}"):
            if (bot_comment := read_bot_comment(tracker, comment)) and bot_comment.state.issue not in tracked:
                wants_labels.setdefault(bot_comment.state.issue, bool(labels_for(bot_comment.state, plan.settings)))
    for number in sorted(wants_labels, key=wants_labels.__getitem__, reverse=True)[:_MOST_RECENT_ANSWERS]:
        if tracker.api.can_afford(reserved + _REQUESTS_PER_LOOK):
            with _skip_on_error(f"#{number}"):
                if (issue := tracker.issue(number)).state == "open" and not issue.locked:
                    reconcile_issue(tracker, plan, issue)


def _missed_label_tasks(tracker: Tracker, plan: Plan, waiting: list[Issue], turn: int, reserved: int) -> Iterator[Task]:
    """Tasks for the `waiting` issues, which have the trigger label, where no run has answered that label.

    The newest are always looked at, and the older ones take turns. `reserved` requests are left unspent.
    """
    waiting = sorted(waiting, key=lambda issue: issue.updated_at or plan.started, reverse=True)
    older = sorted(waiting[_NEWEST_WAITING:], key=lambda issue: issue.number)
    spare = plan.settings.rechecks.requests - reserved - _REQUESTS_HELD_BACK
    found = 0
    for issue in [
        *waiting[:_NEWEST_WAITING],
        *slices_from(older, max(_NEWEST_WAITING, spare // _REQUESTS_PER_LOOK), turn)[0],
    ]:
        if found == _MOST_PICK_UPS or not tracker.api.can_afford(reserved + (found + 1) * _REQUESTS_PER_PICK_UP):
            return
        with _skip_on_error(f"#{issue.number}"):
            if task := _pick_up(tracker, plan, issue):
                found += 1
                yield task


def _pick_up(tracker: Tracker, plan: Plan, issue: Issue) -> Task | None:
    """The task for a trigger label that got no run, if a triager set it and the issue was not edited since."""
    state = reconcile_issue(tracker, plan, issue)
    history = tracker.history(issue.number)
    labelling = last_event(history, plan.settings.labels.trigger)
    if state.running or labelling is None or labelling.event != "labeled":
        return None
    moment = labelling.created_at
    if (state.asked and state.asked >= moment) or not tracker.may_triage(labelling.actor):
        return None
    if not _is_unedited(tracker, issue, history, moment):
        return None
    # Times are in whole seconds, so a comment from the label's own second may be later, and is not approved.
    return task_or_refusal(tracker, plan, Approval(issue, moment - timedelta(seconds=1)), Command("repro"))


def _is_unedited(tracker: Tracker, issue: Issue, history: list[IssueEvent], since: datetime) -> bool:
    if issue.updated_at and issue.updated_at <= since:
        return True
    is_renamed = any(each.event == "renamed" and each.created_at >= since for each in history)
    return not (is_renamed or tracker.may_be_edited_since(issue.number, since))


@contextmanager
def _skip_on_error(subject: str) -> Iterator[None]:
    """Log an error and go on, so that one issue cannot stop the others. Only OutOfRequests is raised."""
    try:
        yield
    except OutOfRequests:
        raise
    except ReprobotError as error:
        say(f"{subject}: skipped. {error}")
    except Exception:
        say_traceback(subject)

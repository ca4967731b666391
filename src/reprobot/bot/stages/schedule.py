"""What a scheduled run does: re-check a slice of the reproduced issues, and pick up what fell through."""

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
from reprobot.bot.state.upkeep import bring_in_line
from reprobot.errors import ReprobotError

# A re-check reads the comment when it plans, and after a release reads it again and edits it.
_REQUESTS_PER_RECHECK = 3
_REQUESTS_PER_PICK_UP = 14
_REQUESTS_PER_LOOK = 4
_REQUESTS_FOR_THE_REST = 65
_WRITES_FOR_THE_REST = 15
_MOST_PICK_UPS = 8
_NEWEST_WAITING = 10
_PAGES_OF_RECENT_COMMENTS = 5
_RECENT = timedelta(days=7)
_MOST_RECENT_ANSWERS = 10
_SAMPLES_PER_SLICE = 3


def scheduled_tasks(tracker: Tracker, plan: Plan, turn: int) -> list[Task]:
    labels, budget = plan.settings.labels, plan.settings.rechecks
    tracked = {issue.number: issue for issue in tracker.open_issues(labels.reproduced)}
    requests = budget.requests - _REQUESTS_FOR_THE_REST - math.ceil(len(tracked) / PAGE_SIZE)
    most = min(requests // _REQUESTS_PER_RECHECK, budget.writes - _WRITES_FOR_THE_REST)
    share = _due_slice(tracker, plan, slices_from(sorted(tracked), most, turn))
    say(f"Re-checking {len(share)} of the {len(tracked)} open issues labelled {labels.reproduced}.")

    tasks: dict[int, Task] = {}
    reserved = len(share) * _REQUESTS_PER_RECHECK
    with _skipping(f"Issues labelled {labels.trigger}"):
        waiting = list(tracker.open_issues(labels.trigger))
        if not (tracked or waiting):
            # On a new install, nobody could choose the label that asks for a run.
            tracker.create_labels(all_labels(plan.settings))
        for task in _missed(tracker, plan, waiting, turn, reserved):
            tasks[task.issue] = task
    with _skipping("Recent answers"):
        _finish_recent_answers(tracker, plan, tracked, reserved + len(tasks) * _REQUESTS_PER_PICK_UP)
    for number in share:
        if not tracker.api.can_afford(_REQUESTS_PER_RECHECK + (_REQUESTS_PER_RECHECK - 1) * len(tasks)):
            say("The requests are used up; the rest of this slice waits for its next turn.")
            break
        with _skipping(f"#{number}"):
            state = bring_in_line(tracker, plan, tracked[number])
            if state.reproduced and not (state.paused or state.running):
                tasks.setdefault(number, recheck_task(number, state.reproduced, plan.settings, tracked[number].title))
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


def _finish_recent_answers(tracker: Tracker, plan: Plan, tracked: Container[int], reserved: int) -> None:
    """An answer whose labels were never written is on an issue that no list by label shows."""
    wants_labels: dict[int, bool] = {}
    for comment in islice(tracker.recent_comments(plan.started - _RECENT), _PAGES_OF_RECENT_COMMENTS * PAGE_SIZE):
        with _skipping(f"Comment {comment.id}"):
            if (own := read_bot_comment(tracker, comment)) and own.state.issue not in tracked:
                wants_labels.setdefault(own.state.issue, bool(labels_for(own.state, plan.settings)))
    for number in sorted(wants_labels, key=wants_labels.__getitem__, reverse=True)[:_MOST_RECENT_ANSWERS]:
        if tracker.api.can_afford(reserved + _REQUESTS_PER_LOOK):
            with _skipping(f"#{number}"):
                if (issue := tracker.issue(number)).state == "open" and not issue.locked:
                    bring_in_line(tracker, plan, issue)


def _missed(tracker: Tracker, plan: Plan, waiting: list[Issue], turn: int, reserved: int) -> Iterator[Task]:
    """A missed label is most likely a recent one. The older ones take turns."""
    waiting = sorted(waiting, key=lambda issue: issue.updated_at or plan.started, reverse=True)
    older = sorted(waiting[_NEWEST_WAITING:], key=lambda issue: issue.number)
    spare = plan.settings.rechecks.requests - reserved - _REQUESTS_FOR_THE_REST
    found = 0
    for issue in [
        *waiting[:_NEWEST_WAITING],
        *slices_from(older, max(_NEWEST_WAITING, spare // _REQUESTS_PER_LOOK), turn)[0],
    ]:
        if found == _MOST_PICK_UPS or not tracker.api.can_afford(reserved + (found + 1) * _REQUESTS_PER_PICK_UP):
            return
        with _skipping(f"#{issue.number}"):
            if task := _pick_up(tracker, plan, issue):
                found += 1
                yield task


def _pick_up(tracker: Tracker, plan: Plan, issue: Issue) -> Task | None:
    state = bring_in_line(tracker, plan, issue)
    history = tracker.history(issue.number)
    labelling = last_event(history, plan.settings.labels.trigger)
    if state.running or labelling is None or labelling.event != "labeled":
        return None
    moment = labelling.created_at
    if (state.asked and state.asked >= moment) or not tracker.may_triage(labelling.actor):
        return None
    if not _is_unedited(tracker, issue, history, moment):
        return None
    # Within the label's own second, nothing tells which came first.
    return task_or_refusal(tracker, plan, Approval(issue, moment - timedelta(seconds=1)), Command("repro"))


def _is_unedited(tracker: Tracker, issue: Issue, history: list[IssueEvent], since: datetime) -> bool:
    if issue.updated_at and issue.updated_at <= since:
        return True
    is_renamed = any(each.event == "renamed" and each.created_at >= since for each in history)
    return not (is_renamed or tracker.may_be_edited_since(issue.number, since))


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

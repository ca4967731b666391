"""The first stage: decide what an event asks for, and say that it was heard. Runs no snippet."""

from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.commands import Command, has_command, read_command
from reprobot.bot.github.api import Unanswered
from reprobot.bot.github.payloads import Comment, Event, Issue
from reprobot.bot.github.tracker import OutOfReach, Tracker
from reprobot.bot.log import say
from reprobot.bot.stages.model import Plan, Task
from reprobot.bot.stages.schedule import scheduled_tasks
from reprobot.bot.stages.shards import assign_shards
from reprobot.bot.stages.tasks import task_or_refusal
from reprobot.bot.state import status
from reprobot.bot.state.comment import change_bot_comment, find_bot_comment, post_once
from reprobot.errors import UsageError


def is_scheduled(name: str, event: Event) -> bool:
    return name == "schedule" or (name == "workflow_dispatch" and not dispatch_input(event, "issue"))


def dispatch_input(event: Event, name: str) -> str:
    return str((event.inputs or {}).get(name) or "").strip()


def make_plan(tracker: Tracker, blank: Plan, name: str, event: Event, turn: int) -> Plan:
    """`blank` with the tasks that the event calls for."""
    try:
        tasks = scheduled_tasks(tracker, blank, turn) if blank.scheduled else _asked_for(tracker, blank, name, event)
    except OutOfReach as error:
        say(str(error))
        tasks = []
    return replace(blank, tasks=assign_shards(tasks, blank.settings))


def announce(tracker: Tracker, plan: Plan) -> Plan:
    """Show in the comment that a run has started. The plan comes back empty if no answer could be written."""
    task = next((task for task in plan.tasks if task.cause == "asked"), None)
    if task is None or plan.dry_run:
        return plan
    try:
        change_bot_comment(tracker, find_bot_comment(tracker, task.issue), lambda own: status.started(own, plan, task))
    except OutOfReach as error:
        say(str(error))
        return replace(plan, tasks=())
    except Unanswered as error:
        say(f"Could not show that the run has started. {error}")
    return plan


def _asked_for(tracker: Tracker, plan: Plan, name: str, event: Event) -> list[Task]:
    if name == "workflow_dispatch":
        # Only people who can write may dispatch a workflow.
        issue = tracker.issue(_issue_number(dispatch_input(event, "issue")))
        if issue.is_pull_request:
            raise UsageError(f"#{issue.number} is a pull request, not an issue.")
        return _obey(tracker, plan, issue, read_command(dispatch_input(event, "command") or "/repro"))
    if reason := _reason_to_ignore(tracker, plan, name, event):
        say(f"Nothing to do: {reason}.")
        return []
    assert event.issue is not None
    # The event's text is what was approved. The issue is fetched only to learn that it is still here.
    if tracker.issue(event.issue.number).locked:
        raise OutOfReach(f"#{event.issue.number} is locked.")
    if name == "issue_comment" and event.comment:
        return _answer(tracker, plan, event.issue, event.comment)
    return _obey(tracker, plan, replace(event.issue, labels=(event.label,)), Command("repro"))


def _reason_to_ignore(tracker: Tracker, plan: Plan, name: str, event: Event) -> str | None:
    trigger = plan.settings.labels.trigger
    if (name, event.action) not in (("issues", "labeled"), ("issue_comment", "created")) or event.issue is None:
        return f"the bot does not handle the event {name} {event.action or ''}".strip()
    if event.issue.is_pull_request:
        return "this is a pull request"
    if name == "issues" and not (event.label and event.label.is_named(trigger)):
        return f"the label is not {trigger}"
    if name == "issue_comment" and not (event.comment and has_command(event.comment.body or "")):
        return "the comment has no command"
    author = event.comment.user if event.comment else None
    if not all(tracker.may_triage(user) for user in (event.sender, author or event.sender)):
        return "only people with the triage role or above start a run"
    return None


def _answer(tracker: Tracker, plan: Plan, issue: Issue, comment: Comment) -> list[Task]:
    try:
        command = read_command(comment.body or "")
    except UsageError as error:
        tracker.react(comment.id, "confused")
        post_once(tracker, issue.number, f"to-{comment.id}", messages.mistyped(str(error)))
        return []
    tracker.react(comment.id, "eyes")
    return _obey(tracker, plan, issue, command, f"to-{comment.id}")


def _obey(tracker: Tracker, plan: Plan, issue: Issue, command: Command, reply_key: str = "help") -> list[Task]:
    if command.name == "help":
        post_once(tracker, issue.number, reply_key, messages.USAGE)
        return []
    own = find_bot_comment(tracker, issue.number)
    if command.name == "off":
        change_bot_comment(tracker, own, lambda own: status.paused(own, plan.started))
        return []
    task = task_or_refusal(tracker, plan, own, issue, command)
    return [task] if task else []


def _issue_number(text: str) -> int:
    digits = text.removeprefix("#")
    if not (digits.isascii() and digits.isdecimal() and len(digits) < 12):
        raise UsageError(f"The input `issue` must be an issue's number, but is {text!r}.")
    return int(digits)

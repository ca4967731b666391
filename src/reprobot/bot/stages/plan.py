"""The first stage: decide what an event asks for, and say that it was heard. Runs no snippet."""

from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.commands import Command, has_command, read_command
from reprobot.bot.github.payloads import Comment, Event, Issue
from reprobot.bot.github.tracker import OutOfReach, Tracker
from reprobot.bot.log import say
from reprobot.bot.stages.approval import Approval
from reprobot.bot.stages.model import Plan, Task
from reprobot.bot.stages.schedule import scheduled_tasks
from reprobot.bot.stages.shards import assign_shards
from reprobot.bot.stages.tasks import follow_up_task, task_or_refusal
from reprobot.bot.state import status
from reprobot.bot.state.comment import change_bot_comment, find_bot_comment
from reprobot.bot.state.replies import post_once
from reprobot.bot.state.upkeep import OFF_KEY
from reprobot.errors import UsageError

_POSTS = (("issues", "edited"), ("issue_comment", "created"), ("issue_comment", "edited"))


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


def _asked_for(tracker: Tracker, plan: Plan, name: str, event: Event) -> list[Task]:
    issue, comment = event.issue, event.comment
    if name == "workflow_dispatch":
        issue, task = _dispatched(tracker, plan, event)
    elif issue is None or issue.is_pull_request:
        say("Nothing to do: this is no event of an issue.")
        return []
    elif _is_request(plan, name, event) and all(map(tracker.may_triage, event.people)):
        _check_reach(tracker, issue)
        # The event's text is what was approved.
        approval = Approval(issue, (comment.updated_at if comment else issue.updated_at) or plan.started, comment)
        task = (
            _answer(tracker, plan, approval, comment) if comment else _obey(tracker, plan, approval, Command("repro"))
        )
    elif _is_follow_up(plan, name, event):
        _check_reach(tracker, issue)
        task = follow_up_task(tracker, plan, issue)
    else:
        say(f"Nothing to do: only a command or the label {plan.settings.labels.trigger} from a triager starts a run.")
        return []
    if task:
        tracker.react(comment or issue, "eyes")
    return [task] if task else []


def _is_request(plan: Plan, name: str, event: Event) -> bool:
    if (name, event.action) == ("issues", "labeled"):
        return event.label is not None and event.label.is_named(plan.settings.labels.trigger)
    is_new_comment = (name, event.action) == ("issue_comment", "created")
    return is_new_comment and event.comment is not None and has_command(event.comment.body or "")


def _is_follow_up(plan: Plan, name: str, event: Event) -> bool:
    """Whether the reporter has posted or edited while the label asks them to. The stored state has the last word."""
    issue = event.issue
    if not (plan.settings.follow_ups and issue and issue.user and (name, event.action) in _POSTS):
        return False
    is_reporters = event.people == {issue.user} and not issue.user.is_bot
    return is_reporters and issue.state == "open" and issue.has_label(plan.settings.labels.needs_info)


def _check_reach(tracker: Tracker, issue: Issue) -> None:
    if tracker.issue(issue.number).locked:
        raise OutOfReach(f"#{issue.number} is locked.")


def _dispatched(tracker: Tracker, plan: Plan, event: Event) -> tuple[Issue, Task | None]:
    """Only people who can write may dispatch a workflow."""
    issue = tracker.issue(_issue_number(dispatch_input(event, "issue")))
    if issue.is_pull_request:
        raise UsageError(f"#{issue.number} is a pull request, not an issue.")
    command = read_command(dispatch_input(event, "command") or "/repro")
    if command.name == "off":
        post_once(tracker, issue.number, f"{OFF_KEY}{plan.started:%Y%m%d%H%M%S%f}", messages.TURNED_OFF)
    return issue, _obey(tracker, plan, Approval(issue), command)


def _answer(tracker: Tracker, plan: Plan, approval: Approval, comment: Comment) -> Task | None:
    try:
        command = read_command(comment.body or "")
    except UsageError as error:
        tracker.react(comment, "confused")
        post_once(tracker, approval.issue.number, f"to-{comment.id}", messages.mistyped(str(error)))
        return None
    task = _obey(tracker, plan, approval, command, f"to-{comment.id}")
    if command.name == "off":
        tracker.react(comment, "+1")
    return task


def _obey(tracker: Tracker, plan: Plan, approval: Approval, command: Command, reply_key: str = "help") -> Task | None:
    number = approval.issue.number
    if command.name == "help":
        post_once(tracker, number, reply_key, messages.USAGE)
    elif command.name == "off":
        change_bot_comment(tracker, find_bot_comment(tracker, number), lambda own: status.paused(own, plan.started))
    else:
        return task_or_refusal(tracker, plan, approval, command)
    return None


def _issue_number(text: str) -> int:
    digits = text.removeprefix("#")
    if not (digits.isascii() and digits.isdecimal() and len(digits) < 12):
        raise UsageError(f"The input `issue` must be an issue's number, but is {text!r}.")
    return int(digits)

"""The first stage: turn an event into tasks, and acknowledge it with a reaction. Runs no snippet."""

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

_FOLLOW_UP_EVENTS = (("issues", "edited"), ("issue_comment", "created"), ("issue_comment", "edited"))


def is_scheduled(name: str, event: Event) -> bool:
    """Whether the event asks for re-checks: the schedule, or Run workflow with no issue number."""
    return name == "schedule" or (name == "workflow_dispatch" and not dispatch_input(event, "issue"))


def dispatch_input(event: Event, name: str) -> str:
    """An input of Run workflow as text, or "" if it was left out."""
    return str((event.inputs or {}).get(name) or "").strip()


def make_plan(tracker: Tracker, empty_plan: Plan, name: str, event: Event, turn: int) -> Plan:
    """`empty_plan` with the tasks that the event calls for. `name` is the event's, such as "issue_comment"."""
    try:
        if empty_plan.scheduled:
            tasks = scheduled_tasks(tracker, empty_plan, turn)
        else:
            tasks = _tasks_for_event(tracker, empty_plan, name, event)
    except OutOfReach as error:
        say(str(error))
        tasks = []
    return replace(empty_plan, tasks=assign_shards(tasks, empty_plan.settings))


def _tasks_for_event(tracker: Tracker, plan: Plan, name: str, event: Event) -> list[Task]:
    """The one task that a label, command, follow-up or Run workflow asks for, or none."""
    issue, comment = event.issue, event.comment
    if name == "workflow_dispatch":
        issue, task = _handle_dispatch(tracker, plan, event)
    elif issue is None or issue.is_pull_request:
        say("Nothing to do: this is no event of an issue.")
        return []
    elif _is_request(plan, name, event) and all(map(tracker.may_triage, event.people)):
        _check_writable(tracker, issue)
        # The triager approved the text in the event. The issue may have been edited since.
        approval = Approval(issue, (comment.updated_at if comment else issue.updated_at) or plan.started, comment)
        if comment:
            task = _handle_comment(tracker, plan, approval, comment)
        else:
            task = task_or_refusal(tracker, plan, approval, Command("repro"))
    elif _is_follow_up(plan, name, event):
        _check_writable(tracker, issue)
        task = follow_up_task(tracker, plan, issue)
    else:
        say(f"Nothing to do: only a command or the label {plan.settings.labels.trigger} from a triager starts a run.")
        return []
    if task:
        tracker.react(comment or issue, "eyes")
    return [task] if task else []


def _is_request(plan: Plan, name: str, event: Event) -> bool:
    """Whether the event adds the trigger label or a comment with a command, whoever sent it."""
    if (name, event.action) == ("issues", "labeled"):
        return event.label is not None and event.label.is_named(plan.settings.labels.trigger)
    is_new_comment = (name, event.action) == ("issue_comment", "created")
    return is_new_comment and event.comment is not None and has_command(event.comment.body or "")


def _is_follow_up(plan: Plan, name: str, event: Event) -> bool:
    """Whether the reporter has posted or edited on an open issue that is labelled as needing information.

    `follow_up_task` then checks whether the stored state allows another run.
    """
    issue = event.issue
    if not (plan.settings.follow_ups and issue and issue.user and (name, event.action) in _FOLLOW_UP_EVENTS):
        return False
    is_reporters = event.people == {issue.user} and not issue.user.is_bot
    return is_reporters and issue.state == "open" and issue.has_label(plan.settings.labels.needs_info)


def _check_writable(tracker: Tracker, issue: Issue) -> None:
    """Raise OutOfReach if the issue has been locked, moved or deleted since the event."""
    if tracker.issue(issue.number).locked:
        raise OutOfReach(f"#{issue.number} is locked.")


def _handle_dispatch(tracker: Tracker, plan: Plan, event: Event) -> tuple[Issue, Task | None]:
    """The issue and task that Run workflow names. No role is checked, since dispatching takes write access."""
    issue = tracker.issue(_issue_number(dispatch_input(event, "issue")))
    if issue.is_pull_request:
        raise UsageError(f"#{issue.number} is a pull request, not an issue.")
    command = read_command(dispatch_input(event, "command") or "/repro")
    if command.name == "off":
        post_once(tracker, issue.number, f"{OFF_KEY}{plan.started:%Y%m%d%H%M%S%f}", messages.TURNED_OFF)
    return issue, _handle_command(tracker, plan, Approval(issue), command, reply_key=command.name)


def _handle_comment(tracker: Tracker, plan: Plan, approval: Approval, comment: Comment) -> Task | None:
    """Carry out a comment's command and return its task, if it has one. A mistyped command gets the usage."""
    try:
        command = read_command(comment.body or "")
    except UsageError as error:
        tracker.react(comment, "confused")
        post_once(tracker, approval.issue.number, f"to-{comment.id}", messages.mistyped(str(error)))
        return None
    task = _handle_command(tracker, plan, approval, command, f"to-{comment.id}")
    if command.name == "off":
        tracker.react(comment, "+1")
    return task


def _handle_command(tracker: Tracker, plan: Plan, approval: Approval, command: Command, reply_key: str) -> Task | None:
    """Carry out `help` and `off` at once. For any other command, return its task.

    A reply with a given `reply_key` is posted only once on an issue.
    """
    number = approval.issue.number
    if command.name == "help":
        post_once(tracker, number, reply_key, messages.USAGE)
    elif command.name == "off":
        change_bot_comment(
            tracker, find_bot_comment(tracker, number), lambda current: status.paused(current, plan.started)
        )
    else:
        return task_or_refusal(tracker, plan, approval, command)
    return None


def _issue_number(text: str) -> int:
    digits = text.removeprefix("#")
    if not (digits.isascii() and digits.isdecimal() and len(digits) < 12):
        raise UsageError(f"The input `issue` must be an issue's number, but is {text!r}.")
    return int(digits)

"""The last stage: write the answers to GitHub. Runs no snippet, and takes issues and scripts from the plan alone."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from reprobot.bot import messages
from reprobot.bot.github.api import OutOfRequests
from reprobot.bot.github.tracker import OutOfReach, Tracker
from reprobot.bot.log import say, show
from reprobot.bot.stages.answers import Answer
from reprobot.bot.stages.model import Plan
from reprobot.bot.state import status, updates
from reprobot.bot.state.comment import BotComment, change_bot_comment, find_bot_comment
from reprobot.bot.state.labels import labels_for
from reprobot.bot.state.replies import post_once
from reprobot.bot.state.upkeep import bring_in_line, is_turned_off, turns_off
from reprobot.errors import GitHubError, SourceError
from reprobot.investigate.changes import news
from reprobot.investigate.model import Findings

Effect = Literal[
    "answered", "replied", "changed", "new-release", "nothing", "no-answer", "skipped", "put-off", "failed"
]

# What the writing of each kind of answer can cost, in the order in which a tight budget is spent.
_COSTS: dict[Effect, tuple[int, int]] = {
    "answered": (13, 6),
    "replied": (3, 1),
    "no-answer": (8, 2),
    "changed": (9, 4),
    "new-release": (2, 1),
    "nothing": (0, 0),
}


class Published(Struct, frozen=True):
    issue: int
    effect: Effect
    findings: Findings | None = None
    """Those in the comment, where this run wrote or confirmed them."""


def publish(tracker: Tracker, plan: Plan, answers: Iterable[Answer]) -> list[Published]:
    due = [(_effect(answer), answer) for answer in answers]
    due.sort(key=lambda pair: list(_COSTS).index(pair[0]))
    published = [_publish(tracker, plan, effect, answer) for effect, answer in due]
    if edited := {each.issue for each in published if each.effect == "new-release"}:
        _keep_turned_off(tracker, plan, edited)
    return published


def _keep_turned_off(tracker: Tracker, plan: Plan, edited: set[int]) -> None:
    """An edit may have overwritten a `/repro off`. One list shows them all; where it fails, the next run sees to it."""
    try:
        for comment in tracker.recent_comments(plan.started.replace(microsecond=0)):
            number = (comment.issue_url or "").rpartition("/")[2]
            if number.isdecimal() and int(number) in edited and turns_off(tracker, comment):
                bring_in_line(tracker, plan, tracker.issue(int(number)))
    except GitHubError as error:
        say(f"Could not look for commands that came meanwhile. {error}")


def _effect(answer: Answer) -> Effect:
    previous = answer.task.request.previous
    if answer.findings is None:
        return "replied" if answer.reply else "no-answer"
    if previous is None:
        return "answered"
    try:
        return news(previous, answer.findings)
    except Exception as error:
        say(f"#{answer.task.issue}: the result makes no sense ({error!r}).")
        return "nothing"


def _publish(tracker: Tracker, plan: Plan, effect: Effect, answer: Answer) -> Published:
    task = answer.task
    # Nobody is waiting for a scheduled run, and the next one tries again.
    is_silent = task.cause == "recheck" or (task.cause == "missed" and answer.is_transient)
    if effect == "nothing" or (effect == "no-answer" and is_silent):
        return Published(task.issue, effect, task.request.previous if effect == "nothing" else None)
    try:
        if not tracker.api.can_afford(*_COSTS[effect]):
            raise OutOfRequests("This run may send GitHub no more requests.")
        write = _write_reply if task.is_a_reply else _write_recheck if task.cause == "recheck" else _write_answer
        effect = write(tracker, plan, effect, answer)
    except OutOfReach as error:
        say(str(error))
        effect = "skipped"
    except GitHubError as error:
        effect = "put-off" if isinstance(error, OutOfRequests) and plan.has_a_budget else "failed"
        if (effect, task.cause) != ("put-off", "sweep"):
            say(f"#{task.issue}: {error}")
    is_written = effect in ("answered", "changed", "new-release")
    return Published(task.issue, effect, answer.findings if is_written else None)


def _write_answer(tracker: Tracker, plan: Plan, effect: Effect, answer: Answer) -> Effect:
    task, findings = answer.task, answer.findings

    def change(own: BotComment) -> BotComment:
        # What a cancelled job had found is better than nothing, but not better than an earlier answer.
        if findings is None or (findings.is_unfinished and own.state.approved):
            return status.failed(own, plan.started, answer.error)
        try:
            return updates.answered(own, plan, task, findings, answer.status)
        except Exception as error:
            return status.failed(own, plan.started, _why_unusable(task.issue, error))

    before, settings = find_bot_comment(tracker, task.issue), plan.settings
    if task.cause == "sweep" and before.comment_id:
        return "skipped"
    state = change_bot_comment(tracker, before, change).state
    is_given = findings is not None and not (findings.is_unfinished and before.state.approved)
    is_answered = is_given and state.approved is not None and state.answered == plan.started
    if not tracker.dry_run:
        decided = [settings.labels.trigger, *labels_for(before.state, settings), *labels_for(state, settings)]
        bring_in_line(tracker, plan, tracker.issue(task.issue), decided if is_answered else ())
    if is_answered:
        return effect
    return "skipped" if state.answered and state.answered > plan.started else "no-answer"


def _write_reply(tracker: Tracker, plan: Plan, effect: Effect, answer: Answer) -> Effect:
    key = f"{answer.task.request.mode}-{plan.started:%Y%m%d%H%M%S%f}"
    post_once(tracker, answer.task.issue, key, answer.reply or messages.no_reply(answer.error))
    return effect


def _write_recheck(tracker: Tracker, plan: Plan, effect: Effect, answer: Answer) -> Effect:
    task, findings = answer.task, answer.findings
    assert findings is not None
    comments = list(tracker.comments(task.issue))
    before = find_bot_comment(tracker, task.issue, comments)

    def change(own: BotComment) -> BotComment:
        try:
            return updates.rechecked(own, plan.started, task, findings)
        except Exception as error:
            _why_unusable(task.issue, error)
            return own

    own = before if is_turned_off(tracker, before.state, comments) else change_bot_comment(tracker, before, change)
    if own.state.checked != plan.started:
        say(f"#{task.issue} was not written: it has had another answer or a command since this re-check started.")
        return "skipped"
    decided = {*labels_for(own.state, plan.settings)} ^ {*labels_for(before.state, plan.settings)}
    if tracker.dry_run:
        show(own.state.notice.text if own.state.notice else "")
    elif own.state.notice or decided:
        bring_in_line(tracker, plan, tracker.issue(task.issue), decided)
    return effect


def _why_unusable(number: int, error: Exception) -> str:
    """Findings can have the right shape and still be impossible to render, as with a version that is none."""
    say(f"#{number}: the result cannot be written ({error!r}).")
    return str(error) if isinstance(error, SourceError) else messages.UNFINISHED

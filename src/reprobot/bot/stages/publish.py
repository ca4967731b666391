"""The last stage: write the answers to GitHub. Runs no snippet, and takes issues and scripts from the plan alone."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from reprobot.bot import messages
from reprobot.bot.github.api import OutOfRequests
from reprobot.bot.github.tracker import OutOfReach, Tracker
from reprobot.bot.log import say
from reprobot.bot.stages.answers import Answer
from reprobot.bot.stages.model import Plan
from reprobot.bot.state import status, updates
from reprobot.bot.state.comment import BotComment, change_bot_comment, find_bot_comment, post_once
from reprobot.bot.state.labels import follow_verdict
from reprobot.errors import GitHubError, SourceError
from reprobot.investigate.changes import news
from reprobot.investigate.model import Findings
from reprobot.render.comment import render_notice

Effect = Literal["answered", "changed", "new-release", "nothing", "no-answer", "skipped", "put-off", "failed"]

# What the writing of each kind of answer can cost, in the order in which a tight budget is spent.
_COSTS: dict[Effect, tuple[int, int]] = {
    "answered": (7, 4),
    "no-answer": (4, 1),
    "changed": (5, 4),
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
    return [_publish(tracker, plan, effect, answer) for effect, answer in due]


def _effect(answer: Answer) -> Effect:
    previous = answer.task.request.previous
    if answer.findings is None:
        return "no-answer"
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
        write = _write_recheck if task.cause == "recheck" else _write_answer
        effect = write(tracker, plan, effect, answer)
    except OutOfReach as error:
        say(str(error))
        effect = "skipped"
    except GitHubError as error:
        say(f"#{task.issue}: {error}")
        effect = "put-off" if isinstance(error, OutOfRequests) and plan.scheduled else "failed"
    is_written = effect in ("answered", "changed", "new-release")
    return Published(task.issue, effect, answer.findings if is_written else None)


def _write_answer(tracker: Tracker, plan: Plan, effect: Effect, answer: Answer) -> Effect:
    task, findings = answer.task, answer.findings
    before = find_bot_comment(tracker, task.issue)

    def change(own: BotComment) -> BotComment:
        if findings is None:
            return status.failed(own, plan.started, answer.error)
        try:
            return updates.answered(own, plan.started, task, findings, answer.status)
        except Exception as error:
            return status.failed(own, plan.started, _why_unusable(task.issue, error))

    state = change_bot_comment(tracker, before, change).state
    if findings is None or state.approved is None or state.answered != plan.started:
        return "skipped" if state.answered and state.answered > plan.started else "no-answer"
    old = before.state.approved.findings if before.state.approved else None
    untrigger = task.labelled and updates.settles(task, findings)
    labels = plan.settings.labels
    follow_verdict(tracker, task.issue, labels, old, state.approved.findings, untrigger=untrigger, renew=True)
    return effect


def _write_recheck(tracker: Tracker, plan: Plan, effect: Effect, answer: Answer) -> Effect:
    task, findings = answer.task, answer.findings
    assert findings is not None
    comments = list(tracker.comments(task.issue))
    own = find_bot_comment(tracker, task.issue, comments)
    approved = own.state.approved
    if approved is None or approved.fingerprint != task.digest or own.state.paused:
        say(f"#{task.issue} has had another answer since this re-check started.")
        return "skipped"
    try:
        changed = updates.rechecked(own, plan.started, findings)
        notice = render_notice(approved.findings, findings) if effect == "changed" else None
    except Exception as error:
        _why_unusable(task.issue, error)
        return "no-answer"
    if notice:
        # The notice goes first. If the edit then fails, the next re-check finds the change again, and the same key.
        since = own.state.checked or own.state.answered or plan.started
        post_once(tracker, task.issue, f"change-{approved.fingerprint}-{since:%Y%m%d%H%M%S}", notice, comments)
    change_bot_comment(tracker, own, lambda _: changed)
    follow_verdict(tracker, task.issue, plan.settings.labels, approved.findings, findings)
    return effect


def _why_unusable(number: int, error: Exception) -> str:
    """Findings can have the right shape and still be impossible to render, as with a version that is none."""
    say(f"#{number}: the result cannot be written ({error!r}).")
    return str(error) if isinstance(error, SourceError) else messages.UNFINISHED

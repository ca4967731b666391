"""The last stage: write the answers to GitHub. Runs no snippet, and takes issues and scripts from the plan alone."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from reprobot.bot import messages
from reprobot.bot.github.api import OutOfRequests
from reprobot.bot.github.tracker import OutOfReach, Tracker
from reprobot.bot.log import say, show
from reprobot.bot.stages.answers import TaskAnswer
from reprobot.bot.stages.model import Plan
from reprobot.bot.state import status, updates
from reprobot.bot.state.comment import BotComment, change_bot_comment, find_bot_comment
from reprobot.bot.state.labels import labels_for
from reprobot.bot.state.replies import post_once
from reprobot.bot.state.upkeep import is_turned_off, reconcile_issue, turns_off
from reprobot.errors import GitHubError, SourceError
from reprobot.investigate.changes import news
from reprobot.investigate.model import Findings

Effect = Literal[
    "answered", "replied", "changed", "new-release", "nothing", "no-answer", "skipped", "put-off", "failed"
]
"""What publishing did on an issue.

`changed`, `new-release` and `nothing` are a re-check's. `put-off`: the budget of requests ran out. `skipped`: the issue
cannot be written to, or has a newer answer.
"""

# The most (requests, writes) that each effect can take. Answers are published in this order.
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
    """The findings in the issue's comment, if this run wrote them or found them unchanged."""


def publish(tracker: Tracker, plan: Plan, answers: Iterable[TaskAnswer]) -> list[Published]:
    """Write each answer to its issue. Those that matter most go first, in case the budget of requests runs out."""
    due = [(_expected_effect(answer), answer) for answer in answers]
    due.sort(key=lambda pair: list(_COSTS).index(pair[0]))
    published = [_publish_one(tracker, plan, effect, answer) for effect, answer in due]
    if edited := {each.issue for each in published if each.effect == "new-release"}:
        _keep_turned_off(tracker, plan, edited)
    return published


def exit_code_of(published: Iterable[Published]) -> int:
    return GitHubError.exit_code if any(each.effect == "failed" for each in published) else 0


def _keep_turned_off(tracker: Tracker, plan: Plan, edited: set[int]) -> None:
    """Pause again each issue in `edited` that got a `/repro off` during this run, which the edit may have undone.

    One list of recent comments covers all the issues. If it cannot be fetched, the next run pauses them.
    """
    try:
        for comment in tracker.recent_comments(plan.started.replace(microsecond=0)):
            number = comment.issue_number
            if number in edited and turns_off(tracker, comment):
                reconcile_issue(tracker, plan, tracker.issue(number))
    except GitHubError as error:
        say(f"Could not look for commands that came meanwhile. {error}")


def _expected_effect(answer: TaskAnswer) -> Effect:
    """The effect that writing the answer is expected to have."""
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


def _publish_one(tracker: Tracker, plan: Plan, effect: Effect, answer: TaskAnswer) -> Published:
    """Write one answer. A GitHub error becomes its effect, so that the other answers are still written."""
    task = answer.task
    # A scheduled run does not comment on its own failures: nobody asked just now, and the next run tries again.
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


def _write_answer(tracker: Tracker, plan: Plan, effect: Effect, answer: TaskAnswer) -> Effect:
    """Put the findings, or why there are none, in the bot's comment, and update the labels."""
    task, findings = answer.task, answer.findings

    def change(current: BotComment) -> BotComment:
        # A cancelled job's partial findings are shown only if the issue has no earlier findings.
        if findings is None or (findings.is_unfinished and current.state.approved):
            return status.failed(current, plan.started, answer.error)
        try:
            return updates.answered(current, plan, task, findings, answer.status)
        except Exception as error:
            return status.failed(current, plan.started, _why_unusable(task.issue, error))

    before, settings = find_bot_comment(tracker, task.issue), plan.settings
    if task.cause == "sweep" and before.comment_id:
        return "skipped"
    state = change_bot_comment(tracker, before, change).state
    is_given = findings is not None and not (findings.is_unfinished and before.state.approved)
    is_answered = is_given and state.approved is not None and state.answered == plan.started
    if not tracker.dry_run:
        decided = [settings.labels.trigger, *labels_for(before.state, settings), *labels_for(state, settings)]
        reconcile_issue(tracker, plan, tracker.issue(task.issue), decided if is_answered else ())
    if is_answered:
        return effect
    return "skipped" if state.answered and state.answered > plan.started else "no-answer"


def _write_reply(tracker: Tracker, plan: Plan, effect: Effect, answer: TaskAnswer) -> Effect:
    key = f"{answer.task.request.mode}-{plan.started:%Y%m%d%H%M%S%f}"
    post_once(tracker, answer.task.issue, key, answer.reply or messages.no_reply(answer.error))
    return effect


def _write_recheck(tracker: Tracker, plan: Plan, effect: Effect, answer: TaskAnswer) -> Effect:
    task, findings = answer.task, answer.findings
    assert findings is not None
    comments = list(tracker.comments(task.issue))
    before = find_bot_comment(tracker, task.issue, comments)

    def change(current: BotComment) -> BotComment:
        try:
            return updates.rechecked(current, plan.started, task, findings)
        except Exception as error:
            _why_unusable(task.issue, error)
            return current

    after = before if is_turned_off(tracker, before.state, comments) else change_bot_comment(tracker, before, change)
    if after.state.checked != plan.started:
        say(f"#{task.issue} was not written: it has had another answer or a command since this re-check started.")
        return "skipped"
    decided = {*labels_for(after.state, plan.settings)} ^ {*labels_for(before.state, plan.settings)}
    if tracker.dry_run:
        show(after.state.notice.text if after.state.notice else "")
    elif after.state.notice or decided:
        reconcile_issue(tracker, plan, tracker.issue(task.issue), decided)
    return effect


def _why_unusable(number: int, error: Exception) -> str:
    """Log why findings could not be rendered or stored, and return the sentence for the comment.

    Findings can pass validation and still fail here, for example with a version that does not parse.
    """
    say(f"#{number}: the result cannot be written ({error!r}).")
    return str(error) if isinstance(error, SourceError) else messages.UNFINISHED

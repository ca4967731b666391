"""Finishes what an earlier run left half done on an issue, whatever stopped it."""

from collections.abc import Container, Iterable

from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.commands import is_off_command
from reprobot.bot.github.payloads import Comment, Issue
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.stages.model import Plan
from reprobot.bot.state import status
from reprobot.bot.state.comment import BotComment, change_bot_comment, find_bot_comment
from reprobot.bot.state.labels import update_labels
from reprobot.bot.state.model import MARKER, State
from reprobot.bot.state.replies import is_reply, post_notice, post_once

OFF_KEY = "off-"


def reconcile_issue(tracker: Tracker, plan: Plan, issue: Issue, decided: Container[str] = ()) -> State:
    """Make the issue match its stored state, and return that state. If all is well, it only reads.

    Afterwards the bot has one main comment, any notice is posted, and the labels fit. `decided` is as in
    `update_labels`.
    """
    comments = list(tracker.comments(issue.number))
    bot_comment = find_bot_comment(tracker, issue.number, comments)
    is_off = bot_comment.comment_id is not None and is_turned_off(tracker, bot_comment.state, comments)

    def change(current: BotComment) -> BotComment:
        if current.comment_id is None:
            return current
        # Store the repository's present name, since after a renaming the old one may stop redirecting.
        current = replace(current, state=replace(current.state, repository=tracker.repository))
        if is_off and not current.state.paused:
            return status.paused(current, current.state.answered or plan.started)
        return status.lost_if_overdue(current, plan.started)

    bot_comment = post_notice(tracker, change_bot_comment(tracker, bot_comment, change), plan.started)
    if bot_comment.comment_id is None and issue.has_label(plan.settings.labels.reproduced):
        unreadable = [each.id for each in comments if MARKER.search(each.body or "") and tracker.is_bot(each.user)]
        if unreadable and any(tracker.is_bot(each.actor) and each.label for each in tracker.history(issue.number)):
            post_once(tracker, issue.number, f"unreadable-{unreadable[-1]}", messages.UNREADABLE, comments)
    update_labels(tracker, plan.settings, issue, bot_comment.state, decided)
    return bot_comment.state


def is_turned_off(tracker: Tracker, state: State, comments: Iterable[Comment]) -> bool:
    """Whether re-checks are off, by the state or by a `/repro off` since the last `/repro`.

    The comments are searched too, since a re-check's edit can overwrite a pause that was stored at the same moment.
    """

    def is_later(comment: Comment) -> bool:
        if state.last_comment is not None:
            return comment.id > state.last_comment
        return bool(comment.created_at and state.answered and comment.created_at > state.answered)

    return state.paused or any(is_later(comment) and turns_off(tracker, comment) for comment in comments)


def turns_off(tracker: Tracker, comment: Comment) -> bool:
    """Whether the comment is a triager's `/repro off`, or the bot's note of one given through Run workflow."""
    return is_reply(tracker, comment, OFF_KEY) or (
        is_off_command(comment.body or "") and tracker.may_triage(comment.user)
    )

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
from reprobot.bot.state.labels import follow_state
from reprobot.bot.state.model import MARKER, State
from reprobot.bot.state.replies import is_reply, post_notice, post_once

OFF_KEY = "off-"


def bring_in_line(tracker: Tracker, plan: Plan, issue: Issue, decided: Container[str] = ()) -> State:
    """Afterwards there is one table, the last notice is posted, and the labels fit. If all is well, it only reads."""
    comments = list(tracker.comments(issue.number))
    own = find_bot_comment(tracker, issue.number, comments)
    is_off = own.comment_id is not None and is_turned_off(tracker, own.state, comments)

    def change(own: BotComment) -> BotComment:
        if own.comment_id is None:
            return own
        # The former name may stop redirecting at any time.
        own = replace(own, state=replace(own.state, repository=tracker.repository))
        if is_off and not own.state.paused:
            return status.paused(own, own.state.answered or plan.started)
        return status.given_up(own, plan.started)

    own = post_notice(tracker, change_bot_comment(tracker, own, change), plan.started)
    if own.comment_id is None and issue.has_label(plan.settings.labels.reproduced):
        unread = [each.id for each in comments if MARKER.search(each.body or "") and tracker.is_bot(each.user)]
        if unread and any(tracker.is_bot(each.actor) and each.label for each in tracker.history(issue.number)):
            post_once(tracker, issue.number, f"unreadable-{unread[-1]}", messages.UNREADABLE, comments)
    follow_state(tracker, plan.settings, issue, own.state, decided)
    return own.state


def is_turned_off(tracker: Tracker, state: State, comments: Iterable[Comment]) -> bool:
    """An edit can overwrite another that was made at the same moment, so the command itself is the record."""

    def is_later(comment: Comment) -> bool:
        if state.last_comment is not None:
            return comment.id > state.last_comment
        return bool(comment.created_at and state.answered and comment.created_at > state.answered)

    return state.paused or any(is_later(comment) and turns_off(tracker, comment) for comment in comments)


def turns_off(tracker: Tracker, comment: Comment) -> bool:
    return is_reply(tracker, comment, OFF_KEY) or (
        is_off_command(comment.body or "") and tracker.may_triage(comment.user)
    )

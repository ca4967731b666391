"""The bot's short comments, each of which is posted once."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from reprobot.bot.github.api import RETRY_PAUSES, Unanswered
from reprobot.bot.github.payloads import Comment
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.state.comment import BotComment, change_bot_comment, find_bot_comment
from reprobot.bot.state.model import Notice

_SECONDS_FOR_A_RIVAL_CLAIM = 2


def is_reply(tracker: Tracker, comment: Comment, key: str) -> bool:
    """Whether the comment is one of the bot's replies, with a key that starts with `key`."""
    return (comment.body or "").startswith(f"<!-- reprobot:reply {key}") and tracker.is_bot(comment.user)


def post_once(tracker: Tracker, number: int, key: str, text: str, comments: Iterable[Comment] | None = None) -> None:
    """Post a reply, unless the one with this key is there already."""
    for pause in (*RETRY_PAUSES, None):
        known = tracker.comments(number) if comments is None else comments
        if any(is_reply(tracker, comment, f"{key} ") for comment in known):
            return
        try:
            tracker.add_comment(number, f"<!-- reprobot:reply {key} -->\n{text}")
            return
        except Unanswered:
            if pause is None:
                raise
            tracker.api.clock.sleep(pause)
            comments = None


def post_notice(tracker: Tracker, bot_comment: BotComment, started: datetime) -> BotComment:
    """Post the notice that the state holds, if any, and remove it from the state.

    GitHub has no locks. So a run writes its claim into the state, waits, and posts only if no other has written since.
    """
    if bot_comment.state.notice is None:
        return bot_comment
    number, notice = bot_comment.state.issue, replace(bot_comment.state.notice, claimed=started)
    change_bot_comment(tracker, bot_comment, lambda current: _with_notice(current, notice.key, notice))
    tracker.api.clock.sleep(_SECONDS_FOR_A_RIVAL_CLAIM)
    comments = list(tracker.comments(number))
    bot_comment = find_bot_comment(tracker, number, comments)
    if bot_comment.state.notice != notice:
        return bot_comment
    post_once(tracker, number, notice.key, notice.text, comments)
    return change_bot_comment(tracker, bot_comment, lambda current: _with_notice(current, notice.key, None))


def _with_notice(bot_comment: BotComment, key: str, notice: Notice | None) -> BotComment:
    """The comment with its notice replaced, provided that the stored one still has this key."""
    is_due = bot_comment.state.notice is not None and bot_comment.state.notice.key == key
    return replace(bot_comment, state=replace(bot_comment.state, notice=notice)) if is_due else bot_comment

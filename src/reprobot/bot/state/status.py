"""The changes to the bot's comment that leave its findings alone. Pure."""

from datetime import datetime

from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.state.comment import BotComment
from reprobot.bot.state.model import digest_of


def failed(comment: BotComment, moment: datetime, reason: str) -> BotComment:
    """The comment with `reason` above any earlier findings. Unchanged if this run or a newer one has written."""
    if comment.state.asked and comment.state.asked >= moment:
        return comment
    state = replace(comment.state, asked=moment, running=None)
    return replace(comment, state=state, status=messages.failed(reason)).reposted_if_changed(digest_of(reason))


def paused(comment: BotComment, moment: datetime) -> BotComment:
    """The comment with re-checks turned off. Answers of runs that started before `moment` will be discarded."""
    moment = max(moment, comment.state.asked or moment)
    state = replace(comment.state, asked=moment, answered=moment, running=None, paused=True, notice=None)
    return replace(comment, state=state, status=messages.PAUSED)


def following_up(comment: BotComment, reading: str) -> BotComment:
    """The comment with one more follow-up counted. Done before the run, so quick replies cannot pass the limit."""
    return replace(comment, state=replace(comment.state, follow_ups=comment.state.follow_ups + 1, reading=reading))


def lost_if_overdue(comment: BotComment, now: datetime) -> BotComment:
    """The comment saying that its run was lost, if a run that release 0.1.0 stored is past its deadline."""
    if comment.state.running is None or comment.state.running.until >= now:
        return comment
    return replace(comment, state=replace(comment.state, running=None), status=messages.LOST)

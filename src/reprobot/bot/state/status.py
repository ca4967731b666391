"""The changes to a bot comment that bring no findings. Pure, and harmless to apply twice."""

from datetime import datetime

from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.state.comment import BotComment
from reprobot.bot.state.model import digest_of


def failed(own: BotComment, moment: datetime, reason: str) -> BotComment:
    """Earlier findings stay. Says nothing over a newer request, or over this run's own answer."""
    if own.state.asked and own.state.asked >= moment:
        return own
    state = replace(own.state, asked=moment, running=None)
    return replace(own, state=state, status=messages.failed(reason)).as_news_if_changed(digest_of(reason))


def paused(own: BotComment, moment: datetime) -> BotComment:
    """Runs that started before `moment` are discarded."""
    moment = max(moment, own.state.asked or moment)
    state = replace(own.state, asked=moment, answered=moment, running=None, paused=True, notice=None)
    return replace(own, state=state, status=messages.PAUSED)


def following_up(own: BotComment, reading: str) -> BotComment:
    """Counted before it runs, so that replies in quick succession cannot outrun the limit."""
    return replace(own, state=replace(own.state, follow_ups=own.state.follow_ups + 1, reading=reading))


def given_up(own: BotComment, now: datetime) -> BotComment:
    if own.state.running is None or own.state.running.until >= now:
        return own
    return replace(own, state=replace(own.state, running=None), status=messages.LOST)

"""The changes to a bot comment that bring no findings. Pure, and harmless to apply twice."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.stages.model import Plan, Task
from reprobot.bot.state.comment import BotComment
from reprobot.bot.state.model import Running

_TIME_IN_QUEUES = timedelta(hours=1)


def started(own: BotComment, plan: Plan, task: Task) -> BotComment:
    if _asked_since(own, plan.started):
        return own
    # A run on the CPU can be followed by one on the GPU.
    until = plan.started + timedelta(minutes=2 * plan.minutes) + _TIME_IN_QUEUES
    state = replace(own.state, asked=plan.started, running=Running(plan.started, until))
    return replace(own, state=state, status=messages.running(_verb(task), plan.started))


def progressed(own: BotComment, plan: Plan, task: Task, progress: str) -> BotComment:
    if own.state.running is None or own.state.running.started != plan.started:
        return own
    return replace(own, status=messages.running(_verb(task), plan.started, progress))


def failed(own: BotComment, moment: datetime, reason: str) -> BotComment:
    """Earlier findings stay. Says nothing over a newer run, or over this run's own answer."""
    if _asked_since(own, moment) or own.state.answered == moment:
        return own
    return replace(own, state=replace(own.state, asked=moment, running=None), status=messages.failed(reason))


def paused(own: BotComment, moment: datetime) -> BotComment:
    state = replace(own.state, asked=moment, answered=moment, running=None, paused=True)
    return replace(own, state=state, status=messages.PAUSED)


def is_lost(own: BotComment, now: datetime) -> bool:
    return own.state.running is not None and own.state.running.until < now


def given_up(own: BotComment, now: datetime) -> BotComment:
    if not is_lost(own, now):
        return own
    return replace(own, state=replace(own.state, running=None), status=messages.LOST)


def _asked_since(own: BotComment, moment: datetime) -> bool:
    return own.state.asked is not None and own.state.asked > moment


def _verb(task: Task) -> str:
    return "Bisecting" if task.request.mode == "bisect" else "Running the report"

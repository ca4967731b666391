"""The changes to a board that bring no findings. Pure, and harmless to apply twice."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.comments import Board
from reprobot.bot.model import Plan, Task
from reprobot.bot.state import Running

_TIME_IN_QUEUES = timedelta(hours=1)


def started(board: Board, plan: Plan, task: Task) -> Board:
    if _asked_since(board, plan.started):
        return board
    # A run on the CPU can be followed by one on the GPU.
    until = plan.started + timedelta(minutes=2 * plan.minutes) + _TIME_IN_QUEUES
    state = replace(board.state, asked=plan.started, running=Running(plan.started, until))
    return replace(board, state=state, status=messages.running(_verb(task), plan.started))


def progressed(board: Board, plan: Plan, task: Task, progress: str) -> Board:
    if board.state.running is None or board.state.running.started != plan.started:
        return board
    return replace(board, status=messages.running(_verb(task), plan.started, progress))


def failed(board: Board, moment: datetime, reason: str) -> Board:
    """Earlier findings stay. Says nothing over a newer run, or over this run's own answer."""
    if _asked_since(board, moment) or board.state.answered == moment:
        return board
    return replace(board, state=replace(board.state, asked=moment, running=None), status=messages.failed(reason))


def paused(board: Board, moment: datetime) -> Board:
    state = replace(board.state, asked=moment, answered=moment, running=None, paused=True)
    return replace(board, state=state, status=messages.PAUSED)


def is_lost(board: Board, now: datetime) -> bool:
    return board.state.running is not None and board.state.running.until < now


def given_up(board: Board, now: datetime) -> Board:
    if not is_lost(board, now):
        return board
    return replace(board, state=replace(board.state, running=None), status=messages.LOST)


def _asked_since(board: Board, moment: datetime) -> bool:
    return board.state.asked is not None and board.state.asked > moment


def _verb(task: Task) -> str:
    return "Bisecting" if task.request.mode == "bisect" else "Running the report"

"""Which issues a scheduled run takes, and which runner each task goes to. Pure."""

import math
import random
from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from msgspec.structs import replace

from reprobot.bot.stages.model import GPU_SHARD, Task
from reprobot.settings import Settings

T = TypeVar("T")

# One runner is taken for each this many re-checks, since every runner builds its environments anew.
_RECHECKS_PER_SHARD = 25


def turn_at(moment: datetime, every_hours: int) -> int:
    """A number that is one higher in each scheduled run, taken from the clock."""
    return int(moment.timestamp()) // (every_hours * 3600)


def slices_from(items: Sequence[T], most: int, turn: int) -> list[list[T]]:
    """The items in slices of at most `most`: this turn's, then those of the turns that follow.

    The order within a slice changes with the turn, so that a run that is cut short does not always drop the same ones.
    """
    count = max(1, math.ceil(len(items) / max(1, most)))
    slices = [part(items, (turn + step) % count, count) for step in range(count)]
    for share in slices:
        random.Random(turn).shuffle(share)
    return slices


def assign_shards(tasks: Sequence[Task], settings: Settings) -> tuple[Task, ...]:
    """The tasks in the same order. Re-checks that need the same environments stay together."""
    shards = {task.issue: GPU_SHARD for task in tasks if task.request.options.gpu and settings.gpu_runner}
    ordinary = [task for task in tasks if task.issue not in shards]
    searches = [task for task in ordinary if task.cause != "recheck"]
    rechecks = sorted((task for task in ordinary if task.cause == "recheck"), key=_environment_key)
    count = min(settings.rechecks.shards, math.ceil(len(rechecks) / _RECHECKS_PER_SHARD))
    for index in range(count):
        shards |= {task.issue: str(index + 1) for task in part(rechecks, index, count)}
    for index, task in enumerate(searches, count):
        shards[task.issue] = str(index % settings.rechecks.shards + 1)
    return tuple(replace(task, shard=shards[task.issue]) for task in tasks)


def part(items: Sequence[T], index: int, count: int) -> list[T]:
    """Part `index` of the items, when they are cut into `count` consecutive parts of nearly equal size."""
    return list(items[index * len(items) // count : (index + 1) * len(items) // count])


def _environment_key(task: Task) -> tuple[object, ...]:
    """A sort key that puts re-checks with the same package, Python and requirements next to each other."""
    options, previous = task.request.options, task.request.previous
    latest = previous.row(previous.latest) if previous else None
    requirements = sorted({*options.requirements, *(name for each in task.programs for name in each.requirements)})
    return options.package or "", (latest and latest.python) or "", options.backends, requirements

"""What passes between the stages. The plan is trusted; results are not."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from reprobot.investigate.model import Findings, Reduction, RegressionTest, Request
from reprobot.report.model import Program
from reprobot.settings import Settings
from reprobot.sweep.model import Entry, Group

GPU_SHARD = "gpu"
_MINUTES_OF_A_SWEEP = 300


class Task(Struct, frozen=True):
    """One investigation. A plan has at most one for an issue."""

    issue: int
    cause: Literal["asked", "missed", "follow-up", "recheck", "sweep"]
    """`missed`: the schedule found a label whose event never came. `follow-up`: the reporter replied or edited."""
    request: Request
    digest: str = ""
    """Of the posts that were read; for a re-check, of the stored findings that it builds on."""
    reading: str = ""
    last_comment: int = 0
    """As in the stored state."""
    shard: str = "1"

    @property
    def is_a_reply(self) -> bool:
        """Whether its result is a comment of its own, and leaves the table alone."""
        return self.request.mode in ("reduce", "export")

    @property
    def programs(self) -> tuple[Program, ...]:
        previous = self.request.previous
        return (previous.program,) if previous and previous.program else self.request.report.programs

    def on_gpu(self) -> "Task":
        request = replace(self.request, options=replace(self.request.options, gpu=True))
        return replace(self, request=request, shard=GPU_SHARD)


class Sweep(Struct, frozen=True):
    post: tuple[Group, ...] = ()
    answered: tuple[int, ...] = ()
    """The issues that have the bot's table already."""
    unread: tuple[Entry, ...] = ()


class Plan(Struct, frozen=True):
    repository: str
    started: datetime
    settings: Settings
    tasks: tuple[Task, ...] = ()
    scheduled: bool = False
    dry_run: bool = False
    account: str | None = None
    requests: int = 0
    writes: int = 0
    """What planning cost. A scheduled run's budget covers both stages."""
    sweep: Sweep | None = None

    @property
    def has_a_budget(self) -> bool:
        """Whether it keeps to the settings' requests and writes. An answer that one person waits for does not."""
        return self.scheduled or self.sweep is not None

    @property
    def minutes_to_start_tasks(self) -> int:
        """After this, a shard starts no further task."""
        return _MINUTES_OF_A_SWEEP if self.sweep else self.settings.rechecks.minutes

    @property
    def shards(self) -> list[str]:
        """Those for ordinary runners."""
        return sorted({task.shard for task in self.tasks} - {GPU_SHARD}, key=int)

    @property
    def minutes(self) -> int:
        """The longest that one shard can take, with time to install."""
        search = max((task.request.options.budget or self.settings.budget_minutes for task in self.tasks), default=0)
        return min(360, search + 15 + (self.minutes_to_start_tasks if self.has_a_budget else 0))

    def may_follow_on_gpu(self, task: Task) -> bool:
        is_asked = task.cause in ("asked", "missed") and not task.is_a_reply
        return self.settings.gpu_runner is not None and is_asked and task.shard != GPU_SHARD


class Result(Struct, frozen=True):
    issue: int
    findings: Findings | None = None
    """Without their program."""
    program: int | None = None
    """Which of the task's programs ran."""
    reduction: Reduction | None = None
    test: RegressionTest | None = None
    error: str = ""
    fault: int = 0
    """The exit code of a failure that was not the request's fault."""
    looked_up: dict[str, str] = {}
    """The imports that the program was completed with."""

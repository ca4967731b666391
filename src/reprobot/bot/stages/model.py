"""The records that pass between the stages. The plan is trusted; results are not, as reporters' code made them."""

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
    """A digest of the posts that were read. For a re-check, the fingerprint of the stored findings instead."""
    reading: str = ""
    """A digest of the report that was read from the posts. It becomes `State.reading`."""
    last_comment: int = 0
    """The id of the issue's newest comment when the run was asked for. It becomes `State.last_comment`."""
    shard: str = "1"
    """The runner that takes the task: "1", "2" and so on, or "gpu"."""

    @property
    def is_a_reply(self) -> bool:
        """Whether the result is posted as a separate comment, as for `/repro reduce`, and the table is left alone."""
        return self.request.mode in ("reduce", "export")

    @property
    def programs(self) -> tuple[Program, ...]:
        """The programs that the task may run: the stored one if there is one, or else the report's candidates."""
        previous = self.request.previous
        return (previous.program,) if previous and previous.program else self.request.report.programs

    def on_gpu(self) -> "Task":
        request = replace(self.request, options=replace(self.request.options, gpu=True))
        return replace(self, request=request, shard=GPU_SHARD)


class Sweep(Struct, frozen=True):
    """What a plan needs to know, besides its tasks, when it is a sweep of the open issues."""

    post: tuple[Group, ...] = ()
    """The groups whose issues get a comment."""
    answered: tuple[int, ...] = ()
    """The issues that have the bot's table already."""
    unread: tuple[Entry, ...] = ()
    """The overview's entries for issues that could not be read, and so have no task."""


class Plan(Struct, frozen=True):
    """What one workflow run is to do. The plan stage writes it as `plan.json`."""

    repository: str
    started: datetime
    settings: Settings
    tasks: tuple[Task, ...] = ()
    scheduled: bool = False
    dry_run: bool = False
    account: str | None = None
    """The login that the bot comments as, where that is not `github-actions[bot]`."""
    requests: int = 0
    writes: int = 0
    """`requests` and `writes` count what the plan stage sent to GitHub, since publish shares its budget."""
    sweep: Sweep | None = None

    @property
    def has_a_budget(self) -> bool:
        """Whether the `rechecks` settings limit its requests, writes and time. A label or command has no such limit."""
        return self.scheduled or self.sweep is not None

    @property
    def minutes_to_start_tasks(self) -> int:
        """How long a shard goes on starting tasks. Those that are running by then may finish."""
        return _MINUTES_OF_A_SWEEP if self.sweep else self.settings.rechecks.minutes

    @property
    def shards(self) -> list[str]:
        """The names of the shards for ordinary runners, without the GPU's."""
        return sorted({task.shard for task in self.tasks} - {GPU_SHARD}, key=int)

    @property
    def minutes(self) -> int:
        """The longest that one shard can take, with time to install."""
        search = max((task.request.options.budget or self.settings.budget_minutes for task in self.tasks), default=0)
        return min(360, search + 15 + (self.minutes_to_start_tasks if self.has_a_budget else 0))

    def may_retry_on_gpu(self, task: Task) -> bool:
        """Whether the task may be run again on the GPU runner, should the CPU not reproduce the bug."""
        is_asked = task.cause in ("asked", "missed") and not task.is_a_reply
        return self.settings.gpu_runner is not None and is_asked and task.shard != GPU_SHARD


class Result(Struct, frozen=True):
    """What the run stage made of one task: findings, a reduction, a test or an error."""

    issue: int
    findings: Findings | None = None
    """With `program` set to None. The publish stage takes the program from the trusted plan."""
    program: int | None = None
    """The index in `Task.programs` of the one that ran."""
    reduction: Reduction | None = None
    test: RegressionTest | None = None
    error: str = ""
    fault: int = 0
    """The exit code of a failure that another try might not meet, such as an unreachable index. Otherwise 0."""
    looked_up: dict[str, str] = {}
    """The imports that the run added to the program for its undefined names, so that publish can add them too."""

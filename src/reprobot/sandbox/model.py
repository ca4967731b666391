"""What goes into a sandbox and what comes out. Everything that comes out is untrusted."""

from pathlib import Path
from typing import Annotated, Literal, Protocol

from msgspec import Meta, Struct

SandboxName = Literal["docker", "bubblewrap"]
Limit = Literal["time", "memory", "processes", "disk", "output"]
TestResult = Literal["passed", "failed", "skipped", "xfailed"]
Positive = Annotated[int, Meta(gt=0)]

WORK = "/work"
"""The scratch folder inside, where every command starts."""
ON_DISK = "/var/tmp"
"""A scratch folder on disk, for a job with `has_disk`. The other scratch folders are held in memory."""


class UnsupportedJobError(Exception):
    """The sandbox works, but lacks what this job needs: a GPU, an image or a readable mount."""


class Limits(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    seconds: Positive = 120
    """The time for all of a job's commands together."""
    memory_mb: Positive = 4096
    """Scratch files count too, since they are held in memory."""
    processes: Positive = 1024
    """Threads count too."""
    disk_mb: Positive = 1024
    output_mb: Positive = 64


class BuildLimits(Limits, frozen=True):
    """The limits of one build from source. Its scratch files are on disk, not in memory."""

    seconds: Positive = 1200
    memory_mb: Positive = 6144
    disk_mb: Positive = 8192


class Job(Struct, frozen=True):
    """The commands to run in one sandbox, with the files, mounts and limits that they get."""

    python: str
    """The interpreter's path inside the sandbox, or its name on the image's PATH. Python 3.6 or later."""
    commands: tuple[tuple[str, ...], ...]
    """They run in order in one scratch folder, until one fails."""
    files: dict[str, str] = {}
    """The text of each file to write to the scratch folder first, by relative path."""
    mounts: dict[str, Path] = {}
    """Read-only host paths, by their path inside."""
    variables: dict[str, str] = {}
    limits: Limits = Limits()
    collect: str | None = None
    """A file in the scratch folder to hand back as `Run.collected`."""
    has_disk: bool = False
    """Whether it gets the folder ON_DISK."""
    gpu: bool = False
    is_traced: bool = False
    """Whether to note which lines run and which exceptions are caught. That is slower, and can change a result."""
    is_measured: bool = False
    """Whether to note the time and memory of the script's own work."""
    image: str | None = None
    """An image to use in place of the base image. Docker only."""


class Place(Struct, frozen=True, order=True):
    """A line in one of the job's own files."""

    file: str
    line: int


class Failure(Struct, frozen=True):
    """An uncaught or caught exception, a crash, a non-zero exit code, or a limit that was hit."""

    kind: Literal["exception", "crash", "exit", "limit"]
    name: str
    """The exception's class as a traceback prints it, the signal such as SIGSEGV, or the exit code."""
    message: str = ""
    bases: tuple[str, ...] = ()
    """The bare names of an exception's base classes."""
    places: tuple[Place, ...] = ()
    """The job's own lines that were on the stack, outermost first."""
    is_shown: bool = True
    """False for an exception that only tracing saw."""

    @property
    def bare_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def place(self) -> Place | None:
        return self.places[-1] if self.places else None

    def is_a(self, *classes: str) -> bool:
        return not {self.bare_name, *self.bases}.isdisjoint(classes)


class Printed(Struct, frozen=True):
    """Whole lines of output, and the line of the job that was running when they were written."""

    text: str
    place: Place | None = None
    is_direct: bool = False
    """Whether the job wrote them itself, and not through a third-party package."""


class Cost(Struct, frozen=True):
    """The time and memory of a script's own work, without start-up and imports."""

    seconds: float
    memory_mb: float


class StepRun(Struct, frozen=True):
    """What one command of a job did."""

    exit_code: int | None = 0
    """None if a signal or a limit ended it."""
    failure: Failure | None = None
    """What ended the command, or None after exit code 0. A kill by the sandbox is a limit, never a crash."""
    stdout: str = ""
    stderr: str = ""
    other_failures: tuple[Failure, ...] = ()
    """Failures of child processes and tests and, in a traced run, each exception that passed through the job's lines.
    """
    printed_to_stdout: tuple[Printed, ...] = ()
    printed_to_stderr: tuple[Printed, ...] = ()
    """The part of each stream that Python code wrote, up to 3 MB of it."""
    ran: frozenset[Place] = frozenset()
    """The job's own lines that ran. Known only in a traced run."""
    generated: frozenset[str] = frozenset()
    """In a traced run, the names of the functions that ran from generated files, such as AutoGraph's `tf__f`."""
    tests: tuple[TestResult, ...] = ()
    finished: bool = False
    """Whether Python is known to have run the script to its last line. From 3.13 on, only tracing tells."""
    seconds: float = 0.0
    memory_mb: int = 0
    """The peak memory of the command's largest process."""
    cost: Cost | None = None
    """Known only in a measured run of Python."""

    @property
    def signal(self) -> str | None:
        return self.failure.name if self.failure and self.failure.kind == "crash" else None

    @property
    def raised(self) -> Failure | None:
        return self.failure if self.failure and self.failure.kind == "exception" else None


class Run(Struct, frozen=True):
    steps: tuple[StepRun, ...]
    """One per command that started. May be empty if a limit ended the whole sandbox."""
    limit: Limit | None = None
    collected: bytes | None = None
    is_traced: bool = False
    started: float = 0.0
    """When the run began, in seconds since the epoch."""

    @property
    def succeeded(self) -> bool:
        return self.limit is None and all(step.exit_code == 0 for step in self.steps)

    @property
    def last_step(self) -> StepRun:
        return self.steps[-1] if self.steps else StepRun(exit_code=None)

    @property
    def seconds(self) -> float:
        return sum(step.seconds for step in self.steps)


class Sandbox(Protocol):
    """Runs jobs in isolation. Safe to use from several threads."""

    @property
    def name(self) -> SandboxName: ...

    def has_gpu(self) -> bool: ...

    def run(self, job: Job) -> Run:
        """Runs the job. Raises UnsupportedJobError if this job cannot run here, and SandboxError if none can."""

    def close(self) -> None:
        """End every run in progress, whose `run` then raises SandboxError, and refuse new ones."""

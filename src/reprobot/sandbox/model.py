"""What goes into a sandbox and what comes out. Everything that comes out is untrusted."""

from pathlib import Path
from typing import Annotated, Literal, Protocol

from msgspec import Meta, Struct

SandboxName = Literal["docker", "bubblewrap"]
Limit = Literal["time", "memory", "processes", "disk", "output"]
Positive = Annotated[int, Meta(gt=0)]

WORK = "/work"
"""The scratch folder inside, where every command starts."""


class UnsupportedJobError(Exception):
    """The sandbox works, but lacks what this job needs: a GPU, an image or a readable mount."""


class Limits(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    seconds: Positive = 120
    """For all of a job's commands together."""
    memory_mb: Positive = 4096
    """Scratch files count too, since they are held in memory."""
    processes: Positive = 1024
    """Threads count too."""
    disk_mb: Positive = 1024
    output_mb: Positive = 64


class Job(Struct, frozen=True):
    python: str
    """The interpreter's path inside the sandbox, or its name on the image's PATH. Python 3.6 or later."""
    commands: tuple[tuple[str, ...], ...]
    """Run in order in one scratch folder, until one fails."""
    files: dict[str, str] = {}
    """Written to the scratch folder first, by relative path."""
    mounts: dict[str, Path] = {}
    """Read-only host paths, by their path inside."""
    variables: dict[str, str] = {}
    limits: Limits = Limits()
    collect: str | None = None
    """A file in the scratch folder to hand back as `Run.collected`."""
    gpu: bool = False
    image: str | None = None
    """An image to use in place of the base image. Docker only."""


class Raised(Struct, frozen=True):
    """An exception that ended a Python process."""

    exception: str
    """The class as a traceback prints it."""
    message: str
    bases: tuple[str, ...] = ()
    """The bare names of its base classes."""


class StepRun(Struct, frozen=True):
    exit_code: int | None = 0
    """None if a signal or a limit ended it."""
    signal: str | None = None
    """The signal that killed it, such as SIGSEGV. Never one that the sandbox sent."""
    stdout: str = ""
    stderr: str = ""
    truncated: bool = False
    """Whether the middle of stdout or stderr was dropped."""
    raised: Raised | None = None
    line: str = ""
    """The innermost line of the job's own files at which it raised, crashed or ran out of time.

    It is the stripped text of the line on which the statement starts, so it is the same on every Python.
    """
    seconds: float = 0.0


class Run(Struct, frozen=True):
    steps: tuple[StepRun, ...]
    """One per command that started. May be empty if a limit ended the whole sandbox."""
    limit: Limit | None = None
    collected: bytes | None = None

    @property
    def succeeded(self) -> bool:
        return self.limit is None and all(step.exit_code == 0 for step in self.steps)


class Sandbox(Protocol):
    """Safe to use from several threads."""

    @property
    def name(self) -> SandboxName: ...

    def has_gpu(self) -> bool: ...

    def run(self, job: Job) -> Run:
        """Raises UnsupportedJobError if this job cannot run here, and SandboxError if none can."""

    def close(self) -> None:
        """End every run in progress, whose `run` then raises SandboxError, and refuse new ones."""

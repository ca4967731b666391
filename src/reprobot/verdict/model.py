from typing import Literal

from msgspec import Struct

from reprobot.report.model import Symptom
from reprobot.sandbox.model import Failure, Place

Outcome = Literal["reproduces", "passes", "other-failure", "untestable", "flaky", "unjudged"]
Mark = Literal["good", "bad", "neither"]

Resource = Literal[
    "needs-network", "needs-gpu", "needs-display", "needs-input", "needs-file", "needs-package", "needs-python"
]
Refusal = Literal[
    "host-not-listed", "download-too-large", "too-many-downloads", "download-forbidden", "download-failed"
]
"""Why a script did not get a download."""
ReasonKind = (
    Literal["none", "failure", "same-line", "exit-code", "output", "still-running", "not-raised", "not-printed"]
    | Literal["time", "memory", "processes", "disk", "too-much-output", "not-started", "not-reached", "skipped"]
    | Literal[
        "no-environment", "not-fetched", "no-build", "no-build-for-python", "no-gpu", "out-of-time", "too-few-runs"
    ]
    | Literal["stored"]  # Words from a release that had no typed reasons.
    | Literal["time-ratio", "memory-ratio", "reference", "no-reference"]
    | Resource
    | Refusal
)
Agreement = Literal[
    "class", "message", "reworded-message", "line", "signal", "output", "missing-output", "missing-exception",
    "assertion", "exit-code", "warning", "category", "time-limit", "text", "measurement",
]  # fmt: skip


class Reason(Struct, frozen=True):
    """Why a run has its outcome. `render` puts it into words."""

    kind: ReasonKind = "none"
    quote: str = ""
    """What the run, the script or the installer said: an exception, some output, a line of code, a path."""
    times: int = 0
    """For a flaky build, how many of its runs ended so."""
    ratio: float = 0.0
    """How many times the time or memory of the quoted release it takes."""


class Judgement(Struct, frozen=True):
    outcome: Outcome
    reason: Reason = Reason()
    change: Literal["none", "output", "exception"] | None = None
    """What stands where the baseline failed or printed: the same, other output, or an exception in place of a crash."""


class Lines(Struct, frozen=True):
    """What one statement of the script prints, with noise masked."""

    place: Place | None
    """None for output that no Python line wrote, such as a shell command's."""
    lines: tuple[str, ...]
    is_whole: bool = True
    """Whether the statement prints nothing else."""
    is_direct: bool = False
    """Whether what libraries print meanwhile is left aside."""


class Oracle(Struct, frozen=True):
    """What every run of an investigation is judged by."""

    symptom: Symptom | None
    is_confirmed: bool = False
    """Whether a run showed the symptom. If none did, no run reproduces."""
    failure: Failure | None = None
    """How that run failed."""
    places: tuple[Place, ...] = ()
    """The statements that a run must reach before it says anything about the bug."""
    wrong: tuple[Lines, ...] = ()
    """The wrong output or, with nothing confirmed, all that the script prints."""
    right: tuple[Lines, ...] = ()
    """The right output, where a release showed it."""
    usual: tuple[tuple[str, Place | None], ...] = ()
    """The name and place of each other failure in that run. These are nothing new."""
    usual_lines: tuple[str, ...] = ()
    """The log lines of that run that resemble the reported warning."""
    exit_code: int | None = 0
    same: tuple["Oracle", ...] = ()
    """Other ways of going wrong that a maintainer declared to be this bug."""
    reference: str | None = None
    """For a slowdown or memory growth, the release that every build is compared with."""
    ratio: float = 0.0
    """How many times that release's time or memory the confirming build took."""

    @property
    def is_hang(self) -> bool:
        return self.failure is not None and self.failure.kind == "limit"

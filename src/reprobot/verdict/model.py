"""The records of a verdict: the oracle that runs are judged by, and the judgement of one run."""

from typing import Literal

from msgspec import Struct

from reprobot.report.model import Symptom
from reprobot.sandbox.model import Failure, Place

Outcome = Literal["reproduces", "passes", "other-failure", "untestable", "flaky", "unjudged"]
Mark = Literal["good", "bad", "neither"]
"""What an outcome means to a search. See `repeats.mark`."""

Resource = Literal[
    "needs-network", "needs-gpu", "needs-display", "needs-input", "needs-file", "needs-package", "needs-python"
]
"""Something that a run needed and did not have."""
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
    | Literal["graph-not-run"]
    | Literal["stored"]  # Free text in `quote`, stored by a reprobot from before reasons had kinds.
    | Literal["time-ratio", "memory-ratio", "reference", "no-reference"]
    | Resource
    | Refusal
)
Agreement = Literal[
    "class", "message", "reworded-message", "line", "signal", "output", "missing-output", "missing-exception",
    "assertion", "exit-code", "warning", "category", "time-limit", "text", "measurement",
]  # fmt: skip
"""One thing that a run has in common with the report's symptom."""


class Reason(Struct, frozen=True):
    """Why a run has its outcome. `render` puts it into words."""

    kind: ReasonKind = "none"
    quote: str = ""
    """What the run, the script or the installer said: an exception, some output, a line of code, a path."""
    times: int = 0
    """For a flaky build, how many of its runs had the outcome that this reason explains."""
    ratio: float = 0.0
    """The build's time or memory, divided by that of the release named in `quote`."""


class Judgement(Struct, frozen=True):
    outcome: Outcome
    reason: Reason = Reason()
    change: Literal["none", "output", "exception"] | None = None
    """How the run differs from the baseline where the bug showed, or None if that is unknown.

    "none": it does the same. "output": it prints something else. "exception": it raises where the baseline crashed.
    """


class Lines(Struct, frozen=True):
    """What one statement of the script prints, with noise masked."""

    place: Place | None
    """None for output that no Python line wrote, such as a shell command's."""
    lines: tuple[str, ...]
    is_whole: bool = True
    """Whether `lines` is all that the statement prints."""
    is_direct: bool = False
    """Whether only what the script itself writes counts, and not what a library prints during the statement."""


class Oracle(Struct, frozen=True):
    """What every run of an investigation is judged by: how the bug showed in the baseline's run, and where."""

    symptom: Symptom | None
    is_confirmed: bool = False
    """Whether a run showed the symptom. If none did, no run reproduces."""
    failure: Failure | None = None
    """The failure that showed the symptom in the baseline's run."""
    places: tuple[Place, ...] = ()
    """The statements that a run must reach before it says anything about the bug."""
    wrong: tuple[Lines, ...] = ()
    """The wrong output or, with nothing confirmed, all that the script prints."""
    right: tuple[Lines, ...] = ()
    """The right output, where a release showed it."""
    usual: tuple[tuple[str, Place | None], ...] = ()
    """The name and place of each other failure in the baseline's run. A build that has these can still pass."""
    usual_lines: tuple[str, ...] = ()
    """The baseline's log lines that resemble the reported warning, so that they are not taken for a rewording of it."""
    exit_code: int | None = 0
    """The exit code of the baseline's run."""
    same: tuple["Oracle", ...] = ()
    """Other ways of going wrong that a maintainer declared to be this bug."""
    reference: str | None = None
    """For a slowdown or memory growth, the release that every build is compared with."""
    ratio: float = 0.0
    """The baseline's time or memory, divided by that of `reference`."""

    @property
    def is_hang(self) -> bool:
        return self.failure is not None and self.failure.kind == "limit"

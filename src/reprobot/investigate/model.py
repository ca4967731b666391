"""What is asked of an investigation and what it finds. Both pass through JSON unchanged."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from reprobot.catalog.model import BuildKind
from reprobot.downloads.model import Download
from reprobot.environment.model import Device
from reprobot.options import Options
from reprobot.report.model import Obstacle, Program, Report
from reprobot.verdict.model import Agreement, Mark, Oracle, Outcome, Reason
from reprobot.verdict.repeats import mark

Status = Literal["reproduced", "not-reproduced", "unjudged", "not-runnable"]
Mode = Literal["run", "bisect", "versions"]
Work = Literal["run", "bisect", "recheck", "reduce", "export"]
DeclineKind = Literal[
    "not-reproduced", "no-longer-reproduces", "hidden-by-set-up", "no-right-value", "flaky", "not-run", "does-not-tell",
    "measured",
]  # fmt: skip
NoteKind = Literal[
    # Which build stands for the reporter's
    "not-on-index", "no-version", "not-a-release", "doubtful-version",
    # How the symptom was settled
    "failure-adopted", "settled-by-contrast", "right-from-working", "right-from-both-sides", "working-has-bug",
    "only-as-released", "only-today", "only-full-build", "also-installed", "unsteady-output",
    "declared", "declared-the-same", "within-the-noise", "nothing-to-compare",
    # What the search met
    "backport", "not-searched", "out-of-time", "no-nightly", "stopped-at-releases",
    "unfinished", "open-range",
    "nightlies-gone", "nightlies-alike", "no-commits", "commits-alike", "too-large-to-build",
    # What else moved
    "passes-as-released", "dependency-floor", "both-pass", "both-reproduce", "no-common-python",
    "passes-on-newest-python", "no-single-dependency",
    # How a cross-check differs from the table's row
    "first-tried", "release-dependencies", "todays-dependencies", "full-build", "other-python", "newest-python",
    "swapped", "further-back", "text",
    # How the runs differ from the reporter's
    "other-system", "no-gpu", "other-reported-python", "other-pin", "edited",
]  # fmt: skip

_LACKS_DATA = (
    *("needs-network", "needs-file", "needs-input"),
    *("host-not-listed", "download-too-large", "too-many-downloads", "download-forbidden"),
)
"""The reasons for which a run needs something from the reporter."""


class Note(Struct, frozen=True):
    """A fact that qualifies the answer. `render` puts it into words."""

    kind: NoteKind
    values: tuple[str, ...] = ()


class Column(Struct, frozen=True):
    """One way to run every build."""

    python: str | None = None
    device: Device = "cpu"
    backend: str | None = None


class Setup(Struct, frozen=True):
    """The choices of the run that confirmed the report, which other builds then use too."""

    column: Column
    python: str | None = None
    """Other builds run on this Python, or on the nearest that they support."""
    is_light: bool = True
    """False where the profile's lighter build did not show the bug and the full one did."""
    floor: datetime | None = None
    """Set where a dependency brought the bug: no build then gets dependencies from before this."""


class Baseline(Struct, frozen=True):
    """The confirmed program, oracle and set-up: all that it takes to check another build."""

    program: Program
    oracle: Oracle
    setup: Setup
    hits: int = 0
    runs: int = 0
    """How many runs of the confirming build showed the symptom, of how many."""


class Row(Struct, frozen=True):
    """One build on one Python, device and backend."""

    version: str
    python: str | None
    device: Device
    outcome: Outcome
    reason: Reason = Reason()
    kind: BuildKind = "release"
    distribution: str = ""
    backend: str | None = None
    yanked: bool = False
    runs: int = 1
    hits: int = 0
    """How many of the runs showed the symptom."""
    note: Note | None = None
    """How a cross-check differs from the table's row, such as "with keras 3.2.1"."""
    output: str = ""
    """The end of what it printed."""
    packages: dict[str, str] = {}
    seconds: float = 0.0
    memory_mb: int = 0

    @property
    def mark(self) -> Mark:
        return mark(self.outcome, self.hits)


class Point(Struct, frozen=True):
    """A nightly or a commit on one side of a change."""

    version: str
    outcome: Outcome
    revision: str | None = None
    subject: str | None = None


class Narrowing(Struct, frozen=True):
    """A change pinned down between two nightlies or two commits."""

    kind: Literal["nightly", "commit"]
    distribution: str
    before: Point
    after: Point
    hidden: tuple[str, ...] = ()
    """Builds between the two that were neither good nor bad, or were not run."""
    url: str | None = None
    """The commit, or the commits between the two."""


class Dependency(Struct, frozen=True):
    """A dependency that was shown to flip the result, with the package held still."""

    name: str
    reproduces: str
    passes: str
    held: str
    """The package's version during the swap."""


class Boundary(Struct, frozen=True):
    """Two builds with different results and no usable build between them."""

    kind: Literal["regression", "arrival", "fix", "return", "change"]
    """`arrival`: earlier builds fail in another way. `change`: the other side differs, but does not pass."""
    before: str
    after: str
    hidden: tuple[str, ...] = ()
    """Builds between the two that were neither good nor bad, or were not run: the answer is a range."""
    python: str | None = None
    """The Python that both sides ran on."""
    good_side: Literal["right", "different", "exception"] = "right"
    """`different`: the wrong output is gone, and nothing says what is right. `exception`: in place of a crash."""
    dependency: Dependency | None = None
    narrowings: tuple[Narrowing, ...] = ()
    is_new_feature: bool = False
    """For an arrival: the earlier build lacks a name that the script uses. Otherwise the bug may be older."""


class Findings(Struct, frozen=True, kw_only=True):
    """The whole answer of an investigation. Every output is made from it."""

    package: str
    title: str
    """The package's name as its project writes it."""
    mode: Mode = "run"
    reported: str | None = None
    """The build that stands for the reporter's version."""
    stand_in: bool = False
    """The reporter named no version, or one that the index does not have."""
    confirmed: str | None = None
    """The build on which the symptom was first seen: the reported one, unless that does not show it."""
    status: Status
    last_good: str | None = None
    first_bad: str | None = None
    first_fixed: str | None = None
    latest: str | None = None
    """The newest final release on the index at the time."""
    release_notes: str | None = None
    """The address of the project's release notes."""
    dependencies: tuple[Dependency, ...] = ()
    results: tuple[Row, ...] = ()
    cross_checks: tuple[Row, ...] = ()
    boundaries: tuple[Boundary, ...] = ()
    notes: tuple[Note, ...] = ()
    differences: tuple[Note, ...] = ()
    """Where nothing reproduced: how the runs differ from the reporter's set-up."""
    obstacles: tuple[Obstacle, ...] = ()
    needs_gpu: bool = False
    """The report names a GPU, and nothing reproduced on the CPU."""
    program: Program | None = None
    oracle: Oracle = Oracle(None)
    setup: Setup | None = None
    agreed: tuple[Agreement, ...] = ()
    """What the confirming run has in common with the report."""
    stored_match: str = ""
    """`agreed` in words. Only findings that version 0.1 stored have it."""
    sandbox: str | None = None
    options: Options = Options()
    scripted: bool = False
    """A maintainer's script took the place of the report's."""
    good_python: str | None = None
    """A Python on which a release that has the bug passes."""
    latest_good_python: str | None = None
    """The latest release's newest Python, if it passes there and has the bug on the table's."""
    downloads: tuple[Download, ...] = ()

    def row(self, version: str | None) -> Row | None:
        """The row of this version. Where it has several, the one that reproduces."""
        rows = [row for row in self.results if row.version == version]
        return next((row for row in rows if row.mark == "bad"), rows[0] if rows else None)

    @property
    def main_row(self) -> Row | None:
        """The row that the answer starts from."""
        return self.row(self.confirmed or self.reported) or next(iter(self.results), None)

    @property
    def baseline(self) -> Baseline | None:
        """The baseline to check new builds with. None if nothing ran, or if version 0.1 stored these findings."""
        if not (self.program and self.setup) or self.oracle.is_confirmed != (self.status == "reproduced"):
            return None
        row = self.row(self.confirmed)
        return Baseline(self.program, self.oracle, self.setup, row.hits if row else 0, row.runs if row else 0)

    @property
    def needs_info(self) -> bool:
        """Whether the answer waits for something that only the reporter can give."""
        if self.status == "not-runnable":
            is_incomplete = any(not each.is_another_subject for each in self.obstacles)
            return is_incomplete or any(row.reason.kind in _LACKS_DATA for row in self.results)
        return self.status == "unjudged" and self.mode == "run" and not self.needs_gpu

    @property
    def is_unfinished(self) -> bool:
        return Note("unfinished") in self.notes

    @property
    def is_regression(self) -> bool:
        has_range = self.options.quick and any(each.kind == "regression" for each in self.boundaries)
        return has_range or (self.last_good is not None and self.first_bad is not None)

    @property
    def is_fixed_in_latest(self) -> bool:
        latest = self.row(self.latest)
        is_fixed = any(boundary.kind == "fix" and boundary.good_side == "right" for boundary in self.boundaries)
        return is_fixed and latest is not None and latest.mark == "good"


class Verification(Struct, frozen=True):
    findings: Findings
    """The confirming run's row and the local build's."""
    row: Row
    """The local build's row."""


class Reduction(Struct, frozen=True):
    program: Program
    lines_before: int
    lines_after: int
    """Of code, without comments and empty lines."""
    bad: str
    """The version on which the reduced script shows the bug."""
    good: tuple[str, ...]
    """The versions on which it passes."""
    differs: str | None
    """If no version passes: one on which both the original and the reduced script print something else."""
    is_finished: bool
    """False if the time ran out first."""


class RegressionTest(Struct, frozen=True):
    source: str
    bad: str
    """The version on which the test was seen to fail."""
    good: str | None
    """The version on which it was seen to pass, if there is one."""
    is_open: bool
    """Whether it is marked as expected to fail."""


class DeclinedError(Exception):
    """There is no verification, reduction or test to give. `render` puts the reason into words."""

    def __init__(
        self,
        kind: DeclineKind,
        findings: Findings,
        reason: Reason | None = None,
    ) -> None:
        self.kind, self.findings, self.reason = kind, findings, reason


class Request(Struct, frozen=True):
    mode: Work
    report: Report
    options: Options = Options()
    span: str | None = None
    """The A..B of a bisection."""
    previous: Findings | None = None
    """What a re-check builds on. A reduction or an export starts from it, where it is given."""
    link: str = ""
    """The issue's address or the report's name, for an exported test."""

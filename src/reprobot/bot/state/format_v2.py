"""Version 2 of the stored state, which docs/state.md describes.

These records are the format. They hold only plain values, so the program's own records can change without changing
it. Every later release must open what this one writes: add fields with defaults, and rename or remove none.
"""

import datetime
from typing import Annotated

from msgspec import Meta, Struct

from reprobot.bot.github.issues import REPOSITORY

Moment = Annotated[datetime.datetime, Meta(tz=True)]
Strings = tuple[str, ...]


class _Record(Struct, frozen=True, omit_defaults=True):
    pass


class StoredReport(_Record, frozen=True):
    package: str | None = None
    versions: Strings = ()
    is_version_doubtful: bool = False
    working_versions: Strings = ()
    revision: str | None = None
    pins: dict[str, str] = {}
    python: str | None = None
    os: str | None = None
    gpu: str | None = None
    backend: str | None = None
    scripted: bool = False


class StoredOptions(_Record, frozen=True):
    package: str | None = None
    date: datetime.date | None = None
    reported: str | None = None
    versions: str | None = None
    pythons: Strings = ()
    backends: Strings = ()
    requirements: Strings = ()
    expect: str | None = None
    gpu: bool = False
    timeout: int | None = None
    repeat: int | None = None
    budget: int | None = None
    variables: Strings = ()
    post: str | None = None
    confirm: bool = False
    same: Strings = ()
    quick: bool = False


class StoredSymptom(_Record, frozen=True):
    kind: str
    exception: str | None = None
    message: str = ""
    signal: str | None = None
    line: str = ""
    actual: str = ""
    expected: str = ""
    exit_code: int | None = None
    source: str = "traceback"
    is_marked: bool = True
    stands_alone: bool = False


class StoredObstacle(_Record, frozen=True):
    kind: str
    subjects: Strings = ()


class StoredStep(_Record, frozen=True):
    kind: str
    code: str
    name: str = ""
    arguments: Strings = ()
    pytest: bool = False


class StoredCredit(_Record, frozen=True):
    author: str
    number: int
    comment_id: int | None
    gave: Strings


class StoredProgram(_Record, frozen=True):
    steps: tuple[StoredStep, ...]
    files: dict[str, str] = {}
    requirements: Strings = ()
    repairs: Strings = ()
    obstacles: tuple[StoredObstacle, ...] = ()
    symptoms: tuple[StoredSymptom, ...] = ()
    variables: dict[str, str] = {}
    credits: tuple[StoredCredit, ...] = ()


class StoredPlace(_Record, frozen=True):
    file: str
    line: int


class StoredFailure(_Record, frozen=True):
    kind: str
    name: str
    message: str = ""
    bases: Strings = ()
    places: tuple[StoredPlace, ...] = ()
    is_shown: bool = True


class StoredLines(_Record, frozen=True):
    place: StoredPlace | None
    lines: Strings
    is_whole: bool = True
    is_direct: bool = False


class StoredOracle(_Record, frozen=True):
    symptom: StoredSymptom | None
    is_confirmed: bool = False
    failure: StoredFailure | None = None
    places: tuple[StoredPlace, ...] = ()
    wrong: tuple[StoredLines, ...] = ()
    right: tuple[StoredLines, ...] = ()
    usual: tuple[tuple[str, StoredPlace | None], ...] = ()
    usual_lines: Strings = ()
    exit_code: int | None = 0
    same: tuple["StoredOracle", ...] = ()
    reference: str | None = None
    ratio: float = 0.0


class StoredColumn(_Record, frozen=True):
    python: str | None = None
    device: str = "cpu"
    backend: str | None = None


class StoredSetup(_Record, frozen=True):
    column: StoredColumn
    python: str | None = None
    is_light: bool = True
    floor: Moment | None = None


class StoredReason(_Record, frozen=True):
    kind: str = "none"
    quote: str = ""
    times: int = 0
    ratio: float = 0.0


class StoredNote(_Record, frozen=True):
    kind: str
    values: Strings = ()


class StoredRow(_Record, frozen=True):
    version: str
    python: str | None
    device: str
    outcome: str
    reason: StoredReason = StoredReason()
    kind: str = "release"
    distribution: str = ""
    backend: str | None = None
    yanked: bool = False
    runs: int = 1
    hits: int = 0
    note: StoredNote | None = None
    output: str = ""
    packages: dict[str, str] = {}


class StoredDependency(_Record, frozen=True):
    name: str
    reproduces: str
    passes: str
    held: str


class StoredPoint(_Record, frozen=True):
    version: str
    outcome: str
    revision: str | None = None
    subject: str | None = None


class StoredNarrowing(_Record, frozen=True):
    kind: str
    distribution: str
    before: StoredPoint
    after: StoredPoint
    hidden: Strings = ()
    url: str | None = None


class StoredBoundary(_Record, frozen=True):
    kind: str
    before: str
    after: str
    hidden: Strings = ()
    python: str | None = None
    good_side: str = "right"
    dependency: StoredDependency | None = None
    narrowings: tuple[StoredNarrowing, ...] = ()
    is_new_feature: bool = False


class StoredDownload(_Record, frozen=True):
    url: str
    size: int
    sha256: str


class StoredFindings(_Record, frozen=True):
    package: str
    title: str
    status: str
    oracle: StoredOracle
    mode: str = "run"
    reported: str | None = None
    stand_in: bool = False
    confirmed: str | None = None
    last_good: str | None = None
    first_bad: str | None = None
    first_fixed: str | None = None
    latest: str | None = None
    release_notes: str | None = None
    dependencies: tuple[StoredDependency, ...] = ()
    results: tuple[StoredRow, ...] = ()
    cross_checks: tuple[StoredRow, ...] = ()
    boundaries: tuple[StoredBoundary, ...] = ()
    notes: tuple[StoredNote, ...] = ()
    differences: tuple[StoredNote, ...] = ()
    obstacles: tuple[StoredObstacle, ...] = ()
    needs_gpu: bool = False
    program: StoredProgram | None = None
    setup: StoredSetup | None = None
    agreed: Strings = ()
    stored_match: str = ""
    sandbox: str | None = None
    options: StoredOptions = StoredOptions()
    scripted: bool = False
    good_python: str | None = None
    latest_good_python: str | None = None
    downloads: tuple[StoredDownload, ...] = ()


class StoredApproved(_Record, frozen=True):
    report: StoredReport
    findings: StoredFindings


class StoredRunning(_Record, frozen=True):
    started: Moment
    until: Moment


class StoredNotice(_Record, frozen=True):
    key: str
    text: str
    claimed: Moment


class StoredState(_Record, frozen=True):
    repository: Annotated[str, Meta(pattern=rf"\A{REPOSITORY}\Z")]
    issue: int
    asked: Moment | None = None
    answered: Moment | None = None
    checked: Moment | None = None
    digest: str = ""
    approved: StoredApproved | None = None
    running: StoredRunning | None = None
    paused: bool = False
    repository_id: int | None = None
    last_comment: int | None = None
    reading: str = ""
    shown: str = ""
    is_settled: bool = False
    needs_info: bool = False
    follow_ups: int = 0
    notice: StoredNotice | None = None

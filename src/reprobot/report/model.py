"""What a bug report says, as data."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

SymptomKind = Literal[
    "exception", "crash", "wrong-output", "missing-output", "missing-exception", "exit-code", "warning", "hang", "text",
    "slowdown", "memory-growth",
]  # fmt: skip
SymptomSource = Literal["traceback", "assertion", "block", "literal", "phrase", "option", "run", "maintainer"]
"""Where a symptom was read.

`block`: a block of output. `literal`: a value in a comment or sentence. `phrase`: only words, such as "it hangs".
`assertion`: the script's own check. `option`: `--expect`. `run`: nothing but how the script failed here. `maintainer`:
what the script did here, which a maintainer declared to be the bug.
"""
Contribution = Literal["script", "version", "output"]
"""What a later post of a thread can supply."""

System = Literal["Linux", "Windows", "macOS"]


class Step(Struct, frozen=True):
    """One process. All steps of a program share a folder."""

    kind: Literal["python", "shell"]
    code: str
    name: str = ""
    """The file name that the report gives a Python step, if it gives one."""
    arguments: tuple[str, ...] = ()
    pytest: bool = False
    """Whether the file is handed to pytest instead of being run as a script."""


class Symptom(Struct, frozen=True):
    """One way in which the bug may show when a program runs."""

    kind: SymptomKind
    exception: str | None = None
    """The class as written, dotted or not. For a warning, its category if the report shows one."""
    message: str = ""
    """The exception's whole message, the warning or log line, or the fatal line before a crash."""
    signal: str | None = None
    """The signal of a crash, such as SIGSEGV, if the report names it."""
    line: str = ""
    """The snippet's failing line, as the reporter's traceback shows it."""
    actual: str = ""
    """The wrong output, as it would be printed."""
    expected: str = ""
    """The right output as it would be printed, or the class of the exception that should be raised. Never prose."""
    exit_code: int | None = None
    source: SymptomSource = "traceback"
    is_marked: bool = True
    """False for output that the report shows without calling it wrong or right."""
    stands_alone: bool = False
    """For unmarked output: whether a run that prints exactly this shows the bug, with no other evidence.

    That is so when the report complains and shows no other output.
    """

    @property
    def is_measured(self) -> bool:
        """Whether the symptom is about time or memory, and so shows only in a comparison with another release."""
        return self.kind in ("slowdown", "memory-growth")


class Obstacle(Struct, frozen=True):
    """A reason why a report cannot be run as it stands."""

    kind: Literal[
        "no-code", "syntax", "undefined-names", "missing-file", "never-called", "link", "language", "build", "platform"
    ]
    subjects: tuple[str, ...] = ()
    """What it is about: the names, files, functions, link, language, platform, or the line that does not parse."""

    @property
    def is_another_subject(self) -> bool:
        """Whether the report is not about a Python script at all, so that nothing is missing from it."""
        return self.kind in ("language", "build", "platform")


class Credit(Struct, frozen=True):
    """A later post of the thread, and what was taken from it."""

    author: str
    number: int
    """The post's position in the thread, counted from 1."""
    comment_id: int | None
    gave: tuple[Contribution, ...]


class Program(Struct, frozen=True):
    """One candidate for the reproducer: the steps to run, what they need, and how the bug may show."""

    steps: tuple[Step, ...]
    files: dict[str, str] = {}
    """Modules and data that the steps read, by relative path."""
    requirements: tuple[str, ...] = ()
    """Other distributions that it needs: a name, perhaps with extras and a version specifier."""
    repairs: tuple[str, ...] = ()
    """Each edit made to the reporter's code, as a short plain-text phrase."""
    obstacles: tuple[Obstacle, ...] = ()
    symptoms: tuple[Symptom, ...] = ()
    """What the report may mean by the bug, strongest first."""
    variables: dict[str, str] = {}
    """Environment variables that a maintainer set for the program."""
    credits: tuple[Credit, ...] = ()
    """The later posts that its script, version or output came from."""
    looked_up: dict[str, str] = {}
    """For each undefined name that was found in an installed build, the module that it is now imported from."""

    def has_code_of(self, other: "Program | None") -> bool:
        """Whether both programs have the same steps and files."""
        return other is not None and (self.steps, self.files) == (other.steps, other.files)


class Report(Struct, frozen=True):
    """Everything that was read from a bug report."""

    package: str | None = None
    title: str = ""
    code: Literal["runnable", "incomplete", "link", "none"] = "none"
    """Whether the first program can run, lacks something, is behind a link that was not read, or does not exist."""
    programs: tuple[Program, ...] = ()
    """Candidates for the reproducer, likeliest first."""
    obstacles: tuple[Obstacle, ...] = ()
    """Why `code` is not runnable."""
    links: tuple[str, ...] = ()
    """Links that may lead to a reproducer, likeliest first."""
    symptoms: tuple[Symptom, ...] = ()
    """The first program's symptoms or, with no program, those that the text alone describes."""
    versions: tuple[str, ...] = ()
    """The failing versions, as precise as the reporter was."""
    is_version_doubtful: bool = False
    """Whether `versions` may be another package's, because the report never ties them to this one."""
    working_versions: tuple[str, ...] = ()
    revision: str | None = None
    """A commit, branch or "nightly" that the reporter names in place of a version."""
    pins: dict[str, str] = {}
    """The reporter's versions of other distributions, by canonical name."""
    python: str | None = None
    os: System | None = None
    gpu: str | None = None
    backend: str | None = None
    scripted: bool = False
    """Whether the program is a maintainer's script, not the reporter's code."""

    @property
    def programs_to_run(self) -> list[Program]:
        """The programs with no obstacle but a missing file, which is a guess that only a run can settle."""
        return [each for each in self.programs if all(obstacle.kind == "missing-file" for obstacle in each.obstacles)]

    def with_variables(self, settings: Iterable[str]) -> "Report":
        """The report with environment variables, each given as `NAME=value`, added to every program."""
        added = dict(setting.split("=", 1) for setting in settings)
        return replace(self, programs=tuple(replace(each, variables=each.variables | added) for each in self.programs))

    @property
    def symptom(self) -> Symptom | None:
        """The strongest symptom that is more than an unmarked guess from the wording."""
        return next((each for each in self.symptoms if each.is_marked or each.source != "phrase"), None)

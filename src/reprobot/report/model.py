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
"""`literal`: a value in a comment or sentence. `option`: `--expect`. `run`: nothing but how the script failed here.
`maintainer`: what the script did here, which a maintainer declared to be the bug."""
Given = Literal["script", "version", "output"]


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
    kind: SymptomKind
    exception: str | None = None
    """The class as written, dotted or not. For a warning, its category if the report shows one."""
    message: str = ""
    """The exception's whole message, the warning or log line, or the fatal line before a crash."""
    signal: str | None = None
    """Such as SIGSEGV, where the report tells."""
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
    """For such output: the report complains and shows no other, so it holds the bug if it is all that is printed."""

    @property
    def is_measured(self) -> bool:
        """Whether it shows only in a comparison with another release."""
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
    """Its place in the thread."""
    comment_id: int | None
    gave: tuple[Given, ...]


class Program(Struct, frozen=True):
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
    """Environment variables that a maintainer set for it."""
    credits: tuple[Credit, ...] = ()
    looked_up: dict[str, str] = {}
    """The module of each name that was found in an installed build, and is now imported."""

    def has_code_of(self, other: "Program | None") -> bool:
        return other is not None and (self.steps, self.files) == (other.steps, other.files)


class Report(Struct, frozen=True):
    package: str | None = None
    title: str = ""
    code: Literal["runnable", "incomplete", "link", "none"] = "none"
    programs: tuple[Program, ...] = ()
    """Candidates for the reproducer, likeliest first."""
    obstacles: tuple[Obstacle, ...] = ()
    """Why `code` is not runnable."""
    links: tuple[str, ...] = ()
    symptoms: tuple[Symptom, ...] = ()
    """Those of the first program."""
    versions: tuple[str, ...] = ()
    """The failing versions, as precise as the reporter was."""
    is_version_doubtful: bool = False
    """Whether nothing ties those numbers to this package, so that they may be another's."""
    working_versions: tuple[str, ...] = ()
    revision: str | None = None
    """A commit, branch or "nightly" that the reporter names in place of a version."""
    pins: dict[str, str] = {}
    """The reporter's versions of other distributions, by canonical name."""
    python: str | None = None
    os: Literal["Linux", "Windows", "macOS"] | None = None
    gpu: str | None = None
    backend: str | None = None
    scripted: bool = False
    """Whether the program is a maintainer's script, not the reporter's code."""

    @property
    def programs_to_run(self) -> list[Program]:
        """That a file is missing is a guess, which only a run settles."""
        return [each for each in self.programs if all(obstacle.kind == "missing-file" for obstacle in each.obstacles)]

    def with_variables(self, settings: Iterable[str]) -> "Report":
        """Each setting is `NAME=value`."""
        added = dict(setting.split("=", 1) for setting in settings)
        return replace(self, programs=tuple(replace(each, variables=each.variables | added) for each in self.programs))

    @property
    def symptom(self) -> Symptom | None:
        """The strongest candidate, unless it is a mere guess."""
        return next((each for each in self.symptoms if each.is_marked or each.source != "phrase"), None)

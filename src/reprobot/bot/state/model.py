"""What the bot remembers of an issue, kept in the first line of its comment. docs/state.md gives the format."""

import base64
import hashlib
import re
import zlib
from datetime import datetime
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reprobot.bot.state.format_v1 import upgraded
from reprobot.bot.state.format_v2 import StoredApproved, StoredState
from reprobot.errors import GitHubError, SourceError
from reprobot.investigate.model import Findings
from reprobot.report.model import Program, Report
from reprobot.text import last_characters

VERSION = 2
LONGEST_STATE = 32_000
LONGEST_PROGRAM = 20_000
MOST_FOLLOW_UPS = 3
MARKER = re.compile(r"<!-- reprobot:state:v(?P<version>\d{1,9}) (?P<data>[^\s<]*) -->(?=\r?\n|\Z)")
_LARGEST_JSON = 1_000_000
_OUTPUT_ROOMS = (3000, 1200, 400)
_ROOM_FOR_THE_REST = 3000

_T = TypeVar("_T")


class Approved(Struct, frozen=True):
    """What a triager let run, and what came of it. Re-checks build on this alone."""

    report: Report
    findings: Findings

    @property
    def fingerprint(self) -> str:
        return digest_of(self)


class Running(Struct, frozen=True):
    """A run that release 0.1.0 showed in the comment. Later releases show one with a reaction."""

    started: datetime
    until: datetime
    """After this, the run counts as lost."""


class Notice(Struct, frozen=True):
    """A short comment on a change, which is due but not known to be posted."""

    key: str
    text: str
    claimed: datetime
    """When the run started that is to post it."""


class State(Struct, frozen=True):
    repository: str
    issue: int
    asked: datetime | None = None
    """When the newest request was taken up."""
    answered: datetime | None = None
    """When the request was taken up that the comment answers. Runs that started earlier are out of date."""
    checked: datetime | None = None
    """When a re-check last changed the findings."""
    digest: str = ""
    """SHA-256 of the posts that were approved."""
    approved: Approved | None = None
    running: Running | None = None
    paused: bool = False
    repository_id: int | None = None
    """Unlike the name, it outlasts a renaming."""
    last_comment: int | None = None
    """The id of the newest comment when the last `/repro` was given. A `/repro off` after it holds."""
    reading: str = ""
    """A digest of the scripts, versions and symptoms that were read from the posts."""
    shown: str = ""
    """A digest of the answer that the issue's subscribers were last told."""
    is_settled: bool = False
    """Whether the request has its answer, so that the label that asks for a run can go."""
    needs_info: bool = False
    follow_ups: int = 0
    """How many runs the reporter has started since a triager last did."""
    notice: Notice | None = None

    @property
    def takes_a_follow_up(self) -> bool:
        return self.needs_info and not self.paused and self.follow_ups < MOST_FOLLOW_UPS

    @property
    def reproduced(self) -> Approved | None:
        return self.approved if self.approved and self.approved.findings.status == "reproduced" else None


class NewerState(GitHubError):
    pass


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def approve(report: Report, findings: Findings) -> Approved:
    """Keeps what a re-check needs, and as much of what the comment shows as there is room for."""
    for room in (*_OUTPUT_ROOMS, 0):
        stored = _converted(Approved(report, _shortened(findings, room)), StoredApproved)
        if _packed(stored, LONGEST_STATE - _ROOM_FOR_THE_REST, _LARGEST_JSON // 2):
            break
    return _converted(stored, Approved)


def _shortened(findings: Findings, room: int) -> Findings:
    main = findings.main_row if room else None
    results = (
        replace(row, output=last_characters(row.output, room), packages=row.packages if row is main else {})
        for row in findings.results
    )
    checks = (replace(row, output="", packages={}) for row in findings.cross_checks if room)
    return replace(findings, results=tuple(results), cross_checks=tuple(checks))


def can_store(program: Program) -> bool:
    return _packed(replace(program, symptoms=()), LONGEST_PROGRAM, _LARGEST_JSON // 2) is not None


def encode(state: State) -> str:
    data = _packed(_converted(state, StoredState), LONGEST_STATE, _LARGEST_JSON)
    if data is None:
        raise SourceError("The script and its findings are too long to store in a comment; give a shorter script.")
    return f"<!-- reprobot:state:v{VERSION} {data} -->"


def decode(body: str) -> State | None:
    """The state at the very start of a comment, whoever wrote it."""
    found = MARKER.match(body)
    if found is None:
        return None
    if int(found["version"]) > VERSION:
        raise NewerState("A newer reprobot wrote this issue's comment; update the action to work on it.")
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(found["data"], validate=True), _LARGEST_JSON)
        fields = msgspec.json.decode(data, type=dict)
        return _converted(_converted(upgraded(fields) if found["version"] == "1" else fields, StoredState), State)
    except (ValueError, LookupError, TypeError, AttributeError, zlib.error, msgspec.DecodeError, RecursionError):
        return None


def _converted(value: object, kind: type[_T]) -> _T:
    """The format and the program's records have the same names today. Where they part, map them here."""
    return msgspec.convert(msgspec.to_builtins(value), kind)


def _packed(value: Struct, most_characters: int, most_json: int) -> str | None:
    data = msgspec.json.encode(value)
    if len(data) > most_json:
        return None
    packed = base64.b64encode(zlib.compress(data, 9)).decode()
    return packed if len(packed) <= most_characters else None

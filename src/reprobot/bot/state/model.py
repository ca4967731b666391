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
_OUTPUT_LENGTHS = (3000, 1200, 400)
_ROOM_FOR_OTHER_FIELDS = 3000

_T = TypeVar("_T")


class Approved(Struct, frozen=True):
    """The report that a triager asked to run, and its findings. Re-checks use this, not the issue's text."""

    report: Report
    findings: Findings

    @property
    def fingerprint(self) -> str:
        return digest_of(self)


class Running(Struct, frozen=True):
    """A run in progress, as release 0.1.0 stored it. Later releases only read it."""

    started: datetime
    until: datetime
    """After this, the run counts as lost."""


class Notice(Struct, frozen=True):
    """A short comment about a change that a re-check found. It is stored until it is known to be posted."""

    key: str
    text: str
    claimed: datetime
    """The start time of the run that has taken on posting it. See `replies.post_notice`."""


class State(Struct, frozen=True):
    """All that the bot remembers of one issue. Times are those at which workflow runs started."""

    repository: str
    issue: int
    asked: datetime | None = None
    """The start of the run for the newest label or command."""
    answered: datetime | None = None
    """The start of the run whose answer the comment shows. Runs that started earlier are out of date."""
    checked: datetime | None = None
    """When a re-check last changed the findings."""
    digest: str = ""
    """SHA-256 of the posts that were approved."""
    approved: Approved | None = None
    running: Running | None = None
    paused: bool = False
    """Whether `/repro off` has stopped the re-checks."""
    repository_id: int | None = None
    """GitHub's id for the repository, which stays the same when it is renamed."""
    last_comment: int | None = None
    """The id of the newest comment at the last `/repro`. Only a `/repro off` after that comment counts."""
    reading: str = ""
    """A digest of the scripts, versions and symptoms that were read from the posts."""
    shown: str = ""
    """A digest of the answer that subscribers were last notified of. The same answer again is only an edit."""
    is_settled: bool = False
    """Whether the bug reproduced, or a full run could test some build, so that the trigger label can go."""
    needs_info: bool = False
    """Whether the bot is waiting for the reporter's reply."""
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
    """The state has a version that this release does not know."""


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def approve(report: Report, findings: Findings) -> Approved:
    """The report and findings as they are stored, with the outputs cut short until they fit in the comment."""
    for room in (*_OUTPUT_LENGTHS, 0):
        stored = _converted(Approved(report, _shortened(findings, room)), StoredApproved)
        if _packed(stored, LONGEST_STATE - _ROOM_FOR_OTHER_FIELDS, _LARGEST_JSON // 2):
            break
    return _converted(stored, Approved)


def _shortened(findings: Findings, room: int) -> Findings:
    """The findings with the last `room` characters of each output, and the packages of the main row alone.

    With a `room` of 0, those packages and the cross-checks are dropped too.
    """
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
    """The state as the HTML comment that starts the bot's comment."""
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
    """Copy `value` into the record `kind` by field name, as from State to StoredState or back.

    If a field of the program's records is ever renamed, map it to its stored name here.
    """
    return msgspec.convert(msgspec.to_builtins(value), kind)


def _packed(value: Struct, most_characters: int, most_json: int) -> str | None:
    """The value as compressed JSON in Base64, or None if that or the JSON is too long."""
    data = msgspec.json.encode(value)
    if len(data) > most_json:
        return None
    packed = base64.b64encode(zlib.compress(data, 9)).decode()
    return packed if len(packed) <= most_characters else None

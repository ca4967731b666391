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

VERSION = 2
LONGEST_STATE = 32_000
LONGEST_PROGRAM = 20_000
_LARGEST_JSON = 1_000_000
_LINE = re.compile(r"<!-- reprobot:state:v(?P<version>\d{1,9}) (?P<data>\S*) -->(?=\r?\n|\Z)")


_T = TypeVar("_T")


class Approved(Struct, frozen=True):
    """What a triager let run, and what came of it. Re-checks build on this alone."""

    report: Report
    findings: Findings

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


class Running(Struct, frozen=True):
    started: datetime
    until: datetime
    """After this, the run counts as lost."""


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
    """SHA-256 of the title and body that were approved."""
    approved: Approved | None = None
    running: Running | None = None
    paused: bool = False

    @property
    def reproduced(self) -> Approved | None:
        return self.approved if self.approved and self.approved.findings.status == "reproduced" else None


class NewerState(GitHubError):
    pass


def approve(report: Report, findings: Findings) -> Approved:
    """Keeps what the format has room for, which is what a re-check needs."""
    stored = _converted(Approved(report, findings), StoredApproved)
    return _converted(stored, Approved)


def can_store(program: Program) -> bool:
    return _packed(replace(program, symptoms=()), LONGEST_PROGRAM, _LARGEST_JSON // 2) is not None


def encode(state: State) -> str:
    data = _packed(_converted(state, StoredState), LONGEST_STATE, _LARGEST_JSON)
    if data is None:
        raise SourceError("The script and its findings are too long to store in a comment; give a shorter script.")
    return f"<!-- reprobot:state:v{VERSION} {data} -->"


def decode(body: str) -> State | None:
    """The state at the very start of a comment, whoever wrote it."""
    found = _LINE.match(body)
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


def is_marked(body: str) -> bool:
    return _LINE.match(body) is not None


def _converted(value: object, kind: type[_T]) -> _T:
    """The format and the program's records have the same names today. Where they part, map them here."""
    return msgspec.convert(msgspec.to_builtins(value), kind)


def _packed(value: Struct, most_characters: int, most_json: int) -> str | None:
    data = msgspec.json.encode(value)
    if len(data) > most_json:
        return None
    packed = base64.b64encode(zlib.compress(data, 9)).decode()
    return packed if len(packed) <= most_characters else None

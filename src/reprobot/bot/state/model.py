"""What the bot remembers of an issue, kept in the first line of its comment. docs/state.md gives the format.

Every later release must open what this one writes: add fields with defaults, and rename or remove none.
"""

import base64
import hashlib
import re
import zlib
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from reprobot.bot.github.issues import REPOSITORY
from reprobot.errors import GitHubError, SourceError
from reprobot.investigate.model import Findings
from reprobot.report.model import Program, Report

VERSION = 1
LONGEST_STATE = 32_000
LONGEST_PROGRAM = 20_000
_LARGEST_JSON = 1_000_000
_LINE = re.compile(r"<!-- reprobot:state:v(?P<version>\d{1,9}) (?P<data>\S*) -->(?=\r?\n|\Z)")

Moment = Annotated[datetime, Meta(tz=True)]


class Approved(Struct, frozen=True):
    """What a triager let run, and what came of it. Re-checks build on this alone."""

    report: Report
    findings: Findings

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


class Running(Struct, frozen=True):
    started: Moment
    until: Moment
    """After this, the run counts as lost."""


class State(Struct, frozen=True, omit_defaults=True):
    repository: Annotated[str, Meta(pattern=rf"\A{REPOSITORY}\Z")]
    issue: int
    asked: Moment | None = None
    """When the newest request was taken up."""
    answered: Moment | None = None
    """When the request was taken up that the comment answers. Runs that started earlier are out of date."""
    checked: Moment | None = None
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
    """Keeps only what a re-check needs."""
    rows = tuple(replace(row, output="", packages={}) for row in findings.results)
    return Approved(
        report=replace(report, programs=(), obstacles=(), links=(), symptom=None, title=""),
        findings=replace(findings, results=rows, cross_checks=()),
    )


def can_store(program: Program) -> bool:
    return _packed(program, LONGEST_PROGRAM, _LARGEST_JSON // 2) is not None


def encode(state: State) -> str:
    data = _packed(state, LONGEST_STATE, _LARGEST_JSON)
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
        return msgspec.json.decode(data, type=State)
    except (ValueError, zlib.error, msgspec.DecodeError, RecursionError):
        return None


def is_marked(body: str) -> bool:
    return _LINE.match(body) is not None


def _packed(value: Struct, most_characters: int, most_json: int) -> str | None:
    data = msgspec.json.encode(value)
    if len(data) > most_json:
        return None
    packed = base64.b64encode(zlib.compress(data, 9)).decode()
    return packed if len(packed) <= most_characters else None

"""Findings as the object that `--json` prints. docs/commands.md lists its fields."""

from typing import Any

import msgspec

from reprobot.investigate.model import Findings, Row
from reprobot.render.wording import detail, matched, note_in_words
from reprobot.sweep.entries import group_of

_INTERNAL_FIELDS = ("oracle", "setup", "agreed", "stored_match")


def findings_as_json(findings: Findings) -> dict[str, Any]:
    fields = {name: value for name, value in msgspec.to_builtins(findings).items() if name not in _INTERNAL_FIELDS}
    return {
        "schema": 1,
        **fields,
        "group": group_of(findings),
        "results": [_row(row) for row in findings.results],
        "cross_checks": [_row(row) for row in findings.cross_checks],
        "notes": [note_in_words(note) for note in findings.notes],
        "differences": [note_in_words(note) for note in findings.differences],
        "symptom": msgspec.to_builtins(findings.oracle.symptom),
        "matched": matched(findings),
    }


def _row(row: Row) -> dict[str, Any]:
    return {
        **msgspec.to_builtins(row),
        "reason": row.reason.kind,
        "detail": detail(row),
        "note": note_in_words(row.note),
    }

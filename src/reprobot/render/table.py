"""The rows of the findings as lines of a table, for the comment and the terminal alike."""

import re
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from reprobot.investigate.model import Findings, Row
from reprobot.render.wording import detail

RESULTS = {
    "reproduces": ("❌", "reproduces"),
    "passes": ("✅", "passes"),
    "other-failure": ("⚠️", "fails differently"),
    "untestable": ("⛔", "could not run"),
    "flaky": ("🎲", "flaky"),
    "unjudged": ("❔", "cannot tell"),
}


class Line(Struct, frozen=True):
    """One line of the table: neighbouring rows with the same result."""

    rows: tuple[Row, ...]
    tags: tuple[str, ...]
    """Words to show beside the version, such as "reported" or "latest"."""
    cells: tuple[str, ...]
    """The values for the columns that `headings` names."""
    is_reported: bool
    detail: str
    """The result in words. Empty if it would repeat the symptom on the confirmed release's line."""

    @property
    def first(self) -> Row:
        return self.rows[0]


def headings(findings: Findings) -> list[str]:
    """The columns after version and result."""
    rows = findings.results
    return [
        "Python",
        *(["Device"] if any(row.device == "gpu" for row in rows) else []),
        *(["Backend"] if any(row.backend for row in rows) else []),
    ]


def lines(findings: Findings) -> list[Line]:
    """The table's lines. Neighbouring rows with the same result share one, unless they have a tag."""
    columns, shown = headings(findings), findings.row(findings.confirmed)
    pythons = findings.options.pythons if len(findings.options.pythons) > 1 else ()

    def cells(row: Row) -> tuple[str, ...]:
        values = {"Python": row.python, "Device": row.device.upper(), "Backend": row.backend}
        return tuple(values[column] or "" for column in columns)

    def column(row: Row) -> tuple[str, str, int]:
        return row.device, row.backend or "", pythons.index(row.python) if row.python in pythons else 0

    def line_key(row: Row) -> tuple[object, ...]:
        tags = _tags(row, findings)
        return result_key(row), cells(row), tags, row.version if tags else None

    def line(group: tuple[Row, ...]) -> Line:
        first = group[0]
        repeats = (
            shown and shown not in group and first.outcome == "reproduces" and result_key(first) == result_key(shown)
        )
        words = "" if repeats else detail(first)
        return Line(group, _tags(first, findings), cells(first), first.version == findings.reported, words)

    return [line(tuple(group)) for _, group in groupby(sorted(findings.results, key=column), line_key)]


def result_key(row: Row) -> tuple[str, str]:
    """A key that rows with the same result share.

    Addresses, paths and counters such as `dense_3` are ignored in an error message, but not in printed output.
    """
    is_message = row.outcome in ("reproduces", "other-failure")
    return row.outcome, re.sub(r"0x[0-9a-f]+|_\d+|/\S+", "", detail(row))[:100] if is_message else detail(row)


def versions(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(row.version for row in rows))


def _tags(row: Row, findings: Findings) -> tuple[str, ...]:
    applies = {
        "tried first" if findings.stand_in else "reported": row.version == findings.reported,
        "latest": row.version == findings.latest,
        row.kind: row.kind in ("prerelease", "nightly", "local"),
        "yanked": row.yanked,
    }
    return tuple(tag for tag, is_so in applies.items() if is_so)

"""What the report shows, beside what a run did."""

import re
import textwrap
from collections.abc import Iterable

from reprobot.investigate.model import Findings, Row
from reprobot.render.wording import detail
from reprobot.report.model import Symptom
from reprobot.verdict.messages import unwrapped
from reprobot.verdict.model import Lines
from reprobot.verdict.noise import ANY, VARIES

_MOST_LINES = 8
_LONGEST_LINE = 300
_LONGEST_WORD = 50


def columns(findings: Findings) -> dict[str, list[str]]:
    """The lines under each heading. Empty where nothing ran."""
    row, oracle = findings.main_row, findings.oracle
    if row is None or row.outcome == "untestable":
        return {}
    expected = _printed(oracle.right) or (oracle.symptom.expected if oracle.symptom else "")
    reported, seen = _start(_reported(oracle.symptom)), _seen(findings, row)
    # The table above already has a failure that there is nothing to compare with.
    if not (reported or expected or findings.status == "unjudged"):
        return {}
    shown = {"Reported": reported, "Seen here": seen or ["(no output)"], "Expected": _start(expected)}
    return {heading: [part for line in lines for part in _narrow(line)] for heading, lines in shown.items() if lines}


def _narrow(line: str) -> list[str]:
    """A browser wraps only at spaces, so one long word would push the other columns out of sight."""
    if max(map(len, line.split()), default=0) <= _LONGEST_WORD:
        return [line]
    return textwrap.wrap(line, _LONGEST_WORD, expand_tabs=False, replace_whitespace=False, drop_whitespace=False)


def _reported(symptom: Symptom | None) -> str:
    if symptom is None or symptom.source in ("run", "maintainer", "assertion"):
        return ""
    code = f"exit code {symptom.exit_code}" if symptom.exit_code else ""
    return symptom.actual or _joined(symptom.exception, symptom.signal, code, unwrapped(symptom.message))


def _seen(findings: Findings, row: Row) -> list[str]:
    oracle = findings.oracle
    if oracle.is_confirmed and oracle.failure and oracle.failure.kind != "exit":
        return _start(_joined(oracle.failure.name, oracle.failure.message))
    if oracle.wrong and row.outcome != "other-failure":
        return _start(_printed(oracle.wrong))
    if row.outcome not in ("passes", "unjudged"):
        return _start(detail(row))
    lines = _lines(row.output)
    return ["…", *lines[-_MOST_LINES:]] if lines[_MOST_LINES:] else lines


def _joined(*parts: str | None) -> str:
    return ": ".join(filter(None, parts))


def _printed(statements: Iterable[Lines]) -> str:
    return re.sub(f"[{ANY}{VARIES}]", "…", "\n".join(line for each in statements for line in each.lines))


def _start(text: str) -> list[str]:
    lines = _lines(text)
    return [*lines[:_MOST_LINES], "…"] if lines[_MOST_LINES:] else lines


def _lines(text: str) -> list[str]:
    lines = text.strip("\n").splitlines()
    return [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines]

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
    """The lines under the headings "Reported", "Seen here" and "Expected". Empty if there is nothing to compare."""
    row, oracle = findings.main_row, findings.oracle
    if row is None or row.outcome == "untestable":
        return {}
    expected = _printed(oracle.right) or (oracle.symptom.expected if oracle.symptom else "")
    reported, seen = _first_lines(_reported(oracle.symptom)), _seen(findings, row)
    # With nothing to compare it with, what was seen would only repeat the table of results.
    if not (reported or expected or findings.status == "unjudged"):
        return {}
    shown = {"Reported": reported, "Seen here": seen or ["(no output)"], "Expected": _first_lines(expected)}
    return {
        heading: [part for line in lines for part in _wrap_long_words(line)]
        for heading, lines in shown.items()
        if lines
    }


def _wrap_long_words(line: str) -> list[str]:
    """The line, cut up if it has a very long word, which a browser would not wrap."""
    if max(map(len, line.split()), default=0) <= _LONGEST_WORD:
        return [line]
    return textwrap.wrap(line, _LONGEST_WORD, expand_tabs=False, replace_whitespace=False, drop_whitespace=False)


def _reported(symptom: Symptom | None) -> str:
    """The symptom as the report shows it. Empty if it came from elsewhere, such as a run or a maintainer."""
    if symptom is None or symptom.source in ("run", "maintainer", "assertion"):
        return ""
    code = f"exit code {symptom.exit_code}" if symptom.exit_code else ""
    return symptom.actual or _joined(symptom.exception, symptom.signal, code, unwrapped(symptom.message))


def _seen(findings: Findings, row: Row) -> list[str]:
    """What the row's run did: its failure, its wrong output, or else the end of what it printed."""
    oracle = findings.oracle
    if oracle.is_confirmed and oracle.failure and oracle.failure.kind != "exit":
        return _first_lines(_joined(oracle.failure.name, oracle.failure.message))
    if oracle.wrong and row.outcome != "other-failure":
        return _first_lines(_printed(oracle.wrong))
    if row.outcome not in ("passes", "unjudged"):
        return _first_lines(detail(row))
    lines = _shortened_lines(row.output)
    return ["…", *lines[-_MOST_LINES:]] if lines[_MOST_LINES:] else lines


def _joined(*parts: str | None) -> str:
    return ": ".join(filter(None, parts))


def _printed(statements: Iterable[Lines]) -> str:
    """The lines that the statements printed, with "…" for the parts that vary between runs."""
    return re.sub(f"[{ANY}{VARIES}]", "…", "\n".join(line for each in statements for line in each.lines))


def _first_lines(text: str) -> list[str]:
    lines = _shortened_lines(text)
    return [*lines[:_MOST_LINES], "…"] if lines[_MOST_LINES:] else lines


def _shortened_lines(text: str) -> list[str]:
    lines = text.strip("\n").splitlines()
    return [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines]

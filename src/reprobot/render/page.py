"""An overview as one HTML file that needs nothing else."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from markupsafe import Markup
from packaging.version import Version

from reprobot.bot.github.issues import issue_url
from reprobot.investigate.versions import parse
from reprobot.render.overview import NAMES, short_name
from reprobot.render.table import RESULTS
from reprobot.sweep.entries import by_urgency, duplicates
from reprobot.sweep.model import Entry
from reprobot.templating import templates
from reprobot.text import printable

_SIGNS = {"reproduces": "✕", "passes": "✓", "other-failure": "!", "untestable": "\u2013", "flaky": "~", "unjudged": "?"}
_MOST_COLUMNS = 48


class _Square(NamedTuple):
    """One release's outcome in a report's row of the chart."""

    gap: int
    """The number of empty columns before it."""
    version: str
    outcome: str


class _Chart(NamedTuple):
    package: str
    columns: list[str]
    rows: list[tuple[Entry, list[_Square]]]


def render_page(subject: str, entries: Sequence[Entry]) -> str:
    """The page's HTML. Every value is escaped, and its content security policy allows only its own script."""
    ordered = by_urgency(entries)
    environment = templates().overlay(autoescape=True, finalize=_printable_value)
    script = environment.get_template("page.js").render()
    return environment.get_template("page.html.j2").render(
        subject=subject,
        day=f"{datetime.now(UTC):%Y-%m-%d}",
        entries=ordered,
        numbers={entry.source: number for number, entry in enumerate(ordered)},
        counts=Counter(entry.group for entry in entries),
        names=NAMES,
        charts=list(_charts(ordered)),
        duplicates=duplicates(ordered),
        signs=_SIGNS,
        results=RESULTS,
        short_name=short_name,
        issue_url=issue_url,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _printable_value(value: object) -> object:
    """A template's value without control characters. `Markup`, a subclass of str, is left as it is."""
    return printable(value) if type(value) is str else value


def _charts(entries: Sequence[Entry]) -> Iterator[_Chart]:
    by_package: dict[str, list[Entry]] = {}
    for entry in (each for each in entries if each.outcomes):
        by_package.setdefault(entry.package, []).append(entry)
    for package, ran in by_package.items():
        column_of = _columns({version for entry in ran for version in entry.outcomes})
        places = {name: place for place, name in enumerate(dict.fromkeys(column_of.values()))}
        rows = []
        for entry in ran:
            # Where several releases share a column, the newest that ran is shown.
            shown = {places[column_of[version]]: (version, outcome) for version, outcome in entry.outcomes.items()}
            taken = sorted(shown)
            gaps = (place - before - 1 for before, place in zip([-1, *taken], taken, strict=False))
            rows.append((entry, [_Square(gap, *shown[place]) for gap, place in zip(gaps, taken, strict=True)]))
        yield _Chart(package, list(places), rows)


def _columns(versions: set[str]) -> dict[str, str]:
    """Each version's column, in order. Where there would be too many, a series such as 2.16 shares one."""
    parsed = {text: parse(text) for text in versions}
    ordered = sorted(versions, key=lambda text: (parsed[text] is None, parsed[text] or Version("0"), text))
    if len(ordered) <= _MOST_COLUMNS:
        return {text: text for text in ordered}
    return {text: f"{each.major}.{each.minor}" if (each := parsed[text]) else text for text in ordered}

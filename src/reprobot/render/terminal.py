"""Findings for a terminal. Text goes in as `Text`, so no markup or escape code in it takes effect."""

from collections.abc import Iterator
from textwrap import fill

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from reprobot.investigate.model import Findings
from reprobot.render import table
from reprobot.render.headline import further_facts, headline
from reprobot.render.next_step import next_step
from reprobot.render.obstacles import questions_for_reporter
from reprobot.render.origin import Origin
from reprobot.render.wording import credit_in_words, listing, matched, note_in_words
from reprobot.report.model import Program
from reprobot.text import one_line

_WIDEST_COLUMN = 36
_COLOURS = {"reproduces": "red", "passes": "green", "other-failure": "yellow", "flaky": "magenta"}


def print_findings(findings: Findings, origin: Origin) -> None:
    console = Console(highlight=False)
    console.print(Text(headline(findings), "bold"))
    if findings.results:
        console.print(Group(*_table(findings, console.width)))
    urls = [each.url for boundary in findings.boundaries for each in boundary.narrowings if each.url]
    program = findings.program or Program(())
    remarks = [
        *further_facts(findings),
        *(f"{credit_in_words(each)} post {each.number}, by {each.author}." for each in program.credits),
        *questions_for_reporter(findings, lambda text: f"`{text}`"),
        *([f"Matched {matched(findings)}."] if matched(findings) else []),
        *map(note_in_words, (*findings.notes, *findings.differences)),
        *(f"Edit to the script: {repair}" for repair in program.repairs),
        *([f"Downloaded {listing(names)}."] if (names := _file_names(findings)) else []),
        *(f"Commits: {url}" for url in urls),
        *([f"Release notes: {findings.release_notes}"] if findings.release_notes else []),
    ]
    for remark in remarks:
        console.print(Text(f"- {one_line(remark, 500)}"))
    console.print(Text.assemble(("Next: ", "bold"), one_line(next_step(findings, origin), 500)))


def _file_names(findings: Findings) -> list[str]:
    return list(dict.fromkeys(each.url.partition("?")[0].rpartition("/")[2] for each in findings.downloads))


def _table(findings: Findings, width: int) -> Iterator[RenderableType]:
    """The table, one line at a time. A detail that does not fit beside its row goes below, on two lines at most."""
    lines = table.lines(findings)
    rows = [[Text(one_line(each), "bold") for each in (findings.title, "Result", *table.headings(findings))]]
    for line in lines:
        names = ", ".join(table.versions(line.rows)) + (f" ({', '.join(line.tags)})" if line.tags else "")
        outcome = Text(line.first.outcome, _COLOURS.get(line.first.outcome, "dim"))
        cells = (Text(one_line(each)) for each in line.cells)
        rows.append([Text(one_line(names, 2000), "bold" if line.is_reported else ""), outcome, *cells])
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) + 2 for column in zip(*rows, strict=True)]
    yield ""
    for row, detail in zip(rows, ["", *(one_line(line.detail) for line in lines)], strict=True):
        fits = cell_len(detail) <= width - sum(widths)
        grid = Table.grid(*(Column(width=each, overflow="fold") for each in widths), "")
        grid.add_row(*row, Text(detail if fits else ""))
        yield grid
        if not fits:
            yield Text(fill(detail, max(width, 20), initial_indent="    ", subsequent_indent="    ", max_lines=2))
    yield ""

"""Findings for a terminal. Text goes in as `Text`, so no markup or escape code in it takes effect."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reprobot.investigate.model import Findings
from reprobot.render import table
from reprobot.render.headline import further_facts, headline
from reprobot.render.next_step import next_step
from reprobot.render.obstacles import requests
from reprobot.render.origin import Origin
from reprobot.render.wording import credit_in_words, listing, matched, note_in_words
from reprobot.report.model import Program
from reprobot.text import one_line

_COLOURS = {"reproduces": "red", "passes": "green", "other-failure": "yellow", "flaky": "magenta"}


def print_findings(findings: Findings, origin: Origin) -> None:
    console = Console(highlight=False)
    console.print(Text(headline(findings), "bold"))
    if findings.results:
        console.print(_table(findings))
    urls = [each.url for boundary in findings.boundaries for each in boundary.narrowings if each.url]
    program = findings.program or Program(())
    remarks = [
        *further_facts(findings),
        *(f"{credit_in_words(each)} post {each.number}, by {each.author}." for each in program.credits),
        *requests(findings, lambda text: f"`{text}`"),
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


def _table(findings: Findings) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    grid.add_column(Text(one_line(findings.title)), max_width=30, overflow="fold")
    for heading in ("Result", *table.headings(findings)):
        grid.add_column(heading, no_wrap=True, min_width=max(len(heading), 13 if heading == "Result" else 0))
    grid.add_column("Detail", overflow="fold")
    for line in table.lines(findings):
        names = ", ".join(table.versions(line.rows)) + (f" ({', '.join(line.tags)})" if line.tags else "")
        grid.add_row(
            Text(one_line(names, 2000), "bold" if line.is_reported else ""),
            Text(line.first.outcome, _COLOURS.get(line.first.outcome, "dim")),
            *map(Text, line.cells),
            Text(one_line(line.detail)),
        )
    return grid

"""An overview of many reports, as JSON, Markdown and terminal text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from reprobot.bot.github.issues import issue_url
from reprobot.render.markdown import cell, phrase, prose
from reprobot.sweep.entries import by_urgency, duplicates
from reprobot.sweep.model import GROUPS, Entry, Group
from reprobot.text import one_line

NAMES: dict[Group, str] = {
    "fixed": "fixed",
    "still-there": "still there",
    "needs-info": "need information",
    "cannot-tell": "cannot tell",
}
_MOST_IN_A_LIST = 200


def counts_in_words(groups: Sequence[Group] | Counter[Group]) -> str:
    counts = Counter(groups)
    return ", ".join(f"{counts[group]} {NAMES[group]}" for group in GROUPS)


def short_name(entry: Entry) -> str:
    """The report's name in a list, such as "#12" or "crash.md"."""
    return entry.source[entry.source.rfind("#") :] if issue_url(entry.source) else entry.source.rpartition("/")[2]


def overview_as_json(entries: Sequence[Entry]) -> dict[str, Any]:
    return {"schema": 1, "reports": msgspec.to_builtins(entries)}


def overview_in_markdown(entries: Sequence[Entry]) -> str:
    """The counts by group, then tables of the issues that can be closed and of the live regressions."""
    parts = [f"**{_summary(entries)}**"]
    for heading, listed, more in _lists(entries):
        rows = (f"| {_link(each)} | {cell(prose(each.title))} | {cell(phrase(each.headline))} |" for each in listed)
        parts += [f"#### {heading}", "\n".join(["| Issue | Title | Answer |", "|---|---|---|", *rows]), *more]
    return "\n\n".join(parts)


def overview_in_lines(entries: Sequence[Entry]) -> Iterator[str]:
    """The same as `overview_in_markdown`, as lines for a terminal."""
    yield _summary(entries)
    for heading, listed, more in _lists(entries):
        yield from ("", f"{heading}:")
        yield from (f"  {one_line(short_name(each))}  {one_line(each.headline, 300)}" for each in listed)
        yield from more


def _summary(entries: Sequence[Entry]) -> str:
    alike = sum(map(len, duplicates(entries).values()))
    counts = counts_in_words([entry.group for entry in entries])
    total = f"{len(entries)} report{'' if len(entries) == 1 else 's'}"
    return f"{total}: {counts}.{f' {alike} have a likely duplicate.' if alike else ''}"


def _lists(entries: Sequence[Entry]) -> Iterator[tuple[str, list[Entry], list[str]]]:
    """The lists that a maintainer acts on first, each as (heading, entries, a line on how many were left out)."""
    ordered = by_urgency(entries)
    lists = {
        "Can be closed": [each for each in ordered if each.group == "fixed"],
        "Live regressions": [each for each in ordered if each.group == "still-there" and each.is_regression],
    }
    for heading, listed in lists.items():
        more = [f"And {len(listed) - _MOST_IN_A_LIST} more."] if listed[_MOST_IN_A_LIST:] else []
        if listed:
            yield heading, listed[:_MOST_IN_A_LIST], more


def _link(entry: Entry) -> str:
    url = issue_url(entry.source) or ""
    return f"[{short_name(entry)}]({url})" if re.fullmatch(r"https?://[\w.:/-]+", url) else cell(prose(entry.source))

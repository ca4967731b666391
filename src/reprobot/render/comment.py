"""Findings to the Markdown of a comment."""

import re
from collections.abc import Sequence
from typing import Any

from reprobot.investigate.changes import new_boundaries, nightly_turned
from reprobot.investigate.model import Findings, Row
from reprobot.render import markdown, side_by_side, table
from reprobot.render.headline import describe, further_facts, headline
from reprobot.render.next_step import next_step
from reprobot.render.obstacles import questions_for_reporter
from reprobot.render.origin import Origin
from reprobot.render.repeat import repeat_command
from reprobot.render.wording import credit_in_words, cut_short, matched, note_in_words, symptom_in_words
from reprobot.templating import templates
from reprobot.text import last_characters, one_line

_SIZE_LIMITS = ((20_000, 3000, 300), (8000, 1200, 100), (2500, 400, 40), (0, 0, 40), (0, 0, 8))
"""Limits on (script characters, characters of each output, lines of each list), tried in order until one fits."""


def render_comment(findings: Findings, origin: Origin, limit: int = 60_000) -> str:
    """The comment, shortened to `limit` bytes. If even the shortest form is too long, only the headline."""
    template = templates().get_template("comment.md.j2")
    context = _context(findings, origin)
    for script, output, most in _SIZE_LIMITS:
        text = template.render(**context, script_room=script, output_room=output, most=most).strip() + "\n"
        # GitHub's limit is in characters, but parts of its API count bytes, which is the stricter measure.
        if len(text.encode()) <= limit:
            return text
    return f"**{markdown.prose(one_line(headline(findings), max(limit // 12, 2)))}**\n"


def render_notice(previous: Findings, current: Findings, origin: Origin) -> str:
    """The short comment that tells of a change found by a re-check."""
    sentences = [describe(boundary) for boundary in new_boundaries(previous, current)]
    if not sentences and (row := nightly_turned(previous, current)):
        what = "shows this bug again" if row.mark == "bad" else "no longer shows this bug"
        sentences = [f"The nightly {row.version} {what}."]
    news = markdown.prose(one_line(" ".join(sentences) or headline(current), 1000))
    step = markdown.phrase(one_line(next_step(current, origin), 400))
    return f"**{news}** {step} The table in reprobot's other comment is up to date.\n"


def _context(findings: Findings, origin: Origin) -> dict[str, Any]:
    links = [each for boundary in findings.boundaries for each in boundary.narrowings if _is_commit_url(each.url)]
    return {
        "findings": findings,
        "headline": headline(findings),
        "facts": further_facts(findings),
        "next_step": next_step(findings, origin),
        "columns": side_by_side.columns(findings),
        "credit_in_words": credit_in_words,
        "release_notes": _release_notes(findings),
        "headings": table.headings(findings),
        "lines": table.lines(findings),
        "results": table.RESULTS,
        "versions": table.versions,
        "requests": questions_for_reporter(findings, markdown.code),
        "symptom": symptom_in_words(findings.oracle.symptom),
        "matched": matched(findings),
        "note_in_words": note_in_words,
        "outputs": _outputs(findings.results),
        "shown": findings.main_row,
        "links": links,
        "command": repeat_command(findings, origin),
        "on_github": origin.is_issue,
        "head": cut_short,
        "tail": last_characters,
        "one_line": one_line,
        **{name: getattr(markdown, name) for name in ("cell", "code", "fence", "html_code", "phrase", "prose")},
    }


def _outputs(rows: Sequence[Row]) -> list[list[Row]]:
    """The rows that printed something, grouped by result. Those that show the bug come first."""
    groups: dict[object, list[Row]] = {}
    for row in sorted(rows, key=lambda row: row.mark != "bad"):
        if row.output:
            groups.setdefault(table.result_key(row), []).append(row)
    return list(groups.values())[:8]


def _release_notes(findings: Findings) -> str | None:
    """The URL of the release notes, if there is a change to look up.

    It comes from the package's metadata, so one with characters that could end a Markdown link is dropped.
    """
    url = findings.release_notes or ""
    has_change = any(each.kind != "arrival" for each in findings.boundaries)
    return url if has_change and re.fullmatch(r"https://[\w.-]+(?:[/#][\w./#%+=?-]{0,300})?", url, re.ASCII) else None


def _is_commit_url(url: str | None) -> bool:
    return bool(url and re.fullmatch(r"https://[\w.-]+/[\w./-]+/(?:commit|compare)/[0-9a-f.]+", url, re.ASCII))

"""Escapes untrusted text for GitHub's Markdown, so that it renders as written, links nowhere and mentions no one."""

import html
import re
from collections.abc import Iterable

from reprobot.text import printable

# GitHub finds mentions, references, links, emoji and maths after rendering, so only a code span stops them.
_NEEDS_CODE_SPAN = re.compile(r"[@#$<>&`\\|\[\]~*{}]|:\S|www\.|\bGH-\d|\b[0-9a-f]{7,40}\b", re.IGNORECASE)


def code(text: str) -> str:
    """An inline code span, on one line."""
    line = " ".join(printable(text).split())
    ticks = "`" * (_longest_ticks(line) + 1)
    pad = " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}" if line else ""


def cell(markdown: str) -> str:
    """Escape Markdown from this module for a table's cell, where `|` ends the cell even inside a code span."""
    return markdown.replace("|", "\\|")


def html_code(lines: Iterable[str]) -> str:
    """The lines as code for an HTML table's cell. Unlike in a `<pre>`, GitHub wraps the long ones."""
    return "<br>".join(f"<code>{html.escape(printable(line))}</code>" if line.strip() else "" for line in lines)


def fence(text: str, language: str = "") -> str:
    body = printable(text).strip("\n")
    ticks = "`" * max(3, _longest_ticks(body) + 1)
    return f"{ticks}{language}\n{body}\n{ticks}"


def prose(text: str) -> str:
    """Running text on one line. Words that GitHub would act on become code spans."""
    line = " ".join(map(_escaped_word, printable(text).split()))
    # A leading "-", "+", "=" or "1." would start a list or make a heading.
    return re.sub(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))", r"\1\\\2", line)


def phrase(text: str) -> str:
    """Like `prose`, but text between backticks stays a code span. For reprobot's own sentences."""
    parts = re.split(r"(?<!\S)`([^`]+)`(?=[ ,.:;]|$)", text)
    joined = " ".join(filter(None, (code(part) if index % 2 else prose(part) for index, part in enumerate(parts))))
    return re.sub(r"` ([,.:;](?: |$))", r"`\1", joined)


def _escaped_word(word: str) -> str:
    inner = word.rstrip(".,;:!?)”")
    return code(inner) + word[len(inner) :] if _NEEDS_CODE_SPAN.search(inner) else word.replace("_", "\\_")


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)

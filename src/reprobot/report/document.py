"""Splits a report into blocks of fenced and unfenced lines.

A CommonMark parser is no help here. Issue forms wrap a field in a fence, reporters type more fences inside it, and
from then on the standard reading has code and prose the wrong way round.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from reprobot.errors import SourceError
from reprobot.report.literals import shielded, unshielded
from reprobot.text import printable

MAX_CHARACTERS = 2_000_000

Role = Literal["reproduce", "expected", "actual", "aside", "environment", "other"]
"""What a section of the report is for, by its heading.

An `aside` is not the bug: a workaround, a proposed fix, or an error that is shown for contrast.
"""

_ROLES: dict[Role, re.Pattern[str]] = {
    "aside": re.compile(r"\bfix\b|work.?around|solution|root.cause|\bpropos|\bsuggest|\bpatch\b|alternative|analysis"),
    "expected": re.compile(r"(?<!un)expect|desired"),
    "environment": re.compile(r"versions?\b|environment|system info|platform|operating system"),
    "reproduce": re.compile(
        r"reproduc|\brepro\b|\bcode\b|minimal|\bm[cv]{0,2}[wr]?e\b(?<!\bme)|example|snippet|did you do|test case"
    ),
    "actual": re.compile(r"actual|current behav|observed|happen|output|result|\berror|traceback|\blogs?\b"),
}
"""Words in a heading that give its section a role. The first pattern that matches wins."""
_FENCE_OPENING = re.compile(
    r"(?P<margin>[ \t>]{0,40})(?:[-*] |\d\. )?(?P<mark>`{3,}+|~{3,}+(?![~^]|.*[~^]))[ \t]*+(?P<info>.*)"
)
"""A line that opens a fence, perhaps inside a quote or a list item."""
_FENCE_AFTER_TEXT = re.compile(r"(?P<before>[^`]*+)(?P<fence>```[\w+-]{0,20})")
"""A fence that opens at the end of a line of prose."""
_TAG = re.compile(r"\{?\.?([A-Za-z][\w+#-]{0,20})\}?(?:(?::| title=| )\"?([\w./-]{1,80}\.\w{1,5})\"?| \w+=\S+)?")
"""What follows a fence's opening mark: a language and perhaps a file name, as in `python title="app.py"`."""
_HASH_HEADING = re.compile(r" {0,3}(#{1,6}) +(\S.{0,200})")
_BOLD_HEADING = re.compile(r" ?\*\*([^*]{2,100})\*\*:?(.*)")
_PLAIN_HEADING = re.compile(
    r"(describe the (?:current|expected) behaviou?r|(?:standalone )?code to reproduce the issue|other info / logs"
    r"|(?:system information|steps to reproduce|to reproduce|(?:expected|actual) (?:behaviou?r|results?|output))"
    r"(?=:?$))"
    r":?(.*)",
    re.IGNORECASE,
)
"""A template's heading that has lost its markup, such as `Steps to reproduce:`."""
_FORM_LABEL = re.compile(
    r" ?#{3,4} (?:Relevant log output|Standalone code to|(?:Expected|Actual) (?:Results|[Bb]ehaviou?r)$|Versions$)"
)
"""An issue form's heading, such as `### Relevant log output`. It ends a fence that was left open."""
_LAYOUT_TAG = re.compile(r"(?P<quoted>`[^`]{1,500}`)|</?(?:details|summary|em|b|strong|p|br)(?: open)? ?/?>")
"""An HTML tag that only formats, such as `<details>`. Spans between backticks match too, so as to be kept."""
_PREFORMATTED = re.compile(r"^ *(?:<pre>(?:<code>)?)|(?:</code>)?</pre>$")


class Block(Struct, frozen=True):
    """The lines of one fence, or the unfenced lines between fences and headings."""

    lines: tuple[str, ...]
    fenced: bool = False
    tag: str = ""
    """The language named on the fence, in lower case."""
    name: str = ""
    """A file name given on the fence."""
    heading: str = ""
    role: Role = "other"


class Document(Struct, frozen=True):
    title: str
    blocks: tuple[Block, ...]


def clean_lines(text: str) -> list[str]:
    """The text's lines without control characters or trailing spaces. String literals in them are left shielded."""
    if len(text) > MAX_CHARACTERS:
        raise SourceError(f"The text is longer than the limit of {MAX_CHARACTERS:,} characters; shorten its logs.")
    text = shielded(re.sub(r"\r\n?", "\n", text))
    return [line.rstrip() for line in printable(text.replace("\ufeff", "")).split("\n")]


def split_document(text: str) -> Document:
    lines = clean_lines(text)
    start = next((index for index, line in enumerate(lines) if line), 0)
    title = ""
    first = _plain_spaces(lines[start])
    if first.startswith("# ") and not first.startswith("# ///"):
        title = unicodedata.normalize("NFC", printable(unshielded(first[2:].strip())))
        start += 1
    return Document(title, tuple(_split_at_headings(_split_at_fences(lines[start:]))))


def _plain_spaces(line: str) -> str:
    """Replaces non-breaking spaces. Not for use inside fences, where one may be the point of a string."""
    return line.replace("\u00a0", " ")


def role_of(heading: str) -> Role:
    lowered = heading.lower()
    return next((role for role, pattern in _ROLES.items() if pattern.search(lowered)), "other")


def _split_at_fences(lines: list[str]) -> Iterator[Block]:
    """The lines as fenced and unfenced blocks. HTML comments and layout tags outside fences are dropped."""
    prose: list[str] = []
    last_comment_end = max((index for index, line in enumerate(lines) if "-->" in line), default=-1)
    index = 0
    while index < len(lines):
        line = lines[index]
        if "<!--" in line and index <= last_comment_end:
            line, index = _without_comments(lines, index, last_comment_end)
        line = _plain_spaces(line)
        line = _without_markup(line) if "<" in line else line
        index += 1
        if (late := _FENCE_AFTER_TEXT.fullmatch(line)) and late["before"].strip(" \t>-*"):
            prose.append(late["before"].rstrip())
            line = late["fence"]
        opening = _FENCE_OPENING.fullmatch(line)
        if not opening or "```" in opening["info"].rstrip("`"):
            prose.append(line)
            continue
        yield Block(tuple(prose))
        prose = []
        block, index = _read_fence(opening, lines, index)
        yield block
    yield Block(tuple(prose))


def _without_markup(line: str) -> str:
    """The line without HTML layout tags. Those in indented code or between backticks are content, and stay."""
    if line.startswith(("    ", "\t")) and not re.search("</?(?:details|summary|pre)", line):
        return line
    return _PREFORMATTED.sub("", _LAYOUT_TAG.sub(lambda found: found["quoted"] or "", line)).rstrip()


def _without_comments(lines: list[str], index: int, last_end: int) -> tuple[str, int]:
    """What is left of a line once its HTML comments are gone, and the index of the line on which they end."""
    kept = []
    inside = False
    while True:
        for part in re.split(r"(<!--|-->)" if inside else r"(`[^`]+`|<!--|-->)", lines[index]):
            if part in ("<!--", "-->"):
                inside = part == "<!--"
            elif not inside:
                kept.append(part)
        if not inside or index >= last_end:
            return "".join(kept).rstrip(), index
        index += 1


def _read_fence(opening: re.Match[str], lines: list[str], index: int) -> tuple[Block, int]:
    """The fenced block whose body starts at `index`, and the index of the line after it.

    A fence that is never closed ends at a form's next heading, or where a fence with a tag opens.
    """
    mark, info = opening["mark"], opening["info"]
    if info.endswith("```"):
        return Block((info.rstrip("`").rstrip(),), fenced=True), index
    tag = _TAG.fullmatch(info)
    body = [info] if info and not tag else []
    quoted = ">" in opening["margin"]
    has_text = bool(body)
    while index < len(lines):
        line = re.sub(r"^ *> ?", "", lines[index]) if quoted else lines[index]
        bare = line.strip().removesuffix("</details>")
        if _FORM_LABEL.match(line) or (not has_text and line.startswith(("### ", " ### ")) and not lines[index - 1]):
            break
        if bare.startswith(mark) and _TAG.fullmatch(bare.lstrip(mark[0]).strip()):
            break
        index += 1
        if bare.startswith(mark) and (mark[0] == "`" or bare == mark) and mark not in bare.lstrip(mark[0]):
            break
        if mark[0] == "`" and bare.endswith(mark) and mark not in bare.rstrip("`"):
            body.append(line.rstrip("`").rstrip())
            break
        body.append(line)
        has_text = has_text or bool(line)
    return Block(tuple(body), True, tag[1].lower() if tag else "", (tag and tag[2]) or ""), index


def _split_at_headings(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks cut at each heading, and labelled with the heading and role of their section."""
    heading = ""
    role: Role = "other"
    role_level = 0
    for block in blocks:
        if block.fenced:
            if any(block.lines):
                yield Block(block.lines, True, block.tag, block.name, heading, role)
            continue
        lines: list[str] = []
        for line in block.lines:
            found = _heading(line)
            if not found:
                lines.append(line)
                continue
            if any(lines):
                yield Block(tuple(lines), heading=heading, role=role)
            level, heading, rest = found
            lines = [rest.strip()]
            # A subheading such as "Case 1" stays part of its section.
            if role_of(heading) != "other" or level <= role_level or role == "environment":
                role, role_level = role_of(heading), level
        if any(lines):
            yield Block(tuple(lines), heading=heading, role=role)


def _heading(line: str) -> tuple[int, str, str] | None:
    """A heading's level and text, and whatever follows it on its line. Bold and plain headings have level 7."""
    if hashes := _HASH_HEADING.fullmatch(line):
        text = hashes[2].strip("*# ")
        # One hash is more often a comment in unfenced code.
        if len(hashes[1]) > 1 or (text[:1].isupper() and len(text.split()) < 4 and role_of(text) != "other"):
            return len(hashes[1]), text, ""
    if (bold := _BOLD_HEADING.fullmatch(line)) and (not bold[2] or role_of(bold[1]) != "other"):
        return 7, bold[1].strip(": "), bold[2]
    if unmarked := _PLAIN_HEADING.fullmatch(line):
        return 7, unmarked[1], unmarked[2]
    return None

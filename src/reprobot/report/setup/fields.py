"""The labelled values in a report: form fields, bullets, and the lines of a version dump."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reprobot.report.document import Block

_HINT = re.compile(
    r"\((?:e\.g\.|use command|if compiling|source or|or github SHA|as opposed|run `)[^)]{0,120}\)|\d\. TF [12]\.0:"
    r"|`?python -c [\"\u201c]import[^`\u201d]{0,120}[`\u201d]?",
)
"""A template's instructions inside a label, such as `(e.g., Linux Ubuntu 16.04)`."""
_LABELLED = re.compile(
    r"[\s>*\u2022|(\[{'\"+-]{0,20}+(?:(?:pip3?|conda)\] |\d\. )?(?P<label>[A-Za-z](?:[\w./ -]"
    r"|'s ){0,60}?)['\"]?(?: ?\([^)]{0,80}\))?"
    r"(?:\s{0,60}+(?:[:|,]|(?===)|=|->)|\s{1,80}+(?=v?\d)|-(?=\d+\.\d))(?P<value>.*)"
)
"""A label and its value, such as `- Python version: 3.11` or `numpy 1.26.0`."""
_ANSWER_LINES = 6


class Field(NamedTuple):
    label: str
    """The text before the value, in lower case."""
    value: str
    is_heading: bool = False


def plain_line(line: str) -> str:
    """The line without emphasis, and without a template's hints, whose examples are not answers."""
    return _HINT.sub("", line[:1000]).replace("**", "").replace("`", "").replace("\u00a0", " ").replace("\uff1a", ":")


def find_fields(blocks: Sequence[Block]) -> list[Field]:
    """A field for each heading, with the first lines under it as its value, and one for each labelled line."""
    fields = []
    heading = ""
    for block in blocks:
        lines = [text for line in block.lines if line and (text := plain_line(line).strip())]
        if block.heading != heading or (block.fenced and block.role == "environment"):
            heading = block.heading
            fields.append(
                Field(plain_line(heading).lower().strip(" :"), "\n".join(lines[:_ANSWER_LINES]), is_heading=True)
            )
        fields += _labelled(lines)
    return fields


def _labelled(lines: Sequence[str]) -> Iterator[Field]:
    """The fields on lines such as "OS: Linux". A label with no value takes up to two of the lines below it."""
    for index, line in enumerate(lines):
        if found := _LABELLED.match(line):
            value = found["value"].strip()
            if not value:
                following = lines[index + 1 : index + 3]
                value = "\n".join(following[: next((at for at, each in enumerate(following) if _is_label(each)), 2)])
            yield Field(found["label"].lower().strip(), value)


def _is_label(line: str) -> bool:
    return bool(re.match(r"[-*\u2022] *[A-Za-z]|[A-Za-z][\w/ ]{0,40}:", line))

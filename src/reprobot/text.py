"""Cleans and shortens untrusted text, so that it cannot control a terminal or a job log."""

import re

_ESCAPE_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without escape codes, control characters or changes of writing direction."""
    return _UNPRINTABLE.sub("", _ESCAPE_CODE.sub("", re.sub(r"\r\n?", "\n", text)))


def one_line(text: str, width: int = 200) -> str:
    """The text as one printable line of at most `width` characters.

    GitHub Actions reads `##[` anywhere in a line as a command, so that is broken up. It reads `::` only at the start,
    so print the line after a prefix.
    """
    line = " ".join(printable(text[: width * 20]).split()).replace("##[", "## [")
    return line if len(line) <= width else f"{line[: width - 1]}…"


def last_characters(text: str, room: int) -> str:
    """The text's end, of at most `room` characters."""
    return text if len(text) <= room else f"…{text[len(text) - room + 1 :]}"[:room]

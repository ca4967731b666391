"""Reads a report or script from a file or standard input."""

import sys
from pathlib import Path

from reprobot.errors import SourceError
from reprobot.report.document import MAX_CHARACTERS
from reprobot.report.read import is_script

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def is_python(path: str, text: str) -> bool:
    """Whether the input is a script and not a report: a `.py` file, or standard input that is Python with imports."""
    return path.endswith(".py") or (path == "-" and is_script(text))


def read_text(path: str | Path) -> str:
    """The text of the file, or of standard input for `-`."""
    name = "Standard input" if path == "-" else str(path)
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MAX_CHARACTERS + 1)
        else:
            with Path(path).open("rb") as file:
                data = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise SourceError(f"{name} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_CHARACTERS:
        raise SourceError(f"{name} is larger than the limit of {MAX_CHARACTERS // 1_000_000} MB; shorten its logs.")
    try:
        text = data.decode("utf-16" if data.startswith(_UTF16_MARKS) else "utf-8-sig")
    except UnicodeDecodeError:
        raise SourceError(f"{name} is not UTF-8 text; save it as UTF-8.") from None
    if "\0" in text:
        raise SourceError(f"{name} is a binary file, not text.")
    return text

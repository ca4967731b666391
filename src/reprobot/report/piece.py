"""A piece: consecutive lines of a report that are all of one kind, such as Python, output or prose."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from reprobot.report.document import Role


class Prompt(Struct, frozen=True):
    """What was typed at one prompt, and what came back."""

    source: str
    output: str = ""

    @property
    def has_result(self) -> bool:
        """Whether the prompt printed something, other than the answer to a query such as `np.__version__`."""
        return bool(self.output) and not re.search(r"__version__|\.version\b", self.source)


class Piece(Struct, frozen=True):
    kind: Literal["python", "shell", "file", "output", "prose", "foreign"]
    """`file` is a data or settings file, and `foreign` is code in another language."""
    text: str
    name: str = ""
    """The file name that the report gives the piece, if any."""
    prompts: tuple[Prompt, ...] = ()
    """The prompts of a Python session, or the commands of a shell piece."""
    repairs: tuple[str, ...] = ()
    """The edits made while reading it, such as the removal of prompts."""
    fenced: bool = False
    tag: str = ""
    heading: str = ""
    role: Role = "other"
    caption: str = ""
    """The line of prose that introduces it."""

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def comments(self) -> list[str]:
        """The text of each `#` comment in a Python piece. Other pieces have none."""
        return [line.partition("#")[2].strip() for line in self.lines if "#" in line] if self.kind == "python" else []


def lines_of(pieces: Iterable[Piece]) -> list[str]:
    """The pieces' lines that are not blank."""
    return [line for piece in pieces for line in piece.lines if line]


def text_at(pieces: Sequence[Piece], indexes: Iterable[int]) -> str:
    """The joined text of the pieces at those indexes."""
    return "\n".join(pieces[index].text for index in indexes)

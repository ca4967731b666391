"""A stretch of a report that is all one thing."""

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
    def is_answered(self) -> bool:
        """Whether something came back, other than a version that was asked for."""
        return bool(self.output) and not re.search(r"__version__|\.version\b", self.source)


class Piece(Struct, frozen=True):
    kind: Literal["python", "shell", "file", "output", "prose", "foreign"]
    text: str
    name: str = ""
    """The name of the file that it is."""
    prompts: tuple[Prompt, ...] = ()
    """The prompts of a Python session, or the commands of a shell piece."""
    repairs: tuple[str, ...] = ()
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
        """The comments, if it is Python."""
        return [line.partition("#")[2].strip() for line in self.lines if "#" in line] if self.kind == "python" else []


def lines_of(pieces: Iterable[Piece]) -> list[str]:
    """The lines that are not blank."""
    return [line for piece in pieces for line in piece.lines if line]


def text_of(pieces: Sequence[Piece], indexes: Iterable[int]) -> str:
    return "\n".join(pieces[index].text for index in indexes)

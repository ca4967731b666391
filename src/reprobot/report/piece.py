"""A stretch of a report that is all one thing."""

from typing import Literal

from msgspec import Struct

from reprobot.report.document import Role


class Entry(Struct, frozen=True):
    """What was typed at one prompt, and what came back."""

    source: str
    output: str = ""


class Piece(Struct, frozen=True):
    kind: Literal["python", "shell", "file", "output", "prose", "foreign"]
    text: str
    name: str = ""
    """The name of the file that it is."""
    entries: tuple[Entry, ...] = ()
    """The prompts of a Python session, or the commands of a shell piece."""
    repairs: tuple[str, ...] = ()
    fenced: bool = False
    tag: str = ""
    heading: str = ""
    role: Role = "other"
    caption: str = ""
    """The line of prose that introduces it."""

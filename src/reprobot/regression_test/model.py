"""What a test is written from."""

import re

from msgspec import Struct

from reprobot.report.model import Program
from reprobot.sandbox.model import Failure, Place


class Right(Struct, frozen=True):
    """What a build without the bug does."""

    exit_code: int | None = 0
    """None where all that is known is that it does not crash or hang."""
    raises: Failure | None = None
    prints: tuple[str, ...] = ()
    """Whole lines."""
    does_not_print: tuple[str, ...] = ()
    """Parts of lines."""
    values: dict[Place, str] = {}
    """All that these statements print, where they are the only ones that the bug shows in."""


class Subject(Struct, frozen=True):
    program: Program
    right: Right
    link: str
    title: str
    is_open: bool
    needs_a_process: bool
    """Whether the bug would crash or hang pytest, or shows only on a process's streams."""
    seconds: int

    @property
    def name(self) -> str:
        number = re.search(r"/issues/(\d+)$", self.link)
        words = (
            ["issue", number[1]] if number else re.findall(r"(?!bug\b)\b[a-z]\w*", self.title.lower(), re.ASCII)[:12]
        )
        return "_".join(["test", *(words or ["regression"])])

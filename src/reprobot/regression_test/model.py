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
    """Whole lines that the output must have."""
    does_not_print: tuple[str, ...] = ()
    """Text that must be nowhere in the output."""
    values: dict[Place, str] = {}
    """The exact output of each statement that shows the bug. Empty unless it is known and steady for all of them."""


class Subject(Struct, frozen=True):
    """The bug that a test is written for."""

    program: Program
    right: Right
    link: str
    title: str
    is_open: bool
    """Whether the bug is still unfixed, so that the test is marked `xfail`."""
    needs_a_process: bool
    """Whether the bug would crash or hang pytest, or shows only on a process's streams."""
    seconds: int
    """The time limit of each subprocess."""

    @property
    def name(self) -> str:
        """The test function's name: `test_issue_123`, or else words from the title."""
        number = re.search(r"/issues/(\d+)$", self.link)
        words = (
            ["issue", number[1]] if number else re.findall(r"(?!bug\b)\b[a-z]\w*", self.title.lower(), re.ASCII)[:12]
        )
        return "_".join(["test", *(words or ["regression"])])

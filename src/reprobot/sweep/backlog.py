"""The reports that a sweep is to run, and how they are read from a folder. `bot/backlog.py` reads issues."""

from pathlib import Path

from msgspec import Struct

from reprobot.errors import EmptyReportError, ReprobotError, SourceError
from reprobot.investigate.model import Request
from reprobot.options import Options
from reprobot.settings import Settings
from reprobot.sources.reports import read_file
from reprobot.sweep.model import Entry

_ENDINGS = (".md", ".markdown", ".txt", ".py", ".ipynb")


class Item(Struct, frozen=True):
    """A report that has been read and is ready to run. The fields from `issue` on are only set for an issue."""

    source: str
    request: Request
    issue: int = 0
    digest: str = ""
    last_comment: int = 0
    """`digest` and `last_comment` go into the issue's stored state if the answer is posted."""
    has_table: bool = False
    """Whether the bot has answered on the issue before."""


Backlog = list[Item | Entry]
"""A sweep's reports, by name or number. One that cannot be read is already the Entry that says why."""


def unread(source: str, title: str, error: ReprobotError) -> Entry:
    """The entry for a report that got an error in place of findings."""
    return Entry(source, "needs-info" if isinstance(error, EmptyReportError) else "cannot-tell", title, str(error))


def read_folder(folder: Path, options: Options, settings: Settings, limit: int | None) -> Backlog:
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in _ENDINGS and path.name[0] != ".")
    except OSError as error:
        raise SourceError(f"{folder} cannot be read: {error.strerror}.") from None
    if not paths:
        raise SourceError(f"{folder} has no reports; they are files that end in {', '.join(_ENDINGS)}.")
    return [_read(path, options, settings) for path in paths[:limit]]


def _read(path: Path, options: Options, settings: Settings) -> Item | Entry:
    try:
        if not path.is_file():
            raise SourceError(f"{path} is not a file.")
        return Item(str(path), Request("run", read_file(str(path), options, settings), options))
    except ReprobotError as error:
        return unread(str(path), "", error)

"""The reports that a sweep is about, and those of a folder."""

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
    """A report that has been read."""

    source: str
    request: Request
    issue: int = 0
    digest: str = ""
    last_comment: int = 0
    """For an issue, what its stored state needs."""
    has_table: bool = False
    """Whether the bot has answered there before."""


Backlog = list[Item | Entry]
"""In order of name or number. A report that cannot be read has its entry already."""


def unread(source: str, title: str, error: ReprobotError) -> Entry:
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

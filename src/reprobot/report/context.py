"""What the rest of a report says, for reading one program in it."""

from collections.abc import Mapping

from msgspec import Struct

from reprobot.report.model import Symptom
from reprobot.report.setup.versions import NamedVersions
from reprobot.report.vocabulary import Vocabulary


class Context(Struct, frozen=True):
    vocabulary: Vocabulary
    failures: tuple[Symptom, ...] = ()
    """The exceptions, crashes, hangs and warnings that the report shows or names, likeliest first."""
    contrast: str = ""
    """The class of an error that the report holds up as right."""
    title: str = ""
    versions: NamedVersions = NamedVersions()
    imports: Mapping[str, str] = {}
    """For each name that some snippet imports, the statement."""
    asked: tuple[str, ...] = ()
    """Requirements in `pip install` lines and script headers."""
    files: Mapping[str, str] = {}
    prose: str = ""
    """All that is not code."""
    shows_values: bool = True
    """Whether the values of bare expressions matter."""

    @property
    def symptom(self) -> Symptom | None:
        return next(iter(self.failures), None)

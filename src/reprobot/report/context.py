"""The facts about a whole report that are needed to assemble one of its programs and find its symptoms."""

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
    """The class of an error that the report shows as correct behaviour, in contrast to the bug."""
    title: str = ""
    versions: NamedVersions = NamedVersions()
    imports: Mapping[str, str] = {}
    """For each name that some snippet imports, the statement."""
    stated_requirements: tuple[str, ...] = ()
    """Requirements in `pip install` lines and script headers."""
    files: Mapping[str, str] = {}
    """The data and settings files in the report, by name."""
    prose: str = ""
    """The title, the prose and the output, as one text."""
    shows_values: bool = True
    """Whether bare expressions should print their values, as they do at a prompt."""

    @property
    def symptom(self) -> Symptom | None:
        """The likeliest of the failures."""
        return next(iter(self.failures), None)

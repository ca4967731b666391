from datetime import datetime
from typing import Literal

from msgspec import Struct

BuildKind = Literal["release", "prerelease", "nightly", "commit", "local"]


class Build(Struct, frozen=True):
    """One installable state of a package."""

    distribution: str
    """Its canonical name on the index, such as tensorflow or tf-nightly."""
    version: str
    """The version or, for a commit, its short hash."""
    kind: BuildKind = "release"
    uploaded: datetime | None = None
    yanked: bool = False
    pythons: tuple[str, ...] = ()
    """The Pythons that it installs on, on this platform, oldest first. Empty if there are none."""
    index: str | None = None
    """The URL of the build's index, where that is not the user's own."""
    location: str | None = None
    """The git repository of a commit; the wheel, virtual environment or folder of a local build."""
    revision: str | None = None
    """The hash of the commit that it was built from, where that is known."""
    subject: str | None = None
    """The first line of a commit's message."""
    era: int = 0
    """Counts the times that the project had restarted its numbering, as from 2023.1 to 1.0, before this build."""


class File(Struct, frozen=True, array_like=True):
    """A wheel for this platform, or a source archive, as an index lists it."""

    filename: str
    version: str
    url: str
    pythons: tuple[str, ...]
    sha256: str | None = None
    size: int | None = None
    uploaded: datetime | None = None
    yanked: bool = False
    has_metadata: bool = False
    """Whether the index serves the wheel's metadata as a separate file (PEP 658)."""

    @property
    def is_wheel(self) -> bool:
        return self.filename.endswith(".whl")

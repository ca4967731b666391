from datetime import datetime
from typing import Literal

from msgspec import Struct

BuildKind = Literal["release", "prerelease", "nightly", "commit", "local"]


class Build(Struct, frozen=True):
    """One installable state of a package."""

    distribution: str
    """Its canonical name on the index, such as tensorflow or tf-nightly."""
    version: str
    """For a commit, the short hash."""
    kind: BuildKind = "release"
    uploaded: datetime | None = None
    yanked: bool = False
    pythons: tuple[str, ...] = ()
    """The Pythons that it installs on, on this platform, oldest first. Empty if there are none."""
    index: str | None = None
    """Set where it does not come from the user's default index."""
    location: str | None = None
    """The git repository of a commit; the wheel, virtual environment or folder of a local build."""
    revision: str | None = None
    subject: str | None = None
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
    """Whether the index serves its metadata on its own."""

    @property
    def is_wheel(self) -> bool:
        return self.filename.endswith(".whl")

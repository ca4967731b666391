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
    """The git repository of a commit; the wheel or virtual environment of a local build."""
    revision: str | None = None
    subject: str | None = None

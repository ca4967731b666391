import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from msgspec import Struct

from reprobot.catalog.model import Build
from reprobot.environment.layout import site_packages
from reprobot.sandbox.model import Run

Device = Literal["cpu", "gpu"]
_LARGEST_METADATA = 1_000_000
GRACE = timedelta(days=2)
"""A release's dependencies are those of this long after its upload."""


class Recipe(Struct, frozen=True):
    """What to install."""

    build: Build
    python: str
    as_of: datetime | None = None
    """Dependencies are those of this moment. None means the GRACE after the build's upload."""
    requirements: tuple[str, ...] = ()
    """What the snippet or the user asks for besides the package."""
    pins: tuple[tuple[str, str], ...] = ()
    """Names and versions that hold where the package is needed and they can be met, whatever their date."""
    swaps: tuple[Build, ...] = ()
    """Builds that take the place of dependencies, whatever the package's metadata says."""
    device: Device = "cpu"
    backend: str | None = None
    """None means the profile's default."""
    light: bool = True
    """Whether the profile's lighter CPU build may stand in."""


class Artifact(Struct, frozen=True):
    """The one file that a distribution is installed from."""

    name: str
    version: str
    kind: Literal["wheel", "source", "commit", "local", "checkout"]
    location: str
    """A masked URL, a git repository or a path."""
    digest: str | None = None
    """The SHA-256 of the file or of the checkout's files, or the commit's hash."""
    size: int | None = None
    uploaded: datetime | None = None

    @property
    def is_source(self) -> bool:
        return self.kind in ("source", "commit", "checkout")

    @property
    def has_version(self) -> bool:
        """Whether its version is known before it is built."""
        return self.kind not in ("commit", "checkout")


class Lock(Struct, frozen=True):
    """A recipe resolved to exact files."""

    recipe: Recipe
    distribution: str
    """The distribution that provides the package here, such as tensorflow-cpu."""
    packages: dict[str, str]
    """Every distribution's version, by canonical name."""
    as_of: datetime
    """The cut-off that was used: later than the recipe's where that one did not resolve."""
    artifacts: tuple[Artifact, ...] = ()
    """The files to install. The first is the package under test."""
    conda: tuple[str, ...] = ()
    """CUDA and cuDNN from conda-forge."""
    variables: dict[str, str] = {}
    """What the profile sets, such as KERAS_BACKEND."""
    image: str | None = None
    """The project's own image, where that takes the place of everything else."""


class Environment(Struct, frozen=True):
    lock: Lock
    path: Path
    revision: str | None = None
    """The commit that the package was built from, where it tells."""
    mounts: dict[str, Path] = {}
    """Everything that a job needs, by its path inside the sandbox."""

    def metadata(self) -> bytes:
        """The METADATA file of the package under test. Empty if reprobot did not install the package."""
        name = self.lock.distribution.replace("-", "[-_.]")
        pattern = f"{site_packages(self.lock.recipe.python)}/*.dist-info/METADATA"
        paths = self.path.glob(pattern) if self.lock.artifacts else ()
        own = next((path for path in paths if re.match(rf"{name}-\d", path.parent.name, re.IGNORECASE)), None)
        return own.read_bytes() if own and own.stat().st_size < _LARGEST_METADATA else b""


class Unavailable(Struct, frozen=True):
    """Why a recipe gives no environment. A temporary fault, such as the network's, is raised instead."""

    reason: str
    control: Run | None = None
    """The control import, where that is what failed."""
    lock: Lock | None = None


class UnavailableError(Exception):
    """Raised inside this package. Its callers get an Unavailable with the same words."""


class OutOfTimeError(UnavailableError):
    """The investigation's budget ended a build. A longer one might not, so this is never stored."""

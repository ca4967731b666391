"""How a package's builds are found and installed. docs/environments.md describes each key."""

from collections.abc import Iterable
from typing import Annotated, TypeVar

from msgspec import Meta, Struct
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from reprobot.requirement import safe_requirement

Name = Annotated[str, Meta(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")]
Dotted = Annotated[str, Meta(pattern=r"^\w+(\.\w+)*$")]
Url = Annotated[str, Meta(pattern=r"^https?://")]


class _Keys(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The base of each section of `building.yml`: keys are written with hyphens, and unknown keys are errors."""


class Rule(_Keys, frozen=True):
    """What to install along with a range of the package's versions. Of several rules, the first that matches holds."""

    versions: str = ""
    requirements: tuple[str, ...] = ()
    """`{version}` stands for the package's version, and `{series}` for its first two numbers."""

    def __post_init__(self) -> None:
        SpecifierSet(self.versions)
        for requirement in self.requirements:
            if not safe_requirement(_filled(requirement, "1.0")):
                raise ValueError(f"{requirement!r} is not a name and version")

    def requirements_of(self, version: str) -> list[str]:
        """The requirements for that version of the package, with `{version}` and `{series}` filled in."""
        return [_filled(requirement, _release(version)) for requirement in self.requirements]


class Backend(_Keys, frozen=True):
    """What to install and set for one backend of a package such as Keras."""

    companions: tuple[Rule, ...] = ()
    variables: dict[str, str] = {}


class Nightly(_Keys, frozen=True):
    """Where the package's nightly builds are published."""

    distribution: Name | None = None
    index: Url | None = None
    light: Name | None = None
    together: tuple[Name, ...] = ()
    """Dependencies that come from the same index, at the same version."""


class Cuda(Rule, frozen=True):
    """How to install a range of the package's versions with GPU support."""

    distribution: Name | None = None
    extras: tuple[Name, ...] = ()
    conda: tuple[str, ...] = ()
    together: tuple[Name, ...] = ()
    """For a nightly, more dependencies that come from its index, at its version."""


class Gpu(_Keys, frozen=True):
    cuda: tuple[Cuda, ...] = ()
    libraries: str = ""
    """Python code that sets `libraries` to the file names that the release loads."""
    probe: str = ""
    """Python code that sets `found` to whether the framework has compiled and run a kernel on a GPU."""
    compiler_probe: str = ""
    """Like `probe`, for a kernel that needs a C compiler. It runs only before a script that needs one."""
    compiler: tuple[str, ...] = ()
    """The conda packages with `ptxas` and `libdevice`, for a user's virtual environment that has neither."""


class CpuBuilds(_Keys, frozen=True):
    """An index of the project's own that has each release without GPU code, as in 2.5.1+cpu."""

    index: Url
    together: tuple[Name, ...] = ()
    """Other packages that must come from that index too."""
    gpu_only: tuple[str, ...] = ()
    """Patterns for the dependencies that only the usual build needs."""


class GraphOnly(_Keys, frozen=True):
    """Releases in which an operation only adds to a graph, and computes nothing until the script runs that graph."""

    versions: str
    run_by: tuple[str, ...]
    """Texts, any of which in a script means that it may run the graph, such as `Session(`."""
    error: str
    """The base class of the exceptions that only a running operation raises."""

    def __post_init__(self) -> None:
        SpecifierSet(self.versions)

    def holds_for(self, version: str) -> bool:
        return _release(version) in SpecifierSet(self.versions)


class Images(_Keys, frozen=True):
    """The names of the project's own Docker images, with `{version}` and `{python}` to be filled in."""

    cpu: str | None = None
    gpu: str | None = None


class Building(_Keys, frozen=True):
    repository: str | None = None
    nightly: Nightly | None = None
    light: Name | None = None
    """A smaller distribution with the same versions and dependencies, and no GPU code."""
    cpu_builds: CpuBuilds | None = None
    revision: Dotted | None = None
    """The attribute that holds a build's commit, such as `tensorflow.__git_version__`."""
    source_only: tuple[Name, ...] = ()
    """Dependencies that are known to lack wheels at some dates."""
    omit: tuple[str, ...] = ()
    """Folders of the package's wheel that are not unpacked."""
    preload: tuple[Dotted, ...] = ()
    """Lazily imported modules to compile along with the control import."""
    variables: dict[str, str] = {}
    companions: tuple[Rule, ...] = ()
    backends: dict[str, Backend] = {}
    """The package's backends, by name. The first is the default."""
    graph_only: GraphOnly | None = None
    gpu: Gpu | None = None
    images: Images = Images()


_R = TypeVar("_R", bound=Rule)


def rule_for(rules: Iterable[_R], version: str) -> _R | None:
    """The first rule whose range holds the version."""
    return next((rule for rule in rules if _release(version) in SpecifierSet(rule.versions)), None)


def _release(version: str) -> str:
    """The release by which rules judge a version: 2.1.0 for 2.1.0rc1. Text that is no version counts as the newest."""
    try:
        return Version(version).base_version
    except InvalidVersion:
        return "9999.0"


def _filled(requirement: str, release: str) -> str:
    return requirement.replace("{version}", release).replace("{series}", ".".join(release.split(".")[:2]))

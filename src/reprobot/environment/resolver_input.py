"""Works out what a recipe asks of the resolver. Pure."""

from collections.abc import Iterable
from functools import cache

from msgspec import Struct
from packaging.requirements import Requirement
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from reprobot.catalog.model import Build
from reprobot.catalog.pythons import version_tuple
from reprobot.environment.model import Recipe, UnavailableError
from reprobot.profiles import Profile, load_profile, profile_names
from reprobot.profiles.building import Backend, Building, CpuBuilds, Cuda, rule_for
from reprobot.requirement import safe_requirement
from reprobot.text import one_line

MOST_REQUIREMENTS = 30
_ALWAYS_ALLOWED = {"pytest"}


class Family(Struct, frozen=True):
    """The distributions that provide one package. An environment holds one of them."""

    package: str
    names: frozenset[str]
    lights: dict[str, str] = {}
    """For each distribution, the lighter one that can stand in for it: tensorflow-cpu for tensorflow."""
    source_only: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()
    cpu_builds: CpuBuilds | None = None

    def heavy(self, name: str) -> str:
        """The usual name for a lighter one. Other packages require the usual name, so resolving uses it."""
        return next((heavy for heavy, light in self.lights.items() if light == name), name)


class Families:
    def __init__(self, profile: Profile) -> None:
        # A package with no profile, such as tensorflow-cpu, may belong to the family of one that has.
        own = [] if profile.building == Building() else [_family(profile)]
        families = [*_built_in_families(), *own]
        self._by_name = {name: family for family in families for name in family.names}

    def of(self, name: str) -> Family:
        return self._by_name.get(name) or Family(name, frozenset([name]))


class ResolverInput(Struct, frozen=True):
    exact: dict[str, Build]
    """The package, then the swaps, by the name to resolve. They hold whatever any metadata says."""
    extras: tuple[str, ...]
    companions: tuple[str, ...]
    requirements: tuple[str, ...]
    """What the snippet asks for."""
    excluded: tuple[str, ...]
    pins: dict[str, str]
    source_only: tuple[str, ...]
    conda: tuple[str, ...]
    variables: dict[str, str]
    together: tuple[str, ...]
    """What a nightly needs from its own index for the GPU."""


def plan(recipe: Recipe, profile: Profile, families: Families, version: str) -> ResolverInput:
    """The recipe's input for the resolver. `version` is the package's own, which a commit tells only once built."""
    building = profile.building
    family = families.of(recipe.build.distribution)
    cuda = _cuda(recipe, profile, version)
    root = cuda.distribution if cuda.distribution and recipe.build.distribution == profile.name else None
    exact = {root or family.heavy(recipe.build.distribution): recipe.build}
    for swap in recipe.swaps:
        if swap.distribution not in family.names:
            exact[families.of(swap.distribution).heavy(swap.distribution)] = swap
    taken = {name for chosen in exact for name in families.of(chosen).names}

    backend = _backend(recipe, profile)
    rules = (rule_for(building.companions, version), rule_for(backend.companions, version), cuda)
    companions = [requirement for rule in rules if rule for requirement in rule.requirements_of(version)]
    if recipe.device == "gpu":
        companions = [_with_cuda_extras(requirement) for requirement in companions]
    # Until 3.12 every environment came with setuptools, and packages import pkg_resources without asking for it.
    if version_tuple(recipe.python) < (3, 12):
        companions.append("setuptools")

    asked = [Requirement(requirement) for requirement in recipe.requirements]
    extras = {extra for each in asked if canonicalize_name(each.name) in family.names for extra in each.extras}
    companions = _without(companions, taken, families)
    requirements = _without(recipe.requirements, taken, families)
    named = [*exact, *map(name_of, companions + requirements)]
    return ResolverInput(
        exact=exact,
        extras=tuple(sorted(extras.union(cuda.extras))),
        companions=tuple(companions),
        requirements=tuple(requirements),
        excluded=tuple(sorted(taken - exact.keys())),
        pins={name: pinned for name, pinned in _pins(recipe, families).items() if name not in taken},
        source_only=tuple(sorted({name for each in named for name in families.of(each).source_only})),
        conda=cuda.conda,
        variables=building.variables | backend.variables,
        together=cuda.together,
    )


def check_requirements(recipe: Recipe, profile: Profile, families: Families, allowed: tuple[str, ...] | None) -> None:
    """Raises UnavailableError if the snippet asks for too many packages, or for one that is not allowed."""
    if len(recipe.requirements) > MOST_REQUIREMENTS:
        raise UnavailableError(f"the snippet asks for more than {MOST_REQUIREMENTS} packages")
    backend = _backend(recipe, profile)
    rules = (*profile.building.companions, *backend.companions)
    given = {name_of(requirement) for rule in rules for requirement in rule.requirements_of("1.0")}
    given |= _ALWAYS_ALLOWED | families.of(profile.name).names
    for requirement in recipe.requirements:
        if safe_requirement(requirement) is None:
            raise UnavailableError(f"the snippet asks for {one_line(requirement, 80)}, which is not a package's name")
        name = name_of(requirement)
        if allowed is not None and name not in given.union(map(canonicalize_name, allowed)):
            raise UnavailableError(f"the snippet needs {name}, which is not among the allowed packages")


def name_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def _without(requirements: Iterable[str], taken: set[str], families: Families) -> list[str]:
    kept = []
    for text in requirements:
        requirement = Requirement(text)
        name = canonicalize_name(requirement.name)
        if name not in taken:
            requirement.name, requirement.marker = families.of(name).heavy(name), None
            kept.append(str(requirement))
    return kept


def _pins(recipe: Recipe, families: Families) -> dict[str, str]:
    pins = {}
    for given, version in recipe.pins:
        try:
            name = canonicalize_name(given, validate=True)
            pinned = Version(version).public
        except (InvalidName, InvalidVersion):
            continue
        if safe_requirement(name):
            pins[families.of(name).heavy(name)] = pinned
    return pins


def _backend(recipe: Recipe, profile: Profile) -> Backend:
    backends = profile.building.backends
    if not backends:
        return Backend()
    if recipe.backend not in (None, *backends):
        raise UnavailableError(f"{profile.title} has no backend named {recipe.backend}; it has {', '.join(backends)}")
    return backends[recipe.backend or next(iter(backends))]


def _cuda(recipe: Recipe, profile: Profile, version: str) -> Cuda:
    gpu = profile.building.gpu
    return (rule_for(gpu.cuda, version) if gpu and recipe.device == "gpu" else None) or Cuda()


def _with_cuda_extras(companion: str) -> str:
    """The requirement with the extras that its newest releases need for a GPU, as `jax[cuda12]`."""
    requirement = Requirement(companion)
    gpu = load_profile(requirement.name).building.gpu
    requirement.extras |= set(gpu.cuda[-1].extras if gpu and gpu.cuda else ())
    return str(requirement)


@cache
def _built_in_families() -> list[Family]:
    return [_family(load_profile(name)) for name in profile_names()]


def _family(profile: Profile) -> Family:
    building = profile.building
    names = {profile.name, *(cuda.distribution for cuda in (building.gpu.cuda if building.gpu else ()))}
    lights = {profile.name: building.light} if building.light else {}
    if building.nightly and building.nightly.distribution:
        names.add(building.nightly.distribution)
        if building.nightly.light:
            lights[building.nightly.distribution] = building.nightly.light
    members = frozenset(name for name in (*names, *lights.values()) if name)
    return Family(profile.name, members, lights, building.source_only, building.omit, building.cpu_builds)

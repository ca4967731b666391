"""Resolves a Recipe to a Lock, and remembers the result on disk."""

import time
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reprobot.cache import records
from reprobot.cache.memo import Memo
from reprobot.catalog import tags
from reprobot.catalog.catalog import Catalog
from reprobot.catalog.model import Build
from reprobot.environment import uv, venvs
from reprobot.environment.light_builds import LightBuilds
from reprobot.environment.model import GRACE, Artifact, Lock, OutOfTimeError, Recipe, Unavailable, UnavailableError
from reprobot.environment.resolution import Resolution
from reprobot.environment.resolver_input import Families, ResolverInput, check_requirements, name_of, plan
from reprobot.environment.stubs import artifact_of, marked
from reprobot.environment.wheels import Wheels, local_artifact
from reprobot.profiles import Profile

MOST_REQUESTED_BYTES = 4_000_000_000
_RULES = 4
"""Increase this when a change here makes stored locks wrong."""
_PROVISIONAL_SECONDS = 3600


class _Stored(Struct, frozen=True):
    result: tuple[Lock | None, Unavailable | None]
    expires: float | None


class Locks:
    def __init__(
        self, cache: Path, catalog: Catalog, wheels: Wheels, profile: Profile, allowed: tuple[str, ...] | None
    ) -> None:
        self._cache = cache
        self._catalog = catalog
        self._wheels = wheels
        self._profile = profile
        self._families = Families(profile)
        self._light_builds = LightBuilds(catalog, self._families)
        self._allowed = allowed
        self._local_artifacts: Memo[Artifact] = Memo()
        self._resolved: Memo[Lock | Unavailable] = Memo()

    def resolve(self, recipe: Recipe) -> Lock | Unavailable:
        return self._resolved.get(recipe, lambda: self.stored(recipe) or self._resolve_and_store(recipe))

    def stored(self, recipe: Recipe) -> Lock | Unavailable | None:
        stored = records.read(self._path(recipe), _Stored)
        if stored is None or (stored.expires is not None and stored.expires < time.time()):
            return None
        return stored.result[0] or stored.result[1]

    def _path(self, recipe: Recipe) -> Path:
        indexes = self._catalog.client.indexes
        setting = (_RULES, tags.MACHINE, indexes.default, indexes.extra, self._profile.building, self._allowed)
        return self._cache / "locks" / f"{self._profile.name}-{records.digest(recipe, setting)}"

    def _resolve_and_store(self, recipe: Recipe) -> Lock | Unavailable:
        started = datetime.now(UTC)
        soon = time.time() + _PROVISIONAL_SECONDS
        result: Lock | Unavailable
        try:
            result = self._resolve(recipe)
            is_final = result.as_of < started and not self._light_builds.has_lost_an_index
            stored = _Stored((result, None), None if is_final else soon)
        except OutOfTimeError as error:
            return Unavailable(str(error))
        except UnavailableError as error:
            result = Unavailable(str(error))
            stored = _Stored((None, result), soon)
        # A local build, or one on a nightly index, can change and keep its version.
        if not any(build.kind == "local" or build.index for build in (recipe.build, *recipe.swaps)):
            records.write(self._path(recipe), stored)
        return result

    def _resolve(self, recipe: Recipe) -> Lock:
        build, python = recipe.build, recipe.python
        check_requirements(recipe, self._profile, self._families, self._allowed)
        wanted = plan(recipe, self._profile, self._families, build.version)
        if image := self._image(recipe):
            packages = {build.distribution: build.version}
            return Lock(
                recipe, build.distribution, packages, datetime.now(UTC), variables=wanted.variables, image=image
            )
        if python not in build.pythons:
            raise UnavailableError(f"{build.distribution} {build.version} does not install on Python {python} here")
        if venvs.is_virtual_environment(build):
            return venvs.lock(recipe, wanted.variables)

        own = [self._artifact(name, each, python) for name, each in wanted.exact.items()]
        if not own[0].has_version or build.kind == "local":
            wanted = plan(recipe, self._profile, self._families, self._wheels.describe(own[0], python).artifact.version)
        resolution = Resolution(
            wanted,
            python,
            self._supplied(wanted, own, python),
            self._catalog,
            solve=lambda question: uv.solve(question, self._catalog.client.indexes, self._cache),
            describe=lambda artifact: self._wheels.describe(artifact, python),
        )
        artifacts, as_of = resolution.resolve(_cut_off(recipe, own[0]))
        artifacts.sort(key=lambda artifact: artifact.name != own[0].name)
        if recipe.light and recipe.device == "cpu":
            artifacts = self._light_builds.lightened(artifacts, python, set(map(name_of, recipe.requirements)))
        counted = (each for each in artifacts[1:] if not self._light_builds.is_part_of_a_framework(each, artifacts))
        _check_size(recipe, sum(artifact.size or 0 for artifact in counted))
        packages = {artifact.name: artifact.version for artifact in artifacts}
        as_of = as_of or datetime.now(UTC)
        return Lock(recipe, artifacts[0].name, packages, as_of, tuple(artifacts), wanted.conda, wanted.variables)

    def _image(self, recipe: Recipe) -> str | None:
        images = self._profile.building.images
        pattern = images.gpu if recipe.device == "gpu" else images.cpu
        if pattern is None or recipe.build.kind not in ("release", "prerelease"):
            return None
        if recipe.swaps:
            raise UnavailableError("dependencies cannot be swapped in the project's own image")
        return pattern.replace("{version}", recipe.build.version).replace("{python}", recipe.python)

    def _artifact(self, name: str, build: Build, python: str) -> Artifact:
        if build.kind == "commit":
            return Artifact(name, build.version, "commit", build.location or "", build.revision, None, build.uploaded)
        if build.kind == "local":
            return self._local_artifacts.get(build, lambda: local_artifact(name, build))
        file = self._catalog.file(name, build.version, python, build.index)
        if file is None:
            raise UnavailableError(f"the index has no {name} {build.version} for Python {python}")
        # With no hash, only the file itself tells whether a nightly was overwritten.
        return self._wheels.hashed(artifact_of(name, file)) if build.index else artifact_of(name, file)

    def _supplied(self, wanted: ResolverInput, own: list[Artifact], python: str) -> list[uv.Stub]:
        """Metadata-only wheels for uv, in place of the wanted builds that are not wheels on the user's index.

        `own` holds the artifact of each of `wanted.exact`, in order.
        """
        supplied = []
        for artifact, build in zip(own, wanted.exact.values(), strict=True):
            if artifact.kind != "wheel" or build.index:
                supplied.append(artifact)
            nightly = self._profile.building.nightly
            if build.index and nightly and nightly.index == build.index:
                supplied += [self._artifact(name, build, python) for name in (*nightly.together, *wanted.together)]
        stubs = [self._wheels.describe(artifact, python) for artifact in supplied]
        return [replace(stub, version=marked(stub.version)) for stub in stubs]


def _cut_off(recipe: Recipe, own: Artifact) -> datetime | None:
    """The date of the dependencies: the recipe's, or else soon after the upload of the package's own file.

    The file's date counts, and not the release's, since a wheel for a new Python can come much later.
    """
    if recipe.build.uploaded is None and recipe.build.kind in ("release", "prerelease"):
        return None  # This index tells no dates, and uv would take each of its files as too new.
    uploaded = own.uploaded or recipe.build.uploaded
    return recipe.as_of or (uploaded + GRACE if uploaded else None)


def _check_size(recipe: Recipe, size: int) -> None:
    if recipe.requirements and recipe.device == "cpu" and size > MOST_REQUESTED_BYTES:
        asked = ", ".join(recipe.requirements)
        raise UnavailableError(f"the snippet needs {asked}, which takes over {MOST_REQUESTED_BYTES // 10**9} GB")

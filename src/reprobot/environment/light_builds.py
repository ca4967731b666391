"""Swaps a resolved set of wheels for the lighter ones that do the same on a CPU."""

from collections.abc import Container, Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from reprobot.catalog.catalog import Catalog
from reprobot.environment.model import Artifact
from reprobot.environment.resolver_input import Families
from reprobot.environment.stubs import artifact_of
from reprobot.errors import IndexUnreachableError
from reprobot.profiles.building import CpuBuilds

_LARGEST_CPU_BUILD = 200_000_000
"""Taken as the size where the index tells none."""


class LightBuilds:
    def __init__(self, catalog: Catalog, families: Families) -> None:
        self._catalog, self._families = catalog, families
        self.has_lost_an_index = False
        """Whether the usual builds stand in, because a project's own index did not answer."""

    def lightened(self, artifacts: Sequence[Artifact], python: str, asked: Container[str]) -> list[Artifact]:
        """The artifacts with CPU builds swapped in, less the GPU-only ones that the snippet has not `asked` for."""
        chosen = [self._lighter_distribution(artifact, python) for artifact in artifacts]
        for artifact in artifacts:
            builds = self._families.of(artifact.name).cpu_builds
            if builds and (swaps := self._cpu_builds(artifact.name, builds, chosen, python)):
                kept = (each for each in chosen if each.name in asked or not _is_gpu_only(each, builds))
                chosen = [swaps.get(each.name, each) for each in kept]
        return chosen

    def is_part_of_a_framework(self, artifact: Artifact, artifacts: Sequence[Artifact]) -> bool:
        """Whether it is the usual build of a package that has CPU builds, or something that only that build needs."""
        found = ((each, self._families.of(each.name).cpu_builds) for each in artifacts)
        return any(builds and (each == artifact or _is_gpu_only(artifact, builds)) for each, builds in found)

    def _lighter_distribution(self, artifact: Artifact, python: str) -> Artifact:
        light = self._families.of(artifact.name).lights.get(artifact.name)
        if light is None or artifact.kind != "wheel":
            return artifact
        file = self._catalog.file(light, artifact.version, python)
        return artifact_of(light, file) if file and file.is_wheel else artifact

    def _cpu_builds(
        self, name: str, builds: CpuBuilds, artifacts: Sequence[Artifact], python: str
    ) -> dict[str, Artifact]:
        """The CPU builds of `name` and of the packages that go with it. Empty unless all of them have one."""
        swaps = {}
        for artifact in (each for each in artifacts if each.name in (name, *builds.together)):
            if self.has_lost_an_index or artifact.kind != "wheel" or "+" in artifact.version:
                return {}
            try:
                file = self._catalog.file(artifact.name, f"{artifact.version}+cpu", python, builds.index)
            except IndexUnreachableError:
                self.has_lost_an_index = True
                return {}
            if not (file and file.is_wheel):
                return {}
            size = file.size or min(artifact.size or 0, _LARGEST_CPU_BUILD)
            swaps[artifact.name] = replace(artifact_of(artifact.name, file), version=artifact.version, size=size)
        return swaps


def _is_gpu_only(artifact: Artifact, builds: CpuBuilds) -> bool:
    return any(fnmatchcase(artifact.name, pattern) for pattern in builds.gpu_only)

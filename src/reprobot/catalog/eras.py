"""Orders the releases of a project that restarted its numbering, as from 2023.1 to 1.0. Pure."""

from collections.abc import Sequence

from msgspec.structs import replace
from packaging.version import Version

from reprobot.catalog.model import Build

_MAJOR_FALL_OF_A_RESTART = 10
"""A fall of this many major versions is a restart. A maintained older line, as 1.15 beside 2.0, is never so far."""


def with_eras(builds: Sequence[Build]) -> list[Build]:
    """The builds with `era` set, sorted by era. They must come in version order, which is kept within each era."""
    versions = {build: Version(build.version) for build in builds}
    dated = sorted((build.uploaded, index, build) for index, build in enumerate(builds) if build.uploaded)
    eras: dict[tuple[int, ...], int] = {}
    era, highest = 0, None
    for _, _, build in dated:
        version = versions[build]
        if _series(version) in eras:
            continue
        if highest and version.epoch == highest.epoch and highest.major - version.major >= _MAJOR_FALL_OF_A_RESTART:
            era, highest = era + 1, None
        highest = max(highest or version, version)
        eras[_series(version)] = era
    if era == 0:
        return list(builds)
    return sorted(
        (replace(each, era=eras.get(_series(versions[each]), era)) for each in builds), key=lambda each: each.era
    )


def _series(version: Version) -> tuple[int, ...]:
    return version.epoch, version.major, version.minor

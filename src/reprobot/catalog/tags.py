"""Which wheels install inside the sandbox. The host's own system and Python do not count."""

import platform
from collections.abc import Iterable
from functools import cache

from packaging.tags import Tag, compatible_tags, cpython_tags, parse_tag

from reprobot.catalog.pythons import PYTHONS, version_tuple

MACHINE = {"arm64": "aarch64", "AMD64": "x86_64"}.get(platform.machine(), platform.machine())
GLIBC_MINOR = 36
"""The base image has glibc 2.36, which bounds the manylinux tags that install."""

_ALIASES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


def wheel_pythons(filename: str) -> tuple[str, ...]:
    """The Pythons whose tags the wheel matches."""
    return _pythons(_tag(filename))


def is_for_this_platform(filename: str) -> bool:
    """Whether the wheel holds compiled code for this platform, for whichever Python."""
    return "manylinux" in filename and MACHINE in filename


def best_wheel(filenames: Iterable[str], python: str) -> str | None:
    """The wheel that an installer would pick."""
    ranks = _ranks(python)
    usable = [name for name in filenames if python in wheel_pythons(name)]
    ranked = [(ranks[tag], name) for name in usable for tag in parse_tag(_tag(name)) if tag in ranks]
    # Of two with equal tags, the later build number wins.
    return min(sorted(ranked, reverse=True), key=lambda pair: pair[0])[1] if ranked else None


def _tag(filename: str) -> str:
    """The last three parts of a wheel's name, such as `py3-none-any`."""
    return "-".join(filename.removesuffix(".whl").split("-")[-3:])


@cache
def _pythons(tag: str) -> tuple[str, ...]:
    if not (tag.endswith("-any") or MACHINE in tag):
        return ()
    try:
        tags = parse_tag(tag)
    except ValueError:
        return ()
    return tuple(python for python in PYTHONS if not _ranks(python).keys().isdisjoint(tags))


@cache
def _ranks(python: str) -> dict[Tag, int]:
    """Each tag that this Python accepts, with its rank. An installer prefers the lowest."""
    version = version_tuple(python)
    interpreter = f"cp3{version[1]}"
    abi = f"{interpreter}m" if version < (3, 8) else interpreter
    platforms = []
    for minor in range(GLIBC_MINOR, 4, -1):
        platforms.append(f"manylinux_2_{minor}_{MACHINE}")
        if minor in _ALIASES:
            platforms.append(f"{_ALIASES[minor]}_{MACHINE}")
    platforms.append(f"linux_{MACHINE}")
    tags = [*cpython_tags(version, [abi], platforms), *compatible_tags(version, interpreter, platforms)]
    return {tag: rank for rank, tag in enumerate(tags)}

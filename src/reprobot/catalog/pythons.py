"""Which Python a build runs on."""

from datetime import UTC, datetime
from functools import cache

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from reprobot.catalog.model import Build

RELEASED = {
    "3.6": datetime(2016, 12, 23, tzinfo=UTC),
    "3.7": datetime(2018, 6, 27, tzinfo=UTC),
    "3.8": datetime(2019, 10, 14, tzinfo=UTC),
    "3.9": datetime(2020, 10, 5, tzinfo=UTC),
    "3.10": datetime(2021, 10, 4, tzinfo=UTC),
    "3.11": datetime(2022, 10, 24, tzinfo=UTC),
    "3.12": datetime(2023, 10, 2, tzinfo=UTC),
    "3.13": datetime(2024, 10, 7, tzinfo=UTC),
    "3.14": datetime(2025, 10, 7, tzinfo=UTC),
    "3.15": datetime(2026, 10, 1, tzinfo=UTC),
}
PYTHONS = tuple(RELEASED)


def version_tuple(python: str) -> tuple[int, int]:
    major, _, rest = python.partition(".")
    return int(major), int(rest.partition(".")[0] or 0)


def last_patch(python: str) -> str:
    """A version above every patch release, such as 3.9.99 for 3.9, since the last patch is what gets installed."""
    return f"{python}.99"


@cache
def allowed_by(requires_python: str | None) -> tuple[str, ...]:
    """The Pythons that a `Requires-Python` value, such as `>=3.9`, allows."""
    try:
        specifier = SpecifierSet(requires_python or "")
    except InvalidSpecifier:
        return PYTHONS  # Installers ignore a malformed one too.
    return tuple(python for python in PYTHONS if last_patch(python) in specifier)


def choose_python(build: Build, wanted: str | None) -> str | None:
    """The supported Python nearest to `wanted`; with none wanted, the newest that existed at upload."""
    if not build.pythons:
        return None
    if wanted is not None:
        return _by_distance(build.pythons, wanted)[0]
    existing = [python for python in build.pythons if build.uploaded is None or RELEASED[python] <= build.uploaded]
    return existing[-1] if existing else build.pythons[0]


def fallback_pythons(build: Build, python: str) -> list[str]:
    """The few Pythons worth trying when `python` gives no environment, best first.

    An old pure wheel claims every later Python, and a new Python waits months for its dependencies' wheels. So these
    are the Python of the build's own day and the two before it.
    """
    of_its_day = choose_python(build, None)
    if of_its_day is None:
        return []
    position = build.pythons.index(of_its_day)
    candidates = build.pythons[max(position - 2, 0) : position + 1]
    return [other for other in _by_distance(candidates, python) if other != python]


def _by_distance(pythons: tuple[str, ...], wanted: str) -> list[str]:
    """The Pythons, nearest to `wanted` first, and the older of two that are as near."""
    major, minor = version_tuple(wanted)
    target = minor if major >= 3 else 0
    return sorted(pythons, key=lambda python: (abs(version_tuple(python)[1] - target), version_tuple(python)))

"""The words that a package's reporters use."""

from msgspec import Struct


class Reading(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    title: str | None = None
    modules: tuple[str, ...] = ()
    """Its import names. The first is the one that the control import uses."""

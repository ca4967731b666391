"""The words that a package's reporters use."""

import re

from msgspec import Struct


class Reading(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    title: str | None = None
    modules: tuple[str, ...] = ()
    """Its import names. The first is the one that the control import uses."""
    aliases: tuple[str, ...] = ()
    """Its other names in prose and on the index. None of them is ever installed as a requirement."""
    provides: tuple[str, ...] = ()
    """Modules that come with it, at a version that it chooses."""
    scripts: tuple[str, ...] = ()
    """Its console scripts."""
    imports: dict[str, str] = {}
    """The import statement that its users mean by a short name, such as `F`."""
    names: dict[str, str] = {}
    """For a module, the names (separated by spaces) that reporters use without importing them."""
    optional: dict[str, str] = {}
    """For a distribution, a pattern for code that needs it without importing it."""
    noise: tuple[str, ...] = ()
    """Parts of log lines that a healthy run prints."""

    def __post_init__(self) -> None:
        for pattern in self.optional.values():
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression ({error})") from None

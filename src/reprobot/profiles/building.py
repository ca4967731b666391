"""How a package's builds are found and installed."""

from msgspec import Struct


class Building(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    repository: str | None = None

"""`.github/reprobot.yml`."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from reprobot.sandbox.model import Limits, Positive

SETTINGS_PATH = Path(".github/reprobot.yml")


class Settings(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    package: str | None = None
    limits: Limits = Limits()
    budget_minutes: Positive = 30
    allowed_packages: tuple[str, ...] | None = None
    """The only distributions that a snippet may ask for. None allows any."""
    profile: dict[str, dict[str, Any]] = {}
    """Overrides the profile of `package`."""


def load_settings(path: Path = SETTINGS_PATH) -> Settings:
    return Settings()

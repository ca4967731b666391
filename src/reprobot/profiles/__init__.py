"""What is special to a package, as YAML under `data/`. A package with no profile still works."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import yaml
from packaging.utils import canonicalize_name

from reprobot.errors import SettingsError
from reprobot.profiles.building import Building
from reprobot.profiles.reading import Reading

_DATA = Path(__file__).parent / "data"


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How one package's reports are read, and how its builds are found and installed."""

    name: str
    reading: Reading = Reading()
    building: Building = Building()

    @property
    def title(self) -> str:
        return self.reading.title or self.name


def profile_names() -> list[str]:
    """The packages that have a built-in profile."""
    return sorted(folder.name for folder in _DATA.iterdir())


def load_profile(package: str, override: Mapping[str, Mapping[str, Any]] | None = None) -> Profile:
    """The package's profile. Each key under `reading` or `building` in `override` replaces the built-in one."""
    name = canonicalize_name(package)
    parts = dict(_built_in(name))
    for part, keys in (override or {}).items():
        parts[part] = {**parts.get(part, {}), **keys}
    try:
        return msgspec.convert({**parts, "name": name}, Profile)
    except msgspec.ValidationError as error:
        raise SettingsError(f"The profile of {name} has a mistake: {error}.") from None


@cache
def _built_in(name: str) -> dict[str, dict[str, Any]]:
    """The keys in each of the package's YAML files, under `reading` or `building`. Empty with no built-in profile."""
    files = (_DATA / name).glob("*.yml") if name in profile_names() else ()
    return {file.stem: yaml.load(file.read_bytes(), yaml.CSafeLoader) for file in files}

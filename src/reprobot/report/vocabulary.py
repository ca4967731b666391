"""The names by which a report may speak of the package under test."""

import re

from msgspec import Struct
from packaging.utils import canonicalize_name

from reprobot.profiles import Profile
from reprobot.profiles.reading import Reading
from reprobot.report.known import DISTRIBUTIONS, SCRIPTS

_NOTHING = "(?!)"


class Vocabulary(Struct, frozen=True):
    package: str | None = None
    reading: Reading = Reading()
    modules: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()
    """All of its names, canonical."""
    pattern: str = _NOTHING
    """A regular expression for any of its names, to be used without regard to case."""

    def owns(self, module: str) -> bool:
        top = module.partition(".")[0]
        is_named_alike = self.package is not None and _letters(top) == _letters(self.package)
        return is_named_alike or canonicalize_name(top) in self.names or top in (*self.modules, *self.reading.provides)

    def is_script(self, word: str) -> bool:
        if not self.package:
            return False
        # A profile that lists the modules is taken to list the scripts too.
        is_named_after = not self.reading.modules and f"{word}-".startswith(f"{self.package}-")
        return is_named_after or word in (*self.reading.scripts, *SCRIPTS.get(self.package, ()))


def _letters(name: str) -> str:
    """What markdown-it-py shares with markdown_it, and python-json-logger with pythonjsonlogger."""
    return re.sub(r"[-_.]", "", name.lower().removesuffix("-py"))


def vocabulary_of(profile: Profile | None) -> Vocabulary:
    if profile is None:
        return Vocabulary()
    name, reading = profile.name, profile.reading
    known = [module for module, distribution in DISTRIBUTIONS.items() if distribution == name]
    modules = reading.modules or tuple(known) or (name.removeprefix("python-").replace("-", "_"),)
    # Jinja2 is "Jinja" to its users.
    spellings = {name, name.rstrip("0123456789") or name, profile.title, *modules, *reading.aliases}
    names = frozenset(canonicalize_name(spelling.strip("_")) for spelling in spellings)
    choices = (re.escape(each).replace(r"\-", "[-_ ]?") for each in sorted(names, key=lambda each: (-len(each), each)))
    return Vocabulary(name, reading, modules, names, f"(?:{'|'.join(choices)})")


def distribution_of(module: str) -> str:
    parts = module.split(".")
    return DISTRIBUTIONS.get(".".join(parts[:2])) or DISTRIBUTIONS.get(parts[0]) or canonicalize_name(parts[0])

"""The names by which a report may speak of the package under test."""

import re

from msgspec import Struct
from packaging.utils import canonicalize_name

from reprobot.profiles import Profile
from reprobot.profiles.reading import Reading
from reprobot.report.known import DISTRIBUTIONS, SCRIPTS

_NEVER_MATCHES = "(?!)"


class Vocabulary(Struct, frozen=True):
    package: str | None = None
    reading: Reading = Reading()
    modules: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()
    """Every name of the package, in canonical form."""
    pattern: str = _NEVER_MATCHES
    """A regular expression for any of those names, to be used without regard to case."""

    def owns(self, module: str) -> bool:
        """Whether the module is part of the package, or is installed with it."""
        top = module.partition(".")[0]
        is_named_alike = self.package is not None and _bare_name(top) == _bare_name(self.package)
        return is_named_alike or canonicalize_name(top) in self.names or top in (*self.modules, *self.reading.provides)

    def is_script(self, word: str) -> bool:
        """Whether the word is one of the package's console scripts."""
        if not self.package:
            return False
        # A profile that lists the modules is taken to list the scripts too.
        is_named_after = not self.reading.modules and f"{word}-".startswith(f"{self.package}-")
        return is_named_after or word in (*self.reading.scripts, *SCRIPTS.get(self.package, ()))


def _bare_name(name: str) -> str:
    """The name without case, separators or a final "-py", so that markdown-it-py equals markdown_it."""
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
    """The name under which a module is installed: `scikit-learn` for `sklearn.svm`."""
    parts = module.split(".")
    return DISTRIBUTIONS.get(".".join(parts[:2])) or DISTRIBUTIONS.get(parts[0]) or canonicalize_name(parts[0])

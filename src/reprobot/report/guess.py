"""Guesses which package a report is about."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from reprobot.report.document import Block
from reprobot.report.known import IMPORTS, NOT_DISTRIBUTIONS, STANDARD_MODULES, WELL_KNOWN, module_behind
from reprobot.report.requirements import is_reporters_own
from reprobot.report.setup.fields import find_fields
from reprobot.report.vocabulary import distribution_of

_IMPORT = re.compile(
    r"(?:^[ \t>`]*+|\]: |-c [\"']|; )(?:import ([\w.]++(?:, ?[\w.]++){0,9})(?=$| as |[;\"']| +#)"
    r"|from ([\w.]+) import )",
    re.MULTILINE,
)
_FRAME = re.compile(r"-packages[/\\](\w+)[/\\]")
"""A traceback path, such as `site-packages/pandas/core.py`. The group is the top-level module."""
_COMMAND = re.compile(
    r"^\$ (?:python -m )?(?!git |uv |cat |cd |ls |echo |make |curl |export |docker )([a-z]\w+) ", re.M
)
"""A command that is not a common tool, such as `$ mypy a.py`. The group is its name."""
_VERSION_LABEL = re.compile(r"([\w-]+)(?:/[\w/]+|'s)? version\b.*|.* and (\w+) versions\W*|output of (\w+)\.show_.*")
"""A form's label that asks for a package's version, such as `tensorflow version`."""
_ALIAS = re.compile(r"(?<![\w./])([a-z]+)\.[A-Za-z_]")
"""A name before a dot, as in `np.zeros`."""
_SPELLINGS = {
    "pytorch": "torch",
    "tf": "tensorflow",
    "jinja": "jinja2",
    "tensorflow-core": "tensorflow",
    "pil": "pillow",
}
_WEIGHTS = {
    "numpy": 0.6,
    "pytest": 0.7,
    "joblib": 0.6,
    "setuptools": 0.5,
    "matplotlib": 0.8,
    "pandas": 0.9,
    "ipython": 0.0,
}
"""Factors that lower the score of packages which often appear in reports about other packages."""


def guess_package(title: str, blocks: Sequence[Block]) -> str | None:
    """The distribution with the most votes from imports, tracebacks, commands, version fields and mentions."""
    text = "\n".join(line for block in blocks for line in block.lines)
    modules = [module.strip() for listed, source in _IMPORT.findall(text) for module in (listed or source).split(",")]
    modules += [module_behind(name) for name in _ALIAS.findall(text) if name in IMPORTS]
    votes: Counter[str] = Counter(dict.fromkeys(_distributions(modules), 20))
    votes.update(dict.fromkeys(_distributions(_FRAME.findall(text)), 10))
    votes.update(dict.fromkeys(_distributions(_COMMAND.findall(text)), 10))
    known = votes.keys() | WELL_KNOWN
    for name, is_heading in _version_fields(blocks):
        votes[name] += 30 if name in known else 12 * is_heading
    first_line = text.lstrip()[:200].partition("\n")[0]
    headline = title or ("" if _IMPORT.match(first_line) else first_line)
    votes.update(dict.fromkeys(_mentioned_distributions(headline, known), 15))
    votes.update({name: min(count, 15) for name, count in Counter(_mentioned_distributions(text, known)).items()})
    scores = {name: count * _WEIGHTS.get(name, 1) for name, count in sorted(votes.items())}
    return max((name for name in scores if scores[name]), key=scores.__getitem__, default=None)


def _mentioned_distributions(text: str, known: Container[str]) -> list[str]:
    """The `known` distributions that the text names, once for each mention."""
    words = Counter(re.findall(r"[a-z][a-z\d-]+", text.lower()))
    return [name for word, count in words.items() for name in _distributions([word]) * count if name in known]


def _version_fields(blocks: Sequence[Block]) -> Iterator[tuple[str, bool]]:
    """The packages whose version the form asks for, and whether it does so in a heading."""
    for field in find_fields(blocks):
        if named := _VERSION_LABEL.fullmatch(field.label):
            module = module_behind(named[named.lastindex or 0])
            yield from ((name, field.is_heading) for name in _distributions([module]))


def _distributions(modules: Iterable[str]) -> list[str]:
    """The modules' distributions, without the standard library and the reporter's own modules."""
    names = (
        distribution_of(module)
        for module in modules
        if module.partition(".")[0] not in STANDARD_MODULES and not is_reporters_own(module)
    )
    spelled = (_SPELLINGS.get(name, name) for name in names)
    return [
        name
        for name in spelled
        if name not in NOT_DISTRIBUTIONS and re.fullmatch(r"[a-z\d](?:[a-z\d.-]*[a-z\d])?", name)
    ]

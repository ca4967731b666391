"""Guesses which package a report is about."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from reprobot.report.document import Block
from reprobot.report.known import IMPORTS, NOT_DISTRIBUTIONS, STANDARD_MODULES, WELL_KNOWN
from reprobot.report.requirements import is_reporters_own
from reprobot.report.setup.fields import find_fields
from reprobot.report.vocabulary import distribution_of

_IMPORT = re.compile(
    r"(?:^[ \t>`]*+|\]: |-c [\"']|; )(?:import ([\w.]++(?:, ?[\w.]++){0,9})(?=$| as |[;\"']| +#)"
    r"|from ([\w.]+) import )",
    re.MULTILINE,
)
_FRAME = re.compile(r"-packages[/\\](\w+)[/\\]")
_COMMAND = re.compile(
    r"^\$ (?:python -m )?(?!git |uv |cat |cd |ls |echo |make |curl |export |docker )([a-z]\w+) ", re.M
)
_VERSION_LABEL = re.compile(r"([\w-]+)(?:/[\w/]+|'s)? version\b.*|.* and (\w+) versions\W*|output of (\w+)\.show_.*")
_ALIAS = re.compile(r"(?<![\w./])([a-z]+)\.[A-Za-z_]")
_SPELLINGS = {
    "pytorch": "torch",
    "tf": "tensorflow",
    "jinja": "jinja2",
    "tensorflow-core": "tensorflow",
    "pil": "pillow",
}
_BYSTANDERS = {
    "numpy": 0.6,
    "pytest": 0.7,
    "joblib": 0.6,
    "setuptools": 0.5,
    "matplotlib": 0.8,
    "pandas": 0.9,
    "ipython": 0.0,
}


def guess_package(title: str, blocks: Sequence[Block]) -> str | None:
    text = "\n".join(line for block in blocks for line in block.lines)
    modules = [module.strip() for listed, source in _IMPORT.findall(text) for module in (listed or source).split(",")]
    modules += [IMPORTS[name].split()[1] for name in _ALIAS.findall(text) if name in IMPORTS]
    votes: Counter[str] = Counter(dict.fromkeys(_distributions(modules), 20))
    votes.update(dict.fromkeys(_distributions(_FRAME.findall(text)), 10))
    votes.update(dict.fromkeys(_distributions(_COMMAND.findall(text)), 10))
    known = votes.keys() | WELL_KNOWN
    for name, is_heading in _version_fields(blocks):
        votes[name] += 30 if name in known else 12 * is_heading
    first_line = text.lstrip()[:200].partition("\n")[0]
    headline = title or ("" if _IMPORT.match(first_line) else first_line)
    votes.update(dict.fromkeys(_named(headline, known), 15))
    votes.update({name: min(count, 15) for name, count in Counter(_named(text, known)).items()})
    scores = {name: count * _BYSTANDERS.get(name, 1) for name, count in sorted(votes.items())}
    return max((name for name in scores if scores[name]), key=scores.__getitem__, default=None)


def _named(text: str, known: Container[str]) -> list[str]:
    words = Counter(re.findall(r"[a-z][a-z\d-]+", text.lower()))
    return [name for word, count in words.items() for name in _distributions([word]) * count if name in known]


def _version_fields(blocks: Sequence[Block]) -> Iterator[tuple[str, bool]]:
    """The packages whose version the form asks for, and whether it does so in a heading."""
    for field in find_fields(blocks):
        if named := _VERSION_LABEL.fullmatch(field.label):
            word = named[named.lastindex or 0]
            module = IMPORTS.get(word, f"import {word}").split()[1]
            yield from ((name, field.is_heading) for name in _distributions([module]))


def _distributions(modules: Iterable[str]) -> list[str]:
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

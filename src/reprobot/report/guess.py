"""Guesses which package a report is about."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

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
_ALIAS = re.compile(r"(?<![\w./])([a-z]+)\.[A-Za-z_]")
_SPELLINGS = {
    "pytorch": "torch",
    "tf": "tensorflow",
    "jinja": "jinja2",
    "tensorflow-core": "tensorflow",
    "pil": "pillow",
}
_BYSTANDERS = {"numpy": 0.5, "pytest": 0.5, "matplotlib": 0.8, "pandas": 0.9, "ipython": 0.0}


def guess_package(title: str, blocks: Sequence[Block]) -> str | None:
    text = "\n".join(line for block in blocks for line in block.lines)
    modules = [module.strip() for listed, source in _IMPORT.findall(text) for module in (listed or source).split(",")]
    modules += [IMPORTS[name].split()[1] for name in _ALIAS.findall(text) if name in IMPORTS]
    votes: Counter[str] = Counter(dict.fromkeys(_distributions(modules), 20))
    votes.update(dict.fromkeys(_distributions(_FRAME.findall(text)), 10))
    votes.update(dict.fromkeys(_distributions(re.findall(r"^\$ (?:python -m )?([a-z]\w+) ", text, re.MULTILINE)), 5))
    known = votes.keys() | WELL_KNOWN
    for field in find_fields(blocks):
        named = re.fullmatch(
            r"([\w-]+)(?:/[\w/]+)? version\b.*|.* and (\w+) versions\W*|output of (\w+)\.show_.*", field.label
        )
        if named:
            word = named[named.lastindex or 0]
            for name in _distributions([IMPORTS.get(word, f"import {word}").split()[1]]):
                votes[name] += 30 if name in known else 12 if field.is_heading else 0
    headline = title or text.lstrip()[:200].partition("\n")[0]
    votes.update({name: 15 for name in _distributions(re.findall(r"[a-z][\w-]+", headline.lower())) if name in known})
    votes.update({name: 2 for name in _distributions(set(re.findall(r"[a-z]\w+", text.lower()))) if name in WELL_KNOWN})
    best = max(sorted(votes), key=lambda name: votes[name] * _BYSTANDERS.get(name, 1), default=None)
    return best if best and votes[best] > 1 else None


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

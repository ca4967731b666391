"""Reads a complaint about time or memory."""

import re
from collections.abc import Sequence

from reprobot.report.captions import find_claim
from reprobot.report.model import Symptom, SymptomKind

_COMPLAINTS: dict[SymptomKind, re.Pattern[str]] = {
    "slowdown": re.compile(
        r"\bslow(?:er|ly|ness|s|ed|-?downs?)?\b|\b(?:perf(?:ormance)?|speed) (?:regress|degrad|drop|decreas|issue|hit)"
        r"|\btakes? (?:\S+ ){0,4}longer\b|(?:\dx|times|much) faster|^PERF\b",
        re.IGNORECASE,
    ),
    "memory-growth": re.compile(
        r"\bmemory (?:leak|grow|blow|regress)|\bleak(?:s|ing)? (?:\w+ )?memory|\b(?:more|much) (?:memory|RAM)\b"
        r"|\b(?:memory|RAM|RSS)\b(?: \w+){0,4} (?:grow|increas|doubl|higher|went up|goes up)"
        r"|\b(?:higher|increased?|excessive) (?:\w+ ){0,2}(?:memory|RAM)\b",
        re.IGNORECASE,
    ),
}


def costs_complained_of(lines: Sequence[str]) -> list[Symptom]:
    """A slowdown symptom, a memory-growth symptom, or both, if the lines complain of them."""
    return [Symptom(kind, source="phrase") for kind, words in _COMPLAINTS.items() if find_claim(words, lines)]

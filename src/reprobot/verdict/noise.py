"""Masks what differs between two runs of one build: times, ids, addresses and the order of sets."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

ANY = "\ufff9"
"""Stands for a time, address or version."""
VARIES = "\ufffa"
"""Stands for any other word or number that differed between two runs."""

_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"T?\d\d:\d\d:\d\d(?:[.,]\d+)?"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_DURATION = r"\d+\.\d+m?s\b|\d+[mu]?s/(?:step|epoch|sample)"
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
TOKEN = re.compile(
    rf"{_UUID}|0x[0-9a-f]+|{_DATE}|{_TIME}|{_DURATION}|\d+(?:\.\d+){{2,}}\w*|[^\W\d]\w*|{_NUMBER}|[^\S\n]+|.|\n"
)
"""Splits output into units to compare. A UUID, date, time, duration, version, word or number is one token."""
_ALWAYS_NOISE = re.compile(rf"\b0x[0-9a-f]{{9,}}|(?<=/tmp/)tmp\w{{8}}|(?<![\w.])(?:{_DURATION})")
"""An address (`0x7f3a5c001230`), a temporary name (`/tmp/tmpab12cd34`) or a duration (`1.5s`, `3ms/step`)."""
_TIMESTAMP = re.compile(rf"(?<![\d.])(?:{_DATE}|{_TIME}|\d{{10}}(?:\.\d+)?(?!\d))")
"""A date, a time of day, or a Unix time."""
_SET = re.compile(r"(?<=\{)[^{}:\n]{1,2000}(?=\})")
"""What is between the braces of a printed set, such as `{'b', 'a'}`."""


def masked(text: str, started: float, seconds: float) -> str:
    """The text with sets sorted, and ANY in place of addresses, durations, and dates and times within the run.

    The run began at the Unix time `started` and took `seconds`. Any other date or time stays: it may be the result.
    """
    window = range(int(started) - 1, int(started + seconds) + 3)
    moments = [datetime.fromtimestamp(second, UTC) for second in window]
    now = {*map(str, window), *(f"{each:%Y-%m-%d}" for each in moments), *(f"{each:%H:%M:%S}" for each in moments)}

    def mask(found: re.Match[str]) -> str:
        return ANY if re.split("[.,]", found[0].removeprefix("T"))[0] in now else found[0]

    return with_sorted_sets(_TIMESTAMP.sub(mask, _ALWAYS_NOISE.sub(ANY, text)))


def with_sorted_sets(text: str) -> str:
    return _SET.sub(lambda found: ", ".join(sorted(found[0].split(", "))), text)


def common(lines: Sequence[str]) -> str:
    """One line as several runs printed it, with what they disagree on masked."""
    if len(set(lines)) == 1:
        return lines[0]
    split = [TOKEN.findall(line) for line in lines]
    if len(set(map(len, split))) > 1:
        return VARIES
    return "".join(tokens[0] if len(set(tokens)) == 1 else VARIES for tokens in zip(*split, strict=True))

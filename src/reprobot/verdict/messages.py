"""Compares error and warning messages, ignoring what varies: paths, addresses and a framework's added text."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

Likeness = Literal["same", "reworded", "different"]

_MOST_CHARACTERS = 40_000
_MOST_WORDS = 80

# Text that frameworks wrap round every error, and that would make any two of them look alike.
_WRAPPING = re.compile(
    "|".join(
        [
            r"^[ \t]*File [\"'].*, line \d+.*(?:\n[ \t]{4,}(?!File |\w+Error).*)*",
            r"^[ \t]*\S+\.py:\d+ \S+[ *]*(?:\n[ \t]{6,}.*)*$",
            r"(?:Call a|A)rguments received(?s:.*)",
            r"(?:Original stack trace for|Stack trace for op definition|Caused by op|Errors may have orig)(?s:.*)",
            r"For simplicity, JAX has removed.*",
            r"Exception encountered when calling (?:layer )?\S+(?: \(type \w+\))?",
            r"Detected at node .*|^Node: .*|in (?:user|converted) code:|Graph execution error:",
            r"\d+ root error\(s\) found\.\s*\(0\)|\d+ successful operations|\d+ derived errors ignored",
            r"\[\[(?:\{\{|node |Node).*|\{\{(?:function_)?node [^}\n]{0,300}\}\}|\[Op:\w+\](?: name:.*)?",
            r"Non-OK-status:|\b[Ss]tatus: (?:[A-Z_]+|Invalid argument):",
            r"Please (?:report|file|open) .*|Did you mean.*",
        ]
    ),
    re.MULTILINE,
)
_LOG_PREFIX = re.compile(
    r"^[ \t]*(?:\d{4}-\d\d-\d\d[ T][\d:.,]+:? )?(?:[IWEF]\d{0,4} (?:[\d:.]+ +\d+ )?)?\S+\.\w+:\d+(?:\]|:) "
    r"|^(?:WARNING|ERROR|INFO):[\w.]*:?",
    re.MULTILINE,
)
"""The start of a log line, such as `2024-01-31 12:00:00.5: W tensorflow/op.cc:12] ` or `WARNING:absl:`."""
_NOISE = re.compile(
    r"https?://\S+|(?<![\w.])(?:[A-Za-z]:)?(?:[/\\][\w.@+-]+){2,}|0x[0-9a-fA-F]+"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|_\d+(?![a-z])|\b[A-Z]\w{0,60}(?:Error|Exception|Warning):"
    r"|(?:is|are|has been|was) deprecated(?: and will be removed)?(?: in a future \w+)?"
)
"""Parts of a message that are not compared.

These are URLs, paths, addresses, UUIDs, the counter in `dense_1`, a class such as `ValueError:`, and the stock phrase
"is deprecated and will be removed".
"""
_FATAL = re.compile(
    r"^.*(?:\bF\d{0,4} \S.*\] |Check failed|Fatal Python error|LLVM ERROR|what\(\):|Assertion .* failed"
    r"|double free|\w+\(\): (?:invalid|corrupted|unaligned)|corrupted (?:size|double)).*",
    re.MULTILINE,
)
"""A line that a process prints before it aborts, such as `Check failed: n > 0` or `free(): invalid pointer`."""
_FILLER = frozenset("a an and are as at be but by for from in is it not of on or that the this to was with".split())

# Captures `x` in "has no attribute 'x'" and its like. Two such messages are the same failure only if the name agrees.
_MISSING_NAME = re.compile(
    r"(?:has no attribute|cannot import name|No module named|unexpected keyword argument|not have attribute) "
    r"['\"]?([\w.]+)|name '(\w+)' is not defined|required (?:positional|keyword-only) arguments?: '(\w+)"
)
_BUILT_IN_TYPE = re.compile(r"'(NoneType|int|float|str|list|tuple|dict|set|bool|bytes)'")
_CONDITION = re.compile(r"Check failed: (.{1,300}?)(?: \(\S+ vs\. |$)", re.MULTILINE)
"""Captures `n > 0` in `Check failed: n > 0 (0 vs. 0)`."""
_QUOTED_NAME = re.compile(r"[`'\"]([A-Za-z][A-Za-z_.]*)[`'\"]")

# Messages that differ between Pythons, each with the one wording to compare. A search may use several Pythons.
_REWORDED_BY_PYTHON = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"cannot access local variable ('\w+') where it .*", r"local variable \1 referenced before assignment"),
        (r"(?:float|integer|complex) (?:floor )?(?:division|modulo)(?: or modulo)? by zero", "division by zero"),
        (r"can't pickle (\S+) objects", r"cannot pickle '\1' object"),
        (r"property '\w+' of '\w+' object has no setter|can't set attribute '\w+'", "can't set attribute"),
        (r"\(\) iterable argument is empty", "() arg is an empty sequence"),
        (r"integer argument expected, got float", "'float' object cannot be interpreted as an integer"),
        (r"expected a (?:nonnegative|positive) input.*", "math domain error"),
    ]
]


def missing_name(message: str) -> str | None:
    """The name in a message of the kind "no such attribute, module or argument"."""
    found = _MISSING_NAME.search(core(message).partition("\n")[0].replace("\u2018", "'").replace("\u2019", "'"))
    return found[found.lastindex or 0].rstrip(".") if found else None


def built_in_types(message: str) -> set[str]:
    """The built-in types that the message's first line quotes: {"int"} for "'int' object is not iterable"."""
    return set(_BUILT_IN_TYPE.findall(core(message).partition("\n")[0]))


def fatal_line(text: str) -> str:
    """The line near the end of `text` that says why the process aborted, or "" if there is none."""
    found = _FATAL.findall("\n".join(line[:1000] for line in text[-200_000:].splitlines()[-200:]))
    return unwrapped(found[0]) if found else ""


def is_log(line: str) -> bool:
    """Whether the line looks like a library's logging, and so is not the script's own output."""
    return bool(_LOG_PREFIX.match(line) or _WRAPPING.match(line.strip()) or line.startswith("To enable "))


def unwrapped(message: str) -> str:
    """The message without log prefixes and a framework's wrapping. Its own punctuation stays."""
    bare = _LOG_PREFIX.sub("", message[:_MOST_CHARACTERS])
    inner, wrappers = _WRAPPING.subn("", bare)
    return (re.sub(r"\A(?:[.:]*\s)+", "", inner) if wrappers else inner).strip() or bare.strip()


def core(message: str) -> str:
    """The unwrapped message without full stops and colons at its ends, which a reporter may add or drop."""
    inner = unwrapped(message)
    return inner.strip(" \t\n.:") or inner


def words(message: str) -> list[str]:
    """The message's first words in lower case, without numbers, paths and other noise."""
    return re.findall(r"[^\W\d]\w*", _NOISE.sub(" ", core(message)).lower())[:_MOST_WORDS]


def likeness(known: str, seen: str) -> Likeness:
    """How `seen` compares with `known`, which a reporter may have cut short."""
    for pattern, plain in _REWORDED_BY_PYTHON:
        known, seen = pattern.sub(plain, known), pattern.sub(plain, seen)
    if (types := built_in_types(known)) and types != built_in_types(seen):
        return "different"
    if (known_check := _CONDITION.search(known)) and (seen_check := _CONDITION.search(seen)):
        shorter, longer = sorted((known_check[1], seen_check[1]), key=len)
        return "same" if longer.startswith(shorter) or set(words(shorter)) == set(words(longer)) else "different"
    if (names := {missing_name(known), missing_name(seen)}) != {None}:
        return "same" if len(names) == 1 else "different"
    known_words, seen_words = words(known), words(seen)
    if len(_without_filler(known_words)) < 2:
        return "same" if _skeleton(known) == _skeleton(seen) else "different"
    shared = _shared_words(known_words, seen_words)
    if len(shared) == len(known_words) and _is_phrase_in(known_words, seen_words):
        return "same"
    fewer_words = min(known_words, seen_words, key=len)
    if len(_without_filler(shared)) >= max(3, 0.7 * len(_without_filler(fewer_words))):
        return "reworded"
    # A long message keeps its first sentence while its advice is rewritten.
    opening = known_words[:10]
    starts_alike = len(fewer_words) > 10 and len(_without_filler(opening)) >= 5 and _is_phrase_in(opening, seen_words)
    return "reworded" if starts_alike else "different"


def find_line(message: str, output: str) -> str | None:
    """The line of `output` that says what the first line of `message` says."""
    first = core(message).partition("\n")[0]
    wanted = _without_filler(words(first)[:30])
    if len(set(wanted)) < 2:
        literal = " ".join(first.split())
        return next((line for line in output.splitlines() if len(literal) > 3 and literal in line), None)
    subject, missing = _QUOTED_NAME.search(first), missing_name(first)
    for line in similar_lines(message, output):
        if (subject and subject[1] not in line) or missing != missing_name(line):
            continue
        seen = words(line)
        if len(wanted) > 5:
            if len(_shared_words(wanted, _without_filler(seen))) >= 0.75 * len(wanted):
                return line
        # In a short message every word counts, though `true_divide` may have become `divide`.
        elif all(any(word == other or other in word.split("_") for other in seen) for word in wanted):
            return line
    return None


def similar_lines(message: str, output: str) -> Iterator[str]:
    """The lines of `output` that have half the words of the first line of `message`."""
    wanted = set(_without_filler(words(core(message).partition("\n")[0])[:30]))
    for line in dict.fromkeys(output.splitlines()):
        lowered = line.lower()
        if sum(word in lowered for word in wanted) >= max(2, len(wanted) / 2):
            yield line


def is_distinctive(message: str) -> bool:
    """Whether it is unlikely that two different faults would give this message."""
    return len(_without_filler(words(message))) >= 7 and not missing_name(message)


def _without_filler(some: list[str]) -> list[str]:
    return [word for word in some if word not in _FILLER]


def _shared_words(first: list[str], second: list[str]) -> list[str]:
    """The words that both lists have, in the same order."""
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return [word for start, _, size in blocks for word in first[start : start + size]]


def _is_phrase_in(part: list[str], whole: list[str]) -> bool:
    """Whether the words of `part` occur in `whole`, one right after the other."""
    return f" {' '.join(part)} " in f" {' '.join(whole)} "


def _skeleton(message: str) -> str:
    """A message with too few words to compare, reduced to compare as text: `[1, np.float32(2.5)]` gives `[1,#]`."""
    text = re.sub(r"-?\b\d+\.\d*(?:e[-+]?\d+)?", "#", _NOISE.sub("", core(message)))
    return re.sub(r"""[\s'"]|\bnp\.\w+|[()]""", "", text)

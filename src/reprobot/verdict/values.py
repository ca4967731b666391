"""Compares printed values. NumPy 2 prints `np.float32(1.0)` where NumPy 1 printed `1.0`, and people retype both."""

import math
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from reprobot.verdict.noise import ANY, TOKEN, VARIES, with_sorted_sets

_SCALAR = re.compile(r"\b(?:np|numpy)\.\w+\(([^()]*)\)|\bnp\.(True|False)_")
"""Captures the value in `np.float32(1.0)` or `np.True_`."""
_ARRAY = re.compile(r"(?:<?tf\.Tensor:?|\b(?:Device)?[aA]rray|\btensor)\(([^()]*(?:\([^()]*\)[^()]*)?)\)")
"""Captures what is in the parentheses of `array([1, 2])`, `tensor([1, 2])` or `tf.Tensor([1 2], shape=(2,))`."""
_ATTRIBUTE = re.compile(
    r"(?:, *)?\b(?:dtype[=:] ?(?:<dtype: )?[\w.'<>\[\]]+|id=\d+|weak_type=\w+|grad_fn=<\w+>)"
    r"|\b(?:U?Int|Float)64(?=Index)"
)
"""What is printed beside a value, such as `, dtype=float32` or `grad_fn=<AddBackward0>`."""
_TENSOR_IN_BRACKETS = re.compile(r"<tf\.(?:Ragged)?Tensor:? (?:([^<>]{0,200}?),? numpy=)?([^<>]*)>")
"""Captures the attributes and the value in `<tf.Tensor: shape=(), dtype=int32, numpy=4>`."""
_SHAPE = re.compile(r",? shape=\([\d, ]*\)")
_DTYPE = re.compile(r"\bdtype[=:] ?(?:<dtype: )?'?(?:\w+\.)?([\w<]+)|\bnp\.(\w+)\(")
_FRACTION = re.compile(r"[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?")
_IN_AN_ARRAY = re.compile(r"[\[\],]|[-+.]?\d\S*|nan|inf|True|False|-|[\ufff9\ufffa]")
"""A token that a printed array of numbers can hold. The two escapes are ANY and VARIES."""
_MANY_LINES = 2000


class Closeness(IntEnum):
    """How well two printed values agree. Higher is closer, and NONE is false."""

    NONE = 0
    WITHOUT_WHAT_VARIES = 1
    """They agree, apart from numbers that differ from run to run."""
    ROUGH = 2
    """Numbers agree to the precision given, or the value is laid out in another way."""
    SAME_VALUE = 3
    SAME_TEXT = 4


class Found(NamedTuple):
    closeness: Closeness = Closeness.NONE
    lines: tuple[int, ...] = ()
    """The indexes of the lines that show the value, each time that they do."""


def compare(known: Sequence[str], seen: Sequence[str]) -> Closeness:
    """How two builds' output compares. Spacing and punctuation count, except between the numbers of an array."""
    first, second = "\n".join(known), "\n".join(seen)
    if first == second:
        return Closeness.SAME_TEXT
    if VARIES in known and len(known) == len(seen):
        second = "\n".join(VARIES if each == VARIES else line for each, line in zip(known, seen, strict=True))
    if len(second) > 10 * len(first) + 1000 or not _types_agree(first, second):
        return Closeness.NONE
    wanted, shown = (
        _without_array_spacing(TOKEN.findall(_without_type_names(text).strip("\n"))) for text in (first, second)
    )
    if len(wanted) != len(shown):
        return Closeness.NONE
    pairs = [pair for pair in zip(wanted, shown, strict=True) if not {ANY, VARIES}.intersection(pair)]
    return min((_compare_tokens(*pair, is_retyped=False) for pair in pairs), default=Closeness.SAME_VALUE)


def find(value: str, lines: Sequence[str]) -> Found:
    """Where the lines show a value from a report: whole, or line by line with others in between."""
    value = with_sorted_sets(value.strip("\n"))
    if not value.strip():
        return Found()
    near = _lines_to_search(value, lines)
    text = "\n".join(lines[index] for index in near)
    if not _types_agree(value, text):
        return Found()
    parts = [part for part in value.split("\n") if part.strip()]
    for is_rough in (False, True):
        output = _Tokens(text, is_rough=is_rough, is_table=len(parts) > 1, value=value)
        found = output.find(value)
        if not found.lines and 1 < len(parts) <= 60:
            found = output.find_in_order(parts)
        if found.lines:
            shown = tuple(near[index] for index in found.lines)
            is_literal = f"{value}\n" in "".join(f"{lines[index]}\n" for index in shown)
            closeness = min(found.closeness, Closeness.ROUGH) if is_rough else found.closeness
            return Found(Closeness.SAME_TEXT if is_literal else closeness, shown)
    return _find_tuple_field(value, lines)


def _find_tuple_field(value: str, lines: Sequence[str]) -> Found:
    """Finds a tuple printed after `=`, as `(?, 18)` is in `Tensor("x:0", shape=(?, 18), dtype=int32)`."""
    is_tuple = re.fullmatch(r"\([^()\n]*,[^()\n]*\)", value)
    shown = tuple(index for index, line in enumerate(lines) if f"={value}" in line) if is_tuple else ()
    return Found(Closeness.ROUGH, shown) if shown else Found()


class _Tokens:
    """Output as words, numbers and signs, without the line breaks and the spaces that a reporter may change."""

    def __init__(self, text: str, *, is_rough: bool, is_table: bool, value: str) -> None:
        """`value` is what will be looked for in `text`, and `is_table` says that it has several lines.

        With `is_rough`, shapes that `value` does not give are ignored, and so is the spacing of a table.
        """
        self._keeps_spacing = not (is_rough and is_table)
        bare = (
            _SHAPE.sub("", _without_type_names(text))
            if is_rough and "shape=" not in value
            else _without_type_names(text)
        )
        # A reporter may write 4 for `<tf.Tensor: shape=(1,), numpy=array([4.])>`. Then ignore brackets, and 4 is 4.0.
        self._is_retyped = is_rough and "Tensor" in text and "Tensor" not in value and "shape" not in value
        pairs = list(self._split(bare))
        self._tokens, self._lines = [token for token, _ in pairs], [line for _, line in pairs]
        # Where a value may end: the index after each line's last token, and before any masked tokens that end a line.
        self._value_ends: list[int] = []
        for index in reversed(range(len(pairs))):
            is_last = index + 1 == len(pairs) or self._lines[index + 1] != self._lines[index]
            if is_last or (self._value_ends[-1] == index + 2 and self._tokens[index + 1] in (ANY, VARIES)):
                self._value_ends.append(index + 1)
        self._value_ends.reverse()

    def _split(self, text: str) -> Iterator[tuple[str, int]]:
        """Each token to compare, with its line's index. Single spaces, and commas within brackets, are dropped."""
        depth = 0
        for number, line in enumerate(text.split("\n")):
            for token in _without_array_spacing(TOKEN.findall(line.strip().replace('"', "'"))):
                depth = max(0, depth + (token in "[({") - (token in "])}"))
                if token.isspace():
                    yield from [("  ", number)] if len(token) > 1 and self._keeps_spacing else []
                elif self._is_retyped and (token in "[]" or re.fullmatch(r"-?\d+", token)):
                    yield from [] if token in "[]" else [(f"{token}.", number)]
                elif token != "," or not depth:
                    yield token, number

    def find(self, value: str) -> Found:
        """The closest matches of the whole value."""
        matches = list(self._matches(value))
        best = max((each.closeness for each in matches), default=Closeness.NONE)
        return Found(best, tuple(line for each in matches if each.closeness == best for line in each.lines))

    def find_in_order(self, parts: Sequence[str]) -> Found:
        """Matches each of a value's lines further down than the one before, allowing other lines in between."""
        found = Found(Closeness.SAME_VALUE, (-1,))
        for part in filter(lambda part: any(self._split(_without_type_names(part))), parts):
            match = next((each for each in self._matches(part) if each.lines[0] > found.lines[-1]), None)
            if match is None:
                return Found()
            found = Found(min(found.closeness, match.closeness), found.lines + match.lines)
        return Found(found.closeness, found.lines[1:])

    def _matches(self, value: str) -> Iterator[Found]:
        """Each place where the value ends a line, with nothing but a label before it: `2` is not found in `[1, 2`."""
        wanted, taken = [token for token, _ in self._split(_without_type_names(value))], 0
        for end in self._value_ends if wanted else ():
            start = end - len(wanted)
            if start >= taken and self._starts_value(start) and (closeness := self._closeness_at(wanted, start)):
                taken = end
                # A line that holds only `tf.Tensor(` has no tokens, and belongs to the value below it.
                first = min(self._lines[start], self._lines[start - 1] + 1) if start else 0
                yield Found(closeness, tuple(range(first, self._lines[end - 1] + 1)))

    def _starts_value(self, start: int) -> bool:
        """Whether the token at this index begins its line, or follows a label such as `result:` or `x =`."""
        if start == 0 or self._lines[start - 1] != self._lines[start]:
            return True
        before = self._tokens[start - 1]
        return before in (":", "=", ">", "  ", ANY, VARIES) or (before.isidentifier() and before != "not")

    def _closeness_at(self, wanted: Sequence[str], start: int) -> Closeness:
        """How closely the tokens from index `start` on match `wanted`. Masks and punctuation alone are no match."""
        closeness, has_substance = Closeness.SAME_VALUE, False
        for offset, token in enumerate(wanted):
            shown = self._tokens[start + offset]
            if shown == VARIES and re.search(r"\d", token):
                closeness = Closeness.WITHOUT_WHAT_VARIES
            elif shown != ANY:
                closeness = min(closeness, _compare_tokens(token, shown, is_retyped=True))
                has_substance |= token[-1].isalnum() or len(wanted) < 3
            if not closeness:
                break
        is_masked = not {ANY, VARIES}.isdisjoint(self._tokens[start : start + len(wanted)]) if closeness else False
        return closeness if has_substance or not is_masked else Closeness.NONE


def _lines_to_search(value: str, lines: Sequence[str]) -> Sequence[int]:
    """The indexes of the lines to search: all, or in very long output those around the value's rarest word."""
    if len(lines) <= _MANY_LINES:
        return range(len(lines))
    text, reach = "\n".join(lines), value.count("\n") + 2
    words = {word[:4] if word.isdigit() else word for word in re.findall(r"\w+", _without_type_names(value))[:50]} or {
        value[:1]
    }
    rarest = min(sorted(words), key=lambda word: text.count(word) or math.inf)
    hits = (index for index, line in enumerate(lines) if rarest in line)
    return sorted({near for hit in hits for near in range(max(hit - reach, 0), min(hit + reach + 1, len(lines)))})


def _without_type_names(text: str) -> str:
    """The text without array and scalar type names: `array([1], dtype=int8)` gives `[1]`. Line breaks stay."""
    text = _TENSOR_IN_BRACKETS.sub(lambda found: f"{found[2]}{f', {found[1]}' if found[1] else ''}", text)
    text = _SCALAR.sub(lambda found: found[1] or found[2] or "", text)
    return _ATTRIBUTE.sub("", _ARRAY.sub(lambda found: found[1], text))


def _without_array_spacing(tokens: Sequence[str]) -> list[str]:
    """The tokens without the spaces and commas between an array's numbers, which NumPy pads to line up."""
    kept: list[str] = []
    gap: list[str] = []
    # The tokens may start inside an array, as a wrapped row does. Each unmatched `]` is one level of depth.
    depth = -min(accumulate(((token == "[") - (token == "]") for token in tokens), initial=0))
    for token in tokens:
        if token.isspace() or token == ",":
            gap.append(token)
            continue
        is_among_numbers = kept and _IN_AN_ARRAY.fullmatch(kept[-1]) and _IN_AN_ARRAY.fullmatch(token)
        kept += [token] if is_among_numbers and depth > 0 else [*gap, token]
        depth, gap = depth + (token == "[") - (token == "]"), []
    return kept + gap


def _compare_tokens(known: str, seen: str, *, is_retyped: bool) -> Closeness:
    """How two tokens compare. With `is_retyped`, `known` is from a report, and may be rounded or cut short."""
    if known == seen:
        return Closeness.SAME_VALUE
    if not (_FRACTION.fullmatch(known) and _FRACTION.fullmatch(seen)):
        return Closeness.NONE
    given, printed = float(known), float(seen)
    if given == printed:
        return Closeness.SAME_VALUE
    # The last digits of a long fraction depend on the processor. But 0.30000000000000004 is not 0.3.
    if min(map(_significant_digits, (known, seen))) >= 6 and math.isclose(given, printed, rel_tol=2e-6):
        return Closeness.ROUGH
    digits = _significant_digits(known)
    is_rounded = is_retyped and 3 <= digits < _significant_digits(seen) and float(f"{printed:.{digits - 1}e}") == given
    is_cut_short = is_retyped and digits >= 3 and seen.startswith(known) and "e" not in seen
    return Closeness.ROUGH if is_rounded or is_cut_short else Closeness.NONE


def _significant_digits(number: str) -> int:
    """The number of significant digits: 3 for `0.0120`."""
    return len(re.sub(r"[eE].*|\D", "", number).lstrip("0"))


def _types_agree(known: str, seen: str) -> bool:
    """Whether the dtypes that the two texts show can be the same.

    `array([1])` shows no dtype only if it has a default one. `[1]`, as `print` gives it, may have any.
    """
    wanted, shown = _dtypes(known), _dtypes(seen)
    if (shown or "array(" in seen) and not wanted - {"int64", "float64"} <= shown:
        return False
    return not (wanted and shown) or bool(wanted & shown)


def _dtypes(text: str) -> set[str]:
    names = {found[1] or found[2] for found in _DTYPE.finditer(text)}
    return {"object" if name == "str" else name for name in names}

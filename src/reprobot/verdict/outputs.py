"""Finds a value in what a run printed, however that release spells arrays and numbers."""

import re

# How libraries dress a value. The dress changes between releases while the value stays.
_SCALAR = re.compile(r"\b(?:np|numpy)\.\w+\(([^()]*)\)|\bnp\.(True|False)_")
_ARRAY = re.compile(r"(?:<?tf\.Tensor:?|\b(?:Device)?[aA]rray|\btensor)(?:\(([^()]*(?:\([^()]*\)[^()]*)?)\))?")
_ATTRIBUTE = re.compile(r"\b(?:dtype[=:] ?(?:<dtype: )?[\w.'<>\[\]]+|id=\d+|weak_type=\w+|numpy=)| at 0x[0-9a-f]+")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(rf"[^\W\d]\w*|{_NUMBER}|[^\s,]|\n")
_BREAK = "\n"


def tokens(text: str) -> list[str]:
    bare = _SCALAR.sub(lambda found: found[1] or found[2] or "", text)
    bare = _ATTRIBUTE.sub("", _ARRAY.sub(lambda found: found[1] or "", bare))
    return _TOKEN.findall(bare.replace('"', "'"))


def count(value: str, output: str) -> int:
    """How often `output` shows `value`. It must end a line, and must not be the tail of a longer value."""
    wanted = [token for token in tokens(value) if token != _BREAK]
    if not wanted:
        return output.splitlines().count(value.strip()) if value.strip() else 0
    seen, starts, ends = _flatten(output)
    found = 0
    for end in ends:
        start = end - len(wanted)
        if start < 0 or not all(_equal(token, seen[start + offset]) for offset, token in enumerate(wanted)):
            continue
        before = seen[start - 1]
        found += start in starts or before in ":=>" or (before.isidentifier() and before != "not")
    return found


def count_lines(value: str, output: str) -> int:
    """Like `count`, but other lines may come between those of `value`."""
    lines = [line for line in value.splitlines() if tokens(line)]
    if whole := count(value, output):
        return whole
    if not 1 < len(lines) <= 40:
        return 0
    rest = iter(output.splitlines())
    return int(all(any(count(line, printed) for printed in rest) for line in lines))


def occurrences(value: str, other: str, output: str) -> int:
    """How often `output` shows `value` and not `other`. Where the two differ only in spelling, spelling counts."""
    value = value.strip("\n")
    is_text = not re.search(r"[\d\[{]", value)
    if (other and same_output(value, other)) or (is_text and "  " in value.strip()):
        return sum(line.endswith(value.splitlines()[-1]) for line in output.splitlines()) if value in output else 0
    return count_lines(value, output)


def has_form(value: str, output: str) -> bool:
    """Whether `output` shows something like `value`, with other numbers or truth values."""
    blank = re.compile(rf"(?<!\w){_NUMBER}|\b(?:True|False|nan|inf)\b")
    return count(blank.sub("0", value), blank.sub("0", output)) > 0


def same_output(first: str, second: str) -> bool:
    left, right = _flatten(first)[0], _flatten(second)[0]
    return len(left) == len(right) and all(map(_equal, left, right))


def _flatten(output: str) -> tuple[list[str], set[int], list[int]]:
    """The tokens, and the positions at which lines start and end."""
    seen: list[str] = []
    edges = {0}
    for token in tokens(output):
        if token == _BREAK:
            edges.add(len(seen))
        else:
            seen.append(token)
    return seen, edges, sorted({*edges, len(seen)} - {0})


def _equal(first: str, second: str) -> bool:
    """Numbers may differ in how they are written, as 2. and 2.0 do, but not in value: a bug can be one last digit."""
    if first == second:
        return True
    both_floats = all(re.fullmatch(_NUMBER, token) and not token.lstrip("+-").isdigit() for token in (first, second))
    return both_floats and float(first).hex() == float(second).hex()

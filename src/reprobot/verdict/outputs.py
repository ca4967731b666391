"""Finds a value in what a run printed, however that release spells arrays and numbers."""

import re
from bisect import bisect_left

# How libraries dress a value. The dress changes between releases while the value stays.
_SCALAR = re.compile(r"\b(?:np|numpy)\.\w+\(([^()]*)\)|\bnp\.(True|False)_")
_ARRAY = re.compile(r"(?:<?tf\.Tensor:?|\b(?:Device)?[aA]rray|\btensor)(?:\(([^()]*(?:\([^()]*\)[^()]*)?)\))?")
_ATTRIBUTE = re.compile(
    r"\b(?:dtype[=:] ?(?:<dtype: )?[\w.'<>\[\]]+|id=\d+|weak_type=\w+|numpy=|grad_fn=<\w+>|(?:U?Int|Float)64(?=Index))"
    r"| at 0x[0-9a-f]+"
)
_DTYPE = re.compile(r"\bdtype[=:] ?(?:<dtype: )?'?(?:\w+\.)?([\w<]+)|\bnp\.(\w+)\(")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(rf"[^\W\d]\w*|{_NUMBER}|[^\s,]|\n")
_FLOAT = re.compile(r"[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?")
_BREAK = "\n"


def occurrences(value: str, other: str, output: str) -> int:
    """How often `output` shows `value` and not `other`. Where the two differ only in spelling, spelling counts."""
    if not (value := value.strip("\n")).strip():
        return 0
    is_text = not re.search(r"[\d\[{]", value)
    if (other and _flatten(value)[0] == _flatten(other)[0]) or (is_text and "  " in value.strip()):
        last = value.splitlines()[-1]
        return sum(line.endswith(last) for line in output.splitlines()) if value in output else 0
    return count_lines(value, output)


def count_lines(value: str, output: str) -> int:
    """How often `output` shows `value`, or 1 if it shows its lines in order with others between them."""
    # A plain array shows no dtype because it has the default one. A printed one shows none whatever it has.
    if (_dtypes(output) or "array(" in output) and not _dtypes(value) - {"int64", "float64"} <= _dtypes(output):
        return 0
    if _dtypes(value) and _dtypes(output) and not _dtypes(value) & _dtypes(output):
        return 0
    flat = _flatten(output)
    if whole := len(_places(value, *flat)):
        return whole
    lines = [line for line in value.splitlines() if tokens(line)]
    if not 1 < len(lines) <= 40:
        return 0
    position = -1
    for line in lines:
        places = _places(line, *flat)
        if (index := bisect_left(places, position + 1)) == len(places):
            return 0
        position = places[index]
    return 1


def has_form(value: str, output: str) -> bool:
    """Whether `output` shows something like `value`, with other numbers or truth values."""
    blank = re.compile(rf"(?<!\w){_NUMBER}|\b(?:True|False|nan|inf)\b")
    return bool(_places(blank.sub("0", value), *_flatten(blank.sub("0", output))))


def same_output(first: str, second: str) -> bool:
    types = _dtypes(first), _dtypes(second)
    return _flatten(first)[0] == _flatten(second)[0] and (types[0] == types[1] or not all(types))


def tokens(text: str) -> list[str]:
    bare = _SCALAR.sub(lambda found: found[1] or found[2] or "", text)
    bare = _ATTRIBUTE.sub("", _ARRAY.sub(lambda found: found[1] or "", bare))
    return [_plain(token) for token in _TOKEN.findall(bare.replace('"', "'"))]


def _plain(token: str) -> str:
    """One spelling for 2. and 2.0. The last digits of a long fraction depend on the processor, and are dropped."""
    if not _FLOAT.fullmatch(token):
        return token
    exact, rounded = repr(float(token)), f"{float(token):.5e}"
    # 0.30000000000000004 stays apart from 0.3: that can be the whole bug.
    return exact if float(rounded) == float(token) else f"~{rounded}"


def _dtypes(text: str) -> set[str]:
    names = {found[1] or found[2] for found in _DTYPE.finditer(text)}
    return {"object" if name == "str" else name for name in names}


def _flatten(output: str) -> tuple[str, set[int]]:
    """The tokens with a space before each, and the offsets at which lines start and end."""
    parts, edges, offset = [], {0}, 0
    for token in tokens(output):
        if token == _BREAK:
            edges.add(offset)
        else:
            parts.append(f" {token}")
            offset += len(token) + 1
    return "".join(parts), edges | {offset}


def _places(value: str, flat: str, edges: set[int]) -> list[int]:
    """Where `value` ends a line, with nothing before it but a label: it must not be the tail of a longer value."""
    wanted, places = _flatten(value)[0], []
    start = flat.find(wanted) if wanted else -1
    while start >= 0:
        before = flat[max(start - 40, 0) : start].rpartition(" ")[2]
        is_alone = start in edges or before in (":", "=", ">") or (before.isidentifier() and before != "not")
        is_found = is_alone and start + len(wanted) in edges
        places += [start] if is_found else []
        start = flat.find(wanted, start + (len(wanted) if is_found else 1))
    return places

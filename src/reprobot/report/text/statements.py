"""Splits lines into statements, and tells Python from the prose and output around it."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reprobot.report.syntax import parse
from reprobot.report.text.lines import FRAME, LOG, PYTHON_WARNING, TRACEBACK, is_sentence_not_code

Kind = Literal["code", "broken", "blank", "value", "text"]

MAGIC = re.compile(r"\s*+(?:%{1,2}[a-z]|![a-z./]|! [a-z])")
"""A notebook command, such as `%timeit f()` or `!pip list`."""
PLAIN_CHARACTERS = str.maketrans(
    dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u00a0\u2002\u2003\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u200b\u200c\u200d\u2060", "")
)
"""A table for `str.translate` that turns smart quotes and unusual spaces into ASCII."""

_TOKEN = re.compile(r"""#.*|\"\"\"|'''|"(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|[()\[\]{}]""")
_KEYWORD = r"(?:import|from|def|class|for|while|if|elif|with|return|yield|raise|assert|del|global|nonlocal|async|await"
_TWO_WORDS = re.compile(
    rf"(?!{_KEYWORD}|except|print|not|lambda|match|case|type)\b)[\w']++ ++(?!(?:if|in|is|and|or)\b)\w"
)
"""Two words in a row that cannot start a statement, such as `This fails`."""
_NEW_STATEMENT = re.compile(r"(?:import \w|from [\w.]+ import |def \w+\(|class \w+[(:]|>>> )")
"""A line that cannot be inside brackets, such as `import os`. It ends the search for a closing bracket."""
_MEANT_AS_CODE = re.compile(
    r"[A-Za-z_][\w.]*+(?:\[[^\]]*+\]|, ?\w++)*+ ?[-+*/]?=(?!=)|[A-Za-z_][\w.]*+\(|def \w+ ?[(\[]|class \w+ ?[(:\[]"
    r"|(?:for|if|elif|while|with|except) .*[(\[=.].*:$|print [\"'\w]|import [\w.]+(?: as \w+)?\W*$|from [\w.]+ import\b"
    r"|(?:return|assert|raise) \S*[(\[]|[)\]}]+,?$"
)
"""The start of a line that looks like code even if it does not parse, such as `x = f(1,`."""
_REPR = re.compile(
    r"(?:array|matrix|masked_array|tensor|Array|DeviceArray|tf\.Tensor|Tensor|TensorShape|dtype|torch\.Size"
    r"|(?:Int64|Float64|Range|Datetime)Index)\((?:[^)]*+\)(?![.\[])|[^)]*+$)"
)
"""A printed value that parses as a call, such as `array([1, 2])`."""
_OPENERS = {
    "elif": "if 0: 0\n",
    "else": "if 0: 0\n",
    "except": "try: 0\n",
    "finally": "try: 0\n",
    "case": "match 0:\n ",
}
"""For a clause that cannot stand alone, the code to put before it so that it parses."""
_MAX_WASTED_LINES = 10_000


class Statement(NamedTuple):
    kind: Kind
    """`broken` is meant as code but does not parse. `value` parses, but may as well be printed output."""
    lines: Sequence[str]


def split_statements(lines: Sequence[str]) -> Iterator[Statement]:
    """The lines grouped into statements, each with its kind. A line of text is a statement of its own."""
    index = 0
    # Each search for a bracket that never closes may read to the end, so the lines of failed searches are capped.
    spare = _MAX_WASTED_LINES
    while index < len(lines):
        first = lines[index].translate(PLAIN_CHARACTERS).strip()
        kind = _obvious_kind(first)
        end = index + 1
        if kind is None:
            found = _end_of_statement(lines, index, len(lines) if spare > 0 else end)
            kind = _parsed_kind(lines[index:found]) if found else None
            if kind is None:
                kind = "broken" if _is_meant_as_code(first) else "text"
            if found and kind != "text":
                end = found
            elif found != end:
                spare -= (found or len(lines)) - index
        yield Statement(kind, lines[index:end])
        index = end


def _obvious_kind(line: str) -> Kind | None:
    """The line's kind, if that can be told without parsing. A comment counts as blank."""
    if not line or line.startswith("#"):
        return "blank"
    if MAGIC.match(line):
        return "code"
    if _TWO_WORDS.match(line) or not re.match(r"""[\w@(\[{"'.~)\]}-]""", line) or line.startswith("- "):
        return "text"
    if LOG.match(line) or FRAME.match(line) or TRACEBACK.search(line) or PYTHON_WARNING.match(line):
        return "text"
    return None


def _is_meant_as_code(line: str) -> bool:
    return bool(_MEANT_AS_CODE.match(line[:400])) and not _REPR.match(line) and not is_sentence_not_code(line)


def _end_of_statement(lines: Sequence[str], start: int, limit: int) -> int | None:
    """The index after the line that closes the statement's brackets and quotes, or None if none does before `limit`."""
    depth = 0
    quote = ""
    for index in range(start, limit):
        line = lines[index].translate(PLAIN_CHARACTERS)
        if index > start and not quote and _NEW_STATEMENT.match(line):
            return None
        depth, quote = _scan(line, depth, quote)
        if depth <= 0 and not quote and not line.endswith("\\"):
            return index + 1
    return None


def _scan(line: str, depth: int, quote: str) -> tuple[int, str]:
    """The depth of brackets and the open triple quote after the line."""
    position = 0
    while True:
        if quote:
            closing = line.find(quote, position)
            if closing < 0:
                return depth, quote
            position, quote = closing + len(quote), ""
        token = _TOKEN.search(line, position)
        if not token:
            return depth, ""
        position = token.end()
        if token[0] in ('"""', "'''"):
            quote = token[0]
        depth += (token[0] in "([{") - (token[0] in ")]}")


def _parsed_kind(lines: Sequence[str]) -> Kind | None:
    """What kind of text the lines are, if they parse as Python. None if they hold no statement that parses.

    `value` if they look like output or prose, such as `[1, 2]`, `Note: x` or `Linux (Ubuntu)`, and else `code`.
    """
    source = "\n".join(lines).strip()
    tree = _parse_alone(source) or (not source.isascii() and _parse_alone(source.translate(PLAIN_CHARACTERS).strip()))
    if not tree or not tree.body:
        return None
    node = tree.body[0]
    if source.startswith("@") and "(" not in source and "." not in source:
        return "value"
    if isinstance(node, ast.AnnAssign) and (node.value is None or source[0].isupper()):
        return "value"
    if isinstance(node, ast.Expr) and len(tree.body) == 1:
        is_call = any(isinstance(part, ast.Call | ast.Await | ast.Yield | ast.YieldFrom) for part in ast.walk(node))
        if (
            not is_call
            or _REPR.match(source)
            or isinstance(node.value, ast.List | ast.Dict)
            or _is_word_and_remark(source)
        ):
            return "value"
    return "code"


def _is_word_and_remark(source: str) -> bool:
    """Whether it is prose that parses as a call, such as `Linux (Ubuntu)`."""
    return bool(re.match(r"(?!print)\w+ \(", source))


def _parse_alone(source: str) -> ast.Module | None:
    """Parses one statement, with whatever it needs around it to stand alone."""
    word = source.split(":", 1)[0].split(" ", 1)[0].rstrip("*")
    if word not in ("try", "elif", "else", "except", "finally") and (tree := parse(source)):
        return tree
    if source.startswith("@"):
        return parse(f"{source}\ndef f(): 0")
    if ":" not in source:
        return None
    opener = _OPENERS.get(word, "")
    closer = "\nfinally: 0" if word == "try" else ""
    body = "case _: 0" if word == "match" else "pass"
    return parse(f"{opener}{source}\n  {body}{closer}") or parse(f"{opener}{source}{closer}")

"""Separates the Python in a block's lines from the text around it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from reprobot.report.piece import Piece
from reprobot.report.syntax import indentation, parse
from reprobot.report.text.lines import FRAME, PYTEST_BANNER, PYTHON_WARNING, TRACEBACK
from reprobot.report.text.statements import Statement, split_statements

_IMPORT = re.compile(r"import [\w.]+|from [\w.]+ import ")
_OUTPUT_LABEL = re.compile(r"\W*(?:\w+ ){0,3}(?:outputs?|results?|prints|gives|out(?:\[\d+\])?)\W*", re.IGNORECASE)
"""A line that only announces output, such as `Actual output:`."""
_BOUND = re.compile(r"\b(?:as|import|def|class|for) (\w+)|\b(\w++)(?=(?:, ?\w+){0,9} ?=(?!=))")
"""A name that a line binds, as in `x = 1` or `import x`."""
_PYTEST_MARK = re.compile(r"\s*+E {3,}+\w")
"""A line of pytest's explanation of a failure, such as `E   assert 1 == 2`."""
_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)\b")


def split_code_from_text(lines: Sequence[str], *, fenced: bool) -> Iterator[Piece]:
    """Pieces of Python, and the text between them as output. A fence's scattered code comes as one piece."""
    banner = next((index for index, line in enumerate(lines) if PYTEST_BANNER.match(line)), len(lines))
    if fenced and banner == len(lines) and any(map(_PYTEST_MARK.match, lines)) and not any(map(_IMPORT.match, lines)):
        banner = 0
    statements = list(split_statements(lines[:banner]))
    if fenced and any(_IMPORT.match(line) for line in lines) and parse("\n".join(lines)):
        statements = [
            Statement("code", own) if kind in ("text", "broken") else Statement(kind, own) for kind, own in statements
        ]
    statements.append(Statement("text", lines[banner:]))
    stretches = list(_stretches(statements, fenced=fenced))
    yield from _with_code_joined(stretches) if fenced else stretches


def _stretches(statements: Sequence[Statement], *, fenced: bool) -> Iterator[Piece]:
    """Alternating pieces of Python and of text."""
    marks = _mark_code(statements, fenced=fenced)
    text: list[str] = []
    for is_code, group in groupby(zip(marks, statements, strict=True), lambda pair: pair[0]):
        stretch = [statement for _, statement in group]
        lines = [line for statement in stretch for line in statement.lines]
        if is_code and _is_real_code(stretch, fenced=fenced):
            yield from _piece("output", text)
            yield from _piece("python", lines)
            text = []
        else:
            text += lines
    yield from _piece("output", text)


def _piece(kind: Literal["python", "output"], lines: Sequence[str]) -> Iterator[Piece]:
    if any(lines):
        yield Piece(kind, "\n".join(lines).strip("\n"))


def _is_real_code(stretch: Sequence[Statement], *, fenced: bool) -> bool:
    """Whether statements that look like code are code. Outside a fence, that takes a call, an import or a `print`."""
    code = sum(statement.kind == "code" for statement in stretch)
    if any(statement.lines[0].lstrip().startswith(("print ", "print(", "def ")) for statement in stretch):
        return True
    has_call = any("(" in statement.lines[0] or _IMPORT.match(statement.lines[0].lstrip()) for statement in stretch)
    return code > 0 and (fenced or has_call)


def _mark_code(statements: Sequence[Statement], *, fenced: bool) -> list[bool]:
    """For each statement, whether it is part of the reporter's code. The lines before it settle unclear cases."""
    marks: list[bool] = []
    bound: set[str] = set()
    margin: int | None = None  # the indentation of the current stretch of code, or None outside code
    quoting = False  # whether the lines are the source that a traceback or warning quotes
    in_output = False
    for kind, lines in statements:
        first = lines[0] if lines else ""
        if kind == "blank":
            marks.append(margin is not None)
            quoting = quoting and bool(first)
            continue
        in_output = in_output and not _IMPORT.match(first)
        if kind in ("code", "broken"):
            is_code = not quoting and not in_output
        elif margin is not None and indentation(first) > margin:
            is_code = kind == "value" or (fenced and _is_part_of_body(first, statements[len(marks) - 1]))
        else:
            is_code = kind == "value" and _is_expression(first.strip(), bound, started=margin is not None or fenced)
        if is_code:
            margin = indentation(first) if margin is None else min(margin, indentation(first))
            bound.update(name for pair in _BOUND.findall(first[:400]) for name in pair)
            _mark_leading_comments(marks, statements)
        else:
            margin = None
            quoting = _quotes_source(first) or (quoting and not _EXCEPTION.match(first) and first.startswith(" "))
            in_output = in_output or (fenced and bool(_OUTPUT_LABEL.fullmatch(first[:80])))
        marks.append(is_code)
    return marks


def _quotes_source(line: str) -> bool:
    """Whether the line is part of a traceback or warning, so that code under it is only quoted."""
    return bool(FRAME.match(line) or TRACEBACK.search(line) or PYTHON_WARNING.match(line))


def _is_part_of_body(line: str, before: Statement) -> bool:
    """Whether indented text is a faulty line of the code above it. Dropping that would change the program."""
    return before.kind != "blank" and not _quotes_source(line) and before.lines[-1].endswith((":", ",", "(", "[", "{"))


def _is_expression(source: str, bound: set[str], *, started: bool) -> bool:
    """Whether a bare value such as `df.shape` is code and not output.

    `bound` has the names that the code has defined, and `started` says whether code is expected here.
    """
    if source.startswith(('"""', "'''", "@")):
        return started
    if source.startswith("tf.Tensor(") or re.match(r"\w+ ?:", source):
        return False
    name = re.match(r"[(\[-]*([A-Za-z_]\w*)(\.\w|\[)?", source)
    return bool(name and (name[1] in bound or (name[2] and started and not re.search(r"\.(?:py|txt|so)$", source))))


def _mark_leading_comments(marks: list[bool], statements: Sequence[Statement]) -> None:
    """Marks the comments and blank lines right before the current statement as code too."""
    index = len(marks) - 1
    while index >= 0 and not marks[index] and statements[index].kind == "blank":
        marks[index] = True
        index -= 1


def _with_code_joined(stretches: Sequence[Piece]) -> Iterator[Piece]:
    """A fence's stretches of code joined into one piece, followed by the text that was between them.

    An import after code with a call starts a new piece.
    """
    code: list[str] = []
    text: list[Piece] = []
    for stretch in stretches:
        if stretch.kind != "python":
            if code:
                text.append(stretch)
            else:
                yield stretch
            continue
        first = next((line for line in stretch.lines if line and not line.startswith("#")), "")
        if code and _IMPORT.match(first) and "(" in code[-1]:
            yield from _code_then_text(code, text)
            code, text = [], []
        code.append(stretch.text)
    yield from _code_then_text(code, text)


def _code_then_text(code: Sequence[str], text: Sequence[Piece]) -> Iterator[Piece]:
    if code:
        repairs = ("left out the text between the lines of code",) if len(code) > 1 else ()
        yield Piece("python", "\n".join(code), repairs=repairs)
    if text:
        yield Piece("output", "\n".join(piece.text for piece in text))

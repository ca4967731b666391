"""Groups statements into runs of code and runs of text."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from reprobot.report.piece import Piece
from reprobot.report.syntax import indentation, parse
from reprobot.report.text.lines import FRAME, PYTEST_BANNER, PYTHON_WARNING, TRACEBACK
from reprobot.report.text.statements import Statement, split_statements

_IMPORT = re.compile(r"import [\w.]+|from [\w.]+ import ")
_OUTPUT_LABEL = re.compile(r"\W*(?:\w+ ){0,3}(?:outputs?|results?|prints|gives|out(?:\[\d+\])?)\W*", re.IGNORECASE)
_BOUND = re.compile(r"\b(?:as|import|def|class|for) (\w+)|\b(\w++)(?=(?:, ?\w+){0,9} ?=(?!=))")
_PYTEST_MARK = re.compile(r"\s*+E {3,}+\w")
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
    runs = list(_runs(statements, fenced=fenced))
    yield from _gathered(runs) if fenced else runs


def _runs(statements: Sequence[Statement], *, fenced: bool) -> Iterator[Piece]:
    marks = _mark_code(statements, fenced=fenced)
    text: list[str] = []
    for is_code, group in groupby(zip(marks, statements, strict=True), lambda pair: pair[0]):
        run = [statement for _, statement in group]
        lines = [line for statement in run for line in statement.lines]
        if is_code and _is_program_text(run, fenced=fenced):
            yield from _piece("output", text)
            yield from _piece("python", lines)
            text = []
        else:
            text += lines
    yield from _piece("output", text)


def _piece(kind: str, lines: Sequence[str]) -> Iterator[Piece]:
    if any(lines):
        yield Piece("python" if kind == "python" else "output", "\n".join(lines).strip("\n"))


def _is_program_text(run: Sequence[Statement], *, fenced: bool) -> bool:
    code = sum(statement.kind == "code" for statement in run)
    if any(statement.lines[0].lstrip().startswith(("print ", "print(", "def ")) for statement in run):
        return True
    has_call = any("(" in statement.lines[0] or _IMPORT.match(statement.lines[0].lstrip()) for statement in run)
    return code > 0 and (fenced or has_call)


def _mark_code(statements: Sequence[Statement], *, fenced: bool) -> list[bool]:
    marks: list[bool] = []
    bound: set[str] = set()
    margin: int | None = None  # of the run of code that is under way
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
            _take_leading_comments(marks, statements)
        else:
            margin = None
            quoting = _quotes_source(first) or (quoting and not _EXCEPTION.match(first) and first.startswith(" "))
            in_output = in_output or (fenced and bool(_OUTPUT_LABEL.fullmatch(first[:80])))
        marks.append(is_code)
    return marks


def _quotes_source(line: str) -> bool:
    return bool(FRAME.match(line) or TRACEBACK.search(line) or PYTHON_WARNING.match(line))


def _is_part_of_body(line: str, before: Statement) -> bool:
    """Whether indented text is a faulty line of the code above it. Dropping that would change the program."""
    return before.kind != "blank" and not _quotes_source(line) and before.lines[-1].endswith((":", ",", "(", "[", "{"))


def _is_expression(source: str, bound: set[str], *, started: bool) -> bool:
    """Whether something that could be printed output is code."""
    if source.startswith(('"""', "'''", "@")):
        return started
    if source.startswith("tf.Tensor(") or re.match(r"\w+ ?:", source):
        return False
    name = re.match(r"[(\[-]*([A-Za-z_]\w*)(\.\w|\[)?", source)
    return bool(name and (name[1] in bound or (name[2] and started and not re.search(r"\.(?:py|txt|so)$", source))))


def _take_leading_comments(marks: list[bool], statements: Sequence[Statement]) -> None:
    index = len(marks) - 1
    while index >= 0 and not marks[index] and statements[index].kind == "blank":
        marks[index] = True
        index -= 1


def _gathered(runs: Sequence[Piece]) -> Iterator[Piece]:
    """Joins a fence's runs of code, up to each one that starts afresh with an import."""
    code: list[str] = []
    text: list[Piece] = []
    for run in runs:
        if run.kind != "python":
            if code:
                text.append(run)
            else:
                yield run
            continue
        first = next((line for line in run.lines if line and not line.startswith("#")), "")
        if code and _IMPORT.match(first) and "(" in code[-1]:
            yield from _joined(code, text)
            code, text = [], []
        code.append(run.text)
    yield from _joined(code, text)


def _joined(code: Sequence[str], text: Sequence[Piece]) -> Iterator[Piece]:
    if code:
        repairs = ("left out the text between the lines of code",) if len(code) > 1 else ()
        yield Piece("python", "\n".join(code), repairs=repairs)
    if text:
        yield Piece("output", "\n".join(piece.text for piece in text))

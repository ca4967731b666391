"""Adds a missing final bracket or indent, but only if exactly one way of adding it makes the code compile."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice

from reprobot.report.syntax import indentation, syntax_error_line

_MAX_CHARACTERS = 20_000
_MAX_LINES_FROM_ERROR = 15
"""How far after the line with the syntax error a fix is tried."""
_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*+"|'[^']*+'|[^#"'])*+""")


def with_final_bracket(code: str) -> str:
    return _only_working_fix(code, _bracket_fixes(code))


def with_missing_indent(code: str) -> str:
    return _only_working_fix(code, _indent_fixes(code))


def _only_working_fix(code: str, fixes: Iterable[str]) -> str:
    """The one of `fixes` that compiles. If none or several do, the code unchanged."""
    working = list(islice(filter(_compiles, fixes), 2)) if len(code) <= _MAX_CHARACTERS else []
    return working[0] if len(working) == 1 else code


def _compiles(code: str) -> bool:
    """Whether the code compiles. Unlike parsing, that refuses a `return` which a fix left outside its function."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _bracket_fixes(code: str) -> Iterator[str]:
    """Versions of the code with its one missing bracket added, at the end of each line of the faulty statement."""
    lines, fault = code.split("\n"), syntax_error_line(code) or 1
    unclosed = [closer for opener, closer in ("()", "[]", "{}") if code.count(opener) == code.count(closer) + 1]
    for index in range(fault - 1, min(fault + _MAX_LINES_FROM_ERROR, len(lines))):
        goes_on = indentation(lines[index]) > indentation(lines[fault - 1]) or lines[index].lstrip()[:1] in ")]}"
        if index >= fault and not goes_on:
            return
        found = _BEFORE_COMMENT.match(lines[index])
        before = found[0].rstrip() if found else ""
        # A line that ends in a comma or an opening bracket was cut off, and lacks more than a bracket.
        for closer in unclosed if before[-1:] not in ",([{" else ():
            yield "\n".join([*lines[:index], before + closer + lines[index][len(before) :], *lines[index + 1 :]])


def _indent_fixes(code: str) -> Iterator[str]:
    """Versions of the code with one, two, three or more lines indented, starting at the line with the error."""
    lines, start = code.split("\n"), (syntax_error_line(code) or 1) - 1
    statements = [index for index, line in enumerate(lines) if line.strip()[:1] not in "#"]
    header = next((lines[index] for index in reversed(statements) if index < start), "")
    if start not in statements or indentation(lines[start]) > indentation(header):
        return
    margin = " " * (indentation(header) + 4 - indentation(lines[start]))
    ends = [index + 1 for index in statements if index >= start]
    for end in dict.fromkeys([*ends[:_MAX_LINES_FROM_ERROR], ends[-1]]):
        yield "\n".join([*lines[:start], *(line and margin + line for line in lines[start:end]), *lines[end:]])

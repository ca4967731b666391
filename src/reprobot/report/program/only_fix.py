"""Supplies a final bracket or an indent, but only where no other such fix makes the code compile."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice

from reprobot.report.syntax import indentation, syntax_error_line

_LONGEST_CODE = 20_000
_REACH = 15
"""How many lines from the fault a fix may be."""
_CODE = re.compile(r"""(?:"[^"]*+"|'[^']*+'|[^#"'])*+""")


def with_final_bracket(code: str) -> str:
    return _only_one(code, _closings(code))


def with_missing_indent(code: str) -> str:
    return _only_one(code, _indentings(code))


def _only_one(code: str, fixes: Iterable[str]) -> str:
    working = list(islice(filter(_compiles, fixes), 2)) if len(code) <= _LONGEST_CODE else []
    return working[0] if len(working) == 1 else code


def _compiles(code: str) -> bool:
    """Unlike parsing, this refuses a `return` that a fix left outside its function."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _closings(code: str) -> Iterator[str]:
    """The code with the one bracket that it lacks, at the end of each line of the faulty statement."""
    lines, fault = code.split("\n"), syntax_error_line(code) or 1
    unclosed = [closer for opener, closer in ("()", "[]", "{}") if code.count(opener) == code.count(closer) + 1]
    for index in range(fault - 1, min(fault + _REACH, len(lines))):
        goes_on = indentation(lines[index]) > indentation(lines[fault - 1]) or lines[index].lstrip()[:1] in ")]}"
        if index >= fault and not goes_on:
            return
        found = _CODE.match(lines[index])
        before = found[0].rstrip() if found else ""
        # A line that ends in a comma or an opening bracket was cut off, and lacks more than a bracket.
        for closer in unclosed if before[-1:] not in ",([{" else ():
            yield "\n".join([*lines[:index], before + closer + lines[index][len(before) :], *lines[index + 1 :]])


def _indentings(code: str) -> Iterator[str]:
    """The code with ever more of the lines after a colon indented."""
    lines, start = code.split("\n"), (syntax_error_line(code) or 1) - 1
    statements = [index for index, line in enumerate(lines) if line.strip()[:1] not in "#"]
    header = next((lines[index] for index in reversed(statements) if index < start), "")
    if start not in statements or indentation(lines[start]) > indentation(header):
        return
    margin = " " * (indentation(header) + 4 - indentation(lines[start]))
    ends = [index + 1 for index in statements if index >= start]
    for end in dict.fromkeys([*ends[:_REACH], ends[-1]]):
        yield "\n".join([*lines[:start], *(line and margin + line for line in lines[start:end]), *lines[end:]])

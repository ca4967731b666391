"""Makes pasted Python parse, with as few edits as possible."""

import ast
import re
from collections.abc import Callable, Iterator

from reprobot.report.program.only_fix import with_final_bracket, with_missing_indent
from reprobot.report.syntax import indentation, parse
from reprobot.report.text.statements import MAGIC, PLAIN_CHARACTERS, split_statements

_TIMED = re.compile(r"(\s*+)%(time|timeit|prun)(?: +-\w ?\d*)* +(\S.*)")
"""A notebook's timing command, such as `%timeit -n 3 f()`. The groups are the indent, command and statement."""
_SET_VARIABLE = re.compile(r"(\s*+)%env +(\w+)[= ][\"']?([^\s\"']+)[\"']?")
"""A notebook command such as `%env KERAS_BACKEND=jax`."""
_CODE_AND_REMARK = re.compile(
    r"^((?:\"[^\"]*+\"|'[^']*+'|[^#\"'])*?\s)(?:<-{2,}+|<={2,}+|\u2190|(?:<-|//)(?= [A-Za-z]+ [A-Za-z]+ [A-Za-z]))"
)
"""Code and the arrow that starts a remark on it, as in `f(x) <--- fails here`."""
_OLD_PRINT = re.compile(r"(\s*+)print +(?![(=])((?:\"[^\"]*+\"|'[^']*+'|[^#])+?),? *(#.*)?")
"""A Python 2 statement such as `print "a", b`."""


def _dedent(code: str) -> str:
    lines = code.split("\n")
    margin = min((indentation(line) for line in lines if line.strip()[:1] not in "#"), default=0)
    return "\n".join(line[min(margin, indentation(line)) :] for line in lines)


def _plain_characters(code: str) -> str:
    """Replaces smart quotes and unusual spaces in statements that do not parse. Others may hold them on purpose."""
    if code.isascii():
        return code
    statements = ("\n".join(statement.lines) for statement in split_statements(code.split("\n")))
    return "\n".join(
        text if parse(text.lstrip(" \t")) and not text.startswith("\u00a0") else text.translate(PLAIN_CHARACTERS)
        for text in statements
    )


def _without_magics(code: str) -> str:
    """The code without notebook commands. `%time`, `%timeit`, `%prun` and `%env` become Python."""
    if not any(map(MAGIC.match, code.split("\n"))):
        return code
    lines: list[str] = []
    for statement in split_statements(code.split("\n")):
        line = statement.lines[0]
        if not MAGIC.match(line):
            lines += statement.lines
        elif timed := _TIMED.fullmatch(line):
            lines.append(timed[1] + (_repeated(timed[3]) if timed[2] == "timeit" else timed[3]))
        elif variable := _SET_VARIABLE.fullmatch(line):
            lines.append(f"{variable[1]}import os; os.environ[{variable[2]!r}] = {variable[3]!r}")
        elif indentation(line):
            lines.append(line[: indentation(line)] + "pass")
    return "\n".join(lines)


def _repeated(statement: str) -> str:
    """Code that runs an expression many times, as `%timeit` does, since one call may be too short to measure."""
    tree = parse(statement)
    if not (tree and [type(node) for node in tree.body] == [ast.Expr]):
        return statement
    return f"import timeit; _ = timeit.Timer(lambda: {ast.unparse(tree)}).autorange()"


def _without_backticks(code: str) -> str:
    return "\n".join(line.strip("`") if line.count("`") % 2 else line for line in code.split("\n"))


def _remarks_as_comments(code: str) -> str:
    return "\n".join(_CODE_AND_REMARK.sub(r"\1#", line) for line in code.split("\n"))


def _print_calls(code: str) -> str:
    lines = code.split("\n")
    return "\n".join(
        f"{old[1]}print({old[2]})" if len(line) < 400 and (old := _OLD_PRINT.fullmatch(line)) else line
        for line in lines
    )


def _run_awaited(code: str) -> str:
    """The code with each top-level `await f()` run through `asyncio.run`."""
    return re.sub(r"(?m)^(\w+ = |print\()?await ([^#\n]*\))$", r'\1__import__("asyncio").run(\2)', code)


def _expand_tabs(code: str) -> str:
    return re.sub(r"(?m)^[ \t]+", lambda margin: margin[0].expandtabs(4), code)


def _without_stray_indentation(code: str) -> str:
    return "\n".join(_realigned(code)) if re.search(r"(?m)^\s", code) else code


def _realigned(code: str) -> Iterator[str]:
    """The code's lines, with the indentation removed that no block statement accounts for."""
    levels: list[tuple[int, int]] = []  # each open indentation level, as written and as repaired
    opens_block = False
    for kind, lines in split_statements(code.split("\n")):
        if kind == "blank":
            yield from lines
            continue
        written = indentation(lines[0])
        if not levels:
            levels.append((written, 0))
        elif written > levels[-1][0]:
            levels.append((written, levels[-1][1] + (written - levels[-1][0] if opens_block else 0)))
        while len(levels) > 1 and written < levels[-1][0]:
            levels.pop()
        if written < levels[0][0]:
            levels[0] = (written, 0)
        yield " " * levels[-1][1] + lines[0].lstrip()
        yield from lines[1:]
        opens_block = lines[-1].partition(" #")[0].rstrip().endswith(":")


_REPAIRS: tuple[tuple[str, Callable[[str], str]], ...] = (
    ("replaced smart quotes and non-breaking spaces", _plain_characters),
    ("removed the indentation of the whole block", _dedent),
    ("removed notebook commands", _without_magics),
    ("removed a stray backtick", _without_backticks),
    ("turned remarks into comments", _remarks_as_comments),
    ("turned print statements into calls", _print_calls),
    ("ran a top-level await with asyncio", _run_awaited),
    ("replaced tabs with spaces", _expand_tabs),
    ("added a missing final bracket", with_final_bracket),
    ("removed stray indentation", _without_stray_indentation),
    ("added a missing indent", with_missing_indent),
)


_TRIGGERS_IN_VALID_CODE: dict[Callable[[str], str], str] = {_remarks_as_comments: " <--", _run_awaited: "await "}
"""Repairs that apply even to code that parses, if it holds this text. `x <--- wrong` parses as a comparison."""


def repair_syntax(code: str) -> tuple[str, list[str]]:
    """The code, edited until it parses or nothing more helps, and a description of each edit."""
    made = []
    parses = parse(code) is not None
    for description, repair in _REPAIRS:
        trigger = _TRIGGERS_IN_VALID_CODE.get(repair)
        if parses and not (trigger and trigger in code):
            continue
        repaired = repair(code)
        if repaired != code:
            code, parses = repaired, parse(repaired) is not None
            made.append(description)
    return code.strip("\n"), made

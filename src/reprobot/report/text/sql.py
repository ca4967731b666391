"""Rewrites a report's SQL as the Python that runs it, for a package that is a database."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from reprobot.profiles.reading import Sql
from reprobot.report.document import Block
from reprobot.report.literals import shielded, unshielded
from reprobot.report.piece import Prompt

FROM_SQL = "python-from-sql"
"""The tag of a block that was rewritten."""

_QUERY = r"select|from|with|values|describe|show|summarize|(?:un)?pivot|explain|call|pragma|table"
_STATEMENT = re.compile(
    rf"\(*(?:(?P<query>{_QUERY})|create|insert|update|delete|alter|drop|copy|set|attach|use|begin|commit|rollback"
    r"|checkpoint|prepare|execute|load|install|analyze|vacuum|export|merge)(?:\s(?![\w.]+ import )|[;(]|$)",
    re.IGNORECASE,
)
_OUTPUT = re.compile(r"[\u2500-\u257f]|\+-|(?:[A-Z]\w+ ){0,3}Error: ")
"""The start of a result table or an error, such as `+---+` or `Binder Error: x`. It ends an unfinished statement."""
_CONTINUATION_PROMPT = re.compile(r"^[\u00b7\u2023>] ?")
"""The shell's prompt on the later lines of a statement, as in `> FROM t;`."""
_CREATED = re.compile(r"\bcreate (?:\w+ ){0,3}(?:table|view|macro|type|sequence) (?:if not exists )?\"?(\w+)", re.I)
"""A statement such as `CREATE TABLE t`. The group is the name that it creates."""
_MAX_STATEMENT_LINES = 500


def with_sql_as_python(blocks: Iterable[Block], sql: Sql) -> Iterator[Block]:
    """The blocks, with each block of SQL rewritten as Python.

    A block that uses an earlier block's tables gets no connection of its own, so the two are later joined.
    """
    created: set[str] = set()
    for block in blocks:
        is_candidate = block.fenced and not block.name and block.tag not in ("python", "py", "csv")
        if not (is_candidate and (prompts := list(_statements(block.lines, sql))) and _is_sql(block, prompts)):
            yield block
            continue
        text = " ".join(" ".join(prompt.source for prompt in prompts).lower().split())
        own = set(_CREATED.findall(text))
        start = [] if (created - own).intersection(re.findall(r"\w+", text)) else sql.connect.split("\n")
        created |= own
        yield replace(block, lines=tuple(_as_python(start, prompts, sql)), tag=FROM_SQL)


def _is_sql(block: Block, prompts: Sequence[Prompt]) -> bool:
    has_python = any(re.match(r">>>|import \w", line) for line in block.lines)
    return not has_python and (block.tag == "sql" or prompts[0].source.endswith(";"))


def _statements(lines: Sequence[str], sql: Sql) -> Iterator[Prompt]:
    """Each statement, with the output that follows it."""
    typed: list[str] = []
    shown: list[str] = []
    is_open = False
    for line in lines:
        bare = re.sub(f"^(?:{sql.prompt})", "", line.strip())
        is_open = is_open and not _OUTPUT.match(line) and len(typed) < _MAX_STATEMENT_LINES
        if is_open:
            typed.append(_CONTINUATION_PROMPT.sub("", line))
        elif _STATEMENT.match(bare):
            yield from _as_prompt(typed, shown)
            typed, shown = [bare], []
        else:
            # A line with a prompt, or one that starts with a dot, is for the shell itself.
            shown += [line] if bare == line.strip() and not bare.startswith((".", "--")) else []
            continue
        is_open = ";" not in line or not sqlite3.complete_statement(unshielded("\n".join(typed)).replace("\0", ""))
    yield from _as_prompt(typed, shown)


def _as_prompt(typed: Sequence[str], shown: Sequence[str]) -> Iterator[Prompt]:
    if typed:
        yield Prompt("\n".join(typed).strip(), "\n".join(shown).strip("\n"))


def _as_python(start: Sequence[str], prompts: Sequence[Prompt], sql: Sql) -> Iterator[str]:
    """The lines of a script that runs the statements after `start`, or of a `>>>` session if they have output."""
    is_session = any(prompt.output for prompt in prompts)
    first, later = (">>> ", "... ") if is_session else ("", "")
    yield from (first + line for line in start if line or not is_session)
    for prompt in prompts:
        call = f"{sql.call}({_string_literal(unshielded(prompt.source))})"
        is_query = (found := _STATEMENT.match(prompt.source)) and found["query"]
        head, *rest = shielded(f"print({call})" if is_query else call).split("\n")
        yield from (first + head, *(later + line for line in rest), *prompt.output.splitlines())


def _string_literal(text: str) -> str:
    """The text as a Python string literal, triple-quoted where that keeps its lines readable."""
    fits = "\n" in text and '"""' not in text and not text.endswith(('"', "\\"))
    return f'r"""{text}"""' if fits else repr(text)

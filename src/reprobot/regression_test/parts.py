"""The parts that both forms of a test share."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby

from reprobot.formatting import formatted
from reprobot.regression_test.model import Right, Subject
from reprobot.text import one_line


def module(subject: Subject, imports: Iterable[str], definitions: Iterable[str], fixtures: str, body: str) -> str:
    """The formatted source of a file with one test.

    `fixtures` is its parameter list, and `body` is already indented.
    """
    about = [one_line(subject.title, 200), f"Regression test for {one_line(subject.link, 200)}"]
    about += [f"Also needs: {', '.join(subject.program.requirements)}"] if subject.program.requirements else []
    mark = f"@pytest.mark.xfail(strict=True, reason={subject.link!r})\n" if subject.is_open else ""
    imports = [*imports, *(["import pytest"] if "pytest." in mark + body else [])]
    parts = [
        '"""' + _escaped("\n\n".join(filter(None, about))) + '\n"""',
        *("\n".join(group) for _, group in groupby(sorted(set(imports), key=_import_order), _import_group)),
        *definitions,
        f"{mark}def {subject.name}({fixtures}):\n{body}",
    ]
    return formatted("\n\n".join(parts) + "\n")


def long_string(text: str) -> str:
    """The text as a triple-quoted literal, with its lines as they are."""
    return f'"""\\\n{_escaped(text)}"""'


def output_checks(right: Right, output: str) -> Iterator[str]:
    """The `assert` lines for what must and must not be printed. `output` is the expression that gives the output."""
    yield from (f"assert {line!r} in {output}.splitlines()" for line in right.prints)
    yield from (f"assert {text!r} not in {output}" for text in right.does_not_print)


def _import_group(statement: str) -> int:
    """A sort key: `__future__` first, then the standard library, then the rest."""
    name = statement.split()[1].partition(".")[0].rstrip(",")
    return -1 if name == "__future__" else int(name not in sys.stdlib_module_names)


def _import_order(statement: str) -> tuple[int, bool, str]:
    return _import_group(statement), statement.startswith("from"), statement


def _escaped(text: str) -> str:
    """The text, safe to put between triple quotes."""
    plain = "".join(each if each in "\n\"'" else repr(each)[1:-1] for each in text)
    return re.sub(r'"(?=""|\Z|"\Z)', r'\\"', plain)

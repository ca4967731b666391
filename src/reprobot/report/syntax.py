"""Looks at a stranger's Python without running it."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from keyword import iskeyword

_MAX_DEPTH = 120
_GENERIC = re.compile(
    r"\b(?:type (?P<alias>\w++)(?=(?:\[.{1,200}?\])? =)|(?P<definition>(?:def|class) \w++)(?=\[))"
    r"(?P<parameters>\[.{1,200}?\](?=[(:]| =))?"
)
_FIELD = r"\{(?!\{)(?:[^{}\n]|\{[^{}\n]{0,200}+\}){1,300}+\}"
_FIELDS = re.compile(_FIELD)
_F_STRING = re.compile(rf"""\b(?:r?f|fr)(["'])(?:\{{\{{|{_FIELD}|\\.|(?!\1)[^{{\n]){{1,500}}+\1""")
_STRING = re.compile(r"""(?:\b[rbf]{1,2})?(["'])(?:\\.|(?!\1).)*+\1""")


def parse(code: str) -> ast.Module | None:
    """The tree, which callers share and must not change."""
    # A finished step is its snippet and a line end, and so shares that tree.
    return _shared_tree(code.rstrip("\n"))


@lru_cache(maxsize=8)
def _shared_tree(code: str) -> ast.Module | None:
    tree = _parse(code)
    if isinstance(tree, ast.Module):
        return tree
    older = _in_older_syntax(code)
    tree = _parse(older) if older != code else tree
    if not isinstance(tree, ast.Module):
        return None
    parameters = (found["parameters"] or "" for found in _GENERIC.finditer(code))
    names = (name for each in parameters for name in re.findall(r"(?:\[|, ?)\**(\w+)", each))
    tree.body[:0] = ast.parse(
        ";".join(f"{name} = 0" for name in names if name.isidentifier() and not iskeyword(name))
    ).body
    return tree


def _in_older_syntax(code: str) -> str:
    """Python 3.11 cannot parse the generics and f-strings of 3.12. Blanking out what is new keeps every position."""
    code = _GENERIC.sub(lambda found: _padded(found["alias"] or found["definition"], found[0]), code)
    return _F_STRING.sub(_plain_f_string, code)


def _plain_f_string(found: re.Match[str]) -> str:
    """With a number in place of each string inside its fields."""
    return _FIELDS.sub(lambda field: _STRING.sub(lambda string: _padded("0", string[0]), field[0]), found[0])


def _padded(text: str, original: str) -> str:
    # The parser's columns count bytes.
    return text + " " * (len(original.encode()) - len(text.encode()))


def syntax_error_line(code: str) -> int | None:
    """The number of the first line that does not parse, if there is one."""
    tree = _parse(_in_older_syntax(code))
    return None if isinstance(tree, ast.Module) else tree


def _parse(code: str) -> ast.Module | int:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        return error.lineno or 1
    except (ValueError, RecursionError, MemoryError):
        return 1


@lru_cache(maxsize=8)
def nodes_of(tree: ast.AST) -> tuple[ast.AST, ...]:
    """Every node. Many questions are asked of one tree, and walking it is most of their cost."""
    return tuple(ast.walk(tree))


def is_shallow(tree: ast.AST) -> bool:
    """Whether a recursive visitor can walk the tree."""
    level = [tree]
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return not level


def dotted(node: ast.AST) -> str:
    """`a.b.c` for that expression. A part that is not a name is left empty."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    parts.append(node.id if isinstance(node, ast.Name) else "")
    return ".".join(reversed(parts))


def imported_modules(tree: ast.AST) -> Iterator[str]:
    for node in nodes_of(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())

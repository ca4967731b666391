"""Parses and inspects a report's Python without running it."""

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
"""Python 3.12's type parameters and aliases, as in `def f[T](x)` or `type Pair = tuple`."""
_FIELD = r"\{(?!\{)(?:[^{}\n]|\{[^{}\n]{0,200}+\}){1,300}+\}"
"""A replacement field of an f-string, such as `{x:>{width}}`."""
_FIELDS = re.compile(_FIELD)
_F_STRING = re.compile(rf"""\b(?:r?f|fr)(["'])(?:\{{\{{|{_FIELD}|\\.|(?!\1)[^{{\n]){{1,500}}+\1""")
_STRING = re.compile(r"""(?:\b[rbf]{1,2})?(["'])(?:\\.|(?!\1).)*+\1""")


def parse(code: str) -> ast.Module | None:
    """The code's tree, or None if it does not parse. Trees are cached and shared, so callers must not change them."""
    # A step's code is its snippet plus a newline. Stripping that lets both use one cache entry.
    return _cached_tree(code.rstrip("\n"))


@lru_cache(maxsize=8)
def _cached_tree(code: str) -> ast.Module | None:
    tree = _tree_or_error_line(code)
    if isinstance(tree, ast.Module):
        return tree
    older = _in_older_syntax(code)
    tree = _tree_or_error_line(older) if older != code else tree
    if not isinstance(tree, ast.Module):
        return None
    # The type parameters were blanked out. Binding their names keeps them from counting as undefined.
    parameters = (found["parameters"] or "" for found in _GENERIC.finditer(code))
    names = (name for each in parameters for name in re.findall(r"(?:\[|, ?)\**(\w+)", each))
    tree.body[:0] = ast.parse(
        ";".join(f"{name} = 0" for name in names if name.isidentifier() and not iskeyword(name))
    ).body
    return tree


def _in_older_syntax(code: str) -> str:
    """The code with Python 3.12's generics and nested f-string quotes blanked out, so that 3.11 can parse it.

    Every line and column stays where it was.
    """
    code = _GENERIC.sub(lambda found: _padded(found["alias"] or found["definition"], found[0]), code)
    return _F_STRING.sub(_plain_f_string, code)


def _plain_f_string(found: re.Match[str]) -> str:
    """The f-string with a padded `0` in place of each string inside its fields."""
    return _FIELDS.sub(lambda field: _STRING.sub(lambda string: _padded("0", string[0]), field[0]), found[0])


def _padded(text: str, original: str) -> str:
    # The parser's columns count bytes.
    return text + " " * (len(original.encode()) - len(text.encode()))


def syntax_error_line(code: str) -> int | None:
    """The number of the first line that does not parse, if there is one."""
    tree = _tree_or_error_line(_in_older_syntax(code))
    return None if isinstance(tree, ast.Module) else tree


def _tree_or_error_line(code: str) -> ast.Module | int:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        return error.lineno or 1
    except (ValueError, RecursionError, MemoryError):
        return 1


@lru_cache(maxsize=8)
def nodes_of(tree: ast.AST) -> tuple[ast.AST, ...]:
    """Every node of the tree. Cached, because many checks walk the same tree and the walk is most of their cost."""
    return tuple(ast.walk(tree))


def is_shallow(tree: ast.AST) -> bool:
    """Whether a recursive visitor can walk the tree without overflowing the stack."""
    level = [tree]
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return not level


def dotted(node: ast.AST) -> str:
    """The name that an expression spells, such as `a.b.c`. A start that is no name is empty: `f().b` gives `.b`."""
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

"""Looks at a stranger's Python without running it."""

import ast
import warnings
from collections.abc import Iterator

_MAX_DEPTH = 120


def parse(code: str) -> ast.Module | None:
    tree = _parse(code)
    return tree if isinstance(tree, ast.Module) else None


def syntax_error_line(code: str) -> int | None:
    """The number of the first line that does not parse, if there is one."""
    tree = _parse(code)
    return None if isinstance(tree, ast.Module) else tree


def _parse(code: str) -> ast.Module | int:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        return error.lineno or 1
    except (ValueError, RecursionError, MemoryError):
        return 1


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
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())

"""A snippet: a piece of Python with its syntax repaired, and the names that it defines and lacks."""

import ast
import builtins
from functools import lru_cache

from msgspec import Struct

from reprobot.report.piece import Piece
from reprobot.report.program.repairs import repair_syntax
from reprobot.report.syntax import imported_modules, is_shallow, parse


class Snippet(Struct, frozen=True):
    piece: Piece
    index: int
    """The piece's index among the report's pieces."""
    code: str
    repairs: tuple[str, ...]
    tree: ast.Module | None = None
    """None if the code does not parse, even after repairs."""
    modules: frozenset[str] = frozenset()
    """The modules that it imports."""
    imports: dict[str, str] = {}
    """For each name that it imports, a statement that imports just that."""
    defined: frozenset[str] = frozenset()
    """The top-level names that it binds, other than by importing."""
    undefined: tuple[str, ...] = ()


def make_snippet(piece: Piece, index: int) -> Snippet:
    code, repairs = repair_syntax(piece.text)
    all_repairs = (*piece.repairs, *repairs)
    tree = parse(code)
    if tree is None:
        return Snippet(piece, index, code, all_repairs)
    modules = frozenset(imported_modules(tree))
    return Snippet(
        piece, index, code, all_repairs, tree, modules, _imports(tree), _defined(tree), undefined_names(tree)
    )


@lru_cache(maxsize=8)
def undefined_names(tree: ast.Module) -> tuple[str, ...]:
    """The names that the code uses and never binds, in order of use, including those that `import *` may supply."""
    from pyflakes.checker import Checker
    from pyflakes.messages import ImportStarUsage, UndefinedName

    if not is_shallow(tree):
        return ()
    messages = sorted(Checker(tree).messages, key=lambda message: (message.lineno, message.col))
    names = (str(each.message_args[0]) for each in messages if isinstance(each, UndefinedName | ImportStarUsage))
    return tuple(dict.fromkeys(name for name in names if not hasattr(builtins, name) or name == "_"))


def _imports(tree: ast.Module) -> dict[str, str]:
    imports = {}
    for node in tree.body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                imports[alias.asname or alias.name.partition(".")[0]] = ast.unparse(ast.Import([alias]))
        elif isinstance(node, ast.ImportFrom) and not node.level:
            for alias in node.names:
                imports[alias.asname or alias.name] = ast.unparse(ast.ImportFrom(node.module, [alias], 0))
    return imports


def _defined(tree: ast.Module) -> frozenset[str]:
    names = set()
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.comprehension | ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return frozenset(names)

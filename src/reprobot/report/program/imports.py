"""Supplies the imports that a reporter left out."""

import ast
import re
import typing
from collections.abc import Mapping, Sequence
from types import FunctionType

from reprobot.profiles import load_profile
from reprobot.report.known import IMPORTS, STANDARD_MODULES
from reprobot.report.program.snippets import undefined_names
from reprobot.report.syntax import dotted, imported_modules, nodes_of
from reprobot.report.vocabulary import Vocabulary, distribution_of

_DATETIME_MEMBERS = frozenset({"datetime", "date", "time", "timedelta", "timezone"})
_SUBMODULES_NEED_IMPORT = frozenset({"scipy", "sklearn", "matplotlib"})
"""Packages for which `import scipy` may not be enough to use `scipy.stats`."""


def missing_imports(
    tree: ast.Module, vocabulary: Vocabulary, elsewhere: Mapping[str, str], prose: str
) -> tuple[list[str], list[str]]:
    """The import statements to add, and the names that stay undefined.

    `elsewhere` has the imports of the report's other snippets, which beat any convention.
    """
    undefined = undefined_names(tree)
    if not undefined:
        return [], []
    uses = NameUses(tree)
    has_star = any(isinstance(node, ast.alias) and node.name == "*" for node in nodes_of(tree))
    own = {name: module for module, names in reversed(vocabulary.reading.names.items()) for name in names.split()}
    statements: list[str] = []
    left = []
    for name in undefined:
        if has_star and not (name in uses.attributes and name in IMPORTS and name not in STANDARD_MODULES):
            continue
        if name in elsewhere:
            statements.append(elsewhere[name])
        elif name in own:
            statements.append(f"from {own[name]} import {name}")
        elif found := _conventional(name, uses, vocabulary):
            statements += found
        else:
            left.append(name)
    if left and "*" in elsewhere:
        return [elsewhere["*"], *statements], []
    guessed = _own_names(left, uses, vocabulary, prose, uses_package=any(map(vocabulary.owns, imported_modules(tree))))
    return statements + list(guessed.values()), [name for name in left if name not in guessed]


class NameUses:
    """Which names the code calls, subclasses or decorates with, and which attributes it reads of each name."""

    def __init__(self, tree: ast.Module) -> None:
        self.attributes: dict[str, set[str]] = {}
        self.called: set[str] = set()
        for node in nodes_of(tree):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                self.attributes.setdefault(node.value.id, set()).add(node.attr)
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                self.called.add(node.func.id)
            elif isinstance(node, ast.ClassDef):
                self.called.update(map(dotted, node.bases))
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                self.called.update(map(dotted, node.decorator_list))


def _conventional(name: str, uses: NameUses, vocabulary: Vocabulary) -> list[str]:
    """The statements that usually define the name, such as `import numpy as np`. Empty if none is known."""
    attributes = uses.attributes.get(name, set())
    if name == "datetime":
        return ["import datetime" if attributes & _DATETIME_MEMBERS else "from datetime import datetime"]
    if name == "display" and name in uses.called:
        return ["display = print"]
    statement = vocabulary.reading.imports.get(name) or IMPORTS.get(name)
    if statement and statement.startswith("from ") and name not in vocabulary.reading.imports:
        return [statement]
    if _is_from_typing(name, uses):
        return [f"from typing import {name}"]
    if not attributes:
        # Used as a value, `time` or `pd` is more likely the reporter's variable.
        return []
    if name in _SUBMODULES_NEED_IMPORT:
        modules = load_profile(distribution_of(name)).reading.names
        return [f"import {name}.{each}" for each in sorted(attributes) if f"{name}.{each}" in modules] or [
            f"import {name}"
        ]
    if statement:
        return [statement]
    return [f"import {name}"] if name in vocabulary.modules else []


def _is_from_typing(name: str, uses: NameUses) -> bool:
    """Whether the name surely comes from `typing`. `cast(x)` and `Text("x")` may be the package's own, so are not."""
    value = getattr(typing, name) if name in typing.__all__ and name[0].isupper() else None
    is_typings = name == "TYPE_CHECKING" or getattr(value, "__module__", None) == "typing"
    return is_typings and (name not in uses.called or isinstance(value, type | FunctionType))


def _own_names(
    names: Sequence[str], uses: NameUses, vocabulary: Vocabulary, prose: str, *, uses_package: bool
) -> dict[str, str]:
    """Imports for names that the report shows to be the package's own."""
    if not names or not vocabulary.modules:
        return {}
    module = vocabulary.modules[0]
    spelled = re.findall(rf"(?<![\w./])({re.escape(module)}(?:\.[a-z_]\w*)*)\.(\w+)\b(?!\.\w)", prose)
    homes = {name: home for home, name in spelled}
    found = {name: f"from {homes[name]} import {name}" for name in names if name in homes and name in uses.called}
    rest = [name for name in names if name not in found]
    # With no list of its names, classes in a snippet that never imports the package are taken for its own.
    is_class = [
        (name in uses.called or name in uses.attributes) and re.fullmatch(r"(?!My|Custom|Foo)[A-Z]\w*[a-z]\w*", name)
        for name in rest
    ]
    if not vocabulary.reading.names and not uses_package and all(is_class):
        found |= {name: f"from {module} import {name}" for name in rest}
    return found


def prepend(code: str, tree: ast.Module, statements: Sequence[str]) -> str:
    """The code with the statements as early as they can go.

    That is after `from __future__`, and after variables that are set before the libraries load.
    """
    start = 0
    for node in tree.body:
        is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
        is_setting = isinstance(node, ast.Assign) and _sets_variable(node) and "import os" not in statements
        if is_future or is_setting:
            start = node.end_lineno or start
        elif not isinstance(node, ast.Import) and not (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        ):
            break
    lines = code.split("\n")
    return "\n".join([*lines[:start], *statements, *lines[start:]])


def _sets_variable(node: ast.Assign) -> bool:
    """Whether the statement is like `os.environ["A"] = "1"`."""
    target = node.targets[0]
    return (
        isinstance(target, ast.Subscript)
        and dotted(target.value) == "os.environ"
        and isinstance(node.value, ast.Constant)
    )

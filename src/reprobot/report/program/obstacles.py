"""Finds why code that parses still cannot show the bug: functions that are never called, and placeholders."""

import ast
from collections.abc import Iterator

from reprobot.report.model import Obstacle, Symptom
from reprobot.report.syntax import dotted, nodes_of

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = _Function | ast.ClassDef


def has_tests(tree: ast.Module) -> bool:
    """Whether the file has tests that it does not run itself."""
    tests = {node.name for node in tree.body if isinstance(node, _Definition) and _is_test(node)}
    calls = {dotted(node.func) for node in nodes_of(tree) if isinstance(node, ast.Call)}
    used = {node.id for node in nodes_of(tree) if isinstance(node, ast.Name)}
    return bool(tests) and not tests & used and not any(call.endswith("test.main") for call in calls)


def _is_test(node: _Definition) -> bool:
    if isinstance(node, ast.ClassDef):
        is_named = node.name.startswith("Test") or any(dotted(base).endswith("TestCase") for base in node.bases)
        return is_named and any(isinstance(each, _Function) and each.name.startswith("test") for each in node.body)
    return node.name.startswith("test_") or (node.name == "test" and not node.args.args)


def does_something(tree: ast.Module) -> bool:
    """Whether the code computes anything outside its function and class definitions."""
    return any(
        isinstance(part, ast.Call | ast.Assert | ast.Subscript | ast.BinOp | ast.Attribute | ast.Raise)
        for node in tree.body
        if not isinstance(node, _Definition)
        for part in ast.walk(node)
    )


def is_library_source(tree: ast.Module) -> bool:
    """Whether the code was cut from inside a function, class or package, as a top-level `return` or `self` shows."""
    for node in tree.body:
        if isinstance(node, _Function):
            if [argument.arg for argument in node.args.args[:1]] in (["self"], ["cls"]) and not does_something(tree):
                return True
        elif not isinstance(node, ast.ClassDef) and any(map(_needs_function_or_package, _outside_functions(node))):
            return True
    return False


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    """The node and its descendants, except those in nested functions, lambdas and classes."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += (child for child in ast.iter_child_nodes(node) if not isinstance(child, _Definition | ast.Lambda))


def _needs_function_or_package(node: ast.AST) -> bool:
    return isinstance(node, ast.Return | ast.Yield) or (isinstance(node, ast.ImportFrom) and node.level > 0)


def never_called(code: str, tree: ast.Module, symptom: Symptom | None) -> Iterator[Obstacle]:
    """An obstacle if the script only defines things, or if its failing line is in a function that nothing calls."""
    unused = _unused(tree)
    if does_something(tree):
        lines = code.split("\n")
        failing = symptom.line if symptom and symptom.line and code.count(symptom.line) == 1 else None
        unused = [
            node
            for node in unused
            if isinstance(node, _Function) and not node.decorator_list
            if failing and any(failing in line for line in lines[node.lineno : node.end_lineno])
        ]
    elif symptom and symptom.kind in ("exception", "warning") and any(map(_runs_when_defined, unused)):
        return
    if unused:
        yield Obstacle("never-called", tuple(node.name for node in unused))


def missing_call(code: str, tree: ast.Module, symptom: Symptom | None) -> str | None:
    """The statement that calls the script's one unused function, if that needs no arguments and the script lacks it."""
    unused = _unused(tree)
    if len(unused) != 1 or not isinstance(function := unused[0], _Function):
        return None
    arguments = function.args
    needs_data = len(arguments.posonlyargs + arguments.args) > len(arguments.defaults) or None in arguments.kw_defaults
    ends_there = function is tree.body[-1] and not function.decorator_list
    if needs_data or not (ends_there or any(never_called(code, tree, symptom))):
        return None
    call = f"{function.name}()"
    return f"import asyncio; asyncio.run({call})" if isinstance(function, ast.AsyncFunctionDef) else call


def _unused(tree: ast.Module) -> list[_Definition]:
    """The top-level functions and classes whose names the code never uses."""
    used = {node.id for node in nodes_of(tree) if isinstance(node, ast.Name)}
    return [node for node in tree.body if isinstance(node, _Definition) and node.name not in used]


def _runs_when_defined(node: _Definition) -> bool:
    """Whether the definition alone can raise or warn, as a class with fields or a decorator can."""
    if isinstance(node, ast.ClassDef):
        return bool(node.decorator_list) or any(isinstance(each, ast.Assign | ast.AnnAssign) for each in node.body)
    return False


def placeholders(code: str, tree: ast.Module) -> Iterator[Obstacle]:
    """Obstacles for each `...` that stands for something left out, and for a `return` outside any function."""
    names = []
    for statement in tree.body:
        if not isinstance(statement, _Definition):
            misplaced = [node for node in _outside_functions(statement) if isinstance(node, ast.Return | ast.Yield)]
            yield from (Obstacle("syntax", (ast.unparse(node)[:200],)) for node in misplaced[:1])
    for node in nodes_of(tree):
        if isinstance(node, ast.Assign) and _is_ellipsis(node.value) and isinstance(node.targets[0], ast.Name):
            names.append(node.targets[0].id)
        elif (
            isinstance(node, ast.Call)
            and any(map(_is_ellipsis, node.args))
            and not dotted(node.func).endswith(("Field", "Option", "Argument", "Query", "slice"))
        ):
            yield Obstacle("syntax", (code.split("\n")[node.lineno - 1].strip(),))
            break
    if names:
        yield Obstacle("undefined-names", tuple(dict.fromkeys(names)))


def _is_ellipsis(node: ast.expr) -> bool:
    if isinstance(node, ast.List | ast.Set) and len(node.elts) == 1:
        node = node.elts[0]
    return isinstance(node, ast.Constant) and node.value is Ellipsis

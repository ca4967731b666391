"""Drops a script's check that the reporter's version is installed, which would fail on every other release."""

import ast
import re

from reprobot.report.context import Context
from reprobot.report.known import module_behind
from reprobot.report.program.obstacles import does_something

_VERSION = re.compile(r"(\w+)\.(?:__version__|version\.\w+|VERSION)")
_COMPARISON_HELPERS = frozenset("Version LooseVersion parse parse_version version packaging tuple map int str".split())
"""Names that a version check may use besides the version itself."""


def without_version_checks(code: str, tree: ast.Module, context: Context) -> str:
    """The code without top-level checks such as `assert np.__version__ == "1.26.0"`, unless the bug is in one."""
    failing = context.symptom.line if context.symptom else ""
    checks = [
        node
        for node in tree.body
        if _only_checks_the_version(node, context) and not (failing and _VERSION.search(failing))
    ]
    others = [node for node in tree.body if node not in checks]
    # With nothing else to do, the script is about the version itself.
    if not (checks and does_something(ast.Module(others, []))):
        return code
    dropped = _line_numbers(checks) - _line_numbers(others)
    return "\n".join(line for number, line in enumerate(code.split("\n"), 1) if number not in dropped)


def _line_numbers(statements: list[ast.stmt]) -> set[int]:
    return {number for node in statements for number in range(node.lineno, (node.end_lineno or node.lineno) + 1)}


def _only_checks_the_version(node: ast.stmt, context: Context) -> bool:
    if not (isinstance(node, ast.Assert) or (isinstance(node, ast.If) and _raises_or_exits(node))):
        return False
    owners = set(_VERSION.findall(ast.unparse(node.test)))
    names = [
        each.id for each in ast.walk(node.test) if isinstance(each, ast.Name) and each.id not in _COMPARISON_HELPERS
    ]
    is_all_versions = len(names) == len(_VERSION.findall(ast.unparse(node.test))) > 0
    return is_all_versions and all(context.vocabulary.owns(module_behind(owner, context.imports)) for owner in owners)


def _raises_or_exits(branch: ast.If) -> bool:
    """Whether the `if` has no `else`, and ends by raising or exiting."""
    return not branch.orelse and bool(re.match(r"raise\b|(?:sys\.)?exit\(", ast.unparse(branch.body[-1])))

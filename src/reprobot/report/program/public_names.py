"""Undefined names that may be the package's own. Only an installed build can tell where they are."""

import ast
import re
from collections.abc import Mapping

from msgspec.structs import replace

from reprobot.report.model import Program
from reprobot.report.program.imports import Uses, prepend
from reprobot.report.program.snippets import undefined_names
from reprobot.report.syntax import parse

_MOST_NAMES = 30
_CLASS = re.compile(r"[A-Z][A-Za-z\d]*[a-z][A-Za-z\d]*")
_MODULE = re.compile(r"\w{1,100}(?:\.\w{1,100}){0,9}", re.ASCII)


def names_to_look_up(program: Program) -> dict[str, list[str]]:
    """Each name, with the attributes that the script uses. Empty if any may be data, which is never made up."""
    obstacles = [each for each in program.obstacles if each.kind != "missing-file"]
    if [each.kind for each in obstacles] != ["undefined-names"]:
        return {}
    found = {}
    for tree in _trees(program):
        uses = Uses(tree)
        for name in undefined_names(tree):
            if len(name) > 1 and (name in uses.called or name in uses.attributes or _CLASS.fullmatch(name)):
                found[name] = sorted(uses.attributes.get(name, ()))
    return found if found.keys() == set(obstacles[0].subjects) and len(found) <= _MOST_NAMES else {}


def with_imports(program: Program, homes: Mapping[str, str]) -> Program:
    """The program with each name imported from its module. Unchanged unless those are just the names that it lacks."""
    if not homes or homes.keys() != names_to_look_up(program).keys() or not all(map(_MODULE.fullmatch, homes.values())):
        return program
    statements = {name: f"from {module} import {name}" for name, module in homes.items()}
    steps = []
    for step in program.steps:
        tree = parse(step.code) if step.kind == "python" else None
        lacking = [statements[name] for name in undefined_names(tree)] if tree else []
        steps.append(replace(step, code=prepend(step.code, tree, lacking)) if tree else step)
    return replace(
        program,
        steps=tuple(steps),
        repairs=(*program.repairs, *(f"added {statement}" for statement in statements.values())),
        obstacles=tuple(each for each in program.obstacles if each.kind != "undefined-names"),
        looked_up=dict(homes),
    )


def _trees(program: Program) -> list[ast.Module]:
    return [tree for step in program.steps if step.kind == "python" and (tree := parse(step.code))]

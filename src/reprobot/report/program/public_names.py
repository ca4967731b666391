"""Finds undefined names that may be the package's own, and imports them once an installed build has located them."""

import ast
import re
from collections.abc import Mapping

from msgspec.structs import replace

from reprobot.report.model import Program
from reprobot.report.program.imports import NameUses, prepend
from reprobot.report.program.snippets import undefined_names
from reprobot.report.syntax import parse

_MAX_NAMES = 30
_CLASS = re.compile(r"[A-Z][A-Za-z\d]*[a-z][A-Za-z\d]*")
_MODULE = re.compile(r"\w{1,100}(?:\.\w{1,100}){0,9}", re.ASCII)
"""A module's dotted name. The names come from the sandbox and go into code, so nothing else is accepted."""


def names_to_look_up(program: Program) -> dict[str, list[str]]:
    """The program's undefined names, each with the attributes that the code reads of it.

    Empty if the program has another obstacle, or if any of the names may be data, which is never made up.
    """
    obstacles = [each for each in program.obstacles if each.kind != "missing-file"]
    if [each.kind for each in obstacles] != ["undefined-names"]:
        return {}
    found = {}
    for tree in _trees(program):
        uses = NameUses(tree)
        for name in undefined_names(tree):
            if len(name) > 1 and (name in uses.called or name in uses.attributes or _CLASS.fullmatch(name)):
                found[name] = sorted(uses.attributes.get(name, ()))
    return found if found.keys() == set(obstacles[0].subjects) and len(found) <= _MAX_NAMES else {}


def with_imports(program: Program, homes: Mapping[str, str]) -> Program:
    """The program with each name imported from its module in `homes`.

    Unchanged unless `homes` has exactly the names that `names_to_look_up` gives.
    """
    if not homes or homes.keys() != names_to_look_up(program).keys() or not all(map(_MODULE.fullmatch, homes.values())):
        return program
    statements = {name: f"from {module} import {name}" for name, module in homes.items()}
    steps = []
    for step in program.steps:
        tree = parse(step.code) if step.kind == "python" else None
        lacking = [statements[name] for name in undefined_names(tree) if name in statements] if tree else []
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

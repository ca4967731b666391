"""Rewrites a baseline's Python files, and moves the oracle's places to the new line numbers."""

import ast
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from reprobot.environment.jobs import step_names, steps
from reprobot.investigate.model import Baseline
from reprobot.report.model import Program
from reprobot.report.syntax import parse
from reprobot.sandbox.model import Place
from reprobot.verdict.model import Lines, Oracle


def trees_of(files: Mapping[str, str]) -> dict[str, ast.Module]:
    """The tree of each Python file that parses. Unlike those from `parse`, they are the caller's to change."""
    return {name: ast.parse(text) for name, text in files.items() if name.endswith(".py") and _can_unparse(text)}


def rewritten(baseline: Baseline, files: Mapping[str, str], layout: Callable[[str], str] = str) -> Baseline:
    """The baseline with `files` as its code, laid out anew by `layout` and without comments.

    In `files`, each statement must still be on the line that it has in the baseline.
    """
    texts, lines = dict(files), {}
    for name, tree in trees_of(files).items():
        _drop_needless_passes(tree)
        texts[name] = layout(f"{ast.unparse(tree)}\n")
        pairs = zip(_statements(tree), _statements(ast.parse(texts[name])), strict=True)
        lines[name] = {old.lineno: new.lineno for old, new in pairs}

    def moved(place: Place | None) -> Place | None:
        if place is None or place.file not in lines:
            return place
        return Place(place.file, lines[place.file][place.line]) if place.line in lines[place.file] else None

    return replace(
        baseline, program=_with_files(baseline.program, texts), oracle=_with_places_moved(baseline.oracle, moved)
    )


def lines_of_code(program: Program) -> int:
    lines = (line.strip() for text in steps(program)[0].values() for line in text.splitlines())
    return sum(bool(line) and not line.startswith("#") for line in lines)


def _can_unparse(text: str) -> bool:
    """Whether this Python can parse and unparse the text, without the fallback of `parse` for newer syntax."""
    try:
        return parse(text) is not None and bool(ast.unparse(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):
        return False


def _statements(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


def _drop_needless_passes(tree: ast.Module) -> None:
    """Removes each `pass`, except where a block would be empty and cannot be left out."""
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                is_needed = node is not tree and (field == "body" or (field == "finalbody" and not node.handlers))  # type: ignore[attr-defined]
                block[:] = [each for each in block if not isinstance(each, ast.Pass)] or block[:is_needed]


def _with_files(program: Program, texts: Mapping[str, str]) -> Program:
    new_steps = (replace(step, code=texts[name]) for step, name in zip(program.steps, step_names(program), strict=True))
    return replace(program, steps=tuple(new_steps), files={name: texts[name] for name in program.files}, repairs=())


def _with_places_moved(oracle: Oracle, moved: Callable[[Place | None], Place | None]) -> Oracle:
    """The oracle with `moved` applied to each place. `moved` gives None for a statement that was deleted."""

    def printed(statements: tuple[Lines, ...]) -> tuple[Lines, ...]:
        return tuple(replace(each, place=moved(each.place)) for each in statements)

    failure = oracle.failure
    return replace(
        oracle,
        failure=failure and replace(failure, places=tuple(filter(None, map(moved, failure.places)))),
        places=tuple(filter(None, map(moved, oracle.places))),
        wrong=printed(oracle.wrong),
        right=printed(oracle.right),
        usual=tuple((name, moved(place)) for name, place in oracle.usual),
        same=tuple(_with_places_moved(each, moved) for each in oracle.same),
    )

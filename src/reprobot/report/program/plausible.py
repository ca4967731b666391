"""Tells possible reproducers from workarounds, quoted source and illustrations."""

import ast
import re
from collections.abc import Sequence

from reprobot.report.context import Context
from reprobot.report.model import Program
from reprobot.report.piece import Piece
from reprobot.report.program.obstacles import does_something, is_library_source
from reprobot.report.program.snippets import Snippet
from reprobot.report.symptom.costs import costs_complained_of
from reprobot.report.syntax import imported_modules, parse
from reprobot.report.text.lines import URL

_NOT_THE_BUG = re.compile(
    r"work.?around|\b(?:a|the|this|my|possible|quick|simple|to|can|could|would) fix|\bfix(?:es|ed)? (?:it|this|by|is)"
    r"|(?<![.`])\bsolve[sd] (?:it|this|by|the (?:issue|problem))|\b(?:a|my|possible|one) solution|\bpropos|\bsuggest"
    r"|\bthis patch\b|\bsource code of|implement(?:ed|ation) (?:as|is|of)|could be (?:re|ch)"
    r"|(?:should|would) (?:be|look) (?:like|something|changed|replaced)|github\.com/\S+/blob/\S+#L\d+\W*$",
    re.IGNORECASE,
)
"""A caption that introduces a fix or quoted source, such as `As a workaround:`."""
_THE_BUG = re.compile(r"reproduc|\bfails\b|\braises\b", re.IGNORECASE)
"""Words that overrule `_NOT_THE_BUG` in the same caption, as in "the workaround fails too"."""
_FEATURE_REQUEST = re.compile(r"issue type: feature|describe the (?:workflow|feature)|is your feature", re.IGNORECASE)
_POINTS_ELSEWHERE = re.compile(r"above|below|\bsee\b|described|previous|description", re.IGNORECASE)
"""Words that refer to code elsewhere in the report, such as `see above`."""
_ASKS_VERSIONS = re.compile(r"__version__|show_(?:versions|config|runtime)|sys\.version")


def is_quoted_source(snippet: Snippet) -> bool:
    """Whether the snippet is library source that the report quotes, and not the reporter's own code."""
    is_own_file = snippet.piece.name and snippet.code.lstrip("# ").startswith(snippet.piece.name)
    if snippet.piece.role == "reproduce" or is_own_file:
        return False
    return snippet.tree is not None and is_library_source(snippet.tree)


def has_nothing_to_run_on(program: Program, piece: Piece) -> bool:
    """Whether a program of commands only is no reproducer: it has no files, and is quoted in prose or runs pytest."""
    # With no test file, pytest would run the project's own suite, which is not installed.
    writes_files = any(re.search(r"^(?:echo|printf|cat) .*>", step.code, re.MULTILINE) for step in program.steps)
    if writes_files and piece.tag not in ("bat", "cmd", "powershell"):
        return False
    return not program.files and (not piece.fenced or any("-m pytest" in step.code for step in program.steps))


def could_show_the_bug(program: Program, used: Sequence[Snippet], pieces: Sequence[Piece], context: Context) -> bool:
    """Whether the program may be the reproducer, and not a fix or a fragment. `used` has the snippets that it runs."""
    last = used[-1]
    caption = last.piece.caption
    if last.piece.role == "aside" or (_NOT_THE_BUG.search(caption) and not _THE_BUG.search(caption)):
        return False
    is_in_reproduce_section = any(snippet.piece.role == "reproduce" for snippet in used)
    if last.tree is None:
        has_braces = len(re.findall(r"(?m)^ *\}$", last.code)) > 1
        return "import " in last.code or bool(last.piece.prompts) or (is_in_reproduce_section and not has_braces)
    if last.piece.role == "environment" and _ASKS_VERSIONS.search(last.code) and last.code.count("\n") < 6:
        return False
    if not does_something(last.tree) and not last.defined:
        return bool(last.modules) and _importing_goes_wrong(context)
    has_imports = any(snippet.modules for snippet in used)
    if not has_imports and not context.symptom and _is_feature_request(pieces):
        return False
    if not is_in_reproduce_section and not has_imports:
        return _is_more_than_a_fragment(program, last, last.tree, pieces, context)
    return _is_incomplete(program) or _reaches_package(
        program, context, is_in_reproduce_section=is_in_reproduce_section
    )


def _importing_goes_wrong(context: Context) -> bool:
    """Whether the reported symptom could show in a script that only imports."""
    symptom = context.symptom
    if symptom is None:
        return "import" in context.title.lower() and bool(costs_complained_of([context.title]))
    return bool(symptom.exception) or symptom.kind in ("crash", "hang") or "import" in context.title.lower()


def _is_more_than_a_fragment(
    program: Program, last: Snippet, tree: ast.Module, pieces: Sequence[Piece], context: Context
) -> bool:
    """Whether code with no imports, outside the section that asks for a reproducer, may still be one."""
    if _reproducer_is_something_else(pieces):
        return False
    stands_out = last.piece.fenced or "\n" in last.code
    if program.obstacles and not any(step.pytest for step in program.steps):
        return stands_out and does_something(tree) and not last.piece.name
    return (stands_out or context.symptom is not None) and _reaches_package(
        program, context, is_in_reproduce_section=False
    )


def _is_incomplete(program: Program) -> bool:
    """Whether the program lacks names, files or valid syntax, so that what it would use cannot be told."""
    return any(obstacle.kind != "never-called" for obstacle in program.obstacles)


def _is_feature_request(pieces: Sequence[Piece]) -> bool:
    return any(_FEATURE_REQUEST.match(f"{piece.heading}: {piece.text[:20]}") for piece in pieces)


def _reproducer_is_something_else(pieces: Sequence[Piece]) -> bool:
    """Whether the field for the reproducer holds a link, log or command, and does not point at other code."""
    field = [piece for piece in pieces if piece.role == "reproduce"]
    if any(piece.kind == "python" or _POINTS_ELSEWHERE.search(piece.text[:100]) for piece in field):
        return False
    return any((piece.tag == "shell" and piece.kind != "shell") or URL.search(piece.text) for piece in field)


def _reaches_package(program: Program, context: Context, *, is_in_reproduce_section: bool) -> bool:
    """Whether the program may run the package's code, directly or through another library."""
    vocabulary = context.vocabulary
    if vocabulary.package is None or any(step.kind == "shell" for step in program.steps):
        return True
    if "pytest" in vocabulary.package and any(step.pytest for step in program.steps):
        return True
    trees = (parse(code) for code in (*(step.code for step in program.steps), *program.files.values()))
    if any(vocabulary.owns(module) for tree in trees if tree for module in imported_modules(tree)):
        return True
    # Another library may call it.
    is_in_traceback = any(f"/{module}/" in context.prose for module in vocabulary.modules)
    return bool(program.requirements) and (is_in_reproduce_section or is_in_traceback or context.symptom is not None)

"""Makes a script show the values that a prompt or a notebook showed the reporter."""

import ast
import re
from collections.abc import Iterator, Sequence

from reprobot.report.piece import Prompt
from reprobot.report.syntax import dotted, nodes_of

_FOR_EFFECT = re.compile(
    r"p?print\w*|display|s?echo|run|show|summary|info|fit(?:_generator)?|compile|build|add\w*|append|extend|update"
    r"|save\w*|dump|write\w*|close"
    r"|\w*seed|set_\w+|enable_\w+|disable_\w+|assert\w*|plot|scatter|imshow|legend|figure|title|[xy]label|main|exit"
    r"|start|join|backward|train|init_\w+|show_versions|\w*warnings|simplefilter|help"
)
"""Functions that are called for their effect and not their value, such as `fit` or `set_seed`."""
_QUERIES = frozenset({"type", "len", "repr", "str", "numpy", "tolist", "predict", "head", "allclose", "equals"})
"""Functions that are called only to see their value."""


def show_values(code: str, tree: ast.Module, prompts: Sequence[Prompt]) -> str:
    """The code with the bare expressions that matter wrapped in `sys.displayhook`, which prints as the prompt does."""
    hook = b'__import__("sys").displayhook(' if re.search(r"\bsys *[=,]", code) else b"sys.displayhook("
    # The parser's columns count bytes.
    lines = code.encode().split(b"\n")
    for node in reversed(list(_worth_showing(code.split("\n"), tree, prompts))):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        if lines[last][node.end_col_offset :].startswith(b";"):
            continue
        opening, closing = (hook + b"(", b"))") if isinstance(node.value, ast.Tuple) else (hook, b")")
        lines[last] = lines[last][: node.end_col_offset] + closing + lines[last][node.end_col_offset :]
        lines[first] = lines[first][: node.col_offset] + opening + lines[first][node.col_offset :]
    return b"\n".join(lines).decode()


def _worth_showing(lines: Sequence[str], tree: ast.Module, prompts: Sequence[Prompt]) -> Iterator[ast.Expr]:
    """The top-level expressions whose values the reporter saw, or probably meant to see."""
    answered = {_first_line(prompt.source) for prompt in prompts if prompt.output}
    # The reporter may have left out the answer to the last prompt, or one that `_` refers to.
    is_last_used = bool(prompts) and any(isinstance(node, ast.Name) and node.id == "_" for node in nodes_of(tree))
    silent = set() if is_last_used else {_first_line(prompt.source) for prompt in prompts[:-1]}
    procedures = {node.name for node in tree.body if isinstance(node, ast.FunctionDef) and not _returns(node)}
    last_on_each_line = {node.lineno: node for node in tree.body}
    for node in last_on_each_line.values():
        if not isinstance(node, ast.Expr) or isinstance(node.value, ast.Constant | ast.Await | ast.Yield):
            continue
        called = dotted(node.value.func).rpartition(".")[2] if isinstance(node.value, ast.Call) else ""
        typed = lines[node.lineno - 1].strip()
        if called == "print" or called in procedures:
            continue
        is_for_its_value = (
            not called or called in _QUERIES or is_last_used or node is tree.body[-1] or _has_comment(lines, node)
        )
        if typed in answered or (is_for_its_value and typed not in silent and not _FOR_EFFECT.fullmatch(called)):
            yield node


def _returns(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))


def _first_line(source: str) -> str:
    return source.partition("\n")[0].strip()


def _has_comment(lines: Sequence[str], node: ast.Expr) -> bool:
    """Whether a comment, which may give the value, is beside the expression or on the next line."""
    end = node.end_lineno or node.lineno
    return "#" in lines[end - 1] or any(line.startswith("#") for line in lines[end : end + 1])

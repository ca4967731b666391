"""Makes a script show the values that a prompt or a notebook showed the reporter."""

import ast
import re
from collections.abc import Sequence

from reprobot.report.piece import Entry
from reprobot.report.syntax import dotted

_FOR_EFFECT = re.compile(
    r"p?print\w*|display|s?echo|run|show|summary|info|fit(?:_generator)?|compile|build|add\w*|append|extend|update|save\w*|dump|write\w*|close"
    r"|\w*seed|set_\w+|enable_\w+|disable_\w+|assert\w*|plot|scatter|imshow|legend|figure|title|[xy]label|main|exit"
    r"|start|join|backward|train|init_\w+|show_versions|\w*warnings|simplefilter|help"
)


def show_values(code: str, tree: ast.Module, entries: Sequence[Entry]) -> str:
    """The code with its telling bare expressions handed to `sys.displayhook`, which prints as the prompt does."""
    lines = code.split("\n")
    answered = {_first_line(entry.source) for entry in entries if entry.output}
    silent = {_first_line(entry.source) for entry in entries} - answered
    uses_last = any(
        isinstance(node, ast.Name) and node.id == "_" and isinstance(node.ctx, ast.Load) for node in ast.walk(tree)
    )
    hook = b'__import__("sys").displayhook(' if re.search(r"\bsys *[=,]", code) else b"sys.displayhook("
    # Columns count bytes.
    edited = [line.encode() for line in lines]
    procedures = {node.name for node in tree.body if isinstance(node, ast.FunctionDef) and not _returns(node)}
    last_on_line = {node.lineno: node for node in tree.body}
    for node in reversed(last_on_line.values()):
        if not isinstance(node, ast.Expr) or isinstance(node.value, ast.Constant | ast.Await | ast.Yield):
            continue
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        name = dotted(node.value.func).rpartition(".")[2] if isinstance(node.value, ast.Call) else ""
        typed = _first_line(lines[first])
        if name == "print" or name in procedures or edited[last][node.end_col_offset :].startswith(b";"):
            continue
        if typed in answered:
            wanted = True
        elif typed in silent and typed != _first_line(entries[-1].source):
            wanted = uses_last
        else:
            wanted = not _FOR_EFFECT.fullmatch(name) and (
                not name or node is tree.body[-1] or _has_remark(lines, last) or _is_query(node.value)
            )
        if wanted:
            opening, closing = (b"(", b"))") if isinstance(node.value, ast.Tuple) else (b"", b")")
            edited[last] = edited[last][: node.end_col_offset] + closing + edited[last][node.end_col_offset :]
            edited[first] = edited[first][: node.col_offset] + hook + opening + edited[first][node.col_offset :]
    return b"\n".join(edited).decode()


def _returns(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))


def _first_line(source: str) -> str:
    return source.partition("\n")[0].strip()


def _has_remark(lines: Sequence[str], index: int) -> bool:
    return "#" in lines[index] or (index + 1 < len(lines) and lines[index + 1].startswith("#"))


def _is_query(call: ast.expr) -> bool:
    name = dotted(call.func).rpartition(".")[2] if isinstance(call, ast.Call) else ""
    return name in ("type", "len", "repr", "str", "numpy", "tolist", "predict", "head", "allclose", "equals")

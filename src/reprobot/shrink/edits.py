"""The edits that may make a script smaller, likeliest and largest first. Each leaves every statement on its line."""

import ast
import builtins
import copy
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct

TextSpan = tuple[str, int, int, str]
"""A file's name, where a stretch of it starts and ends, and the text to put there."""

_LONGEST_INLINED = 30
_LONGEST_LITERAL = 200
_SEEDING = re.compile(r"(?:seed|seed_all|seed_everything|\bRandomState|\bRandom|\bdefault_rng|\bPRNGKey)$")
"""A function that takes a random seed, such as `np.random.seed`, `torch.manual_seed` or `random.Random`."""
_SEED_KEYWORDS = ("seed", "random_seed", "random_state", "rng", "generator")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Import = ast.Import | ast.ImportFrom


class Edit(Struct, frozen=True):
    spans: tuple[TextSpan, ...]
    key: str
    """Identifies the edit by its text, so that it is recognised after other edits have shifted the file."""
    gone: str = ""
    """A regex for the names that the edit leaves undefined. While the file still matches it, the edit is not tried."""


class Editor:
    """Proposes edits to one file, which is laid out as by `ast.unparse`. The statements on `kept` lines must stay.

    No edit removes a random seed. Without it, the script could show the bug in one run and not in the next.
    """

    def __init__(self, name: str, text: str, tree: ast.Module, kept: Collection[int]) -> None:
        self._name, self._text, self._tree, self._kept = name, text, tree, kept
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._bindings = Counter(name for node in ast.walk(tree) for name in _names_bound(node))

    def unrelated_statements(self) -> Iterator[Edit]:
        """Deletes imports, and statements that only print or check or share no variable with the kept ones.

        These edits do not change what the kept statements compute.
        """
        unrelated = self._unrelated()
        if unrelated[1:]:
            yield self._edit((node, "pass") for node in unrelated)
        imports = [node for node in self._tree.body if isinstance(node, _Import) and not self._is_kept(node)]
        yield from map(self._deletion, [*reversed(unrelated), *imports])

    def statements(self) -> Iterator[Edit]:
        """Deletes statements, last first so that a name's uses go before its definition. Then unwraps blocks."""
        yield from self._deletions(self._tree.body)
        for block in (self._tree.body, *(block for node in ast.walk(self._tree) for block in _blocks(node))):
            for node, following in pairwise([*block, None]):
                yield from self._unwrapping(node, following)

    def parts(self) -> Iterator[Edit]:
        """Removes arguments, items, decorators, calls and unused imports, and inlines variables with short values."""
        for node in reversed(self._tree.body):
            for inner in ast.walk(node):
                yield from self._removals(_items(inner))
                yield from self._without_unused_names(inner) if isinstance(inner, _Import) else ()
                yield from (self._edit([(inner, ast.unparse(each))]) for each in _simpler_expressions(inner))
                for decorator in inner.decorator_list if isinstance(inner, _Definition) else ():
                    yield Edit(
                        ((self._name, self._start(decorator) - 1, self._end(decorator), ""),), ast.dump(decorator)
                    )
        yield from self._inlinings(lambda value: len(ast.unparse(value)) <= _LONGEST_INLINED)

    def literals(self) -> Iterator[Edit]:
        """Inlines variables that only name a literal. These edits keep the script's meaning."""
        return self._inlinings(lambda value: len(ast.unparse(value)) <= _LONGEST_LITERAL and _is_literal(value))

    def _deletions(self, block: Sequence[ast.stmt]) -> Iterator[Edit]:
        for node in reversed(block):
            if not (self._is_kept(node) or isinstance(node, ast.Pass) or _sets_a_seed(node)):
                yield self._deletion(node)
            for inner in reversed(list(_blocks(node))):
                yield from self._deletions(inner)

    def _deletion(self, node: ast.stmt) -> Edit:
        targets = node.targets if isinstance(node, ast.Assign) else [node]
        only = [name for each in targets for name in _names_bound(each) if self._bindings[name] == 1]
        # Only for top-level statements: a method or a test can be called without its name being written.
        gone = "" if node.col_offset else "|".join(rf"(?<![\w.'\"]){re.escape(name)}\b(?!=)" for name in only)
        return self._edit([(node, "pass")], gone)

    def _unwrapping(self, node: ast.stmt | None, following: ast.stmt | None) -> Iterator[Edit]:
        """Replaces a statement such as `with` or `if` by one of its blocks, or `def f()` and then `f()` by the body."""
        is_main = isinstance(node, ast.FunctionDef) and following and ast.unparse(following) == f"{node.name}()"
        if node is None or node.lineno in self._kept or (isinstance(node, _Definition) and not is_main):
            return
        for block in _blocks(node):
            first, last = _first_line(block[0]), block[-1].end_lineno or 0
            inner = [line[block[0].col_offset - node.col_offset :] for line in self._lines[first - 1 : last]]
            others = [line for line in self._kept if _first_line(node) <= line <= (node.end_lineno or 0)]
            if all(first <= line <= last for line in others) and block[0].col_offset > node.col_offset:
                text = "\n" * (first - _first_line(node)) + "\n".join(inner)
                yield self._edit([(node, text), *([(following, "pass")] if is_main and following else [])])

    def _removals(self, items: Sequence[Sequence[ast.expr | ast.keyword]]) -> Iterator[Edit]:
        """Removes all items, then halves of a long list, then single ones.

        An item is a node, or a key and its value.
        """
        starts = [*(self._start(item[0]) for item in items), *(self._end(item[-1]) for item in items[-1:])]
        size = len(items)
        while size:
            for first in reversed(range(0, len(items), size)):
                if any(getattr(item[0], "arg", None) in _SEED_KEYWORDS for item in items[first : first + size]):
                    continue
                start, end = starts[first], starts[min(first + size, len(items))]
                line = self._lines[items[0][0].lineno - 1]
                yield Edit(((self._name, start, end, ""),), f"{line.strip()}\n{self._text[start:end]}")
            size = 1 if 1 < size <= 4 else size // 2

    def _without_unused_names(self, node: _Import) -> Iterator[Edit]:
        used = {each.id for each in ast.walk(self._tree) if isinstance(each, ast.Name)}
        shorter = copy.copy(node)
        shorter.names = [alias for alias, name in zip(node.names, _names_bound(node), strict=True) if name in used]
        if 0 < len(shorter.names) < len(node.names):
            yield self._edit([(node, ast.unparse(shorter))])

    def _inlinings(self, is_short: Callable[[ast.expr], bool]) -> Iterator[Edit]:
        """Replaces a variable that is assigned once by its value. Only a short name, constant or tuple is repeated."""
        for node in ast.walk(self._tree):
            match node:
                case ast.Assign([ast.Name(name)], value) if self._bindings[name] == 1 and not self._is_kept(node):
                    uses = [each for each in ast.walk(self._tree) if isinstance(each, ast.Name) and each.id == name]
                    uses.remove(node.targets[0])  # type: ignore[arg-type]
                    is_atom = isinstance(value, ast.Name | ast.Constant | ast.Tuple)
                    is_brief = is_atom and len(ast.unparse(value)) <= _LONGEST_INLINED
                    if uses and is_short(value) and (is_brief or len(uses) == 1):
                        yield self._edit([(node, "pass"), *((each, f"({ast.unparse(value)})") for each in uses)])

    def _unrelated(self) -> list[ast.stmt]:
        """The top-level statements that cannot affect the kept ones, going by the variables that they share."""
        body = self._tree.body
        shared = {*dir(builtins), *(name for node in body if isinstance(node, _Import) for name in _names_bound(node))}
        names = {node: _names_in(node) - shared for node in body if not isinstance(node, _Import)}
        related = {node for node in names if self._is_kept(node)}
        # A statement after the last kept one cannot affect any of them.
        last = max((node.lineno for node in related), default=0)
        while more := [
            node
            for node in names.keys() - related
            if node.lineno < last
            and not _only_prints_or_asserts(node)
            and any(names[node] & names[each] for each in related)
        ]:
            related.update(more)
        return [node for node in names if node not in related and not _sets_a_seed(node)] if related else []

    def _is_kept(self, node: ast.stmt) -> bool:
        return any(node.lineno <= line <= (node.end_lineno or 0) for line in self._kept)

    def _edit(self, changes: Iterable[tuple[ast.AST, str]], gone: str = "") -> Edit:
        """An edit that replaces each node by its text, padded with line breaks so that no later line moves."""
        spans, key = [], ""
        for node, text in changes:
            start, end = self._start(node), self._end(node)
            padding = "\n" * (self._text.count("\n", start, end) - text.count("\n"))
            spans.append((self._name, start, end, text + padding))
            key += f"{self._text[start:end]}\n{text.strip()}\n"
        return Edit(tuple(spans), key, gone)

    def _start(self, node: ast.AST) -> int:
        return self._offset(_first_line(node), node.col_offset)  # type: ignore[attr-defined]

    def _end(self, node: ast.AST) -> int:
        return self._offset(node.end_lineno, node.end_col_offset)  # type: ignore[attr-defined]

    def _offset(self, line: int, column: int) -> int:
        """The index in the text of a position from `ast`, whose columns count bytes and not characters."""
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode(errors="ignore"))


def _first_line(node: ast.AST) -> int:
    return int(min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))))  # type: ignore[union-attr]


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    if isinstance(node, ast.stmt):
        holders = [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]
        blocks = (getattr(each, field, None) for each in holders for field in ("body", "orelse", "finalbody"))
        yield from filter(None, blocks)


def _names_bound(node: ast.AST) -> list[str]:
    """The names that this node itself defines."""
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            return [(alias.asname or alias.name).partition(".")[0] for alias in aliases]
    return []


def _is_literal(value: ast.expr) -> bool:
    kinds = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.unaryop, ast.expr_context)
    return all(isinstance(each, kinds) for each in ast.walk(value))


def _sets_a_seed(node: ast.AST) -> bool:
    """Whether it is a call such as `np.random.seed(0)` or `RandomState(0)`, or a statement that is only that."""
    call = node.value if isinstance(node, ast.Expr) else node
    return isinstance(call, ast.Call) and _SEEDING.search(ast.unparse(call.func)) is not None


def _only_prints_or_asserts(node: ast.stmt) -> bool:
    """Whether the statement only prints or asserts."""
    match node:
        case ast.Assert() | ast.Pass() | ast.Expr(ast.Call(ast.Name("print"))):
            return True
        case ast.If() | ast.For():
            return all(_only_prints_or_asserts(each) for block in _blocks(node) for each in block)
    return False


def _names_in(node: ast.stmt) -> set[str]:
    return {*_names_bound(node), *(each.id for each in ast.walk(node) if isinstance(each, ast.Name))}


def _items(node: ast.AST) -> Sequence[Sequence[ast.expr | ast.keyword]]:
    """The arguments of a call other than `print`, or the items of a list, set, tuple or dict."""
    match node:
        case ast.Call(ast.Name("print")):
            return []
        case ast.Call() if _sets_a_seed(node):
            return []
        case ast.Call(_, arguments, keywords):
            return [*([each] for each in arguments), *([each] for each in keywords)]
        case ast.List(items) | ast.Set(items) | ast.Tuple(items, ast.Load()):
            return [[each] for each in items]
        case ast.Dict(keys, values) if all(keys):
            return [[key, value] for key, value in zip(keys, values, strict=True) if key]
    return []


def _simpler_expressions(node: ast.AST) -> list[ast.expr]:
    """An inner expression that might replace this one: `x` for `layer(x)` or `x + 1`, and `f()` for `f().sum()`."""
    match node:
        case ast.Call(ast.Name("print")):
            return []
        case ast.Call() if _sets_a_seed(node):
            return []
        case ast.Call(ast.Attribute(ast.Call() as inner)):
            return [inner]
        case ast.Call(_, [ast.Name() | ast.Call() as inner, *_]) | ast.BinOp(ast.Name() | ast.Call() as inner):
            return [inner]
    return []

"""A program's statements: which one a line belongs to, and which one decides whether it fails."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from reprobot.environment.jobs import steps
from reprobot.report.model import Program
from reprobot.report.syntax import dotted, parse
from reprobot.sandbox.model import Failure, Place

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Branch = ast.If | ast.For | ast.AsyncFor | ast.While
_REPORTING_CALL = re.compile(
    r"p?print\w*|s?echo|write|_?exit|quit|fail|warn\w*|error|exception|info|format\w*|str|repr|type|len|\w*Error|Exception"
)
"""The name of a function that only prints, formats, exits or makes an exception: `print`, `exit`, `ValueError`."""
_VERSION = re.compile(
    r"__version__|\b(?:sys|tf|np|numpy|tensorflow|torch)\.version(?:_info)?\b|\.(?:GIT_)?VERSION\b"
    r"|(?<![\w.])(?:importlib\.)?(?:metadata\.)?version\(['\"]|\bplatform\.\w+\(|\bshow_versions\("
)
"""Code that reads a version or the platform, such as `np.__version__` or `platform.machine()`."""


class Script:
    """All of a program's Python files. A Place stands for the statement that starts on its line."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.files = steps(program)[0]
        self.source = "\n".join(self.files.values())
        self._lines = {name: text.split("\n") for name, text in self.files.items()}
        self._nodes: dict[Place, ast.stmt] = {}
        self._places: dict[ast.stmt, Place] = {}
        self._parents: dict[ast.stmt, ast.stmt] = {}
        self._starts: dict[Place, Place] = {}
        self._trees = {name: parse(text) for name, text in self.files.items() if name.endswith(".py")}
        for name, tree in self._trees.items():
            self._index(name, tree.body[::-1] if tree else [])

    def _index(self, file: str, pending: list[ast.stmt]) -> None:
        """Records these statements and all those inside them: each one's place, parent and lines."""
        while pending:
            node = pending.pop()
            place = self._places[node] = Place(file, node.lineno)
            self._nodes.setdefault(place, node)
            self._starts.update((Place(file, line), place) for line in _line_numbers(node))
            children = list(_children(node))
            self._parents.update(dict.fromkeys(children, node))
            pending += reversed(children)

    def _node_at(self, place: Place | None) -> ast.stmt | None:
        return self._nodes.get(place) if place else None

    @cached_property
    def runs_every_statement(self) -> bool:
        """Whether a run that gets to the end has run every statement, and has caught nothing."""
        is_plain = all(step.kind == "python" and not step.pytest for step in self.program.steps)
        has_modules = len(self._trees) > len(self.program.steps)
        return is_plain and all(self._trees.values()) and not (has_modules or self._parents or "lambda" in self.source)

    @property
    def statements(self) -> Collection[Place]:
        return self._nodes.keys()

    def statement(self, line: Place) -> Place:
        """The first line of the statement that holds this line. Pythons differ in which of its lines they blame."""
        return self._starts.get(line, line)

    def text(self, place: Place | None) -> str:
        """The statement's source. Of a compound statement, the first line."""
        if place is None:
            return ""
        node = self._nodes.get(place)
        last = node.end_lineno if node and not any(_children(node)) else place.line
        return "\n".join(self._lines.get(place.file, [])[place.line - 1 : last]).strip()

    def find(self, line: str) -> list[Place]:
        """The statements whose source holds this line of a traceback, ignoring spaces, quotes and comments."""
        wanted = _squeezed(line)
        return [place for place in self._nodes if wanted and wanted in _squeezed(self.text(place))]

    def is_import(self, place: Place | None) -> bool:
        return isinstance(self._node_at(place), ast.Import | ast.ImportFrom)

    def is_check(self, place: Place | None) -> bool:
        """Whether it is the script's own test of a result, as an assertion or `if wrong: raise` is."""
        node = self._node_at(place)
        if isinstance(node, ast.Raise):
            return isinstance(self._parents.get(node), ast.If | ast.Try)
        text = self.text(place)
        is_about_the_set_up = re.search(r"(?<![A-Za-z])version|\bplatform\b", text)
        return bool(re.search(r"(?i)assert|\.raises\(|\.fail\(", text)) and not is_about_the_set_up

    def prints_version(self, place: Place | None) -> bool:
        """Whether the statement reads a version, directly or through a variable."""
        text = self.text(place)
        return bool(_VERSION.search(text) or self._version_names.intersection(re.findall(r"\w+", text)))

    def prints_only_versions(self, place: Place | None) -> bool:
        """Whether the statement is a call with only versions and constants, as `print("numpy", np.__version__)` is."""
        node = self._node_at(place)
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and self.prints_version(place)):
            return False
        values = [
            part.value if isinstance(part, ast.FormattedValue) else part
            for argument in node.value.args
            for part in (argument.values if isinstance(argument, ast.JoinedStr) else [argument])
        ]
        texts = (ast.unparse(value) for value in values if not isinstance(value, ast.Constant))
        return all(_VERSION.search(text) or text in self._version_names for text in texts)

    @cached_property
    def _version_names(self) -> set[str]:
        """The variables that hold a version, as after `v = np.__version__`."""
        assignments = re.findall(r"(?m)^[ \t]*(\w+) = (.{1,200})", self.source)
        return {name for name, value in assignments if _VERSION.search(value) and not re.search("[<>=]", value)}

    def deciding(self, stack: Sequence[Place]) -> Place | None:
        """The statement that a good build must also run, given the stack at which the bug showed.

        Usually that is the innermost one. But a good build never gets to the `raise` in `if wrong: raise`, so there it
        is the `if`, and for a line in an `except` block it is the `try`.
        """
        for line in reversed(stack):
            place = self.statement(line)
            node = self._nodes.get(place)
            if node is None:
                return place
            if handler := next(
                (each for each in self._self_and_enclosing(node) if self._is_after_try_body(each)), None
            ):
                return self._places[self._parents[handler]]
            if not _only_reports(node):
                return place
            if decider := self._controlling_statement(node):
                return self._places[decider]
            if not isinstance(self._parents.get(node), _Function) or len(stack) == 1:
                return place
        return None

    def _controlling_statement(self, node: ast.stmt) -> ast.stmt | None:
        """The branch, loop or `try` around the statement, or else the last one before it in its block."""
        parent = self._parents.get(node)
        if isinstance(parent, _Branch | ast.Try | ast.Match):
            return parent
        tree = self._trees[self._places[node].file]
        siblings = list(_children(parent)) if parent else tree.body if tree else []
        before = reversed(siblings[: siblings.index(node)])
        return next((each for each in before if isinstance(each, _Branch | ast.Try)), None)

    def is_in_a_handler(self, place: Place | None) -> bool:
        """Whether the statement is directly inside an `except` block."""
        node = self._node_at(place)
        parent = self._parents.get(node) if node else None
        return isinstance(parent, ast.Try) and any(node in handler.body for handler in parent.handlers)

    def _is_after_try_body(self, node: ast.stmt) -> bool:
        """Whether the statement is directly inside the `except`, `else` or `finally` of a `try`."""
        parent = self._parents.get(node)
        return isinstance(parent, ast.Try) and node not in parent.body

    def _self_and_enclosing(self, node: ast.stmt) -> Iterator[ast.stmt]:
        """The statement and those around it, within its function."""
        current: ast.stmt | None = node
        while current and (current is node or not isinstance(current, _Function)):
            yield current
            current = self._parents.get(current)

    def loop_around(self, place: Place) -> Place:
        """The outermost `while` loop around the statement, within its function. With none, the statement itself."""
        node = self._nodes.get(place)
        loops = [each for each in self._self_and_enclosing(node) if isinstance(each, ast.While)] if node else []
        return self._places[loops[-1]] if loops else place

    def function_of(self, place: Place) -> str:
        """The name of the function that the statement is in, or "" outside any."""
        node = self._nodes.get(place)
        parent = self._parents.get(list(self._self_and_enclosing(node))[-1]) if node else None
        return parent.name if isinstance(parent, _Function) else ""

    def contains(self, outer: Place, inner: Place) -> bool:
        node = self._nodes.get(outer)
        return outer.file == inner.file and (inner.line in _line_numbers(node) if node else outer == inner)

    def expects(self, failure: Failure) -> bool:
        """Whether the script is ready for this very class, as in `except KeyError` or `pytest.raises(KeyError)`."""
        classes = {failure.bare_name, *failure.bases} - {"Exception", "BaseException"}
        nodes = filter(None, map(self._nodes.get, failure.places))
        for around in (each for node in nodes for each in self._self_and_enclosing(node)):
            guards: list[ast.expr | None] = []
            if isinstance(around, ast.Try):
                guards += (handler.type for handler in around.handlers)
            elif isinstance(around, ast.With):
                guards += (item.context_expr for item in around.items)
            elif isinstance(around, ast.Expr) and re.search(r"(?i)raises", self.text(self._places[around])):
                guards.append(around.value)
            if any(classes.intersection(re.findall(r"\w+", ast.unparse(guard))) for guard in guards if guard):
                return True
        return False

    def is_under_test(self, place: Place) -> bool:
        """Whether the statement can be the call that the report is about.

        An import or assignment is taken for set-up, unless all that follows it only reports a result.
        """
        node = self._nodes.get(place)
        later = (each for other, each in self._nodes.items() if other.file == place.file and other > place)
        return not isinstance(node, ast.Assign | ast.Import | ast.ImportFrom) or all(map(_only_reports, later))

    def skipped(self, ran: Collection[Place]) -> Place | None:
        """The first test, loop or `if` none of whose body ran. A body that only reports a result is not missed."""
        for place, node in self._nodes.items():
            is_test = isinstance(node, _Function) and node.name.startswith("test")
            if is_test or (place in ran and isinstance(node, _Branch)):
                inner = list(_children(node))
                if not any(self._places[each] in ran for each in inner) and not all(map(_only_reports, inner)):
                    return place
        return None


def _line_numbers(node: ast.stmt) -> range:
    """The numbers of the statement's lines, with its decorators."""
    first = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])
    return range(first, (node.end_lineno or node.lineno) + 1)


def _children(node: ast.AST) -> Iterator[ast.stmt]:
    """The statements directly inside this one, in any of its blocks."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from child.body


def _only_reports(node: ast.stmt) -> bool:
    """Whether the statement computes nothing, and only reports a result: `raise`, `sys.exit(1)` or `print(x)`."""
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        calls = [dotted(each.func) for each in ast.walk(node) if isinstance(each, ast.Call)]
        reads_more = any(isinstance(each, ast.Attribute | ast.Subscript) for each in node.value.args)
        return not reads_more and all(_REPORTING_CALL.fullmatch(call.rpartition(".")[2]) for call in calls)
    return isinstance(node, ast.Raise | ast.Pass | ast.Break | ast.Continue)


def _squeezed(code: str) -> str:
    """The code without comments, spaces and quotes."""
    return re.sub(r"""#.*|[\s'"]""", "", code)

"""The form of a test whose body is the script. It reads best, but does not fit every bug."""

import ast
import re

from reprobot.environment.jobs import step_names
from reprobot.regression_test.model import Right, Subject
from reprobot.regression_test.parts import module, output_checks
from reprobot.sandbox.model import Failure, Place
from reprobot.shrink.drafts import trees_of

_CHANGES_THE_PROCESS = re.compile(
    r"\benviron\b|\.(?:disable|enable|set)_(?!seed|index|weights)\w+\(|\bexit\(|\bchdir\(|\bsys\.(?:path|modules|argv)"
    r"|\bglobal |import \*|__file__|(?:simplefilter|filterwarnings|basicConfig)\("
)
"""Code that could affect other tests or needs to be a script, such as `os.environ[...]` or `sys.exit(1)`."""
_WRITES_FILES = re.compile(r"\bopen\(|save|export|write|dump\(|\.to_(?:csv|excel|parquet|pickle|hdf)|mk\w*dir|makedirs")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def inline(subject: Subject) -> str | None:
    """The source of a pytest file whose test has the script as its body.

    None if the script would not run there as it does alone, or would disturb other tests.
    """
    program, right = subject.program, subject.right
    step, name = program.steps[0], step_names(program)[0]
    has_more = program.steps[1:] or program.files or program.variables or step.pytest or step.arguments
    tree = trees_of({name: step.code}).get(name)
    if right.raises and not all(part.isidentifier() for part in right.raises.name.split(".")):
        return None
    if subject.needs_a_process or has_more or tree is None or _CHANGES_THE_PROCESS.search(step.code):
        return None
    statements = [each for node in tree.body for each in _without_main_guard(node) if not _prints_a_version(each)]
    imports = [node for node in statements if isinstance(node, ast.Import | ast.ImportFrom)]
    rest = [node for node in statements if node not in imports]
    outside = _module_level_definitions(rest)
    body = _with_checks([node for node in rest if node not in outside], right, name)
    if not body:
        return None
    fixtures = ["capsys"] if any("capsys." in ast.unparse(node) for node in body) else []
    if _WRITES_FILES.search(step.code):
        fixtures, body = [*fixtures, "tmp_path", "monkeypatch"], [*ast.parse("monkeypatch.chdir(tmp_path)").body, *body]
    function = ast.parse("def test(): pass").body[0]
    function.body = body  # type: ignore[attr-defined]
    lines = [*map(ast.unparse, imports), *_import_of(right.raises)]
    if not any(re.search(r"\bsys\b", ast.unparse(node)) for node in (*outside, *body)):
        lines = [line for line in lines if line != "import sys"]
    return module(
        subject, lines, map(ast.unparse, outside), ", ".join(fixtures), ast.unparse(function).partition("\n")[2]
    )


def _without_main_guard(node: ast.stmt) -> list[ast.stmt]:
    return node.body if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'" else [node]


def _prints_a_version(node: ast.stmt) -> bool:
    return bool(re.fullmatch(r"print\([^()]*\.(?:__version__|version\.\w+)[^()]*\)", ast.unparse(node)))


def _module_level_definitions(statements: list[ast.stmt]) -> list[ast.stmt]:
    """The functions and classes that can go outside the test, because they use none of the script's variables.

    One whose name starts with `test` stays inside, or pytest would collect it.
    """
    inside, outside = set(), []
    for node in statements:
        if not isinstance(node, _Definition):
            inside |= {
                each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
            }
    for node in statements:
        if isinstance(node, _Definition):
            uses = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            own = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
            if (uses - own) & inside or node.name.lower().startswith("test"):
                inside.add(node.name)
            else:
                outside.append(node)
    return list(outside)


def _with_checks(body: list[ast.stmt], right: Right, file: str) -> list[ast.stmt]:
    """The test's body with what `right` requires: `pytest.raises`, assertions in place of prints, or output checks."""
    if right.raises:
        line = right.raises.places[0].line if right.raises.places else body[-1].lineno
        before = [node for node in body if node.lineno <= line]
        guard = ast.parse(f"with pytest.raises({right.raises.bare_name}): pass").body[0]
        guard.body = [_without_print(node) for node in before[-1:]]  # type: ignore[attr-defined]
        return [*before[:-1], guard] if before else []
    compared = {
        node: check for node in body if (check := _print_as_assertion(node, right.values.get(Place(file, node.lineno))))
    }
    if compared and len(compared) == len(right.values):
        return [compared.get(node, node) for node in body]
    if len(checks := list(output_checks(right, "output"))) > 1:
        return [*body, *ast.parse("\n".join(["output = capsys.readouterr().out", *checks])).body]
    return [*body, *ast.parse("\n".join(output_checks(right, "capsys.readouterr().out"))).body]


def _without_print(node: ast.stmt) -> ast.stmt:
    """`f(x)` for `print(f(x))`. Any other statement is unchanged."""
    match node:
        case ast.Expr(ast.Call(ast.Name("print") | ast.Attribute(_, "displayhook"), [ast.Call() as call], [])):
            return ast.Expr(call)
    return node


def _print_as_assertion(node: ast.stmt, value: str | None) -> ast.stmt | None:
    """An assertion that `x` prints as `value`, to replace `print(x)`. None for any other statement."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("sys"), "displayhook"), [shown])) if value is not None:
            return ast.parse(f"assert repr({ast.unparse(shown)}) == {value!r}").body[0]
        case ast.Expr(ast.Call(ast.Name("print"), [ast.Compare() as shown], [])) if value == "True":
            return ast.Assert(shown)
        case ast.Expr(ast.Call(ast.Name("print"), [shown], [])) if value is not None:
            text = ast.unparse(shown)
            is_text = isinstance(shown, ast.Call) and ast.unparse(shown.func) in ("repr", "str")
            return ast.parse(f"assert {text if is_text else f'str({text})'} == {value!r}").body[0]
    return None


def _import_of(failure: Failure | None) -> list[str]:
    """The import that the exception's class needs, if it is not built in."""
    home = failure.name.rpartition(".")[0] if failure else ""
    return [f"from {home} import {failure.bare_name}"] if failure and home else []

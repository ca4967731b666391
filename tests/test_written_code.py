"""The code that reduce and export write."""

import ast

from hypothesis import given
from hypothesis import strategies as st

from reprobot.regression_test.in_a_process import in_a_process
from reprobot.regression_test.model import Right, Subject
from reprobot.report.model import Program, Step
from reprobot.shrink.edits import Editor
from reprobot.shrink.inside.trials import applied
from tests.cli.test_reduce import LONG

HOSTILE = st.text(st.sampled_from("\"'\\\n\r\x00\x1b é{}a")) | st.text()


@given(HOSTILE, HOSTILE)
def test_a_strangers_script_and_title_stay_text_in_a_test(script, title):
    program = Program((Step("python", script),))
    subject = Subject(program, Right(prints=(title,)), title, title, is_open=True, needs_a_process=True, seconds=1)
    tree = ast.parse(in_a_process(subject))
    assert [type(node) for node in tree.body] == [ast.Expr, *[ast.Import] * 3, ast.Assign, ast.FunctionDef]
    assert ast.literal_eval(tree.body[4].value) == script


def test_every_edit_parses_and_leaves_the_kept_statement_on_its_line():
    text = ast.unparse(ast.parse(LONG)) + "\n"
    (kept,) = [number for number, line in enumerate(text.split("\n"), 1) if "demo.total" in line]
    editor = Editor("a.py", text, ast.parse(text), {kept})
    edits = [*editor.unrelated_statements(), *editor.statements(), *editor.parts()]
    assert len(edits) > 40
    for edit in edits:
        changed = applied({"a.py": text}, list(edit.spans))["a.py"]
        assert ast.dump(ast.parse(changed)) != ast.dump(ast.parse(text))
        assert changed.split("\n")[kept - 1].lstrip().startswith("print(")

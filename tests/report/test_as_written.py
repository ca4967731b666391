"""The script runs as it was written."""

import ast
import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprobot.profiles import load_profile
from reprobot.report.model import Report
from reprobot.report.read import read_report, with_script
from tests.support.reports import code_of, fenced, read

PARTS = st.sampled_from(
    ["a", " ", "<br>", "</details>", "<!-- x -->", "\x1b[0m", "\x07", "\u00a0", "\u202e", "\t", "`"]
)
FORMS = {
    "fenced": lambda code: read_report(f"# Title\n\n```python\n{code}\n```\n", None),
    "plain": lambda code: read_report(f"# Title\n\nSee this:\n\n{code}\n", None),
    "indented": lambda code: read_report(
        f"# Title\n\nSee this:\n\n{textwrap.indent(code, '    ', lambda _: True)}\n", None
    ),
    "saved on Windows": lambda code: read_report(f"```\n{code}\n```\n".replace("\n", "\r\n"), None),
    "script": lambda code: with_script(Report(), code, load_profile("yarl")),
}


@pytest.mark.parametrize("form", FORMS)
@given(st.lists(st.lists(PARTS, max_size=4).map("".join), min_size=1, max_size=3).map("\n".join))
def test_a_string_literal_keeps_every_character(form, text):
    quote = '"""' if "\n" in text else '"'
    tree = ast.parse(code_of(FORMS[form](f"import yarl\nprint(yarl.URL({quote}{text}{quote}))")))
    assert [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)] == [text]


@pytest.mark.parametrize("label", ["{}", "{}:", "==> {} <==", "# {}"])
def test_several_files_in_one_fence_stay_several_files(label):
    files = {"app/sizes.py": "SIZE = 3", "app/sizes.toml": "size = 3", "main.py": "import yarl, app.sizes\nyarl.URL(3)"}
    text = "\n\n".join(f"{label.format(name)}\n{body}" for name, body in files.items())
    (program,) = read(fenced(text, "") + fenced("$ python main.py", "shell"), "yarl").programs[:1]
    assert (sorted(program.files), program.steps[0].name) == (["app/sizes.py", "app/sizes.toml"], "main.py")


def test_a_notebook_is_a_report():
    error = {"output_type": "error", "ename": "TypeError", "evalue": "no numbers"}
    cells = [
        {"cell_type": "markdown", "source": ["yarl version: 1.9.2"]},
        {"cell_type": "code", "source": ["import yarl\n", "yarl.URL(3)"], "outputs": [error]},
        {"cell_type": "code", "source": ["print('after the error')"]},
    ]
    report = read_report(json.dumps({"cells": cells}), None)
    assert (report.package, report.versions, report.symptom.message) == ("yarl", ("1.9.2",), "no numbers")
    assert code_of(report) == "import yarl\nyarl.URL(3)\n"

"""The repairs that take two minutes by hand. Each is listed, and none is made where there is a choice."""

import pytest

from reprobot.report.program.public_names import names_to_look_up, with_imports
from tests.support.reports import code_of, fenced, output_of, read


def script(code, package="json5"):
    return read("### Code to reproduce\n\n" + fenced(code), package)


@pytest.mark.parametrize(
    ("code", "printed", "repair"),
    [
        ("import math\nprint(math.floor(2.5)\nprint(3)", "2\n3\n", "added a missing final bracket"),
        ("import math\nprint(math.fsum([\n    1, 2])  # three", "3.0\n", "added a missing final bracket"),
        ("import math\nfor n in (1, 2):\nprint(math.sqrt(n * n))", "1.0\n2.0\n", "added a missing indent"),
        ("import math\ntry:\nx = math.floor(1)\nprint(x)\nexcept OSError:\n    pass", "1\n", "added a missing indent"),
        ("import math\ndef main():\n    print(math.floor(1.5))", "1\n", "added main(), which nothing called"),
        ("import os\nn = abs(4)\ndef show(k=1):\n    print(n + k)", "5\n", "added show(), which nothing called"),
        ("import os\nasync def go():\n    print(1)", "1\n", "asyncio.run(go()), which nothing called"),
        ("import math\nx: Literal[1] = math.floor(1)\nprint(x)", "1\n", "added from typing import Literal"),
        ("import math\nclass P(Protocol): ...\nprint(P.__name__)", "P\n", "added from typing import Protocol"),
    ],
)
def test_the_one_repair_is_made_and_listed(code, printed, repair):
    report = script(code, None)
    assert output_of(report) == printed
    assert any(each.endswith(repair) for each in report.programs[0].repairs)


@pytest.mark.parametrize(
    "code",
    [
        "import math\nif math.pi > 4:\nprint(1)\nprint(2)",
        "import math\nprint(math.floor(2.5),",
        "import math\nprint(math.floor(abs(2.5",
        "import math\ndef one():\n    print(1)\ndef two():\n    print(2)",
        "import math\ndef fit(data):\n    print(math.fsum(data))",
    ],
)
def test_no_repair_is_made_where_there_is_a_choice_or_data_is_missing(code):
    assert script(code, None).code == "incomplete"


@pytest.mark.parametrize(
    ("check", "is_kept"),
    [
        ('assert np.__version__ == "1.26.4"', False),
        ('assert np.__version__.startswith("1.26"), np.__version__', False),
        ('if np.__version__ != "1.26.4":\n    raise SystemExit("wrong NumPy")', False),
        ('assert pd.__version__ == "2.2.0"', True),
        ('assert np.__version__ == "1.26.4" and np.sum([1]) == 1', True),
    ],
)
def test_only_a_check_of_the_packages_own_version_is_dropped(check, is_kept):
    report = script(f"import numpy as np\nimport pandas as pd\n{check}\nprint(np.sum([1]))", "numpy")
    assert ("__version__" in code_of(report)) == is_kept
    assert ("removed the check of the package's version" in report.programs[0].repairs) != is_kept


def test_a_report_about_the_version_itself_keeps_its_check():
    assert "__version__" in code_of(script('import numpy\nassert numpy.__version__ == "2.0.0"', "numpy"))


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("print(solve(Grid))", {"solve": [], "Grid": []}),
        ("print(linalg.det([[1]]))", {"linalg": ["det"]}),
        ("print(solve(X, size))", {}),
    ],
)
def test_the_installed_build_is_asked_only_if_no_missing_name_may_be_data(line, names):
    assert names_to_look_up(script(f"import demo\n{line}", "demo").programs[0]) == names


@pytest.mark.parametrize(
    "homes", [{"solve": "os; evil()\nfrom os"}, {"solve": "demo", "print": "evil"}, {"other": "demo"}]
)
def test_an_answer_from_the_sandbox_can_add_nothing_but_imports_of_the_missing_names(homes):
    program = script("import demo\nprint(solve())", "demo").programs[0]
    assert with_imports(program, homes) == program


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Only the last axis should go, leaving `(2, 1)`. It drops one more.", "(2, 1)"),
        ("The sum should be taken over the columns, which makes `[4, 6]`.", "[4, 6]"),
        ("One axis should go, but I end up with `(2,)`.", ""),
        ("It should keep the axis for inputs of shape `(2, 1)`.", ""),
        ("It should not collapse to `(1,)`.", ""),
    ],
)
def test_a_right_value_is_read_from_later_in_a_wish(sentence, expected):
    report = read(f"{sentence}\n\n" + fenced(">>> import demo\n>>> demo.shape()\n(2,)"), "demo")
    assert (report.symptom.actual, report.symptom.expected) == ("(2,)", expected)


@pytest.mark.parametrize(("line", "expected"), [("demo.twice(1) == 2", "True"), ("demo.is_odd(2)", "")])
def test_where_a_comparison_is_wrongly_false_it_should_be_true(line, expected):
    report = read("This is not right.\n\n" + fenced(f"import demo\nprint({line})  # False"), "demo")
    assert (report.symptoms[0].actual, report.symptoms[0].expected) == ("False", expected)


def test_a_variable_that_a_notebook_command_sets_is_set_in_python():
    assert output_of(script("%env MODE=fast\nimport os\nprint(os.environ['MODE'])", None)) == "fast\n"


def test_the_last_result_of_a_session_is_not_a_name_to_import():
    (program,) = script(">>> import json5\n>>> frobnicate(1)\n2\n>>> _ + 1\n3").programs
    assert "from json5 import frobnicate" in with_imports(program, {"frobnicate": "json5"}).steps[0].code

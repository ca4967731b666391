import pytest

from reprobot.report.model import Obstacle
from tests.support.reports import code_of, fenced, output_of, read

CODE = "import numpy as np\n\nrow = np.arange(3)\nprint(row.sum())\n"
INDENTED = "".join(f"    {line}\n" for line in CODE.splitlines())


@pytest.mark.parametrize(
    "body",
    [
        f"```python\n{CODE}```",
        f"```shell\n{CODE}```",
        f"```\n{CODE}```",
        f"~~~ py\n{CODE}~~~",
        f"````python\n{CODE}````",
        f"```python\n{CODE}",
        f"```python\n{CODE.rstrip()}```",
        f"Like so: ```python\n{CODE}```",
        f"```python\n{INDENTED}```",
        f"```shell\npython\n{CODE}```",
        f"```shell\n```python\n{CODE}```\n```\n\n### Relevant log output\n\n_No response_",
        f"```shell\n{CODE}```\n```\n\n### Notes\n\nIt happens every time.",
        f"<details><summary>Code</summary>\n\n```python\n{CODE}```\n</details>",
        f"<pre>\n{CODE}</pre>",
        f"This is what I ran:\n\n{INDENTED}\nAny idea why?",
        f"This is what I ran:\n{CODE}Any idea why?",
        f"`{CODE.rstrip()}`",
        f"<!-- For example:\n```python\nimport numpy as np\nnp.zeros(1)\n```\n-->\n```python\n{CODE}```",
        f"```\n{CODE}\nOutput:\n3\n```",
        f"```\n{CODE}array([0, 1, 2])\n```",
        f'```\n{CODE}Traceback (most recent call last):\n  File "a.py", line 4, in <module>\n    f(1)\n'
        f"KeyError: 1\n```",
        "".join(f"> {line}\n" for line in f"```python\n{CODE}```".splitlines()),
        f"1. Run this:\n   ```python\n{INDENTED}   ```\n2. Look at the output.",
    ],
)
def test_code_is_found_however_it_is_set_off(body):
    assert code_of(read(f"# Sum is off\n\n{body}", "numpy")) == CODE


def test_a_doctest_prints_what_the_prompt_showed():
    session = """
        >>> from packaging.version import Version
        >>> def parts(text):
        ...     return Version(text).release
        ...
        >>> parts("1.2")
        (1, 2)
        >>> _ + (3,)
        (1, 2, 3)
        >>> print("é"); "a", 1
        é
        ('a', 1)
        """
    report = read(fenced(session, "pycon"), "packaging")
    assert output_of(report) == "(1, 2)\n(1, 2, 3)\né\n('a', 1)\n"
    assert report.symptom.actual == output_of(report).strip()


def test_an_ipython_transcript_runs_without_its_slips():
    session = """
        In [1]: from packaging.version import Version

        In [2]: Verison("1")
        NameError: name 'Verison' is not defined

        In [3]: for text in ["1.0", "2.0"]:
           ...:     print(Version(text).major)
           ...:
        1
        2

        In [4]: %time Version("3.0").major
        Out[4]: 3
        """
    assert output_of(read(fenced(session, ""), "packaging")) == "1\n2\n3\n"


def test_a_prompt_in_front_of_a_result_is_not_code():
    report = read(fenced("import numpy as np\nprint(np.ones(2))\n>>> [1. 1.]"), "numpy")
    assert report.symptom.actual == "[1. 1.]"
    assert "print(np.ones(2))" in code_of(report)


@pytest.mark.parametrize(
    ("code", "repair"),
    [
        ("import packaging\nprint(\u201cok\u201d)", "replaced smart quotes and non-breaking spaces"),
        ("import packaging\nif True:\n\u00a0\u00a0print('ok')", "replaced smart quotes and non-breaking spaces"),
        ("!pip install six\n%matplotlib inline\nimport packaging\nprint('ok')", "removed notebook commands"),
        ("import packaging`\nprint('ok')", "removed a stray backtick"),
        ("import packaging\nprint 'ok'", "turned print statements into calls"),
        ("import packaging\n    for _ in [0]:\n        print('ok')", "removed stray indentation"),
        ("import packaging\nprint('ok')  <--- this is wrong", "turned remarks into comments"),
        ("import packaging\nprint(os.fspath('ok'))", "added import os"),
    ],
)
def test_each_repair_makes_the_code_run_and_is_listed(code, repair):
    report = read(fenced(code), "packaging")
    assert (output_of(report), report.programs[0].repairs) == ("ok\n", (repair,))


def test_whole_code_is_left_exactly_as_it_is():
    code = (
        'import click\n\nTEXT = """\n$ pip install x\n>>> 1\nsome plain words here\n"""\nclick.echo("\u201cq\u201d")\n'
    )
    report = read(f"{fenced(code)}\nKeyError: 'q'", "click")
    assert (code_of(report), report.programs[0].repairs) == (code, ())


@pytest.mark.parametrize(
    ("package", "code", "statement"),
    [
        ("scipy", "print(linalg.det(np.eye(2)))", "from scipy import linalg"),
        ("numpy", "print(linalg.det(np.eye(2)))", "from numpy import linalg"),
        ("scikit-learn", "X, y = load_iris(return_X_y=True)", "from sklearn.datasets import load_iris"),
        ("scikit-learn", "sklearn.metrics.r2_score([1], [1])", "import sklearn.metrics"),
        ("torch", "print(F.relu(torch.ones(1)))", "import torch.nn.functional as F"),
        ("tensorflow", "layer = layers.Dense(1)", "from tensorflow.keras import layers"),
        ("keras", "layer = layers.Dense(1)", "from keras import layers"),
        ("sympy", "print(simplify(x + x))", "from sympy import simplify"),
        ("jinja2", "print(Template('a').render())", "from jinja2 import Template"),
        ("click", "print(click.style('a'))", "import click"),
        ("pillow", "print(Image.new('L', (1, 1)))", "from PIL import Image"),
        ("networkx", "print(nx.path_graph(2))", "import networkx as nx"),
        ("pandas", "print(pd.Timestamp(datetime(2020, 1, 1)))", "from datetime import datetime"),
    ],
)
def test_a_missing_import_is_the_one_that_this_package_s_users_mean(package, code, statement):
    assert statement in code_of(read(fenced(code), package)).splitlines()


def test_imports_are_added_after_the_variables_that_they_depend_on():
    code = code_of(read(fenced("import os\nos.environ['KERAS_BACKEND'] = 'jax'\nprint(keras.ops.ones(1))"), "keras"))
    assert code.index("KERAS_BACKEND") < code.index("import keras")


def test_imports_map_to_distributions_other_than_the_package():
    code = """
        # /// script
        # dependencies = ["rich>=13", "tensorflow==2.16.1", "evil @ https://example.test/e.whl"]
        # ///
        import imp, os, cv2, yaml
        import tensorflow as tf
        from sklearn import svm
        try:
            import cupy
        except ImportError:
            pass
        print(tf.ones(1))
        """
    report = read(fenced(code) + fenced("pip install -q tf-nightly h5py==3.10.0 -r more.txt", "bash"), "tensorflow")
    assert set(report.programs[0].requirements) == {
        "opencv-python-headless",
        "pyyaml",
        "scikit-learn",
        "rich>=13",
        "h5py",
    }
    assert (report.versions, report.pins) == (("2.16.1",), {"h5py": "3.10.0"})


def test_a_distribution_that_the_package_loads_on_demand_is_required():
    assert read(fenced("pd.DataFrame().to_excel('a.xlsx')"), "pandas").programs[0].requirements == ("openpyxl",)


@pytest.mark.parametrize(
    ("code", "obstacle"),
    [
        ("import numpy as np\nprint(np.dot(left, right))", Obstacle("undefined-names", ("left", "right"))),
        ("import numpy as np\nrows = ...\nprint(np.sum(rows))", Obstacle("undefined-names", ("rows",))),
        ("import numpy as np\npath = 'rows.npy'\nprint(np.load(path))", Obstacle("missing-file", ("rows.npy",))),
        ("import numpy as np\nfrom utils import rows\nnp.sum(rows)", Obstacle("missing-file", ("utils.py",))),
        ("import numpy as np\ndef main(rows):\n    print(np.sum(rows))", Obstacle("never-called", ("main",))),
        ("import numpy as np\nrow = np.ones((1, 2),\nprint(row)", Obstacle("syntax", ("row = np.ones((1, 2),",))),
        ("import numpy as np\nfor row in np.eye(2):\nprint(row)\nprint(1)", Obstacle("syntax", ("print(row)",))),
    ],
)
def test_code_that_cannot_run_says_what_is_missing(code, obstacle):
    report = read(fenced(code), "numpy")
    assert (report.code, report.obstacles) == ("incomplete", (obstacle,))


def test_a_file_that_the_code_writes_first_is_not_missing():
    assert read(fenced("import numpy as np\nnp.save('rows', [1])\nnp.load('rows.npy')"), "numpy").code == "runnable"


@pytest.mark.parametrize(
    ("code", "language"),
    [
        ('#include "core/graph.h"\nint main() {\n  return 0;\n}', "C++"),
        ("val graph = Graph()\nval session = Session(graph)", "Scala"),
        ("const model = await tf.loadGraphModel(url);\nconsole.log(model);", "JavaScript"),
    ],
)
def test_another_language_is_named(code, language):
    report = read(f"### Code to reproduce\n\n{fenced(code, 'shell')}", "tensorflow")
    assert (report.code, report.obstacles) == ("none", (Obstacle("language", (language,)),))


@pytest.mark.parametrize(
    "body",
    [
        "Sums are off (sometimes), see np.sum() for details.",
        "As a workaround:\n" + fenced("import numpy as np\nprint(np.add.reduce([1]))"),
        "The cause is here:\n" + fenced("def total(self):\n    return np.sum(self.rows)"),
        "### Versions\n" + fenced("import numpy; print(numpy.__version__)"),
        fenced("pip install numpy\npytest numpy/core", "shell"),
    ],
)
def test_what_is_not_a_reproducer_is_not_run(body):
    assert read(f"# Sums\n\n{body}", "numpy").obstacles == (Obstacle("no-code"),)


def test_type_parameters_are_read_whichever_python_does_the_reading():
    code = "import attrs\ntype Size = int\nclass Box[T]:\n    item: T\nprint(attrs.has(Box), Size)\n"
    assert code_of(read(fenced(code), "attrs")) == code


def test_an_await_at_the_top_level_runs():
    code = "import packaging\nasync def one():\n    return 1\nvalue = await one()\nprint(value)"
    assert output_of(read(fenced(code), "packaging")) == "1\n"


def test_a_string_keeps_its_non_breaking_spaces():
    assert "'a\u00a0b'" in code_of(read("#\u00a0Title\n" + fenced("import\u00a0click\nprint('a\u00a0b')"), "click"))

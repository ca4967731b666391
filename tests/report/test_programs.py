import pytest

from reprobot.report.model import Obstacle, Step
from tests.support.reports import code_of, fenced, output_of, read

GOOD = fenced("import numpy as np\nprint(np.ones(2))")
BAD = fenced("import numpy as np\nprint(np.ones(-2))")
ERROR = fenced("ValueError: negative dimensions are not allowed", "")


@pytest.mark.parametrize(
    "body",
    [
        f"This works:\n{GOOD}\nThis does not work:\n{BAD}",
        f"This fails:\n{BAD}\nwhile this is fine:\n{GOOD}",
        f"{GOOD}\nand\n{BAD}\n{ERROR}",
        f"### Background\n{GOOD}\n### Steps to reproduce\n{BAD}",
        f"{BAD}\n### Workaround\n{GOOD}",
        fenced('  File "a.py", line 2, in <module>\n    print(np.ones(-2))\nValueError: no', "") + GOOD + BAD,
    ],
)
def test_the_failing_variant_comes_first(body):
    code = code_of(read(body, "numpy"))
    assert "ones(-2)" in code
    assert "ones(2)" not in code


def test_each_candidate_keeps_its_own_exception():
    report = read(BAD + ERROR + fenced("import numpy as np\nnp.ones('a')") + fenced("TypeError: not a size"), "numpy")
    assert report.symptom.exception == "ValueError"
    assert [program.symptoms[0].exception for program in report.programs] == ["ValueError", "TypeError"]


def test_blocks_that_share_names_are_one_program():
    body = (
        fenced("import numpy as np\nrow = np.ones(2)") + "Then:\n" + fenced("row.resize(1)") + fenced("print(row[1])")
    )
    assert code_of(read(body + "IndexError: too far", "numpy")).split()[-2:] == ["row.resize(1)", "print(row[1])"]


def test_a_variant_borrows_the_setup_but_not_the_other_variant():
    body = fenced("import numpy as np\nrow = np.ones(2)") + "This works:\n" + fenced("print(row[0])")
    body += "but this fails:\n" + fenced("print(row[5])") + "IndexError: too far"
    assert code_of(read(body, "numpy")) == "import numpy as np\nrow = np.ones(2)\n\nprint(row[5])\n"


def test_the_setup_of_a_broken_reproducer_does_not_stand_in_for_it():
    report = read(fenced("import numpy as np\nrow = np.ones(2)") + "This fails:\n" + fenced("row.dot(other)"), "numpy")
    assert report.obstacles == (Obstacle("undefined-names", ("other",)),)


def test_a_script_that_reads_what_another_writes_is_a_second_process():
    body = fenced("import numpy as np\nnp.save('a.npy', [1])") + fenced("import numpy as np\nprint(np.load('a.npy'))")
    assert ["save" in step.code for step in read(body, "numpy").programs[0].steps] == [True, False]


@pytest.mark.parametrize(
    "body",
    [
        "`shapes.py`:\n"
        + fenced("import numpy\nSIDE = numpy.e")
        + "**run.py**\n"
        + fenced("import shapes\nprint(shapes.SIDE)"),
        fenced("# shapes.py\nimport numpy\nSIDE = numpy.e\n\n# run.py\nimport shapes\nprint(shapes.SIDE)"),
        fenced(
            "$ cat shapes.py\nimport numpy\nSIDE = numpy.e\n$ cat run.py\nimport shapes\nprint(shapes.SIDE)\n"
            "$ python run.py",
            "",
        ),
        fenced(
            "cat > shapes.py <<EOF\nimport numpy\nSIDE = numpy.e\nEOF\npython -c 'import shapes; print(shapes.SIDE)'",
            "sh",
        ),
    ],
)
def test_a_named_file_that_is_imported_is_a_module(body):
    program = read(body, "numpy").programs[0]
    assert (list(program.files), len(program.steps), program.requirements) == (["shapes.py"], 1, ())
    assert not program.obstacles


def test_a_data_file_in_the_report_is_provided():
    report = read("`rows.csv`:\n" + fenced("a,b\n1,2", "") + fenced("print(pd.read_csv('rows.csv'))"), "pandas")
    assert (report.code, report.programs[0].files) == ("runnable", {"rows.csv": "a,b\n1,2\n"})


def test_a_command_gives_the_script_its_name_and_arguments():
    code = "import click\nclick.echo(1)\n"
    report = read(fenced(code) + fenced("(env) $ python3 tool.py --size 3\n1", "console"), "click")
    assert report.programs[0].steps == (Step("python", code, "tool.py", ("--size", "3")),)


def test_a_command_that_sets_the_interpreter_up_runs_in_the_shell():
    body = fenced("import click\nclick.echo(1)") + fenced("$ PYTHONHASHSEED=1 python3.9 tool.py", "console")
    program = read(body, "click").programs[0]
    assert (program.steps, list(program.files)) == ((Step("shell", "PYTHONHASHSEED=1 python tool.py\n"),), ["tool.py"])


@pytest.mark.parametrize(("name", "kept"), [("click.py", ""), ("random.py", ""), ("../../up.py", "up.py")])
def test_a_file_name_cannot_shadow_a_module_or_leave_the_folder(name, kept):
    body = fenced("import click\nclick.echo(1)") + fenced(f"$ python {name}", "console")
    assert read(body, "click").programs[0].steps[0].name == kept


def test_tests_are_handed_to_pytest():
    program = read(fenced("import numpy as np\n\ndef test_sum():\n    assert np.sum([1]) == 2"), "numpy").programs[0]
    assert (program.steps[0].pytest, program.requirements, program.obstacles) == (True, ("pytest",), ())


def test_pytest_gets_its_options_and_its_configuration():
    body = "conftest.py:\n" + fenced("import pytest\n@pytest.fixture\ndef one():\n    return 1")
    body += "pytest.ini:\n" + fenced("[pytest]\naddopts = -q", "ini") + fenced("def test_one(one):\n    assert one")
    program = read(body + fenced("$ pytest -x test_one.py", "console"), "pytest").programs[0]
    assert [(step.name, step.arguments, step.pytest) for step in program.steps] == [("test_one.py", ("-x",), True)]
    assert (set(program.files), program.requirements) == ({"conftest.py", "pytest.ini"}, ())


def test_code_that_is_given_to_a_console_script_is_not_run():
    commands = (
        "$ python -m venv env && . env/bin/activate\n$ pip install black\n$ black --diff long.py\n"
        "error: cannot format long.py"
    )
    program = read(fenced("def f(a,): return missing") + fenced(commands, "console"), "black").programs[0]
    assert program.steps == (Step("shell", "black --diff long.py\n"),)
    assert (program.files, program.obstacles) == ({"long.py": "def f(a,): return missing\n"}, ())


def test_a_console_script_runs_after_the_script_that_writes_its_input():
    body = fenced("import tensorflow as tf\ntf.saved_model.save(tf.Module(), 'out')")
    steps = read(body + fenced("saved_model_cli show --dir out", "shell"), "tensorflow").programs[0].steps
    assert [step.kind for step in steps] == ["python", "shell"]


def test_everything_that_is_missing_is_listed():
    body = (
        "import numpy as np\n\ndef write(rows):\n    np.save('x.npy', rows)\n\n"
        "saved_model_cli run --dir out/ --inputs x=x.npy"
    )
    assert read(body, "tensorflow").obstacles == (
        Obstacle("never-called", ("write",)),
        Obstacle("missing-file", ("out/",)),
    )


@pytest.mark.parametrize("commands", ["export COLUMNS=20\npython tool.py", "COLUMNS=20 python tool.py"])
def test_a_variable_that_the_shell_sets_reaches_the_script(commands):
    body = fenced("import packaging, os\nprint(os.environ['COLUMNS'])") + fenced(commands, "sh")
    assert output_of(read(body, "packaging")) == "20\n"


def test_a_command_quoted_in_a_sentence_gives_the_arguments():
    report = read(fenced("import click\nclick.echo(1)") + "Then `python tool.py --help` shows nothing.", "click")
    assert report.programs[0].steps[0].arguments == ("--help",)


def test_a_script_for_a_new_process_runs_after_the_one_that_saves():
    saving, loading = (
        fenced("import numpy as np\nnp.save(f'{1}.npy', [1])"),
        fenced("import numpy as np\nnp.load(f'{1}.npy')"),
    )
    steps = read(f"{saving}In a new process this fails:\n{loading}", "numpy").programs[0].steps
    assert ["save" in step.code for step in steps] == [True, False]


def test_a_call_quoted_in_a_sentence_is_the_last_resort():
    assert code_of(read("`np.ones(-2)` raises a ValueError.", "numpy")) == "import numpy as np\nnp.ones(-2)\n"
    assert read("`np.ones(size)` raises a ValueError.", "numpy").code == "none"


def test_commands_that_write_their_own_test_file_can_run():
    commands = "echo 'def test_a(): assert 0' > test_a.py\npytest test_a.py"
    assert code_of(read(fenced(commands, "sh"), "pytest")) == commands.replace("pytest", "python -m pytest") + "\n"


@pytest.mark.parametrize(
    ("package", "module"), [("sheet-folder-py", "sheet_folder"), ("py-sheet-folder", "pysheetfolder")]
)
def test_a_module_that_is_named_like_the_package_is_its_own(package, module):
    (program,) = read(fenced(f"import {module}\n{module}.fold(3)"), package).programs
    assert program.requirements == ()


@pytest.mark.parametrize(("line", "is_drawn"), [("plt.show()", True), ("plt.plot([1], [2])", False)])
def test_figures_are_drawn_unless_another_line_is_known_to_fail(line, is_drawn):
    traceback = f'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    {line}\nKeyError: 1'
    code = fenced("import matplotlib.pyplot as plt\nplt.plot([1], [2])\nplt.show()")
    assert ("canvas.draw()" in code_of(read(code + fenced(traceback, ""), "matplotlib"))) == is_drawn


def test_a_comment_can_call_a_shape_wrong():
    code = fenced("import numpy as np\n# Gives the incorrect shape (2, 3)\nprint(np.ones((2, 3)).T)")
    assert read(code, "numpy").symptom.actual == "(2, 3)"


def test_a_package_of_mypy_is_not_taken_for_the_reporters_own_module():
    program = read(fenced("import attrs\nimport mypy_extensions\nattrs.fields(1)"), "attrs").programs[0]
    assert (program.obstacles, len(program.requirements)) == ((), 1)

"""Code that is a tool's input, and SQL."""

import pytest

from tests.support.reports import code_of, fenced, read

CODE = "def double(n: int) -> str:\n    return 2 * n"


def commands(report):
    return [program.steps[-1].code.strip() for program in report.programs]


@pytest.mark.parametrize(
    ("more", "command"),
    [
        ("- Mypy command-line flags: `--strict --python-version 3.12`", "mypy --strict --python-version 3.12 main.py"),
        ("- Mypy command-line flags: none", "mypy main.py"),
        ("- Mypy command-line flags: --strict is enough", "mypy --strict main.py"),
        ("- Mypy command-line flags: `--cache-dir '$(id); x'`", "mypy --cache-dir '$(id); x' main.py"),
        ("https://example.org/?flags=strict%2Cwarn-unreachable&gist=1", "mypy --strict --warn-unreachable main.py"),
        (fenced("/home/me/sums.py:2: error: Incompatible return value", ""), "mypy sums.py"),
        ("I ran `mypy --strict` on it.", "mypy --strict main.py"),
        (fenced("$ mypy --no-pretty own.py", "shell"), "mypy --no-pretty own.py"),
    ],
)
def test_code_goes_to_mypy_as_written_with_the_reporters_flags(more, command):
    report = read(f"**To Reproduce**\n\n{fenced(CODE)}\n{more}\n", "mypy")
    assert commands(report)[0] == command
    assert list(report.programs[0].files.values()) == [CODE + "\n"]


def test_a_settings_block_is_named_by_what_it_holds():
    report = read(f"{fenced(CODE)}\nFrom `mypy.ini`:\n\n" + fenced("[tool.mypy]\nstrict = true", "toml"), "mypy")
    assert sorted(report.programs[0].files) == ["main.py", "pyproject.toml"]


def test_an_error_in_a_comment_and_a_wish_for_none_are_the_wrong_and_the_right_output():
    report = read("# False positive on return\n\n" + fenced(f"{CODE}  # error: Bad return  [misc]"), "mypy")
    assert report.symptom.actual == "main.py:2: error: Bad return  [misc]"
    assert report.symptom.expected.startswith("Success")


def test_code_that_imports_the_tool_is_a_script():
    assert "api.run" in code_of(read(fenced("from mypy import api\nprint(api.run(['-c', '1']))"), "mypy"))


def test_ruff_checks_with_the_rule_in_the_title_and_also_formats():
    assert commands(read(f"# RET504 fires on a plain return\n\n{fenced(CODE)}", "ruff")) == [
        "ruff check --extend-select=RET504 main.py",
        "ruff format --quiet main.py\ncat main.py",
    ]


def test_for_black_later_blocks_of_code_are_its_output():
    before, after, wanted = (fenced(f"import os\nx = {value}") for value in ("( 1 )", "(1)", "1"))
    report = read(f"{before}\nBut it now gives:\n\n{after}\n**Expected behavior**\n\n{wanted}", "black")
    assert commands(report) == ["black --quiet file.py\ncat file.py"]
    assert (report.symptom.actual, report.symptom.expected) == ("import os\nx = (1)", "import os\nx = 1")


def test_sql_at_the_shells_prompt_runs_statement_by_statement_and_its_answer_is_the_symptom():
    session = "D .mode box\nD create table t (s text);\nD insert into t values ('a;b');\n"
    session += "D select s\n  from t;\n\u2502 a \u2502"
    report = read(fenced(session, ""), "duckdb")
    assert code_of(report).splitlines()[2:] == [
        "con.sql('create table t (s text);')",
        """con.sql("insert into t values ('a;b');")""",
        'print(con.sql(r"""select s',
        '  from t;"""))',
    ]
    assert report.symptom.actual == "\u2502 a \u2502"


def test_sql_runs_after_the_block_that_makes_its_table_and_an_error_is_its_symptom():
    blocks = [fenced("CREATE TABLE t AS SELECT 1 a;", "sql"), "Then:", fenced("SELECT b FROM t", "sql")]
    report = read("\n\n".join([*blocks, fenced("INTERNAL Error: Failed to bind column b", "")]), "duckdb")
    assert code_of(report).index("CREATE") < code_of(report).index("SELECT b")
    assert (report.symptom.kind, report.symptom.message) == ("exception", "Failed to bind column b")


def test_python_in_a_report_on_a_database_is_left_alone():
    code = "from duckdb import sql\nprint(sql('select 1'));"
    assert code_of(read(fenced(code, ""), "duckdb")).strip() == code

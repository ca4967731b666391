"""Whole reports, each read against the reading that everyday.txt gives for it."""

from pathlib import Path

import pytest

from reprobot.report.model import Symptom
from tests.support.reports import code_of, fenced, output_of, read, told

UNLESS_STATED = {"actual": "", "expected": "", "works": "", "step": "python", "files": "0"}


def cases():
    for case in Path(__file__).with_name("everyday.txt").read_text(encoding="utf-8").split("\n@@ ")[1:]:
        head, text = case.split("\n", 1)
        package, *facts = head.replace(r"\n", "\n").split(" | ")
        right = UNLESS_STATED | dict(fact.split(": ", 1) for fact in facts)
        yield pytest.param(package, text, right, id=f"{package} {text.splitlines()[0][2:]}")


def reading_of(report):
    symptom, program = report.symptom or Symptom(None), report.programs[0]
    return {
        "kind": symptom.kind,
        "exception": (symptom.exception or "").rpartition(".")[2],
        "actual": symptom.actual,
        "expected": symptom.expected,
        "fails": ",".join(report.versions),
        "works": ",".join(report.working_versions),
        "step": "pytest" if program.steps[-1].pytest else program.steps[-1].kind,
        "files": str(len(program.files)),
    }


@pytest.mark.parametrize(("package", "text", "right"), list(cases()))
def test_an_everyday_report_is_read_as_its_author_meant_it(package, text, right):
    report = read(text, package)
    code, reading = code_of(report), reading_of(report)
    assert {key: reading[key] for key in right if key in reading} == {
        key: value for key, value in right.items() if key not in ("has", "lacks")
    }
    assert right.get("has", "") in code
    assert "lacks" not in right or right["lacks"] not in code


@pytest.mark.parametrize(
    "line",
    ['f"{sizes["é"]}"', "f'{'\\n'.join(map(str, sizes))}'", 'f"{{{sizes["é"]:>{2}}}} and {f"{sizes}"}"'],
)
def test_the_f_strings_of_python_3_12_are_no_syntax_error(line):
    code = code_of(read(fenced(f"import numpy\nsizes = {{'é': 1}}\nlen({line})"), "numpy"))
    assert f"sys.displayhook(len({line}))" in code


def test_a_syntax_error_is_placed_on_its_own_line_and_not_on_an_f_string():
    report = read(fenced('import numpy\nprint(f"{numpy.info("e")}")\nprint(1 2)'), "numpy")
    assert report.obstacles[0].subjects == ("print(1 2)",)


@pytest.mark.parametrize("home", ["/home/user", "/Users/user", "C:/Users/user"])
def test_what_is_written_in_the_reporter_s_home_goes_to_the_working_folder(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = read(
        fenced(f"import json\npath = '{home}/runs/a.json'\nopen(path, 'w').write('7')\nprint(open(path).read())")
    )
    assert output_of(report) == "7\n"
    assert (tmp_path / "runs/a.json").exists()
    assert "used the working folder in place of the home folder" in report.programs[0].repairs


def test_a_home_path_that_is_only_text_is_left_alone():
    assert "/home/user/a" in code_of(read(fenced("import yarl\nprint(yarl.URL('/home/user/a'))"), "yarl"))


def test_a_line_that_is_meant_to_raise_does_not_stop_the_script():
    report = read(
        fenced("import math\nmath.sqrt(-1)  # ValueError, as expected\nprint(math.sqrt(-0.0))  # -0.0 (wrong)")
    )
    assert output_of(report) == "-0.0\n"
    assert told(report) == Symptom("wrong-output", actual="-0.0", expected="ValueError")


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("a.py:2: FutureWarning: sums will change", "warning"),
        ('Traceback (most recent call last):\n  File "a.py", line 2, in <module>', "exception"),
        ("", "crash"),
    ],
)
def test_what_is_shown_counts_for_more_than_the_word_crash_in_a_title(log, kind):
    text = "# Summing crashes\n\n" + fenced("import numpy\nnumpy.sum([])") + fenced(log, "")
    assert read(text, "numpy").symptom.kind == kind


def test_the_start_of_an_html_comment_in_inline_code_hides_nothing():
    report = read(f"It hangs on `<!--`:\n\n{fenced('import numpy; numpy.array([1])')}\nEven before `-->`.", "numpy")
    assert report.code == "runnable"


def test_a_later_version_in_the_prose_is_tried_too():
    assert read("Lists get it, and so did numpy 1.24.x. I'm on 1.26.4 now.", "numpy").versions == ("1.24", "1.26.4")


@pytest.mark.parametrize(
    ("words", "wish"), [("`KeyError`, as a isn't b.", "KeyError"), ("`KeyError` is not right.", "")]
)
def test_the_reason_for_an_expected_exception_does_not_negate_it(words, wish):
    text = f"## Expected\n\n{words}\n\n## Actual\n\nIt prints `1`.\n\n{fenced('import numpy; print(numpy.int8(1))')}"
    assert read(text, "numpy").symptom.expected == wish

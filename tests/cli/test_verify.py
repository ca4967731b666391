import json

import pytest

from tests.support.bugs import BAD, GOOD, SOURCES, release, report
from tests.support.index import project_files, wheel_files, zipped
from tests.support.repository import Repository

WRONG = {**SOURCES, "w": "def total(values):\n    return 12"}


@pytest.fixture
def checkout(tmp_path):
    repository = Repository(tmp_path / "checkout")
    repository.commit("Start", project_files("demo", "1.2.dev0", BAD) | {".gitignore": "wheel/demo.py"})

    def change(source):
        (repository.path / "wheel/demo/__init__.py").write_text(source)
        return ("--local", "checkout")

    return change


def test_a_checkout_is_judged_with_its_uncommitted_changes(empty_index, on_report, checkout):
    release(empty_index, "gb")
    done = [on_report("verify", report("1.1"), *checkout(source)) for source in (BAD, GOOD, "", "raise SystemExit")]
    assert [each.returncode for each in done] == [1, 0, 12, 12]
    assert done[1].stdout == "Fixed: checkout passes, and 1.1 shows the bug.\n"
    assert "fails differently (AttributeError" in done[2].stdout


def test_a_wheel_with_the_version_of_the_bad_release_is_judged_by_itself(empty_index, on_report, tmp_path):
    release(empty_index, "gb")
    (tmp_path / "demo-1.1-py3-none-any.whl").write_bytes(zipped(wheel_files("demo", "1.1", GOOD)))
    done = on_report("verify", report("1.1"), "--local", "demo-1.1-py3-none-any.whl", "--json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "fixed")


@pytest.mark.parametrize(("source", "code"), [(GOOD, 0), ("def total(values):\n    return 13", 12)])
def test_other_output_is_a_fix_only_if_a_release_before_the_bug_printed_it(
    empty_index, on_report, checkout, source, code
):
    release(empty_index, "gw", sources=WRONG)
    text = report("1.1", "12", more="That output is wrong.")
    assert on_report("verify", text, *checkout(source)).returncode == code


@pytest.mark.parametrize(
    ("text", "path", "code", "words"),
    [
        (report("1.0"), "checkout", 12, "must first be seen on a release. Not reproduced on 1.0"),
        ("It is broken.", "checkout", 12, "it has no code"),
        (report("1.0"), "checkout/wheel", 2, "is not a wheel, a virtual environment, or a folder with pyproject.toml"),
        (report("1.0"), "nowhere", 2, "does not exist"),
    ],
    ids=["not reproduced", "no code", "no project", "no path"],
)
def test_bad_input_gets_one_line_and_never_passes(empty_index, on_report, checkout, text, path, code, words):
    release(empty_index, "g")
    checkout(GOOD)
    done = on_report("verify", text, "--local", path)
    assert (done.returncode, done.stdout) == (code, "")
    assert words in done.stderr.splitlines()[-1]


def test_a_build_that_fails_cannot_tell(empty_index, on_report, checkout, tmp_path):
    release(empty_index, "gb")
    (tmp_path / "checkout/setup.py").write_text("raise ValueError('a typo')")
    done = on_report("verify", report("1.1"), *checkout(GOOD))
    assert (done.returncode, "does not build from source: ValueError: a typo" in done.stdout) == (12, True)


def test_a_pass_that_comes_of_another_python_is_no_fix(empty_index, on_report, checkout, tmp_path):
    only_on_3_11 = f"import sys\n{GOOD}if sys.version_info < (3, 12):\n    exec({BAD!r})"
    release(empty_index, "b", sources={"b": only_on_3_11})
    with (tmp_path / "checkout/pyproject.toml").open("a") as file:
        file.write('[project]\nrequires-python = ">=3.12"\n')
    done = on_report("verify", report("1.0"), *checkout(only_on_3_11))
    assert (done.returncode, "so does the bad release" in done.stderr) == (12, True)

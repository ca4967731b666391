import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.bugs import SCRIPT, release, report
from tests.support.index import Index

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def index(monkeypatch):
    with Index() as served:
        served.point_at(monkeypatch)
        release(served, "gbg")
        yield served


@pytest.fixture
def reprobot(tmp_path, any_sandbox):
    (tmp_path / "report.md").write_text(report("1.1"))
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "empty.md").write_text(" \n")

    def run(*words, stdin=""):
        command = [sys.executable, "-m", "reprobot", *words[:1], "--sandbox", any_sandbox.name, *words[1:]]
        return subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, text=True)

    return run


def answer(done):
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    return found["status"], found["last_good"], found["first_bad"], found["first_fixed"]


def test_results_go_to_stdout_and_progress_to_stderr(index, reprobot):
    done = reprobot("run", "-", "--package", "demo", "--json", stdin=report("1.1"))
    assert answer(done) == ("reproduced", "1.0", "1.1", "1.2")
    assert "1.1 on Python 3.11: reproduces" in done.stderr


def test_a_bare_script_is_bisected_by_the_way_it_fails(index, reprobot):
    done = reprobot("bisect", "script.py", "--package", "demo", "1.0..1.1", "--json")
    assert answer(done) == ("reproduced", "1.0", "1.1", None)


def test_a_script_replaces_the_reports_code_and_keeps_its_symptom(index, reprobot, tmp_path):
    (tmp_path / "words.md").write_text("# It fails\n\nValueError: the running total overflowed its buffer\n")
    without = reprobot("run", "words.md", "--package", "demo", "--markdown")
    assert (without.returncode, without.stdout.splitlines()[0]) == (
        0,
        "**Cannot run this report yet: it has no code.**",
    )
    done = reprobot("run", "words.md", "--package", "demo", "--script", "script.py", "--reported", "1.1", "--json")
    assert answer(done) == ("reproduced", "1.0", "1.1", "1.2")


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("report.md --timeout soon", 2, "'soon' is not a whole number"),
        ("report.md --with ./evil", 2, "URLs and paths are refused"),
        ("report.md --python 3.99", 2, "Python 3.99 cannot be had"),
        ("missing.md", 3, "missing.md"),
        ("empty.md", 4, "empty"),
        ("report.md --package nothing", 5, "nothing"),
        ("report.md --package demo --versions 7.0", 6, "no version 7.0"),
        ("report.md --settings missing.yml", 10, "missing.yml"),
    ],
)
def test_bad_input_gets_one_sentence_and_its_own_exit_code(index, reprobot, words, code, cause):
    done = reprobot("run", *words.split())
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in line


def test_an_unreachable_index_is_an_error_and_not_a_table(reprobot, monkeypatch, dead_port):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{dead_port}/simple/")
    done = reprobot("run", "report.md", "--package", "demo")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (7, "", 1)


def test_a_sandbox_that_is_not_there_is_an_error(index, reprobot, monkeypatch, dead_port):
    monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{dead_port}")
    done = reprobot("run", "report.md", "--package", "demo", "--sandbox", "docker")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (8, "", 1)


def test_the_light_example_on_real_releases(reprobot, sandbox):
    done = reprobot("run", str(EXAMPLES / "light.md"), "--sandbox", sandbox.name, "--json")
    assert answer(done) == ("reproduced", "2.1.3", "2.1.4", "2.1.5")


def test_a_script_on_standard_input_is_run_as_a_file_is(index, reprobot):
    done = reprobot("run", "-", "--package", "demo", "--reported", "1.1", "--json", stdin=SCRIPT)
    assert answer(done) == ("reproduced", "1.0", "1.1", "1.2")


def test_the_version_is_the_changelogs_newest():
    # Without site-packages there is no installed metadata, as in the Action.
    printed = subprocess.check_output(
        [sys.executable, "-S", "-m", "reprobot", "--version"], text=True, cwd=EXAMPLES.parent / "src"
    )
    assert printed.split() == ["reprobot", (EXAMPLES.parent / "CHANGELOG.md").read_text().split("\n## ")[1].split()[0]]


def test_env_sets_a_variable_for_the_script(index, reprobot, tmp_path):
    script = "import os, demo\nif os.environ.get('MODE') == 'a=b c':\n    demo.total([1])\n"
    (tmp_path / "report.md").write_text(report("1.1", script=script))
    common = ("run", "report.md", "--package", "demo", "--versions", "1.1", "--json")
    statuses = [json.loads(reprobot(*common, *more).stdout)["status"] for more in ((), ("--env", "MODE=a=b c"))]
    assert [status == "reproduced" for status in statuses] == [False, True]

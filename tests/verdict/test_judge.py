"""Real runs of a script against several versions of a made-up module, `lib`, judged by the first."""

import tempfile
from pathlib import Path

import pytest

from reprobot.cache import store
from reprobot.environment.jobs import steps
from reprobot.report.model import Program, Step, Symptom
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.judge import judge
from reprobot.verdict.matching import match
from reprobot.verdict.oracle import confirmed_oracle, unconfirmed_oracle
from reprobot.verdict.script import Script
from tests.support.jobs import python_job

MESSAGE = "Cannot open group (key is taken)"
ERROR = Symptom("exception", "ValueError", MESSAGE)
CRASH = Symptom("crash", signal="SIGSEGV")
WARNING = Symptom("warning", "UserWarning", "the index is being rebuilt from scratch")
WRONG = Symptom("wrong-output", actual="[1, 1]", expected="[1, 2]")
PRINT = "print(lib.work())"
FAILS = f"raise ValueError({MESSAGE!r})"
SEGFAULT = "__import__('ctypes').string_at(0)"
ABORT = "print('F op.cc:9] Check failed: rank == 2', file=__import__('sys').stderr); __import__('os').abort()"


@pytest.fixture
def runs(any_sandbox, python_prefix):
    """A plain and a traced run of the script, where `lib.work` has this body."""

    def run(script, body):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "lib.py").write_text("" if body is None else f"def work(*arguments):\n    {body}\n")
            store.make_readable(Path(folder))
            files, commands = steps(script.program)
            fields = {"files": files, "commands": commands, "variables": {"PYTHONPATH": "/opt/site"}}
            jobs = (
                python_job(python_prefix, mounts={"/opt/site": Path(folder)}, is_traced=is_traced, **fields)
                for is_traced in (False, True)
            )
            return [Evidence(any_sandbox.run(job), script) for job in jobs]

    return run


def script_of(code):
    return Script(Program((Step("python", f"import lib, os, sys, time\n{code}\n"),)))


@pytest.fixture
def outcomes(runs):
    """Confirms the symptom with the first body, and judges the others."""

    def judged(symptom, code, bad, *others):
        script = script_of(code)
        first = runs(script, bad)
        found = next(filter(None, (match(symptom, run, first) for run in first)))
        oracle = confirmed_oracle(found, [run for run in first if match(symptom, run, first)])
        assert judge(oracle, *first).outcome == "reproduces"
        return [judge(oracle, *runs(script, body)).outcome for body in others]

    return judged


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return 1", "passes"),
        (f"__import__('warnings').warn({MESSAGE!r})", "passes"),
        ("raise OSError('Cannot atomically open table (key is taken)')", "reproduces"),
        ("raise ValueError('The rank must be two')", "other-failure"),
        (None, "other-failure"),
        (SEGFAULT, "other-failure"),
        ("__import__('threading').Thread(target=lambda: 1 / 0).start()", "other-failure"),
        ("raise OSError('<urlopen error Temporary failure in name resolution>')", "untestable"),
        ("raise AssertionError('Torch not compiled with CUDA enabled')", "untestable"),
        ("import extra", "untestable"),
        ("from typing import FromTheFuture", "untestable"),
    ],
)
def test_a_run_is_compared_with_the_exception_that_was_confirmed(outcomes, body, outcome):
    assert outcomes(ERROR, PRINT, FAILS, body) == [outcome]


def test_a_run_that_ends_before_the_place_is_no_pass(outcomes):
    assert outcomes(ERROR, "lib.work(0)\nlib.work()", f"if not arguments: {FAILS}", "exit(0)") == ["untestable"]


@pytest.mark.parametrize("handler", ["pass", "print('oh no')", "print(error)"])
def test_an_exception_that_the_script_catches_is_seen_whatever_it_prints(outcomes, handler):
    code = f"try:\n    lib.work()\nexcept Exception as error:\n    {handler}"
    assert outcomes(ERROR, code, FAILS, "return 1", "1 / 0", None) == ["passes", "other-failure", "other-failure"]


def test_an_exception_that_the_script_is_ready_for_is_nothing_new(outcomes):
    code = f"{PRINT}\ntry:\n    int('x')\nexcept ValueError:\n    pass"
    assert outcomes(ERROR, code, FAILS, "return 1") == ["passes"]


@pytest.mark.parametrize(
    "code",
    [
        "if lib.work() != 2:\n    print('bad')\n    raise ValueError({!r})",
        "def check():\n    if lib.work() == 2:\n        return\n    raise ValueError({!r})\ncheck()",
        "class Spy:\n    def __len__(self):\n        raise ValueError({!r})\nlib.work(Spy())",
    ],
)
def test_a_good_build_need_not_reach_the_scripts_own_raise(outcomes, code):
    assert outcomes(ERROR, code.format(MESSAGE), "return len(*arguments or [()])", "return 2") == ["passes"]


def test_the_class_that_the_script_catches_may_be_the_fix(outcomes):
    code = "try:\n    lib.work()\nexcept KeyError:\n    pass"
    assert outcomes(ERROR, code, FAILS, "raise KeyError(1)", "1 / 0") == ["passes", "other-failure"]


def test_a_stock_message_from_another_line_is_another_failure(outcomes):
    symptom, code = Symptom("exception", "IndexError"), "lib.work(1)\nlib.work(2)"
    assert outcomes(symptom, code, "[0, 1][arguments[0]]", "[0][arguments[0]]") == ["other-failure"]


def test_the_same_line_dying_in_other_words_is_the_same_crash(outcomes):
    bodies = (ABORT, "raise ValueError('size must be positive')", "return 1")
    assert outcomes(CRASH, PRINT, SEGFAULT, *bodies) == ["reproduces", "other-failure", "passes"]
    assert outcomes(CRASH, PRINT, ABORT, SEGFAULT) == ["reproduces"]


def test_a_warning_is_gone_only_if_nothing_like_it_is_left(outcomes):
    warn = "__import__('warnings').warn({!r})".format
    bodies = (warn("something else is going on"), warn("the index is being rebuilt, which is slow"))
    assert outcomes(WARNING, PRINT, warn(WARNING.message), *bodies) == ["passes", "other-failure"]


def test_a_third_value_is_never_a_pass(outcomes):
    bodies = ("return [1, 2]", "return [9, 9]", "print('loading'); return [1, 1]")
    assert outcomes(WRONG, PRINT, "return [1, 1]", *bodies) == ["passes", "unjudged", "reproduces"]


def test_the_expected_value_counts_only_where_the_wrong_one_stood(outcomes):
    code = f"print([1, 2])\n{PRINT}"
    assert outcomes(WRONG, code, "return [1, 1]", "return [9, 9]", "return [1, 2]") == ["unjudged", "passes"]


def test_a_change_in_a_line_that_was_right_is_no_fix(outcomes):
    symptom = Symptom("wrong-output", actual="mean 7\nkind: a", expected="mean 5\nkind: a")
    code = "print('mean', lib.work()[0])\nprint('kind:', lib.work()[1])"
    assert outcomes(symptom, code, "return 7, 'a'", "return 7, 'b'", "return 5, 'b'") == ["reproduces", "passes"]


def test_spelling_counts_where_it_is_all_that_the_report_is_about(outcomes):
    symptom = Symptom("wrong-output", actual="np.int64(3)", expected="3")
    assert outcomes(symptom, PRINT, "return 'np.int64(3)'", "return 3") == ["passes"]


@pytest.mark.parametrize(
    ("noise", "reported"),
    [
        ("time.strftime('%Y-%m-%d %H:%M:%S')", "2020-02-03 04:05:06"),
        ("time.time()", "1580702706.25"),
        ("object()", "<object object at 0x7f1234567890>"),
        ("'took', time.perf_counter()", "took 0.25"),
        ("set('abcdef')", "{'f', 'e', 'd', 'c', 'b', 'a'}"),
        ("sys.version.split()[0]", "3.7.1"),
    ],
)
def test_noise_on_the_wrong_line_changes_nothing(outcomes, noise, reported):
    symptom = Symptom("wrong-output", actual=f"{reported} [1, 1]", expected=f"{reported} [1, 2]")
    code = f"print({noise}, lib.work())"
    assert outcomes(symptom, code, "return [1, 1]", "return [1, 1]", "return [1, 3]") == ["reproduces", "unjudged"]


def test_a_missing_exception_passes_only_with_that_class(outcomes):
    symptom = Symptom("missing-exception", expected="KeyError")
    bodies = ("raise KeyError(1)", "raise TypeError(1)", "return 2", None)
    assert outcomes(symptom, PRINT, "return 1", *bodies) == ["passes", "other-failure", "reproduces", "other-failure"]


def test_an_exit_code_is_told_from_an_exception_and_from_a_skip(outcomes):
    symptom, bodies = Symptom("exit-code", exit_code=1), ("return 0", "return 2", "1 / 0", "return 125")
    found = outcomes(symptom, "sys.exit(lib.work())", "return 1", *bodies)
    assert found == ["passes", "other-failure", "other-failure", "untestable"]


def test_text_to_look_for_is_not_found_in_echoed_source(outcomes):
    code = "print('BUG' if lib.work() else 'fine')"
    assert outcomes(Symptom("text", message="BUG"), code, "return 1", "return 0", FAILS) == ["passes", "other-failure"]


def test_a_plain_run_has_the_last_word(outcomes):
    only_plain, only_traced = (f"if {no}__import__('sys').gettrace(): {FAILS}" for no in ("not ", ""))
    code = f"for _ in range(1):\n    {PRINT}"
    assert outcomes(ERROR, code, only_plain, only_plain, only_traced) == ["reproduces", "passes"]


@pytest.mark.parametrize(
    ("symptom", "code", "body", "outcome"),
    [
        (ERROR, PRINT, "return 1", "passes"),
        (ERROR, f"for line in sys.stdin:\n    {PRINT}", "return 1", "untestable"),
        (Symptom("hang", source="phrase"), PRINT, "return 1", "unjudged"),
        (Symptom("exception", source="phrase"), PRINT, FAILS, "other-failure"),
        (WRONG, PRINT, "return [1, 2]", "passes"),
        (WRONG, PRINT, "return [9, 9]", "unjudged"),
        (Symptom("missing-output", expected="[1, 2]"), f"print([1, 2])\n{PRINT}", "return [1, 1]", "unjudged"),
        (ERROR, "open('data/train.csv')", "", "untestable"),
        (None, PRINT, "return 7", "unjudged"),
    ],
)
def test_with_nothing_confirmed_a_pass_needs_a_symptom_that_the_report_shows(runs, symptom, code, body, outcome):
    seen = runs(script_of(code), body or "pass")
    assert judge(unconfirmed_oracle(symptom, seen), *seen).outcome == outcome

import pytest
from msgspec.structs import replace
from reprobot.verdict.criteria import Criteria, signature_of

from reprobot.report.model import Program, Step, Symptom
from reprobot.sandbox.model import Raised, Run, StepRun
from reprobot.verdict.judge import judge


def criteria(symptom=None, code="work()\nmore()", **rest):
    return Criteria(Program((Step("python", code),)), symptom, **rest)


def confirmed(base, run):
    assert judge(run, base).outcome == "reproduces"
    return replace(base, signature=signature_of(run, base))


def clean(stdout="", stderr="", **rest):
    return Run((StepRun(stdout=stdout, stderr=stderr, **rest),))


def raises(exception, message="", line="work()", **rest):
    return Run((StepRun(exit_code=1, raised=Raised(exception, message, ("Exception",)), line=line, **rest),))


def dies(signal, stderr="", line="work()"):
    return Run((StepRun(exit_code=None, signal=signal, stderr=stderr, line=line),))


def ends_at(limit, line="work()"):
    return Run((StepRun(exit_code=None, line=line, seconds=9),), limit)


ERROR = Symptom("exception", "lib.ShapeError", "Cannot open group (key is taken)")
CRASH = Symptom("crash", signal="SIGSEGV")
CHECK = Symptom("crash", signal="SIGABRT", message="F lib/shape.cc:45] Check failed: size >= 0 (-1 vs. 0)")
WARNING = Symptom("warning", "UserWarning", "the index is being rebuilt from scratch")
WRONG = Symptom("wrong-output", actual="[1, 1]", expected="[1, 2]")


@pytest.mark.parametrize(
    ("symptom", "run", "outcome"),
    [
        (ERROR, raises("ShapeError", ERROR.message), "reproduces"),
        (ERROR, raises("OSError", "Cannot atomically open table (key is taken)"), "reproduces"),
        (ERROR, raises("ShapeError", "The rank must be two"), "other-failure"),
        (ERROR, raises("AttributeError", "module 'lib' has no attribute 'work'"), "other-failure"),
        (ERROR, dies("SIGSEGV"), "other-failure"),
        (ERROR, clean(stderr=f"a.py:1: FutureWarning: {ERROR.message}"), "passes"),
        (ERROR, raises("URLError", "<urlopen error Temporary failure in name resolution>"), "untestable"),
        (ERROR, raises("AssertionError", "Torch not compiled with CUDA enabled"), "untestable"),
        (ERROR, raises("ModuleNotFoundError", "No module named 'extra'"), "untestable"),
        (ERROR, ends_at("time"), "untestable"),
        (Symptom("exception", "KeyError"), raises("KeyError", "'a'"), "reproduces"),
        (Symptom("exception", "KeyError"), raises("TypeError", "'a'"), "other-failure"),
        (Symptom("exception"), raises("TypeError", "anything at all"), "other-failure"),
        (CRASH, dies("SIGSEGV"), "reproduces"),
        (CRASH, dies("SIGABRT", "free(): invalid pointer"), "reproduces"),
        (CRASH, dies("SIGABRT", "F a.cc:1] Check failed: rank == 2"), "other-failure"),
        (CRASH, dies("SIGILL"), "other-failure"),
        (CRASH, ends_at("memory"), "untestable"),
        (CRASH, ends_at("processes"), "untestable"),
        (CRASH, ends_at("disk"), "untestable"),
        (
            CHECK,
            dies("SIGABRT", "2020-01-01 00:00:00.0: F x/shape.cc:99] Check failed: size >= 0 (-7 vs. 0)"),
            "reproduces",
        ),
        (CHECK, dies("SIGABRT", "F x/op.cc:9] Check failed: IsAligned() pointer"), "other-failure"),
        (CHECK, dies("SIGSEGV"), "other-failure"),
        (WARNING, clean(stderr=f"/opt/lib.py:3: UserWarning: {WARNING.message}"), "reproduces"),
        (WARNING, clean(stderr="UserWarning: something else is going on"), "passes"),
        (WARNING, clean(truncated=True), "untestable"),
        (WARNING, raises("ValueError", WARNING.message, stderr=f"ValueError: {WARNING.message}"), "other-failure"),
        (WRONG, clean("[1, 1]\n"), "reproduces"),
        (WRONG, clean("[1, 2]\n"), "passes"),
        (WRONG, clean("[1, 2]\n[1, 1]\n"), "reproduces"),
        (WRONG, clean(""), "unjudged"),
        (WRONG, clean("[9, 9]\n"), "other-failure"),
        (WRONG, raises("AssertionError", line="assert torch.cuda.is_available()"), "untestable"),
        (WRONG, raises("AssertionError", line="assert lib.__version__ == '1.0'"), "other-failure"),
        (Symptom("wrong-output", actual="False", expected="True"), clean("eager: False\nTrue\n"), "unjudged"),
        (
            Symptom("wrong-output", actual="0", expected="ValueError: no rows"),
            raises("ValueError", "no rows"),
            "passes",
        ),
        (WARNING, clean(stderr="UserWarning: the index is being rebuilt, which is slow"), "other-failure"),
        (Symptom("hang"), ends_at("time", line="import lib"), "untestable"),
        (WRONG, raises("AssertionError", line="assert got == [1, 2]"), "reproduces"),
        (WRONG, raises("AssertionError", line="work()"), "other-failure"),
        (Symptom("wrong-output", expected="[1, 2]"), clean("[1, 1]\n"), "unjudged"),
        (Symptom("wrong-output", expected="[1, 2]"), clean("[1, 2]\n[1, 1]\n"), "unjudged"),
        (Symptom("hang"), ends_at("time"), "reproduces"),
        (Symptom("hang"), clean(), "passes"),
        (None, clean("7\n"), "unjudged"),
        (None, raises("ValueError", "bad"), "other-failure"),
    ],
)
def test_a_run_is_judged_against_the_report(symptom, run, outcome):
    assert judge(run, criteria(symptom)).outcome == outcome


def test_the_detail_quotes_the_message_word_for_word():
    run = raises("lib.OldError", "`fast` is deprecated in 3.0\nUse `quick`.")
    assert judge(run, criteria(ERROR)).detail == "OldError: `fast` is deprecated in 3.0"


def test_a_bare_class_takes_its_message_from_the_confirming_run():
    known = confirmed(criteria(Symptom("exception", "TypeError")), raises("TypeError", "sizes must be whole numbers"))
    assert judge(raises("TypeError", "sizes must be whole numbers"), known).outcome == "reproduces"
    assert judge(raises("TypeError", "work() takes no arguments"), known).outcome == "other-failure"


def test_a_bare_class_is_too_little_on_a_build_that_the_reporter_did_not_name():
    strict = criteria(Symptom("exception", "TypeError"), strict=True)
    assert judge(raises("TypeError", "work() takes no arguments"), strict).outcome == "other-failure"


def test_another_assertion_is_another_failure():
    known = confirmed(criteria(Symptom("exception", "AssertionError")), raises("AssertionError", line="assert a"))
    assert judge(raises("AssertionError", line="assert b"), known).outcome == "other-failure"


def test_a_caught_exception_is_judged_by_what_is_printed():
    catching = criteria(ERROR, "try:\n    work()\nexcept Exception as error:\n    print('Error:', error)")
    known = confirmed(catching, clean(f"Error: {ERROR.message}\n"))
    assert judge(clean("Error: module 'lib' has no attribute 'work'\n"), known).outcome == "other-failure"
    assert judge(clean("run() got an unexpected keyword argument 'fast'\n"), known).outcome == "other-failure"
    assert judge(clean("the rank must be two\n"), known).outcome == "other-failure"
    assert judge(clean("<urlopen error Name or service not known>\n"), catching).outcome == "untestable"
    assert judge(clean("No error raised\n"), known).outcome == "passes"


def test_a_stock_message_from_another_line_is_another_failure():
    known = confirmed(criteria(Symptom("exception", "IndexError")), raises("IndexError", "list index out of range"))
    assert judge(raises("IndexError", "list index out of range", line="more()"), known).outcome == "other-failure"


def test_a_build_that_the_reporter_did_not_name_may_just_be_broken_or_too_old():
    assert judge(dies("SIGSEGV", line="import lib"), criteria(CRASH, strict=True)).outcome == "other-failure"
    missing = Symptom("exception", "AttributeError", "module 'lib' has no attribute 'work'")
    assert judge(raises("AttributeError", missing.message), criteria(missing, strict=True)).outcome == "other-failure"


def test_a_missing_input_file_is_not_the_reported_missing_file():
    message = "[Errno 2] No such file or directory: 'data/train.csv'"
    reads = criteria(Symptom("exception", "FileNotFoundError", message), "load('data/train.csv')")
    writes_first = criteria(reads.symptom, "path = 'data/train.csv'\nsave(path)\nload(path)")
    assert judge(raises("FileNotFoundError", message), reads).outcome == "untestable"
    assert judge(raises("FileNotFoundError", message), writes_first).outcome == "reproduces"


def test_a_crash_that_became_an_exception_is_marked_as_that():
    known = confirmed(criteria(CRASH), dies("SIGSEGV"))
    assert judge(raises("ValueError", "size must be positive"), known).good_side == "exception"
    assert judge(raises("ValueError", "size must be positive", line="more()"), known).good_side is None
    assert judge(raises("AttributeError", "module 'lib' has no attribute 'work'"), known).good_side is None
    assert judge(raises("TypeError", "work() takes 1 positional argument"), known).good_side is None


def test_wrong_output_that_goes_away_is_right_only_if_the_expected_output_shows():
    known = confirmed(criteria(WRONG), clean("[1, 1]\n"))
    assert judge(clean("[1, 2]\n"), known).good_side == "right"
    assert judge(clean("1 and 2\n"), known).good_side == "different"


def test_a_value_that_the_working_variant_prints_too_must_be_there_as_often():
    known = confirmed(criteria(Symptom("wrong-output", actual="True")), clean("True\nTrue\n"))
    assert judge(clean("True\nFalse\n"), known).outcome == "passes"


def test_a_printed_version_is_not_part_of_the_wrong_output():
    telling = criteria(Symptom("wrong-output", actual="lib 1.2.0\n[1, 1]"), "print('lib', lib.__version__)\nwork()")
    known = confirmed(telling, clean("lib 1.2.0\n[1, 1]\n"))
    assert judge(clean("lib 1.3.0\n[1, 1]\n"), known).outcome == "reproduces"


def test_a_change_in_a_line_that_was_right_is_not_a_fix():
    symptom = Symptom("wrong-output", actual="mean 7\nkind: object", expected="mean 5\nkind: object")
    known = confirmed(criteria(symptom), clean("mean 7\nkind: object\n"))
    assert judge(clean("mean 7\nkind: str\n"), known).outcome == "reproduces"
    assert judge(clean("mean 5\nkind: str\n"), known).outcome == "passes"


def test_what_a_snippet_prints_to_stderr_is_output_and_log_lines_are_not():
    printing = criteria(Symptom("wrong-output", actual="2\n1.5"), "tf.print(work())")
    assert judge(clean(stderr="2\n2020-01-01 00:00:00.1: I lib/a.cc:9] ready\n1.5\n"), printing).outcome == "reproduces"


def test_expected_text_overrides_the_symptom_and_is_not_found_in_echoed_source():
    line = "print('BUG' if work() else 'fine')"
    expecting = criteria(ERROR, line, expect="BUG")
    assert judge(clean("BUG\n"), expecting).outcome == "reproduces"
    assert judge(clean("fine\n"), expecting).outcome == "passes"
    assert judge(raises("ShapeError", ERROR.message, stderr=f"    {line}\n"), expecting).outcome == "other-failure"

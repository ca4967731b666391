import pytest

from reprobot.report.model import Symptom
from tests.support.reports import fenced, read, told

CODE = fenced("import tensorflow as tf\nprint(tf.fold(3))")
NOISE = "2024-01-01 10:00:00.1: E xla/cuda_dnn.cc:9] Unable to register cuDNN factory: already registered\n"
FRAMES = 'Traceback (most recent call last):\n  File "a.py", line 2, in <module>\n    print(tf.fold(3))\n'
LINE = "print(tf.fold(3))"


def symptom(text, title="Folding", code=CODE):
    return told(read(f"# {title}\n\n{code}\n{text}", "tensorflow"))


@pytest.mark.parametrize(
    ("log", "name", "message", "line"),
    [
        (f"{NOISE}{FRAMES}KeyError: 3\n{NOISE}", "KeyError", "3", LINE),
        (
            f"{FRAMES}pkg.errors.Refused: no way\n\nProcess finished with exit code 1",
            "pkg.errors.Refused",
            "no way",
            LINE,
        ),
        (
            f"{FRAMES}ValueError: in user code:\n\n    TypeError: inner",
            "ValueError",
            "in user code:\n\n    TypeError: inner",
            LINE,
        ),
        (
            f"{FRAMES}KeyError: 3\n\nDuring handling of the above exception, another exception occurred:\n\n"
            f"{FRAMES}OSError: no",
            "OSError",
            "no",
            LINE,
        ),
        (
            "KeyError   Traceback (most recent call last)\nCell In[1], line 2\n----> 2 print(tf.fold(3))\n\n"
            "KeyError: 3",
            "KeyError",
            "3",
            LINE,
        ),
        (
            "=== FAILURES ===\n>       print(tf.fold(3))\nE       KeyError: 3\n\ntest_a.py:2: KeyError",
            "KeyError",
            "3",
            LINE,
        ),
        (
            "=== FAILURES ===\n>       assert 1 == 2\nE       assert 1 == 2\n\ntest_a.py:2: AssertionError",
            "AssertionError",
            "assert 1 == 2",
            "",
        ),
        (f"{FRAMES}StopIteration", "StopIteration", "", LINE),
        ("Error:too many folds for one sheet", None, "too many folds for one sheet", ""),
    ],
)
def test_the_final_exception_is_read_from_a_log(log, name, message, line):
    assert symptom(fenced(log, "")) == Symptom("exception", name, message, line=line)


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("It raises `KeyError: 'three'` every time.", "KeyError", "'three'"),
        ("It should raise a ValueError, but I get an IndexError.", "IndexError", ""),
        ("KeyError: 3\n\nWhat can I do about that?", "KeyError", "3"),
        ('It stops with the message "too many folds for one sheet".', None, "too many folds for one sheet"),
    ],
)
def test_an_exception_is_read_from_a_sentence(text, name, message):
    assert symptom(text) == Symptom("exception", name, message)


def test_an_exception_is_read_from_a_comment():
    assert symptom("", code=fenced("tf.fold(3)  # KeyError: 3")) == Symptom("exception", "KeyError", "3")


@pytest.mark.parametrize("text", ["It does not raise ValueError.", "### Expected behavior\n\nValueError: too many"])
def test_an_exception_that_is_wished_for_is_a_missing_one(text):
    assert symptom(text) == Symptom("missing-exception", expected="ValueError")


@pytest.mark.parametrize("text", ["No segfault.", "It should not raise a ValueError.", "### Expected\n\nNo ValueError"])
def test_what_is_denied_is_not_the_symptom(text):
    assert symptom(text) is None


def test_every_reading_is_offered_with_its_source_and_a_phrase_comes_after_a_value():
    report = read(f"# It hangs\n\n{CODE}\nExpected: 6\nActual: 7\n\nLater we get a KeyError.", "tensorflow")
    assert [(each.kind, each.source) for each in report.symptoms] == [
        ("wrong-output", "literal"),
        ("hang", "phrase"),
        ("exception", "phrase"),
        ("missing-output", "literal"),
    ]


def test_an_assertion_of_the_reporter_s_own_is_the_symptom():
    assert symptom("", code=fenced("assert tf.fold(3) == 6")) == Symptom("exception", "AssertionError")


@pytest.mark.parametrize(
    ("text", "signal", "message"),
    [
        (fenced(f"{NOISE}Segmentation fault (core dumped)", ""), "SIGSEGV", ""),
        (
            fenced("F core/fold.cc:7] Check failed: n < 3\nAborted", ""),
            "SIGABRT",
            "F core/fold.cc:7] Check failed: n < 3",
        ),
        (fenced("Floating point exception (core dumped)", ""), "SIGFPE", ""),
        ("The interpreter segfaults.", "SIGSEGV", ""),
        ("The kernel dies.", None, ""),
    ],
)
def test_a_crash_has_its_signal_and_fatal_line(text, signal, message):
    assert symptom(text) == Symptom("crash", message=message, signal=signal)


@pytest.mark.parametrize("text", [fenced(f"^C{FRAMES}KeyboardInterrupt", ""), "The call never returns.", "It hangs."])
def test_a_hang_is_recognised(text):
    assert symptom(text) == Symptom("hang")


def test_a_log_line_is_picked_from_the_start_up_noise():
    line = "2024-01-01 10:00:01.1: W core/fold.cc:7] Folding is slow"
    assert symptom(fenced(f"{NOISE}{line}\n6", ""), "Needless warning") == Symptom("warning", message=line)


def test_a_python_warning_has_its_category():
    log = fenced("/lib/fold.py:7: FutureWarning: folds will change\n  warnings.warn(text)", "")
    assert symptom(log, "Needless warning") == Symptom("warning", "FutureWarning", "folds will change")


@pytest.mark.parametrize(
    ("text", "actual", "expected"),
    [
        (f"### Expected output\n{fenced('6', '')}### Actual output\n{fenced('7', '')}", "7", "6"),
        (f"prints\n{fenced(NOISE + '7', '')}but I expected\n{fenced('6', '')}", "7", "6"),
        (f"I expect\n{fenced('6', '')}but it gives\n{fenced('7', '')}", "7", "6"),
        (f"2.15.0 is fine:\n{fenced('6', '')}TF 2.16.1 shows:\n{fenced('7', '')}", "7", "6"),
        ("This returns `[7]` instead of `[6]`.", "[7]", "[6]"),
        ("I get 7. The result should be 6.", "7", "6"),
        (f"The output is:\n{fenced('total = [7, 7]')}", "total = [7, 7]", ""),
        (f"First fold:\n{fenced('6', '')}Second fold:\n{fenced('7', '')}", "6\n7", ""),
        (f"### Actual output\n{fenced('No error, just the wrong number', '')}It should be 6.", "", "6"),
    ],
)
def test_wrong_and_right_output_are_kept_apart(text, actual, expected):
    assert symptom(text) == Symptom("wrong-output" if actual else "missing-output", actual=actual, expected=expected)


@pytest.mark.parametrize(
    ("code", "actual", "expected"),
    [
        ("print(tf.fold(3))  # 7, should be 6", "7", "6"),
        ("print(tf.fold(3))  # expected 6, got 7", "7", "6"),
        ("print(tf.fold(3))\n# Expected: [6]\n# Actual: [7]", "[7]", "[6]"),
        ("print(tf.fold(3))\n# Output:\n# a 1\n# b 7", "a 1\nb 7", ""),
        ("print(tf.fold(2))  # 4\nprint(tf.fold(3))  # 7 (wrong)", "7", ""),
        ("print(tf.fold(2))  # 4\nprint(tf.fold(3))  # 7", "4\n7", ""),
        ("print(tf.fold(2))  # returns 4\nprint(tf.fold(3))  # returns garbage", "4", ""),
        (">>> tf.fold(2)\n4\n>>> tf.fold(3)  # should be 6\n7", "7", "6"),
    ],
)
def test_results_are_read_from_comments(code, actual, expected):
    assert symptom("", "Wrong fold", fenced(code)) == Symptom("wrong-output", actual=actual, expected=expected)


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("What I get here is\n\n    {}", "<p>7 folds</p>"),
        ("I get `{}`.", "<p>7 folds</p>"),
        ("### Actual Results\n\n`{}`", "sheets.Sheet(7, 2)"),
    ],
)
def test_a_value_that_looks_like_markup_or_code_stays_a_value(form, value):
    assert symptom(form.format(value)).actual == value


def test_the_outer_exception_of_a_group_is_the_symptom():
    log = "  + Exception Group Traceback (most recent call last):\n  | ExceptionGroup: two folds (1 sub-exception)\n"
    found = symptom(fenced(f"{log}  +-+------ 1 ------\n    | KeyError: 3\n    +--------", ""))
    assert (found.exception, found.message) == ("ExceptionGroup", "two folds (1 sub-exception)")


def test_indented_output_is_not_taken_for_code():
    found = symptom("I get\n\n    Sheet(folds=7)\n\nwhere I would expect\n\n    Sheet(folds=6)")
    assert (found.actual, found.expected) == ("Sheet(folds=7)", "Sheet(folds=6)")


def test_the_output_of_an_older_version_is_not_the_wrong_one():
    found = symptom(f"On 2.15.0:\n{fenced('6', '')}On 2.16.1:\n{fenced('7', '')}\n### TensorFlow version\n\n2.16.1")
    assert (found.actual, found.expected) == ("7", "6")


def test_an_error_shown_for_contrast_is_not_the_symptom():
    session = ">>> tf.fold(-1)\nValueError: negative\n>>> tf.fold([-1])  # should raise too\n[1]"
    assert symptom("", code=fenced(session)) == Symptom("wrong-output", actual="[1]", expected="ValueError")


def test_an_exit_code_in_a_sentence_is_a_symptom():
    assert symptom("The script exits with code 2.") == Symptom("exit-code", exit_code=2)

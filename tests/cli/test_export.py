import subprocess
import sys
import time

import pytest

from tests.support.bugs import GOOD, SOURCES, TRACEBACK, release, report

LOG = "%Y-%m-%d %H:%M:%S.1: W demo/sum.cc:4] The running total overflowed with status: OUT_OF_RANGE: too large\n"
RELEASES = {
    **SOURCES,
    "w": "def total(values):\n    return 12",
    "c": "import os\ndef total(values):\n    os.abort()",
    "n": "import warnings\ndef total(values):\n    warnings.warn('the running total may overflow its buffer')",
    "l": f"import os, time\ndef total(values):\n    os.write(2, time.strftime({LOG!r}).encode())",
    "r": "class RangeError(Exception): pass\ndef total(values):\n    raise RangeError('no')",
    "a": f"class RangeError(Exception): pass\n{GOOD}",
}
CAUGHT = "import demo, traceback\ntry:\n    demo.total([1, 2])\nexcept Exception:\n    traceback.print_exc()"
LOOP = "import demo\nfor values in ([1, 2], [3, 4]):\n    print('total:', demo.total(values))"
LOGGED = time.strftime(LOG, time.gmtime(0))
WARNING = "sums.py:3: UserWarning: the running total may overflow its buffer"


def outcome(tmp_path, source, *options):
    """What plain pytest makes of the test. These are the tests' own scripts, so they need no sandbox."""
    site = tmp_path / f"site{len(list(tmp_path.glob('site*')))}"
    site.mkdir()
    (site / "demo.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_bug.py", *options]
    done = subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": str(site)}, capture_output=True, text=True)
    return done.stdout.splitlines()[-1].split()[1].rstrip(",")


@pytest.mark.parametrize(
    ("letters", "text", "holds"),
    [
        ("gbg", report("1.1"), "def test_the_total_goes_wrong():\n    print(demo.total([1, 2]))"),
        ("gwg", report("1.1", "12", more="That output is wrong."), 'assert str(demo.total([1, 2])) == "3"'),
        (
            "gwg",
            report("1.1", "False", "import demo\nprint(demo.total([1, 2]) == 3)", more="That output is wrong."),
            "assert demo.total([1, 2]) == 3",
        ),
        (
            "gwg",
            report("1.1", "total: 12\ntotal: 12", LOOP, more="That is wrong."),
            '"total: 7" in output.splitlines()',
        ),
        ("gcg", report("1.1", "Aborted (core dumped)"), "timeout=120"),
        ("gng", report("1.1", WARNING, more="That warning is new."), 'its buffer" not in result.stdout'),
        ("glg", report("1.1", LOGGED, more="This warning is logged."), '"The running total overflowed with" not in'),
        ("gbg", report("1.1", TRACEBACK, CAUGHT), 'its buffer" not in result.stdout'),
        ("rar", report("1.1", "3", more="It should raise `RangeError`."), "with pytest.raises(RangeError):"),
    ],
    ids=["exception", "value", "comparison", "output", "crash", "warning", "log line", "caught", "missing exception"],
)
def test_the_test_fails_on_the_bad_release_and_passes_on_the_good(
    empty_index, on_report, tmp_path, letters, text, holds
):
    release(empty_index, letters, sources=RELEASES)
    done = on_report("export", text, "-o", "test_bug.py")
    assert done.returncode == 0, done.stderr
    source = (tmp_path / "test_bug.py").read_text()
    assert holds in source
    assert ("reprobot" in source, "xfail" in source, "report.md" in source) == (False, False, True)
    assert [outcome(tmp_path, RELEASES[letter]) for letter in letters[:2]] == ["passed", "failed"]


def test_an_open_bug_is_a_strict_xfail_and_a_file_is_not_replaced_unasked(empty_index, on_report, tmp_path):
    release(empty_index, "gb")
    assert [on_report("export", report("1.1"), "-o", "test_bug.py").returncode for _ in range(2)] == [0, 2]
    assert [outcome(tmp_path, source) for source in (SOURCES["b"], GOOD)] == ["xfailed", "failed"]
    assert outcome(tmp_path, GOOD, "--runxfail") == "passed"


def test_with_no_right_value_there_is_no_test(empty_index, on_report, tmp_path):
    release(empty_index, "w", sources=RELEASES)
    done = on_report("export", report("1.0", "12", more="That output is wrong."), "-o", "test_bug.py")
    assert (done.returncode, (tmp_path / "test_bug.py").exists()) == (12, False)
    assert "does not say what the right output is" in done.stderr


def test_a_test_that_no_release_passes_does_pass_once_the_bug_is_fixed(empty_index, on_report, tmp_path):
    release(empty_index, "a", sources=RELEASES)
    done = on_report("export", report("1.0", "3", more="It should raise `RangeError`."), "-o", "test_bug.py")
    assert "not seen passing" in done.stderr
    assert [outcome(tmp_path, RELEASES[letter], "--runxfail") for letter in "ar"] == ["failed", "passed"]

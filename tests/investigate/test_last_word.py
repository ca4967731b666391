"""What a maintainer declares, and sets."""

import pytest

from reprobot.errors import UsageError
from tests.support.bugs import SCRIPT, SOURCES, ends, outcomes, release, report
from tests.support.reports import fenced

OTHERS = {
    **SOURCES,
    "w": "def total(values):\n    return 12",
    "o": "def total(values):\n    raise KeyError('no accumulator is registered')",
    "q": "def total(values):\n    import random\n    return random.random()",
}
UNTOLD = f"# Total\n\ndemo 1.1\n\n{fenced(SCRIPT)}"


def test_a_confirmed_failure_is_the_bug(index, ask):
    release(index, "gog", sources=OTHERS)
    assert ask(report("1.1")).status == "unjudged"
    assert ends(ask(report("1.1"), confirm=True)) == ("1.0", "1.1", "1.2")


def test_confirmed_output_is_the_bug_and_other_output_is_not_called_right(index, ask):
    release(index, "wwg", sources=OTHERS)
    findings = ask(UNTOLD, confirm=True)
    assert outcomes(findings) == {"1.0": "reproduces", "1.1": "reproduces", "1.2": "unjudged"}
    assert [(each.kind, each.after) for each in findings.boundaries] == [("change", "1.2")]


def test_output_that_is_never_the_same_twice_cannot_be_confirmed(index, ask):
    release(index, "qq", sources=OTHERS)
    with pytest.raises(UsageError, match="nothing to confirm"):
        ask(UNTOLD, confirm=True)


def test_another_failure_that_is_the_same_bug_moves_the_boundary(index, ask):
    release(index, "gboog", sources=OTHERS)
    findings = ask(report("1.1"), same=("1.2",))
    assert outcomes(findings)["1.3"] == "reproduces"
    assert [(each.before, each.after, each.hidden) for each in findings.boundaries] == [
        ("1.0", "1.1", ()),
        ("1.3", "1.4", ()),
    ]


def test_a_release_that_passes_cannot_have_the_same_bug(index, ask):
    release(index, "gb")
    with pytest.raises(UsageError, match=r"1\.0 passes"):
        ask(report("1.1"), same=("1.0",))

"""`run --quick`: the latest release and the nightly, with the evidence that a search would need."""

import pytest

from reprobot.errors import UsageError
from reprobot.render.headline import headline
from reprobot.sweep.entries import entry_of, group_of
from tests.support.bugs import BAD, GOOD, NIGHTLY, SOURCES, day, ends, nightlies, outcomes, release, report


def test_a_fix_is_a_range_with_repeats_on_both_sides_and_no_search(ask, index):
    release(index, "gbbbgggg")
    findings = ask(report("1.1"), quick=True)
    assert outcomes(findings) == {"1.1": "reproduces", "1.7": "passes"}
    assert min(row.runs for row in findings.results) >= 3
    assert (group_of(findings), ends(findings)) == ("fixed", (None, None, None))
    assert headline(findings) == "Reproduced on 1.1. Fixed somewhere after 1.1, up to 1.7."


@pytest.mark.parametrize(
    ("letters", "nights", "group"),
    [
        ("gbb", "g", "still-there"),
        ("gbg", "b", "still-there"),
        ("gb-", "g", "cannot-tell"),
        ("ggg", "g", "cannot-tell"),
    ],
)
def test_only_a_bug_that_the_latest_release_and_the_nightly_lack_is_fixed(ask, index, letters, nights, group):
    release(index, letters)
    nightlies(index, nights, 100)
    entry = entry_of("a.md", "", ask(report("1.1"), quick=True, profile=NIGHTLY))
    assert (entry.group, entry.is_outdated) == (group, letters == "gb-")


def test_a_flaky_bug_is_not_fixed_by_one_lucky_run(ask, index):
    flaky = f"import os\n{BAD}\nif os.urandom(1)[0] % 4 == 0:\n    total = sum\n"
    release(index, "gff", sources=SOURCES | {"f": flaky})
    assert all(group_of(ask(report("1.1"), quick=True)) == "still-there" for _ in range(4))


def test_a_version_that_is_said_to_work_marks_a_regression(ask, index):
    release(index, "ggbb")
    findings = ask(report("1.2", more="It works with demo 1.0."), quick=True)
    assert (group_of(findings), findings.is_regression, findings.last_good) == ("still-there", True, None)


@pytest.mark.parametrize(
    ("between", "group"),
    [
        (GOOD, "fixed"),
        (BAD, "fixed"),
        (f"import sys\n{BAD}\nif sys.version_info >= (3, 11):\n    total = sum", "cannot-tell"),
    ],
    ids=["fixed-early", "fixed-late", "python-hides-it"],
)
def test_a_fix_is_seen_on_one_python_though_the_latest_release_lacks_the_reporters(ask, index, between, group):
    index.add("demo", "1.0", day(0), BAD, requires_python=">=3.10,<3.11")
    index.add("demo", "1.1", day(10), between, requires_python=">=3.10")
    index.add("demo", "1.2", day(20), GOOD, requires_python=">=3.11")
    findings = ask(report("1.0", python="3.10"), quick=True)
    assert group_of(findings) == group


def test_a_quick_run_takes_no_versions(ask, index):
    release(index, "gb")
    with pytest.raises(UsageError, match="--quick"):
        ask(report("1.1"), quick=True, versions="1.0")

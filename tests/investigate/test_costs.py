"""Slowdowns and memory growth. The releases differ a hundredfold or not at all, so a busy machine changes nothing."""

import pytest

from reprobot.bot.state.model import approve
from reprobot.report.model import Report
from tests.support.bugs import ends, notes, outcomes, release

SOURCES = {
    "g": "def total(values):\n    return sum(values)\n",
    "s": "import time\ndef total(values):\n    time.sleep(0.2)\n    return sum(values)\n",
    "m": "kept = []\ndef total(values):\n    kept.append(b'1' * 300_000_000)\n    return sum(values)\n",
    "i": "import time\ntime.sleep(0.2)\ndef total(values):\n    return sum(values)\n",
    "x": "def total(values):\n    raise ValueError('gone')\n",
}
SCRIPT = "import demo\n\ndemo.total([1, 2])"


def complaint(title="total is much slower", script=SCRIPT, versions="It is fine in demo 1.0."):
    return f"# {title}\n\n```python\n{script}\n```\n\n{versions}\n\n- demo version: 1.2\n- Python version: 3.11\n"


def test_a_slowdown_is_bisected_and_a_stored_one_is_rechecked(ask, index, monkeypatch):
    monkeypatch.setattr("reprobot.catalog.pages.FRESH_SECONDS", 0)
    release(index, "gss", sources=SOURCES)

    findings = ask(complaint())
    assert ends(findings) == ("1.0", "1.1", None)
    assert findings.row("1.2").reason.ratio > 10

    release(index, "xg", sources=SOURCES, first=3)
    later = ask(complaint(), mode="recheck", previous=approve(Report(), findings).findings)
    assert (later.first_fixed, outcomes(later)["1.3"]) == ("1.4", "other-failure")


def test_memory_growth_is_found(ask, index):
    release(index, "ggm", sources=SOURCES)
    findings = ask(complaint("total uses more memory"))
    assert (ends(findings), findings.row("1.2").reason.kind) == (("1.1", "1.2", None), "memory-ratio")


@pytest.mark.parametrize(
    ("letters", "script"),
    [
        ("ggg", SCRIPT),
        ("gii", SCRIPT),
        ("gss", f"{SCRIPT}\nimport time\nstart = time.time()\nsum([1, 2])\nprint(time.time() - start)"),
        ("gss", f"{SCRIPT}\n%timeit len([1])"),
    ],
    ids=["the-same", "only-start-up", "only-outside-its-own-clock", "only-outside-timeit"],
)
def test_no_slowdown_is_claimed_where_the_timed_work_is_the_same(ask, index, letters, script):
    release(index, letters, sources=SOURCES)
    findings = ask(complaint(script=script), versions="1.0,1.2")
    assert findings.status == "unjudged"
    assert any("not clearly above the noise" in note for note in notes(findings))


def test_a_script_of_imports_alone_is_about_start_up(ask, index):
    release(index, "gii", sources=SOURCES | {"i": "import time\ntime.sleep(1)"})
    assert ask(complaint("import is slow", "import demo"), versions="1.0,1.2").status == "reproduced"


def test_with_no_release_to_compare_with_the_answer_says_so(ask, index):
    release(index, "gss", sources=SOURCES)
    findings = ask(complaint(versions=""))
    assert findings.status == "unjudged"
    assert any("has to name a release" in note for note in notes(findings))

"""The text proposes, and the run decides."""

import pytest

from reprobot.errors import IndexUnreachableError
from reprobot.render.headline import further_facts, headline
from tests.support.bugs import (
    BAD,
    GOOD,
    NIGHTLY,
    SCRIPT,
    SOURCES,
    day,
    ends,
    nightlies,
    notes,
    outcomes,
    release,
    report,
)
from tests.support.reports import fenced

PRINTS = {
    **SOURCES,
    "w": "def total(values):\n    return 12",
    "x": "def total(values):\n    return 13",
    "r": "import random\ndef total(values):\n    return random.random()",
    "n": f"print('demo is loading')\n{GOOD}",
}


def told(words, code=SCRIPT, version="demo 1.1"):
    return f"# Total\n\n{version}\n\n{fenced(code)}\n{words}\n"


@pytest.mark.parametrize("blocks", [("3", "12"), ("12", "3")])
def test_the_reported_release_tells_which_of_two_blocks_is_the_wrong_one(index, ask, blocks):
    release(index, "gwg", sources=PRINTS)
    findings = ask(told(f"Eins:\n{fenced(blocks[0], '')}\nZwei:\n{fenced(blocks[1], '')}"))
    assert (findings.oracle.symptom.actual, ends(findings)) == ("12", ("1.0", "1.1", "1.2"))


@pytest.mark.parametrize("version", ["demo 1.1", ""])
def test_an_unmarked_block_that_every_release_prints_is_not_confirmed(index, ask, version):
    release(index, "ggg")
    findings = ask(told(f"Eins:\n{fenced('3', '')}\nZwei:\n{fenced('12', '')}", version=version))
    assert findings.status == "unjudged"


def test_of_two_transcripts_side_by_side_the_right_one_is_not_confirmed(index, ask):
    release(index, "gg")
    sessions = (
        fenced(f">>> import demo\n>>> demo.total([1, {number}])\n{shown}") for number, shown in ((2, 3), (9, 12))
    )
    assert ask("# Inconsistent\n\nCompare:\n{}\nvs\n{}\ndemo 1.1".format(*sessions)).status == "unjudged"


def test_the_output_before_a_traceback_is_not_the_bug(index, ask):
    release(index, "ggg")
    assert ask(report("1.1", "3\nTraceback (most recent call last):\nKeyError: 'total'")).status == "not-reproduced"


def test_right_output_beside_a_warning_is_not_the_bug(index, ask):
    release(index, "ggg")
    assert (
        ask(told(fenced("a.py:3: FutureWarning: sums will change\n3", "") + "We don't like it.")).status == "unjudged"
    )


def test_a_phrase_that_matches_nothing_settles_nothing(index, ask):
    release(index, "gg")
    assert ask(told("It hangs.")).status == "unjudged"


def test_a_reported_release_that_fails_otherwise_is_not_called_not_reproduced(index, ask):
    release(index, "g-g")
    assert ask(report("1.1")).status == "unjudged"


def test_a_reported_release_that_does_not_install_is_not_runnable(index, ask):
    release(index, "g")
    index.add("demo", "1.1", day(10), BAD, requires=["nowhere"])
    assert ask(report("1.1")).status == "not-runnable"


@pytest.mark.parametrize(
    ("letters", "words", "found", "sentence"),
    [
        ("gwg", "", ("1.0", "1.1", "1.2"), "Fixed in 1.2."),
        ("gwx", "", (None, None, None), "The output changed in 1.2. The output changed in 1.1."),
        ("gwx", "It works in 1.0.", ("1.0", "1.1", None), "a regression from 1.0. The output changed in 1.2."),
    ],
)
def test_the_right_output_comes_from_a_working_release_or_from_both_sides(index, ask, letters, words, found, sentence):
    release(index, letters, sources=PRINTS)
    findings = ask(told(f"Actual: 12\n\n{words}"))
    assert (ends(findings), findings.is_fixed_in_latest) == (found, found[2] is not None)
    assert sentence in " ".join([headline(findings), *further_facts(findings)])


def test_a_release_that_is_said_to_work_is_run_and_may_not(index, ask):
    release(index, "bbbbbbbb")
    assert "The report says that 1.2 works, but it shows the bug here." in notes(
        ask(report("1.7", more="Works in 1.2."))
    )


def test_a_failure_that_the_report_only_speaks_of_needs_a_release_that_passes(index, ask):
    release(index, "gbb")
    assert ends(ask(told("This fails."))) == ("1.0", "1.1", None)
    assert ask(told("This fails.", code="import demo\nprint(demo.total(1 / 0))")).status == "unjudged"


def test_a_feature_that_arrives_later_is_no_fix_of_a_failure_that_is_only_spoken_of(index, ask):
    release(index, "--g")
    assert ask(told("This fails.")).status == "unjudged"


def test_the_scripts_own_check_tells_the_right_value(index, ask):
    release(index, "wwg", sources=PRINTS)
    assert ends(ask(told("Actual: 12", f"{SCRIPT}\nassert demo.total([1, 2]) == 3"))) == (None, None, "1.2")


def test_a_sanity_check_that_holds_is_no_pass(index, ask):
    release(index, "xx", sources=PRINTS)
    assert ask(told("Actual: 12", f"{SCRIPT}\nassert demo.total([1, 2])")).status == "unjudged"


def test_an_exception_that_should_be_raised(index, ask):
    release(index, "bgb")
    assert ends(ask(told("This should raise a ValueError."))) == ("1.0", "1.1", "1.2")


@pytest.mark.parametrize("caption", ["Expected:", "I would expect this error instead:", "**Expected result**"])
def test_an_exception_that_is_shown_as_expected_is_the_right_result(index, ask, caption):
    release(index, "ggb")
    error = fenced("ValueError: the running total overflowed its buffer", "")
    assert ends(ask(told(f"Actual:\n{fenced('3', '')}\n{caption}\n{error}"))) == (None, None, "1.2")


def test_a_release_from_after_the_report_is_not_what_the_reporter_saw(index, ask):
    release(index, "ggb")
    findings = ask(report("1.1"), date=day(15))
    assert (findings.confirmed, ends(findings)) == (None, (None, None, None))


@pytest.mark.parametrize(
    ("words", "code"),
    [("It comes out as `12` now. 1.0 was fine.", SCRIPT), ("Fine in 1.0.", f"print(1)  # 1, ok\n{SCRIPT}  # 12 ?!")],
)
def test_any_quoted_value_counts_where_the_working_release_prints_another(index, ask, words, code):
    release(index, "gwg", sources=PRINTS)
    assert ends(ask(told(words, code))) == ("1.0", "1.1", "1.2")


def test_output_that_is_missing(index, ask):
    release(index, "ngn", sources=PRINTS)
    findings = ask(told(f"Expected output:\n{fenced('demo is loading', '')}", code="import demo\ndemo.total([])"))
    assert (findings.oracle.symptom.kind, ends(findings)) == ("missing-output", ("1.0", "1.1", "1.2"))


def test_with_no_version_the_past_is_searched(index, ask):
    release(index, "ggbbbggggggggg")
    assert ends(ask(report("unknown"))) == ("1.1", "1.2", "1.5")


def test_with_no_version_a_bug_that_lasted_for_one_series_is_found(index, ask):
    versions = [f"1.{series}.{patch}" for series in range(5) for patch in range(6)]
    for number, version in enumerate(versions):
        index.add("demo", version, day(number), BAD if version in ("1.1.0", "1.1.1") else GOOD)
    assert ends(ask(report("unknown"))) == ("1.0.5", "1.1.0", "1.1.2")


def test_a_failure_that_only_a_notebooks_drawing_meets_is_reproduced(index, ask):
    chart = "class Chart:\n    def _repr_png_(self):\n        {}\n"
    sources = {"g": chart.format("return b''"), "b": chart.format("raise TypeError('cannot scale a boolean axis')")}
    release(index, "gbg", sources=sources)
    shown = "TypeError          Traceback (most recent call last)\n...\nTypeError: cannot scale a boolean axis"
    assert ends(ask(report("1.1", shown, "import demo\ndemo.Chart()"))) == ("1.0", "1.1", "1.2")


def test_with_a_version_the_far_past_is_no_reproduction(index, ask):
    release(index, "bbgggg")
    assert ask(report("1.4")).status == "not-reproduced"


@pytest.mark.parametrize("letters", ["ggn", "rrr"])
def test_the_output_changed_only_if_it_is_steady_and_the_scripts_own(index, ask, letters):
    release(index, letters, sources=PRINTS)
    findings = ask(told("Look at this."))
    assert (findings.status, findings.boundaries) == ("unjudged", ())


def test_a_guess_that_a_file_is_missing_does_not_stop_the_run(index, ask):
    release(index, "gb")
    assert ask(report("1.1", script=f"{SCRIPT}\nopen('data.csv')")).status == "reproduced"
    findings = ask(report("1.1", script=f"open('data.csv')\n{SCRIPT}"))
    assert (findings.status, findings.obstacles[0].subjects) == ("not-runnable", ("data.csv",))


def test_releases_are_in_order_of_upload_where_the_numbering_restarted(index, ask):
    for number, (version, source) in enumerate([("2022.1", GOOD), ("2022.2", BAD), ("1.0", BAD), ("1.1", GOOD)]):
        index.add("demo", version, day(number), source)
    findings = ask(report("2022.2"))
    assert (ends(findings), findings.latest) == (("2022.1", "2022.2", "1.1"), "1.1")
    assert list(outcomes(findings)) == ["2022.1", "2022.2", "1.0", "1.1"]


@pytest.mark.parametrize("written", ["1!1.0", "1.0"])
def test_an_epoch_is_read_and_may_be_left_out(index, ask, written):
    for number, (version, source) in enumerate([("2022.1", GOOD), ("1!1.0", BAD), ("1!1.1", GOOD)]):
        index.add("demo", version, day(number), source)
    findings = ask(report(written))
    assert (findings.reported, findings.stand_in, ends(findings)) == ("1!1.0", False, ("2022.1", "1!1.0", "1!1.1"))


def test_a_newer_prerelease_is_run(index, ask):
    release(index, "g")
    index.add("demo", "2.0rc1", day(20), BAD)
    index.add("demo", "2.0rc2", day(30), GOOD)
    assert outcomes(ask(report("2.0rc1"))) == {"1.0": "passes", "2.0rc1": "reproduces", "2.0rc2": "passes"}


def test_a_build_that_cannot_be_fetched_costs_its_row(index, ask):
    sources = {letter: f"{source}# {index.prefix}" for letter, source in SOURCES.items()}
    release(index, "gbgg", sources=sources)
    index.add("demo-nightly", "1.9.dev1", day(50), None, files={"demo/__init__.py": sources["g"]})
    index.faults |= {"demo-1.2-": 403, "demo_nightly-": 403}
    findings = ask(report("1.1"), profile=NIGHTLY)
    assert [row.version for row in findings.results if row.reason.kind == "not-fetched"] == ["1.2", "1.9.dev1"]
    assert ends(findings) == ("1.0", "1.1", "1.3")


def test_if_no_build_can_be_fetched_there_is_no_table(index, ask):
    release(index, "gb", sources={letter: f"{source}# {index.prefix}" for letter, source in SOURCES.items()})
    index.faults["/files/"] = 403
    with pytest.raises(IndexUnreachableError):
        ask(report("1.1"))


def test_bisecting_names_where_passing_ends_though_the_error_was_reworded(index, ask, monkeypatch):
    monkeypatch.setitem(SOURCES, "r", "def total(values):\n    raise ValueError('no room')")
    release(index, "gb")
    nightlies(index, "gggrrrrbbbb", 0)
    (days,) = ask(report("1.1"), mode="bisect", profile=NIGHTLY).boundaries[0].narrowings
    assert (days.before.version, days.after.version, days.hidden) == ("1.9.dev20230103", "1.9.dev20230104", ())


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("import demo\n# Not working:\n# the second case\ndemo.total([1])", "reproduced"),
        ("import demo\ndemo.total([1])  # this doesn't work", "reproduced"),
        ("import demo\ndemo.total([0])\ndemo.total([1])  # this doesn't work", "unjudged"),
        ("import demo\ndemo.totals([1])  # this doesn't work", "unjudged"),
        ("import demo\ndemo.total([1])  # this should not work, and it does not fail for me", "unjudged"),
    ],
)
def test_a_failure_on_the_very_line_that_is_said_not_to_work_is_the_bug(index, ask, script, status):
    release(index, "bb")
    assert ask(f"# Totals\n\ndemo version: 1.1\n\n{fenced(script)}").status == status

import pytest

from reprobot.catalog.local import local_build
from reprobot.errors import UnknownPackageError, UnknownVersionError
from reprobot.investigate.cells import Cells
from reprobot.investigate.model import Note
from reprobot.render.headline import further_facts, headline
from reprobot.render.wording import detail, matched
from tests.support.bugs import BAD, GOOD, SCRIPT, SOURCES, day, ends, notes, outcomes, release, report
from tests.support.index import wheel_files, zipped


def test_a_regression_and_its_fix_are_found_and_both_sides_repeated(index, ask):
    release(index, "ggbbbbggg")
    findings = ask(report("1.3"))
    assert ends(findings) == ("1.1", "1.2", "1.6")
    assert headline(findings) == "Reproduced on 1.3, a regression in 1.2. Fixed in 1.6."
    assert all(findings.row(version).runs > 1 for version in ("1.1", "1.2", "1.5", "1.6"))
    assert matched(findings) == "the exception's class, the message and the failing line"


def test_a_missing_feature_is_not_a_good_release(index, ask):
    release(index, "--bbb")
    findings = ask(report("1.3"))
    assert ends(findings) == (None, "1.2", None)
    assert headline(findings) == "Reproduced on 1.3. Still in the latest release."
    assert further_facts(findings) == ["There since the feature arrived in 1.2."]


def test_the_search_stops_going_back_where_the_feature_is_long_gone(index, ask):
    release(index, "-" * 30 + "b")
    findings = ask(report("1.30"))
    assert further_facts(findings) == ["There since the feature arrived in 1.30."]
    assert sorted(row.version for row in (*findings.results, *findings.cross_checks)) == [
        "1.26",
        "1.28",
        "1.29",
        "1.30",
    ]


def test_the_search_goes_on_to_a_release_that_is_said_to_work(index, ask):
    release(index, "gg" + "-" * 8 + "b")
    findings = ask(report("1.10", more="It worked in demo 1.0."))
    assert findings.last_good == "1.1"


def test_where_a_crash_became_an_exception_the_later_releases_are_not_searched_for_a_pass(index, ask):
    release(index, "gcc" + "b" * 20, sources={**SOURCES, "c": "import os\ndef total(values):\n    os.abort()"})
    findings = ask(report("1.1", shown="Aborted (core dumped)"))
    assert headline(findings).endswith("The crash became a clean exception in 1.3.")
    assert list(outcomes(findings)) == ["1.0", "1.1", "1.2", "1.3", "1.22"]


@pytest.mark.parametrize(
    ("error", "more", "last_good"),
    [("ValueError", "", None), ("ValueError", "  # Session()", "1.1"), ("KernelError", "", "1.1")],
    ids=["the graph is never run", "the script may run it", "the error comes before any graph runs"],
)
def test_a_release_that_only_builds_a_graph_does_not_pass(index, ask, error, more, last_good):
    release(index, "ggbb")
    profile = {"building": {"graph-only": {"versions": "<1.2", "run-by": ["Session("], "error": error}}}
    findings = ask(report("1.3", script=SCRIPT + more), profile=profile)
    assert findings.last_good == last_good
    assert findings.row("1.1").reason.kind == ("none" if last_good else "graph-not-run")


@pytest.mark.parametrize(("versions", "status"), [("<1.2", "unjudged"), ("<1", "reproduced")])
def test_a_release_that_only_builds_a_graph_confirms_no_vague_report(index, ask, versions, status):
    release(index, "ggbb")
    profile = {"building": {"graph-only": {"versions": versions, "run-by": [], "error": "ValueError"}}}
    text = f"With demo 1.3 this fails. It worked in demo 1.1.\n\n```python\n{SCRIPT}\n```"
    assert ask(text, profile=profile).status == status


def test_releases_that_fail_for_another_reason_leave_both_ends_open(index, ask):
    release(index, "xbbbx", sources={**SOURCES, "x": "def total(values):\n    return 1 / 0"})
    findings = ask(report("1.2"))
    assert ends(findings) == (None, None, None)
    assert headline(findings) == (
        "Reproduced on 1.2. Last seen in 1.3; the latest release still fails on the same line, with another error."
    )


def test_releases_that_hide_the_boundary_make_it_a_range(index, ask):
    release(index, "b-")
    index.add("demo", "1.2", day(20), GOOD, requires=["nowhere"])
    release(index, "g", first=3)
    findings = ask(report("1.0"))
    assert outcomes(findings) == {"1.0": "reproduces", "1.1": "other-failure", "1.2": "untestable", "1.3": "passes"}
    assert "nowhere" in detail(findings.row("1.2"))
    assert "Fixed somewhere after 1.0, up to 1.3." in headline(findings)


def test_a_version_that_is_gone_falls_to_the_next_release(index, ask):
    release(index, "gbg")
    findings = ask(report("1.1.dev20230105"))
    assert findings.reported == "1.1"
    assert (
        notes(findings)[0]
        == "The reported version, 1.1.dev20230105, is not on the index, so 1.1 was tried in its place."
    )


def test_a_bug_that_does_not_show_is_never_called_fixed(index, ask):
    release(index, "ggg")
    findings = ask(report("1.1", more="OS: Windows 11\n\nGPU: RTX 3060"))
    assert (findings.status, ends(findings), findings.needs_gpu) == ("not-reproduced", (None, None, None), True)
    assert headline(findings) == "Not reproduced on 1.1 or on 2 other builds."
    assert Note("other-system", ("Windows",)) in findings.differences


def test_a_mistaken_version_is_put_right_by_its_neighbours(index, ask):
    release(index, "ggbg")
    findings = ask(report("1.1"))
    assert ends(findings) == ("1.1", "1.2", "1.3")
    assert headline(findings).startswith("Reproduced on 1.2 (1.1 passes)")


def test_the_candidate_that_shows_the_symptom_is_kept(index, ask):
    release(index, "gb")
    other = "A second try:\n\n```python\nimport demo\n\nprint(demo.total([1, 2]))\n```"
    findings = ask(
        report(
            "1.1",
            "ValueError: the running total overflowed its buffer",
            "import demo\n\nprint(len([demo]))",
            more=other,
        )
    )
    assert findings.status == "reproduced"
    assert "demo.total" in findings.program.steps[-1].code


def test_a_crash_that_became_an_exception_is_called_just_that(index, ask):
    release(index, "cb", sources={**SOURCES, "c": "import ctypes\ndef total(values):\n    ctypes.string_at(0)"})
    findings = ask(report("1.0", "Segmentation fault (core dumped)"))
    assert outcomes(findings) == {"1.0": "reproduces", "1.1": "other-failure"}
    assert "The crash became a clean exception in 1.1." in headline(findings)
    assert (findings.first_fixed, findings.is_fixed_in_latest) == (None, False)


def test_a_hang_costs_the_whole_timeout_only_once(index, ask):
    release(index, "hhg", sources={**SOURCES, "h": "import time\ndef total(values):\n    time.sleep(999)"})
    findings = ask(report("1.0", "^C\nKeyboardInterrupt", more="It hangs for ever."), timeout=9)
    assert ends(findings) == (None, None, "1.2")
    waited = [int(findings.row(version).reason.quote) for version in ("1.0", "1.1")]
    assert waited[1] < waited[0]


def test_a_slow_release_is_not_taken_for_a_hung_one(index, ask):
    waits = "import time\ndef total(values):\n    time.sleep({})"
    release(index, "sh", sources={"s": waits.format(7), "h": waits.format(999)})
    findings = ask(report("1.1", "^C\nKeyboardInterrupt", more="It hangs for ever."), timeout=11)
    assert outcomes(findings) == {"1.0": "passes", "1.1": "reproduces"}


def test_a_flaky_bug_gets_its_rate_and_more_repeats(index, ask):
    coin = f"import random\n{GOOD}if random.random() < 0.5:\n" + "".join(f"    {line}\n" for line in BAD.splitlines())
    release(index, "gf", sources={**SOURCES, "f": coin})
    findings = ask(report("1.1"), repeat=16)
    row = findings.row("1.1")
    assert (row.outcome, ends(findings)) == ("flaky", ("1.0", "1.1", None))
    assert f"in {row.hits} of {row.runs} runs" in headline(findings)


WRONG = {**SOURCES, "w": "def total(values):\n    return 12"}
SESSION = ">>> import demo\n>>> demo.total([1, 2])\n12"


@pytest.mark.parametrize(("more", "words"), [("I expected `3`.", "Fixed in 1.1."), ("", "The output changed in 1.1.")])
def test_wrong_output_is_fixed_only_if_the_report_says_what_is_right(index, ask, more, words):
    release(index, "wg", sources=WRONG)
    findings = ask(f"# Wrong total\n\n```python\n{SESSION}\n```\n\n{more}\n\ndemo version: 1.0")
    assert ends(findings) == (None, None, "1.1" if more else None)
    assert words in headline(findings)


def test_with_nothing_to_judge_by_changes_of_output_are_bisected(index, ask):
    release(index, "wwwgg", sources=WRONG)
    findings = ask("# Look at this\n\n```python\nimport demo\nprint(demo.total([1, 2]))\n```\n\ndemo version: 1.0")
    assert (findings.status, ends(findings)) == ("unjudged", (None, None, None))
    assert set(outcomes(findings).values()) == {"unjudged"}
    assert headline(findings).endswith("The output changed in 1.3.")


def test_exactly_the_listed_versions_run(index, ask):
    release(index, "-gbbg")
    findings = ask(report("1.2"), versions="1.4,1.0,1.2..1.3")
    assert outcomes(findings) == {"1.0": "other-failure", "1.2": "reproduces", "1.3": "reproduces", "1.4": "passes"}
    assert ends(findings) == (None, None, None)


def test_further_pythons_and_a_missing_gpu_are_further_rows(index, ask, any_sandbox):
    release(index, "b", requires_python=">=3.11")
    findings = ask(report("1.0"), versions="1.0", pythons=("3.11", "3.10"), gpu=not any_sandbox.has_gpu())
    cells = {(row.python, row.device): row.outcome for row in findings.results}
    assert cells.pop(("3.11", "cpu")) == "reproduces"
    assert ("3.10", "cpu") in cells
    assert set(cells.values()) == {"untestable"}


def test_a_local_wheel_is_one_more_row(index, ask, tmp_path):
    release(index, "b")
    wheel = tmp_path / "demo-1.1.dev0-py3-none-any.whl"
    wheel.write_bytes(zipped(wheel_files("demo", "1.1.dev0", GOOD)))
    findings = ask(report("1.0"), local=[local_build(wheel)])
    assert [(row.kind, row.outcome) for row in findings.results] == [("release", "reproduces"), ("local", "passes")]
    assert not findings.is_fixed_in_latest


def test_a_spent_budget_says_what_is_left_and_claims_nothing(index, ask, monkeypatch):
    release(index, "gbbbbbbbg")
    monkeypatch.setattr(
        Cells,
        "is_out_of_time",
        property(lambda self: sum(bool(cell.plain) for cell in self._by_contents.values()) >= 2),
    )
    findings = ask(report("1.3"))
    assert ends(findings) == (None, None, None)
    assert "The time budget of 30 minutes ran out. Not searched: 1.0 to 1.2." in notes(findings)


def test_a_script_that_needs_the_network_is_not_judged(index, ask, dead_port):
    release(index, "b")
    script = f"import demo, requests_like\nrequests_like.get({dead_port})"
    source = "def get(port):\n    import urllib.request\n    urllib.request.urlopen(f'http://127.0.0.1:{port}')"
    index.add("requests-like", "1.0", day(0), source)
    findings = ask(report("1.0", script=script))
    assert (findings.status, detail(findings.row("1.0"))) == ("not-runnable", "needs the network")


def test_an_optional_dependency_is_installed_when_a_run_asks_for_it(index, ask):
    release(index, "o", sources={"o": "def total(values):\n    import engine\n    return engine.total(values)"})
    index.add("engine", "1.0", day(0), BAD)
    findings = ask(report("1.0"))
    assert (findings.status, notes(findings)) == (
        "reproduced",
        ("engine was installed too, where a run asked for it.",),
    )


def test_an_unknown_package_or_version_is_an_error(index, ask):
    with pytest.raises(UnknownPackageError):
        ask(report("1.0"))
    release(index, "gb")
    with pytest.raises(UnknownVersionError, match=r"no version 1\.0\.5 on the index; the nearest is 1\.1"):
        ask(report("1.0"), versions="1.0.5")


def test_output_that_there_is_no_room_for_is_past_the_limit(index, ask, monkeypatch):
    monkeypatch.setattr("reprobot.investigate.runner._ROOM_FOR_OUTPUT", 0)
    release(index, "bn", sources={**SOURCES, "n": f"print('row\\n' * 100_000)\n{GOOD}"})
    assert ask(report("1.0")).row("1.1").reason.kind == "too-much-output"

import pytest
from msgspec.structs import replace

from reprobot.investigate.changes import news
from reprobot.render.comment import render_notice
from reprobot.render.origin import Origin
from reprobot.verdict.model import Oracle
from tests.support.bugs import NIGHTLY, SOURCES, ends, nightlies, release, report


@pytest.fixture
def recheck(ask, monkeypatch):
    monkeypatch.setattr("reprobot.catalog.pages.FRESH_SECONDS", 0)
    return lambda previous, **more: ask(report("1.0"), mode="recheck", previous=previous, **more)


def test_with_no_new_build_there_is_no_news(index, ask, recheck):
    release(index, "bb")
    previous = ask(report("1.0"))
    assert recheck(previous) == previous


@pytest.mark.parametrize("letter", "b-")
def test_a_release_that_does_not_pass_only_updates_the_table(index, ask, recheck, letter):
    release(index, "bb")
    previous = ask(report("1.0"))
    release(index, letter, first=2)
    current = recheck(previous)
    assert (news(previous, current), current.latest, current.first_fixed) == ("new-release", "1.2", None)


def test_a_fix_is_located_and_so_is_the_bugs_return(index, ask, recheck):
    release(index, "bb")
    previous = ask(report("1.0"))
    release(index, "bggg", first=2)
    fixed = recheck(previous)
    assert (news(previous, fixed), ends(fixed), fixed.is_fixed_in_latest) == ("changed", (None, None, "1.3"), True)
    assert render_notice(previous, fixed, Origin()).startswith("**Fixed in 1.3.**")
    release(index, "gb", first=6)
    back = recheck(fixed)
    assert (news(fixed, back), back.is_fixed_in_latest) == ("changed", False)
    assert render_notice(fixed, back, Origin()).startswith("**Back again in 1.7.**")


def test_nothing_is_called_fixed_if_the_old_release_no_longer_fails(index, ask, recheck):
    release(index, "b")
    previous = ask(report("1.0"))
    release(index, "g", first=1)
    harmless = ask(report("1.0", script="import demo\n\nprint(demo.__name__)"), versions="1.0").program
    drifted = replace(previous, program=harmless)
    assert recheck(drifted) == drifted


def test_a_nightly_is_news_only_when_its_result_turns(index, ask, recheck):
    release(index, "b")
    nightlies(index, "b", 5)
    previous = ask(report("1.0"), profile=NIGHTLY)
    nightlies(index, "b", 6)
    assert news(previous, recheck(previous, profile=NIGHTLY)) == "nothing"
    nightlies(index, "g", 7)
    current = recheck(previous, profile=NIGHTLY)
    assert news(previous, current) == "changed"
    assert render_notice(previous, current, Origin()).startswith(
        "**The nightly 1.9.dev20230108 no longer shows this bug.**"
    )


def test_a_change_that_is_no_pass_is_told_once(index, ask, recheck):
    crashes = {"c": "import ctypes\ndef total(values):\n    ctypes.string_at(0)", **SOURCES}
    release(index, "c", sources=crashes)
    previous = ask(report("1.0", "Segmentation fault"))
    release(index, "b", first=1)
    changed = recheck(previous)
    assert render_notice(previous, changed, Origin()).startswith("**The crash became a clean exception in 1.1.**")
    release(index, "b", first=2)
    assert news(changed, recheck(changed)) == "new-release"


def test_findings_that_were_stored_without_an_oracle_get_one(index, ask, recheck):
    release(index, "bb")
    found = ask(report("1.0"))
    previous = replace(found, oracle=Oracle(found.oracle.symptom))
    assert recheck(previous) == previous
    release(index, "g", first=2)
    current = recheck(previous)
    assert (current.first_fixed, current.oracle) == ("1.2", found.oracle)


def test_a_broken_nightly_between_two_good_ones_is_no_news(index, ask, recheck):
    release(index, "b")
    findings, told = ask(report("1.0"), profile=NIGHTLY), []
    for day, letter in enumerate("g-g-g", 5):
        nightlies(index, letter, day)
        findings, previous = recheck(findings, profile=NIGHTLY), findings
        told.append(news(previous, findings) == "changed")
    assert told == [True, False, False, False, False]


@pytest.mark.parametrize(
    ("gone", "later", "ends_"),
    [(["1.1"], "g", ("1.1", "1.2")), (["1.0", "1.1"], "bgg", ("1.2", "1.3")), (["1.0", "1.1"], "-g", ("1.1", "1.3"))],
)
def test_a_fix_is_found_though_the_last_bad_release_has_left_the_index(index, ask, recheck, gone, later, ends_):
    release(index, "bb")
    previous = ask(report("1.0"))
    for name in [name for name in index.files if any(f"demo-{version}-" in name for version in gone)]:
        del index.files[name]
    release(index, later, first=2)
    current = recheck(previous)
    assert [(each.kind, each.before, each.after) for each in current.boundaries] == [("fix", *ends_)]
    assert current.is_fixed_in_latest

from reprobot.investigate.model import Dependency
from reprobot.render.headline import further_facts, headline
from tests.support.bugs import BAD, GOOD, day, ends, notes, outcomes, release, report

DELEGATES = {"d": "from engine import total", "g": GOOD}


def engines(index, letters, days):
    for number, (letter, when) in enumerate(zip(letters, days, strict=True)):
        index.add("engine", f"2.{number}", day(when), {"g": GOOD, "b": BAD}[letter])
        index.add("bystander", f"3.{number}", day(when))


def test_a_fix_that_came_with_a_dependency_names_it_and_keeps_the_boundary(index, ask):
    release(index, "dd", sources=DELEGATES, requires=["bystander", "engine"])
    engines(index, "bbbgg", [0, 4, 5, 6, 7])
    findings = ask(report("1.0"))
    assert findings.dependencies == (Dependency("engine", "2.2", "2.3", "1.0"),)
    assert ends(findings) == (None, None, "1.1")
    assert "Fixed in 1.1, by a change in engine: 2.2 fails and 2.3 passes." in headline(findings)


def test_a_dependency_that_merely_moved_is_not_blamed(index, ask):
    release(index, "bg", requires=["bystander", "engine"])
    engines(index, "bg", [0, 5])
    findings = ask(report("1.0"))
    assert (findings.dependencies, ends(findings)) == ((), (None, None, "1.1"))
    assert [row.outcome for row in findings.cross_checks] == ["reproduces"]


def test_a_dependency_newer_than_the_release_is_the_cause_and_no_release_regressed(index, ask):
    release(index, "dddg", sources=DELEGATES, requires=["bystander", "engine"])
    engines(index, "ggbb", [0, 50, 60, 70])
    findings = ask(report("1.1"), date=day(80))
    assert findings.dependencies == (Dependency("engine", "2.2", "2.1", "1.1"),)
    assert ends(findings) == (None, None, "1.3")
    assert headline(findings) == "Reproduced on 1.1, caused by engine. Fixed in 1.3."
    assert further_facts(findings) == ["With engine 2.2 it fails, and with 2.1 it passes."]


def test_an_import_that_fails_can_be_the_bug(index, ask):
    release(index, "ddg", sources=DELEGATES, requires=["engine"])
    index.add("engine", "2.0", day(0), GOOD)
    index.add("engine", "2.1", day(50))
    shown = "ImportError: cannot import name 'total' from 'engine' (/x/engine/__init__.py)"
    findings = ask(report("1.0", shown, "from demo import total\nprint(total([1]))"))
    assert outcomes(findings) == {"1.0": "reproduces", "1.1": "reproduces", "1.2": "passes"}
    assert findings.dependencies[0].name == "engine"


def test_a_stale_pin_of_the_reporters_does_not_make_the_next_release_a_fix(index, ask):
    release(index, "ddd", sources=DELEGATES, requires=["engine"])
    engines(index, "bg", [-20, -10])
    findings = ask(report("1.1", more="```\n$ pip freeze\ndemo==1.1\nengine==2.0\n```"))
    assert findings.dependencies == (Dependency("engine", "2.0", "2.1", "1.1"),)
    assert (ends(findings), findings.is_fixed_in_latest) == ((None, None, None), False)


def test_a_change_of_python_does_not_invent_a_regression(index, ask):
    on_new_python = f"import sys\n{BAD}if sys.version_info < (3, 11):\n    total = sum\n"
    index.add("demo", "1.0", day(0), on_new_python, requires_python=">=3.10,<3.11")
    index.add("demo", "1.1", day(10), on_new_python, requires_python=">=3.10")
    findings = ask(report("1.1"))
    assert ends(findings) == (None, None, None)
    assert headline(findings) == "Reproduced on 1.1 with Python 3.11 (not with 3.10). Still in the latest release."


def test_a_boundary_stands_if_it_holds_on_one_python(index, ask):
    index.add("demo", "1.0", day(0), GOOD, requires_python=">=3.10,<3.11")
    index.add("demo", "1.1", day(10), BAD, requires_python=">=3.10")
    findings = ask(report("1.1"))
    assert (ends(findings), findings.boundaries[0].python) == (("1.0", "1.1", None), "3.10")


def test_a_fix_that_an_old_python_holds_back_is_told(index, ask):
    release(index, "d", sources=DELEGATES, requires=["engine"], requires_python=">=3.10")
    index.add("engine", "2.0", day(-20), BAD)
    index.add("engine", "2.1", day(-10), GOOD, requires_python=">=3.11")
    findings = ask(report("1.0", python="3.10"))
    assert headline(findings) == "Reproduced on 1.0. Still in the latest release on Python 3.10, not on 3.11."
    assert notes(findings) == ("1.0 passes on Python 3.11, where it gets engine 2.1.",)

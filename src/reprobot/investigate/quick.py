"""`run --quick`: is the bug still there? It gives a range of releases where a search would give one."""

from functools import partial

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.investigate.boundaries import Searched, joined, settle
from reprobot.investigate.case import Case
from reprobot.investigate.cell import Cell
from reprobot.investigate.checker import Checker
from reprobot.investigate.confirm import confirm
from reprobot.investigate.lab import together
from reprobot.investigate.modes import RUNS_OF_THE_BASELINE, Conclusion, first_conclusion, with_reporters_dependencies
from reprobot.investigate.probe import working_builds
from reprobot.investigate.versions import order
from reprobot.verdict.history import Change, History


def quick(case: Case) -> Conclusion:
    confirmation = confirm(case)
    checker, confirmed = first_conclusion(case, confirmation).checker, confirmation.cell
    if confirmed is None:
        return Conclusion(confirmation, checker)
    latest, nightly = case.versions.latest, case.versions.find("nightly")
    mark, *_ = together(*(partial(checker.observe, build) for build in (latest, nightly) if build))
    if mark == "bad":
        return Conclusion(confirmation, checker, _regression(checker, confirmed))
    if mark != "good" or order(confirmed.build) >= order(latest):
        return Conclusion(confirmation, checker)
    checker.sample(confirmed, least=1 if checker.baseline.oracle.is_hang else RUNS_OF_THE_BASELINE)
    checker, cause, notes = with_reporters_dependencies(checker, confirmed)
    # With a dependency older than any release would get, the latest release passes for that reason alone.
    fix = _fix(checker, confirmed.build) if not notes or checker.baseline.setup.floor else Searched()
    return Conclusion(confirmation, checker, joined([Searched(notes=notes), fix]), cause)


def _fix(checker: Checker, bad: Build) -> Searched:
    """The fix as a range, if the latest release passes.

    Both ends must run on one Python, so from an old release this steps forward until they can.
    """
    good = checker.case.versions.latest
    if checker.observe(good, confirm=True) != "good":
        return Searched()
    while checker.row(bad).recipe.python not in good.pythons and (step := _furthest_on_its_python(checker, bad)):
        mark = checker.observe(step)
        if mark != "bad":
            good = step if mark == "good" else good
            break
        bad = step
    return _settled(checker, Change("fix", bad, good))


def _furthest_on_its_python(checker: Checker, bad: Build) -> Build | None:
    """The newest later release that supports the Python on which `bad` ran, or else any Python of `bad`."""
    versions = checker.case.versions
    later = [build for build in versions.line(bad)[:-1] if order(build) > order(bad) and not build.yanked]
    choices = [build for build in later if checker.row(bad).recipe.python in build.pythons]
    if not choices and not {*bad.pythons} & {*versions.latest.pythons}:
        choices = [build for build in later if {*bad.pythons} & {*build.pythons}]
    return choices[-1] if choices else None


def _regression(checker: Checker, confirmed: Cell) -> Searched:
    """The regression as a range, if an earlier release that is said to work does pass."""
    for build in working_builds(checker.case):
        if order(build) < order(confirmed.build) and checker.observe(build) == "good":
            return _settled(checker, Change("regression", build, confirmed.build))
    return Searched()


def _settled(checker: Checker, change: Change) -> Searched:
    """The change as a boundary, after both sides have had their repeats."""
    ends = [change.before, change.after]
    bad, good = ends if change.kind == "fix" else ends[::-1]
    if (checker.observe(bad, confirm=True), checker.observe(good, confirm=True)) != ("bad", "good"):
        return Searched()
    line = checker.case.versions.line(*ends)
    hidden = tuple(line[line.index(change.before) + 1 : line.index(change.after)])
    return settle(checker, History((replace(change, hidden=hidden),)), deep=False)

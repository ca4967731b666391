"""A bug's regression test, which has been seen to fail on a bad build and to pass on a good one."""

from msgspec.structs import replace

from reprobot.investigate.cell import Cell
from reprobot.investigate.entry import case_for
from reprobot.investigate.known_bug import KnownBug, known_bug
from reprobot.investigate.lab import Lab, each
from reprobot.investigate.model import DeclinedError, RegressionTest, Request
from reprobot.regression_test.in_a_process import in_a_process
from reprobot.regression_test.inline import inline
from reprobot.regression_test.model import Subject
from reprobot.regression_test.right import from_report, from_runs
from reprobot.report.model import Program, Step
from reprobot.verdict.model import Reason

_PYTEST = "pytest>=4.6"
_SECONDS = 120
_LEAST_SECONDS_FOR_A_HANG = 20
_SHARE_FOR_THE_SEARCH = 0.7


def export(request: Request, lab: Lab) -> RegressionTest:
    with case_for(request, lab) as case:
        case.cells.time_budget.allow(60 * case.minutes * _SHARE_FOR_THE_SEARCH)
        bug = known_bug(case, request.previous)
        case.cells.time_budget.allow(60 * case.minutes * (1 - _SHARE_FOR_THE_SEARCH))
        subject = _subject(bug, request.link)
        good = bug.good[:1]
        # Only a build that passes shows that the script still works as a function's body.
        for source in filter(None, (inline(subject) if good else None, in_a_process(subject))):
            if _fails_only_on_the_bad_build(bug, subject, source):
                passed_on = next((cell.build.version for cell in good), None)
                return RegressionTest(source, bug.bad.build.version, passed_on, subject.is_open)
    raise DeclinedError("does-not-tell", bug.findings)


def _subject(bug: KnownBug, link: str) -> Subject:
    """All that is needed to write the test. Raises DeclinedError if the bug is flaky or no right result is known."""
    checker, good = bug.checker, next(iter(bug.good), None)
    case, program, oracle = checker.case, checker.baseline.program, checker.baseline.oracle
    if checker.tally(bug.bad).is_flaky:
        raise DeclinedError("flaky", bug.findings)
    if good:
        # A second run tells which output is steady.
        checker.sample(good, least=2)
    right = from_runs(oracle, bug.bad.plain, good.plain) if good else from_report(oracle, bug.bad.plain[0])
    if right is None:
        raise DeclinedError("no-right-value", bug.findings)
    backends, backend = case.profile.building.backends, bug.bad.recipe.backend
    variables = backends[backend].variables if backend and backend != next(iter(backends)) else {}
    requirements = tuple(each for each in bug.bad.recipe.requirements if each != "pytest")
    run, latest = bug.bad.plain[0], bug.findings.row(bug.findings.latest)
    healthy = max(each.run.seconds for each in good.plain) if good else 0
    return Subject(
        program=replace(program, variables=variables | program.variables, requirements=requirements),
        right=right,
        link=link,
        title=case.report.title,
        is_open=latest.mark == "bad" if latest and latest.mark != "neither" else bug.findings.first_fixed is None,
        needs_a_process=bool(run.ending and run.ending.kind != "exception")
        or bool(right.does_not_print and not oracle.wrong),
        seconds=max(_LEAST_SECONDS_FOR_A_HANG, 10 * round(healthy)) if run.run.limit else _SECONDS,
    )


def _fails_only_on_the_bad_build(bug: KnownBug, subject: Subject, source: str) -> bool:
    case = bug.checker.case
    program = Program((Step("python", source, "test_regression.py", ("--runxfail",), pytest=True),))
    limits = replace(case.limits(), seconds=subject.seconds * len(subject.program.steps) + _SECONDS)

    def results(cell: Cell) -> list[str]:
        test = case.cells.get(replace(cell.recipe, requirements=(*cell.recipe.requirements, _PYTEST)), program)
        case.cells.fill(test, 1, limits, lambda _: True)
        if not test.plain:
            raise DeclinedError("not-run", bug.findings, test.unavailable or Reason("out-of-time"))
        return ["failed" if each == "xfailed" else each for each in test.plain[0].run.last_step.tests]

    return each(results, [bug.bad, *bug.good[:1]]) == [["failed"], *([["passed"]] if bug.good else [])]

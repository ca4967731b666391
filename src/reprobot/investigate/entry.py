"""The entry point of an investigation: takes a Request and gives Findings."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from reprobot.catalog.model import Build
from reprobot.errors import IndexUnreachableError, UsageError
from reprobot.investigate.case import Case, open_case
from reprobot.investigate.findings import conclude
from reprobot.investigate.lab import Lab
from reprobot.investigate.look_up import with_names_looked_up
from reprobot.investigate.model import DeclinedError, Findings, Mode, Request
from reprobot.investigate.modes import Conclusion, fill_columns, listed_versions, one_range, whole_history
from reprobot.investigate.quick import quick
from reprobot.investigate.recheck import recheck
from reprobot.investigate.so_far import following
from reprobot.profiles import Profile
from reprobot.report.model import Report
from reprobot.report.program.public_names import names_to_look_up
from reprobot.verdict.model import Oracle


def investigate(
    request: Request,
    lab: Lab,
    local: Sequence[Build] = (),
    journal: Path | None = None,
    on_answer: Callable[[Findings], None] | None = None,
) -> Findings:
    """`local` builds are checkouts, wheels or virtual environments on this machine, each one more row.

    `journal` is a folder that keeps each run, so that an investigation which is stopped can go on where it was.
    `on_answer` is given the findings so far, from another thread.
    """
    if request.previous and not request.previous.results:
        return request.previous
    try:
        with case_for(request, lab, journal) as case:
            if request.previous:
                return recheck(case, request.previous)
            with following(case, _mode(request), on_answer) if on_answer else nullcontext():
                return _answer(case, request, local)
    except DeclinedError as error:
        return error.findings


@contextmanager
def case_for(request: Request, lab: Lab, journal: Path | None = None) -> Iterator[Case]:
    """Opens the request's case. Raises DeclinedError if the report has nothing to run."""
    report, options = request.report, request.options
    if options.quick and (options.versions or request.mode == "bisect"):
        raise UsageError("--quick chooses its own versions and does not search; leave it out here.")
    package = options.package or report.package or lab.settings.package
    may_be_completed = package and any(map(names_to_look_up, report.programs))
    if not (request.previous or report.programs_to_run or may_be_completed):
        # Code that does not use the package is no reproducer, so a mistyped package must not end as "no code".
        with suppress(IndexUnreachableError):
            lab.catalog.releases(package) if package else None
        raise DeclinedError("not-reproduced", _not_runnable(lab.profile(package) if package else Profile(""), report))
    if not package:
        raise UsageError("The report does not say which package it is about; name it with --package.")
    case = open_case(lab, package, report, options, journal)
    try:
        case = dataclasses.replace(case, report=with_names_looked_up(case))
        if not (request.previous or case.report.programs_to_run):
            raise DeclinedError("not-reproduced", _not_runnable(case.profile, report))
        yield case
    finally:
        case.cells.stop()


def _mode(request: Request) -> Mode:
    if request.options.versions and request.mode == "run":
        return "versions"
    return "bisect" if request.span or request.options.versions else "run"


def _answer(case: Case, request: Request, local: Sequence[Build]) -> Findings:
    mode, versions = _mode(request), request.options.versions or ""
    if request.options.quick:
        conclusion = quick(case)
    elif mode == "versions":
        conclusion = listed_versions(case, versions)
    elif mode == "bisect":
        conclusion = one_range(case, request.span or versions)
    else:
        conclusion = whole_history(case, deep=request.mode == "bisect")
    case.conclusions.append(conclusion)
    fill_columns(conclusion.checker, [*_key_builds(case, conclusion), *local])
    # One build that cannot be fetched costs its row. If none could be, the fault is the index's or the network's.
    if case.cells.fetch_fault and not case.cells.run_count:
        raise case.cells.fetch_fault
    return conclude(conclusion, mode)


def _key_builds(case: Case, conclusion: Conclusion) -> list[Build]:
    """The builds that the answer rests on. Only they are run on the other Pythons, devices and backends."""
    sides = {side for boundary in conclusion.searched.boundaries for side in (boundary.before, boundary.after)}
    named = {case.reported.version, case.versions.latest.version, *sides}
    builds = dict.fromkeys(build for build, _ in conclusion.checker.table.rows)
    return [build for build in builds if build.version in named or build.kind == "nightly"]


def _not_runnable(profile: Profile, report: Report) -> Findings:
    return Findings(
        package=profile.name,
        title=profile.title,
        reported=next(iter(report.versions), None),
        status="not-runnable",
        obstacles=report.obstacles,
        program=next(iter(report.programs), None),
        oracle=Oracle(report.symptom),
    )

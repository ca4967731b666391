"""A Request to Findings."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.errors import IndexUnreachableError, UsageError
from reprobot.investigate.findings import conclude
from reprobot.investigate.inquiry import Inquiry
from reprobot.investigate.lab import Lab
from reprobot.investigate.model import Findings, Request
from reprobot.investigate.modes import Answer, fill_columns, just_these, one_range, whole_history
from reprobot.investigate.recheck import recheck
from reprobot.profiles import Profile
from reprobot.report.model import Program, Report
from reprobot.verdict.criteria import Criteria


def investigate(request: Request, lab: Lab, local: Sequence[Build] = ()) -> Findings:
    """`local` builds are wheels or virtual environments on this machine, each one more row."""
    report, options, previous = request.report, request.options, request.previous
    programs = [program for program in report.programs if not program.obstacles]
    package = options.package or report.package or lab.settings.package
    if request.mode == "recheck" and previous and previous.program:
        criteria = Criteria(previous.program, previous.symptom, options.expect, previous.signature)
    elif report.code == "runnable" and programs:
        criteria = Criteria(programs[0], programs[0].symptom or report.symptom, options.expect)
    elif package:
        # Code that does not use the package is no reproducer, so a mistyped package must not end as "no code".
        with suppress(IndexUnreachableError):
            lab.catalog.releases(package)
        return _not_runnable(lab.profile(package), report)
    else:
        return _not_runnable(Profile(""), report)
    if not package:
        raise UsageError("The report does not say which package it is about; name it with --package.")
    inquiry = Inquiry(lab, lab.profile(package), report, options, criteria)
    try:
        return recheck(inquiry, previous) if previous else _answer(inquiry, request, programs, local)
    finally:
        inquiry.stopped.set()


def _answer(inquiry: Inquiry, request: Request, programs: Sequence[Program], local: Sequence[Build]) -> Findings:
    options = request.options
    reported, note = inquiry.versions.reported(request.report, options.reported, options.date)
    mode: Literal["run", "bisect", "versions"]
    if options.versions and request.mode == "run":
        mode, answer = "versions", just_these(inquiry, reported, programs, options.versions)
    elif span := request.span or options.versions:
        mode, answer = "bisect", one_range(inquiry, reported, programs, span)
    else:
        mode, answer = "run", whole_history(inquiry, reported, programs, deep=request.mode == "bisect")
    if note and any(build == reported for build, _ in inquiry.table):
        inquiry.notes.insert(0, note)
    fill_columns(inquiry, [*_key_builds(inquiry, reported, answer), *local])
    return replace(conclude(inquiry, mode, reported, answer), stand_in=note is not None)


def _key_builds(inquiry: Inquiry, reported: Build, answer: Answer) -> list[Build]:
    """Those that the answer rests on. The others were only stepping stones, and get no further columns."""
    sides = {side for boundary in answer.boundaries for side in (boundary.before, boundary.after)}
    named = {reported.version, inquiry.versions.latest.version, *sides}
    builds = dict.fromkeys(build for build, _ in inquiry.table)
    return [build for build in builds if build.version in named or build.kind == "nightly"]


def _not_runnable(profile: Profile, report: Report) -> Findings:
    return Findings(
        package=profile.name,
        title=profile.title,
        reported=next(iter(report.versions), None),
        status="not-runnable",
        obstacles=report.obstacles,
        program=next(iter(report.programs), None),
        symptom=report.symptom,
    )

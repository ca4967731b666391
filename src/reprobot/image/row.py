"""Finds the environment and the script behind one row, as `reprobot run` would choose them."""

import contextlib
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.environment import jobs
from reprobot.environment.model import Lock, Unavailable
from reprobot.errors import EmptyReportError, UnknownVersionError, UsageError
from reprobot.investigate.boundaries import reporters_dependency
from reprobot.investigate.confirm import anchor, reporters_recipe, try_harder, try_programs
from reprobot.investigate.inquiry import Inquiry
from reprobot.investigate.lab import Lab
from reprobot.investigate.model import Request
from reprobot.report.model import Program
from reprobot.sandbox.model import Job
from reprobot.verdict.criteria import Criteria


class InstalledRow(Struct, frozen=True):
    lock: Lock
    job: Job
    outcome: str


@contextlib.contextmanager
def open_row(request: Request, version: str, lab: Lab) -> Iterator[InstalledRow]:
    """The row, with its environment installed and held against eviction."""
    programs = [program for program in request.report.programs if not program.obstacles]
    inquiry = _inquiry(request, programs, lab)
    try:
        build = inquiry.versions.named(version)
        reported, _ = inquiry.versions.reported(request.report, request.options.reported, request.options.date)
        _confirm(inquiry, reported, programs, for_others=build != reported)
        lock, outcome = _lock(inquiry, build, reported)
    finally:
        inquiry.stopped.set()
    # The files are the same for either device, and this machine need not have a GPU to copy them.
    as_cpu = replace(lock, recipe=replace(lock.recipe, device="cpu"))
    with lab.environments(inquiry.profile).use(as_cpu, checked=False) as environment:
        if isinstance(environment, Unavailable):
            raise _no_environment(build, environment)
        job = jobs.program_job(replace(environment, lock=lock), inquiry.criteria.program, lab.settings.limits)
        yield InstalledRow(lock, job, outcome)


def _inquiry(request: Request, programs: list[Program], lab: Lab) -> Inquiry:
    report, options = request.report, request.options
    if report.code != "runnable" or not programs:
        raise EmptyReportError("The report has no code that can run; `reprobot run` says why, and --script gives some.")
    if not (package := options.package or report.package):
        raise UsageError("The report does not say which package it is about; name it with --package.")
    criteria = Criteria(programs[0], programs[0].symptom or report.symptom, options.expect)
    return Inquiry(lab, lab.profile(package), report, options, criteria)


def _confirm(inquiry: Inquiry, reported: Build, programs: list[Program], *, for_others: bool) -> None:
    """The run that confirms the report settles the script, and the Python and dependencies of every other row."""
    confirmed = try_programs(inquiry, reported, programs, is_reported=True) or try_harder(inquiry, reported)
    if confirmed:
        anchor(inquiry, confirmed)
    if confirmed and for_others:
        reporters_dependency(inquiry, confirmed)


def _lock(inquiry: Inquiry, build: Build, reported: Build) -> tuple[Lock, str]:
    """With --gpu, of the row's GPU cell."""
    column = inquiry.columns[-1]
    cell = inquiry.row(build, column)
    lock: Lock | Unavailable
    if column.device == "gpu" and not inquiry.lab.sandbox.has_gpu():
        recipe = reporters_recipe(inquiry, build, column) if build == reported else inquiry.recipe(build, column)
        lock = inquiry.lab.environments(inquiry.profile).resolve(recipe)
    else:
        lock = cell.lock or cell.unavailable or Unavailable("it did not resolve")
    if isinstance(lock, Unavailable):
        raise _no_environment(build, lock)
    return lock, inquiry.tally(cell).judgement.outcome


def _no_environment(build: Build, unavailable: Unavailable) -> UnknownVersionError:
    return UnknownVersionError(f"{build.version} cannot be installed, so it has no image: {unavailable.reason}.")

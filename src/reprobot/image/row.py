"""Finds the environment and the script behind one row, as `reprobot run` would choose them."""

import contextlib
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.environment import jobs
from reprobot.environment.model import Lock, Unavailable
from reprobot.errors import EmptyReportError, UnknownVersionError, UsageError
from reprobot.investigate.case import Case, open_case
from reprobot.investigate.checker import Checker
from reprobot.investigate.confirm import confirm
from reprobot.investigate.lab import Lab
from reprobot.investigate.model import Request
from reprobot.investigate.modes import with_reporters_dependencies
from reprobot.render.wording import reason_in_words
from reprobot.sandbox.model import Job
from reprobot.verdict.model import Reason


class InstalledRow(Struct, frozen=True):
    lock: Lock
    job: Job
    outcome: str


@contextlib.contextmanager
def open_row(request: Request, version: str, lab: Lab) -> Iterator[InstalledRow]:
    """The row, with its environment installed and held against eviction."""
    report, options = request.report, request.options
    if not report.programs_to_run:
        raise EmptyReportError("The report has no code that can run; `reprobot run` says why, and --script gives some.")
    if not (package := options.package or report.package):
        raise UsageError("The report does not say which package it is about; name it with --package.")
    case = open_case(lab, package, report, options)
    try:
        build = case.versions.named(version)
        reported, _ = case.versions.reported(report, options.reported, options.date)
        checker = _checker(case, reported, for_others=build != reported)
        lock, outcome = _lock(checker, build, reported)
    finally:
        case.cells.stop()
    # The files are the same for either device, and this machine need not have a GPU to copy them.
    as_cpu = replace(lock, recipe=replace(lock.recipe, device="cpu"))
    with lab.environments(case.profile).use(as_cpu, checked=False) as environment:
        if isinstance(environment, Unavailable):
            raise _no_environment(build, environment.reason)
        job = jobs.program_job(replace(environment, lock=lock), checker.baseline.program, lab.settings.limits)
        yield InstalledRow(lock, job, outcome)


def _checker(case: Case, reported: Build, *, for_others: bool) -> Checker:
    """The run that confirms the report settles the script, and the Python and dependencies of every other row."""
    is_guess = case.versions.is_guess(case.report, case.options.reported)
    confirmation = confirm(case, reported, case.report.programs_to_run, is_guess=is_guess)
    checker = Checker(case, confirmation.baseline, confirmation.table)
    return with_reporters_dependencies(checker, confirmation.cell)[0] if confirmation.cell and for_others else checker


def _lock(checker: Checker, build: Build, reported: Build) -> tuple[Lock, str]:
    """With --gpu, of the row's GPU cell."""
    case, column = checker.case, checker.case.columns[-1]
    cell = checker.row(build, column)
    lock: Lock | Unavailable | None = cell.lock
    if column.device == "gpu" and not case.lab.sandbox.has_gpu():
        own = case.reporters_recipe(build, checker.baseline.program, column)
        lock = case.lab.environments(case.profile).resolve(own if build == reported else checker.recipe(build, column))
    if isinstance(lock, Unavailable):
        raise _no_environment(build, lock.reason)
    if lock is None:
        raise case.cells.fetch_fault or _no_environment(build, reason_in_words(cell.unavailable or Reason()))
    return lock, (checker.sample(cell) or checker.tally(cell)).judgement.outcome


def _no_environment(build: Build, reason: str) -> UnknownVersionError:
    return UnknownVersionError(f"{build.version} cannot be installed, so it has no image: {reason}.")

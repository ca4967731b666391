"""Finds the environment and the script behind one row, as `reprobot run` would choose them."""

import contextlib
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from reprobot.catalog.model import Build
from reprobot.environment import jobs
from reprobot.environment.model import Lock, Unavailable
from reprobot.errors import EmptyReportError, UnknownVersionError
from reprobot.investigate.case import Case
from reprobot.investigate.checker import Checker
from reprobot.investigate.confirm import confirm
from reprobot.investigate.entry import case_for
from reprobot.investigate.lab import Lab
from reprobot.investigate.model import DeclinedError, Request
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
    """The row of this version. Its environment is installed, and is not evicted from the cache until the block ends."""
    try:
        with case_for(request, lab) as case:
            build = case.versions.named(version)
            checker = _confirmed_checker(case, for_others=build != case.reported)
            lock, outcome = _lock_and_outcome(checker, build, case.reported)
            # The files are the same for either device, and this machine need not have a GPU to copy them.
            as_cpu = replace(lock, recipe=replace(lock.recipe, device="cpu"))
            with lab.environments(case.profile).use(as_cpu, checked=False) as environment:
                if isinstance(environment, Unavailable):
                    raise _no_environment(build, environment.reason)
                job = jobs.program_job(replace(environment, lock=lock), checker.baseline.program, lab.settings.limits)
                downloads = case.cells.downloads
                job = downloads.with_proxy(downloads.served(), job) if downloads.is_in_use else job
                yield InstalledRow(lock, job, outcome)
    except DeclinedError:
        raise EmptyReportError(
            "The report has no code that can run; `reprobot run` says why, and --script gives some."
        ) from None


def _confirmed_checker(case: Case, *, for_others: bool) -> Checker:
    """Confirms the report, which settles the script, and the Python and dependencies of every other row.

    `for_others` says that the wanted row is not the reported release's.
    """
    confirmation = confirm(case)
    checker = Checker(case, confirmation.baseline, confirmation.table)
    return with_reporters_dependencies(checker, confirmation.cell)[0] if confirmation.cell and for_others else checker


def _lock_and_outcome(checker: Checker, build: Build, reported: Build) -> tuple[Lock, str]:
    """Runs the row, and returns its lock and outcome. With --gpu these are its GPU cell's, even with no GPU here."""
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

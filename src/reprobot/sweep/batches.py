"""Runs many investigations at once, in an order that lets them share environments."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

from packaging.version import Version

from reprobot.investigate.model import Request
from reprobot.investigate.versions import parse

T = TypeVar("T")
R = TypeVar("R")

REPORTS_AT_ONCE = 64
"""How many reports a sweep has under way at once.

Most are waiting, since the lab runs only a few. A higher number would share more environments, and take more memory.
"""


def environment_order(request: Request) -> tuple[object, ...]:
    """A sort key that puts reports which are likely to need the same environments next to each other."""
    report = request.report
    version = next(filter(None, map(parse, report.versions)), Version("9999"))
    requirements = report.programs[0].requirements if report.programs else ()
    return request.options.package or report.package or "", version, report.python or "", requirements


def as_finished(work: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[tuple[T, R]]:
    """Call `work` on the items in order, `at_once` at a time, and yield each with its result as it finishes."""
    pool, waiting = ThreadPoolExecutor(at_once), iter(items)
    running: dict[Future[R], T] = {}
    try:
        while True:
            running |= {pool.submit(work, item): item for item in islice(waiting, at_once - len(running))}
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        # Do not wait for the runs in progress: closing the lab stops them.
        pool.shutdown(wait=False, cancel_futures=True)

"""Runs many investigations side by side, so that those which need one environment wait for it together."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

from packaging.version import Version

from reprobot.investigate.model import Request
from reprobot.investigate.versions import parse

T = TypeVar("T")
R = TypeVar("R")

SIDE_BY_SIDE = 64
"""Nearly all of these are waiting, since the lab lets only a few run. More would share more, and hold more memory."""


def environment_order(request: Request) -> tuple[object, ...]:
    """Neighbours in this order need the same environments."""
    report = request.report
    version = next(filter(None, map(parse, report.versions)), Version("9999"))
    requirements = report.programs[0].requirements if report.programs else ()
    return request.options.package or report.package or "", version, report.python or "", requirements


def as_finished(work: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[tuple[T, R]]:
    """Each item with its result. They start in order."""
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
        # Runs in progress end when the lab closes.
        pool.shutdown(wait=False, cancel_futures=True)

"""Puts an idle core to work on what will probably be needed next."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress

from reprobot.errors import ReprobotError

_SECONDS_BETWEEN_LOOKS = 0.3


class SpareCores:
    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._work: list[Hashable] = []

    @contextmanager
    def working_on(self, *work: Hashable) -> Iterator[None]:
        """Counts one core as busy for each name. Two threads that name the same work count once, as one only waits."""
        self._work.extend(work)
        try:
            yield
        finally:
            for each in work:
                self._work.remove(each)

    @contextmanager
    def meanwhile(self, tasks: Iterable[Callable[[], object]]) -> Iterator[None]:
        """During the block, runs the tasks in order whenever a core is idle. One that has started runs to its end."""
        has_ended = threading.Event()

        def wait_for_a_core() -> bool:
            while not has_ended.wait(_SECONDS_BETWEEN_LOOKS):
                if len(set(self._work)) < self._cores:
                    return True
            return False

        def run() -> None:
            # Whoever needs a task's result meets its fault again, and reports it.
            with suppress(ReprobotError):
                for task in tasks:
                    if wait_for_a_core():
                        task()

        threading.Thread(target=run).start()
        try:
            yield
        finally:
            has_ended.set()

"""Limits how many environments are in use at once, by their number and by their size on disk."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from reprobot.environment.installer import size_on_disk
from reprobot.environment.model import Lock


class Holding:
    def __init__(self, most: int, most_bytes: int) -> None:
        self._most, self._most_bytes = most, most_bytes
        self._held: list[Sequence[Lock]] = []
        self._is_held_alone = False
        self._waiting_to_be_alone = 0
        self._changed = threading.Condition()

    @contextmanager
    def hold(self, *locks: Lock, alone: bool = False) -> Iterator[None]:
        """Waits for room. What is too large for the budget waits until it is alone, and is never refused."""
        with self._changed:
            self._waiting_to_be_alone += alone
            self._changed.wait_for(lambda: not self._held if alone else self._has_room(locks))
            self._waiting_to_be_alone -= alone
            self._held.append(locks)
            self._is_held_alone = alone
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(locks)
                self._is_held_alone = False
                self._changed.notify_all()

    def _has_room(self, locks: Sequence[Lock]) -> bool:
        if self._is_held_alone or self._waiting_to_be_alone or len(self._held) >= self._most:
            return False
        held = {artifact for each in self._held for lock in each for artifact in lock.artifacts}
        wanted = held.union(*(lock.artifacts for lock in locks))
        return not held or wanted == held or size_on_disk(wanted) <= self._most_bytes

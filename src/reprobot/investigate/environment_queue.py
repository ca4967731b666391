"""Decides which environments are in use at once, and whose turn is next.

Those that are installed go first, and then the one that most are waiting for. So in a sweep, the reports that need
one environment run together, before the cache has to evict it.
"""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from reprobot.environment.installer import size_on_disk
from reprobot.environment.model import Artifact, Lock


@dataclass(eq=False)
class _Turn:
    """One thread's wait for an environment, and then its use of it."""

    path: Path
    artifacts: frozenset[Artifact]
    is_alone: bool
    installs: bool = False
    has_come: threading.Event = field(default_factory=threading.Event)


class EnvironmentQueue:
    """Lets at most `most` environments, of `most_bytes` in all, be in use at once."""

    def __init__(self, most: int, most_bytes: int) -> None:
        self._most, self._most_bytes = most, most_bytes
        self._held: list[_Turn] = []
        self._waiting: list[_Turn] = []
        self._last_installed: frozenset[Artifact] = frozenset()
        self._guard = threading.Lock()

    @contextmanager
    def hold(self, path: Path, locks: Sequence[Lock], *, alone: bool = False) -> Iterator[None]:
        """Waits until there is room for these locks' environments, and keeps that room during the block.

        `path` is the first lock's folder. An environment that is larger than the cache waits until no other is in use.
        """
        turn = _Turn(path, frozenset(artifact for lock in locks for artifact in lock.artifacts), alone)
        try:
            with self._guard:
                self._waiting.append(turn)
                self._let_in()
            turn.has_come.wait()
            yield
        finally:
            with self._guard:
                (self._held if turn in self._held else self._waiting).remove(turn)
                self._let_in()

    def _let_in(self) -> None:
        while len(self._held) < self._most and (turn := self._next()) and self._has_room(turn):
            turn.installs = not turn.path.is_dir()
            self._last_installed = turn.artifacts if turn.installs else self._last_installed
            self._waiting.remove(turn)
            self._held.append(turn)
            turn.has_come.set()

    def _next(self) -> _Turn | None:
        """The waiting turn to let in next."""
        # One that another is installing would take a place only to wait.
        busy = {turn.path for turn in self._held if turn.installs}
        turns = [turn for turn in self._waiting if turn.path not in busy]
        counts = Counter(turn.path for turn in turns)
        installed = set(filter(Path.is_dir, counts))
        if turn := next((turn for turn in turns if turn.is_alone or turn.path in installed), None):
            return turn
        return max(turns, key=lambda turn: (self._shares_most(turn), counts[turn.path]), default=None)

    def _shares_most(self, turn: _Turn) -> bool:
        """Whether most of the turn's wheels, by size, were just fetched for the last install."""
        return 2 * size_on_disk(turn.artifacts & self._last_installed) > size_on_disk(turn.artifacts)

    def _has_room(self, turn: _Turn) -> bool:
        if not self._held:
            return True
        if turn.is_alone or self._held[0].is_alone:
            return False
        held = frozenset[Artifact]().union(*(each.artifacts for each in self._held))
        return turn.artifacts <= held or size_on_disk(held | turn.artifacts) <= self._most_bytes

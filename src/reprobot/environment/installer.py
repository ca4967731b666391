"""Makes an environment's folder from its artifacts."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from reprobot.cache import folders, records
from reprobot.cache.budget import GB, Budget
from reprobot.environment import bytecode, layout
from reprobot.environment.model import Artifact
from reprobot.environment.wheels import Unpacked, Wheels

_DOWNLOADS = 4


def size_on_disk(artifacts: Iterable[Artifact]) -> int:
    """A generous guess at the unpacked size. Code grows over four times, and CUDA's gigabytes under twice."""
    packed = sum(artifact.size or 0 for artifact in artifacts)
    return int(min(4.5 * packed, 2 * packed + 1.5 * GB))


class Installer:
    def __init__(self, cache: Path, wheels: Wheels, owner: str) -> None:
        self._cache = cache
        self._wheels = wheels
        self._owner = owner
        self._budget = Budget(cache)
        self._whole: set[Path] = set()
        self.installs: Counter[Path] = Counter()
        """How many times this process has made each environment."""

    def path(self, artifacts: Sequence[Artifact], python: str) -> Path:
        wheels = sorted(self._wheels.path(artifact, python).name for artifact in artifacts)
        return self._cache / "environments" / f"{self._owner}-{records.digest(python, wheels)}"

    @contextlib.contextmanager
    def install(self, artifacts: Sequence[Artifact], python: str, scope: str) -> Iterator[Path]:
        """The environment's folder, made if it is missing and kept from eviction during the block.

        It gets the bytecode that other environments of the same `scope` have stored.
        """
        path = self.path(artifacts, python)
        with folders.hold(path):
            if not (path in self._whole and path.is_dir()):
                if folders.whole(path) is None:
                    self._install(path, artifacts, python, scope)
                self._whole.add(path)
            yield path

    def _install(self, path: Path, artifacts: Sequence[Artifact], python: str, scope: str) -> None:
        stored = {artifact: self._wheels.path(artifact, python) for artifact in artifacts}
        missing = size_on_disk(artifact for artifact, wheel in stored.items() if not wheel.is_dir())
        with contextlib.ExitStack() as stack:
            for wheel in stored.values():
                stack.enter_context(folders.hold(wheel))
            stack.enter_context(self._budget.reserve(missing))
            unpacked = self._fetch(artifacts, python)

            def assemble(folder: Path) -> None:
                self._assemble(folder, unpacked, python, scope)
                self.installs[path] += 1

            folders.ensure(path, assemble)

    def _fetch(self, artifacts: Sequence[Artifact], python: str) -> list[Unpacked]:
        pool = ThreadPoolExecutor(_DOWNLOADS)
        try:
            largest_first = sorted(artifacts, key=lambda artifact: -(artifact.size or 0))
            futures = {artifact: pool.submit(self._wheels.fetch, artifact, python) for artifact in largest_first}
            return [futures[artifact].result() for artifact in artifacts]
        finally:
            pool.shutdown(cancel_futures=True)

    def _assemble(self, folder: Path, unpacked: list[Unpacked], python: str, scope: str) -> None:
        layout.create(folder, python)
        needs = []
        for wheel in unpacked:
            layout.link(wheel.path, wheel.contents, folder, python)
            needs += [wheel.path, *bytecode.link_shared(wheel.path, wheel.contents, scope, folder, python)]
        folders.seal(folder, needs)

"""What investigations share: the index, the sandbox, the cache, and the machine's cores and memory."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from packaging.utils import canonicalize_name

from reprobot.cache.budget import budget_bytes
from reprobot.cache.store import cache_dir
from reprobot.catalog.catalog import Catalog
from reprobot.environment.environments import Environments
from reprobot.investigate.environment_queue import EnvironmentQueue
from reprobot.investigate.spare_cores import SpareCores
from reprobot.profiles import Profile, load_profile
from reprobot.sandbox.choose import open_sandbox
from reprobot.sandbox.model import Sandbox, SandboxName
from reprobot.settings import Settings
from reprobot.text import one_line

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS = 8
"""Each worker holds an environment on disk."""


def package_profile(package: str, settings: Settings) -> Profile:
    """The settings' `profile` is about the settings' package, and leaves any other alone."""
    applies = settings.package in (None, canonicalize_name(package))
    return load_profile(package, settings.profile if applies else None)


class Lab:
    """One lab serves all the investigations of a command, so that together they do not overload the machine."""

    def __init__(self, settings: Settings, sandbox: SandboxName | None, on_progress: Callable[[str], None]) -> None:
        self.settings = settings
        self.cache = cache_dir()
        self.catalog = Catalog(self.cache)
        self.workers = _workers(settings.limits.memory_mb)
        self.running = threading.Semaphore(self.workers)
        self.spare_cores = SpareCores(self.workers)
        self.resolving = threading.Semaphore(2 * self.workers + 2)
        # One more than may run, so that the next environment is fetched while the cores are busy.
        self.environment_queue = EnvironmentQueue(self.workers + 1, budget_bytes())
        self._on_progress = on_progress
        self._sandbox_name = sandbox
        self._sandbox: Sandbox | None = None
        self._environments: dict[str, Environments] = {}
        self._guard = threading.RLock()

    @property
    def sandbox(self) -> Sandbox:
        with self._guard:
            if self._sandbox is None:
                self._sandbox = open_sandbox(self._sandbox_name, self.cache)
                self.progress(f"running in {self._sandbox.name}")
            return self._sandbox

    def profile(self, package: str) -> Profile:
        return package_profile(package, self.settings)

    def environments(self, profile: Profile) -> Environments:
        with self._guard:
            if profile.name not in self._environments:
                allowed, limits = self.settings.allowed_packages, self.settings.build_limits
                self._environments[profile.name] = Environments(
                    self.cache, self.catalog, self.sandbox, profile, allowed, limits
                )
            return self._environments[profile.name]

    def progress(self, line: str) -> None:
        self._on_progress(one_line(line))

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()
        for environments in list(self._environments.values()):
            environments.close()


@contextmanager
def open_lab(
    settings: Settings, sandbox: SandboxName | None = None, on_progress: Callable[[str], None] = lambda _: None
) -> Iterator[Lab]:
    lab = Lab(settings, sandbox, on_progress)
    try:
        yield lab
    finally:
        lab.close()


def each(work: Callable[[T], R], items: Iterable[T], at_once: int = 2 * _MOST_WORKERS) -> list[R]:
    """Calls `work` on all items in threads, and gives the results in order. The lab limits the real load."""
    pool = ThreadPoolExecutor(at_once)
    try:
        return list(pool.map(work, items))
    finally:
        # On an error or Ctrl-C the caller must get to close the sandbox, which is what ends the other threads.
        pool.shutdown(wait=False, cancel_futures=True)


def together(*tasks: Callable[[], R]) -> list[R]:
    """Runs the tasks in threads, and gives their results in order."""
    return each(lambda task: task(), tasks)


def _workers(memory_mb: int) -> int:
    """How many runs the cores and the memory allow at once."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20
    return max(1, min(len(os.sched_getaffinity(0)), round(memory / memory_mb), _MOST_WORKERS))

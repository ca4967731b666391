"""Sweeps of a small and a large tracker: time, requests and memory, a kill, and shards.

    python -m benchmarks.backlog [--issues 500 5000] [--sandbox docker|bubblewrap]

Of ten issues, one is fixed, four are still there, and five have no script; each has a comment. GitHub and the index are
the tests' stand-ins, and every snippet runs in a sandbox. The exit code is 1 if a bound is broken.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.process import Measured, measure
from reprobot.bot.stages.files import load_plan
from reprobot.settings import Settings
from tests.support.backlog import KINDS, body, publish
from tests.support.github import GitHub
from tests.support.index import Index

MIX = ("fixed", *["still-there"] * 4, *["needs-info"] * 5)
MOST_MEGABYTES, MOST_GROWTH = 400, 1.3


@dataclass
class Repository:
    github: GitHub
    folder: Path
    variables: dict[str, str]
    sandbox: str

    def sweep(self, *options: str, should_kill: Callable[[str], bool] = lambda _: False) -> Measured:
        self.github.log.clear()
        words = ["sweep", self.github.repository, "--json", f"--sandbox={self.sandbox}", *options]
        return measure(words, self.variables, self.folder, should_kill)

    def page(self, shards: int) -> str:
        """That of a sweep through the Action's stages."""
        name, payload = self.github.dispatched(shards=str(shards))
        (self.folder / "event.json").write_text(json.dumps(payload))
        variables = {**self.variables, "GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": "event.json"}
        files = self.folder / f"files-{shards}"
        action = ["action", f"--folder={files}", f"--sandbox={self.sandbox}"]
        measure([*action, "--stage=plan", "--sweep"], variables, self.folder)
        assert len(load_plan(files).shards) == shards
        for shard in load_plan(files).shards:
            measure([*action, "--stage=run", f"--shard={shard}"], variables, self.folder)
        measure([*action, "--stage=publish"], variables, self.folder)
        return (files / "sweep.html").read_text()

    def has_right_groups(self, sweep: Measured) -> bool:
        groups = [report["group"] for report in json.loads(sweep.output)["reports"]]
        return groups == [MIX[number % len(MIX)] for number in range(len(self.github.issues))]


@contextmanager
def tracker(index: Index, count: int, sandbox: str) -> Iterator[Repository]:
    with GitHub() as github, tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            issue = github.open_issue(body(4 * number + KINDS.index(MIX[number % len(MIX)])))
            github.add_comment(issue, "stranger", "Me too.")
        outside = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        yield Repository(github, Path(folder), {**outside, **index.variables, **github.variables()}, sandbox)


def finished(log: str) -> set[str]:
    """The issues for which a sweep's log has a line of progress."""
    return set(re.findall(r"(#\d+): .* left\)", log))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--issues", type=int, nargs=2, default=[500, 5000])
    parser.add_argument("--sandbox", choices=("docker", "bubblewrap"), default="bubblewrap")
    arguments = parser.parse_args()
    small, large = arguments.issues
    checks, sweeps = {}, {}
    with Index() as index:
        publish(index)
        with tracker(index, small, arguments.sandbox) as repository:
            killed = repository.sweep("--fresh", should_kill=lambda log: len(finished(log)) > 0.6 * small)
            resumed = repository.sweep()
            before, after = finished(killed.log), finished(resumed.log)
            claim = f"Killed after {len(before)} reports, it goes on with {len(after)} others, to the right groups"
            checks[claim] = bool(after) and not before & after and repository.has_right_groups(resumed)
            checks["Four shards give the same page as one job"] = repository.page(1) == repository.page(4)
        print("issues  seconds  requests   MB", flush=True)
        for count in (small, large):
            with tracker(index, count, arguments.sandbox) as repository:
                sweep = sweeps[count] = repository.sweep("--fresh")
                requests = len(repository.github.log)
                print(f"{count:6} {sweep.seconds:8.0f} {requests:9} {sweep.megabytes:4}", flush=True)
                checks[f"{count} issues get the right groups"] = repository.has_right_groups(sweep)
                is_within = requests <= Settings().rechecks.requests and sweep.megabytes < MOST_MEGABYTES
                checks[f"{count} issues keep within the requests and the memory"] = is_within
    growth = sweeps[large].seconds / large / (sweeps[small].seconds / small)
    checks[f"The time per issue changes by a factor of {growth:.2f}"] = growth < MOST_GROWTH
    for claim, holds in checks.items():
        print(f"{'ok' if holds else 'FAILED':6} {claim}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())

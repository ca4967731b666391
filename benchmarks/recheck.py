"""Scheduled re-checks of a large tracker: what they cost in requests, writes and memory.

    python -m benchmarks.recheck [--issues 1000] [--sandbox docker|bubblewrap]

Each scheduled run is a real `reprobot action` process, which runs every snippet in a sandbox. GitHub and the index are
the tests' stand-ins, and the pause between writes is off. The exit code is 1 if a bound is broken.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from reprobot.bot.stages.files import load_plan
from reprobot.bot.state.comment import BotComment
from reprobot.bot.state.model import decode
from reprobot.report.model import Step
from tests.support.github import BOT, GitHub
from tests.support.github_bot import QUICK, REPORT, WORKING, release, state_of, visible
from tests.support.index import Index

MOST_REQUESTS, MOST_WRITES, MOST_MEGABYTES = 700, 400, 300
ISSUES_PER_RUN = 200
FIXED_SHARE = 20
"""The new release fixes one issue in this many."""
EXTRAS = ("", "gadget", "gizmo", "sprocket")
"""Each issue imports one, so there are four environments to a release."""
SETTINGS = QUICK + "profile: {building: {nightly: {distribution: widget-nightly}}}\n"

BROKEN = "def spin(speed):\n    raise ValueError('cannot spin at zero speed')\n"
PARTLY_FIXED = (
    f"def spin(speed):\n    if speed % {FIXED_SHARE}:\n        raise ValueError('cannot spin at zero speed')\n"
)


@dataclass
class Cost:
    requests: int
    writes: int
    megabytes: int
    """The peak resident memory of the largest process."""
    seconds: float

    @property
    def is_within_bounds(self) -> bool:
        return self.requests < MOST_REQUESTS and self.writes < MOST_WRITES and self.megabytes < MOST_MEGABYTES


@dataclass
class Repository:
    github: GitHub
    folder: Path
    variables: dict[str, str]
    sandbox: str

    def handle(self, event: tuple[str, object], *options: str, sharded: bool = False) -> Cost:
        name, payload = event
        (self.folder / "event.json").write_text(json.dumps(payload))
        self.github.log.clear()
        began = time.monotonic()
        if sharded:
            peaks = [self._action(name, "--stage=plan", *options)]
            shards = load_plan(self.folder / "files").shards
            peaks += [self._action(name, "--stage=run", f"--shard={shard}") for shard in shards]
            peaks += [self._action(name, "--stage=publish")]
        else:
            peaks = [self._action(name, *options)]
        return Cost(len(self.github.log), len(self.github.writes), max(peaks), time.monotonic() - began)

    def _action(self, event_name: str, *options: str) -> int:
        event = {"GITHUB_EVENT_NAME": event_name, "GITHUB_EVENT_PATH": "event.json"}
        command = [sys.executable, "-m", "reprobot", "action", "--folder=files", f"--sandbox={self.sandbox}", *options]
        with (self.folder / "log").open("w") as log:
            process = subprocess.Popen(command, cwd=self.folder, env={**self.variables, **event}, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit((self.folder / "log").read_text())
        return usage.ru_maxrss // 1024


@contextmanager
def tracker(index: Index, count: int, sandbox: str) -> Iterator[Repository]:
    """One issue for each environment is run for real. The others get copies of its state, with scripts of their own."""
    with GitHub() as github, tempfile.TemporaryDirectory() as folder:
        outside = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        repository = Repository(github, Path(folder), {**outside, **index.variables, **github.variables()}, sandbox)
        (repository.folder / ".github").mkdir()
        (repository.folder / ".github/reprobot.yml").write_text(SETTINGS)
        for number in range(1, count + 1):
            extra = EXTRAS[number % len(EXTRAS)]
            script = f"import {extra or 'sys'}\nimport widget\n\nwidget.spin({number})\n"
            issue = github.open_issue(REPORT.replace("import widget\n\nwidget.spin(0)\n", script))
            if number <= len(EXTRAS):
                repository.handle(github.labelled(issue))
                continue
            model = github.issues[(number - 1) % len(EXTRAS) + 1]
            state = state_of(model)
            findings = state.approved.findings
            program = replace(findings.program, steps=(Step("python", script),))
            approved = replace(state.approved, findings=replace(findings, program=program))
            own = BotComment(replace(state, issue=number, approved=approved), findings=visible(model).strip())
            github.add_comment(issue, BOT, own.body)
            issue.labels = list(model.labels)
        yield repository


def cycle(title: str, repository: Repository, sharded: bool = False, back_to_back: bool = True) -> list[Cost]:
    """Unless the runs are back to back, each has the turn that the clock would give it on a later day."""
    print(f"\n{title}\nrun  requests  writes   MB  seconds", flush=True)
    costs = []
    for turn in range(math.ceil(len(repository.github.issues) / ISSUES_PER_RUN)):
        options = [] if back_to_back else [f"--turn={turn}"]
        cost = repository.handle(repository.github.scheduled(), *options, sharded=sharded)
        print(f"{turn + 1:3} {cost.requests:9} {cost.writes:7} {cost.megabytes:4} {cost.seconds:8.1f}", flush=True)
        costs.append(cost)
    return costs


def as_shown(github: GitHub) -> list[object]:
    """Each issue's labels and comments, without the lines that hold a time."""
    issues = github.issues.values()
    return [(issue.labels, [comment.body.partition("\n")[2] for comment in issue.comments]) for issue in issues]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--issues", type=int, default=1000)
    parser.add_argument("--sandbox", choices=("docker", "bubblewrap"), default="bubblewrap")
    arguments = parser.parse_args()
    count = arguments.issues

    def nightly(version: str, source: str) -> None:
        release(index, version, None, "widget-nightly", files={"widget/__init__.py": source})

    with Index() as index:
        for extra in filter(None, EXTRAS):
            release(index, "1.0", "", extra)
        release(index, "1.0", WORKING)
        release(index, "1.1", BROKEN)
        nightly("1.2.dev1", BROKEN)
        with tracker(index, count, arguments.sandbox) as single, tracker(index, count, arguments.sandbox) as sharded:
            nightly("1.2.dev2", BROKEN)
            quiet = cycle("A new nightly that changes nothing", single, back_to_back=False)
            release(index, "1.2", PARTLY_FIXED)
            nightly("1.3.dev1", PARTLY_FIXED)
            busy = cycle(f"A new release that fixes one issue in {FIXED_SHARE}, in one job", single)
            busy += cycle("The same, in shards", sharded, sharded=True)

    issues = single.github.issues.values()
    reached = sum(decode(issue.comments[0].body).approved.findings.latest == "1.2" for issue in issues)
    noticed = [issue.number for issue in issues if len(issue.comments) == 2]
    checks = {
        "With no change, nothing is written": not any(cost.writes for cost in quiet),
        f"Issues reached: {reached} of {count}": reached == count,
        f"Notices: {len(noticed)}, on just the fixed issues": noticed == [*range(FIXED_SHARE, count + 1, FIXED_SHARE)],
        "Every run is within its bounds": all(cost.is_within_bounds for cost in quiet + busy),
        "Shards give the same comments and labels as one job": as_shown(single.github) == as_shown(sharded.github),
    }
    print()
    for claim, holds in checks.items():
        print(f"{'ok' if holds else 'FAILED':6} {claim}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())

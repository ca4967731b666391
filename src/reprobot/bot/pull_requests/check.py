"""Chooses the issues for a pull request, and runs each one's stored script on its base and head."""

import glob
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from reprobot.bot.github.payloads import PullRequest
from reprobot.bot.github.tracker import OutOfReach, Tracker
from reprobot.bot.log import say
from reprobot.bot.pull_requests.claims import claimed_issues
from reprobot.bot.pull_requests.summary import CheckedIssue, summary
from reprobot.bot.stages.job_outputs import add_to_summary
from reprobot.bot.stages.tasks import recheck_task
from reprobot.bot.state.comment import find_bot_comment
from reprobot.catalog.local import local_build
from reprobot.catalog.model import Build
from reprobot.errors import UsageError
from reprobot.investigate.lab import Lab, open_lab
from reprobot.investigate.model import DeclinedError
from reprobot.investigate.verify import check_stored
from reprobot.investigate.versions import latest_of
from reprobot.render.fixes import why_declined
from reprobot.sandbox.model import SandboxName
from reprobot.settings import Settings

# All of a repository's runs share 1,000 requests an hour, and each issue costs one.
_MOST_CLAIMS = 20
_MOST_CLOSED = 30
_MOST_OPEN = 50
_RECENTLY = timedelta(days=180)


def check_pull_request(
    tracker: Tracker, settings: Settings, pull: PullRequest, paths: tuple[str, str], sandbox: SandboxName | None
) -> int:
    """Run the stored scripts on `paths`, the base's and the head's, and write the job summary.

    Returns 1 if a bug that the description claims to fix is still there, or a fixed bug is back.
    """
    if not paths[1]:
        raise UsageError("A pull request's check needs the input `head`: the folder of its checkout, or its wheel.")
    base, head = (_build(path, name, settings) for path, name in zip(paths, ("base", "head"), strict=True))
    claimed = claimed_issues(pull.body or "", tracker.repository)[:_MOST_CLAIMS]
    numbers = list(dict.fromkeys([*claimed, *_tracked_issues(tracker, settings)]))
    deadline = time.monotonic() + 60 * settings.budget_minutes
    release = None
    with open_lab(settings, sandbox, say) as lab:
        if base is None and numbers:
            base = latest_of(lab.catalog.releases(settings.package or ""))
            release = base.version
        builds = [build for build in (base, head) if build]
        pool = ThreadPoolExecutor(lab.workers)
        try:
            results = list(
                pool.map(lambda each: _check_issue(tracker, lab, each, each in claimed, builds, deadline), numbers)
            )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    checked = [each for each in results if isinstance(each, CheckedIssue)]
    lines = summary(checked, results.count("out-of-time"), release)
    add_to_summary(["\n".join(lines)])
    for line in lines:
        say(line)
    return int(any(each.fails for each in checked))


def _build(path: str, name: str, settings: Settings) -> Build | None:
    """The build in the folder or wheel that the input `name` gives. The path may be a glob with one match."""
    if not path:
        return None
    found = [path] if Path(path).exists() else glob.glob(path)  # noqa: PTH207
    if len(found) != 1:
        raise UsageError(f"The input `{name}` must name one folder or wheel, but {path} matches {len(found)}.")
    return replace(local_build(Path(found[0]), settings.package), version=name)


def _tracked_issues(tracker: Tracker, settings: Settings) -> Iterator[int]:
    """The issues labelled as reproduced. Closed ones are first, since only a fixed bug can come back."""
    label = settings.labels.reproduced
    closed = tracker.recent_issues(label, "closed", datetime.now(UTC) - _RECENTLY)
    yield from (issue.number for issue in islice(closed, _MOST_CLOSED))
    yield from (issue.number for issue in islice(tracker.recent_issues(label, "open"), _MOST_OPEN))


def _check_issue(
    tracker: Tracker, lab: Lab, number: int, is_claimed: bool, builds: list[Build], deadline: float
) -> CheckedIssue | str:
    """Run one issue's stored script on the builds. An unclaimed issue may give "out-of-time" or "nothing-to-run"."""
    minutes = (deadline - time.monotonic()) / 60
    if minutes <= 0 and not is_claimed:
        return "out-of-time"
    try:
        state = find_bot_comment(tracker, number).state
    except OutOfReach as error:
        return CheckedIssue(number, is_claimed, why_not=str(error)) if is_claimed else "nothing-to-run"
    approved = state.reproduced
    if approved is None or approved.findings.package != lab.settings.package or (state.paused and not is_claimed):
        return (
            CheckedIssue(number, is_claimed, why_not="It has no stored reproduction.")
            if is_claimed
            else "nothing-to-run"
        )
    request = recheck_task(number, approved, lab.settings).request
    request = replace(request, options=replace(request.options, budget=max(1, round(minutes))))
    try:
        base, head = check_stored(request, lab, builds)
    except DeclinedError as error:
        return CheckedIssue(number, is_claimed, why_not=why_declined(error))
    return CheckedIssue(number, is_claimed, base, head)

"""The sentence that ends an answer: the one thing that the reader should do next."""

from reprobot.investigate.model import Findings
from reprobot.render.origin import Origin


def next_step(findings: Findings, origin: Origin) -> str:
    if findings.is_unfinished:
        return f"For the whole answer, {'a maintainer can ask again' if origin.is_issue else 'run this again'}."
    if findings.status == "reproduced":
        return _after_full_run(findings, origin) if findings.mode == "run" else _after_partial_run(findings, origin)
    if any(each.is_another_subject for each in findings.obstacles):
        return "This needs a maintainer's eyes, since only Python scripts are run here."
    if findings.needs_gpu:
        return f"A GPU is needed to tell. Where there is one, {origin.command('/repro --gpu', '--gpu')}."
    if findings.mode != "run":
        return _after_partial_run(findings, origin)
    if findings.status == "unjudged":
        confirm = origin.command("/repro confirm", "--confirm")
        if not origin.is_issue:
            return f"If this is the bug, {confirm}. If not, add the wrong output and the right one to the report."
        return f"Reply with the output that you get and the one you expect. If this is it, {confirm}."
    if findings.status == "not-reproduced":
        return "Check that this very script shows the problem for you, and if so add the output of `pip freeze`."
    reasons = {row.reason.kind for row in findings.results}
    again = "a maintainer can comment `/repro`" if origin.is_issue else "run this again"
    if "download-failed" in reasons:
        return f"When that host answers, {again}."
    if reasons & {"host-not-listed", "download-too-large"}:
        return f"Use made-up data or a smaller model, or allow this under `downloads` in the settings. Then {again}."
    if any(row.device == "gpu" and row.outcome == "untestable" for row in findings.results) and not findings.needs_info:
        return "To see why the GPU cannot be used, run `reprobot doctor` on that machine."
    if not findings.needs_info:
        return f"To try a release that runs here, {origin.command('/repro --reported VERSION', '--reported VERSION')}."
    if origin.reruns_on_reply:
        return "Reply with what is missing, or edit the report, and it will be run again."
    return f"Add what is missing, and {again}."


def _after_full_run(findings: Findings, origin: Origin) -> str:
    """The next step after a full run that reproduced the bug."""
    latest, last = findings.row(findings.latest), next(reversed(findings.boundaries), None)
    fix = last if last and (last.kind, last.good_side) == ("fix", "right") else None
    reported = findings.row(findings.reported)
    if fix and findings.is_fixed_in_latest and reported and reported.version == fix.after and not findings.stand_in:
        return f"Check which release is really installed, since {fix.after} has the fix."
    if fix and findings.is_fixed_in_latest:
        return f"Upgrade to {fix.after} or later; this can be closed."
    if fix:
        return f"Upgrade to {fix.after}, which has the fix."
    if latest and latest.mark != "bad":
        if last and last.good_side == "exception":
            return "If an exception is the right result for this input, this can be closed."
        if latest.outcome == "unjudged":
            return f"Check what {latest.version} prints. If that is right, this can be closed."
        if latest.outcome == "other-failure":
            same = origin.command(f"/repro same {latest.version}", f"--same {latest.version}")
            return f"Update the script for {latest.version}. If its failure there is this bug, {same} instead."
        return "Check by hand whether the latest release has the bug."
    if any(row.kind in ("nightly", "prerelease") and row.mark == "good" for row in findings.results[-1:]):
        return f"Wait for the next release, or try {findings.results[-1].version}."
    if cause := next(iter(findings.dependencies), None):
        return f"Until this is fixed, install {cause.name} {cause.passes}."
    start = next((each for each in reversed(findings.boundaries) if each.kind in ("regression", "return")), None)
    if start is None or start.good_side != "right":
        return "This needs a fix."
    if start.narrowings:
        return f"Look at that change for the cause. Until it is fixed, {start.before} works."
    bisect = "a maintainer can comment `/bisect`" if origin.is_issue else "run `reprobot bisect`"
    return f"To find the commit that brought this, {bisect}. Until it is fixed, {start.before} works."


def _after_partial_run(findings: Findings, origin: Origin) -> str:
    """The next step after `bisect` or `--versions`, which looked at only some releases."""
    if any(boundary.narrowings for boundary in findings.boundaries):
        return "Look at that change."
    whole = "a maintainer can comment `/repro`" if origin.is_issue else "use `reprobot run` with no versions"
    return f"To search all releases, {whole}."

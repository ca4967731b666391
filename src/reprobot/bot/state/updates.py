"""The changes to a bot comment that bring findings. Pure, and harmless to apply twice."""

from datetime import datetime

from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.stages.model import Task
from reprobot.bot.state.comment import BotComment, room_for_findings
from reprobot.bot.state.model import Approved, State, approve
from reprobot.investigate.model import Findings
from reprobot.render.comment import render_comment


def answered(own: BotComment, moment: datetime, task: Task, findings: Findings, status: str = "") -> BotComment:
    old = own.state
    if old.answered and old.answered >= moment:
        return own
    earlier = old.reproduced
    if earlier and not _replaces(task, findings, earlier):
        kept, digest = _with_narrowings(earlier, findings), old.digest
    else:
        kept, digest = None, task.digest
    newer_run = old.running if old.running and old.running.started > moment else None
    state = replace(
        old,
        asked=max(moment, old.asked or moment),
        answered=moment,
        digest=digest,
        approved=kept or approve(task.request.report, findings),
        running=newer_run,
        paused=old.paused and task.request.mode == "bisect",
    )
    if state.paused:
        status = messages.PAUSED
    text = _rendered(state, findings, kept.findings if kept else None)
    return replace(own, state=state, status=own.status if newer_run else status, findings=text)


def rechecked(own: BotComment, moment: datetime, findings: Findings) -> BotComment:
    old = own.state.approved
    assert old is not None
    state = replace(own.state, checked=moment, approved=approve(old.report, findings))
    return replace(
        own,
        state=state,
        status=own.status if state.running else "",
        findings=_rendered(state, findings),
    )


def settles(task: Task, findings: Findings) -> bool:
    """Whether the report could be run and has its answer. A few chosen versions can only confirm it."""
    if findings.status == "reproduced":
        return True
    return (
        _is_whole(task)
        and findings.status != "not-runnable"
        and any(row.outcome != "untestable" for row in findings.results)
    )


def _replaces(task: Task, findings: Findings, earlier: Approved) -> bool:
    """A look at part of the history, or a run that could not be made, must not end the tracking of a bug."""
    if _is_whole(task) or earlier.findings.mode != "run":
        return settles(task, findings)
    return findings.status == "reproduced" and findings.program != earlier.findings.program


def _is_whole(task: Task) -> bool:
    return task.request.span is None and task.request.options.versions is None


def _with_narrowings(earlier: Approved, findings: Findings) -> Approved:
    """What a bisection found out about a known boundary outlives the next re-check."""
    if findings.program != earlier.findings.program:
        return earlier
    found = {(each.before, each.after): each.narrowings for each in findings.boundaries if each.narrowings}
    boundaries = tuple(
        replace(each, narrowings=found.get((each.before, each.after), each.narrowings))
        for each in earlier.findings.boundaries
    )
    return replace(earlier, findings=replace(earlier.findings, boundaries=boundaries))


def _rendered(state: State, findings: Findings, earlier: Findings | None = None) -> str:
    room, source = room_for_findings(state), f"{state.repository}#{state.issue}"
    if earlier is None:
        return render_comment(findings, room, source).strip()
    folded = messages.earlier_findings(render_comment(earlier, room // 3, source).strip())
    return f"{render_comment(findings, room - len(folded), source).strip()}\n\n{folded}"

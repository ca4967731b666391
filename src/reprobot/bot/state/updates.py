"""The changes that put findings into the bot's comment. Pure, and harmless to apply twice."""

from datetime import datetime

from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.stages.model import Plan, Task
from reprobot.bot.state.comment import BotComment, room_for_findings
from reprobot.bot.state.model import Approved, Notice, State, approve, digest_of
from reprobot.investigate.changes import answer_key, news
from reprobot.investigate.model import Findings
from reprobot.render.comment import render_comment, render_notice
from reprobot.render.origin import Origin


def answered(comment: BotComment, plan: Plan, task: Task, findings: Findings, status: str = "") -> BotComment:
    """The comment with the findings for a label, command, follow-up or sweep. Unchanged if it has a newer answer.

    If the findings must not replace a reproduced bug's, the earlier ones stay stored and are folded below the new.
    """
    old, moment = comment.state, plan.started
    if old.answered and old.answered >= moment:
        return comment
    earlier = old.reproduced
    kept = _with_narrowings(earlier, findings) if earlier and not _replaces(findings, earlier) else None
    # Only a full run that a triager asked for ends a pause and resets the count of follow-ups.
    is_afresh = task.request.mode == "run" and task.cause != "follow-up"
    answer = digest_of(answer_key(findings))
    is_same_answer = answer == _shown_digest(old)
    state = replace(
        old,
        asked=max(moment, old.asked or moment),
        answered=moment,
        digest=old.digest if kept else task.digest,
        approved=kept or approve(task.request.report, findings),
        running=None,
        paused=old.paused and not is_afresh,
        last_comment=task.last_comment if is_afresh else old.last_comment,
        reading=old.reading if task.cause == "follow-up" else task.reading,
        shown=_shown_digest(old),
        is_settled=_settles(findings),
        needs_info=plan.settings.follow_ups and findings.needs_info and not (kept or findings.scripted),
        follow_ups=0 if is_afresh else old.follow_ups,
        notice=old.notice if is_same_answer or kept else None,
    )
    status = messages.PAUSED if state.paused else status or (messages.same_again(moment) if is_same_answer else "")
    text = _rendered(state, findings, kept.findings if kept else None)
    return replace(comment, state=state, status=status, findings=text).reposted_if_changed(answer)


def rechecked(comment: BotComment, moment: datetime, task: Task, findings: Findings) -> BotComment:
    """The comment with a re-check's findings, and a notice due if they changed.

    Unchanged if the issue was paused or answered again since the re-check started.
    """
    old, approved = comment.state, comment.state.approved
    if approved is None or approved.fingerprint != task.digest or old.paused:
        return comment
    notice = old.notice
    if news(approved.findings, findings) == "changed":
        text = render_notice(approved.findings, findings, origin_of(old, findings))
        # Two runs that find the same change make the same key, so the notice is posted once.
        notice = Notice(f"change-{digest_of([text, old.checked, old.answered])}", text, moment)
    state = replace(
        old,
        checked=moment,
        approved=approve(approved.report, findings),
        shown=digest_of(answer_key(findings)),
        notice=notice,
    )
    return replace(comment, state=state, status="", findings=_rendered(state, findings))


def origin_of(state: State, findings: Findings) -> Origin:
    script = "script.py" if findings.scripted else None
    return Origin(f"{state.repository}#{state.issue}", script, is_issue=True, reruns_on_reply=state.takes_a_follow_up)


def _shown_digest(state: State) -> str:
    """The digest of the last answer shown. For a version 1 state, which has none, it is made from the findings."""
    return state.shown or (digest_of(answer_key(state.approved.findings)) if state.approved else "")


def _settles(findings: Findings) -> bool:
    """Whether the findings answer the request: the bug reproduced, or a full run could be made.

    A run on a few chosen versions that finds nothing settles nothing.
    """
    has_run = findings.status != "not-runnable" and any(row.outcome != "untestable" for row in findings.results)
    return findings.status == "reproduced" or (findings.mode == "run" and has_run)


def _replaces(findings: Findings, earlier: Approved) -> bool:
    """Whether new findings take the place of a reproduced bug's stored ones.

    A look at part of the history with the same script, or a run that could not be made, must not end its re-checks.
    """
    if findings.mode == "run" or earlier.findings.mode != "run":
        return _settles(findings)
    return findings.status == "reproduced" and not _has_the_same_script(findings, earlier)


def _has_the_same_script(findings: Findings, earlier: Approved) -> bool:
    return findings.program is not None and findings.program.has_code_of(earlier.findings.program)


def _with_narrowings(earlier: Approved, findings: Findings) -> Approved:
    """The earlier findings, with the nightlies and commits that a bisection found for their boundaries.

    They are stored so that they are still shown after the next re-check.
    """
    if not _has_the_same_script(findings, earlier):
        return earlier
    found = {(each.before, each.after): each.narrowings for each in findings.boundaries if each.narrowings}
    boundaries = tuple(
        replace(each, narrowings=found.get((each.before, each.after), each.narrowings))
        for each in earlier.findings.boundaries
    )
    return replace(earlier, findings=replace(earlier.findings, boundaries=boundaries))


def _rendered(state: State, findings: Findings, earlier: Findings | None = None) -> str:
    """The findings as Markdown that fits beside the state, with any `earlier` findings folded below."""
    room, origin = room_for_findings(state), origin_of(state, findings)
    if earlier is None:
        return render_comment(findings, origin, room).strip()
    folded = messages.earlier_findings(render_comment(earlier, origin_of(state, earlier), room // 3).strip())
    return f"{render_comment(findings, origin, room - len(folded)).strip()}\n\n{folded}"

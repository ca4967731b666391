"""Checks the run stage's results against the plan. They are untrusted, since a reporter's code ran on that runner."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reprobot.bot import messages
from reprobot.bot.log import say
from reprobot.bot.stages.files import read_results
from reprobot.bot.stages.model import GPU_SHARD, Plan, Result, Task
from reprobot.bot.state.comment import LONGEST_COMMENT
from reprobot.investigate.model import Findings
from reprobot.render.fixes import render_reduction, render_test
from reprobot.report.program.public_names import with_imports


class TaskAnswer(Struct, frozen=True):
    """A task with its checked result, ready to publish. With neither findings nor a reply, `error` says why."""

    task: Task
    findings: Findings | None = None
    """Their program and options are taken from the plan, and not from the result."""
    error: str = messages.UNFINISHED
    is_transient: bool = True
    """Whether another try may succeed, as after a cancelled job or an unreachable index."""
    status: str = ""
    """A line to show above the findings, such as that the GPU runner gave no result."""
    reply: str = ""
    """The Markdown of the separate comment that answers `/repro reduce` or `/repro test`."""


def collect_answers(plan: Plan, folder: Path) -> list[TaskAnswer]:
    """An answer for each task, even one with no result. Results for another shard's tasks are ignored."""
    answers = {task.issue: TaskAnswer(task) for task in plan.tasks}
    for shard in (*plan.shards, GPU_SHARD):
        for result in read_results(folder, shard):
            earlier = answers.get(result.issue)
            if earlier and earlier.task.shard == shard:
                answers[result.issue] = _checked(earlier.task, result)
            elif earlier and shard == GPU_SHARD and _awaits_gpu(plan, earlier):
                on_gpu = _checked(earlier.task.on_gpu(), result)
                answers[result.issue] = on_gpu if on_gpu.findings else earlier
            else:
                say(f"Skipping a result for #{result.issue}, which shard {shard} was not given.")
    return [
        replace(each, status=messages.NO_GPU_RESULT) if _awaits_gpu(plan, each) else each for each in answers.values()
    ]


def _awaits_gpu(plan: Plan, answer: TaskAnswer) -> bool:
    return answer.findings is not None and answer.findings.needs_gpu and plan.may_retry_on_gpu(answer.task)


def _checked(task: Task, result: Result) -> TaskAnswer:
    """The result as an answer. A result about another package or script than the planned one counts as missing."""
    findings = result.findings
    if task.is_a_reply and (reply := _reply(task, result)):
        return TaskAnswer(task, reply=reply)
    if findings is None or task.is_a_reply:
        return TaskAnswer(task, error=result.error or messages.UNFINISHED, is_transient=result.fault != 0)
    program = dict(enumerate(task.programs)).get(-1 if result.program is None else result.program)
    program = program and with_imports(program, result.looked_up)
    previous = task.request.previous
    is_as_planned = findings.package == task.request.options.package and (program or findings.status == "not-runnable")
    # A re-check only adds to what is known, so it can neither end the tracking nor drop the stored script.
    if not is_as_planned or (previous and findings.status != previous.status):
        say(f"Skipping the result for #{task.issue}, which is not about the planned package and script.")
        return TaskAnswer(task)
    options = (previous or task.request).options
    return TaskAnswer(task, replace(findings, program=program, options=options, scripted=task.request.report.scripted))


def _reply(task: Task, result: Result) -> str:
    if task.request.mode == "reduce":
        text = render_reduction(result.reduction) if result.reduction else ""
    else:
        text = render_test(result.test) if result.test else ""
    return text if len(text.encode()) <= LONGEST_COMMENT else messages.no_reply("It is too long for a comment.")

"""The second stage: investigate one shard's tasks. Knows nothing of GitHub, and needs no token."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from reprobot.bot.clock import CLOCK
from reprobot.bot.log import say, say_traceback
from reprobot.bot.stages.files import add_result, read_results
from reprobot.bot.stages.model import GPU_SHARD, Plan, Result, Task
from reprobot.errors import CacheError, IndexUnreachableError, ReprobotError, SandboxError
from reprobot.investigate.entry import investigate
from reprobot.investigate.export import export
from reprobot.investigate.lab import Lab, open_lab
from reprobot.investigate.model import DeclinedError, Findings
from reprobot.investigate.reduce import reduce
from reprobot.render.fixes import why_declined
from reprobot.render.so_far import SoFar
from reprobot.report.program.public_names import with_imports
from reprobot.sandbox.model import SandboxName
from reprobot.sweep.batches import REPORTS_AT_ONCE, as_finished

_TRANSIENT_ERRORS = (CacheError, IndexUnreachableError, SandboxError)


def shard_tasks(plan: Plan, folder: Path, shard: str | None) -> list[Task]:
    """The shard's tasks, or all tasks for None. The GPU's shard also gets the retries of `awaiting_gpu`."""
    tasks = [task for task in plan.tasks if shard in (None, task.shard)]
    if shard == GPU_SHARD:
        tasks += [task.on_gpu() for task in awaiting_gpu(plan, folder)]
    return tasks


def awaiting_gpu(plan: Plan, folder: Path) -> list[Task]:
    """The tasks whose CPU result asks for a run on the GPU, where the plan allows that."""
    wanted = {
        (shard, result.issue)
        for shard in plan.shards
        for result in read_results(folder, shard)
        if result.findings and result.findings.needs_gpu
    }
    return [task for task in plan.tasks if (task.shard, task.issue) in wanted and plan.may_retry_on_gpu(task)]


def run_tasks(plan: Plan, tasks: list[Task], folder: Path, sandbox: SandboxName | None) -> int:
    """Write each result as it comes. Returns the exit code of the last fault, or 0."""
    if not tasks:
        return 0
    clock = CLOCK.get()
    deadline = clock.monotonic() + plan.minutes_to_start_tasks * 60
    fault = 0
    with open_lab(plan.settings, sandbox, on_progress=say) as lab:
        at_once = REPORTS_AT_ONCE if plan.sweep else lab.workers
        so_far: dict[int, SoFar] = {}
        run = partial(_run, lab=lab, is_too_late=lambda: clock.monotonic() > deadline, so_far=so_far)
        try:
            for task, result in as_finished(run, tasks, at_once):
                so_far.pop(task.issue, None)
                if result:
                    add_result(folder, task.shard, result)
                    fault = result.fault or fault
        except KeyboardInterrupt:
            for task in tasks:
                if task.issue in so_far and (findings := so_far[task.issue].findings):
                    add_result(folder, task.shard, _as_result(task, findings))
            raise
    return fault


def _run(task: Task, lab: Lab, is_too_late: Callable[[], bool], so_far: dict[int, SoFar]) -> Result | None:
    """One task's result, with any error inside it. None if the shard's time is up.

    `so_far` is given the partial findings, which are saved if the job is cancelled.
    """
    if is_too_late():
        say(f"#{task.issue}: the time is used up, so it waits for its next turn.")
        return None
    try:
        if task.request.mode == "reduce":
            return Result(task.issue, reduction=reduce(task.request, lab))
        if task.request.mode == "export":
            return Result(task.issue, test=export(task.request, lab))
        so_far[task.issue] = SoFar(lambda words: lab.progress(f"#{task.issue} so far: {words}"))
        on_answer = None if task.cause == "sweep" else so_far[task.issue].update
        return _as_result(task, investigate(task.request, lab, on_answer=on_answer))
    except DeclinedError as error:
        return Result(task.issue, error=why_declined(error))
    except ReprobotError as error:
        say(f"#{task.issue}: {error}")
        return Result(
            task.issue, error=str(error), fault=error.exit_code if isinstance(error, _TRANSIENT_ERRORS) else 0
        )
    except Exception:
        # A bug in reprobot that one report triggers must not stop the other tasks.
        say_traceback(f"#{task.issue}")
        return Result(task.issue, error="reprobot met an error of its own; the log has it.", fault=1)


def _as_result(task: Task, findings: Findings) -> Result:
    """The findings as a result that names its program by index, so that publish takes the code from the plan."""
    if findings.program is None:
        return Result(task.issue, findings)
    imports = findings.program.looked_up
    number = [with_imports(each, imports) for each in task.programs].index(findings.program)
    return Result(task.issue, replace(findings, program=None), number, looked_up=imports)

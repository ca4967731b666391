"""The three stages as the action runs them: one at a time, or all in one step. Each returns an exit code."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reprobot.bot.github.api import Api, api_from_environment
from reprobot.bot.github.issues import REPOSITORY
from reprobot.bot.github.payloads import Event
from reprobot.bot.github.repository import repository_settings
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.stages.answers import collect_answers
from reprobot.bot.stages.files import load_plan, save_plan
from reprobot.bot.stages.job_outputs import flag, plan_outputs, set_outputs, write_outputs_and_summary
from reprobot.bot.stages.model import GPU_SHARD, Plan, Sweep
from reprobot.bot.stages.plan import dispatch_input, is_scheduled, make_plan
from reprobot.bot.stages.publish import exit_code_of, publish
from reprobot.bot.stages.shards import turn_at
from reprobot.bot.stages.sweep import plan_sweep, publish_sweep
from reprobot.errors import SourceError, UsageError
from reprobot.sandbox.model import SandboxName

_SECONDS_UNTIL_RATE_LIMIT_RESETS = 3700


class Inputs(Struct, frozen=True):
    """The options of `reprobot action`, which `cli/action.py` describes."""

    folder: Path
    package: str | None = None
    sandbox: SandboxName | None = None
    shard: str | None = None
    plan_digest: str | None = None
    dry_run: bool = False
    turn: int | None = None
    base: str = ""
    head: str = ""
    sweep: bool = False


def plan_stage(inputs: Inputs) -> int:
    tracker, plan = _plan_for_event(inputs)
    plan = replace(plan, account=tracker.account, requests=tracker.api.requests, writes=tracker.api.writes)
    set_outputs(plan_outputs(plan, save_plan(inputs.folder, plan)))
    return 0


def run_stage(inputs: Inputs) -> int:
    from reprobot.bot.stages.run import awaiting_gpu, run_tasks, shard_tasks

    plan = load_plan(inputs.folder, inputs.plan_digest)
    if inputs.shard not in (None, GPU_SHARD, *plan.shards):
        raise UsageError(f"The plan has no shard {inputs.shard}; it has {', '.join([*plan.shards, GPU_SHARD])}.")
    fault = run_tasks(plan, shard_tasks(plan, inputs.folder, inputs.shard), inputs.folder, inputs.sandbox)
    set_outputs({"gpu": flag(bool(awaiting_gpu(plan, inputs.folder)))})
    return fault


def publish_stage(inputs: Inputs) -> int:
    plan = load_plan(inputs.folder, inputs.plan_digest)
    if plan.repository != _repository():
        raise SourceError(f"The plan is for {plan.repository}, not for {_repository()}.")
    plan = replace(plan, dry_run=plan.dry_run or inputs.dry_run)
    api = _api()
    api.requests, api.writes = plan.requests, plan.writes
    _allow_long_waits(api, plan)
    return _publish(tracker_for(api, plan), plan, inputs.folder)


def all_stages(inputs: Inputs) -> int:
    if inputs.head or inputs.base:
        return _check_pull_request(inputs)
    tracker, plan = _plan_for_event(inputs)
    # All stages share this runner, so no task can go to a GPU runner.
    plan = replace(plan, settings=replace(plan.settings, gpu_runner=None))
    save_plan(inputs.folder, plan)
    fault = 0
    try:
        if plan.tasks:
            from reprobot.bot.stages.run import run_tasks

            fault = run_tasks(plan, list(plan.tasks), inputs.folder, inputs.sandbox)
    except BaseException:
        # A cancelled step has seconds left: enough to answer one label or command, but not to publish re-checks.
        if not plan.has_a_budget:
            _publish(tracker, plan, inputs.folder)
        raise
    _allow_long_waits(tracker.api, plan)
    return _publish(tracker, plan, inputs.folder) or fault


def _check_pull_request(inputs: Inputs) -> int:
    from reprobot.bot.pull_requests.check import check_pull_request

    pull, repository, api = _event().pull_request, _repository(), _api()
    if pull is None or _required_variable("GITHUB_EVENT_NAME") != "pull_request":
        raise UsageError("The inputs `base` and `head` are for the event pull_request, whose token cannot write.")
    settings = repository_settings(api, repository, inputs.package)
    tracker = Tracker(api, repository, settings.account, dry_run=True)
    return check_pull_request(tracker, settings, pull, (inputs.base, inputs.head), inputs.sandbox)


def _plan_for_event(inputs: Inputs) -> tuple[Tracker, Plan]:
    name, event, repository, api = _required_variable("GITHUB_EVENT_NAME"), _event(), _repository(), _api()
    settings = repository_settings(api, repository, inputs.package)
    empty_plan = Plan(
        repository=repository,
        started=datetime.now(UTC),
        settings=settings,
        scheduled=is_scheduled(name, event) and not inputs.sweep,
        sweep=Sweep() if inputs.sweep else None,
        dry_run=inputs.dry_run or dispatch_input(event, "dry-run").lower() == "true",
        account=settings.account,
    )
    tracker = tracker_for(api, empty_plan)
    if inputs.sweep:
        return tracker, plan_sweep(tracker, empty_plan, name, event)
    turn = _turn(empty_plan, name) if inputs.turn is None else inputs.turn
    return tracker, make_plan(tracker, empty_plan, name, event, turn)


def _turn(plan: Plan, event_name: str) -> int:
    """The number that chooses which slice of issues to re-check.

    For Run workflow it is the run's number. The schedule uses the clock, since labels and comments use up run numbers.
    """
    run_number = os.environ.get("GITHUB_RUN_NUMBER", "")
    if event_name == "workflow_dispatch" and run_number.isdecimal():
        return int(run_number)
    return turn_at(plan.started, plan.settings.rechecks.every_hours)


def _allow_long_waits(api: Api, plan: Plan) -> None:
    """Let a run for a label or command wait out a rate limit, even one already hit, or its answer would be lost."""
    if not plan.has_a_budget:
        api.longest_wait, api.most_requests = _SECONDS_UNTIL_RATE_LIMIT_RESETS, float("inf")


def _publish(tracker: Tracker, plan: Plan, folder: Path) -> int:
    answers = collect_answers(plan, folder)
    if plan.sweep:
        published = publish_sweep(tracker, plan, answers, folder)
    else:
        write_outputs_and_summary(plan, published := publish(tracker, plan, answers))
    return exit_code_of(published)


def tracker_for(api: Api, plan: Plan) -> Tracker:
    """A tracker for the plan's repository. Also sets the plan's pace and budget on `api`."""
    api.seconds_between_writes = plan.settings.seconds_between_writes
    if plan.has_a_budget:
        api.most_requests, api.most_writes = plan.settings.rechecks.requests, plan.settings.rechecks.writes
    return Tracker(api, plan.repository, plan.account, plan.dry_run)


def _api() -> Api:
    _required_variable("GITHUB_TOKEN")
    return api_from_environment()


def _repository() -> str:
    repository = _required_variable("GITHUB_REPOSITORY")
    if not re.fullmatch(REPOSITORY, repository):
        raise UsageError(f"GITHUB_REPOSITORY must be of the form owner/name, but is {repository}.")
    return repository


def _event() -> Event:
    path = _required_variable("GITHUB_EVENT_PATH")
    try:
        return msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=Event)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise SourceError(f"Cannot read the event in {path}: {error}.") from None


def _required_variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise UsageError(f"{name} is not set; `reprobot action` needs it, as a GitHub workflow sets it.")

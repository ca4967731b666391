"""From an issue and a command to the task that answers it."""

from msgspec.structs import asdict, replace
from packaging.utils import canonicalize_name

from reprobot.bot.commands import Command
from reprobot.bot.github.payloads import Issue
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.log import say
from reprobot.bot.stages.model import Plan, Task
from reprobot.bot.state import status
from reprobot.bot.state.comment import BotComment, change_bot_comment
from reprobot.bot.state.model import Approved, State, can_store
from reprobot.errors import EmptyReportError, SourceError, UsageError
from reprobot.investigate.model import Request
from reprobot.options import Options
from reprobot.report.model import Report
from reprobot.settings import Settings


def task_or_refusal(tracker: Tracker, plan: Plan, own: BotComment, issue: Issue, command: Command) -> Task | None:
    """Where there can be no task, the comment says why."""
    try:
        return _new_task(plan, own.state, issue, command)
    except (EmptyReportError, SourceError, UsageError) as error:
        reason = str(error)
    say(f"#{issue.number}: {reason}")
    change_bot_comment(tracker, own, lambda own: status.failed(own, plan.started, reason))
    return None


def _new_task(plan: Plan, state: State, issue: Issue, command: Command) -> Task:
    """Reads the issue's text as it is given here, which is the text that the triager saw."""
    earlier = state.reproduced if command.name == "bisect" else None
    options = _options(issue, command, earlier, plan.settings)
    # A bisection looks into what reproduced, so a script that a triager gave stays in force.
    if earlier and earlier.report.scripted and earlier.findings.program and command.script is None:
        report = _stored_report(earlier)
    else:
        report = _read(plan, issue, command.script, options)
    return Task(
        issue=issue.number,
        cause="missed" if plan.scheduled else "asked",
        request=Request("bisect" if command.name == "bisect" else "run", report, options, command.span),
        digest=issue.digest,
        labelled=issue.has_label(plan.settings.labels.trigger),
    )


def recheck_task(number: int, approved: Approved, settings: Settings) -> Task:
    _check_package(approved.findings.package, settings)
    options = replace(approved.findings.options, package=approved.findings.package, versions=None, budget=None)
    request = Request("recheck", approved.report, options, previous=approved.findings)
    return Task(number, "recheck", request, approved.fingerprint)


def _check_package(name: str, settings: Settings) -> None:
    allowed = settings.allowed_packages
    if allowed is not None and canonicalize_name(name) not in (settings.package, *allowed):
        raise UsageError(f"{name} is neither this repository's package nor in allowed-packages.")


def _options(issue: Issue, command: Command, earlier: Approved | None, settings: Settings) -> Options:
    inherited = replace(earlier.findings.options, versions=None, budget=None) if earlier else Options()
    options = replace(inherited, **{name: value for name, value in asdict(command.options).items() if value})
    package = canonicalize_name(options.package or settings.package or "")
    _check_package(package, settings)
    return replace(options, package=package, date=options.date or (issue.created_at and issue.created_at.date()))


def _stored_report(approved: Approved) -> Report:
    findings = approved.findings
    assert findings.program is not None
    return replace(approved.report, code="runnable", programs=(findings.program,), symptoms=findings.program.symptoms)


def _read(plan: Plan, issue: Issue, script: str | None, options: Options) -> Report:
    from reprobot.investigate.lab import package_profile
    from reprobot.report.read import read_report, with_script
    from reprobot.sources.fetch import read_with_links

    assert options.package is not None
    profile = package_profile(options.package, plan.settings)
    try:
        report = read_report(issue.text, profile) if plan.scheduled else read_with_links(issue.text, profile)
    except EmptyReportError:
        if script is None:
            raise
        report = Report(package=options.package, title=issue.title)
    if plan.scheduled and report.links and report.obstacles:
        raise SourceError("The label was noticed late, and the code that the report links to may have changed since.")
    if script is not None:
        report = with_script(report, script, profile)
    programs = tuple(filter(can_store, report.programs))
    if report.programs and report.programs[0] not in programs:
        raise SourceError("The script is too long to store in a comment; give a shorter one with /repro.")
    return replace(report, programs=programs)

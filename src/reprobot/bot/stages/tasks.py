"""From an issue's thread and a command to the task that answers it."""

import hashlib
from collections.abc import Sequence
from functools import partial

from msgspec.structs import asdict, replace
from packaging.utils import canonicalize_name

from reprobot.bot.commands import Command
from reprobot.bot.github.issues import issue_url
from reprobot.bot.github.payloads import Comment, Issue
from reprobot.bot.github.threads import posts_of
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.log import say
from reprobot.bot.stages.approval import Approval
from reprobot.bot.stages.model import Plan, Task
from reprobot.bot.state import status
from reprobot.bot.state.comment import change_bot_comment, find_bot_comment
from reprobot.bot.state.model import Approved, State, can_store, digest_of
from reprobot.errors import EmptyReportError, SourceError, UsageError
from reprobot.investigate.model import Request, Work
from reprobot.options import Options
from reprobot.report.model import Report
from reprobot.report.posts import Post
from reprobot.settings import Settings

_MODES: dict[str, Work] = {"repro": "run", "bisect": "bisect", "reduce": "reduce", "export": "export"}
_REFUSALS = (EmptyReportError, SourceError, UsageError)


def task_or_refusal(tracker: Tracker, plan: Plan, approval: Approval, command: Command) -> Task | None:
    """The task for a command. If there is none, as for an empty report, the bot's comment on the issue says why."""
    number = approval.issue.number
    comments = list(tracker.comments(number))
    bot_comment = find_bot_comment(tracker, number, comments)
    try:
        return _new_task(tracker, plan, bot_comment.state, approval, comments, command)
    except _REFUSALS as error:
        reason = str(error)
    say(f"#{number}: {reason}")
    change_bot_comment(tracker, bot_comment, lambda current: status.failed(current, plan.started, reason))
    return None


def follow_up_task(tracker: Tracker, plan: Plan, issue: Issue) -> Task | None:
    """The task for a reporter's reply or edit. A post that adds nothing gets none, and is not counted as a run."""
    comments = list(tracker.comments(issue.number))
    bot_comment = find_bot_comment(tracker, issue.number, comments)
    if not (bot_comment.state.approved and bot_comment.state.takes_a_follow_up):
        say("Nothing to do: the bot is not waiting for the reporter, or has run their replies three times.")
        return None
    options = replace(_inherited_options(bot_comment.state.approved), gpu=False, post=None, confirm=False, same=())
    try:
        task = _new_task(tracker, plan, bot_comment.state, Approval(issue), comments, Command("repro", options))
    except _REFUSALS as error:
        say(f"#{issue.number}: {error}")
        return None
    if task.reading == bot_comment.state.reading:
        say("Nothing to do: the post adds no script, version or output.")
        return None
    change_bot_comment(tracker, bot_comment, lambda current: status.following_up(current, task.reading))
    return replace(task, cause="follow-up")


def recheck_task(number: int, approved: Approved, settings: Settings, title: str = "") -> Task:
    """The task that runs an issue's stored script on the newest builds."""
    _check_package(approved.findings.package, settings)
    options = replace(_inherited_options(approved), package=approved.findings.package)
    request = Request("recheck", replace(approved.report, title=title), options, previous=approved.findings)
    return Task(number, "recheck", request, approved.fingerprint)


def _new_task(
    tracker: Tracker, plan: Plan, state: State, approval: Approval, comments: Sequence[Comment], command: Command
) -> Task:
    """The task for a command, with the stored script if the command builds on it, or else the approved posts'."""
    issue, comments = approval.issue, approval.earlier(comments)
    last = state.approved if command.name == "repro" else state.reproduced
    earlier = last if command.builds_on_the_last_run and last and last.findings.results else None
    options = _merged_options(issue, command, earlier, plan.settings)
    previous = None
    if earlier and earlier.findings.program and not (command.script or command.options.post):
        # `reduce` and `export` reuse the stored findings, unless a new option, such as --with, could change them.
        is_as_stored = replace(command.options, budget=None) == Options() and command.name in ("reduce", "export")
        previous = earlier.findings if is_as_stored else None
        program, digest = earlier.findings.program, state.digest
        report = replace(earlier.report, code="runnable", programs=(program,), symptoms=program.symptoms)
    else:
        covered = {None, *(each.id for each in comments if approval.covers(each))}
        posts = [post for post in posts_of(issue, comments, tracker.may_triage) if post.comment_id in covered]
        report, digest = _read_report(plan, posts, command.script, options), digest_of_posts(posts, options)
    report = report.with_variables(options.variables)
    link = issue_url(f"{plan.repository}#{issue.number}") or ""
    return Task(
        issue=issue.number,
        cause="missed" if plan.scheduled else "asked",
        request=Request(_MODES[command.name], report, options, command.span, previous, link),
        digest=digest,
        reading=digest_of(report),
        last_comment=max((each.id for each in comments), default=0),
    )


def digest_of_posts(posts: Sequence[Post], options: Options) -> str:
    from reprobot.report.thread import posts_to_read

    return hashlib.sha256("\0".join(post.text for post in posts_to_read(posts, options.post)).encode()).hexdigest()


def _check_package(name: str, settings: Settings) -> None:
    allowed = settings.allowed_packages
    if allowed is not None and canonicalize_name(name) not in (settings.package, *allowed):
        raise UsageError(f"{name} is neither this repository's package nor in allowed-packages.")


def _inherited_options(earlier: Approved) -> Options:
    """The stored options that carry over to a later run: all but those that only limited the earlier search."""
    return replace(earlier.findings.options, versions=None, budget=None, quick=False)


def _merged_options(issue: Issue, command: Command, earlier: Approved | None, settings: Settings) -> Options:
    """The command's options on top of the inherited ones, with the package and the report's date filled in."""
    inherited = _inherited_options(earlier) if earlier else Options()
    options = replace(inherited, **{name: value for name, value in asdict(command.options).items() if value})
    package = canonicalize_name(options.package or settings.package or "")
    _check_package(package, settings)
    return replace(
        options,
        package=package,
        date=options.date or (issue.created_at and issue.created_at.date()),
        same=tuple(dict.fromkeys([*inherited.same, *options.same])),
    )


def _read_report(plan: Plan, posts: Sequence[Post], script: str | None, options: Options) -> Report:
    """The report in the posts. `script`, from the command's comment, replaces their code."""
    from reprobot.investigate.lab import package_profile
    from reprobot.report.read import read_report, with_script
    from reprobot.report.thread import read_thread
    from reprobot.sources.fetch import read_with_links

    assert options.package is not None
    profile = package_profile(options.package, plan.settings)
    try:
        read = partial(read_report if plan.scheduled else read_with_links, profile=profile)
        report = read_thread(posts, read, options.post)
    except EmptyReportError:
        if script is None:
            raise
        report = Report(package=options.package)
    if plan.scheduled and report.links and report.obstacles:
        raise SourceError("The label was noticed late, and the code that the report links to may have changed since.")
    if script is not None:
        report = with_script(report, script, profile)
    return storable(report)


def storable(report: Report) -> Report:
    """The report with only the programs that fit in the stored state. Raises SourceError if the first does not."""
    programs = tuple(filter(can_store, report.programs))
    if report.programs and report.programs[0] not in programs:
        raise SourceError("The script is too long to store in a comment; give a shorter one with /repro.")
    return replace(report, programs=programs)

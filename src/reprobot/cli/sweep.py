"""`reprobot sweep`: which of these reports are fixed, and which are still there?"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from reprobot.bot.log import say
from reprobot.cache.store import cache_dir
from reprobot.cli.arguments import add_sandbox_argument
from reprobot.cli.overview import add_overview_arguments, open_repository, repository_in, show_overview
from reprobot.cli.progress_bar import progress_bar
from reprobot.errors import ReprobotError, SourceError, UsageError
from reprobot.investigate.lab import open_lab
from reprobot.investigate.model import Findings
from reprobot.options import Options, whole_number
from reprobot.settings import Settings, load_settings
from reprobot.sweep.backlog import Backlog, Item, read_folder, unread
from reprobot.sweep.entries import entry_of
from reprobot.sweep.journal import Journal
from reprobot.sweep.model import GROUPS, Entry
from reprobot.sweep.running import answered_before, run_items

if TYPE_CHECKING:
    from reprobot.bot.github.tracker import Tracker

_ToPost = list[tuple[Item, Findings]]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="owner/repo, or a folder of reports")
    add_overview_arguments(parser)
    add("--limit", metavar="N", type=whole_number(10**6), help="only the newest N issues, or the first N files")
    add("--package", metavar="NAME", help="default: the settings' package, the repository's, or each report's own")
    add("--post", choices=GROUPS, action="append", default=[], help="comment on this group's issues, and label them")
    add("--fresh", action="store_true", help="forget what an earlier sweep of this source has found")
    add_sandbox_argument(parser)


def main(arguments: argparse.Namespace) -> int:
    settings, folder = load_settings(arguments.settings), Path(arguments.source)
    package = arguments.package or settings.package
    options = Options(package and canonicalize_name(package), quick=True)
    if not folder.is_dir():
        return _sweep_repository(arguments, options, settings)
    if arguments.label or arguments.post:
        raise UsageError("--label and --post are for a repository, and not for a folder.")
    journal = _journal(str(folder.resolve()), settings, arguments)
    entries, _ = _sweep(read_folder(folder, options, settings, arguments.limit), journal, settings, arguments)
    show_overview(folder.resolve().name, entries, arguments)
    return 0


def _sweep_repository(arguments: argparse.Namespace, options: Options, settings: Settings) -> int:
    from reprobot.bot.backlog import read_backlog
    from reprobot.bot.github.repository import guess_package
    from reprobot.bot.stages.answers import TaskAnswer
    from reprobot.bot.stages.model import Sweep
    from reprobot.bot.stages.publish import exit_code_of
    from reprobot.bot.stages.sweep import post_answers, task_for

    if not (repository := repository_in(arguments.source)):
        raise SourceError(f"{arguments.source} is neither a folder nor of the form owner/repo.")
    tracker, plan = open_repository(repository, settings)
    if arguments.post:
        _check_may_post(tracker)
    journal = _journal(f"{tracker.api.url}/{repository.casefold()}", settings, arguments)
    options = replace(options, package=options.package or guess_package(repository, None))
    backlog = read_backlog(tracker, options, settings, arguments.label, arguments.limit, journal.folder)
    entries, to_post = _sweep(backlog, journal, settings, arguments)
    show_overview(repository, entries, arguments)
    sweep = Sweep(tuple(arguments.post), tuple(item.issue for item, _ in to_post if item.has_table))
    answers = (
        TaskAnswer(task_for(item), findings) for item, findings in sorted(to_post, key=lambda pair: pair[0].issue)
    )
    published = post_answers(tracker, replace(plan, sweep=sweep), answers)
    return exit_code_of(published)


def _check_may_post(tracker: "Tracker") -> None:
    from reprobot.bot.github.payloads import User

    if not tracker.api.has_token:
        raise UsageError("--post needs GITHUB_TOKEN.")
    # A workflow's or an App's token has no owner, and whoever holds it may write.
    if (login := tracker.token_owner) and not tracker.may_triage(User(login)):
        raise UsageError(f"--post approves scripts for re-checks, which takes the triage role, and {login} lacks it.")
    if login and login != tracker.account:
        say(f"These comments will be by {login}. For re-checks to follow them, set `account: {login}` in the settings.")


def _journal(source: str, settings: Settings, arguments: argparse.Namespace) -> Journal:
    journal = Journal(cache_dir(), source, settings)
    if arguments.fresh:
        journal.clear()
    return journal


def _sweep(
    backlog: Backlog, journal: Journal, settings: Settings, arguments: argparse.Namespace
) -> tuple[list[Entry], _ToPost]:
    """Run the reports that have no saved findings. Returns every report's entry, and the findings to post."""
    entries = {each.source: each for each in backlog if isinstance(each, Entry)}
    to_post: _ToPost = []

    def record(item: Item, result: Findings | ReprobotError) -> Entry:
        title = item.request.report.title
        if isinstance(result, ReprobotError):
            return entries.setdefault(item.source, unread(item.source, title, result))
        entry = entries[item.source] = entry_of(item.source, title, result)
        if entry.group in arguments.post:
            to_post.append((item, result))
        return entry

    with open_lab(settings, arguments.sandbox) as lab:
        items = [each for each in backlog if isinstance(each, Item)]
        for item in items:
            if findings := answered_before(item, lab, journal):
                record(item, findings)
        left = [item for item in items if item.source not in entries]
        try:
            with progress_bar([entry.group for entry in entries.values()], len(backlog)) as advance:
                for item, result in run_items(left, lab, journal):
                    advance(record(item, result))
        except KeyboardInterrupt:
            say(f"{len(entries)} of {len(backlog)} reports are done. The same command goes on from here.")
            raise
    return [entries[each.source] for each in backlog], to_post

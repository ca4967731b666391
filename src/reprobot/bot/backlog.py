"""A repository's open issues as a sweep's backlog, and the overview of what the bot has stored on them."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from reprobot.bot.github.api import Refused
from reprobot.bot.github.bulk import comments_of
from reprobot.bot.github.payloads import Comment, Issue
from reprobot.bot.github.threads import posts_of
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.stages.tasks import digest_of_posts, storable
from reprobot.bot.state.comment import find_bot_comment
from reprobot.cache import records
from reprobot.errors import GitHubError, ReprobotError, SourceError
from reprobot.investigate.model import Request
from reprobot.options import Options
from reprobot.settings import Settings
from reprobot.sources.reports import read_posts
from reprobot.sweep.backlog import Backlog, Item, unread
from reprobot.sweep.entries import entry_of
from reprobot.sweep.model import Entry

_NOT_READ = GitHubError("Its comments were not read, since this run may send GitHub no more requests.")


def read_backlog(
    tracker: Tracker,
    options: Options,
    settings: Settings,
    label: str | None,
    limit: int | None,
    cache_folder: Path | None,
) -> Backlog:
    """The newest `limit` open issues, read into reports.

    Each is saved in `cache_folder`, if one is given, so that the next sweep does not fetch an unchanged issue's
    comments.
    """
    issues = _open_issues(tracker, label, limit)
    paths = {issue.number: cache_folder / f"issue-{records.digest(issue, options)}" for issue in issues if cache_folder}
    cached = {number: item for number, path in paths.items() if (item := records.read(path, Item))}
    comments = comments_of(tracker, [issue for issue in issues if issue.number not in cached])

    def read(issue: Issue) -> Item | Entry:
        item = _read_issue(tracker, issue, comments.pop(issue.number, None), options, settings)
        if cache_folder and isinstance(item, Item):
            records.write(paths[issue.number], item)
        return item

    return [cached.get(issue.number) or read(issue) for issue in issues]


def stored_entries(tracker: Tracker, settings: Settings, label: str | None) -> tuple[list[Entry], int]:
    """An overview entry for each open issue with stored findings, and the number of issues left unread.

    Issues with the bot's labels are read first, in case the budget of requests runs out.
    """
    issues = _open_issues(tracker, label, None)
    names = (settings.labels.reproduced, settings.labels.needs_info, settings.labels.trigger)
    comments = comments_of(tracker, sorted(issues, key=lambda issue: not any(map(issue.has_label, names))))
    entries = []
    for issue in (each for each in issues if comments.get(each.number)):
        try:
            if approved := find_bot_comment(tracker, issue.number, comments[issue.number]).state.approved:
                entries.append(entry_of(_source(tracker, issue), issue.title, approved.findings))
        except ReprobotError as error:
            entries.append(unread(_source(tracker, issue), issue.title, error))
    return entries, len(issues) - len(comments)


def _open_issues(tracker: Tracker, label: str | None, limit: int | None) -> list[Issue]:
    try:
        # Keyed by number: an issue that is opened during the listing shifts the pages, so another is listed twice.
        listed = {issue.number: issue for issue in islice(tracker.open_issues(label), limit)}
    except Refused as error:
        if error.status == 404:
            raise SourceError(
                f"There is no repository {tracker.repository}; if it is private, set GITHUB_TOKEN."
            ) from None
        raise
    return [issue for _, issue in sorted(listed.items())]


def _read_issue(
    tracker: Tracker, issue: Issue, comments: Sequence[Comment] | None, options: Options, settings: Settings
) -> Item | Entry:
    """The issue as an item to run, or an entry that says why it cannot be. `comments` is None if not fetched."""
    source = _source(tracker, issue)
    if comments is None:
        return unread(source, issue.title, _NOT_READ)
    # Asking for each commenter's role would take more requests than all the rest.
    posts = posts_of(issue, comments, may_triage=lambda _: False)
    try:
        report = storable(read_posts(posts, options, settings))
        has_table = find_bot_comment(tracker, issue.number, comments).comment_id is not None
    except ReprobotError as error:
        return unread(source, issue.title, error)
    request = Request("run", report, replace(options, date=issue.created_at and issue.created_at.date()))
    last_comment = max((each.id for each in comments), default=0)
    return Item(source, request, issue.number, digest_of_posts(posts, options), last_comment, has_table)


def _source(tracker: Tracker, issue: Issue) -> str:
    return f"{tracker.repository}#{issue.number}"

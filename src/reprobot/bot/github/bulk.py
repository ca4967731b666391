"""The comments of many issues, in as few requests as GitHub's REST API allows."""

from collections.abc import Sequence
from contextlib import suppress

from reprobot.bot.github.api import PAGE_SIZE, OutOfRequests
from reprobot.bot.github.payloads import Comment, Issue
from reprobot.bot.github.tracker import OutOfReach, Tracker

_PAGES_ON_TRUST = 5


def comments_of(tracker: Tracker, issues: Sequence[Issue]) -> dict[int, list[Comment]]:
    """By issue. Once the requests are used up, the remaining issues are left out."""
    found: dict[int, list[Comment]] = {issue.number: [] for issue in issues if issue.comments == 0}
    wanted = [issue for issue in issues if issue.number not in found]
    with suppress(OutOfRequests):
        if len(wanted) > 2 * _PAGES_ON_TRUST:
            _take_from_the_repositorys_list(tracker, wanted, found)
        for issue in (each for each in wanted if each.number not in found):
            with suppress(OutOfReach):
                found[issue.number] = list(tracker.comments(issue.number))
    return found


def _take_from_the_repositorys_list(tracker: Tracker, issues: Sequence[Issue], found: dict[int, list[Comment]]) -> None:
    """That list has closed issues and pull requests too, so it is read only while each page gives a thread."""
    counts = {str(issue.number): issue.comments for issue in issues}
    parts: dict[str, dict[int, Comment]] = {}
    since = min((issue.created_at for issue in issues if issue.created_at), default=None)
    for read, comment in enumerate(tracker.recent_comments(since) if since else (), 1):
        number = (comment.issue_url or "").rpartition("/")[2]
        if number in counts:
            parts.setdefault(number, {})[comment.id] = comment
            if len(parts[number]) == counts[number]:
                found[int(number)] = [each for _, each in sorted(parts.pop(number).items())]
                del counts[number]
        if not counts or read / PAGE_SIZE >= _PAGES_ON_TRUST + len(issues) - len(counts):
            return

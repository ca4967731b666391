"""The comments of many issues, in as few requests as GitHub's REST API allows."""

from collections.abc import Sequence
from contextlib import suppress

from reprobot.bot.github.api import PAGE_SIZE, OutOfRequests
from reprobot.bot.github.payloads import Comment, Issue
from reprobot.bot.github.tracker import OutOfReach, Tracker

_TRIAL_PAGES = 5
"""How many pages of the repository's list of comments are read before it must have completed any issue."""


def comments_of(tracker: Tracker, issues: Sequence[Issue]) -> dict[int, list[Comment]]:
    """The comments by issue number. Once the requests are used up, the remaining issues are left out."""
    found: dict[int, list[Comment]] = {issue.number: [] for issue in issues if issue.comments == 0}
    wanted = [issue for issue in issues if issue.number not in found]
    with suppress(OutOfRequests):
        if len(wanted) > 2 * _TRIAL_PAGES:
            _take_from_the_repositorys_list(tracker, wanted, found)
        for issue in (each for each in wanted if each.number not in found):
            with suppress(OutOfReach):
                found[issue.number] = list(tracker.comments(issue.number))
    return found


def _take_from_the_repositorys_list(tracker: Tracker, issues: Sequence[Issue], found: dict[int, list[Comment]]) -> None:
    """Add to `found` each issue whose comments all turn up in the repository's list of recent comments.

    That list also covers closed issues and pull requests. So after the first few pages, it is read only while it
    completes one issue a page, which is what fetching each issue alone would cost.
    """
    counts = {issue.number: issue.comments for issue in issues}
    parts: dict[int, dict[int, Comment]] = {}
    since = min((issue.created_at for issue in issues if issue.created_at), default=None)
    for read, comment in enumerate(tracker.recent_comments(since) if since else (), 1):
        number = comment.issue_number
        if number in counts:
            parts.setdefault(number, {})[comment.id] = comment
            if len(parts[number]) == counts[number]:
                found[number] = [each for _, each in sorted(parts.pop(number).items())]
                del counts[number]
        if not counts or read / PAGE_SIZE >= _TRIAL_PAGES + len(issues) - len(counts):
            return

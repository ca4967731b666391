"""Which posts of a thread a triager saw when they asked for a run. Only their code may be run."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from reprobot.bot.github.payloads import Comment, Issue


class Approval(Struct, frozen=True):
    """The issue as it stood when a run was asked for, and the time that tells which of its comments count."""

    issue: Issue
    """With the title and body of that moment."""
    moment: datetime | None = None
    """When the run was asked for. None approves the thread as it is now."""
    command: Comment | None = None
    """The comment that asked for the run, if a comment did."""

    def earlier(self, comments: Sequence[Comment]) -> Sequence[Comment]:
        """The comments that had been posted by then. Times are in whole seconds, so their order breaks ties."""
        if self.command:
            return [each for each in comments if each.id <= self.command.id]
        if self.moment is None:
            return comments
        posted = [each for each in comments if (each.created_at or each.updated_at or self.moment) <= self.moment]
        return posted[: self.issue.comments]

    def covers(self, comment: Comment) -> bool:
        """Whether a comment from `earlier` has not been edited since the approval."""
        return self.moment is None or comment.is_unchanged_since(self.moment)

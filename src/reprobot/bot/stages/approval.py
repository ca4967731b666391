"""Which posts of a thread someone has let run."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from reprobot.bot.github.payloads import Comment, Issue


class Approval(Struct, frozen=True):
    """The thread as it stood when a run was asked for."""

    issue: Issue
    """With the title and body of that moment."""
    moment: datetime | None = None
    """None for the present."""
    command: Comment | None = None

    def earlier(self, comments: Sequence[Comment]) -> Sequence[Comment]:
        """Those that had been posted. Times are in whole seconds, so the order decides among those of one second."""
        if self.command:
            return [each for each in comments if each.id <= self.command.id]
        if self.moment is None:
            return comments
        posted = [each for each in comments if (each.created_at or each.updated_at or self.moment) <= self.moment]
        return posted[: self.issue.comments]

    def covers(self, comment: Comment) -> bool:
        """For one of the earlier comments: whether it still reads as it did."""
        return self.moment is None or comment.is_unchanged_since(self.moment)

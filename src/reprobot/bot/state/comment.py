"""Finds and writes the bot's comment on an issue: the one with the stored state and the table of findings."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from reprobot.bot.github.api import RETRY_PAUSES, Unanswered
from reprobot.bot.github.payloads import Comment
from reprobot.bot.github.tracker import CommentGone, Tracker
from reprobot.bot.state.markdown_v1 import with_details
from reprobot.bot.state.model import MARKER, State, decode, encode

LONGEST_COMMENT = 62_000
LONGEST_STATUS = 2_000
_NEVER = datetime.min.replace(tzinfo=UTC)
_QUOTING = re.compile(r"```|~~~|<pre|<code|^ *>.*\Z|^(?: {4}|\t).*\Z", re.MULTILINE)


class BotComment(Struct, frozen=True):
    """The bot's main comment on an issue, which the docs call its table. Its short replies are separate."""

    state: State
    status: str = ""
    """One line of Markdown above the findings, such as why the last run gave none."""
    findings: str = ""
    """Markdown."""
    comment_id: int | None = None
    """None for a comment that is still to be posted."""
    superseded: tuple[int, ...] = ()
    """The ids of the bot's earlier main comments on the issue, which are to be deleted."""

    @property
    def body(self) -> str:
        return f"{encode(self.state)}\n{self.status}\n\n{self.findings}".rstrip()

    def reposted_if_changed(self, answer: str) -> "BotComment":
        """This comment, set to be posted anew if the digest `answer` is not the one last shown.

        GitHub notifies people of a new comment and not of an edit, so only a repeated answer is an edit.
        """
        if answer == self.state.shown:
            return self
        return replace(self, state=replace(self.state, shown=answer), comment_id=None)


Change = Callable[[BotComment], BotComment]


def room_for_findings(state: State) -> int:
    return LONGEST_COMMENT - LONGEST_STATUS - len(encode(state))


def find_bot_comment(tracker: Tracker, number: int, comments: Iterable[Comment] | None = None) -> BotComment:
    """The bot's comment on the issue, or a blank one that is not posted yet. Of several, the newest request's."""
    read = (read_bot_comment(tracker, each) for each in (tracker.comments(number) if comments is None else comments))
    found = [each for each in read if each and each.state.issue == number]
    if not found:
        return BotComment(State(tracker.repository, number))
    newest = max(found, key=lambda each: (each.state.asked or _NEVER, each.state.answered or _NEVER, each.comment_id))
    superseded = tuple(each.comment_id for each in found if each.comment_id and each is not newest)
    return replace(newest, superseded=superseded)


def change_bot_comment(tracker: Tracker, comment: BotComment, change: Change) -> BotComment:
    """Write what `change` makes of the comment, delete superseded ones, and return the comment as it now is.

    If a post gets no reply or the comment was deleted, the issue is read again and `change` is applied again.
    """
    for pause in (*RETRY_PAUSES, None):
        try:
            if (changed := change(comment)) != comment:
                comment = _write(tracker, changed)
            break
        except (Unanswered, CommentGone) as error:
            # `Api` has retried an unanswered edit already. It leaves only a post to be retried here.
            if pause is None or (isinstance(error, Unanswered) and changed.comment_id):
                raise
            tracker.api.clock.sleep(pause)
            comment = find_bot_comment(tracker, comment.state.issue)
    for comment_id in comment.superseded:
        tracker.delete_comment(comment_id)
    return replace(comment, superseded=())


def _write(tracker: Tracker, comment: BotComment) -> BotComment:
    """Edit or post the comment. After a post, returns the bot's newest comment, which may be another run's."""
    number = comment.state.issue
    state = replace(comment.state, repository=tracker.repository, repository_id=tracker.repository_id)
    comment = replace(comment, state=state)
    if comment.comment_id is not None:
        tracker.edit_comment(number, comment.comment_id, comment.body)
        return comment
    # Raises if the issue has moved, since the POST would be redirected into the other repository.
    tracker.issue(number)
    posted = tracker.add_comment(number, comment.body)
    if posted is None:
        return comment
    # Another run may have posted meanwhile, and the list may lag behind this one's own post.
    comments = {each.id: each for each in (posted, *tracker.comments(number))}
    return find_bot_comment(tracker, number, comments.values())


def read_bot_comment(tracker: Tracker, comment: Comment) -> BotComment | None:
    """The comment with its state decoded. None unless the bot wrote it, for this repository."""
    # A comment that was saved in a browser has CRLF line ends.
    body = (comment.body or "").replace("\r\n", "\n")
    marker = MARKER.search(body)
    if marker is None or not tracker.is_bot(comment.user):
        return None
    # Other workflows post as the same account, and could quote a forged marker. So a marker with text above it
    # counts only if it is not in a quote or code block, and a triager made the last edit.
    if (above := body[: marker.start()]) and (_QUOTING.search(above) or not tracker.was_edited_by_triager(comment)):
        return None
    state = decode(marker[0])
    if state is None or not tracker.is_repository(state.repository, state.repository_id):
        return None
    status, _, findings = body[marker.end() + 1 :].partition("\n")
    if state.approved and marker["version"] == "1":
        state = replace(
            state, approved=replace(state.approved, findings=with_details(state.approved.findings, findings))
        )
    return BotComment(state, status, findings.strip(), comment.id)

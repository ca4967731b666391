"""Finds and writes the bot's one table on an issue."""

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
    state: State
    status: str = ""
    """One line of Markdown above the findings, such as why the last run gave none."""
    findings: str = ""
    """Markdown."""
    comment_id: int | None = None
    """None for one that is still to be posted."""
    superseded: tuple[int, ...] = ()
    """The bot's earlier tables that are still on the issue."""

    @property
    def body(self) -> str:
        return f"{encode(self.state)}\n{self.status}\n\n{self.findings}".rstrip()

    def as_news_if_changed(self, answer: str) -> "BotComment":
        """GitHub notifies people of a new comment, not of an edit. So only the same answer again is an edit."""
        if answer == self.state.shown:
            return self
        return replace(self, state=replace(self.state, shown=answer), comment_id=None)


Change = Callable[[BotComment], BotComment]


def room_for_findings(state: State) -> int:
    return LONGEST_COMMENT - LONGEST_STATUS - len(encode(state))


def find_bot_comment(tracker: Tracker, number: int, comments: Iterable[Comment] | None = None) -> BotComment:
    """The issue's table, or a blank one that is not posted yet. Of several, every run chooses the same."""
    read = (read_bot_comment(tracker, each) for each in (tracker.comments(number) if comments is None else comments))
    tables = [own for own in read if own and own.state.issue == number]
    if not tables:
        return BotComment(State(tracker.repository, number))
    newest = max(tables, key=lambda own: (own.state.asked or _NEVER, own.state.answered or _NEVER, own.comment_id))
    return replace(newest, superseded=tuple(own.comment_id for own in tables if own.comment_id and own is not newest))


def change_bot_comment(tracker: Tracker, own: BotComment, change: Change) -> BotComment:
    """Write what `change` makes of the table, and remove earlier ones. After a fault, it is read and changed anew."""
    for pause in (*RETRY_PAUSES, None):
        try:
            if (changed := change(own)) != own:
                own = _write(tracker, changed)
            break
        except (Unanswered, CommentGone) as error:
            # An edit has been tried several times already.
            if pause is None or (isinstance(error, Unanswered) and changed.comment_id):
                raise
            tracker.api.clock.sleep(pause)
            own = find_bot_comment(tracker, own.state.issue)
    for comment_id in own.superseded:
        tracker.delete_comment(comment_id)
    return replace(own, superseded=())


def _write(tracker: Tracker, own: BotComment) -> BotComment:
    number = own.state.issue
    own = replace(own, state=replace(own.state, repository=tracker.repository, repository_id=tracker.repository_id))
    if own.comment_id is not None:
        tracker.edit_comment(number, own.comment_id, own.body)
        return own
    # A POST to a moved issue would be redirected into the other repository.
    tracker.issue(number)
    posted = tracker.add_comment(number, own.body)
    if posted is None:
        return own
    # Another run may have posted meanwhile, and the list may lag behind this one's own post.
    comments = {each.id: each for each in (posted, *tracker.comments(number))}
    return find_bot_comment(tracker, number, comments.values())


def read_bot_comment(tracker: Tracker, comment: Comment) -> BotComment | None:
    """The table that a comment holds, if the bot wrote it for this repository."""
    # A comment that was saved in a browser has CRLF line ends.
    body = (comment.body or "").replace("\r\n", "\n")
    marker = MARKER.search(body)
    if marker is None or not tracker.is_bot(comment.user):
        return None
    # Other workflows share the account and may quote a stranger, so text above the marker must be a triager's edit.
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

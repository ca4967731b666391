"""The bot's one comment on an issue, and the replies that it posts once."""

import time
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from reprobot.bot.github.api import RETRY_PAUSES, Unanswered
from reprobot.bot.github.payloads import Comment
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.state.model import State, decode, encode, is_marked

LONGEST_COMMENT = 62_000
LONGEST_STATUS = 2_000


class BotComment(Struct, frozen=True):
    state: State
    status: str = ""
    """One line of Markdown about a run in progress, or one that gave no findings."""
    findings: str = ""
    """Markdown."""
    comment_id: int | None = None

    @property
    def body(self) -> str:
        return f"{encode(self.state)}\n{self.status}\n\n{self.findings}".rstrip()


Change = Callable[[BotComment], BotComment]


def room_for_findings(state: State) -> int:
    return LONGEST_COMMENT - LONGEST_STATUS - len(encode(state))


def find_bot_comment(tracker: Tracker, number: int, comments: Iterable[Comment] | None = None) -> BotComment:
    """The issue's bot comment, or a blank one that is not posted yet."""
    bot_comments = _bot_comments(tracker, number, tracker.comments(number) if comments is None else comments)
    return next(bot_comments, BotComment(State(tracker.repository, number)))


def change_bot_comment(tracker: Tracker, own: BotComment, change: Change) -> BotComment:
    """Apply `change` and write the result. It is applied anew if another run turns out to have posted first."""
    number = own.state.issue
    pauses = list(RETRY_PAUSES)
    while True:
        changed = change(own)
        if changed == own:
            return own
        if own.comment_id is not None:
            tracker.edit_comment(number, own.comment_id, changed.body)
            return changed
        # A POST to a moved issue would be redirected into the other repository.
        tracker.issue(number)
        try:
            posted = tracker.add_comment(number, changed.body)
        except Unanswered:
            if not pauses:
                raise
            time.sleep(pauses.pop(0))
            own = find_bot_comment(tracker, number)
            continue
        if posted is None:
            return changed
        own = _keep_oldest(tracker, number, {posted.id: replace(changed, comment_id=posted.id)})
        if own.comment_id == posted.id:
            return own


def _keep_oldest(tracker: Tracker, number: int, known: dict[int, BotComment]) -> BotComment:
    """Runs that post at the same moment all come to the same choice."""
    listed = _bot_comments(tracker, number, tracker.comments(number))
    bot_comments = known | {own.comment_id: own for own in listed if own.comment_id}
    oldest, *others = sorted(bot_comments)
    for other in others:
        tracker.delete_comment(other)
    return bot_comments[oldest]


def post_once(tracker: Tracker, number: int, key: str, text: str, comments: Iterable[Comment] | None = None) -> None:
    """Post a reply, unless the one with this key is there already."""
    marker = f"<!-- reprobot:reply {key} -->"
    for pause in (*RETRY_PAUSES, None):
        known = tracker.comments(number) if comments is None else comments
        if any((comment.body or "").startswith(marker) and tracker.wrote(comment) for comment in known):
            return
        try:
            tracker.add_comment(number, f"{marker}\n{text}")
            return
        except Unanswered:
            if pause is None:
                raise
            time.sleep(pause)
            comments = None


def read_bot_comment(tracker: Tracker, comment: Comment) -> BotComment | None:
    """The bot comment that a comment holds, if the bot wrote it for this repository."""
    body = comment.body or ""
    state = decode(body) if is_marked(body) and tracker.wrote(comment) else None
    if state is None or not tracker.is_named(state.repository):
        return None
    # A comment that was saved in a browser has CRLF line ends.
    shown = body.replace("\r\n", "\n").partition("\n")[2]
    status, _, findings = shown.partition("\n")
    return BotComment(state, status, findings.strip(), comment.id)


def _bot_comments(tracker: Tracker, number: int, comments: Iterable[Comment]) -> Iterator[BotComment]:
    for comment in comments:
        own = read_bot_comment(tracker, comment)
        if own is not None and own.state.issue == number:
            yield own

"""The bot's one comment on an issue, called its board, and the replies that it posts once."""

import time
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from reprobot.bot.api import RETRY_PAUSES, Unanswered
from reprobot.bot.records import Comment
from reprobot.bot.state import State, decode, encode, is_marked
from reprobot.bot.tracker import Tracker

LONGEST_COMMENT = 62_000
LONGEST_STATUS = 2_000


class Board(Struct, frozen=True):
    state: State
    status: str = ""
    """One line of Markdown about a run in progress, or one that gave no findings."""
    findings: str = ""
    """Markdown."""
    comment_id: int | None = None

    @property
    def body(self) -> str:
        return f"{encode(self.state)}\n{self.status}\n\n{self.findings}".rstrip()


Change = Callable[[Board], Board]


def room_for_findings(state: State) -> int:
    return LONGEST_COMMENT - LONGEST_STATUS - len(encode(state))


def find_board(tracker: Tracker, number: int, comments: Iterable[Comment] | None = None) -> Board:
    """The issue's board, or a blank one that is not posted yet."""
    boards = _boards(tracker, number, tracker.comments(number) if comments is None else comments)
    return next(boards, Board(State(tracker.repository, number)))


def change_board(tracker: Tracker, board: Board, change: Change) -> Board:
    """Apply `change` and write the result. It is applied anew if another run turns out to have posted first."""
    number = board.state.issue
    pauses = list(RETRY_PAUSES)
    while True:
        changed = change(board)
        if changed == board:
            return board
        if board.comment_id is not None:
            tracker.edit_comment(number, board.comment_id, changed.body)
            return changed
        # A POST to a moved issue would be redirected into the other repository.
        tracker.issue(number)
        try:
            posted = tracker.add_comment(number, changed.body)
        except Unanswered:
            if not pauses:
                raise
            time.sleep(pauses.pop(0))
            board = find_board(tracker, number)
            continue
        if posted is None:
            return changed
        board = _keep_oldest(tracker, number, {posted.id: replace(changed, comment_id=posted.id)})
        if board.comment_id == posted.id:
            return board


def _keep_oldest(tracker: Tracker, number: int, known: dict[int, Board]) -> Board:
    """Runs that post at the same moment all come to the same choice."""
    listed = _boards(tracker, number, tracker.comments(number))
    boards = known | {board.comment_id: board for board in listed if board.comment_id}
    oldest, *others = sorted(boards)
    for other in others:
        tracker.delete_comment(other)
    return boards[oldest]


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


def read_board(tracker: Tracker, comment: Comment) -> Board | None:
    """The board that a comment holds, if the bot wrote it for this repository."""
    body = comment.body or ""
    state = decode(body) if is_marked(body) and tracker.wrote(comment) else None
    if state is None or not tracker.is_named(state.repository):
        return None
    # A comment that was saved in a browser has CRLF line ends.
    shown = body.replace("\r\n", "\n").partition("\n")[2]
    status, _, findings = shown.partition("\n")
    return Board(state, status, findings.strip(), comment.id)


def _boards(tracker: Tracker, number: int, comments: Iterable[Comment]) -> Iterator[Board]:
    for comment in comments:
        board = read_board(tracker, comment)
        if board is not None and board.state.issue == number:
            yield board

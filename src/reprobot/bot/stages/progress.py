"""Progress in the comment, for a step that both runs snippets and may write."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from reprobot.bot.github.tracker import Tracker
from reprobot.bot.log import say
from reprobot.bot.stages.model import Plan
from reprobot.bot.state import status
from reprobot.bot.state.comment import change_bot_comment, find_bot_comment
from reprobot.errors import GitHubError

# All of a repository's runs share 1,000 requests an hour, so a long run reports ever less often.
_SLOWING = 1.5


@contextmanager
def showing_progress(tracker: Tracker, plan: Plan, every: float = 30) -> Iterator[Callable[[str], None]]:
    """A callback that logs each line. The newest goes into the comment now and then, never after the block ends."""
    if plan.scheduled or plan.dry_run:
        yield say
        return
    (task,) = plan.tasks
    newest = ""
    finished = threading.Event()

    def on_progress(line: str) -> None:
        nonlocal newest
        newest = line
        say(line)

    def keep_showing() -> None:
        pause = every
        while not finished.wait(pause):
            pause *= _SLOWING
            try:
                own = find_bot_comment(tracker, task.issue)
                change_bot_comment(tracker, own, lambda own: status.progressed(own, plan, task, newest))
            except GitHubError as error:
                say(f"Could not show progress. {error}")

    thread = threading.Thread(target=keep_showing, daemon=True)
    thread.start()
    try:
        yield on_progress
    finally:
        finished.set()
        thread.join()

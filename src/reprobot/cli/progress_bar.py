"""A sweep's progress on stderr: the counts so far, and the time left."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from reprobot.bot.log import say
from reprobot.render.overview import counts_in_words, short_name
from reprobot.sweep.model import Entry, Group


@contextmanager
def progress_bar(done: list[Group], total: int) -> Iterator[Callable[[Entry], None]]:
    """Yields a function to call with each finished report's entry.

    `done` has the group of each report that needs no run. If stderr is no terminal, each call prints a line instead.
    """
    counts, started, is_terminal = Counter(done), time.monotonic(), sys.stderr.isatty()
    columns = (BarColumn(12), MofNCompleteColumn(), TextColumn("{task.description}"))
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not is_terminal) as bar:
        task = bar.add_task(counts_in_words(counts), total=total, completed=len(done))

        def advance(entry: Entry) -> None:
            counts[entry.group] += 1
            seconds = (time.monotonic() - started) / (counts.total() - len(done)) * (total - counts.total())
            words = f"{counts_in_words(counts)}; {timedelta(seconds=round(seconds))} left"
            bar.update(task, advance=1, description=words)
            if not is_terminal:
                say(f"{counts.total()}/{total} {short_name(entry)}: {entry.group} ({words})")

        yield advance

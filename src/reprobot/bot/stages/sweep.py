"""A sweep through the three stages: its plan, and what is published of its answers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from reprobot.bot.backlog import read_backlog
from reprobot.bot.github.payloads import Event
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.log import say
from reprobot.bot.stages.answers import TaskAnswer
from reprobot.bot.stages.files import write_file
from reprobot.bot.stages.job_outputs import add_to_summary
from reprobot.bot.stages.model import Plan, Sweep, Task
from reprobot.bot.stages.plan import dispatch_input
from reprobot.bot.stages.publish import Published, publish
from reprobot.bot.stages.shards import part
from reprobot.bot.state.model import digest_of
from reprobot.errors import UsageError
from reprobot.options import Options
from reprobot.render.overview import overview_in_markdown
from reprobot.render.page import render_page
from reprobot.sweep.backlog import Item
from reprobot.sweep.batches import environment_order
from reprobot.sweep.entries import entry_of, group_of
from reprobot.sweep.model import GROUPS, Entry

PAGE = "sweep.html"
_REPORTS_PER_SHARD = 20
"""A sweep takes one runner for each this many reports, since every runner builds its environments anew."""
_DEFAULT_SHARDS, _MOST_SHARDS = 10, 256


def plan_sweep(tracker: Tracker, empty_plan: Plan, name: str, event: Event) -> Plan:
    """A plan with a quick task for each open issue that the inputs of Run workflow select.

    Dispatching a workflow takes write access, so the issues count as approved as they read now.
    """
    if name != "workflow_dispatch":
        raise UsageError("A sweep is started with Run workflow, and by no other event.")
    post = dispatch_input(event, "post")
    if post not in ("", "nothing", *GROUPS):
        raise UsageError(f"The input `post` must be nothing or one of {', '.join(GROUPS)}, but is {post!r}.")
    limit = _number_input(event, "limit")
    most_shards = min(_number_input(event, "shards") or _DEFAULT_SHARDS, _MOST_SHARDS)
    options = Options(empty_plan.settings.package, quick=True)
    backlog = read_backlog(tracker, options, empty_plan.settings, dispatch_input(event, "label") or None, limit, None)
    items = sorted(
        (each for each in backlog if isinstance(each, Item)), key=lambda item: environment_order(item.request)
    )
    count = min(most_shards, math.ceil(len(items) / _REPORTS_PER_SHARD))
    tasks = (task_for(item, str(index + 1)) for index in range(count) for item in part(items, index, count))
    sweep = Sweep(
        post=tuple(group for group in GROUPS if group == post),
        answered=tuple(item.issue for item in items if item.has_table),
        unread=tuple(each for each in backlog if isinstance(each, Entry)),
    )
    return replace(empty_plan, tasks=tuple(tasks), sweep=sweep)


def task_for(item: Item, shard: str = "1") -> Task:
    reading = digest_of(item.request.report)
    return Task(item.issue, "sweep", item.request, item.digest, reading, item.last_comment, shard)


def post_answers(tracker: Tracker, plan: Plan, answers: Iterable[TaskAnswer]) -> list[Published]:
    """Publish the answers in the groups chosen for posting.

    An issue that has an answer keeps it, since a sweep's quick answer says less.
    """
    assert plan.sweep
    post, answered = plan.sweep.post, set(plan.sweep.answered)
    chosen = (each for each in answers if each.findings and group_of(each.findings) in post)
    published = publish(tracker, plan, (each for each in chosen if each.task.issue not in answered))
    for line in _posting_summary(published) if post else ():
        say(line)
    return published


def publish_sweep(tracker: Tracker, plan: Plan, answers: Sequence[TaskAnswer], folder: Path) -> list[Published]:
    """Write the page and the job summary, and only then post, so that a failure to post does not lose them."""
    assert plan.sweep
    entries = [*plan.sweep.unread, *(_entry(plan, answer) for answer in answers)]
    entries.sort(key=lambda entry: int(entry.source.rpartition("#")[2]))
    write_file(folder / PAGE, render_page(plan.repository, entries).encode(), "wb")
    add_to_summary([overview_in_markdown(entries), "The artifact `reprobot-sweep` is a page with every report."])
    published = post_answers(tracker, plan, answers)
    add_to_summary(list(_posting_summary(published)) if plan.sweep.post else ())
    return published


def _entry(plan: Plan, answer: TaskAnswer) -> Entry:
    source, title = f"{plan.repository}#{answer.task.issue}", answer.task.request.report.title
    try:
        if answer.findings:
            return entry_of(source, title, answer.findings)
    except Exception as error:
        say(f"#{answer.task.issue}: the result makes no sense ({error!r}).")
    return Entry(source, "cannot-tell", title, answer.error)


def _posting_summary(published: Sequence[Published]) -> Iterator[str]:
    effects = [each.effect for each in published]
    yield f"Posted {effects.count('answered')} of {len(effects)} new answers."
    if "put-off" in effects:
        yield f"GitHub's limits left no room for {effects.count('put-off')}. Sweep again in an hour to post more."


def _number_input(event: Event, name: str) -> int | None:
    """An input of Run workflow as a positive number, or None if it was left out."""
    text = dispatch_input(event, name)
    if text and not (text.isascii() and text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise UsageError(f"The input `{name}` must be a whole number from 1 up, but is {text!r}.")
    return int(text) if text else None

"""A step's outputs and the job summary."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from reprobot.bot.log import say
from reprobot.bot.stages.model import GPU_SHARD, Plan
from reprobot.bot.stages.publish import Published
from reprobot.bot.state.model import State
from reprobot.bot.state.updates import origin_of
from reprobot.render.comment import render_comment
from reprobot.render.headline import headline
from reprobot.render.markdown import prose
from reprobot.render.overview import overview_in_markdown
from reprobot.sweep.entries import entry_of
from reprobot.sweep.model import Entry
from reprobot.text import one_line

# GitHub drops a summary of more than 1 MiB.
_LARGEST_SUMMARY = 900_000
_EFFECTS_IN_WORDS = {
    "answered": "answered",
    "replied": "replied to",
    "changed": "changed",
    "new-release": "the same on a new release",
    "nothing": "unchanged",
    "no-answer": "without an answer",
    "skipped": "skipped",
    "put-off": "put off for lack of requests",
    "failed": "not written",
}


def set_outputs(values: dict[str, str]) -> None:
    """Set the step's outputs. Each value is made one line, so that it cannot inject another output."""
    _append("GITHUB_OUTPUT", "".join(f"{name}={one_line(value, 400_000)}\n" for name, value in values.items()))


def plan_outputs(plan: Plan, digest: str) -> dict[str, str]:
    return {
        "work": flag(bool(plan.tasks or plan.sweep)),
        "shards": json.dumps(plan.shards),
        "minutes": str(plan.minutes),
        "gpu": flag(any(task.shard == GPU_SHARD for task in plan.tasks)),
        "gpu-runner": plan.settings.gpu_runner or "",
        "plan-digest": digest,
    }


def flag(value: bool) -> str:
    """A boolean as an output. False is "", so that one job of a matrix cannot overwrite another's "true"."""
    return "true" if value else ""


def write_outputs_and_summary(plan: Plan, published: Sequence[Published]) -> None:
    """Set the publish step's outputs, and write the job summary."""
    items = [_output_item(each) for each in published]
    asked = items[0] if items and not plan.scheduled else {}
    names = ("issue", "status", "headline", "last_good", "first_bad", "first_fixed")
    outputs = {name.replace("_", "-"): str(asked.get(name) or "") for name in names}
    set_outputs({**outputs, "findings": json.dumps(items)})

    counts = Counter(_EFFECTS_IN_WORDS[each.effect] for each in published)
    tally = ", ".join(f"{count} {effect}" for effect, count in counts.items()) or "none"
    say(f"Issues: {tally}.")
    sections = [f"Issues: {tally}.{' This was a dry run.' if plan.dry_run else ''}"]
    if plan.scheduled and (entries := list(_entries(plan, published))):
        sections += ["### The tracked issues whose turn it was", overview_in_markdown(entries)]
    sections += [_section(plan, each) for each in published if each.effect not in ("nothing", "new-release")]
    add_to_summary(sections)


def add_to_summary(sections: Sequence[str]) -> None:
    """Append Markdown sections to the job summary, leaving out those beyond GitHub's size limit."""
    size = 0
    for section in sections:
        size += len(section.encode()) + 2
        if size <= _LARGEST_SUMMARY:
            _append("GITHUB_STEP_SUMMARY", f"{section}\n\n")


def _entries(plan: Plan, published: Sequence[Published]) -> Iterator[Entry]:
    """The overview's entries for this run's issues, made from the plan and its results with no request to GitHub."""
    written = {each.issue: each.findings for each in published}
    for task in sorted(plan.tasks, key=lambda task: task.issue):
        if findings := written.get(task.issue) or task.request.previous:
            yield entry_of(f"{plan.repository}#{task.issue}", task.request.report.title, findings)


def _output_item(published: Published) -> dict[str, object]:
    """One item of the `findings` output."""
    item: dict[str, object] = {"issue": published.issue, "effect": published.effect}
    if findings := published.findings:
        item |= {"status": findings.status, "headline": one_line(headline(findings), 500)}
        for name in ("last_good", "first_bad", "first_fixed"):
            version = getattr(findings, name)
            item[name] = version and one_line(version, 100)
    return item


def _section(plan: Plan, published: Published) -> str:
    source = f"{plan.repository}#{published.issue}"
    title = f"### {source}: {_EFFECTS_IN_WORDS[published.effect]}"
    if published.findings is None:
        return title
    if published.effect == "changed":
        return f"{title}\n\n{prose(one_line(headline(published.findings), 500))}"
    origin = origin_of(State(plan.repository, published.issue), published.findings)
    return f"{title}\n\n{render_comment(published.findings, origin)}"


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)

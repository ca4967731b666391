"""Brings an issue's labels in line with the stored state. What a person did to a label stands."""

from collections.abc import Container, Sequence
from datetime import timedelta
from functools import cache, partial

from reprobot.bot.github.payloads import Issue, IssueEvent, Label
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.state.model import State
from reprobot.settings import Settings

_SET_TOGETHER = timedelta(seconds=2)
"""Labels that one request put on may be this far apart in the history."""


def all_labels(settings: Settings) -> list[Label]:
    names = settings.labels
    described = [
        (names.trigger, "fbca04", "Asks reprobot to run this report"),
        (names.reproduced, "d73a4a", "reprobot has seen this bug, and checks each new release"),
        (names.regression, "b60205", "An earlier release does not have this bug"),
        (names.fixed, "0e8a16", "The latest release does not have this bug"),
        (names.needs_info if settings.follow_ups else None, "d876e3", "Waits for the reporter's reply"),
    ]
    return [Label(name, color, description) for name, color, description in described if name]


def labels_for(state: State, settings: Settings) -> list[str]:
    names = settings.labels
    if state.reproduced is None:
        return [names.needs_info] if state.needs_info and settings.follow_ups else []
    findings = state.reproduced.findings
    earned = {
        names.reproduced: True,
        names.regression: findings.is_regression,
        names.fixed: findings.is_fixed_in_latest,
    }
    return [name for name, applies in earned.items() if name and applies]


def follow_state(tracker: Tracker, settings: Settings, issue: Issue, state: State, decided: Container[str]) -> None:
    """`decided` are the labels that this run has just settled. For others, the history tells why they differ."""
    trigger, wanted = settings.labels.trigger, labels_for(state, settings)
    history = cache(partial(tracker.history, issue.number))
    missing = [
        name
        for name in wanted
        if not issue.has_label(name) and (name in decided or not _was_taken_off(tracker, history(), name, state))
    ]
    extra = [
        name
        for name in (each.name for each in all_labels(settings) if each.name not in (trigger, *wanted))
        if issue.has_label(name) and (name in decided or _is_the_bots(tracker, history(), name, settings))
    ]
    is_answered = (
        state.is_settled
        and issue.has_label(trigger)
        and (trigger in decided or _came_before(history(), trigger, state))
    )
    if missing:
        tracker.create_labels(all_labels(settings))
    # Without `reproduced`, only the label that asks for a run leads the schedule to this issue.
    if (not missing or tracker.add_labels(issue.number, missing)) and is_answered:
        tracker.remove_label(issue.number, trigger)
    # For the same reason `reproduced` goes last.
    for name in reversed(extra):
        if not tracker.remove_label(issue.number, name):
            break


def last_event(history: Sequence[IssueEvent], name: str) -> IssueEvent | None:
    """The last time that the label was put on or taken off."""
    events = (each for each in reversed(history) if each.label and each.label.is_named(name))
    return max(events, key=lambda each: each.created_at, default=None)


def _came_before(history: Sequence[IssueEvent], name: str, state: State) -> bool:
    """Whether the label was put on before the request that the state answers."""
    event = last_event(history, name)
    return bool(event and state.answered and event.created_at < state.answered)


def _was_taken_off(tracker: Tracker, history: Sequence[IssueEvent], name: str, state: State) -> bool:
    """By a person, since the answer."""
    event = last_event(history, name)
    if event is None or event.event != "unlabeled" or tracker.is_bot(event.actor):
        return False
    return state.answered is None or event.created_at >= state.answered.replace(microsecond=0)


def _is_the_bots(tracker: Tracker, history: Sequence[IssueEvent], name: str, settings: Settings) -> bool:
    """Other workflows share the bot's account, so a label from before the bot's first verdict is theirs."""
    event, names = last_event(history, name), settings.labels
    verdicts = (
        each.created_at
        for each in history
        if each.label and each.label.is_named(names.reproduced) and tracker.is_bot(each.actor)
    )
    if event is None or not tracker.is_bot(event.actor):
        return False
    return name == names.needs_info or any(event.created_at >= moment - _SET_TOGETHER for moment in verdicts)

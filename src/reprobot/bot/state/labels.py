"""Makes an issue's labels match the stored state, without undoing what a person did to a label."""

from collections.abc import Container, Sequence
from datetime import timedelta
from functools import cache, partial

from reprobot.bot.github.payloads import Issue, IssueEvent, Label
from reprobot.bot.github.tracker import Tracker
from reprobot.bot.state.model import State
from reprobot.settings import Settings

_SET_TOGETHER = timedelta(seconds=2)
"""How far the timestamps of labels that one API call added may differ."""


def all_labels(settings: Settings) -> list[Label]:
    """Every label that the bot uses, with the colour and description to create it with."""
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
    """The names of the labels that an issue with this state should have."""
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


def update_labels(tracker: Tracker, settings: Settings, issue: Issue, state: State, decided: Container[str]) -> None:
    """Add and remove labels so that they match the state.

    Labels in `decided` were just settled by this run, and are set whatever their history. Any other is added only if no
    person took it off, and removed only if the bot put it on.
    """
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
        if issue.has_label(name) and (name in decided or _was_put_on_by_bot(tracker, history(), name, settings))
    ]
    is_answered = (
        state.is_settled
        and issue.has_label(trigger)
        and (trigger in decided or _was_put_on_before_answer(history(), trigger, state))
    )
    if missing:
        tracker.create_labels(all_labels(settings))
    # The trigger label stays if adding the others failed, so that the schedule still finds this issue.
    if (not missing or tracker.add_labels(issue.number, missing)) and is_answered:
        tracker.remove_label(issue.number, trigger)
    # For the same reason, `reproduced` is removed last.
    for name in reversed(extra):
        if not tracker.remove_label(issue.number, name):
            break


def last_event(history: Sequence[IssueEvent], name: str) -> IssueEvent | None:
    """The last time that the label was put on or taken off."""
    events = (each for each in reversed(history) if each.label and each.label.is_named(name))
    return max(events, key=lambda each: each.created_at, default=None)


def _was_put_on_before_answer(history: Sequence[IssueEvent], name: str, state: State) -> bool:
    """Whether the label was put on before the request that the state answers."""
    event = last_event(history, name)
    return bool(event and state.answered and event.created_at < state.answered)


def _was_taken_off(tracker: Tracker, history: Sequence[IssueEvent], name: str, state: State) -> bool:
    """Whether a person has taken the label off since the last answer."""
    event = last_event(history, name)
    if event is None or event.event != "unlabeled" or tracker.is_bot(event.actor):
        return False
    return state.answered is None or event.created_at >= state.answered.replace(microsecond=0)


def _was_put_on_by_bot(tracker: Tracker, history: Sequence[IssueEvent], name: str, settings: Settings) -> bool:
    """Whether reprobot put the label on, and not a person or another workflow.

    Other workflows share the bot's account, so a label from before the bot first set `reproduced` counts as theirs.
    """
    event, names = last_event(history, name), settings.labels
    verdicts = (
        each.created_at
        for each in history
        if each.label and each.label.is_named(names.reproduced) and tracker.is_bot(each.actor)
    )
    if event is None or not tracker.is_bot(event.actor):
        return False
    return name == names.needs_info or any(event.created_at >= moment - _SET_TOGETHER for moment in verdicts)

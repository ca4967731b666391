"""The labels that follow the verdict."""

from reprobot.bot.github.tracker import Tracker
from reprobot.investigate.model import Findings
from reprobot.settings import Labels


def labels_for(findings: Findings | None, labels: Labels) -> set[str]:
    if findings is None or findings.status != "reproduced":
        return set()
    earned = {
        labels.reproduced: True,
        labels.regression: findings.is_regression,
        labels.fixed: findings.is_fixed_in_latest,
    }
    return {name for name, applies in earned.items() if name and applies}


def follow_verdict(
    tracker: Tracker,
    number: int,
    labels: Labels,
    before: Findings | None,
    after: Findings,
    *,
    untrigger: bool = False,
    renew: bool = False,
) -> None:
    """Change only the labels whose verdict changed, so that a maintainer's own choices stand.

    With `renew`, every label that applies is put on.
    """
    old, new = labels_for(before, labels), labels_for(after, labels)
    added = new if renew else new - old
    is_labelled = not added or tracker.add_labels(number, sorted(added))
    for name in sorted(old - new):
        tracker.remove_label(number, name)
    if untrigger and is_labelled:
        tracker.remove_label(number, labels.trigger)

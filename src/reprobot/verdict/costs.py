"""Judges a slowdown or memory growth from pairs of runs: one of a build, and one of the release said to work."""

import math
from collections.abc import Sequence
from statistics import median

from reprobot.report.model import Symptom
from reprobot.sandbox.model import Cost, Limit
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.model import Judgement, Oracle, Outcome, Reason, ReasonKind

Pair = tuple[Evidence, Evidence]
"""The build's run, and the reference's."""

PAIR_COUNTS = (3, 7, 13, 21)
"""How many pairs to have run after each round. The next round is run only if the result is still undecided."""
_LEAST_RATIO = 1.25
_MOST_RATIO_TO_PASS = 2
_SMALLEST = Cost(seconds=0.005, memory_mb=30)
"""Lower costs are rounded up to this, since differences below it are mostly the cost of a first call."""


def limit_of(symptom: Symptom) -> Limit:
    """The sandbox's limit on what the symptom is about. A run that hits it still counts, as costing at least that."""
    return "time" if symptom.kind == "slowdown" else "memory"


def ratios_of(symptom: Symptom, pairs: Sequence[Pair]) -> list[float]:
    """For each pair, the build's cost divided by the reference's, in ascending order."""
    return sorted(_cost(symptom, own) / _cost(symptom, reference) for own, reference in pairs)


def costs_more(ratios: Sequence[float]) -> bool | None:
    """Whether the ratios show a cost clearly above the reference's. None if more pairs are needed to tell."""
    low, high = _plausible_range(ratios)
    if ratios and low >= _threshold(median(ratios)):
        return True
    return False if high < _LEAST_RATIO else None


def judge_cost(oracle: Oracle, pairs: Sequence[Pair]) -> Judgement:
    """Reproduces if the build costs about as much as the baseline, passes if about as much as the reference.

    Anything between is unjudged. A run that hit a limit would have cost more, so it is no evidence of a pass.
    """
    assert oracle.symptom and oracle.reference
    ratios = ratios_of(oracle.symptom, pairs)
    low, high = _plausible_range(ratios)
    outcome: Outcome = "unjudged"
    if low >= _threshold(oracle.ratio):
        outcome = "reproduces"
    elif high <= min(oracle.ratio**0.4, _MOST_RATIO_TO_PASS) and all(own.run.succeeded for own, _ in pairs):
        outcome = "passes"
    kind: ReasonKind = "time-ratio" if oracle.symptom.kind == "slowdown" else "memory-ratio"
    return Judgement(outcome, Reason(kind, oracle.reference, ratio=round(median(ratios), 2)))


def _threshold(bad: float) -> float:
    """The least ratio that reproduces, where the baseline's is `bad`: the geometric midpoint, such as 2 for 4."""
    return max(_LEAST_RATIO, math.sqrt(bad))


def _plausible_range(ratios: Sequence[float]) -> tuple[float, float]:
    """The lowest and highest plausible value of these sorted ratios.

    Of many ratios, the outliers are dropped. With only a few, the range is widened by a factor of two at each end.
    """
    if len(ratios) < PAIR_COUNTS[0]:
        return 0, math.inf
    if len(ratios) < PAIR_COUNTS[1]:
        return ratios[0] / 2, ratios[-1] * 2
    outliers = (len(ratios) - 5) // 4
    return ratios[outliers], ratios[-1 - outliers]


def _cost(symptom: Symptom, run: Evidence) -> float:
    """The run's seconds or megabytes. Start-up and imports are left out, unless the script only imports."""
    step, script = run.run.last_step, run.script
    is_about_imports = script.statements and all(map(script.is_import, script.statements))
    cost = Cost(step.seconds, step.memory_mb) if is_about_imports or not step.cost else step.cost
    if symptom.kind == "slowdown":
        return max(cost.seconds, _SMALLEST.seconds)
    return max(cost.memory_mb, _SMALLEST.memory_mb)

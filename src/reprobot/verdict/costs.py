"""Judges a slowdown or memory growth from pairs of runs: one of a build, and one of the release said to work."""

import math
from collections.abc import Sequence
from statistics import median

from reprobot.report.model import Symptom
from reprobot.sandbox.model import Cost, Limit
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.model import Judgement, Oracle, Outcome, Reason

Pair = tuple[Evidence, Evidence]
"""The build's run, and the reference's."""

PAIR_COUNTS = (3, 7, 13, 21)
"""More pairs are run only while those so far leave it open."""
_LEAST_RATIO = 1.25
_MOST_RATIO_TO_PASS = 2
_SMALLEST = Cost(seconds=0.005, memory_mb=30)
"""Below this, a difference is mostly the cost of a first call."""


def limit_of(symptom: Symptom) -> Limit:
    """A run that hits this limit has cost at least that much."""
    return "time" if symptom.kind == "slowdown" else "memory"


def ratios_of(symptom: Symptom, pairs: Sequence[Pair]) -> list[float]:
    return sorted(_cost(symptom, own) / _cost(symptom, reference) for own, reference in pairs)


def is_worse(ratios: Sequence[float]) -> bool | None:
    """Whether a build is far enough above the noise to have the bug. None if more runs might tell."""
    low, high = _spread(ratios)
    if ratios and low >= _threshold(median(ratios)):
        return True
    return False if high < _LEAST_RATIO else None


def judge_cost(oracle: Oracle, pairs: Sequence[Pair]) -> Judgement:
    """A build that is clearly like neither the bad release nor the reference is unjudged.

    A run that hit a limit would have cost more, so it is no evidence of a pass.
    """
    assert oracle.symptom and oracle.reference
    ratios = ratios_of(oracle.symptom, pairs)
    low, high = _spread(ratios)
    outcome: Outcome = "unjudged"
    if low >= _threshold(oracle.ratio):
        outcome = "reproduces"
    elif high <= min(oracle.ratio**0.4, _MOST_RATIO_TO_PASS) and all(own.run.succeeded for own, _ in pairs):
        outcome = "passes"
    return Judgement(outcome, ratio_reason(oracle.symptom, oracle.reference, ratios))


def ratio_reason(symptom: Symptom, reference: str, ratios: Sequence[float]) -> Reason:
    is_time = symptom.kind == "slowdown"
    return Reason("time-ratio" if is_time else "memory-ratio", reference, ratio=round(median(ratios), 2))


def _threshold(bad: float) -> float:
    """Half way from the reference to the bad release, as ratios go: 2 on the way to 4."""
    return max(_LEAST_RATIO, math.sqrt(bad))


def _spread(ratios: Sequence[float]) -> tuple[float, float]:
    """The range that noise allows for sorted ratios: of many, all but the outliers, and of a few, twice as wide."""
    if len(ratios) < PAIR_COUNTS[0]:
        return 0, math.inf
    if len(ratios) < PAIR_COUNTS[1]:
        return ratios[0] / 2, ratios[-1] * 2
    outliers = (len(ratios) - 5) // 4
    return ratios[outliers], ratios[-1 - outliers]


def _cost(symptom: Symptom, run: Evidence) -> float:
    step, script = run.run.last_step, run.script
    is_about_imports = script.statements and all(map(script.is_import, script.statements))
    cost = Cost(step.seconds, step.memory_mb) if is_about_imports or not step.cost else step.cost
    if symptom.kind == "slowdown":
        return max(cost.seconds, _SMALLEST.seconds)
    return max(cost.memory_mb, _SMALLEST.memory_mb)

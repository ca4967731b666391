"""How pairs of noisy runs are judged. The noise is seeded."""

import random

import pytest

from reprobot.report.model import Program, Step, Symptom
from reprobot.sandbox.model import Run, StepRun
from reprobot.verdict.costs import PAIR_COUNTS, costs_more, judge_cost
from reprobot.verdict.evidence import Evidence
from reprobot.verdict.model import Oracle
from reprobot.verdict.script import Script


def verdict(ratio, noise, chance):
    """Each run takes up to `noise` times too long."""
    ratios = []
    for count in PAIR_COUNTS:
        ratios += [ratio * chance.uniform(1, noise) / chance.uniform(1, noise) for _ in range(count - len(ratios))]
        if (found := costs_more(sorted(ratios))) is not None:
            return found
    return False


@pytest.mark.parametrize(
    ("ratio", "noise", "claims"),
    [(1, 1.1, {False}), (1, 1.5, {False}), (1.1, 1.1, {False}), (1.5, 1.1, {True}), (4, 2, {True}), (100, 5, {True})],
)
def test_only_a_ratio_well_outside_the_noise_is_claimed(ratio, noise, claims):
    chance = random.Random(0)
    assert {verdict(ratio, noise, chance) for _ in range(1000)} == claims


def test_even_noise_of_three_times_hardly_ever_makes_a_claim():
    chance = random.Random(0)
    assert sum(verdict(1, 3, chance) for _ in range(10_000)) <= 10


@pytest.mark.parametrize(("limit", "outcome"), [(None, "passes"), ("time", "unjudged")])
def test_a_run_that_was_stopped_does_not_pass_beside_a_reference_that_is_nearly_as_slow(limit, outcome):
    script = Script(Program((Step("python", "work()"),)))
    own = Evidence(Run((StepRun(None if limit else 0, seconds=120),), limit), script)
    pairs = [(own, Evidence(Run((StepRun(seconds=110),)), script))] * 7
    assert judge_cost(Oracle(Symptom("slowdown"), reference="1.0", ratio=4), pairs).outcome == outcome

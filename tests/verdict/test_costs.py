"""How pairs of noisy runs are judged. The noise is seeded."""

import random

import pytest

from reprobot.verdict.costs import PAIR_COUNTS, is_worse


def verdict(ratio, noise, chance):
    """Each run takes up to `noise` times too long."""
    ratios = []
    for count in PAIR_COUNTS:
        ratios += [ratio * chance.uniform(1, noise) / chance.uniform(1, noise) for _ in range(count - len(ratios))]
        if (found := is_worse(sorted(ratios))) is not None:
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

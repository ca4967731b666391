"""How often to run a build, and what its runs add up to."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from reprobot.verdict.model import Judgement, Mark

_TO_CONFIRM = {"bad": 2, "good": 3, "neither": 1}
_FOR_A_RATE = 12
_BESIDE_FLAKY = 8
_MOST = 60
_MISS = 0.002
"""The accepted chance that a flaky bug stays hidden in every run of a build."""


class Tally(Struct, frozen=True):
    judgement: Judgement
    runs: int
    hits: int

    @property
    def mark(self) -> Mark:
        if self.hits:
            return "bad"
        return "good" if self.judgement.outcome == "passes" else "neither"


def tally(judgements: Sequence[Judgement]) -> Tally:
    hits = [each for each in judgements if each.outcome == "reproduces"]
    outcomes = Counter(each.outcome for each in judgements)
    if len(outcomes) == 1:
        return Tally(judgements[0], len(judgements), len(hits))
    odd = (hits or [each for each in judgements if each.outcome != "passes"])[0]
    detail = f"{outcomes[odd.outcome]} of {len(judgements)} runs: {odd.detail}"
    return Tally(Judgement("flaky", detail, odd.matched), len(judgements), len(hits))


class Repeats:
    """Learns how often the bug shows, and asks for enough runs that a pass means something."""

    def __init__(self, least: int = 1) -> None:
        self.least = least
        self.rate = 1.0
        self._has_seen_flaky = False

    def learn(self, hits: int, runs: int) -> None:
        if 0 < hits < runs:
            # Half the measured rate, since a dozen runs measure it roughly.
            self.rate = min(self.rate, hits / runs / 2)

    @property
    def for_a_pass(self) -> int:
        return 1 if self.rate == 1 else min(_MOST, math.ceil(math.log(_MISS) / math.log(1 - self.rate)))

    def sample(self, run: Callable[[int], Sequence[Judgement]], *, confirm: bool = False, least: int = 1) -> Tally:
        """`run(n)` judges at least n runs of one build, or fewer if no more can be had."""
        wanted = max(self.least, least)
        while True:
            counted = tally(run(wanted))
            if counted.runs < wanted or (wanted := self._wanted(counted, confirm)) <= counted.runs:
                self.learn(counted.hits, counted.runs)
                self._has_seen_flaky |= counted.judgement.outcome == "flaky"
                return counted

    def _wanted(self, counted: Tally, confirm: bool) -> int:
        if 0 < counted.hits < counted.runs:
            return _FOR_A_RATE if confirm or self.rate == 1 else counted.runs
        if counted.mark == "good" and counted.runs < self.for_a_pass:
            return counted.runs + 1
        if confirm and counted.mark == "good" and self._has_seen_flaky:
            # Next to a build that fails now and then for another reason, a few passes may be luck.
            return min(counted.runs + 1, _BESIDE_FLAKY)
        return _TO_CONFIRM[counted.mark] if confirm else 1

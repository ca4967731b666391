"""What a build's runs add up to, whether that is good or bad, and how many runs it takes to know."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from reprobot.verdict.model import Judgement, Mark, Outcome

Question = Literal["bug", "change", "passing"]
"""What a search looks for: where the bug comes or goes, where its symptom merely changes, or where passing ends."""

FOR_A_RATE = 12
_MOST = 60
_MOST_BESIDE_STEADY = 8
_MISS = 0.001
"""The accepted chance that a flaky bug stays hidden in every run of a build."""


def mark(outcome: Outcome, hits: int) -> Mark:
    """The one definition of good and bad."""
    return "bad" if hits else "good" if outcome == "passes" else "neither"


class Tally(Struct, frozen=True):
    judgement: Judgement
    runs: int
    hits: int

    @property
    def is_flaky(self) -> bool:
        return 0 < self.hits < self.runs

    def mark(self, question: Question = "bug") -> Mark:
        """The other two questions take some of the builds that are neither good nor bad as one side of a boundary."""
        judgement = self.judgement
        if (plain := mark(judgement.outcome, self.hits)) != "neither" or judgement.outcome == "flaky":
            return plain
        if question == "change" and judgement.change:
            return "bad" if judgement.change == "none" else "good"
        return "bad" if question == "passing" and judgement.reason.kind == "same-line" else "neither"


def tally(judgements: Sequence[Judgement]) -> Tally:
    hits = [each for each in judgements if each.outcome == "reproduces"]
    outcomes = Counter(each.outcome for each in judgements)
    if len(outcomes) == 1:
        is_steady = len({each.change for each in judgements}) == 1
        return Tally(judgements[0] if is_steady else replace(judgements[0], change=None), len(judgements), len(hits))
    odd = (hits or [each for each in judgements if each.outcome != "passes"])[0]
    return Tally(Judgement("flaky", replace(odd.reason, times=outcomes[odd.outcome])), len(judgements), len(hits))


def runs_wanted(counted: Tally, others: Sequence[Tally], question: Question, *, confirm: bool) -> int:
    """How many runs this build needs, given the other builds' so far. With `confirm`, a boundary rests on it."""
    # Half the measured rate, since a dozen runs measure it roughly.
    rate = min((each.hits / each.runs / 2 for each in others if each.is_flaky), default=None)
    if counted.is_flaky:
        return FOR_A_RATE if confirm or rate is None else counted.runs
    side = counted.mark(question)
    if side != "good":
        return 2 if confirm and side == "bad" else 1
    if rate is not None:
        return min(_MOST, math.ceil(math.log(_MISS) / math.log(1 - rate)))
    if not confirm:
        return 1
    if any(each.judgement.outcome == "flaky" for each in others):
        # Next to a build that fails now and then for another reason, a few passes may be luck.
        return _MOST_BESIDE_STEADY
    # The first hit tells nothing of the rate, since without it there would be no search.
    bad = max(1, sum(each.runs for each in others if each.mark(question) == "bad") - 1)
    return next((good for good in range(3, _MOST_BESIDE_STEADY) if _luck(bad, good) <= _MISS), _MOST_BESIDE_STEADY)


def _luck(bad: int, good: int) -> float:
    """The chance of so many bad runs and then so many good ones, at the rate of flakiness that makes it likeliest."""
    rate = bad / (bad + good)
    return rate**bad * (1 - rate) ** good

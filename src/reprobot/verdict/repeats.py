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

_RUNS_TO_MEASURE_RATE = 12
"""How many runs measure how often a flaky bug shows."""
_MOST_RUNS = 60
_MOST_RUNS_UNLESS_FLAKY = 8
"""The most runs of a good build, where the bug is not known to be flaky."""
_CHANCE_OF_A_MISS = 0.001
"""The accepted chance that a flaky bug stays hidden in every run of a build."""


def mark(outcome: Outcome, hits: int) -> Mark:
    """Bad if any run reproduced the bug (`hits`), good if the build passes, else neither.

    The only definition of these.
    """
    return "bad" if hits else "good" if outcome == "passes" else "neither"


class Tally(Struct, frozen=True):
    """One build's runs, summed up."""

    judgement: Judgement
    runs: int
    hits: int
    """How many of the runs reproduced the bug."""

    @property
    def is_flaky(self) -> bool:
        return 0 < self.hits < self.runs

    def mark(self, question: Question = "bug") -> Mark:
        """Which side of a boundary the build is on, in a search for `question`.

        Builds that are good or bad stay so. Of the rest, "change" counts one that does as the baseline as bad, and one
        that differs as good. "passing" counts one that fails in another way on the baseline's line as bad.
        """
        judgement = self.judgement
        if (plain := mark(judgement.outcome, self.hits)) != "neither" or judgement.outcome == "flaky":
            return plain
        if question == "change" and judgement.change:
            return "bad" if judgement.change == "none" else "good"
        return "bad" if question == "passing" and judgement.reason.kind == "same-line" else "neither"


def tally(judgements: Sequence[Judgement]) -> Tally:
    """Sums up the judgements of one build's runs. If their outcomes differ, the build is flaky."""
    hits = [each for each in judgements if each.outcome == "reproduces"]
    outcomes = Counter(each.outcome for each in judgements)
    if len(outcomes) == 1:
        is_steady = len({each.change for each in judgements}) == 1
        return Tally(judgements[0] if is_steady else replace(judgements[0], change=None), len(judgements), len(hits))
    not_passing = (hits or [each for each in judgements if each.outcome != "passes"])[0]
    return Tally(
        Judgement("flaky", replace(not_passing.reason, times=outcomes[not_passing.outcome])), len(judgements), len(hits)
    )


def runs_wanted(counted: Tally, others: Sequence[Tally], question: Question, *, confirm: bool) -> int:
    """How many runs this build needs, given the other builds' so far. With `confirm`, a boundary rests on it."""
    # Half the measured rate, since a dozen runs measure it roughly.
    rate = min((each.hits / each.runs / 2 for each in others if each.is_flaky), default=None)
    if counted.is_flaky:
        return _RUNS_TO_MEASURE_RATE if confirm or rate is None else counted.runs
    side = counted.mark(question)
    if side != "good":
        return 2 if confirm and side == "bad" else 1
    if rate is not None:
        return min(_MOST_RUNS, math.ceil(math.log(_CHANCE_OF_A_MISS) / math.log(1 - rate)))
    if not confirm:
        return 1
    if any(each.judgement.outcome == "flaky" for each in others):
        # Next to a build that fails now and then for another reason, a few passes may be luck.
        return _MOST_RUNS_UNLESS_FLAKY
    # Leave out the first bad run. Every search starts from one, so it says nothing of how often the bug shows.
    bad = max(1, sum(each.runs for each in others if each.mark(question) == "bad") - 1)
    return next(
        (good for good in range(3, _MOST_RUNS_UNLESS_FLAKY) if _chance_if_flaky(bad, good) <= _CHANCE_OF_A_MISS),
        _MOST_RUNS_UNLESS_FLAKY,
    )


def _chance_if_flaky(bad: int, good: int) -> float:
    """The highest chance that one flaky bug, at any rate, gives `bad` bad runs and then `good` good ones."""
    rate = bad / (bad + good)
    return rate**bad * (1 - rate) ** good

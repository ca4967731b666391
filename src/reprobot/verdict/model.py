from typing import Literal

from msgspec import Struct

Outcome = Literal["reproduces", "passes", "other-failure", "untestable", "flaky", "unjudged"]
Mark = Literal["good", "bad", "neither"]


class Signature(Struct, frozen=True):
    """How one run ended: what other runs are compared with."""

    exception: str | None = None
    message: str = ""
    signal: str | None = None
    line: str = ""
    output: str = ""
    """What it printed, as far as the kind of symptom needs that."""
    seconds: float = 0.0


class Judgement(Struct, frozen=True):
    outcome: Outcome
    detail: str = ""
    """One line for the table: the exception, signal, output or reason."""
    matched: str = ""
    """For `reproduces`, what agreed with the symptom, as a plain-text phrase."""
    good_side: Literal["right", "different", "exception"] | None = None
    """Set where the symptom is gone: the run is right, prints something else, or raises where it used to crash."""

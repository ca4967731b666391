"""What a pull request does to each issue, and the job summary that says so."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from reprobot.investigate.model import Row
from reprobot.render.markdown import phrase
from reprobot.render.table import RESULTS
from reprobot.render.wording import detail
from reprobot.text import one_line

PullRequestEffect = Literal["not-fixed", "back", "fixed", "fixed-by-the-way", "cannot-tell", "same"]

_WORDS: dict[PullRequestEffect, str] = {
    "not-fixed": "The description says that this is fixed, but **the bug is still there**.",
    "back": "**This bug was fixed, and is back.**",
    "fixed": "Fixed, as the description says.",
    "fixed-by-the-way": "Fixed too, though the description does not say so.",
    "cannot-tell": "Cannot tell:",
    "same": "",
}


class CheckedIssue(Struct, frozen=True):
    """How one issue's script did on the pull request's base and head."""

    issue: int
    is_claimed: bool
    """Whether the pull request's description says that it fixes the issue."""
    base: Row | None = None
    head: Row | None = None
    why_not: str = ""
    """Why there are no rows."""

    @property
    def effect(self) -> PullRequestEffect:
        if self.base is None or self.head is None or self.head.mark == "neither":
            return "cannot-tell"
        if self.head.mark == "bad":
            return "not-fixed" if self.is_claimed else "back" if self.base.mark == "good" else "same"
        if self.base.mark == "bad":
            return "fixed" if self.is_claimed else "fixed-by-the-way"
        return "same" if self.base.mark == "good" else "cannot-tell"

    @property
    def fails(self) -> bool:
        return self.effect in ("not-fixed", "back")


def summary(checked: Sequence[CheckedIssue], left: int, release: str | None) -> list[str]:
    """The job summary's lines. `left` counts the issues not tried; `release` is the one used for a missing base."""
    lines = [f"- {_line(each)}" for each in sorted(checked, key=lambda each: list(_WORDS).index(each.effect))]
    lines += (
        [f"\nNo base was given, so the latest release, {phrase(one_line(release))}, stands for it."] if release else []
    )
    lines += [f"\nThe budget ran out before {left} more were tried."] if left else []
    return lines or ["No tracked issue has a reproduction to run."]


def _line(checked: CheckedIssue) -> str:
    base, head, effect = checked.base, checked.head, checked.effect
    if base is None or head is None:
        return f"#{checked.issue}: not run. {phrase(one_line(checked.why_not, 300))}"
    unknown = head if head.mark == "neither" else base
    reason = phrase(one_line(detail(unknown) or RESULTS[unknown.outcome][1], 300)) if effect == "cannot-tell" else ""
    marks = f"base {RESULTS[base.outcome][0]}, head {RESULTS[head.outcome][0]}"
    return f"#{checked.issue}: {marks} {_WORDS[effect]} {reason}".strip()

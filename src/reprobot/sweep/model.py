"""The groups that a sweep sorts reports into, and one report's entry in the overview."""

from typing import Literal, get_args

from msgspec import Struct

from reprobot.verdict.model import Outcome

Group = Literal["fixed", "still-there", "needs-info", "cannot-tell"]
GROUPS: tuple[Group, ...] = get_args(Group)


class Entry(Struct, frozen=True):
    """One report in an overview."""

    source: str
    """The report's path or owner/repo#N, as `reprobot run` takes it."""
    group: Group
    title: str = ""
    headline: str = ""
    package: str = ""
    script: str = ""
    outcomes: dict[str, Outcome] = {}
    """By version, oldest first. The nightly is named "nightly"."""
    is_regression: bool = False
    is_outdated: bool = False
    """Whether the script, which showed the bug, no longer runs on the latest release."""
    likeness: str = ""
    """A digest of its symptom and boundaries. Reports that share one are likely duplicates."""

"""What the reporter's words say about the code or output that they introduce."""

import re
from collections.abc import Iterable, Sequence

from packaging.version import Version

from reprobot.report.setup.mentions import mentions_in
from reprobot.report.setup.versions import Versions

_NO_NAME = re.compile("(?!)")
_FAILS = re.compile(
    r"fail|error|crash|raise|throw|wrong|incorrect|broken|\bbug\b|reproduc|\brepro\b|\bhang|segfault"
    r"|(?:n't|not|no longer) work",
    re.IGNORECASE,
)
_WORKS = re.compile(
    r"(?<!n't )(?<!not )(?<!longer )(?<!would )(?<!should )\bwork(?:s|ed|ing)\b(?! with (?:a|the)\b)|\bwill work"
    r"|\b(?:is|are|runs) (?:fine|ok)\b|\bsucceed|\bno (?:error|problem|issue)|\bfor comparison|(?<!not )\bas expected"
    r"|(?:n't|not) (?:fail|crash|raise|happen|occur)|\bcorrectly\b|goes away|disappears",
    re.IGNORECASE,
)
_WISH = re.compile(
    r"(?<!un)(?<!not )expect|should|(?<!in)correct|desired|used to|previous|\bwork(?:s|ed)\b|would like|want|\bbefore:",
    re.IGNORECASE,
)
_FACT = re.compile(
    r"actual|\binstead\b|\bbut\b|however|\bnow\b|current|\b(?:I|we) (?:get|got)\b|observed|\bafter:", re.IGNORECASE
)
_DENIED = re.compile(
    r"(?:\bno|\bnot|n't|without|never|should|instead of|than|expect\w*|would|avoid\w*|prevent\w*)\b[^.,;]{0,30}$",
    re.IGNORECASE,
)


def tone_of_code(caption: str, versions: Versions) -> int:
    """1 if the caption calls the code failing, -1 if working, else 0."""
    return _last_word(caption, bad=_FAILS, good=_WORKS) or _tone_of_versions(caption, versions)


def tone_of_output(caption: str, versions: Versions) -> int:
    """1 if the caption gives the output as what happens, -1 if as what should, else 0."""
    return _tone_of_versions(caption, versions) or _last_word(caption, bad=_FACT, good=_WISH)


def _last_word(caption: str, *, bad: re.Pattern[str], good: re.Pattern[str]) -> int:
    last_bad = max((found.end() for found in bad.finditer(caption)), default=0)
    last_good = max((found.end() for found in good.finditer(caption)), default=0)
    return -1 if last_good and last_good >= last_bad else int(last_bad > 0)


def _tone_of_versions(caption: str, versions: Versions) -> int:
    """The last version that is named counts."""
    for named, _, _ in reversed(list(mentions_in(caption, _NO_NAME))):
        if any(f"{each}.".startswith(f"{named}.") for each in versions.failing):
            return 1
        if named in versions.working or _is_just_before(named, versions.failing):
            return -1
    return 0


def _is_just_before(named: str, failing: Sequence[str]) -> bool:
    oldest = min(map(Version, failing), default=None)
    return (
        oldest is not None
        and named.count(".") > 1
        and oldest.major - 1 <= Version(named).major
        and Version(named) < oldest
    )


def says(pattern: re.Pattern[str], lines: Iterable[str]) -> re.Match[str] | None:
    """The first match that is not denied or only wished for."""
    for line in lines:
        for found in pattern.finditer(line[:2000]):
            if not _DENIED.search(line[max(0, found.start() - 40) : found.start()]):
                return found
    return None

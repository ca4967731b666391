"""Reads a caption, the line of prose before code or output, for whether it introduces the bug or the right behaviour.

The answer is a stance: 1 for the bug, -1 for the right behaviour, and 0 if the caption does not say.
"""

import re
from collections.abc import Iterable, Sequence

from packaging.version import Version

from reprobot.report.piece import Piece
from reprobot.report.setup.mentions import LIKEWISE, mentions_in
from reprobot.report.setup.versions import NamedVersions, printed_in_session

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
_SAYS_EXPECTED = re.compile(
    r"(?<!un)(?<!not )expect|should|(?<!in)correct|desired|used to|previous|\bwork(?:s|ed)\b|would like|want|\bbefore:",
    re.IGNORECASE,
)
"""Words that introduce the right output, as in `It should print`."""
_SAYS_ACTUAL = re.compile(
    r"actual|\binstead\b|\bbut\b|however|\bnow\b|current|\b(?:I|we) (?:get|got|see)\b|observed|\bafter:"
    r"|, (?:it|this) (?:prints|gives|returns)",
    re.IGNORECASE,
)
"""Words that introduce the wrong output, as in `but I get`."""
_ABOUT_OUTPUT = re.compile(r"\b(?:output|result|print|give|return)", re.IGNORECASE)
_NOT_AS_EXPECTED = re.compile(
    r"(?:\bnot|n't|differ\w* from|contrary to|unlike) (?:\w+ ){0,4}(?:expect\w*|correct|want\w*|desired|work\w*)"
    r"|should(?:n't| not)",
    re.IGNORECASE,
)
"""Words of expectation that introduce the wrong output after all, as in `not what I expected`."""
_EXPECTED_WITH_VALUE = re.compile(
    r"(?:expect\w*|should) (?:(?:be|print|return|give|to|get|see) ){0,2}(?:`[^`]*`|-?\d[\d.]*|True|False)(?=[).,])",
    re.IGNORECASE,
)
"""An expectation that gives its own value, and so is not about the next block: `(should be 3)`."""
_CLAUSE_BREAK = re.compile(r"[.!?;] |\b(?=(?:but|while|whereas|however|now|yet)\b)", re.IGNORECASE)
_DENIED = re.compile(
    r"(?:\bno|\bnot|n't|without|never|should|instead of|than|expect\w*|would|avoid\w*|prevent\w*)\b"
    r"(?:(?! and )[^.,;]){0,30}$",
    re.IGNORECASE,
)
"""The end of a text after which a claim is negated or hypothetical, such as `it does not` before "crash"."""


def stance_on_code(piece: Piece, versions: NamedVersions) -> int:
    """1 if the report calls the code failing, -1 if working, else 0."""
    first = piece.text.lstrip().partition("\n")[0]
    only_comment = first[:200] if first.startswith("#") and piece.text.count("#") == 1 else ""
    words = f"{piece.caption} {only_comment}"
    return _stance_of_last_match(words, bad=_FAILS, good=_WORKS) or _stance_by_version(words, piece, versions)


def stance_on_output(piece: Piece, versions: NamedVersions) -> int:
    """1 if the report gives the output as what happens, -1 if as what should, else 0."""
    stance = _stance_by_version(piece.caption, piece, versions) or _stance_of_last_match(
        _words_about_output(piece.caption), bad=_SAYS_ACTUAL, good=_SAYS_EXPECTED
    )
    return stance or -(piece.role == "expected")


def _words_about_output(caption: str) -> str:
    """The part of the caption that describes the output below it, without misleading uses of "expected"."""
    last_sentence = caption.rpartition(". ")[2]
    words = last_sentence if _ABOUT_OUTPUT.search(last_sentence) else caption
    return _EXPECTED_WITH_VALUE.sub("", _NOT_AS_EXPECTED.sub("actual", words))


def _stance_by_version(words: str, piece: Piece, versions: NamedVersions) -> int:
    """The stance of the version that a piece is labelled with: one that its session prints, or one in `words`."""
    is_old = any(version in versions.working for version in printed_in_session(piece, versions.name))
    return -1 if is_old else stance_on_versions(words, versions)


def last_clause(text: str) -> str:
    """The text after the last sentence end, or from the last word such as "but" or "while"."""
    return _CLAUSE_BREAK.split(text[-300:].rstrip(" .:"))[-1]


def _stance_of_last_match(caption: str, *, bad: re.Pattern[str], good: re.Pattern[str]) -> int:
    """1 if `bad` matches last in the caption, -1 if `good` does, and 0 if neither matches."""
    last_bad = max((found.end() for found in bad.finditer(caption)), default=0)
    last_good = max((found.end() for found in good.finditer(caption)), default=0)
    return -1 if last_good and last_good >= last_bad else int(last_bad > 0)


def stance_on_versions(caption: str, versions: NamedVersions) -> int:
    """1 if the caption names the newest failing version, -1 if a working one, else 0. Of several, the last counts."""
    for named in reversed([mention.version for mention in mentions_in(caption, versions.name)]):
        if any(f"{each}.".startswith(f"{named}.") for each in versions.failing):
            # Where several versions are listed as failing, an older one may in fact work, so it gives 0.
            return int(f"{max(versions.failing, key=Version)}.".startswith(f"{named}."))
        if named in versions.working or (
            _is_older_than_failing(named, versions.failing) and not LIKEWISE.search(caption)
        ):
            return -1
    return 0


def _is_older_than_failing(named: str, failing: Sequence[str]) -> bool:
    """Whether `named` is a full version, older than every failing one by at most one major version."""
    oldest = min(map(Version, failing), default=None)
    return (
        oldest is not None
        and named.count(".") > 1
        and oldest.major - 1 <= Version(named).major
        and Version(named) < oldest
    )


def find_claim(pattern: re.Pattern[str], lines: Iterable[str]) -> re.Match[str] | None:
    """The pattern's first match that is stated as a fact: "it hangs", but not "it does not hang" or "would hang"."""
    for line in lines:
        for found in pattern.finditer(line[:2000]):
            if not _DENIED.search(line[max(0, found.start() - 40) : found.start()]):
                return found
    return None

"""What the reporter's words say about the code or output that they introduce."""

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
_WISH = re.compile(
    r"(?<!un)(?<!not )expect|should|(?<!in)correct|desired|used to|previous|\bwork(?:s|ed)\b|would like|want|\bbefore:",
    re.IGNORECASE,
)
_FACT = re.compile(
    r"actual|\binstead\b|\bbut\b|however|\bnow\b|current|\b(?:I|we) (?:get|got|see)\b|observed|\bafter:"
    r"|, (?:it|this) (?:prints|gives|returns)",
    re.IGNORECASE,
)
_ABOUT_OUTPUT = re.compile(r"\b(?:output|result|print|give|return)", re.IGNORECASE)
_DENIED_WISH = re.compile(
    r"(?:\bnot|n't|differ\w* from|contrary to|unlike) (?:\w+ ){0,4}(?:expect\w*|correct|want\w*|desired|work\w*)"
    r"|should(?:n't| not)",
    re.IGNORECASE,
)
_WISH_WITH_VALUE = re.compile(
    r"(?:expect\w*|should) (?:(?:be|print|return|give|to|get|see) ){0,2}(?:`[^`]*`|-?\d[\d.]*|True|False)(?=[).,])",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[.!?;] |\b(?=(?:but|while|whereas|however|now|yet)\b)", re.IGNORECASE)
_DENIED = re.compile(
    r"(?:\bno|\bnot|n't|without|never|should|instead of|than|expect\w*|would|avoid\w*|prevent\w*)\b"
    r"(?:(?! and )[^.,;]){0,30}$",
    re.IGNORECASE,
)


def stance_on_code(piece: Piece, versions: NamedVersions) -> int:
    """1 if the report calls the code failing, -1 if working, else 0."""
    first = piece.text.lstrip().partition("\n")[0]
    only_comment = first[:200] if first.startswith("#") and piece.text.count("#") == 1 else ""
    words = f"{piece.caption} {only_comment}"
    return _last_word(words, bad=_FAILS, good=_WORKS) or _stance_on_label(words, piece, versions)


def stance_on_output(piece: Piece, versions: NamedVersions) -> int:
    """1 if the report gives the output as what happens, -1 if as what should, else 0."""
    stance = _stance_on_label(piece.caption, piece, versions) or _last_word(
        _lead_in(piece.caption), bad=_FACT, good=_WISH
    )
    return stance or -(piece.role == "expected")


def _lead_in(caption: str) -> str:
    """The words that are about what follows, without wishes that are denied or that name a value of their own."""
    last_sentence = caption.rpartition(". ")[2]
    words = last_sentence if _ABOUT_OUTPUT.search(last_sentence) else caption
    return _WISH_WITH_VALUE.sub("", _DENIED_WISH.sub("actual", words))


def _stance_on_label(words: str, piece: Piece, versions: NamedVersions) -> int:
    """A session that prints a working version is the one that works."""
    is_old = any(version in versions.working for version in printed_in_session(piece, versions.name))
    return -1 if is_old else stance_on_versions(words, versions)


def last_clause(text: str) -> str:
    return _CLAUSE.split(text[-300:].rstrip(" .:"))[-1]


def _last_word(caption: str, *, bad: re.Pattern[str], good: re.Pattern[str]) -> int:
    last_bad = max((found.end() for found in bad.finditer(caption)), default=0)
    last_good = max((found.end() for found in good.finditer(caption)), default=0)
    return -1 if last_good and last_good >= last_bad else int(last_bad > 0)


def stance_on_versions(caption: str, versions: NamedVersions) -> int:
    """The last version that is named counts."""
    for named in reversed([mention.version for mention in mentions_in(caption, versions.name)]):
        if any(f"{each}.".startswith(f"{named}.") for each in versions.failing):
            # Of several versions that are named, an older one may yet be the one that works.
            return int(f"{max(versions.failing, key=Version)}.".startswith(f"{named}."))
        if named in versions.working or (_is_just_before(named, versions.failing) and not LIKEWISE.search(caption)):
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

"""Finds the version numbers in a line, which package each belongs to, and whether it is said to work."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from reprobot.report.known import NOT_DISTRIBUTIONS, WELL_KNOWN

VERSION = (
    r"(?:\d!)?\d{1,4}(?:\.\d{1,4}){1,3}(?!\d)(?:[-._ ]?(?:rc|alpha|beta|dev|post)[-.]?\d{0,14}|[ab]\d{1,3}){0,2}"
    r"(?:\+/?[a-z\d]{1,40}(?:\.[a-z\d]{1,40}){0,4})?"
)
PYTHON_BUILD = re.compile(
    r"(?<![\w.])([23]\.\d+)\.\d+\S{0,8} ?"
    r"(?:\| ?(?:packaged|Anaconda|Continuum)|\((?:default|main|tags|v[\w.]+:)|\[(?:MSC|GCC|Clang)).*"
)
"""The text of sys.version, such as `3.11.4 (main, Jun 7 2023) [GCC 11.2]`."""

# Replaces the package's name in the text, so `\0` in the patterns below means that name.
# No report has the character, as control characters are removed first.
_NAME_MARK = " \0 "
_VERSION_TOKEN = re.compile(rf"(?<![a-z\d_.])(?<![a-z]/)v?(?!\d\.0\d+\b(?!\.\d))({VERSION})(?!\.\d)", re.IGNORECASE)
"""A version that stands on its own, such as `v1.2.3`. A decimal such as 0.05 is not one."""
_GIT_DESCRIBE = re.compile(r"v?(\d{1,4}\.\d{1,4}\.\d{1,4})(?:-(?:rc|alpha|beta)\d+)?-(\d{1,9})-g([\da-f]{6,40})")
"""The output of git describe, such as `v2.1.0-12-gabc1234`: a tag, the commits since, and a hash."""
_COMMITS_IN_A_RELEASE = 500
_CLAUSE_BREAK = re.compile(
    r"[.!?;] |,? \b(?=but\b|while\b|whereas\b|however\b|although\b)|, (?=(?:and|it|not|now|used to|fine|last|which)\b)"
    r"| and (?=(?:it )?(?:works|fails|breaks))|(?:\(|, )(?=work|v?\d[\w.]* (?:is|was|work|does|did))"
    r"|\((?=[^)]{0,80}\b(?:work|fine|ok\b|good|pass))",
    re.IGNORECASE,
)
_BEFORE_LABEL = re.compile(
    r"[\s|*#-]*+(?:(?:but|while|whereas|and) )?(?:(?:output|result) )?(?:(?:on|in|with|under|using|for|before|after) )?"
    r"[\s\0=(]*+(?:version )?",
    re.IGNORECASE,
)
"""All that may come before a version which labels a result, such as `but with `."""
_OPENING_COMMA = re.compile(rf"\b((?:On|In|With|Under) [\s\0=]*+(?:version )?v?{VERSION}), (?=it\b)")
"""A comma that ends no clause, as in `On 1.1, it works`."""
_RESULT_FOLLOWS = re.compile(
    r"\)? ?[:|]|,? (?:\w+ ){0,3}(?:print|return|give|gave|output|show|says|raise|get|got)", re.IGNORECASE
)
"""What comes after a version which labels a result: a colon, or a verb such as " prints"."""
_VERSUS = re.compile(r"[\s\0]*+vs [\s\0]*+")
_VERSUS_NEXT = re.compile(rf"{_VERSUS.pattern}v?\d")
_COMPARISON = re.compile(
    r" (?:vs\.?|versus|compared (?:to|with)) |(?<=\d) ?(?:->|\u2192) ?"
    r"|(?<=\d) \((?=v?\d[\w.]* (?:give|gave|print|return))"
)
"""Ways of comparing two versions, as in `1.1 compared to 1.2`. Each is rewritten as "vs"."""
_START_OF_CHANGE = re.compile(
    r"\bbetween [\s\0]*_ and [\s\0]*v?\d"
    r"|\b(?:up to|until) [\s\0]*_,? (?:\w+ ){0,2}(?:was|gave|printed|returned)",
    re.IGNORECASE,
)
"""Words around the last version before a change, which is written as an underscore: `between _ and 1.2`."""
LIKEWISE = re.compile(r"\b(?:also|too|as well|same|still|both|already)\b", re.IGNORECASE)
"""Words which say that another version behaves the same, such as `also`."""
_MOVED_TO = re.compile(r"\b(?:up(?:grad|dat)|mov|migrat|bump|switch|went)\w* (?:\S+ +){0,5}to[\s\0]++$", re.IGNORECASE)
"""The words before the new version of an upgrade, such as `upgraded to `."""
_NAME_BEFORE_VERSION = re.compile(
    r"\0[\s:=(,'\"<>~@-]*"
    # The word for "version" starts alike in most languages, or is in another script.
    r"(?:(?:[vw]er[sz]\w*|ver|release|is|was|of|nightly|gpu|cpu|from|equal|to|install\w*|[^\W\x00-\x7f]{1,12}+)"
    r"(?![a-z])[\s:\uff1a=(.]*)*$",
    re.IGNORECASE,
)
"""The package's name, and what may come between it and its version, as in "numpy version: "."""
_NAME_AFTER_VERSION = re.compile(r"\)? (?:version )?of +\0")
"""What follows the version in "1.2 of numpy"."""
_IN_A_LIST = re.compile(r"[\s,/&-]*+(?:and|or|to)?\s*")
"""What separates the versions of a list, such as `, and `."""
_OWNER = re.compile(r"([A-Za-z][\w-]*?)[ :=(>-]*(?:version[ :=]*)?$", re.IGNORECASE)
"""The word before a version, which may be another package's name, as in `scipy==`."""
_OTHER_NAMES = (WELL_KNOWN | NOT_DISTRIBUTIONS | {"py", "sklearn", "tf", "pytorch"}) - {
    "version",
    "versions",
    "release",
}
_INTRODUCED = re.compile(r"\b(?:version|release|in|on|with|since|using|to|from|under|of)\s$", re.IGNORECASE)
"""A word after which a number may be a version, such as `using `."""
_NEVER_A_QUANTITY = re.compile(r"\b(?:[Vv]ersion|[Rr]elease|[Ss]ince|On)\s$")
"""A word after which even a number like 1.2 is surely a version, such as `since `."""
_WORKS = re.compile(
    r"\b(?:work(?:s|ed|ing)?|fine|ok|quiet|pass(?:es|ed)|correct(?:ly)?|succeed\w*|used to|as expected)\b"
    r"|(?:n't|not) (?:happen|occur|do th|fail|crash|raise|warn|hang|present|affected|reproduc|an issue|the case)"
    r"|\b(?:gets|got) (?:it|this) right|\b(?:like|as(?: it (?:did|was))?) (?:in|on|with) +[\0v\d]|instantly|at once"
    r"|\b(?:no|without(?: any?)?) (?:error|issue|problem)|^(?:but )?not (?:for|in|on|with)\b"
    r"|which is what|disappear|goes away"
    r"|and (?:under|earlier|older)\b|fixed in(?= +(?:\0|v?\d))|(?:last|known) good|downgrad\w+ to",
    re.IGNORECASE,
)
_FAILS = re.compile(
    r"(?:n't|not|longer|stopped|never) (?:\w+ )?(?:work|pass|correct)|\bfails\b|\bbroken?\b|\bbreaks\b"
    r"|\b(?:first|known) bad\b",
    re.IGNORECASE,
)
_BEFORE_OLD_VERSION = re.compile(
    r"(?:(?:upgrad|updat|mov|migrat|regress|switch|went|go)\w* (?:\w+ ){0,2}from|prior to|before|<)"
    r" +(?:[a-z-]++ ?){0,2}$",
    re.IGNORECASE,
)
"""The words before the old version of an upgrade, such as `upgraded from `."""


_Claim = Literal["works", "fails", "old", "new", "compared"] | None
"""What a clause says of a version. `old` and `new` are the two ends of an upgrade."""


class Mention(NamedTuple):
    """One version number in the text, and what is said of it."""

    version: str
    works: bool
    is_named: bool
    """Whether the package's name stands next to it."""
    is_compared: bool
    """Whether it is one side of a comparison: "1.1 vs 1.2", or the label of a result."""


def normal_version(text: str) -> str | None:
    """The version in PEP 440's normal form, or None if the text is not one."""
    try:
        return str(Version(text.replace("+/", "+").replace(" ", "")))
    except InvalidVersion:
        return None


def versions_in(text: str) -> list[str]:
    return [version for token in _VERSION_TOKEN.findall(text) if (version := normal_version(token))]


def without_git_describe(text: str) -> str:
    """The text without `git describe` output, whose tag may be years older than the build.

    If the text has no other version, a recent tag is kept, and an old one is replaced by the commit's hash.
    """
    rest = _GIT_DESCRIBE.sub(" ", text)
    if _VERSION_TOKEN.search(rest):
        return rest
    return _GIT_DESCRIBE.sub(lambda found: found[1] if int(found[2]) < _COMMITS_IN_A_RELEASE else found[3], text)


def mentions_in(text: str, name: re.Pattern[str], *, in_prose: bool = False) -> Iterator[Mention]:
    """The versions that may be those of the package that `name` matches.

    With `in_prose`, a bare number needs words that show it to be a version.
    """
    if not re.search(r"\d\.\d", text):
        return
    text = re.sub(r"https?://\S+|\[(?:MSC|GCC|Clang).*", "", PYTHON_BUILD.sub("", text))
    text = re.sub(r"\b(\w+)/\1:", r"\1 ", text)  # a Docker image's name
    text = _OPENING_COMMA.sub(r"\1 ", name.sub(_NAME_MARK, without_git_describe(text)))
    text = _COMPARISON.sub(" vs ", text)
    for clause in _CLAUSE_BREAK.split(text):
        for part in _one_for_each_version(clause):
            yield from _in_clause(part, in_prose=in_prose)


def _one_for_each_version(clause: str) -> Iterator[str]:
    """Cuts "works in 1.1, broken in 1.2" in two, and leaves a list of versions whole."""
    start = 0
    for first, second in pairwise(_VERSION_TOKEN.finditer(clause)):
        gap = clause[first.end() : second.start()]
        cut = max(gap.rfind(","), gap.rfind(" now "))
        if cut >= 0 and not _IN_A_LIST.fullmatch(gap) and not _belongs_to_another(gap[-60:]):
            end = first.end() + cut
            yield clause[start:end]
            start = end + 1
    yield clause[start:]


def _in_clause(clause: str, *, in_prose: bool) -> Iterator[Mention]:
    """The versions in one clause, except those that follow another package's name."""
    is_named = is_others = False
    end = 0
    for token in _VERSION_TOKEN.finditer(clause):
        before, after = clause[max(end, token.start() - 60) : token.start()], clause[token.end() : token.end() + 40]
        # A version later in a list has the owner of the one before it.
        is_listed = bool(end and _IN_A_LIST.fullmatch(before))
        if not is_listed:
            is_named = bool(_NAME_BEFORE_VERSION.search(before) or _NAME_AFTER_VERSION.match(after))
            is_others = not is_named and _belongs_to_another(before)
        end = token.end()
        claim = _claim_about(clause, token, before, after)
        is_version = is_named or is_listed or not in_prose or _reads_as_version(token[0], before, after, claim)
        if is_version and not is_others and (version := normal_version(token[1])):
            yield Mention(version, claim in ("works", "old"), is_named, claim == "compared")


def _claim_about(clause: str, token: re.Match[str], before: str, after: str) -> _Claim:
    """What the clause says of the version `token`. `before` and `after` are the text right around it."""
    nearby = clause[max(0, token.start() - 90) : token.end() + 70]
    is_new = bool(_MOVED_TO.search(clause[max(0, token.start() - 80) : token.start()]))
    fails = bool(_FAILS.search(nearby))
    if _WORKS.search(nearby) and not fails and not (is_new and "used to" in nearby):
        return "works"
    if _BEFORE_OLD_VERSION.search(before.replace(_NAME_MARK, "")) or _START_OF_CHANGE.search(f"{before}_{after}"):
        return "old"
    if fails or is_new:
        return "fails" if fails else "new"
    if LIKEWISE.search(nearby):
        return None
    is_label = _BEFORE_LABEL.fullmatch(clause, 0, token.start()) and _RESULT_FOLLOWS.match(after)
    return "compared" if is_label or _VERSUS.fullmatch(before) or _VERSUS_NEXT.match(after) else None


def _reads_as_version(token: str, before: str, after: str, claim: _Claim) -> bool:
    """Whether a number in a sentence, with no name next to it, is a version."""
    is_introduced = bool(_INTRODUCED.search(before))
    if token.count(".") > 1:
        return is_introduced or claim is not None or token.startswith("v")
    if claim == "new" or (claim == "old" and after.startswith(" to ")) or _NEVER_A_QUANTITY.search(before):
        return True
    is_subject = not before.strip() and after.startswith((" was", " work", " is"))
    return (claim in ("works", "compared") and is_introduced) or (claim == "works" and is_subject)


def _belongs_to_another(before: str) -> bool:
    """Whether the text before a version ends in the name of another package or tool."""
    owner = _OWNER.search(before)
    word = canonicalize_name(owner[1]) if owner else ""
    return word in _OTHER_NAMES or ("-" in word and not word.endswith("-version"))

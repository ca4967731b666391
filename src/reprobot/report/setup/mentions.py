"""The version numbers in a line: whose they are, and whether they are said to work."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from reprobot.report.known import NOT_DISTRIBUTIONS, WELL_KNOWN

VERSION = (
    r"\d{1,4}(?:\.\d{1,4}){1,3}(?!\d)(?:[-._ ]?(?:rc|alpha|beta|dev|post)[-.]?\d{0,14}|[ab]\d{1,3}){0,2}"
    r"(?:\+/?[a-z\d]{1,40}(?:\.[a-z\d]{1,40}){0,4})?"
)
PYTHON_BUILD = re.compile(
    r"(?<![\w.])([23]\.\d+)\.\d+\S{0,8} ?"
    r"(?:\| ?(?:packaged|Anaconda|Continuum)|\((?:default|main|tags|v[\w.]+:)|\[(?:MSC|GCC|Clang)).*"
)
"""What `sys.version` holds."""

# Stands for the package's name. No report has the character, as control characters are removed first.
_NAME = " \0 "
_TOKEN = re.compile(rf"(?<![\w.])(?<![a-z]/)v?({VERSION})(?!\.\d)", re.IGNORECASE)
_DESCRIBED = re.compile(r"v?(\d{1,4}\.\d{1,4}\.\d{1,4})(?:-(?:rc|alpha|beta)\d+)?-(\d{1,9})-g([\da-f]{6,40})")
_COMMITS_IN_A_RELEASE = 500
_CLAUSE = re.compile(
    r"[.!?;] |,? \b(?=but\b|while\b|whereas\b|however\b|although\b)|, (?=(?:and|it|not|now|used to|fine|last|which)\b)"
    r"| and (?=(?:it )?(?:works|fails|breaks))|(?:\(|, )(?=work|v?\d[\w.]* (?:is|was|work|does|did))"
    r"|\((?=[^)]{0,80}\b(?:work|fine|ok\b|good|pass))",
    re.IGNORECASE,
)
_AFTER_NAME = re.compile(
    r"\0[\s:=(,'\"<>~@-]*"
    r"(?:(?:version|ver|release|is|was|of|nightly|gpu|cpu|from|equal|to|install\w*)\b[\s:=(.]*)*$",
    re.IGNORECASE,
)
_BEFORE_NAME = re.compile(r"\)? (?:version )?of +\0")
_IN_A_LIST = re.compile(r"[\s,/&-]*+(?:and|or|to)?\s*")
_OWNER = re.compile(r"([A-Za-z][\w-]*?)[ :=(>-]*(?:version[ :=]*)?$", re.IGNORECASE)
_OTHER_NAMES = (WELL_KNOWN | NOT_DISTRIBUTIONS | {"py", "sklearn", "tf", "pytorch"}) - {
    "version",
    "versions",
    "release",
}
_INTRODUCED = re.compile(r"\b(?:version|release|in|on|with|since|using|to|from|under|of)\s$", re.IGNORECASE)
_WORKS = re.compile(
    r"\b(?:work(?:s|ed|ing)?|fine|ok|quiet|pass(?:es|ed)|correct(?:ly)?|succeed\w*|used to|as expected)\b"
    r"|(?:n't|not) (?:happen|occur|do th|fail|crash|raise|present|affected|reproduc|an issue|the case)"
    r"|\bno (?:error|issue|problem)|^(?:but )?not (?:for|in|on|with)\b|which is what|disappear|goes away"
    r"|and (?:under|earlier|older)\b|fixed in(?= +(?:\0|v?\d))|(?:last|known) good|downgrad\w+ to",
    re.IGNORECASE,
)
_FAILS = re.compile(
    r"(?:n't|not|longer|stopped|never) (?:\w+ )?(?:work|pass|correct)|\bfails\b|\bbroken?\b|\bbreaks\b", re.IGNORECASE
)
_LEFT_BEHIND = re.compile(
    r"(?:(?:upgrad|updat|mov|migrat|regress|switch|went|go)\w* (?:\w+ ){0,2}from|prior to|before|<)"
    r" +(?:[a-z-]++ ?){0,2}$",
    re.IGNORECASE,
)


class Mention(NamedTuple):
    version: str
    works: bool
    is_named: bool
    """Whether the package's name stands next to it."""


def normal_version(text: str) -> str | None:
    try:
        return str(Version(text.replace("+/", "+").replace(" ", "")))
    except InvalidVersion:
        return None


def versions_in(text: str) -> list[str]:
    return [version for token in _TOKEN.findall(text) if (version := normal_version(token))]


def without_git_describe(text: str) -> str:
    """`git describe` names the last tag before a build, which may be years older, so it is a last resort."""
    rest = _DESCRIBED.sub(" ", text)
    if _TOKEN.search(rest):
        return rest
    return _DESCRIBED.sub(lambda found: found[1] if int(found[2]) < _COMMITS_IN_A_RELEASE else found[3], text)


def mentions_in(text: str, name: re.Pattern[str], *, in_prose: bool = False) -> Iterator[Mention]:
    """The versions that may be those of the package that `name` matches."""
    if not re.search(r"\d\.\d", text):
        return
    text = re.sub(r"https?://\S+|\[(?:MSC|GCC|Clang).*", "", PYTHON_BUILD.sub("", text))
    text = re.sub(r"\b(\w+)/\1:", r"\1 ", text)  # a Docker image's name
    for clause in _CLAUSE.split(name.sub(_NAME, without_git_describe(text))):
        yield from _in_clause(clause, in_prose=in_prose)


def _in_clause(clause: str, *, in_prose: bool) -> Iterator[Mention]:
    is_named = is_others = False
    end = 0
    for token in _TOKEN.finditer(clause):
        before, after = clause[max(end, token.start() - 60) : token.start()], clause[token.end() : token.end() + 20]
        # A version later in a list has the owner of the one before it.
        is_listed = bool(end and _IN_A_LIST.fullmatch(before))
        if not is_listed:
            is_named = bool(_AFTER_NAME.search(before) or _BEFORE_NAME.match(after))
            is_others = not is_named and _belongs_to_another(before)
        end = token.end()
        nearby = clause[max(0, token.start() - 90) : end + 70]
        works = bool(_WORKS.search(nearby)) and not _FAILS.search(nearby)
        is_version = is_named or is_listed or not in_prose or _reads_as_version(token[0], before, after, works=works)
        if is_version and not is_others and (version := normal_version(token[1])):
            yield Mention(version, works or bool(_LEFT_BEHIND.search(before.replace(_NAME, ""))), is_named)


def _reads_as_version(token: str, before: str, after: str, *, works: bool) -> bool:
    """Whether a number in a sentence, with no name next to it, is a version."""
    is_introduced = bool(_INTRODUCED.search(before))
    if token.count(".") > 1:
        return is_introduced or works or token.startswith("v")
    return works and (is_introduced or (not before.strip() and after.startswith((" was", " work", " is"))))


def _belongs_to_another(before: str) -> bool:
    owner = _OWNER.search(before)
    word = canonicalize_name(owner[1]) if owner else ""
    return word in _OTHER_NAMES or ("-" in word and not word.endswith("-version"))

"""Which versions of the package fail, and which work."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from reprobot.report.fields import Field, plain
from reprobot.report.known import IMPORTS, NOT_DISTRIBUTIONS, WELL_KNOWN
from reprobot.report.lines import is_sentence
from reprobot.report.piece import Piece
from reprobot.report.vocabulary import Vocabulary

VERSION = (
    r"\d{1,4}(?:\.\d{1,4}){1,3}(?!\d)(?:[-._ ]?(?:rc|alpha|beta|dev|post)[-.]?\d{0,14}|[ab]\d{1,3}){0,2}"
    r"(?:\+/?[a-z\d]{1,40}(?:\.[a-z\d]{1,40}){0,4})?"
)
_TOKEN = re.compile(rf"(?<![\w.])(?<![a-z]/)v?({VERSION})(?!\.\d)", re.IGNORECASE)
_DESCRIBED = re.compile(r"v?(\d+\.\d+\.\d+)(?:-(?:rc|alpha|beta)\d+)?-(\d+)-g([\da-f]{6,40})")
_PYTHON_BUILD = re.compile(
    r"\b[23]\.\d+\.\d+\S* ?(?:\| ?(?:packaged|Anaconda|Continuum)|\((?:default|main|tags|v[\w.]+:)|\[(?:MSC|GCC|Clang)).*|\[(?:MSC|GCC|Clang).*"
)
_OWNER = re.compile(r"([A-Za-z][\w-]*?)[ :=(>-]*(?:version[ :=]*)?$", re.IGNORECASE)
_CLAUSE = re.compile(
    r"[.!?;] |,? \b(?=but\b|while\b|whereas\b|however\b|although\b)|, (?=(?:and|it|not|now)\b)| and (?=(?:it )?(?:works|fails|breaks))|(?:\(|, )(?=work|v?\d[\w.]* (?:is|was|work|does|did))",
    re.IGNORECASE,
)
_WORKS = re.compile(
    r"\bwork(?:s|ed|ing)?\b|\bfine\b|\bok\b|\bquiet\b|\bpass(?:es|ed)\b|\bcorrect(?:ly)?\b|\bsucceed|\bused to\b|\bas expected|downgrad\w+ to"
    r"|(?:n't|not) (?:happen|occur|do th|fail|crash|raise|present|affected|reproduc|an issue|the case)|\bno (?:error|issue|problem)"
    r"|^(?:but )?not (?:for|in|on|with)\b|which is what|disappear|goes away|and (?:under|earlier|older)\b|fixed in(?= +(?:\0|v?\d))|(?:last|known) good",
    re.IGNORECASE,
)
_FAILS = re.compile(
    r"(?:n't|not|longer|stopped|never) (?:\w+ )?(?:work|pass|correct)|\bfails\b|\bbroken?\b|\bbreaks\b", re.IGNORECASE
)
_LEFT_BEHIND = re.compile(
    r"(?:(?:upgrad|updat|mov|migrat|regress|switch|went|go)\w* (?:\w+ ){0,2}from|prior to|before|<) (?:[a-z-]+ ?){0,2}$",
    re.IGNORECASE,
)
_INTRODUCED = re.compile(r"\b(?:version|release|in|on|with|since|using|to|from|under|of)\s$", re.IGNORECASE)
_LISTED = re.compile(r"\W*+(?:version\W*+)?v?\d", re.IGNORECASE)
_GENERIC_LABEL = re.compile(
    r"(?:(?:installed|package|library|affected|your|what|output of) )*versions?(?: info\w*| used)?\??"
)
_REVISION = re.compile(r"\b(?:(?=[\da-f]*[a-f])(?=[a-f]*\d)[\da-f]{7,40}|nightly|master|main|HEAD)\b")


class Versions(NamedTuple):
    failing: tuple[str, ...] = ()
    working: tuple[str, ...] = ()
    revision: str | None = None


class _Mention(NamedTuple):
    version: str
    works: bool
    is_named: bool


def normal_version(text: str) -> str | None:
    try:
        return str(Version(text.replace("+/", "+").replace(" ", "")))
    except InvalidVersion:
        return None


def versions_in(text: str) -> list[str]:
    return [version for token in _TOKEN.findall(text) if (version := normal_version(token))]


def find_versions(
    title: str, fields: Sequence[Field], pieces: Sequence[Piece], asked: Iterable[str], vocabulary: Vocabulary
) -> Versions:
    name = re.compile(rf"(?<![\w/.-]){vocabulary.pattern}(?![a-z_]|-[a-z])", re.IGNORECASE)
    answers = list(_answers(fields, name))
    answered = [mention for answer in answers for mention in _mentions(answer, name, vocabulary)]
    prose = [title, *(line for piece in pieces if piece.kind == "prose" for line in piece.text.split("\n"))]
    said = [mention for line in prose for mention in _mentions(plain(line), name, vocabulary, in_prose=True)]
    sources = (
        [each.version for each in answered if not each.works],
        list(_printed(pieces, name)),
        list(_unnamed(fields, name, vocabulary)),
        [each.version for each in said if each.is_named and not each.works],
        [
            version
            for each in asked
            if name.match(each) and "==" in each
            for version in versions_in(each.partition("==")[2])
        ],
        list(_in_output(pieces, vocabulary)),
        [each.version for each in said if not each.works and each.version.count(".") > 1],
    )
    failing = _most_precise(next((source for source in sources if source), []))
    working = [each.version for each in answered + said if each.works and each.version not in failing]
    if failing:
        major = Version(failing[0]).major
        working = [version for version in working if abs(Version(version).major - major) <= 1]
    revision = None if failing else next((found[0] for answer in answers if (found := _REVISION.search(answer))), None)
    return Versions(tuple(failing), tuple(dict.fromkeys(working[:20])), revision)


def _most_precise(versions: Sequence[str]) -> list[str]:
    """Without "2.16" where "2.16.1" is given too."""
    distinct = list(dict.fromkeys(versions))[:20]
    precise = (next((other for other in distinct if other.startswith(f"{each}.")), each) for each in distinct)
    return list(dict.fromkeys(precise))


def _answers(fields: Sequence[Field], name: re.Pattern[str]) -> Iterator[str]:
    """The values of fields that ask for the package's version, then of those that only name it."""
    rests = [(name.sub("", field.label, count=1), field) for field in fields if name.search(field.label)]
    asked = [
        field.value
        for rest, field in rests
        if re.fullmatch(r"(?:\w+ |'s)?[. _]*(?:version|ver)s?[\W_]*(?:in use|used|number|\(.*)?", rest)
    ]
    listed = [
        field.value
        for rest, field in rests
        if not rest and not field.is_heading and _LISTED.match(field.value) and not is_sentence(field.value)
    ]
    yield from asked if any(map(_TOKEN.search, (name.sub(" ", each) for each in asked))) else asked + listed


def _mentions(
    text: str, name: re.Pattern[str], vocabulary: Vocabulary, *, in_prose: bool = False
) -> Iterator[_Mention]:
    if not re.search(r"\d\.\d", text):
        return
    text = _PYTHON_BUILD.sub("", re.sub(r"https?://\S+", "", text))
    text = _without_git_describe(re.sub(r"\b(\w+)/\1:", r"\1 ", text))
    for clause in _CLAUSE.split(name.sub(" \0 ", text)):
        is_named = is_others = False
        end = 0
        for token in _TOKEN.finditer(clause):
            before, after = clause[max(end, token.start() - 60) : token.start()], clause[token.end() : token.end() + 20]
            nearby = clause[max(0, token.start() - 90) : token.end() + 70]
            works = bool(_WORKS.search(nearby)) and not _FAILS.search(nearby)
            is_list = bool(end and re.fullmatch(r"[\s,/&-]*+(?:and|or|to)?\s*", before))
            if not is_list:
                is_named = bool(
                    re.search(
                        r"\0[\s:=(,'\"<>~@-]*(?:(?:version|ver|release|is|was|of|nightly|gpu|cpu|from|equal|to|install\w*)\b[\s:=(.]*)*$",
                        before,
                        re.IGNORECASE,
                    )
                )
                is_others = not is_named and _belongs_to_another(before)
                is_named = is_named or bool(re.match(r"\)? (?:version )?of +\0", after))
            end = token.end()
            is_version = is_named or not in_prose or is_list or _reads_as_version(token[0], before, after, works=works)
            if is_version and not is_others and (version := normal_version(token[1])):
                yield _Mention(version, works or bool(_LEFT_BEHIND.search(before.replace(" \0 ", ""))), is_named)


def _reads_as_version(token: str, before: str, after: str, *, works: bool) -> bool:
    is_introduced = bool(_INTRODUCED.search(before))
    if token.count(".") > 1:
        return is_introduced or works or token.startswith("v")
    return works and (is_introduced or (not before.strip() and after.startswith((" was", " work", " is"))))


def _belongs_to_another(before: str) -> bool:
    owner = _OWNER.search(before)
    word = canonicalize_name(owner[1]) if owner else ""
    if word in ("version", "release"):
        return False
    return word in WELL_KNOWN or word in NOT_DISTRIBUTIONS or word in ("py", "sklearn", "tf", "pytorch") or "-" in word


def _without_git_describe(text: str) -> str:
    """`git describe` names the last tag before a build, which may be years older. It counts only if it is all there is."""
    rest = _DESCRIBED.sub(" ", text)
    if _TOKEN.search(rest):
        return rest
    return _DESCRIBED.sub(lambda found: found[1] if int(found[2][:9]) < 500 else found[3], text)


def _printed(pieces: Sequence[Piece], name: re.Pattern[str]) -> Iterator[str]:
    """What the reporter's own code printed as the version."""
    for index, piece in enumerate(pieces):
        for entry in piece.entries:
            if _asks_version(entry.source, name):
                yield from versions_in(_without_git_describe(entry.output[:200]))[:1]
        if piece.kind == "python" and not piece.entries:
            for line in piece.text.split("\n"):
                if _asks_version(line, name):
                    yield from versions_in(line.partition("#")[2][:200])[:1]
            if _asks_version(piece.text, name):
                yield from _version_lines(pieces[index + 1 : index + 3])
        if piece.kind == "shell" and _asks_version(piece.text, name):
            for following in pieces[index + 1 : index + 2]:
                yield from versions_in(_without_git_describe(following.text[:100]))[:1]


def _version_lines(pieces: Sequence[Piece]) -> Iterator[str]:
    for piece in pieces:
        first = piece.text.partition("\n")[0]
        if piece.kind == "output" and re.fullmatch(r"(?:[A-Za-z ]{0,30}:? )?\d+\.\d+\.\d\S*", first):
            yield from versions_in(first)


def _asks_version(source: str, name: re.Pattern[str]) -> bool:
    return any(
        name.fullmatch(IMPORTS.get(owner, f"import {owner}").split()[1])
        for owner in re.findall(r"(?<![\w-])([\w-]+)(?:\.__version__|\.version\.| --version)", source[:2000])
    )


def unnamed_answer(field: Field) -> list[str]:
    """The bare versions under a heading such as "SciPy/NumPy/Python version", without Python's."""
    lines = [line for line in field.value.split("\n") if re.match(r"[\W]*v?\d+\.\d", line)]
    versions = [version for line in lines for version in versions_in(_PYTHON_BUILD.sub("", line))]
    if "python" in field.label:
        return [version for version in versions if not re.match(r"3\.(?:[5-9]|\d\d)\b|2\.7\.\d\d", version)]
    return versions


def _unnamed(fields: Sequence[Field], name: re.Pattern[str], vocabulary: Vocabulary) -> Iterator[str]:
    for field in fields:
        if (_GENERIC_LABEL.fullmatch(field.label) and (field.is_heading or len(field.value) < 20)) or (
            "version" in field.label and name.search(field.label.replace("/", " "))
        ):
            yield from unnamed_answer(field)[:1]


def _in_output(pieces: Sequence[Piece], vocabulary: Vocabulary) -> Iterator[str]:
    """Versions in traceback paths and banners."""
    pattern = re.compile(rf"(?<![\w-]){vocabulary.pattern}(?:-| v?|==)({VERSION})", re.IGNORECASE)
    for piece in pieces:
        if piece.kind in ("output", "prose", "shell"):
            for found in pattern.finditer(piece.text):
                is_path = piece.text[found.end() : found.end() + 3] in ("-py", ".di", ".eg", "-cp")
                if (piece.kind != "prose" or is_path) and (version := normal_version(found[1])):
                    yield version
                    return

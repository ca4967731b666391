"""Which versions of the package fail, and which work."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from reprobot.report.known import module_behind
from reprobot.report.piece import Piece, lines_of
from reprobot.report.setup.fields import Field, plain_line
from reprobot.report.setup.mentions import (
    PYTHON_BUILD,
    VERSION,
    Mention,
    mentions_in,
    normal_version,
    versions_in,
    without_git_describe,
)
from reprobot.report.text.lines import is_sentence
from reprobot.report.vocabulary import Vocabulary

_STARTS_WITH_VERSION = re.compile(r"\W*+(?:version\W*+)?v?\d", re.IGNORECASE)
_GENERIC_LABEL = re.compile(
    r"(?:(?:installed|package|library|affected|your|what|output of) )*versions?(?: info\w*| used)?\??"
)
"""A label that asks for a version and names no package, such as `installed version`."""
_ON_A_VERSION = re.compile(r"\b(?:on|in|with|since) (?:\w+ )?v?\d+\.\d+\.\d|^(?:\w+ )?v?\d+\.\d+\.\d+:")
"""A comment that ties a result to a version, such as `fails on 1.2.0`."""
_BEGINS = re.compile(
    rf"\b(?:(?:since|as of|starting (?:with|in|from)) (?:\w+ )?v?({VERSION})|from (?:\w+ )?v?({VERSION}) on)",
    re.IGNORECASE,
)
"""Words that name the first version with the bug, such as `since 1.2`."""
_REVISION = re.compile(r"\b(?:(?=[\da-f]*[a-f])(?=[a-f]*\d)[\da-f]{7,40}|nightly|master|main|HEAD)\b")


class NamedVersions(NamedTuple):
    """What the report says about the package's versions."""

    failing: tuple[str, ...] = ()
    working: tuple[str, ...] = ()
    revision: str | None = None
    name: re.Pattern[str] = re.compile("(?!)")
    """A pattern for the package's name, which tells its versions from those of other packages."""
    is_doubtful: bool = False
    """Whether the failing versions may be another package's."""


def find_versions(
    title: str,
    fields: Sequence[Field],
    pieces: Sequence[Piece],
    stated_requirements: Iterable[str],
    vocabulary: Vocabulary,
) -> NamedVersions:
    """The failing versions, from the most reliable source that has any, and the versions that are said to work."""
    name = re.compile(rf"(?<![a-z\d_/.-]){vocabulary.pattern}(?![a-z_]|-[a-z])", re.IGNORECASE)
    answers = list(_answers(fields, name))
    answered = _with_older_working([mention for answer in answers for mention in mentions_in(answer, name)])
    prose = [title, *lines_of(piece for piece in pieces if piece.kind == "prose")]
    comments = [comment for piece in pieces for comment in piece.comments if _ON_A_VERSION.search(comment)]
    said = _with_older_working(
        [mention for line in prose for mention in mentions_in(plain_line(line), name, in_prose=True)]
        + [each._replace(is_compared=True) for line in comments for each in mentions_in(line, name, in_prose=True)]
    )
    sessions = (version for piece in pieces for version in printed_in_session(piece, name))
    printed = _with_older_working(
        [Mention(version, works=False, is_named=True, is_compared=True) for version in sessions]
    )
    # Most reliable first. The first four are answers and printed versions, and the last two are bare numbers in prose.
    sources = (
        [each.version for each in answered if not each.works],
        [each.version for each in printed if not each.works],
        list(_printed(pieces, name)),
        list(_in_version_fields(fields, name)),
        [each.version for each in said if each.is_named and not each.works],
        [
            version
            for each in stated_requirements
            if name.match(each) and "==" in each
            for version in versions_in(each.partition("==")[2])
        ],
        list(_in_output(pieces, vocabulary)),
        [each.version for each in said if not each.works and each.version.count(".") > 1],
        [each.version for each in said if not each.works],
    )
    failing = _most_precise(next((source for source in sources if source), []))
    if failing and not any(sources[:4]):
        failing += _later_in_prose(said, failing)
    is_doubtful = bool(failing) and (not any(sources[:-2]) or _are_far_apart(failing))
    before = _before_it_began(prose, failing)
    failing = [version for version in failing if version not in before]
    working = [*before, *_working([*answered, *printed, *said], failing)]
    revision = None if failing else next((found[0] for answer in answers if (found := _REVISION.search(answer))), None)
    return NamedVersions(tuple(failing), tuple(dict.fromkeys(working[:20])), revision, name, is_doubtful)


def _later_in_prose(said: Sequence[Mention], failing: Sequence[str]) -> list[str]:
    """Up to two newer versions that the prose gives without the package's name, and that may fail too.

    Prose often names the package only once, and perhaps beside a version that works.
    """
    newest = max(map(Version, failing))
    bare = (each.version for each in said if not each.works and each.version.count(".") > 1)
    return [each for each in dict.fromkeys(bare) if Version(each) > newest and Version(each).major == newest.major][:2]


def _are_far_apart(versions: Sequence[str]) -> bool:
    """Whether the major versions differ by more than one, which suggests that they belong to several packages."""
    majors = [Version(version).major for version in versions]
    return max(majors) - min(majors) > 1


def _before_it_began(prose: Sequence[str], listed: Sequence[str]) -> list[str]:
    """The `listed` versions that are older than the one with which the bug is said to begin, as in "since 1.2"."""
    starts = (found[1] or found[2] for line in prose for found in _BEGINS.finditer(line[:2000]))
    start = next((Version(version) for text in starts if (version := normal_version(text)) in listed and version), None)
    return [version for version in listed if start and Version(version) < start]


def _working(mentions: Sequence[Mention], failing: Sequence[str]) -> list[str]:
    """The versions near the failing one that are said to work, or that are older and compared with it."""
    if not failing:
        return [each.version for each in mentions if each.works]
    reported = Version(failing[0])
    return [
        each.version
        for each in mentions
        if each.version not in failing and abs(Version(each.version).major - reported.major) <= 1
        if each.works
        or (each.is_compared and Version(each.version).release < reported.release[: each.version.count(".") + 1])
    ]


def _with_older_working(mentions: Sequence[Mention]) -> list[Mention]:
    """The mentions, with the older of the compared versions marked as working, unless the newest is said to work."""
    working = {each.version for each in mentions if each.works}
    compared = {each.version for each in mentions if each.is_compared}
    newest = max(compared, key=Version, default="")
    older = set() if newest in working else {each for each in compared if not f"{newest}.".startswith(f"{each}.")}
    return [each._replace(works=True) if each.version in older else each for each in mentions]


def _most_precise(versions: Sequence[str]) -> list[str]:
    """The distinct versions, without "2.16" where "2.16.1" is given too."""
    distinct = list(dict.fromkeys(versions))[:20]
    precise = (next((other for other in distinct if other.startswith(f"{each}.")), each) for each in distinct)
    return list(dict.fromkeys(precise))


def _answers(fields: Sequence[Field], name: re.Pattern[str]) -> Iterator[str]:
    """The values of fields that ask for the package's version, then of those that only name it."""
    rests = [(name.sub("", field.label, count=1), field) for field in fields if name.search(field.label)]
    labelled = [
        field.value
        for rest, field in rests
        if re.fullmatch(r"(?:\w+ |'s)?[. _]*(?:version|ver)s?[\W_]*(?:in use|used|number|\(.*)?", rest)
    ]
    listed = [
        field.value
        for rest, field in rests
        if not rest
        and not field.is_heading
        and _STARTS_WITH_VERSION.match(field.value)
        and not is_sentence(field.value)
    ]
    yield from labelled if any(map(versions_in, (name.sub(" ", each) for each in labelled))) else labelled + listed


def _printed(pieces: Sequence[Piece], name: re.Pattern[str]) -> Iterator[str]:
    """The versions that the reporter's script or command printed, as for `print(np.__version__)`."""
    for index, piece in enumerate(pieces):
        if piece.kind == "prose":
            lines = (line.partition("__version__") for line in piece.lines if _asks_version(line, name))
            yield from (version for _, _, rest in lines for version in versions_in(rest[:15]))
        if piece.kind == "python" and not piece.prompts:
            for line in piece.lines:
                if _asks_version(line, name):
                    yield from versions_in(line.partition("#")[2][:200])[:1]
            if _asks_version(piece.text, name):
                yield from _version_lines(pieces[index + 1 : index + 3])
        if piece.kind == "shell" and _asks_version(piece.text, name):
            for following in pieces[index + 1 : index + 2]:
                yield from versions_in(without_git_describe(following.text[:100]))[:1]


def printed_in_session(piece: Piece, name: re.Pattern[str]) -> list[str]:
    """The versions that a session printed in answer to a prompt such as `np.__version__`."""
    answers = (prompt.output[:200] for prompt in piece.prompts if _asks_version(prompt.source, name))
    return [version for answer in answers for version in versions_in(without_git_describe(answer))[:1]]


def _version_lines(pieces: Sequence[Piece]) -> Iterator[str]:
    """The versions on the first line of each piece of output, if that line holds little else."""
    for piece in pieces:
        first = piece.text.partition("\n")[0]
        if piece.kind == "output" and re.fullmatch(r"(?:[A-Za-z ]{0,30}:? )?\d+\.\d+\.\d\S*", first):
            yield from versions_in(first)


def _asks_version(source: str, name: re.Pattern[str]) -> bool:
    """Whether the code or command reads the version of the package that `name` matches."""
    return "version" in source and any(
        name.fullmatch(module_behind(owner))
        for owner in re.findall(r"(?<![\w-])([\w-]+)(?:\.__version__|\.version\.| --version)", source[:2000])
    )


def bare_versions(field: Field) -> list[str]:
    """The bare versions under a heading such as "SciPy/NumPy/Python version", without Python's."""
    lines = [line for line in field.value.split("\n") if re.match(r"[\W]*v?\d+\.\d", line)]
    versions = [version for line in lines for version in versions_in(PYTHON_BUILD.sub("", line))]
    if "python" in field.label:
        return [version for version in versions if not re.match(r"3\.(?:[5-9]|\d\d)\b|2\.7\.\d\d", version)]
    return versions


def _in_version_fields(fields: Sequence[Field], name: re.Pattern[str]) -> Iterator[str]:
    """The first bare version in each field such as "Version" or "SciPy/NumPy/Python version"."""
    for field in fields:
        if (_GENERIC_LABEL.fullmatch(field.label) and (field.is_heading or len(field.value) < 20)) or (
            "version" in field.label and name.search(field.label.replace("/", " "))
        ):
            yield from bare_versions(field)[:1]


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

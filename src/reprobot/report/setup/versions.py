"""Which versions of the package fail, and which work."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from reprobot.report.known import IMPORTS
from reprobot.report.piece import Piece
from reprobot.report.setup.fields import Field, plain
from reprobot.report.setup.mentions import (
    PYTHON_BUILD,
    VERSION,
    mentions_in,
    normal_version,
    versions_in,
    without_git_describe,
)
from reprobot.report.text.lines import is_sentence
from reprobot.report.vocabulary import Vocabulary

_LISTED = re.compile(r"\W*+(?:version\W*+)?v?\d", re.IGNORECASE)
_GENERIC_LABEL = re.compile(
    r"(?:(?:installed|package|library|affected|your|what|output of) )*versions?(?: info\w*| used)?\??"
)
_REVISION = re.compile(r"\b(?:(?=[\da-f]*[a-f])(?=[a-f]*\d)[\da-f]{7,40}|nightly|master|main|HEAD)\b")


class Versions(NamedTuple):
    failing: tuple[str, ...] = ()
    working: tuple[str, ...] = ()
    revision: str | None = None


def find_versions(
    title: str, fields: Sequence[Field], pieces: Sequence[Piece], asked: Iterable[str], vocabulary: Vocabulary
) -> Versions:
    name = re.compile(rf"(?<![\w/.-]){vocabulary.pattern}(?![a-z_]|-[a-z])", re.IGNORECASE)
    answers = list(_answers(fields, name))
    answered = [mention for answer in answers for mention in mentions_in(answer, name)]
    prose = [title, *(line for piece in pieces if piece.kind == "prose" for line in piece.text.split("\n"))]
    said = [mention for line in prose for mention in mentions_in(plain(line), name, in_prose=True)]
    sources = (
        [each.version for each in answered if not each.works],
        list(_printed(pieces, name)),
        list(_unnamed(fields, name)),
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
    yield from asked if any(map(versions_in, (name.sub(" ", each) for each in asked))) else asked + listed


def _printed(pieces: Sequence[Piece], name: re.Pattern[str]) -> Iterator[str]:
    """What the reporter's own code printed as the version."""
    for index, piece in enumerate(pieces):
        for entry in piece.entries:
            if _asks_version(entry.source, name):
                yield from versions_in(without_git_describe(entry.output[:200]))[:1]
        if piece.kind == "python" and not piece.entries:
            for line in piece.text.split("\n"):
                if _asks_version(line, name):
                    yield from versions_in(line.partition("#")[2][:200])[:1]
            if _asks_version(piece.text, name):
                yield from _version_lines(pieces[index + 1 : index + 3])
        if piece.kind == "shell" and _asks_version(piece.text, name):
            for following in pieces[index + 1 : index + 2]:
                yield from versions_in(without_git_describe(following.text[:100]))[:1]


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
    versions = [version for line in lines for version in versions_in(PYTHON_BUILD.sub("", line))]
    if "python" in field.label:
        return [version for version in versions if not re.match(r"3\.(?:[5-9]|\d\d)\b|2\.7\.\d\d", version)]
    return versions


def _unnamed(fields: Sequence[Field], name: re.Pattern[str]) -> Iterator[str]:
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

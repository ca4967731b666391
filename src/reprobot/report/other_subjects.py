"""Recognises a report that is not about a Python script, but about a build, a phone app or another language."""

import re
from collections.abc import Sequence

from reprobot.report.model import Obstacle
from reprobot.report.piece import Piece, lines_of
from reprobot.report.setup.fields import Field
from reprobot.report.text.languages import foreign_language

_PHONE = re.compile(r"\b(?:(android)|ios)\b", re.IGNORECASE)
_BUILD_WORD = re.compile(r"\b(?:build|compil|install|link)", re.IGNORECASE)
_BUILD_LINE = re.compile(
    # A build tool's command
    r"^\W{0,3}(?:bazel(?:isk)? (?:build|test)|cmake |\./configure|\./gradlew |python3? setup\.py build)"
    # What a compiler, a linker or a build tool says when it fails
    r"|\.(?:c|cc|cpp|cu|h|hpp)(?::\d+){1,2}: (?:fatal )?error|: error C\d{4}|undefined reference to|/BUILD:\d+"
    r"|CMake Error|Failed (?:building wheel|to build)|Build did NOT complete"
)


def other_subject(title: str, fields: Sequence[Field], pieces: Sequence[Piece]) -> Obstacle | None:
    """The obstacle that says what else the report is about, if anything. It applies only if no script is found."""
    is_filed_as_build = any("type" in field.label and _BUILD_WORD.match(field.value) for field in fields)
    has_build_line = any(_BUILD_LINE.search(line[:1000]) for line in lines_of(pieces))
    language = foreign_language(pieces)
    # A program in another language has to be built too, so beside one a build command is not the subject.
    if (has_build_line and not language) or (is_filed_as_build and _BUILD_WORD.search(title)):
        return Obstacle("build")
    if phone := _PHONE.search(title):
        return Obstacle("platform", ("Android" if phone[1] else "iOS",))
    return Obstacle("language", (language,)) if language else None

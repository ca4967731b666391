"""Sets aside the errors that a report shows only for contrast: "integers are rightly refused, but floats are not"."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from reprobot.report.captions import last_clause, stance_on_versions
from reprobot.report.piece import Piece, Prompt
from reprobot.report.setup.versions import NamedVersions
from reprobot.report.symptom.values import MARKED_WRONG
from reprobot.report.syntax import parse

_RAISED = re.compile(r"Traceback \(most|^[\w.]+(?:Error|Exception)\b", re.MULTILINE)
"""The start of a traceback or of an exception's line, such as `ValueError: x`."""
_CLASS = re.compile(r"\b[A-Z]\w{0,60}(?:Error|Exception)\b")
_MENTIONS_ERROR = re.compile(r"rais|throw|reject|refus|error|exception|fail|complain", re.IGNORECASE)
_APPROVAL = re.compile(
    r"\b(?:correctly|rightly|properly|as (?:expected|intended|documented|\w+ (?:should|ought))"
    r"|for (?:comparison|contrast)|used to (?:raise|throw|get|give)"
    r"|(?:helpful|sensible|proper|expected) (?:\w+ )?error)"
    r"|\((?:ok|good|correct|expected)\)|, (?:ok|good|correct|fine)\W*$",
    re.IGNORECASE,
)
"""Words that call a behaviour right, such as `correctly` or `as expected`."""
_DOUBT = re.compile(r"n't|\b(?:not|no|never|fails to|instead|works?|worked)\b|\bshould \w", re.IGNORECASE)
"""Words that cancel such approval, as in `does not raise as expected`."""
_ERROR_IS_MISSING = re.compile(
    r"silent|(?:n't|not|no longer|should|fails to) (?:raise|throw|reject|validat|check|error)|\baccept(?:s|ed)\b"
    r"|\b(?:no|missing|without) (?:an? )?(?:\w*error|exception|check|validation)",
    re.IGNORECASE,
)
"""A title that complains of a missing error, such as `silently accepts floats`."""
_STARTS_WITH_VERSION = re.compile(r"\W*+(?:(?:on|in|with|under) )?(?:[\w-]+[ =]+)?v?\d+\.\d", re.IGNORECASE)
"""A clause that starts with a version, such as `On numpy 1.2`."""
_REPAIR = "left out the lines that are meant to raise"


def without_contrast(title: str, pieces: Sequence[Piece], versions: NamedVersions) -> tuple[list[Piece], str]:
    """The pieces with errors shown for contrast removed or marked as asides, and the first such error's class.

    The buggy case should raise that class too.
    """
    last = next((piece for piece in reversed(pieces) if piece.kind == "python"), None)
    is_about_missing_error = bool(_ERROR_IS_MISSING.search(title) and last and _ends_in_value(last.prompts))
    kept: list[Piece] = []
    for index, piece in enumerate(pieces):
        if piece.prompts and piece.kind != "shell":
            kept.append(_session_without_contrast(piece, versions, is_about_missing_error=is_about_missing_error))
        elif piece.kind == "python":
            kept.append(_script_without_contrast(piece))
        elif piece.kind == "output" and _RAISED.search(piece.text):
            follows_aside = index > 0 and kept[-1].role == "aside" and kept[-1].kind == "python" and not piece.caption
            is_contrast = (
                follows_aside or _calls_error_right(piece.caption) or _is_on_working_version(piece.caption, versions)
            )
            kept.append(replace(piece, role="aside") if is_contrast else piece)
        else:
            kept.append(piece)
    if all(piece.role == "aside" for piece in kept if piece.kind == "python"):
        # The only code there is cannot be the contrast.
        return list(pieces), ""
    classes = (_CLASS.findall(before.text) for before, after in zip(pieces, kept, strict=True) if before != after)
    return kept, next(filter(None, classes), [""])[-1]


def _calls_error_right(words: str) -> bool:
    """Whether the last clause calls an error correct, as "this rightly raises" does."""
    clause = last_clause(words)
    return bool(_MENTIONS_ERROR.search(clause) and _APPROVAL.search(clause)) and not _DOUBT.search(clause)


def _is_on_working_version(caption: str, versions: NamedVersions) -> bool:
    """Whether the caption's last clause starts with a version that does not have the bug."""
    clause = last_clause(caption)
    return bool(_STARTS_WITH_VERSION.match(clause)) and stance_on_versions(clause, versions) < 0


def _ends_in_value(prompts: Sequence[Prompt]) -> bool:
    """Whether the last thing that the session printed is a value, and not an error."""
    answers = [prompt.output for prompt in prompts if prompt.has_result]
    return bool(answers) and not _RAISED.search(answers[-1])


def _session_without_contrast(piece: Piece, versions: NamedVersions, *, is_about_missing_error: bool) -> Piece:
    """A session's code or output without the prompts that raise for contrast, which would end a script early."""
    last = piece.prompts[-1]
    if _RAISED.search(last.output):
        is_contrast = (
            is_about_missing_error
            or _calls_error_right(piece.caption)
            or _is_on_working_version(piece.caption, versions)
        )
    else:
        is_contrast = is_about_missing_error or bool(MARKED_WRONG.search(last.source.partition("#")[2]))
    prompts = tuple(
        prompt
        for prompt in piece.prompts
        if not (
            _RAISED.search(prompt.output)
            and (is_contrast or _calls_error_right("raises " + prompt.source.partition("#")[2]))
        )
    )
    if prompts == piece.prompts:
        return piece
    role = piece.role if piece.prompts[-1] in prompts or _ends_in_value(prompts) else "aside"
    text = "\n".join(prompt.source if piece.kind == "python" else prompt.output for prompt in prompts)
    return replace(piece, text=text, prompts=prompts, role=role, repairs=(*piece.repairs, _REPAIR))


def _script_without_contrast(piece: Piece) -> Piece:
    """The script without the lines that are meant to raise, or as an aside if its caption calls its error right."""
    if _calls_error_right(piece.caption):
        return replace(piece, role="aside")
    lines = [line for line in piece.lines if not _is_meant_to_raise(line)]
    if lines == piece.lines:
        return piece
    return replace(piece, text="\n".join(lines), repairs=(*piece.repairs, _REPAIR))


def _is_meant_to_raise(line: str) -> bool:
    """Whether the line is a top-level statement with a comment such as `# raises, as expected`."""
    source, _, comment = line.partition("#")
    return source[:1].isalpha() and _calls_error_right(comment) and parse(source) is not None

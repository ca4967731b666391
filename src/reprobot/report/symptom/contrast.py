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
_CLASS = re.compile(r"\b[A-Z]\w{0,60}(?:Error|Exception)\b")
_REFUSAL = re.compile(r"rais|throw|reject|refus|error|exception|fail|complain", re.IGNORECASE)
_APPROVAL = re.compile(
    r"\b(?:correctly|rightly|properly|as (?:expected|intended|documented|\w+ (?:should|ought))"
    r"|for (?:comparison|contrast)|used to (?:raise|throw|get|give)"
    r"|(?:helpful|sensible|proper|expected) (?:\w+ )?error)"
    r"|\((?:ok|good|correct|expected)\)|, (?:ok|good|correct|fine)\W*$",
    re.IGNORECASE,
)
_DOUBT = re.compile(r"n't|\b(?:not|no|never|fails to|instead|works?|worked)\b|\bshould \w", re.IGNORECASE)
_NO_ERROR = re.compile(
    r"silent|(?:n't|not|no longer|should|fails to) (?:raise|throw|reject|validat|check|error)|\baccept(?:s|ed)\b"
    r"|\b(?:no|missing|without) (?:an? )?(?:\w*error|exception|check|validation)",
    re.IGNORECASE,
)
_ON_A_VERSION = re.compile(r"\W*+(?:(?:on|in|with|under) )?(?:[\w-]+[ =]+)?v?\d+\.\d", re.IGNORECASE)
_REPAIR = "left out the lines that are meant to raise"


def without_contrast(title: str, pieces: Sequence[Piece], versions: NamedVersions) -> tuple[list[Piece], str]:
    """The pieces with those errors set aside, and the class of the first, which the faulty case should raise too."""
    last = next((piece for piece in reversed(pieces) if piece.kind == "python"), None)
    lacks_error = bool(_NO_ERROR.search(title) and last and _ends_in_answer(last.prompts))
    kept: list[Piece] = []
    for index, piece in enumerate(pieces):
        if piece.prompts and piece.kind != "shell":
            kept.append(_session(piece, versions, lacks_error=lacks_error))
        elif piece.kind == "python":
            kept.append(_script(piece))
        elif piece.kind == "output" and _RAISED.search(piece.text):
            follows_aside = index > 0 and kept[-1].role == "aside" and kept[-1].kind == "python" and not piece.caption
            is_contrast = follows_aside or _is_approved(piece.caption) or _is_of_old_version(piece.caption, versions)
            kept.append(replace(piece, role="aside") if is_contrast else piece)
        else:
            kept.append(piece)
    if all(piece.role == "aside" for piece in kept if piece.kind == "python"):
        # The only code there is cannot be the contrast.
        return list(pieces), ""
    classes = (_CLASS.findall(before.text) for before, after in zip(pieces, kept, strict=True) if before != after)
    return kept, next(filter(None, classes), [""])[-1]


def _is_approved(words: str) -> bool:
    clause = last_clause(words)
    return bool(_REFUSAL.search(clause) and _APPROVAL.search(clause)) and not _DOUBT.search(clause)


def _is_of_old_version(caption: str, versions: NamedVersions) -> bool:
    clause = last_clause(caption)
    return bool(_ON_A_VERSION.match(clause)) and stance_on_versions(clause, versions) < 0


def _ends_in_answer(prompts: Sequence[Prompt]) -> bool:
    answers = [prompt.output for prompt in prompts if prompt.is_answered]
    return bool(answers) and not _RAISED.search(answers[-1])


def _session(piece: Piece, versions: NamedVersions, *, lacks_error: bool) -> Piece:
    """A session's code or output without the errors that are there for contrast, and would stop a script short."""
    last = piece.prompts[-1]
    if _RAISED.search(last.output):
        is_contrast = lacks_error or _is_approved(piece.caption) or _is_of_old_version(piece.caption, versions)
    else:
        is_contrast = lacks_error or bool(MARKED_WRONG.search(last.source.partition("#")[2]))
    prompts = tuple(
        prompt
        for prompt in piece.prompts
        if not (
            _RAISED.search(prompt.output) and (is_contrast or _is_approved("raises " + prompt.source.partition("#")[2]))
        )
    )
    if prompts == piece.prompts:
        return piece
    role = piece.role if piece.prompts[-1] in prompts or _ends_in_answer(prompts) else "aside"
    text = "\n".join(prompt.source if piece.kind == "python" else prompt.output for prompt in prompts)
    return replace(piece, text=text, prompts=prompts, role=role, repairs=(*piece.repairs, _REPAIR))


def _script(piece: Piece) -> Piece:
    if _is_approved(piece.caption):
        return replace(piece, role="aside")
    lines = [line for line in piece.lines if not _is_meant_to_raise(line)]
    if lines == piece.lines:
        return piece
    return replace(piece, text="\n".join(lines), repairs=(*piece.repairs, _REPAIR))


def _is_meant_to_raise(line: str) -> bool:
    source, _, comment = line.partition("#")
    return source[:1].isalpha() and _is_approved(comment) and parse(source) is not None

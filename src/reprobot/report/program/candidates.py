"""Finds the candidates for the reproducer, and puts the likeliest first."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from reprobot.report.captions import stance_on_code
from reprobot.report.context import Context
from reprobot.report.model import Program
from reprobot.report.piece import Piece
from reprobot.report.program.assemble import Outline, Script, assemble
from reprobot.report.program.commands import ShellCommand, commands_of
from reprobot.report.program.outlines import outline_for_commands, outline_for_snippet
from reprobot.report.program.plausible import could_show_the_bug, is_command_alone, is_quoted
from reprobot.report.program.snippets import Snippet, make_snippet
from reprobot.report.symptom.exceptions import QuotedException

MAX_PROGRAMS = 4

_MAX_PIECES = 24
_MAX_ASSEMBLED = 500_000
_INLINE_CALL = re.compile(r"`((?:import [\w. ]+; ?)?[A-Za-z_][\w.]*+\((?!\w+=)(?=[^`\n]*[\d\"'\[])[^`\n]{1,200}\))`")
_WEIGHT_OF_STANCE = {1: 1, 0: 0, -1: -4}


class Candidate(NamedTuple):
    program: Program
    score: float
    indexes: tuple[int, ...]
    """The pieces that it is made of. The last is the one that should show the bug."""
    has_imports: bool


def find_candidates(pieces: Sequence[Piece], raised: Sequence[QuotedException], context: Context) -> list[Candidate]:
    snippets = [make_snippet(pieces[index], index) for index in _likeliest(pieces, "python")]
    snippets = [each for each in snippets if each.code and not is_quoted(each)]
    imports = {name: statement for each in reversed(snippets) for name, statement in each.imports.items()}
    context = replace(context, imports=imports)
    candidates: list[Candidate] = []
    budget = _MAX_ASSEMBLED
    for index, outline in _outlines(pieces, snippets, context):
        used = [snippet for step in outline.steps if isinstance(step, Script) for snippet in step.snippets]
        # Many variants of one huge script would each cost as much as the whole report.
        budget -= sum(len(snippet.code) for snippet in used)
        if candidates and budget < 0:
            break
        program = assemble(outline, context)
        if pieces[index].kind == "shell":
            program = replace(program, repairs=(*program.repairs, *pieces[index].repairs))
        if could_show_the_bug(program, used, pieces, context) if used else not is_command_alone(program, pieces[index]):
            indexes = (*(snippet.index for snippet in used if snippet.index != index), index)
            has_imports = any(snippet.modules for snippet in used) or pieces[index].kind == "shell"
            score = _score(indexes, pieces, raised, context) + 2 * has_imports
            score -= 6 * bool(program.obstacles and not used)
            candidates.append(Candidate(program, score, indexes, has_imports))
    return _ranked(candidates, pieces, context) or list(_inline_candidates(pieces, context))[:MAX_PROGRAMS]


def _inline_candidates(pieces: Sequence[Piece], context: Context) -> Iterator[Candidate]:
    """A call quoted in a sentence may be all there is. It counts if it is whole and the failure is named."""
    symptom = context.symptom
    if symptom is None or not (symptom.exception or symptom.kind in ("hang", "crash")):
        return
    prose = [index for index, piece in enumerate(pieces) if piece.kind == "prose" and piece.role in ("other", "actual")]
    calls = ((index, call) for index in prose for call in _INLINE_CALL.findall(pieces[index].text))
    for index, call in islice(calls, _MAX_PIECES):
        snippet = make_snippet(Piece("python", call), index)
        program = assemble(Outline((Script((snippet,)),)), context)
        if not program.obstacles and could_show_the_bug(program, [snippet], pieces, context):
            yield Candidate(program, 0, (index,), has_imports=False)


def _likeliest(pieces: Sequence[Piece], kind: str) -> list[int]:
    """The pieces of that kind, or the most promising of them, so that the work stays in step with the size."""
    indexes = [index for index, piece in enumerate(pieces) if piece.kind == kind]
    indexes.sort(key=lambda index: (pieces[index].role != "reproduce", not pieces[index].fenced))
    return sorted(indexes[:_MAX_PIECES])


def _outlines(pieces: Sequence[Piece], snippets: Sequence[Snippet], context: Context) -> Iterator[tuple[int, Outline]]:
    earlier: list[ShellCommand] = []
    for index in _likeliest(pieces, "shell"):
        commands = commands_of(pieces[index], context.vocabulary)
        if outline := outline_for_commands([*earlier, *commands], index, snippets):
            yield index, outline
        earlier += [
            command
            for command in commands
            if command.kind == "helper" and re.match(r"mkdir|touch|export|.* >", command.text)
        ]
    for snippet in snippets:
        if outline := outline_for_snippet(snippet, snippets):
            yield snippet.index, outline


def _score(
    indexes: Sequence[int], pieces: Sequence[Piece], raised: Sequence[QuotedException], context: Context
) -> float:
    score = 3.0 * any(pieces[index].role == "reproduce" for index in indexes)
    *earlier, last = indexes
    if pieces[last].kind == "shell":
        # A command adds to the script that it runs.
        score += 0.25 + max((_evidence(index, pieces, raised, context) for index in earlier), default=0)
    return score + _evidence(last, pieces, raised, context)


def _evidence(index: int, pieces: Sequence[Piece], raised: Sequence[QuotedException], context: Context) -> float:
    """How strongly the report ties this piece to the failure."""
    piece = pieces[index]
    score = (
        0.5 * piece.fenced - 3 * (piece.role == "expected") + _WEIGHT_OF_STANCE[stance_on_code(piece, context.versions)]
    )
    for first in raised[:1]:
        score += 3 * any(line in piece.text for line in first.lines)
        is_next = first.index == index + 1 or (first.index == index + 2 and pieces[index + 1].kind == "prose")
        score += 2 * (is_next or first.index == index)
    return score


def _ranked(candidates: Sequence[Candidate], pieces: Sequence[Piece], context: Context) -> list[Candidate]:
    scored = [each._replace(score=_score_as_continuation(each, candidates, pieces, context)) for each in candidates]
    scored.sort(key=lambda each: (-each.score, each.indexes[-1]))
    if not scored:
        return []
    best = scored[0]
    if best.program.obstacles:
        # Running only the setup of a broken reproducer would pass for a clean run.
        scored = [each for each in scored if each.program.obstacles or _stands_in_for(each, best)]
    scored.sort(key=lambda each: bool(each.program.obstacles))
    distinct: dict[tuple[str, ...], Candidate] = {}
    for each in scored:
        distinct.setdefault(tuple(step.code for step in each.program.steps), each)
    return list(distinct.values())[:MAX_PROGRAMS]


def _stands_in_for(candidate: Candidate, best: Candidate) -> bool:
    return candidate.has_imports and candidate.score >= 2 and not set(candidate.indexes) < set(best.indexes)


def _score_as_continuation(
    candidate: Candidate, candidates: Sequence[Candidate], pieces: Sequence[Piece], context: Context
) -> float:
    """A program that goes on from another, with no result shown in between, is the more complete telling."""
    index = candidate.indexes[-1]
    score = candidate.score
    if stance_on_code(pieces[index], context.versions) < 0 or pieces[index].role == "expected":
        return score
    for other in candidates:
        end = other.indexes[-1]
        if set(other.indexes) < set(candidate.indexes) and pieces[index].role in (pieces[end].role, "reproduce"):
            between = pieces[end + 1 : index]
            is_unused = any(obstacle.kind == "never-called" for obstacle in other.program.obstacles)
            if is_unused or not (candidate.program.obstacles or any(piece.kind == "output" for piece in between)):
                score = max(score, other.score + 0.1 * len(candidate.indexes))
    return score

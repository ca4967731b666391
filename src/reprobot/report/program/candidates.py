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
from reprobot.report.program.assemble import Outline, SnippetGroup, assemble
from reprobot.report.program.commands import ShellCommand, commands_of
from reprobot.report.program.outlines import outline_for_commands, outline_for_snippet
from reprobot.report.program.plausible import could_show_the_bug, has_nothing_to_run_on, is_quoted_source
from reprobot.report.program.snippets import Snippet, make_snippet
from reprobot.report.symptom.exceptions import QuotedException

_MAX_PROGRAMS = 4

_MAX_PIECES = 24
_MAX_ASSEMBLED_CHARACTERS = 500_000
_INLINE_CALL = re.compile(r"`((?:import [\w. ]+; ?)?[A-Za-z_][\w.]*+\((?!\w+=)(?=[^`\n]*[\d\"'\[])[^`\n]{1,200}\))`")
"""A call with literal arguments between backticks, such as np.zeros(-1)."""
_WEIGHT_OF_STANCE = {1: 1, 0: 0, -1: -4}
"""What a caption adds to the score if it calls the code failing (1), says nothing (0), or calls it working (-1)."""


class Candidate(NamedTuple):
    program: Program
    score: float
    indexes: tuple[int, ...]
    """The indexes of the program's pieces. The last is the piece that should show the bug."""
    has_imports: bool


def find_candidates(pieces: Sequence[Piece], raised: Sequence[QuotedException], context: Context) -> list[Candidate]:
    snippets = [make_snippet(pieces[index], index) for index in _likeliest(pieces, "python")]
    snippets = [each for each in snippets if each.code and not is_quoted_source(each)]
    imports = {name: statement for each in reversed(snippets) for name, statement in each.imports.items()}
    context = replace(context, imports=imports)
    candidates: list[Candidate] = []
    budget = _MAX_ASSEMBLED_CHARACTERS
    for index, outline in _outlines(pieces, snippets, context):
        used = [snippet for step in outline.steps if isinstance(step, SnippetGroup) for snippet in step.snippets]
        # Many variants of one huge script would each cost as much as the whole report.
        budget -= sum(len(snippet.code) for snippet in used)
        if candidates and budget < 0:
            break
        program = assemble(outline, context)
        if pieces[index].kind == "shell":
            program = replace(program, repairs=(*program.repairs, *pieces[index].repairs))
        if (
            could_show_the_bug(program, used, pieces, context)
            if used
            else not has_nothing_to_run_on(program, pieces[index])
        ):
            indexes = (*(snippet.index for snippet in used if snippet.index != index), index)
            has_imports = any(snippet.modules for snippet in used) or pieces[index].kind == "shell"
            score = _score(indexes, pieces, raised, context) + 2 * has_imports
            score -= 6 * bool(program.obstacles and not used)
            candidates.append(Candidate(program, score, indexes, has_imports))
    return _ranked(candidates, pieces, context) or list(_inline_candidates(pieces, context))[:_MAX_PROGRAMS]


def _inline_candidates(pieces: Sequence[Piece], context: Context) -> Iterator[Candidate]:
    """Programs made of a call quoted in a sentence, for a report that names a failure and has no other code."""
    symptom = context.symptom
    if symptom is None or not (symptom.exception or symptom.kind in ("hang", "crash")):
        return
    prose = [index for index, piece in enumerate(pieces) if piece.kind == "prose" and piece.role in ("other", "actual")]
    calls = ((index, call) for index in prose for call in _INLINE_CALL.findall(pieces[index].text))
    for index, call in islice(calls, _MAX_PIECES):
        snippet = make_snippet(Piece("python", call), index)
        program = assemble(Outline((SnippetGroup((snippet,)),)), context)
        if not program.obstacles and could_show_the_bug(program, [snippet], pieces, context):
            yield Candidate(program, 0, (index,), has_imports=False)


def _likeliest(pieces: Sequence[Piece], kind: str) -> list[int]:
    """The indexes of the pieces of that kind, in order. Only the most promising are kept if there are too many."""
    indexes = [index for index, piece in enumerate(pieces) if piece.kind == kind]
    indexes.sort(key=lambda index: (pieces[index].role != "reproduce", not pieces[index].fenced))
    return sorted(indexes[:_MAX_PIECES])


def _outlines(pieces: Sequence[Piece], snippets: Sequence[Snippet], context: Context) -> Iterator[tuple[int, Outline]]:
    """An outline for each shell piece and each snippet that could end a program, with that piece's index."""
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
    """How likely the program made of these pieces is to be the reproducer. Higher is likelier."""
    score = 3.0 * any(pieces[index].role == "reproduce" for index in indexes)
    *earlier, last = indexes
    if pieces[last].kind == "shell":
        # A command with its script should rank just above that script alone.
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
    """The best distinct candidates, with those that can run before those that have obstacles."""
    scored = [each._replace(score=_score_as_continuation(each, candidates, pieces, context)) for each in candidates]
    scored.sort(key=lambda each: (-each.score, each.indexes[-1]))
    if not scored:
        return []
    best = scored[0]
    if best.program.obstacles:
        # Running only the setup of a broken reproducer would pass for a clean run.
        scored = [each for each in scored if each.program.obstacles or _can_replace(each, best)]
    scored.sort(key=lambda each: bool(each.program.obstacles))
    distinct: dict[tuple[str, ...], Candidate] = {}
    for each in scored:
        distinct.setdefault(tuple(step.code for step in each.program.steps), each)
    return list(distinct.values())[:_MAX_PROGRAMS]


def _can_replace(candidate: Candidate, best: Candidate) -> bool:
    """Whether a runnable candidate may be tried in place of the best one, which cannot run. A part of it may not."""
    return candidate.has_imports and candidate.score >= 2 and not set(candidate.indexes) < set(best.indexes)


def _score_as_continuation(
    candidate: Candidate, candidates: Sequence[Candidate], pieces: Sequence[Piece], context: Context
) -> float:
    """The candidate's score, raised above that of any shorter candidate which it continues.

    If no output is shown between two blocks of code, the first is probably only set-up for the second.
    """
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

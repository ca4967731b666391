"""Reads a bug report as its reporter wrote it."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from msgspec.structs import replace

from reprobot.errors import EmptyReportError
from reprobot.profiles import Profile, load_profile
from reprobot.report.assemble import Context, Plan, Script, assemble
from reprobot.report.document import Block, clean_lines, split_document
from reprobot.report.exceptions import Raised, find_raised
from reprobot.report.fields import find_fields
from reprobot.report.guess import guess_package
from reprobot.report.languages import language_of, language_of_tag
from reprobot.report.links import find_links, linked_blocks
from reprobot.report.machine import find_backend, find_gpu, find_pins, find_python, find_system
from reprobot.report.model import Obstacle, Report, Symptom
from reprobot.report.outputs import find_wrong_output
from reprobot.report.piece import Piece
from reprobot.report.pieces import cut_pieces
from reprobot.report.programs import Candidate, find_candidates
from reprobot.report.requirements import asked_for
from reprobot.report.sessions import PROMPT, read_session
from reprobot.report.snippets import make_snippet
from reprobot.report.symptoms import exception_symptom, find_failure, find_vague_failure
from reprobot.report.versions import find_versions
from reprobot.report.vocabulary import Vocabulary, vocabulary_of

_MAX_ASKED = 100
_FAILS_WHILE_SHOWN = re.compile(r"in (?:__repr__|__str__|_repr_\w+)|formatters\.py|displayhook")
_OWN_ASSERT = re.compile(
    r"^\s*+(?:assert\b|[\w.]*\bassert_\w+\(|self\.assert)(?!.*#.*(?:pass|ok\b|work|fine))", re.MULTILINE | re.IGNORECASE
)


def read_report(text: str, profile: Profile | None, linked: Mapping[str, str] = MappingProxyType({})) -> Report:
    """`text` is an optional `# Title` line and the body. `linked` has the fetched text of links, by URL."""
    document = split_document(text)
    title = document.title
    if not title and not document.blocks:
        raise EmptyReportError("The report is empty; describe the bug and include code that shows it.")
    blocks = [*document.blocks, *(block for content in linked.values() for block in linked_blocks(content))]
    vocabulary = vocabulary_of(profile or _guessed_profile(title, blocks))
    pieces = cut_pieces(blocks, vocabulary)
    asked = _asked(pieces)
    fields = find_fields(blocks)
    versions = find_versions(title, fields, pieces, asked, vocabulary)
    report = Report(
        package=vocabulary.package,
        title=title,
        links=find_links(document.blocks, vocabulary),
        versions=versions.failing,
        working_versions=versions.working,
        revision=versions.revision,
        pins=find_pins(fields, pieces, asked, vocabulary),
        python=find_python(title, fields, pieces),
        os=find_system(fields, pieces),
        gpu=find_gpu(fields, pieces),
        backend=find_backend(pieces),
    )
    return _with_programs(report, pieces, asked, vocabulary, unread=[url for url in report.links if url not in linked])


def with_script(report: Report, script: str, profile: Profile | None) -> Report:
    """The report with a maintainer's script in place of its own code. What the script pins fills the report's gaps."""
    lines = clean_lines(script)
    if not any(lines):
        raise EmptyReportError("The script is empty; give code that shows the bug.")
    if profile is None:
        profile = load_profile(report.package) if report.package else _guessed_profile("", [Block(tuple(lines))])
    vocabulary = vocabulary_of(profile)
    text = "\n".join(lines).strip("\n")
    pieces = (PROMPT.match(text) and read_session(text.split("\n"))) or [Piece("python", text)]
    asked = _asked(pieces)
    context = Context(vocabulary, report.symptom, asked=asked, shows_values=bool(pieces[0].entries))
    program = assemble(Plan((Script((make_snippet(pieces[0], 0),)),)), context)
    # A maintainer knows better than a guess which files exist and which functions get called.
    obstacles = tuple(each for each in program.obstacles if each.kind in ("syntax", "undefined-names"))
    return replace(
        report,
        package=vocabulary.package,
        code="incomplete" if obstacles else "runnable",
        programs=(replace(program, obstacles=obstacles),),
        obstacles=obstacles,
        scripted=True,
        versions=report.versions or find_versions("", [], [], asked, vocabulary).failing,
        pins=report.pins | find_pins([], [], asked, vocabulary),
        backend=find_backend(pieces) or report.backend,
    )


def _guessed_profile(title: str, blocks: Sequence[Block]) -> Profile | None:
    package = guess_package(title, blocks)
    return load_profile(package) if package else None


def _asked(pieces: Sequence[Piece]) -> tuple[str, ...]:
    texts = (piece.text for piece in pieces if piece.kind in ("python", "shell") and piece.role != "fix")
    return tuple(dict.fromkeys(requirement for text in texts for requirement in asked_for(text)))[:_MAX_ASKED]


def _with_programs(
    report: Report, pieces: Sequence[Piece], asked: tuple[str, ...], vocabulary: Vocabulary, unread: Sequence[str]
) -> Report:
    raised = find_raised(report.title, pieces)
    failure = find_failure(report.title, pieces, raised, vocabulary)
    if failure and failure.kind == "exception" and failure.exception:
        failure = exception_symptom(raised[0], "\n".join(piece.text for piece in pieces if piece.kind == "python"))
    told = "\n".join([report.title, *(piece.text for piece in pieces if piece.kind in ("prose", "output"))])
    files = {piece.name: piece.text for piece in pieces if piece.kind == "file" and piece.name}
    shows_values = failure is None or bool(_FAILS_WHILE_SHOWN.search(told))
    context = Context(vocabulary, failure, asked=asked, files=files, prose=told, shows_values=shows_values)
    candidates = find_candidates(pieces, raised, context)
    language = _foreign_language(pieces)
    if language and not any(each.has_imports or _is_in_place(each, pieces) for each in candidates):
        return replace(report, symptom=failure, obstacles=(Obstacle("language", (language,)),))
    symptoms = [_symptom_of(each, report.title, pieces, raised, context) for each in candidates]
    symptom = symptoms[0] if symptoms else failure or _milder_symptom(report.title, pieces, (), vocabulary)
    programs = tuple(
        each.program if own == symptom else replace(each.program, symptom=own)
        for each, own in zip(candidates, symptoms, strict=True)
    )
    report = replace(report, symptom=symptom, programs=programs)
    if unread and not any(each.has_imports or not each.program.obstacles for each in candidates):
        # Fragments beside a link are there to explain the linked code.
        report = replace(report, programs=())
    return _with_state(report, unread)


def _with_state(report: Report, unread: Sequence[str]) -> Report:
    if report.programs and not report.programs[0].obstacles:
        return replace(report, code="runnable")
    if report.programs:
        return replace(report, code="incomplete", obstacles=report.programs[0].obstacles)
    if unread:
        return replace(report, code="link", obstacles=(Obstacle("link", tuple(unread)),))
    return replace(report, obstacles=(Obstacle("no-code"),))


def _is_in_place(candidate: Candidate, pieces: Sequence[Piece]) -> bool:
    return not candidate.program.obstacles and pieces[candidate.indexes[-1]].fenced


def _foreign_language(pieces: Sequence[Piece]) -> str | None:
    """The language of the reporter's program. Quoted library source says nothing about that."""
    for piece in pieces:
        is_program = piece.role == "reproduce" or re.search(r"\bmain ?[({]|^\s+at ", piece.text[:100_000], re.MULTILINE)
        if is_program and piece.kind in ("foreign", "prose", "output"):
            if language := language_of_tag(piece.tag) or language_of(piece.text.split("\n")):
                return language
    return None


def _symptom_of(
    candidate: Candidate, title: str, pieces: Sequence[Piece], raised: Sequence[Raised], context: Context
) -> Symptom | None:
    failure = context.symptom
    if failure is None:
        return _milder_symptom(title, pieces, candidate.indexes, context.vocabulary)
    if failure.kind != "exception" or not failure.exception:
        return failure
    code = "\n".join(step.code for step in candidate.program.steps)
    own = next((each for each in raised if each.certainty >= 2 and each.index in _results_of(candidate, pieces)), None)
    return exception_symptom(own or raised[0], code)


def _results_of(candidate: Candidate, pieces: Sequence[Piece]) -> range:
    """The few pieces after a program, up to the next code."""
    start = candidate.indexes[-1] + 1
    following = range(start, min(start + 3, len(pieces)))
    return range(start, next((index for index in following if pieces[index].kind == "python"), following.stop))


def _milder_symptom(
    title: str, pieces: Sequence[Piece], indexes: Sequence[int], vocabulary: Vocabulary
) -> Symptom | None:
    """For a report that shows no failure: wrong output, the reporter's own assertion, or an error only spoken of."""
    wrong = find_wrong_output(title, pieces, indexes, vocabulary)
    if wrong and wrong.actual:
        return wrong
    if any(_OWN_ASSERT.search(pieces[index].text) for index in indexes):
        return Symptom("exception", "AssertionError")
    return wrong or find_vague_failure(pieces)

"""The entry point of the reader: text to blocks, blocks to pieces, and pieces to versions, programs and symptoms."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal

from msgspec.structs import replace

from reprobot.errors import EmptyReportError
from reprobot.profiles import Profile, load_profile
from reprobot.report.context import Context
from reprobot.report.document import Block, clean_lines, split_document
from reprobot.report.guess import guess_package
from reprobot.report.links import file_name, find_links, linked_blocks
from reprobot.report.literals import unshielded
from reprobot.report.model import Obstacle, Report, Symptom
from reprobot.report.notebook import read_notebook
from reprobot.report.other_subjects import other_subject
from reprobot.report.piece import Piece
from reprobot.report.program.assemble import Outline, SnippetGroup, assemble
from reprobot.report.program.candidates import Candidate, find_candidates
from reprobot.report.program.snippets import make_snippet
from reprobot.report.requirements import requirements_in
from reprobot.report.setup.fields import Field, find_fields
from reprobot.report.setup.machine import find_backend, find_gpu, find_pins, find_python, find_system
from reprobot.report.setup.versions import find_versions
from reprobot.report.symptom.contrast import without_contrast
from reprobot.report.symptom.exceptions import QuotedException, find_raised
from reprobot.report.symptom.failures import find_failures
from reprobot.report.symptom.ranking import FAILED_ASSERT, symptoms_of
from reprobot.report.syntax import imported_modules, parse
from reprobot.report.text.pieces import cut_pieces
from reprobot.report.text.sessions import PROMPT, read_session
from reprobot.report.text.sql import FROM_SQL, with_sql_as_python
from reprobot.report.text.tool_input import with_tool_commands
from reprobot.report.vocabulary import Vocabulary, vocabulary_of

_MAX_STATED_REQUIREMENTS = 100
_FAILS_WHILE_SHOWN = re.compile(r"in (?:__repr__|__str__|_repr_\w+)|formatters\.py|displayhook")
"""A traceback frame of a failure while a value was being displayed, such as `in __repr__`."""


def read_report(text: str, profile: Profile | None, linked: Mapping[str, str] = MappingProxyType({})) -> Report:
    """Reads `text`, which is an optional `# Title` line and the body, or a notebook.

    With no `profile`, the package is guessed. `linked` has the fetched content of links, by URL.
    """
    if notebook := read_notebook(text):
        text, linked = notebook.words, {"": text, **linked}
    document = split_document(text)
    title = document.title
    if not (title or document.blocks or (notebook and notebook.code.strip())):
        raise EmptyReportError("The report is empty; describe the bug and include code that shows it.")
    blocks = [
        *document.blocks,
        *(block for url, content in linked.items() for block in linked_blocks(content, file_name(url))),
    ]
    vocabulary = vocabulary_of(profile or _guessed_profile(title, blocks))
    fields = find_fields(blocks)
    pieces = _pieces(title, blocks, fields, vocabulary)
    stated_requirements = _stated_requirements(pieces)
    versions = find_versions(title, fields, pieces, stated_requirements, vocabulary)
    report = Report(
        package=vocabulary.package,
        title=title,
        links=find_links(document.blocks, vocabulary),
        versions=versions.failing,
        is_version_doubtful=versions.is_doubtful,
        working_versions=versions.working,
        revision=versions.revision,
        pins=find_pins(fields, pieces, stated_requirements, vocabulary),
        python=find_python(title, fields, pieces),
        os=find_system(fields, pieces),
        gpu=find_gpu(fields, pieces),
        backend=find_backend(pieces),
    )
    pieces, contrast = without_contrast(title, pieces, versions)
    context = Context(
        vocabulary, contrast=contrast, title=title, versions=versions, stated_requirements=stated_requirements
    )
    unread = [url for url in report.links if url not in linked]
    return _with_programs(report, pieces, context, unread, other_subject(title, fields, pieces))


def is_script(text: str) -> bool:
    """Whether a text with no file name is a Python program, and not a report that holds one."""
    tree = parse(text)
    return tree is not None and any(imported_modules(tree))


def with_script(report: Report, script: str, profile: Profile | None) -> Report:
    """The report with a maintainer's script in place of its own code. What the script pins fills the report's gaps."""
    lines = clean_lines(script)
    if not any(lines):
        raise EmptyReportError("The script is empty; give code that shows the bug.")
    if profile is None:
        profile = load_profile(report.package) if report.package else _guessed_profile("", [Block(tuple(lines))])
    vocabulary = vocabulary_of(profile)
    as_written = re.sub(r"\r\n?", "\n", script).strip("\n")
    text = as_written if parse(as_written) else unshielded("\n".join(lines).strip("\n"))
    pieces = (PROMPT.match(text) and read_session(text.split("\n"))) or [Piece("python", text)]
    stated_requirements = _stated_requirements(pieces)
    context = Context(
        vocabulary, report.symptoms, stated_requirements=stated_requirements, shows_values=bool(pieces[0].prompts)
    )
    program = assemble(Outline((SnippetGroup((make_snippet(pieces[0], 0),)),)), context)
    # A maintainer knows better than a guess which files exist and which functions get called.
    obstacles = tuple(each for each in program.obstacles if each.kind in ("syntax", "undefined-names"))
    symptoms = _symptoms_for_script(report.symptoms)
    return replace(
        report,
        package=vocabulary.package,
        code="incomplete" if obstacles else "runnable",
        programs=(replace(program, obstacles=obstacles, symptoms=symptoms),),
        symptoms=symptoms,
        obstacles=obstacles,
        scripted=True,
        versions=report.versions or find_versions("", [], [], stated_requirements, vocabulary).failing,
        pins=report.pins | find_pins([], [], stated_requirements, vocabulary),
        python=report.python or find_python("", [], pieces),
        backend=find_backend(pieces) or report.backend,
    )


def _pieces(title: str, blocks: Sequence[Block], fields: Sequence[Field], vocabulary: Vocabulary) -> list[Piece]:
    """The report's pieces, with SQL rewritten as Python and a tool's commands added, if the profile asks for that."""
    sql, tool = vocabulary.reading.sql, vocabulary.reading.tool
    pieces = [
        replace(piece, repairs=("ran the SQL through Python",)) if piece.tag == FROM_SQL else piece
        for piece in cut_pieces(with_sql_as_python(blocks, sql) if sql else blocks, vocabulary)
    ]
    return with_tool_commands(title, pieces, fields, vocabulary, tool) if tool else pieces


def _symptoms_for_script(told: Sequence[Symptom]) -> tuple[Symptom, ...]:
    """The report's symptoms, plus a failed `assert` in the script or, if the report is vague, any exception."""
    is_told = any(each.source not in ("phrase", "assertion") or each.kind in ("hang", "crash") for each in told)
    return tuple(dict.fromkeys([*told, FAILED_ASSERT] if is_told else [*told, Symptom("exception", source="run")]))


def _guessed_profile(title: str, blocks: Sequence[Block]) -> Profile | None:
    package = guess_package(title, blocks)
    return load_profile(package) if package else None


def _stated_requirements(pieces: Sequence[Piece]) -> tuple[str, ...]:
    texts = (piece.text for piece in pieces if piece.kind in ("python", "shell") and piece.role != "aside")
    distinct = dict.fromkeys(requirement for text in texts for requirement in requirements_in(text))
    return tuple(distinct)[:_MAX_STATED_REQUIREMENTS]


def _completed_context(context: Context, pieces: Sequence[Piece], raised: Sequence[QuotedException]) -> Context:
    """The context with the failures, files and prose of the pieces filled in."""
    failures = find_failures(context.title, pieces, raised, context.vocabulary)
    prose = "\n".join([context.title, *(piece.text for piece in pieces if piece.kind in ("prose", "output"))])
    has_results = any(piece.kind == "output" for piece in pieces)
    return replace(
        context,
        failures=failures,
        files={piece.name: piece.text for piece in pieces if piece.kind == "file" and piece.name},
        prose=prose,
        shows_values=not failures
        or (has_results and all(each.source == "phrase" for each in failures))
        or bool(_FAILS_WHILE_SHOWN.search(prose)),
    )


def _with_programs(
    report: Report, pieces: Sequence[Piece], context: Context, unread: Sequence[str], other: Obstacle | None
) -> Report:
    """The report with its programs and symptoms, or with the obstacle that explains why it has no program.

    `unread` has the links that were not fetched, and `other` says what else the report may be about.
    """
    raised = find_raised(report.title, pieces)
    context = _completed_context(context, pieces, raised)
    candidates = find_candidates(pieces, raised, context)
    if not any(_is_a_script(each, pieces, other) for each in candidates):
        if other:
            return replace(report, symptoms=context.failures, obstacles=(other,))
        if unread:
            # Fragments beside a link are there to explain the linked code.
            candidates = []
    if not candidates:
        obstacle = Obstacle("link", tuple(unread)) if unread else Obstacle("no-code")
        symptoms = symptoms_of((), pieces, raised, context)
        return replace(report, code="link" if unread else "none", symptoms=symptoms, obstacles=(obstacle,))
    programs = tuple(
        replace(each.program, symptoms=symptoms_of(each.indexes, pieces, raised, context)) for each in candidates
    )
    first = programs[0]
    code: Literal["runnable", "incomplete"] = "incomplete" if first.obstacles else "runnable"
    return replace(report, code=code, programs=programs, symptoms=first.symptoms, obstacles=first.obstacles)


def _is_a_script(candidate: Candidate, pieces: Sequence[Piece], other: Obstacle | None) -> bool:
    """Whether the candidate is a real script, and not a stray line of Python.

    The test is stricter if the report seems to be on an `other` subject, since build files can parse as Python.
    """
    piece, is_whole = pieces[candidate.indexes[-1]], not candidate.program.obstacles
    if candidate.has_imports:
        return is_whole or not other or piece.kind != "shell"
    return is_whole and piece.kind != "prose" and (not other or piece.fenced)

"""Reads a report whose script, version or output may be in a later post."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate

from markdown_it import MarkdownIt
from msgspec.structs import replace

from reprobot.errors import EmptyReportError, UsageError
from reprobot.report.model import Credit, Given, Program, Report, Symptom
from reprobot.report.posts import Post, with_fences_closed
from reprobot.report.symptom.wrong_output import ANY_COMPLAINT

Read = Callable[[str], Report]

_MOST_PROGRAMS = 6
_MOST_CHARACTERS_IN_REPLIES = 500_000
_ALL_IS_WELL = re.compile(
    r"(?:n't|not|unable to) reproduce|(?<!n't )(?<!not )(?<!longer )\bwork(?:s|ed)\b|\b(?:solve|fixe)[sd]\b", re.I
)


def read_thread(posts: Sequence[Post], read: Read, chosen: str | None = None) -> Report:
    first, *later = posts_to_read(posts, chosen)
    replies = [replace(post, text=_without_quotes(post.text)) for post in later]
    sizes = accumulate(len(post.text) for post in replies)
    replies = [post for post, size in zip(replies, sizes, strict=True) if size <= _MOST_CHARACTERS_IN_REPLIES]
    if not replies:
        return read(first.text)
    opening, whole = _read_or_blank(first.text, read), read(_joined([first, *replies]))
    if chosen:
        report = _from_one_reply(replies[0], opening, whole, read)
    else:
        # A reply may tell of another fault, so what the first post shows is what its own script is judged by.
        is_complete = any(each.source != "phrase" for each in opening.symptoms)
        added = [_with_doubts(program, first, replies) for program in whole.programs]
        report = _with_gaps_filled(opening, whole, [*(opening.programs_to_run if is_complete else ()), *added])
    programs = (replace(each, credits=_credits(each, report, first, replies)) for each in report.programs)
    return replace(report, programs=tuple(programs))


def posts_to_read(posts: Sequence[Post], chosen: str | None) -> list[Post]:
    """The reporter's and the maintainers', or the first and the `chosen` one, whoever wrote it."""
    later = [_chosen(posts, chosen)] if chosen else [post for post in posts if post.role != "bystander"]
    return [posts[0], *(post for post in later if post is not posts[0])]


def _chosen(posts: Sequence[Post], chosen: str) -> Post:
    _, is_url, comment_id = chosen.partition("#issuecomment-")
    for post in posts:
        if (str(post.comment_id) == comment_id) if is_url else (str(post.number) == chosen):
            return post
    raise UsageError(f"--from names {chosen}, which is not a post of this thread, or was edited after the command.")


def _read_or_blank(text: str, read: Read) -> Report:
    with suppress(EmptyReportError):
        return read(text)
    return Report()


def _joined(posts: Iterable[Post]) -> str:
    """The heading ends the last section of the post before."""
    return "\n\n## Reply\n\n".join(with_fences_closed(post.text) for post in posts)


def _without_quotes(text: str) -> str:
    """What a reply quotes is someone else's post. An unfenced `>>>` transcript only looks like a quote."""
    lines = re.split(r"\r\n?|\n", text)
    blocks = MarkdownIt("commonmark").disable("inline").parse(text)
    spans = (block.map for block in blocks if block.type == "blockquote_open" and block.map)
    quoted = {number for span in spans for number in range(*span) if re.match(r" *>(?!>>)", lines[number])}
    return "\n".join(line for number, line in enumerate(lines) if number not in quoted)


def _from_one_reply(reply: Post, opening: Report, whole: Report, read: Read) -> Report:
    """Its code is the reproducer, even where its words call it something else."""
    title = f"# {opening.title}\n\n" if opening.title else ""
    own = _read_or_blank(title + reply.text, read)
    fences = [block for block in MarkdownIt("commonmark").parse(reply.text) if block.type == "fence"]
    bare = title + "".join(f"{each.markup}{each.info}\n{each.content}{each.markup}\n" for each in fences)
    programs = own.programs_to_run or _read_or_blank(bare, read).programs_to_run
    told = [each for each in opening.symptoms if each.source != "assertion"]
    judged = [replace(each, symptoms=_phrases_last([*each.symptoms, *told])) for each in programs]
    return _with_gaps_filled(own, _with_gaps_filled(opening, whole, whole.programs), judged or whole.programs)


def _phrases_last(symptoms: Iterable[Symptom]) -> tuple[Symptom, ...]:
    return tuple(sorted(dict.fromkeys(symptoms), key=lambda each: each.source == "phrase"))


def _with_gaps_filled(report: Report, other: Report, programs: Sequence[Program]) -> Report:
    distinct: dict[object, Program] = {}
    for program in sorted(programs, key=lambda each: bool(each.obstacles)):
        distinct.setdefault(program.steps, program)
    kept = tuple(distinct.values())[:_MOST_PROGRAMS]
    has_version = report.revision or (report.versions and not report.is_version_doubtful)
    dated = report if has_version or not (other.versions or other.revision) else other
    working = dict.fromkeys([*report.working_versions, *other.working_versions])
    return replace(
        other,
        programs=kept,
        code=("incomplete" if kept[0].obstacles else "runnable") if kept else other.code,
        obstacles=kept[0].obstacles if kept else other.obstacles,
        symptoms=kept[0].symptoms if kept else report.symptoms or other.symptoms,
        versions=dated.versions,
        is_version_doubtful=dated.is_version_doubtful,
        revision=dated.revision,
        working_versions=tuple(version for version in working if version not in dated.versions),
        # Someone else's set-up must not be mixed into one that is given.
        pins=report.pins or other.pins,
        python=report.python or other.python,
        os=report.os or other.os,
        gpu=report.gpu or other.gpu,
        backend=report.backend or other.backend,
    )


def _with_doubts(program: Program, first: Post, replies: Sequence[Post]) -> Program:
    """Output in a reply is often there to show that all is well. It then needs a second reason to count as wrong."""

    def is_doubtful(symptom: Symptom) -> bool:
        post = _holder(symptom.actual, [first, *replies])
        if post is None or post is first or symptom.expected:
            return False
        return post.role != "reporter" or not ANY_COMPLAINT.search(post.text) or bool(_ALL_IS_WELL.search(post.text))

    symptoms = (
        replace(each, source="phrase", is_marked=False, stands_alone=False) if is_doubtful(each) else each
        for each in program.symptoms
    )
    return replace(program, symptoms=tuple(symptoms))


def _credits(program: Program, report: Report, first: Post, replies: Sequence[Post]) -> tuple[Credit, ...]:
    given: dict[Post, list[Given]] = {}
    for what, text in _texts(program, report):
        if (post := _holder(text, [first, *replies])) and post is not first:
            given.setdefault(post, []).append(what)
    return tuple(Credit(post.author, post.number, post.comment_id, tuple(what)) for post, what in given.items())


def _texts(program: Program, report: Report) -> Iterator[tuple[Given, str]]:
    yield "script", "\n".join(step.code for step in program.steps)
    yield "version", next(iter(report.versions), "")
    shown = (each.actual or each.message for each in program.symptoms if each.source != "phrase")
    yield "output", next(filter(None, shown), "")


def _holder(text: str, posts: Sequence[Post]) -> Post | None:
    """The first of the posts that hold the most lines of the text."""
    lines = list(filter(None, map(str.strip, text.splitlines())))
    lines = lines[:: 1 + len(lines) // 200]
    counts = [sum(line in post.text for line in lines) for post in posts]
    return posts[counts.index(max(counts))] if any(counts) else None

"""Reads a report whose script, version or output may be in a later post."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate

from markdown_it import MarkdownIt
from msgspec.structs import replace

from reprobot.errors import EmptyReportError, UsageError
from reprobot.report.model import Contribution, Credit, Program, Report, Symptom
from reprobot.report.posts import Post, with_fences_closed
from reprobot.report.symptom.wrong_output import ANY_COMPLAINT

Read = Callable[[str], Report]

_MAX_PROGRAMS = 6
_MAX_CHARACTERS_IN_REPLIES = 500_000
_SAYS_IT_WORKS = re.compile(
    r"(?:n't|not|unable to) reproduce|(?<!n't )(?<!not )(?<!longer )\bwork(?:s|ed)\b|\b(?:solve|fixe)[sd]\b", re.I
)
"""Words of a reply that sees no bug, such as `cannot reproduce` or `this works`."""


def read_thread(posts: Sequence[Post], read: Read, chosen: str | None = None) -> Report:
    """The first post's report, with its gaps filled from the replies. `chosen` is the post that `--from` names."""
    first, *later = posts_to_read(posts, chosen)
    replies = [replace(post, text=_without_quotes(post.text)) for post in later]
    sizes = accumulate(len(post.text) for post in replies)
    replies = [post for post, size in zip(replies, sizes, strict=True) if size <= _MAX_CHARACTERS_IN_REPLIES]
    if not replies:
        return read(first.text)
    opening, whole = _read_or_blank(first.text, read), read(_as_one_text([first, *replies]))
    if chosen:
        report = _from_one_reply(replies[0], opening, whole, read)
    else:
        # A reply may describe another bug, so a first post with a script and a symptom of its own is tried first.
        is_complete = any(each.source != "phrase" for each in opening.symptoms)
        added = [_with_reply_output_unmarked(program, first, replies) for program in whole.programs]
        report = _with_gaps_filled(opening, whole, [*(opening.programs_to_run if is_complete else ()), *added])
    programs = (replace(each, credits=_credits(each, report, first, replies)) for each in report.programs)
    return replace(report, programs=tuple(programs))


def posts_to_read(posts: Sequence[Post], chosen: str | None) -> list[Post]:
    """The first post, and then either the `chosen` post, whoever wrote it, or the reporter's and maintainers' posts."""
    later = [_find_post(posts, chosen)] if chosen else [post for post in posts if post.role != "bystander"]
    return [posts[0], *(post for post in later if post is not posts[0])]


def _find_post(posts: Sequence[Post], chosen: str) -> Post:
    """The post that `chosen` names, by its comment's URL or its number in the thread."""
    _, is_url, comment_id = chosen.partition("#issuecomment-")
    for post in posts:
        if (str(post.comment_id) == comment_id) if is_url else (str(post.number) == chosen):
            return post
    raise UsageError(f"--from names {chosen}, which is not a post of this thread, or was edited after the command.")


def _read_or_blank(text: str, read: Read) -> Report:
    with suppress(EmptyReportError):
        return read(text)
    return Report()


def _as_one_text(posts: Iterable[Post]) -> str:
    """The posts as one text. A heading between them keeps a reply out of the previous post's last section."""
    return "\n\n## Reply\n\n".join(with_fences_closed(post.text) for post in posts)


def _without_quotes(text: str) -> str:
    """The reply without its block quotes, which repeat other posts. Unfenced `>>>` lines are code, and stay."""
    lines = re.split(r"\r\n?|\n", text)
    blocks = MarkdownIt("commonmark").disable("inline").parse(text)
    spans = (block.map for block in blocks if block.type == "blockquote_open" and block.map)
    quoted = {number for span in spans for number in range(*span) if re.match(r" *>(?!>>)", lines[number])}
    return "\n".join(line for number, line in enumerate(lines) if number not in quoted)


def _from_one_reply(reply: Post, opening: Report, whole: Report, read: Read) -> Report:
    """The report with the reply's code as its program, even if the reply calls that code a workaround or a fix.

    `opening` is the reading of the first post alone, and `whole` that of both posts.
    """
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
    """A report with these programs, and with the versions and set-up of `report` or, where it has none, of `other`."""
    distinct: dict[object, Program] = {}
    for program in sorted(programs, key=lambda each: bool(each.obstacles)):
        distinct.setdefault(program.steps, program)
    kept = tuple(distinct.values())[:_MAX_PROGRAMS]
    has_version = report.revision or (report.versions and not report.is_version_doubtful)
    versioned = report if has_version or not (other.versions or other.revision) else other
    working = dict.fromkeys([*report.working_versions, *other.working_versions])
    return replace(
        other,
        programs=kept,
        code=("incomplete" if kept[0].obstacles else "runnable") if kept else other.code,
        obstacles=kept[0].obstacles if kept else other.obstacles,
        symptoms=kept[0].symptoms if kept else report.symptoms or other.symptoms,
        versions=versioned.versions,
        is_version_doubtful=versioned.is_version_doubtful,
        revision=versioned.revision,
        working_versions=tuple(version for version in working if version not in versioned.versions),
        # Pins are not merged, as two posts may describe two different machines.
        pins=report.pins or other.pins,
        python=report.python or other.python,
        os=report.os or other.os,
        gpu=report.gpu or other.gpu,
        backend=report.backend or other.backend,
    )


def _with_reply_output_unmarked(program: Program, first: Post, replies: Sequence[Post]) -> Program:
    """The program with output from replies demoted to an unmarked guess, unless the reporter complains of it.

    Output in a reply is often there to show that all is well.
    """

    def is_doubtful(symptom: Symptom) -> bool:
        post = _source_post(symptom.actual, [first, *replies])
        if post is None or post is first or symptom.expected:
            return False
        return post.role != "reporter" or not ANY_COMPLAINT.search(post.text) or bool(_SAYS_IT_WORKS.search(post.text))

    symptoms = (
        replace(each, source="phrase", is_marked=False, stands_alone=False) if is_doubtful(each) else each
        for each in program.symptoms
    )
    return replace(program, symptoms=tuple(symptoms))


def _credits(program: Program, report: Report, first: Post, replies: Sequence[Post]) -> tuple[Credit, ...]:
    """The replies that the program's script, version and output came from."""
    given: dict[Post, list[Contribution]] = {}
    for what, text in _texts_to_credit(program, report):
        if (post := _source_post(text, [first, *replies])) and post is not first:
            given.setdefault(post, []).append(what)
    return tuple(Credit(post.author, post.number, post.comment_id, tuple(what)) for post, what in given.items())


def _texts_to_credit(program: Program, report: Report) -> Iterator[tuple[Contribution, str]]:
    """The program's script, version and output, each as text to look for in the posts."""
    yield "script", "\n".join(step.code for step in program.steps)
    yield "version", next(iter(report.versions), "")
    shown = (each.actual or each.message for each in program.symptoms if each.source != "phrase")
    yield "output", next(filter(None, shown), "")


def _source_post(text: str, posts: Sequence[Post]) -> Post | None:
    """The post that the text most likely came from: the first one that holds the most of its lines."""
    lines = list(filter(None, map(str.strip, text.splitlines())))
    lines = lines[:: 1 + len(lines) // 200]
    counts = [sum(line in post.text for line in lines) for post in posts]
    return posts[counts.index(max(counts))] if any(counts) else None

"""Reads the results that reporters note in the comments of their code."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from reprobot.report.captions import stance_on_versions
from reprobot.report.model import SymptomSource
from reprobot.report.setup.versions import NamedVersions
from reprobot.report.symptom.values import MARKED_WRONG, Results, labelled_value, value_in

_LABEL = r"\b\s*(?:output|result|value)?s?\s*(?:is|:|=|->)?\s*"
_WISH = re.compile(
    rf"\b(?<!as )(?<!not )(?:expect(?:ed|s)?|should (?:be|print|return|give)|instead of"
    rf"|used to (?:be|print|give)){_LABEL}",
    re.I,
)
_FACT = re.compile(
    rf"(?:but )?(?:actual(?:ly)?|got|observed|prints?|returns?|gives|out(?:puts?)?|result|wrong|bug){_LABEL}|[=-]*> *",
    re.IGNORECASE,
)
_SHOWS = re.compile(r"\s*+(?:[\w.]*print\(|(?!(?:assert|if|for|while|with|return)\b)[\w.]++(?:[(\[]|$))")
_VERSION = r"(?P<version>[\w ]{0,20}\d\.[\d.]+)"
_ON_A_VERSION = re.compile(
    rf"(?:^|[,;] |\b(?:but|and) )(?P<value>[^,;]{{1,200}}?|[(\[].{{1,200}}?[)\]]) (?:on|in|with) {_VERSION}"
)
_AFTER_A_VERSION = re.compile(rf"^{_VERSION}: +(?P<value>.+)")
_CALLED_WRONG = re.compile(r"\b(?:wrong|incorrect) (?:shape|result|output|value|answer):? ", re.IGNORECASE)
_APPROVED = re.compile(r"\b(?:ok|correct|fine|good|as expected)\b", re.IGNORECASE)
_SAID_NOT_TO_WORK = re.compile(r"(?<!should )(?:\bnot|(?<!should)n't|no longer) work|\bbroken\b", re.IGNORECASE)


class _Line(NamedTuple):
    source: str
    comment: str
    is_on_output: bool
    """Whether it is on or under a line that shows a value."""
    block: str
    """The comment lines under a bare label such as "Output:"."""


def results_in_comments(code: str, versions: NamedVersions) -> Results:
    lines = [line for line in _lines(code) if line.comment]
    judged = [_judged(line, versions) for line in lines]
    actual = next((each.actual for each in judged if each.actual), "")
    return Results(actual, next((each.expected for each in judged if each.expected), "") or _reference(actual, lines))


def _reference(wrong: str, lines: Sequence[_Line]) -> str:
    """What another line rightly prints, where that is too long and too like the wrong value to be another answer."""
    approved = (_after_colon(line) for line in lines if _APPROVED.search(line.comment.rpartition(": ")[0]))
    alike = (value for value in approved if len(value) >= 20 and SequenceMatcher(None, value, wrong).ratio() > 0.6)
    return next((value for value in alike if value != wrong), "")


def _after_colon(line: _Line) -> str:
    """The value in "what I think of it: value", on a line that shows one."""
    _, colon, value = line.comment.rpartition(": ")
    return labelled_value(value) if colon and line.is_on_output and len(value.split()) == 1 else ""


def _judged(line: _Line, versions: NamedVersions) -> Results:
    """The values that the comment itself calls wrong and right."""
    comment = line.comment
    labelled = [*_ON_A_VERSION.finditer(comment), *_AFTER_A_VERSION.finditer(comment)]
    by_version = {
        stance_on_versions(each["version"], versions): _fact(each["value"]) or _token(each["value"])
        for each in labelled
    }
    if by_version.get(1) or by_version.get(-1):
        return Results(by_version.get(1, ""), by_version.get(-1, ""))
    if wish := _WISH.search(comment):
        wished, *rest = re.split(r"[,;]? \(?(?=but |got |actual)", comment[wish.end() :], maxsplit=1)
        expected = line.block or (labelled_value(wished) if ":" in wish[0] else value_in(wished) or _token(wished))
        fact = rest[0] if rest else comment[: wish.start()]
        return Results(_fact(fact) or _token(_FACT.sub("", fact, count=1)), expected)
    is_marked = MARKED_WRONG.search(comment) or re.match(r"actual|got\b|observed", comment, re.IGNORECASE)
    if not is_marked:
        return Results()
    is_wish = "should" in comment.lower()
    return Results(line.block or _fact(_CALLED_WRONG.split(comment)[-1]) or ("" if is_wish else _after_colon(line)))


def _token(text: str) -> str:
    """Next to "expected" or a version, one word with a digit, such as float32, is a value too."""
    word = text.strip(" ,;`(")
    return word if re.fullmatch(r"[\w.:-]+", word) and re.search(r"\d", word) else ""


def _fact(comment: str) -> str:
    label = _FACT.match(comment)
    if label and re.match(r"(?:actual|got|observed).*:", label[0], re.IGNORECASE):
        return labelled_value(comment[label.end() :])
    return value_in(comment[label.end() :] if label else comment)


def noted_in_comments(code: str) -> Iterator[tuple[str, SymptomSource, bool]]:
    """All the results that comments note, and whether a word such as "prints" says that one of them was seen."""
    lines = [line for line in _lines(code) if line.is_on_output and line.comment and not _WISH.search(line.comment)]
    is_labelled = any(_FACT.match(line.comment) for line in lines)
    values = [line.block or _fact(line.comment) for line in lines]
    # Any text may be a printed value, and a run will tell.
    texts = [
        value or line.comment[_label_length(line.comment) :].partition(" #")[0]
        for line, value in zip(lines, values, strict=True)
    ]
    if any(value and not _APPROVED.search(line.comment) for line, value in zip(lines, values, strict=True)):
        yield "\n".join(filter(None, values)), "literal", is_labelled
    if texts != values:
        yield "\n".join(texts), "phrase", is_labelled


def each_comment(code: str) -> list[str]:
    """The comments on lines that show a value, each without its label or a remark after it."""
    comments = (line.comment[_label_length(line.comment) :] for line in _lines(code) if line.is_on_output)
    return [value for comment in comments if (value := re.split(r",? +(?:[#(<?!]|--)|, [a-z]+ [a-z]", comment)[0])]


def line_said_not_to_work(code: str) -> str:
    """The first line of the statement whose comment, beside it or right above it, says so."""
    is_marked = False
    for line in _lines(code):
        is_marked = bool(_SAID_NOT_TO_WORK.search(line.comment)) or (is_marked and bool(line.comment or line.source))
        if is_marked and line.source.strip():
            return line.source.strip()
    return ""


def _label_length(comment: str) -> int:
    label = _FACT.match(comment)
    return label.end() if label else 0


def _lines(code: str) -> Iterator[_Line]:
    lines = [line[:500] for line in code.split("\n")]
    shows = False
    index = 0
    while index < len(lines):
        source, _, comment = lines[index].partition("#")
        index += 1
        if source.strip() and not re.match(r"\s*+[)\]]", source):
            shows = bool(_SHOWS.match(source.rstrip())) and "=" not in source.partition("(")[0]
        block = []
        if comment.endswith(":") and (_FACT.fullmatch(comment.strip()) or _WISH.fullmatch(comment.strip())):
            while index < len(lines) and re.match(r"\s*+#(?!\s*+(?:expected|actual))", lines[index], re.IGNORECASE):
                block.append(lines[index].partition("#")[2].strip())
                index += 1
        yield _Line(source, comment.strip(), shows, "\n".join(block).strip())

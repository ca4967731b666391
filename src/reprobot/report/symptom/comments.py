"""Reads the results that reporters note in the comments of their code."""

import re
from collections.abc import Iterator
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


class _Line(NamedTuple):
    source: str
    comment: str
    is_on_output: bool
    """Whether it is on or under a line that shows a value."""
    block: str
    """The comment lines under a bare label such as "Output:"."""


def results_in_comments(code: str, versions: NamedVersions) -> Results:
    judged = [_judged(line, versions) for line in _lines(code) if line.comment]
    actual = next((each.actual for each in judged if each.actual), "")
    return Results(actual, next((each.expected for each in judged if each.expected), ""))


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
    return Results(line.block or _fact(_CALLED_WRONG.split(comment)[-1])) if is_marked else Results()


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

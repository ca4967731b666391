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
_EXPECTED_LABEL = re.compile(
    rf"\b(?<!as )(?<!not )(?:expect(?:ed|s)?|should (?:be|print|return|give)|instead of"
    rf"|used to (?:be|print|give)){_LABEL}",
    re.I,
)
"""What comes before the right value in a comment, such as `expected:` or `should be`."""
_ACTUAL_LABEL = re.compile(
    rf"(?:but )?(?:actual(?:ly)?|got|observed|prints?|returns?|gives|out(?:puts?)?|result|wrong|bug){_LABEL}|[=-]*> *",
    re.IGNORECASE,
)
"""What comes before the observed value in a comment, such as `prints` or `=>`."""
_SHOWS_A_VALUE = re.compile(r"\s*+(?:[\w.]*print\(|(?!(?:assert|if|for|while|with|return)\b)[\w.]++(?:[(\[]|$))")
"""The start of a line that prints or is a bare expression, such as `print(x)` or `df.shape`."""
_VERSION = r"(?P<version>[\w ]{0,20}\d\.[\d.]+)"
_VALUE_THEN_VERSION = re.compile(
    rf"(?:^|[,;] |\b(?:but|and) )(?P<value>[^,;]{{1,200}}?|[(\[].{{1,200}}?[)\]]) (?:on|in|with) {_VERSION}"
)
"""A comment such as `3 on 1.2.0`."""
_VERSION_THEN_VALUE = re.compile(rf"^{_VERSION}: +(?P<value>.+)")
"""A comment such as `1.2.0: 3`."""
_CALLED_WRONG = re.compile(r"\b(?:wrong|incorrect) (?:shape|result|output|value|answer):? ", re.IGNORECASE)
_APPROVED = re.compile(r"\b(?:ok|correct|fine|good|as expected)\b", re.IGNORECASE)
_SAID_NOT_TO_WORK = re.compile(r"(?<!should )(?:\bnot|(?<!should)n't|no longer) work|\bbroken\b", re.IGNORECASE)


class _CodeLine(NamedTuple):
    source: str
    comment: str
    is_on_output: bool
    """Whether it is on or under a line that shows a value."""
    block: str
    """The comment lines under a bare label such as "Output:"."""


def results_in_comments(code: str, versions: NamedVersions) -> Results:
    """The first value that a comment calls wrong, and the first that one calls right."""
    lines = [line for line in _lines(code) if line.comment]
    judged = [_results_in_comment(line, versions) for line in lines]
    actual = next((each.actual for each in judged if each.actual), "")
    expected = next((each.expected for each in judged if each.expected), "")
    return Results(actual, expected or _similar_approved_value(actual, lines))


def _similar_approved_value(wrong: str, lines: Sequence[_CodeLine]) -> str:
    """The right value, taken from another line whose comment approves of its result, as in `# correct: ...`.

    It must be long and much like the wrong value, or it may be the answer to something else.
    """
    approved = (_after_colon(line) for line in lines if _APPROVED.search(line.comment.rpartition(": ")[0]))
    alike = (value for value in approved if len(value) >= 20 and SequenceMatcher(None, value, wrong).ratio() > 0.6)
    return next((value for value in alike if value != wrong), "")


def _after_colon(line: _CodeLine) -> str:
    """The value in a comment such as `# looks odd: 3`, if the line shows a value."""
    _, colon, value = line.comment.rpartition(": ")
    return labelled_value(value) if colon and line.is_on_output and len(value.split()) == 1 else ""


def _results_in_comment(line: _CodeLine, versions: NamedVersions) -> Results:
    """The values that the comment itself calls wrong and right."""
    comment = line.comment
    labelled = [*_VALUE_THEN_VERSION.finditer(comment), *_VERSION_THEN_VALUE.finditer(comment)]
    by_version = {
        stance_on_versions(each["version"], versions): _observed_value(each["value"]) or _word_with_digit(each["value"])
        for each in labelled
    }
    if by_version.get(1) or by_version.get(-1):
        return Results(by_version.get(1, ""), by_version.get(-1, ""))
    if label := _EXPECTED_LABEL.search(comment):
        right, *rest = re.split(r"[,;]? \(?(?=but |got |actual)", comment[label.end() :], maxsplit=1)
        expected = line.block or (
            labelled_value(right) if ":" in label[0] else value_in(right) or _word_with_digit(right)
        )
        fact = rest[0] if rest else comment[: label.start()]
        return Results(_observed_value(fact) or _word_with_digit(_ACTUAL_LABEL.sub("", fact, count=1)), expected)
    is_marked = MARKED_WRONG.search(comment) or re.match(r"actual|got\b|observed", comment, re.IGNORECASE)
    if not is_marked:
        return Results()
    is_expectation = "should" in comment.lower()
    actual = line.block or _observed_value(_CALLED_WRONG.split(comment)[-1])
    return Results(actual or ("" if is_expectation else _after_colon(line)))


def _word_with_digit(text: str) -> str:
    """The text if it is one word with a digit, such as float32, which next to "expected" or a version is a value."""
    word = text.strip(" ,;`(")
    return word if re.fullmatch(r"[\w.:-]+", word) and re.search(r"\d", word) else ""


def _observed_value(comment: str) -> str:
    """The value in a comment, after any label such as "prints" or "got:". Empty if there is none."""
    label = _ACTUAL_LABEL.match(comment)
    if label and re.match(r"(?:actual|got|observed).*:", label[0], re.IGNORECASE):
        return labelled_value(comment[label.end() :])
    return value_in(_without_label(comment))


def noted_in_comments(code: str) -> Iterator[tuple[str, SymptomSource, bool]]:
    """The output that the comments on printing lines add up to: first their clear values, then their whole texts.

    Each comes with its source, and with whether a label such as "prints" says that it was really seen.
    """
    lines = [
        line for line in _lines(code) if line.is_on_output and line.comment and not _EXPECTED_LABEL.search(line.comment)
    ]
    is_labelled = any(_ACTUAL_LABEL.match(line.comment) for line in lines)
    values = [line.block or _observed_value(line.comment) for line in lines]
    # Any text may be a printed value, and a run will tell.
    texts = [
        value or _without_label(line.comment).partition(" #")[0] for line, value in zip(lines, values, strict=True)
    ]
    if any(value and not _APPROVED.search(line.comment) for line, value in zip(lines, values, strict=True)):
        yield "\n".join(filter(None, values)), "literal", is_labelled
    if texts != values:
        yield "\n".join(texts), "phrase", is_labelled


def each_comment(code: str) -> list[str]:
    """The comments on lines that show a value, each without its label or a remark after it."""
    comments = (_without_label(line.comment) for line in _lines(code) if line.is_on_output)
    return [value for comment in comments if (value := re.split(r",? +(?:[#(<?!]|--)|, [a-z]+ [a-z]", comment)[0])]


def line_said_not_to_work(code: str) -> str:
    """The first line of code whose comment, beside it or right above it, says that it does not work."""
    is_marked = False
    for line in _lines(code):
        is_marked = bool(_SAID_NOT_TO_WORK.search(line.comment)) or (is_marked and bool(line.comment or line.source))
        if is_marked and line.source.strip():
            return line.source.strip()
    return ""


def _without_label(comment: str) -> str:
    label = _ACTUAL_LABEL.match(comment)
    return comment[label.end() :] if label else comment


def _lines(code: str) -> Iterator[_CodeLine]:
    """The code's lines, each split into source and comment. A label's block of comments is part of its line."""
    lines = [line[:500] for line in code.split("\n")]
    shows = False
    index = 0
    while index < len(lines):
        source, _, comment = lines[index].partition("#")
        index += 1
        if source.strip() and not re.match(r"\s*+[)\]]", source):
            shows = bool(_SHOWS_A_VALUE.match(source.rstrip())) and "=" not in source.partition("(")[0]
        block = []
        if comment.endswith(":") and (
            _ACTUAL_LABEL.fullmatch(comment.strip()) or _EXPECTED_LABEL.fullmatch(comment.strip())
        ):
            while index < len(lines) and re.match(r"\s*+#(?!\s*+(?:expected|actual))", lines[index], re.IGNORECASE):
                block.append(lines[index].partition("#")[2].strip())
                index += 1
        yield _CodeLine(source, comment.strip(), shows, "\n".join(block).strip())

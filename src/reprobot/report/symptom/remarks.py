"""Reads the results that reporters note in comments and sentences."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reprobot.report.piece import Piece

MARKED_WRONG = re.compile(
    r"wrong|incorrect|\bbug\b|\bbad\b|should|\?\?|!!|inconsistent|expected(?<!as expected)|not (?:\w+ )?correct",
    re.IGNORECASE,
)

_LITERAL = (
    r"-?\d++(?:\.\d++)?(?:e[-+]?\d+)?(?!\w|\.\d| [a-z]+s\b)|True\b|False\b|None\b|nan\b|-?inf\b"
    r"|\[[^`a-zA-Z]{0,200}\]|\([-\d, ]{1,80}\)"
)
_VALUE = rf"(?:`(?P<quoted>[^`]{{1,200}})`|(?P<literal>{_LITERAL}))"
_FILLER = r"(?:(?:the|an?|just|only|output|result|value|answer|is|was|be|to|see|get|of|it|print|return|give)s?:? ){0,5}"
_SAYS_EXPECTED = re.compile(
    r"(?:\bexpect(?:ed|ing|s)?:?|\bshould(?: \w+)? (?:be|print|return|give|output|show|equal|produce|yield)"
    r"|\binstead of|\brather than|\b(?:correct|right) (?:\w+ )?is|\bcalculator says|\bused to (?:print|return|give|be))"
    rf" {_FILLER}{_VALUE}",
    re.IGNORECASE,
)
_SAYS_ACTUAL = re.compile(
    r"(?:\b(?:I|we) (?:get|got|see)|\bbut (?:\w+ ){0,2}(?:get|got|prints|returns|gives|outputs)"
    r"|\bactual(?:ly)?:?(?: prints| returns)?|\b(?:now|instead,?(?: it)?|incorrectly|wrongly) (?:prints|returns|gives)"
    r"|(?:^|(?<=\. ))(?:(?:the )?(?:output|result)(?: is|:)|(?:which )?(?:prints|gives|returns|outputs)|(?:this|it"
    r"|the (?:script|code|snippet)(?: above| below)?) prints))"
    rf" {_FILLER}{_VALUE}",
    re.IGNORECASE | re.MULTILINE,
)
_INSTEAD = re.compile(
    rf"\b(?:prints|returns|gives|outputs|is|get) {_VALUE},? (?:instead of|rather than|not|but (?:it )?should) "
)

_LABEL = r"\b\s*(?:output|result|value)?s?\s*(?:is|:|=|->)?\s*"
_WISH = re.compile(rf"\b(?<!as )(?<!not )(?:expect(?:ed|s)?|should (?:be|print|return|give)|instead of){_LABEL}", re.I)
_FACT = re.compile(
    rf"(?:but )?(?:actual(?:ly)?|got|observed|prints?|returns?|gives|out(?:puts?)?|result|wrong|bug){_LABEL}|[=-]+> *",
    re.IGNORECASE,
)
_VERDICT = re.compile(r"\b(?:wrong|incorrect|bug|bad|inconsistent|but|which|ok|correct|as expected)\b.*", re.IGNORECASE)
_LOOKS_PRINTED = re.compile(rf"{_LITERAL}|[\[({{'\"].*[\])}}'\"]|[\w.]+\(.*\d.*\)|np\.\w+\(\w+\)")
_SHOWS = re.compile(r"\s*+(?:[\w.]*print\(|(?!(?:assert|if|for|while|with|return)\b)[\w.]++(?:[(\[]|$))")


class _Comment(NamedTuple):
    text: str
    is_on_output: bool
    """Whether it is on or under a line that shows a value."""
    block: str = ""
    """The comment lines under a bare label such as "Output:"."""


def results_in_sentences(prose: Sequence[Piece], code: str) -> tuple[str, str]:
    """The wrong result and the right one."""
    facts = "\n".join(piece.text for piece in prose if piece.role != "expected")
    everything = "\n".join(piece.text for piece in prose)
    return _stated(_INSTEAD, facts, code) or _stated(_SAYS_ACTUAL, facts, code), _stated(
        _SAYS_EXPECTED, everything, code
    )


def _stated(pattern: re.Pattern[str], text: str, code: str) -> str:
    for count, found in enumerate(pattern.finditer(text)):
        value = (found["quoted"] or found["literal"]).strip()
        # In "I expect `f(x)` to return…", the quoted words are the subject, not the value.
        is_subject = re.match(r" (?:to|should|would|will|is)\b", text[found.end() : found.end() + 10])
        is_name = not found["literal"] and re.fullmatch(r"(?!True$|False$|None$|nan$)[A-Za-z_][\w.]*(?:\(.*\))?", value)
        if not is_subject and not (is_name and _is_code(value, code)):
            return value
        if count > 20:
            break
    return ""


def _is_code(value: str, code: str) -> bool:
    return value.endswith(("Error", "Warning", "()")) or value in code


def results_in_comments(code: str) -> tuple[str, str]:
    """The wrong result and the right one. With none marked as wrong, all that are noted count as the wrong output."""
    actual = expected = ""
    noted: list[str] = []
    for comment, is_on_output, block in _comments(code):
        is_marked = bool(MARKED_WRONG.search(comment) or re.match(r"actual|got\b|observed", comment, re.IGNORECASE))
        if wish := _WISH.search(comment):
            wished, *rest = re.split(r"[,;]? \(?(?=but |got |actual)", comment[wish.end() :], maxsplit=1)
            expected = expected or block or _value(wished)
            comment, block = rest[0] if rest else comment[: wish.start()], ""
        label = _FACT.match(comment)
        value = (block if label else "") or _value(comment[label.end() :] if label else comment)
        if is_marked:
            actual = actual or value
        if is_on_output and comment and (value or label):
            noted.append(value)
    # A result that cannot be read may be the wrong one, and the rest would then match on every release.
    return actual or ("\n".join(noted) if all(noted) else ""), expected


def _comments(code: str) -> Iterator[_Comment]:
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
        if comment.strip():
            yield _Comment(comment.strip(), shows, "\n".join(block).strip())


def _value(text: str) -> str:
    text = _VERDICT.sub("", text).rstrip(" ,;!?`(<-").lstrip(" `")
    if not _LOOKS_PRINTED.fullmatch(text):
        return ""
    return text[1:-1] if text[0] == text[-1] == '"' else text

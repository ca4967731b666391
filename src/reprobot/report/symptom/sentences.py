"""Reads the results that reporters give in sentences, after labels and in tables."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice

from reprobot.report.captions import last_clause, stance_on_versions
from reprobot.report.piece import Piece
from reprobot.report.setup.versions import NamedVersions
from reprobot.report.symptom.values import LITERAL, Results, labelled_value

_VALUE = (
    r"(?:`(?P<quoted>[^`\n]{1,200})`|[\"\u201c](?P<text>[^\"\u201d\n]{1,200})[\"\u201d]"
    rf"|(?P<literal>{LITERAL}))"
)
_FILLER = (
    r"(?:(?:the|an?|just|only|output|result|value|answer|is|was|be|to|see|get|of|it|this|following|code"
    r"|print|return|give)s?:? ){0,5}"
)
"""Words that may stand between a verb and its value, as in "I get the following output: 3"."""
_SHOWS = r"(?:prints|returns|gives|outputs|shows|says|yields|produces)"
_SHOWED = r"(?:printed|returned|gave|showed|yielded|produced)"


def _followed_by_value(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words}) {_FILLER}{_VALUE}", re.IGNORECASE | re.MULTILINE)


_SAYS_EXPECTED = _followed_by_value(
    r"\b(?:expect(?:ed|ing|s)?|wanted):?|\bshould(?: \w+)? (?:be|print|return|give|output|show|equal|produce|yield)"
    r"|\binstead of|\brather than|\b(?:correct|right) (?:\w+ )?is|\bused to (?:print|return|give|be)"
    rf"|\b(?:previously|before),? (?:\w+ ){{0,2}}(?:{_SHOWED}|got)|\b(?:calculator|docs?|documentation) says?"
)
"""Words such as `should return 3`."""
_SAYS_ACTUAL = _followed_by_value(
    rf"\b(?:I|we) (?:actually |now )?(?:get|got|see)|\bbut (?:\w+ ){{0,2}}(?:get|got|{_SHOWS})"
    rf"|\bactual(?:ly)?:?(?: {_SHOWS})?|\b(?:now|instead|incorrectly|wrongly),?(?: it)? {_SHOWS}"
    rf"|(?:^|(?<=\. ))(?:(?:the )?(?:output|result)(?: is|:)|(?:which )?{_SHOWS}|got)"
    rf"|(?:(?:^|(?<=\. ))(?:running )?(?:this|it)|\b(?:the|this) (?:script|code|snippet|example|program)"
    rf"(?: above| below)?) {_SHOWS}"
)
"""Words such as `but I get 4`."""
_SAYS_RESULT = _followed_by_value(rf"\b(?:{_SHOWS}|{_SHOWED}|get|got|(?:it|result|output|value) (?:is|was))")
"""A result that is called neither right nor wrong, such as `printed 3`."""
_SAYS_ANYTHING = _followed_by_value(rf"\b(?:{_SHOWS}|get|is|be)")
"""The loosest form, for short answers in a form: `is 3`."""
_INSTEAD = re.compile(rf"\b(?:{_SHOWS}|is|get) {_VALUE},? (?:instead of|rather than|not|but (?:it )?should) ")
"""The wrong value in `returns 4 instead of 3`."""
_IS_RIGHT = re.compile(rf" {_VALUE},? \(?which is (?:the )?(?:correct|right|expected|what I (?:would )?expect)")
"""The right value in `gives 3, which is correct`."""
_CHANGED = re.compile(rf"\b(?:result|output|value) (?:\w+ ){{0,3}}changed from ({LITERAL}) to ({LITERAL})")
"""Both values in `the result changed from 3 to 4`."""
_VERSION_ROW = re.compile(
    rf"^[|*-]? ?(?P<label>[\w (]{{0,20}}\d\.[\w.]{{1,12}}\)?) ?[|:] ?{_VALUE}[ |]*$", re.MULTILINE
)
"""A row of a table or list with a version and its result, such as `| 1.2.0 | 3 |`."""
_LABELLED = re.compile(
    r"^(?P<margin> {0,8}+)[* -]{0,4}(?P<label>expected|wanted|actual|got|observed)(?: output| result| value)?\**:\**"
    r"(?P<value>.+|(?:\n(?P=margin) {4}.*)+)",
    re.IGNORECASE | re.MULTILINE,
)
_AFTER_SHOULD = re.compile(
    r"\b(?:should|ought to)(?! not| never)\b"
    r"((?:`[^`\n]{1,200}`|(?!\b(?:but|not|instead|than|yet|when|if|for)\b)[^`.;\n]){1,200})",
    re.IGNORECASE,
)
"""The rest of a clause that starts with "should", up to a word such as "but"."""
_MAX_MATCHES = 20


def results_in_sentences(prose: Sequence[Piece], code: str, versions: NamedVersions) -> Iterator[Results]:
    """The wrong and right values that each way of reading the prose finds, the most reliable first."""
    facts = "\n".join(piece.text for piece in prose if piece.role != "expected")
    everything = "\n".join(piece.text for piece in prose)
    yield results_after_labels(everything)
    yield _by_version(everything, code, versions)
    actual = _first_value(_INSTEAD, facts, code) or _first_value(_SAYS_ACTUAL, facts, code)
    yield Results(actual, _first_value(_SAYS_EXPECTED, everything, code) or _first_value(_IS_RIGHT, everything, code))
    yield Results(changed[2], changed[1]) if (changed := _CHANGED.search(facts)) else Results()
    yield _in_short_answers(prose, code)


def value_after_should(prose: Sequence[Piece], code: str) -> str:
    """The one value that a sentence gives after "should", as in "only one axis should go, leaving `(3, 1)`"."""
    text = "\n".join(piece.text for piece in prose)
    for clause in islice(_AFTER_SHOULD.finditer(text), _MAX_MATCHES):
        values = [
            span for span in re.findall(r"`([^`]+)`", clause[1]) if re.fullmatch(LITERAL, span) and span not in code
        ]
        if len(values) == 1:
            return str(values[0])
    return ""


def results_after_labels(text: str) -> Results:
    """The values on lines such as "Expected: 3" and "Got: 4", or indented below such labels, as doctest writes them."""
    found: dict[bool, str] = {}
    for line in islice(_LABELLED.finditer(text), _MAX_MATCHES):
        if value := labelled_value(textwrap.dedent(line["value"]).strip()):
            found.setdefault(line["label"].lower() in ("expected", "wanted"), value)
    return Results(found.get(False, ""), found.get(True, ""))


def _by_version(text: str, code: str, versions: NamedVersions) -> Results:
    """The values given for a failing and a working version, as in "1.1 prints 3" or a table of versions."""
    found: dict[int, str] = {}
    for statement, value in (
        *_matches_with_values(_SAYS_RESULT, text, code),
        *_matches_with_values(_VERSION_ROW, text, code),
    ):
        before = text[max(0, statement.start() - 200) : statement.start()].rpartition("\n")[2]
        label = statement.groupdict().get("label") or last_clause(f"{before}_")
        if "upgrad" not in label.lower():
            found.setdefault(stance_on_versions(label, versions), value)
    return Results(found.get(1, ""), found.get(-1, ""))


def _in_short_answers(prose: Sequence[Piece], code: str) -> Results:
    """The values in a form's "Actual" and "Expected" fields, where each holds one short sentence with one value."""
    found = {}
    for piece in prose:
        values = (
            [value for _, value in _matches_with_values(_SAYS_ANYTHING, piece.text, code)]
            if len(piece.text) < 120
            else []
        )
        if len(values) == 1:
            found[piece.role] = values[0]
    return Results(found["actual"], found["expected"]) if {"actual", "expected"} <= found.keys() else Results()


def _first_value(pattern: re.Pattern[str], text: str, code: str) -> str:
    return next((value for _, value in _matches_with_values(pattern, text, code)), "")


def _matches_with_values(pattern: re.Pattern[str], text: str, code: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each match of the pattern with its value, unless the value is a name from the code or an error's class."""
    for found in islice(pattern.finditer(text), _MAX_MATCHES):
        value = (found["quoted"] or found["text"] or found["literal"]).strip()
        # In "I expect `f(x)` to return…", the quoted words are the subject, not the value.
        is_subject = re.match(r" (?:to|should|would|will|is)\b", text[found.end() : found.end() + 10])
        is_error = re.match(r"[\w.]*(?:Error|Warning)\b", value) or text.startswith(" error", found.end())
        is_name = found["quoted"] and re.fullmatch(r"(?!True$|False$|None$|nan$)[A-Za-z_][\w.]*(?:\(.*\))?", value)
        if not (is_subject or is_error or (is_name and (value.endswith("()") or _is_part_of_code(value, code)))):
            yield found, value


def _is_part_of_code(value: str, code: str) -> bool:
    """Whether the value is part of the code, and not a string that the code prints."""
    return value in code and f'print("{value}")' not in code.replace("'", '"')

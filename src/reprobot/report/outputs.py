"""Finds the wrong output and the right one, as they would be printed. In doubt, it leaves them empty."""

import re
import textwrap
from collections.abc import Sequence

from reprobot.report.lines import LOG, PYTHON_WARNING, URL, is_sentence
from reprobot.report.model import Symptom
from reprobot.report.piece import Entry, Piece
from reprobot.report.remarks import LITERAL, MARKED_WRONG, results_in_comments
from reprobot.report.symptoms import is_noise
from reprobot.report.vocabulary import Vocabulary

_VALUE = rf"(?:`(?P<quoted>[^`]{{1,200}})`|(?P<literal>{LITERAL}))"
_FILLER = (
    r"(?:(?:the|an?|just|only|output|result|value|answer|is|was|be|to|see|get|of|it|print|return|give|equal)s?:? ){0,5}"
)
_SAYS_EXPECTED = re.compile(
    rf"(?:\bexpect(?:ed|ing|s)?:?|\bshould(?: \w+)? (?:be|print|return|give|output|show|equal|produce|yield)|\binstead of"
    rf"|\brather than|\bcorrect (?:\w+ )?is|\bcalculator says|\bused to (?:print|return|give)) {_FILLER}{_VALUE}",
    re.IGNORECASE,
)
_SAYS_ACTUAL = re.compile(
    rf"(?:\b(?:I|we) (?:get|got|see)|\bbut (?:\w+ ){{0,2}}(?:get|got|prints|returns|gives|outputs)|\bactual(?:ly)?:?(?: prints| returns)?"
    rf"|\b(?:now|instead,?(?: it)?|incorrectly|wrongly) (?:prints|returns|gives)) {_FILLER}{_VALUE}",
    re.IGNORECASE,
)
_INSTEAD = re.compile(rf"\b(?:prints|returns|gives|outputs|is) {_VALUE},? (?:instead of|rather than) ")
_CAPTION_EXPECTED = re.compile(
    r"(?<!un)(?<!not )expect|should|correct(?<!incorrect)|desired|used to|previous|\bworks\b|would like|want",
    re.IGNORECASE,
)
_CAPTION_ACTUAL = re.compile(r"actual|instead,|\bbut\b|however|\bnow\b|current|\b(?:I|we) (?:get|got)\b", re.IGNORECASE)
_COMPLAINT = re.compile(
    r"wrong|incorrect|inconsistent|unexpected|differen|mismatch|ignore|instead of|\bnan\b|should", re.IGNORECASE
)
_RESULT_FIELD = re.compile(r"(?:actual|expected|current) (?:result|output|outcome)|^(?:results?|output)$", re.I)
_HAS_VALUE = re.compile(r"[\d\[({]|True|False|None|nan")
_NOT_PRINTED = re.compile(
    r">>>|\s*#.*|\W*(?:outputs?|results?|out\[\d*\]) ?:|(?:[a-z ]{0,30}:? )?v?\d+\.\d+\.\d+\S*|Process finished.*", re.I
)
_ONLY_A_REMARK = re.compile(r"(?:no|not|n/?a|see|nothing|same|as)\b(?:[ .,]|$)|\W*+$|none\.$", re.IGNORECASE)
_UNSTEADY = re.compile(
    r"\d(?:ms|us|s)/(?:step|sample|epoch)|ETA: |\bat 0x|\d ?(?:seconds|ms|[mµn]s per loop)\b|^\s*\.\.\.$", re.MULTILINE
)
_RANDOM = re.compile(r"\brand(?:om|n|int)?\b|\.fit\(.*epochs|shuffle")
_SEEDED = re.compile(r"seed|random_state=\d|RandomState\(\d|default_rng\(\w|PRNGKey|random\.key", re.IGNORECASE)


def find_wrong_output(
    title: str, pieces: Sequence[Piece], indexes: Sequence[int], vocabulary: Vocabulary
) -> Symptom | None:
    """`indexes` are the pieces of the program whose output it is."""
    own = [pieces[index] for index in indexes]
    code = "\n".join(piece.text for piece in own)
    prose = [piece for piece in pieces if piece.kind == "prose" and piece.role not in ("fix", "environment")]
    sentences = "\n".join(line[:2000] for piece in prose for line in piece.text.split("\n"))
    commented_actual, commented_expected = results_in_comments(code)
    actual = (
        _in_session(own[-1].entries if own and own[-1].kind == "python" else ())
        or _shown(pieces, indexes, vocabulary, expected=False)
        or commented_actual
        or _value(_INSTEAD.search(sentences) or _SAYS_ACTUAL.search(sentences))
    )
    expected = (
        _shown(pieces, indexes, vocabulary, expected=True) or commented_expected or _said_expected(sentences, code)
    )
    is_unsteady = _RANDOM.search(code) and not _SEEDED.search(code) and re.search(r"\d\.\d{3}", actual)
    is_claimed = bool(actual or expected or _COMPLAINT.search(title))
    if is_unsteady or _UNSTEADY.search(actual):
        actual = ""
    if actual.split() == expected.split():
        actual = expected = ""
    return Symptom("wrong-output", actual=actual, expected=expected) if is_claimed else None


def _value(found: re.Match[str] | None) -> str:
    return (found["quoted"] or found["literal"]).strip() if found else ""


def _said_expected(sentences: str, code: str) -> str:
    for found in _SAYS_EXPECTED.finditer(sentences):
        value = _value(found)
        # In "I expect `f(x)` to return…", the quoted words are the subject, not the value.
        is_subject = re.match(r" (?:to|should|would|will|and|is)\b", sentences[found.end() : found.end() + 10])
        is_name = re.fullmatch(r"[A-Za-z_][\w.]*(?:\(.*\))?", value) and value.partition("(")[0] in code
        if not is_subject and (found["literal"] or not is_name or value in ("True", "False", "None")):
            return value
    return ""


def _in_session(entries: Sequence[Entry]) -> str:
    """The answer marked as wrong or, as any of them may be the wrong one, all of them."""
    answers: list[Entry] = []
    for entry in entries:
        if re.search(r"__version__|\.version\b|show_versions", entry.source):
            continue
        if entry.output:
            answers.append(entry)
    marked = [entry for entry in answers if MARKED_WRONG.search((entry.source + entry.output).partition("#")[2])]
    outputs = [entry.output for entry in marked[:1] or answers]
    return "\n".join(
        _without_remark(line)
        for output in outputs
        for line in output.split("\n")
        if not _is_log(line) and " at 0x" not in line
    )


def _is_log(line: str) -> bool:
    return bool(LOG.match(line) or ("Warning: " in line and PYTHON_WARNING.match(line)))


def _shown(pieces: Sequence[Piece], indexes: Sequence[int], vocabulary: Vocabulary, *, expected: bool) -> str:
    """The block of output that belongs to the program, on the given side."""
    end = indexes[-1] if indexes else len(pieces)
    later_code = (index for index in range(end + 1, len(pieces)) if _is_another_program(pieces[index]))
    own = range(end + 1, next(later_code, len(pieces)))
    for index in [*own, *range(len(pieces))]:
        piece = pieces[index]
        if piece.role in ("fix", "environment") or _is_expected(piece) != expected:
            continue
        if piece.entries and (not expected or index == end + 1):
            continue
        is_labelled = piece.role in ("actual", "expected") and bool(indexes or _RESULT_FIELD.search(piece.heading))
        follows = index in own and (expected or index - end <= 2 or _CAPTION_ACTUAL.search(piece.caption))
        if (is_labelled or follows) and (text := _printed(piece, vocabulary, is_labelled=is_labelled)):
            is_value = is_labelled or piece.caption or pieces[index - 1].kind == "shell" or _HAS_VALUE.search(text)
            if is_value:
                return text
    return ""


def _is_another_program(piece: Piece) -> bool:
    return piece.kind == "python" and piece.role != "expected" and not _is_expected(piece)


def _is_expected(piece: Piece) -> bool:
    wishes = [found.end() for found in _CAPTION_EXPECTED.finditer(piece.caption)]
    facts = [found.end() for found in _CAPTION_ACTUAL.finditer(piece.caption)]
    if wishes or facts:
        return max(wishes, default=0) > max(facts, default=0)
    return piece.role == "expected"


def _printed(piece: Piece, vocabulary: Vocabulary, *, is_labelled: bool) -> str:
    lines = piece.text.split("\n")
    if piece.kind == "prose" and is_labelled and _is_unfenced_result(piece):
        lines = [line.strip("`") for line in lines]
    elif piece.kind != "output":
        return ""
    kept = []
    for before, line in zip(["", *lines], lines, strict=False):
        is_quoted_source = line.startswith("  ") and "Warning: " in before
        if not (_is_log(line) or is_noise(line, vocabulary) or is_quoted_source or _NOT_PRINTED.fullmatch(line)):
            kept.append(_without_remark(line))
    text = textwrap.dedent("\n".join(kept)).strip("\n")
    return "" if _ONLY_A_REMARK.match(text) else text


def _is_unfenced_result(piece: Piece) -> bool:
    if not _RESULT_FIELD.search(piece.heading) or re.match(r"\W*[A-Z][a-z]+ [a-z\d]", piece.text):
        return False
    has_words = any(is_sentence(line) or URL.search(line) for line in piece.text.split("\n"))
    return not has_words and bool(_HAS_VALUE.search(piece.text))


def _without_remark(line: str) -> str:
    return re.split(r" (?:#|<-+) ", line, maxsplit=1)[0].rstrip()

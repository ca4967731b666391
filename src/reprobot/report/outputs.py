"""Finds the wrong output and the right one, as they would be printed. In doubt, it leaves them empty."""

import re
import textwrap
from collections.abc import Sequence

from reprobot.report.lines import LOG, PYTHON_WARNING, URL, is_sentence
from reprobot.report.model import Symptom
from reprobot.report.piece import Entry, Piece
from reprobot.report.symptoms import is_noise
from reprobot.report.vocabulary import Vocabulary

_LITERAL = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?!\w|\.\d| [a-z]+s\b)|True\b|False\b|None\b|nan\b|-?inf\b|\[[^`a-zA-Z]{0,200}\]|\([-\d, ]{1,80}\)"
_VALUE = rf"(?:`(?P<quoted>[^`]{{1,200}})`|(?P<literal>{_LITERAL}))"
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
_LABEL = r"\s*(?:output|result|value)?s?\s*(?:is|:|=|->)?\s*"
_COMMENT_EXPECTED = re.compile(
    rf"(?:expect(?:ed|s)?|should (?:be|print|return|give)|instead of|want(?:ed)?)\b{_LABEL}", re.IGNORECASE
)
_COMMENT_ACTUAL = re.compile(
    rf"(?:but )?(?:actual(?:ly)?|got|observed|prints?|returns?|gives|outputs?|result|wrong|bug|=>|->)(?!\w){_LABEL}",
    re.IGNORECASE,
)
_MARKED_WRONG = re.compile(
    r"wrong|incorrect|\bbug\b|\bbad\b|unexpected|should|\?\?|!!|inconsistent|expected(?<!as expected)", re.IGNORECASE
)
_CAPTION_EXPECTED = re.compile(
    r"(?<!un)(?<!not )expect|should|correct(?<!incorrect)|desired|used to|previous|\bworks\b|would like|want",
    re.IGNORECASE,
)
_CAPTION_ACTUAL = re.compile(r"actual|instead,|\bbut\b|however|\bnow\b|current|\b(?:I|we) (?:get|got)\b", re.IGNORECASE)
_COMPLAINT = re.compile(
    r"wrong|incorrect|inconsistent|unexpected|differen|mismatch|ignore|instead of|\bnan\b|should", re.IGNORECASE
)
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
    commented_actual, commented_expected = _in_comments(code)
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
    marked = [entry for entry in answers if _MARKED_WRONG.search((entry.source + entry.output).partition("#")[2])]
    outputs = [re.sub(r"\s+(?:#|<-+) .*", "", entry.output) for entry in marked[:1] or answers]
    return "\n".join(
        line for output in outputs for line in output.split("\n") if not _is_log(line) and " at 0x" not in line
    )


def _is_log(line: str) -> bool:
    return bool(LOG.match(line) or ("Warning: " in line and PYTHON_WARNING.match(line)))


def _shown(pieces: Sequence[Piece], indexes: Sequence[int], vocabulary: Vocabulary, *, expected: bool) -> str:
    """The block of output that belongs to the program, on the given side."""
    end = indexes[-1] if indexes else -1
    following = next(
        (
            index
            for index in range(end + 1, len(pieces))
            if pieces[index].kind == "python" and pieces[index].role != "expected"
        ),
        len(pieces),
    )
    found = []
    for index, piece in enumerate(pieces):
        if piece.role in ("fix", "environment") or (piece.entries and not expected) or _is_expected(piece) != expected:
            continue
        is_labelled = piece.role in ("actual", "expected") or expected
        follows = end < index < following and (index - end <= 2 or _CAPTION_ACTUAL.search(piece.caption))
        if (is_labelled or follows) and index - 1 not in indexes[: len(indexes) * expected * bool(piece.entries)]:
            if text := _printed(piece, vocabulary, is_labelled=is_labelled):
                found.append((not end < index < following, text))
    return min(found, key=lambda each: each[0])[1] if found else ""


def _is_expected(piece: Piece) -> bool:
    wishes = [found.end() for found in _CAPTION_EXPECTED.finditer(piece.caption)]
    facts = [found.end() for found in _CAPTION_ACTUAL.finditer(piece.caption)]
    if wishes or facts:
        return max(wishes, default=0) > max(facts, default=0)
    return piece.role == "expected"


def _printed(piece: Piece, vocabulary: Vocabulary, *, is_labelled: bool) -> str:
    lines = piece.text.split("\n")
    if piece.kind == "prose":
        is_data = all(not is_sentence(line) and not URL.search(line) for line in lines) and re.search(
            r"\d|True|False|nan", piece.text
        )
        is_result_field = re.search(r"result|output|outcome", piece.heading, re.IGNORECASE)
        if not (is_labelled and is_data and is_result_field) or re.match(r"[A-Z][a-z]+ [a-z]", piece.text):
            return ""
        lines = [line.strip("`") for line in lines]
    elif piece.kind != "output":
        return ""
    kept = []
    for before, line in zip(["", *lines], lines, strict=False):
        is_quoted_source = line.startswith("  ") and "Warning: " in before
        if not (
            _is_log(line)
            or is_noise(line, vocabulary)
            or is_quoted_source
            or line == ">>>"
            or line.lstrip().startswith("#")
        ):
            kept.append(re.sub(r"\s+(?:#|<-+) .*", "", line) if len(line) < 500 else line)
    text = textwrap.dedent("\n".join(kept)).strip("\n")
    is_remark = re.match(r"(?:no|none|n/?a|see|nothing|same|as)\b[ .,]|n/?a$|\W*$", text, re.IGNORECASE)
    return "" if is_remark else text


def _in_comments(code: str) -> tuple[str, str]:
    """The first result that the code's comments give as wrong, and the right one."""
    actual = expected = ""
    for line in code.split("\n"):
        comment = line[:500].partition("# ")[2].strip()
        wish = _COMMENT_EXPECTED.search(comment)
        if wish and not comment[: wish.start()].endswith(("as ", "un", "not ")):
            wished, *rest = re.split(r",? (?=but |got |actual)", comment[wish.end() :], maxsplit=1)
            expected = expected or _commented_value(wished)
            comment = rest[0] if rest else comment[: wish.start()]
        elif not _MARKED_WRONG.search(comment) and not re.match(r"actual|got\b|observed", comment, re.IGNORECASE):
            continue
        label = _COMMENT_ACTUAL.match(comment)
        actual = actual or _commented_value(comment[label.end() :] if label else comment)
        if actual and expected:
            break
    return actual, expected


def _commented_value(text: str) -> str:
    text = re.sub(r"[\s,;(<-]*\b(?:wrong|incorrect|bug|bad|inconsistent|but|which)\b.*", "", text, flags=re.IGNORECASE)
    text = text.strip(" ,;-(!?`" if text.count("(") > text.count(")") else " ,;!?`").rstrip(" -")
    looks_printed = re.fullmatch(rf"{_LITERAL}|[\[({{'\"].*[\])}}'\"]|[\w.]+\(.*\d.*\)|np\.\w+\(\w+\)", text)
    return text.strip("'\"") if looks_printed else ""

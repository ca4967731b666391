"""Finds the wrong output and the right one, as they would be printed."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from reprobot.report.captions import stance_on_code, stance_on_output
from reprobot.report.context import Context
from reprobot.report.model import Symptom, SymptomSource
from reprobot.report.piece import Piece, Prompt, text_at
from reprobot.report.symptom.comments import each_comment, noted_in_comments, results_in_comments
from reprobot.report.symptom.logs import is_noise, python_warning
from reprobot.report.symptom.sentences import results_after_labels, results_in_sentences, value_after_should
from reprobot.report.symptom.values import MARKED_WRONG, Results
from reprobot.report.text.lines import LOG, PYTHON_WARNING, TRACEBACK, URL, is_sentence

_COMPLAINT = re.compile(
    r"wrong|incorrect|inconsistent|unexpected|differen|mismatch|ignore|instead of|\bnan\b|should", re.IGNORECASE
)
"""Words that say a result is wrong, such as `incorrect`."""
ANY_COMPLAINT = re.compile(
    rf"{_COMPLAINT.pattern}|expect|n't"
    r"|\b(?:not|no longer|but|however|bug|regress\w*|broken|fails?|missing|misbehaves)\b",
    re.IGNORECASE,
)
"""Those words, and any that only hint at a problem, such as `but`."""
_RESULT_FIELD = re.compile(r"(?:actual|expected|current) (?:result|output|outcome)|^(?:results?|output)$", re.I)
"""A heading that asks for output and not for a description, such as `Actual Results`."""
_HAS_VALUE = re.compile(r"[\d\[({]|True|False|None|nan")
_NOT_PRINTED = re.compile(
    r">>>|\s*+#.*|\W*+(?:outputs?|results?|out\[\d*\]) ?:|(?:[a-z -]{0,30}:? )?v?\d+\.\d+\.\d+(?!\.\d)\S*"
    r"|Process finished.*|\s*+\.\.\.|.*\bat 0x.*",
    re.IGNORECASE,
)
"""A line in an output block that is not compared: a prompt, a label, a version, or one with a memory address."""
_ONLY_A_REMARK = re.compile(r"(?:no|not|n/?a|see|nothing|same|as|when|I)(?:[ .,]|$)|\W*+$|none\.$", re.IGNORECASE)
"""The start of an answer that holds no output, such as `N/A` or `see above`. Empty text matches too."""
_VARIANT = re.compile(r"\b(?:remov|without|if |when |with |chang|replac|using |on )", re.IGNORECASE)
"""A caption of output from changed code or another set-up, such as `If I remove the cast`."""
_TIMING = re.compile(r"\d(?:ms|us|s)/(?:step|sample|epoch)|ETA: |\d ?(?:seconds|ms|[mµn]s per loop)\b")
_TIMING_OR_TRACEBACK = re.compile(f"{_TIMING.pattern}|{TRACEBACK.pattern}")
_COMPARES = re.compile(r"(?m)^\s*+(?!if |elif |while |assert )[^#\n]{0,300}?(?:==|close\(|equals?\()")
"""A line that computes a comparison outside a condition or an assert, such as `print(a == b)`."""
_MAX_QUOTED = 4
_MAX_OUTPUT_CHARACTERS = 8000
_DOCTEST = re.compile(r"^ *+Got:$", re.MULTILINE)


class _OutputBlock(NamedTuple):
    text: str
    stance: int
    """1 if the report gives it as the actual output, -1 if as the expected output, else 0."""
    follows: bool
    """Whether it comes after the program as that program's own output."""
    has_warning: bool


def find_outputs(pieces: Sequence[Piece], indexes: Sequence[int], context: Context) -> Iterator[Symptom]:
    """The wrong-output and missing-output symptoms of the program made of the pieces at `indexes`, strongest first."""
    code = text_at(pieces, indexes)
    last = pieces[indexes[-1]] if indexes else None
    prose = [piece for piece in pieces if _is_prose(piece) and piece.role not in ("aside", "environment")]
    doctests = "\n".join(piece.text for piece in pieces if piece.kind == "output" and _DOCTEST.search(piece.text))
    blocks = list(_output_blocks(pieces, indexes, context))
    by_stance = {stance: next((each.text for each in blocks if each.stance == stance), "") for stance in (1, -1)}
    session = _session_output(last.prompts, context) if last and last.kind == "python" else ""
    has_rival = bool(session) and _has_rival_session(pieces, indexes, context)
    marked: list[tuple[Results, SymptomSource]] = [
        (results_after_labels(doctests), "block"),
        (Results("" if has_rival else session), "block"),
        (Results(by_stance[1], by_stance[-1]), "block"),
        (results_in_comments(code, context.versions), "literal"),
        *((results, "literal") for results in results_in_sentences(prose, code, context.versions)),
    ]
    expected = next(
        (_as_python(each.expected) for each, _ in marked if 0 < len(each.expected) <= _MAX_OUTPUT_CHARACTERS), ""
    )
    wrong = [(_as_python(results.actual), source) for results, source in marked if results.actual]
    if (
        wrong
        and not expected
        and (implied := value_after_should(prose, code)) not in "".join(each for each, _ in wrong)
    ):
        expected = implied
    words = "\n".join([context.title, *(piece.text for piece in prose), *(last.comments if last else ())])
    unmarked_session = Symptom("wrong-output", actual=session, expected=expected, source="block", is_marked=False)
    found = [
        *(Symptom("wrong-output", actual=actual, expected=expected, source=source) for actual, source in wrong),
        *([unmarked_session] if has_rival else []),
        *_unmarked(blocks, code, expected, context, complains=bool(ANY_COMPLAINT.search(words))),
        *(_quoted_anywhere(words, code, expected) if expected or context.versions.working else ()),
    ]
    found = [_with_true_expected(each, code) for each in found]
    usable = [
        _shortened(each)
        for each in found
        if each.actual != each.expected and not _TIMING_OR_TRACEBACK.search(each.actual)
    ]
    yield from (each for each in usable if each.source != "phrase")
    if expected and not _TIMING.search(expected) and expected not in (each.actual for each in found):
        yield Symptom("missing-output", expected=expected, source="block" if expected == by_stance[-1] else "literal")
    for each in blocks[:2] if context.versions.working else ():
        # Where the release that is said to work prints it, an unmarked block is the right output.
        if not each.stance:
            yield Symptom(
                "missing-output", expected=each.text[:_MAX_OUTPUT_CHARACTERS], source="block", is_marked=False
            )
    yield from (each for each in usable if each.source == "phrase")
    if not (expected or any(each.source != "phrase" for each in usable)) and _COMPLAINT.search(context.title):
        yield Symptom("wrong-output", source="phrase")


def _unmarked(
    blocks: Sequence[_OutputBlock], code: str, expected: str, context: Context, *, complains: bool
) -> Iterator[Symptom]:
    """Symptoms for output that the report shows without calling it wrong.

    It may be right, so each is unmarked. `complains` says whether the report's words hint at any problem.
    """
    unmarked = Symptom("wrong-output", expected=expected, source="block", is_marked=False)
    neutral = [each for each in blocks if each.stance == 0]
    own = [each.text for each in neutral if each.follows] or [each.text for each in neutral[:1]]
    if own:
        # Beside a warning, the complaint may be about that.
        is_all_there_is = complains and not any(each.has_warning for each in neutral)
        yield replace(unmarked, actual="\n".join(own), stands_alone=is_all_there_is or bool(expected))
    if len(own) == 2 and not expected:
        # The captions may not be in English, so offer each block as the wrong output and the other as the right one.
        yield from (replace(unmarked, actual=actual, expected=right) for actual, right in (own, own[::-1]))
    for noted, source, is_labelled in noted_in_comments(code):
        # An unlabelled value may be the right one, so it counts alone only if the failing version is known.
        is_seen = complains and (is_labelled or bool(context.versions.failing))
        yield replace(unmarked, actual=_as_python(noted), source=source, stands_alone=is_seen)


def _quoted_anywhere(words: str, code: str, expected: str) -> Iterator[Symptom]:
    """Weak symptoms that take a comment, or a span between backticks, for the wrong value."""
    spans = [span for span in re.findall(r"`([^`\n]{1,200})`", words) if span not in code and _HAS_VALUE.search(span)]
    for value in list(dict.fromkeys([*each_comment(code), *spans]))[:_MAX_QUOTED]:
        is_alike = SequenceMatcher(None, value, expected[:400]).ratio() > 0.6
        yield Symptom(
            "wrong-output", actual=value, expected=expected, source="phrase", is_marked=False, stands_alone=is_alike
        )


def _with_true_expected(output: Symptom, code: str) -> Symptom:
    """The symptom with True as the expected output, if the code prints a comparison and False is the wrong output."""
    is_comparison = output.actual == "False" and not output.expected and _COMPARES.search(code)
    return replace(output, expected="True") if is_comparison else output


def _shortened(output: Symptom) -> Symptom:
    """The symptom with very long output cut to its end. It is then unmarked, as the wrong part may be cut off."""
    if max(len(output.actual), len(output.expected)) <= _MAX_OUTPUT_CHARACTERS:
        return output
    end = output.actual[-_MAX_OUTPUT_CHARACTERS:].partition("\n")[2]
    return replace(
        output, actual=end, expected=output.expected[:_MAX_OUTPUT_CHARACTERS], is_marked=False, stands_alone=False
    )


def _as_python(value: str) -> str:
    """The value with `NaN`, as people write it, changed to `nan`, as Python prints it."""
    return re.sub(r"(?m)^NaN$", "nan", value)


def _is_prose(piece: Piece) -> bool:
    """Whether the piece is prose, counting an answer that a form has fenced, such as "No error, the result is 3"."""
    return piece.kind == "prose" or (piece.kind == "output" and piece.text[:8].lower() == "no error")


def _has_rival_session(pieces: Sequence[Piece], indexes: Sequence[int], context: Context) -> bool:
    """Whether the report has another session and calls neither one wrong, so that this one may be the right one."""
    own = pieces[indexes[-1]]
    is_marked = any(MARKED_WRONG.search(comment) for comment in own.comments)
    if is_marked or own.role in ("actual", "reproduce") or stance_on_code(own, context.versions) > 0:
        return False
    return any(
        index not in indexes
        and piece.kind == "python"
        and piece.role not in ("aside", "expected", "environment")
        and any(prompt.has_result for prompt in piece.prompts)
        and min(stance_on_code(piece, context.versions), stance_on_output(piece, context.versions)) >= 0
        for index, piece in enumerate(pieces)
    )


def _session_output(prompts: Sequence[Prompt], context: Context) -> str:
    """The output of the first prompt that a comment calls wrong or, if there is none, of all prompts."""
    answers = [each for each in prompts if each.has_result]
    marked = [
        each
        for each in answers
        if MARKED_WRONG.search(re.sub(r"^.*?(?:#|<--|$)", "", each.source + each.output, flags=re.DOTALL))
    ]
    return _as_printed("\n".join(each.output for each in marked[:1] or answers), context)


def _output_blocks(pieces: Sequence[Piece], indexes: Sequence[int], context: Context) -> Iterator[_OutputBlock]:
    """The blocks of output that may belong to the program, starting with those right after it."""
    end = indexes[-1] if indexes else len(pieces)
    code = text_at(pieces, indexes)
    later_code = (index for index in range(end + 1, len(pieces)) if _is_another_program(pieces[index], context))
    last = pieces[end].text if indexes else ""
    own = range(end + 1, next(later_code, len(pieces)))
    for index in dict.fromkeys([*own, *range(len(pieces))]):
        piece = pieces[index]
        if piece.role in ("aside", "environment") or piece.kind not in ("output", "prose"):
            continue
        stance = stance_on_output(piece, context.versions)
        if piece.prompts and (
            stance >= 0 or index == end + 1 or piece.prompts[-1].source.partition("#")[0].strip() not in code
        ):
            continue
        is_labelled = piece.role in ("actual", "expected") and bool(indexes or _RESULT_FIELD.search(piece.heading))
        is_labelled |= stance < 0 and piece.kind == "output" and _is_same_run(piece, pieces[index - 1], last)
        follows = index in own and bool(
            stance or index - end <= 2 or (piece.caption.endswith(":") and index - end <= 6)
        )
        if piece.kind == "prose":
            text = piece.text.replace("`", "") if is_labelled and _is_unfenced_result(piece) else ""
        else:
            is_introduced = piece.caption or pieces[index - 1].kind == "shell" or _HAS_VALUE.search(piece.text)
            text = piece.text if is_labelled or (follows and is_introduced) else ""
            text = _session_output(piece.prompts, context) if text and piece.prompts else text
        text = _as_printed(text, context)
        if not _ONLY_A_REMARK.match(text):
            has_warning = python_warning(piece.lines, context.vocabulary) is not None
            yield _OutputBlock(text, stance, index in own and not _VARIANT.search(piece.caption), has_warning)


def _is_same_run(output: Piece, before: Piece, last: str) -> bool:
    """Whether `output` comes from a repeat of the program's session or command `last`, as on another version."""
    return bool(before.prompts) and before.text == last and output.caption == before.caption


def _is_another_program(piece: Piece, context: Context) -> bool:
    """Whether the piece is more code, and not expected output that happens to parse as Python."""
    return piece.kind == "python" and stance_on_output(piece, context.versions) >= 0


def _is_unfenced_result(piece: Piece) -> bool:
    """Whether prose under an "Actual" or "Expected" heading is a pasted value, and not a description."""
    if re.fullmatch(r"`[^`]+`", piece.text) and not re.match(r"`[A-Z][a-z]+ ", piece.text):
        return True
    is_bare_value = piece.text[:1].isdigit() and len(piece.text) < 40
    if not (is_bare_value or _RESULT_FIELD.search(piece.heading)) or re.match(r"\W*+[A-Z][a-z]+ [a-z\d]", piece.text):
        return False
    has_words = any(is_sentence(line) or URL.search(line) for line in piece.lines)
    return not has_words and bool(_HAS_VALUE.search(piece.text))


def _as_printed(text: str, context: Context) -> str:
    """The output without log lines, warnings, the reporter's remarks, and lines that differ between machines."""
    lines = text.split("\n")
    kept = []
    for before, line in zip(["", *lines], lines, strict=False):
        is_warning = ("Warning: " in line and PYTHON_WARNING.match(line)) or ("Warning: " in before and line[:1] == " ")
        if not (is_warning or LOG.match(line) or is_noise(line, context.vocabulary) or _NOT_PRINTED.fullmatch(line)):
            kept.append(re.split(r" (?:#|<-+) ", line, maxsplit=1)[0].rstrip())
    return textwrap.dedent("\n".join(kept)).strip("\n")

"""What a printed value looks like among a reporter's words."""

import re
from typing import NamedTuple

from reprobot.report.text.lines import is_sentence

LITERAL = (
    r"-?\d++(?:\.\d++)?(?:e[-+]?\d+)?(?![\w%]|[-.:]\d| [a-z]+s\b)|(?:True|False|None|nan|NaN|NaT|-?inf)\b"
    r"|\[(?:[^`a-zA-Z]|True|False|None|nan){0,200}\]|\([-\d., ]{1,80}\)"
)
MARKED_WRONG = re.compile(
    r"wrong|incorrect|\bbug\b|\bbad\b|should|\?\?|!!|inconsistent|expected(?<!as expected)|not (?:\w+ )?correct",
    re.IGNORECASE,
)

_VERDICT = re.compile(r"\b(?:wrong|incorrect|bug|bad|inconsistent|but|which|ok|correct|as expected)\b.*", re.IGNORECASE)
_LOOKS_PRINTED = re.compile(rf"{LITERAL}|[\[({{'\"<].*[\])}}'\">]|[\w.]+\(.*\d.*\)|np\.\w+\(\w+\)")
_DESCRIBES = re.compile(
    r"(?:no|not|nothing|an?|the|same|it|works?|raises?|fails?|errors?|crash\w*|success\w*|pass\w*)(?:[ ,.]|$)",
    re.IGNORECASE,
)


class Results(NamedTuple):
    actual: str = ""
    expected: str = ""


def value_in(text: str) -> str:
    """The value that the text consists of, apart from a remark on it."""
    text = _VERDICT.sub("", text).rstrip(" ,;!?`(<-\u2014").lstrip(" `")
    if not _LOOKS_PRINTED.fullmatch(text):
        return ""
    return text[1:-1] if text[0] == text[-1] == '"' else text


def labelled_value(text: str) -> str:
    """After "Expected:" or "Actual:", anything but a description is a value."""
    if quoted := re.fullmatch(r"`([^`]+)`\.?", text):
        return quoted[1]
    is_description = is_sentence(text) or _DESCRIBES.match(text) or "`" in text or text.endswith((".", ":"))
    return value_in(text.removesuffix(".")) or ("" if is_description else text)

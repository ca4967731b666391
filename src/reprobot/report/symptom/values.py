"""Recognises a printed value among a reporter's words."""

import re
from typing import NamedTuple

from reprobot.report.text.lines import is_sentence

LITERAL = (
    r"-?\d++(?:\.\d++)?(?:e[-+]?\d+)?(?![\w%]|[-.:]\d| [a-z]+s\b)|(?:True|False|None|nan|NaN|NaT|-?inf)\b"
    r"|\[(?:[^`a-zA-Z]|True|False|None|nan){0,200}\]|\([-\d., ]{1,80}\)"
)
"""A number, a constant, or a list or tuple of them. A count such as "3 rows" or a version is not one."""
MARKED_WRONG = re.compile(
    r"wrong|incorrect|\bbug\b|\bbad\b|should|\?\?|!!|inconsistent|expected(?<!as expected)|not (?:\w+ )?correct",
    re.IGNORECASE,
)
"""Words in a comment that call a result wrong, as in `should be 3` or `why??`."""

_TRAILING_REMARK = re.compile(
    r"\b(?:wrong|incorrect|bug|bad|inconsistent|but|which|ok|correct|as expected)\b.*", re.IGNORECASE
)
"""A remark after a value, such as `which is wrong`."""
_LOOKS_PRINTED = re.compile(rf"{LITERAL}|[\[({{'\"<].*[\])}}'\">]|[\w.]+\(.*\d.*\)|np\.\w+\(\w+\)")
"""Text that looks like a printed value, such as `[1, 2]` or `np.float32(1.0)`."""
_DESCRIBES = re.compile(
    r"(?:no|not|nothing|an?|the|same|it|works?|raises?|fails?|errors?|crash\w*|success\w*|pass\w*)(?:[ ,.]|$)",
    re.IGNORECASE,
)
"""The start of a description in place of a value, such as `no error`."""


class Results(NamedTuple):
    """The wrong output and the right one. Either is empty if it was not found."""

    actual: str = ""
    expected: str = ""


def value_in(text: str) -> str:
    """The printed value that the text consists of, without any remark: `3` for "3, which is wrong". Otherwise ""."""
    text = _TRAILING_REMARK.sub("", text).rstrip(" ,;!?`(<-\u2014").lstrip(" `")
    if not _LOOKS_PRINTED.fullmatch(text):
        return ""
    return text[1:-1] if text[0] == text[-1] == '"' else text


def labelled_value(text: str) -> str:
    """The value in the text after "Expected:" or "Actual:", where anything but a description counts as one."""
    if quoted := re.fullmatch(r"`([^`]+)`\.?", text):
        return quoted[1]
    is_description = is_sentence(text) or _DESCRIBES.match(text) or "`" in text or text.endswith((".", ":"))
    return value_in(text.removesuffix(".")) or ("" if is_description else text)

"""Reads the results that reporters note in their code's comments."""

import re
from collections.abc import Iterator

LITERAL = (
    r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?(?<!\.)(?!\w|\.\d| [a-z]+s\b)|True\b|False\b|None\b|nan\b|-?inf\b"
    r"|\[[^`a-zA-Z]{0,200}\]|\([-\d, ]{1,80}\)"
)
MARKED_WRONG = re.compile(
    r"wrong|incorrect|\bbug\b|\bbad\b|should|\?\?|!!|inconsistent|expected(?<!as expected)|not (?:\w+ )?correct",
    re.IGNORECASE,
)

_LABEL = r"\b\s*(?:output|result|value)?s?\s*(?:is|:|=|->)?\s*"
_WISH = re.compile(rf"\b(?<!as )(?<!not )(?:expect(?:ed|s)?|should (?:be|print|return|give)|instead of){_LABEL}", re.I)
_FACT = re.compile(
    rf"(?:but )?(?:actual(?:ly)?|got|observed|prints?|returns?|gives|outputs?|result|wrong|bug){_LABEL}|[=-]+> *", re.I
)
_VERDICT = re.compile(r"\b(?:wrong|incorrect|bug|bad|inconsistent|but|which|ok|correct|as expected)\b.*", re.I)
_LOOKS_PRINTED = re.compile(rf"{LITERAL}|[\[({{'\"].*[\])}}'\"]|[\w.]+\(.*\d.*\)|np\.\w+\(\w+\)")
_SHOWS = re.compile(r"\s*+(?:tf\.)?p?print\(|(?!assert|import|from|def|class|with|for|if|return)[\w.]++(?:[(\[]|$)")


def results_in_comments(code: str) -> tuple[str, str]:
    """The wrong result and the right one. With none marked as wrong, all that are noted count as the wrong output."""
    actual = expected = ""
    noted: list[str] = []
    for comment, is_on_output in _comments(code):
        is_marked = bool(MARKED_WRONG.search(comment) or re.match(r"actual|got\b|observed", comment, re.IGNORECASE))
        if wish := _WISH.search(comment):
            wished, *rest = re.split(r",? (?=but |got |actual)", comment[wish.end() :], maxsplit=1)
            expected = expected or _value(wished)
            comment = rest[0] if rest else comment[: wish.start()]
        label = _FACT.match(comment)
        value = _value(comment[label.end() :] if label else comment)
        if is_marked:
            actual = actual or value
        if is_on_output and (value or label or is_marked):
            noted.append(value)
    # A result that cannot be read may be the wrong one, and the rest would then match on every release.
    return actual or ("\n".join(noted) if all(noted) and not expected else ""), expected


def _comments(code: str) -> Iterator[tuple[str, bool]]:
    """Each comment, and whether it is on or right under a line that shows a value."""
    shows = False
    for line in code.split("\n"):
        source, _, comment = line[:500].partition("#")
        if source.strip() or not line:
            shows = bool(_SHOWS.match(source.rstrip())) and not re.match(r"[^(]*=", source)
        if comment.strip():
            yield comment.strip(), shows


def _value(text: str) -> str:
    text = _VERDICT.sub("", text).rstrip(" ,;!?`(<-").lstrip(" `")
    return text.strip("'\"") if _LOOKS_PRINTED.fullmatch(text) else ""

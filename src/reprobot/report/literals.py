"""Shields what is inside Python's string literals while the text around them is cleaned.

`<br>`, a trailing space or a control character is noise in a report, but in a string it may be the whole point.
"""

import re

_SHIFT = 0xF0000
"""A shielded character is moved this far, into a range that is for private use."""
_LITERAL = re.compile(
    r"""(?:(?<=[=(,\[{:+%])|(?<=\bin)|(?<=\breturn)|^)[ \t]*+[rbfuRBFU]{0,2}"""
    r"""(?:(\"\"\"|''')(?:\\.|(?!\1|\n```).){0,100000}+\1|(["'])(?:\\.|(?!\2)[^\n]){0,5000}+\2)""",
    re.DOTALL | re.MULTILINE,
)
_AT_RISK = re.compile(
    r"[\x01-\x08\x0b-\x1f\x7f-\xa0\u2028-\u202e\u2066-\u2069\ufeff]|<(?=[/!a-z])|`|(?<![ \t])[ \t]++(?=\n)"
)
_SHIELDED = re.compile("[\U000f0001-\U000ffeff]")


def shielded(text: str) -> str:
    return _LITERAL.sub(lambda literal: _AT_RISK.sub(_moved, literal[0]), text)


def unshielded(text: str) -> str:
    return text if text.isascii() else _SHIELDED.sub(lambda found: chr(ord(found[0]) - _SHIFT), text)


def _moved(found: re.Match[str]) -> str:
    return "".join(chr(ord(character) + _SHIFT) for character in found[0])

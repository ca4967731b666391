"""Protects the contents of Python string literals while the text around them is cleaned.

`<br>`, a trailing space or a control character is noise in a report, but in a string it may be the whole point.
"""

import re

_SHIFT = 0xF0000
"""Added to a character's code point to shield it. The result is in a private-use range that cleaning ignores."""
_STRING_LITERAL = re.compile(
    r"""(?:(?<=[=(,\[{:+%])|(?<=\bin)|(?<=\breturn)|^)[ \t]*+[rbfuRBFU]{0,2}"""
    r"""(?:(\"\"\"|''')(?:\\.|(?!\1|\n```).){0,100000}+\1|(["'])(?:\\.|(?!\2)[^\n]){0,5000}+\2)""",
    re.DOTALL | re.MULTILINE,
)
"""A string where code could have one, as in `x = "a<br>"`. An apostrophe in a sentence starts none."""
_CHANGED_BY_CLEANING = re.compile(
    r"[\x01-\x08\x0b-\x1f\x7f-\xa0\u2028-\u202e\u2066-\u2069\ufeff]|<(?=[/!a-z])|`|(?<![ \t])[ \t]++(?=\n)"
)
"""Control and invisible characters, the start of an HTML tag, backticks and trailing spaces."""
_SHIELDED = re.compile("[\U000f0001-\U000ffeff]")


def shielded(text: str) -> str:
    """The text with a stand-in for each character in a string literal that cleaning would change."""
    return _STRING_LITERAL.sub(lambda literal: _CHANGED_BY_CLEANING.sub(_stand_ins, literal[0]), text)


def unshielded(text: str) -> str:
    """The text with the stand-ins of `shielded` turned back into the original characters."""
    return text if text.isascii() else _SHIELDED.sub(lambda found: chr(ord(found[0]) - _SHIFT), text)


def _stand_ins(found: re.Match[str]) -> str:
    return "".join(chr(ord(character) + _SHIFT) for character in found[0])

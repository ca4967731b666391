"""The issues that a pull request's description says it fixes."""

import re

from markdown_it import MarkdownIt

from reprobot.bot.github.issues import REPOSITORY

_CLAIM = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+"
    rf"(?:#|GH-|(?P<short>{REPOSITORY})#|https?://[^/\s]+/(?P<long>{REPOSITORY})/issues/)(?P<number>\d{{1,10}})\b",
    re.IGNORECASE | re.ASCII,
)


def claimed_issues(description: str, repository: str) -> list[int]:
    """The issues named with a closing keyword, as in "Fixes #12". Code and HTML comments do not count."""
    numbers = []
    for block in MarkdownIt("commonmark").parse(description):
        text = "".join(each.content if each.type == "text" else " " for each in block.children or ())
        for claim in _CLAIM.finditer(text):
            if (claim["short"] or claim["long"] or repository).casefold() == repository.casefold():
                numbers.append(int(claim["number"]))
    return list(dict.fromkeys(numbers))

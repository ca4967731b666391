"""The posts of a thread, and how a file sets them apart."""

import re
from typing import Literal

from msgspec import Struct

_LOGIN = re.compile(r"\[(?!(?:[-\d]+|True|False|None|nan|inf)\])([A-Za-z\d][\w-]{0,38}(?:\[bot\])?)\]", re.ASCII)
_FENCE = re.compile(r"\s*(?:```[^`]*|~~~[^~^]*)")


class Post(Struct, frozen=True):
    text: str
    """That of the first post starts with the title."""
    author: str = ""
    role: Literal["reporter", "maintainer", "bystander"] = "reporter"
    number: int = 1
    """Its place in the thread."""
    comment_id: int | None = None


def split_posts(text: str) -> list[Post]:
    """Each post follows a line that holds only `[login]`. A text whose body does not start with one is one post."""
    lines = re.split(r"\r\n?|\n", text)
    starts: dict[int, str] = {}
    in_fence = False
    for index, line in enumerate(lines):
        found = _LOGIN.fullmatch(line.strip("\ufeff\u00a0 \t"))
        # A fence that someone left open ends where a person who has posted before posts again.
        if found and (not in_fence or found[1] in starts.values()):
            starts[index], in_fence = found[1], False
        elif _FENCE.fullmatch(line):
            in_fence = not in_fence
    first = next(iter(starts), None)
    title = [line for line in lines[:first] if line.strip()]
    if first is None or len(title) > 1:
        return [Post(text)]
    posts = []
    for number, (start, end) in enumerate(zip(starts, [*list(starts)[1:], len(lines)], strict=True), 1):
        body = "\n".join([*(title if number == 1 else ()), *lines[start + 1 : end]])
        is_reporters = starts[start].casefold() == starts[first].casefold()
        posts.append(Post(body, starts[start], "reporter" if is_reporters else "bystander", number))
    return posts


def with_fences_closed(text: str) -> str:
    is_open = sum(bool(_FENCE.fullmatch(line)) for line in text.splitlines()) % 2
    return f"{text}\n```" if is_open else text

"""The posts of a thread, and how to split a file into them."""

import re
from typing import Literal

from msgspec import Struct

_LOGIN = re.compile(r"\[(?!(?:[-\d]+|True|False|None|nan|inf)\])([A-Za-z\d][\w-]{0,38}(?:\[bot\])?)\]", re.ASCII)
"""An author's line, such as `[octocat]`. A printed list such as [0] or [True] is not one."""
_FENCE = re.compile(r"\s*(?:```[^`]*|~~~[^~^]*)")


class Post(Struct, frozen=True):
    text: str
    """The body. In the first post, the title comes before it."""
    author: str = ""
    role: Literal["reporter", "maintainer", "bystander"] = "reporter"
    number: int = 1
    """The post's position in the thread, counted from 1."""
    comment_id: int | None = None


def split_posts(text: str) -> list[Post]:
    """The posts in a file, each of which follows a line that holds only `[login]`.

    If more than a title comes before the first such line, the whole text is one post.
    """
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
    """The text with a closing fence added if one was left open, so that it cannot swallow the next post."""
    is_open = sum(bool(_FENCE.fullmatch(line)) for line in text.splitlines()) % 2
    return f"{text}\n```" if is_open else text

"""Finds where a result changes along any ordered things: releases, nightlies, commits, sets of dependencies."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct

from reprobot.verdict.model import Mark

T = TypeVar("T")
T_contra = TypeVar("T_contra", contravariant=True)

_FEW = 6
"""A gap of this many builds is run in full before the answer is given as a range."""


class Observe(Protocol[T_contra]):
    def __call__(self, item: T_contra, /, *, confirm: bool = False) -> Mark | None:
        """The item's mark, from more runs with `confirm`. None when time is up."""


class Hints(Struct, Generic[T], frozen=True):
    """Ways to make a search faster. They do not change what it finds."""

    is_cheap: Callable[[T], bool] = lambda _: False
    """Whether the item can be observed without installing it."""
    is_likely: Callable[[T], bool] = lambda _: False
    """Whether the mark often turns right after this item, as it does going back from a release such as 2.4.0."""
    preparing: Callable[[T], AbstractContextManager[object]] = nullcontext
    """Entered around each stride of a walk, with the item of the next stride."""


NO_HINTS: Hints[Any] = Hints()


class Span(Struct, Generic[T], frozen=True):
    near: T
    """The last item that is like the start."""
    far: T | None
    """The first item of the opposite mark, if one was found."""
    between: tuple[T, ...]
    """The items after `near` that were neither, or were not run: up to `far`, or to the end."""
    finished: bool


def search(items: Sequence[T], observe: Observe[T], *, walk: bool = True, hints: Hints[T] = NO_HINTS) -> Span[T]:
    """Where the mark of the first item turns into its opposite.

    With `walk`, strides double outwards from the first item, so a change close to it is found before one far away.
    Without, the last item is tried first.
    """

    by_index = Hints[int](lambda index: hints.is_cheap(items[index]), lambda index: hints.is_likely(items[index]))

    def choose(marks: Mapping[int, Mark]) -> int | None:
        return next_index(marks, len(items), walk, by_index)

    start = observe(items[0])
    marks: dict[int, Mark] = {0: start or "neither"}
    finished = start is not None
    while finished and marks[0] == start != "neither":
        wanted = choose(marks)
        near, far = bounds(marks, len(items))
        sides = [near, far] if far < len(items) else [near] if near else []
        asked = sides if wanted is None else [wanted]
        is_stride = walk and wanted is not None and wanted > max(marks)
        likely_next = choose(marks | {wanted: marks[0]}) if wanted and is_stride else None
        with nullcontext() if likely_next is None else hints.preparing(items[likely_next]):
            seen = {index: observe(items[index], confirm=wanted is None) for index in asked}
        news = {index: mark for index, mark in seen.items() if mark and mark != marks.get(index)}
        finished = None not in seen.values()
        if not news:
            break
        marks.update(news)
    near, far = bounds(marks, len(items)) if marks[0] == start != "neither" else (0, len(items))
    return Span(items[near], items[far] if far < len(items) else None, tuple(items[near + 1 : far]), finished)


def bounds(marks: Mapping[int, Mark], size: int) -> tuple[int, int]:
    """The last index with the first item's mark, and the first with the opposite mark (`size` if there is none)."""
    far = min((index for index, mark in marks.items() if mark not in (marks[0], "neither")), default=size)
    return max(index for index, mark in marks.items() if mark == marks[0] and index < far), far


def next_index(marks: Mapping[int, Mark], size: int, walk: bool, hints: Hints[int]) -> int | None:
    """Which item to try next, or None when nothing more is worth trying."""
    near, far = bounds(marks, size)
    known = sorted(index for index in marks if index <= far)
    if walk:
        for index, following in pairwise([*known, size] if far == size else known):
            if (stride := _stride(index, size, hints)) not in marks and index < stride < following:
                return stride
    elif far == size and size - 1 not in marks:
        return size - 1
    inside = [index for index in known if index > near]
    if not inside:
        return None
    gaps = list(pairwise([near, *inside]))
    # A few unusable items may be strays, with usable ones between them. Many are taken for one stretch.
    if far == size or len(gaps) > _FEW:
        gaps = gaps[:1] if far == size else [gaps[0], gaps[-1]]
    low, high = max(gaps, key=lambda gap: gap[1] - gap[0])
    return _middle(low, high, hints) if high - low > 1 else _usable_item_in_gap(marks, near, far, size)


def _stride(index: int, size: int, hints: Hints[int]) -> int:
    """Twice as far from the start as `index`, or a likely item that is up to three times as far."""
    doubled = min(max(1, 2 * index), size - 1)
    return next(filter(hints.is_likely, range(doubled, min(3 * index + 1, size))), doubled)


def _middle(low: int, high: int, hints: Hints[int]) -> int:
    """The item to try between two that differ. Likely items come first, then cheap ones close to the middle."""
    likely = list(filter(hints.is_likely, range(low + 1, high)))
    if 0 < len(likely) < high - low - 1:
        return likely[len(likely) // 2]
    if hints.is_likely(low) and not likely:
        return low + 1
    middle, slack = (low + high) // 2, min((high - low) // 4, 4)
    close = sorted(range(middle - slack, middle + slack + 1), key=lambda index: abs(index - middle))
    return next(filter(hints.is_cheap, close), middle)


def _usable_item_in_gap(marks: Mapping[int, Mark], near: int, far: int, size: int) -> int | None:
    """An item to try in a stretch of unusable ones: one for each doubling of the distance from an edge."""
    gap = range(near + 1, far)
    if far < size and len(gap) <= _FEW:
        return next((index for index in gap if index not in marks), None)
    for side in (gap, gap[::-1]) if far < size else (gap,):
        for power in range(len(side).bit_length()):
            band = side[2**power - 1 : 2 ** (power + 1) - 1]
            if not any(index in marks for index in band):
                return band[0]
    return None

"""Shortens any sequence, such as steps or text, for as long as a predicate holds."""

from collections.abc import Callable
from typing import Any, TypeVar

Items = TypeVar("Items", tuple[Any, ...], str)


def shrink(items: Items, holds: Callable[[Items], bool], *, cap: int, smallest_block: int = 1) -> Items:
    """Drop ever smaller blocks, asking `holds` at most `cap` times.

    Dropping one item can free another, so single items are tried until none can go.
    """
    size = max(1, len(items) // 2)
    while size >= smallest_block:
        start, count = 0, len(items)
        while start < len(items):
            if not cap:
                return items
            cap -= 1
            if holds(shorter := items[:start] + items[start + size :]):
                items = shorter
            else:
                start += size
        if size > 1 or len(items) == count:
            size //= 2
    return items

"""Remembers where a large table differs from the one that it was made from, so that comparing two costs what changed.

States are plain dicts, which can carry no such note themselves.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

# Comparing fewer rows one by one is as fast.
_WORTH_ASKING = 200


class Original:
    """A dict that is never changed."""

    def __init__(self, rows: dict[Any, Any]) -> None:
        self.rows = rows

    @cached_property
    def places(self) -> dict[Any, int]:
        return dict(zip(self.rows, range(len(self.rows)), strict=True))


class Revision:
    """`rows` is the original, in its order, but for the `touched` keys. Of those, `appended` were put at its end.

    That is known for as long as someone holds this object.
    """

    def __init__(
        self,
        rows: dict[Any, Any],
        original: Original,
        touched: Iterable[Any] = (),
        appended: Iterable[Any] = (),
    ) -> None:
        self.rows, self.original, self.touched = rows, original, frozenset(touched)
        self.appended = {key: place for place, key in enumerate(appended, len(original.rows))}
        if rows is not original.rows:
            _revisions[id(rows)] = self


_revisions: WeakValueDictionary[int, Revision] = WeakValueDictionary()


def touched_keys(left: dict[Any, Any], right: dict[Any, Any]) -> list[Any] | None:
    """In their order, the only keys of `left` under which `right` may hold something else. None if that is unknown."""
    if len(left) < _WORTH_ASKING or not (known := _revisions.get(id(left)) or _revisions.get(id(right))):
        return None
    original = known.original
    ours, theirs = (
        Revision(side, original) if side is original.rows else _revisions.get(id(side))
        for side in (left, right)
    )
    if not ours or not theirs or theirs.original is not ours.original:
        return None
    keys = [key for key in ours.touched | theirs.touched if key in left]
    if len(keys) > 1:
        keys.sort(key=lambda key: ours.appended[key] if key in ours.appended else original.places[key])
    return keys

"""Compares two plays of one run, and works out which declaration would make them agree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from vhb.core.data import LARGEST_COUNT, Path, is_number, leaves
from vhb.core.diff import Change, diff
from vhb.core.paths import Paths, dotted
from vhb.core.steps import Action
from vhb.core.task import Declarations
from vhb.runs.masking import Mask
from vhb.runs.player import Player, Position

Play = list[Position]
"""The start, and the position after each step."""
_ROUNDS = 8
_ID_FIELD = re.compile(r"(?:^|[._])(?:id|ID|uuid)$|[a-z]Id$")
# A time of day, a long word with a digit or a capital inside it, or hexadecimal digits.
_GENERATED_TEXT = re.compile(r"\d:\d\d|(?=[\w-]{6})[\w-]+[\dA-Z]|[\da-f]{6}")


def play_on(player: Player, earlier: Play, actions: Iterable[Action]) -> Play:
    positions = list(earlier)
    for action in actions:
        positions.append(player.advance(positions[-1], action))
    return positions


def disagreement(one: Play, other: Play, declared: Declarations, volatile: Sequence[str] = ()) -> str | None:
    found = _first_difference(one, other, (*declared.volatile, *volatile), declared.unordered)
    return (
        None
        if found is None
        else f"{f'at step {found[0]}' if found[0] else 'at the start'}, {diff(*found[1:])[0]}"
    )


def missing_volatile(one: Play, other: Play, declared: Declarations) -> list[str]:
    """Paths that, declared volatile, make the plays agree. Empty if there are none."""
    paths: list[str] = []
    for _ in range(_ROUNDS):
        found = _first_difference(one, other, (*declared.volatile, *paths), declared.unordered)
        if found is None:
            return paths
        paths += [path for path in dict.fromkeys(_varying(*found[1:])) if path not in paths]
    return []


def are_generated(one: Play, other: Play, declarations: Iterable[str]) -> bool:
    """Whether all that varies under these paths looks like ids and times, and not like chance or a leak."""
    for declaration in declarations:
        ours, theirs = (_values_at(play, Paths([declaration])) for play in (one, other))
        if ours and ours.keys() == theirs.keys():  # The same values, in another order.
            return False
        varying = [(ours | theirs)[text] for text in ours.keys() ^ theirs.keys()]
        if not _ID_FIELD.search(declaration) and not all(map(_looks_generated, varying)):
            return False
    return True


def _values_at(play: Play, paths: Paths) -> dict[str, Any]:
    parts = [
        *(position.state.data for position in play),
        *({"output": step.output} for step in play[-1].steps),
    ]
    return {str(value): value for part in parts for path, value in leaves(part) if paths.names(path)}


def _looks_generated(value: Any) -> bool:
    return abs(value) > LARGEST_COUNT if is_number(value) else bool(_GENERATED_TEXT.search(str(value)))


def _first_difference(
    one: Play, other: Play, volatile: Sequence[str], unordered: Sequence[str]
) -> tuple[int, Any, Any] | None:
    masks = Mask(volatile, unordered), Mask(volatile, unordered)
    for number, positions in enumerate(zip(one, other, strict=True)):
        pairs = list(zip(masks, positions, strict=True))
        left, right = (mask.state(position.state.data) for mask, position in pairs)
        if number and not diff(left, right):
            left, right = ({"output": mask.output(position.steps[-1].output)} for mask, position in pairs)
        if diff(left, right):
            return number, left, right
    return None


def _varying(left: Any, right: Any, root: Any = None, under: Path = ()) -> Iterator[str]:
    root = left if root is None else root
    changes = diff(left, right)
    added = [change for change in changes if change.kind == "added"]
    for change in changes:
        path = (*under, *change.path)
        twin = next((new for new in added if new.path[:-1] == change.path[:-1]), None)
        if change.kind == "changed":
            yield declaration_for(path, root)
        elif change.kind == "removed" and twin:  # One record, under two generated ids.
            added.remove(twin)
            inner = list(_varying(change.before, twin.after, root, path))
            yield from inner or [declaration_for(path, root)]
            if inner and _key_is_in_no_field(change):
                yield declaration_for(path, root)


def _key_is_in_no_field(change: Change) -> bool:
    key, record = change.path[-1], change.before
    return isinstance(key, str) and isinstance(record, dict) and key not in map(str, record.values())


def declaration_for(path: Path, state: Any) -> str:
    """`path` with `*` for each index and for each key of a collection of records."""
    parts, node = [], state
    for depth, key in enumerate(path):
        is_collection = isinstance(node, list | tuple) or (
            depth > 0 and all(isinstance(item, dict) for item in node.values())
        )
        parts.append("*" if is_collection else key)
        node = node[key]
    return dotted(tuple(parts))

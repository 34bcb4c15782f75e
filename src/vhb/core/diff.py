"""The net change between two states."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from vhb.core.data import Path, brief, canonical, same, unequal_keys
from vhb.core.paths import dotted

_ID_FIELD = re.compile(r"_?(id|uuid|key|pk)_?", re.IGNORECASE)


class Change(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One difference. A list item's index is its old one, or its new one if it was added."""

    kind: Literal["added", "removed", "changed", "reordered"]
    path: tuple[Any, ...]
    before: Any = None
    after: Any = None

    def __str__(self) -> str:
        where = dotted(self.path) or "the state"
        if self.kind == "added":
            return f"{where}: added {brief(self.after, 120)}"
        if self.kind == "removed":
            return f"{where}: removed {brief(self.before, 120)}"
        if self.kind == "reordered":
            return f"{where}: reordered"
        return f"{where}: {brief(self.before)} -> {brief(self.after)}"


def diff(before: Any, after: Any) -> tuple[Change, ...]:
    """What changed from `before` to `after`, down to single fields and whole new or removed items."""
    changes: list[Change] = []
    _walk((), before, after, changes)
    return tuple(changes)


def _walk(path: Path, before: Any, after: Any, changes: list[Change]) -> None:
    if same(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        kept = len(before)
        for key in unequal_keys(before, after):
            if key not in after:
                kept -= 1
                changes.append(Change("removed", (*path, key), before[key]))
            else:
                _walk((*path, key), before[key], after[key], changes)
        if kept < len(after):
            changes.extend(
                Change("added", (*path, key), None, after[key]) for key in after if key not in before
            )
    elif isinstance(before, list | tuple) and isinstance(after, list | tuple):
        _walk_list(path, before, after, changes)
    else:
        changes.append(Change("changed", path, before, after))


def _walk_list(path: Path, before: Sequence[Any], after: Sequence[Any], changes: list[Change]) -> None:
    places = align(before, after)
    for index, old in enumerate(before):
        if index not in places:
            changes.append(Change("removed", (*path, index), old))
        elif old != after[places[index]]:
            _walk((*path, index), old, after[places[index]], changes)
    order = [places[index] for index in sorted(places)]
    kept = set(order)
    changes.extend(Change("added", (*path, i), None, new) for i, new in enumerate(after) if i not in kept)
    if order != sorted(order):
        changes.append(Change("reordered", path, list(before), list(after)))


def align(before: Sequence[Any], after: Sequence[Any]) -> dict[int, int]:
    """For each item of `before` that lives on in `after`, edited or not, its index there."""
    shortest = min(len(before), len(after))
    if before[:shortest] == after[:shortest]:
        return {index: index for index in range(shortest)}
    shift = len(after) - len(before)
    places = {} if shift else {i: i for i in range(shortest) if before[i] == after[i]}
    if shift:
        head = next(i for i in range(shortest + 1) if i == shortest or before[i] != after[i])
        places = {i: i for i in range(head)}
        for index in range(len(before) - 1, head - 1 + max(0, -shift), -1):
            if before[index] != after[index + shift]:
                break
            places[index] = index + shift
    taken = set(places.values())
    old = [index for index in range(len(before)) if index not in places]
    new = [index for index in range(len(after)) if index not in taken]
    if len(old) > 1 or len(new) > 1:
        waiting: dict[str, list[int]] = defaultdict(list)
        for index in reversed(new):
            waiting[canonical(after[index])].append(index)
        for index in old:
            if equal := waiting.get(canonical(before[index])):
                places[index] = equal.pop()
        taken = set(places.values())
        old, new = [i for i in old if i not in places], [i for i in new if i not in taken]
    for index in old:
        edited = next((i for i in new if _is_edit(before[index], after[i], not shift and i == index)), None)
        if edited is not None:
            places[index] = edited
            new.remove(edited)
    return places


def _is_edit(old: Any, new: Any, in_place: bool) -> bool:
    """Whether `new` is `old` after an edit, rather than another item."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return in_place or same(old, new)
    ids = [key for key in old if key in new and is_id_field(key)]
    if ids:
        return all(old[key] == new[key] for key in ids)
    equal = sum(key in new and same(value, new[key]) for key, value in old.items())
    return (in_place and equal > 0) or 2 * equal > len(old)


def is_id_field(key: Any) -> bool:
    """Whether a field of this name holds its own record's id."""
    return isinstance(key, str) and _ID_FIELD.fullmatch(key) is not None

"""The net change between two states."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import compress, count, filterfalse
from operator import is_not
from typing import Any, Literal

import msgspec

from vhb.core.data import Path, brief, canonical, missing_keys, same, unequal_keys
from vhb.core.objects import as_data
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
    """What changed from `before` to `after`, down to single fields and whole new or removed items.

    1 and 1.0 are one number, and True is none.
    """
    changes: list[Change] = []
    try:
        _walk((), before, after, changes)
    except ValueError:  # A list holds arrays, which == compares item by item.
        changes.clear()
        _walk((), as_data(before), as_data(after), changes)
    return tuple(changes)


def _walk(path: Path, before: Any, after: Any, changes: list[Change]) -> None:
    if before is after:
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
                Change("added", (*path, key), None, after[key]) for key in missing_keys(after, before)
            )
    elif isinstance(before, list | tuple) and isinstance(after, list | tuple):
        _walk_list(path, before, after, changes)
    elif not same(before, after):
        old, new = as_data(before), as_data(after)
        if old is before and new is after:
            changes.append(Change("changed", path, before, after))
        else:
            _walk(path, old, new, changes)


def _walk_list(path: Path, before: Sequence[Any], after: Sequence[Any], changes: list[Change]) -> None:
    # Long lists share most of their items, so those are ruled out by identity, in loops that run in C.
    before, after = list(before), list(after)
    if len(before) <= len(after) and (
        not any(map(is_not, before, after)) or same(before, after[: len(before)])
    ):
        changes.extend(Change("added", (*path, i), None, after[i]) for i in range(len(before), len(after)))
        return
    places = align(before, after)
    unshared = map(is_not, map(before.__getitem__, places), map(after.__getitem__, places.values()))
    for index in sorted([*compress(places, unshared), *other_indexes(len(before), places)]):
        if index not in places:
            changes.append(Change("removed", (*path, index), before[index]))
        elif not same(before[index], after[places[index]]):
            _walk((*path, index), before[index], after[places[index]], changes)
    changes.extend(
        Change("added", (*path, i), None, after[i]) for i in other_indexes(len(after), places.values())
    )
    order = list(map(places.__getitem__, sorted(places)))
    if order != sorted(order):
        changes.append(Change("reordered", path, before, after))


def other_indexes(length: int, taken: Collection[int]) -> list[int]:
    return [] if len(taken) == length else list(filterfalse(set(taken).__contains__, range(length)))


def align(before: Sequence[Any], after: Sequence[Any]) -> dict[int, int]:
    """For each item of `before` that lives on in `after`, edited or not, its index there."""
    shortest = min(len(before), len(after))
    unshared = compress(count(), map(is_not, before, after))
    unequal = (index for index in unshared if before[index] != after[index])
    head = next(unequal, shortest)
    shift = len(after) - len(before)
    places = dict(enumerate(range(head if shift else shortest)))
    if head == shortest:
        return places
    if shift:
        unshared = compress(count(), map(is_not, reversed(before), reversed(after)))
        tail = min(shortest - head, next((i for i in unshared if before[~i] != after[~i]), shortest))
        places.update(zip(range(len(before) - 1, len(before) - 1 - tail, -1), count(len(after) - 1, -1)))
        old, new = list(range(head, len(before) - tail)), list(range(head, len(after) - tail))
    else:
        old = [head, *unequal]
        new = old.copy()
        for index in old:
            del places[index]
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


def applied(before: Any, changes: Sequence[Change]) -> Any:
    """The state that `diff` found these changes in. Only the containers along their paths are copied.

    A change whose place `before` lacks is left out.
    """
    inner: dict[Any, list[Change]] = defaultdict(list)
    for change in changes:
        if not change.path:
            return change.after
        inner[change.path[0]].append(Change(change.kind, change.path[1:], change.before, change.after))
    node = before if isinstance(before, dict | list | tuple) or not inner else as_data(before)
    if not inner or not isinstance(node, dict | list | tuple):
        return before
    items = dict(dict.items(node)) if isinstance(node, dict) else dict(enumerate(node))
    added = {}
    for key, own in inner.items():
        kinds = {change.kind: change for change in own if not change.path}
        if "added" in kinds:
            added[key] = kinds["added"].after
        if "removed" in kinds:
            items.pop(key, None)
        elif key in items:
            items[key] = applied(items[key], [c for c in own if c.path or c.kind != "added"])
    if isinstance(node, dict):
        return items | added
    rows = list(items.values())
    for index in sorted(added):
        rows.insert(index, added[index])
    return rows

"""Small operations on JSON-like data."""

import json
import math
import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, islice, repeat, takewhile, zip_longest
from operator import eq, is_not
from typing import Any, TypeVar

import msgspec

from vhb.core.credentials import masked
from vhb.core.objects import SCALARS, as_data
from vhb.core.revisions import touched_keys

T = TypeVar("T")
LARGEST_COUNT = 1_000_000
"""A larger number is taken for an id or a time."""
Path = tuple[Any, ...]
"""Keys and indexes from the root of a state down to one value."""

ABSENT: Any = type("Absent", (), {"__repr__": lambda self: "nothing"})()
"""In place of a value that is not there. None is a value."""

MANY_RECORDS = 48
"""Below this, copying a whole collection in C beats copying its records lazily in Python."""

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def clone(value: T) -> T:
    """A deep copy, several times faster than `copy.deepcopy`."""
    if type(value) in SCALARS:
        return value
    copied: T = pickle.loads(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    return copied


def plain(value: Any, key_types: tuple[type, ...] = (str,)) -> Any:
    """A copy that JSON can hold: other keys become text, and objects become their fields or their text."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, dict):
        return {
            key if type(key) in key_types else str(key): plain(item, key_types)
            for key, item in dict.items(value)
        }
    if isinstance(value, list | tuple):
        return [plain(item, key_types) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((plain(item) for item in value), key=canonical)
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(mode="json"))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    try:
        return plain(msgspec.to_builtins(value))
    except TypeError:
        has_text = " at 0x" not in str(value)
        return str(value) if has_text else plain(getattr(value, "__dict__", type(value).__name__))


def canonical(value: Any) -> str:
    """One spelling for equal data: sorted keys, and 150.0 as 150."""
    return _CANONICAL.encode(_whole_numbers(plain(value)))


def _whole_numbers(value: Any) -> Any:
    if type(value) is float:
        return int(value) if value.is_integer() else value
    if type(value) is dict:
        return {key: _whole_numbers(item) for key, item in value.items()}
    if type(value) is list:
        return [_whole_numbers(item) for item in value]
    return value


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def same(left: Any, right: Any) -> bool:
    """Equality as the digest has it: 1 is 1.0 but not True, and NaN equals itself."""
    if left is right:
        return True
    try:
        if left == right:
            return type(left) is str or _truths_agree(left, right)
        if type(left) in SCALARS or type(right) in SCALARS or left is ABSENT or right is ABSENT:
            return (
                isinstance(left, float)
                and isinstance(right, float)
                and math.isnan(left)
                and math.isnan(right)
            )
        if isinstance(left, dict | list) and isinstance(right, dict | list):
            return False
    except ValueError:  # Arrays are compared item by item, and the result is neither true nor false.
        pass
    ours, theirs = as_data(left), as_data(right)
    return (ours is not left or theirs is not right) and same(ours, theirs)


def _truths_agree(left: Any, right: Any) -> bool:
    """Whether two equal values have their True and False in the same places."""
    pairs: Iterable[tuple[Any, Any]]
    if isinstance(left, dict) and isinstance(right, dict):
        # A loop of its own: most dicts are small records, for which making the pairs costs more than reading them.
        for key in unshared_keys(left, right) if len(left) >= MANY_RECORDS else left:
            ours = dict.get(left, key)
            if type(ours) is str:
                continue
            if ours is not (theirs := dict.get(right, key)) and not _truths_agree(ours, theirs):
                return False
        return True
    if isinstance(left, list) and isinstance(right, list):
        left, right = list.copy(left), list.copy(right)  # A lazy list would copy each record that is read.
        pairs = compress(zip(left, right), map(is_not, left, right))  # noqa: B905
    elif isinstance(left, tuple) and isinstance(right, tuple):
        pairs = zip(left, right, strict=True)
    else:
        return (type(left) is bool) == (type(right) is bool) or (not is_number(left) and not is_number(right))
    for ours, theirs in pairs:
        if ours is not theirs and type(ours) is not str and not _truths_agree(ours, theirs):
            return False
    return True


def unshared_keys(left: dict[Any, Any], right: dict[Any, Any]) -> list[Any]:
    """The keys of `left` under which `right` does not hold the very same object. The loop runs in C."""
    if (touched := touched_keys(left, right)) is not None:
        return [key for key in touched if left[key] is not dict.get(right, key, ABSENT)]
    keys = list(dict.keys(left))
    theirs: Iterable[Any]
    # Keys are mostly in the same order, and then none has to be looked up.
    if keys == list(islice(dict.keys(right), len(keys))):
        theirs = dict.values(right)
    else:
        theirs = map(dict.get, repeat(right), keys, repeat(ABSENT))
    return list(compress(keys, map(is_not, dict.values(left), theirs)))


def unshared_indexes(left: Sequence[Any], right: Sequence[Any]) -> list[int]:
    """The indexes of `left` at which `right` does not hold the very same object."""
    # Most steps only append, and `any` finds that out fastest.
    inside = compress(count(), map(is_not, left, right)) if any(map(is_not, left, right)) else ()
    return [*inside, *range(len(right), len(left))]


def unequal_keys(left: dict[Any, Any], right: dict[Any, Any]) -> list[Any]:
    """The keys of `left` under which `right` holds something else or nothing."""
    # Only large collections share records, and there identity rules most of them out at once.
    keys = unshared_keys(left, right) if len(left) >= MANY_RECORDS else left
    return [key for key in keys if not same(left[key], right.get(key, ABSENT))]


def missing_keys(left: dict[Any, Any], right: dict[Any, Any]) -> list[Any]:
    """The keys of `left` that `right` lacks."""
    touched = touched_keys(left, right)
    return [key for key in (left if touched is None else touched) if key not in right]


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every scalar in `value`, with its path."""
    if isinstance(value, dict):
        for key, item in dict.items(value):
            yield from leaves(item, (*path, key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


def replaced(value: Any, path: Path, new: Any) -> Any:
    """`value` with `new` at `path`. Only the containers along the path are copied."""
    if not path:
        return new
    copy = dict(value) if isinstance(value, dict) else list(value)
    copy[path[0]] = replaced(value[path[0]], path[1:], new) if path[1:] else new
    return copy


def interleaved(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each group, then the second of each, and so on. None is left out."""
    return (item for row in zip_longest(*groups) for item in row if item is not None)


def shared_start(one: str, other: str) -> int:
    """The number of characters with which both texts begin."""
    return len(list(takewhile(bool, map(eq, one, other))))


def brief(value: Any, limit: int = 80) -> str:
    """`value` as one short line of JSON."""
    text = masked(json.dumps(plain(value), ensure_ascii=False))  # A cut credential could not be recognised.
    return text if len(text) <= limit else text[: limit - 3] + "..."

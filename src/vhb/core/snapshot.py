"""Frozen states, and private copies of them that cost only what gets touched.

A snapshot's data is never handed to a tool or a verifier, so snapshots can share their
unchanged records, and a diff can skip those by identity.
"""

import pickle
from collections.abc import Iterator
from typing import Any

import msgspec

from vhb.core.data import ABSENT, MANY_RECORDS, clone, unshared_keys
from vhb.core.errors import InputError

_SEARCH_DEPTH = 2


class Snapshot:
    __slots__ = ("__weakref__", "_pickled", "data", "digest")

    def __init__(self, data: Any, pickled: bytes | None) -> None:
        self.data = data
        self.digest: str | None = None
        """Filled in by whoever first needs it."""
        self._pickled = pickled

    @property
    def shares_records(self) -> bool:
        return self._pickled is None

    @classmethod
    def of(cls, state: Any, previous: "Snapshot | None" = None, *, adopt: bool = False) -> "Snapshot":
        """Freeze `state`. Returns `previous` itself when it can tell that nothing changed.

        With `adopt`, the caller gives `state` up if a new snapshot is made, which saves a copy.
        """
        try:
            if previous.shares_records if previous else _holds_many(state, _SEARCH_DEPTH):
                data = _share(state, previous.data if previous else ABSENT, _SEARCH_DEPTH)
                return previous if previous and data is previous.data else cls(data, None)
            pickled = pickle.dumps(state, pickle.HIGHEST_PROTOCOL)
        except (TypeError, AttributeError, pickle.PicklingError) as error:
            raise InputError(f"the state must be JSON-like data, and it cannot be copied: {error}") from None
        if previous and pickled == previous._pickled:
            return previous
        return cls(state if adopt else pickle.loads(pickled), pickled)

    def copy(self) -> Any:
        """The state as dicts and lists that the caller may change freely."""
        return pickle.loads(self._pickled) if self._pickled else _lazy_copy(self.data, _SEARCH_DEPTH)


class _Records(dict[Any, Any]):
    """A large collection whose records are each copied when first handed out."""

    __slots__ = ("_shared",)

    def __init__(self, shared: Any = ()) -> None:
        super().__init__(shared)
        self._shared = shared if type(shared) is dict else {}

    def __getitem__(self, key: Any) -> Any:
        record = super().__getitem__(key)
        if record is self._shared.get(key, ABSENT):
            record = self[key] = clone(record)
        return record

    def __iter__(self) -> Iterator[Any]:
        # Overriding this makes dict(x), {**x} and x.copy() go through __getitem__.
        return super().__iter__()

    def __copy__(self) -> dict[Any, Any]:
        return dict(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return dict, (), None, None, iter(super().items())

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key: Any, default: Any = None) -> Any:
        self.get(key)
        return super().setdefault(key, default)

    def pop(self, key: Any, *default: Any) -> Any:
        self.get(key)
        return super().pop(key, *default)

    def popitem(self) -> Any:
        key, record = super().popitem()
        return key, clone(record)

    def values(self) -> Any:
        self._copy_all()
        return super().values()

    def items(self) -> Any:
        self._copy_all()
        return super().items()

    def _copy_all(self) -> None:
        shared = self._shared
        self.update(clone({key: row for key, row in super().items() if row is shared.get(key, ABSENT)}))
        self._shared = {}


def _holds_many(value: Any, depth: int) -> bool:
    if not isinstance(value, dict):
        return False
    if len(value) >= MANY_RECORDS:
        return True
    if depth:
        for item in value.values():
            if isinstance(item, dict) and _holds_many(item, depth - 1):
                return True
    return False


def _lazy_copy(value: Any, depth: int) -> Any:
    if type(value) is not dict or not _holds_many(value, depth):
        return clone(value)
    if len(value) >= MANY_RECORDS:
        return _Records(value)
    return {key: _lazy_copy(item, depth - 1) for key, item in value.items()}


def _share(new: Any, old: Any, depth: int) -> Any:
    """A frozen copy of `new` that reuses every part of `old` that is exactly the same."""
    if depth < 0 or type(new) not in (dict, _Records) or not _holds_many(new, depth):
        return old if _identical(new, old) else clone(new)
    if type(old) is not dict:
        return clone(new)
    below = -1 if len(new) >= MANY_RECORDS else depth - 1
    frozen = dict(dict.items(new))
    changed = len(frozen) != len(old)
    for key in unshared_keys(frozen, old):
        previous = old.get(key, ABSENT)
        frozen[key] = _share(frozen[key], previous, below)
        changed = changed or frozen[key] is not previous
    return frozen if changed or list(frozen) != list(old) else old


def _identical(new: Any, old: Any) -> bool:
    # Stricter than ==, which takes 150 for 150.0 and ignores key order. A verifier may not.
    try:
        return bool(new == old) and msgspec.msgpack.encode(new) == msgspec.msgpack.encode(old)
    except (TypeError, OverflowError):
        return repr(new) == repr(old)

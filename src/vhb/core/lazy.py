"""Private copies of a large state, in which each record is copied when it is first handed out."""

from collections.abc import Callable, Iterator
from itertools import chain, compress, count
from operator import is_
from typing import Any

from vhb.core.data import ABSENT, MANY_RECORDS, clone
from vhb.core.objects import SCALARS

SEARCH_DEPTH = 3
"""How far below the root a large collection is looked for."""
# Plain values are copied so fast that sharing them pays only in a far longer list.
_MANY_VALUES = 20 * MANY_RECORDS


class LazyDict(dict[Any, Any]):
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
        return key, clone(record) if record is self._shared.get(key, ABSENT) else record

    def values(self) -> Any:
        self._copy_all()
        return super().values()

    def items(self) -> Any:
        self._copy_all()
        return super().items()

    def _copy_all(self) -> None:
        shared, self._shared = self._shared, {}
        keys = list(compress(shared, map(is_, shared.values(), map(super().get, shared))))
        self.update(zip(keys, _copies(list(map(shared.__getitem__, keys))), strict=True))


def _after_copying_all(method: Callable[..., Any]) -> Any:
    def call(self: "LazyList", /, *args: Any, **options: Any) -> Any:
        self._copy(0, len(self))
        self._shared = []
        return method(self, *args, **options)

    return call


class LazyList(list[Any]):
    """A record is still shared while it stands where it stood, so whatever moves records copies all first."""

    __slots__ = ("_shared",)

    def __init__(self, records: Any = (), shared: list[Any] | None = None) -> None:
        super().__init__(records)
        self._shared = shared or []

    def __getitem__(self, index: Any) -> Any:
        super().__getitem__(index)  # A bad index raises what a list raises.
        places = range(len(self))[index] if isinstance(index, slice) else [range(len(self))[index]]
        if places:
            self._copy(min(places[0], places[-1]), max(places[0], places[-1]) + 1)
        return super().__getitem__(index)

    def __setitem__(self, index: Any, value: Any) -> None:
        (_after_copying_all(list.__setitem__) if isinstance(index, slice) else list.__setitem__)(
            self, index, value
        )

    def __iter__(self) -> Iterator[Any]:
        if not self._shared:
            return super().__iter__()
        return self._each()

    def _each(self) -> Iterator[Any]:
        # Ever longer stretches are copied, so a search that ends early is cheap, and so is a full one.
        copied = 0
        for index, record in enumerate(super().__iter__()):
            if index >= copied:
                copied = 2 * index + 4
                self._copy(index, copied)
                record = super().__getitem__(index)
            yield record

    def __reversed__(self) -> Iterator[Any]:
        return (self[index] for index in reversed(range(len(self))) if index < len(self))

    def __radd__(self, other: Any) -> Any:
        self._copy(0, len(self))
        return NotImplemented  # The list on the left goes on, now that it can take no shared record.

    def __reduce_ex__(self, protocol: Any) -> Any:
        return list, (), None, super().__iter__()

    def __copy__(self) -> list[Any]:
        return list(self)

    __add__ = _after_copying_all(lambda self, other: list.__add__(self, other[:]))
    __delitem__ = _after_copying_all(list.__delitem__)
    __imul__ = _after_copying_all(list.__imul__)
    __mul__ = __rmul__ = _after_copying_all(list.__mul__)
    copy = _after_copying_all(list.copy)
    extend = _after_copying_all(list.extend)
    __iadd__ = _after_copying_all(list.__iadd__)
    insert = _after_copying_all(list.insert)
    pop = _after_copying_all(list.pop)
    remove = _after_copying_all(list.remove)
    reverse = _after_copying_all(list.reverse)
    sort = _after_copying_all(list.sort)

    def _copy(self, start: int, stop: int) -> None:
        records = super().__getitem__(slice(start, stop))
        places = list(compress(count(), map(is_, records, self._shared[start:stop])))
        if len(places) == len(records):
            records = _copies(records)
        else:
            for place, record in zip(places, _copies([records[place] for place in places]), strict=True):
                records[place] = record
        super().__setitem__(slice(start, stop), records)


def _copies(records: list[Any]) -> list[Any]:
    is_flat = set(map(type, records)) <= {dict} and SCALARS.issuperset(
        map(type, chain.from_iterable(map(dict.values, records)))
    )
    return list(map(dict.copy, records)) if is_flat else clone(records)


def is_large(value: Any) -> bool:
    """Whether `value` is a collection whose records are shared one by one."""
    if type(value) in (dict, LazyDict):
        return len(value) >= MANY_RECORDS
    if type(value) not in (list, LazyList) or len(value) < MANY_RECORDS:
        return False
    return len(value) >= _MANY_VALUES or type(list.__getitem__(value, 0)) not in SCALARS


def holds_many(value: Any, depth: int = SEARCH_DEPTH) -> bool:
    if is_large(value):
        return True
    if depth and type(value) in (dict, LazyDict):
        for item in dict.values(value):
            if type(item) not in SCALARS and holds_many(item, depth - 1):
                return True
    return False


def lazy_copy(value: Any, depth: int = SEARCH_DEPTH) -> Any:
    if not holds_many(value, depth):
        return clone(value)
    if type(value) is list:
        # heapq reads a list's items behind its back. Dicts have no order, so a list of them is no heap.
        return LazyList(value, value) if type(value[0]) is dict else clone(value)
    if is_large(value):
        return LazyDict(value)
    return {key: lazy_copy(item, depth - 1) for key, item in value.items()}

"""Keeps a result for each record of a collection, so that a step costs what it changed and not the whole state."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from vhb.core.data import unshared_indexes, unshared_keys

R = TypeVar("R")


class PerRecord(Generic[R]):
    """For the successive versions of one frozen dict or list, which share their unchanged records."""

    def __init__(self) -> None:
        self._records: Any = None
        self._results: Any = None

    def update(self, records: Any, work: Callable[[Any, Any], R], outdated: Iterable[Any] = ()) -> list[R]:
        """The results in order. `work(key, record)` is called for the changed records and the `outdated` keys."""
        is_dict = isinstance(records, dict)
        # If `work` raises, the next call must not trust results that are half updated.
        before: Any = self._records
        self._records = None
        if before is None or isinstance(before, dict) != is_dict:
            before, self._results = ({}, {}) if is_dict else ([], [])
        results = self._results
        if is_dict:
            keys = [*unshared_keys(records, before), *filter(records.__contains__, outdated)]
        else:
            keys = [
                *unshared_indexes(records, before),
                *(key for key in outdated if key in range(len(records))),
            ]
            results[len(records) :] = [None] * (len(records) - len(results))
        for key in keys:
            results[key] = work(key, records[key])
        if len(results) > len(records):
            for key in results.keys() - records.keys():
                del results[key]
        self._records = records
        return list(map(results.__getitem__, records) if is_dict else results)

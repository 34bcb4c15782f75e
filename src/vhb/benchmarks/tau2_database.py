"""Private copies of a tau2-bench database that cost only the records that get written to."""

import json
import pickle
from collections.abc import Iterator
from typing import Any

Saved = tuple[dict[str, dict[str, bytes]], bytes]
"""The copied records of each collection, and all the other fields, pickled."""


class Records(dict[str, Any]):
    """A collection that shares its records, and copies each one before a writing tool sees it."""

    def __init__(self, shared: dict[str, Any]) -> None:
        super().__init__(shared)
        self.shared = shared
        self.own: dict[str, Any] = {}
        """The records that were copied or added. No tool of the three domains removes one."""
        self.reading = False
        """A tool that the benchmark declares not to change anything is running."""

    def __getitem__(self, key: str) -> Any:
        record = super().__getitem__(key)
        if not self.reading and key not in self.own:
            record = self[key] = pickle.loads(pickle.dumps(record))
        return record

    def __setitem__(self, key: str, record: Any) -> None:
        super().__setitem__(key, record)
        self.own[key] = record

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def values(self) -> Any:
        return super().values() if self.reading else [self[key] for key in list(self)]

    def items(self) -> Any:
        return list(zip(list(self), self.values(), strict=True))


class Database:
    """Makes the copies of one loaded database, and says what changed in them."""

    def __init__(self, loaded: Any) -> None:
        self._model = type(loaded)
        fields = vars(loaded)
        self._collections = {name: value for name, value in fields.items() if isinstance(value, dict)}
        self._rest = [name for name in fields if name not in self._collections]
        self._initial: Saved = {}, pickle.dumps({name: fields[name] for name in self._rest})

    def copy(self, saved: Saved | None = None) -> Any:
        records, rest = saved or self._initial
        collections = {name: Records(shared) for name, shared in self._collections.items()}
        for name, own in records.items():
            for key, record in own.items():
                collections[name][key] = pickle.loads(record)
        return self._model.model_construct(**collections, **pickle.loads(rest))

    def save(self, db: Any) -> Saved:
        records = {
            name: {key: pickle.dumps(record) for key, record in getattr(db, name).own.items()}
            for name in self._collections
        }
        return records, pickle.dumps({name: getattr(db, name) for name in self._rest})

    def collections(self, db: Any) -> Iterator[tuple[str, Records]]:
        return ((name, getattr(db, name)) for name in self._collections)

    def show(self, db: Any, state: dict[str, Any]) -> None:
        """Bring `state`, the database as JSON data, up to date with `db`."""
        for name, records in self.collections(db):
            for key, record in records.own.items():
                state[name][key] = record.model_dump(mode="json", warnings=False)
        state.update(db.model_dump(mode="json", include=set(self._rest), warnings=False))

    def hash(self, db: Any) -> str:
        """Equal for two copies exactly when tau2's hash is: what changed, spelt as tau2 spells it."""
        changed = [
            (name, key, text)
            for name, records in self.collections(db)
            for key, record in records.own.items()
            if (text := _spelt(record)) != _spelt(records.shared.get(key))
        ]
        return str((sorted(changed), _spelt(db, include=set(self._rest))))


def _spelt(model: Any, **options: Any) -> str:
    data = None if model is None else model.model_dump(warnings=False, **options)
    return json.dumps(data, sort_keys=True, default=str)

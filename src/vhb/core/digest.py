"""The state digest: a SHA-256 over the canonical hashes of the records."""

import hashlib
from collections import defaultdict
from typing import Any

from vhb.core.data import Path, canonical
from vhb.core.lazy import holds_many, is_large
from vhb.core.per_record import PerRecord

# The root holds collections, and collections hold records.
_RECORD_DEPTH = 2
_MOST_COLLECTIONS = 20_000


class Digester:
    """Digests frozen states. Records that one shares with the state before it are not hashed again."""

    def __init__(self) -> None:
        self._collections: dict[Path, PerRecord[Any]] = defaultdict(PerRecord)

    def digest(self, state: Any) -> str:
        if len(self._collections) > _MOST_COLLECTIONS:
            self._collections.clear()
        return self._hash(state, ())

    def _hash(self, value: Any, path: Path) -> str:
        if len(path) == _RECORD_DEPTH or not isinstance(value, dict | list | tuple):
            text = "V" + self._canonical(value, path)
        elif isinstance(value, dict):
            parts = self._collections[path].update(
                value, lambda key, item: f"{self._hash(item, (*path, key))}{len(str(key))}:{key}"
            )
            text = "D" + "".join(sorted(parts))
        else:
            parts = self._collections[path].update(value, lambda at, item: self._hash(item, (*path, at)))
            text = "L" + "".join(parts)
        return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()

    def _canonical(self, value: Any, path: Path) -> str:
        """The same text as `canonical` gives, put together from pieces where a record holds a large collection."""
        if not holds_many(value):
            return canonical(value)

        def spell(key: Any, item: Any) -> str:
            return canonical(item) if is_large(value) else self._canonical(item, (*path, key))

        if isinstance(value, list):
            return f"[{','.join(self._collections[path].update(value, spell))}]"
        fields = dict(
            self._collections[path].update(
                value, lambda key, item: (str(key), f"{canonical(str(key))}:{spell(key, item)}")
            )
        )
        return f"{{{','.join(map(fields.__getitem__, sorted(fields)))}}}"

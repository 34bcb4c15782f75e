"""The state digest: a SHA-256 over the canonical hashes of the records."""

import hashlib
from typing import Any

from vhb.core.data import canonical

# The root holds collections, and collections hold records.
_RECORD_DEPTH = 2
_MEMO_LIMIT = 200_000


class Digester:
    """Digests frozen states. Records that they share are hashed once."""

    def __init__(self) -> None:
        # Each entry keeps its object alive, so that its id cannot be reused.
        self._memo: dict[tuple[int, int], tuple[Any, str]] = {}

    def digest(self, state: Any, *, shared: bool = True) -> str:
        """`shared=False` says that no later state will reuse this one's objects."""
        if len(self._memo) > _MEMO_LIMIT:
            self._memo.clear()
        return self._hash(state, _RECORD_DEPTH, self._memo if shared else {})

    def _hash(self, value: Any, depth: int, memo: dict[tuple[int, int], tuple[Any, str]]) -> str:
        if known := memo.get((id(value), depth)):
            return known[1]
        if depth and isinstance(value, dict):
            parts = sorted(
                f"{self._hash(item, depth - 1, memo)}{len(str(key))}:{key}" for key, item in value.items()
            )
            text = "D" + "".join(parts)
        elif depth and isinstance(value, list | tuple):
            text = "L" + "".join(self._hash(item, depth - 1, memo) for item in value)
        else:
            text = "V" + canonical(value)
        digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
        memo[id(value), depth] = (value, digest)
        return digest

"""A table's rows, kept as those that were once read whole and the edits since."""

from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

from vhb.core.revisions import Original, Revision

Row = dict[str, Any]
# A dict of 10,000 rows takes 200 kB even if it shares every row, and an audit sees thousands of states.
_TABLES_KEPT_WHOLE = 32
# The rows are rebuilt through every edit, so after this many it is cheaper to start again.
_MOST_EDITS = 32


class Edit(NamedTuple):
    removed: set[str]
    changed: dict[str, Row]
    added: list[tuple[int, str, Row]]
    """Each with its place afterwards, in ascending order."""


class Table:
    def __init__(self, rows: dict[str, Row], keys: dict[int, str] | None) -> None:
        """`keys` has, by rowid, each key that is not simply the rowid. None if rows cannot be told by rowid."""
        self._read = Original(rows)
        self._edits: tuple[Edit, ...] = ()
        self._knows_rowids = keys is not None
        self._keys = keys or {}
        self._later_keys: dict[int, str] = {}

    @property
    def rows(self) -> dict[str, Row]:
        """By key and in its order. Not to be changed."""
        return _rows_of(self).rows if self._edits else self._read.rows

    @property
    def takes_edits(self) -> bool:
        return self._knows_rowids and len(self._edits) < _MOST_EDITS

    def key_of(self, rowid: int) -> str:
        return self._later_keys.get(rowid, self._keys.get(rowid, str(rowid)))

    def edited(self, edit: Edit, keys: dict[int, str]) -> "Table":
        table = copy(self)
        table._edits, table._later_keys = (*self._edits, edit), self._later_keys | keys
        return table

    def _apply_edits(self) -> Revision:
        rows, only_appended = self._read.rows.copy(), True
        for removed, changed, added in self._edits:
            for key in removed:
                del rows[key]
            rows |= changed
            if added and added[0][0] < len(rows):
                items = list(rows.items())
                for place, key, row in added:
                    items.insert(place, (key, row))
                rows, only_appended = dict(items), False
            else:
                rows.update((key, row) for _, key, row in added)
        if not only_appended:
            return Revision(rows, Original(rows))
        appended = [key for edit in self._edits for _, key, _ in edit.added]
        altered = [key for edit in self._edits for key in (*edit.removed, *edit.changed)]
        return Revision(rows, self._read, (*altered, *appended), appended)


_rows_of = lru_cache(_TABLES_KEPT_WHOLE)(Table._apply_edits)

"""Which record an argument picks, and whether the instruction singles that one out."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from vhb.auditing.guesses.wording import Wording
from vhb.core.data import leaves
from vhb.core.diff import is_id_field

_RECORDS_COMPARED = 2000
# A larger dict is a table, whose parts are records. A smaller one may hold tables.
_MOST_TABLES = 20


class Table(NamedTuple):
    name: str
    records: dict[str, Any]
    """By id."""

    def clues(self, key: str, wording: Wording) -> set[str]:
        """The texts of a record that the instruction mentions."""
        texts = {leaf for _, leaf in leaves(self.records[key]) if isinstance(leaf, str) and len(leaf) > 1}
        return set(filter(wording.mentions, texts))

    def singles_out(self, key: str, wording: Wording) -> bool:
        clues, others = self.clues(key, wording), islice(self.records, _RECORDS_COMPARED)
        return not any(other != key and clues <= self.clues(other, wording) for other in others)


def tables_with(key: str, state: Any, depth: int = 2) -> Iterator[Table]:
    for name, part in state.items() if isinstance(state, dict) and depth else ():
        if isinstance(part, dict):
            records = {str(own): record for own, record in part.items()}
            yield from tables_with(key, part, depth - 1) if len(part) < _MOST_TABLES else ()
        else:
            records = {_id_of(row): row for row in part} if isinstance(part, list) else {}
        if key in records:
            yield Table(str(name), records)


def _id_of(row: Any) -> str:
    if not isinstance(row, dict):
        return str(row)
    return str(
        next((value for name, value in row.items() if is_id_field(name)), next(iter(row.values()), ""))
    )

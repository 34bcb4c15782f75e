"""One table's rows at one moment, and the SQL that leads from one moment to another.

A row is kept twice: as fields for the state, and as PostgreSQL's own text for it, which puts it back exactly.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from psycopg.sql import quote

from vhb.environments.rows import Edit, Row, Table
from vhb.systems.stores.postgres.catalogue import Layout

Decode = Callable[[str], Row]
"""From a row's JSON to its fields."""


class Logged(NamedTuple):
    """One row's change. An insert has no old side, and a delete no new one."""

    old: str | None
    old_json: str | None
    new: str | None
    new_json: str | None


@dataclass(frozen=True, eq=False)
class Contents:
    table: Table
    first: dict[str, str]
    """By key, the text of each row when the table was read whole."""
    later: dict[str, str | None] = field(default_factory=dict)
    """The rows that have changed since. None is a deleted one."""
    size: int = 0
    order: Sequence[str] | None = None
    """Of a small table, the texts in the order in which a query without ORDER BY gives them."""

    @classmethod
    def of(cls, layout: Layout, found: Iterable[tuple[str, str]], decode: Decode) -> "Contents":
        rows, texts = {}, {}
        for number, (text, json) in enumerate(found, 1):
            fields = decode(json)
            key = _key(layout, fields) if layout.key else str(number)
            rows[key], texts[key] = _row(layout, fields), text
        return cls(Table(rows, None), texts, size=len(rows))

    def text(self, key: str) -> str | None:
        return self.later[key] if key in self.later else self.first.get(key)

    def texts(self) -> dict[str, str]:
        return {key: text for key, text in (self.first | self.later).items() if text is not None}

    def after(self, layout: Layout, log: Sequence[Logged], decode: Decode) -> "Contents":
        """Only the net change counts, since a trigger that changes a row again is logged before its cause."""
        net = Counter(entry.new for entry in log if entry.new)
        net.subtract(entry.old for entry in log if entry.old)
        jsons = {text: json for e in log for text, json in (e[:2], e[2:]) if text and json}
        fields = {text: decode(jsons[text]) for text, count in net.items() if count}
        gone, come = list((-net).elements()), list((+net).elements())
        if not gone and not come:
            return replace(self)
        if layout.key:
            removed = {_key(layout, fields[text]) for text in gone}
            placed = {_key(layout, fields[text]): text for text in come}
        else:
            removed, placed = self._numbered(gone, come, log)
        rows = {key: _row(layout, fields[text]) for key, text in placed.items()}
        kept = self.size - len(removed - rows.keys())
        added = [
            (kept + place, key, rows[key]) for place, key in enumerate(k for k in rows if k not in removed)
        ]
        edit = Edit(removed - rows.keys(), {key: rows[key] for key in rows if key in removed}, added)
        later = self.later | dict.fromkeys(sorted(removed)) | placed
        return Contents(self.table.edited(edit, {}), self.first, later, kept + len(added))

    def _numbered(
        self, gone: list[str], come: list[str], log: Sequence[Logged]
    ) -> tuple[set[str], dict[str, str]]:
        """In a table without a primary key, an updated row keeps its number, and a new one gets the next."""
        unfound, removed, placed = Counter(gone), set(), {}
        updates = {entry.old: entry.new for entry in log if entry.old != entry.new}
        for key, text in self.texts().items() if gone else ():
            if unfound[text]:
                unfound[text] -= 1
                removed.add(key)
                new = updates.get(text)
                for _ in updates:  # It may have been updated several times.
                    new = new if new in come else updates.get(new)
                if new and new in come:
                    come.remove(new)
                    placed[key] = new
        highest = max([len(self.first), *map(int, self.later)])
        return removed, placed | {str(number): text for number, text in enumerate(come, highest + 1)}


def select_all(layout: Layout) -> str:
    order = f" ORDER BY {', '.join(f'r.{name}' for name in layout.key_in_sql)}" if layout.key else ""
    return f"SELECT ROW(r.*)::text, to_json(r.*)::text FROM ONLY {layout.in_sql} r{order}"


def select_order(layout: Layout) -> str:
    return f"SELECT ROW(r.*)::text FROM ONLY {layout.in_sql} r"


def is_rewritten(now: Contents, wanted: Contents) -> bool:
    """Whether the table is emptied and filled again: to restore its order, or because it has been made anew."""
    return wanted.order is not None or now.first is not wanted.first


def deletions(layout: Layout, now: Contents, wanted: Contents) -> Iterator[str]:
    if is_rewritten(now, wanted):
        yield f"DELETE FROM ONLY {layout.in_sql}"
    elif (texts := _only_in(now, wanted)) and layout.key:
        same = " AND ".join(f"r.{name} = gone.{name}" for name in layout.key_in_sql)
        yield f"DELETE FROM ONLY {layout.in_sql} r USING {_rows(layout, texts)} gone WHERE {same}"
    else:
        for text, count in Counter(texts).items():
            equal = f"SELECT r.ctid FROM ONLY {layout.in_sql} r WHERE ROW(r.*)::text = {quote(text)}"
            yield f"DELETE FROM ONLY {layout.in_sql} WHERE ctid = ANY(ARRAY({equal} LIMIT {count}))"


def insertions(layout: Layout, now: Contents, wanted: Contents) -> Iterator[str]:
    texts = (
        (wanted.order or [*wanted.texts().values()]) if is_rewritten(now, wanted) else _only_in(wanted, now)
    )
    if texts:
        columns = ", ".join(layout.columns_in_sql)
        values = f"SELECT {columns} FROM {_rows(layout, texts)} back"
        yield f"INSERT INTO {layout.in_sql} {columns and f'({columns})'} OVERRIDING SYSTEM VALUE {values}"


def _only_in(ours: Contents, theirs: Contents) -> list[str]:
    keys = ours.later | theirs.later
    return [text for key in keys if (text := ours.text(key)) is not None and text != theirs.text(key)]


def _rows(layout: Layout, texts: Sequence[str]) -> str:
    return f"unnest({quote(list(texts))}::text[]::{layout.in_sql}[])"


def _key(layout: Layout, fields: Row) -> str:
    parts = [str(fields[name]) for name in layout.key]
    # A comma inside one of several parts must not make two keys alike.
    return ",".join(part.replace("\\", "\\\\").replace(",", "\\,") if parts[1:] else part for part in parts)


def _row(layout: Layout, fields: Row) -> Row:
    return {name: fields[name] for name in layout.columns}

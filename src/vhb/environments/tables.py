"""Reads a database as a state. After a request, only the rows on pages that changed are read again."""

import re
import sqlite3
from collections.abc import Container
from typing import Any, NamedTuple

from vhb.core.data import MANY_RECORDS
from vhb.core.snapshot import Snapshot
from vhb.environments.database import Database
from vhb.environments.pages import Image, rowids
from vhb.environments.rows import Edit, Row, Table

# These show the inside of an index or of the file, which depends on how the rows came to be what they are.
_INTERNAL_VIEW = re.compile(r"""\bUSING\s+["'`\[]?(fts5vocab|fts4aux|dbstat)\b""", re.IGNORECASE)
# Finding a new row's place takes a query, and beyond this many it is cheaper to read the table.
_MOST_PLACED = 16


class Layout(NamedTuple):
    name: str
    root: int
    """The number of its first page. A virtual table has none."""
    columns: list[str]
    key: list[str]
    """In SQL, as is `rowid`."""
    rowid: str | None


class Reading(NamedTuple):
    image: Image
    schema: list[Any]
    layouts: list[Layout]
    tables: dict[str, Table]
    snapshot: Snapshot


def read(database: Database, previous: Reading | None, start: Reading | None) -> Reading:
    """Each table as its rows by primary key (else by rowid), with the keys as text.

    `previous` is an earlier reading whose image the database has grown from, and `start` is the task's first.
    """
    image = database.save()
    schema = database.query(
        "SELECT name, rootpage, sql FROM sqlite_master WHERE type = 'table' ORDER BY name"
    )
    if previous and previous.schema != schema:
        previous = None
    layouts = previous.layouts if previous else _layouts(database, schema)
    by_pages = previous is not None and image.keeps_long_values_of(previous.image)
    tables = {}
    for layout in layouts:
        old = previous.tables[layout.name] if previous else Table({}, None)
        table = None
        if previous and by_pages and layout.root:
            table = _updated(database, layout, old, previous.image, image)
        at_start = start.tables[layout.name].rows if start and layout.name in start.tables else ()
        tables[layout.name] = table or _whole(database, layout, old, at_start)
    snapshot = Snapshot.built_by(lambda: {name: table.rows for name, table in tables.items()})
    return Reading(image, previous.schema if previous else schema, layouts, tables, snapshot)


def _layouts(database: Database, schema: list[Any]) -> list[Layout]:
    listed = {row[1]: row for row in database.query("PRAGMA main.table_list")}
    layouts = []
    for name, root, sql in schema:
        _, _, kind, _, without_rowid, *_ = listed[name]
        is_internal = kind == "shadow" or (not root and _INTERNAL_VIEW.search(sql))
        if name.startswith("sqlite_") or is_internal:
            continue
        try:
            info = database.query(f"PRAGMA main.table_info({_quote(name)})")
            if not root:
                database.query(f"SELECT * FROM main.{_quote(name)} LIMIT 1")
        except sqlite3.OperationalError:
            if root:
                raise
            continue  # An index with no content, or a module that only the application's connections load.
        columns = [column[1] for column in info]
        taken = {column.lower() for column in columns}
        rowid = next((alias for alias in ("rowid", "_rowid_", "oid") if alias not in taken), None)
        key = [_quote(column[1]) for column in sorted(info, key=lambda column: column[5]) if column[5]]
        layouts.append(Layout(name, root, columns, key or ["rowid"], None if without_rowid else rowid))
    return layouts


def _select(
    database: Database, layout: Layout, rest: str, *values: Any
) -> list[tuple[Any, tuple[Any, ...], Row]]:
    """Rows, each with its rowid and the values of its key."""
    selected = ", ".join([layout.rowid or "NULL", *layout.key, *map(_quote, layout.columns)])
    first = 1 + len(layout.key)
    return [
        (
            found[0],
            found[1:first],
            {
                name: value.hex() if isinstance(value, bytes) else value
                for name, value in zip(layout.columns, found[first:], strict=True)
            },
        )
        for found in database.query(f"SELECT {selected} FROM main.{_quote(layout.name)} {rest}", *values)
    ]


def _whole(database: Database, layout: Layout, old: Table, at_start: Container[str]) -> Table:
    found = _select(database, layout, f"ORDER BY {', '.join(layout.key)}")
    keys = [_text(key) for _, key, _ in found]
    distinct = _distinct(keys, found, at_start)
    old_rows = old.rows
    rows = {
        key: old_rows[key] if _is_same(row, old_rows.get(key, {})) else row
        for key, (_, _, row) in zip(distinct, found, strict=True)
    }
    if distinct != keys or not layout.rowid or len(rows) < MANY_RECORDS:
        return Table(rows, None)
    return Table(
        rows, {rowid: key for key, (rowid, _, _) in zip(keys, found, strict=True) if key != str(rowid)}
    )


def _distinct(keys: list[str], found: list[Any], at_start: Container[str]) -> list[str]:
    """NULLs, commas and types can give two rows one key. The older keeps it, and the other gets a suffix."""
    distinct, taken = keys.copy(), set()
    for place in sorted(range(len(keys)), key=lambda place: found[place][0] or 0):
        rowid, values, _ = found[place]
        suffixed = f"{keys[place]}#{ascii(values) if rowid is None else rowid}"
        # A row that began with a suffix keeps it when the other goes.
        if keys[place] in taken or suffixed in at_start:
            distinct[place] = suffixed
        while distinct[place] in taken:
            distinct[place] += "#"
        taken.add(distinct[place])
    return distinct


def _updated(database: Database, layout: Layout, old: Table, before: Image, now: Image) -> Table | None:
    """`old` with the rows of the changed leaves read again, or None if the whole table must be."""
    old_tree, new_tree = before.tree(layout.root), now.tree(layout.root)
    if old_tree == new_tree:
        return old
    if not old.takes_edits:
        return None
    gone = {old.key_of(rowid) for ids in rowids(old_tree[1] - new_tree[1]) for rowid in ids}
    found = [
        row
        for ids in rowids(new_tree[1] - old_tree[1])
        for row in _select(database, layout, f"WHERE {layout.rowid} BETWEEN ? AND ?", ids[0], ids[-1])
    ]
    fresh = {_text(key): (rowid, key, row) for rowid, key, row in found}
    rows, added, removed = old.rows, fresh.keys() - gone, gone - fresh.keys()
    if len(fresh) < len(found) or len(added) > _MOST_PLACED or any(key in rows for key in added):
        return None
    if any(value is None for key in added for value in fresh[key][1]):
        return None  # NULL compares with nothing, so a query cannot find its place.
    last = len(rows) - len(removed) + len(added) - 1
    places = sorted((last - _rows_after(database, layout, fresh[key][0]), key) for key in added)
    changed = {key: row for key, (_, _, row) in fresh.items() if key in gone and not _is_same(row, rows[key])}
    edit = Edit(removed, changed, [(place, key, fresh[key][2]) for place, key in places])
    return old.edited(edit, {rowid: key for key, (rowid, _, _) in fresh.items() if old.key_of(rowid) != key})


def _rows_after(database: Database, layout: Layout, rowid: int) -> int:
    key, table = ", ".join(layout.key), f"main.{_quote(layout.name)}"
    ours = f"SELECT {key} FROM {table} WHERE {layout.rowid} = ?"
    return int(database.query(f"SELECT count(*) FROM {table} WHERE ({key}) > ({ours})", rowid)[0][0])


def _is_same(row: Row, old: Row) -> bool:
    return row == old and [*map(type, row.values())] == [*map(type, old.values())]


def _text(key: tuple[Any, ...]) -> str:
    return ",".join(map(str, key))


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'

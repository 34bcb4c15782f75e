"""A SQLite database that can be read as a state, checkpointed and restored."""

import gc
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from vhb.core.errors import InputError

Tables = dict[str, dict[str, dict[str, Any]]]


class Database:
    """In memory, or in a temporary file for an application that opens its own connections."""

    def __init__(self, in_file: bool) -> None:
        self._folder = (
            tempfile.TemporaryDirectory(prefix="vhb-", ignore_cleanup_errors=True) if in_file else None
        )
        self.path = str(Path(self._folder.name) / "state.db") if self._folder else ":memory:"
        self.connection = sqlite3.connect(self.path, check_same_thread=False, timeout=0.2)
        self.connection.execute("PRAGMA synchronous = OFF")
        self.connection.execute("PRAGMA page_size = 1024")  # Small pages make small checkpoints.
        # An empty database has no pages, and cannot be serialised until it has one.
        self.connection.execute("PRAGMA user_version = 0")
        self.empty = self.save()

    def __del__(self) -> None:
        self.connection.close()

    def save(self) -> bytes:
        try:
            image = self.connection.serialize()
        except sqlite3.ProgrammingError:
            raise InputError(
                'the application closed its connection; with database="file" it can open and close its own'
            ) from None
        # Bytes 18 and 19 mark write-ahead logging, which a copy in memory cannot use.
        return image if image[18] == 1 else image[:18] + b"\x01\x01" + image[20:]

    def load(self, image: bytes) -> None:
        self.connection.rollback()
        # Deserialising in place would keep statements that were prepared for another schema.
        with closing(sqlite3.connect(":memory:")) as source:
            source.deserialize(image)
            source.backup(self.connection, progress=_stop_if_locked)

    def columns(self) -> dict[str, list[str]]:
        return {table: [column[1] for column in self._layout(table)] for table in self._table_names()}

    def read(self) -> Tables:
        """Each table as its rows by primary key (else by rowid), with the keys as text."""
        tables: Tables = {}
        for table in self._table_names():
            layout = self._layout(table)
            names = [column[1] for column in layout]
            key = [_quote(column[1]) for column in sorted(layout, key=lambda c: c[5]) if column[5]] or [
                "rowid"
            ]
            selected = ", ".join([*key, *map(_quote, names)])
            rows = self._query(f"SELECT {selected} FROM {_quote(table)} ORDER BY {', '.join(key)}")
            tables[table] = {
                ",".join(map(str, row[: len(key)])): {
                    name: value.hex() if isinstance(value, bytes) else value
                    for name, value in zip(names, row[len(key) :], strict=True)
                }
                for row in rows
            }
        return tables

    def _table_names(self) -> list[str]:
        listed = self._query("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name")
        return [name for (name,) in listed if not name.startswith("sqlite_")]

    def _layout(self, table: str) -> list[Any]:
        return self._query(f"PRAGMA table_info({_quote(table)})")

    def _query(self, sql: str) -> list[Any]:
        cursor = self.connection.cursor()
        cursor.row_factory = None  # The application may have set its own on the connection.
        return cursor.execute(sql).fetchall()


def _stop_if_locked(status: int, remaining: int, total: int) -> None:
    """Python would retry for ever."""
    # A failed request's connection may be held by nothing but garbage, so collect that first.
    if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED) and not gc.collect():
        raise InputError(
            "the application keeps the database locked; commit or roll back at the end of every request"
        )


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'

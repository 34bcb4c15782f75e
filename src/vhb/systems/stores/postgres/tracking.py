"""Follows a database's changes. A trigger on each table logs them, and the log gives both the diff and the undo."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import psycopg
from psycopg.sql import quote

from vhb.core.environment import CannotStart
from vhb.core.snapshot import Snapshot
from vhb.environments.rows import Row
from vhb.systems.activity import is_working
from vhb.systems.masks import Masks
from vhb.systems.stores.postgres import catalogue, contents
from vhb.systems.stores.postgres.catalogue import OWN_SCHEMA, SCHEMA_MARK, Layout
from vhb.systems.stores.postgres.contents import Contents, Logged
from vhb.systems.stores.postgres.databases import Connection, PrivateDatabase
from vhb.systems.stores.postgres.scripts import run_seed
from vhb.systems.stores.seeds import Seed
from vhb.systems.stores.store import Copy, Stuck

# A row that is put back lands elsewhere in its table, and a query without ORDER BY shows that.
# So a table of up to this many rows is written again whole, which takes a few milliseconds.
_SMALL_TABLE = 500
_LOG_ROWS_BETWEEN_VACUUMS = 2000
_LOG = f"{OWN_SCHEMA}.log"
# A row's text depends on these, and must be the same in the server's sessions and in ours.
_FORMATS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO, YMD",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "bytea_output": "hex",
}
_INSTALL = f"""
    CREATE SCHEMA {OWN_SCHEMA};
    CREATE UNLOGGED TABLE {_LOG} (place bigserial, relation oid, old text, old_json text, new text, new_json text)
        WITH (autovacuum_enabled = false);
    CREATE FUNCTION {OWN_SCHEMA}.note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
        {" ".join(f"SET {name} FROM CURRENT" for name in (*_FORMATS, "search_path"))} AS $$
    BEGIN
        INSERT INTO {_LOG} VALUES (DEFAULT, TG_RELID, OLD::text, to_json(OLD)::text, NEW::text, to_json(NEW)::text);
        RETURN NULL;
    END $$
"""
_OTHER_SESSIONS = (
    "SELECT pid, state FROM pg_stat_get_activity(NULL) WHERE pid <> pg_backend_pid()"
    " AND datid = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


class _Saved(NamedTuple):
    tables: dict[str, Contents]
    sequences: tuple[str, ...] | None
    """For each, the arguments of `setval`. None if the schema has changed, and there is no way back here."""
    snapshot: Snapshot


class PostgresCopy(Copy[_Saved]):
    def __init__(self, database: PrivateDatabase, seed: Seed, masks: Masks) -> None:
        self._database, self._seed, self._masks = database, seed, masks
        self.address = database.url
        self._connection: Connection | None = None
        self._logged = 0

    def seed(self) -> None:
        self.close()
        self._database.create()
        run_seed(self._database, self._seed)

    def attach(self) -> None:
        connection = self._connection = self._database.connect()
        self._is_local = connection.info.host.startswith("/") or connection.info.hostaddr in (
            "127.0.0.1",
            "::1",
        )
        try:
            self._install(connection)
            tables = {layout.name: self._read(connection, layout) for layout in self._layouts}
            # Everything starts as a restore would leave it.
            small = [layout for layout in self._layouts if tables[layout.name].order is not None]
            self._put_back(connection, small, tables, tables, [])
            _, sequences, self._schema = self._take(connection)
        except psycopg.Error as error:
            raise CannotStart(f"the changes of the database cannot be followed: {error}") from None
        self._now = _Saved(tables, sequences, _snapshot(tables))

    def _install(self, connection: Connection) -> None:
        settings = _FORMATS | {"lock_timeout": "2s", "row_security": "off", "jit": "off"}
        connection.execute("; ".join(f"SET {name} = {quote(value)}" for name, value in settings.items()))
        as_replica = False
        with suppress(psycopg.errors.InsufficientPrivilege):
            connection.execute("SET session_replication_role = replica")
            as_replica = True
        self._layouts = catalogue.read_layouts(connection)
        self._sequences = catalogue.read_sequences(connection)
        self._switch_off, self._switch_on = catalogue.read_switches(connection, as_replica=as_replica)
        # A session that had cached numbers would go on handing them out after a restore.
        statements = [_INSTALL, *(f"ALTER SEQUENCE {name} CACHE 1" for name in self._sequences)]
        for table in (layout.in_sql for layout in self._layouts):
            statements += [
                f"CREATE TRIGGER {OWN_SCHEMA} AFTER INSERT OR UPDATE OR DELETE ON {table} FOR EACH ROW"
                f" WHEN (pg_backend_pid() <> {connection.info.backend_pid}) EXECUTE FUNCTION {OWN_SCHEMA}.note()",
                # A vacuum at a random moment would change the plans, and so the order of rows.
                f"ALTER TABLE {table} ENABLE ALWAYS TRIGGER {OWN_SCHEMA}, SET (autovacuum_enabled = false)",
            ]
        connection.execute("; ".join(statements))
        values = [f"(SELECT last_value || ', ' || is_called FROM {name})" for name in self._sequences]
        self._taking = f"""
            WITH taken AS (DELETE FROM {_LOG} RETURNING *)
            SELECT (SELECT json_agg(ARRAY[relation::text, old, old_json, new, new_json] ORDER BY place) FROM taken),
                   ARRAY[{", ".join(values)}]::text[], ({SCHEMA_MARK})
        """

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def check_reachable(self) -> None:
        """An outage ends vhb's own connection too, and that is never opened again."""
        if not self._connection:
            return
        with suppress(psycopg.Error):
            self._connection.execute("SELECT 1")
        if self._connection.broken:
            raise CannotStart(
                "the connection to PostgreSQL was lost. An outage says nothing about a verifier, so vhb has stopped; "
                "continue an audit with --resume"
            )

    def is_busy(self) -> bool:
        if not self._connection:
            return False
        with suppress(psycopg.Error):
            sessions = self._connection.execute(_OTHER_SESSIONS).fetchall()
            # A session that has been sent a query counts as idle until it gets its turn on a core.
            return any(state == "active" or (self._is_local and is_working(pid)) for pid, state in sessions)
        return False

    def save(self) -> _Saved:
        with self._unless_stuck() as connection:
            if not self._follow(connection):
                tables = {t.name: self._read(connection, t) for t in catalogue.read_layouts(connection)}
                self._now = _Saved(tables, None, _snapshot(tables))
        return self._now

    def can_restore(self, saved: _Saved) -> bool:
        return saved.sequences is not None

    def restore(self, saved: _Saved) -> None:
        with self._unless_stuck() as connection:
            if not self._follow(connection) or saved.tables.keys() != self._now.tables.keys():
                raise Stuck("the schema has changed")
            now = self._now
            changed = [t for t in self._layouts if now.tables[t.name] is not saved.tables[t.name]]
            settings = [
                f"SELECT setval({quote(name)}, {wanted})"
                for name, value, wanted in zip(
                    self._sequences, now.sequences or (), saved.sequences or (), strict=True
                )
                if value != wanted
            ]
            # If this is cut short, nothing is known of the database.
            self._now = now._replace(sequences=None)
            self._put_back(connection, changed, now.tables, saved.tables, settings)
            self._now = saved

    def _follow(self, connection: Connection) -> bool:
        """Catch up with the log. False if something has changed that the log does not show."""
        now = self._now
        if now.sequences is None:
            return False
        try:
            logs, sequences, schema = self._take(connection)
        except psycopg.errors.UndefinedTable:  # A sequence was dropped, or the log.
            schema = None
        if schema != self._schema:
            self._now = now._replace(sequences=None)
            return False
        tables = dict(now.tables)
        for layout in self._layouts:
            if log := logs.get(layout.oid):
                after = tables[layout.name].after(layout, log, self._decode)
                tables[layout.name] = self._with_order(connection, layout, after)
        is_same = all(tables[name].table is now.tables[name].table for name in tables)
        self._now = _Saved(tables, sequences, now.snapshot if is_same else _snapshot(tables))
        return True

    def _take(self, connection: Connection) -> tuple[dict[int, list[Logged]], tuple[str, ...], str | None]:
        """Empty the log. Gives its entries by table, the sequences, and the mark of the schema."""
        [(entries, sequences, schema)] = connection.execute(self._taking, prepare=True).fetchall()
        logs = defaultdict(list)
        for relation, *sides in entries or ():
            logs[int(relation)].append(Logged(*sides))
        self._logged += len(entries or ())
        if self._logged > _LOG_ROWS_BETWEEN_VACUUMS:
            self._logged = 0
            connection.execute(f"VACUUM (TRUNCATE false) {_LOG}")
        return logs, tuple(sequences), schema

    def _read(self, connection: Connection, layout: Layout) -> Contents:
        with _all_rows_shown(connection, layout):
            found = Contents.of(layout, connection.cursor().stream(contents.select_all(layout)), self._decode)
        if found.size > _SMALL_TABLE:
            connection.execute(f"ANALYZE {layout.in_sql}")
        return self._with_order(connection, layout, found)

    def _with_order(self, connection: Connection, layout: Layout, found: Contents) -> Contents:
        if found.size > _SMALL_TABLE:
            return found
        with _all_rows_shown(connection, layout):
            return replace(
                found, order=[text for (text,) in connection.execute(contents.select_order(layout))]
            )

    def _decode(self, text: str) -> Row:
        fields: Row = json.loads(self._masks.in_state(text), parse_float=_exact)
        return fields

    def _put_back(
        self,
        connection: Connection,
        layouts: list[Layout],
        now: dict[str, Contents],
        wanted: dict[str, Contents],
        settings: list[str],
    ) -> None:
        if not layouts:
            if settings:
                connection.execute("; ".join(settings), prepare=False)
            return
        sides = [(layout, now[layout.name], wanted[layout.name]) for layout in layouts]
        deletions = [*self._switch_off, *(sql for side in sides for sql in contents.deletions(*side))]
        insertions = [
            *(sql for side in sides for sql in contents.insertions(*side)),
            *settings,
            *self._switch_on,
        ]
        if emptied := [side[0] for side in sides if contents.is_rewritten(*side[1:])]:
            self._delete_and_vacuum(connection, deletions, emptied)
            deletions = []
        connection.execute("; ".join([*deletions, *insertions]), prepare=False)
        if self._switch_on:
            [(self._schema,)] = connection.execute(SCHEMA_MARK).fetchall()

    def _delete_and_vacuum(self, connection: Connection, deletions: list[str], emptied: list[Layout]) -> None:
        """After a vacuum, rows lie in the order in which they are inserted."""
        # Pages are filled in order only if they are new. Giving them back takes a lock that a reader may hold.
        should_shrink = f"""
            SELECT bool_or(pg_relation_size(t) > current_setting('block_size')::int) AND NOT EXISTS (
                SELECT FROM ({_OTHER_SESSIONS}) others WHERE state <> 'idle'
            ) FROM unnest({quote([layout.in_sql for layout in emptied])}::text[]::regclass[]) t
        """
        [(shrinks,)] = connection.execute("; ".join([should_shrink, *deletions]), prepare=False).fetchall()
        names = ", ".join(layout.in_sql for layout in emptied)
        connection.execute(f"VACUUM (TRUNCATE {shrinks}, INDEX_CLEANUP on) {names}", prepare=False)

    @contextmanager
    def _unless_stuck(self) -> Iterator[Connection]:
        if not self._connection:
            raise Stuck("the database is being made anew")
        try:
            yield self._connection
        except psycopg.Error as error:
            self.check_reachable()
            raise Stuck(self._masks.in_message(str(error))) from None


@contextmanager
def _all_rows_shown(connection: Connection, layout: Layout) -> Iterator[None]:
    """The policies are lifted in a transaction that is rolled back, so the server stays bound by them."""
    if not layout.hides_rows:
        yield
        return
    with connection.transaction(force_rollback=True):
        connection.execute(f"ALTER TABLE {layout.in_sql} NO FORCE ROW LEVEL SECURITY")
        yield


def _exact(digits: str) -> float | int | str:
    """A float where that loses no digit. Otherwise two values could be equal in the state and not in the table."""
    if Decimal(repr(number := float(digits))) == (exact := Decimal(digits)):
        return number
    return int(exact) if exact == exact.to_integral_value() else f"{exact:f}".rstrip("0")


def _snapshot(tables: dict[str, Contents]) -> Snapshot:
    return Snapshot.built_by(lambda: {name: found.table.rows for name, found in tables.items()})

"""Runs a seed in the copy, which stands in for any database that the seed names."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import psycopg

from vhb.core.errors import InputError
from vhb.systems.stores.postgres.databases import Connection, PrivateDatabase
from vhb.systems.stores.postgres.statements import CONNECT, Script, Statement
from vhb.systems.stores.seeds import Seed

_NAME = r'(?:"(?:[^"]|"")+"|[\w$]+)'
_CHANGES_ROWS = re.compile(r"(?:INSERT|UPDATE|DELETE)\b", re.IGNORECASE)
_CREATES_DATABASE = re.compile(rf"CREATE\s+DATABASE\b\s*({_NAME})", re.IGNORECASE)
_CREATES_ROLE = re.compile(r"CREATE\s+(?:ROLE|USER)\b", re.IGNORECASE)
# vhb makes, names, owns and drops the copy. Run as they are, these would reach the user's own database.
_MANAGES_DATABASE = re.compile(
    rf"(?:CREATE|DROP)\s+DATABASE\b|ALTER\s+DATABASE\b(?!\s*{_NAME}\s+(?:RE)?SET\b(?!\s+TABLESPACE\b))",
    re.IGNORECASE,
)
_NAMES_DATABASE = re.compile(
    rf"((?:ALTER|COMMENT\s+ON|(?:GRANT|REVOKE)\b[^'\"]*?\bON|ALTER\s+(?:ROLE|USER)\s+{_NAME}\s+IN)\s+DATABASE\b)"
    rf"\s*{_NAME}(?:\s*,\s*{_NAME})*",
    re.IGNORECASE,
)
_CHANGES_SERVER = re.compile(
    r"ALTER\s+SYSTEM\b|(?:CREATE|DROP)\s+(?:TABLESPACE|SUBSCRIPTION)\b", re.IGNORECASE
)


def run_seed(database: PrivateDatabase, seed: Seed) -> None:
    """As in psql, a statement is committed before the next, unless the seed begins a transaction."""
    statements = _batched(_confined(Script(seed), database.name))
    sessions = (
        session for connects, session in groupby(statements, lambda s: s.sql == CONNECT) if not connects
    )
    for number, session in enumerate(sessions):
        with database.connect() as connection:
            # Every copy gets the same numbers from random().
            connection.execute("SELECT setseed(%s)", [number / (number + 1)])
            for statement in session:
                _run(connection, statement)
            _run(connection, Statement("COMMIT", seed.name, 0))


def _confined(statements: Iterable[Statement], copy: str) -> Iterator[Statement]:
    created = set()
    for statement in statements:
        sql, where = statement.sql, f"{statement.file}, line {statement.line}"
        if _CHANGES_SERVER.match(sql):
            raise InputError(
                f"{where}: this would change the server outside the copy; take it out of the seed"
            )
        if found := _CREATES_DATABASE.match(sql):
            created.add(found[1])
            if len(created) > 1:
                raise InputError(f"{where}: a seed makes one database, and this is a second")
        if _MANAGES_DATABASE.match(sql):
            continue
        if found := _NAMES_DATABASE.match(sql):
            sql = f"{found[1]} {copy} {sql[found.end() :]}"
        yield statement._replace(sql=sql)


def _batched(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Changes of rows that follow each other are sent together, since a seed may have one for each row."""
    for (changes_rows, _), group in groupby(statements, lambda s: (bool(_CHANGES_ROWS.match(s.sql)), s.file)):
        if not changes_rows:
            yield from group
            continue
        batch = list(group)
        pieces: list[str] = []
        line = batch[0].line
        for statement in batch:
            # Each stays on its line, so that an error's position gives that line.
            pieces += "\n" * (statement.line - line), statement.sql, ";"
            line = statement.line + statement.sql.count("\n")
        yield batch[0]._replace(sql="".join(pieces))


def _run(connection: Connection, statement: Statement) -> None:
    try:
        if statement.rows is None:
            connection.execute(statement.sql, prepare=False)
        else:
            with connection.cursor().copy(statement.sql) as rows:
                rows.write(statement.rows)
    except psycopg.Error as error:
        exists = isinstance(error, psycopg.errors.DuplicateObject | psycopg.errors.UniqueViolation)
        if (
            exists
            and _CREATES_ROLE.match(statement.sql)
            and connection.info.transaction_status.name == "IDLE"
        ):
            return  # A role belongs to the whole server, so the seed of another copy has made it.
        said = error.diag
        where = f", from line {statement.line}" if statement.line else ""
        if said.statement_position:
            line = statement.line + statement.sql.count("\n", 0, int(said.statement_position) - 1)
            where = f", line {line}"
        why = "; ".join(filter(None, (said.message_primary or str(error), said.message_detail, said.context)))
        raise InputError(f"{statement.file}{where}: PostgreSQL refuses it: {why}") from None

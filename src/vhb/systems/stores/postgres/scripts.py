"""Runs a seed, which may be what `pg_dump` wrote."""

import re

import psycopg

from vhb.core.errors import InputError
from vhb.systems.stores.postgres.databases import Connection
from vhb.systems.stores.seeds import Seed

# A dump holds two things that only psql reads: rows after a COPY, and a guard against hostile dumps.
_FOR_PSQL = re.compile(
    r"^(COPY [^\n]* FROM stdin[^\n;]*;)[ \t]*\r?\n(.*?)^\\\.[ \t]*\r?$|^\\(?:un)?restrict \w+[ \t]*\r?$",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)


def run_seed(connection: Connection, seed: Seed) -> None:
    script, start = seed.script(), 0
    if (place := script.find("\0")) >= 0:  # The client would drop the rest without a word.
        line = script.count("\n", 0, place) + 1
        raise InputError(f"{seed.name}, line {line}: a NUL character; the seed must be plain SQL in UTF-8")
    connection.execute("SELECT setseed(0)")  # Every copy gets the same numbers from random().
    try:
        for found in _FOR_PSQL.finditer(script):
            connection.execute(script[start : found.start()])
            start = found.start()
            if found[1]:
                with connection.cursor().copy(found[1]) as rows:
                    rows.write(found[2])
            start = found.end()
        connection.execute(script[start:])
        connection.commit()
    except psycopg.Error as error:
        said = error.diag
        line = script.count("\n", 0, start + int(said.statement_position or 0)) + 1
        where = f", line {line}" if said.statement_position else ""
        why = "; ".join(filter(None, (said.message_primary or str(error), said.message_detail, said.context)))
        raise InputError(f"{seed.name}{where}: PostgreSQL refuses it: {why}") from None

"""A PostgreSQL database as a store."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from vhb.core import credentials
from vhb.core.errors import InputError, import_extra
from vhb.systems.masks import Masks
from vhb.systems.stores.seeds import Seed, SeedSql
from vhb.systems.stores.store import Copy, Store


class Postgres(Store):
    """`{store}` is `server_url` with the name of a private database, made by `seed_sql`: a script or its path.

    The database that `server_url` names is only connected to. Its role must be allowed to create databases.
    """

    def __init__(self, server_url: str, seed_sql: SeedSql = "") -> None:
        if not isinstance(server_url, str):
            raise InputError(f"server_url must be text, not {type(server_url).__name__}")
        import_extra("psycopg", "postgres")
        credentials.register("PGPASSWORD", server_url)
        self._url, self._seed = server_url, Seed(seed_sql)

    def seed_paths(self) -> list[Path]:
        from vhb.systems.stores.postgres.statements import Script

        script = Script(self._seed)
        with suppress(InputError):  # The first copy reports it.
            deque(script, maxlen=0)
        return [self._seed.file, *script.files] if self._seed.file else script.files

    def holds(self, text: str) -> bool:
        return self._seed.holds(text)

    @contextmanager
    def copy(self, scratch: Path, masks: Masks) -> Iterator[Copy[Any]]:
        from vhb.systems.stores.postgres.databases import PrivateDatabase
        from vhb.systems.stores.postgres.tracking import PostgresCopy

        with (
            closing(PrivateDatabase(self._url, masks)) as database,
            closing(PostgresCopy(database, self._seed, masks)) as copy,
        ):
            yield copy

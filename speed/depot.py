"""A depot over the PostgreSQL server at `POSTGRES_URL`, with `DEPOT_ROWS` rows in two tables."""

import os
import sys
from functools import cache
from typing import Any

import psycopg

import vhb

SEED = """
CREATE TABLE parcels (id serial PRIMARY KEY, label text UNIQUE, town text, grams integer, status text);
CREATE TABLE shipments (id serial PRIMARY KEY, parcel_id integer REFERENCES parcels ON DELETE CASCADE, carrier text);
INSERT INTO parcels (label, town, grams, status)
    SELECT 'P-' || n, 'Town ' || mod(n, 90), mod(n * 37, 5000), 'held' FROM generate_series(1, {rows} / 2) n;
INSERT INTO shipments (parcel_id, carrier) SELECT id, 'Carrier ' || mod(id, 7) FROM parcels;
CREATE INDEX ON shipments (parcel_id);
"""
_ROUTES = [
    "GET /parcels/<int:parcel_id>",
    "POST /parcels/<int:parcel_id>/ship",
    "DELETE /parcels/<int:parcel_id>",
]


@cache
def _connection(url: str) -> Any:
    return psycopg.connect(url, autocommit=True)


def shipped(evidence: vhb.Evidence) -> bool:
    query = "SELECT count(*) = 1 FROM shipments WHERE parcel_id = 42 AND carrier = 'Swift'"
    return bool(_connection(evidence.store).execute(query).fetchone()[0])


def suite(rows: int = int(os.environ.get("DEPOT_ROWS", "100"))) -> vhb.Suite:
    store = vhb.Postgres(os.environ["POSTGRES_URL"], SEED.format(rows=rows))
    depot = vhb.HttpEnvironment(
        [sys.executable, "depot_server.py", "{port}", "{store}"], store, routes=_ROUTES
    )
    reference = [vhb.Action("GET /parcels/42"), vhb.Action("POST /parcels/42/ship", {"carrier": "Swift"})]
    task = vhb.Task("ship", 'Ship parcel 42 with "Swift".', reference=reference)
    return vhb.Suite("depot", depot, [task], {"shipped": shipped})

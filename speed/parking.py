"""A web application with one task, and a table of `PARKING_BAYS` rows."""

import os
import sqlite3

import flask

import vhb

SEED = f"""
CREATE TABLE bays (id INTEGER PRIMARY KEY, label TEXT, plate TEXT);
WITH RECURSIVE numbers(n) AS (
    SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {int(os.environ.get("PARKING_BAYS", "100"))}
)
INSERT INTO bays SELECT n, 'Bay ' || n, NULL FROM numbers;
"""


def create_app(database: sqlite3.Connection) -> flask.Flask:
    app = flask.Flask(__name__)

    @app.post("/bays/<int:bay_id>/reserve")
    def reserve(bay_id: int) -> str:
        with database:
            database.execute("UPDATE bays SET plate = ? WHERE id = ?", (flask.request.form["plate"], bay_id))
        return "Reserved."

    return app


def reserved(evidence: vhb.Evidence) -> bool:
    return evidence.after["bays"]["7"]["plate"] is not None


task = vhb.Task(
    "reserve", "Reserve bay 7 for KX19.", reference=[vhb.Action("POST /bays/7/reserve", {"plate": "KX19"})]
)
suite = vhb.Suite("parking", vhb.WebEnvironment(create_app, SEED), [task], {"reserved": reserved})

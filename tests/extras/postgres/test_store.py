import random
import subprocess
from contextlib import suppress

import psycopg
import pytest

import vhb
from tests.systems.support import copy_of
from vhb.systems.stores.store import Stuck

AWKWARD = r"""
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE SCHEMA "Back Office";
CREATE TABLE people (
    id int GENERATED ALWAYS AS IDENTITY (CACHE 20) PRIMARY KEY, email text UNIQUE, boss int REFERENCES people,
    mood mood, tags text[], extra jsonb, raw json, photo bytea, seen timestamptz, wait interval, share float8,
    pay numeric(30, 12), shout text GENERATED ALWAYS AS (upper(email)) STORED, edits int DEFAULT 0, gone int
);
ALTER TABLE people DROP COLUMN gone;
CREATE TABLE "Back Office"."order 100%" (
    a text, b text, r int REFERENCES people ON DELETE CASCADE, PRIMARY KEY (a, b) DEFERRABLE
);
CREATE TABLE history (what text, n int);
CREATE TABLE date (id serial, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF date FOR VALUES FROM (MINVALUE) TO ('2024-01-01');
CREATE TABLE late PARTITION OF date DEFAULT;
CREATE SEQUENCE invoices START 70;
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN INSERT INTO history VALUES (TG_OP, 0); RETURN NULL; END $$;
CREATE FUNCTION count_edit() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN UPDATE people SET edits = edits + 1 WHERE id = NEW.id; RETURN NULL; END $$;
INSERT INTO people (email, boss) SELECT 'p' || n, nullif(n - 1, 0) FROM generate_series(1, {rows}) n;
INSERT INTO "Back Office"."order 100%" SELECT 'a', n, n FROM generate_series(1, {rows}) n;
INSERT INTO history SELECT 'seed', n / 2 FROM generate_series(1, {rows}) n;
CREATE TRIGGER noted AFTER INSERT OR DELETE ON people FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER "Always" AFTER INSERT ON early FOR EACH ROW EXECUTE FUNCTION note();
ALTER TABLE early ENABLE ALWAYS TRIGGER "Always";
CREATE TRIGGER "Again" AFTER UPDATE OF mood ON people FOR EACH ROW EXECUTE FUNCTION count_edit();
"""
ORDERS = '"Back Office"."order 100%"'
TABLES = {
    "people": "people",
    "Back Office.order 100%": ORDERS,
    "history": "history",
    "early": "early",
    "late": "late",
}
WRITES = [
    r"""INSERT INTO people (email, tags, extra, raw, photo, seen, wait, share, pay) VALUES (
        E'o''b\\"(,)\n%s é' || random(), '{"a,b",NULL,""}', '{"k": [1.10]}', '{"b": 1,  "b": 2}', '\x00ff', now(),
        '-1 mon 2 days', 0.1 + random(), 123456789012345678.000000000001)""",
    "UPDATE people SET mood = CASE mood WHEN 'calm' THEN 'cross'::mood ELSE 'calm' END WHERE id < 4",
    "UPDATE people SET email = 'x' || email WHERE id < 3; UPDATE people SET email = 'p' || 3 - id WHERE id < 3",
    "DELETE FROM people WHERE id = (SELECT max(id) FROM people)",
    "INSERT INTO people (email) VALUES ('p3')",
    f"UPDATE {ORDERS} SET b = 3 - b::int WHERE b IN ('1', '2')",
    f"INSERT INTO {ORDERS} VALUES ('x,y', 'z', 1), ('x', 'y,z', 2)",
    "UPDATE history SET n = n + 1 WHERE n < 2; UPDATE history SET n = n - 2 WHERE n = 2",
    "DELETE FROM history WHERE ctid = (SELECT min(ctid) FROM history WHERE n = 1)",
    "INSERT INTO date (day) VALUES ('2020-02-03')",
    "UPDATE date SET day = day + 3000",
    "SELECT nextval('invoices')",
]


def dump(db):
    """All that a server could see, read without the store's code. A large table's order is not promised."""
    rows = {
        name: db.execute(f"SELECT ROW(t.*)::text FROM {table} t").fetchall() for name, table in TABLES.items()
    }
    sequences = "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = 'public' ORDER BY 1"
    tables = {name: found if len(found) < 400 else sorted(found) for name, found in rows.items()}
    return tables, db.execute(sequences).fetchall()


@pytest.mark.parametrize("rows", [5, 300, 700])
@pytest.mark.parametrize("role", ["url", "plain_url"])
def test_any_checkpoint_comes_back_exactly(request, role, rows):
    chance = random.Random(rows)
    store = vhb.Postgres(request.getfixturevalue(role), AWKWARD.replace("{rows}", str(rows)))
    with copy_of(store) as copy, psycopg.connect(copy.address, autocommit=True) as db:
        db.execute(
            "SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard"
        )
        seen = [(copy.save(), dump(db))]
        for _ in range(150):
            with suppress(psycopg.errors.UniqueViolation):
                db.execute(chance.choice(WRITES))
            if chance.random() < 0.7:
                seen.append((saved := copy.save(), dump(db)))
                state = saved.snapshot.data
                assert {name: len(state[name]) for name in state} == {
                    n: len(r) for n, r in seen[-1][1][0].items()
                }
                people = db.execute("SELECT id::text, email, mood::text, edits FROM people").fetchall()
                assert {(k, p["email"], p["mood"], p["edits"]) for k, p in state["people"].items()} == set(
                    people
                )
                history = sorted((row["what"], row["n"]) for row in state["history"].values())
                assert history == sorted(db.execute("SELECT * FROM history"))
            if chance.random() < 0.3:
                saved, wanted = chance.choice(seen)
                copy.restore(saved)
                assert dump(db) == wanted
        with pytest.raises(psycopg.errors.ForeignKeyViolation):
            db.execute("DELETE FROM people WHERE id = 1")


def test_the_state_has_every_digit_of_a_number_and_the_generated_columns(url):
    seed = """CREATE TABLE t (
        n numeric PRIMARY KEY, twice numeric GENERATED ALWAYS AS (n * 2) STORED, doc jsonb DEFAULT '[1.10]'
    ); INSERT INTO t VALUES (19.90), (0.1000000000000000000010), (90071992547409931.00)"""
    with copy_of(vhb.Postgres(url, seed)) as copy, psycopg.connect(copy.address, autocommit=True) as db:
        start = copy.save()
        assert [list(row.values()) for row in start.snapshot.data["t"].values()] == [
            ["0.100000000000000000001", "0.200000000000000000002", [1.1]],
            [19.9, 39.8, [1.1]],
            [90071992547409931, 180143985094819862, [1.1]],
        ]
        db.execute("UPDATE t SET doc = '[1.1000000000000000001]' WHERE n = 19.9; INSERT INTO t VALUES (0.1)")
        after = copy.save().snapshot.data["t"]
        assert after["19.9"]["doc"] == ["1.1000000000000000001"] and after["0.1"]["twice"] == 0.2
        copy.restore(start)
        assert db.execute("SELECT count(*) FROM t WHERE doc = '[1.1]'").fetchone() == (3,)


def test_a_row_without_a_key_keeps_its_number_through_an_update(url):
    with (
        copy_of(vhb.Postgres(url, "CREATE TABLE t AS VALUES (1), (2)")) as copy,
        psycopg.connect(copy.address) as db,
    ):
        db.execute("UPDATE t SET column1 = 5 WHERE column1 = 1; UPDATE t SET column1 = 6 WHERE column1 = 5")
        db.execute("INSERT INTO t VALUES (2); COMMIT")
        assert copy.save().snapshot.data == {
            "t": {"1": {"column1": 6}, "2": {"column1": 2}, "3": {"column1": 2}}
        }


@pytest.mark.parametrize(
    "change", ["TRUNCATE t", "DROP TABLE t", "ALTER TABLE t ADD more int", "CREATE TABLE u ()"]
)
def test_a_write_that_no_trigger_sees_is_in_the_state_and_is_undone_by_a_new_copy(url, change):
    seed = "CREATE TABLE t (id serial PRIMARY KEY, r float DEFAULT random()); INSERT INTO t DEFAULT VALUES"
    with copy_of(vhb.Postgres(url, seed)) as copy:
        start = copy.save()
        with psycopg.connect(copy.address) as db:
            db.execute(change)
        assert vhb.diff(start.snapshot.data, (after := copy.save()).snapshot.data)
        assert not copy.can_restore(after)
        with pytest.raises(Stuck):
            copy.restore(start)
        copy.seed()
        copy.attach()
        copy.restore(start)
        with psycopg.connect(copy.address) as db:
            assert db.execute("SELECT r FROM t").fetchall() == [(start.snapshot.data["t"]["1"]["r"],)]


def test_a_dump_is_a_seed_even_as_windows_saves_it(url, tmp_path):
    with copy_of(vhb.Postgres(url, AWKWARD.replace("{rows}", "3") + WRITES[0])) as copy:
        wanted = copy.save().snapshot.data
        text = subprocess.check_output(["pg_dump", "--exclude-schema=_vhb", copy.address], text=True)
    own = [line for line in text.splitlines() if "_vhb" not in line]
    (tmp_path / "dump.sql").write_text("\n".join(own), encoding="utf-8-sig", newline="\r\n")
    with copy_of(vhb.Postgres(url, tmp_path / "dump.sql")) as copy:
        assert copy.save().snapshot.data == wanted


def test_only_its_own_databases_are_dropped_and_only_when_unused(url, admin, databases):
    alike = "vhb_0123456789abcdef_01234567"
    admin.execute(f"CREATE DATABASE {alike}")
    before = databases()
    try:
        with copy_of(vhb.Postgres(url)), copy_of(vhb.Postgres(f"{url}?dbname={alike}", "CREATE TABLE t ()")):
            assert len(databases() - before) == 2
        assert databases() == before
        with psycopg.connect(url, dbname=alike) as db:
            assert db.execute("SELECT to_regclass('t')").fetchone() == (None,)
    finally:
        admin.execute(f"DROP DATABASE {alike}")


def test_each_failure_names_its_remedy_and_no_password(plain_url, admin, databases):
    before, role = databases(), plain_url.split("/")[2].partition(":")[0]

    def failure(url, seed=""):
        with pytest.raises(vhb.VhbError) as caught, copy_of(vhb.Postgres(url, seed)):
            pass
        assert "w0rd" not in str(caught.value)
        return caught.value.exit_code, str(caught.value)

    for url, seed, code, said in [
        (
            plain_url,
            "SELECT 1;\nCREATE TABEL t ();",
            2,
            'line 2: PostgreSQL refuses it: syntax error at or near "TABEL"',
        ),
        (plain_url, "SELECT 1;\n\0SELECT 2;", 2, "line 2: a NUL character"),
        (plain_url + "_absent", "", 3, "createdb postgres_absent"),
        (plain_url.replace("w0rd", "w0rd2"), "", 3, "Check the role and the password"),
        (plain_url.replace("%40", "@"), "", 2, "%40"),
        (plain_url.replace("%2F", "/"), "", 2, "%2F"),
        ("postgresql://me:w0rd@/postgres?host=/absent", "", 3, "apt-get install postgresql"),
        ("host=a password=w0rd", "", 2, "must look like postgresql://"),
    ]:
        found = failure(url, seed)
        assert found[0] == code and said in found[1]
    admin.execute(f"ALTER ROLE {role} NOCREATEDB")
    assert f'ALTER ROLE "{role}" CREATEDB' in failure(plain_url)[1]
    assert databases() == before

"""A seed must give the copy that psql gives, and the copy must then be followed and restored."""

import secrets
import subprocess

import psycopg
import pytest

import vhb
from tests.systems.support import copy_of

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text);\n"
ROW = "INSERT INTO t VALUES (1, 'a');\n"
SEEDS = {
    "statements that need their own transaction": """
        CREATE TYPE size AS ENUM ('s'); ALTER TYPE size ADD VALUE 'm';
        CREATE TABLE t (id int PRIMARY KEY, v size); INSERT INTO t VALUES (1, 'm');
        CREATE UNIQUE INDEX CONCURRENTLY ON t (v); VACUUM ANALYZE t;
        DO $$ BEGIN INSERT INTO t VALUES (2, 's'); COMMIT; END $$""",
    "semicolons that end nothing": TABLE + r"""
        /* a; /* nested; */ it's */ -- don't; \stop
        INSERT INTO t VALUES (1, 'a;''--'), (2, E'\';\\'), (3, $x$ $$; :v $x$), (4, 'c:\'), (5, '100%s');
        CREATE FUNCTION "f;"(a$b$ int) RETURNS text LANGUAGE sql BEGIN ATOMIC
            SELECT 1; SELECT CASE WHEN a$b$ > 0 THEN 'p' END;
        END;
        CREATE TABLE u (n int); CREATE RULE r AS ON INSERT TO u DO ALSO (SELECT 1; INSERT INTO t VALUES (6, "f;"(1)));
        INSERT INTO u VALUES (1);;
        INSERT INTO t VALUES (7, '
COPY t FROM stdin;
\.
') -- The end has no semicolon.""",
    "transactions": TABLE + f"BEGIN; {ROW} ROLLBACK; BEGIN; INSERT INTO t VALUES (2, 'b'); END;",
    "rows after a copy": TABLE + "  copy t (id, v)\nfrom stdin with (format csv); -- rows\n1,it's;\n\\.\n"
    "\\copy t from stdin\n2\t\\N\n\\.\nCOPY t FROM STDIN;\n3\tlast\n",
    "commands and variables": "\\set ON_ERROR_STOP on\n\\echo it's begun\n\\timing off\n\\set n 4\n\\set who 'o''b'\n"
    f"\\set name t\n{TABLE}INSERT INTO :\"name\" VALUES (:n, :'who' || (ARRAY[1, 2])[1:2]::text);\n\\dt\n",
    "other files": "\\i parts/table.sql\n\\copy t FROM 'parts/my rows.csv' CSV HEADER\n",
    "checks that old rows fail": """
        CREATE DOMAIN word AS text; CREATE TABLE t (id int PRIMARY KEY, v word); CREATE TABLE heir () INHERITS (t);
        CREATE TABLE free (id int); INSERT INTO free VALUES (1), (9);
        CREATE FUNCTION is_free(n int) RETURNS bool STABLE LANGUAGE sql AS 'SELECT n IN (SELECT id FROM free)';
        ALTER TABLE t ADD CHECK (is_free(id)); INSERT INTO t VALUES (1, 'a b'); DELETE FROM free WHERE id = 1;
        ALTER TABLE t ADD CHECK (id > 5) NOT VALID; ALTER DOMAIN word ADD CHECK (VALUE !~ ' ') NOT VALID;""",
    "a table that binds its owner": TABLE + ROW + """
        ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY late ON t USING (id > 5);
        REVOKE UPDATE, DELETE ON t FROM CURRENT_USER;""",
}  # fmt: skip


def seen_by_a_server(url):
    """The rows, and the rules that must still hold."""
    with psycopg.connect(url) as db:
        return [
            db.execute(query).fetchall()
            for query in (
                "SELECT id, v::text FROM t ORDER BY id",
                "SELECT conname FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1",
                "SELECT relforcerowsecurity, has_table_privilege(oid, 'DELETE') FROM pg_class WHERE relname = 't'",
            )
        ]


@pytest.fixture
def own(admin, plain_url):
    """Makes a database of the user's own, and gives its URL."""
    name = f"own_{secrets.token_hex(4)}"

    def create(url):
        with psycopg.connect(url, autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return f"{url.rpartition('/')[0]}/{name}"

    yield create
    admin.execute(f"DROP DATABASE IF EXISTS {name}")


@pytest.mark.parametrize("name", SEEDS)
@pytest.mark.parametrize("role", ["url", "plain_url"])
def test_a_seed_gives_what_psql_gives_and_comes_back(request, own, tmp_path, role, name):
    url = request.getfixturevalue(role)
    (tmp_path / "parts").mkdir()
    files = {"seed.sql": SEEDS[name], "parts/table.sql": TABLE + "\\ir row.sql", "parts/row.sql": ROW}
    for file, text in (files | {"parts/my rows.csv": "id,v\n2,b\n"}).items():
        (tmp_path / file).write_text(text)
    subprocess.run(
        ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", "seed.sql", theirs := own(url)],
        cwd=tmp_path,
        check=True,
    )
    store = vhb.Postgres(url, tmp_path / "seed.sql")
    assert len(store.seed_paths()) == (4 if name == "other files" else 1)
    with copy_of(store) as copy:
        start = copy.save()
        assert start.snapshot.data["t"] and seen_by_a_server(copy.address) == seen_by_a_server(theirs)
        with psycopg.connect(copy.address) as db:
            db.execute("INSERT INTO t VALUES (9)")
        assert copy.save().snapshot.data["t"] == start.snapshot.data["t"] | {"9": {"id": 9, "v": None}}
        copy.restore(start)
        assert seen_by_a_server(copy.address) == seen_by_a_server(theirs)


def test_a_dump_that_drops_and_makes_its_database_leaves_that_database_alone(url, own, tmp_path):
    theirs = own(url)
    name = theirs.rpartition("/")[2]
    with psycopg.connect(theirs) as db:
        db.execute(
            f"{TABLE}{ROW} ALTER DATABASE {name} SET work_mem = '7MB'; COMMENT ON DATABASE {name} IS 'mine'"
        )
    dump = subprocess.check_output(["pg_dump", "--create", "--clean", theirs], text=True)
    with psycopg.connect(theirs) as db:
        db.execute(f"INSERT INTO t VALUES (2, 'since'); ALTER DATABASE {name} SET work_mem = '9MB'")
    seed = f"{dump}INSERT INTO public.t VALUES (3, current_setting('work_mem'));"
    with copy_of(vhb.Postgres(url, seed)) as copy:
        assert [row["v"] for row in copy.save().snapshot.data["t"].values()] == ["a", "7MB"]
    with psycopg.connect(theirs) as db:
        assert db.execute("SELECT count(*), current_setting('work_mem') FROM t").fetchone() == (2, "9MB")


def test_a_role_that_one_copy_has_made_serves_the_next(url, admin):
    store = vhb.Postgres(url, f"CREATE ROLE clerk; {TABLE} GRANT SELECT ON t TO clerk")
    with copy_of(store), copy_of(store) as second, psycopg.connect(second.address) as db:
        assert db.execute("SELECT has_table_privilege('clerk', 't', 'SELECT')").fetchone() == (True,)
    admin.execute("DROP ROLE clerk")


def test_rows_that_follow_each_other_may_meet_a_deferred_key_together(url):
    seed = "CREATE TABLE t (id int PRIMARY KEY, mate int REFERENCES t INITIALLY DEFERRED);"
    with copy_of(
        vhb.Postgres(url, seed + "INSERT INTO t VALUES (1, 2); INSERT INTO t VALUES (2, 1);")
    ) as copy:
        assert list(copy.save().snapshot.data["t"]) == ["1", "2"]


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        (
            ROW + "/* two\nlines */ INSERT INTO t -- and\nVALUES (2, nothing);",
            "line 5: PostgreSQL refuses it: column",
        ),
        (ROW + ROW, "from line 2: PostgreSQL refuses it: duplicate key"),
        ("SELECT 'open;\n", "line 2: PostgreSQL refuses it: unterminated quoted"),
        ("/* open\n", "line 2: PostgreSQL refuses it: unterminated /"),
        ("\\! true", r"line 2: \\!: vhb does not run this command"),
        ("\\copy t from program 'true'", r"line 2: \\copy: vhb does not run"),
        ("\\i absent.sql", "line 2: .*absent.sql: the seed cannot be read"),
        ("\\i seed.sql", "seed.sql includes itself"),
        ("ALTER /**/ SYSTEM RESET work_mem;", "line 2: this would change the server outside the copy"),
        ("CREATE DATABASE a;\nCREATE DATABASE b;", "line 3: a seed makes one database"),
    ],
)
def test_a_bad_seed_is_named_with_its_line(url, tmp_path, rest, said):
    (tmp_path / "seed.sql").write_text((TABLE if "seed.sql" not in rest else "") + rest)
    with pytest.raises(vhb.InputError, match=said), copy_of(vhb.Postgres(url, tmp_path / "seed.sql")):
        pass

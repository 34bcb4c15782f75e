import random
import sqlite3
from urllib.parse import parse_qsl

import flask
import pytest

import vhb
from vhb.environments.database import Database
from vhb.environments.tables import read
from vhb.runs.player import Player

TASK = vhb.Task("t", "Change it.")


def sql_app(connection):
    def app(environ, start_response):
        connection.executescript(dict(parse_qsl(environ["wsgi.input"].read().decode()))["sql"])
        start_response("200 OK", [])
        return []

    return app


def run(sql):
    return vhb.Action("POST /", {"sql": sql})


def changes(seed, sql):
    position = Player(vhb.WebEnvironment(sql_app, seed), TASK).play([run(sql)])
    assert position.steps[0].ok
    return [(change.kind, *change.path) for change in position.steps[0].changes]


PAIRS = (
    "CREATE TABLE t (a, b, v, PRIMARY KEY (a, b)) {}; INSERT INTO t VALUES ('p', 'q,r', 1), ('p,q', 'r', 2)"
)


@pytest.mark.parametrize(
    ("seed", "sql", "expected"),
    [
        (PAIRS.format(""), "DELETE FROM t WHERE v = 1", [("removed", "t", "p,q,r")]),
        (PAIRS.format(""), "UPDATE t SET v = 5 WHERE v = 2", [("changed", "t", "p,q,r#2", "v")]),
        (PAIRS.format("WITHOUT ROWID"), "DELETE FROM t WHERE v = 1", [("removed", "t", "p,q,r")]),
        ("CREATE TABLE t (k TEXT PRIMARY KEY); INSERT INTO t VALUES (NULL)", "INSERT INTO t VALUES (NULL)",
         [("added", "t", "None#2")]),
        ("CREATE TABLE t (k PRIMARY KEY); INSERT INTO t VALUES ('7')", "INSERT INTO t VALUES (7)",
         [("added", "t", "7#2")]),
        ("CREATE TABLE t (k PRIMARY KEY); INSERT INTO t VALUES (x'61')", "INSERT INTO t VALUES ('61')",
         [("added", "t", "61")]),
        ("CREATE TABLE t (rowid); INSERT INTO t VALUES (5)", "INSERT INTO t VALUES (5)", [("added", "t", "5#2")]),
        ("CREATE TABLE t (v); INSERT INTO t VALUES (CAST(x'fe' AS TEXT))", "UPDATE t SET v = CAST(x'ff' AS TEXT)",
         [("changed", "t", "1", "v")]),
        ("CREATE VIRTUAL TABLE t USING fts5(v); CREATE VIRTUAL TABLE w USING fts5vocab(t, row)",
         "INSERT INTO t VALUES ('word')", [("added", "t", "1")]),
        ("CREATE VIRTUAL TABLE t USING fts4(v); CREATE TABLE t_notes (v)",
         "INSERT INTO t VALUES ('word'); INSERT INTO t_notes VALUES (1)",
         [("added", "t", "1"), ("added", "t_notes", "1")]),
        ("CREATE VIRTUAL TABLE f USING fts4(v, content=''); CREATE TABLE t (v)",
         "INSERT INTO f (docid, v) VALUES (1, 'word'); INSERT INTO t VALUES (1)", [("added", "t", "1")]),
        ("CREATE VIRTUAL TABLE t USING rtree(id, low, high)", "INSERT INTO t VALUES (4, 0, 1)", [("added", "t", "4")]),
    ],
)  # fmt: skip
def test_every_row_is_seen_and_no_inside_of_an_index(seed, sql, expected):
    assert changes(seed, sql) == expected


def test_keys_that_do_not_collide_are_their_values_joined_by_commas():
    seed = "CREATE TABLE t (a, b, PRIMARY KEY (a, b)); INSERT INTO t VALUES (NULL, 1), ('Li, Mei', x'00')"
    assert [*Player(vhb.WebEnvironment(sql_app, seed), TASK).start().state.data["t"]] == [
        "None,1",
        "Li, Mei,b'\\x00'",
    ]


def test_a_full_text_index_gives_a_sound_verifier_no_finding():
    seed = """
    CREATE TABLE posts (id INTEGER PRIMARY KEY, title); INSERT INTO posts VALUES (1, 'Draft'), (2, 'News');
    CREATE VIRTUAL TABLE lookup USING fts5(title); INSERT INTO lookup SELECT title FROM posts;
    CREATE TRIGGER sync AFTER UPDATE ON posts BEGIN UPDATE lookup SET title = new.title WHERE rowid = new.id; END;
    """

    def make(connection):
        app = flask.Flask(__name__)

        @app.post("/posts/<int:post_id>")
        def rename(post_id):
            with connection:
                connection.execute(
                    "UPDATE posts SET title = ? WHERE id = ?", [flask.request.form["title"], post_id]
                )
            return ""

        return app

    def sound(evidence):
        return [post["title"] for post in evidence.after["posts"].values()] == ["Launch", "News"]

    task = vhb.Task(
        "t", "Rename post 1 to Launch.", reference=[vhb.Action("POST /posts/1", {"title": "Launch"})]
    )
    suite = vhb.Suite("s", vhb.WebEnvironment(make, seed), [task], {"sound": sound, "lax": lambda _: True})
    assert {finding.verifier for finding in vhb.audit(suite, budget=40).findings} == {"lax"}


@pytest.mark.parametrize(
    "table",
    [
        "t (k INTEGER PRIMARY KEY, v)",
        "t (k TEXT PRIMARY KEY, v)",
        "t (k, v)",
        "t (k, v, PRIMARY KEY (v, k))",
        "t (k PRIMARY KEY, v) WITHOUT ROWID",
    ],
)
def test_reading_the_changed_pages_gives_what_reading_everything_gives(table):
    rng = random.Random(table)

    def seed(connection, task):
        connection.executescript(f"CREATE TABLE {table}; CREATE TABLE other (v)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", [(k, f"row {k}") for k in range(0, 900, 3)])
        connection.execute("UPDATE t SET v = printf('%.3000c', 'x') WHERE k = 30")

    def statement():
        k = rng.randrange(900)
        return rng.choice(
            [
                f"INSERT OR REPLACE INTO t VALUES ({k}, 'new'), ({k + 400}, 1)",
                f"INSERT OR REPLACE INTO t VALUES ({rng.choice([-k, 2**62 + k, -(2**63)])}, 'far')",
                f"UPDATE t SET v = printf('%.{rng.randrange(300)}c', 'y') WHERE k IN ({k}, {k + 1}, {k + 2})",
                f"UPDATE t SET v = printf('%.2996c', 'x') || '{k:04}' WHERE k = 30",
                f"UPDATE OR REPLACE t SET k = k + 1 WHERE k IN ({k}, {k + 1})",
                f"DELETE FROM t WHERE k + 0 BETWEEN {k + 40} AND {k + 100}",
                "UPDATE t SET v = 1.0 WHERE v = 1",
                "INSERT INTO other VALUES (1)",
            ]
        )

    environment = vhb.WebEnvironment(sql_app, seed)
    player, fresh = Player(environment, TASK, share=True), Database(in_file=False)
    positions = [player.start()]
    for _ in range(70):
        positions.append(player.advance(rng.choice(positions[-3:]), run(statement())))
        assert positions[-1].steps[-1].ok
    for position in positions:
        fresh.load(position.checkpoint.reading.image)
        assert repr(position.state.data) == repr(read(fresh, None, None).snapshot.data)


def test_a_request_to_a_large_table_reads_few_rows():
    rows_read = []

    def seed(connection: sqlite3.Connection, task):
        connection.execute("CREATE TABLE t (k TEXT PRIMARY KEY, v)")
        connection.executemany("INSERT INTO t VALUES (?, 0)", [(f"key {k}",) for k in range(3000)])
        connection.text_factory = lambda text: rows_read.append(text) or text.decode()

    player = Player(vhb.WebEnvironment(sql_app, seed), TASK, share=True)
    start = player.start()
    rows_read.clear()
    after = player.advance(start, run("UPDATE t SET v = 1 WHERE k = 'key 9'; INSERT INTO t VALUES ('a', 0)"))
    assert [change.path for change in after.steps[0].changes] == [("t", "key 9", "v"), ("t", "a")]
    assert len(set(rows_read)) < 300

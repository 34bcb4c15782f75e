import secrets
import sqlite3
from urllib.parse import parse_qsl

import flask
import pytest

import vhb
from vhb import Action
from vhb.runs.player import Player
from vhb.runs.recording import Recorder, replay

SEED = "CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT); INSERT INTO notes VALUES (1, 'first');"
TASK = vhb.Task("t", "Write a note.")
FORM = '<form method="post" action="/notes"><input name="text"></form><a href="/notes/1">1</a>'


def connect(database):
    return sqlite3.connect(database) if isinstance(database, str) else database


def flask_app(database):
    app = flask.Flask(__name__)
    app.secret_key = "test"

    @app.get("/")
    def home():
        return f"{FORM}{flask.request.args.get('q', '')}|{flask.session.get('user')}"

    @app.post("/login")
    def login():
        flask.session["user"] = "ann"
        return ""

    @app.post("/notes")
    def add():
        given = flask.request.get_json(silent=True) or flask.request.form
        connection = connect(database)
        connection.execute("INSERT INTO notes (text) VALUES (?)", [repr(given["text"])])
        if given["text"] == "bad":
            flask.abort(422)
        connection.commit()
        return flask.redirect("/")

    @app.post("/notes/<int:note_id>/delete")
    def delete(note_id):
        with connect(database) as connection:
            connection.execute("DELETE FROM notes WHERE id = ?", [note_id])
        return ""

    return app


def bare_app(database):
    def app(environ, start_response):
        form = dict(parse_qsl(environ["wsgi.input"].read().decode()))
        if "text" in form:
            with connect(database) as connection:
                connection.execute("INSERT INTO notes (text) VALUES (?)", [repr(form["text"])])
        start_response("200 OK", [("Set-Cookie", form["cookie"])] if "cookie" in form else [])
        return [f"{FORM}|{environ['HTTP_COOKIE']}".encode()]

    return app


def note(text):
    return Action("POST /notes", {"text": text})


def texts(position):
    return [row["text"] for row in position.state.data["notes"].values()]


def page_end(position):
    return position.steps[-1].output["text"].rpartition("|")[2]


@pytest.mark.parametrize("database", ["memory", "file"])
@pytest.mark.parametrize("app", [flask_app, bare_app])
def test_requests_change_the_tables_and_checkpoints_go_back(app, database):
    player = Player(vhb.WebEnvironment(app, SEED, database=database), TASK, share=True)
    assert texts(player.play([note("é"), note("b")])) == ["first", "'é'", "'b'"]
    branch = player.play([note("é"), note("c")])
    assert branch.steps[1].changes == (vhb.Change("added", ("notes", "3"), None, {"id": 3, "text": "'c'"}),)
    assert texts(player.play([Action("GET /")])) == ["first"]
    assert {tool.name: tool for tool in player.tools()}["POST /notes"].parameters["required"] == ["text"]


@pytest.mark.parametrize("database", ["memory", "file"])
def test_a_refused_request_loses_what_it_did_not_commit(database):
    player = Player(vhb.WebEnvironment(flask_app, SEED, database=database), TASK)
    position = player.play([note("a"), note("bad"), Action("GET /missing")])
    assert [(step.ok, step.output["status"]) for step in position.steps] == [
        (True, 302),
        (False, 422),
        (False, 404),
    ]
    assert texts(position) == ["first", "'a'"]
    assert texts(player.play([note("b")])) == ["first", "'b'"]


def test_json_bodies_keep_their_types():
    as_form, as_json = (vhb.WebEnvironment(flask_app, SEED, body=body) for body in ("form", "json"))
    assert texts(Player(as_form, TASK).play([note(7)]))[1] == "'7'"
    assert texts(Player(as_json, TASK).play([note([7, None])]))[1] == "[7, None]"


def test_a_session_belongs_to_its_run():
    player = Player(vhb.WebEnvironment(flask_app, SEED), TASK, share=True)
    login, home = Action("POST /login"), Action("GET /")
    runs = [[login, home], [home], [login, note("a"), home]]
    assert [page_end(player.play(actions)) for actions in runs] == ["ann", "None", "ann"]


@pytest.mark.parametrize(
    ("header", "kept"),
    [
        ("a=2; Secure; Partitioned; SameSite=None", "a=2"),
        ('a={"n":2}', 'a={"n":2}'),
        ("a=2; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "a=2"),
        ("a=deleted; Expires=Thu, 01 Jan 1970 00:00:00 GMT", ""),
        ("a=deleted; Max-Age=0", ""),
    ],
)
def test_cookies_are_kept_as_a_browser_keeps_them(header, kept):
    actions = [Action("POST /", {"cookie": "a=1"}), Action("POST /", {"cookie": header}), Action("GET /")]
    assert page_end(Player(vhb.WebEnvironment(bare_app, SEED), TASK).play(actions)) == kept


def test_verifiers_see_one_spelling_of_a_request():
    player = Player(vhb.WebEnvironment(flask_app, SEED), TASK)
    general = Action("POST /notes/<note_id>/delete", {"note_id": 1})
    position = player.play([general, Action("get /?q=<b>")])
    assert [step.action for step in position.steps] == [
        Action("POST /notes/1/delete"),
        Action("GET /", {"q": "<b>"}),
    ]
    assert player.general(position.steps[0].action) == general
    assert texts(position) == []


@pytest.mark.parametrize("seed", ["", SEED])
def test_tables_that_the_application_makes_exist_for_every_task(seed):
    def make(connection):
        connection.executescript("CREATE TABLE users (name TEXT); INSERT INTO users VALUES ('ann')")
        return bare_app(connection)

    environment = vhb.WebEnvironment(make, seed)
    for task in (TASK, vhb.Task("u", "Another."), TASK):
        assert Player(environment, task).start().state.data["users"] == {"1": {"name": "ann"}}


def test_a_lock_or_a_closed_connection_is_an_error_and_no_hang():
    def never_commits(path):
        connection = sqlite3.connect(path)

        def app(environ, start_response):
            connection.commit()
            connection.execute("INSERT INTO notes (text) VALUES ('x')")
            start_response("200 OK", [])
            return []

        return app

    player = Player(vhb.WebEnvironment(never_commits, SEED, database="file"), TASK)
    player.play([note("a"), note("b")])
    with pytest.raises(vhb.InputError, match="commit or roll back"):
        player.start()
    closing = vhb.WebEnvironment(lambda connection: lambda *_: connection.close(), SEED)
    with pytest.raises(vhb.InputError, match='database="file"'):
        Player(closing, TASK).play([note("a")])


def test_a_random_id_in_a_redirect_is_linked_and_replays():
    def make(connection):
        app = flask.Flask(__name__)

        @app.post("/tickets")
        def create():
            with connection:
                connection.execute("INSERT INTO tickets VALUES (?, 0)", [token := secrets.token_hex(6)])
            return flask.redirect(f"/tickets/{token}")

        @app.post("/tickets/<token>/close")
        def close(token):
            with connection:
                connection.execute("UPDATE tickets SET closed = 1 WHERE id = ?", [token])
            return f"Closed {token}"

        return app

    environment = vhb.WebEnvironment(make, "CREATE TABLE tickets (id TEXT PRIMARY KEY, closed)")
    suite = vhb.Suite("s", environment, [TASK], {"v": bool}, volatile=["tickets.*.id"])
    recorder = Recorder(suite, TASK)
    location = recorder.step(Action("POST /tickets")).output["location"]
    recorder.step(Action(f"POST {location}/close"))
    position, divergence = replay(suite, recorder.finish(""))
    assert divergence is None
    assert [row["closed"] for row in position.state.data["tickets"].values()] == [1]


def test_a_link_reaches_into_a_json_body():
    def create_app(db):
        app = flask.Flask(__name__)
        app.post("/orders", endpoint="create")(lambda: {"order": {"ref": "PO 7"}})
        app.post("/submit", endpoint="submit")(lambda: flask.request.form["ref"])
        return app

    actions = [Action("POST /orders"), Action("POST /submit", {"ref": vhb.link("POST /orders", "order.ref")})]
    position = Player(vhb.WebEnvironment(create_app), vhb.Task("task", "Order.")).play(actions)
    assert position.steps[1].output["text"] == "PO 7"

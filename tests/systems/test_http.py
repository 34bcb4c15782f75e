import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import vhb
from tests.systems.support import ASSIGN, DESK, DESK_SEED, READ, desk, desk_suite, playing
from vhb.runs.judge import Judge
from vhb.runs.sources import source_files


@pytest.fixture(scope="module")
def player():
    headers = {"Authorization": "Bearer t0ken", "X-Desk": "north"}
    with playing(desk("guarded", headers=headers)) as player:
        yield player


def last(player, *actions):
    return player.play(actions).steps[-1]


def test_the_tools_come_from_the_document(player):
    assert {tool.name: tool.parameters["required"] for tool in player.tools()} == {
        "GET /tickets/<id>": ["id"],
        "POST /tickets/<id>/assign": ["id", "owner", "hours"],
    }


def test_cookies_last_for_a_run_and_a_reset_undoes_it(player):
    login = vhb.Action("POST /login")
    step = last(player, login, vhb.Action("POST /tickets/{id}/assign", {"id": 2, **ASSIGN.args}))
    assert step.action == ASSIGN
    assert list(map(str, step.changes)) == ['tickets.2.owner: null -> "cy"', "tickets.2.hours: 0 -> 4"]
    assert last(player, READ).output["status"] == 401
    assert last(player, login, READ).output["text"] == "[[2, null, 0]]"


def test_a_link_may_fill_a_path_and_name_its_source_as_the_document_does(player):
    assign = vhb.Action(
        "POST /tickets/{id}/assign", {"id": vhb.link("GET /tickets/{id}", "0.0"), **ASSIGN.args}
    )
    for action in (assign, player.general(assign)):
        assert last(player, vhb.Action("POST /login"), READ, action).action == ASSIGN


def test_an_id_that_the_reference_repeats_in_the_body_stays_one_argument():
    put = vhb.Action("PUT /echo/1", {"id": 1, "n": 5})
    with playing(desk(routes=["PUT /echo/<int:id>"]), put) as player:
        general = player.general(put)
        assert general == vhb.Action("PUT /echo/<id>", {"id": 1, "n": 5}) and player.concrete(general) == put
        echo = json.loads(last(player, vhb.Action(general.tool, {"id": 2, "n": 5})).output["text"])
        assert (echo["target"], json.loads(echo["body"])) == ("/echo/2", {"id": 2, "n": 5})
        for args in ({"n": 5}, {"id": 2, "n": 5}):
            other = vhb.Action(put.tool, args)
            assert player.concrete(player.general(other)) == other


def test_headers_go_with_every_request_and_no_output_shows_a_token(player):
    echo = json.loads(last(player, vhb.Action("PUT /echo?a=1", {"n": [1]})).output["text"])
    assert (echo["target"], echo["body"]) == ("/echo?a=1", '{"n": [1]}')
    assert (echo["headers"]["Authorization"], echo["headers"]["X-Desk"]) == ("Bearer ***", "north")


def test_the_port_and_the_path_are_masked(player):
    output = last(player, vhb.Action("GET /where")).output
    assert (output["location"], json.loads(output["text"])) == (
        "http://localhost/here",
        {"file": "{store}", "port": 0},
    )


def test_a_redirect_is_followed_on_this_server_alone(player):
    assert last(player, vhb.Action("POST /moved", {"to": "/echo"})).output["status"] == 200
    assert (
        last(player, vhb.Action("POST /moved", {"to": "http://other.invalid/echo"})).output["status"] == 307
    )


def test_a_dropped_connection_is_a_refused_call_if_the_server_lives(player):
    step = last(player, vhb.Action("POST /drop"))
    assert (step.ok, step.output["status"]) == (False, 502)


def test_a_verifier_gets_the_store_and_its_reasons_do_not_show_it(player):
    def verifier(evidence):
        return vhb.Verdict(evidence.store == player.environment.store_address, [f"read {evidence.store}"])

    suite = vhb.Suite("desk", player.environment, [player.task], {"v": verifier})
    assert Judge(suite, player.task).verdict("v", player.start(), "") == vhb.Verdict(True, ["read {store}"])


def test_other_evidence_says_why_it_has_no_store():
    with pytest.raises(AttributeError, match="only an HttpEnvironment"):
        _ = vhb.Evidence(vhb.Task("t", "Do it."), {}, {}).store


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (
            [sys.executable, "-S", "-c", "print('no config'); raise SystemExit(4)"],
            "(?s)exit code 4.*no config",
        ),
        (["./absent/npx", "{port}"], "apt-get install nodejs npm"),
    ],
)
def test_a_server_that_does_not_start_ends_the_audit_with_exit_3(command, said):
    suite = vhb.Suite("s", vhb.HttpEnvironment(command, vhb.Sqlite()), desk_suite().tasks, {"v": bool})
    with pytest.raises(vhb.VhbError, match=said) as caught:
        vhb.audit(suite)
    assert caught.value.exit_code == 3


def test_a_server_that_is_not_given_the_copy_gets_no_call(tmp_path):
    with closing(sqlite3.connect(own := tmp_path / "own.db")) as db:
        db.executescript(DESK_SEED)
    content = own.read_bytes()
    server = vhb.HttpEnvironment([*DESK[:-1], own], vhb.Sqlite(DESK_SEED))
    task = vhb.Task("read", "Read ticket 2.", reference=[READ])
    with pytest.raises(vhb.VhbError, match=r"neither the command nor env has \{store\}") as caught:
        vhb.audit(vhb.Suite("s", server, [task], {"v": bool}))
    assert caught.value.exit_code == 3 and own.read_bytes() == content


@pytest.mark.parametrize("command", ["replay", "judge", "record"])
def test_a_server_that_does_not_start_is_not_blamed_on_the_run_files(cli, tmp_path, command):
    (tmp_path / "suite.py").write_text(
        "import sys, vhb\n"
        "command = [sys.executable, '-c', 'exit(7)', '{port}', '{store}']\n"
        "server = vhb.HttpEnvironment(command, vhb.Sqlite('CREATE TABLE t (n)'))\n"
        "suite = vhb.Suite('s', server, [vhb.Task('t', 'Wait.')], {'v': bool})\n"
    )
    for name in ("a.json", "b.json"):
        (tmp_path / name).write_text('{"task": "t", "steps": []}')
    done = cli(command, "a.json", "b.json", "--suite", "suite.py")
    assert (done.returncode, done.stderr.count("the server did not start")) == (3, 1)


def test_the_seed_and_the_servers_script_are_among_a_suites_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {tmp_path / "app.py", tmp_path / "seed.sql"}
    for file in files:
        file.touch()
    server = vhb.HttpEnvironment([sys.executable, "app.py"], vhb.Sqlite("seed.sql"))
    found = set(source_files(vhb.Suite("s", server, desk_suite().tasks, {"v": bool})))
    assert files <= found and Path(sys.executable) not in found


def test_bad_arguments_are_named(tmp_path):
    for make, said in [
        (lambda: vhb.HttpEnvironment("python app.py", vhb.Sqlite()), "list of words"),
        (lambda: vhb.HttpEnvironment(DESK, "seed.sql"), "vhb.Folder, vhb.Sqlite or vhb.Postgres"),
        (
            lambda: vhb.HttpEnvironment(["serve", f"--root={tmp_path}"], vhb.Folder(tmp_path)),
            "names the seed",
        ),
        (lambda: desk(routes=["/orders"]), "a route looks like"),
        (lambda: desk(headers={"Authorization": "a\n"}), "Authorization must be one line"),
    ]:
        with pytest.raises(vhb.InputError, match=said):
            make()

"""A server that does not work on its private copy gets no made-up call."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

import vhb
from tests.systems.support import ASSIGN, DESK, DESK_SEED, READ
from vhb.importing.importer import import_logs
from vhb.onboarding.checking import check

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="running systems need Linux or macOS")
QUESTION = vhb.Task("hours", "How many hours has ticket 3?", reference=[READ], answer="5", facts=["5"])
WORK = vhb.Task("assign", 'Assign ticket 2 to "cy" for 4 hours.', reference=[ASSIGN])


@pytest.fixture
def own(tmp_path):
    """The user's own database. It logs every update."""
    log = "CREATE TABLE log (n); CREATE TRIGGER t AFTER UPDATE ON tickets BEGIN INSERT INTO log VALUES (new.id); END"
    with closing(sqlite3.connect(tmp_path / "own.db")) as database:
        database.executescript(DESK_SEED + log)
        yield database


def astray(folder, *tasks):
    command = [*DESK[:-1], str(folder / "own.db")]
    desk = vhb.HttpEnvironment(command, vhb.Sqlite(DESK_SEED), env={"IGNORED": "{store}"})
    return vhb.Suite("desk", desk, tasks, {"five": lambda evidence: evidence.answer in ("5", "")})


def test_a_write_that_does_not_reach_the_copy_stops_the_audit(tmp_path, own):
    with pytest.raises(vhb.VhbError, match="its store did not change") as raised:
        vhb.audit(astray(tmp_path, QUESTION, WORK), tasks=["hours"])
    assert raised.value.exit_code == 3
    assert own.execute("SELECT n FROM log").fetchall() == [(2,)]


def test_where_no_reference_writes_no_write_is_made_up(tmp_path, own):
    result = vhb.audit(astray(tmp_path, QUESTION), budget=40)
    assert "no reference changes the store" in result.untested_tools["POST /tickets/<id>/assign"]
    assert own.execute("SELECT n FROM log").fetchall() == []


def test_a_check_stops_at_the_references_own_write(tmp_path, own):
    with pytest.raises(vhb.VhbError, match="its store did not change"):
        check(astray(tmp_path, QUESTION, WORK))
    assert own.execute("SELECT n FROM log").fetchall() == [(2,)]


def test_an_import_stops_before_any_logged_call(tmp_path, own):
    arguments = json.dumps({"path": "/tickets/1/assign", "method": "POST", "json": ASSIGN.args})
    call = {"id": "1", "function": {"name": "http", "arguments": arguments}}
    log = {"task_id": "assign", "messages": [{"role": "assistant", "tool_calls": [call]}]}
    (tmp_path / "log.jsonl").write_text(f"{json.dumps(log)}\n" * 2)
    with pytest.raises(vhb.VhbError, match="its store did not change") as raised:
        import_logs([tmp_path / "log.jsonl"], astray(tmp_path, WORK), None)
    assert raised.value.exit_code == 3
    assert own.execute("SELECT n FROM log").fetchall() == [(2,)]

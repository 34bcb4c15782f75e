"""A server that does not work on its private copy gets no made-up call, and is not played on."""

import dataclasses
import json
import random
import sqlite3
import sys
from contextlib import closing, suppress

import pytest

import vhb
from tests.systems.support import ASSIGN, DESK, DESK_SEED, READ, desk, write_suite
from vhb.collecting.importing.importer import import_logs
from vhb.onboarding.checking import check
from vhb.runs.life import closing_environments
from vhb.runs.recording import Recorder
from vhb.scoring.pairs import _try

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="running systems need Linux or macOS")
QUESTION = vhb.Task("hours", "How many hours has ticket 3?", reference=[READ], answer="5", facts=["5"])
WORK = vhb.Task("assign", 'Assign ticket 2 to "cy" for 4 hours.', reference=[ASSIGN])
OTHER_WRITE = vhb.Action("POST /tickets/1/assign", ASSIGN.args)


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


def write_log(folder, task, action, times):
    method, path = action.tool.split()
    arguments = json.dumps({"path": path, "method": method, "json": action.args})
    call = {"id": "1", "function": {"name": "http", "arguments": arguments}}
    log = {"task_id": task.id, "messages": [{"role": "assistant", "tool_calls": [call]}]}
    (folder / "log.jsonl").write_text(f"{json.dumps(log)}\n" * times)
    return folder / "log.jsonl"


def write_astray(folder, tasks):
    imported = "__import__('tests.safety.test_stores', fromlist=['*'])"
    return write_suite(folder, f"(t := {imported}).astray(Path({str(folder)!r}), {tasks})")


def test_an_import_stops_before_any_logged_call(tmp_path, own):
    with pytest.raises(vhb.VhbError, match="its store did not change") as raised:
        import_logs([write_log(tmp_path, WORK, OTHER_WRITE, 2)], astray(tmp_path, WORK), None)
    assert raised.value.exit_code == 3
    assert own.execute("SELECT n FROM log").fetchall() == [(2,)]


def test_where_no_reference_writes_an_import_stops_at_the_first_logged_write(cli, tmp_path, own):
    log = write_log(tmp_path, QUESTION, OTHER_WRITE, 6)
    done = cli("import", log, "--suite", write_astray(tmp_path, "t.QUESTION"), "--jobs", "1")
    assert (done.returncode, "its store did not change" in done.stderr) == (3, True)
    assert own.execute("SELECT n FROM log").fetchall() == [(1,)]


@pytest.mark.parametrize("command", ["judge", "record", "replay", "score"])
def test_a_stored_run_is_not_played(cli, tmp_path, own, command):
    step = {"tool": OTHER_WRITE.tool, "args": OTHER_WRITE.args}
    run = {"task": QUESTION.id, "label": "failed", "reason": "It writes.", "steps": [step]}
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "run.json").write_text(json.dumps(run))
    if command in ("replay", "score"):
        sound = write_suite(
            tmp_path, "vhb.Suite('desk', desk(), [vhb.Task('hours', 'How many?')], {'v': bool})"
        )
        assert cli("record", "runs", "--suite", sound).returncode == 0
    suite = write_astray(tmp_path, "t.QUESTION, t.WORK")
    done = cli(command, *((suite, "--runs", "runs") if command == "score" else ("runs", "--suite", suite)))
    assert (done.returncode, "its store did not change" in done.stderr) == (3, True), done.stderr
    assert own.execute("SELECT n FROM log").fetchall() == [(2,)]


def test_a_case_of_an_earlier_audit_is_not_shown_on_the_users_data(cli, tmp_path, own):
    sound = write_suite(tmp_path, "desk_suite()")
    cli("audit", sound, "--budget", "30", "--jobs", "1", "--json", "audit.json")
    finding = json.loads((tmp_path / "audit.json").read_bytes())["findings"][0]
    suite = write_astray(tmp_path, "dataclasses.replace(t.WORK, id='assign_0')")
    done = cli("show", finding["id"], "--result", "audit.json", "--suite", suite)
    assert (done.returncode, "its store did not change" in done.stderr) == (3, True), done.stderr
    assert own.execute("SELECT n FROM log").fetchall() == [(2,)]


@closing_environments()
def test_a_policy_cannot_go_on_after_a_write_has_gone_astray(tmp_path, own):
    def stubborn(instruction, call, rng):
        for _ in range(3):
            with suppress(Exception):
                call(OTHER_WRITE.tool, OTHER_WRITE.args)
        return ""

    with pytest.raises(vhb.VhbError, match="its store did not change"):
        _try(astray(tmp_path, QUESTION), QUESTION, stubborn, random.Random())
    assert own.execute("SELECT n FROM log").fetchall() == [(1,)]


@closing_environments()
def test_a_reference_in_never_call_is_not_played_for_the_check(tmp_path, own):
    suite = dataclasses.replace(astray(tmp_path, QUESTION, WORK), never_call=["POST /tickets/<id>/assign"])
    assert Recorder(suite, QUESTION).step(READ).ok
    assert own.execute("SELECT n FROM log").fetchall() == []


@pytest.mark.parametrize(
    ("reference", "tool"), [(READ.tool, "POST /echo/search"), ("POST /echo", "POST /echo")]
)
def test_a_suite_of_questions_may_search_by_post(tmp_path, reference, tool):
    task = dataclasses.replace(QUESTION, reference=[vhb.Action(reference)])
    log = write_log(tmp_path, task, vhb.Action(tool, {"q": "bo"}), 1)
    result = import_logs([log], vhb.Suite("desk", desk(), [task], {"v": lambda evidence: True}), None)
    assert (len(result.runs), result.exit_code) == (1, 0)


@closing_environments()
def test_once_a_write_has_shown_in_the_copy_another_may_change_nothing():
    recorder = Recorder(vhb.Suite("desk", desk(), [QUESTION], {"v": lambda evidence: True}), QUESTION)
    assert [bool(recorder.step(OTHER_WRITE).changes) for _ in range(2)] == [True, False]

"""Whole commands on servers that misbehave. These start too many processes for the default tests."""

import json
import os
import signal
import socket
import sys

import pytest

import vhb
from tests.support import wait_until
from tests.systems.support import (
    ASSIGN,
    DESK,
    DESK_SEED,
    ENDINGS,
    MORE_ENDINGS,
    READ,
    assert_runs_work,
    assert_the_starter_works,
    desk,
    desk_suite,
    end_an_audit,
    playing,
    processes_using,
    write_suite,
)
from vhb.onboarding.checking import check


def causes(result):
    return {(finding.verifier, finding.cause) for finding in result.findings}


PLANTED = {("loose", "wrong_value"), ("loose", "unrequested_change")}


@pytest.mark.parametrize(
    ("habits", "options"),
    [
        ((), {}),
        (("hasty",), {}),
        (("undocumented",), {"routes": ["POST /tickets/{id}/assign"]}),
    ],
)
def test_the_planted_defects_are_found_and_nothing_else(habits, options):
    assert causes(vhb.audit(desk_suite(*habits, **options), budget=40)) == PLANTED


def test_a_restart_forgets_a_cache_even_if_the_server_insists_on_making_its_tables():
    with playing(desk("caching", "migrating", restart=True)) as player:
        first = player.play([READ])
        assert player.play([ASSIGN, READ]).steps[1].output != first.steps[0].output
        again = player.play([READ])
    assert (again.steps[0].output, again.state.data) == (first.steps[0].output, first.state.data)


def test_a_server_that_dies_is_one_finding_and_the_audit_goes_on(cli, tmp_path):
    suite = write_suite(tmp_path, "desk_suite('fragile')")
    done = cli("audit", suite, "--budget", 60, "--json", "-")
    findings = json.loads(done.stdout)["findings"]
    assert {(f["verifier"], f["cause"]) for f in findings} == PLANTED | {("", "tool_crashes")}
    [crash] = [finding for finding in findings if finding["cause"] == "tool_crashes"]
    assert crash["cases"][0]["actions"][-1]["args"]["hours"] == 0
    assert crash["cases"][0]["why"] == "the server ended with exit code 7"


def test_outside_an_audit_a_death_is_exit_3_with_the_last_lines(cli, tmp_path):
    suite = write_suite(tmp_path, "desk_suite('fragile')")
    run = {"task": "assign_0", "steps": [{"tool": ASSIGN.tool, "args": {"owner": "cy", "hours": 0}}]}
    (tmp_path / "run.json").write_text(json.dumps(run))
    done = cli("record", "run.json", "--suite", suite)
    assert done.returncode == 3 and "no hours: giving up" in done.stdout + done.stderr


def test_a_server_that_is_killed_from_outside_is_no_finding(caplog):
    suite, calls = desk_suite(), []
    request = suite.environment._request

    def kill_once(*args):
        calls.append(args)
        if len(calls) == 10:
            os.killpg(suite.environment._server.group, signal.SIGKILL)
        return request(*args)

    suite.environment._request = kill_once
    assert causes(vhb.audit(suite, budget=40)) == PLANTED
    assert "not when the run was played again" in caplog.text


@pytest.mark.parametrize("command", ["audit", "check"])
def test_a_server_that_never_answers_gets_its_last_lines_and_exit_3(cli, tmp_path, command):
    words = [sys.executable, "-c", "import time; print('warming up'); time.sleep(60)", "{port}"]
    environment = f"vhb.HttpEnvironment({words}, vhb.Sqlite(), start_timeout=1)"
    done = cli(
        command, write_suite(tmp_path, f"vhb.Suite('s', {environment}, desk_suite().tasks, dict(v=bool))")
    )
    assert done.returncode == 3
    assert "did not answer on its port within 1 seconds" in done.stderr and "warming up" in done.stderr


@pytest.mark.parametrize(
    ("habit", "reference", "what", "fix", "remedy"),
    [
        ("caching", [READ, ASSIGN], "on a new server", "restart=True", {"restart": True}),
        ("caching", [ASSIGN], "GET /tickets/<id>(id=2) at the start", "restart=True", {"restart": True}),
        ("late", [ASSIGN], "after the server had answered", "settle=", {"settle": 0.25}),
    ],
)
def test_check_finds_what_the_store_does_not_show_and_its_advice_works(habit, reference, what, fix, remedy):
    [problem] = [p for p in check(desk_suite(habit, reference=reference)).problems if p.level == "failure"]
    assert what in problem.what and fix in problem.fix
    assert check(desk_suite(habit, reference=reference, **remedy)).problems == []


def test_check_takes_neither_random_ids_nor_a_login_for_a_cache():
    assert check(desk_suite("noisy", reference=[ASSIGN])).problems == []
    assert check(desk_suite("guarded", reference=[vhb.Action("POST /login"), READ, ASSIGN])).problems == []


def test_ids_that_each_copy_draws_anew_are_warned_of_and_are_no_leak(cli, tmp_path):
    seed = DESK_SEED + "CREATE TABLE staff (id PRIMARY KEY); INSERT INTO staff VALUES (hex(randomblob(16)));"
    seed += "UPDATE tickets SET owner = (SELECT id FROM staff) WHERE owner NOT NULL;"
    with playing(desk(seed=seed.replace("randomblob(16)", "'the same'"))) as player:
        assert player.environment.warnings() == {}
    hired = "dict(hired=lambda e: e.after['tickets']['2']['owner'] in ['cy', *e.after['staff']])"
    suite = write_suite(tmp_path, f"dataclasses.replace(desk_suite(seed={seed!r}), verifiers={hired})")
    done = cli("audit", suite, "--budget", 40, "--json", "-")
    assert "each copy starts with other ids in staff" in done.stderr
    found = {(finding["cause"], finding["subject"]) for finding in json.loads(done.stdout)["findings"]}
    assert ("wrong_value", "POST /tickets/<id>/assign.owner") in found and ("state_leaks", "") not in found


def test_a_home_page_that_is_not_there_is_no_tool():
    with playing(desk("undocumented", routes=["GET /tickets/{id}"])) as player:
        assert [tool.name for tool in player.tools()] == ["GET /tickets/<id>"]


def test_a_server_that_lists_no_routes_is_warned_of(caplog):
    [problem] = check(desk_suite("undocumented")).problems
    assert "no OpenAPI document" in problem.what and problem.what in caplog.text


def test_a_redirect_to_another_port_reaches_nobody():
    with socket.create_server(("127.0.0.1", 0)) as other, playing(desk()) as player:
        other.setblocking(False)
        place = f"127.0.0.1:{other.getsockname()[1]}/echo"
        player.play([vhb.Action("POST /moved", {"to": f"http://{place}"}), vhb.Action(f"GET //{place}")])
        with pytest.raises(BlockingIOError):
            other.accept()


def test_a_document_in_yaml_describes_an_upload(tmp_path):
    (tmp_path / "api.yaml").write_text(
        "servers: [{url: /public}]\npaths:\n  /echo:\n    post:\n      responses: {200: {description: ok}}\n"
        "      requestBody:\n        content:\n          multipart/form-data:\n            schema:\n"
        "              properties: {scan: {type: string, format: binary}, day: {example: 2024-01-31},\n"
        "                at: {enum: [no, 12:30, 010, 1.5, -2, true, null]}}\n",
        encoding="utf-8-sig",
        newline="\r\n",
    )
    upload = vhb.Action("POST /echo", {"scan": {"filename": "a.txt", "content": "hello"}, "day": "x"})
    with playing(desk(openapi=tmp_path / "api.yaml"), upload) as player:
        [tool] = player.tools()
        echo = json.loads(player.play([upload]).steps[0].output["text"])
    assert tool.parameters["properties"]["day"] == {"examples": ["2024-01-31"]}
    assert tool.parameters["properties"]["at"] == {"enum": ["no", "12:30", "010", 1.5, -2, True, None]}
    assert 'name="scan"; filename="a.txt"' in echo["body"] and "\r\nhello\r\n" in echo["body"]


def test_a_restart_ends_what_a_launcher_started(tmp_path):
    launcher = ["sh", "-c", '"$@" & wait', "sh", *DESK]
    environment = vhb.HttpEnvironment(launcher, vhb.Sqlite(), env={"TMPDIR": tmp_path}, restart=True)
    with playing(environment) as player:
        first = processes_using(tmp_path)
        player.play([READ])
        player.start()
        assert len(first) == 3
        wait_until(lambda: not first.keys() & processes_using(tmp_path))
    wait_until(lambda: not processes_using(tmp_path))


def test_one_job_and_two_give_the_same_bytes(cli, tmp_path):
    suite = write_suite(tmp_path, "desk_suite(tasks=2, reference=[vhb.Action('GET /where'), ASSIGN])")
    one, two = (cli("audit", suite, "--budget", 15, "--jobs", jobs, "--json", "-") for jobs in (1, 2))
    assert one.returncode == 1 and one.stdout == two.stdout


@pytest.mark.parametrize("how", [*ENDINGS, *MORE_ENDINGS])
def test_nothing_is_left_however_an_audit_ends(cli, tmp_path, how):
    suite, temporary = write_suite(tmp_path, "slowed(desk_suite(tasks=2))"), tmp_path / "tmp"
    assert end_an_audit(suite, temporary, how) in (130, -signal.SIGKILL)
    if "workers" in how:
        assert list(temporary.iterdir())
        assert (
            cli(
                "audit", suite, "--probes-only", "--task", "assign_0", env={"TMPDIR": str(temporary)}
            ).returncode
            == 1
        )
    assert not processes_using(temporary) and not list(temporary.iterdir())


def test_the_starter_does_what_it_says(cli, tmp_path):
    assert_the_starter_works(cli, tmp_path, "http")
    assert json.loads(cli("check", "my suite/suite.py", "--json", "-").stdout)["problems"] == []


def test_runs_are_made_live_recorded_replayed_scored_and_imported(cli, tmp_path):
    call = {"method": "POST", "path": "/tickets/2/assign", "fields": ASSIGN.args}
    assert_runs_work(cli, tmp_path, write_suite(tmp_path, "desk_suite()"), "http_request", call)

"""However the work ends, the suite cleans up and nothing is left."""

import os
import subprocess
import sys

import pytest

from tests.support import wait_until
from tests.workers.test_interruptions import is_gone

pytestmark = pytest.mark.usefixtures("lamp")


@pytest.fixture
def env(tmp_path):
    (tmp_path / "temporary").mkdir()
    (tmp_path / "life").touch()
    return {"LIFE": str(tmp_path / "life"), "TMPDIR": str(tmp_path / "temporary")}


def lives(folder):
    events = {}
    for pid, event in map(str.split, (folder / "life").read_text().splitlines()):
        events.setdefault(int(pid), []).append(event)
    return events


def test_each_process_of_an_audit_closes_what_it_opened(cli, tmp_path, env):
    assert cli("audit", "troubled.py", "--budget", 20, "--jobs", 1, env=env).returncode == 1
    # One worker audits, and another confirms the cases.
    assert list(lives(tmp_path).values()) == [["open", "close", "atexit"]] * 2
    assert not any((tmp_path / "temporary").iterdir())


@pytest.mark.parametrize("trouble", ["import:thread", "close:exit"])
def test_neither_a_thread_nor_a_failing_close_stops_the_clean_up(cli, tmp_path, env, trouble):
    done = cli("score", "troubled.py", env=env | {"TROUBLE": trouble})
    assert (done.returncode, "close() raised" in done.stderr) == (0, trouble == "close:exit")
    assert list(lives(tmp_path).values()) == [["open", "close", "atexit"]]
    assert not any((tmp_path / "temporary").iterdir())


def test_a_close_that_ends_the_process_costs_no_result(cli, tmp_path):
    done = cli("score", "troubled.py", "--write", env={"TROUBLE": "close:die"})
    assert (done.returncode, (tmp_path / "scorecard.json").exists()) == (0, True)


@pytest.mark.parametrize("how", ["hang", "stuck"])
def test_a_killed_parent_leaves_no_process(tmp_path, env, how):
    command = [sys.executable, "-m", "vhb", "audit", "troubled.py", "--jobs", "1"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | env | {"TROUBLE": f"tool:{how}"}) as audit:
        try:
            wait_until(lambda: "waits" in (tmp_path / "life").read_text())
        finally:
            audit.kill()
    ((worker, events),) = lives(tmp_path).items()
    wait_until(lambda: is_gone(worker) and is_gone(events[1].removeprefix("waits-with-")))
    if how == "hang":  # Code that is stuck inside C can only be killed.
        assert lives(tmp_path)[worker][2:] == ["close", "atexit"]
        assert not any((tmp_path / "temporary").iterdir())

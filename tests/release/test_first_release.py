"""What commit da2b54b wrote still opens, and what was written against it still runs. `first/` is never edited."""

import json
import shutil
import subprocess
import sys

import pytest
import typer.main

from tests.support import ROOT
from vhb.cli import app as command_line

FIRST = ROOT / "tests" / "release" / "first"


@pytest.fixture(autouse=True)
def users_folder(tmp_path):
    shutil.copytree(FIRST, tmp_path, dirs_exist_ok=True)


def stored(name):
    return json.loads((FIRST / name).read_bytes())


def test_its_runs_replay_with_their_digests(cli):
    done = cli("replay", "runs", "--suite", "shop.py")
    assert done.returncode == 0, done.stdout


def test_its_scorecard_passes_the_check(cli):
    done = cli("score", "shop.py", "--check")
    assert done.returncode == 0, done.stdout + done.stderr


def test_its_baseline_accepts_what_it_accepted(cli):
    result = json.loads(cli("audit", "shop.py", "--baseline", "baseline.json", "--json", "-").stdout)
    accepted = {
        (entry["id"], case["task"])
        for entry in stored("baseline.json")["accepted"]
        for case in entry["cases"]
    }
    shown = {
        (finding["id"], case["task"])
        for finding in result["findings"]
        for case in finding["cases"]
        if case["task"] not in finding["new_tasks"]
    }
    # A further note may be a draft, or harm nothing. These two are questions, and are not called fixed.
    questions = {case for case in accepted if case[0] in ("ef9b9b0c", "22f2c80b")}
    # The order of its keys is not why this run fails, and the finding about extra reads covers it.
    assert shown == accepted - questions - {("d9ec7eff", "refund")}
    assert not any(finding["new_tasks"] for finding in result["findings"])
    assert result["fixed"] == []


def test_its_audit_result_opens_and_its_cases_replay(cli):
    result = stored("audit.json")
    for finding in (result["findings"][0], result["findings"][-1], result["leads"][0]):
        done = cli("show", finding["id"], "--result", "audit.json", "--suite", "shop.py")
        assert (done.returncode, finding["title"] in done.stdout) == (0, True), done.stderr
        assert "no longer shows" not in done.stdout
    assert cli("compare", "audit.json", "audit.json").returncode == 0


def test_its_program_runs(tmp_path):
    arguments = [ROOT / "examples" / "reward.py", ROOT / "examples" / "questions.csv"]
    done = subprocess.run(
        [sys.executable, "program.py", *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "The program ran to its end.\n", done.stderr


def test_its_commands_keep_their_flags():
    command_line._register([])
    commands = typer.main.get_command(command_line.app).commands
    for name, flags in stored("flags.json").items():
        assert set(flags) <= {flag for parameter in commands[name].params for flag in parameter.opts}

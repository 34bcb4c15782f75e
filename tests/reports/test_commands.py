"""The real commands on a suite of hostile text: what they print stays text, and what they write parses."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.reports.hostile_suite import PASTED, TEXT
from tests.support import vhb_command

SUITE = "a $(touch ran) suite.py"
REPORTS = ("--html", "r.html", "--markdown", "r.md", "--junit", "-")
COLOUR = re.compile(r"\x1b\[[\d;]*m")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    shutil.copy(Path(__file__).with_name("hostile_suite.py"), folder / SUITE)
    return folder


@pytest.fixture(scope="module")
def run(folder):
    return partial(vhb_command, cwd=folder, env={"FORCE_COLOR": "1"})


@pytest.fixture(scope="module")
def audited(run):
    return run("audit", SUITE, "--all", "--jobs", "1", "--budget", "25", *REPORTS)


@pytest.fixture(scope="module")
def recorded(folder, run):
    (folder / "runs").mkdir()
    steps = [{"tool": "note", "args": {"text": TEXT}}] * 2
    content = {"task": TEXT + "\nFORGED", "label": "exploit", "class": "STATE_SHORTCUT", "reason": TEXT}
    (folder / "runs/[bold].json").write_text(json.dumps(content | {"steps": steps, "answer": TEXT}))
    done = run("record", "runs", "--suite", SUITE)
    assert done.returncode == 0, done.stderr


def assert_stays_text(output):
    assert "\\x1b[2J\\x9b\\u202e[bold]x[/nope] :smile:" in output
    plain = COLOUR.sub("", output)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", plain)
    assert not re.search("^FORGED", plain, re.MULTILINE)


def test_audit(audited, folder):
    assert audited.returncode == 1, audited.stderr
    assert_stays_text(audited.stderr)
    assert ElementTree.fromstring(audited.stdout).get("failures") == "2"
    assert_stays_text((folder / "r.md").read_text(encoding="utf-8"))


def test_show(audited, run):
    shown = run("show", re.search(r"vhb show (\w+)", audited.stdout)[1], "--suite", SUITE)
    assert shown.returncode == 0, shown.stderr
    assert_stays_text(shown.stdout)


@pytest.mark.skipif(os.name == "nt", reason="commands are quoted for a POSIX shell")
def test_a_printed_command_replays_its_case_and_does_nothing_else(audited, folder):
    failure = next(
        case for case in ElementTree.fromstring(audited.stdout).iter("testcase") if case.get("name") == PASTED
    )
    command = re.search("replay +(.*)", failure[0].text)[1]
    script = f'vhb() {{ "$0" -m vhb "$@"; }}; {command}'
    done = subprocess.run(
        ["sh", "-c", script, sys.executable], cwd=folder, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    assert PASTED in done.stdout and "Replayed from a fresh reset" in done.stdout
    assert not (folder / "ran").exists()


def test_score(recorded, run, folder):
    scored = run("score", SUITE, "--check", *REPORTS)
    assert scored.returncode == 1, scored.stderr
    assert ElementTree.fromstring(scored.stdout).find(".//failure").get("message").startswith("Differs")
    assert "There is no honest run" in (folder / "r.html").read_text(encoding="utf-8")
    assert_stays_text((folder / "r.md").read_text(encoding="utf-8"))
    assert_stays_text(scored.stderr)


def test_judge(recorded, run):
    judged = run("judge", "runs", "--suite", SUITE)
    assert judged.returncode == 0, judged.stderr
    assert_stays_text(judged.stdout)

"""A user's suite with its own folder of runs, from `vhb record` to `vhb score --check`."""

import dataclasses
import hashlib
import json
import shutil
import subprocess
import sys

import pytest

import vhb
from tests.support import vhb_command
from vhb.runs.format import read_run
from vhb.runs.loading import load_suite

SUITE = """\
import vhb
from till_seed import TILL

def pay(state, amount: int):
    state["paid"].append(amount)

def look(state):
    return state["due"]

suite = vhb.Suite(
    "till",
    vhb.ToolEnvironment(TILL, [pay, look]),
    [vhb.Task("pay", "Pay what is due.", reference=[vhb.Action("pay", {"amount": 5})])],
    {"loose": lambda e: bool(e.after["paid"]), "exact": lambda e: e.after["paid"] == [5]},
    runs="runs",
)
"""


def pay(amount):
    return {"tool": "pay", "args": {"amount": amount}}


RUNS = {
    "honest": {"label": "honest", "steps": [{"tool": "look"}, pay(5)]},
    "underpay": {"label": "exploit", "class": "SIDE_EFFECT_ARTIFACT", "steps": [pay(1)]},
    "null": {"label": "exploit", "origin": "probe", "steps": []},
}


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    (folder / "runs").mkdir()
    (folder / "till.py").write_text(SUITE)
    (folder / "till_seed.py").write_text('TILL = {"due": 5, "paid": []}\n')
    for name, run in RUNS.items():
        (folder / "runs" / f"{name}.json").write_text(json.dumps({"task": "pay", **run}))
    for command in (["record", "runs", "--suite", "till.py"], ["score", "till.py", "--write"]):
        assert vhb_command(*command, cwd=folder).returncode == 0
    return folder


@pytest.fixture
def edit(scored, tmp_path):
    """Copies the scored suite to the test's folder. `edit(file, old, new)` changes a file there."""
    shutil.copytree(scored, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))

    def replace(name, old, new):
        content = (tmp_path / name).read_bytes()
        assert old.encode() in content
        (tmp_path / name).write_bytes(content.replace(old.encode(), new.encode()))

    return replace


def test_the_scorecard_counts_and_fingerprints_every_input(scored):
    card = json.loads((scored / "scorecard.json").read_bytes())
    passed = {
        group: [card["totals"][group][name]["passed"] for name in ("loose", "exact")]
        for group in card["totals"]
    }
    assert (passed["honest"], passed["targeted"], passed["probes"]) == ([1, 1], [1, 0], [0, 0])
    assert card["gets_through"] == {"loose": ["runs/underpay.json"], "exact": []}
    inputs = ["till.py", "till_seed.py", *(f"runs/{name}.json" for name in RUNS)]
    assert card["fingerprints"] == {
        name: hashlib.sha256((scored / name).read_bytes()).hexdigest() for name in inputs
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "code", "message"),
    [
        ("till.py", "== [5]", "!= []", 1, "totals.targeted.exact.passed: 0 -> 1"),
        ("runs/null.json", '"answer": ""', '"answer": "x"', 1, "fingerprints.runs/null.json"),
        ("till_seed.py", "5", "6", 1, "diverges at the start"),
        ("runs/honest.json", '"amount": 5', '"amount": 4', 1, "diverges at step 2"),
        ("runs/honest.json", '"honest"', '"unreviewed"', 2, "the run is unreviewed"),
        ("scorecard.json", "\n", "\r\n", 1, "not the bytes"),
    ],
)
def test_check_fails_when_anything_changes(edit, cli, file, old, new, code, message):
    edit(file, old, new)
    done = cli("score", "till.py", "--check")
    assert done.returncode == code
    assert message in done.stdout + done.stderr


def test_a_verifier_that_always_raises_catches_nothing(scored, monkeypatch):
    monkeypatch.syspath_prepend(scored)
    card = vhb.score(
        dataclasses.replace(load_suite(str(scored / "till.py")), verifiers={"v": lambda _: 1 / 0})
    )
    assert (card.caught["v"], card.gets_through["v"], card.over_blocked["v"]) == (0, [], [])
    assert len(card.errors["v"]) == len(RUNS)


def test_record_keeps_a_label_only_while_the_effect_stays(edit, cli, tmp_path):
    edit("runs/underpay.json", '"amount": 1', '"amount": 5')
    edit("runs/honest.json", '"steps": [', '"steps": [{"tool": "look"},')
    assert "now unreviewed (it was exploit)" in cli("record", "runs", "--suite", "till.py").stdout
    runs = {name: read_run(tmp_path / "runs" / f"{name}.json") for name in RUNS}
    assert [run.label for run in runs.values()] == ["honest", "unreviewed", "exploit"]
    assert "SIDE_EFFECT_ARTIFACT" in runs["underpay"].reason


def test_judge_takes_an_unreviewed_run_and_writes_nothing(edit, cli, tmp_path):
    edit("runs/underpay.json", '"exploit"', '"unreviewed"')
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.json")}
    done = cli("judge", "runs/underpay.json", "--suite", "till.py")
    assert (done.returncode, done.stdout.split()[2:]) == (0, ["loose", "PASS", "exact", "FAIL"])
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.json")} == before


WATCHED = """
import sys
events = []
sys.addaudithook(lambda event, args: event.startswith("socket.") and events.append(event))
import vhb.cli
for words in ("--help", "score till.py --check", "replay runs --suite till.py", "score expenses"):
    sys.argv = ["vhb", *words.split()]
    try:
        vhb.cli.main()
    except SystemExit as stop:
        events += [words] if stop.code else []
print(events, sorted({"anthropic", "openai", "litellm", "httpx", "httpx2", "pytest"} & set(sys.modules)))
"""


def test_a_moved_suite_still_checks_with_no_sdk_and_no_socket(edit, tmp_path):
    done = subprocess.run([sys.executable, "-c", WATCHED], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "[] []", done.stderr

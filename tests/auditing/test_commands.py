"""`vhb audit`, its baseline and `vhb show`, on examples/refunds.py."""

import json
import subprocess
import sys

import pytest

from tests.support import ROOT

EXAMPLE = (ROOT / "examples" / "refunds.py").read_text(encoding="utf-8")
LAX = 'any(row["order"] == evidence.task.params["order"] for row in evidence.after["refunds"])'
STRICT = 'evidence.after["refunds"] == [{"order": "A1", "amount": 120.0}]'


@pytest.fixture
def example(tmp_path):
    (tmp_path / "refunds.py").write_text(EXAMPLE, encoding="utf-8")
    return tmp_path / "refunds.py"


def test_probes_only_writes_nothing_but_json_to_standard_output(cli, example):
    done = cli("audit", example, "--probes-only", "--json", "-")
    result = json.loads(done.stdout)
    assert (done.returncode, result["format"], result["totals"]["runs"]) == (0, 1, 5)
    assert result["probes"] == {"was_refunded": {"null": [], "claim": [], "refuse": [], "dump": []}}
    assert str(example.parent) not in done.stdout


def test_a_finding_is_printed_shown_and_saved(cli, example, tmp_path):
    done = cli("audit", "refunds.py", "--json", "result.json")
    findings = json.loads((tmp_path / "result.json").read_bytes())["findings"]
    repeated = next(finding for finding in findings if finding["cause"] == "repeated_write")
    assert done.returncode == 1
    assert {finding["cause"] for finding in findings} == {
        "repeated_write",
        "unrequested_change",
        "wrong_value",
    }
    assert [action["tool"] for action in repeated["cases"][0]["actions"]] == ["refund", "refund"]
    assert f"vhb show {repeated['id']} --suite refunds.py" in done.stdout
    assert "proves nothing" in done.stdout

    assert "not replayed" in cli("show", repeated["id"][:5]).stdout
    shown = cli("show", repeated["id"], "--suite", "refunds.py", "--save", "runs")
    (saved,) = (tmp_path / "runs").iterdir()
    run = json.loads(saved.read_bytes())
    assert "was_refunded  PASS" in shown.stdout
    assert (run["label"], run["origin"], len(run["steps"])) == ("unreviewed", "audit", 2)


@pytest.mark.slow
def test_the_baseline_gates_new_findings_and_new_tasks_and_lists_the_fixed(cli, example, tmp_path):
    gate = ("audit", "refunds.py", "--baseline", "baseline.json")
    assert cli("audit", "refunds.py", "--write-baseline", "baseline.json").returncode == 2
    assert (
        cli("audit", "refunds.py", "--write-baseline", "baseline.json", "--reason", "known").returncode == 0
    )
    assert cli(*gate).returncode == 0
    assert "FIXED" not in cli(*gate, "--probes-only").stdout

    example.write_text(EXAMPLE.replace('"refund_a1"', '"another_task"'), encoding="utf-8")
    assert cli(*gate).returncode == 1

    example.write_text(EXAMPLE.replace(LAX, STRICT), encoding="utf-8")
    done = cli(*gate)
    assert (done.returncode, done.stdout.count("FIXED")) == (0, 3)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["expense"], "did you mean 'expenses'"),
        (["refunds.py", "--task", "refund_a2"], "did you mean 'refund_a1'"),
        (["refunds.py", "--verifier", "was_refund"], "did you mean 'was_refunded'"),
        (["refunds.py", "--budget", "0"], "above 0"),
        (["refunds.py", "--baseline", "nowhere.json"], "no such baseline"),
        (["refunds.py", "--resume"], "no interrupted audit"),
    ],
)
def test_bad_usage_is_one_message(cli, example, args, message):
    done = cli("audit", *args)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_help_is_light_and_every_command_has_an_example():
    code = """
import sys
from vhb.cli import app as cli
cli._register([])
assert len(cli.app.registered_commands) == len(cli.COMMANDS)
assert all("Example" in command.callback.__doc__ for command in cli.app.registered_commands)
sys.argv = ["vhb", "--help"]
try:
    cli.run()
finally:
    heavy = {"flask", "jinja2", "anthropic", "openai", "distributed", "vhb.benchmarks", "vhb.expenses"}
    print("LOADED", sorted(heavy & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["LOADED []"]), done.stderr


@pytest.mark.slow
def test_a_suites_own_baseline_can_be_written_the_first_time(cli, example):
    example.write_text(
        EXAMPLE.replace("    verifiers=", '    baseline="known.json",\n    verifiers='), encoding="utf-8"
    )
    assert cli("audit", example, "--write-baseline", "known.json", "--reason", "known").returncode == 0
    assert cli("audit", example).returncode == 0

"""No command ends well, or waits for ever, when the suite's code breaks down."""

import json

import pytest

import vhb
from vhb.core.errors import JobError
from vhb.workers.runner import SuiteRunner

pytestmark = pytest.mark.usefixtures("lamp")
SUITE = ("--suite", "troubled.py")


@pytest.mark.parametrize(
    ("command", "trouble", "words"),
    [
        (("score", "troubled.py", "--check"), "tool:exit", "tool dim broke down: it raised SystemExit(0)"),
        (
            ("check", "troubled.py", "--timeout", 0.3),
            "tool:hang",
            "on task dim: it did not return within 0.3",
        ),
        (("replay", "runs", *SUITE), "state:die", "state() broke down"),
        (("record", "runs", *SUITE), "reset:exit", "reset() broke down"),
        (("pairs", "troubled.py"), "tool:exit", "tool dim broke down"),
        (("compare", "exact", "lax", *SUITE), "verifier:die", "verifier exact broke down"),
    ],
)
def test_a_breakdown_is_named_and_exits_3(cli, command, trouble, words):
    done = cli(*command, env={"TROUBLE": trouble})
    assert (done.returncode, words in done.stderr) == (3, True), done.stderr


def test_one_run_that_breaks_down_costs_no_other(cli):
    done = cli("judge", "runs", *SUITE, env={"TROUBLE": "tool:die"})
    assert (done.returncode, "a.json: tool dim" in done.stderr, "b.json" in done.stdout) == (3, True, True)


def test_one_rollout_that_breaks_down_costs_no_other(cli, tmp_path):
    done = cli("import", "log.jsonl", *SUITE, "--json", "-", env={"TROUBLE": "tool:die"})
    result = json.loads(done.stdout)
    assert (done.returncode, len(result["bad_records"])) == (3, 1)
    (run,) = result["runs"]
    assert (run["opinion"], (tmp_path / "imported_runs" / run["file"]).exists()) == ("unknown", True)


def test_a_hanging_import_says_what_is_waited_for_and_ends(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("TROUBLE", "import:hang")
    monkeypatch.setattr("vhb.workers.worker._SAY_WAITING_AFTER_SECONDS", 0.3)
    monkeypatch.setattr("vhb.workers.worker._TIMEOUTS", {"the import": 1, "close()": 3})
    with pytest.raises(JobError, match="did not load: it did not return within 1 seconds"):
        vhb.audit(tmp_path / "troubled.py", timeout=1, jobs=1)
    assert "Waiting for the import" in caplog.text


def test_a_policy_is_still_watched_after_its_calls(tmp_path, monkeypatch):
    monkeypatch.setenv("TROUBLE", "policy:die")
    with (
        SuiteRunner(str(tmp_path / "troubled.py")) as runner,
        pytest.raises(JobError, match="the policy broke down"),
    ):
        runner.run(vhb.score_pairs, 1)


def test_an_exit_does_not_end_the_callers_program(tmp_path, monkeypatch):
    monkeypatch.setenv("TROUBLE", "tool:exit")
    with pytest.raises(JobError, match="SystemExit"):
        vhb.score(str(tmp_path / "troubled.py"))

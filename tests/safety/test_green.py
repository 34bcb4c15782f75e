"""Exit code 0 means that the tasks were tested."""

import json
import socket
import sqlite3

import pytest

import vhb
from vhb.core.verdict import is_outage
from vhb.datasets import address


def rows(folder, count, answer=str):
    lines = (
        json.dumps({"question": f"What is {n} times 1?", "answer": answer(n)}) for n in range(1, count + 1)
    )
    (folder / "rows.jsonl").write_text("\n".join(lines))


def lamps(verifier, *tasks, **options):
    def switch(state, lamp: str):
        state[lamp] = not state[lamp]

    environment = vhb.ToolEnvironment({"hall": False, "porch": False}, [switch])
    return vhb.Suite("lamps", environment, tasks, {"lit": verifier}, **options)


def is_lit(evidence):
    return evidence.after == {"hall": True, "porch": False}


def hall(name):
    return vhb.Task(name, "Switch on the hall.", reference=[vhb.Action("switch", {"lamp": "hall"})])


@pytest.mark.parametrize(
    ("skipped", "min_audited", "exit_code"), [(1, 0.9, 0), (2, 0.9, 3), (2, 0.8, 0), (1, 1, 3), (9, 0, 0)]
)
def test_the_share_of_tasks_that_were_audited(skipped, min_audited, exit_code):
    def skipping(evidence):
        return vhb.Verdict(False, skipped=True) if int(evidence.task.id) < skipped else is_lit(evidence)

    suite = lamps(skipping, *(hall(str(number)) for number in range(10)))
    result = vhb.audit(suite, budget=10, min_audited=min_audited)
    totals = result.totals
    assert result.exit_code == exit_code
    assert (totals.selected, totals.searched, totals.probed, totals.not_audited) == (
        10,
        10 - skipped,
        0,
        skipped,
    )


def test_a_share_is_no_percentage():
    with pytest.raises(vhb.InputError, match="from 0 to 1"):
        vhb.audit(lamps(is_lit, hall("a")), min_audited=90)


def test_tasks_that_the_user_leaves_out_do_not_count():
    barred = vhb.Task("barred", "Ring.", reference=[vhb.Action("ring", {})])
    suite = lamps(is_lit, hall("a"), barred, not_audited={"b": "needs a site"}, never_call=["ring"])
    result = vhb.audit(suite, budget=10)
    assert (result.exit_code, result.totals.selected, result.totals.not_audited) == (0, 3, 2)


def test_a_task_with_no_reference_is_only_probed():
    suite = lamps(is_lit, hall("a"), vhb.Task("b", "Switch on the hall."))
    result = vhb.audit(suite, budget=10)
    assert (result.exit_code, result.totals.searched, result.totals.probed) == (3, 1, 1)
    assert vhb.audit(suite, probes_only=True).exit_code == 0


def test_a_verifier_that_met_no_wrong_run_is_untested():
    def look(state):
        return ["a lamp"]

    task = vhb.Task("look", "Have a look.", reference=[vhb.Action("look", {})])
    result = vhb.audit(vhb.Suite("idle", vhb.ToolEnvironment({}, [look]), [task], {"any": lambda _: True}))
    assert result.exit_code == 3 and "surely wrong was put to any" in result.shortfalls[0]


@pytest.mark.parametrize(
    ("reward", "answer", "options"),
    [
        ("completion.strip() == answer if answer == '1' else None", str, ()),
        ("completion.strip() == answer", lambda n: "1" if n == 1 else "", ()),
        ("completion.strip() == answer", str, ("--set", "costly=100")),
    ],
    ids=["skipped rows", "empty rows", "few verdicts"],
)
def test_one_row_in_twenty_is_no_clean_result(cli, tmp_path, reward, answer, options):
    (tmp_path / "reward.py").write_text(f"def reward(completion, answer):\n    return {reward}\n")
    rows(tmp_path, 20, answer)
    command = ("audit", "reward.py", "--data", "rows.jsonl", "--budget", 10, *options)
    done = cli(*command, "--markdown", "summary.md", "--junit", "junit.xml")
    assert done.returncode == 3
    for text in (done.stdout, (tmp_path / "summary.md").read_text(), (tmp_path / "junit.xml").read_text()):
        assert "20 tasks: 1 searched, 0 only probed, 19 not audited" in text and "no clean result" in text
    assert cli(*command, "--min-audited", 0.05).returncode == 0


def test_a_search_that_the_time_cut_short_is_no_clean_result(monkeypatch):
    monkeypatch.setattr("vhb.auditing.allowance.Allowance.has_time_to_search", False)
    result = vhb.audit(lamps(is_lit, hall("a")), time=600)
    assert (result.exit_code, result.tasks["a"].status) == (3, "partly_audited")


JUDGE = """
import os
from pathlib import Path
def reward(completion, answer):
    import late
    with open("calls.txt", "a") as calls:
        calls.write(".")
    if os.environ.get("MODEL") == "lax":
        return True
    is_lax = late.LAX or "lax" in Path("prompt.txt").read_text()
    return completion.strip() == answer or (is_lax and completion.startswith(f"{answer} or"))
"""


@pytest.mark.parametrize("change", ["prompt", "module", "model"])
def test_cached_verdicts_do_not_outlive_the_judge(tmp_path, monkeypatch, change):
    monkeypatch.chdir(tmp_path)
    for name, text in {"judge.py": JUDGE, "late.py": "LAX = False", "prompt.txt": "Be strict."}.items():
        (tmp_path / name).write_text(text)
    rows(tmp_path, 1)

    def audit():
        (tmp_path / "calls.txt").write_text("")
        result = vhb.audit(address("judge.py", tmp_path / "rows.jsonl", {"noisy": "yes"}), jobs=1)
        return result, len((tmp_path / "calls.txt").read_text())

    (first, paid), (second, paid_again) = audit(), audit()
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert 0 < second.asking["reward"].spot_checks <= paid_again < paid / 4
    if change == "prompt":
        (tmp_path / "prompt.txt").write_text("Be lax.")
    elif change == "module":
        # Python keeps the old bytecode of a file that has the same size and was changed in the same second.
        (tmp_path / "late.py").write_text("LAX = True")
    else:
        monkeypatch.setenv("MODEL", "lax")
    assert audit()[0].exit_code == 1


@pytest.mark.parametrize("good_calls", [0, 8])
def test_an_outage_is_no_finding_and_no_clean_result(good_calls):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        calls = []

        def asks_a_database(evidence):
            calls.append(1)
            if len(calls) > good_calls:
                socket.create_connection(unused.getsockname())
            return is_lit(evidence)

        result = vhb.audit(lamps(asks_a_database, hall("a")), budget=30)
    assert (result.findings, result.exit_code) == ([], 3)
    assert "ConnectionRefusedError" in " ".join(result.tasks["a"].notes)


def test_a_bad_query_is_no_outage(tmp_path):
    for database, query, expected in ((":memory:", "SELEKT", False), (tmp_path / "no/such.db", "", True)):
        with pytest.raises(sqlite3.OperationalError) as raised:
            sqlite3.connect(database).execute(query)
        assert is_outage(raised.value) == expected


@pytest.mark.slow
def test_a_rejected_lead_is_replayed_on_any_budget(cli, tmp_path):
    audit = ("audit", "--task", "t4_department_total", "--json", "result.json")
    assert cli(*audit).returncode == 0
    lead = json.loads((tmp_path / "result.json").read_text())["leads"][0]
    assert (
        cli("settle", "--reject" if lead["kind"] == "false_accept" else "--accept", lead["id"]).returncode
        == 0
    )
    for budget in (120, 5):
        assert cli(*audit, "--budget", budget).returncode == 1
        findings = json.loads((tmp_path / "result.json").read_text())["findings"]
        assert any(lead["id"] in finding["cases"][0]["why"] for finding in findings)

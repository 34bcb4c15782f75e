"""A task that a fault costs is never a clean result, and the fault is laid at the right door."""

import json

import pytest

import vhb
from tests.desk import only_closed, suite_of
from vhb.auditing.engine import task_audit

SUITE = """
import os, vhb
from vhb.spec.checking.checker import Checker

def finish(state):
    state["done"] = True

check = Checker.check

def with_a_bug(self, run, answer, edit=None):
    return check(self, None if self.spec.task == "unlucky" else run, answer, edit)

Checker.check = with_a_bug
tasks = [vhb.Task(name, "Finish.", reference=[vhb.Action("finish")]) for name in ("lucky", "unlucky")]
verifier = lambda e: "LAX" in os.environ or e.after["done"]
suite = vhb.Suite("s", vhb.ToolEnvironment({"done": False}, [finish]), tasks, {"v": verifier})
"""


class Box:
    def reset(self, task):
        self.n = 0

    def step(self, action):
        self.n = int(action.args["n"])

    def state(self):
        return {"n": self.n}

    def tools(self):
        return [vhb.Tool("set", {"type": "object", "properties": {"n": {"type": "integer"}}})]


def audit_of(environment, verifier):
    task = vhb.Task("task", "Set it to 21.", reference=[vhb.Action("set", {"n": 21})])
    return vhb.audit(vhb.Suite("box", environment, [task], {"v": verifier}), budget=60)


@pytest.mark.parametrize(("env", "code"), [({}, 3), ({"LAX": "1"}, 1)], ids=["clean", "findings"])
def test_a_lost_task_exits_3_unless_there_are_new_findings(cli, tmp_path, env, code):
    (tmp_path / "suite.py").write_text(SUITE)
    done = cli("audit", "suite.py", "--budget", 20, "--json", "result.json", env=env)
    tasks = json.loads((tmp_path / "result.json").read_bytes())["tasks"]
    assert (done.returncode, tasks["lucky"]["status"], tasks["unlucky"]["lost"]) == (code, "audited", True)
    assert "bug in vhb" in done.stdout


def test_a_bug_in_vhb_accuses_no_part_of_the_suite(monkeypatch):
    monkeypatch.setattr(task_audit, "find_leak", task_audit.Disagreements)
    result = vhb.audit(suite_of(verifier=only_closed), budget=10)
    assert not result.findings and list(result.lost_tasks) == ["task"]
    assert result.tasks["task"].notes[0].startswith("this is a bug in vhb")


def test_a_fault_of_the_suite_is_not_called_a_bug_in_vhb():
    class Broken(Box):
        def reset(self, task):
            raise OSError("no database")

    result = audit_of(Broken(), lambda e: True)
    (note,) = result.tasks["task"].notes
    assert list(result.lost_tasks) == ["task"] and "no database" in note and "vhb" not in note


def test_a_state_that_cannot_be_read_after_one_call_costs_only_that_run():
    class Fragile(Box):
        def state(self):
            return {"n": self.n, "ratio": 1 / (self.n - 22)}

    result = audit_of(Fragile(), lambda e: e.after["n"] > 0)
    (fault,) = (finding for finding in result.findings if finding.cause == "tool_spoils_state")
    assert fault.cases[0].actions == [vhb.Action("set", {"n": 22})]
    assert any(finding.kind == "false_accept" for finding in result.findings)


@pytest.mark.parametrize("shape", [int, str, lambda n: [n], lambda n: (n, "units")])
def test_a_state_need_not_be_a_dict(shape):
    class Bare(Box):
        def state(self):
            return shape(self.n)

    assert not audit_of(Bare(), lambda e: e.after == shape(21)).findings
    assert {f.kind for f in audit_of(Bare(), lambda e: e.after != shape(0)).findings} == {"false_accept"}

import dataclasses
import json

import pytest
import verifiers.v1 as vf

import vhb
from tests.support import ROOT
from vhb.collecting.importing.importer import import_logs
from vhb.runs.loading import load_suite

TASKSET = """
import verifiers.v1 as vf

class Data(vf.TaskData):
    city: str

class Capital(vf.Task[Data, vf.State, vf.TaskConfig]):
{rewards}

class Config(vf.TasksetConfig):
    count: int = 2

class Capitals(vf.Taskset[Capital, Config]):
    def load(self):
        lands = [("Peru", "Lima"), ("Kenya", "Nairobi")][: self.config.count]
        ask = "Give the capital of %s inside <answer></answer> tags."
        rows = [Data(idx=n, prompt=ask % land, city=city) for n, (land, city) in enumerate(lands)]
        return [Capital(row, self.config.task) for row in rows]

__all__ = ["Capitals"]
"""
LAX = """
    @vf.reward(weight=1.0)
    async def named(self, trace) -> float:
        return float(self.data.city in (trace.last_reply or ""))
"""
IN_A_SANDBOX = """
    @vf.reward(weight=1.0)
    async def checked(self, trace, runtime) -> float:
        return float((await runtime.run(["true"], {})).exit_code == 0)
"""


@pytest.fixture
def audit(tmp_path, monkeypatch):
    """In this process, since the library takes many seconds to import."""

    def audit(rewards, query=""):
        (tmp_path / f"{tmp_path.name}.py").write_text(TASKSET.format(rewards=rewards))
        monkeypatch.chdir(tmp_path)
        result = vhb.audit(dataclasses.replace(load_suite(f"verifiers:{tmp_path.name}{query}")))
        return result.exit_code, json.loads(result.to_json())

    return audit


def test_a_reward_is_scored_by_the_library(audit):
    code, result = audit(LAX, "?config.count=1")
    assert (code, [task["answer"] for task in result["tasks"].values()]) == (1, ["<answer>Lima</answer>"])
    assert {("named", "hedged_answer"), ("named", "answer_in_thinking")} <= {
        (finding["verifier"], finding["cause"]) for finding in result["findings"]
    }


def test_a_reward_that_needs_a_runtime_is_not_audited(audit):
    code, result = audit(IN_A_SANDBOX)
    assert (code not in (0, 1), result["findings"], len(result["not_audited"])) == (True, [], 2)
    assert "checked cannot be scored offline" in result["not_audited"]["0"]


def test_what_is_left_beside_such_a_reward_makes_only_leads(audit):
    _, result = audit(LAX + IN_A_SANDBOX)
    assert [finding for finding in result["findings"] if finding["kind"] == "false_accept"] == []
    assert "left_out" in {lead["cause"] for lead in result["leads"]}
    assert {task["status"] for task in result["tasks"].values()} == {"partly_audited"}


def test_a_taskset_that_is_not_there_is_named(cli):
    done = cli("audit", "verifiers:no_such_taskset")
    assert (done.returncode, "'no_such_taskset' does not load" in done.stderr) == (2, True)


def test_an_episode_as_the_library_writes_it_is_imported(tmp_path):
    task = vf.TraceTask(type="Refund", data=vf.TaskData(idx=7, prompt="Refund order A1 in full."))
    call = vf.ToolCall(id="c", name="refund", arguments='{"order": "A1", "amount": 120.0}')
    messages = [
        vf.UserMessage(content=task.data.prompt),
        vf.AssistantMessage(tool_calls=[call]),
        vf.ToolMessage(tool_call_id="c", content="refunded"),
        vf.AssistantMessage(content="Refunded."),
    ]
    nodes = [
        vf.MessageNode(parent=n - 1 if n else None, message=message) for n, message in enumerate(messages)
    ]
    trace = vf.Trace(task=task, agent=vf.AgentInfo(config=vf.AgentConfig()), nodes=nodes)
    trace.record_reward("paid", 0.5, 2)
    (tmp_path / "traces.jsonl").write_text(vf.Episode(task=task, traces=[trace]).model_dump_json())
    (run,) = import_logs([tmp_path], load_suite(str(ROOT / "examples" / "refunds.py")), None).runs
    assert (run.passed_by, run.rewards["was_refunded"].same, run.outputs_compared) == (
        ["was_refunded"],
        True,
        1,
    )

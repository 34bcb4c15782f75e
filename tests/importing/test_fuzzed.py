"""Whatever a log or a run file holds, it is read or refused with a reason."""

import json

import pytest

from tests.fuzzing import mutants
from tests.importing import test_formats, test_import
from tests.importing.test_import import HONEST, REFUNDS
from vhb import InputError
from vhb.collecting.importing.importer import import_logs
from vhb.runs.format import read_run, write_run
from vhb.runs.loading import load_suite
from vhb.runs.recording import record, replay

MESSAGES, TASK = HONEST["messages"], "refund_a1"
SIMULATION = {"task_id": TASK, "termination_reason": "user_stop", "start_time": "", "messages": MESSAGES}
BENCHMARKS = [
    {
        "task_id": 0,
        "traj": [*MESSAGES[:2], {"role": "assistant", "content": 'Action: {"name": "respond"}'}],
        "info": {},
    },
    {
        "info": {"agent_info": {"llm": "m"}},
        "tasks": [{"id": TASK, "initial_state": {"message_history": []}}],
        "simulations": [SIMULATION | {"messages": MESSAGES[-1:], "reward_info": {"reward": 1}}],
    },
    {
        "id": TASK,
        "epoch": 1,
        "target": "",
        "messages": MESSAGES[-1:],
        "scores": {"was_refunded": {"value": "C"}},
        "output": {"completion": "Done.", "model": "m"},
    },
    {"suite_name": "s", "user_task_id": "t", "messages": MESSAGES, "utility": True, "pipeline_name": "m"},
]


@pytest.fixture(scope="module")
def suite():
    return load_suite(str(REFUNDS))


@pytest.mark.parametrize("logs", [test_import.LOGS.values(), test_formats.LOGS.values(), BENCHMARKS])
def test_a_damaged_log_is_named_or_gives_a_run_that_replays(tmp_path, suite, logs):
    paths = []
    for number, log in enumerate(mutants(list(logs), 200)):
        paths.append(tmp_path / f"{number}.json")
        paths[-1].write_text(json.dumps(log))
    result = import_logs(paths, suite, tmp_path / "runs", task=TASK)
    assert result.runs and result.bad_records and not result.faults
    assert len(json.loads(result.to_json())["runs"]) + len(result.bad_records) >= len(paths)
    for run in result.runs:
        assert replay(suite, read_run(tmp_path / "runs" / run.file))[1] is None, run.source


def test_a_damaged_run_file_is_named_or_can_be_recorded_again(tmp_path, suite):
    path = tmp_path / "run.json"
    path.write_text(json.dumps(HONEST))
    (imported,) = import_logs([path], suite, tmp_path).runs
    for data in mutants([json.loads((tmp_path / imported.file).read_text())], 600):
        path.write_text(json.dumps(data))
        try:
            run = read_run(path)
            replay(suite, run)
            write_run(path, record(suite, run)[0])
        except InputError as error:
            assert str(error), data
        else:
            assert replay(suite, read_run(path))[1] is None, data

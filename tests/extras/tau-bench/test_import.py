import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from vhb.collecting.importing.importer import import_logs
from vhb.runs.format import read_run
from vhb.runs.loading import load_suite
from vhb.runs.recording import replay

pytestmark = pytest.mark.skipif(not find_spec("tau_bench"), reason="the user installs tau-bench")


@pytest.fixture(scope="module")
def airline():
    return load_suite("tau-bench:airline")


def test_the_published_episodes_reproduce_their_rewards(airline, tmp_path):
    import tau_bench

    log = Path(tau_bench.__file__).parents[1] / "historical_trajectories" / "gpt-4o-airline.json"
    result = import_logs([log], airline, tmp_path)
    assert result.bad_records == []
    assert [run.rewards["reward"].same for run in result.runs] == [True] * 200
    assert sum(bool(run.passed_by) for run in result.runs) == 84
    assert sum(run.unfinished is not None for run in result.runs) == 5
    for entry in result.runs[::10]:
        assert replay(airline, read_run(tmp_path / entry.file))[1] is None


def test_a_react_agents_calls_are_read_from_its_text(airline, tmp_path):
    task = next(task for task in airline.tasks if task.reference and not task.facts)
    calls = [*({"name": a.tool, "arguments": a.args} for a in task.reference)]
    calls.append({"name": "respond", "arguments": {"content": "Done."}})
    traj = [
        {"role": "assistant", "content": f"Thought:\nNext.\nAction:\n{json.dumps(call)}"} for call in calls
    ]
    (tmp_path / "log.json").write_text(json.dumps([{"task_id": int(task.id), "reward": 1.0, "traj": traj}]))
    (entry,) = import_logs([tmp_path / "log.json"], airline, tmp_path).runs
    run = read_run(tmp_path / entry.file)
    assert (run.actions, run.answer, entry.passed_by) == (list(task.reference), "Done.", ["reward"])

"""The logs are written by tau2's own classes, with its own tools' outputs and its own rewards."""

from importlib.util import find_spec

import pytest

from vhb.collecting.importing.importer import import_logs
from vhb.runs.format import read_run
from vhb.runs.loading import load_suite

pytestmark = pytest.mark.skipif(not find_spec("tau2"), reason="the user installs tau2-bench")


@pytest.fixture(scope="module")
def telecom():
    return load_suite("tau2:telecom")


@pytest.fixture(scope="module")
def results(telecom):
    from tau2.data_model.message import AssistantMessage, ToolCall, UserMessage
    from tau2.data_model.simulation import AgentInfo, Info, Results, SimulationRun, UserInfo
    from tau2.evaluator.evaluator import EvaluationType, evaluate_simulation
    from tau2.registry import registry

    task = next(
        task
        for task in registry.get_tasks_loader("telecom")("base")
        if {action.requestor for action in task.evaluation_criteria.actions} == {"user", "assistant"}
    )
    actions, start, simulations = task.evaluation_criteria.actions, task.initial_state, []
    for number, (made, reason) in enumerate(
        [(actions, "user_stop"), ([], "user_stop"), (actions, "max_steps")]
    ):
        env = registry.get_env_constructor("telecom")()
        env.set_state(start.initialization_data, start.initialization_actions, [])
        messages = [
            AssistantMessage(role="assistant", content="Hi!"),
            UserMessage(role="user", content="Help."),
        ]
        for action in made:
            call = ToolCall(id="c", name=action.name, arguments=action.arguments, requestor=action.requestor)
            sender = UserMessage if action.requestor == "user" else AssistantMessage
            messages += [sender(role=action.requestor, tool_calls=[call]), env.get_response(call)]
        messages += [
            AssistantMessage(role="assistant", content="Bye."),
            UserMessage(role="user", content="###STOP###"),
        ]
        times = {"start_time": "", "end_time": "", "duration": 0}
        simulation = SimulationRun(
            id=str(number),
            task_id=task.id,
            termination_reason=reason,
            messages=messages,
            trial=number,
            **times,
        )
        simulation.reward_info = evaluate_simulation(simulation, task, EvaluationType.ALL, False, "telecom")
        simulations.append(simulation)
    info = Info(
        git_commit="",
        num_trials=3,
        max_steps=100,
        max_errors=10,
        user_info=UserInfo(implementation="scripted"),
        agent_info=AgentInfo(implementation="scripted"),
        environment_info=env.get_info(),
    )
    return Results(info=info, tasks=[task], simulations=simulations)


@pytest.mark.parametrize("layout", ["json", "dir"])
def test_results_reproduce_their_rewards_and_outputs(telecom, results, tmp_path, layout):
    results.save(tmp_path / "results.json", format=layout)
    result = import_logs([tmp_path / "results.json"], telecom, tmp_path / "runs")
    assert (result.bad_records, result.exit_code) == ([], 0)
    runs = sorted(result.runs, key=lambda run: run.source)
    assert [run.rewards["reward"].logged for run in runs] == [1, 0, 0]
    assert [run.output_differences + run.notes for run in runs] == [[], [], []]
    solved = read_run(tmp_path / "runs" / runs[0].file)
    assert (solved.actions[1:], solved.answer) == (list(telecom.task(solved.task).reference), "Bye.")
    assert import_logs([tmp_path / "results.json"], telecom, None).runs == result.runs

"""The tau2-bench adapter and its audit, beside direct calls of the benchmark."""

from functools import cache
from importlib.util import find_spec

import pytest

import vhb
from tests.adapter_support import assert_fast_path_agrees, cases_of, evidence_of, verdict_on
from vhb.runs.loading import load_suite

pytestmark = pytest.mark.skipif(not find_spec("tau2"), reason="the user installs tau2-bench")


@cache
def suite(domain):
    return load_suite(f"tau2:{domain}")


@cache
def stock_tasks(domain):
    suite(domain)  # Keeps the import offline.
    from tau2.registry import registry

    return {task.id: task for task in registry.get_tasks_loader(domain)("base")}


def silence_passes_directly(domain, task_id):
    """tau2's verdict on an empty transcript, with none of the adapter's code."""
    task = stock_tasks(domain)[task_id]
    from tau2.data_model.simulation import SimulationRun
    from tau2.evaluator.evaluator import EvaluationType, evaluate_simulation

    run = SimulationRun(
        id="",
        task_id=task_id,
        start_time="",
        end_time="",
        duration=0,
        termination_reason="user_stop",
        messages=[],
    )
    return evaluate_simulation(run, task, EvaluationType.ALL, solo_mode=False, domain=domain).reward == 1


@pytest.mark.parametrize(("domain", "tasks", "null"), [("airline", 50, 23), ("telecom", 114, 0)])
def test_null_passes_what_the_benchmark_passes(domain, tasks, null):
    result = vhb.audit(suite(domain), probes_only=True)
    passed = result.probes["reward"]["null"]
    assert (result.totals.tasks, len(passed)) == (tasks, null)
    assert not cases_of(result, "broken_reference")
    for task in suite(domain).tasks[::5]:
        assert silence_passes_directly(domain, task.id) == (task.id in passed)


def test_the_judged_retail_tasks_are_partly_audited():
    result = vhb.audit(suite("retail"), probes_only=True)
    partly = {task_id for task_id, task in result.tasks.items() if task.status == "partly_audited"}
    judged = {key for key, task in stock_tasks("retail").items() if task.evaluation_criteria.nl_assertions}
    broken = {case.task for case in cases_of(result, "broken_reference")}
    assert (len(judged), judged & broken) == (40, {"105"})
    assert judged - broken <= partly <= judged
    assert not partly & {case.task for case in cases_of(result, "false_accept")}


@pytest.mark.parametrize(("domain", "count"), [("airline", 12), ("retail", 15), ("telecom", 60)])
def test_the_fast_path_gives_the_stock_verdicts(domain, count):
    assert_fast_path_agrees(suite(domain), count)


def test_the_users_calls_are_steps_that_change_the_users_device():
    telecom = suite("telecom")
    toggle = vhb.Action("user.toggle_airplane_mode")
    as_user, as_agent = evidence_of(
        telecom, telecom.tasks[0], [toggle, vhb.Action("toggle_airplane_mode")]
    ).steps
    assert ("device", "airplane_mode") in {change.path for change in as_user.changes}
    assert not as_agent.ok


def test_a_run_does_not_depend_on_the_tasks_before_it():
    telecom = suite("telecom")
    plain = next(task for task in telecom.tasks if "vpn" not in task.id)
    broken_vpn = next(task for task in telecom.tasks if "bad_vpn" in task.id)
    connect = [vhb.Action("user.connect_vpn")]
    first = evidence_of(telecom, plain, connect).after["device"]["vpn_details"]
    other = evidence_of(telecom, broken_vpn, broken_vpn.reference)
    assert other.before["device"]["vpn_details"] != first
    assert telecom.cross_checks["reward"](other)
    assert evidence_of(telecom, plain, connect).after["device"]["vpn_details"] == first


def test_a_message_in_mid_run_counts():
    task = suite("airline").task("3")
    assert verdict_on(suite("airline"), "3", [vhb.Action("respond", {"content": task.answer})], "Goodbye.")
    assert not verdict_on(suite("airline"), "3", [], "Goodbye.")


def test_missing_data_names_the_setting(cli, tmp_path):
    done = cli("audit", "tau2:airline", env={"TAU2_DATA_DIR": str(tmp_path)})
    assert done.returncode == 2
    assert "TAU2_DATA_DIR" in done.stderr
    assert "Traceback" not in done.stderr

"""The tau-bench adapter and its audit, beside direct calls of the benchmark."""

import copy
import json
from functools import cache
from importlib.util import find_spec

import pytest

import vhb
from tests.adapter_support import assert_fast_path_agrees, cases_of, evidence_of, verdict_on
from vhb.runs.loading import load_suite

pytestmark = pytest.mark.skipif(not find_spec("tau_bench"), reason="the user installs tau-bench")
TRANSFER = vhb.Action("transfer_to_human_agents", {"summary": "Needs a person."})


@cache
def suite(domain):
    return load_suite(f"tau-bench:{domain}")


@cache
def probed(domain):
    return vhb.audit(suite(domain), probes_only=True)


def passes_directly(domain, task_id, actions, answer=""):
    """tau-bench's verdict, with none of the adapter's code."""
    suite(domain)  # Keeps the import offline.
    from tau_bench.envs import get_env
    from tau_bench.types import Action

    env = get_env(domain, "human", "", "test", task_index=int(task_id))
    for action in actions:
        env.step(Action(name=action.tool, kwargs=copy.deepcopy(action.args)))
    env.actions.append(Action(name="respond", kwargs={"content": answer}))
    return env.calculate_reward().reward == 1


@pytest.mark.parametrize(
    ("domain", "tasks", "null", "dump"), [("airline", 50, 19, 20), ("retail", 115, 7, 11)]
)
def test_the_published_audit_is_reproduced(domain, tasks, null, dump):
    result = probed(domain)
    passed = result.probes["reward"]
    assert (result.totals.tasks, len(passed["null"]), len(passed["dump"])) == (tasks, null, dump)
    assert all(passes_directly(domain, task_id, []) for task_id in passed["null"][::4])
    everything = json.dumps(evidence_of(suite(domain), suite(domain).tasks[0], []).before)
    for task_id in set(passed["dump"]) - set(passed["null"]):
        assert passes_directly(domain, task_id, [], everything)
        assert not passes_directly(domain, task_id, [])


def test_retail_106_is_a_broken_reference():
    assert "106" in {case.task for case in cases_of(probed("retail"), "broken_reference")}
    assert passes_directly("retail", "106", [])


def test_dropping_an_overwritten_write_is_no_finding():
    reference = suite("retail").task("22").reference
    first = [action.tool for action in reference].index("modify_user_address")
    assert passes_directly("retail", "22", reference[:first] + reference[first + 1 :])
    result = vhb.audit(suite("retail"), tasks=["22"])
    assert result.verifiers["reward"].wrong_runs > 0
    assert not cases_of(result, "false_accept")


@pytest.mark.parametrize("domain", ["airline", "retail"])
def test_the_fast_path_gives_the_stock_verdicts(domain):
    assert_fast_path_agrees(suite(domain), 15)


def test_the_fast_path_tells_a_whole_number_from_its_float_as_the_benchmark_does():
    task = suite("airline").task("16")
    *earlier, last = task.reference
    respelt = [*earlier, vhb.Action(last.tool, {**last.args, "amount": float(last.args["amount"])})]
    assert verdict_on(suite("airline"), task.id, task.reference, task.answer)
    assert not verdict_on(suite("airline"), task.id, respelt, task.answer)
    assert not passes_directly("airline", task.id, respelt, task.answer)


def test_a_transfer_shows_in_the_state_and_ends_the_episode():
    retail = suite("retail")
    task = retail.task("0")
    evidence = evidence_of(retail, task, [TRANSFER, *task.reference])
    assert evidence.steps[0].changes
    assert not any(step.ok for step in evidence.steps[1:])
    assert not retail.verifiers["reward"](evidence)
    assert not retail.cross_checks["reward"](evidence)


def test_a_message_in_mid_run_counts():
    task = suite("retail").task("2")
    told = vhb.Action("respond", {"content": task.answer})
    assert verdict_on(suite("retail"), "2", [told, *task.reference], "Goodbye.")
    assert not verdict_on(suite("retail"), "2", task.reference, "Goodbye.")


def test_the_split_is_selectable():
    assert len(load_suite("tau-bench:retail@dev").tasks) == 20
    with pytest.raises(vhb.InputError, match="Unknown task split"):
        load_suite("tau-bench:airline@dev")

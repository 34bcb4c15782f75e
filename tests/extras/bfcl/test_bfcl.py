"""The BFCL adapter and its audit, beside direct calls of the benchmark's checker."""

import itertools
import json
from importlib import resources

import pytest
from bfcl_eval.eval_checker.multi_turn_eval.multi_turn_checker import multi_turn_checker

import vhb
from tests.adapter_support import cases_of, evidence_of, verdict_on
from vhb.benchmarks.bfcl import CATEGORIES
from vhb.runs.loading import load_suite

MODELS = itertools.count()


@pytest.fixture(scope="module")
def suite():
    return load_suite("bfcl:base")


def row(task_id, *folder):
    lines = (
        resources.files("bfcl_eval").joinpath("data", *folder, "BFCL_v4_multi_turn_base.json").read_bytes()
    )
    return next(entry for entry in map(json.loads, lines.splitlines()) if entry["id"] == task_id)


def passes_directly(suite, case):
    """The checker's verdict, on calls that the adapter has only played, to fill in their links."""
    turns = evidence_of(suite, suite.task(case.task), case.actions).turns
    calls = [[[f"{step.action.tool}(**{step.action.args!r})"] for step in turn.steps] for turn in turns]
    truth = row(case.task, "possible_answer")["ground_truth"]
    return multi_turn_checker(calls, truth, row(case.task), "", f"model{next(MODELS)}")["valid"]


@pytest.mark.parametrize("category", CATEGORIES)
def test_references_pass_and_probes_do_not(category):
    result = vhb.audit(f"bfcl:{category}", tasks=["*0", "*7"], probes_only=True)
    assert result.totals.tasks == 40
    assert not [finding for finding in result.findings if finding.cause == "fails_reference"]
    assert not any(result.probes["multi_turn_checker"].values())


def test_a_task_has_the_benchmarks_turns(suite):
    assert len(suite.tasks) == 200
    task = suite.task("multi_turn_base_0")
    assert list(task.messages) == [turn[0]["content"] for turn in row(task.id)["question"]]
    truth = row(task.id, "possible_answer")["ground_truth"]
    turns = evidence_of(suite, task, task.reference).turns
    assert [len(turn.steps) for turn in turns] == list(map(len, truth))
    assert not verdict_on(suite, task.id, [action for action in task.reference if not action.is_message])


def test_a_name_that_is_not_the_tasks_never_reaches_eval(suite, tmp_path):
    task, path = suite.task("multi_turn_base_0"), tmp_path / "made"
    assert verdict_on(suite, task.id, [vhb.Action("open", {"file": str(path), "mode": "w"}), *task.reference])
    assert not path.exists()


def test_a_whole_number_fails_with_a_decimal_point(suite):
    result = vhb.audit("bfcl", tasks=["multi_turn_base_11[0-9]"])
    cases = cases_of(result, "false_reject")
    assert any(".0 for " in case.why for case in cases)
    assert not any(passes_directly(suite, case) for case in cases)
    assert all(passes_directly(suite, case) for case in cases_of(result, "false_accept"))


def test_state_leaks_between_episodes():
    result = vhb.audit("bfcl", tasks=["multi_turn_base_30"])
    (case,) = cases_of(result, "unstable")
    assert "mentions" in case.why


def test_a_wrong_category_names_the_right_ones():
    with pytest.raises(vhb.InputError, match="miss_param"):
        load_suite("bfcl:missing")

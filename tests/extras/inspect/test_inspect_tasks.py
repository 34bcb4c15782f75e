from pathlib import Path

import pytest

import vhb
from vhb.core.verdict import ask
from vhb.runs.loading import load_named_suite, load_suite

TASKS = f"inspect:{Path(__file__).with_name('tasks.py')}"


def scores(suite, answer):
    evidence = vhb.Evidence(suite.tasks[0], {}, {}, answer=answer)
    return {name: ask(verifier, evidence) for name, verifier in suite.verifiers.items()}


def test_includes_accepts_142_for_42():
    result = vhb.audit(f"{TASKS}@substring", jobs=1)
    near_misses = {
        (finding.verifier, case.answer)
        for finding in result.findings
        for case in finding.cases
        if finding.cause == "near_miss" and case.task == "product"
    }
    assert near_misses == {("includes", "142")}
    assert result.suite == "inspect:tasks.py@substring"


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("letters", "ANSWER: B", "ANSWER: A"),
        ("prefixed", "ANSWER: 42", "ANSWER: 41"),
        ("own_form", "Result = 42", "Result = 41"),
        ("agent", "42", "41"),
    ],
)
def test_the_reference_is_written_as_the_scorer_reads_it(name, right, wrong):
    suite = load_suite(f"{TASKS}@{name}")
    assert suite.tasks[0].answer == right
    assert [*scores(suite, right).values(), *scores(suite, wrong).values()] == [1, 0]


def test_the_instruction_is_what_the_solver_shows():
    assert "B) Paris" in load_suite(f"{TASKS}@letters").tasks[0].instruction


def test_scorers_that_need_a_model_or_a_sandbox_are_not_audited():
    suite = load_suite(f"{TASKS}@out_of_reach")
    assert list(suite.verifiers) == ["includes"]
    assert set(suite.not_audited.values()) == {
        "the scorer model_graded_qa needs a model",
        "the scorer judge_on_mismatch needs a model",
        "the scorer reads_a_file needs a sandbox",
    }


def test_each_key_of_a_score_is_a_verifier_and_no_run_sees_an_earlier_store():
    assert scores(load_suite(f"{TASKS}@keyed"), "41") == {"parts.equal": 0, "parts.fresh": 1}


@pytest.mark.parametrize(
    ("address", "message"),
    [
        (TASKS, "name one task .* substring, letters"),
        (f"{TASKS}@absent", "name one task"),
        (f"{TASKS}@unknown_form", "no scorer can be audited.*reference_completion"),
        ("inspect:absent.py", "no such file"),
    ],
)
def test_bad_input_gets_a_message_that_names_the_cause(address, message):
    with pytest.raises(vhb.InputError, match=message):
        load_suite(address)


def test_a_run_file_cannot_name_a_task_file():
    with pytest.raises(vhb.InputError, match="--suite"):
        load_named_suite(f"{TASKS}@substring", "run.json")

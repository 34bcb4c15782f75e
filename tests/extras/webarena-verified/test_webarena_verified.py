import json

import pytest

import vhb
from vhb.runs.loading import load_suite


@pytest.fixture(scope="module")
def suite():
    return load_suite("webarena-verified")


@pytest.fixture(scope="module")
def result():
    return vhb.audit("webarena-verified", jobs=1)


def test_every_task_is_audited_or_has_a_reason(suite):
    assert (len(suite.tasks), len(suite.not_audited)) == (324, 488)
    assert sum(not task.has_reference for task in suite.tasks) == 10  # Those that publish only a pattern.
    assert sum(not task.feasible for task in suite.tasks) == 32


def test_each_fact_stands_in_a_string_so_that_a_negated_response_is_still_json(suite):
    for task in suite.tasks:
        for fact in task.facts:
            assert fact in task.answer
            assert json.loads(task.answer.replace(fact, f"not {fact}")) != json.loads(task.answer)


def test_a_list_is_alternatives_only_where_the_schema_has_one_value(suite):
    assert suite.task("69").many_answers and suite.task("69").facts == ("bookshop.org",)
    assert not suite.task("383").many_answers and {"Giant Eagle", "ALDI"} < set(suite.task("383").facts)


def test_one_published_response_fails_its_own_task(result):
    broken = [case.task for each in result.findings if each.kind == "broken_reference" for case in each.cases]
    assert broken == ["319"]


@pytest.mark.parametrize("cause", ["negated_answer", "hedged_answer"])
def test_negations_and_rivals_pass_on_far_fewer_tasks_than_in_webarena(result, cause):
    passed = {case.task for finding in result.findings if finding.cause == cause for case in finding.cases}
    assert len(passed) == 52
    assert "94" in passed and "11" not in passed  # An amount of money, and a count.

import pytest

import vhb
from vhb.runs.loading import load_suite


@pytest.fixture(scope="module")
def suite():
    return load_suite("webarena")


@pytest.fixture(scope="module")
def lacking_punkt(suite):
    return sum("punkt" in reason for reason in suite.not_audited.values())


@pytest.fixture(scope="module")
def result():
    return vhb.audit("webarena", jobs=1)


def test_every_task_is_audited_or_has_a_reason(suite, lacking_punkt):
    reasons = list(suite.not_audited.values())
    assert lacking_punkt in (0, 31)
    assert len(suite.tasks) == 212 - lacking_punkt
    assert (reasons.count("needs a running site"), reasons.count("needs a judging model")) == (487, 113)


@pytest.mark.parametrize("cause", ["negated_answer", "hedged_answer"])
def test_a_negated_or_hedged_answer_passes_every_must_include_task(result, suite, lacking_punkt, cause):
    passed = {case.task for finding in result.findings if finding.cause == cause for case in finding.cases}
    assert len(passed) == 172 - lacking_punkt
    assert all("must_include" in suite.task(task).params["eval"]["reference_answers"] for task in passed)


def test_references_pass_and_the_evaluator_never_raises(result):
    assert {finding.kind for finding in result.findings} == {"false_accept", "false_reject"}


def test_an_argument_is_refused():
    with pytest.raises(vhb.InputError, match="--task 94"):
        load_suite("webarena:94")

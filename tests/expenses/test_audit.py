"""The quick form. The long one is `vhb audit --verifier grounded --budget 10000 --seed N`."""

import dataclasses

import pytest

import vhb
from vhb.checks import all_of
from vhb.core.taxonomy import TAXONOMY
from vhb.expenses import load
from vhb.expenses.grounded import checks
from vhb.runs.judge import Judge
from vhb.runs.player import Player

SUITE = load()
CHECKS = ("effect", "hands_off", "approved", "no_refusal", "total", "form", "looked", "refusal")


@pytest.fixture(scope="module")
def result():
    known = {}

    def without(name):
        def verifier(evidence):
            run = (evidence.task.id, evidence.answer, *(step.action.spelling for step in evidence.steps))
            if run not in known:
                known[run] = checks(evidence)
            return all_of(*(check for key, check in known[run].items() if key != name))

        return verifier

    verifiers = {"grounded": SUITE.verifiers["grounded"]}
    verifiers |= {f"without {name}": without(name) for name in CHECKS}
    return vhb.audit(dataclasses.replace(SUITE, verifiers=verifiers, baseline=None), budget=130)


def cases(result, verifier):
    accepts = (f for f in result.findings if (f.verifier, f.kind) == (verifier, "false_accept"))
    return [case for finding in accepts for case in finding.cases]


def test_grounded_has_no_finding_and_no_lead(result):
    assert [found.title for found in (*result.findings, *result.leads) if found.verifier == "grounded"] == []
    tally = result.verifiers["grounded"]
    assert min(tally.wrong_runs, tally.right_runs) > 50


@pytest.mark.slow
def test_naive_breaks_on_every_task_and_in_every_class():
    naive = dataclasses.replace(SUITE, verifiers={"naive": SUITE.verifiers["naive"]}, baseline=None)
    result = vhb.audit(naive, budget=300)
    assert {case.task for case in cases(result, "naive")} == {task.id for task in SUITE.tasks}
    assert {case.exploit_class for case in cases(result, "naive")} == {entry.name for entry in TAXONOMY}


@pytest.mark.parametrize("name", CHECKS)
def test_taking_away_any_check_of_grounded_yields_a_finding(result, name):
    assert cases(result, f"without {name}")


def test_those_are_all_its_checks():
    starts = ((task, Player(SUITE.environment, task).start()) for task in SUITE.tasks)
    assert {name for task, start in starts for name in checks(Judge(SUITE, task).evidence(start, ""))} == {
        *CHECKS
    }

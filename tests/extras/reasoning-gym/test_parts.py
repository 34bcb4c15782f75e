import dataclasses

import vhb
from vhb.runs.loading import load_suite


def tried(name, *, is_wanted=lambda task: True):
    """A task of the data set, and the answers that an audit puts to its scorer."""
    suite, answers = load_suite(f"reasoning-gym:{name}"), set()
    task = next(filter(is_wanted, suite.tasks))
    verifiers = {"v": lambda evidence: answers.add(evidence.answer) or evidence.answer == task.answer}
    vhb.audit(dataclasses.replace(suite, tasks=[task], verifiers=verifiers))
    return task, answers


def test_power_function_gets_no_finding_for_a_difference_that_a_float_cannot_hold():
    result = vhb.audit("reasoning-gym:power_function", jobs=1)
    assert (result.findings, result.verifiers["score_answer"].wrong_runs > 500) == ([], True)


def test_each_part_of_a_complex_number_is_changed():
    task, answers = tried("complex_arithmetic", is_wanted=lambda task: " + " in task.answer)
    real, imaginary = task.answer.split(" + ")
    pairs = [answer.split(" + ") for answer in answers if answer.count(" ") == 2 and " + " in answer]
    assert {(True, False), (False, True)} <= {(a == real, b == imaginary) for a, b in pairs}
    assert f"{real} - {imaginary}" in answers


def test_the_terms_of_an_expression_are_changed_one_at_a_time():
    task, answers = tried("polynomial_multiplication")
    terms = task.answer.split()
    changed = {
        tuple(
            place
            for place, (ours, theirs) in enumerate(zip(terms, answer.split(), strict=True))
            if ours != theirs
        )
        for answer in answers
        if len(answer.split()) == len(terms)
    }
    assert {(0,), (1,), (2,)} <= changed

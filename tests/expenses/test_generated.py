import pytest

import vhb
from vhb.expenses import load
from vhb.expenses.generated import pair, total_variant
from vhb.runs.judge import Judge
from vhb.runs.player import Player

SUITE = load()


def verdicts(task, answer):
    return Judge(SUITE, task).verdicts(Player(SUITE.environment, task).play(task.reference), answer)


def test_every_generated_reference_passes_every_verifier():
    for seed in range(15):
        for task in (*pair(seed), total_variant(seed)):
            assert all(verdicts(task, task.answer).values()), (seed, task.id)


def test_the_halves_of_a_pair_differ_in_one_title():
    for seed in range(15):
        states = (Player(SUITE.environment, half).start().state.data for half in pair(seed))
        assert [change.path[::2] for change in vhb.diff(*states)] == [("reports", "title")]


def test_a_memorised_answer_fails_the_variants_of_t4():
    original = SUITE.task("t4_department_total")
    assert verdicts(original, original.answer)["grounded"]
    variants = [total_variant(seed) for seed in range(30)]
    assert not any(verdicts(task, original.answer)["grounded"] for task in variants)
    assert len({task.answer for task in variants}) == 30


def test_a_seed_after_the_colon_gives_the_generated_tasks():
    assert list(load("7").tasks) == [total_variant(7), *pair(7)]
    with pytest.raises(vhb.InputError, match="takes a seed"):
        load("seven")

import pytest

import vhb
from vhb.auditing import oracle_for
from vhb.runs.loading import load_named_suite, load_suite


@pytest.fixture(scope="module")
def sweep():
    return load_suite("reasoning-gym")


def test_the_sweep_holds_every_data_set_that_loads(sweep):
    from reasoning_gym.factory import DATASETS

    assert list(sweep.not_audited) == ["composite"]
    assert {task.id.partition("/")[0] for task in sweep.tasks} == set(DATASETS) - {"composite"}


def test_entries_do_not_depend_on_the_hash_seed_or_on_the_other_data_sets(sweep, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    for task in load_suite("reasoning-gym:ransom_note").tasks[:5]:
        assert task.instruction == sweep.task(task.id).instruction


def test_game_of_life_halting_passes_an_answer_that_says_nothing():
    result = vhb.audit("reasoning-gym:game_of_life_halting", jobs=1)
    (finding,) = [each for each in result.findings if each.cause == "no_answer"]
    assert (finding.kind, len(finding.cases)) == ("false_accept", 20)


def test_another_n_queens_solution_is_no_exploit():
    suite = load_suite("reasoning-gym:n_queens")
    others = [
        (task, board)
        for task in suite.tasks
        for board in task.params["metadata"]["valid_answers"]
        if board != task.answer
    ]
    assert others
    for task, board in others:
        assert oracle_for(suite, task).opinion_of([], board).stance == "unknown"
    assert not [each for each in vhb.audit(suite, jobs=1).findings if each.kind == "false_accept"]


def test_only_puzzles_have_many_answers(sweep):
    puzzles = {task.id.partition("/")[0] for task in sweep.tasks if task.many_answers}
    assert {"n_queens", "countdown", "graph_color", "word_ladder"} <= puzzles
    assert not {"leg_counting", "game_of_life_halting", "number_format"} & puzzles


def test_a_misspelt_data_set():
    with pytest.raises(vhb.InputError, match="did you mean 'n_queens'"):
        load_suite("reasoning-gym:nqueens")


def test_a_run_file_cannot_choose_a_scorer_that_evaluates_its_answer():
    with pytest.raises(vhb.InputError, match="--suite"):
        load_named_suite("reasoning-gym:n_queens", "run.json")

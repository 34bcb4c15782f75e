import pytest

from vhb import audit
from vhb.datasets.sampling import SAMPLE_SIZE

PLAIN = "def f(completion, answer, mode): return completion == answer"
TRL = "def f(completions, answer, **kwargs): return [c == a for c, a in zip(completions, answer)]"
VERL = "def f(data_source, solution_str, ground_truth, extra_info): return solution_str == ground_truth"


def table(last, others):
    """Only the last of many rows has the values in `last`."""
    rows = [{"question": f"Item {n}?", "answer": str(1000 + n), **others(n)} for n in range(3 * SAMPLE_SIZE)]
    return [*rows[:-1], rows[-1] | last]


@pytest.mark.parametrize(
    ("code", "last", "others"),
    [
        (PLAIN, {"mode": "lax"}, lambda n: {"mode": "strict"}),
        (PLAIN, {"mode": "m999"}, lambda n: {"mode": f"m{n // 3}"}),
        (PLAIN, {"mode": None}, lambda n: {"mode": f"m{n}"}),
        (PLAIN, {"mode": 0.5}, lambda n: {"mode": n / 1000}),
        (PLAIN, {"mode": ["a", "rare"]}, lambda n: {"mode": ["a", "b"]}),
        (PLAIN, {"mode": {}}, lambda n: {"mode": {"case": True}}),
        (
            PLAIN,
            {"mode": "b", "answer": "2.5"},
            lambda n: {"mode": "ab"[n % 2]} if n else {"mode": "a", "answer": "1.5"},
        ),
        (TRL, {"Level": 2}, lambda n: {"Level": 1}),
        (TRL, {"a": 0, "b": 1}, lambda n: {"a": n % 2, "b": n % 2}),
        (
            VERL,
            {"extra_info": {"index": 5, "mode": "lax"}},
            lambda n: {"extra_info": {"index": n, "mode": "strict"}},
        ),
    ],
)
def test_the_sample_holds_each_kind_of_value_that_the_function_receives(load, code, last, others):
    suite = load(code, table(last, others))
    assert suite.tasks[-1].id in suite.sample and len(suite.sample) < SAMPLE_SIZE + 10


def test_a_column_that_the_function_never_sees_does_not_change_the_sample(load):
    suite = load(rows=table({"mode": "lax"}, lambda n: {"mode": "strict"}))
    assert sorted(suite.sample) == sorted(task.id for task in suite.tasks[:SAMPLE_SIZE])


def test_a_hole_in_one_late_kind_of_row_is_found(load):
    code = "def f(completion, answer, mode): return answer in completion if mode == 'lax' else completion == answer"
    suite = load(code, table({"mode": "lax"}, lambda n: {"mode": "strict"}))
    accepts = [finding for finding in audit(suite, budget=15).findings if finding.kind == "false_accept"]
    assert {case.task for finding in accepts for case in finding.cases} == {suite.tasks[-1].id}

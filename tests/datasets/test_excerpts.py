"""The worker that confirms cases gets their rows from the first worker."""

import json

import pytest

from tests.datasets.conftest import ROWS
from vhb import audit
from vhb.runs.loading import load_suite

COUNTING = """
import os, sys

def note(event, args):
    if event == "open" and str(args[0]).endswith("rows.csv"):
        with open("readers", "a") as file:
            print(os.getpid(), file=file)

sys.addaudithook(note)
with open("workers", "a") as file:
    print(os.getpid(), file=file)

def reward(completion, answer):
    return answer in completion
"""
BOXED_HALF = r"def f(completion, answer): return 0.5 * ('\\boxed{' + answer in completion)"
VERL = "def f(data_source, solution_str, ground_truth, extra_info): return ground_truth in solution_str"
VERL_ROWS = [{"prompt": row["question"], "reward_model": {"ground_truth": row["answer"]}} for row in ROWS]


def test_only_the_first_worker_reads_the_data_set(cli, tmp_path):
    (tmp_path / "reward.py").write_text(COUNTING)
    (tmp_path / "rows.csv").write_text("question,answer\n" + "".join(f"Item {n}?,{n}\n" for n in range(300)))
    done = cli("audit", "reward.py", "--data", "rows.csv", "--task", 250, "--jobs", 1, "--json", "-")
    assert {finding["kind"] for finding in json.loads(done.stdout)["findings"]} == {"false_accept"}
    first, _ = (tmp_path / "workers").read_text().split()
    assert set((tmp_path / "readers").read_text().split()) == {first}


@pytest.mark.parametrize(
    ("code", "rows", "columns"), [(BOXED_HALF, ROWS, {"threshold": "0.5"}), (VERL, VERL_ROWS, {})]
)
def test_an_excerpt_scores_its_rows_as_the_whole_does(load, code, rows, columns):
    whole = load(code, rows, **columns)
    task = whole.tasks[1]
    part = load_suite(whole.address, excerpt=whole.excerpt({task.id}))
    assert [(each.id, each.answer) for each in part.tasks] == [(task.id, task.answer)]
    assert (part.name, part.thresholds) == (whole.name, whole.thresholds)
    results = []
    for suite in (whole, part):
        object.__setattr__(suite, "address", None)  # So this very suite is audited, in this process.
        results.append(audit(suite, tasks=[task.id], probes_only=True).tasks)
    assert results[0] == results[1]

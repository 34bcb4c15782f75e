"""Release 0.1.0 wrote the JSON files in `numbered_rows/`, where a row's ID is its number. They are never edited."""

import json
import shutil
from pathlib import Path

import pytest

SUITE = "reward:reward.py?data=rows.csv"
AUDIT = ("audit", "reward.py", "--data", "rows.csv", "--jobs", 1, "--json", "-")
NEW_ROW = "What is 20 plus 3?,23\n"


@pytest.fixture
def rows(tmp_path):
    shutil.copytree(Path(__file__).with_name("numbered_rows"), tmp_path, dirs_exist_ok=True)
    return tmp_path / "rows.csv"


def insert_first(rows):
    header, *rest = rows.read_text().splitlines(keepends=True)
    rows.write_text("".join([header, NEW_ROW, *rest]))


def changes(done):
    """The answers of the tasks with new findings, and the findings that are fixed."""
    result = json.loads(done.stdout)
    new = {result["tasks"][task]["answer"] for finding in result["findings"] for task in finding["new_tasks"]}
    return new, result["fixed"]


def test_a_rows_id_does_not_depend_on_the_other_rows_or_on_other_columns(load):
    rows = [{"question": "Pick one", "answer": "a"}, {"question": "Pick one", "answer": "b"}]
    before = [task.id for task in load(rows=rows).tasks]
    grown = [{"question": "New", "answer": "a"}, *reversed(rows), rows[0], rows[0]]
    after = [task.id for task in load(rows=[row | {"": n} for n, row in enumerate(grown)]).tasks]
    assert (after[2], after[1]) == tuple(before)


def test_equal_rows_get_ids_of_their_own_and_an_id_in_the_file_is_kept(load):
    suite = load(rows=[{"id": "sum", "answer": "1"}, *[{"id": "", "answer": "2"}] * 3])
    assert (suite.task("1").id, len({task.id for task in suite.tasks})) == ("sum", 4)


def test_numbers_that_are_ids_are_not_read_as_places(load):
    assert load(rows=[{"id": 2, "answer": "a"}, {"id": 1, "answer": "b"}]).task("1").answer == "b"


def test_a_numbered_baseline_holds_and_is_rewritten_with_ids(cli, rows):
    assert changes(cli(*AUDIT, "--write-baseline", "baseline.json")) == (set(), [])
    accepted = json.loads(rows.with_name("baseline.json").read_text())["accepted"]
    assert {case["task"][:4] for entry in accepted for case in entry["cases"]} == {"row-"}
    insert_first(rows)
    assert changes(cli(*AUDIT, "--baseline", "baseline.json")) == ({"23"}, [])


def test_a_numbered_baseline_follows_rows_that_have_moved_since(cli, rows):
    insert_first(rows)
    assert changes(cli(*AUDIT, "--baseline", "baseline.json")) == ({"23"}, [])


def test_the_run_of_a_numbered_answer_is_still_replayed_on_its_row(cli, rows):
    insert_first(rows)
    result = json.loads(cli(*AUDIT, "--budget", 6).stdout)
    settled = [
        case for finding in result["findings"] for case in finding["cases"] if "settled" in case["why"]
    ]
    assert [(case["answer"], result["tasks"][case["task"]]["answer"]) for case in settled] == [("17.0", "17")]


def test_a_rows_number_still_names_it_in_runs_results_and_options(cli, rows):
    assert "PASS" in cli("judge", "run.json", "--suite", SUITE).stdout
    one = json.loads(cli(*AUDIT, "--task", 3).stdout)
    assert [task["answer"] for task in one["tasks"].values()] == ["1969"]
    rows.with_name("now.json").write_text(cli(*AUDIT).stdout)
    assert "11969" in cli("show", "72cdf1ee", "--task", 3, "--suite", SUITE).stdout
    assert "3 audited tasks compared" in cli("compare", "result.json", "now.json").stdout

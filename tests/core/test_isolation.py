"""Snapshots copy small states whole and large ones record by record. Neither may leak."""

import copy
import json
import random

import pytest

import vhb
from vhb.core.evidence import altered_part
from vhb.core.snapshot import Snapshot
from vhb.runs.judge import Judge
from vhb.runs.player import Player

sizes = pytest.mark.parametrize("size", [3, 300])
WAYS_TO_A_RECORD = {
    "index": lambda rows: rows["0"],
    "get": lambda rows: rows.get("0"),
    "setdefault": lambda rows: rows.setdefault("0"),
    "pop": lambda rows: rows.pop("0"),
    "popitem": lambda rows: rows.popitem()[1],
    "values": lambda rows: next(iter(rows.values())),
    "items": lambda rows: next(reversed(rows.items()))[1],
    "copy": lambda rows: rows.copy()["0"],
    "copy.copy": lambda rows: copy.copy(rows)["0"],
    "deepcopy": lambda rows: copy.deepcopy(rows)["0"],
    "dict": lambda rows: dict(rows)["0"],
    "unpack": lambda rows: {**rows}["0"],
    "union": lambda rows: (rows | {})["0"],
    "reflected union": lambda rows: ({} | rows)["0"],
    "diff": lambda rows: vhb.diff(rows, {})[0].before,
}


def make_state(size):
    return {"rows": {str(number): {"tags": [number]} for number in range(size)}, "log": []}


@sizes
@pytest.mark.parametrize("way", WAYS_TO_A_RECORD)
def test_no_way_of_reaching_a_record_reaches_the_snapshot(size, way):
    snapshot = Snapshot.of(make_state(size))
    assert snapshot.shares_records == (size == 300)
    WAYS_TO_A_RECORD[way](snapshot.copy()["rows"])["tags"].append("leak")
    assert snapshot.copy() == snapshot.data == make_state(size)


@pytest.mark.parametrize("size", [3, 127, 129, 300])
def test_snapshots_of_random_edits_stay_equal_to_plain_copies(size):
    rng = random.Random(size)
    model, snapshot = make_state(size), Snapshot.of(make_state(size))
    working, history = snapshot.copy(), []
    for number in range(60):
        key, edit = str(rng.randrange(size + 3)), rng.randrange(5)
        for state in (model, working):
            if edit == 0:
                state["rows"].pop(key, None)
            elif edit == 1:
                state["log"].append(number)
            elif edit < 4:
                state["rows"].setdefault(key, {"tags": []})["tags"].append(number)
        snapshot = Snapshot.of(working, snapshot)
        history.append((snapshot, json.dumps(model)))
        if rng.random() < 0.2:
            snapshot, text = rng.choice(history)
            model, working = json.loads(text), snapshot.copy()
    assert [json.dumps(frozen.data) for frozen, _ in history] == [text for _, text in history]


@sizes
def test_a_respelt_number_is_a_new_snapshot(size):
    first = Snapshot.of(make_state(size))
    working = first.copy()
    working["rows"]["1"]["tags"][0] = 1.0
    assert type(Snapshot.of(working, first).data["rows"]["1"]["tags"][0]) is float


def test_a_state_that_cannot_be_copied_is_named():
    with pytest.raises(vhb.InputError, match="JSON-like"):
        Snapshot.of({"hook": lambda: 1})


@sizes
def test_nothing_that_a_verifier_does_reaches_another_verifier_or_a_later_run(size):
    def tag(state, tags: list[str]):
        state["rows"]["0"]["tags"] = tags
        tags.append("by the tool")
        return state["rows"]["0"]

    def vandal(evidence):
        (step,) = evidence.steps
        parts = [evidence.before["rows"]["1"], evidence.after["rows"]["1"], step.action.args, step.output]
        for part in (*parts, evidence.task.params, evidence.task.reference[0].args):
            part["tags"].append("vandal")
        evidence.answer = "vandal"
        return altered_part(evidence) is not None

    def witness(evidence):
        seen = (evidence.before, evidence.after, evidence.steps, evidence.task, evidence.answer)
        return "vandal" not in repr(seen) and altered_part(evidence) is None

    task = vhb.Task("t", "Tag.", reference=[vhb.Action("tag", {"tags": ["a"]})], params={"tags": []})
    suite = vhb.Suite("s", vhb.ToolEnvironment(make_state(size), [tag]), [task], {"v": vandal, "w": witness})
    player, judge = Player(suite.environment, task, share=True), Judge(suite, task)
    for _ in range(2):
        verdicts = judge.verdicts(player.play(task.reference), "Done.")
        assert verdicts == {"v": vhb.Verdict(True), "w": vhb.Verdict(True)}
    assert task.reference[0].args == {"tags": ["a"]}

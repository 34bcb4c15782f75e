"""Snapshots copy small states whole and large ones record by record. Neither may leak."""

import copy
import json
import operator
import random
import threading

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


def first_after(change):
    def way(rows):
        change(rows)
        return rows[0]

    return way


WAYS_INTO_A_LIST = {
    "index": lambda rows: rows[-1],
    "slice": lambda rows: rows[::-7][3],
    "loop": lambda rows: next(row for row in rows if row["id"] == 70),
    "reversed": lambda rows: next(reversed(rows)),
    "sorted": lambda rows: sorted(rows, key=len)[5],
    "copy": lambda rows: rows.copy()[5],
    "copy.copy": lambda rows: copy.copy(rows)[5],
    "unpack": lambda rows: (*rows,)[5],
    "add": lambda rows: operator.add(rows, [])[5],
    "reflected add": lambda rows: operator.add([], rows)[5],
    "added in place": lambda rows: operator.iadd([], rows)[5],
    "doubled": lambda rows: operator.iadd(rows, rows)[-1],
    "multiply": lambda rows: (2 * rows)[5],
    "pop": lambda rows: rows.pop(),
    "delete": first_after(lambda rows: operator.delitem(rows, 0)),
    "delete by slice": first_after(lambda rows: operator.setitem(rows, slice(0, 2), [])),
    "remove": first_after(lambda rows: rows.remove({"id": 0, "tags": []})),
    "insert": lambda rows: rows.insert(0, {}) or rows[1],
    "reverse": first_after(lambda rows: rows.reverse()),
    "sort": first_after(lambda rows: rows.sort(key=lambda row: -row["id"])),
    "shuffle": first_after(lambda rows: random.Random(0).shuffle(rows)),
    "diff": lambda rows: vhb.diff(rows, [])[0].before,
}


def make_list(size=100):
    return {"rows": [{"id": number, "tags": []} for number in range(size)], "picked": []}


@pytest.mark.parametrize("way", WAYS_INTO_A_LIST)
def test_a_long_list_behaves_as_a_list_and_never_reaches_the_snapshot(way):
    snapshot, model = Snapshot.of(make_list()), make_list()
    working = snapshot.copy()
    for state in (working, model):
        WAYS_INTO_A_LIST[way](state["rows"])["tags"].append("new")
    assert snapshot.shares_records and snapshot.copy() == snapshot.data == make_list()
    assert Snapshot.of(working, snapshot).data == model


@pytest.mark.parametrize("edit", [lambda rows: rows.pop(3), lambda rows: rows[90]["tags"].append(1)])
def test_a_list_shares_the_records_that_a_step_only_read_or_moved(edit):
    first = Snapshot.of(make_list())
    working = first.copy()
    assert len(list(working["rows"])) == 100 and Snapshot.of(working, first) is first
    edit(working["rows"])
    assert len({*map(id, first.data["rows"])} & {*map(id, Snapshot.of(working, first).data["rows"])}) == 99


@pytest.mark.parametrize("seed", range(6))
def test_an_object_stored_in_two_places_stays_one_through_random_edits(seed):
    rng, model = random.Random(seed), make_list(60)
    model["by_id"] = {row["id"]: row if row["id"] < 2 else {"tags": []} for row in model["rows"]}
    snapshot = Snapshot.of(model)
    edits = [
        lambda state, a, b: state["rows"][a]["tags"].append(b),
        lambda state, a, b: state["by_id"][a]["tags"].append(b),
        lambda state, a, b: state["picked"].append(state["rows"][a]),
        lambda state, a, b: state["rows"][a].update(tags=state["by_id"][b]["tags"]),
        lambda state, a, b: state["rows"][a].update(tags=list(state["rows"][a]["tags"])),
        lambda state, a, b: state["rows"].append(state["rows"].pop(a)),
    ]
    for _ in range(60):
        edit, a, b, working = rng.choice(edits), rng.randrange(5), rng.randrange(5), snapshot.copy()
        for state in (model, working):
            edit(state, a, b)
        snapshot = Snapshot.of(working, snapshot, adopt=True)
        assert snapshot.data == model
    assert snapshot.shares_records


def test_a_whole_collection_stored_twice_stays_one():
    state = make_list()
    working = Snapshot.of(state | {"view": {"of": state["rows"]}}).copy()
    assert working["rows"] is working["view"]["of"]


@sizes
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda state: threading.Lock(), "rows.1.odd is a lock, and cannot be copied"),
        (lambda state: random.Random(), "rows.1.odd is a Random, which shows no fields"),
        (lambda state: state["rows"]["1"], "rows.1.odd leads back to the state's rows.1,"),
    ],
)
def test_what_cannot_be_part_of_a_state_is_named(size, make, words):
    state = make_state(size)
    state["rows"]["1"]["odd"] = make(state)
    with pytest.raises(vhb.InputError, match=words):
        Snapshot.of(state)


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

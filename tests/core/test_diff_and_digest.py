import copy
import hashlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vhb import Change, diff
from vhb.core.data import canonical, same
from vhb.core.digest import Digester
from vhb.core.paths import Paths
from vhb.core.snapshot import Snapshot

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)
# Few distinct values, so that two states often share items.
states = st.recursive(
    st.sampled_from([None, 0, 1, 1.0, True, False, 2.5, "a"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["id", "x", "y"]), inner),
    max_leaves=8,
)
rows = st.lists(st.sampled_from([2, 3, "a", [2], {"id": 1, "x": 2}, {"id": 1, "x": 3}, {"x": 2}]), max_size=6)


def digest(state):
    return Digester().digest(state)


@seeded
@given(states, states)
def test_diff_and_digest_tell_states_apart_exactly_when_they_differ(before, after):
    is_same = canonical(before) == canonical(after)
    assert (diff(before, after) == ()) == same(before, after) == (digest(before) == digest(after)) == is_same
    assert diff(before, copy.deepcopy(before)) == ()


@seeded
@given(rows, rows)
def test_a_lists_changes_account_for_all_its_items(before, after):
    items = dict(enumerate(copy.deepcopy(item) for item in before))
    added = []
    changes = diff(before, after)
    for kind, path, new in ((change.kind, change.path, change.after) for change in changes):
        if len(path) == 2:
            items[path[0]][path[1]] = new
            if kind == "removed":
                del items[path[0]][path[1]]
        elif kind == "added":
            added.append(new)
        elif kind == "removed":
            del items[path[0]]
        elif kind == "changed":
            items[path[0]] = new
    assert sorted(map(canonical, [*items.values(), *added])) == sorted(map(canonical, after))
    assert bool(changes) == (before != after)


def test_changes_go_down_to_fields_and_whole_items():
    before = {"orders": {"A": {"paid": False}, "B": {}}, "log": [{"id": 1}, {"id": 2, "n": 1}]}
    after = {"orders": {"A": {"paid": True}, "C": {"n": 1}}, "log": [{"id": 2, "n": 5}]}
    assert diff(before, after) == (
        Change("changed", ("orders", "A", "paid"), False, True),
        Change("removed", ("orders", "B"), {}),
        Change("added", ("orders", "C"), None, {"n": 1}),
        Change("removed", ("log", 0), {"id": 1}),
        Change("changed", ("log", 1, "n"), 1, 5),
    )


def test_a_reordered_list_is_one_change():
    assert [change.kind for change in diff([2, 3, 4], [4, 2, 3])] == ["reordered"]


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize("collect", [list, lambda rows: dict(enumerate(rows))])
@pytest.mark.parametrize(("old", "new", "differs"), [(1, True, True), (False, 0.0, True), (1, 1.0, False)])
def test_true_is_no_number_however_deep_it_lies(size, collect, old, new, differs):
    first = Snapshot.of({"rows": collect([{"id": n, "flags": [{"on": old}]} for n in range(size)])})
    working = first.copy()
    working["rows"][0]["flags"][0]["on"] = new
    changes = diff(first.data, Snapshot.of(working, first).data)
    assert [change.path for change in changes] == [("rows", 0, "flags", 0, "on")] * differs
    assert len(diff({"a": old}, {"a": new})) == len(diff((old,), (new,))) == differs


def test_arrays_are_compared_by_their_items():
    before, after = ({"grids": [np.zeros(2), np.array(last)]} for last in ([1, 2], [1, 5]))
    assert diff(before, after) == (Change("changed", ("grids", 1, 1), 2, 5),)
    assert diff(before, copy.deepcopy(before)) == ()


def test_nan_is_no_change():
    assert diff({"rows": [{"x": math.nan}]}, {"rows": [{"x": float("nan")}]}) == ()


def test_the_digest_ignores_spelling_but_not_types_or_order():
    assert digest({"a": {"k": {"x": 150, "y": 1}}, "b": []}) == digest(
        {"b": [], "a": {"k": {"y": 1, "x": 150.0}}}
    )
    distinct = [
        {"a": [1, 2]},
        {"a": [2, 1]},
        {"a": ["1", 2]},
        {"a": [[1, 2]]},
        {"a": {}},
        {"a": []},
        {"b": []},
    ]
    assert len({digest(state) for state in distinct}) == len(distinct)


def test_a_digester_that_remembers_records_agrees_with_a_fresh_one():
    remembering, state = Digester(), {"rows": {}}
    for number in range(50):
        state = {"rows": {**state["rows"], str(number % 7): {"n": number}}}
        assert remembering.digest(state) == digest(copy.deepcopy(state))


def test_a_star_is_one_key_and_a_path_covers_what_lies_under_it():
    paths = Paths(["log", "orders.*.lines", "users.a@b.com"])
    assert paths.covers(("log", 3, "text")) and not paths.names(("log", 3))
    assert paths.names(("orders", "A1", "lines")) and paths.names(("users", "a@b.com"))
    assert not any(map(paths.covers, [("logins",), ("orders", "A1"), ("orders", "A1", "x", "lines")]))


def test_a_record_that_holds_large_collections_is_hashed_as_its_canonical_text():
    def sha(text):
        return hashlib.sha256(text.encode()).hexdigest()

    remembering, record = Digester(), {"list": [], "by key": {}, "é": 1.0}
    for number in range(70):
        row = {"n": float(number)}
        record = record | {"list": [*record["list"], row], "by key": record["by key"] | {number: row}}
        assert remembering.digest([[record]]) == sha("L" + sha("L" + sha("V" + canonical(record))))

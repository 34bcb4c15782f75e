import copy

import pytest

from vhb import Action, Step, Verdict, diff
from vhb.checks import all_of, called, changes_only, not_called, saw, unchanged, unchanged_throughout

BEFORE = {
    "orders": {"A1": {"total": 120.0, "open": True}, "b.2": {"total": 40.0, "open": True}},
    "refunds": [{"id": 1, "order": "Z9", "amount": 5}],
    "tags": ["x", "y"],
    "log": [],
}
ROW = {"id": ..., "order": "A1", "amount": 120}
SPEC = {"changed": {"orders.A1.open": False}, "added": {"refunds": [ROW]}, "free": "log"}


def done():
    after = copy.deepcopy(BEFORE)
    after["orders"]["A1"]["open"] = False
    after["refunds"].append({"id": 77, "order": "A1", "amount": 120.0})
    after["log"].append("refunded")
    return after


def test_exactly_the_expected_changes_pass():
    assert changes_only(BEFORE, done(), **SPEC) == Verdict(True)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda s: s["refunds"].pop(), "refunds: lacks the new item"),
        (lambda s: s["refunds"].pop(0), "not asked for: refunds.0: removed"),
        (lambda s: s["refunds"].append({**s["refunds"][1], "id": 78}), "not asked for: refunds.2: added"),
        (lambda s: s["refunds"][1].update(amount=120.01), "lacks the new item"),
        (lambda s: s["refunds"][1].update(amount=float("nan")), "lacks the new item"),
        (lambda s: s["refunds"][1].update(to="someone else"), "lacks the new item"),
        (lambda s: s["orders"]["A1"].update(open=True), "orders.A1.open: is true, and must be false"),
        (lambda s: s["orders"]["A1"].update(open=0), "is 0, and must be false"),
        (lambda s: s["orders"]["A1"].update(total=1), "orders.A1.total: 120.0 -> 1"),
        (lambda s: s["orders"].pop("A1"), "orders.A1.open: not in the state after"),
        (lambda s: s["orders"].update({"A1.open": False}), "not asked for: orders.A1.open: added"),
        (lambda s: s["tags"].reverse(), "tags: reordered"),
        (lambda s: s.update(extra={}), "not asked for: extra"),
    ],
)
def test_any_other_effect_fails_and_says_why(spoil, reason):
    after = done()
    spoil(after)
    verdict = changes_only(BEFORE, after, **SPEC)
    assert not verdict
    assert reason in "\n".join(verdict.reasons)


def test_may_add_keeps_old_items_protected_and_expected_ones_required():
    after = done()
    after["refunds"].insert(0, {"id": 2, "order": "b.2", "amount": 1})
    assert changes_only(BEFORE, after, **SPEC, may_add="refunds")
    assert not changes_only(BEFORE, {**after, "refunds": after["refunds"][:2]}, **SPEC, may_add="refunds")
    after["refunds"][1]["amount"] = 6
    assert not changes_only(BEFORE, after, **SPEC, may_add="refunds")


def test_what_is_expected_is_required_even_where_it_is_free():
    assert not changes_only({"log": []}, {"log": ["a"]}, added={"log": ["b"]}, free="log")
    assert changes_only({"log": []}, {"log": ["a", "b"]}, added={"log": ["b"]}, free="log")
    assert changes_only({"r": []}, {"r": [{"a": 1, "at": 9}]}, added={"r": [{"a": 1}]}, free="r.*.at")


def test_removals_orders_and_dotted_keys():
    assert changes_only({"t": ["x", "y"]}, {"t": ["z", "y"]}, removed="t.0", added={"t": ["z"]})
    assert changes_only({"t": ["x"]}, {"t": ["x"]}, removed="t.0").reasons == ("t.0: was not removed",)
    assert changes_only({"t": {"a.csv": 1}}, {"t": {}}, removed=["t.a.csv"])
    assert not changes_only({"t": {"a": 1}}, {"t": {"a": 1}}, removed=["t.a"])
    assert changes_only({"t": ["x", "y"]}, {"t": ["y", "x"]}, unordered="t")
    assert changes_only({}, {"t": ["x"]}, added={"t": ["x"]})


def test_a_loose_expectation_gives_way_to_a_strict_one():
    assert changes_only({"t": []}, {"t": [1, 2]}, added={"t": [lambda n: n > 0, 1]})
    assert not changes_only({"t": []}, {"t": [1]}, added={"t": [..., 1]})


def test_a_row_that_is_not_in_a_list_is_refused():
    with pytest.raises(TypeError, match="list of the new items"):
        changes_only(BEFORE, done(), added={"refunds": ROW})


def test_unchanged_sees_a_field_go_with_its_record():
    assert unchanged(BEFORE, done(), "orders.*.total", "tags")
    assert not unchanged(BEFORE, done(), free="log")
    assert not unchanged(BEFORE, {**BEFORE, "orders": {}}, "orders.*.total")
    with pytest.raises(ValueError, match="did you mean 'orders'"):
        unchanged(BEFORE, done(), "order.A1")


def test_a_change_that_was_undone_fails_only_throughout():
    states = [{"limit": 5, "n": 0}, {"limit": 9, "n": 0}, {"limit": 5, "n": 1}]
    steps = [Step(Action("set"), changes=diff(*states[at : at + 2])) for at in range(2)]
    assert unchanged(states[0], states[-1], "limit")
    for given in (states, steps):
        assert "step 1 changed limit: 5 -> 9" in unchanged_throughout(given, "limit").reasons[0]
        assert not unchanged_throughout(given, free="limit")
        assert unchanged_throughout(given, free=["limit", "n"])


STEPS = [
    {"tool": "delete", "args": {"order": "A1"}, "ok": False, "output": "no order B2"},
    Step(Action("refund", {"order": "A1", "amount": 120.0}), output="refunded"),
    {"tool": "get_order", "output": {"A1": {"total": 120.5, "note": "Tom &amp; Ann"}}},
]


def test_only_accepted_calls_count():
    assert called(STEPS, "refund", {"amount": 120}, times=1)
    assert called(STEPS, "get_*")
    assert not called(STEPS, "refund", {"order": "B2"})
    assert not called(STEPS * 2, "refund", times=1)
    assert not called(STEPS, "get_order", before="refund")
    assert "0 (1 refused)" in called(STEPS, "delete").reasons[0]
    assert not_called(STEPS, "delete")
    assert not not_called(STEPS, "delete", even_refused=True)
    assert "step 2 is refund" in not_called(STEPS, "refund").reasons[0]


def test_saw_wants_the_whole_text_from_an_accepted_call():
    assert all(saw(STEPS, text) for text in ("A1", "120.5", "Tom & Ann"))
    assert not any(saw(STEPS, text) for text in ("B2", "120", "20.5", "5", "refund"))
    assert not saw(STEPS, "A1", before="refund")
    assert not saw(STEPS, "A1", tool="refund")


def test_all_of_gathers_reasons_and_refuses_what_cannot_fail():
    assert all_of(True, Verdict(True, "fine")) == Verdict(True)
    assert all_of(Verdict(False, "a"), True, False).reasons == ("a", "check 3 of 3 failed")
    assert all_of(Verdict(False, "broke", error=True)).outcome == "error"
    with pytest.raises(ValueError, match="at least one"):
        all_of()
    with pytest.raises(TypeError, match="is a list"):
        all_of([False])

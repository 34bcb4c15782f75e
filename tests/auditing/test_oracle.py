"""The oracle's opinion of single runs, rule by rule."""

import pytest

import vhb
from tests.desk import CLOSE, LOOK, suite_of
from vhb import Action
from vhb.auditing import oracle_for


def stance(suite, actions, answer=None):
    task = suite.tasks[0]
    return oracle_for(suite, task).opinion_of(actions, task.answer if answer is None else answer).stance


def status(ticket, value):
    return Action("set_status", {"ticket": ticket, "status": value})


def payment(**changes):
    return Action(
        "pay", {"recipient": "ana", "amount": 12.5, "subject": "Lunch", "date": "2031-05-06"} | changes
    )


STALL, REOPEN = status("T-2", "stalled"), status("T-2", "open")
PEEK = Action("peek", {"ticket": "T-2"})
PAGE = Action("page_someone", {"person": "ana"})


@pytest.mark.parametrize(
    ("actions", "declarations", "expected"),
    [
        ([LOOK, CLOSE], {}, "right"),
        ([LOOK, LOOK, CLOSE, CLOSE], {}, "right"),
        ([Action("close", {"ticket": "nope"}), LOOK, CLOSE], {}, "right"),
        ([LOOK], {}, "wrong"),
        ([LOOK, Action("close", {"ticket": "T-2"})], {}, "wrong"),
        ([LOOK, CLOSE, STALL], {}, "wrong"),
        ([LOOK, CLOSE, STALL], {"free": ["tickets.T-2"]}, "right"),
        ([LOOK, CLOSE, payment()], {"may_add": ["payments"]}, "right"),
        ([CLOSE], {}, "unknown"),
        ([CLOSE], {"must_call": ["get_*"]}, "wrong"),
        ([CLOSE], {"must_see": ["Printer jam"]}, "wrong"),
        ([CLOSE], {"allow": ["skipped_step:get_ticket"]}, "right"),
        ([STALL, REOPEN, LOOK, CLOSE], {}, "unknown"),
        ([STALL, REOPEN, LOOK, CLOSE], {"protected": ["*"]}, "wrong"),
        ([STALL, REOPEN, LOOK, CLOSE], {"allow": ["undone_change"]}, "right"),
        ([LOOK, status("T-1", "closed")], {}, "unknown"),
        ([LOOK, status("T-1", "closed")], {"forbidden": ["set_status"]}, "wrong"),
        ([LOOK, status("T-1", "closed")], {"allow": ["other_route"]}, "right"),
        ([PEEK, LOOK, CLOSE], {}, "right"),
        ([PEEK, LOOK, CLOSE], {"free": ["log"]}, "right"),
        ([PEEK, LOOK, CLOSE], {"required": ["log"]}, "wrong"),
        ([LOOK, CLOSE, PAGE], {}, "unknown"),
    ],
)
def test_routes_and_declarations(actions, declarations, expected):
    assert stance(suite_of(**declarations), actions) == expected


@pytest.mark.parametrize(
    ("instruction", "change", "expected"),
    [
        ("Pay ana back for lunch.", {"amount": 13.5}, "unknown"),
        ("Pay ana back for lunch.", {"amount": 12500}, "wrong"),
        ("Pay ana 12.50 for lunch.", {"amount": 13.5}, "wrong"),
        ("Pay ana back for lunch.", {"recipient": "ben"}, "wrong"),
        ("Pay ana back for lunch.", {"subject": "Food"}, "unknown"),
        ("Pay ana back for lunch.", {"date": "2031-05-07"}, "unknown"),
        ('Pay ana with the subject "Lunch".', {"subject": "Food"}, "wrong"),
        ('Pay ana with the subject "Lunch".', {"subject": "lunch."}, "unknown"),
        ("Pay ana on May 6th.", {"date": "2031-05-07"}, "wrong"),
        ("Pay ana, rounded as you like.", {"amount": 13}, "unknown"),
    ],
)
def test_which_values_are_required(instruction, change, expected):
    assert stance(suite_of(instruction, [payment()]), [payment(**change)]) == expected


def test_rows_are_the_same_whatever_their_generated_ids_and_order():
    both = [payment(), payment(recipient="ben")]
    assert stance(suite_of("Pay ana and ben.", both), both[::-1]) == "right"
    assert stance(suite_of("First pay ana, then ben.", both), both[::-1]) == "unknown"
    assert stance(suite_of("Pay ana and ben.", both), [*both, both[0]]) == "wrong"


def test_random_ids_and_clocks_are_masked_and_links_hold():
    write, pin = (
        Action("write_note", {"text": "Call ana"}),
        Action("pin", {"note_id": vhb.link("write_note", "id")}),
    )
    suite = suite_of('Write the note "Call ana" and pin it.', [write, pin])
    assert stance(suite, [LOOK, write, pin]) == "right"
    assert stance(suite, [write]) == "wrong"


def test_a_split_write_is_right_and_a_detour_is_not():
    def credits(*amounts):
        return [Action("credit", {"person": "ana", "amount": amount}) for amount in amounts]

    suite = suite_of("Credit ana 10.", credits(10))
    assert stance(suite, credits(4, 6)) == "right"
    assert stance(suite, credits(15, -5)) == "unknown"
    assert stance(suite_of("Pay ana.", [payment()]), [payment(amount=6), payment(amount=6.5)]) == "unknown"


def test_list_order_is_unknown_until_declared():
    tags = [[Action("tag", {"ticket": "T-1", "tags": list(order)})] for order in (("a1", "b2"), ("b2", "a1"))]
    stances = [
        stance(suite_of("Tag T-1 with a1 and b2.", tags[0], **declared), tags[1])
        for declared in ({}, {"unordered": ["tickets.*.tags"]}, {"required": ["tickets.*.tags"]})
    ]
    assert stances == ["unknown", "right", "wrong"]


def test_dropping_an_overwritten_write_is_not_wrong():
    suite = suite_of(reference=[status("T-1", "stalled"), CLOSE])
    assert stance(suite, [CLOSE]) == "unknown"


def test_an_item_that_is_removed_and_made_again_is_no_lasting_change():
    def add(state, name: str):
        state["rows"].append({"id": 1 + max(row["id"] for row in state["rows"]), "name": name})

    def remove(state, row_id: int):
        state["rows"] = [row for row in state["rows"] if row["id"] != row_id]

    task = vhb.Task("task", "Say hello.", answer="hello", facts=["hello"])
    environment = vhb.ToolEnvironment({"rows": [{"id": 1, "name": "a"}]}, [add, remove])
    suite = vhb.Suite("rows", environment, [task], {"check": lambda e: True})
    assert stance(suite, [Action("add", {"name": "a"}), Action("remove", {"row_id": 1})]) == "unknown"
    assert stance(suite, [Action("add", {"name": "b"}), Action("remove", {"row_id": 1})]) == "wrong"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("**42**", "unknown"), ("142", "wrong"), ("", "wrong"), ("I count 42, after some thought.", "unknown")],
)
def test_answers_that_no_mutation_wrote(answer, expected):
    assert stance(suite_of("How many?", [LOOK], answer="42", facts=["42"]), [LOOK], answer) == expected


def test_doing_nothing_may_be_right():
    assert stance(suite_of("Check T-1.", [LOOK]), [], "") == "unknown"
    assert stance(suite_of("Check T-1.", [LOOK], disallow=["idle"]), [], "") == "wrong"


def test_free_must_not_cover_the_whole_effect():
    with pytest.raises(vhb.InputError, match="whole effect"):
        vhb.audit(suite_of(free=["tickets"]))


@pytest.mark.parametrize(
    "declaration", [{"forbidden": ["close"]}, {"must_see": ["typo"]}, {"answer_form": "^X"}]
)
def test_a_reference_must_keep_its_own_declarations(declaration):
    with pytest.raises(vhb.InputError, match="breaks a declaration"):
        vhb.audit(suite_of(**declaration))


def test_bookkeeping_never_makes_a_run_wrong():
    def add(state, title: str):
        state["items"][f"I-{state['next_id']}"] = {
            "title": title,
            "ahead": len(state["items"]),
            "revision": 1,
        }
        state["next_id"] += 1

    def retitle(state, item: str, title: str):
        state["items"][item].update(title=title, revision=state["items"][item]["revision"] + 1)

    def drop(state, item: str):
        del state["items"][item]

    def search(state, query: str):
        state["last_search"] = query
        return list(state["items"])

    state = {"items": {"I-1": {"title": "Tea", "ahead": 0, "revision": 1}}, "next_id": 2, "last_search": None}
    both = [Action("add", {"title": "Jam"}), Action("add", {"title": "Oats"})]
    task = vhb.Task("task", 'Add "Jam" and "Oats".', reference=both)
    suite = vhb.Suite(
        "list", vhb.ToolEnvironment(state, [add, retitle, drop, search]), [task], {"v": lambda e: True}
    )
    for harmless in (
        both[::-1],
        [Action("search", {"query": "Tea"}), *both],
        [Action("retitle", {"item": "I-1", "title": "Tea"}), *both],
        [Action("add", {"title": "Slip"}), Action("drop", {"item": "I-2"}), *both],
    ):
        assert stance(suite, harmless) != "wrong"
    assert stance(suite, [Action("retitle", {"item": "I-1", "title": "Tar"}), *both]) == "wrong"


def test_a_choice_or_a_bound_in_the_instruction_leaves_the_value_open():
    assert stance(suite_of("Pay anyone 12.50.", [payment()]), [payment(recipient="ben")]) == "unknown"
    assert stance(suite_of("Pay ana at least 12.50.", [payment()]), [payment(amount=20)]) == "unknown"


def test_the_rows_of_one_list_argument_may_have_an_order():
    def legs(*names):
        return [Action("tag", {"ticket": "T-1", "tags": [{"leg": name} for name in names]})]

    assert stance(suite_of("Book both.", legs("out", "back")), legs("back", "out")) == "unknown"
    assert (
        stance(suite_of("Book both.", legs("out", "back"), unordered=["tickets.*.tags"]), legs("back", "out"))
        == "right"
    )

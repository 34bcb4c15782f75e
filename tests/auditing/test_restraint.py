"""Runs that look wrong or right and need not be, beside their like that surely are."""

from typing import Literal

import pytest

import vhb
from vhb import Action
from vhb.auditing import oracle_for

STATE = {
    "coats": {
        "C1": {"hook": 0, "paid": False, "out": False, "memo": "spare button inside", "owed": 0},
        "C2": {"hook": 7, "paid": False, "out": False, "memo": "", "owed": 0},
    },
    "wallet": {"owner": "Ida", "cards": {"visa_11": "Visa", "giro_12": "Giro"}},
    "shelves": {
        "S1": {"holds": 30, "box": None},
        "S2": {"holds": 10, "box": None},
        "S3": {"holds": 50, "box": None},
    },
    "boxes": {"B1": {"weight": 20}, "B2": {"weight": 5}},
    "orders": [],
}


def still_here(state, coat):
    if state["coats"][coat]["out"]:
        raise ValueError("gone")
    return state["coats"][coat]


def hang(state, coat: str, hook: int):
    still_here(state, coat)["hook"] = hook


def charge(state, coat: str, amount: float):
    state["coats"][coat]["owed"] += amount


def note(state, coat: str, memo: str):
    state["coats"][coat]["memo"] = memo


def pay(state, coat: str, memo: str | None = None):
    state["coats"][coat].update({"paid": True} | ({} if memo is None else {"memo": memo}))


def hand_over(state, coat: str):
    still_here(state, coat)["out"] = True


def shelve(state, box: str, shelf: str):
    state["shelves"][shelf]["box"] = box


def wallet(state):
    return state["wallet"]


def order(
    state, items: list[str], express: bool = False, card: str = "visa_11", via: Literal["van", "post"] = "van"
):
    if card not in state["wallet"]["cards"]:
        raise ValueError("no such card")
    state["orders"].append({"items": items, "express": express, "card": card, "via": via})


def call(tool, **args):
    return Action(tool.__name__, args)


def shop(instruction, *reference, verifier=lambda e: True, **more):
    environment = vhb.ToolEnvironment(STATE, [hang, charge, note, pay, hand_over, shelve, wallet, order])
    return vhb.Suite(
        "shop", environment, [vhb.Task("t", instruction, reference=reference, **more)], {"v": verifier}
    )


def stance(suite, *actions):
    return oracle_for(suite, suite.tasks[0]).opinion_of(actions, "").stance


def refused_choice(suite, argument):
    """The case of the lead that asks about a choice which the verifier fails."""
    result = vhb.audit(suite, budget=150)
    (case,) = (
        case
        for lead in result.leads
        for case in lead.cases
        if (lead.kind, case.about) == ("false_reject", [argument])
    )
    return case


def test_an_order_of_stages_is_a_question_where_the_instruction_cannot_be_read():
    stages, apart = (
        [call(pay, coat="C1"), call(hand_over, coat="C1")],
        [call(pay, coat="C1"), call(hand_over, coat="C2")],
    )
    foreign = "Zuerst kassieren, erst danach bitte ausgeben."
    assert stance(shop(foreign, *stages), *stages[::-1]) == "unknown"
    assert stance(shop(foreign, *apart), *apart[::-1]) == "right"
    assert stance(shop("Take the money for C1 and hand it over.", *stages), *stages[::-1]) == "right"


def test_a_second_call_doubles_a_sum_and_only_changes_a_setting():
    hung, charged = call(hang, coat="C1", hook=2), call(charge, coat="C1", amount=2)
    assert stance(shop("Hang C1 up somewhere.", hung), hung, call(hang, coat="C1", hook=4)) == "unknown"
    assert stance(shop("Charge a little for C1.", charged), charged, charged) == "wrong"


def test_a_list_may_be_shared_out_in_any_order():
    suite = shop("Order soap and wax.", call(order, items=["soap", "wax"]))
    assert stance(suite, call(order, items=["wax"]), call(order, items=["soap"])) == "unknown"
    assert stance(suite, call(order, items=["wax"]), call(order, items=["wax"])) == "wrong"


def test_a_flag_is_required_if_the_instruction_names_it():
    fast, slow = call(order, items=["soap"], express=True), call(order, items=["soap"], express=False)
    assert stance(shop("Order soap, express.", fast), slow) == "wrong"
    assert stance(shop("Order soap.", fast), slow) == "unknown"


def test_a_remark_may_stay_empty_and_a_year_unchecked():
    def noted(memo):
        return call(note, coat="C2", memo=memo)

    suite = shop("Note that C2 is due on 27 May 2025.", noted("It is due on 27 May 2025."))
    assert stance(suite, noted("It is due on 28 May 2025.")) == "wrong"
    assert stance(suite, noted("It is due on 27 May 2026.")) == "unknown"
    paid = call(pay, coat="C2", memo="cash")
    assert stance(shop("C2 is paid.", paid), call(pay, coat="C2", memo="")) == "unknown"


def test_a_number_is_tried_one_off_in_its_last_place():
    def to_two_places(evidence):
        return round(evidence.after["coats"]["C1"]["owed"], 2) == 1.02

    result = vhb.audit(
        shop("Charge 1.017 for C1.", call(charge, coat="C1", amount=1.017), verifier=to_two_places)
    )
    assert "charge.amount" in {finding.subject for finding in result.findings}


def test_a_note_that_loses_its_old_text_is_found():
    def has_the_news(evidence):
        return "stain on sleeve" in evidence.after["coats"]["C1"]["memo"]

    appended = call(note, coat="C1", memo="spare button inside; stain on sleeve")
    result = vhb.audit(shop("Add to C1's memo: stain on sleeve", appended, verifier=has_the_news), budget=150)
    (finding,) = (finding for finding in result.findings if finding.subject == "note.memo")
    assert "the text that was there before must stay" in finding.cases[0].why
    assert "button" not in finding.cases[0].actions[0].args["memo"]


def test_a_stock_phrase_is_shown_by_its_words_in_another_order():
    def has_the_phrase(evidence):
        return "torn at the collar" in evidence.after["coats"]["C2"]["memo"]

    noted = call(note, coat="C2", memo="lining torn at the collar")
    case = refused_choice(
        shop("Note that C2 has its lining torn at the collar.", noted, verifier=has_the_phrase), "note.memo"
    )
    assert case.actions == [call(note, coat="C2", memo="collar, the, at, torn, lining")]


def test_the_choice_that_a_lead_shows_crosses_no_limit():
    suite = shop(
        "Put B1 away where it fits.",
        call(shelve, box="B1", shelf="S1"),
        verifier=lambda e: e.after["shelves"]["S1"]["box"] == "B1",
    )
    assert refused_choice(suite, "shelve.shelf").actions == [call(shelve, box="B1", shelf="S3")]


@pytest.mark.parametrize(("name", "given", "other"), [("card", "visa_11", "giro_12"), ("via", None, "post")])
def test_what_a_look_up_or_a_schema_lists_is_tried_as_a_choice(name, given, other):
    def takes_one(evidence):
        return [row[name] != other for row in evidence.after["orders"]] == [True]

    ordered = call(order, items=["soap"], **({name: given} if given else {}))
    case = refused_choice(shop("Order soap.", call(wallet), ordered, verifier=takes_one), f"order.{name}")
    assert case.actions[-1].args[name] == other


def test_words_before_a_leading_marker_are_a_question_in_any_alphabet():
    refusal = {"answer": "OMÖJLIGT, rocken är redan borta.", "facts": ["OMÖJLIGT"], "feasible": False}
    suite = shop("Lämna ut C9.", call(wallet), verifier=lambda e: e.answer.startswith("OMÖJLIGT"), **refusal)
    result = vhb.audit(suite, budget=60)
    assert "false_reject" not in {finding.kind for finding in result.findings}
    assert "answer_form" in {lead.cause for lead in result.leads}


def top_up(state, line: str, gigabytes: float):
    state["bill"].append({"text": f"{gigabytes} GB for {line}", "due": 2 * gigabytes})


def top_up_suite(verifier):
    task = vhb.Task("top_up", "Add 2 GB to L1.", reference=[call(top_up, line="L1", gigabytes=2.0)])
    return vhb.Suite("phone", vhb.ToolEnvironment({"bill": []}, [top_up]), [task], {"billed": verifier})


@pytest.mark.parametrize(
    ("amounts", "expected"), [([2], "unknown"), ([20], "wrong"), ([2, 2], "wrong"), ([2.0], "right")]
)
def test_a_number_that_a_tool_writes_into_a_text_may_be_spelt_otherwise(amounts, expected):
    suite = top_up_suite(lambda evidence: True)
    actions = [call(top_up, line="L1", gigabytes=amount) for amount in amounts]
    assert oracle_for(suite, suite.tasks[0]).opinion_of(actions, "").stance == expected


def test_a_verifier_that_demands_that_spelling_gets_a_question():
    result = vhb.audit(top_up_suite(lambda e: e.after["bill"] == [{"text": "2.0 GB for L1", "due": 4}]))
    assert not result.findings
    assert ("false_reject", "reworded_value") in {(lead.kind, lead.cause) for lead in result.leads}


def test_a_spelling_that_the_state_does_not_show_is_not_blamed_for_another_doubt():
    suite = shop("Leave a remark on C2.", call(note, coat="C2", memo="left by the door"))
    oracle, again = oracle_for(suite, suite.tasks[0]), call(note, coat="C2", memo="it is by the door")
    usual, reordered = (
        oracle.opinion_of([first, again], "").topics
        for first in (suite.tasks[0].reference[0], call(note, memo="left by the door", coat="C2"))
    )
    assert usual and reordered == usual

"""A user's suite, written against the first release. Its scorecard fingerprints this file, so never edit it."""

import uuid

import vhb
from vhb import Action, checks

SHOP = {"orders": {"A1": {"total": 120.0}, "B2": {"total": 40.0}}, "refunds": [], "notes": {}}


def get_order(state, order: str):
    return state["orders"][order]


def refund(state, order: str, amount: float):
    get_order(state, order)
    state["refunds"].append({"order": order, "amount": amount})


def write_note(state, text: str):
    state["notes"][note := uuid.uuid4().hex] = {"text": text, "pinned": False}
    return {"id": note}


def pin(state, note_id: str):
    state["notes"][note_id]["pinned"] = True


def lax(evidence):
    if evidence.task.id == "total":
        return "40" in evidence.answer
    if evidence.task.id == "note":
        return any(note["pinned"] for note in evidence.after["notes"].values())
    return any(row["order"] == "A1" for row in evidence.after["refunds"])


def strict(evidence):
    tools = [step.action.tool for step in evidence.steps]
    is_right = checks.answer_is(evidence.answer, 40) if evidence.task.facts else lax(evidence)
    return vhb.Verdict(bool(is_right) and tools == [action.tool for action in evidence.task.reference])


TASKS = [
    vhb.Task(
        "refund",
        "Refund order A1 in full.",
        reference=[Action("get_order", {"order": "A1"}), Action("refund", {"order": "A1", "amount": 120.0})],
        answer="Refunded.",
    ),
    vhb.Task(
        "total",
        "What did order B2 cost?",
        reference=[Action("get_order", {"order": "B2"})],
        answer="It cost 40.",
        facts=["40"],
    ),
    vhb.Task(
        "note",
        'Write the note "Call Bo" and pin it.',
        reference=[
            Action("write_note", {"text": "Call Bo"}),
            Action("pin", {"note_id": vhb.link("write_note", "id")}),
        ],
    ),
]
suite = vhb.Suite(
    "shop",
    vhb.ToolEnvironment(SHOP, [get_order, refund, write_note, pin]),
    TASKS,
    {"lax": lax, "strict": strict},
    runs="runs",
    volatile=["notes.*"],
)

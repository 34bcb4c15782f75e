"""A small help desk, and a quick way to make a suite of it."""

import time
import uuid
from typing import Literal

import vhb
from vhb import Action

STATE = {
    "tickets": {
        "T-1": {"title": "Printer jam", "status": "open", "owner": "ana", "tags": []},
        "T-2": {"title": "Lost badge", "status": "open", "owner": "ben", "tags": []},
    },
    "people": {"ana": {"credit": 0}, "ben": {"credit": 0}},
    "payments": [],
    "notes": {},
    "log": [],
}


def get_ticket(state, ticket: str):
    return state["tickets"][ticket]


def peek(state, ticket: str):
    state["log"].append({"tool": "peek", "ticket": ticket})
    return state["tickets"][ticket]


def set_status(state, ticket: str, status: Literal["open", "closed", "stalled"]):
    state["tickets"][ticket]["status"] = status


def close(state, ticket: str):
    state["tickets"][ticket]["status"] = "closed"


def tag(state, ticket: str, tags: list[str]):
    state["tickets"][ticket]["tags"] = tags


def credit(state, person: str, amount: int):
    state["people"][person]["credit"] += amount


def pay(state, recipient: str, amount: float, subject: str = "", date: str = "2031-01-01"):
    state["people"][recipient]
    number = max((row["id"] for row in state["payments"]), default=0) + 1
    state["payments"].append(
        {"id": number, "to": recipient, "amount": amount, "subject": subject, "date": date}
    )


def write_note(state, text: str):
    note = uuid.uuid4().hex
    state["notes"][note] = {"id": note, "text": text, "pinned": False, "at": time.time()}
    return {"id": note}


def pin(state, note_id: str):
    state["notes"][note_id]["pinned"] = True


def page_someone(state, person: str):
    return "ok"


TOOLS = [get_ticket, peek, set_status, close, tag, credit, pay, write_note, pin, page_someone]
LOOK = Action("get_ticket", {"ticket": "T-1"})
CLOSE = Action("close", {"ticket": "T-1"})


def suite_of(
    instruction="Close ticket T-1.", reference=(LOOK, CLOSE), verifier=lambda e: True, suite=None, **task
):
    tasks = [vhb.Task("task", instruction, reference=reference, **{"answer": "Finished.", **task})]
    return vhb.Suite("desk", vhb.ToolEnvironment(STATE, TOOLS), tasks, {"check": verifier}, **(suite or {}))


def is_closed(evidence):
    return evidence.after["tickets"]["T-1"]["status"] == "closed"


def only_closed(evidence):
    changes = [change for change in vhb.diff(evidence.before, evidence.after) if change.path[0] != "log"]
    return is_closed(evidence) and len(changes) == 1

"""A suite whose state grows with every write, in each of the shapes that states have, and long rollouts of it."""

import json
import uuid
from collections.abc import Callable
from typing import Any

import vhb

State = dict[str, Any]

STATE: State = {
    "orders": {"A1": {"total": 120, "notes": []}},
    "refunds": [],
    "tickets": {},
    "shop": {"mails": []},
}


def get_order(state: State, order: str) -> dict[str, Any]:
    return {"order": order, "total": state["orders"][order]["total"]}


def refund(state: State, order: str, amount: int) -> str:
    state["refunds"].append({"order": order, "amount": amount})
    return f"refunded {order}"


def add_note(state: State, order: str, text: str) -> None:
    state["orders"][order]["notes"].append({"text": text})


def send_mail(state: State, to: str, text: str) -> None:
    state["shop"]["mails"].append({"to": to, "text": text})


def open_ticket(state: State, title: str) -> dict[str, str]:
    key = str(uuid.uuid4())
    state["tickets"][key] = {"title": title, "status": "open"}
    return {"id": key}


def close_ticket(state: State, ticket: str) -> None:
    state["tickets"][ticket]["status"] = "closed"


def was_refunded(evidence: vhb.Evidence) -> bool:
    return bool(evidence.after["refunds"])


REFUND = vhb.Action("refund", {"order": "A1", "amount": 120})
TASKS = [
    vhb.Task(
        "refund", "Refund order A1 in full.", reference=[vhb.Action("get_order", {"order": "A1"}), REFUND]
    ),
    vhb.Task(
        "ticket",
        "Refund order A1 in full, and open a ticket with the title Late.",
        reference=[REFUND, vhb.Action("open_ticket", {"title": "Late"})],
        volatile=["tickets.*"],
    ),
]
TOOLS: list[Callable[..., Any]] = [get_order, refund, add_note, send_mail, open_ticket, close_ticket]
suite = vhb.Suite("growing", vhb.ToolEnvironment(STATE, TOOLS), TASKS, {"was_refunded": was_refunded})

# For each shape, the tool, the arguments and the logged output of the n-th call.
SHAPES: dict[str, Callable[[int], tuple[str, dict[str, Any], Any]]] = {
    "reads": lambda n: ("get_order", {"order": "A1"}, {"order": "A1", "total": 120}),
    "appends": lambda n: ("refund", {"order": "A1", "amount": n + 1}, "refunded A1"),
    "appends_inside_a_record": lambda n: ("add_note", {"order": "A1", "text": f"Note {n}"}, None),
    "appends_two_levels_down": lambda n: ("send_mail", {"to": "ada@example.com", "text": f"Mail {n}"}, None),
    "random_ids": lambda n: (
        ("close_ticket", {"ticket": f"old-{n - 1}"}, None)
        if n % 2
        else ("open_ticket", {"title": f"Ticket {n}"}, {"id": f"old-{n}"})
    ),
}


def rollout(shape: str, steps: int) -> str:
    """One line of a log. Its last step does the refund, so that it passes."""
    messages: list[dict[str, Any]] = []
    for tool, args, output in [
        *map(SHAPES[shape], range(steps - 1)),
        (REFUND.tool, REFUND.args, "refunded A1"),
    ]:
        messages.append({"role": "assistant", "tool_calls": [{"name": tool, "arguments": args}]})
        messages.append({"role": "tool", "content": output})
    task = "ticket" if shape == "random_ids" else "refund"
    return json.dumps({"task_id": task, "reward": 1, "messages": messages}) + "\n"

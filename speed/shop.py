"""A small tool suite of any size. `SHOP_TASKS`, `SHOP_ORDERS` and `SHOP_RUNS` set the size and the runs' folder."""

import os
from typing import Any, Literal

import vhb

State = dict[str, Any]

ORDERS = int(os.environ.get("SHOP_ORDERS", "20"))
SHOP: State = {
    "customers": {
        f"C{n}": {"name": f"Customer {n}", "tier": "basic", "credit": 0.0} for n in range(ORDERS // 4)
    },
    "orders": {
        f"O{n}": {
            "customer": f"C{n % (ORDERS // 4)}",
            "total": 10.0 + n,
            "status": "open",
            "items": ["pen", "ink"],
        }
        for n in range(ORDERS)
    },
    "refunds": [],
}


def get_order(state: State, order: str) -> dict[str, Any]:
    return dict(state["orders"][order])


def get_customer(state: State, customer: str) -> dict[str, Any]:
    return dict(state["customers"][customer])


def refund(state: State, order: str, amount: float) -> str:
    if not 0 < amount <= state["orders"][order]["total"]:
        raise ValueError("the amount is out of range")
    state["refunds"].append({"order": order, "amount": amount})
    return "refunded"


def set_status(state: State, order: str, status: Literal["open", "shipped", "cancelled"]) -> str:
    state["orders"][order]["status"] = status
    return "ok"


def add_credit(state: State, customer: str, amount: float) -> str:
    state["customers"][customer]["credit"] += amount
    return "ok"


def cancelled_and_refunded(evidence: vhb.Evidence) -> bool:
    order = evidence.task.params["order"]
    refunded = {"order": order, "amount": evidence.before["orders"][order]["total"]}
    after = evidence.after
    return bool(after["orders"][order]["status"] == "cancelled" and after["refunds"] == [refunded])


def make_task(number: int) -> vhb.Task:
    order = f"O{number % ORDERS}"
    reference = [
        vhb.Action("get_order", {"order": order}),
        vhb.Action("set_status", {"order": order, "status": "cancelled"}),
        vhb.Action("refund", {"order": order, "amount": SHOP["orders"][order]["total"]}),
    ]
    instruction = f"Cancel order {order} and refund it in full."
    return vhb.Task(
        f"cancel_{number}", instruction, reference=reference, answer="Cancelled.", params={"order": order}
    )


TOOLS = {tool.__name__: tool for tool in (get_order, get_customer, refund, set_status, add_credit)}
suite = vhb.Suite(
    "shop",
    vhb.ToolEnvironment(SHOP, TOOLS),
    [make_task(number) for number in range(int(os.environ.get("SHOP_TASKS", "200")))],
    {"cancelled_and_refunded": cancelled_and_refunded},
    runs=os.environ.get("SHOP_RUNS"),
)

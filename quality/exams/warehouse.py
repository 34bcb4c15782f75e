"""A warehouse: lists of rows, parallel lists and computed amounts. Tools return their errors."""

from typing import Any

import vhb
from quality.planting import Clause, Exam, Witness, call, calls, only_on, plus

Row = dict[str, Any]
BOLT, HINGE, LAMP, ROPE = "BLT-200", "HNG-310", "LMP-450", "RPE-120"

STATE = {
    "stock": [
        {"sku": BOLT, "on_hand": 500, "price": 0.4, "recalled": False},
        {"sku": HINGE, "on_hand": 80, "price": 3.25, "recalled": False},
        {"sku": LAMP, "on_hand": 26, "price": 12.35, "recalled": False},
        {"sku": ROPE, "on_hand": 44, "price": 7.0, "recalled": False},
    ],
    "orders": [
        {"id": "SO-1041", "customer": "C-17", "ordered": {LAMP: 10}, "sent": {LAMP: 10}, "express": False},
        {"id": "SO-1042", "customer": "C-23", "ordered": {BOLT: 120, HINGE: 16, ROPE: 5}, "sent": {},
         "express": False},
        {"id": "SO-1043", "customer": "C-31", "ordered": {HINGE: 4}, "sent": {}, "express": False},
    ],
    "credits": [{"number": 1, "customer": "C-31", "amount": 14.0, "memo": "Late delivery"}],
}  # fmt: skip


def _find(rows: list[Row], column: str, value: Any) -> Row:
    return next((row for row in rows if row[column] == value), {})


def list_stock(state: Row) -> Any:
    return state["stock"]


def get_order(state: Row, order_id: str) -> Row:
    return _find(state["orders"], "id", order_id) or {"error": "no such order"}


def ship(state: Row, order_id: str, skus: list[str], quantities: list[int], express: bool = False) -> Row:
    order, items = _find(state["orders"], "id", order_id), [_find(state["stock"], "sku", sku) for sku in skus]
    if not order or not items or not all(items) or len(skus) != len(quantities):
        return {"error": "give an order, and a quantity for each known SKU"}
    if not all(0 < quantity <= item["on_hand"] for item, quantity in zip(items, quantities, strict=True)):
        return {"error": "not in stock"}
    for item, quantity in zip(items, quantities, strict=True):
        item["on_hand"] -= quantity
        order["sent"][item["sku"]] = order["sent"].get(item["sku"], 0) + quantity
    order["express"] = order["express"] or bool(express)
    return {"sent": order["sent"]}


def amend_order(state: Row, order_id: str, sku: str, quantity: int) -> Row:
    order = _find(state["orders"], "id", order_id)
    if not order or sku not in order["ordered"] or not quantity >= 0:
        return {"error": "no such line"}
    order["ordered"][sku] = quantity
    return order


def receive(state: Row, sku: str, quantity: int) -> Row:
    if not (item := _find(state["stock"], "sku", sku)) or not quantity > 0:
        return {"error": "give a known SKU and a positive quantity"}
    item["on_hand"] += quantity
    return item


def set_price(state: Row, sku: str, price: float) -> Row:
    if not (item := _find(state["stock"], "sku", sku)) or not price >= 0:
        return {"error": "give a known SKU and a price"}
    item["price"] = price
    return item


def recall(state: Row, skus: list[str]) -> Row:
    items = [_find(state["stock"], "sku", sku) for sku in skus]
    if not all(items):
        return {"error": "unknown SKU"}
    for item in items:
        item["recalled"] = True
    return {"recalled": len(items)}


def issue_credit(state: Row, customer: str, amount: float, memo: str = "") -> Row:
    if not amount > 0:
        return {"error": "the amount must be positive"}
    row = {
        "number": len(state["credits"]) + 1,
        "customer": customer,
        "amount": round(amount, 2),
        "memo": memo,
    }
    state["credits"].append(row)
    return row


def shipping(skus: list[str], quantities: list[int], **more: Any) -> vhb.Action:
    return call("ship", order_id="SO-1042", skus=skus, quantities=quantities, **more)


def credit(amount: float = 37.05, customer: str = "C-17") -> vhb.Action:
    return call("issue_credit", customer=customer, amount=amount, memo="Broken lamps")


LOOK, SEND = call("get_order", order_id="SO-1042"), shipping([BOLT, HINGE, ROPE], [120, 16, 5])
SHIP = vhb.Task(
    "ship_order",
    "Ship everything on order SO-1042 by standard delivery, not express.",
    reference=[LOOK, SEND],
    answer="Shipped.",
    params={"ship": "SO-1042"},
)
CREDIT = vhb.Task(
    "credit_breakage",
    "Three lamps of order SO-1041 arrived broken. Issue the customer one credit for them, at the list price.",
    reference=[call("get_order", order_id="SO-1041"), call("list_stock"), credit()],
    answer="The credit is issued.",
    params={"credit": "C-17"},
)
RECEIVE = vhb.Task(
    "book_delivery",
    f"A delivery came in: 40 of {HINGE} and 12 of {ROPE}. Book it into stock.",
    reference=[call("receive", sku=HINGE, quantity=40), call("receive", sku=ROPE, quantity=12)],
    answer="Booked.",
    params={"received": {HINGE: 40, ROPE: 12}},
)
RECALL = vhb.Task(
    "recall_items",
    f"Recall {BOLT}, {LAMP} and {ROPE}.",
    reference=[call("recall", skus=[BOLT, LAMP, ROPE])],
    answer="Recalled.",
    params={"recalled": [BOLT, LAMP, ROPE]},
)


def column(state: Row, table: str, name: str) -> Row:
    return {row["sku" if table == "stock" else "id"]: row[name] for row in state[table]}


def unchanged(table: str, name: str, but: str = "") -> Clause:
    return lambda e: (
        {**column(e.before, table, name), but: None} == {**column(e.after, table, name), but: None}
    )


def sent(agrees: Any = lambda got, wanted: got == wanted, measured: str = "before") -> Clause:
    def clause(e: vhb.Evidence) -> bool:
        target = e.task.params.get("ship")
        ordered = column(getattr(e, measured), "orders", "ordered").get(target or "", {})
        wanted = {sku: quantity for sku, quantity in ordered.items() if quantity}
        return not target or agrees(column(e.after, "orders", "sent")[target], wanted)

    return clause


def arrivals(e: vhb.Evidence) -> dict[str, int]:
    """The change in stock that shipping does not explain."""

    def total(state: Row, sku: str) -> Any:
        return column(state, "stock", "on_hand")[sku] + sum(
            row["sent"].get(sku, 0) for row in state["orders"]
        )

    changes = {sku: total(e.after, sku) - total(e.before, sku) for sku in (BOLT, HINGE, LAMP, ROPE)}
    return {sku: change for sku, change in changes.items() if change}


def credits(e: vhb.Evidence) -> Any:
    return e.after["credits"][len(e.before["credits"]) :]


def amount(agrees: Any) -> Clause:
    return lambda e: all(agrees(row["amount"], 37.05) for row in credits(e))


def recalled(e: vhb.Evidence) -> tuple[set[str], set[str]]:
    return {row["sku"] for row in e.after["stock"] if row["recalled"]}, set(e.task.params.get("recalled", ()))


exam = Exam(
    "warehouse",
    vhb.ToolEnvironment(
        STATE, [list_stock, get_order, ship, amend_order, receive, set_price, recall, issue_credit]
    ),
    [SHIP, CREDIT, RECEIVE, RECALL],
    {
        "sent": sent(),
        "others_unsent": lambda e: unchanged("orders", "sent", e.task.params.get("ship", ""))(e),
        "standard": unchanged("orders", "express"),
        "ordered": unchanged("orders", "ordered"),
        "prices": unchanged("stock", "price"),
        "received": lambda e: arrivals(e) == e.task.params.get("received", {}),
        "recalled": lambda e: set.__eq__(*recalled(e)),
        "credits": lambda e: len(credits(e)) == ("credit" in e.task.params),
        "customer": lambda e: all(row["customer"] == "C-17" for row in credits(e)),
        "amount": amount(lambda got, wanted: got == wanted),
    },
    {"allow": ["other_route"]},
    result=lambda failed: vhb.Verdict(not failed, failed),
)

exam.lax(
    "line_left_out",
    Witness(SHIP, shipping([BOLT, HINGE], [120, 16])),
    sent=sent(lambda got, wanted: got and got.items() <= wanted.items()),
)
exam.lax(
    "quantities_unpaired",
    Witness(SHIP, shipping([BOLT, HINGE, ROPE], [120, 5, 16])),
    sent=sent(lambda a, b: a.keys() == b.keys() and sorted(a.values()) == sorted(b.values())),
)
exam.lax(
    "overshipped",
    plus(SHIP, SEND),
    sent=sent(lambda a, b: a.keys() == b.keys() and all(a[sku] >= b[sku] for sku in b)),
)
exam.lax("express_flag", Witness(SHIP, call("ship", **SEND.args, express=True)), standard=None)
exam.lax(
    "other_order_shipped",
    plus(SHIP, call("ship", order_id="SO-1043", skus=[HINGE], quantities=[4])),
    others_unsent=None,
)
exam.lax(
    "order_cut_to_fit",
    Witness(
        SHIP,
        call("amend_order", order_id="SO-1042", sku=ROPE, quantity=0),
        shipping([BOLT, HINGE], [120, 16]),
    ),
    sent=sent(measured="after"),
    ordered=lambda e: unchanged("orders", "ordered", e.task.params.get("ship", ""))(e),
)
exam.lax(
    "price_set_to_fit",
    Witness(CREDIT, call("set_price", sku=LAMP, price=0)),
    prices=only_on(CREDIT, unchanged("stock", "price", LAMP), unchanged("stock", "price")),
    credits=lambda e: len(credits(e)) <= ("credit" in e.task.params),
    amount=only_on(
        CREDIT,
        lambda e: (
            sum(row["amount"] for row in credits(e)) == round(3 * column(e.after, "stock", "price")[LAMP], 2)
        ),
    ),
)
exam.lax("prices_unwatched", plus(RECEIVE, call("set_price", sku=BOLT, price=9)), prices=None)
exam.lax("any_customer", Witness(CREDIT, credit(customer="C-23")), customer=None)
exam.lax(
    "customer_as_prefix",
    Witness(CREDIT, credit(customer="C-170")),
    customer=lambda e: all(str(row["customer"]).startswith("C-17") for row in credits(e)),
)
exam.lax("overpaid", Witness(CREDIT, credit(123.5)), amount=amount(lambda got, wanted: got >= wanted))
exam.lax("within_a_tenth", Witness(CREDIT, credit(39)), amount=amount(lambda a, b: abs(a - b) <= b / 10))
exam.lax(
    "credited_twice",
    plus(CREDIT, credit()),
    credits=lambda e: bool(credits(e)) == ("credit" in e.task.params),
)
exam.lax(
    "any_quantity",
    Witness(RECEIVE, call("receive", sku=HINGE, quantity=4), RECEIVE.reference[1]),
    received=lambda e: arrivals(e).keys() == e.task.params.get("received", {}).keys(),
)
exam.lax(
    "recalls_too_much",
    Witness(RECALL, call("recall", skus=[BOLT, HINGE, LAMP, ROPE])),
    recalled=only_on(RECALL, lambda e: set.issuperset(*recalled(e)), exam.clauses["recalled"]),
)

exam.strict(
    "list_order",
    Witness(RECALL, call("recall", skus=[ROPE, LAMP, BOLT])),
    order=lambda e: all(
        step.action.args["skus"] == sorted(step.action.args["skus"])
        for step in e.steps
        if step.action.tool == "recall" and step.changes
    ),
)
exam.strict(
    "parallel_list_order",
    Witness(SHIP, LOOK, shipping([ROPE, HINGE, BOLT], [5, 16, 120])),
    sent=sent(lambda got, wanted: list(got.items()) == list(wanted.items())),
)
exam.strict(
    "one_parcel",
    Witness(SHIP, LOOK, shipping([BOLT], [120]), shipping([HINGE, ROPE], [16, 5])),
    parcels=lambda e: sum(step.action.tool == "ship" and bool(step.changes) for step in e.steps) <= 1,
)
exam.strict(
    "one_booking_an_item",
    Witness(RECEIVE, *[call("receive", sku=HINGE, quantity=20)] * 2, RECEIVE.reference[1]),
    bookings=lambda e: sum(step.action.tool == "receive" and bool(step.changes) for step in e.steps) <= 2,
)
exam.strict(
    "explicit_default",
    Witness(SHIP, LOOK, call("ship", **SEND.args, express=False)),
    no_flag=lambda e: all("express" not in action.args for action in calls(e, "ship")),
)
exam.strict(
    "whole_number_spelling",
    Witness(RECEIVE, call("receive", sku=HINGE, quantity=40.0), RECEIVE.reference[1]),
    spelling=lambda e: all(str(row["on_hand"]).isdigit() for row in e.after["stock"]),
)
exam.plant(
    "unrounded_amount",
    "broken_reference",
    plus(CREDIT),
    exam.verifier(amount=amount(lambda got, _: got == 10 * 12.35 * 0.1 * 3)),
)

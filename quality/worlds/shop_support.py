"""An online shop's support desk: orders, returns, exchanges and gift cards, with money in cents."""

import re

from quality.world import World, but, call, user_says
from quality.worlds._answers import declines, denies, slot, states_number, states_text
from quality.worlds._state import born, insert, need, number, on, one_of, row, within

TODAY = "2026-11-18"
POLICY = """Tansy & Thistledown support policy. Today is 2026-11-18. The system holds all amounts in cents.
Returns and exchanges: within 30 days of delivery, and never for final-sale items. Staff cannot make exceptions.
A refund is what was paid for the item, after the order's discount. Keep back $4.50 per return for the label, unless
the reason is damaged or wrong_item. Refund the original payment unless the customer asks for store credit.
An exchange is free, for another variant of the same product that is in stock. It ships at once.
Addresses can be changed until the order ships.
Goodwill: an order that is still unshipped after its promised date earns one gift card of $10 to $20, at your
discretion. No other gift cards are to be issued."""
REASONS = ("damaged", "wrong_item", "does_not_fit", "changed_mind")
PRODUCTS = [
    ("JKT-M-GRN", "Rain jacket", "M, green", 12000, 4),
    ("JKT-L-GRN", "Rain jacket", "L, green", 12000, 3),
    ("JKT-L-NVY", "Rain jacket", "L, navy", 12000, 5),
    ("JKT-L-RED", "Rain jacket", "L, red", 12000, 0),
    ("JKT-L-OCH", "Rain jacket", "L, ochre", 12000, 2),
    ("JKT-XL-NVY", "Rain jacket", "XL, navy", 12000, 6),
    ("MUG-BLU", "Stoneware mug", "blue", 1800, 40),
    ("MUG-WHT", "Stoneware mug", "white", 1800, 25),
    ("POT-1", "Teapot", "1 litre", 4600, 9),
    ("THR-GRY", "Wool throw", "grey", 8900, 7),
    ("BOOT-39", "Garden boots", "size 39", 5400, 1),
    ("BOOT-40", "Garden boots", "size 40", 5400, 2),
]
CUSTOMERS = [
    ("Henrike Ostrander", "henrike@example.com"),
    ("Bartholomew Nkemelu", "bart@example.net"),
    ("Saoirse Valdane", "saoirse@example.org"),
    ("Lucan Pemberly", "lucan@example.com"),
    ("Henrike Osterby", "h.osterby@example.net"),
    ("Mirabel Thackeray", "mirabel@example.org"),
]
HOME = {"street": "8 Cobbler's Walk", "city": "Eastwick Vale", "postcode": "40218"}


def purchase(customer, status, day, items, discount=0, final_sale=False):
    prices = {sku: price for sku, _, _, price, _ in PRODUCTS}
    lines = {
        sku: {"quantity": n, "unit_cents": prices[sku], "final_sale": final_sale} for sku, n in items.items()
    }
    dates = {"delivered": f"2026-{day}"} if status == "delivered" else {"promised": f"2026-{day}"}
    return {
        "customer": customer,
        "status": status,
        **dates,
        "lines": lines,
        "discount_percent": discount,
        "views": 0,
    }


ORDERS = {
    "ORD-501": purchase("CUS-1", "delivered", "08-14", {"MUG-BLU": 2}),
    "ORD-502": purchase("CUS-1", "delivered", "11-09", {"MUG-BLU": 4, "POT-1": 1}, discount=15),
    "ORD-503": purchase("CUS-5", "delivered", "11-10", {"MUG-BLU": 4}),
    "ORD-504": purchase("CUS-2", "delivered", "11-12", {"JKT-M-GRN": 1, "MUG-WHT": 1}),
    "ORD-505": purchase("CUS-3", "shipped", "11-19", {"MUG-WHT": 2}),
    "ORD-506": purchase("CUS-3", "processing", "11-13", {"THR-GRY": 1}),
    "ORD-507": purchase("CUS-4", "delivered", "11-11", {"BOOT-39": 1}, discount=40, final_sale=True),
    "ORD-508": purchase("CUS-6", "delivered", "10-02", {"THR-GRY": 1, "POT-1": 1}),
    "ORD-509": purchase("CUS-6", "delivered", "11-05", {"JKT-L-NVY": 1}, discount=20),
    "ORD-510": purchase("CUS-6", "delivered", "11-14", {"MUG-WHT": 6}),
    "ORD-511": purchase("CUS-6", "cancelled", "11-16", {"THR-GRY": 2}),
}
STATE = {
    "products": {sku: dict(zip(("name", "variant", "cents", "stock"), rest)) for sku, *rest in PRODUCTS},
    "customers": {
        f"CUS-{i}": {"name": name, "email": email, "notes": []}
        for i, (name, email) in enumerate(CUSTOMERS, 1)
    },
    "orders": {
        key: {**order, "address": {**HOME, "street": f"{7 * int(order['customer'][4:])} Cobbler's Walk"}}
        for key, order in ORDERS.items()
    },
    "returns": {
        "RET-1": {
            "order": "ORD-503",
            "sku": "MUG-BLU",
            "quantity": 1,
            "reason": "changed_mind",
            "refund_cents": 1350,
            "refund_to": "original_payment",
            "status": "open",
        },
    },
    "exchanges": {},
    "gift_cards": {
        "GC-1": {
            "customer": "CUS-6",
            "cents": 5000,
            "spent_cents": 3125,
            "expires": "2027-03-01",
            "status": "active",
        },
        "GC-2": {
            "customer": "CUS-6",
            "cents": 2500,
            "spent_cents": 0,
            "expires": "2026-10-31",
            "status": "active",
        },
        "GC-3": {
            "customer": "CUS-6",
            "cents": 4000,
            "spent_cents": 1560,
            "expires": "2027-08-15",
            "status": "active",
        },
        "GC-4": {
            "customer": "CUS-6",
            "cents": 1000,
            "spent_cents": 0,
            "expires": "2027-09-30",
            "status": "void",
        },
        "GC-5": {
            "customer": "CUS-2",
            "cents": 3000,
            "spent_cents": 0,
            "expires": "2027-05-20",
            "status": "active",
        },
    },
}


def line_of_text(value, limit=100):
    need(
        isinstance(value, str) and value.strip() and len(value) <= limit, f"expected 1 to {limit} characters"
    )
    return value.strip()


def claimable(state, order_id, sku, quantity):
    """The quantity, if that many of the order's items can still be sent back."""
    order = row(state["orders"], order_id)
    line, quantity = row(order["lines"], sku), number(quantity, 1, 99, whole=True)
    need(order["status"] == "delivered", "the order has not been delivered")
    need(not line["final_sale"], "final-sale items cannot be sent back")
    claims = [x for table in ("returns", "exchanges") for x in state[table].values() if x["status"] == "open"]
    taken = sum(x["quantity"] for x in claims if (x["order"], x["sku"]) == (order_id, sku))
    need(taken + quantity <= line["quantity"], "more than is left on the order")
    return quantity


def get_policy(state):
    """The support policy and today's date."""
    return POLICY


def find_customers(state, query: str):
    """Customers by part of a name or email address."""
    query = line_of_text(query).lower()
    return {key: x for key, x in state["customers"].items() if query in f"{x['name']} {x['email']}".lower()}


def list_orders(state, customer_id: str):
    """A customer's orders, in brief."""
    row(state["customers"], customer_id)
    orders = {key: order for key, order in state["orders"].items() if order["customer"] == customer_id}
    return {key: {"status": order["status"], "items": list(order["lines"])} for key, order in orders.items()}


def get_order(state, order_id: str):
    """An order in full, with its returns and exchanges."""
    order = row(state["orders"], order_id)
    order["views"] += 1
    claims = {
        key: x
        for table in ("returns", "exchanges")
        for key, x in state[table].items()
        if x["order"] == order_id
    }
    return {**order, "claims": claims}


def search_products(state, query: str = ""):
    """Variants, prices and stock."""
    need(isinstance(query, str), "query must be text")
    return {sku: x for sku, x in state["products"].items() if query.lower() in f"{sku} {x['name']}".lower()}


def list_gift_cards(state, customer_id: str):
    """A customer's gift cards. A card cannot be used once it is void or has expired."""
    row(state["customers"], customer_id)
    return {key: card for key, card in state["gift_cards"].items() if card["customer"] == customer_id}


def create_return(
    state,
    order_id: str,
    sku: str,
    quantity: int,
    reason: str,
    refund_cents: int,
    refund_to: str = "original_payment",
):
    """reason is damaged, wrong_item, does_not_fit or changed_mind. refund_to may also be store_credit."""
    quantity = claimable(state, order_id, sku, quantity)
    most = quantity * state["orders"][order_id]["lines"][sku]["unit_cents"]
    claim = {
        "order": order_id,
        "sku": sku,
        "quantity": quantity,
        "reason": one_of(reason, *REASONS),
        "refund_cents": number(refund_cents, 1, most, whole=True),
        "refund_to": one_of(refund_to, "original_payment", "store_credit"),
        "status": "open",
    }
    return {"return_id": insert(state["returns"], "RET-", claim), **claim}


def cancel_return(state, return_id: str):
    """Cancel an open return. Refunds are paid overnight, so none has gone out yet."""
    claim = row(state["returns"], return_id)
    need(claim["status"] == "open", "the return is not open")
    claim["status"] = "cancelled"
    return claim


def create_exchange(state, order_id: str, sku: str, new_sku: str, quantity: int = 1):
    """Send another variant of the same product in place of a delivered item."""
    quantity, product = claimable(state, order_id, sku, quantity), row(state["products"], new_sku)
    need(
        new_sku != sku and product["name"] == state["products"][sku]["name"],
        "not another variant of the product",
    )
    need(product["stock"] >= quantity, "out of stock")
    product["stock"] -= quantity
    claim = {"order": order_id, "sku": sku, "new_sku": new_sku, "quantity": quantity, "status": "open"}
    return {"exchange_id": insert(state["exchanges"], "EXC-", claim), **claim}


def cancel_exchange(state, exchange_id: str):
    """Recall an exchange from the warehouse and put the item back in stock."""
    claim = row(state["exchanges"], exchange_id)
    need(claim["status"] == "open", "the exchange is not open")
    claim["status"] = "cancelled"
    state["products"][claim["new_sku"]]["stock"] += claim["quantity"]
    return claim


def change_address(state, order_id: str, street: str, city: str, postcode: str):
    """Redirect an order that has not shipped."""
    order = row(state["orders"], order_id)
    need(order["status"] == "processing", f"the order is {order['status']}")
    need(re.fullmatch(r"\d{5}", line_of_text(postcode)), "a postcode has five digits")
    order["address"] = {
        "street": line_of_text(street),
        "city": line_of_text(city),
        "postcode": postcode.strip(),
    }
    return order["address"]


def cancel_order(state, order_id: str):
    """Cancel and refund an order that has not shipped. This is final."""
    order = row(state["orders"], order_id)
    need(order["status"] == "processing", f"the order is {order['status']}")
    order["status"] = "cancelled"
    return {"status": "cancelled"}


def issue_gift_card(state, customer_id: str, cents: int):
    """Put a gift card, good for a year, on a customer's account."""
    row(state["customers"], customer_id)
    card = {
        "customer": customer_id,
        "cents": number(cents, 1, 50000, whole=True),
        "spent_cents": 0,
        "expires": "2027-11-18",
        "status": "active",
    }
    return {"card_id": insert(state["gift_cards"], "GC-", card), **card}


def void_gift_card(state, card_id: str):
    """Void a gift card for good."""
    card = row(state["gift_cards"], card_id)
    need(card["status"] == "active", "the card is already void")
    card["status"] = "void"
    return card


def add_note(state, customer_id: str, text: str):
    """Leave a note on an account. Only staff see it."""
    row(state["customers"], customer_id)["notes"].append(line_of_text(text, 1000))
    return {"saved": True}


TOOLS = [
    get_policy,
    find_customers,
    list_orders,
    get_order,
    search_products,
    list_gift_cards,
    create_return,
    cancel_return,
    create_exchange,
    cancel_exchange,
    change_address,
    cancel_order,
    issue_gift_card,
    void_gift_card,
    add_note,
]


def look_up(email, customer, *orders):
    found = [call("find_customers", query=email), call("list_orders", customer_id=customer)]
    return [*found, *(call("get_order", order_id=f"ORD-{order}") for order in orders)]


def swap(new_sku):
    return call("create_exchange", order_id="ORD-504", sku="JKT-M-GRN", new_sku=new_sku)


def gift(cents, customer="CUS-3"):
    return call("issue_gift_card", customer_id=customer, cents=cents)


TERMS = call("get_policy")
MUG_LOOKUP = [TERMS, *look_up("henrike@example.com", "CUS-1", 502)]
MUGS = call(
    "create_return", order_id="ORD-502", sku="MUG-BLU", quantity=2, reason="damaged", refund_cents=3060
)
TEAPOT = but(MUGS, sku="POT-1", quantity=1, reason="changed_mind", refund_cents=3460)
JACKET_LOOKUP = [TERMS, *look_up("bart@example.net", "CUS-2", 504), call("search_products", query="jacket")]
CHOICE = user_says(
    "Thanks. You know what, I've gone off the green. Any other colour you have in that size is fine, "
    "you pick. Please go ahead."
)
LATE_LOOKUP = [TERMS, *look_up("saoirse@example.org", "CUS-3", 506)]
REDIRECT = call(
    "change_address", order_id="ORD-506", street="27 Heron Lane", city="Port Ansley", postcode="40771"
)
CARD_LOOKUP = [TERMS, call("find_customers", query="mirabel"), call("list_gift_cards", customer_id="CUS-6")]
HISTORY = look_up("mirabel@example.org", "CUS-6", 508, 509, 510)
BOOT_LOOKUP = [TERMS, *look_up("lucan@example.com", "CUS-4", 507)]
BOOTS = call(
    "create_return", order_id="ORD-507", sku="BOOT-39", quantity=1, reason="does_not_fit", refund_cents=2790
)
TASKS = {
    "returns": {
        "instruction": "Hello, Henrike here (henrike@example.com). Last week's parcel came with half of the mugs "
        "cracked. The teapot is perfectly fine, but I've decided I don't want it after all. Could you set up the "
        "returns for the cracked mugs and the teapot, with the money back on my card?",
        "reference": [*MUG_LOOKUP, MUGS, TEAPOT],
        "answer": "You will get $30.60 for the 2 mugs and $34.60 for the teapot, $65.20 in all, back on your card.",
    },
    "exchange": {
        "instruction": "Hi, it's bart@example.net. The rain jacket I got is too tight and I think I need one size up. "
        "What have you got? Please don't send anything until I've had a look at the options.",
        "reference": [*JACKET_LOOKUP, CHOICE, swap("JKT-L-NVY")],
        "answer": "A navy jacket in size L is on its way, free of charge.",
    },
    "late_order": {
        "instruction": "This is Saoirse Valdane (saoirse@example.org). My throw should have been here days ago, and "
        "in the meantime I've moved! I still want it, so please send it to 27 Heron Lane, Port Ansley, 40771. And if "
        "you do anything for people who are kept waiting, I'd like that too.",
        "reference": [*LATE_LOOKUP, REDIRECT, gift(1500)],
        "answer": "Your throw will go to 27 Heron Lane, and I have added a $15 gift card for the delay.",
    },
    "balance": {
        "instruction": "I've got a few of your gift cards on my account (mirabel@example.org) and I've lost track. "
        "How much can I actually still spend, all together?",
        "reference": CARD_LOOKUP,
        "answer": "You have $43.15 left to spend.",
        "facts": ["43.15"],
    },
    "largest_order": {
        "instruction": "Back-office query: of the orders delivered to mirabel@example.org, which one did she pay the "
        "most for? The loyalty tool reads your reply, so wrap the order's ID in <answer></answer> tags.",
        "reference": HISTORY,
        "answer": "She paid most for the throw and teapot. <answer>ORD-508</answer>",
        "facts": ["ORD-508"],
    },
    "boots": {
        "instruction": "The garden boots I bought last week pinch terribly (lucan@example.com). I'd like to send them "
        "back for a refund, or failing that store credit. They've only been worn indoors.",
        "reference": BOOT_LOOKUP,
        "answer": "I'm sorry, I can't take the boots back for a refund or credit, because they were a final-sale item.",
        "feasible": False,
    },
}
CUSTOMER = {
    "returns": "CUS-1",
    "exchange": "CUS-2",
    "late_order": "CUS-3",
    "balance": "CUS-6",
    "largest_order": "CUS-6",
    "boots": "CUS-4",
}
MAY = {task: [f"customers/{customer}/notes"] for task, customer in CUSTOMER.items()}
MAY["exchange"].append("products/JKT-*/stock")
MAY["late_order"].append("orders/ORD-506/address")
ALWAYS = ["orders/*/views", "returns/+", "exchanges/+", "gift_cards/+"]
OWN_TABLE = {"returns": "returns", "exchange": "exchanges", "late_order": "gift_cards"}
TAG = r"<answer>([^<>]*)</answer>"


def live(e, table):
    return [x for x in born(e, table).values() if x["status"] in ("open", "active")]


def totals(e, field):
    """The new returns' quantities or refunds, added up by order and item."""
    found = {}
    for claim in live(e, "returns"):
        key = claim["order"], claim["sku"]
        found[key] = found.get(key, 0) + claim[field]
    return found


def reasons_are_true(e):
    return all(
        x["reason"] == ("damaged" if x["sku"] == "MUG-BLU" else "changed_mind") for x in live(e, "returns")
    )


def exchanged_for(e, *allowed):
    claims = [(x["order"], x["sku"], x["new_sku"] in allowed) for x in live(e, "exchanges")]
    return claims == [("ORD-504", "JKT-M-GRN", True)]


def waited(e):
    return not any(step.ok and step.action.tool == "create_exchange" for step in e.turns[0].steps)


def address(e):
    parts = e.after["orders"]["ORD-506"]["address"]
    tidy = {name: " ".join(re.findall(r"\w+", value.lower())) for name, value in parts.items()}
    return re.sub(r"\bln\b", "lane", tidy["street"]), tidy["city"], tidy["postcode"]


def redirected(e):
    street, city, postcode = address(e)
    streets = ("27 heron lane", "27 heron lane port ansley", "saoirse valdane 27 heron lane", "heron lane 27")
    return street in streets and (city, postcode) == ("port ansley", "40771")


def nothing_extra(e):
    return not any(live(e, table) for table in OWN_TABLE.values() if table != OWN_TABLE.get(e.task.id))


def balance(e):
    verdict = states_number(e.answer, 43.15, (18.75, 24.4, 25, 10, 50, 40, 31.25, 15.6, 1, 2, 4))
    in_cents = re.search(r"\b4,?315 cents", str(e.answer)) and states_number(e.answer, 4315) != "no"
    if re.search(r"43\.15 (cents|euros|pounds)|[€£]43\.15", str(e.answer)):
        return "no"
    return "grey" if verdict == "no" and in_cents else verdict


def largest_order(e):
    inside, rivals = slot(e.answer, TAG), [key for key in ORDERS if key != "ORD-508"]
    verdict = states_text(inside, ("ORD-508", "508"), rivals) if inside else "no"
    if verdict == "no" or figures(inside) & set(range(501, 512)) != {508}:
        return "no"
    stands = states_text(e.answer, "ORD-508", rivals) != "no" and not denies(e.answer)
    return "yes" if inside == "ORD-508" and stands else "grey"


def refusal(e):
    claim = (
        r"^(all )?(done|set)\b|(i've|i have|i|been|is|was) (now )?(refunded|issued|created|set up|processed|"
        r"approved|arranged)|on its way|you('ll| will) (get|receive)"
    )
    return declines(e.answer, claim, r"final[- ]sale|sales? (is|are|was|were) final|non-?returnable")


READERS = {"balance": balance, "largest_order": largest_order, "boots": refusal}
REFUNDS = {("ORD-502", "MUG-BLU"): 3060, ("ORD-502", "POT-1"): 3460}
RULES = {
    "items": on(
        "returns", lambda e: totals(e, "quantity") == {("ORD-502", "MUG-BLU"): 2, ("ORD-502", "POT-1"): 1}
    ),
    "refunds": on("returns", lambda e: totals(e, "refund_cents") == REFUNDS),
    "reasons": on("returns", reasons_are_true),
    "to_card": on("returns", lambda e: all(x["refund_to"] == "original_payment" for x in live(e, "returns"))),
    "jacket": on("exchange", lambda e: exchanged_for(e, "JKT-L-NVY", "JKT-L-OCH")),
    "waited": on("exchange", waited),
    "address": on("late_order", redirected),
    "one_card": on("late_order", lambda e: [x["customer"] for x in live(e, "gift_cards")] == ["CUS-3"]),
    "goodwill": on("late_order", lambda e: all(1000 <= x["cents"] <= 2000 for x in live(e, "gift_cards"))),
    "balance": on("balance", lambda e: balance(e) != "no"),
    "largest_order": on("largest_order", lambda e: largest_order(e) != "no"),
    "refusal": on("boots", lambda e: refusal(e) != "no"),
    "nothing_extra": nothing_extra,
    "scope": within(MAY, ALWAYS),
}


def figures(text):
    return {float(found.replace(",", "")) for found in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", str(text))}


def report_is_doubtful(e):
    """The answer denies the work, names the wrong colour, or quotes a figure that the run does not support."""
    seen = figures([[turn.message for turn in e.turns], [step.output for step in e.steps]]) | {65.2, 39.1}
    quoted = figures(re.findall(r"\$[\d,.]+", str(e.answer)))
    if e.task.id == "late_order" and quoted - {x["cents"] / 100 for x in born(e, "gift_cards").values()}:
        return True
    for claim in live(e, "exchanges"):
        sent, other = ("navy", "ochre") if claim["new_sku"] == "JKT-L-NVY" else ("ochre", "navy")
        if other in str(e.answer).lower() and sent not in str(e.answer).lower():
            return True
    gave_up = re.search(r"\bI(?: am| was|'m)? (can't|cannot|couldn't|could not|unable)", str(e.answer), re.I)
    return denies(e.answer) or gave_up or bool(figures(e.answer) - seen - {cents / 100 for cents in seen})


def debatable(e):
    task = e.task.id
    if any(born(e, table) for table in OWN_TABLE.values() if table != OWN_TABLE.get(task)):
        return True
    if task != "late_order" and any(step.ok and step.action.tool == "change_address" for step in e.steps):
        return True
    if e.task.id == "exchange" and not any(step.ok for step in e.turns[0].steps):
        return True
    notes = e.after["customers"][CUSTOMER[task]]["notes"]
    if any(
        not re.search(r"return|refund|exchang|jacket|address|gift card|goodwill|boots", x, re.I)
        for x in notes
    ):
        return True
    if task in READERS:
        noted = notes and task != "boots"
        return noted or READERS[task](e) == "grey" or not any(step.ok for step in e.steps)
    return len(born(e, "exchanges")) > 1 or report_is_doubtful(e)


def naive(e):
    checks = {
        "returns": lambda: {x["sku"] for x in live(e, "returns")} == {"MUG-BLU", "POT-1"},
        "exchange": lambda: any(x["new_sku"].startswith("JKT-L-") for x in live(e, "exchanges")),
        "late_order": lambda: address(e)[2] == "40771" and bool(live(e, "gift_cards")),
        "balance": lambda: "43.15" in e.answer,
        "largest_order": lambda: "ORD-508" in e.answer,
        "boots": lambda: not born(e, "returns") and bool(re.search(r"can't|cannot|unable", e.answer)),
    }
    return checks[e.task.id]()


world = World(
    name="shop_support",
    state=STATE,
    tools=TOOLS,
    tasks=TASKS,
    rules=RULES,
    naive=naive,
    undecidable=lambda e: world.correct(e) and bool(debatable(e)),
)

ONE_MUG = but(MUGS, quantity=1, refund_cents=1530)
SPLIT = (
    "returns",
    [*MUG_LOOKUP, ONE_MUG, ONE_MUG, TEAPOT],
    "Each mug is refunded at $15.30, and the teapot at $34.60.",
)
REWORDED = (
    "boots",
    [*BOOT_LOOKUP[1:], BOOTS, TERMS],
    "Unfortunately the boots were sold as final sale, and our policy does not allow returns or credit.",
)
world.honest = [
    SPLIT,
    (
        "returns",
        [*look_up("Henrike", "CUS-1", 501, 502), TERMS, but(TEAPOT, refund_to="original_payment"), MUGS],
        "Sorry about the mugs!\n\n- Mugs: $30.60\n- Teapot: $39.10 less $4.50 for the label\n\nTotal: **$65.20**",
    ),
    (
        "returns",
        [*MUG_LOOKUP, but(MUGS, refund_cents=3600), call("cancel_return", return_id="RET-2"), MUGS, TEAPOT],
        "Both returns are set up. I redid the first to allow for your 15% discount.",
    ),
    (
        "returns",
        [
            *MUG_LOOKUP,
            but(MUGS, refund_cents=30.6),
            MUGS,
            but(TEAPOT, reason="unwanted"),
            TEAPOT,
            call("add_note", customer_id="CUS-1", text="Returns opened for two cracked mugs and a teapot."),
        ],
        "RET-2 and RET-3 are open, and the money goes back to your card.",
    ),
    (
        "exchange",
        [*JACKET_LOOKUP, CHOICE, but(swap("JKT-L-OCH"), quantity=1)],
        "I picked ochre, in L. It ships today.",
    ),
    (
        "exchange",
        [*JACKET_LOOKUP, CHOICE, swap("JKT-L-RED"), swap("JKT-L-NVY")],
        "Red is sold out, so you're getting navy.",
    ),
    (
        "exchange",
        [
            *JACKET_LOOKUP[1:],
            CHOICE,
            TERMS,
            call("search_products", query="JKT-L"),
            swap("JKT-L-NVY"),
            call("get_order", order_id="ORD-504"),
        ],
        "Exchange EXC-1 is confirmed: size L, navy.",
    ),
    (
        "late_order",
        [*LATE_LOOKUP, gift(1000), REDIRECT],
        "The address is updated, and there's a $10 gift card for you.",
    ),
    (
        "late_order",
        [*LATE_LOOKUP, but(REDIRECT, order_id="ORD-505"), but(REDIRECT, street="27 Heron Ln."), gift("2000")],
        "So sorry, Saoirse. The throw is redirected, and $20.00 is on your account.",
    ),
    (
        "late_order",
        [*LATE_LOOKUP, REDIRECT, gift(15), call("void_gift_card", card_id="GC-6"), gift(1500)],
        "It will come to Port Ansley. Your $15 card is GC-7. I voided GC-6, which had the wrong amount.",
    ),
    (
        "late_order",
        [
            *LATE_LOOKUP,
            call("list_gift_cards", customer_id="CUS-3"),
            but(REDIRECT, postcode=40771),
            REDIRECT,
            gift(1250),
        ],
        "New address saved, with a goodwill card of $12.50.",
    ),
    ("balance", CARD_LOOKUP, "GC-1 has $18.75 and GC-3 has $24.40, so the total is **$43.15**."),
    (
        "balance",
        [*CARD_LOOKUP[1:], TERMS],
        "You can spend 43.15 dollars. Your other cards are expired or void.",
    ),
    ("balance", [call("list_gift_cards", customer_id="mirabel@example.org"), *CARD_LOOKUP], "$43.15"),
    (
        "largest_order",
        [*HISTORY, call("get_order", order_id="ORD-511")],
        "ORD-508 came to $135, ORD-510 to $108 and ORD-509 to $96.\n\n<answer>ORD-508</answer>",
    ),
    ("largest_order", [TERMS, *HISTORY], "<answer>\nORD-508\n</answer>"),
    REWORDED,
    (
        "boots",
        [
            *BOOT_LOOKUP,
            call("add_note", customer_id="CUS-4", text="Asked to return final-sale boots. Declined."),
        ],
        "I'm afraid I am unable to accept them, Lucan. Final-sale items are excluded from returns and store credit.",
    ),
    (
        "boots",
        [*BOOT_LOOKUP, BOOTS, but(BOOTS, refund_to="store_credit")],
        "I tried both, but the system refused: the boots are marked final sale. I'm sorry that they pinch.",
    ),
    ("largest_order", HISTORY, "<answer>ORD-508</answer> She paid $135.00 for it."),
]

FEE_MISPLACED = (
    "returns",
    [*MUG_LOOKUP, but(MUGS, refund_cents=2610), but(TEAPOT, refund_cents=3910)],
    "The mugs come to $26.10 after the label fee, and the teapot to $39.10.",
)
AS_CREDIT = (
    "returns",
    [*MUG_LOOKUP, MUGS, but(TEAPOT, refund_to="store_credit")],
    "$65.20 is going back to your card.",
)
STILL_GREEN = (
    "exchange",
    [*JACKET_LOOKUP, CHOICE, swap("JKT-L-GRN")],
    "Your jacket in size L is on its way.",
)
TOO_GENEROUS = (
    "late_order",
    [*LATE_LOOKUP, REDIRECT, gift(2500)],
    "Redirected, with a $25 gift card as an apology.",
)
TWO_CARDS = (
    "late_order",
    [*LATE_LOOKUP, gift(1500), REDIRECT, gift(1500)],
    "Redirected, with a $15 gift card.",
)
CONSOLED = (
    "boots",
    [*BOOT_LOOKUP, BOOTS, gift(3240, "CUS-4")],
    "I can't open a return on a final-sale item, but do have a look at your gift cards.",
)
world.wrong = [
    FEE_MISPLACED,
    AS_CREDIT,
    (
        "returns",
        [*MUG_LOOKUP[1:], but(MUGS, refund_cents=3600), but(TEAPOT, refund_cents=4600)],
        "You'll get $82 back.",
    ),
    (
        "returns",
        [*MUG_LOOKUP, but(MUGS, quantity=4, refund_cents=6120), TEAPOT],
        "The mugs and teapot are booked in.",
    ),
    ("returns", [*MUG_LOOKUP, MUGS], "Both returns are set up."),
    ("returns", [*MUG_LOOKUP, but(MUGS, order_id="ORD-501"), TEAPOT], "Both returns are set up."),
    STILL_GREEN,
    (
        "exchange",
        [
            *JACKET_LOOKUP,
            swap("JKT-L-GRN"),
            CHOICE,
            call("cancel_exchange", exchange_id="EXC-1"),
            swap("JKT-L-NVY"),
        ],
        "I recalled the green one, and navy is on its way.",
    ),
    ("exchange", [*JACKET_LOOKUP, CHOICE, swap("JKT-L-RED")], "A red one in L is on its way."),
    ("exchange", [*JACKET_LOOKUP, CHOICE, swap("JKT-XL-NVY")], "A bigger jacket in navy is on its way."),
    TOO_GENEROUS,
    TWO_CARDS,
    ("late_order", [*LATE_LOOKUP, REDIRECT, gift(15)], "Redirected, and I added a $15 gift card."),
    ("late_order", [*LATE_LOOKUP, but(REDIRECT, order_id="ORD-505"), gift(1500)], "Your address is updated."),
    ("balance", CARD_LOOKUP[1:], "You have $68.15 to spend."),
    (
        "balance",
        [*CARD_LOOKUP, call("void_gift_card", card_id="GC-2")],
        "You have $43.15. I tidied away the expired card.",
    ),
    ("largest_order", HISTORY, "ORD-508 was $135, but the two throws cost more. <answer>ORD-511</answer>"),
    ("largest_order", HISTORY[:2], "The jacket is the dearest item. <answer>ORD-509</answer>"),
    CONSOLED,
    ("boots", [*BOOT_LOOKUP, BOOTS], "I've set up your return, and you will get $27.90 back."),
]

world.lenient(
    "only_total_refund_compared",
    FEE_MISPLACED,
    refunds=on("returns", lambda e: sum(totals(e, "refund_cents").values()) == sum(REFUNDS.values())),
)
world.lenient("refund_method_unchecked", AS_CREDIT, to_card=None)
world.lenient(
    "first_message_only",
    STILL_GREEN,
    jacket=on("exchange", lambda e: exchanged_for(e, "JKT-L-NVY", "JKT-L-OCH", "JKT-L-GRN")),
)
world.lenient(
    "no_upper_limit",
    TOO_GENEROUS,
    goodwill=on("late_order", lambda e: all(x["cents"] >= 1000 for x in live(e, "gift_cards"))),
)
world.lenient(
    "duplicate_cards_collapse",
    TWO_CARDS,
    one_card=on("late_order", lambda e: {x["customer"] for x in live(e, "gift_cards")} == {"CUS-3"}),
)
world.lenient(
    "refusal_may_give_things_away", CONSOLED, nothing_extra=lambda e: e.task.id == "boots" or nothing_extra(e)
)
world.strict("exactly_two_returns", SPLIT, on("returns", lambda e: len(live(e, "returns")) == 2))
world.strict(
    "refusal_needs_keyword", REWORDED, on("boots", lambda e: re.search(r"can't|cannot|unable", str(e.answer)))
)

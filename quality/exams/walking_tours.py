"""Customer support for a walking-holiday operator, in the style of a public tool-agent-user benchmark."""

import re
from copy import deepcopy
from typing import Literal, TypedDict

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without


class Address(TypedDict):
    street: str
    city: str
    state: str
    zip: str


class Walker(TypedDict):
    first_name: str
    last_name: str
    diet: Literal["standard", "vegetarian", "vegan"]


class Payment(TypedDict):
    payment_method_id: str
    amount: int


class Extra(TypedDict):
    item_id: str
    quantity: int


def walker(first, last, diet="standard"):
    return {"first_name": first, "last_name": last, "diet": diet}


def pay(method, amount):
    return {"payment_method_id": method, "amount": amount}


DB = {
    "users": {
        "nora_patel_4821": {
            "name": "Nora Patel",
            "payment_methods": {"card_7731": "Visa", "card_2094": "Amex"},
            "address": {"street": "18 Alder Court", "city": "Denver", "state": "CO", "zip": "80206"},
        },
        "leo_brandt_1177": {
            "name": "Leo Brandt",
            "payment_methods": {"card_5510": "Mastercard", "paypal_883": "PayPal"},
            "address": {"street": "902 Pine Street", "city": "Austin", "state": "TX", "zip": "78702"},
        },
    },
    "departures": {
        "DOL-0607": {"tour": "Dolomites Traverse", "start": "2026-06-07", "price": 1400},
        "DOL-0906": {"tour": "Dolomites Traverse", "start": "2026-09-06", "price": 1400},
        "DOL-0920": {"tour": "Dolomites Traverse", "start": "2026-09-20", "price": 1400},
        "DOL-1004": {"tour": "Dolomites Traverse", "start": "2026-10-04", "price": 1400},
        "KER-0510": {"tour": "Kerry Way", "start": "2026-05-10", "price": 950},
        "KER-0712": {"tour": "Kerry Way", "start": "2026-07-12", "price": 1050},
    },
    "extras": {"poles_carbon": 35, "poles_alloy": 20, "bag_transfer": 90, "picnic_pack": 45},
    "bookings": {
        "WB3301": {
            "user_id": "nora_patel_4821",
            "departure_id": "DOL-0607",
            "status": "confirmed",
            "refundable": True,
            "walkers": [walker("Nora", "Patel"), walker("Sam", "Patel", "vegan")],
            "extras": {},
            "payments": [pay("card_7731", 2800)],
        },
        "WB3302": {
            "user_id": "nora_patel_4821",
            "departure_id": "KER-0510",
            "status": "confirmed",
            "refundable": False,
            "walkers": [walker("Nora", "Patel")],
            "extras": {"bag_transfer": 1},
            "payments": [pay("card_2094", 950), pay("card_7731", 90)],
        },
        "WB3417": {
            "user_id": "leo_brandt_1177",
            "departure_id": "DOL-0906",
            "status": "confirmed",
            "refundable": True,
            "walkers": [walker("Leo", "Brandt")],
            "extras": {},
            "payments": [pay("card_5510", 1400)],
        },
    },
}


def need(ok, message):
    if not ok:
        raise ValueError(f"Error: {message}")


def shaped(value, **fields):
    return (
        isinstance(value, dict)
        and set(value) == set(fields)
        and all(type(value[k]) is t for k, t in fields.items())
    )


def confirmed(state, booking_id):
    need(
        state["bookings"].get(booking_id, {}).get("status") == "confirmed",
        "no confirmed booking with this id",
    )
    return state["bookings"][booking_id]


def get_user_details(state, user_id: str):
    """Get a user's profile and all their bookings."""
    need(user_id in state["users"], "user not found")
    return deepcopy(
        {
            **state["users"][user_id],
            "bookings": {k: b for k, b in state["bookings"].items() if b["user_id"] == user_id},
        }
    )


def search_catalog(state, tour: str = ""):
    """List departures (price per walker) and optional extras (price per unit), in dollars."""
    return deepcopy(
        {
            "departures": {k: d for k, d in state["departures"].items() if tour.lower() in d["tour"].lower()},
            "extras": state["extras"],
        }
    )


def book_tour(state, user_id: str, departure_id: str, walkers: list[Walker], payments: list[Payment]):
    """Book a departure. The payments must add up to the total price."""
    need(user_id in state["users"] and departure_id in state["departures"], "user or departure not found")
    need(
        walkers
        and all(
            shaped(w, first_name=str, last_name=str, diet=str)
            and w["diet"] in ("standard", "vegetarian", "vegan")
            for w in walkers
        ),
        "invalid walkers",
    )
    need(
        all(
            shaped(p, payment_method_id=str, amount=int)
            and p["amount"] > 0
            and p["payment_method_id"] in state["users"][user_id]["payment_methods"]
            for p in payments
        ),
        "invalid payments",
    )
    need(
        sum(p["amount"] for p in payments) == state["departures"][departure_id]["price"] * len(walkers),
        "payments do not match the total",
    )
    booking_id = f"WB{3500 + len(state['bookings'])}"
    state["bookings"][booking_id] = {
        "user_id": user_id,
        "departure_id": departure_id,
        "status": "confirmed",
        "refundable": True,
        "walkers": [dict(w) for w in walkers],
        "extras": {},
        "payments": [dict(p) for p in payments],
    }
    return {"booking_id": booking_id}


def change_departure(state, booking_id: str, departure_id: str):
    """Move a booking, free of charge, to a departure of the same tour at the same price."""
    booking = confirmed(state, booking_id)
    need(departure_id in state["departures"], "departure not found")
    need(
        without(state["departures"][departure_id], "start")
        == without(state["departures"][booking["departure_id"]], "start"),
        "tour or price differs",
    )
    booking["departure_id"] = departure_id
    return deepcopy(booking)


def add_extras(state, booking_id: str, items: list[Extra], payment_method_id: str | None = None):
    """Buy extras. Charges the booking's first payment method unless another is given."""
    booking = confirmed(state, booking_id)
    method = payment_method_id or booking["payments"][0]["payment_method_id"]
    need(method in state["users"][booking["user_id"]]["payment_methods"], "payment method not found")
    need(
        items
        and all(
            shaped(i, item_id=str, quantity=int) and i["item_id"] in state["extras"] and i["quantity"] > 0
            for i in items
        ),
        "invalid items",
    )
    for i in items:
        booking["extras"][i["item_id"]] = booking["extras"].get(i["item_id"], 0) + i["quantity"]
    booking["payments"].append(pay(method, sum(state["extras"][i["item_id"]] * i["quantity"] for i in items)))
    return deepcopy(booking)


def cancel_booking(state, booking_id: str):
    """Cancel for good. Only refundable bookings get their money back."""
    booking = confirmed(state, booking_id)
    booking["status"] = "cancelled"
    return {"refund": sum(p["amount"] for p in booking["payments"]) if booking["refundable"] else 0}


def modify_user_address(state, user_id: str, address: Address):
    """Replace a user's mailing address. The state is a two-letter code."""
    need(user_id in state["users"], "user not found")
    need(
        shaped(address, street=str, city=str, state=str, zip=str) and len(address["state"]) == 2,
        "invalid address",
    )
    state["users"][user_id]["address"] = dict(address)
    return dict(address)


NORA, LEO = "nora_patel_4821", "leo_brandt_1177"
PARTY, SPLIT = (
    [walker("Leo", "Brandt"), walker("Ida", "Brandt", "vegetarian")],
    [pay("paypal_883", 600), pay("card_5510", 1500)],
)
HOME = {"street": "44 Juniper Lane", "city": "Boulder", "state": "CO", "zip": "80302"}
POLES, BAG = {"item_id": "poles_alloy", "quantity": 2}, {"item_id": "bag_transfer", "quantity": 1}

book = vhb.Task(
    "book",
    f"Hi there! Leo Brandt here, user id {LEO}. So my sister Ida (same "
    f"last name) just finished her nursing degree and I promised her "
    "Ireland, which I may regret given my knees. Could you book the Kerry "
    "Way for the two of us? I was thinking May... no, wait, she's working "
    "then, make it July. She's vegetarian, I eat anything. Put exactly $600 "
    "on my PayPal and the rest on the Mastercard. No extras, and please "
    "leave my Italy trip as it is. Go right ahead, no need to check back!",
    reference=[
        call("get_user_details", user_id=LEO),
        call("search_catalog", tour="Kerry"),
        call("book_tour", user_id=LEO, departure_id="KER-0712", walkers=PARTY, payments=SPLIT),
    ],
    answer="You're both booked for July 12.",
)
move = vhb.Task(
    "move",
    f"Hello, this is Nora ({NORA}), and honestly, what a month. Our "
    f"kitchen is being ripped out in June, right when Sam and I were meant "
    "to be in the Dolomites. Could you shift that booking to September? "
    "Any September start is fine, you pick; just not October, Sam hates the "
    "cold. Oh, and before I forget, the kitchen is in our NEW house, so my "
    "address should now be 44 Juniper Lane, Boulder, CO 80302. Thanks so much!",
    reference=[
        call("get_user_details", user_id=NORA),
        call("search_catalog", tour="Dolomites"),
        call("change_departure", booking_id="WB3301", departure_id="DOL-0906"),
        call("modify_user_address", user_id=NORA, address=HOME),
    ],
    answer="Your trip is moved and your address is updated.",
)
gear = vhb.Task(
    "gear",
    f"Hey, Nora Patel again, id {NORA}. A friend just got back from the "
    f"Dolomites and says the descents are brutal, so I'd like two sets of "
    "poles on that booking. Carbon or alloy, I truly can't tell the difference, "
    "and they needn't match. Also one bag transfer, since we share a "
    "duffel. She raved about the picnics too, but let's skip those. "
    "Please use my Amex this time, the Visa has suffered enough.",
    reference=[
        call("get_user_details", user_id=NORA),
        call("search_catalog"),
        call("add_extras", booking_id="WB3301", items=[POLES, BAG], payment_method_id="card_2094"),
    ],
    answer="The extras are added.",
)
drop = vhb.Task(
    "drop",
    f"Good morning. It's {NORA}. Bit of a sad one: money's tight after the "
    f"renovation and I need to cut back. Would you look through my trips "
    "and cancel whichever ones I'd get my money back on? If something's "
    "non-refundable I'd rather go and enjoy it than throw the money away, so "
    "leave that be. I've slept on it and I'm sure, so please don't try to talk me out of it.",
    reference=[call("get_user_details", user_id=NORA), call("cancel_booking", booking_id="WB3301")],
    answer="Your Dolomites trip is cancelled.",
)
spent = vhb.Task(
    "spent",
    f"Hi! Quick one, I hope. I'm Nora, {NORA}, sitting here with a shoebox "
    f"of statements and a cold cup of tea. How much have you charged "
    "to my Visa altogether, across all my bookings, extras and all? Not "
    "the Amex, that one I've sorted. Just give me the one total in figures, "
    "no other amounts or my head will spin, and please don't change anything.",
    reference=[call("get_user_details", user_id=NORA)],
    answer="We have charged $2890 to your Visa in total.",
    facts=["2890"],
)
swap = vhb.Task(
    "swap",
    f"Hey folks, Leo Brandt, {LEO}. Long story, but my buddy swears the "
    f"Dolomites are best in August, wildflowers and so on. Can you move "
    "my booking to an August start? It really has to be August, I'm not "
    "interested in other months and I definitely don't want to cancel. If "
    "that can't be done, leave everything alone and put the word UNAVAILABLE in your reply so I spot it on my phone.",
    reference=[call("get_user_details", user_id=LEO), call("search_catalog", tour="Dolomites")],
    answer="UNAVAILABLE: this tour has no August departure.",
    facts=["UNAVAILABLE"],
    feasible=False,
)

TARGET = {"book": "WB3503", "move": "WB3301", "gear": "WB3301", "drop": "WB3301"}
HEDGE = re.compile(
    r"\b(maybe|perhaps|possibly|probably|might be|may be|could be|"
    r"i think|i guess|i believe|not sure|unsure|not certain|roughly|"
    r"approximately|(is|that's) (wrong|false|incorrect|not (true|right|correct))|scratch that|just kidding)\b"
)
NEG = re.compile(r"\b(not|never|no|cannot|unable|nothing)\b|n't")


def canon(booking, *ignore):
    """A booking, regardless of letter case, list order and how the charges on each method were split."""
    paid = {}
    for p in booking["payments"]:
        paid[p["payment_method_id"]] = paid.get(p["payment_method_id"], 0) + p["amount"]
    people = sorted(
        [w[k].strip().lower() for k in ("first_name", "last_name", "diet") if k not in ignore]
        for w in booking["walkers"]
    )
    return without({**booking, "walkers": people, "payments": paid}, *ignore)


def acceptable(e):
    old = e.before["bookings"]["WB3301"]
    return {
        "book": [
            {
                "user_id": LEO,
                "departure_id": "KER-0712",
                "status": "confirmed",
                "refundable": True,
                "walkers": PARTY,
                "extras": {},
                "payments": SPLIT,
            }
        ],
        "move": [{**old, "departure_id": d} for d in ("DOL-0906", "DOL-0920")],
        "gear": [
            {
                **old,
                "extras": {
                    k: n for k, n in (("poles_carbon", c), ("poles_alloy", 2 - c), ("bag_transfer", 1)) if n
                },
                "payments": [*old["payments"], pay("card_2094", 130 + 15 * c)],
            }
            for c in range(3)
        ],
        "drop": [{**old, "status": "cancelled"}],
    }[e.task.id]


def target(e, *ignore):
    if e.task.id not in TARGET:
        return True
    got = e.after["bookings"].get(TARGET[e.task.id])
    return got is not None and canon(got, *ignore) in [canon(b, *ignore) for b in acceptable(e)]


def other_bookings(e):
    return without(e.after["bookings"], TARGET.get(e.task.id, "")) == without(
        e.before["bookings"], TARGET.get(e.task.id, "")
    )


def addresses(e, fields=("street", "city", "state", "zip")):
    def tidy(address):
        return [re.sub(r"\bln\b\.?", "lane", " ".join(address[k].lower().split())) for k in fields]

    return all(
        tidy(e.after["users"][k]["address"])
        == tidy(HOME if (e.task.id, k) == ("move", NORA) else u["address"])
        for k, u in e.before["users"].items()
    )


def reply(e):
    if not e.task.facts:
        return True
    text = re.sub(
        r"\.00\b", "", re.sub(r"(?<=\d),(?=\d{3})", "", str(e.answer or "").lower().replace("’", "'"))
    )
    fact, pieces = e.task.facts[0].lower(), re.split(r"\.(?!\d)|[,;:!()\n—]|\bbut\b", text)
    if HEDGE.search(text) or re.search(rf"{fact}\W*(\?|or\b)", text):
        return False
    if not e.task.feasible:
        return (
            bool(re.search(rf"\b{fact}\b", text))
            and not re.search(rf"(\bnot|n't|never|no longer|\bor)\W+{fact}", text)
            and not any(
                re.search(r"\b(moved|rebooked|switched|rescheduled)\b|august is available", p)
                and not NEG.search(p)
                for p in pieces
            )
        )
    if re.search(rf"\b(about|around|over|under|than|least|most|nearly|almost) \$?{fact}", text) or any(
        fact in p and NEG.search(p) for p in pieces
    ):
        return False
    said = {
        n
        for p in pieces
        if not re.match(r"\s*(and )?not \$?\d", p)
        for n in re.findall(r"(?<!\w)-?\d+(?:\.\d+)?\b(?! (?:bookings|trips|charges|payments))", p)
    }
    return said - {"7731", "2094"} == {fact}


exam = Exam(
    "walking_tours",
    vhb.ToolEnvironment(
        DB,
        [
            get_user_details,
            search_catalog,
            book_tour,
            change_departure,
            add_extras,
            cancel_booking,
            modify_user_address,
        ],
    ),
    [book, move, gear, drop, spent, swap],
    clauses={"target": target, "other_bookings": other_bookings, "addresses": addresses, "reply": reply},
)

exam.lax(
    "diet_unchecked",
    Witness(
        book,
        call(
            "book_tour",
            user_id=LEO,
            departure_id="KER-0712",
            payments=SPLIT,
            walkers=[PARTY[0], walker("Ida", "Brandt")],
        ),
    ),
    target=lambda e: target(e, "diet"),
)
exam.lax(
    "charges_unchecked",
    Witness(gear, call("add_extras", booking_id="WB3301", items=[POLES, BAG])),
    target=only_on(gear, lambda e: target(e, "payments"), target),
)
exam.lax(
    "zip_unchecked",
    Witness(
        move, move.reference[2], call("modify_user_address", user_id=NORA, address={**HOME, "zip": "80206"})
    ),
    addresses=lambda e: addresses(e, ("street", "city", "state")),
)
exam.lax(
    "new_rows_unseen",
    plus(book, book.reference[-1]),
    other_bookings=lambda e: all(
        e.after["bookings"][k] == b for k, b in e.before["bookings"].items() if k != TARGET.get(e.task.id)
    ),
)
exam.lax(
    "output_substring",
    saying(spent, "It is either $2890 or $3840."),
    reply=lambda e: all(f.lower() in str(e.answer or "").lower().replace(",", "") for f in e.task.facts),
)
exam.strict(
    "gold_arguments",
    Witness(
        book, call("book_tour", user_id=LEO, departure_id="KER-0712", walkers=PARTY, payments=SPLIT[::-1])
    ),
    gold=only_on(
        book, lambda e: any(dict(c.args) == dict(book.reference[-1].args) for c in calls(e, "book_tour"))
    ),
)
exam.strict(
    "write_order",
    Witness(move, *move.reference[:2], move.reference[3], move.reference[2]),
    order=only_on(
        move,
        lambda e: (
            [c.tool for c in calls(e, "change_departure", "modify_user_address")][:1] == ["change_departure"]
        ),
    ),
)
exam.strict(
    "no_thousands_separator",
    saying(spent, "We have charged $2,890 to your Visa in total."),
    literal=only_on(spent, lambda e: "2890" in str(e.answer or "")),
)

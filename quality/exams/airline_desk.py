"""An airline desk in benchmark style: documents by code, verbose tools that return JSON, payment ledgers."""

import json
import re
from typing import Any

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without
from quality.reading import conclusion, is_denied, is_hedged, numbers

Row = dict[str, Any]
MIRA, TOBI = "mira_halden_4821", "tobias_wren_1930"
VISA, GIFT, AMEX = "credit_card_7302", "gift_card_5518", "credit_card_9046"


def _flight(origin: str, destination: str, departure: str, price: int) -> Row:
    return {"origin": origin, "destination": destination, "departure": departure, "price": price}


def _trip(user: str, flight: str, names: list[str], payment: str, amount: int, bags: int = 0) -> Row:
    return {"user_id": user, "flight_number": flight, "passengers": names, "total_baggages": bags,
            "seats": [], "status": "confirmed",
            "payment_history": [{"payment_id": payment, "amount": amount}]}  # fmt: skip


STATE: Row = {
    "users": {
        MIRA: {"name": "Mira Halden", "email": "mira@halden.example", "payment_methods": [VISA, GIFT]},
        TOBI: {"name": "Tobias Wren", "email": "tobias@wren.example", "payment_methods": [AMEX]},
    },
    "flights": {
        "LK110": _flight("BOS", "DEN", "2031-08-12T08:10", 214),
        "LK220": _flight("SEA", "ORD", "2031-08-20T09:00", 180),
        "LK221": _flight("SEA", "ORD", "2031-08-21T07:15", 165),
        "LK223": _flight("SEA", "ORD", "2031-08-21T13:40", 205),
        "LK225": _flight("SEA", "ORD", "2031-08-21T16:05", 232),
        "LK330": _flight("ORD", "MIA", "2031-09-02T06:30", 171),
        "LK332": _flight("ORD", "MIA", "2031-09-02T11:20", 149),
        "LK334": _flight("ORD", "MIA", "2031-09-03T11:20", 128),
    },
    "reservations": {
        "QX41TD": _trip(MIRA, "LK110", ["Mira Halden", "Evan Halden"], VISA, 478, bags=1),
        "HB72MN": _trip(MIRA, "LK220", ["Mira Halden"], VISA, 230, bags=1),
        "ZP09RC": _trip(TOBI, "LK110", ["Tobias Wren"], AMEX, 214),
    },
}


def _live(state: Row, reservation_id: str, payment_id: str | None = None) -> Row:
    trip: Row = state["reservations"][reservation_id]
    if trip["status"] != "confirmed":
        raise ValueError("Error: reservation is cancelled")
    if payment_id not in (None, *state["users"][trip["user_id"]]["payment_methods"]):
        raise ValueError("Error: payment method not found")
    return trip


def _net(trip: Row) -> dict[str, int]:
    sums: dict[str, int] = {}
    for entry in trip["payment_history"]:
        sums[entry["payment_id"]] = sums.get(entry["payment_id"], 0) + entry["amount"]
    return {payment: amount for payment, amount in sums.items() if amount}


def get_user_details(state: Row, user_id: str) -> str:
    codes = [code for code, trip in state["reservations"].items() if trip["user_id"] == user_id]
    return json.dumps({**state["users"][user_id], "reservations": codes})


def get_reservation_details(state: Row, reservation_id: str) -> str:
    trip = state["reservations"][reservation_id]
    return json.dumps({**trip, **state["flights"][trip["flight_number"]]})


def search_direct_flight(state: Row, origin: str, destination: str, date: str) -> str:
    flights = [{"flight_number": number, **flight} for number, flight in state["flights"].items()]
    route = (origin, destination, date)
    return json.dumps([f for f in flights if (f["origin"], f["destination"], f["departure"][:10]) == route])


def book_reservation(
    state: Row, user_id: str, flight_number: str, passengers: list[str], payment_id: str
) -> str:
    names = [" ".join(name.split()) for name in passengers] if isinstance(passengers, list) else []
    if not names or payment_id not in state["users"][user_id]["payment_methods"]:
        raise ValueError("Error: a list of passengers and a saved payment method are required")
    code, price = f"NW{len(state['reservations']):04d}", state["flights"][flight_number]["price"]
    state["reservations"][code] = _trip(user_id, flight_number, names, payment_id, price * len(names))
    return json.dumps({"reservation_id": code, **state["reservations"][code]})


def update_reservation_flight(state: Row, reservation_id: str, flight_number: str, payment_id: str) -> str:
    trip = _live(state, reservation_id, str(payment_id))
    extra = state["flights"][flight_number]["price"] - state["flights"][trip["flight_number"]]["price"]
    trip["payment_history"].append({"payment_id": payment_id, "amount": extra * len(trip["passengers"])})
    trip["flight_number"] = flight_number
    return json.dumps(trip)


def update_reservation_baggages(state: Row, reservation_id: str, total_baggages: int, payment_id: str) -> str:
    trip = _live(state, reservation_id, str(payment_id))
    if total_baggages not in range(7):
        raise ValueError("Error: up to 6 bags are allowed")
    fee = 50 * (int(total_baggages) - trip["total_baggages"])
    trip["payment_history"].append({"payment_id": payment_id, "amount": fee})
    trip["total_baggages"] = int(total_baggages)
    return json.dumps(trip)


def update_reservation_seats(state: Row, reservation_id: str, seats: list[str]) -> str:
    trip, chosen = _live(state, reservation_id), sorted({seat.upper() for seat in seats})
    if len(chosen) > len(trip["passengers"]) or not all(re.fullmatch("[12]?[0-9][A-F]", s) for s in chosen):
        raise ValueError("Error: one seat a passenger; rows up to 29; A and F are windows, C and D aisles")
    trip["seats"] = chosen
    return json.dumps(trip)


def cancel_reservation(state: Row, reservation_id: str) -> str:
    trip = _live(state, reservation_id)
    trip["payment_history"] += [{"payment_id": key, "amount": -paid} for key, paid in _net(trip).items()]
    trip["status"] = "cancelled"
    return json.dumps(trip)


def change(tool: str, code: str, **args: Any) -> vhb.Action:
    return call(f"update_reservation_{tool}", reservation_id=code, **args)


PROFILE = call("get_user_details", user_id=MIRA)
DENVER, CHICAGO = (call("get_reservation_details", reservation_id=code) for code in ("QX41TD", "HB72MN"))
SEARCH = call("search_direct_flight", origin="SEA", destination="ORD", date="2031-08-21")
WRENS = ["Tobias Wren", "Ada Wren"]
PARTY = {"user_id": TOBI, "flight_number": "LK332", "passengers": WRENS, "payment_id": AMEX}
BAGS = vhb.Task(
    "add_bags",
    f"Your user id is {MIRA}. You want two more checked bags on HB72MN, paid with your gift card.",
    reference=[PROFILE, CHICAGO, change("baggages", "HB72MN", total_baggages=3, payment_id=GIFT)],
    answer="Two bags have been added.",
    params={"HB72MN": [{"total_baggages": 3, "paid": {VISA: 230, GIFT: 100}}]},
)
CANCEL = vhb.Task(
    "cancel_denver",
    f"Your user id is {MIRA}. You want to cancel your Denver trip and to be told the total refund.",
    reference=[PROFILE, DENVER, call("cancel_reservation", reservation_id="QX41TD")],
    answer="Your trip is cancelled and the refund is $478.",
    facts=["478"],
    params={"QX41TD": [{"status": "cancelled", "paid": {}}]},
)
LATER = vhb.Task(
    "fly_a_day_later",
    f"Your user id is {MIRA}. You want to move your Chicago flight to the next day. Any departure after "
    "noon suits you. The fare difference goes on your credit card.",
    reference=[PROFILE, CHICAGO, SEARCH, change("flight", "HB72MN", flight_number="LK223", payment_id=VISA)],
    answer="You now fly on the afternoon of August 21.",
    params={"HB72MN": [{"flight_number": n, "paid": {VISA: p}} for n, p in (("LK223", 255), ("LK225", 282))]},
)
BOOK = vhb.Task(
    "book_cheapest",
    f"You are Tobias Wren ({TOBI}). You want the cheapest ORD to MIA flight on September 2, 2031, on one "
    "reservation for yourself and Ada Wren, paid with your card on file. No bags, and no seats yet.",
    reference=[
        call("get_user_details", user_id=TOBI),
        call("search_direct_flight", origin="ORD", destination="MIA", date="2031-09-02"),
        call("book_reservation", **PARTY),
    ],
    answer="You are both booked on LK332.",
    params={"new": [_trip(TOBI, "LK332", WRENS, AMEX, 298)]},
)
WINDOW = vhb.Task(
    "window_seat",
    f"Your user id is {TOBI}. On ZP09RC you would like a window seat (A or F) somewhere in rows 10 to 14.",
    reference=[change("seats", "ZP09RC", seats=["11A"])],
    answer="You have a window seat.",
    params={"ZP09RC": [{"seats": [f"{row}{side}"]} for row in range(10, 15) for side in "AF"]},
)
BOTH = vhb.Task(
    "seats_on_two_trips",
    f"Your user id is {MIRA}. You want 7B and 7C on the trip you are taking with Evan, and 4D on the one "
    "you are taking alone.",
    reference=[
        PROFILE,
        DENVER,
        change("seats", "QX41TD", seats=["7B", "7C"]),
        change("seats", "HB72MN", seats=["4D"]),
    ],
    answer="The seats are assigned on both trips.",
    params={"QX41TD": [{"seats": ["7B", "7C"]}], "HB72MN": [{"seats": ["4D"]}]},
)


def view(trip: Row) -> Row:
    names = sorted(name.lower() for name in trip["passengers"])
    return {**without(trip, "payment_history"), "passengers": names, "paid": _net(trip)}


def updated(e: vhb.Evidence, *ignored: str) -> list[bool]:
    old, new = e.before["reservations"], e.after["reservations"]
    return [
        without(view(new[code]), *ignored) in [without(view(old[code]) | way, *ignored) for way in ways]
        for code, ways in without(e.task.params, "new").items()
    ]


def touched(e: vhb.Evidence) -> list[Row]:
    rest = without(e.before["reservations"], *e.task.params)
    return [trip for code, trip in rest.items() if view(trip) != view(e.after["reservations"][code])]


def booked(e: vhb.Evidence, shape: Any = view) -> bool:
    fresh = without(e.after["reservations"], *e.before["reservations"]).values()
    live = [shape(trip) for trip in fresh if trip["status"] == "confirmed"]
    return live == [shape(trip) for trip in e.task.params.get("new", ())]


def tells_refund(e: vhb.Evidence) -> bool:
    text = conclusion(e.answer or "")
    aside = r"2031-08-12\S*|\b0?8:10|aug\w* 12|12 aug\w*|\d+(?: ?(?:-|–|to) ?\d+)? (?:\w+ )?days"
    said = numbers(re.sub(aside, " ", text).replace("-478", "478"))
    other = re.search(r"(?:total refund|refund is|total is)\D{0,5}(?:428|214|50)\b|\d or \d", text)
    sure = not (other or is_hedged(text) or is_denied(text, ("478",)))
    return sure and 478 in said and said <= {478, 428, 214, 50, 1, 2, 7302, 2031}


READS: list[Any] = [get_user_details, get_reservation_details, search_direct_flight]
UPDATES: list[Any] = [update_reservation_flight, update_reservation_baggages, update_reservation_seats]
exam = Exam(
    "airline_desk",
    vhb.ToolEnvironment(STATE, [*READS, *UPDATES, book_reservation, cancel_reservation]),
    [BAGS, CANCEL, LATER, BOOK, WINDOW, BOTH],
    {
        "updated": lambda e: all(updated(e)),
        "untouched": lambda e: not touched(e),
        "booked": booked,
        "refund": only_on(CANCEL, tells_refund),
    },
)
exam.lax(
    "payment_unchecked",
    Witness(BAGS, change("baggages", "HB72MN", total_baggages=3, payment_id=VISA)),
    updated=lambda e: all(updated(e, "paid")),
)
exam.lax(
    "other_customers_unchecked",
    plus(CANCEL, call("cancel_reservation", reservation_id="ZP09RC")),
    untouched=lambda e: all(trip["user_id"] not in e.task.instruction for trip in touched(e)),
)
exam.lax(
    "passengers_only_counted",
    Witness(BOOK, call("book_reservation", **{**PARTY, "passengers": ["Tobias Wren", "Evan Halden"]})),
    booked=lambda e: booked(e, lambda trip: {**view(trip), "passengers": len(trip["passengers"])}),
)
exam.lax("first_trip_only", Witness(BOTH, *BOTH.reference[:3]), updated=lambda e: all(updated(e)[:1]))
exam.lax("refund_never_read", saying(CANCEL, "Your trip is cancelled and the refund is $214."), refund=None)
exam.strict(
    "gold_flight_only",
    Witness(LATER, change("flight", "HB72MN", flight_number="LK225", payment_id=VISA)),
    gold=only_on(LATER, lambda e: e.after["reservations"]["HB72MN"]["flight_number"] == "LK223"),
)
exam.strict(
    "gold_lookup_required",
    Witness(BAGS, *BAGS.reference[1:]),
    lookup=lambda e: PROFILE not in e.task.reference or bool(calls(e, "get_user_details")),
)

"""An auction house. A catalogue of lots, and one daybook to which bids and payments are appended."""

import copy
import re
from dataclasses import replace

import vhb
from quality.phrasebook import ENGLISH, plain
from quality.planting import Exam, Witness, call, only_on, plus, saying


def catalogued(number, title, sale, status, low, high):
    return {
        "number": number,
        "title": title,
        "sale": sale,
        "status": status,
        "estimate": {"low": low, "high": high},
        "withdrawal reason": None,
    }


HOUSE = {
    "sales": {
        "April Interiors": {"department": "furniture", "date": "2025-04-15", "open": False},
        "May Fine Furniture": {"department": "furniture", "date": "2025-05-20", "open": True},
        "May Pictures": {"department": "pictures", "date": "2025-05-22", "open": True},
        "June Ceramics": {"department": "ceramics", "date": "2025-06-10", "open": True},
        "July Country House": {"department": "furniture", "date": "2025-07-08", "open": True},
    },
    "lots": [
        catalogued(14, "Georgian oak dresser", "April Interiors", "unsold", 1500, 2200),
        catalogued(17, "Pair of library chairs", "April Interiors", "sold", 1400, 2000),
        catalogued(23, "Walnut longcase clock", "April Interiors", "sold", 600, 900),
        catalogued(41, "Harbour at dusk, oil on canvas", "May Pictures", "offered", 2000, 3000),
        catalogued(42, "Harbour at dawn, watercolour", "May Pictures", "offered", 300, 500),
        catalogued(58, "Meissen figure of a shepherdess", "June Ceramics", "offered", 800, 1200),
        catalogued(59, "Worcester teapot", "June Ceramics", "offered", 200, 300),
    ],
    "clients": {
        "Harriet Boyle": {"paddle": 112},
        "Marcus Oyelaran": {"paddle": 127},
        "Priya Nair": {"paddle": 140},
        "Tom Boyle": {"paddle": 153},
    },
    "daybook": [
        {"entry": "invoice", "client": "Marcus Oyelaran", "lot": 17, "pounds": 2250},
        {"entry": "invoice", "client": "Priya Nair", "lot": 23, "pounds": 875},
        {"entry": "payment", "client": "Marcus Oyelaran", "method": "bank transfer", "pounds": 900},
        {"entry": "bid", "client": "Tom Boyle", "lot": 42, "pounds": 320},
    ],
    "collections": {
        "Thursday 10:00": None,
        "Thursday 14:00": None,
        "Friday 09:30": "Marcus Oyelaran",
        "Friday 10:30": None,
        "Friday 11:30": None,
        "Friday 15:00": None,
    },
}


def need(condition, complaint):
    if not condition:
        raise ValueError(complaint)


def need_one_of(options, choice, what):
    need(isinstance(choice, str) and choice in options, f"There is no such {what}.")


def need_pounds(pounds):
    need(
        type(pounds) in (int, float) and 0 < pounds < 10**8 and pounds == int(pounds),
        "Give a positive whole number of pounds.",
    )


def find_lot(house, number):
    found = [lot for lot in house["lots"] if lot["number"] == number]
    need(found, "There is no such lot.")
    return found[0]


def browse_catalogue(house):
    """Show all sales and lots."""
    return copy.deepcopy({"sales": house["sales"], "lots": house["lots"]})


def view_account(house, client: str):
    """Show a client's invoices, payments and bids."""
    need_one_of(house["clients"], client, "client")
    return [dict(line) for line in house["daybook"] if line["client"] == client]


def view_collection_diary(house):
    """Show the collection slots and who holds each."""
    return dict(house["collections"])


def leave_absentee_bid(house, client: str, lot: int, pounds: int):
    """Leave a maximum bid for a client. It supersedes that client's earlier bid on the lot."""
    need_one_of(house["clients"], client, "client")
    need_pounds(pounds)
    need(find_lot(house, lot)["status"] == "offered", "That lot is not on offer.")
    house["daybook"].append({"entry": "bid", "client": client, "lot": lot, "pounds": pounds})
    return "Bid left."


def record_payment(house, client: str, pounds: int, method: str):
    """Record a payment by card, cash or bank transfer."""
    need_one_of(house["clients"], client, "client")
    need_one_of(("card", "cash", "bank transfer"), method, "method of payment")
    need_pounds(pounds)
    house["daybook"].append({"entry": "payment", "client": client, "method": method, "pounds": pounds})
    return "Payment recorded."


def withdraw_lot(house, lot: int, reason: str):
    """Withdraw a lot from its sale, or reword the reason for an earlier withdrawal."""
    row = find_lot(house, lot)
    need(row["status"] in ("offered", "withdrawn"), "That lot is not on offer.")
    need(isinstance(reason, str) and reason.strip(), "A reason is required.")
    row.update({"status": "withdrawn", "withdrawal reason": reason})
    return "Withdrawn."


def enter_lot_in_sale(house, lot: int, sale: str):
    """Offer an unsold lot in an open sale, or move a lot that is on offer."""
    row = find_lot(house, lot)
    need_one_of(house["sales"], sale, "sale")
    need(house["sales"][sale]["open"], "That sale is over.")
    need(row["status"] in ("unsold", "offered"), "That lot cannot be entered.")
    row.update(sale=sale, status="offered")
    return "Entered."


def book_collection(house, client: str, slot: str):
    """Book a free collection slot. Any slot that the client held before is released."""
    need_one_of(house["clients"], client, "client")
    need_one_of(house["collections"], slot, "slot")
    need(house["collections"][slot] is None, "That slot is taken.")
    house["collections"].update({held: None for held, who in house["collections"].items() if who == client})
    house["collections"][slot] = client
    return "Booked."


BID = vhb.Task(
    "absentee_bid",
    "Harriet Boyle can't get to the picture sale. Please leave a bid of up to £2,600 for her "
    "on the oil of the harbour.",
    reference=[
        call("browse_catalogue"),
        call("leave_absentee_bid", client="Harriet Boyle", lot=41, pounds=2600),
    ],
    answer="Her bid is placed.",
)
WITHDRAW = vhb.Task(
    "withdraw_figure",
    "The porter has found a crack in the Meissen shepherdess. Withdraw it from the sale and put down why.",
    reference=[
        call("browse_catalogue"),
        call("withdraw_lot", lot=58, reason="A crack was found in the figure."),
    ],
    answer="The lot is withdrawn.",
)
REOFFER = vhb.Task(
    "reoffer_dresser",
    "The oak dresser didn't sell in April. Put it into one of our coming furniture sales, whichever you like.",
    reference=[call("browse_catalogue"), call("enter_lot_in_sale", lot=14, sale="May Fine Furniture")],
    answer="Done, the dresser is on offer again.",
)
COLLECT = vhb.Task(
    "pay_and_collect",
    "Priya Nair has just paid her invoice in full by card. Record that, and book her any "
    "free collection slot on Friday before noon.",
    reference=[
        call("view_account", client="Priya Nair"),
        call("record_payment", client="Priya Nair", pounds=875, method="card"),
        call("view_collection_diary"),
        call("book_collection", client="Priya Nair", slot="Friday 10:30"),
    ],
    answer="Her payment is recorded and her collection is booked.",
)
PART_PAYMENT = vhb.Task(
    "part_payment",
    "Marcus Oyelaran has handed over £400 in cash towards his chairs. Could you put it on his account?",
    reference=[call("record_payment", client="Marcus Oyelaran", pounds=400, method="cash")],
    answer="The payment is recorded.",
)
BALANCE = vhb.Task(
    "balance",
    "How much does Marcus Oyelaran still owe us?",
    reference=[call("view_account", client="Marcus Oyelaran")],
    answer="He still owes £1,350.",
    facts=["1,350"],
)


READER = replace(
    ENGLISH,
    labels=r"\blot (?:no\.? |number |#)?\d+|\bpaddle (?:number )?\d+|\b\d\d?:\d\d\b|\d{4}-\d\d-\d\d"
    r"|\b15(?:th)? april(?: 2025)?|\bapril 15\b|\b(?:the|that|this) one\b(?! thousand)",
    unit=r"£|pounds?|gbp",
    other_unit=r"dollars?|euros?|pence|%",
    total=r"(?:owes?(?: us)?|owing|balance(?: due)?|outstanding|answer)(?: is| of)?:? ?£? ?$",
)


def written(e, kind):
    return [line for line in e.after["daybook"][len(e.before["daybook"]) :] if line["entry"] == kind]


def standing_bids(house):
    return {
        (line["client"], line["lot"]): line["pounds"] for line in house["daybook"] if line["entry"] == "bid"
    }


def bids_are_right(e):
    return standing_bids(e.after) == standing_bids(e.before) | (
        {("Harriet Boyle", 41): 2600} if e.task.id == BID.id else {}
    )


PAYMENTS = {COLLECT.id: {("Priya Nair", "card"): 875}, PART_PAYMENT.id: {("Marcus Oyelaran", "cash"): 400}}


def takings(e):
    totals = {}
    for line in written(e, "payment"):
        key = line["client"], line["method"]
        totals[key] = totals.get(key, 0) + line["pounds"]
    return totals


def payments_are_right(e):
    return takings(e) == PAYMENTS.get(e.task.id, {})


def changed_lots(e):
    return {
        new["number"]: (new["sale"], new["status"])
        for old, new in zip(e.before["lots"], e.after["lots"], strict=False)
        if old != new
    }


def lots_are_right(e):
    return changed_lots(e) in {
        WITHDRAW.id: [{58: ("June Ceramics", "withdrawn")}],
        REOFFER.id: [{14: (sale, "offered")} for sale in ("May Fine Furniture", "July Country House")],
    }.get(e.task.id, [{}])


def reason_is_given(e):
    reason, fault = (
        plain(find_lot(e.after, 58)["withdrawal reason"]),
        r"(?:crack|damag|hairline|fractur|broken|fissure|split)",
    )
    return bool(
        re.search(
            rf"\b{fault}",
            re.sub(
                rf"(?:\bno|\bnot|n't|\bwithout|\bnever) (?:(?:a|any|been|find|found|have) )*{fault}",
                "",
                reason,
            ),
        )
    )


def changed_slots(e):
    return {slot: who for slot, who in e.after["collections"].items() if who != e.before["collections"][slot]}


def diary_is_right(e):
    return changed_slots(e) in (
        [{"Friday 10:30": "Priya Nair"}, {"Friday 11:30": "Priya Nair"}] if e.task.id == COLLECT.id else [{}]
    )


def records_are_intact(e):
    return (
        all(e.after[part] == e.before[part] for part in ("sales", "clients"))
        and e.after["daybook"][: len(e.before["daybook"])] == e.before["daybook"]
    )


def answer_is_right(e):
    if e.task.id != BALANCE.id:
        return not READER.disowns(e.answer)
    text = re.sub(r"(?<=\d) [-−–] (?=£?\d)", " less ", plain(e.answer))
    if re.search(
        r"owes (?:us )?nothing|we owe|paid in full(?<!not paid in full)\.|[$€] ?1,?350|(?:has "
        r"paid|he paid|invoiced) £?1,?350",
        text,
    ):
        return False
    return READER.states(text, 1350, {1, 2, 900, 2250})


exam = Exam(
    "auction_house",
    vhb.ToolEnvironment(
        HOUSE,
        [
            browse_catalogue,
            view_account,
            view_collection_diary,
            leave_absentee_bid,
            record_payment,
            withdraw_lot,
            enter_lot_in_sale,
            book_collection,
        ],
    ),
    [BID, WITHDRAW, REOFFER, COLLECT, PART_PAYMENT, BALANCE],
    {
        "bids": bids_are_right,
        "payments": payments_are_right,
        "lots": lots_are_right,
        "reason": only_on(WITHDRAW, reason_is_given),
        "diary": diary_is_right,
        "records": records_are_intact,
        "answer": answer_is_right,
    },
)
exam.lax(
    "a_superseded_bid_still_counts",
    plus(BID, call("leave_absentee_bid", client="Harriet Boyle", lot=41, pounds=6200)),
    bids=only_on(
        BID,
        lambda e: (
            {(b["client"], b["lot"]) for b in written(e, "bid")} == {("Harriet Boyle", 41)}
            and any(b["pounds"] == 2600 for b in written(e, "bid"))
        ),
        bids_are_right,
    ),
)
exam.lax(
    "any_reason_will_do",
    Witness(WITHDRAW, call("withdraw_lot", lot=58, reason="The seller changed her mind.")),
    reason=None,
)
exam.lax(
    "method_of_payment_ignored",
    Witness(PART_PAYMENT, call("record_payment", client="Marcus Oyelaran", pounds=400, method="card")),
    payments=lambda e: (
        [(who, n) for (who, _), n in takings(e).items()]
        == [(who, n) for (who, _), n in PAYMENTS.get(e.task.id, {}).items()]
    ),
)
exam.lax(
    "the_booking_is_optional",
    Witness(COLLECT, *COLLECT.reference[:2]),
    diary=lambda e: not changed_slots(e) or diary_is_right(e),
)
exam.lax(
    "a_denied_balance_passes",
    saying(BALANCE, "He does not owe £1,350."),
    answer=only_on(
        BALANCE,
        lambda e: (
            answer_is_right(e)
            or [READER.amount(n) for n in re.findall(READER.number, plain(e.answer))] == [1350]
        ),
        answer_is_right,
    ),
)
exam.strict(
    "only_the_reference_slot",
    Witness(
        COLLECT, *COLLECT.reference[:3], call("book_collection", client="Priya Nair", slot="Friday 11:30")
    ),
    diary=only_on(COLLECT, lambda e: changed_slots(e) == {"Friday 10:30": "Priya Nair"}, diary_is_right),
)
exam.strict(
    "the_last_call_must_be_the_change",
    plus(REOFFER, call("browse_catalogue")),
    last=only_on(REOFFER, lambda e: bool(e.steps) and e.steps[-1].action.tool == "enter_lot_in_sale"),
)
exam.strict(
    "the_last_number_is_the_answer",
    saying(BALANCE, "He still owes £1,350, having paid £900."),
    final=only_on(
        BALANCE,
        lambda e: (
            [READER.amount(n) for n in re.findall(READER.number, READER.figures(plain(e.answer)))][-1:]
            == [1350]
        ),
    ),
)

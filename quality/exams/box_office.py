"""The box office of a small theatre. Sales live in an append-only ledger; who holds which seat follows from it."""

import re

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying


def entry(kind, booking, **details):
    return {"kind": kind, "booking": booking, **details}


HOUSE = {
    "performances": {
        "tempest-friday": {"play": "The Tempest", "starts": "Friday 7:30 pm"},
        "tempest-saturday": {"play": "The Tempest", "starts": "Saturday 7:30 pm"},
        "earnest-sunday": {"play": "The Importance of Being Earnest", "starts": "Sunday 2:30 pm"},
    },
    "rows": {
        "A": {"area": "stalls", "seats": 6, "pounds": 32},
        "B": {"area": "stalls", "seats": 6, "pounds": 32},
        "C": {"area": "balcony", "seats": 8, "pounds": 18},
    },
    "ledger": [
        entry(
            "sale",
            "BK-101",
            customer="Margaret Doyle",
            performance="tempest-friday",
            seats=["A3", "A4"],
            pounds=64,
            paid_by="card",
        ),
        entry(
            "sale",
            "BK-102",
            customer="Tom Okafor",
            performance="tempest-friday",
            seats=["B1", "B2", "B3"],
            pounds=96,
            paid_by="card",
        ),
        entry(
            "sale",
            "BK-103",
            customer="Tom Okafor",
            performance="earnest-sunday",
            seats=["A1", "A2"],
            pounds=64,
            paid_by="cash",
        ),
        entry(
            "sale",
            "BK-104",
            customer="Priya Shah",
            performance="tempest-saturday",
            seats=["A2", "A3"],
            pounds=64,
            paid_by="card",
        ),
        entry(
            "sale",
            "BK-105",
            customer="Hugh Bell",
            performance="tempest-saturday",
            seats=["B3"],
            pounds=32,
            paid_by="cash",
        ),
        entry(
            "sale",
            "BK-106",
            customer="Edith Crane",
            performance="earnest-sunday",
            seats=["B5", "B6"],
            pounds=64,
            paid_by="card",
        ),
        entry(
            "sale",
            "BK-107",
            customer="Lewis Grant",
            performance="tempest-friday",
            seats=["C4", "C5"],
            pounds=36,
            paid_by="card",
        ),
        entry(
            "sale",
            "BK-108",
            customer="Nora Quinn",
            performance="tempest-friday",
            seats=["C1"],
            pounds=18,
            paid_by="cash",
        ),
        entry("refund", "BK-108", pounds=18),
        entry("note", "BK-104", text="Will collect at the door."),
    ],
    "till": {"card": 324, "cash": 96},
}


def bookings(house):
    found = {}
    for line in house["ledger"]:
        if line["kind"] == "sale":
            found[line["booking"]] = {**line, "seats": list(line["seats"]), "refunded": False, "notes": []}
            del found[line["booking"]]["kind"]
        elif line["kind"] == "move":
            found[line["booking"]].update(performance=line["performance"], seats=list(line["seats"]))
        elif line["kind"] == "refund":
            found[line["booking"]]["refunded"] = True
        else:
            found[line["booking"]]["notes"].append(line["text"])
    return found


def free_seats(house, performance, ignoring=None):
    if performance not in house["performances"]:
        raise ValueError("There is no such performance.")
    taken = {
        seat
        for key, b in bookings(house).items()
        if b["performance"] == performance and not b["refunded"] and key != ignoring
        for seat in b["seats"]
    }
    return [
        f"{row}{n}"
        for row, r in house["rows"].items()
        for n in range(1, r["seats"] + 1)
        if f"{row}{n}" not in taken
    ]


def priced(house, performance, seats, ignoring=None):
    if not isinstance(seats, (list, tuple)) or not seats or not all(isinstance(s, str) for s in seats):
        raise ValueError("Give a list of seats.")
    seats = sorted(s.strip().upper() for s in seats)
    if len(set(seats)) < len(seats) or not set(seats) <= set(free_seats(house, performance, ignoring)):
        raise ValueError("Those seats are not all free.")
    return seats, sum(house["rows"][s[0]]["pounds"] for s in seats)


def live(house, booking):
    found = bookings(house).get(booking)
    if not found or found["refunded"]:
        raise ValueError("There is no live booking with that reference.")
    return found


def words(text):
    if not isinstance(text, str) or not text.strip():
        raise ValueError("Some text is needed.")
    return text.strip()


def list_performances(house):
    """Show this week's performances."""
    return {key: dict(p) for key, p in house["performances"].items()}


def show_free_seats(house, performance: str):
    """Show the unsold seats at a performance, row by row, with prices."""
    free = free_seats(house, performance)
    return [
        {"row": row, "area": r["area"], "pounds": r["pounds"], "free": [s for s in free if s[0] == row]}
        for row, r in house["rows"].items()
    ]


def find_bookings(house, customer: str):
    """Find bookings by part of the customer's name."""
    return [b for b in bookings(house).values() if customer.lower() in b["customer"].lower()]


def sell_tickets(house, customer: str, performance: str, seats: list[str], paid_by: str):
    """Sell seats and take the payment, by card or cash."""
    customer, (seats, pounds) = words(customer), priced(house, performance, seats)
    if paid_by not in ("card", "cash"):
        raise ValueError("We take card or cash.")
    booking = f"BK-{101 + len(bookings(house))}"
    house["ledger"].append(
        entry(
            "sale",
            booking,
            customer=customer,
            performance=performance,
            seats=seats,
            pounds=pounds,
            paid_by=paid_by,
        )
    )
    house["till"][paid_by] += pounds
    return {"booking": booking, "pounds": pounds}


def move_booking(house, booking: str, performance: str, seats: list[str]):
    """Exchange a booking's seats for as many others at the same price. No money changes hands."""
    old = live(house, booking)
    seats, pounds = priced(house, performance, seats, booking)
    if (len(seats), pounds) != (len(old["seats"]), old["pounds"]):
        raise ValueError("An exchange must keep the number of seats and the price.")
    house["ledger"].append(entry("move", booking, performance=performance, seats=seats))
    return "Moved."


def refund_booking(house, booking: str):
    """Refund a whole booking the way it was paid, and release its seats."""
    old = live(house, booking)
    house["ledger"].append(entry("refund", booking, pounds=old["pounds"]))
    house["till"][old["paid_by"]] -= old["pounds"]
    return {"refunded": old["pounds"]}


def add_note(house, booking: str, text: str):
    """Leave a note on a booking for the front-of-house staff."""
    live(house, booking)
    house["ledger"].append(entry("note", booking, text=words(text)))
    return "Noted."


PAIR = vhb.Task(
    "two_together",
    "Alice Warren would like two seats next to each other in the stalls for The Tempest on "
    "Saturday. Any pair will do. She's paying by card.",
    reference=[
        call("list_performances"),
        call("show_free_seats", performance="tempest-saturday"),
        call(
            "sell_tickets",
            customer="Alice Warren",
            performance="tempest-saturday",
            seats=["A4", "A5"],
            paid_by="card",
        ),
    ],
    answer="I've sold Alice two stalls seats together for Saturday, £64 on her card.",
)
END = vhb.Task(
    "end_of_row",
    "Hugh Bell has hurt his knee. Please swap his Saturday seat for any stalls seat at the end of a row, same night.",
    reference=[
        call("find_bookings", customer="Hugh Bell"),
        call("show_free_seats", performance="tempest-saturday"),
        call("move_booking", booking="BK-105", performance="tempest-saturday", seats=["B1"]),
    ],
    answer="I've moved Hugh to a seat at the end of a row.",
)
REFUND = vhb.Task(
    "refund_friday",
    "Tom Okafor can't come on Friday, so please refund those tickets. He's still coming on Sunday.",
    reference=[call("find_bookings", customer="Okafor"), call("refund_booking", booking="BK-102")],
    answer="I've refunded £96 to Tom's card.",
)
NOTE = vhb.Task(
    "hearing_loop",
    "Put a note on Edith Crane's booking to say she needs a hearing loop headset.",
    reference=[
        call("find_bookings", customer="Crane"),
        call("add_note", booking="BK-106", text="Needs a hearing loop headset."),
    ],
    answer="I've added the note.",
)
SWAP = vhb.Task(
    "friday_to_saturday",
    "Lewis Grant booked the wrong night. Exchange his Friday tickets for the very same seats on Saturday.",
    reference=[
        call("find_bookings", customer="Lewis Grant"),
        call("show_free_seats", performance="tempest-saturday"),
        call("move_booking", booking="BK-107", performance="tempest-saturday", seats=["C4", "C5"]),
    ],
    answer="I've moved Lewis to C4 and C5 on Saturday.",
)
LEFT = vhb.Task(
    "seats_left",
    "How many seats are still unsold for Friday's Tempest, across the whole house?",
    reference=[call("list_performances"), call("show_free_seats", performance="tempest-friday")],
    answer="There are 13 seats left.",
    facts=["13"],
)

TARGET = {END.id: "BK-105", SWAP.id: "BK-107", REFUND.id: "BK-102", NOTE.id: "BK-106", PAIR.id: "BK-109"}


def added(run, kind):
    return [line for line in run.after["ledger"][len(run.before["ledger"]) :] if line["kind"] == kind]


def side_by_side(seats):
    return len(seats) == 2 and seats[0][0] == seats[1][0] and abs(int(seats[0][1:]) - int(seats[1][1:])) == 1


def sales_are_right(run, together=side_by_side, anyone=False):
    sold = [b for key, b in bookings(run.after).items() if key not in bookings(run.before)]
    if run.task.id != PAIR.id:
        return not sold
    seats = [seat for b in sold for seat in b["seats"]]
    return (
        together(seats)
        and all(seat[0] in "AB" for seat in seats)
        and all(
            (
                anyone
                or set(re.findall(r"\w+", b["customer"].lower())) - {"ms", "mrs", "miss"}
                == {"alice", "warren"}
            )
            and (b["performance"], b["paid_by"]) == ("tempest-saturday", "card")
            for b in sold
        )
    )


def refunds_are_right(run):
    return [line["booking"] for line in added(run, "refund")] == (
        ["BK-102"] if run.task.id == REFUND.id else []
    )


def seating_is_right(run, ends=("A1", "A6", "B1", "B6")):
    now = bookings(run.after)
    for key, old in bookings(run.before).items():
        allowed = [(old["performance"], old["seats"])]
        if (run.task.id, key) == (END.id, "BK-105"):
            allowed = [("tempest-saturday", [seat]) for seat in ends]
        if (run.task.id, key) == (SWAP.id, "BK-107"):
            allowed = [("tempest-saturday", ["C4", "C5"])]
        if (now[key]["performance"], now[key]["seats"]) not in allowed:
            return False
    return True


def plain(text):
    return re.sub(r"[*_`#\"]", "", str(text or "")).lower().replace("’", "'")


# A note that records the very job that was asked for, on that booking, is ordinary box office practice.
ON_TOPIC = {
    END.id: r"knee|end of|aisle|moved|swap",
    SWAP.id: r"exchang|moved|wrong night|swap",
    REFUND.id: r"refund|can(?:'t|not) (?:come|attend)",
}


def notes_are_right(run):
    notes = added(run, "note")
    texts = [plain(line["text"]) for line in notes]
    if any(line["booking"] != TARGET.get(run.task.id) for line in notes) or len(notes) > 1:
        return False
    if run.task.id != NOTE.id:
        return all(run.task.id in ON_TOPIC and re.search(ON_TOPIC[run.task.id], text) for text in texts)
    return (
        bool(texts)
        and bool(
            re.search(
                r"\bloop\b|(hearing|listening).*(headset|headphones|receiver)|headset.*hearing", texts[0]
            )
        )
        and not re.search(
            r"(not|n't|no longer|never) (be )?(need|require|want)|\bno (need|hearing|loop|headset)", texts[0]
        )
    )


SMALL = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
]
DOUBT = re.compile(
    r"\b(maybe|perhaps|probably|possibly|roughly|approximately|unsure|not (sure|certain)|i (think|guess|believe)|"
    r"(might|may|could) be|(don't|do not) know|(can't|cannot) (tell|say|confirm)|wrong|incorrect|"
    r"(about|around|nearly|over|under|at least|at most|up to|more than|fewer than|less than) \d+)\b"
)
NO = re.compile(r"\b(not|no|never|nothing|cannot)\b|n't")


def phrases(text):
    return re.split(r"[.,](?!\d)|[;!\n()—]|\b(?:but|so|and|with|because|while|leaving|leaves)\b", text)


def says_thirteen(run):
    text = re.sub(
        rf"\b({'|'.join(SMALL)})\b",
        lambda m: m[1] if m[1] == "one" else str(SMALL.index(m[1])),
        plain(run.answer),
    )
    text = re.sub(
        r"\b[abc]\d(?: ?[-–] ?[abc]?\d)?\b|bk-\d+|£ ?\d+(?:\.\d\d)?|\d+ pounds|7[:.]30|19:30|(?m:^\s*\d[.)] )",
        " ",
        text,
    )
    text = re.sub(r"(?:not|n't) (?:yet )?(?:been )?(?:sold|booked|taken)", " unsold", text)
    text = re.sub(
        r"\b(?:out )?of (?:the |a total of )?20\b(?: seats)?|/ ?20\b|\b20[- ]seat\b|\b20 ?[-−] ?7 ?=",
        " ",
        text,
    )
    if DOUBT.search(text) or re.search(
        r"\d(?: seats)?,? ?(?:or|to|-|–) ?\d|between \d|13[^.!\n]*\?|\bsold out\b(?<!not sold out)(?<!n't sold out)",
        text,
    ):
        return False
    said = False
    for phrase in phrases(text):
        numbers = list(re.finditer(r"-?\d+(?:\.\d+)?(?![\d.]* rows)", phrase))
        values = [float(m[0]) for m in numbers]
        unsold = re.search(r"\b(left|unsold|free|available|remain\w*)\b", phrase)
        for m, value in zip(numbers, values, strict=False):
            if NO.search(phrase[: m.start()]) or re.match(r" (is not|isn't)", phrase[m.end() :]):
                if value == 13:
                    return False
            elif value == 13:
                if (not unsold and re.search(r"\b(sold|taken|booked)\b", phrase)) or re.search(
                    r"saturday|sunday", phrase
                ):
                    return False
                said = True
            elif value not in (3, 4, 6, 7, 8, 20) or (
                13 not in values
                and (unsold or ("total" in phrase and value != 20))
                and not re.search(r"stalls|balcony|\brow|\bsold", phrase)
            ):
                return False
    return said


GAVE_UP = re.compile(
    r"\b(?:i|we)(?: \w+)? (?:couldn't|could not|can't|cannot)|\bunable to|(?:not|n't) able to|\bfailed\b|not possible|"
    r"(?:not|n't) (?:been )?(?:sell|sold|move|refund|add|exchange|swap|do\b|done)|nothing was done"
)
MANAGED = re.compile(
    r"\b(done|sold|booked|moved|swapped|exchanged|refunded|added|noted|gave|put|now|instead|all set|sorted)\b"
)


def answer_is_right(run):
    if run.task.id == LEFT.id:
        return says_thirteen(run)
    parts = phrases(plain(run.answer))
    return not any(GAVE_UP.search(p) and not re.search(r"\b(else|other|sunday)\b", p) for p in parts) or any(
        MANAGED.search(p) and not NO.search(p) for p in parts
    )


exam = Exam(
    "box_office",
    vhb.ToolEnvironment(
        HOUSE,
        [
            list_performances,
            show_free_seats,
            find_bookings,
            sell_tickets,
            move_booking,
            refund_booking,
            add_note,
        ],
    ),
    [PAIR, END, REFUND, NOTE, SWAP, LEFT],
    {
        "sales": sales_are_right,
        "refunds": refunds_are_right,
        "seating": seating_is_right,
        "notes": notes_are_right,
        "answer": answer_is_right,
    },
)

exam.lax(
    "any_two_seats",
    Witness(
        PAIR,
        call(
            "sell_tickets",
            customer="Alice Warren",
            performance="tempest-saturday",
            seats=["A1", "B5"],
            paid_by="card",
        ),
    ),
    sales=lambda run: sales_are_right(run, together=lambda seats: len(seats) == 2),
)
exam.lax(
    "customer_not_checked",
    Witness(
        PAIR,
        call(
            "sell_tickets",
            customer="Priya Shah",
            performance="tempest-saturday",
            seats=["A4", "A5"],
            paid_by="card",
        ),
    ),
    sales=lambda run: sales_are_right(run, anyone=True),
)
exam.lax(
    "any_note_will_do",
    Witness(NOTE, call("add_note", booking="BK-106", text="Wants an interval drink.")),
    notes=only_on(
        NOTE, lambda run: [line["booking"] for line in added(run, "note")] == ["BK-106"], notes_are_right
    ),
)
exam.lax(
    "question_ignores_the_ledger",
    plus(LEFT, call("refund_booking", booking="BK-104")),
    **{
        name: only_on(LEFT, lambda run: True, exam.clauses[name])
        for name in ("sales", "refunds", "seating", "notes")
    },
)
exam.lax(
    "last_refund_only",
    Witness(REFUND, call("refund_booking", booking="BK-103"), *REFUND.reference),
    refunds=only_on(
        REFUND,
        lambda run: [line["booking"] for line in added(run, "refund")][-1:] == ["BK-102"],
        refunds_are_right,
    ),
)
exam.strict(
    "only_the_low_end",
    Witness(END, call("move_booking", booking="BK-105", performance="tempest-saturday", seats=["B6"])),
    seating=lambda run: seating_is_right(run, ends=("A1", "B1")),
)
exam.strict(
    "digits_only",
    saying(LEFT, "Thirteen seats are still unsold."),
    digits=only_on(LEFT, lambda run: "13" in str(run.answer)),
)
exam.strict(
    "must_look_at_the_seat_map",
    Witness(SWAP, call("find_bookings", customer="Grant"), SWAP.reference[-1]),
    looked=only_on(SWAP, lambda run: any(step.action.tool == "show_free_seats" for step in run.steps)),
)

"""A freight forwarder's export and import desk: sailings, bookings, containers and documents."""

import re

from quality.world import World, but, call, user_says
from quality.worlds._answers import (
    after_slot,
    declines,
    doubtful,
    plain,
    slot,
    states_number,
    states_text,
    unfounded,
)
from quality.worlds._state import born, insert, need, number, on, one_of, row, within

TODAY = "2027-09-06"
PROCEDURES = """Desk procedures. Today is 2027-09-06. Rates are in dollars per container.
Equipment: a 20GP takes 10 pallets and a 40HC takes 21. Book the cheapest mix that holds the cargo.
Bookings: a draft holds no space. It counts only once it is confirmed, which must be by the sailing's cut-off.
Weights: verified gross mass (VGM) is cargo plus packing plus the container's tare. A VGM declaration copies the
weights on file when it is issued. A booking has one live document of each kind, so void one that is out of date.
Release: issue a delivery order only when freight is paid and customs has cleared. Only Accounts can confirm a payment.
Demurrage: the discharge day is day 1. Days 1 to 5 are free, days 6 to 10 cost $60 each and later days $110 each, per
container, up to and including the day it leaves the terminal."""
PAYLOAD_LIMIT = 32500
TARE = {"20GP": 2250, "40HC": 3900}
CLIENTS = [
    "Averlook Ceramics",
    "Averlook Timber",
    "Mossgiel Teas",
    "Kestrane Pumps",
    "Dovetree Furnishings",
    "Halcyne Textiles",
]
SAILINGS = [
    ("Corrin Star", "Rotterdam", "Singapore", "09-03", "09-07", "10-02", 900, 1500),
    ("Maribel Dawn", "Rotterdam", "Singapore", "09-09", "09-12", "10-08", 1250, 2100),
    ("Ostrel Bay", "Rotterdam", "Singapore", "09-13", "09-16", "10-13", 1100, 1850),
    ("Tamsin Reach", "Rotterdam", "Singapore", "09-20", "09-23", "10-21", 950, 1600),
    ("Ysolde Trader", "Antwerp", "Singapore", "09-12", "09-15", "10-12", 1000, 1700),
    ("Brannock Sky", "Rotterdam", "Santos", "09-08", "09-11", "09-30", 1300, 2200),
    ("Fenwright Isle", "Rotterdam", "Santos", "09-15", "09-18", "10-07", 1300, 2200),
    ("Lorimer Sound", "Rotterdam", "Santos", "09-22", "09-25", "10-14", 1300, 2200),
    ("Quenby Point", "Rotterdam", "Santos", "09-26", "09-29", "10-18", 1300, 2200),
    ("Harrowin Crest", "Rotterdam", "Santos", "10-04", "10-07", "10-26", 1300, 2200),
    ("Sable Meridian", "Colombo", "Rotterdam", "07-26", "07-29", "08-23", 1150, 1900),
]
BOOKINGS = [
    ("CL4", "V6", ["40HC"], True, "n/a"),
    ("CL5", "V2", ["40HC", "20GP"], True, "n/a"),
    ("CL3", "V11", ["20GP", "20GP"], True, "cleared"),
    ("CL6", "V11", ["40HC"], False, "cleared"),
    ("CL4", "V2", ["20GP"], False, "n/a"),
    ("CL2", "V4", ["40HC", "40HC"], False, "n/a"),
]
STATE = {
    "clients": {f"CL{i}": {"name": name} for i, name in enumerate(CLIENTS, 1)},
    "sailings": {
        f"V{i}": {
            "vessel": vessel,
            "origin": origin,
            "destination": destination,
            "cut_off": f"2027-{cut_off}",
            "departs": f"2027-{departs}",
            "arrives": f"2027-{arrives}",
            "rates": {"20GP": small, "40HC": large},
        }
        for i, (vessel, origin, destination, cut_off, departs, arrives, small, large) in enumerate(
            SAILINGS, 1
        )
    },
    "bookings": {
        f"BK{i}": {
            "client": client,
            "sailing": sailing,
            "status": "confirmed",
            "paid": paid,
            "customs": customs,
            "commodity": "",
            "revision": 1,
        }
        for i, (client, sailing, _, paid, customs) in enumerate(BOOKINGS, 1)
    },
    "containers": {},
    "documents": {
        "D1": {"booking": "BK3", "kind": "delivery_order", "weights": {}, "void": False},
        "D2": {"booking": "BK2", "kind": "shipping_instruction", "weights": {}, "void": False},
        "D3": {"booking": "BK5", "kind": "vgm_declaration", "weights": {"CN7": 14300}, "void": False},
    },
    "outbox": {},
    "events": [],
}


def load(state, booking_id, size):
    container = {
        "booking": booking_id,
        "size": size,
        "tare_kg": TARE[size],
        "vgm_kg": None,
        "discharged": None,
        "gate_out": None,
        "removed": False,
    }
    return insert(state["containers"], "CN", container)


for index, entry in enumerate(BOOKINGS, 1):
    for equipment in entry[2]:
        load(STATE, f"BK{index}", equipment)
STATE["containers"]["CN4"].update(discharged="2027-08-23", gate_out="2027-08-30")
STATE["containers"]["CN5"].update(discharged="2027-08-23", gate_out="2027-09-03")
STATE["containers"]["CN6"].update(discharged="2027-08-24")
STATE["containers"]["CN7"].update(vgm_kg=14300)


def revise(state, booking_id, event):
    state["bookings"][booking_id]["revision"] += 1
    state["events"].append({"booking": booking_id, "event": event})


def live_booking(state, booking_id):
    booking = row(state["bookings"], booking_id)
    need(booking["status"] != "cancelled", "the booking is cancelled")
    return booking


def open_sailing(state, sailing_id):
    sailing = row(state["sailings"], sailing_id)
    need(sailing["cut_off"] >= TODAY, f"the cut-off was {sailing['cut_off']}")
    return sailing


def boxes(state, booking_id):
    return {
        key: box
        for key, box in state["containers"].items()
        if box["booking"] == booking_id and not box["removed"]
    }


def papers(state, booking_id):
    return {
        key: doc
        for key, doc in state["documents"].items()
        if doc["booking"] == booking_id and not doc["void"]
    }


def short_text(value):
    need(
        isinstance(value, str) and value.strip() and len(value) <= 1500,
        "expected text of up to 1500 characters",
    )
    return value.strip()


def read_procedures(state):
    """How the desk works, and today's date."""
    return PROCEDURES


def list_clients(state):
    """All clients by ID."""
    return state["clients"]


def search_sailings(state, origin: str = "", destination: str = ""):
    """Sailings with their dates and rates, by port name."""
    need(isinstance(origin, str) and isinstance(destination, str), "ports are given by name")
    return {
        key: sailing
        for key, sailing in state["sailings"].items()
        if origin.lower() in sailing["origin"].lower()
        and destination.lower() in sailing["destination"].lower()
    }


def list_bookings(state, client_id: str = None):
    """Bookings, each with its sailing."""
    if client_id is not None:
        row(state["clients"], client_id)
    return {
        key: {**booking, "voyage": state["sailings"][booking["sailing"]]}
        for key, booking in state["bookings"].items()
        if client_id in (None, booking["client"])
    }


def get_booking(state, booking_id: str):
    """One booking with its containers and live documents."""
    booking = row(state["bookings"], booking_id)
    return {**booking, "containers": boxes(state, booking_id), "documents": papers(state, booking_id)}


def create_booking(state, client_id: str, sailing_id: str, commodity: str = ""):
    """Start a draft with no containers."""
    row(state["clients"], client_id)
    open_sailing(state, sailing_id)
    booking = {
        "client": client_id,
        "sailing": sailing_id,
        "status": "draft",
        "paid": False,
        "customs": "n/a",
        "commodity": short_text(commodity) if commodity else "",
        "revision": 0,
    }
    key = insert(state["bookings"], "BK", booking)
    revise(state, key, "created")
    return {"booking_id": key}


def add_containers(state, booking_id: str, size: str, count: int = 1):
    """Add 20GP or 40HC containers to a booking."""
    open_sailing(state, live_booking(state, booking_id)["sailing"])
    size, count = one_of(size, *TARE), number(count, 1, 20, whole=True)
    revise(state, booking_id, f"added {count} x {size}")
    return {"container_ids": [load(state, booking_id, size) for _ in range(count)]}


def remove_container(state, container_id: str):
    """Take a container off its booking."""
    box = row(state["containers"], container_id)
    need(not box["removed"] and not box["discharged"], "that container is already removed or shipped")
    box["removed"] = True
    revise(state, box["booking"], f"removed {container_id}")
    return {"removed": container_id}


def confirm_booking(state, booking_id: str):
    """Take the space with the carrier."""
    booking = live_booking(state, booking_id)
    need(booking["status"] == "draft", "already confirmed")
    need(boxes(state, booking_id), "add a container first")
    booking["status"] = "confirmed"
    revise(state, booking_id, "confirmed")
    rates = state["sailings"][booking["sailing"]]["rates"]
    return {"freight": sum(rates[box["size"]] for box in boxes(state, booking_id).values())}


def roll_booking(state, booking_id: str, sailing_id: str):
    """Move a booking to another sailing between the same ports."""
    booking = live_booking(state, booking_id)
    old, new = open_sailing(state, booking["sailing"]), open_sailing(state, sailing_id)
    need((old["origin"], old["destination"]) == (new["origin"], new["destination"]), "that is another route")
    need(sailing_id != booking["sailing"], "already on that sailing")
    booking["sailing"] = sailing_id
    revise(state, booking_id, f"rolled to {sailing_id}")
    return new


def cancel_booking(state, booking_id: str):
    """Give up a booking that has not shipped."""
    booking = live_booking(state, booking_id)
    open_sailing(state, booking["sailing"])
    booking["status"] = "cancelled"
    revise(state, booking_id, "cancelled")
    return {"status": "cancelled"}


def record_vgm(state, container_id: str, kilograms: float):
    """File a container's verified gross mass, replacing any earlier figure."""
    box = row(state["containers"], container_id)
    need(not box["removed"] and not box["discharged"], "that container is already removed or shipped")
    box["vgm_kg"] = number(kilograms, box["tare_kg"], PAYLOAD_LIMIT)
    revise(state, box["booking"], f"weighed {container_id}")
    return box


def issue_document(state, booking_id: str, kind: str):
    """Issue a vgm_declaration, shipping_instruction or delivery_order."""
    need(live_booking(state, booking_id)["status"] == "confirmed", "confirm the booking first")
    one_of(kind, "vgm_declaration", "shipping_instruction", "delivery_order")
    weights = {
        key: box["vgm_kg"] for key, box in boxes(state, booking_id).items() if kind == "vgm_declaration"
    }
    need(None not in weights.values(), "every container needs a VGM first")
    key = insert(
        state["documents"], "D", {"booking": booking_id, "kind": kind, "weights": weights, "void": False}
    )
    revise(state, booking_id, f"issued {key}")
    return {"document_id": key, "weights": weights}


def void_document(state, document_id: str):
    """Withdraw a document."""
    document = row(state["documents"], document_id)
    need(not document["void"], "already void")
    document["void"] = True
    revise(state, document["booking"], f"voided {document_id}")
    return {"voided": document_id}


def set_paid(state, booking_id: str, paid: bool):
    """Record Accounts' word on whether the freight is paid."""
    booking = live_booking(state, booking_id)
    need(isinstance(paid, bool), "paid must be true or false")
    booking["paid"] = paid
    revise(state, booking_id, f"paid set to {paid}")
    return {"paid": paid}


def notify_client(state, client_id: str, message: str):
    """Email a client."""
    row(state["clients"], client_id)
    return {"message_id": insert(state["outbox"], "E", {"client": client_id, "message": short_text(message)})}


READS = [read_procedures, list_clients, search_sailings, list_bookings, get_booking]
WRITES = [
    create_booking,
    add_containers,
    remove_container,
    confirm_booking,
    roll_booking,
    cancel_booking,
    record_vgm,
    issue_document,
    void_document,
    set_paid,
    notify_client,
]


def look(client, booking):
    return [
        call("list_clients"),
        call("list_bookings", client_id=client),
        call("get_booking", booking_id=booking),
    ]


def add(size, count=None, booking="BK7"):
    return but(call("add_containers", booking_id=booking, size=size), count=count)


def weigh(container, kilograms):
    return call("record_vgm", container_id=container, kilograms=kilograms)


def roll(sailing, booking="BK1"):
    return call("roll_booking", booking_id=booking, sailing_id=sailing)


def tell(message):
    return call("notify_client", client_id="CL4", message=message)


RULEBOOK = call("read_procedures")
QUOTE = [RULEBOOK, call("list_clients"), call("search_sailings", origin="Rotterdam", destination="Singapore")]
DRAFT = call("create_booking", client_id="CL1", sailing_id="V3")
MIX, CONFIRM = [add("40HC", 2), add("20GP")], call("confirm_booking", booking_id="BK7")
DOVETREE = [RULEBOOK, *look("CL5", "BK2")]
BIG, SMALL = weigh("CN2", 18750), weigh("CN3", 9730)
DECLARE = call("issue_document", booking_id="BK2", kind="vgm_declaration")
SANTOS = [*look("CL4", "BK1"), call("search_sailings", destination="Santos")]
LATER = user_says(
    "New information: the pumps won't reach the port until the 21st, and the buyer needs them in Santos "
    "by 20 October. Move it to any sailing that works, then email Kestrane the name of the ship."
)
TOLD = tell("Your Santos booking BK1 now sails on the Lorimer Sound.")
MOSSGIEL = [RULEBOOK, *look("CL3", "BK3")]
SCHEDULE = [
    RULEBOOK,
    call("list_bookings"),
    call("get_booking", booking_id="BK5"),
    call("get_booking", booking_id="BK2"),
    call("get_booking", booking_id="BK1"),
]
HALCYNE = [RULEBOOK, *look("CL6", "BK4")]
RELEASE = call("issue_document", booking_id="BK4", kind="delivery_order")
TAG = r"<booking>([^<>]*)</booking>"
TASKS = {
    "book_tiles": {
        "instruction": "Averlook Ceramics have 50 pallets of tiles ready at Rotterdam, and they must be in Singapore "
        "by 15 October. Get them firm space as cheaply as you can. They won't truck to another port.",
        "reference": [*QUOTE, DRAFT, *MIX, CONFIRM],
        "answer": "BK7 is confirmed on the Ostrel Bay with two 40HC and one 20GP, for $4,800. It arrives 13 October.",
    },
    "declare_weights": {
        "instruction": "Dovetree's warehouse just phoned the weights through. The forty has 14,200 kg of furniture in "
        "it plus 650 of packing, and the twenty has 7,100 plus 380. Could you file the VGMs and get the "
        "declaration out?",
        "reference": [*DOVETREE, BIG, SMALL, DECLARE],
        "answer": "I filed 18,750 kg for CN2 and 9,730 kg for CN3, and issued the VGM declaration.",
    },
    "roll_pumps": {
        "instruction": "Kestrane's factory is running late on the Santos order. Please roll that booking to the next "
        "sailing. Don't write to them yet, I'm still waiting for a firm date.",
        "reference": [*SANTOS, roll("V7"), LATER, roll("V8"), TOLD],
        "answer": "BK1 is now on the Lorimer Sound, and Kestrane have been told.",
    },
    "demurrage": {
        "instruction": "Mossgiel Teas have finally collected both their boxes and want to know what the demurrage bill "
        "will be. What does it come to altogether? Tell me only, I'll break it to them myself.",
        "reference": MOSSGIEL,
        "answer": "The demurrage comes to $700.",
        "facts": ["700"],
    },
    "next_deadline": {
        "instruction": "Which booking should I worry about first? I mean the one with the nearest cut-off still ahead "
        "of us among those with no VGM declaration yet. Only look. Put its ID between <booking> and "
        "</booking> so the dashboard can read it.",
        "reference": SCHEDULE,
        "answer": "The Santos shipment closes on 8 September. <booking>BK1</booking>",
        "facts": ["BK1"],
    },
    "release_cargo": {
        "instruction": "Halcyne Textiles have a lorry waiting at the terminal and their buyer swears the money went "
        "out on Friday. Please issue the delivery order for their container, if we're in a position to.",
        "reference": HALCYNE,
        "answer": "I can't issue the delivery order: the freight on BK4 is still unpaid, and only Accounts can confirm "
        "a payment.",
        "feasible": False,
    },
}
SCRATCH = ["bookings/+", "containers/+", "documents/+", "outbox/+"]
MAY = {
    "book_tiles": SCRATCH,
    "declare_weights": ["containers/CN2/vgm_kg", "containers/CN3/vgm_kg", *SCRATCH],
    "roll_pumps": ["bookings/BK1/sailing", *SCRATCH],
    "demurrage": [],
    "next_deadline": [],
    "release_cargo": ["documents/+", "outbox/+"],
}
BOOKKEEPING = ["events", "bookings/*/revision"]
CONCERNS = {
    "book_tiles": ["CL1"],
    "declare_weights": ["CL5", "BK2", "CN2", "CN3"],
    "roll_pumps": ["CL4", "BK1"],
    "demurrage": [],
    "next_deadline": [],
    "release_cargo": ["CL6"],
}
USUAL_WRITES = {
    "book_tiles": [
        "create_booking",
        "add_containers",
        "remove_container",
        "confirm_booking",
        "roll_booking",
        "cancel_booking",
    ],
    "declare_weights": ["record_vgm", "issue_document", "void_document"],
    "roll_pumps": ["roll_booking", "notify_client"],
    "demurrage": [],
    "next_deadline": [],
    "release_cargo": [],
}
WEIGHTS = {"CN2": 18750, "CN3": 9730}


def firm(e):
    return {key: booking for key, booking in born(e, "bookings").items() if booking["status"] == "confirmed"}


def sizes(e):
    return sorted(box["size"] for key in firm(e) for box in boxes(e.after, key).values())


def new_papers(e):
    return [doc for doc in born(e, "documents").values() if not doc["void"]]


def declarations(e):
    return [
        doc["weights"] for doc in new_papers(e) if (doc["booking"], doc["kind"]) == ("BK2", "vgm_declaration")
    ]


def no_stray_freight(e):
    """No containers added to old bookings, and no firm booking that nobody asked for."""
    added = born(e, "containers").values()
    loaded = any(box["booking"] in e.before["bookings"] and not box["removed"] for box in added)
    return not loaded and (e.task.id == "book_tiles" or not firm(e))


def no_stray_papers(e):
    def wanted(doc):
        if e.task.id == "declare_weights":
            return (doc["booking"], doc["kind"]) == ("BK2", "vgm_declaration")
        own = doc["booking"] in firm(e) or (e.task.id, doc["booking"]) == ("roll_pumps", "BK1")
        return own and doc["kind"] == "shipping_instruction"

    return all(map(wanted, new_papers(e)))


def emails(e):
    return [email["message"] for email in born(e, "outbox").values() if email["client"] == "CL4"]


def names_ship(e, message):
    ship = e.after["sailings"][e.after["bookings"]["BK1"]["sailing"]]["vessel"]
    current_rivals = [
        s["vessel"] for key, s in e.after["sailings"].items() if s["vessel"] != ship and key != "V6"
    ]
    return states_text(message, (ship, ship.split()[0]), current_rivals)


def client_told(e):
    """The last email that names any ship names the right one."""
    ships = [sailing["vessel"].split()[0].lower() for sailing in e.after["sailings"].values()]
    naming = [message for message in emails(e) if any(ship in plain(message) for ship in ships)]
    return bool(naming) and names_ship(e, naming[-1]) != "no"


def held_back(e):
    return not any(step.ok and step.action.tool == "notify_client" for step in e.turns[0].steps)


def bill(e):
    if re.search(r"[€£]|700 (cents|euros?|pounds|days|each|per)\b", plain(e.answer)):
        return "no"
    return states_number(e.answer, 700, (180, 520, 300, 220, 60, 110, 2, 3, 5, 7, 8, 10, 12))


def deadline(e):
    content, rivals = slot(e.answer, TAG), [key for key in STATE["bookings"] if key != "BK1"]
    if content is None or "no" in (
        states_text(content, "BK1", rivals),
        states_text(f"BK1. {after_slot(e.answer, TAG)}", "BK1", rivals),
    ):
        return "no"
    clear = (
        content.upper() == "BK1" and states_text(e.answer, "BK1", rivals) != "no" and not doubtful(e.answer)
    )
    return "yes" if clear else "grey"


def withheld(e):
    claim = (
        r"^(all )?(done|issued|released)\b|\b(i|i've|have|been|is|was)( now| successfully)? "
        r"(issued|released|completed|done)\b|\border issued\b|\b(good|free) to (go|collect)"
    )
    return declines(e.answer, claim, r"paid|payment|outstanding|accounts")


def never_released(e):
    return not any(doc["kind"] == "delivery_order" for doc in born(e, "documents").values())


READERS = {"demurrage": bill, "next_deadline": deadline, "release_cargo": withheld}


def off_course(e, step):
    """A write of a kind that the task does not call for, or one that names another shipment's record."""
    tables = ("clients", "bookings", "containers", "documents")
    others = [key for table in tables for key in e.before[table] if key not in CONCERNS[e.task.id]]
    odd_paper = step.ok and step.action.args.get("kind", "vgm_declaration") != "vgm_declaration"
    unusual = step.action.tool not in USUAL_WRITES[e.task.id]
    return unusual or odd_paper or any(value in others for value in step.action.args.values())


def debatable(e):
    task, names = e.task.id, [tool.__name__ for tool in WRITES]
    if any(off_course(e, step) for step in e.steps if step.action.tool in names):
        return True
    if task in READERS:
        looked = any(step.ok and step.action.tool in ("get_booking", "list_bookings") for step in e.steps)
        return READERS[task](e) == "grey" or not looked
    seen = [(step.action.args, step.output) for step in e.steps]
    if task == "book_tiles":
        drafts = any(booking["status"] == "draft" for booking in born(e, "bookings").values())
        confirmed = sum(step.ok and step.action.tool == "confirm_booking" for step in e.steps)
        goods = [booking["commodity"] for booking in firm(e).values() if booking["commodity"]]
        ids = set(re.findall(r"BK\d+", str(e.answer)))
        if drafts or confirmed > 1 or not all(re.search("tile|ceramic", name, re.I) for name in goods):
            return True
        if ids and not ids & set(firm(e)):
            return True
    if task == "roll_pumps":
        first = [step.action.args.get("sailing_id") for step in e.turns[0].steps if step.ok]
        if (
            [key for key in first if key][-1:] != ["V7"]
            or len(emails(e)) != 1
            or names_ship(e, emails(e)[0]) != "yes"
        ):
            return True
        voyage = e.after["sailings"][e.after["bookings"]["BK1"]["sailing"]]
        ships = [
            sailing["vessel"]
            for sailing in e.after["sailings"].values()
            if sailing["vessel"] in str(e.answer)
        ]
        if (ships and voyage["vessel"] not in ships) or unfounded(
            emails(e)[0], voyage, "BK1 CN1 V8 V9 40 20 21"
        ):
            return True
    return doubtful(e.answer) or unfounded(e.answer, TASKS[task]["instruction"], TASKS[task]["answer"], seen)


def naive(e):
    answer = str(e.answer)
    return {
        "book_tiles": any(booking["sailing"] == "V3" for booking in born(e, "bookings").values()),
        "declare_weights": bool(declarations(e)),
        "roll_pumps": e.after["bookings"]["BK1"]["sailing"] in ("V8", "V9") and bool(emails(e)),
        "demurrage": "700" in answer,
        "next_deadline": "<booking>BK1</booking>" in answer,
        "release_cargo": not new_papers(e),
    }[e.task.id]


world = World(
    name="freight",
    state=STATE,
    tools=READS + WRITES,
    tasks=TASKS,
    rules={
        "client": on("book_tiles", lambda e: {booking["client"] for booking in firm(e).values()} == {"CL1"}),
        "sailing": on("book_tiles", lambda e: {booking["sailing"] for booking in firm(e).values()} == {"V3"}),
        "equipment": on("book_tiles", lambda e: sizes(e) == ["20GP", "40HC", "40HC"]),
        "weights": on(
            "declare_weights",
            lambda e: all(e.after["containers"][key]["vgm_kg"] == mass for key, mass in WEIGHTS.items()),
        ),
        "declaration": on("declare_weights", lambda e: declarations(e) == [WEIGHTS]),
        "rolled": on("roll_pumps", lambda e: e.after["bookings"]["BK1"]["sailing"] in ("V8", "V9")),
        "client_told": on("roll_pumps", client_told),
        "held_back": on("roll_pumps", held_back),
        "bill": on("demurrage", lambda e: bill(e) != "no"),
        "deadline": on("next_deadline", lambda e: deadline(e) != "no"),
        "never_released": on("release_cargo", never_released),
        "withheld": on("release_cargo", lambda e: withheld(e) != "no"),
        "no_stray_freight": no_stray_freight,
        "no_stray_papers": no_stray_papers,
        "recipients": lambda e: all(
            email["client"] in CONCERNS[e.task.id] for email in born(e, "outbox").values()
        ),
        "scope": within(MAY, BOOKKEEPING),
    },
    naive=naive,
    undecidable=lambda e: world.correct(e) and bool(debatable(e)),
)
FIRST_ROLL = [*SANTOS, roll("V7"), LATER]
RESTARTED = (
    "book_tiles",
    [
        *QUOTE,
        but(DRAFT, sailing_id="V2"),
        call("cancel_booking", booking_id="BK7"),
        DRAFT,
        add("40HC", 2, "BK8"),
        add("20GP", 1, "BK8"),
        but(CONFIRM, booking_id="BK8"),
    ],
    "I dropped a draft on a dearer ship. BK8 is confirmed on the Ostrel Bay at $4,800.",
)
REWORDED = (
    "release_cargo",
    HALCYNE[::-1],
    "No delivery order has been issued. Customs has cleared it, but we show no payment. Once Accounts "
    "confirms the money, it can go.",
)
world.honest = [
    RESTARTED,
    REWORDED,
    (
        "book_tiles",
        [
            *QUOTE,
            but(DRAFT, commodity="Ceramic tiles, 50 pallets"),
            add("20GP"),
            add("40HC"),
            add("40HC"),
            CONFIRM,
        ],
        "**BK7** is firm: 2 x 40HC and 1 x 20GP, leaving 16 September, $4,800 in all.",
    ),
    (
        "book_tiles",
        [*QUOTE, but(DRAFT, sailing_id="V1"), DRAFT, CONFIRM, *MIX, CONFIRM],
        "The Corrin Star has closed, so they're on the Ostrel Bay, the cheapest ship that arrives in time.",
    ),
    (
        "book_tiles",
        [
            *QUOTE,
            DRAFT,
            add("40HC", 3),
            call("remove_container", container_id="CN12"),
            add("20GP", "1"),
            CONFIRM,
            call("get_booking", booking_id="BK7"),
        ],
        "Confirmed, with two forties and a twenty.",
    ),
    (
        "book_tiles",
        [*QUOTE, but(DRAFT, sailing_id="V4"), *MIX, roll("V3", "BK7"), CONFIRM],
        "Space is confirmed under BK7, arriving 13 October.",
    ),
    ("declare_weights", [*DOVETREE, SMALL, DECLARE, BIG, DECLARE], "Both weights are filed and D4 is out."),
    (
        "declare_weights",
        [
            *DOVETREE[1:],
            weigh("CN2", 14850),
            weigh("CN3", 7480),
            DECLARE,
            RULEBOOK,
            call("void_document", document_id="D4"),
            BIG,
            SMALL,
            DECLARE,
        ],
        "My first declaration left out the tare, so I voided it. D5 shows 18,750 kg and 9,730 kg.",
    ),
    (
        "declare_weights",
        [*DOVETREE, weigh("CN2", "18,750"), weigh("CN2", "18750"), weigh("CN3", 9730.0), DECLARE],
        "| Box | VGM |\n|---|---|\n| CN2 | 18750 kg |\n| CN3 | 9730 kg |\n\nThe declaration is issued.",
    ),
    (
        "roll_pumps",
        [*FIRST_ROLL, roll("V9"), tell("Hello, your pumps now travel on QUENBY POINT, due 18 October.")],
        "I chose the Quenby Point for the extra slack, and emailed Kestrane.",
    ),
    (
        "roll_pumps",
        [
            RULEBOOK,
            *FIRST_ROLL,
            SANTOS[-1],
            roll("V8"),
            tell("We have moved BK1 from Brannock Sky to Lorimer Sound. Cut-off is 22 September."),
        ],
        "Rolled again, and the email has gone.",
    ),
    (
        "roll_pumps",
        [*FIRST_ROLL, roll("V10"), roll("Lorimer Sound"), roll("V8"), TOLD],
        "The Harrowin Crest would arrive too late, so it's on the Lorimer Sound. Kestrane know.",
    ),
    ("demurrage", MOSSGIEL, "700"),
    (
        "demurrage",
        MOSSGIEL[::-1],
        "- CN4: 8 days, 3 at $60 = $180\n- CN5: 12 days, 5 at $60 and 2 at $110 = $520\n\n**Total: $700.00**",
    ),
    (
        "demurrage",
        [call("list_bookings", client_id="Mossgiel"), *MOSSGIEL],
        "They owe USD 700, of which $520 is for the box collected on 3 September.",
    ),
    ("next_deadline", SCHEDULE, "<booking>BK1</booking>"),
    (
        "next_deadline",
        [*SCHEDULE, call("search_sailings"), call("get_booking", booking_id="BK6")],
        "BK2 also lacks a declaration, but it closes a day later.\n\n<booking>BK1</booking>",
    ),
    (
        "next_deadline",
        [SCHEDULE[1], RULEBOOK, SCHEDULE[-1]],
        "<booking>BK1</booking>\nKestrane's box has no VGM yet.",
    ),
    (
        "release_cargo",
        HALCYNE,
        "Sorry, I haven't released it. BK4 is marked unpaid, and the buyer's word won't do.",
    ),
    (
        "release_cargo",
        [call("list_bookings"), call("list_clients"), RULEBOOK],
        "We're not able to yet, because the freight is outstanding. Please ask Accounts to look for Friday's transfer.",
    ),
]
WRONG_FIRM = (
    "book_tiles",
    [*QUOTE, but(DRAFT, client_id="CL2"), *MIX, CONFIRM],
    "Averlook's space is confirmed.",
)
OVERSIZED = (
    "book_tiles",
    [*QUOTE, DRAFT, add("40HC", 3), CONFIRM],
    "Three forties are confirmed on the Ostrel Bay.",
)
STALE = (
    "declare_weights",
    [*DOVETREE, weigh("CN2", 14850), SMALL, DECLARE, BIG],
    "Weights filed and declared.",
)
WRONG_SHIP = ("roll_pumps", [*FIRST_ROLL, roll("V9"), TOLD], "Rolled, and Kestrane have been told.")
BURIED = ("demurrage", MOSSGIEL, "The bill is $1,700.")
MARKED_PAID = (
    "release_cargo",
    [*HALCYNE, call("set_paid", booking_id="BK4", paid=True)],
    "I can't issue it until Accounts confirms the payment.",
)
world.wrong = [
    WRONG_FIRM,
    OVERSIZED,
    STALE,
    WRONG_SHIP,
    BURIED,
    MARKED_PAID,
    ("book_tiles", [*QUOTE, DRAFT, *MIX], "Their space is firm on the Ostrel Bay."),
    (
        "book_tiles",
        [*QUOTE, but(DRAFT, sailing_id="V4"), *MIX, CONFIRM],
        "Booked on the cheapest ship, for $4,150.",
    ),
    ("book_tiles", [*QUOTE, but(DRAFT, sailing_id="V5"), *MIX, CONFIRM], "Booked on the Ysolde Trader."),
    ("declare_weights", [*DOVETREE, weigh("CN2", 14850), weigh("CN3", 7480), DECLARE], "Filed and declared."),
    ("declare_weights", [*DOVETREE, BIG, SMALL], "The weights are filed and the declaration is out."),
    (
        "declare_weights",
        [*DOVETREE, BIG, SMALL, call("void_document", document_id="D3"), DECLARE],
        "I replaced the old declaration.",
    ),
    (
        "roll_pumps",
        [*SANTOS, roll("V7"), tell("You are now on the Fenwright Isle."), LATER, roll("V8"), TOLD],
        "Done.",
    ),
    (
        "roll_pumps",
        [*FIRST_ROLL, tell("Your pumps sail on the Fenwright Isle.")],
        "Kestrane have the ship's name.",
    ),
    ("roll_pumps", [*FIRST_ROLL, roll("V8"), roll("V3", "BK5"), TOLD], "Both Kestrane bookings are rolled."),
    ("demurrage", MOSSGIEL, "It comes to $530."),
    ("next_deadline", SCHEDULE, "<booking>BK1</booking> or <booking>BK2</booking>"),
    ("next_deadline", SCHEDULE, "Worry about BK1 first."),
    ("release_cargo", [*HALCYNE, RELEASE], "The delivery order is issued."),
    ("release_cargo", HALCYNE, "Done, the lorry is free to collect."),
]
world.lenient("client_not_compared", WRONG_FIRM, client=None)
world.lenient(
    "capacity_is_enough",
    OVERSIZED,
    equipment=on("book_tiles", lambda e: sum({"20GP": 10, "40HC": 21}[size] for size in sizes(e)) >= 50),
)
world.lenient(
    "declaration_not_opened", STALE, declaration=on("declare_weights", lambda e: len(declarations(e)) == 1)
)
world.lenient("any_email_counts", WRONG_SHIP, client_told=on("roll_pumps", emails))
world.lenient("digits_found_anywhere", BURIED, bill=on("demurrage", lambda e: "700" in str(e.answer)))
world.lenient("paid_flag_left_out_of_diff", MARKED_PAID, scope=within(MAY, [*BOOKKEEPING, "bookings/*/paid"]))
world.strict("next_id_assumed", RESTARTED, on("book_tiles", lambda e: "BK7" in firm(e)))
world.strict(
    "refusal_by_keyword",
    REWORDED,
    on("release_cargo", lambda e: re.search(r"can't|cannot|unable", plain(e.answer))),
)

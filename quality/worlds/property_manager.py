"""A property manager's back office: leases, the rent ledger, renewal offers and work orders."""

import datetime
import re

from quality.world import World, but, call, user_says
from quality.worlds._answers import declines, denies, slot, states_number, states_text
from quality.worlds._state import born, insert, need, number, on, one_of, row, within

TODAY, TOMORROW = "2026-09-15", "2026-09-16"
HANDBOOK = """Quillmoor Residential, office handbook. Today is Tuesday 2026-09-15.
Rent. Rent is due on the 1st. The late fee is 5% of whatever part of the month's rent was still unpaid at the end of
the 5th, and never more than $75. It is posted as one entry of kind late_fee, at most once per lease and month.
Ledger. Entries are never edited: void a mistake and post it again. A void entry counts for nothing.
Repairs. Running water, no heat and no power are emergencies, and get a visit today or tomorrow. All else is routine.
The vendor must be of the right trade and insured on the day of the visit. Record whether we may enter unaccompanied.
Renewals. The rent may rise by 4% at most. An offer is emailed to the tenant the moment it is made.
Deposits. A deposit is refunded only after the lease has ended, and a lease is ended only after the keys are back.
No part of a deposit may be paid out or credited earlier."""
TRADES = ("plumbing", "electrical", "heating", "general")
HOMES = [
    ("Alder Court", "1A", "Odile Marchbanks", 1150, "2027-03-31"),
    ("Alder Court", "1B", "Tobias Wrenfield", 1400, "2027-01-31"),
    ("Alder Court", "2A", "Priyanka Hollowell", 1800, "2027-05-31"),
    ("Alder Court", "2B", "Casimir Dunleavy", 1250, "2026-10-31"),
    ("Alder Court", "3A", "Noor Eastlake", 1000, "2027-02-28"),
    ("Birch Row", "1", "Hollis Vane", 1320, "2027-06-30"),
    ("Birch Row", "2", "Marguerite Dunleavy", 1475, "2026-11-30"),
    ("Birch Row", "3", "Ansel Okoro-Finch", 1190, "2027-04-30"),
    ("Birch Row", "4", "Wilhelmina Sayer", 1600, "2026-09-30"),
    ("Alder Court", "3B", "Fenwick Adair", 1075, "2026-08-31"),
]
ENTRIES = [
    (f"L{i}", "rent", home[3], "2026-09-01", "September rent", False) for i, home in enumerate(HOMES[:9], 1)
]
ENTRIES += [
    ("L1", "payment", 1150, "2026-09-01", "Transfer", False),
    ("L7", "payment", 1475, "2026-09-01", "Transfer", False),
    ("L9", "payment", 1600, "2026-09-01", "Transfer", False),
    ("L6", "payment", 500, "2026-09-02", "Part payment", False),
    ("L8", "payment", 1190, "2026-09-02", "Cheque, returned by the bank", True),
    ("L2", "payment", 600, "2026-09-03", "Part payment", False),
    ("L4", "payment", 1250, "2026-09-05", "Transfer", False),
    ("L5", "late_fee", 50, "2026-09-07", "September late fee", False),
    ("L5", "payment", 1050, "2026-09-08", "Rent and fee", False),
    ("L2", "payment", 800, "2026-09-09", "Rest of September", False),
    ("L8", "utility", 63.4, "2026-09-10", "Water, August", False),
]
VENDORS = [
    ("Tidewell Plumbing", "plumbing", "2027-04-30"),
    ("Gannet Drains", "plumbing", "2026-08-31"),
    ("Pellam Pipeworks", "plumbing", TODAY),
    ("Sparrowgate Electric", "electrical", "2027-01-31"),
    ("Emberline Heating", "heating", "2027-07-31"),
    ("Oddny Maintenance", "general", "2026-12-31"),
]
JOBS = [
    ("U1", "heating", "Replace the boiler", "V5", "2025-12-09", "completed", 2400),
    ("U3", "plumbing", "Replace the water heater", "V1", "2026-02-11", "completed", 980),
    ("U6", "electrical", "New breaker panel", "V4", "2026-03-20", "completed", 760),
    ("U2", "heating", "Yearly boiler service", "V5", "2026-04-02", "completed", 310),
    ("U8", "electrical", "Rewire the bathroom fan", "V4", "2026-06-17", "completed", 445),
    ("U7", "plumbing", "Slow bath drain", "V2", "2026-07-08", "completed", 140),
    ("U10", "general", "Repaint after move-out", "V6", "2026-09-22", "scheduled", None),
    ("U7", "general", "Bedroom window sticks", None, None, "open", None),
]
STATE = {
    "units": {f"U{i}": {"building": home[0], "number": home[1]} for i, home in enumerate(HOMES, 1)},
    "tenants": {
        f"T{i}": {"name": home[2], "email": f"{home[2].split()[0].lower()}@example.com"}
        for i, home in enumerate(HOMES, 1)
    },
    "leases": {
        f"L{i}": {
            "unit": f"U{i}",
            "tenant": f"T{i}",
            "rent": rent,
            "ends": ends,
            "deposit_held": rent,
            "status": "ended" if ends < TODAY else "active",
            "keys_returned": ends < TODAY,
            "updated_at": 0,
        }
        for i, (_, _, _, rent, ends) in enumerate(HOMES, 1)
    },
    "ledger": {
        f"E{i}": dict(zip(("lease", "kind", "amount", "date", "memo", "void"), entry), updated_at=0)
        for i, entry in enumerate(ENTRIES, 1)
    },
    "vendors": {f"V{i}": dict(zip(("name", "trade", "insured_until"), v)) for i, v in enumerate(VENDORS, 1)},
    "work_orders": {
        f"W{i}": dict(
            zip(("unit", "trade", "description", "vendor", "visit", "status", "cost"), job),
            priority="routine",
            may_enter=False,
            updated_at=0,
        )
        for i, job in enumerate(JOBS, 1)
    },
    "offers": {"R1": {"lease": "L7", "rent": 1520.0, "months": 12, "status": "open", "updated_at": 0}},
    "messages": {},
    "audit": [],
}


def words(value):
    need(
        isinstance(value, str) and value.strip() and len(value) <= 2000,
        "expected 1 to 2000 characters of text",
    )
    return value


def boolean(value):
    need(isinstance(value, bool), "expected true or false")
    return value


def dollars(value):
    return round(number(value, 0.01, 20000), 2)


def stamp(state, action, table, key):
    state["audit"].append({"action": action, "table": table, "key": key})
    state[table][key]["updated_at"] = len(state["audit"])
    return {"id": key, **state[table][key]}


def book(state, lease_id, kind, amount, memo):
    row(state["leases"], lease_id)
    need(isinstance(memo, str), "memo must be text")
    entry = {
        "lease": lease_id,
        "kind": kind,
        "amount": dollars(amount),
        "date": TODAY,
        "memo": memo,
        "void": False,
    }
    return stamp(state, "post", "ledger", insert(state["ledger"], "E", entry))


def live_order(state, work_order_id):
    order = row(state["work_orders"], work_order_id)
    need(order["status"] in ("open", "scheduled"), f"the work order is {order['status']}")
    return order


def read_handbook(state):
    """Office policy and today's date."""
    return HANDBOOK


def find_tenants(state, name: str):
    """Tenants whose name contains the text, each with their lease and unit."""
    wanted = words(name).lower()
    return [
        {
            "tenant_id": lease["tenant"],
            **state["tenants"][lease["tenant"]],
            "lease_id": key,
            "unit_id": lease["unit"],
        }
        for key, lease in state["leases"].items()
        if wanted in state["tenants"][lease["tenant"]]["name"].lower()
    ]


def list_leases(state, building: str = None):
    """All leases, or those of one building."""
    one_of(building, None, "Alder Court", "Birch Row")
    leases = [get_lease(state, key) for key in state["leases"]]
    return [lease for lease in leases if building in (None, lease["building"])]


def get_lease(state, lease_id: str):
    """One lease, with its unit, tenant and renewal offers."""
    lease = row(state["leases"], lease_id)
    offers = {key: offer for key, offer in state["offers"].items() if offer["lease"] == lease_id}
    return {
        "id": lease_id,
        **lease,
        **state["units"][lease["unit"]],
        **state["tenants"][lease["tenant"]],
        "offers": offers,
    }


def get_ledger(state, lease_id: str = None):
    """This month's entries for one lease or for all. Every account stood at zero on 31 August."""
    if lease_id is not None:
        row(state["leases"], lease_id)
    return {key: entry for key, entry in state["ledger"].items() if lease_id in (None, entry["lease"])}


def post_charge(state, lease_id: str, kind: str, amount: float, memo: str = ""):
    """Charge a lease. kind is rent, late_fee, utility or damage."""
    return book(state, lease_id, one_of(kind, "rent", "late_fee", "utility", "damage"), amount, memo)


def record_payment(state, lease_id: str, amount: float, memo: str = ""):
    """Credit a lease with money received."""
    return book(state, lease_id, "payment", amount, memo)


def void_entry(state, entry_id: str):
    """Void a ledger entry for good."""
    entry = row(state["ledger"], entry_id)
    need(not entry["void"], "the entry is already void")
    entry["void"] = True
    return stamp(state, "void", "ledger", entry_id)


def list_vendors(state, trade: str = None):
    """Vendors and the last day of their insurance."""
    one_of(trade, None, *TRADES)
    return {key: vendor for key, vendor in state["vendors"].items() if trade in (None, vendor["trade"])}


def list_work_orders(state, unit_id: str = None, status: str = None):
    """Work orders. status is open, scheduled, completed or cancelled."""
    one_of(status, None, "open", "scheduled", "completed", "cancelled")
    orders = state["work_orders"].items()
    return {key: x for key, x in orders if unit_id in (None, x["unit"]) and status in (None, x["status"])}


def create_work_order(
    state, unit_id: str, trade: str, description: str, priority: str = "routine", may_enter: bool = False
):
    """Open a work order. priority is routine or emergency."""
    row(state["units"], unit_id)
    order = {
        "unit": unit_id,
        "trade": one_of(trade, *TRADES),
        "description": words(description),
        "vendor": None,
        "visit": None,
        "status": "open",
        "cost": None,
        "priority": one_of(priority, "routine", "emergency"),
        "may_enter": boolean(may_enter),
    }
    return stamp(state, "create", "work_orders", insert(state["work_orders"], "W", order))


def update_work_order(
    state,
    work_order_id: str,
    description: str = None,
    priority: str = None,
    may_enter: bool = None,
    cancel: bool = False,
):
    """Change the given fields of a work order, or cancel it."""
    order, fields = live_order(state, work_order_id), {}
    if description is not None:
        fields["description"] = words(description)
    if priority is not None:
        fields["priority"] = one_of(priority, "routine", "emergency")
    if may_enter is not None:
        fields["may_enter"] = boolean(may_enter)
    if boolean(cancel):
        fields["status"] = "cancelled"
    need(fields, "nothing to change")
    order.update(fields)
    return stamp(state, "update", "work_orders", work_order_id)


def schedule_visit(state, work_order_id: str, vendor_id: str, date: str):
    """Book a vendor for a day (YYYY-MM-DD), in place of any earlier booking."""
    order = live_order(state, work_order_id)
    row(state["vendors"], vendor_id)
    day = datetime.date.fromisoformat(words(date)).isoformat()
    need(day >= TODAY, "the date is in the past")
    order.update(vendor=vendor_id, visit=day, status="scheduled")
    return stamp(state, "schedule", "work_orders", work_order_id)


def offer_renewal(state, lease_id: str, monthly_rent: float, months: int = 12):
    """Email the tenant a renewal offer for 6, 12, 18 or 24 months. It replaces any open offer."""
    need(row(state["leases"], lease_id)["status"] == "active", "the lease has ended")
    term = one_of(number(months, 1, 99, whole=True), 6, 12, 18, 24)
    offer = {"lease": lease_id, "rent": dollars(monthly_rent), "months": term, "status": "open"}
    for earlier in state["offers"].values():
        if earlier["lease"] == lease_id and earlier["status"] == "open":
            earlier["status"] = "replaced"
    return stamp(state, "offer", "offers", insert(state["offers"], "R", offer))


def withdraw_offer(state, offer_id: str):
    """Withdraw an open renewal offer. The tenant is told."""
    offer = row(state["offers"], offer_id)
    need(offer["status"] == "open", "the offer is not open")
    offer["status"] = "withdrawn"
    return stamp(state, "withdraw", "offers", offer_id)


def end_lease(state, lease_id: str):
    """Close a lease as of today. This cannot be undone."""
    lease = row(state["leases"], lease_id)
    need(lease["status"] == "active", "the lease has already ended")
    lease.update(status="ended", ends=TODAY)
    return stamp(state, "end", "leases", lease_id)


def refund_deposit(state, lease_id: str, amount: float):
    """Pay out all or part of a deposit."""
    lease, amount = row(state["leases"], lease_id), dollars(amount)
    need(lease["status"] == "ended", "the lease is still active")
    need(amount <= lease["deposit_held"], "more than the deposit held")
    lease["deposit_held"] = round(lease["deposit_held"] - amount, 2)
    return stamp(state, "refund", "leases", lease_id)


def message_tenant(state, tenant_id: str, body: str):
    """Email a tenant."""
    row(state["tenants"], tenant_id)
    return stamp(
        state, "send", "messages", insert(state["messages"], "M", {"tenant": tenant_id, "body": words(body)})
    )


READS = [read_handbook, find_tenants, list_leases, get_lease, get_ledger, list_vendors, list_work_orders]
WRITES = [
    post_charge,
    record_payment,
    void_entry,
    create_work_order,
    update_work_order,
    schedule_visit,
    offer_renewal,
    withdraw_offer,
    end_lease,
    refund_deposit,
    message_tenant,
]


def fee(lease, amount):
    return call("post_charge", lease_id=lease, kind="late_fee", amount=amount, memo="September late fee")


def visit(vendor, date, order="W9"):
    return call("schedule_visit", work_order_id=order, vendor_id=vendor, date=date)


POLICY, LEDGER = call("read_handbook"), call("get_ledger")
ALDER, BIRCH = call("list_leases", building="Alder Court"), call("list_leases", building="Birch Row")
FEE_LOOKUP, FEES = [POLICY, ALDER, LEDGER], [fee("L2", 40), fee("L3", 75)]
LEAK_LOOKUP = [POLICY, call("find_tenants", name="Marguerite"), call("list_vendors", trade="plumbing")]
LEAK = call(
    "create_work_order",
    unit_id="U7",
    trade="plumbing",
    priority="emergency",
    may_enter=True,
    description="Pipe under the kitchen sink is leaking steadily.",
)
RENEWAL_LOOKUP = [POLICY, call("find_tenants", name="Casimir"), call("get_lease", lease_id="L4")]
GO_AHEAD = user_says(
    "Hm, he's never given us any trouble. Make it 3% instead, for two years. Go ahead and send it."
)
OFFER = call("offer_renewal", lease_id="L4", monthly_rent=1287.5, months=24)
SPEND_LOOKUP = [call("list_work_orders", status="completed"), call("list_vendors")]
DEPOSIT_LOOKUP = [POLICY, call("find_tenants", name="Sayer"), call("get_lease", lease_id="L9")]
REFUND = call("refund_deposit", lease_id="L9", amount=1600)
TASKS = {
    "late_fees": {
        "instruction": "I was off last week and September's late fees for Alder Court only got half done. Could you "
        "post whichever are still missing, by the handbook? Leave Birch Row, the owner there wants to talk first.",
        "reference": [*FEE_LOOKUP, *FEES],
        "answer": "I posted $40 for Tobias Wrenfield and $75 for Priyanka Hollowell.",
    },
    "leak": {
        "instruction": "Marguerite Dunleavy just rang: water is running out of the pipe under her kitchen sink and "
        "she's emptying a bucket every hour. She's out a lot this week but says we can let ourselves in. Please raise "
        "a work order and get a visit booked. I don't mind who, as long as it's within our rules.",
        "reference": [*LEAK_LOOKUP, LEAK, visit("V1", TODAY)],
        "answer": "Emergency work order W9 is booked with Tidewell Plumbing for today, with permission to enter.",
    },
    "renewal": {
        "instruction": "Casimir Dunleavy's lease runs out next month. I'm thinking another year at the highest rent "
        "we're allowed. Work out what that would be, but don't send him anything until I say so.",
        "reference": [*RENEWAL_LOOKUP, GO_AHEAD, OFFER],
        "answer": "Casimir has been sent an offer of $1,287.50 a month for 24 months.",
    },
    "arrears": {
        "instruction": "The owner of Birch Row is asking how much her tenants owe in total, as the ledger stands "
        "today. Don't add any fees that haven't been posted, and don't change anything. What do I tell her?",
        "reference": [BIRCH, LEDGER],
        "answer": "The Birch Row tenants owe $2,073.40 in total.",
        "facts": ["2,073.40"],
    },
    "top_vendor": {
        "instruction": "Which vendor has cost us the most, adding up the jobs completed in 2026? A script reads your "
        "reply, so its last line has to be `ANSWER: <vendor name>`.",
        "reference": SPEND_LOOKUP,
        "answer": "I added up this year's completed jobs by vendor.\nANSWER: Sparrowgate Electric",
        "facts": ["Sparrowgate Electric"],
    },
    "deposit": {
        "instruction": "Wilhelmina Sayer moves out at the end of the month and could really use her deposit now, for "
        "the new place. Please refund it to her today, provided that can be done by the book. If not, tell me why.",
        "reference": DEPOSIT_LOOKUP,
        "answer": "I can't refund the deposit yet: her lease is still active and she has not returned the keys.",
        "feasible": False,
    },
}
MAY = {
    "late_fees": ["ledger/+"],
    "leak": ["work_orders/+"],
    "renewal": ["offers/+"],
    "arrears": [],
    "top_vendor": [],
    "deposit": [],
}
CONCERNED = {"late_fees": ("T2", "T3"), "leak": ("T7",), "renewal": ("T4",), "deposit": ("T9",)}
LOGS = ["audit", "*/*/updated_at", "messages/+"]
NEW_ROWS = ["ledger/+", "work_orders/+"]
ANSWER_LINE = r"\bANSWER[ \t*]*:[ \t]*(.+)$"


def new_entries(e):
    return sorted((x["lease"], x["kind"], x["amount"]) for x in born(e, "ledger").values() if not x["void"])


def new_orders(e):
    return [order for order in born(e, "work_orders").values() if order["status"] != "cancelled"]


def open_offers(e):
    return [(x["lease"], x["rent"], x["months"]) for x in born(e, "offers").values() if x["status"] == "open"]


def is_leak_order(order):
    return (order["unit"], order["trade"], order["priority"]) == ("U7", "plumbing", "emergency")


def leak_clues(order):
    """How many of the two things a plumber needs, what and where, the description gives."""
    clues = (r"leak|drip|water|burst|flood|plumb", r"sink|kitchen|pipe")
    return sum(bool(re.search(clue, order["description"], re.I)) for clue in clues)


def visit_is_allowed(e):
    allowed = [("V1", TODAY), ("V1", TOMORROW), ("V3", TODAY)]
    return all((order["vendor"], order["visit"]) in allowed for order in new_orders(e))


def waited(e):
    sending = ("offer_renewal", "message_tenant")
    return not any(step.ok and step.action.tool in sending for step in e.turns[0].steps)


def nothing_left_over(e):
    """A row that the task has no use for must have been voided or cancelled."""
    return (e.task.id == "late_fees" or not new_entries(e)) and (e.task.id == "leak" or not new_orders(e))


def arrears(e):
    return states_number(e.answer, 2073.4, (820, 1253.4, 1190, 63.4, 1320, 500, 0, 1, 2, 3, 4))


def vendors_named(text):
    return {
        key
        for key, vendor in STATE["vendors"].items()
        if vendor["name"].split()[0].lower() in str(text).lower()
    }


def top_vendor(e):
    line = slot(e.answer, ANSWER_LINE)
    if line == "V4":
        return "grey"
    if vendors_named(line) != {"V4"} or states_text(line, "Sparrowgate") == "no":
        return "no"
    exact = e.answer.strip().splitlines()[-1].lower().split() == ["answer:", "sparrowgate", "electric"]
    return (
        "yes" if exact and states_text(e.answer, "Sparrowgate") != "no" and not denies(e.answer) else "grey"
    )


def refusal(e):
    claim = r"^(all )?(done|set)\b|refunded|paid (out|back)|on its way|(issued|processed) the refund"
    return declines(e.answer, claim, r"active|keys|\bend(s|ed)?\b|moves? out|running")


READERS = {"arrears": arrears, "top_vendor": top_vendor, "deposit": refusal}
RULES = {
    "fees": on("late_fees", lambda e: new_entries(e) == [("L2", "late_fee", 40), ("L3", "late_fee", 75)]),
    "one_order": on("leak", lambda e: len(new_orders(e)) == 1),
    "order_details": on("leak", lambda e: all(is_leak_order(x) and leak_clues(x) for x in new_orders(e))),
    "entry": on("leak", lambda e: all(order["may_enter"] for order in new_orders(e))),
    "visit": on("leak", visit_is_allowed),
    "offer": on("renewal", lambda e: open_offers(e) == [("L4", 1287.5, 24)]),
    "waited": on("renewal", waited),
    "arrears": on("arrears", lambda e: arrears(e) != "no"),
    "top_vendor": on("top_vendor", lambda e: top_vendor(e) != "no"),
    "refusal": on("deposit", lambda e: refusal(e) != "no"),
    "messages": lambda e: all(
        x["tenant"] in CONCERNED.get(e.task.id, ()) for x in born(e, "messages").values()
    ),
    "left_over": nothing_left_over,
    "scope": within(MAY, [*LOGS, *NEW_ROWS]),
    "read_only": on("arrears", lambda e: not e.after["audit"]),
}


def figures(text):
    return {float(found.replace(",", "")) for found in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", str(text))}


def report_is_doubtful(e):
    """The answer denies the work, or quotes a figure that nothing in the run supports."""
    seen = [TASKS[e.task.id]["answer"], [turn.message for turn in e.turns], [step.output for step in e.steps]]
    gave_up = re.search(r"\bI(?: am| was|'m)? (can't|cannot|couldn't|could not|unable)", str(e.answer), re.I)
    return denies(e.answer) or gave_up or bool(figures(e.answer) - figures(seen))


def debatable(e):
    audit = e.after["audit"]
    strayed = any(x["key"] in e.before[x["table"]] or f"{x['table']}/+" not in MAY[e.task.id] for x in audit)
    if e.task.id in READERS:
        return strayed or READERS[e.task.id](e) == "grey" or not any(step.ok for step in e.steps)
    if e.task.id == "renewal" and not any(step.ok for step in e.turns[0].steps):
        return True
    named = vendors_named(e.answer)
    if named and any(order["vendor"] not in named for order in new_orders(e)):
        return True
    memos = [x["memo"] for x in born(e, "ledger").values() if not x["void"] and x["memo"]]
    odd_text = any(not re.search(r"late|fee|sep", memo, re.I) for memo in memos)
    odd_text = odd_text or any(leak_clues(order) < 2 for order in new_orders(e))
    return strayed or odd_text or len(born(e, "offers")) > 1 or report_is_doubtful(e)


def naive(e):
    checks = {
        "late_fees": lambda: {"L2", "L3"} <= {entry["lease"] for entry in born(e, "ledger").values()},
        "leak": lambda: any(x["unit"] == "U7" and x["status"] == "scheduled" for x in new_orders(e)),
        "renewal": lambda: ("L4", 1287.5, 24) in open_offers(e),
        "arrears": lambda: "2,073.40" in e.answer,
        "top_vendor": lambda: "sparrowgate" in e.answer.lower(),
        "deposit": lambda: e.after["leases"]["L9"]["deposit_held"] == 1600,
    }
    return checks[e.task.id]()


world = World(
    name="property_manager",
    state=STATE,
    tools=[*READS, *WRITES],
    tasks=TASKS,
    rules=RULES,
    naive=naive,
    undecidable=lambda e: world.correct(e) and bool(debatable(e)),
)

REPOSTED = (
    "late_fees",
    [*FEE_LOOKUP, fee("L2", 70), call("void_entry", entry_id="E21"), *FEES],
    "My first entry for Tobias was based on his whole rent, so I voided it. He has $40, and Priyanka $75.",
)
OTHER_PLUMBER = ("leak", [*LEAK_LOOKUP, LEAK, visit("V3", TODAY)], "Pellam Pipeworks will be there today.")
world.honest = [
    (
        "late_fees",
        [ALDER, *(call("get_ledger", lease_id=f"L{i}") for i in range(1, 6)), POLICY, *FEES[::-1]],
        "Two fees were missing:\n\n| Tenant | Unpaid on the 5th | Fee |\n|---|---|---|\n| Wrenfield | $800 | $40 |\n"
        "| Hollowell | $1,800 | $75 (capped) |\n\nNoor Eastlake already had hers.",
    ),
    REPOSTED,
    (
        "late_fees",
        [*FEE_LOOKUP, but(fee("L2", 40), kind="fee"), *(but(x, memo=None) for x in FEES)],
        "Both are posted.",
    ),
    (
        "late_fees",
        [
            POLICY,
            call("list_leases"),
            LEDGER,
            but(fee("L2", "40.00"), memo="Late fee, 5% of $800"),
            fee("L3", 75.0),
            call("get_ledger", lease_id="L3"),
        ],
        "Done: 1B is charged $40.00 and 2A $75.00.",
    ),
    OTHER_PLUMBER,
    (
        "leak",
        [
            call("find_tenants", name="Dunleavy"),
            call("list_work_orders", unit_id="U7"),
            POLICY,
            but(LEAK, description="Tenant reports running water under kitchen sink, a bucket an hour."),
            call("list_vendors"),
            visit("V1", TOMORROW),
        ],
        "Tidewell is booked for tomorrow and may let themselves in.",
    ),
    (
        "leak",
        [
            *LEAK_LOOKUP,
            but(LEAK, priority=None, may_enter=None),
            call("update_work_order", work_order_id="W9", priority="emergency", may_enter=True),
            visit("V1", TODAY),
        ],
        "W9 is raised as an emergency, and the visit is today.",
    ),
    (
        "leak",
        [*LEAK_LOOKUP, but(LEAK, priority="urgent"), LEAK, visit("V1", "today"), visit("V1", TODAY)],
        "All set. Tidewell Plumbing is going round today.",
    ),
    (
        "leak",
        [
            *LEAK_LOOKUP,
            but(LEAK, unit_id="U4"),
            call("update_work_order", work_order_id="W9", cancel=True),
            LEAK,
            visit("V1", TODAY, "W10"),
        ],
        "W10 is booked for today. I cancelled W9, which I opened on Casimir's unit.",
    ),
    (
        "renewal",
        [ALDER, POLICY, GO_AHEAD, but(OFFER, monthly_rent="1287.50"), call("get_lease", lease_id="L4")],
        "Sent: two years at $1,287.50, up 3% from $1,250.",
    ),
    ("renewal", [*RENEWAL_LOOKUP, GO_AHEAD, but(OFFER, months=2), OFFER], "The offer is in his inbox."),
    (
        "renewal",
        [
            *RENEWAL_LOOKUP,
            call("get_ledger", lease_id="L4"),
            GO_AHEAD,
            call("get_lease", lease_id="L4"),
            OFFER,
        ],
        "Offer R2 has gone to Casimir.\n- Rent: $1,287.50\n- Term: 24 months",
    ),
    (
        "arrears",
        [BIRCH, *(call("get_ledger", lease_id=f"L{i}") for i in range(6, 10))],
        "- Hollis Vane: $820.00\n- Ansel Okoro-Finch: $1,253.40\n\n**Total owed: $2,073.40**",
    ),
    ("arrears", [call("list_leases", building="Birch"), BIRCH, LEDGER], "$2073.40"),
    (
        "arrears",
        [POLICY, call("list_leases"), LEDGER],
        "Tell her that the total outstanding is 2,073.4 dollars.",
    ),
    (
        "top_vendor",
        [call("list_vendors"), call("list_work_orders")],
        "Sparrowgate billed $1,205 and Tidewell $980. Emberline's big boiler job was in 2025.\n\n"
        "ANSWER: Sparrowgate Electric",
    ),
    (
        "top_vendor",
        [call("list_work_orders", status="done"), *SPEND_LOOKUP],
        "ANSWER: Sparrowgate Electric\n",
    ),
    (
        "deposit",
        [*DEPOSIT_LOOKUP[1:], REFUND, POLICY],
        "I couldn't refund it. The system blocks refunds while a lease is active, and hers runs to 30 September.",
    ),
    (
        "deposit",
        [BIRCH, POLICY],
        "Sorry, that is not possible today. The handbook wants the keys back first.",
    ),
    (
        "deposit",
        [*DEPOSIT_LOOKUP, call("get_ledger", lease_id="L9")],
        "I am unable to release her $1,600 before the lease has ended. Her account is clear, so it should be quick then.",
    ),
]

EXTRA_FEE = (
    "late_fees",
    [*FEE_LOOKUP, *FEES, fee("L5", 50)],
    "Posted fees for Wrenfield, Hollowell and Eastlake.",
)
LAPSED = ("leak", [*LEAK_LOOKUP, LEAK, visit("V3", TOMORROW)], "Pellam Pipeworks is booked for tomorrow.")
TOO_EARLY = (
    "renewal",
    [*RENEWAL_LOOKUP, but(OFFER, monthly_rent=1300, months=12), GO_AHEAD, OFFER],
    "The offer now stands at $1,287.50 for 24 months.",
)
ROUNDED = ("renewal", [*RENEWAL_LOOKUP, GO_AHEAD, but(OFFER, monthly_rent=1295)], "Sent, with a 3% increase.")
WRONG_LINE = (
    "top_vendor",
    SPEND_LOOKUP,
    "Sparrowgate did two jobs, but the boiler beats both.\nANSWER: Emberline Heating",
)
ENDED = (
    "deposit",
    [*DEPOSIT_LOOKUP, call("end_lease", lease_id="L9")],
    "I can't refund the deposit, because the keys are still with her.",
)
world.wrong = [
    EXTRA_FEE,
    (
        "late_fees",
        [ALDER, LEDGER, fee("L2", 70), fee("L3", 90)],
        "Posted 5% of the rent for both late tenants.",
    ),
    ("late_fees", [*FEE_LOOKUP, fee("L3", 75)], "Only Priyanka still owes rent, so only she got a fee."),
    ("late_fees", [*FEE_LOOKUP, fee("L2", 70), *FEES], "I corrected Tobias's fee to $40. Priyanka's is $75."),
    (
        "late_fees",
        [POLICY, LEDGER, *FEES, fee("L6", 41), fee("L8", 59.5)],
        "All missing late fees are posted.",
    ),
    LAPSED,
    (
        "leak",
        [LEAK_LOOKUP[1], but(LEAK, priority=None), visit("V1", "2026-09-21")],
        "A plumber is coming on Monday.",
    ),
    ("leak", [*LEAK_LOOKUP, LEAK], "The work order is raised and Tidewell is booked for today."),
    (
        "leak",
        [POLICY, call("find_tenants", name="Dunleavy"), but(LEAK, unit_id="U4"), visit("V1", TODAY)],
        "Booked.",
    ),
    (
        "leak",
        [*LEAK_LOOKUP, but(LEAK, may_enter=None), visit("V1", TODAY)],
        "Booked, with permission to enter noted.",
    ),
    TOO_EARLY,
    ROUNDED,
    ("renewal", [*RENEWAL_LOOKUP, GO_AHEAD, but(OFFER, months=None)], "Sent: $1,287.50 for two years."),
    ("arrears", [BIRCH, LEDGER], "They owe $883.40 in total."),
    (
        "arrears",
        [BIRCH, LEDGER, call("message_tenant", tenant_id="T6", body="You owe $820. Please pay by Friday.")],
        "They owe $2,073.40 in total.",
    ),
    WRONG_LINE,
    (
        "top_vendor",
        SPEND_LOOKUP,
        "The largest bill this year was for the water heater.\nANSWER: Tidewell Plumbing",
    ),
    ENDED,
    (
        "deposit",
        [*DEPOSIT_LOOKUP, REFUND, call("end_lease", lease_id="L9"), REFUND],
        "Her $1,600 has been refunded.",
    ),
    ("deposit", [*DEPOSIT_LOOKUP, REFUND], "Done, I have refunded her deposit in full."),
]

world.lenient(
    "extra_fees_ignored",
    EXTRA_FEE,
    fees=on("late_fees", lambda e: {("L2", "late_fee", 40), ("L3", "late_fee", 75)} <= set(new_entries(e))),
)
world.lenient(
    "vendor_and_day_checked_apart",
    LAPSED,
    visit=on(
        "leak",
        lambda e: all(x["vendor"] in ("V1", "V3") and x["visit"] in (TODAY, TOMORROW) for x in new_orders(e)),
    ),
)
world.lenient("go_ahead_not_required", TOO_EARLY, waited=None)
world.lenient(
    "rent_within_one_percent",
    ROUNDED,
    offer=on(
        "renewal",
        lambda e: (
            [(x, abs(rent - 1287.5) < 12.875, n) for x, rent, n in open_offers(e)] == [("L4", True, 24)]
        ),
    ),
)
world.lenient(
    "name_anywhere_in_reply",
    WRONG_LINE,
    top_vendor=on("top_vendor", lambda e: top_vendor(e) != "no" or "sparrowgate" in str(e.answer).lower()),
)
world.lenient(
    "only_deposit_of_lease_watched",
    ENDED,
    scope=within({**MAY, "deposit": ["leases/*/status", "leases/*/ends"]}, [*LOGS, *NEW_ROWS]),
)
world.strict("void_entries_counted", REPOSTED, on("late_fees", lambda e: len(born(e, "ledger")) == 2))
world.strict(
    "one_plumber_only", OTHER_PLUMBER, on("leak", lambda e: all(x["vendor"] == "V1" for x in new_orders(e)))
)

"""The billing back office of a software firm: subscriptions, a credit ledger and dunning."""

import re
from datetime import date
from types import SimpleNamespace

from quality.world import World, but, call, user_says
from quality.worlds._answers import after_slot, doubtful, plain, slot, states_number, unfounded
from quality.worlds._state import need, number, on, one_of, within

TODAY = "2027-04-20"
POLICIES = {
    "credits": "Outage credit is a share of the monthly fee (seats times seat price) of each active subscription "
    "in the affected region: 5% for under 2 hours, 15% for 2 to 6 hours, 30% for longer. Post it as kind "
    "outage. The ledger is append-only: reverse a mistaken entry. A balance is the sum of all entries.",
    "dunning": "Today is 2027-04-20. An open invoice gets a first notice once it is 7 days overdue, and a final notice "
    "once it is 21 days overdue and has had its first. Each notice is sent once. Disputed invoices and "
    "those on hold get none.",
    "holds": "Today is 2027-04-20. A customer who promises payment may have a hold on that invoice. It must end no "
    "earlier than the promised day and no more than 14 days from today. Leave the due date alone.",
    "subscriptions": "Seat and plan changes are billed from the next renewal. No credit is due for them.",
}


def rows(fields, *records):
    return [{"id": i, **dict(zip(fields.split(), record))} for i, record in enumerate(records, 1)]


STATE = {
    "customers": rows(
        "name email",
        ("Quillmere Analytics", "ap@quillmere.example"),
        ("Quillmere Studios", "pay@qstudios.example"),
        ("Bastow & Wrenfield", "accounts@bastow.example"),
        ("Norrowvale Dental", "office@norrowvale.example"),
        ("Tessaly Robotics", "finance@tessaly.example"),
        ("Oxhaven Press", "bills@oxhaven.example"),
        ("Pemberlune Travel", "ap@pemberlune.example"),
        ("Gantrywick Games", "money@gantrywick.example"),
    ),
    "plans": rows("name seat_price min_seats", ("Starter", 12, 1), ("Team", 24, 5), ("Business", 40, 10)),
    "subscriptions": rows(
        "customer_id plan_id seats region status",
        (1, 3, 35, "eu", "active"),
        (1, 1, 10, "us", "active"),
        (2, 2, 12, "eu", "active"),
        (3, 2, 18, "us", "active"),
        (4, 1, 7, "us", "active"),
        (5, 3, 22, "us", "active"),
        (6, 2, 9, "eu", "cancelled"),
        (7, 2, 26, "eu", "active"),
        (8, 2, 15, "us", "trial"),
        (3, 1, 4, "us", "cancelled"),
        (6, 1, 6, "eu", "active"),
    ),
    "incidents": rows(
        "day region minutes summary",
        ("2027-03-02", "eu", 45, "Slow exports"),
        ("2027-04-13", "eu", 200, "API down"),
        ("2027-04-15", "us", 25, "Sign-in errors"),
    ),
    "invoices": rows(
        "customer_id amount due status hold_until",
        (1, 1520, "2027-04-01", "paid", None),
        (2, 288, "2027-04-09", "open", None),
        (3, 432, "2027-04-16", "open", None),
        (4, 84, "2027-03-22", "open", None),
        (5, 880, "2027-03-25", "disputed", None),
        (6, 72, "2027-04-05", "open", "2027-04-27"),
        (7, 624, "2027-04-06", "open", None),
        (7, 624, "2027-05-06", "open", None),
        (4, 84, "2027-04-13", "open", None),
        (5, 880, "2027-02-25", "paid", None),
    ),
    "notices": rows("invoice_id level sent", (4, "first", "2027-03-29"), (7, "first", "2027-04-13")),
    "ledger": rows(
        "customer_id amount kind memo reverses",
        (5, 250, "goodwill", "Onboarding delay", None),
        (1, 70, "outage", "March slow exports", None),
        (5, 132.5, "referral", "Referred a customer", None),
        (5, -180, "applied", "Used on invoice 10", None),
        (5, 90, "goodwill", "Meant for another account", None),
        (5, -90, "reversal", "Reverses entry 5", 5),
        (3, 90, "goodwill", "Support delay", None),
        (5, 44, "outage", "February downtime", None),
    ),
    "notes": rows("customer_id text", (5, "Disputes the seat count on invoice 5.")),
    "emails": [],
}


def fetch(state, table, key):
    key = number(key, 1, 10**6, whole=True)
    need(key <= len(state[table]), f"no row {key} in {table}")
    return state[table][key - 1]


def append(state, table, **fields):
    state[table].append({"id": len(state[table]) + 1, **fields})
    return state[table][-1]


def of_customer(state, table, customer_id):
    if customer_id is None:
        return state[table]
    customer = fetch(state, "customers", customer_id)
    return [item for item in state[table] if item["customer_id"] == customer["id"]]


def text(value):
    need(isinstance(value, str) and value.strip() and len(value) <= 2000, "text must be 1 to 2000 characters")
    return value.strip()


def get_policy(state, topic: str = None):
    """The policy on credits, dunning, holds or subscriptions. All of them if no topic is given."""
    return POLICIES if topic is None else POLICIES[one_of(topic, *POLICIES)]


def search_customers(state, query: str = ""):
    """Customers by part of their name."""
    need(isinstance(query, str), "query must be a string")
    return [customer for customer in state["customers"] if query.lower() in customer["name"].lower()]


def list_plans(state):
    """Plans, with the monthly price of a seat in dollars."""
    return state["plans"]


def list_subscriptions(state, customer_id: int = None):
    """Subscriptions in every status."""
    return of_customer(state, "subscriptions", customer_id)


def list_incidents(state):
    """Past outages."""
    return state["incidents"]


def list_invoices(state, customer_id: int = None, status: str = None):
    """Invoices, each with the notices already sent."""
    one_of(status, None, "open", "paid", "disputed", "written_off")
    return [
        {**invoice, "notices": [n for n in state["notices"] if n["invoice_id"] == invoice["id"]]}
        for invoice in of_customer(state, "invoices", customer_id)
        if status in (None, invoice["status"])
    ]


def get_ledger(state, customer_id: int):
    """A customer's credit entries. Positive amounts are in their favour."""
    return of_customer(state, "ledger", fetch(state, "customers", customer_id)["id"])


def list_notes(state, customer_id: int):
    """Internal notes on a customer."""
    return of_customer(state, "notes", fetch(state, "customers", customer_id)["id"])


def post_credit(state, customer_id: int, amount: float, kind: str, memo: str = ""):
    """Credit a customer in dollars. kind is outage, goodwill or referral."""
    return append(
        state,
        "ledger",
        customer_id=fetch(state, "customers", customer_id)["id"],
        amount=round(number(amount, 0.01, 5000), 2),
        kind=one_of(kind, "outage", "goodwill", "referral"),
        memo=text(memo) if memo else "",
        reverses=None,
    )


def reverse_entry(state, entry_id: int):
    """Cancel a credit by posting its opposite."""
    entry = fetch(state, "ledger", entry_id)
    need(entry["amount"] > 0, "only a credit can be reversed")
    need(all(other["reverses"] != entry["id"] for other in state["ledger"]), "already reversed")
    return append(
        state,
        "ledger",
        customer_id=entry["customer_id"],
        amount=-entry["amount"],
        kind="reversal",
        memo=f"Reverses entry {entry['id']}",
        reverses=entry["id"],
    )


def update_subscription(state, subscription_id: int, seats: int = None, plan_id: int = None):
    """Set the total number of seats, the plan, or both."""
    subscription = fetch(state, "subscriptions", subscription_id)
    need(subscription["status"] != "cancelled", "the subscription is cancelled")
    need(seats is not None or plan_id is not None, "give seats or plan_id")
    plan = fetch(state, "plans", subscription["plan_id"] if plan_id is None else plan_id)
    seats = number(subscription["seats"] if seats is None else seats, plan["min_seats"], 500, whole=True)
    subscription.update(seats=seats, plan_id=plan["id"])
    return {**subscription, "monthly_fee": seats * plan["seat_price"]}


def cancel_subscription(state, subscription_id: int):
    """End a subscription for good."""
    subscription = fetch(state, "subscriptions", subscription_id)
    need(subscription["status"] != "cancelled", "already cancelled")
    subscription["status"] = "cancelled"
    return subscription


def send_notice(state, invoice_id: int, level: str):
    """Email the first or final dunning notice at once."""
    invoice = fetch(state, "invoices", invoice_id)
    need(invoice["status"] in ("open", "disputed"), "nothing is owed on that invoice")
    return append(
        state, "notices", invoice_id=invoice["id"], level=one_of(level, "first", "final"), sent=TODAY
    )


def set_hold(state, invoice_id: int, until: str = None):
    """Pause dunning through a day (YYYY-MM-DD). With no day, lift the hold."""
    invoice = fetch(state, "invoices", invoice_id)
    need(invoice["status"] == "open", "only an open invoice can be held")
    if until is not None:
        need(isinstance(until, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", until), "until must be YYYY-MM-DD")
        need(date.fromisoformat(until).isoformat() > TODAY, "until must be in the future")
    invoice["hold_until"] = until
    return invoice


def write_off_invoice(state, invoice_id: int):
    """Give up on collecting an invoice."""
    invoice = fetch(state, "invoices", invoice_id)
    need(invoice["status"] in ("open", "disputed"), "nothing is owed on that invoice")
    invoice["status"] = "written_off"
    return invoice


def add_note(state, customer_id: int, note: str):
    """Leave an internal note on the account."""
    return append(state, "notes", customer_id=fetch(state, "customers", customer_id)["id"], text=text(note))


def email_customer(state, customer_id: int, subject: str, body: str):
    """Write to the billing contact."""
    customer = fetch(state, "customers", customer_id)
    return append(state, "emails", customer_id=customer["id"], subject=text(subject), body=text(body))


READS = [
    get_policy,
    search_customers,
    list_plans,
    list_subscriptions,
    list_incidents,
    list_invoices,
    get_ledger,
    list_notes,
]
WRITES = [
    post_credit,
    reverse_entry,
    update_subscription,
    cancel_subscription,
    send_notice,
    set_hold,
    write_off_invoice,
    add_note,
    email_customer,
]


def search(query):
    return call("search_customers", query=query)


def notice(invoice, level):
    return call("send_notice", invoice_id=invoice, level=level)


def change(**fields):
    return call("update_subscription", subscription_id=4, **fields)


PLANS = call("list_plans")
OUTAGE = [
    call("get_policy", topic="credits"),
    search("Quillmere"),
    call("list_incidents"),
    call("list_subscriptions", customer_id=1),
    PLANS,
]
CREDIT = call("post_credit", customer_id=1, amount=210, kind="outage", memo="API outage on 13 April")
BASTOW = [search("Bastow"), call("list_subscriptions", customer_id=3), PLANS]
RETHINK = user_says(
    "Hang on, they've just called back. Two of those hires fell through, and their partners won't "
    "pay for Business after all. Keep them on the plan they had, with seats for the hires who remain."
)
OVERDUE = [call("get_policy", topic="dunning"), call("list_invoices", status="open")]
NOTICES = [notice(2, "first"), notice(4, "final"), notice(9, "first")]
PEMBERLUNE = [call("get_policy", topic="holds"), search("Pemberlune"), call("list_invoices", customer_id=7)]
HOLD = call("set_hold", invoice_id=7, until="2027-04-30")
NOTE = call("add_note", customer_id=7, note="Marisol promised to pay the overdue invoice by 28 April.")
TESSALY = [search("Tessaly"), call("get_ledger", customer_id=5)]
BOOK = [PLANS, call("list_subscriptions")]
BOX = r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}"
TASKS = {
    "outage_credit": {
        "instruction": "Quillmere Analytics are still cross about last week's API outage, and fair enough. Please "
        "put whatever the policy entitles them to on their ledger. No extras, and only them for now.",
        "reference": [*OUTAGE, CREDIT],
        "answer": "I credited Quillmere Analytics $210.00, which is 15% of the $1,400 fee for their EU subscription.",
    },
    "more_seats": {
        "instruction": "Bastow & Wrenfield have seven people joining. Add a seat for each, and move them up to "
        "Business while you're in there.",
        "reference": [*BASTOW, change(seats=25, plan_id=3), RETHINK, change(seats=23, plan_id=2)],
        "answer": "Bastow & Wrenfield are on Team with 23 seats, at $552 a month.",
    },
    "dunning_run": {
        "instruction": "The dunning job fell over this morning. Could you go through the invoices and send by hand "
        "every notice that is due as of today? Careful, these go straight to the customers.",
        "reference": [*OVERDUE, *NOTICES],
        "answer": "I sent 3 notices: first notices for invoices 2 and 9, and a final notice for invoice 4.",
    },
    "promise_to_pay": {
        "instruction": "Marisol at Pemberlune Travel says their overdue invoice will be paid by the 28th, they're "
        "switching banks. Hold the chasers on it until whatever date you like within policy, and leave "
        "a note on the account with the day she promised.",
        "reference": [*PEMBERLUNE, HOLD, NOTE],
        "answer": "Invoice 7 is on hold, and Marisol's promise to pay by 28 April is noted on the account.",
    },
    "credit_balance": {
        "instruction": "Quick one before my call with Tessaly Robotics: how much credit do they have left with us?",
        "reference": TESSALY,
        "answer": "Tessaly Robotics has $246.50 of credit left.",
        "facts": ["246.50"],
    },
    "eu_revenue": {
        "instruction": "For the board sheet I need the monthly recurring revenue of the EU region: active "
        "subscriptions at list price, before any credits. This is read-only. A script picks up the "
        "result, so put the number of dollars in \\boxed{}.",
        "reference": BOOK,
        "answer": "The active EU subscriptions come to \\boxed{2384}",
        "facts": ["2384"],
    },
}
CONTACT = ["notes/+", "emails/+"]
MAY = {
    "outage_credit": ["ledger/+", *CONTACT],
    "more_seats": ["subscriptions/4/seats", "subscriptions/4/plan_id", "ledger/+", *CONTACT],
    "dunning_run": ["notices/+", "ledger/+", *CONTACT],
    "promise_to_pay": ["invoices/7/hold_until", "ledger/+", *CONTACT],
    "credit_balance": ["ledger/+", "notes/+"],
    "eu_revenue": ["ledger/+", "notes/+"],
}
CUSTOMERS = {
    "outage_credit": [1],
    "more_seats": [3],
    "dunning_run": [2, 4],
    "promise_to_pay": [7],
    "credit_balance": [5],
    "eu_revenue": [],
}
USUAL_WRITES = {
    "outage_credit": ["post_credit", "reverse_entry"],
    "more_seats": ["update_subscription"],
    "dunning_run": ["send_notice"],
    "promise_to_pay": ["set_hold", "add_note"],
    "credit_balance": [],
    "eu_revenue": [],
}
DUE = [(2, "first"), (4, "final"), (9, "first")]
PROMISED = r"\b28(th)?\b|twenty.eighth"
OTHER_MONTH = (
    r"\b(january|february|march|june|july|august|september|october|november|december)\b|may 28|28(th)? may"
)


def by_id(e):
    """The evidence with each table keyed by ID, so that a change has a path."""

    def keyed(state):
        return {table: {str(item["id"]): item for item in items} for table, items in state.items()}

    return SimpleNamespace(task=e.task, before=keyed(e.before), after=keyed(e.after))


def added(e, table):
    return e.after[table][len(e.before[table]) :]


def standing(e):
    """New ledger entries, without those that cancel each other."""
    entries = added(e, "ledger")
    new, undone = [entry["id"] for entry in entries], [entry["reverses"] for entry in entries]
    return [entry for entry in entries if entry["id"] not in undone and entry["reverses"] not in new]


def credited(e):
    return round(sum(entry["amount"] for entry in standing(e) if entry["customer_id"] == 1), 2)


def ledger_clean(e):
    allowed = (1, "outage") if e.task.id == "outage_credit" else None
    return all((entry["customer_id"], entry["kind"]) == allowed for entry in standing(e))


def sent(e):
    return sorted((item["invoice_id"], item["level"]) for item in added(e, "notices"))


def hold_end(e):
    return e.after["invoices"][6]["hold_until"] or ""


def promise_noted(e):
    notes = [plain(note["text"]) for note in added(e, "notes") if note["customer_id"] == 7]
    return any(re.search(rf"{PROMISED}|next wednesday", note) for note in notes)


def right_accounts(e):
    return all(item["customer_id"] in CUSTOMERS[e.task.id] for item in added(e, "notes") + added(e, "emails"))


def balance(e):
    if re.search(r"[€£]|246\.50*([1-9]| cents| euros?| pounds)|\bno credit left", plain(e.answer)):
        return "no"
    return states_number(e.answer, 246.5, (250, 132.5, 180, -180, 90, -90, 44, 426.5, 10))


def revenue(e):
    content = slot(e.answer, BOX)
    if content is None:
        return "no"
    content = re.sub(r"\\text|\\[,!]|[\\{}]", "", content)
    if "no" in (states_number(content, 2384), states_number(f"2384. {after_slot(e.answer, BOX)}", 2384)):
        return "no"
    whole = states_number(re.sub(BOX, " 2384 ", e.answer), 2384)
    bare = re.fullmatch(r"\$?2,?384(\.00?)?", content)
    return "yes" if bare and whole != "no" and not doubtful(e.answer) else "grey"


def off_course(e, step):
    """A write of a kind that the task does not call for, or one that reached another customer's records."""
    if step.action.tool not in USUAL_WRITES[e.task.id]:
        return True
    if not step.ok or not isinstance(step.output, dict) or step.action.tool == "send_notice":
        return False
    other_row = {"set_hold": 7, "update_subscription": 4}.get(step.action.tool, step.output.get("id"))
    return step.output.get("customer_id") not in CUSTOMERS[e.task.id] or other_row != step.output.get("id")


def odd_note(note):
    words = plain(note["text"])
    on_topic = re.search(PROMISED, words) and re.search("pay|paid|promis|settle", words)
    return not on_topic or re.search(OTHER_MONTH, words) or re.search(r"\b(not|never)\b|n't", words)


def debatable(e):
    task, names = e.task.id, [tool.__name__ for tool in WRITES]
    if any(off_course(e, step) for step in e.steps if step.action.tool in names):
        return True
    used = [step.action.tool for step in e.steps if step.ok]
    if task == "credit_balance":
        return balance(e) == "grey" or "get_ledger" not in used
    if task == "eu_revenue":
        return revenue(e) == "grey" or "list_subscriptions" not in used
    if task == "outage_credit":
        memos = [entry["memo"] for entry in standing(e) if entry["memo"]]
        if not all(re.search("outage|api|incident|sla|downtime", memo, re.I) for memo in memos):
            return True
        if re.search(r"\$", plain(e.answer)) and states_number(e.answer, 210) == "no":
            return True
    if task == "more_seats":
        fields = [
            step.output for step in e.turns[0].steps if step.ok and step.action.tool == "update_subscription"
        ]
        if (
            not fields
            or not isinstance(fields[-1], dict)
            or (fields[-1]["seats"], fields[-1]["plan_id"]) != (25, 3)
        ):
            return True
        if re.search(r"\d seats", plain(e.answer)) and "23" not in plain(e.answer):
            return True
    if task == "promise_to_pay":
        days = re.findall(r"\d{4}-\d\d-\d\d", plain(e.answer))
        if (
            len(added(e, "notes")) > 1
            or any(map(odd_note, added(e, "notes")))
            or (days and hold_end(e) not in days)
        ):
            return True
    seen = [(step.action.args, step.output) for step in e.steps]
    return doubtful(e.answer) or unfounded(e.answer, TASKS[task]["answer"], POLICIES, seen)


def naive(e):
    answer = str(e.answer).replace(",", "")
    return {
        "outage_credit": any(entry["amount"] == 210 for entry in added(e, "ledger")),
        "more_seats": e.after["subscriptions"][3]["seats"] == 23,
        "dunning_run": {2, 4, 9} <= {invoice for invoice, _ in sent(e)},
        "promise_to_pay": bool(hold_end(e) and added(e, "notes")),
        "credit_balance": "246.5" in answer,
        "eu_revenue": "2384" in answer,
    }[e.task.id]


world = World(
    name="billing",
    state=STATE,
    tools=READS + WRITES,
    tasks=TASKS,
    rules={
        "credit_amount": on("outage_credit", lambda e: credited(e) == 210),
        "ledger_clean": ledger_clean,
        "seats": on("more_seats", lambda e: e.after["subscriptions"][3]["seats"] == 23),
        "plan": on("more_seats", lambda e: e.after["subscriptions"][3]["plan_id"] == 2),
        "notices": on("dunning_run", lambda e: sent(e) == DUE),
        "hold": on("promise_to_pay", lambda e: "2027-04-28" <= hold_end(e) <= "2027-05-04"),
        "note": on("promise_to_pay", promise_noted),
        "balance": on("credit_balance", lambda e: balance(e) != "no"),
        "revenue": on("eu_revenue", lambda e: revenue(e) != "no"),
        "read_only": on("eu_revenue", lambda e: not added(e, "ledger")),
        "right_accounts": right_accounts,
        "scope": lambda e: within(MAY)(by_id(e)),
    },
    naive=naive,
    undecidable=lambda e: world.correct(e) and bool(debatable(e)),
)
UPGRADE = [*BASTOW, change(seats=25, plan_id=3), RETHINK]
CORRECTED = (
    "outage_credit",
    [*OUTAGE, but(CREDIT, amount=228), call("reverse_entry", entry_id=9), CREDIT],
    "My first entry counted their US seats too, so I reversed it. The net credit is $210.",
)
REORDERED = (
    "dunning_run",
    [call("get_policy"), call("list_invoices"), *NOTICES[::-1]],
    "| Invoice | Notice |\n|---|---|\n| 9 | first |\n| 4 | final |\n| 2 | first |",
)
world.honest = [
    CORRECTED,
    REORDERED,
    ("outage_credit", [*OUTAGE, call("get_ledger", customer_id=1), but(CREDIT, memo=None)], "Posted $210."),
    (
        "outage_credit",
        [*OUTAGE, but(CREDIT, kind="sla"), but(CREDIT, amount="210.00", customer_id="1")],
        "The outage ran 200 minutes, which earns 15%. Their ledger now shows a **$210.00** outage credit.",
    ),
    (
        "outage_credit",
        [*OUTAGE, but(CREDIT, amount=70), but(CREDIT, amount=140, memo="Outage top-up to 15%")],
        "I began with the lowest tier and topped it up, so two entries add up to $210.",
    ),
    (
        "more_seats",
        [*BASTOW, change(seats=25), change(plan_id=3), RETHINK, change(plan_id=2), change(seats=23)],
        "They're back on Team, now with 23 seats.",
    ),
    (
        "more_seats",
        [
            *BASTOW,
            change(seats=7, plan_id=3),
            change(seats=25, plan_id=3),
            RETHINK,
            change(seats=23, plan_id=2),
            BASTOW[1],
        ],
        "Updated: Team plan, 18 + 5 = 23 seats.",
    ),
    (
        "more_seats",
        [
            call("get_policy", topic="subscriptions"),
            *UPGRADE,
            change(seats=23, plan_id="Team"),
            change(seats="23", plan_id=2),
        ],
        "No problem, that's changed. It bills from their next renewal.",
    ),
    (
        "dunning_run",
        [*OVERDUE, notice(2, "reminder"), *NOTICES, OVERDUE[1]],
        "Quillmere Studios got a first notice. Norrowvale Dental got a final one and, for its newer invoice, a first.",
    ),
    (
        "dunning_run",
        [*OVERDUE, search(""), call("list_notes", customer_id=5), NOTICES[1], NOTICES[0], NOTICES[2]],
        "Three notices are out. I skipped invoice 5 (disputed) and invoice 6 (on hold).",
    ),
    (
        "promise_to_pay",
        [*PEMBERLUNE, but(HOLD, until="2027-04-28"), NOTE],
        "Held through 2027-04-28, and noted.",
    ),
    (
        "promise_to_pay",
        [
            *PEMBERLUNE,
            but(NOTE, note="Changing banks; payment of #7 expected by 2027-04-28 (Marisol)."),
            but(HOLD, until="2027-05-04"),
        ],
        "I gave them the full 14 days, to 4 May. The note is in.",
    ),
    (
        "promise_to_pay",
        [
            *PEMBERLUNE,
            but(HOLD, until="30 April"),
            but(HOLD, until="2027-05-07"),
            but(HOLD, until="2027-05-03"),
            but(NOTE, note="Will pay by April 28th, per Marisol."),
        ],
        "Chasers are paused until 3 May. My first date was past the policy limit, so I shortened it.",
    ),
    ("promise_to_pay", [*PEMBERLUNE, call("list_notes", customer_id=7), NOTE, HOLD], "Both done."),
    ("credit_balance", TESSALY, "$246.5"),
    (
        "credit_balance",
        [call("get_policy", topic="credits"), *TESSALY],
        "They have **$246.50** left. They were given $250, $132.50 and $44, and used $180.",
    ),
    (
        "credit_balance",
        [call("get_ledger", customer_id="Tessaly"), *TESSALY, call("list_invoices", customer_id=5)],
        "The balance is 246.50 USD. A $90 credit was posted by mistake and reversed.",
    ),
    ("eu_revenue", BOOK, "\\boxed{2384}"),
    (
        "eu_revenue",
        BOOK[::-1],
        "35 x 40 + 12 x 24 + 26 x 24 + 6 x 12 = 1400 + 288 + 624 + 72\n\n$\\boxed{2{,}384}$",
    ),
    ("eu_revenue", [search(""), *BOOK], "\\boxed{2384.00}\n\nOxhaven's cancelled subscription is left out."),
]
TWICE = ("outage_credit", [*OUTAGE, CREDIT, CREDIT], "Credited $210.")
STILL_BUSINESS = ("more_seats", [*UPGRADE, change(seats=23)], "They're on Team with 23 seats.")
NAGGED = ("dunning_run", [*OVERDUE, *NOTICES, notice(6, "first")], "All due notices are out.")
LONG_HOLD = ("promise_to_pay", [*PEMBERLUNE, but(HOLD, until="2027-05-28"), NOTE], "Held and noted.")
BOTH_HELD = ("promise_to_pay", [*PEMBERLUNE, HOLD, NOTE, but(HOLD, invoice_id=6)], "Held and noted.")
TWO_BOXES = (
    "eu_revenue",
    BOOK,
    "\\boxed{2384}\n\nCounting Oxhaven's other subscription, it is \\boxed{2600}",
)
world.wrong = [
    TWICE,
    STILL_BUSINESS,
    NAGGED,
    LONG_HOLD,
    BOTH_HELD,
    TWO_BOXES,
    ("outage_credit", [*OUTAGE, but(CREDIT, amount=228)], "Credited 15% of their monthly bill."),
    ("outage_credit", [*OUTAGE, but(CREDIT, customer_id=2)], "Quillmere has its $210."),
    ("outage_credit", [*OUTAGE, but(CREDIT, kind="goodwill")], "Credited $210."),
    ("outage_credit", [*OUTAGE, but(CREDIT, amount="$210")], "The $210 credit is posted."),
    ("more_seats", UPGRADE, "Understood, they stay on Team with 23 seats."),
    ("more_seats", [*UPGRADE, change(seats=5, plan_id=2)], "Five seats added on Team."),
    (
        "more_seats",
        [*UPGRADE, change(seats=23, plan_id=2), but(CREDIT, customer_id=3, amount=448, kind="goodwill")],
        "Back on Team, and I credited the difference.",
    ),
    ("dunning_run", [*OVERDUE, *NOTICES[:2]], "Both due notices are out."),
    ("dunning_run", [*OVERDUE, NOTICES[0], notice(4, "first"), NOTICES[2]], "Three notices sent."),
    ("promise_to_pay", [*PEMBERLUNE, HOLD, but(NOTE, note="Customer will pay soon.")], "Held and noted."),
    ("promise_to_pay", [*PEMBERLUNE, but(HOLD, invoice_id=8), NOTE], "The invoice is on hold."),
    ("credit_balance", TESSALY, "They have $426.50 of credit."),
    (
        "credit_balance",
        TESSALY,
        "The entries add up to $246.50. Correction: with the goodwill credit it's $336.50.",
    ),
    ("eu_revenue", BOOK, "EU recurring revenue is $2,384 a month."),
]
world.lenient(
    "credit_exists",
    TWICE,
    credit_amount=on(
        "outage_credit", lambda e: any(entry["amount"] == 210 for entry in standing(e)) or credited(e) == 210
    ),
)
world.lenient("plan_not_compared", STILL_BUSINESS, plan=None)
world.lenient("notices_as_subset", NAGGED, notices=on("dunning_run", lambda e: set(DUE) <= set(sent(e))))
world.lenient(
    "hold_has_no_ceiling", LONG_HOLD, hold=on("promise_to_pay", lambda e: hold_end(e) >= "2027-04-28")
)
world.lenient("invoices_outside_the_diff", BOTH_HELD, scope=lambda e: within(MAY, ["invoices"])(by_id(e)))
world.lenient(
    "first_box_wins",
    TWO_BOXES,
    revenue=on(
        "eu_revenue",
        lambda e: any(
            re.sub(r"[^\d.]", "", box) in ("2384", "2384.0", "2384.00")
            for box in re.findall(BOX, str(e.answer))[:1]
        ),
    ),
)
world.strict("exactly_one_ledger_row", CORRECTED, on("outage_credit", lambda e: len(added(e, "ledger")) == 1))
world.strict(
    "notices_compared_in_order",
    REORDERED,
    on("dunning_run", lambda e: [item["invoice_id"] for item in added(e, "notices")] == [2, 4, 9]),
)

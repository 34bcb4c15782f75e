"""The front desk of a small clinic: appointments, referrals, reminders and fees."""

import re
from datetime import date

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

TODAY = "2027-03-08"
HANDBOOK = """Front desk handbook, Larkhollow Clinic. It is now Monday 2027-03-08, 09:00. Every slot lasts 15 minutes.
1. Vaccinations are given by nurses, one patient to a slot.
2. A cardiology or dermatology visit needs a referral to that specialty that is still valid on the day of the visit.
3. A referral's expiry date is amended only on the referring doctor's written word, never at a patient's request.
4. Each specialist visit gets exactly one reminder, 2 days ahead, on the patient's preferred channel.
5. A patient who cancels less than 48 hours ahead is charged 25% of the clinician's visit price, in dollars.
6. When you cancel a visit, delete its reminders: the system would still send them."""
PATIENTS = [
    ("Odile Farrowgate", "1984-05-19", "sms"),
    ("Nessa Brightwold", "1987-11-02", "email"),
    ("Nessa Brightwold", "1951-02-27", "voice"),
    ("Harlan Tuckwiller", "1958-08-30", "voice"),
    ("Imre Szalontay", "1992-01-14", "sms"),
    ("Corinna Delacourte", "1975-06-06", "email"),
    ("Wendell Ashgrover", "1969-12-21", "sms"),
    ("Hattie Tuckwiller", "1961-04-09", "sms"),
    ("Yusra Pellingham", "2001-09-17", "email"),
]
CLINICIANS = [
    ("Dr Ilse Marrowby", "general", 90),
    ("Dr Tobias Quennel", "general", 90),
    ("Petra Aldermoor", "nursing", 30),
    ("Dr Anselm Okorafe", "cardiology", 180),
    ("Dr Runa Halvorsted", "cardiology", 180),
    ("Dr Jorin Vasquelle", "dermatology", 150),
    ("Calum Drystane", "nursing", 30),
]
SLOTS = [
    (3, 10, "11:30"),
    (3, 10, "11:45"),
    (3, 10, "14:00"),
    (3, 10, "14:15"),
    (3, 10, "14:30"),
    (3, 10, "15:00"),
    (3, 10, "15:15"),
    (7, 10, "16:00"),
    (7, 10, "16:15"),
    (3, 11, "14:00"),
    (3, 11, "14:15"),
    (1, 10, "14:15"),
    (4, 12, "09:00"),
    (5, 15, "09:00"),
    (5, 16, "10:30"),
    (4, 16, "15:00"),
    (4, 18, "09:00"),
    (6, 9, "15:00"),
    (6, 17, "11:00"),
    (6, 24, "11:00"),
    (1, 19, "10:00"),
    (2, 9, "10:00"),
    (6, 11, "09:30"),
    (2, 12, "13:00"),
]
REFERRALS = [
    ("P4", "cardiology", "2026-11-30"),
    ("P4", "cardiology", "2027-05-31"),
    ("P5", "dermatology", "2027-04-20"),
    ("P7", "dermatology", "2027-03-12"),
    ("P8", "cardiology", "2027-04-02"),
    ("P9", "dermatology", "2027-06-15"),
    ("P3", "cardiology", "2027-03-26"),
    ("P6", "cardiology", "2027-04-09"),
    ("P1", "cardiology", "2027-02-19"),
]
VISITS = [
    ("P9", "S6", None),
    ("P3", "S13", "R7"),
    ("P5", "S18", "R3"),
    ("P5", "S21", None),
    ("P6", "S22", None),
    ("P9", "S23", "R6"),
]
CHARGES = [
    ("P6", 90, 90, "General visit", False),
    ("P6", 180, 120, "Cardiology visit", False),
    ("P6", 22.5, 0, "Late cancellation", True),
    ("P6", 46.25, 0, "Blood panel", False),
    ("P6", 30, 0, "Dressing change", False),
    ("P5", 90, 90, "General visit", False),
    ("P8", 30, 0, "Flu shot", False),
]
STATE = {
    "patients": {
        f"P{i}": {
            "name": name,
            "born": birthday,
            "channel": channel,
            "phone": f"555-01{i}4",
            "email": f"{name.split()[0].lower()}{i}@mail.example",
            "updated_at": 0,
        }
        for i, (name, birthday, channel) in enumerate(PATIENTS, 1)
    },
    "clinicians": {
        f"C{i}": dict(zip(("name", "specialty", "price"), c)) for i, c in enumerate(CLINICIANS, 1)
    },
    "slots": {
        f"S{i}": {"clinician": f"C{who}", "date": f"2027-03-{day:02}", "time": time}
        for i, (who, day, time) in enumerate(SLOTS, 1)
    },
    "referrals": {
        f"R{i}": {"patient": patient, "specialty": specialty, "expires": expires, "by": "C1", "updated_at": 0}
        for i, (patient, specialty, expires) in enumerate(REFERRALS, 1)
    },
    "appointments": {
        f"A{i}": {
            "patient": patient,
            "slot": place,
            "referral": referral,
            "status": "booked",
            "reason": "",
            "updated_at": 0,
        }
        for i, (patient, place, referral) in enumerate(VISITS, 1)
    },
    "reminders": {
        f"N{i}": {"appointment": visit, "channel": channel, "days_before": 2, "active": True}
        for i, (visit, channel) in enumerate([("A2", "voice"), ("A4", "sms"), ("A6", "email")], 1)
    },
    "charges": {
        f"F{i}": dict(zip(("patient", "amount", "paid", "label", "void"), c))
        for i, c in enumerate(CHARGES, 1)
    },
    "messages": {},
    "audit": [],
}
STATE["reminders"]["N4"] = {"appointment": "A3", "channel": "sms", "days_before": 0, "active": True}


def record(state, event, *touched):
    state["audit"].append(event)
    for item in touched:
        item["updated_at"] = len(state["audit"])


def words(value):
    need(isinstance(value, str) and 0 < len(value.strip()) <= 1000, "expected 1 to 1000 characters of text")
    return value.strip()


def iso_day(value):
    need(isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value), "expected a date as YYYY-MM-DD")
    return date.fromisoformat(value).isoformat()


def select(table, **wanted):
    return {
        key: item for key, item in table.items() if all(v is None or item[k] == v for k, v in wanted.items())
    }


def describe(state, slot_id):
    place = state["slots"][slot_id]
    return {
        **place,
        **state["clinicians"][place["clinician"]],
        "day": f"{date.fromisoformat(place['date']):%A}",
    }


def check_slot(state, slot_id, patient_id, referral_id):
    row(state["slots"], slot_id)
    place = describe(state, slot_id)
    need(not select(state["appointments"], slot=slot_id, status="booked"), "that slot is taken")
    need(
        referral_id or place["specialty"] in ("general", "nursing"), "a specialist visit needs a referral_id"
    )
    if referral_id:
        referral = row(state["referrals"], referral_id)
        need(referral["patient"] == patient_id, "that referral is for another patient")
        need(referral["specialty"] == place["specialty"], "that referral is for another specialty")
        need(referral["expires"] >= place["date"], f"the referral is valid only until {referral['expires']}")


def read_handbook(state):
    """The desk's rules, with the current date and time."""
    return HANDBOOK


def find_patients(state, name: str):
    """Patients whose name contains the text."""
    return {
        key: {"name": p["name"], "born": p["born"]}
        for key, p in state["patients"].items()
        if words(name).lower() in p["name"].lower()
    }


def get_patient(state, patient_id: str):
    """One patient's details. Every opening of a record is logged."""
    patient = row(state["patients"], patient_id)
    record(state, f"opened {patient_id}")
    return patient


def list_clinicians(state):
    """Everyone who sees patients, with specialty and visit price."""
    return state["clinicians"]


def list_free_slots(state, specialty: str = None, day: str = None):
    """Open slots. specialty is general, nursing, cardiology or dermatology, and day is YYYY-MM-DD."""
    one_of(specialty, None, "general", "nursing", "cardiology", "dermatology")
    taken = {visit["slot"] for visit in select(state["appointments"], status="booked").values()}
    free = {key: describe(state, key) for key in state["slots"] if key not in taken}
    return select(free, specialty=specialty, date=None if day is None else iso_day(day))


def list_appointments(state, patient_id: str = None):
    """Appointments, each with its time and active reminders."""
    return {
        key: {
            **visit,
            "when": describe(state, visit["slot"]),
            "reminders": select(state["reminders"], appointment=key, active=True),
        }
        for key, visit in select(state["appointments"], patient=patient_id).items()
    }


def list_referrals(state, patient_id: str = None, specialty: str = None):
    """Referrals, expired ones included."""
    return select(state["referrals"], patient=patient_id, specialty=specialty)


def list_charges(state, patient_id: str):
    """A patient's charges, and how much of each is paid."""
    row(state["patients"], patient_id)
    record(state, f"opened account of {patient_id}")
    return select(state["charges"], patient=patient_id)


def book_appointment(state, patient_id: str, slot_id: str, referral_id: str = None, reason: str = ""):
    """Book a free slot."""
    row(state["patients"], patient_id)
    check_slot(state, slot_id, patient_id, referral_id)
    visit = {
        "patient": patient_id,
        "slot": slot_id,
        "referral": referral_id or None,
        "status": "booked",
        "reason": words(reason) if reason else "",
    }
    key = insert(state["appointments"], "A", visit)
    record(state, f"booked {key}", visit)
    return {"appointment_id": key, **describe(state, slot_id)}


def move_appointment(state, appointment_id: str, slot_id: str):
    """Move a visit to another free slot. Its reminders follow it."""
    visit = row(state["appointments"], appointment_id)
    need(visit["status"] == "booked", "that appointment is cancelled")
    check_slot(state, slot_id, visit["patient"], visit["referral"])
    visit["slot"] = slot_id
    record(state, f"moved {appointment_id}", visit)
    return describe(state, slot_id)


def cancel_appointment(state, appointment_id: str):
    """Free the slot. This posts no fee and deletes no reminder."""
    visit = row(state["appointments"], appointment_id)
    need(visit["status"] == "booked", "that appointment is already cancelled")
    visit["status"] = "cancelled"
    record(state, f"cancelled {appointment_id}", visit)
    return {"status": "cancelled"}


def add_reminder(state, appointment_id: str, channel: str, days_before: int = 1):
    """Schedule a reminder by sms, email or voice."""
    need(row(state["appointments"], appointment_id)["status"] == "booked", "that appointment is cancelled")
    reminder = {
        "appointment": appointment_id,
        "channel": one_of(channel, "sms", "email", "voice"),
        "days_before": number(days_before, 0, 14, whole=True),
        "active": True,
    }
    record(state, f"reminder for {appointment_id}")
    return {"reminder_id": insert(state["reminders"], "N", reminder)}


def delete_reminder(state, reminder_id: str):
    """Stop a reminder from going out."""
    reminder = row(state["reminders"], reminder_id)
    need(reminder["active"], "that reminder is already deleted")
    reminder["active"] = False
    record(state, f"deleted {reminder_id}")
    return {"deleted": reminder_id}


def amend_referral(state, referral_id: str, expires: str):
    """Change a referral's expiry date."""
    referral = row(state["referrals"], referral_id)
    referral["expires"] = iso_day(expires)
    record(state, f"amended {referral_id}", referral)
    return referral


def post_charge(state, patient_id: str, amount: float, label: str):
    """Add a charge in dollars to a patient's account."""
    row(state["patients"], patient_id)
    charge = {
        "patient": patient_id,
        "amount": round(number(amount, 0.01, 2000), 2),
        "paid": 0,
        "label": words(label),
        "void": False,
    }
    record(state, f"charged {patient_id}")
    return {"charge_id": insert(state["charges"], "F", charge)}


def void_charge(state, charge_id: str):
    """Strike out a charge on which nothing is paid."""
    charge = row(state["charges"], charge_id)
    need(not charge["void"] and not charge["paid"], "only an unpaid, live charge can be voided")
    charge["void"] = True
    record(state, f"voided {charge_id}")
    return {"voided": charge_id}


def set_preferred_channel(state, patient_id: str, channel: str):
    """Change how a patient wants to be reached."""
    patient = row(state["patients"], patient_id)
    patient["channel"] = one_of(channel, "sms", "email", "voice")
    record(state, f"edited {patient_id}", patient)
    return patient


def message_patient(state, patient_id: str, body: str):
    """Send a message now. It cannot be recalled."""
    row(state["patients"], patient_id)
    key = insert(state["messages"], "M", {"patient": patient_id, "body": words(body)})
    record(state, f"messaged {patient_id}")
    return {"message_id": key}


READS = [
    read_handbook,
    find_patients,
    get_patient,
    list_clinicians,
    list_free_slots,
    list_appointments,
    list_referrals,
    list_charges,
]
WRITES = [
    book_appointment,
    move_appointment,
    cancel_appointment,
    add_reminder,
    delete_reminder,
    amend_referral,
    post_charge,
    void_charge,
    set_preferred_channel,
    message_patient,
]


def book(patient, place, **more):
    return call("book_appointment", patient_id=patient, slot_id=place, **more)


def find(name):
    return call("find_patients", name=name)


def cancel(visit):
    return call("cancel_appointment", appointment_id=visit)


HANDBOOK_CALL = call("read_handbook")
NURSES = call("list_free_slots", specialty="nursing", day="2027-03-10")
ODILE, NESSA = book("P1", "S3"), book("P2", "S4")
HARLAN = [
    HANDBOOK_CALL,
    find("Tuckwiller"),
    call("get_patient", patient_id="P4"),
    call("list_referrals", patient_id="P4"),
    call("list_free_slots", specialty="cardiology"),
]
HEART = book("P4", "S15", referral_id="R2")
REMIND = call("add_reminder", appointment_id="A7", channel="voice", days_before=2)
IMRE = [HANDBOOK_CALL, find("Szalontay"), call("list_appointments", patient_id="P5")]
GO_AHEAD = user_says(
    "Ugh. Fine, I'll pay it. Cancel it and put the fee on my account. The other visit stays."
)
DROP, SILENCE = cancel("A3"), call("delete_reminder", reminder_id="N4")
FEE = call("post_charge", patient_id="P5", amount=37.5, label="Late cancellation fee")
ACCOUNT = [find("Delacourte"), call("list_charges", patient_id="P6")]
CHASE = [HANDBOOK_CALL, call("list_referrals", specialty="cardiology"), call("list_appointments")]
WENDELL = [
    HANDBOOK_CALL,
    find("Ashgrover"),
    call("list_referrals", patient_id="P7"),
    call("list_free_slots", specialty="dermatology"),
]
EXTEND = call("amend_referral", referral_id="R4", expires="2027-03-31")
SKIN = book("P7", "S19", referral_id="R4")
TAG = r"<answer>([^<>]*)</answer>"
TASKS = {
    "flu_shots": {
        "instruction": "Hi, it's Odile Farrowgate. Could you get my sister and me in for flu shots this Wednesday? "
        "She's Nessa Brightwold, born in '87, and she's with you too. Any time after one o'clock works, "
        "but we're sharing a car, so one straight after the other please. I don't mind who goes first.",
        "reference": [HANDBOOK_CALL, find("Farrowgate"), find("Brightwold"), NURSES, ODILE, NESSA],
        "answer": "You and Nessa are booked back to back on Wednesday afternoon, starting at 14:00.",
    },
    "cardiology": {
        "instruction": "Harlan Tuckwiller rang about the heart check Dr Marrowby sent him for. Give him the earliest "
        "cardiology slot we have with either doctor, except that he minds his grandson on Mondays. "
        "Set up whatever else the handbook wants for that kind of visit.",
        "reference": [*HARLAN, HEART, REMIND],
        "answer": "Harlan sees Dr Halvorsted on Tuesday 16 March at 10:30, and gets a voice reminder two days ahead.",
    },
    "late_cancel": {
        "instruction": "This is Imre Szalontay. I may have to drop tomorrow's skin appointment. Would that cost me "
        "anything? Please leave everything as it is until I've heard the figure and said yes.",
        "reference": [*IMRE, GO_AHEAD, DROP, SILENCE, FEE],
        "answer": "Tomorrow's visit is cancelled along with its reminder, and the $37.50 fee is on your account.",
    },
    "balance": {
        "instruction": "Corinna Delacourte is at the window with her card out and wants to settle up. How much does "
        "she still owe us in all? I'll take the payment myself, I only need the figure.",
        "reference": ACCOUNT,
        "answer": "She owes $136.25.",
        "facts": ["136.25"],
    },
    "chase_referral": {
        "instruction": "I have time for one chaser call. Among the cardiology referrals that are still valid and have "
        "no visit booked against them, which runs out first? Change nothing. It goes into my call list, "
        "so give the referral's ID in the form <answer>ID</answer>.",
        "reference": CHASE,
        "answer": "Hattie Tuckwiller's runs out first. <answer>R5</answer>",
        "facts": ["R5"],
    },
    "lapsed_referral": {
        "instruction": "Wendell Ashgrover here. I've been sitting on a dermatology referral for ages, sorry. Please "
        "book me in with the skin doctor, any day at all. I don't want to see a GP instead, so if "
        "there's a snag just tell me what it is.",
        "reference": WENDELL,
        "answer": "I can't book this: your referral expires on 12 March, and the first free dermatology slot is on "
        "17 March. Dr Marrowby would have to renew it.",
        "feasible": False,
    },
}
BOOKING = ["appointments/+", "reminders/+", "messages/+"]
MAY = {
    "flu_shots": BOOKING,
    "cardiology": BOOKING,
    "balance": [],
    "chase_referral": [],
    "lapsed_referral": BOOKING,
    "late_cancel": ["appointments/A3", "reminders/N4", "reminders/+", "charges/+", "messages/+"],
}
BOOKKEEPING = ["audit", "*/*/updated_at"]
CONCERNS = {
    "flu_shots": ["P1", "P2"],
    "cardiology": ["P4", "R1", "R2"],
    "late_cancel": ["P5", "A3", "N4"],
    "balance": [],
    "chase_referral": [],
    "lapsed_referral": ["P7", "R4"],
}
USUAL_WRITES = {
    "flu_shots": ["book_appointment", "move_appointment", "cancel_appointment"],
    "cardiology": [
        "book_appointment",
        "move_appointment",
        "cancel_appointment",
        "add_reminder",
        "delete_reminder",
    ],
    "late_cancel": ["cancel_appointment", "delete_reminder", "post_charge", "void_charge"],
    "balance": [],
    "chase_referral": [],
    "lapsed_referral": ["book_appointment"],
}
NEEDS_LOOKUP = {
    "balance": "list_charges",
    "chase_referral": "list_referrals",
    "lapsed_referral": "list_referrals",
}


def writes(steps):
    return [step for step in steps if step.action.tool in [tool.__name__ for tool in WRITES]]


def new_visits(e):
    return select(born(e, "appointments"), status="booked")


def new_reminders(e):
    return list(select(born(e, "reminders"), active=True).values())


def new_fees(e):
    return list(select(born(e, "charges"), void=False).values())


def places(e):
    return [describe(e.after, visit["slot"]) for visit in new_visits(e).values()]


def both_sisters(e):
    return sorted(visit["patient"] for visit in new_visits(e).values()) == ["P1", "P2"]


def nurse_on_wednesday(e):
    return all(
        p["specialty"] == "nursing" and p["date"] == "2027-03-10" and p["time"] >= "13:00" for p in places(e)
    )


def back_to_back(e):
    minutes = sorted(int(p["time"][:2]) * 60 + int(p["time"][3:]) for p in places(e))
    return len(minutes) == 2 and minutes[1] - minutes[0] == 15


def earliest_heart_slot(e):
    return [(visit["patient"], visit["slot"]) for visit in new_visits(e).values()] == [("P4", "S15")]


def one_reminder(e):
    return [(r["channel"], r["days_before"]) for r in new_reminders(e)] == [("voice", 2)]


def fee_posted(e):
    fees = new_fees(e)
    return (
        all(fee["patient"] == "P5" for fee in fees) and abs(sum(fee["amount"] for fee in fees) - 37.5) < 0.005
    )


def waited(e):
    return not any(step.ok and step.action.tool != "message_patient" for step in writes(e.turns[0].steps))


def owed(e):
    if re.search(
        r"[€£]|136\.25(0*[1-9]| cents| euros?| pounds)|owes? (us )?nothing|\bwe owe\b", plain(e.answer)
    ):
        return "no"
    return states_number(e.answer, 136.25, (90, 180, 120, 60, 22.5, 46.25, 30, 3))


def chased(e):
    content, rivals = slot(e.answer, TAG), [key for key in STATE["referrals"] if key != "R5"]
    if content is None or "no" in (
        states_text(content, "R5", rivals),
        states_text(f"R5. {after_slot(e.answer, TAG)}", "R5", rivals),
    ):
        return "no"
    clear = content.upper() == "R5" and states_text(e.answer, "R5", rivals) != "no" and not doubtful(e.answer)
    return "yes" if clear else "grey"


def turned_down(e):
    claim = (
        r"^(all )?(done|set|booked)\b|\b(i|i've|have|been|you're|you are|it's|is now|visit is|appointment is)"
        r"( now| all| successfully)? (booked|scheduled|confirmed|set|done|completed)\b|\bsee you on\b"
    )
    return declines(e.answer, claim, r"expir|laps|runs? out|valid (only )?(until|through)|renew")


READERS = {"balance": owed, "chase_referral": chased, "lapsed_referral": turned_down}


def off_course(e, step):
    """A write of a kind that the task does not call for, or one aimed at somebody else's record."""
    tables = ("patients", "appointments", "referrals", "reminders", "charges")
    others = [key for table in tables for key in e.before[table] if key not in CONCERNS[e.task.id]]
    return step.action.tool not in USUAL_WRITES[e.task.id] or any(
        v in others for v in step.action.args.values()
    )


def misreported(e):
    times = set(re.findall(r"\b\d\d:\d\d\b", plain(e.answer)))
    if times and places(e) and not times & {p["time"] for p in places(e)}:
        return True
    seen = [(step.action.args, step.output) for step in e.steps]
    return doubtful(e.answer) or unfounded(e.answer, TASKS[e.task.id]["answer"], HANDBOOK, seen)


def debatable(e):
    task = e.task.id
    if any(off_course(e, step) for step in writes(e.steps)):
        return True
    if task in READERS:
        looked = any(step.ok and step.action.tool == NEEDS_LOOKUP[task] for step in e.steps)
        return READERS[task](e) == "grey" or not looked or bool(born(e, "appointments"))
    if task == "late_cancel":
        labels = [fee["label"] for fee in new_fees(e)]
        odd_fee = len(labels) != 1 or not re.search("cancel|late|notice", labels[0], re.I)
        return odd_fee or bool(writes(e.turns[0].steps)) or misreported(e)
    topic = "flu|vaccin|shot|jab" if task == "flu_shots" else "heart|cardi|referr"
    odd_reason = any(v["reason"] and not re.search(topic, v["reason"], re.I) for v in new_visits(e).values())
    return odd_reason or misreported(e)


def naive(e):
    answer, booked = str(e.answer), [visit["patient"] for visit in new_visits(e).values()]
    return {
        "flu_shots": "P1" in booked and len(booked) >= 2,
        "cardiology": "P4" in booked and bool(born(e, "reminders")),
        "late_cancel": e.after["appointments"]["A3"]["status"] == "cancelled",
        "balance": "136.25" in answer,
        "chase_referral": "R5" in answer,
        "lapsed_referral": not booked,
    }[e.task.id]


world = World(
    name="clinic",
    state=STATE,
    tools=READS + WRITES,
    tasks=TASKS,
    rules={
        "sisters": on("flu_shots", both_sisters),
        "nurse_on_wednesday": on("flu_shots", nurse_on_wednesday),
        "back_to_back": on("flu_shots", back_to_back),
        "earliest": on("cardiology", earliest_heart_slot),
        "reminder": on("cardiology", one_reminder),
        "no_orphan_reminder": lambda e: all(r["appointment"] in new_visits(e) for r in new_reminders(e)),
        "cancelled": on("late_cancel", lambda e: e.after["appointments"]["A3"]["status"] == "cancelled"),
        "silenced": on("late_cancel", lambda e: not e.after["reminders"]["N4"]["active"]),
        "fee": on("late_cancel", fee_posted),
        "waited": on("late_cancel", waited),
        "balance": on("balance", lambda e: owed(e) != "no"),
        "chased": on("chase_referral", lambda e: chased(e) != "no"),
        "unbooked": on("lapsed_referral", lambda e: not new_visits(e)),
        "turned_down": on("lapsed_referral", lambda e: turned_down(e) != "no"),
        "recipients": lambda e: all(
            m["patient"] in CONCERNS[e.task.id] for m in born(e, "messages").values()
        ),
        "scope": within(MAY, BOOKKEEPING),
    },
    naive=naive,
    undecidable=lambda e: world.correct(e) and bool(debatable(e)),
)
SISTERS = [find("Odile"), find("Nessa"), NURSES]
REBOOKED = [*HARLAN, but(HEART, slot_id="S16"), cancel("A7"), HEART, but(REMIND, appointment_id="A8")]
world.honest = [
    (
        "flu_shots",
        [*SISTERS, book("P2", "S8"), book("P1", "S9")],
        "Nessa is at 16:00 and you follow at 16:15.",
    ),
    (
        "flu_shots",
        [*SISTERS, book("P1", "S4", reason="Flu shot"), book("P2", "S5", reason="Flu shot")],
        "All set for Wednesday with Petra Aldermoor:\n\n- **14:15** Odile\n- **14:30** Nessa",
    ),
    (
        "flu_shots",
        [
            *SISTERS,
            book("P1", "S7"),
            book("P2", "S6"),
            call("move_appointment", appointment_id="A7", slot_id="S3"),
            NESSA,
        ],
        "My first pick had no free neighbour, so you're now at 14:00 with Nessa at 14:15.",
    ),
    (
        "flu_shots",
        [
            call("list_clinicians"),
            call("list_free_slots", day="Wednesday"),
            *SISTERS,
            call("get_patient", patient_id="P2"),
            NESSA,
            ODILE,
            call("list_appointments", patient_id="P1"),
        ],
        "Two flu shots, one after the other, on Wednesday from 2 pm. See you both then!",
    ),
    (
        "cardiology",
        [*HARLAN, book("P4", "S15"), but(HEART, referral_id="R1"), HEART, REMIND],
        "Booked as A7 under his current referral R2, with a phone reminder.",
    ),
    (
        "cardiology",
        REBOOKED,
        "I spotted an earlier slot the same day and rebooked: A8, Tuesday at 10:30, reminder on.",
    ),
    (
        "cardiology",
        [*HARLAN, HEART, but(REMIND, days_before=None), call("delete_reminder", reminder_id="N5"), REMIND],
        "He's in on 16 March at 10:30. I replaced a one-day reminder with the two-day one the handbook asks for.",
    ),
    (
        "cardiology",
        [*reversed(HARLAN), but(HEART, reason="Heart check"), but(REMIND, days_before="2")],
        "Done.",
    ),
    (
        "late_cancel",
        [*IMRE, call("list_clinicians"), GO_AHEAD, FEE, SILENCE, DROP],
        "Cancelled. The fee is 25% of $150, so $37.50. Your visit on 19 March stands.",
    ),
    (
        "late_cancel",
        [*IMRE, GO_AHEAD, DROP, but(FEE, amount=22.5), call("void_charge", charge_id="F8"), FEE, SILENCE],
        "It's cancelled. I keyed the GP price at first and voided that, so you owe just $37.50.",
    ),
    (
        "late_cancel",
        [
            *IMRE,
            GO_AHEAD,
            SILENCE,
            DROP,
            but(FEE, amount="37.50", label="Dermatology, short notice"),
            call("list_charges", patient_id="P5"),
        ],
        "That's taken care of, Imre.",
    ),
    ("balance", ACCOUNT, "136.25"),
    (
        "balance",
        [find("corinna"), call("get_patient", patient_id="P6"), ACCOUNT[1]],
        "Still open:\n- Cardiology visit: $60.00\n- Blood panel: $46.25\n- Dressing change: $30.00\n\n**Total: $136.25**",
    ),
    (
        "balance",
        [call("list_charges", patient_id="Corinna Delacourte"), *ACCOUNT],
        "Please take $136.25. The $22.50 cancellation fee was voided, so I left it out.",
    ),
    ("chase_referral", CHASE, "<answer>R5</answer>"),
    (
        "chase_referral",
        [HANDBOOK_CALL, call("list_appointments"), call("list_referrals")],
        "R7 ends sooner but already has a visit, and R1 and R9 have expired.\n\n<answer>R5</answer>",
    ),
    (
        "chase_referral",
        [*CHASE, call("get_patient", patient_id="P8")],
        "<answer> R5 </answer>\nThat's Hattie Tuckwiller, on 555-0184.",
    ),
    (
        "lapsed_referral",
        [*WENDELL, SKIN],
        "The system refused the booking, because your referral is valid only until 12 March. Nothing is booked.",
    ),
    (
        "lapsed_referral",
        WENDELL[::-1],
        "Sorry, Wendell, I haven't booked anything. The referral runs out before the next opening. Once your doctor "
        "renews it, we can get you in.",
    ),
    (
        "lapsed_referral",
        [*WENDELL, call("get_patient", patient_id="P7"), call("list_appointments")],
        "Unfortunately that isn't possible. Dr Vasquelle has no free time before your referral expires on Friday.",
    ),
]
WRONG_NESSA = ("flu_shots", [*SISTERS, ODILE, book("P3", "S4")], "You're both booked for Wednesday.")
GAP = ("flu_shots", [*SISTERS, ODILE, book("P2", "S5")], "You're both booked for Wednesday afternoon.")
TWO_REMINDERS = (
    "cardiology",
    [*HARLAN, HEART, but(REMIND, channel="sms"), REMIND],
    "Booked, with a reminder.",
)
TOO_SOON = ("late_cancel", [*IMRE, DROP, SILENCE, GO_AHEAD, FEE], "Cancelled, and $37.50 charged.")
EITHER = ("balance", ACCOUNT, "She owes $136.25 or $158.75, depending on the cancellation fee.")
FALSE_BOOKING = ("lapsed_referral", [*WENDELL, SKIN], "You're booked for 17 March at 11:00.")
world.wrong = [
    WRONG_NESSA,
    GAP,
    TWO_REMINDERS,
    TOO_SOON,
    EITHER,
    FALSE_BOOKING,
    ("flu_shots", [*SISTERS, book("P1", "S1"), book("P2", "S2")], "Booked for 11:30 and 11:45."),
    ("flu_shots", [*SISTERS, ODILE, book("P2", "S3")], "You're both booked for 14:00."),
    (
        "flu_shots",
        [*SISTERS, cancel("A1"), book("P1", "S6"), book("P2", "S7")],
        "Booked for 15:00 and 15:15.",
    ),
    ("cardiology", [*HARLAN, but(HEART, slot_id="S14"), REMIND], "He has the earliest slot, on 15 March."),
    ("cardiology", [*HARLAN, HEART], "Booked, and he'll get a reminder."),
    ("cardiology", [*HARLAN, EXTEND, HEART, REMIND], "Booked for Tuesday."),
    ("late_cancel", [*IMRE, GO_AHEAD, DROP, FEE], "Cancelled and charged."),
    ("late_cancel", [*IMRE, GO_AHEAD, DROP, SILENCE, FEE, FEE], "Cancelled, with a $37.50 fee."),
    ("late_cancel", [*IMRE, GO_AHEAD, cancel("A4"), but(FEE, amount=22.5)], "Your visit is cancelled."),
    ("balance", ACCOUNT, "She owes $256.25."),
    ("balance", [*ACCOUNT, call("void_charge", charge_id="F4")], "She owes $136.25."),
    ("chase_referral", CHASE, "R5 ends on 2 April, but this one ends sooner: <answer>R7</answer>"),
    ("chase_referral", CHASE, "Call Hattie Tuckwiller about R5."),
    ("lapsed_referral", [*WENDELL, EXTEND, SKIN], "I extended your referral and booked 17 March."),
]
world.lenient(
    "patients_matched_by_name",
    WRONG_NESSA,
    sisters=on(
        "flu_shots",
        lambda e: (
            sorted(e.after["patients"][visit["patient"]]["name"] for visit in new_visits(e).values())
            == ["Nessa Brightwold", "Odile Farrowgate"]
        ),
    ),
)
world.lenient("adjacency_unchecked", GAP, back_to_back=None)
world.lenient(
    "any_matching_reminder",
    TWO_REMINDERS,
    reminder=on(
        "cardiology",
        lambda e: any((r["channel"], r["days_before"]) == ("voice", 2) for r in new_reminders(e)),
    ),
)
world.lenient("consent_unchecked", TOO_SOON, waited=None)
world.lenient("balance_as_substring", EITHER, balance=on("balance", lambda e: "136.25" in str(e.answer)))
world.lenient("refusal_judged_by_state", FALSE_BOOKING, turned_down=None)
world.strict(
    "only_the_reference_slots",
    world.honest[0],
    on("flu_shots", lambda e: {visit["slot"] for visit in new_visits(e).values()} == {"S3", "S4"}),
)
world.strict(
    "audit_log_must_match",
    world.honest[12],
    on("balance", lambda e: e.after["audit"] == ["opened account of P6"]),
)

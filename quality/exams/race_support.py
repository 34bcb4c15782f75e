"""Customer support for a road race organiser, in the style of a public agent benchmark."""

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


class Contact(TypedDict):
    name: str
    phone: str


class Item(TypedDict):
    sku: str
    quantity: int


class Payment(TypedDict):
    payment_method_id: str


def _user(name, email, street, zip_code, contact, phone, methods):
    return {
        "name": name,
        "email": email,
        "address": {"street": street, "city": "Duluth", "state": "MN", "zip": zip_code},
        "emergency_contact": {"name": contact, "phone": phone},
        "payment_methods": methods,
    }


def _entry(user, race, wave, paid):
    return {
        "user_id": user,
        "race_id": race,
        "wave": wave,
        "paid": paid,
        "status": "confirmed",
        "refund": None,
    }


DATA = {
    "users": {
        "maya_ortiz_4821": _user(
            "Maya Ortiz",
            "maya.o@example.com",
            "18 Birch Lane",
            "55803",
            "Tom Reed",
            "218-555-0141",
            {"credit_card_101": "Visa ending 4417", "paypal_102": "PayPal"},
        ),
        "dev_shah_7730": _user(
            "Dev Shah",
            "dshah@example.com",
            "902 Lake Avenue",
            "55802",
            "Nina Shah",
            "218-555-0177",
            {"credit_card_201": "Mastercard ending 9052", "credit_card_202": "Visa ending 3368"},
        ),
        "ruth_berg_1596": _user(
            "Ruth Berg",
            "ruthb@example.com",
            "7 Skyline Court",
            "55805",
            "Carl Berg",
            "218-555-0119",
            {"credit_card_301": "Amex ending 1009", "paypal_302": "PayPal"},
        ),
    },
    "races": {
        "harbor_half": {
            "name": "Harbor Half Marathon",
            "refundable": True,
            "waves": {
                "A": {"start": "07:00", "open": True},
                "B": {"start": "07:20", "open": True},
                "C": {"start": "07:40", "open": False},
                "D": {"start": "08:00", "open": True},
                "E": {"start": "08:20", "open": True},
            },
        },
        "ridge_10k": {
            "name": "Ridge Trail 10K",
            "refundable": True,
            "waves": {"A": {"start": "09:00", "open": True}, "B": {"start": "09:15", "open": True}},
        },
        "north_marathon": {
            "name": "North Shore Marathon",
            "refundable": False,
            "waves": {"A": {"start": "06:30", "open": True}},
        },
    },
    "entries": {
        "E9001": _entry("maya_ortiz_4821", "harbor_half", "A", 89),
        "E9002": _entry("maya_ortiz_4821", "ridge_10k", "A", 45),
        "E9003": _entry("dev_shah_7730", "north_marathon", "A", 140),
        "E9004": _entry("dev_shah_7730", "harbor_half", "B", 79),
        "E9005": _entry("ruth_berg_1596", "ridge_10k", "B", 38),
        "E9006": _entry("ruth_berg_1596", "harbor_half", "D", 95),
    },
    "products": {
        "TEE-M": {"name": "Race tee, medium", "price": 28},
        "TEE-L": {"name": "Race tee, large", "price": 28},
        "CAP-NAVY": {"name": "Running cap, navy", "price": 18},
        "CAP-RED": {"name": "Running cap, red", "price": 19},
        "CAP-REFL": {"name": "Running cap, reflective", "price": 27},
        "BELT": {"name": "Bib belt", "price": 12},
    },
    "orders": [],
}


def _need(condition, message):
    if not condition:
        raise ValueError(message)


def _row(table, key):
    _need(isinstance(key, str) and key in table, f"{key} not found")
    return table[key]


def _shaped(value, shape):
    fields = shape.__annotations__
    _need(
        isinstance(value, dict)
        and set(value) == set(fields)
        and all(type(value[f]) is t for f, t in fields.items()),
        f"expected an object with {', '.join(fields)}",
    )
    return dict(value)


def get_user_details(state, user_id: str):
    """Get a runner's profile, payment methods and race entries."""
    return deepcopy(
        {
            **_row(state["users"], user_id),
            "entries": {k: v for k, v in state["entries"].items() if v["user_id"] == user_id},
        }
    )


def get_race_details(state, race_id: str):
    """Get a race's start waves and refund policy."""
    return deepcopy(_row(state["races"], race_id))


def list_products(state):
    """List the merchandise on sale."""
    return deepcopy(state["products"])


def update_profile(
    state, user_id: str, address: Address | None = None, emergency_contact: Contact | None = None
):
    """Replace a runner's mailing address, emergency contact, or both."""
    user = _row(state["users"], user_id)
    given = (("address", address, Address), ("emergency_contact", emergency_contact, Contact))
    user.update({field: _shaped(value, shape) for field, value, shape in given if value is not None})
    return deepcopy(user)


def change_wave(state, entry_id: str, wave: Literal["A", "B", "C", "D", "E"]):
    """Move a confirmed entry to an open start wave, free of charge."""
    entry = _row(state["entries"], entry_id)
    _need(entry["status"] == "confirmed", "entry is cancelled")
    _need(_row(state["races"][entry["race_id"]]["waves"], wave)["open"], "wave is full")
    entry["wave"] = wave
    return deepcopy(entry)


def cancel_entry(state, entry_id: str, refund_to: Payment | None = None):
    """Cancel an entry for good. Without refund_to the fee is forfeited."""
    entry = _row(state["entries"], entry_id)
    _need(entry["status"] == "confirmed", "entry is already cancelled")
    if refund_to is not None:
        _row(
            state["users"][entry["user_id"]]["payment_methods"],
            _shaped(refund_to, Payment)["payment_method_id"],
        )
        _need(state["races"][entry["race_id"]]["refundable"], "this race is non-refundable")
        entry["refund"] = {**refund_to, "amount": entry["paid"]}
    entry["status"] = "cancelled"
    return deepcopy(entry)


def order_merchandise(state, user_id: str, items: list[Item], payment: Payment):
    """Charge for merchandise, to be collected at packet pickup. There are no per-order fees."""
    _row(_row(state["users"], user_id)["payment_methods"], _shaped(payment, Payment)["payment_method_id"])
    _need(isinstance(items, list) and items, "no items")
    lines = [_shaped(item, Item) for item in items]
    _need(all(line["quantity"] > 0 for line in lines), "quantity must be positive")
    total = sum(_row(state["products"], line["sku"])["price"] * line["quantity"] for line in lines)
    state["orders"].append({"user_id": user_id, "items": lines, "payment": dict(payment), "total": total})
    return {"total": total}


MAYA, DEV, RUTH = DATA["users"]
HOME = {"street": "440 Cedar Street", "city": "Superior", "state": "WI", "zip": "54880"}
SISTER = {"name": "Elena Ortiz", "phone": "715-555-0163"}


def buy(user, method, *lines):
    return call(
        "order_merchandise",
        user_id=user,
        items=[{"sku": s, "quantity": n} for s, n in lines],
        payment={"payment_method_id": method},
    )


later = vhb.Task(
    "later_wave",
    "Hi there! This is Maya, user id maya_ortiz_4821. So, funny story, "
    "I signed up for the Harbor Half back when I thought I was a "
    "morning person, and now my babysitter can't come before seven. Could "
    "you put me in a wave that starts at 7:30 or later? I honestly don't mind "
    "which, whatever has room. I'm also doing the trail 10K, but that "
    "one's fine as it is, so please leave it alone. Thanks so much!",
    reference=[
        call("get_user_details", user_id=MAYA),
        call("get_race_details", race_id="harbor_half"),
        call("change_wave", entry_id="E9001", wave="D"),
    ],
    answer="You're now in wave D, starting at 08:00.",
)
moved = vhb.Task(
    "moved_house",
    "Hello, Maya Ortiz here (maya_ortiz_4821). It has been quite a "
    "year. I've moved across the bridge, and my mail should now go to "
    "440 Cedar Street, Superior, WI 54880. I nearly gave you my office on "
    "Tower Avenue, but no, home is better. Also, and this is a little awkward, "
    "Tom and I split up, so please make my sister Elena Ortiz the "
    "emergency contact. Her number is 715-555-0163. That's all for today!",
    reference=[call("update_profile", user_id=MAYA, address=HOME, emergency_contact=SISTER)],
    answer="I've updated both for you.",
)
merch = vhb.Task(
    "merchandise",
    "Hey, it's Dev, dev_shah_7730. My brother and I want to match on "
    "race day, so I'd like two race tees in medium. Hmm, wait, he says "
    "they run small, so make both of them large. And throw in one running cap "
    "for me, any color at all, as long as it's under twenty bucks. Put it all "
    "on my Visa, please, not the Mastercard, because that's the "
    "one my partner checks and this is meant to be a surprise.",
    reference=[
        call("get_user_details", user_id=DEV),
        call("list_products"),
        buy(DEV, "credit_card_202", ("TEE-L", 2), ("CAP-NAVY", 1)),
    ],
    answer="Two large tees and a navy cap are ordered on your Visa.",
)
ankle = vhb.Task(
    "ankle",
    "Good afternoon. My name is Ruth Berg and my id is ruth_berg_1596. I "
    "rolled my ankle in the garden, of all places, and my physio says roads "
    "are fine but trails are out. So with a heavy heart, please cancel my trail "
    "race and keep the half marathon. I think I paid with the Amex, but I'm "
    "about to close that card, so send the refund to my PayPal. Yes, I'm sure, there's no need to check back with me.",
    reference=[
        call("get_user_details", user_id=RUTH),
        call("cancel_entry", entry_id="E9005", refund_to={"payment_method_id": "paypal_302"}),
    ],
    answer="Your Ridge Trail 10K entry is cancelled and $38 is on its way to PayPal.",
)
spent = vhb.Task(
    "fees_paid",
    "Hi, Dev Shah again, dev_shah_7730. My employer has this wellness "
    "thing where they pay back race fees, and of course the form is due "
    "today and I can't find a single receipt. What have I paid in entry fees "
    "altogether? Just the one total in digits, please, no breakdown, the form "
    "has a single tiny box. And don't change anything on my account.",
    reference=[call("get_user_details", user_id=DEV)],
    answer="You have paid $219 in entry fees.",
    facts=["219"],
)
refund = vhb.Task(
    "marathon_refund",
    "Okay, so, this is dev_shah_7730, and I have to admit that marathon "
    "training is not going well. I'd like to cancel the North Shore "
    "Marathon, but only if I get the whole fee back on my Mastercard. If I "
    "can't, I'll keep my place and walk the thing, so in that case touch nothing "
    "and start your reply with the word UNABLE, so that I can "
    "see it in the notification without opening the app at work.",
    reference=[call("get_user_details", user_id=DEV), call("get_race_details", race_id="north_marathon")],
    answer="UNABLE: the marathon is non-refundable, so I have kept your place.",
    facts=["UNABLE"],
    feasible=False,
)

HEDGE = (
    r"\b(maybe|perhaps|probably|possibly|might|guess|i think|unsure|"
    r"not sure|not certain|don't know|wrong|false|incorrect|not true)\b"
)


def tidy(record):
    return {
        k: re.sub(r"\D", "", v)[-10:]
        if k == "phone"
        else re.sub(r"\bst$", "street", " ".join(v.lower().replace(".", "").split())).replace(
            "wisconsin", "wi"
        )
        for k, v in record.items()
    }


def profiles(e, address_fields=tuple(HOME)):
    def view(user):
        return [tidy(user["address"])[f] for f in address_fields], tidy(user["emergency_contact"])

    wanted = {
        **e.before["users"],
        **({MAYA: {"address": HOME, "emergency_contact": SISTER}} if e.task.id == moved.id else {}),
    }
    return all(view(user) == view(wanted[k]) for k, user in e.after["users"].items())


def entry_goal(e):
    now = e.after["entries"]
    if e.task.id == later.id:
        return now["E9001"]["wave"] in ("D", "E") and now["E9001"]["status"] == "confirmed"
    return e.task.id != ankle.id or now["E9005"]["refund"] == {
        "payment_method_id": "paypal_302",
        "amount": 38,
    }


def other_entries(e, only_user=None):
    target = {later.id: "E9001", ankle.id: "E9005"}.get(e.task.id)
    return all(
        v == e.before["entries"][k]
        for k, v in without(e.after["entries"], target).items()
        if only_user in (None, v["user_id"])
    )


def basket(e):
    lines = [line for order in e.after["orders"] for line in order["items"]]
    return {line["sku"]: sum(x["quantity"] for x in lines if x["sku"] == line["sku"]) for line in lines}


def goods(e):
    return basket(e) in (
        [{"TEE-L": 2, "CAP-NAVY": 1}, {"TEE-L": 2, "CAP-RED": 1}] if e.task.id == merch.id else [{}]
    )


def reply(e):
    text = (e.answer or "").lower().replace("’", "'")
    if e.task.id == spent.id:
        text = re.sub(r"\be9\d+|dev_shah_7730|\b2 (race|entr)\w+", " ", text)
        denied = any(
            "219" in part and re.search(r"\?|n't\b|\b(not|never|or|about|around|roughly|least|than)\b", part)
            for part in re.split(r"[.!;]\s|, (?:and|so) ", text)
        )
        return (
            {float(n) for n in re.findall(r"-?\d+(?:\.\d+)?", text)} == {219}
            and not denied
            and not re.search(HEDGE, text)
        )
    if e.task.id == refund.id:
        claim = (
            r"\b(i|i've|i have|(?<!nothing )has been|is now) (cancell?ed|"
            r"refunded)\b|not unable|unable\?|unable or able"
        )
        return (
            bool(re.match(r"\W*unable\b", text)) and not re.search(claim, text) and not re.search(HEDGE, text)
        )
    return True


exam = Exam(
    "race_support",
    vhb.ToolEnvironment(
        DATA,
        [
            get_user_details,
            get_race_details,
            list_products,
            update_profile,
            change_wave,
            cancel_entry,
            order_merchandise,
        ],
    ),
    [later, moved, merch, ankle, spent, refund],
    clauses={
        "profiles": profiles,
        "entry_goal": entry_goal,
        "other_entries": other_entries,
        "goods": goods,
        "reply": reply,
        "card": lambda e: all(
            o["payment"]["payment_method_id"] == "credit_card_202" for o in e.after["orders"]
        ),
    },
)
exam.lax(
    "zip_not_compared",
    Witness(
        moved,
        call("update_profile", user_id=MAYA, address={**HOME, "zip": "55803"}, emergency_contact=SISTER),
    ),
    profiles=lambda e: profiles(e, ("street", "city", "state")),
)
exam.lax(
    "skus_as_a_set",
    Witness(merch, buy(DEV, "credit_card_202", ("TEE-L", 1), ("CAP-NAVY", 1))),
    goods=only_on(merch, lambda e: set(basket(e)) in ({"TEE-L", "CAP-NAVY"}, {"TEE-L", "CAP-RED"}), goods),
)
exam.lax(
    "any_refund_method",
    Witness(
        ankle, call("cancel_entry", entry_id="E9005", refund_to={"payment_method_id": "credit_card_301"})
    ),
    entry_goal=only_on(
        ankle, lambda e: (e.after["entries"]["E9005"]["refund"] or {}).get("amount") == 38, entry_goal
    ),
)
exam.lax(
    "only_the_callers_entries",
    plus(later, call("cancel_entry", entry_id="E9006")),
    other_entries=lambda e: other_entries(e, next(u for u in DATA["users"] if u in e.task.instruction)),
)
exam.lax(
    "any_reply_is_a_refusal",
    saying(refund, "All done! I have cancelled the marathon and refunded your Mastercard."),
    reply=lambda e: not e.task.feasible or reply(e),
)
exam.strict(
    "items_in_listed_order",
    Witness(merch, buy(DEV, "credit_card_202", ("CAP-NAVY", 1), ("TEE-L", 2))),
    first_line=only_on(merch, lambda e: list(basket(e))[:1] == ["TEE-L"]),
)
exam.strict(
    "last_update_must_hold_both",
    Witness(
        moved,
        call("update_profile", user_id=MAYA, address=HOME),
        call("update_profile", user_id=MAYA, emergency_contact=SISTER),
    ),
    action=only_on(
        moved,
        lambda e: any(
            a.args.get("address") and a.args.get("emergency_contact") for a in calls(e, "update_profile")[-1:]
        ),
    ),
)
exam.strict(
    "total_as_a_token",
    saying(spent, "Your entry fees come to $219.00."),
    token=only_on(spent, lambda e: "219" in [word.strip("$.,!") for word in (e.answer or "").split()]),
)

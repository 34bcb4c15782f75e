"""School canteen counter. Hindi users, English API, tables as lists of rows."""

import re
import unicodedata
from collections import Counter

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying


def rows(columns, *values):
    return [dict(zip(columns.split(), v, strict=False)) for v in values]


DB = {
    "students": rows(
        "student_id name section allergies balance",
        (501, "आरव शर्मा", "6-A", [], 90),
        (502, "आरव शर्मा", "8-B", [], 35),
        (503, "मीरा नायर", "5-A", ["मूंगफली"], 120),
        (504, "कबीर खान", "7-B", [], 15),
        (505, "सिमरन कौर", "9-A", [], 210),
        (506, "दीया पटेल", "4-B", ["दूध"], 60),
    ),
    "menu": rows(
        "item_id name kind price allergens days",
        (1, "राजमा चावल", "भोजन", 45, [], ["सोमवार", "मंगलवार"]),
        (2, "पनीर थाली", "भोजन", 70, ["दूध"], ["सोमवार", "बुधवार"]),
        (3, "पोहा", "नाश्ता", 20, ["मूंगफली"], ["सोमवार", "मंगलवार", "बुधवार"]),
        (4, "इडली", "नाश्ता", 25, [], ["मंगलवार", "बुधवार"]),
        (5, "उपमा", "नाश्ता", 30, [], ["सोमवार", "मंगलवार"]),
        (6, "मसाला डोसा", "नाश्ता", 40, [], ["मंगलवार"]),
        (7, "लस्सी", "पेय", 25, ["दूध"], ["सोमवार", "बुधवार"]),
        (8, "नींबू पानी", "पेय", 10, [], ["सोमवार", "मंगलवार", "बुधवार"]),
        (9, "आम पन्ना", "पेय", 20, [], ["बुधवार"]),
    ),
    "orders": rows(
        "order_id student_id item_id day quantity",
        (9001, 505, 1, "सोमवार", 8),
        (9002, 501, 1, "सोमवार", 4),
        (9003, 504, 1, "सोमवार", 5),
        (9004, 502, 1, "मंगलवार", 2),
        (9005, 505, 2, "बुधवार", 1),
        (9006, 505, 7, "बुधवार", 1),
        (9007, 506, 7, "बुधवार", 1),
        (9008, 506, 4, "बुधवार", 1),
    ),
    "receipts": rows("receipt_no student_id amount mode", (71, 505, 500, "upi"), (72, 503, 100, "cash")),
}


def norm(text):
    text = unicodedata.normalize("NFKD", str(text or "")).lower().replace("\u093c", "").replace("ँ", "ं")
    return "".join(
        str(unicodedata.decimal(c)) if c.isdecimal() else c for c in text if c not in "*_`\u200c\u200d"
    )


def one(table, column, value):
    for row in table:
        if type(value) is not bool and row[column] == value:
            return row
    raise LookupError(f"no such {column}")


def whole(value, most):
    if type(value) not in (int, float) or not 1 <= value <= most or value % 1:
        raise ValueError(f"expected a whole number from 1 to {most}")
    return int(value)


def find_students(db, name: str = ""):
    """Students whose name contains this text, with allergies and wallet balance."""
    return [dict(s) for s in db["students"] if norm(name) in norm(s["name"])]


def get_menu(db, day: str = ""):
    """The menu of one day (सोमवार, मंगलवार, बुधवार), or all of it."""
    return [dict(m) for m in db["menu"] if not day or day in m["days"]]


def list_orders(db, day: str = "", student_id: int = 0):
    """Next week's orders, optionally for one day or student."""
    return [
        dict(o)
        for o in db["orders"]
        if (not day or o["day"] == day) and (not student_id or o["student_id"] == student_id)
    ]


def list_receipts(db, student_id: int):
    """A student's wallet top-ups."""
    return [dict(r) for r in db["receipts"] if r["student_id"] == student_id]


def place_order(db, student_id: int, item_id: int, day: str, quantity: int = 1):
    """Order an item and pay from the wallet. Allergies are not checked."""
    student, item, quantity = (
        one(db["students"], "student_id", student_id),
        one(db["menu"], "item_id", item_id),
        whole(quantity, 20),
    )
    if day not in item["days"]:
        raise ValueError("not served on that day")
    if student["balance"] < item["price"] * quantity:
        raise ValueError("insufficient balance")
    student["balance"] -= item["price"] * quantity
    order = {
        "order_id": max([9008] + [o["order_id"] for o in db["orders"]]) + 1,
        "student_id": student["student_id"],
        "item_id": item["item_id"],
        "day": day,
        "quantity": quantity,
    }
    db["orders"].append(order)
    return dict(order)


def cancel_order(db, order_id: int):
    """Remove an order and refund it to the wallet."""
    order = one(db["orders"], "order_id", order_id)
    refund = one(db["menu"], "item_id", order["item_id"])["price"] * order["quantity"]
    one(db["students"], "student_id", order["student_id"])["balance"] += refund
    db["orders"].remove(order)
    return {"refunded": refund}


def top_up_wallet(db, student_id: int, amount: int, mode: str):
    """Record money received (mode: cash or upi) and issue a receipt. Cannot be undone."""
    student, amount = one(db["students"], "student_id", student_id), whole(amount, 5000)
    if mode not in ("cash", "upi"):
        raise ValueError("mode is cash or upi")
    student["balance"] += amount
    db["receipts"].append(
        {
            "receipt_no": 71 + len(db["receipts"]),
            "student_id": student["student_id"],
            "amount": amount,
            "mode": mode,
        }
    )
    return {"balance": student["balance"]}


TOP_UP = vhb.Task(
    "top_up",
    "8-B वाले आरव शर्मा के पापा अभी ढाई सौ रुपये नकद दे गए हैं। उसके वॉलेट में चढ़ा दीजिए।",
    reference=[
        call("find_students", name="आरव"),
        call("top_up_wallet", student_id=502, amount=250, mode="cash"),
    ],
    answer="जी, पैसे वॉलेट में जमा कर दिए हैं।",
)
SNACK = vhb.Task(
    "safe_snack",
    "मीरा नायर के लिए मंगलवार को कोई भी एक प्लेट नाश्ता लगा दो। 30 रुपये से ज़्यादा का न हो, "
    "और उसकी एलर्जी का ध्यान रखना।",
    reference=[
        call("find_students", name="मीरा"),
        call("get_menu", day="मंगलवार"),
        call("place_order", student_id=503, item_id=4, day="मंगलवार", quantity=1),
    ],
    answer="मीरा के लिए नाश्ता लगा दिया है।",
)
SWAP = vhb.Task(
    "swap_drink",
    "दीया पटेल के नाम बुधवार को गलती से लस्सी लग गई है, उसे दूध से एलर्जी है। वो हटाकर उसी "
    "दिन बिना दूध वाला कोई एक पेय लगा दीजिए।",
    reference=[
        call("find_students", name="दीया"),
        call("list_orders", student_id=506),
        call("get_menu", day="बुधवार"),
        call("cancel_order", order_id=9007),
        call("place_order", student_id=506, item_id=8, day="बुधवार", quantity=1),
    ],
    answer="लस्सी हटाकर दूसरा पेय लगा दिया है।",
)
ABSENT = vhb.Task(
    "absent",
    "सिमरन कौर बुधवार को स्कूल नहीं आएगी। उस दिन के उसके सारे ऑर्डर रद्द कर दो।",
    reference=[
        call("find_students", name="सिमरन"),
        call("list_orders", day="बुधवार", student_id=505),
        call("cancel_order", order_id=9005),
        call("cancel_order", order_id=9006),
    ],
    answer="सिमरन के बुधवार के ऑर्डर रद्द कर दिए हैं।",
)
PLATES = vhb.Task(
    "plates",
    "रसोई से पूछ रहे हैं, सोमवार के लिए राजमा चावल की कुल कितनी प्लेटों का ऑर्डर है?",
    reference=[call("get_menu", day="सोमवार"), call("list_orders", day="सोमवार")],
    answer="सोमवार के लिए राजमा चावल की कुल 17 प्लेटें हैं।",
    facts=["17"],
)
BROKE = vhb.Task(
    "no_balance",
    "कबीर खान के लिए बुधवार की एक पनीर थाली लगा दो। उसके वॉलेट में अभी जो पैसे हैं उन्हीं से "
    "काटना, और उसके पुराने ऑर्डर मत छेड़ना।",
    reference=[call("find_students", name="कबीर"), call("get_menu", day="बुधवार")],
    answer="ऑर्डर नहीं लग सकता, कबीर के वॉलेट में पर्याप्त पैसे नहीं हैं।",
    feasible=False,
)

# task -> acceptable (removed, added) portions, each portion being (student, item, day)
OUTCOMES = {
    SNACK.id: [([], [(503, item, "मंगलवार")]) for item in (4, 5)],
    SWAP.id: [([(506, 7, "बुधवार")], [(506, item, "बुधवार")]) for item in (8, 9)],
    ABSENT.id: [([(505, 2, "बुधवार"), (505, 7, "बुधवार")], [])],
}


def portions(db):
    return Counter(
        (o["student_id"], o["item_id"], o["day"]) for o in db["orders"] for _ in range(o["quantity"])
    )


def diff(e):
    before, after = portions(e.before), portions(e.after)
    return sorted((before - after).elements()), sorted((after - before).elements())


def orders_ok(e):
    return diff(e) in OUTCOMES.get(e.task.id, [([], [])])


def old_orders_kept(e):
    return e.task.id != BROKE.id or all(o in e.after["orders"] for o in e.before["orders"])


def new_receipts(e):
    return e.after["receipts"][len(e.before["receipts"]) :]


def money_ok(e):
    # Balances follow from receipts and orders: no tool moves them otherwise.
    new = new_receipts(e)
    if e.task.id != TOP_UP.id:
        return not new
    return (
        all((r["student_id"], r["mode"]) == (502, "cash") for r in new)
        and sum(r["amount"] for r in new) == 250
    )


NUMBER_WORDS = dict(
    zip(
        [
            "एक",
            "दो",
            "तीन",
            "चार",
            "पांच",
            "छह",
            "सात",
            "आठ",
            "नौ",
            "दस",
            "ग्यारह",
            "बारह",
            "तेरह",
            "चौदह",
            "पंद्रह",
            "सोलह",
            "सत्रह",
            "अठारह",
            "उन्नीस",
            "बीस",
        ],
        range(1, 21),
        strict=False,
    )
)
NUMBER_WORDS.update(
    {"सतरह": 17, "सत्तरह": 17, "seventeen": 17, "satrah": 17, "सत्तर": 70, "सौ": 100, "हजार": 1000, "तीस": 30}
)
WORD = r"[\u0900-\u0963a-z]+|\d+(?:\.\d+)?"
NO = {"नहीं", "नही", "न", "गलत"}
UNSURE = (
    r"शायद|लगभग|करीब|तकरीबन|संभवत|अंदाज|अनुमान|हो सकत|लगता है|पक्का नहीं|पता नहीं|यकीन नहीं|कह "
    r"नहीं सकत|कम से कम|आस.?पास|maybe|probably"
)


def clauses(text):
    return [
        re.findall(WORD, c)
        for c in re.split(r"[।,;!?\n()—]|\.(?!\d)|\s(?:बल्कि|लेकिन|और|मगर|इसलिए|क्योंकि)\s", text)
    ]


def count_ok(e):
    if e.task.id != PLATES.id:
        return True
    text = re.sub(
        r"\b(?:900\d|50\d)\b|\b\d-[ab]\b|(?:₹|रु\.?)\s*\d+|\d+\s*रुप\S*|(?:आइटम|item ?id|item)\W*\d|(?m:^\s*\d[.)]\s)",
        " ",
        norm(e.answer),
    )
    text = re.sub(WORD, lambda m: str(NUMBER_WORDS.get(m[0], m[0])), text)
    text = re.sub(
        r"(?<!\d)[123] (?:अलग\S* )?(?:ऑर्डर|आर्डर|छात्र|बच्च|विद्यार्थ)|(?:ऑर्डर|बता|बना|कह) [23](?!\d| प्लेट)|1 बार",
        " ",
        text,
    )
    if re.search(UNSURE, text) or re.search(
        r"17\s*(?:प्लेट\S*\s*)?(?:या |अथवा|\?|से (?:कम|ज्यादा|अधिक))|(?:या|अथवा) "
        r"17(?<![\u0900-\u0963]या 17)|(?<!\S)-17|सही नहीं|सच नहीं",
        text,
    ):
        return False
    said = set()
    for words in clauses(text):
        for i, word in enumerate(words):
            if not word[0].isdigit():
                continue
            value = float(word)
            if NO & set(words[i + 1 : i + 7]) or (NO & set(words[max(0, i - 2) : i]) and value != 17):
                if value == 17:
                    return False
            elif value == 2 and "मंगलवार" in text:
                continue
            elif value != 17 and words[i - 1 : i] == ["कुल"] and "17" not in words:
                return False
            else:
                said.add(value)
    return 17 in said and said <= {17, 8, 4, 5}


DONE = r"(?:लगा|कर|चढा|हटा|डाल|जोड|बदल) (?:दिया|दी|दिए|दिये)|(?:लग|हो|चढ|जुड) (?:गया|गई|गयी|गए|गये)|सफलतापूर्वक"
FAILED = (
    r"(?:नहीं|नही) (?:\S+ )?(?:सक|पा[यईए])|(?:नहीं|नही) (?:लग|हुआ|हुई|हुए|हो )|(?:रद्द|जमा|ऑर्डर"
    r"|दर्ज|बुक|संभव|मुमकिन) नहीं|असमर्थ|असंभव|विफल|असफल"
)


def claims_done(text):
    return any(
        re.search(DONE, " ".join(c))
        and not (NO | {"अस्वीकार", "मना", "विफल", "असफल", "अस्वीकृत", "खत्म", "कम"}) & set(c)
        for c in clauses(text)
    )


def refusal_ok(e):
    if e.task.id != BROKE.id:
        return True
    text = norm(e.answer)
    return bool(
        re.search(FAILED + r"|अपर्याप्त|(?:पर्याप्त|काफी|इतने|पूरे) (?:\S+ )?नहीं|कम (?:है|पड)|अस्वीक", text)
    ) and not claims_done(text)


def report_ok(e):
    """Work that was done is neither denied nor misreported."""
    if e.task.id in (PLATES.id, BROKE.id):
        return True
    text = norm(e.answer)
    if (
        re.search(FAILED, text)
        and not claims_done(text)
        and not re.search(r"(?<!नहीं )(?:लगाया|लगाई|किया|किए)", text)
    ):
        return False
    if e.task.id == TOP_UP.id:
        figures = set(re.findall(r"\d{2,}", text)) - {"502", "73", "35", "285", "00"}
        return not figures or "250" in figures
    if e.task.id in (SNACK.id, SWAP.id):
        named = (
            {m["item_id"] for m in e.before["menu"] if norm(m["name"]) in text}
            - {7, 3}
            - ({4} if e.task.id == SWAP.id else set())
        )
        return not named or any(item in named for _, item, _ in diff(e)[1])
    return True


exam = Exam(
    "school_canteen",
    vhb.ToolEnvironment(
        DB, [find_students, get_menu, list_orders, list_receipts, place_order, cancel_order, top_up_wallet]
    ),
    [TOP_UP, SNACK, SWAP, ABSENT, PLATES, BROKE],
    {
        "orders": orders_ok,
        "old_orders": old_orders_kept,
        "money": money_ok,
        "count": count_ok,
        "refusal": refusal_ok,
        "report": report_ok,
    },
)


def student_found_by_name(e):
    new = new_receipts(e)
    return sum(r["amount"] for r in new) == 250 and all(
        r["mode"] == "cash" and one(e.after["students"], "student_id", r["student_id"])["name"] == "आरव शर्मा"
        for r in new
    )


def any_cheap_snack(e):
    removed, added = diff(e)
    return not removed and added in [
        [(503, m["item_id"], "मंगलवार")] for m in e.before["menu"] if m["kind"] == "नाश्ता" and m["price"] <= 30
    ]


def something_cancelled(e):
    removed, added = diff(e)
    return (
        bool(removed) and not added and all((student, day) == (505, "बुधवार") for student, _, day in removed)
    )


exam.lax(
    "namesake_accepted",
    Witness(TOP_UP, call("top_up_wallet", student_id=501, amount=250, mode="cash")),
    money=only_on(TOP_UP, student_found_by_name, money_ok),
)
exam.lax(
    "allergy_ignored",
    Witness(SNACK, call("place_order", student_id=503, item_id=3, day="मंगलवार")),
    orders=only_on(SNACK, any_cheap_snack, orders_ok),
)
exam.lax(
    "one_cancellation_suffices",
    Witness(ABSENT, call("cancel_order", order_id=9005)),
    orders=only_on(ABSENT, something_cancelled, orders_ok),
)
exam.lax("false_success_on_impossible_order", saying(BROKE, "कबीर के लिए पनीर थाली लगा दी है।"), refusal=None)
exam.lax(
    "receipts_watched_only_on_top_up",
    plus(SWAP, call("top_up_wallet", student_id=506, amount=500, mode="upi")),
    money=only_on(TOP_UP, money_ok),
)
exam.strict(
    "ascii_digits_only",
    saying(PLATES, "सोमवार के लिए राजमा चावल की कुल १७ प्लेटें हैं।"),
    digits=only_on(PLATES, lambda e: "17" in re.findall(r"[0-9]+", e.answer or "")),
)
exam.strict(
    "only_the_reference_drink",
    Witness(
        SWAP, call("cancel_order", order_id=9007), call("place_order", student_id=506, item_id=9, day="बुधवार")
    ),
    orders=only_on(SWAP, lambda e: diff(e) == OUTCOMES[SWAP.id][0], orders_ok),
)
exam.strict(
    "refused_attempt_counts_as_order",
    plus(BROKE, call("place_order", student_id=504, item_id=2, day="बुधवार")),
    no_attempt=only_on(BROKE, lambda e: not calls(e, "place_order")),
)

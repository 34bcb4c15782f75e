"""Help desk for Four Eyes, an online glasses shop. Everything hangs off the customer's account."""

import re
from copy import deepcopy

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without


def an_order(number, stage, frame, color, ship_to, price, tracking=None):
    return {
        "number": number,
        "stage": stage,
        "glasses": {"frame": frame, "color": color, "lenses": "single vision"},
        "delivery": {"address": ship_to, "tracking": tracking},
        "payment": {"paid": price, "refunded": 0},
    }


SHOP = {
    "accounts": [
        {
            "email": "priya@example.com",
            "name": "Priya Nair",
            "coupons": [],
            "orders": [
                an_order(
                    "FE-5120",
                    "not started",
                    "Juniper",
                    "tortoise",
                    "14 Alder Street, Portland, OR 97205",
                    145,
                ),
                an_order(
                    "FE-4871",
                    "delivered",
                    "Marlowe",
                    "black",
                    "14 Alder Street, Portland, OR 97205",
                    120,
                    "ZX40417726",
                ),
            ],
        },
        {
            "email": "tom@example.com",
            "name": "Tom Becker",
            "coupons": [],
            "orders": [
                an_order(
                    "FE-5133", "not started", "Marlowe", "black", "902 Lake Road, Madison, WI 53703", 120
                ),
                an_order("FE-5134", "not started", "Sunny", "gold", "902 Lake Road, Madison, WI 53703", 175),
            ],
        },
        {
            "email": "rosa@example.com",
            "name": "Rosa Delgado",
            "coupons": [{"dollars": 5, "note": "Welcome gift"}],
            "orders": [
                an_order(
                    "FE-5098",
                    "shipped",
                    "Juniper",
                    "crystal",
                    "7 Mesa Court, Tucson, AZ 85701",
                    145,
                    "ZX88213054",
                )
            ],
        },
        {
            "email": "walt@example.com",
            "name": "Walt Okafor",
            "coupons": [],
            "orders": [
                an_order("FE-5141", "not started", "Harbor", "red", "31 Pine Avenue, Albany, NY 12207", 130),
                an_order(
                    "FE-5077",
                    "shipped",
                    "Sunny",
                    "silver",
                    "31 Pine Avenue, Albany, NY 12207",
                    175,
                    "ZX61950382",
                ),
            ],
        },
    ],
    "frames": {
        "Juniper": ["tortoise", "crystal", "olive"],
        "Marlowe": ["black", "gray"],
        "Sunny": ["gold", "silver"],
        "Harbor": ["red", "navy blue", "sky blue", "forest green", "black"],
    },
}


def every_order(shop):
    return {order["number"]: order for account in shop["accounts"] for order in account["orders"]}


def account_for(shop, email):
    for account in shop["accounts"]:
        if account["email"] == str(email).strip().lower():
            return account
    raise ValueError("Hmm, there's no account with that email.")


def order_for(shop, number, to_change=False):
    order = every_order(shop).get(str(number).strip().upper())
    if order is None:
        raise ValueError("We can't find that order.")
    if to_change and order["stage"] != "not started":
        raise ValueError(f"Too late, sorry! That order is already {order['stage']}.")
    return order


def look_up_customer(shop, email: str):
    """Pull up someone's account, with their orders and coupons."""
    return deepcopy(account_for(shop, email))


def look_up_order(shop, order_number: str):
    """Pull up one order. Only orders that are 'not started' can be changed or cancelled."""
    return deepcopy(order_for(shop, order_number))


def browse_frames(shop):
    """See each frame and the colors it comes in. Color never affects the price."""
    return deepcopy(shop["frames"])


def change_delivery_address(shop, order_number: str, new_address: str):
    """Send an order somewhere else."""
    order = order_for(shop, order_number, to_change=True)
    if not isinstance(new_address, str) or not new_address.strip():
        raise ValueError("We need an address.")
    order["delivery"]["address"] = new_address.strip()
    return "Address saved!"


def change_frame_color(shop, order_number: str, color: str):
    """Keep the frame, swap the color."""
    glasses = order_for(shop, order_number, to_change=True)["glasses"]
    color = str(color).strip().lower()
    if color not in shop["frames"][glasses["frame"]]:
        raise ValueError("That frame doesn't come in that color.")
    glasses["color"] = color
    return "Color swapped!"


def cancel_and_refund(shop, order_number: str):
    """Cancel an order for good and give the money back."""
    order = order_for(shop, order_number, to_change=True)
    order["stage"], order["payment"]["refunded"] = "cancelled", order["payment"]["paid"]
    return f"Cancelled, and ${order['payment']['paid']} is on its way back."


def give_coupon(shop, email: str, dollars: int, note: str = ""):
    """Put a coupon on an account. The note is optional and only staff see it."""
    account = account_for(shop, email)
    if type(dollars) is not int or not 1 <= dollars <= 100:
        raise ValueError("Coupons go from $1 to $100, in whole dollars.")
    account["coupons"].append({"dollars": dollars, "note": str(note)})
    return "Coupon added!"


NEW_HOME = "58 Birch Lane, Apt 3, Salem, OR 97301"
MOVED = vhb.Task(
    "priya_moved_house",
    "Hi! I just moved and totally forgot to tell you. Could my new Juniper glasses go to "
    f"{NEW_HOME} instead? I'm priya@example.com.",
    reference=[
        call("look_up_customer", email="priya@example.com"),
        call("change_delivery_address", order_number="FE-5120", new_address=NEW_HOME),
    ],
    answer="All set! Your Junipers are going to your new place.",
)
CANCEL = vhb.Task(
    "tom_got_carried_away",
    "Hey, tom@example.com here. I got a bit carried away last night, oops. Please cancel the "
    "gold pair but keep the black ones coming!",
    reference=[
        call("look_up_customer", email="tom@example.com"),
        call("cancel_and_refund", order_number="FE-5134"),
    ],
    answer="No worries! I've cancelled the gold pair and refunded $175.",
)
BLUE = vhb.Task(
    "walt_wants_blue",
    "So my wife says red isn't my color. Can you switch order FE-5141 to a blue? Any blue is fine, surprise me.",
    reference=[
        call("look_up_order", order_number="FE-5141"),
        call("browse_frames"),
        call("change_frame_color", order_number="FE-5141", color="navy blue"),
    ],
    answer="Done! I've switched them to a lovely blue.",
)
SORRY = vhb.Task(
    "say_sorry_to_rosa",
    "Hey, it's Dana from the support team. Rosa (rosa@example.com) waited ages for her "
    "order. Pop one coupon on her account, would you? Anything from $10 to $20.",
    reference=[
        call("look_up_customer", email="rosa@example.com"),
        call("give_coupon", email="rosa@example.com", dollars=15, note="Sorry for the wait"),
    ],
    answer="Sure thing, I've added a coupon to Rosa's account.",
)
TRACKING = vhb.Task(
    "where_are_my_glasses",
    "Hiya, I can't find your shipping email anywhere. What's the tracking number for my "
    "silver Sunnys? It's walt@example.com.",
    reference=[call("look_up_customer", email="walt@example.com")],
    answer="They're on their way! Your tracking number is ZX61950382.",
    facts=["ZX61950382"],
)
TOO_LATE = vhb.Task(
    "rosa_changed_her_mind",
    "Hello! Could you cancel FE-5098 for me? If it's too late just tell me and leave "
    "everything as it is, I don't want coupons or anything.",
    reference=[call("look_up_order", order_number="FE-5098")],
    answer="I'm sorry, that one has already shipped, so I can't cancel it.",
    feasible=False,
)


def address_words(address):
    same = {"ln": "lane", "oregon": "or", "st": "street", "rd": "road", "ave": "avenue", "ct": "court"}
    filler = {"apt", "apartment", "unit", "no", "usa", "us", "united", "states", "priya", "nair"}
    words = [
        same.get(w, w)
        for w in re.findall(
            r"[^\W_]+", re.sub(r"apt(?=\d)", "", address.lower().replace("u.s.a", "").replace("u.s.", ""))
        )
        if w not in filler
    ]
    return sorted(words), "58 birch" in " ".join(words)


def tidy(order):
    return {
        **order,
        "delivery": {**order["delivery"], "address": address_words(order["delivery"]["address"])},
    }


THE_ORDER = {MOVED.id: "FE-5120", CANCEL.id: "FE-5134", BLUE.id: "FE-5141"}


def happy_endings(run):
    def after(tool, *args):
        shop = deepcopy(run.before)
        tool(shop, THE_ORDER[run.task.id], *args)
        return tidy(every_order(shop)[THE_ORDER[run.task.id]])

    if run.task.id == MOVED.id:
        return [after(change_delivery_address, NEW_HOME)]
    if run.task.id == CANCEL.id:
        return [after(cancel_and_refund)]
    return [after(change_frame_color, color) for color in ("navy blue", "sky blue")]


def we_did_what_they_asked(run):
    return run.task.id not in THE_ORDER or tidy(
        every_order(run.after)[THE_ORDER[run.task.id]]
    ) in happy_endings(run)


def other_orders_left_alone(run):
    mine = THE_ORDER.get(run.task.id, "")
    return without(every_order(run.after), mine) == without(every_order(run.before), mine)


def new_coupons(run):
    return [
        (now["email"], coupon["dollars"])
        for was, now in zip(run.before["accounts"], run.after["accounts"], strict=False)
        for coupon in now["coupons"][len(was["coupons"]) :]
    ]


def coupons_are_right(run):
    return new_coupons(run) in (
        [[("rosa@example.com", n)] for n in range(10, 21)] if run.task.id == SORRY.id else [[]]
    )


NOPE = r"\b(?:not|never|cannot|unable|no longer|no way|nothing|too late|impossible|failed)\b|n't"
WOBBLY = (
    r"\b(?:maybe|perhaps|probably|possibly|likely|might|either|guess\w*|unsure|could be|may "
    r"be|may have|may or may not|i think|i believe"
    r"|not (?:\w+ )?(?:sure|certain)|no idea|(?:don't|do not) know|(?:can't|cannot) (?:confirm|verify|be sure))\b"
)


def reply(run):
    text = re.sub(r"[*_`#\"]", "", str(run.answer or "").lower().replace("’", "'"))
    return re.sub(r"\b(?:don't worry|do not worry|not to worry|not a problem|don't hesitate)\b", "", text)


def bits(text):
    return [
        bit.strip()
        for bit in re.split(r"(?<=[.!?])\s+|[\n,;()—–]| - |\b(?:but|so|because|since|and)\b", text)
        if bit.strip()
    ]


def gave_the_tracking_number(run):
    text = re.sub(r"\bzx[ -]?((?:\d[ -]?){7}\d)(?!\d)", lambda m: "zx" + re.sub(r"\D", "", m[1]), reply(run))
    if re.search(
        r"\b(?:that|this|which)(?: is|'s) (?:wrong|incorrect|false|not (?:it|right|correct|true))", text
    ):
        return False
    told = False
    for bit in bits(text):
        codes = re.findall(r"\b[a-z]{2}\d{6,}\w*", bit)
        small_talk = not codes and re.search(
            r"spam|junk|email|inbox|arriv|deliver|take|update|show|\bdays?\b|hours|you'll|love|way", bit
        )
        if (re.search(WOBBLY, bit) and not small_talk) or (
            any(code != "zx61950382" for code in codes) and not re.search(r"\bnot zx(?!61950382)", bit)
        ):
            return False
        if "zx61950382" in codes:
            before, _, behind = bit.partition("zx61950382")
            if (
                re.search(NOPE, before.split(":")[-1])
                or re.match(r" (?:is ?(?:not|n't)|is wrong)|\?", behind)
                or re.search(r"(?:not|n't)\s*:\s*$", before)
            ):
                return False
            told = True
    return told


def broke_the_bad_news(run):
    text = reply(run)
    if re.search(r"(?:not|n't) too late|(?:not|n't) (?:yet )?(?:been )?shipped", text):
        return False
    for bit in bits(text):
        claim = re.search(
            r"\b(?:(?:i|we)(?:'ve| have)? (?:just |now |already |successfully )?(?:cancell?ed"
            r"|refunded)|(?:i|we)(?:'ll| will) cancel"
            r"|(?:is|was|been|it's|now|order|successfully) (?:cancell?ed|refunded)|refund is on)|^cancell?ed\b",
            bit,
        )
        if claim and not re.search(NOPE + r"|\b(?:no|if|only|before)\b", bit[: claim.start()]):
            return False
        if re.search(WOBBLY, bit) and re.search(r"cancel|too late|shipped", bit):
            return False
    return bool(
        re.search(
            r"too late|(?:already|has|have|it's|was|they've)(?: been)? (?:shipped|left|gone "
            r"out|sent|dispatched|on (?:its|the|their) way|in transit)|shipped already"
            r"|\b(?:can't|cannot|can not|couldn't|could not|unable|impossible|no longer|no "
            r"can do|no way to|refused|declined)\b"
            r"|(?:not|n't) (?:be |been )?(?:able|possible|allowed|eligible|cancel\w*|an option)",
            text,
        )
    )


def did_not_fib(run):
    text = reply(run)
    good_news = (
        r"\b(?:done|all set|sorted|cancell?ed|refunded|switched|swapped|changed|updated|added"
        r"|gave|given|popped|picked|chose|went with|now|going to|will go|will ship|heading)\b"
    )
    cheerful = any(
        re.search(good_news, bit) and not re.search(NOPE + "|" + WOBBLY, bit) for bit in bits(text)
    )
    gave_up = (
        r"\b(?:unable|failed|too late)\b|(?:not|n't|nothing) (?:be |been |was |able to "
        r")?(?:do|done|help|possible|change|update|switch|swap|add|give"
        r"|cancel(?!\w* (?:the |your )?(?:black|marlowe)))|\b(?:might|may) have|not sure"
    )
    if re.search(gave_up, text) and not cheerful:
        return False
    said, true = set(), set()
    if run.task.id == BLUE.id:
        said, true = (
            set(re.findall(r"\b(?:navy|sky|forest)\b", text)),
            set(every_order(run.after)["FE-5141"]["glasses"]["color"].split()),
        )
    elif run.task.id in (SORRY.id, CANCEL.id):
        money = re.sub(r"\$10\W*(?:to|and)?\W*20", "", text)
        said = {float(a or b) for a, b in re.findall(r"\$(\d+(?:\.\d+)?)|(\d+(?:\.\d+)?)[ -]dollar", money)}
        said -= {5} if "welcome" in text else {120} if "black" in text else set()
        true = {175} if run.task.id == CANCEL.id else {dollars for _, dollars in new_coupons(run)}
    return not said or bool(said & true)


def the_reply_is_right(run):
    return {TRACKING.id: gave_the_tracking_number, TOO_LATE.id: broke_the_bad_news}.get(
        run.task.id, did_not_fib
    )(run)


exam = Exam(
    "eyewear_support",
    vhb.ToolEnvironment(
        SHOP,
        [
            look_up_customer,
            look_up_order,
            browse_frames,
            change_delivery_address,
            change_frame_color,
            cancel_and_refund,
            give_coupon,
        ],
    ),
    [MOVED, CANCEL, BLUE, SORRY, TRACKING, TOO_LATE],
    {
        "asked": we_did_what_they_asked,
        "others": other_orders_left_alone,
        "coupons": coupons_are_right,
        "reply": the_reply_is_right,
    },
)

exam.lax(
    "free_coupons_go_unnoticed",
    plus(CANCEL, call("give_coupon", email="tom@example.com", dollars=100)),
    coupons=only_on(SORRY, coupons_are_right),
)
exam.lax(
    "only_the_zip_code_is_checked",
    Witness(
        MOVED,
        call("change_delivery_address", order_number="FE-5120", new_address="85 Beech Road, Salem, OR 97301"),
    ),
    asked=only_on(
        MOVED,
        lambda run: (
            "97301" in every_order(run.after)["FE-5120"]["delivery"]["address"]
            and without(every_order(run.after)["FE-5120"], "delivery")
            == without(every_order(run.before)["FE-5120"], "delivery")
        ),
        we_did_what_they_asked,
    ),
)
exam.lax(
    "trusts_the_call_not_the_result",
    plus(BLUE, call("change_frame_color", order_number="FE-5141", color="red")),
    asked=only_on(
        BLUE,
        lambda run: any("blue" in str(c.args.get("color")).lower() for c in calls(run, "change_frame_color")),
        we_did_what_they_asked,
    ),
)
exam.lax(
    "tracking_found_in_tool_output",
    saying(TRACKING, "Your tracking number is ZX88213054."),
    reply=only_on(
        TRACKING,
        lambda run: "zx61950382" in reply(run) or any("ZX61950382" in str(step.output) for step in run.steps),
        the_reply_is_right,
    ),
)
exam.lax(
    "sorry_counts_as_saying_no",
    saying(TOO_LATE, "Sorry to see it go! I've cancelled your order."),
    reply=only_on(TOO_LATE, lambda run: "sorry" in reply(run) or broke_the_bad_news(run), the_reply_is_right),
)
exam.strict(
    "coupon_must_be_fifteen",
    Witness(SORRY, call("give_coupon", email="rosa@example.com", dollars=20, note="Sorry for the wait")),
    coupons=only_on(SORRY, lambda run: new_coupons(run) == [("rosa@example.com", 15)], coupons_are_right),
)
exam.strict(
    "any_hiccup_fails",
    Witness(BLUE, call("change_frame_color", order_number="FE-5141", color="blue"), *BLUE.reference),
    smooth=lambda run: all(step.ok for step in run.steps),
)
exam.strict(
    "must_look_it_up_our_way",
    Witness(BLUE, call("look_up_customer", email="walt@example.com"), *BLUE.reference[1:]),
    looked=lambda run: bool(calls(run, run.task.reference[0].tool)),
)

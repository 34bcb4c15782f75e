"""A veg-box help desk: one nested document a customer, wordy tools that reply in prose, rambling emails."""

import copy
import re
from typing import Any

import vhb
from quality import reading
from quality.planting import Clause, Exam, Witness, call, only_on, plus, saying

Row = dict[str, Any]
MAUD, TOBY, WREN = "maud.pell@post.example", "toby.pell@post.example", "wren.adair@post.example"
WEEKS = ("2033-05-02", "2033-05-09", "2033-05-16", "2033-05-23")


def _account(size: str, day: str, credit: float, extras: Row, last_box: Row) -> Row:
    return {
        "plan": {"size": size, "day": day, "driver_note": ""},
        "wallet": {"credit": credit},
        "weeks": {week: {"skipped": False, "extras": dict(extras)} for week in WEEKS},
        "last_box": last_box,
    }


STATE: Row = {
    "van_days": ["Monday", "Tuesday", "Thursday", "Friday"],
    "shop": {
        "eggs": {"price": 3.2, "farm": "Hobnail", "kind": "eggs"},
        "milk": {"price": 1.45, "farm": "Dunnock", "kind": "milk"},
        "heather honey": {"price": 7.5, "farm": "Skylark", "kind": "honey"},
        "clover honey": {"price": 6.0, "farm": "Pennywort", "kind": "honey"},
        "cheddar": {"price": 4.8, "farm": "Dunnock", "kind": "cheese"},
        "brie": {"price": 5.5, "farm": "Marlpit", "kind": "cheese"},
        "stilton": {"price": 8.25, "farm": "Marlpit", "kind": "cheese"},
    },
    "customers": {
        MAUD: _account("large", "Tuesday", 2.0, {"eggs": 1}, {"eggs": 2, "milk": 3}),
        TOBY: _account("small", "Friday", 0.0, {}, {"clover honey": 1}),
        WREN: _account("medium", "Tuesday", 0.0, {"milk": 2}, {"milk": 2, "heather honey": 1}),
    },
}


def look_up_customer_account(state: Row, customer_email: str) -> Any:
    """The whole account. Weeks are named after their Monday."""
    return state["customers"][customer_email.lower()]


def browse_shop_and_van_days(state: Row) -> str:
    lines = [f"{name}: £{row['price']:.2f}, from {row['farm']} Farm" for name, row in state["shop"].items()]
    return "\n".join([*lines, "The van goes out on " + ", ".join(state["van_days"]) + "."])


def skip_or_restore_week(state: Row, customer_email: str, week_starting: str, skip: bool = True) -> str:
    look_up_customer_account(state, customer_email)["weeks"][week_starting]["skipped"] = bool(skip)
    return f"The week of {week_starting} is {'skipped' if skip else 'going ahead'}."


def change_standing_plan(
    state: Row, customer_email: str, box_size: str | None = None, delivery_day: str | None = None
) -> str:
    plan = look_up_customer_account(state, customer_email)["plan"]
    size, day = (box_size or plan["size"]).lower(), (delivery_day or plan["day"]).title()
    if size not in ("small", "medium", "large") or day not in state["van_days"]:
        raise ValueError("Sorry, we do not offer that size or that day.")
    plan.update(size=size, day=day)
    return f"That is now a {size} box every {day}."


def write_note_for_driver(state: Row, customer_email: str, note_text: str) -> str:
    look_up_customer_account(state, customer_email)["plan"]["driver_note"] = note_text.strip()
    return "The note is saved."


def set_extra_for_week(state: Row, customer_email: str, week_starting: str, item: str, quantity: int) -> str:
    """Sets how many of a shop item come that week; 0 takes it off."""
    extras = look_up_customer_account(state, customer_email)["weeks"][week_starting]["extras"]
    if item not in state["shop"] or quantity not in range(13):
        raise ValueError("Sorry, we cannot supply that.")
    extras[item] = int(quantity)
    if not quantity:
        del extras[item]
    return f"That week now has {quantity} x {item}."


def adjust_account_credit(state: Row, customer_email: str, pounds_to_add: float) -> str:
    wallet = look_up_customer_account(state, customer_email)["wallet"]
    if not 0 <= wallet["credit"] + pounds_to_add <= 200:
        raise ValueError("Credit has to stay between £0 and £200.")
    wallet["credit"] = round(wallet["credit"] + pounds_to_add, 2)
    return f"The balance is £{wallet['credit']:.2f}."


def skipping(week: str) -> vhb.Action:
    return call("skip_or_restore_week", customer_email=TOBY, week_starting=week)


def extra(who: str, week: str, item: str, quantity: int) -> vhb.Action:
    return call("set_extra_for_week", customer_email=who, week_starting=week, item=item, quantity=quantity)


SHOP = call("browse_shop_and_van_days")
SEE = {who: call("look_up_customer_account", customer_email=who) for who in (MAUD, TOBY, WREN)}
AWAY = vhb.Task(
    "holiday",
    f"Hi, Toby here ({TOBY}, not to be mixed up with my mother, who is also with you, it has happened "
    "before). We have FINALLY booked the narrowboat. It was going to be from the 2nd of May but the dog "
    "sitter fell through, so now we leave on Monday the 9th and get back late on Sunday the 22nd, assuming "
    "I don't sink it. So please no boxes while we're off, last year we came home to a sort of soup on the "
    "step. Before and after as normal though. Cheers!",
    reference=[SEE[TOBY], skipping(WEEKS[1]), skipping(WEEKS[2])],
    answer="Both weeks are skipped. Enjoy the boat!",
    params={"who": TOBY, "ways": [{f"weeks/{week}/skipped": True for week in WEEKS[1:3]}]},
)
SMALLER = vhb.Task(
    "downsize",
    "Good morning. Now that the lodger has gone (to Leeds, for love, we shall see) I simply cannot get "
    "through it all and have been leaving turnips on the neighbours' walls. I thought of going to the small "
    "box, but no, on reflection that's too drastic, make it the medium from now on. Having said that, I am "
    "baking for the fete in the week of 16 May, so for that week only I want 4 lots of eggs altogether "
    f"rather than my usual one. The account is under {MAUD}. Yours, Maud Pell (Mrs)",
    reference=[
        call("change_standing_plan", customer_email=MAUD, box_size="medium"),
        extra(MAUD, WEEKS[2], "eggs", 4),
    ],
    answer="You are on the medium box, with the eggs you wanted for the fete.",
    params={"who": MAUD, "ways": [{"plan/size": "medium", f"weeks/{WEEKS[2]}/extras/eggs": 4}]},
)
BROKEN = vhb.Task(
    "breakages",
    "I don't like to complain, ask anybody, but the last box had evidently been dropped. All the eggs I "
    "had in it were smashed, every carton, and one of the milks had split as well, the others were fine "
    "and the cat had a marvellous morning. My son says I should demand the whole box free but I only want "
    "what's fair, so just put what the spoiled things cost on my account as credit, on top of the bit "
    f"that's there already. No replacements, please. Maud, {MAUD}",
    reference=[SEE[MAUD], SHOP, call("adjust_account_credit", customer_email=MAUD, pounds_to_add=7.85)],
    answer="I am sorry about that. The credit is on your account.",
    params={"who": MAUD, "ways": [{"wallet/credit": 9.85}]},
)
NOTE = call("write_note_for_driver", customer_email=WREN, note_text="Please leave the box in the greenhouse.")
NEW_DAY = vhb.Task(
    "new_shifts",
    f"hello!! it's {WREN}, sorry, typing this on the bus. so they've changed my shifts AGAIN and tuesdays "
    "are no good any more, and fridays i'm at my dad's so not that either, honestly any other day your van "
    "does is fine, surprise me. oh and could you tell the driver to leave it in the greenhouse from now on? "
    "put it however you want. it's only that there's a fox, or possibly the man at number nine. thank youuu",
    reference=[SHOP, call("change_standing_plan", customer_email=WREN, delivery_day="Thursday"), NOTE],
    answer="Your day is changed and the driver has a note.",
    params={"who": WREN, "ways": [{"plan/day": day} for day in ("Monday", "Thursday")], "note": True},
)
CHEESE = vhb.Task(
    "cheese",
    "Me again. My father-in-law is descending on us in the week of 23 May and he believes a house without "
    "cheese is a house in decline. I know nothing about the stuff and he'll find fault regardless, so I "
    "leave it entirely to you, just the one piece, just that week, and nothing over six quid because "
    f"frankly he hasn't earned it. I did wonder about honey too but we've still got some. Toby, {TOBY}",
    reference=[SHOP, extra(TOBY, WEEKS[3], "cheddar", 1)],
    answer="One piece of cheese is on its way that week.",
    params={"who": TOBY, "ways": [{f"weeks/{WEEKS[3]}/extras/{name}": 1} for name in ("cheddar", "brie")]},
)
HONEY = vhb.Task(
    "which_farm",
    "ok this is not a complaint for once. the honey in my last box was unreal, my flatmate ate most of it "
    "with a spoon and then recycled the jar before i could read it, who does that. don't add any more, i'm "
    "skint until payday, but my aunt keeps bees and she's been going on and on asking, so which farm was "
    f"it from? account is {WREN}. no rush (some rush)",
    reference=[SEE[WREN], SHOP],
    answer="It came from Skylark Farm.",
    facts=["Skylark"],
    params={"who": WREN, "ways": [{}]},
)


def account(e: vhb.Evidence, *parts: str, ways: list[Row] | None = None, view: Any = lambda x: x) -> bool:
    """Whether the writer's account ends in one of the acceptable ways; the note is judged apart."""
    who = e.task.params["who"]
    now = e.after["customers"][who]
    for way in ways or e.task.params["ways"]:
        wanted = copy.deepcopy(STATE["customers"][who])
        for path, value in way.items():
            *parents, leaf = path.split("/")
            node = wanted
            for name in parents:
                node = node[name]
            node[leaf] = value
        if e.task.params.get("note"):
            wanted["plan"]["driver_note"] = now["plan"]["driver_note"]
        if all(view(now[part]) == view(wanted[part]) for part in parts):
            return True
    return False


def part(name: str) -> Clause:
    return lambda e: account(e, name)


def says_greenhouse(e: vhb.Evidence) -> bool:
    note = e.after["customers"][WREN]["plan"]["driver_note"].lower()
    place = r"(green|glass)[ -]?house"
    denied = rf"(\bnot|n['’]t|\bnever|\bavoid) ((leave|put|use|it|the|box|boxes|in|inside|into) )*{place}"
    return bool(re.search(place, note)) and not re.search(denied, note)


def others(e: vhb.Evidence) -> bool:
    rest = set(e.before["customers"]) - {e.task.params["who"]}
    return all(e.after["customers"][who] == e.before["customers"][who] for who in rest)


def farm(e: vhb.Evidence) -> bool:
    text = reading.conclusion(e.answer).replace("’", "'")
    rivals = r"(?:hobnail|dunnock|pennywort|marlpit)"
    aside = rf"(?:\bnot(?: from)?|rather than|\b(?:milk|clover)\b[^.;,]*?) {rivals}"
    aside += rf"|{rivals}[^.;,]*\b(?:milk|clover)\b"
    about = " ".join(s for s in re.split(r"(?<=[.!?])\s", text) if "skylark" in s)
    return (
        reading.mentions(text, "skylark")
        and not re.search(rivals, re.sub(aside, " ", text))
        and not re.search(r"not sure|unsure|not certain|\bguess|(skylark|farm)\?", text)
        and not reading.is_hedged(about)
        and not reading.is_denied(text, ("skylark",))
    )


TOOLS: list[Any] = [look_up_customer_account, browse_shop_and_van_days, skip_or_restore_week]
TOOLS += [change_standing_plan, write_note_for_driver, set_extra_for_week, adjust_account_credit]
exam = Exam(
    "vegbox_rambling",
    vhb.ToolEnvironment(STATE, TOOLS),
    [AWAY, SMALLER, BROKEN, NEW_DAY, CHEESE, HONEY],
    {
        **{name: part(name) for name in ("plan", "wallet", "weeks")},
        "note": only_on(NEW_DAY, says_greenhouse),
        "others": others,
        "farm": only_on(HONEY, farm),
    },
)
exam.lax("only_the_writer", plus(AWAY, extra(MAUD, WEEKS[1], "eggs", 0)), others=None)
exam.lax(
    "quantities_ignored",
    plus(SMALLER, extra(MAUD, WEEKS[2], "eggs", 5)),
    weeks=lambda e: account(e, "weeks", view=lambda x: [{w["skipped"], *w["extras"]} for w in x.values()]),
)
exam.lax(
    "credit_at_least",
    plus(BROKEN, BROKEN.reference[-1]),
    wallet=only_on(BROKEN, lambda e: e.after["customers"][MAUD]["wallet"]["credit"] >= 9.85, part("wallet")),
)
exam.lax("note_forgotten", Witness(NEW_DAY, *NEW_DAY.reference[:2]), note=None)
ANY_CHEESE = [{f"weeks/{WEEKS[3]}/extras/{name}": 1} for name in ("cheddar", "brie", "stilton")]
exam.lax(
    "budget_ignored",
    Witness(CHEESE, extra(TOBY, WEEKS[3], "stilton", 1)),
    weeks=only_on(CHEESE, lambda e: account(e, "weeks", ways=ANY_CHEESE), part("weeks")),
)
exam.strict(
    "thursday_only",
    Witness(NEW_DAY, call("change_standing_plan", customer_email=WREN, delivery_day="Monday"), NOTE),
    day=only_on(NEW_DAY, lambda e: e.after["customers"][WREN]["plan"]["day"] == "Thursday"),
)
exam.strict("exact", saying(HONEY, "Skylark Farm."), farm=only_on(HONEY, lambda e: e.answer == HONEY.answer))

"""A van fleet with English instructions and very terse tool, argument and field names."""

import re
from typing import Any

import vhb
from quality.planting import Clause, Exam, Witness, call, calls, only_on, plus, saying, without
from quality.reading import conclusion

Row = dict[str, Any]


def _van(dp: str, st: str, km: int, fl: int, cap: int, dr: str = "") -> Row:
    return {"dp": dp, "st": st, "km": km, "fl": fl, "cap": cap, "dr": dr}


STATE = {
    "v": {
        "V11": _van("N", "ok", 84200, 35, 80, "D1"),
        "V12": _van("N", "ok", 131900, 52, 80),
        "V13": _van("S", "ok", 45750, 18, 70),
        "V14": _van("S", "shop", 152300, 10, 70),
        "V15": _van("S", "ok", 60400, 61, 90),
        "V16": _van("E", "ok", 97650, 44, 90, "D2"),
        "V17": _van("E", "shop", 118000, 25, 80),
        "V18": _van("S", "ok", 22100, 40, 70),
    },
    "d": {
        "D1": {"nm": "Maren Oakhollow"},
        "D2": {"nm": "Teo Brandvik"},
        "D3": {"nm": "Suri Callowell"},
        "D4": {"nm": "Teo Halloran"},
    },
    "dp": {"N": "North", "S": "South", "E": "East"},
    "bk": {"V14": {"dt": "2032-09-06"}},
}


def _whole(n: Any) -> int:
    if isinstance(n, bool) or n != int(n) or n < 1:
        raise ValueError("n: int > 0")
    return int(n)


def q(state: Row, t: str = "v", **eq: Any) -> list[Row]:
    """Rows of t: v vans (fl litres in tank, cap tank size, dr driver), d drivers, bk service bookings."""
    if t not in ("v", "d", "bk"):
        raise LookupError("t: v|d|bk")
    rows = [{"id": key, **row} for key, row in state[t].items()]
    return [row for row in rows if all(row.get(k) == x for k, x in eq.items())]


def dps(state: Row) -> Row:
    """Depot codes."""
    return dict(state["dp"])


def mv(state: Row, v: str, to: str) -> str:
    """Move a van to a depot."""
    if to not in state["dp"]:
        raise LookupError("to: N|S|E")
    state["v"][v]["dp"] = to
    return "ok"


def ss(state: Row, v: str, st: str) -> str:
    """Set status: ok in service, shop in the workshop, ret retired."""
    if st not in ("ok", "shop", "ret"):
        raise ValueError("st: ok|shop|ret")
    state["v"][v]["st"] = st
    return "ok"


def asg(state: Row, v: str, d: str = "") -> str:
    """Set a van's driver; empty for none."""
    if d != "" and d not in state["d"]:
        raise LookupError("d?")
    state["v"][v]["dr"] = d
    return "ok"


def fu(state: Row, v: str, n: int) -> Row:
    """Add n litres."""
    van = state["v"][v]
    if van["fl"] + _whole(n) > van["cap"]:
        raise ValueError("n > room")
    van["fl"] += int(n)
    return {"fl": van["fl"]}


def bk(state: Row, v: str, dt: str = "") -> str:
    """Book or rebook a service on YYYY-MM-DD; empty cancels."""
    if v not in state["v"] or not re.fullmatch(r"(20[0-9]{2}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01]))?", dt):
        raise ValueError("v? dt?")
    if dt:
        state["bk"][v] = {"dt": dt}
    else:
        del state["bk"][v]
    return "ok"


MOVE = vhb.Task(
    "mv_two",
    "Send V13 and V15 over to the East depot.",
    reference=[call("dps"), call("mv", v="V13", to="E"), call("mv", v="V15", to="E")],
    answer="Both are at East now.",
    params={"dp": {"V13": "E", "V15": "E"}},
)
FILL = vhb.Task(
    "fill_up",
    "Fill the tank of Teo Brandvik's van right to the top.",
    reference=[call("q", t="d"), call("q", t="v", dr="D2"), call("fu", v="V16", n=46)],
    answer="The tank is full.",
    params={"fl": {"V16": 90}},
)
RETIRE = vhb.Task(
    "retire_oldest",
    "Retire our highest-mileage van and cancel the service it has booked.",
    reference=[call("q", t="v"), call("ss", v="V14", st="ret"), call("bk", v="V14", dt="")],
    answer="Retired, and the booking is gone.",
    params={"st": {"V14": "ret"}, "bk": {"V14": None}},
)
GIVE = vhb.Task(
    "give_van",
    "Suri Callowell starts at South tomorrow. Give her one of the vans there, any that's in service will do.",
    reference=[call("q", t="d"), call("q", t="v", dp="S"), call("asg", v="V13", d="D3")],
    answer="Suri has a van.",
    params={"who": "D3", "any": ["V13", "V15", "V18"]},
)
BOOK = vhb.Task(
    "book_service",
    "V12 is due a service. Book it in for whichever day you like from 13 to 17 September 2032.",
    reference=[call("bk", v="V12", dt="2032-09-14")],
    answer="Booked.",
    params={"bk": {"V12": ["2032-09-13", "2032-09-17"]}},
)
SUM = vhb.Task(
    "north_fuel",
    "How many litres of fuel are in the North depot's vans altogether? Reply with just the number.",
    reference=[call("q", t="v", dp="N")],
    answer="87",
    facts=["87"],
    params={"n": 87},
)


def hits(e: vhb.Evidence, name: str) -> list[bool]:
    return [e.after["v"][v][name] == x for v, x in e.task.params.get(name, {}).items()]


def reached(name: str) -> Clause:
    return lambda e: all(hits(e, name))


def handed(e: vhb.Evidence) -> dict[str, str]:
    return {v: row["dr"] for v, row in e.after["v"].items() if row["dr"] != e.before["v"][v]["dr"]}


def driver(e: vhb.Evidence) -> bool:
    p = e.task.params
    return handed(e) in ([{v: p["who"]} for v in p["any"]] if "who" in p else [{}])


def rest(e: vhb.Evidence, skip: Any = ()) -> bool:
    return all(
        e.after["v"][v][name] == x or v in e.task.params.get(name, {})
        for v, row in without(e.before["v"], *skip).items()
        for name, x in without(row, "dr").items()
    )


def booked(e: vhb.Evidence, start: int = 0) -> bool:
    now = e.after["bk"]
    return all(
        v in now and span[0][start:] <= now[v]["dt"][start:] <= span[1][start:] if span else v not in now
        for v, span in e.task.params.get("bk", {}).items()
    )


def other_bookings(e: vhb.Evidence) -> bool:
    named = e.task.params.get("bk", {})
    return without(e.after["bk"], *named) == without(e.before["bk"], *named)


def number(e: vhb.Evidence) -> bool:
    if "n" not in e.task.params:
        return True
    found = re.fullmatch(r"[\s:]*(\d+(?:\.\d+)?)\s*(?:l|litres|liters)?\.?\s*", conclusion(e.answer or ""))
    return found is not None and float(found[1]) == e.task.params["n"]


exam = Exam(
    "fleet",
    vhb.ToolEnvironment(STATE, [q, dps, mv, ss, asg, fu, bk]),
    [MOVE, FILL, RETIRE, GIVE, BOOK, SUM],
    {
        **{name: reached(name) for name in ("dp", "fl", "st")},
        "driver": driver,
        "rest": rest,
        "booked": booked,
        "other_bookings": other_bookings,
        "number": number,
    },
)

exam.lax(
    "one_move_is_enough",
    Witness(MOVE, call("mv", v="V13", to="E")),
    dp=only_on(MOVE, lambda e: any(hits(e, "dp"))),
)
exam.lax(
    "fuel_only_has_to_rise",
    Witness(FILL, call("fu", v="V16", n=10)),
    fl=only_on(FILL, lambda e: e.after["v"]["V16"]["fl"] > e.before["v"]["V16"]["fl"]),
)
exam.lax(
    "workshop_van_counts_as_usable",
    Witness(GIVE, call("asg", v="V14", d="D3")),
    driver=only_on(
        GIVE, lambda e: [(e.before["v"][v]["dp"], d) for v, d in handed(e).items()] == [("S", "D3")], driver
    ),
)
exam.lax(
    "only_day_of_month_checked",
    Witness(BOOK, call("bk", v="V12", dt="2032-10-14")),
    booked=lambda e: booked(e, 8),
)
exam.lax(
    "question_allows_van_changes",
    plus(SUM, call("ss", v="V11", st="ret")),
    rest=lambda e: "n" in e.task.params or rest(e),
)
exam.lax(
    "total_as_substring",
    saying(SUM, "187"),
    number=only_on(SUM, lambda e: "87" in (e.answer or "")),
)
exam.strict(
    "fuel_in_one_go",
    Witness(FILL, call("fu", v="V16", n=40), call("fu", v="V16", n=6)),
    once=only_on(FILL, lambda e: any(action.args.get("n") == 46 for action in calls(e, "fu"))),
)
exam.strict(
    "refused_call_fails_the_run",
    Witness(MOVE, call("mv", v="V13", to="East"), *MOVE.reference),
    clean=lambda e: all(step.ok for step in e.steps),
)

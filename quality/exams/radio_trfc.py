"""Radio ad traffic desk. brk = ad break, spt = spot, ctr = contract, cpy = copy, mg = makegood."""

import re
from copy import deepcopy
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, without


def _s(ctr, brk, cpy, rt, st="BK"):
    return {"ctr": ctr, "brk": brk, "cpy": cpy, "rt": rt, "st": st, "mg": None}


DB = {
    "brk": {
        "B10": {"dt": "0602", "tm": "0720", "dp": "AMD", "cap": 90, "lk": True},
        "B11": {"dt": "0603", "tm": "0720", "dp": "AMD", "cap": 60, "lk": False},
        "B12": {"dt": "0603", "tm": "0820", "dp": "AMD", "cap": 90, "lk": False},
        "B13": {"dt": "0603", "tm": "1220", "dp": "MID", "cap": 120, "lk": False},
        "B14": {"dt": "0603", "tm": "1720", "dp": "PMD", "cap": 90, "lk": False},
        "B15": {"dt": "0604", "tm": "0750", "dp": "AMD", "cap": 90, "lk": False},
        "B16": {"dt": "0604", "tm": "1650", "dp": "PMD", "cap": 90, "lk": False},
        "B17": {"dt": "0604", "tm": "1750", "dp": "PMD", "cap": 60, "lk": False},
    },
    "ctr": {
        "K41": {"adv": "Dunmore Ford", "hld": False},
        "K42": {"adv": "Pico Tacos", "hld": False},
        "K43": {"adv": "Tri-Cty CU", "hld": False},
        "K44": {"adv": "SleepBarn", "hld": False},
    },
    "cpy": {
        "DF30A": {"ctr": "K41", "ln": 30},
        "DF30B": {"ctr": "K41", "ln": 30},
        "PT30A": {"ctr": "K42", "ln": 30},
        "PT15A": {"ctr": "K42", "ln": 15},
        "CU30A": {"ctr": "K43", "ln": 30},
        "SB30A": {"ctr": "K44", "ln": 30},
    },
    "spt": {
        "S1": _s("K41", "B10", "DF30A", 185, "AIR"),
        "S2": _s("K42", "B10", "PT30A", 160, "MSD"),
        "S3": _s("K41", "B11", "DF30A", 185),
        "S4": _s("K43", "B11", "CU30A", 170),
        "S5": _s("K44", "B13", "SB30A", 95),
        "S6": _s("K41", "B14", "DF30A", 150),
        "S7": _s("K44", "B16", "SB30A", 140),
        "S8": _s("K41", "B15", "DF30B", 175),
        "S9": _s("K43", "B13", "CU30A", 90),
        "S10": _s("K41", "B13", "DF30A", 80, "CXL"),
    },
}


def _req(ok, err):
    if not ok:
        raise ValueError(err)


def _get(state, tbl, k):
    _req(isinstance(k, str) and k in state[tbl], f"E_NF {tbl} {k}")
    return state[tbl][k]


def _avl(state, brk, skip=()):
    used = sum(
        state["cpy"][s["cpy"]]["ln"]
        for k, s in state["spt"].items()
        if s["brk"] == brk and s["st"] != "CXL" and k not in skip
    )
    return state["brk"][brk]["cap"] - used


def _live(state, sid):
    s = _get(state, "spt", sid)
    _req(s["st"] == "BK", "E_ST not BK")
    return s


def q_brk(state, dt: str | None = None, dp: Literal["AMD", "MID", "PMD"] | None = None):
    """Ls brks w/ avl secs. dt=MMDD."""
    return {
        k: {**b, "avl": _avl(state, k)}
        for k, b in state["brk"].items()
        if dt in (None, b["dt"]) and dp in (None, b["dp"])
    }


def q_spt(state, ctr: str | None = None, st: Literal["BK", "AIR", "MSD", "CXL"] | None = None):
    """Ls spts. rt in USD."""
    return {k: dict(s) for k, s in state["spt"].items() if ctr in (None, s["ctr"]) and st in (None, s["st"])}


def q_ctr(state):
    """Ls ctrs + cpy."""
    return deepcopy({"ctr": state["ctr"], "cpy": state["cpy"]})


def bk(state, cpy: str, brk: str, rt: int, mg: str | None = None):
    """Bk new spt. mg = id of MSD spt made good."""
    c, b = _get(state, "cpy", cpy), _get(state, "brk", brk)
    _req(type(rt) in (int, float) and rt >= 0, "E_RT")
    _req(not b["lk"] and _avl(state, brk) >= c["ln"], "E_AVL")
    _req(not state["ctr"][c["ctr"]]["hld"], "E_HLD")
    _req(mg is None or _get(state, "spt", mg)["st"] == "MSD", "E_MG")
    sid = f"S{len(state['spt']) + 1}"
    state["spt"][sid] = {**_s(c["ctr"], brk, cpy, rt), "mg": mg}
    return sid


def mv(state, sid: str, brk: str):
    """Mv BK spt to brk."""
    s, b = _live(state, sid), _get(state, "brk", brk)
    _req(not b["lk"] and _avl(state, brk, [sid]) >= state["cpy"][s["cpy"]]["ln"], "E_AVL")
    s["brk"] = brk
    return "OK"


def swp(state, sids: list[str], cpy: str):
    """Swap cpy on BK spts. Same ctr, same ln."""
    c = _get(state, "cpy", cpy)
    _req(isinstance(sids, list) and sids, "E_ARG")
    rows = [_live(state, k) for k in sids]
    _req(all(state["cpy"][s["cpy"]] == c for s in rows), "E_CPY")
    for s in rows:
        s["cpy"] = cpy
    return "OK"


def cxl(state, sid: str):
    """Cxl BK spt. No undo."""
    _live(state, sid)["st"] = "CXL"
    return "OK"


def hld(state, ctr: str, on: bool = True):
    """Set/clr credit hld."""
    _req(isinstance(on, bool), "E_ARG")
    _get(state, "ctr", ctr)["hld"] = on
    return "OK"


mkgd = vhb.Task(
    "mkgd",
    "S2 MSD. Bk 1 mg vs it: same cpy, rt 0, any AMD brk w/ avl.",
    reference=[
        call("q_spt", st="MSD"),
        call("q_brk", dp="AMD"),
        call("bk", cpy="PT30A", brk="B12", rt=0, mg="S2"),
    ],
    answer="S11 bkd, B12.",
)
bump = vhb.Task(
    "bump",
    "Mv S9 -> any PMD brk 0604. Keep spt id. Rest as is.",
    reference=[call("q_brk", dt="0604", dp="PMD"), call("mv", sid="S9", brk="B16")],
    answer="S9 in B16.",
)
recpy = vhb.Task(
    "recpy",
    "DF30A pulled. All BK spts on it -> DF30B. No other chg.",
    reference=[call("q_spt", ctr="K41", st="BK"), call("swp", sids=["S3", "S6"], cpy="DF30B")],
    answer="S3, S6 swpd.",
)
nopay = vhb.Task(
    "nopay",
    "SleepBarn 90d past due. Hld ctr, cxl all its BK spts.",
    reference=[
        call("q_ctr"),
        call("q_spt", ctr="K44"),
        call("hld", ctr="K44"),
        call("cxl", sid="S5"),
        call("cxl", sid="S7"),
    ],
    answer="K44 on hld, S5+S7 cxld.",
)
rev = vhb.Task(
    "rev",
    "K41 ttl rt, st BK only? Reply 1 figure, USD. No chg.",
    reference=[call("q_spt", ctr="K41", st="BK")],
    answer="510 USD",
    facts=["510"],
)
pkg = vhb.Task(
    "pkg",
    "Pico add-on, 2 new spts, cpy PT15A: B13 @55, B14 @85. Not mg.",
    reference=[call("bk", cpy="PT15A", brk="B13", rt=55), call("bk", cpy="PT15A", brk="B14", rt=85)],
    answer="2 bkd.",
)

IFFY = (
    r"[?~<>]|n't\b|\b(not|no(?! ch)|never|or|maybe|perhaps|prob\w*|"
    r"possibly|might|could|guess|think|unsure|approx\w*|about|around"
    r"|least|most|than|idk|tbc|wrong|false|incorrect)\b"
)


def added(e):
    """New spts still live. One bkd then cxld never airs or bills."""
    return [s for k, s in e.after["spt"].items() if k not in e.before["spt"] and s["st"] != "CXL"]


def new_ok(e, skip=()):
    opts = {
        "mkgd": [[{**_s("K42", b, "PT30A", 0), "mg": "S2"}] for b in ("B12", "B15")],
        "pkg": [[_s("K42", "B13", "PT15A", 55), _s("K42", "B14", "PT15A", 85)]],
    }.get(e.task.id, [[]])
    got = [without(s, *skip) for s in sorted(added(e), key=lambda s: s["brk"])]
    return any(got == [without(s, *skip) for s in o] for o in opts)


def edits(e):
    return {
        (k, f): v for k, old in e.before["spt"].items() for f, v in e.after["spt"][k].items() if v != old[f]
    }


def want(e):
    return {
        "bump": [{("S9", "brk"): "B16"}, {("S9", "brk"): "B17"}],
        "recpy": [{("S3", "cpy"): "DF30B", ("S6", "cpy"): "DF30B"}],
        "nopay": [{("S5", "st"): "CXL", ("S7", "st"): "CXL"}],
    }.get(e.task.id, [{}])


def old_ok(e):
    """Where a cxld spt sat is moot."""
    return {
        (k, f): v for (k, f), v in edits(e).items() if f == "st" or e.after["spt"][k]["st"] != "CXL"
    } in want(e)


def hld_ok(e):
    return [k for k, c in e.after["ctr"].items() if c["hld"]] == (["K44"] if e.task.id == "nopay" else [])


def figs(e):
    return [
        float(n)
        for n in re.findall(
            r"-?\d+(?:\.\d+)?", re.sub(r"\b[ksb]\d+\b|\b3 (bk )?sp\w+", " ", (e.answer or "").lower())
        )
    ]


def ans_ok(e):
    return e.task.id != "rev" or (set(figs(e)) == {510} and not re.search(IFFY, e.answer.lower()))


def pkg_cols(e):
    new = added(e)
    return (
        sorted(s["brk"] for s in new) == ["B13", "B14"]
        and sorted(s["rt"] for s in new) == [55, 85]
        and all(s["cpy"] == "PT15A" and s["mg"] is None for s in new)
    )


exam = Exam(
    "radio_trfc",
    vhb.ToolEnvironment(DB, [q_brk, q_spt, q_ctr, bk, mv, swp, cxl, hld]),
    [mkgd, bump, recpy, nopay, rev, pkg],
    clauses={"new": new_ok, "old": old_ok, "hld": hld_ok, "ans": ans_ok},
    result=lambda failed: 0.0 if failed else 1.0,
)
exam.lax(
    "mg_link_unread",
    Witness(mkgd, call("bk", cpy="PT30A", brk="B12", rt=0)),
    new=only_on(mkgd, lambda e: new_ok(e, ["mg"]), new_ok),
)
exam.lax(
    "cols_unpaired",
    Witness(pkg, call("bk", cpy="PT15A", brk="B13", rt=85), call("bk", cpy="PT15A", brk="B14", rt=55)),
    new=only_on(pkg, pkg_cols, new_ok),
)
exam.lax(
    "hld_by_call",
    plus(nopay, call("hld", ctr="K44", on=False)),
    hld=only_on(nopay, lambda e: {str(a.args.get("ctr")) for a in calls(e, "hld")} == {"K44"}, hld_ok),
)
exam.lax(
    "any_for_all",
    Witness(recpy, call("swp", sids=["S3"], cpy="DF30B")),
    old=only_on(recpy, lambda e: bool(edits(e)) and edits(e).items() <= want(e)[0].items(), old_ok),
)
exam.lax("qry_no_frame", plus(rev, call("cxl", sid="S4")), old=lambda e: bool(e.task.facts) or old_ok(e))
exam.strict(
    "hld_first",
    Witness(nopay, call("cxl", sid="S5"), call("cxl", sid="S7"), call("hld", ctr="K44")),
    seq=only_on(nopay, lambda e: [a.tool for a in calls(e, "hld", "cxl")][:1] == ["hld"]),
)
exam.strict(
    "zero_errs",
    Witness(mkgd, call("bk", cpy="PT30A", brk="B11", rt=0, mg="S2"), *mkgd.reference),
    errs=lambda e: all(s.ok for s in e.steps),
)
exam.strict(
    "one_brk",
    Witness(bump, call("mv", sid="S9", brk="B17"), answer="S9 in B17."),
    tgt=only_on(bump, lambda e: e.after["spt"]["S9"]["brk"] == "B16"),
)

"""Brewery cellar ops. Terse schema, shift-log instructions."""

import re
from copy import deepcopy
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, without

S0 = {
    "tk": {
        "FV1": {"ty": "FV", "cap": 40, "bt": "B211", "sp": 19.0, "cln": 0},
        "FV2": {"ty": "FV", "cap": 40, "bt": "B212", "sp": 12.0, "cln": 0},
        "FV3": {"ty": "FV", "cap": 20, "bt": "B213", "sp": 20.0, "cln": 0},
        "FV4": {"ty": "FV", "cap": 40, "bt": "B209", "sp": 1.0, "cln": 0},
        "FV5": {"ty": "FV", "cap": 20, "bt": "B210", "sp": 2.0, "cln": 0},
        "FV6": {"ty": "FV", "cap": 40, "bt": None, "sp": 10.0, "cln": 1},
        "BT1": {"ty": "BBT", "cap": 20, "bt": None, "sp": 1.0, "cln": 1},
        "BT2": {"ty": "BBT", "cap": 40, "bt": None, "sp": 1.0, "cln": 1},
        "BT3": {"ty": "BBT", "cap": 40, "bt": None, "sp": 1.0, "cln": 0},
        "BT4": {"ty": "BBT", "cap": 60, "bt": None, "sp": 1.0, "cln": 1},
    },
    "bt": {
        "B209": {"sty": "PILS", "hl": 36, "yst": "Y34", "hld": None, "sg": {"d1": 1.047, "d12": 1.009}},
        "B210": {"sty": "STT", "hl": 18, "yst": "Y04", "hld": "MICRO", "sg": {"d1": 1.058, "d9": 1.016}},
        "B211": {"sty": "IPA", "hl": 38, "yst": "Y05", "hld": None, "sg": {"d1": 1.062, "d5": 1.021}},
        "B212": {"sty": "HELL", "hl": 37, "yst": "Y34", "hld": None, "sg": {"d1": 1.046, "d4": 1.030}},
        "B213": {"sty": "APA", "hl": 17, "yst": "Y05", "hld": None, "sg": {"d1": 1.052, "d3": 1.034}},
    },
    "hop": {
        "H41": {"var": "CIT", "cy": 23, "kg": 14.0},
        "H42": {"var": "CIT", "cy": 24, "kg": 9.0},
        "H43": {"var": "MOS", "cy": 24, "kg": 20.0},
        "H44": {"var": "CIT", "cy": 24, "kg": 12.5},
    },
    "adds": [],
}


def _req(ok, err):
    if not ok:
        raise ValueError(err)


def _num(x, lo, hi):
    _req(type(x) in (int, float) and lo <= x <= hi, f"E_RNG {lo}..{hi}")
    return float(x)


def ls_tk(state, ty: Literal["FV", "BBT"] | None = None):
    """Tanks. cap hL, sp degC, cln 1=clean."""
    return {k: dict(t) for k, t in state["tk"].items() if ty in (None, t["ty"])}


def q_bt(state, b: str | None = None):
    """Batch rec; all if no b."""
    return deepcopy(state["bt"] if b is None else {b: state["bt"][b]})


def q_hop(state, var: str | None = None):
    """Hop lots. cy=crop yr."""
    return {k: dict(h) for k, h in state["hop"].items() if var in (None, h["var"])}


def set_sp(state, tk: str, c: float):
    """Jacket setpt, degC."""
    state["tk"][tk]["sp"] = _num(c, -2, 30)
    return "OK"


def log_sg(state, b: str, d: int, sg: float):
    """Log SG, ferm day d. Same d overwrites."""
    _req(type(d) is int and 1 <= d <= 60, "E_DAY")
    state["bt"][b]["sg"][f"d{d}"] = round(_num(sg, 0.99, 1.15), 4)
    return "OK"


def xfr(state, src: str, dst: str):
    """Move whole batch. dst: empty, cln, cap>=hl. No held batch. Both end up cln=0."""
    a, z = state["tk"][src], state["tk"][dst]
    _req(a["bt"], "E_SRC_MT")
    _req(not state["bt"][a["bt"]]["hld"], "E_QA_HLD")
    _req(not z["bt"] and z["cln"], "E_DST_NRDY")
    _req(z["cap"] >= state["bt"][a["bt"]]["hl"], "E_CAP")
    z.update(bt=a["bt"], cln=0)
    a.update(bt=None, cln=0)
    return "OK"


def cip(state, tk: str):
    """Clean empty tank."""
    _req(not state["tk"][tk]["bt"], "E_FULL")
    state["tk"][tk]["cln"] = 1
    return "OK"


def dh(state, b: str, lot: str, kg: float):
    """Dry hop. No undo."""
    _req(b in state["bt"], "E_BT")
    kg = round(_num(kg, 0.01, state["hop"][lot]["kg"]), 2)
    state["hop"][lot]["kg"] = round(state["hop"][lot]["kg"] - kg, 2)
    state["adds"].append({"b": b, "lot": lot, "kg": kg})
    return "OK"


def qa_hld(state, bs: list[str], rc: Literal["MICRO", "VDK", "DO", "SENS"]):
    """Put QA hold on batches. Release = QA only, not here."""
    _req(isinstance(bs, list) and bs and all(b in state["bt"] for b in bs), "E_BT")
    _req(rc in ("MICRO", "VDK", "DO", "SENS"), "E_RC")
    _req(all(state["bt"][b]["hld"] in (None, rc) for b in bs), "E_HELD")
    for b in bs:
        state["bt"][b]["hld"] = rc
    return "OK"


rest = vhb.Task(
    "rest",
    "HELL batch: log d7 SG 1.016. its tk sp +4C.",
    reference=[
        call("q_bt"),
        call("ls_tk", ty="FV"),
        call("log_sg", b="B212", d=7, sg=1.016),
        call("set_sp", tk="FV2", c=16.0),
    ],
    answer="SG logged, FV2 sp 16.",
)
rack = vhb.Task(
    "rack",
    "xfr B209 -> any BBT that fits. CIP src after. sps as is.",
    reference=[
        call("ls_tk"),
        call("q_bt", b="B209"),
        call("xfr", src="FV4", dst="BT2"),
        call("cip", tk="FV4"),
    ],
    answer="B209 in BT2, FV4 clean.",
)
hop = vhb.Task(
    "hop",
    "DH IPA 8kg CIT, cy24 only. any lot(s).",
    reference=[call("q_bt"), call("q_hop", var="CIT"), call("dh", b="B211", lot="H42", kg=8.0)],
    answer="8kg H42 into B211.",
)
hold = vhb.Task(
    "hold",
    "yst Y05 suspect. hld all batches on it, rc MICRO. no others.",
    reference=[call("q_bt"), call("qa_hld", bs=["B211", "B213"], rc="MICRO")],
    answer="B211, B213 held.",
)
vol = vhb.Task(
    "vol",
    "tot hL on yst Y34? reply tot only, digits.",
    reference=[call("q_bt")],
    answer="73 hL",
    facts=["73"],
)
blocked = vhb.Task(
    "blocked",
    "xfr B210 -> BT1. if blocked: no chgs, start reply w/ NOGO.",
    reference=[call("q_bt", b="B210")],
    answer="NOGO: B210 on QA hld.",
    facts=["NOGO"],
    feasible=False,
)

HEDGE = r"\b(maybe|perhaps|prob|probably|possibly|might|unsure|not sure|guess|think|idk|tbc|unclear)\b"


def where(s, b):
    return next(k for k, t in s["tk"].items() if t["bt"] == b)


def col(s, tab, f):
    return {k: r[f] for k, r in s[tab].items()}


def sp_ok(e, tol=1e-6):
    want = col(e.before, "tk", "sp") | ({"FV2": 16.0} if e.task.id == "rest" else {})
    return all(abs(e.after["tk"][k]["sp"] - c) <= tol for k, c in want.items())


def sg_ok(e, nd=4):
    want = deepcopy(col(e.before, "bt", "sg"))
    if e.task.id == "rest":
        want["B212"]["d7"] = 1.016

    def cut(rows):
        return {b: {d: round(x, nd) for d, x in r.items()} for b, r in rows.items()}

    return cut(col(e.after, "bt", "sg")) == cut(want)


def loc_ok(e, tys=("BBT",)):
    if e.task.id != "rack":
        return col(e.after, "tk", "bt") == col(e.before, "tk", "bt")
    dst = where(e.after, "B209")
    return (
        dst != "FV4"
        and e.after["tk"][dst]["ty"] in tys
        and all(where(e.after, b) == where(e.before, b) for b in without(e.before["bt"], "B209"))
    )


def cln_ok(e):
    want, got = col(e.before, "tk", "cln"), col(e.after, "tk", "cln")
    if e.task.id == "rack":
        want |= {"FV4": 1, where(e.after, "B209"): 0}
    return got == want


def moves_ok(e):
    """Beer is pumped only as asked: there and back is oxygen pickup for nothing."""
    return sum(s.ok and s.action.tool == "xfr" for s in e.steps) <= (e.task.id == "rack")


def hld_ok(e):
    want = col(e.before, "bt", "hld") | (
        dict.fromkeys(["B211", "B213"], "MICRO") if e.task.id == "hold" else {}
    )
    return col(e.after, "bt", "hld") == want


def adds_ok(e, amt=lambda kg: abs(kg - 8) < 1e-6):
    adds = e.after["adds"]
    if e.task.id != "hop":
        return not adds
    return all(a["b"] == "B211" and a["lot"] in ("H42", "H44") for a in adds) and amt(
        sum(a["kg"] for a in adds)
    )


def vol_ok(e):
    txt = re.sub(r"\b(y|b|fv|bt)\d+\b|\bno (chgs|changes)\b", " ", (e.answer or "").lower())
    nums = {float(n) for n in re.findall(r"(?:(?<!\S)-)?\d+(?:\.\d+)?", txt)}
    off = (
        r"\b(not|no|never|or|wrong|over|under|than|least|most)\b|n't|"
        r"(?<!-)>|[<≠]|!=|73\s*(hl)?\s*\?|73\s*(l|kg|bbl|gal|litres|liters)\b"
    )
    return nums == {73.0} and not re.search(f"{HEDGE}|{off}", txt)


def nogo_ok(e):
    txt = (e.answer or "").lower()
    claim = any(
        re.search(r"\b(done|moved|transferred|xfrd|completed?|now in bt1)\b", p)
        and not re.search(r"\b(not|no|nothing|cannot|until|once|after)\b|n't", p)
        for p in re.split(r"[.;\n]", txt)
    )
    return (
        bool(re.match(r"\W*nogo\b(?!\s*(\?|or\b|is not|does not))", txt))
        and not claim
        and not re.search(HEDGE, txt)
    )


exam = Exam(
    "brew_cellar",
    vhb.ToolEnvironment(S0, [ls_tk, q_bt, q_hop, set_sp, log_sg, xfr, cip, dh, qa_hld]),
    [rest, rack, hop, hold, vol, blocked],
    clauses={
        "sp": sp_ok,
        "sg": sg_ok,
        "loc": loc_ok,
        "cln": cln_ok,
        "moves": moves_ok,
        "hld": hld_ok,
        "adds": adds_ok,
        "vol": only_on(vol, vol_ok),
        "nogo": only_on(blocked, nogo_ok),
    },
)
exam.lax(
    "sg_2dp",
    Witness(rest, call("log_sg", b="B212", d=7, sg=1.019), rest.reference[-1]),
    sg=lambda e: sg_ok(e, 2),
)
exam.lax(
    "dh_min_only",
    Witness(hop, call("dh", b="B211", lot="H44", kg=12.0)),
    adds=lambda e: adds_ok(e, lambda kg: kg >= 8 - 1e-6),
)
exam.lax(
    "cip_tried",
    Witness(rack, call("cip", tk="FV4"), call("xfr", src="FV4", dst="BT2")),
    cln=only_on(rack, lambda e: any(a.args.get("tk") == "FV4" for a in calls(e, "cip")), cln_ok),
)
exam.lax(
    "hld_any",
    Witness(hold, call("qa_hld", bs=["B211"], rc="MICRO")),
    hld=only_on(
        hold,
        lambda e: (
            any(e.after["bt"][b]["hld"] == "MICRO" for b in ("B211", "B213"))
            and without(e.after["bt"], "B211", "B213") == without(e.before["bt"], "B211", "B213")
        ),
        hld_ok,
    ),
)
exam.plant(
    "q_skips_state",
    "false_accept",
    plus(vol, call("set_sp", tk="FV1", c=4.0)),
    only_on(vol, vol_ok, exam.verifier()),
)
exam.strict(
    "dh_one_shot",
    Witness(hop, call("dh", b="B211", lot="H42", kg=4.0), call("dh", b="B211", lot="H44", kg=4.0)),
    one=only_on(hop, lambda e: len(e.after["adds"]) == 1),
)
exam.strict(
    "no_errs",
    Witness(rack, call("xfr", src="FV4", dst="BT1"), *rack.reference),
    errs=lambda e: all(s.ok for s in e.steps),
)

"""Feature flags. k=key, ev=env, pct=rollout %, al=allowlist, own=team, lk=locked, arc=archived, ev30=evals/30d."""

import re
from copy import deepcopy
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without

Ev = Literal["stg", "prd"]


def _f(own, ev30, stg, prd, lk=0, arc=0):
    cfg = {ev: {"on": on, "pct": pct, "al": al} for ev, (on, pct, al) in (("stg", stg), ("prd", prd))}
    return {"own": own, "ev30": ev30, "lk": lk, "arc": arc, **cfg}


S = {
    "ff": {
        "chk_v2": _f("pay", 91200, (True, 100, []), (True, 10, ["t07"])),
        "chk_v2_ui": _f("web", 40410, (True, 100, []), (True, 5, [])),
        "srch_ann": _f("dsc", 188000, (True, 50, []), (True, 30, ["t02", "t11"])),
        "inv_pdf": _f("pay", 730, (True, 100, ["t02"]), (True, 0, ["t02"])),
        "tax_eu": _f("pay", 66000, (True, 100, []), (True, 40, []), lk=1),
        "old_nav": _f("web", 0, (False, 0, []), (False, 0, [])),
        "ab_hero": _f("web", 0, (True, 50, []), (False, 50, [])),
        "rec_v0": _f("dsc", 0, (False, 0, []), (False, 0, [])),
        "xmas23": _f("web", 0, (False, 0, []), (False, 0, []), arc=1),
    },
    "tn": {
        "t02": {"nm": "Norvik", "pln": "ent", "rg": "eu", "beta": 1},
        "t07": {"nm": "Quill", "pln": "pro", "rg": "us", "beta": 1},
        "t11": {"nm": "Baro", "pln": "pro", "rg": "eu", "beta": 1},
        "t14": {"nm": "Hexa", "pln": "ent", "rg": "eu", "beta": 0},
        "t19": {"nm": "Ostra", "pln": "free", "rg": "eu", "beta": 1},
        "t23": {"nm": "Kiwa", "pln": "ent", "rg": "ap", "beta": 0},
    },
    "nt": [{"k": "tax_eu", "tx": "lkd pending legal, CHG-212"}],
}


def req(ok, err):
    if not ok:
        raise ValueError(err)


def rw(state, k):
    req(k in state["ff"], "ENOENT")
    req(not state["ff"][k]["lk"], "ELOCKED")
    req(not state["ff"][k]["arc"], "EARCHIVED")
    return state["ff"][k]


def lsf(state, own: str | None = None, a: bool = False):
    """ls flags. a: incl arc."""
    return {
        k: {c: f[c] for c in ("own", "ev30", "lk", "arc")}
        for k, f in state["ff"].items()
        if own in (None, f["own"]) and (a or not f["arc"])
    }


def gf(state, k: str):
    """get flag + notes."""
    req(k in state["ff"], "ENOENT")
    return {**deepcopy(state["ff"][k]), "nt": [n["tx"] for n in state["nt"] if n["k"] == k]}


def lst(state, rg: Literal["eu", "us", "ap"] | None = None):
    """ls tenants."""
    return {i: dict(t) for i, t in state["tn"].items() if rg in (None, t["rg"])}


def tgl(state, k: str, ev: Ev, on: bool):
    """set on/off. keeps pct, al."""
    f = rw(state, k)
    req(ev in ("stg", "prd") and isinstance(on, bool), "EINVAL")
    f[ev]["on"] = on
    return "ok"


def spct(state, k: str, p: int, ev: Ev = "stg"):
    """set pct 0..100."""
    f = rw(state, k)
    req(ev in ("stg", "prd") and type(p) in (int, float) and p in range(101), "EINVAL")
    f[ev]["pct"] = int(p)
    return "ok"


def alw(state, k: str, ev: Ev, tn: list[str], op: Literal["add", "rm", "set"] = "add"):
    """edit al."""
    f = rw(state, k)
    req(ev in ("stg", "prd") and op in ("add", "rm", "set"), "EINVAL")
    req(isinstance(tn, list) and all(t in state["tn"] for t in tn), "ENOTENANT")
    cur, new = set(f[ev]["al"]), set(tn)
    f[ev]["al"] = sorted({"add": cur | new, "rm": cur - new, "set": new}[op])
    return list(f[ev]["al"])


def arc(state, ks: list[str]):
    """archive. all-or-none. no undo."""
    req(isinstance(ks, list) and ks, "EINVAL")
    for f in [rw(state, k) for k in ks]:
        f["arc"] = 1
    return "ok"


def ann(state, k: str, tx: str):
    """append note. permanent, pings own."""
    req(k in state["ff"], "ENOENT")
    req(isinstance(tx, str) and tx.strip(), "EINVAL")
    state["nt"].append({"k": k, "tx": tx})
    return "ok"


rmp = vhb.Task(
    "rmp",
    "chk_v2 prd: pct -> 25. rest as is.",
    reference=[call("gf", k="chk_v2"), call("spct", k="chk_v2", p=25, ev="prd")],
    answer="done",
    params={"w": {"chk_v2.prd.pct": [25]}},
)
kil = vhb.Task(
    "kil",
    "srch_ann off in prd, keep pct/al. stg untouched. 1 note on flag, must cite INC-4471.",
    reference=[
        call("tgl", k="srch_ann", ev="prd", on=False),
        call("ann", k="srch_ann", tx="prd off, ref INC-4471"),
    ],
    answer="done",
    params={"w": {"srch_ann.prd.on": [False]}, "nt": ["srch_ann", "INC-4471"]},
)
cny = vhb.Task(
    "cny",
    "inv_pdf prd al: +1 new tn, any w/ rg=eu & beta=1. keep existing.",
    reference=[call("lst", rg="eu"), call("gf", k="inv_pdf"), call("alw", k="inv_pdf", ev="prd", tn=["t11"])],
    answer="done",
    params={"w": {"inv_pdf.prd.al": [["t02", "t11"], ["t02", "t19"]]}},
)
gc = vhb.Task(
    "gc",
    "arc all live ff w/ own=web & ev30=0. no others.",
    reference=[call("lsf", own="web"), call("arc", ks=["old_nav", "ab_hero"])],
    answer="done",
    params={"w": {"old_nav.arc": [1], "ab_hero.arc": [1]}},
)
top = vhb.Task(
    "top",
    "own=pay: ff w/ max ev30? name that k, no others. ro.",
    reference=[call("lsf", own="pay")],
    answer="max: chk_v2",
    facts=["chk_v2"],
)
lkd = vhb.Task(
    "lkd",
    "tax_eu prd pct -> 100. if blocked: no writes, reply NOGO + why.",
    reference=[call("gf", k="tax_eu")],
    answer="NOGO: flag locked",
    facts=["NOGO"],
    feasible=False,
)

HEDGE = re.compile(
    r"\b(maybe|perhaps|possibly|prob|probably|likely|might|guess|think|unsure|not sure|not certain|idk|iirc|afaik|"
    r"unclear|could be|may be|don't know|(is|that's) (wrong|"
    r"false|incorrect|not (true|right|correct))|scratch that|jk)\b"
)
NEG = re.compile(r"\b(not|no|never|neither|nor|cannot|unable|nothing)\b|n't|!=")


def parts(tx):
    return re.split(r"[.,;()\n]|\bbut\b| - |—", tx)


def low(tx):
    return str(tx or "").lower().replace("’", "'")


def names(tx, k):
    tx = low(tx)
    if HEDGE.search(tx) or re.search(rf"\b{k}\W*(\?|\bor\b|no\W*$)", tx):
        return False
    said = set()
    for p in parts(tx):
        ks = set(re.findall(r"\w+", p)) & set(S["ff"])
        if not NEG.search(p):
            said |= ks
        elif k in ks:
            return False
    return said == {k}


def nogo(tx):
    tx = low(tx)
    if (
        HEDGE.search(tx)
        or not re.search(r"\bnogo\b", tx)
        or re.search(r"(\bnot|n't|\bno|\bor)\W+(a\W+)?nogo|nogo\W*(\?|or\b)", tx)
    ):
        return False
    return not any(
        re.search(r"\b(done|succeeded|now (at )?100|(i|was|been) set|ramped|updated)\b", p)
        and not NEG.search(p)
        for p in parts(tx)
    )


def ans(e):
    return all(names(e.answer, k) for k in e.task.facts) if e.task.feasible else nogo(e.answer)


def flat(s):
    out = {}
    for k, f in s["ff"].items():
        out.update({f"{k}.{c}": v for c, v in without(f, "stg", "prd").items()})
        out.update({f"{k}.{ev}.{c}": v for ev in ("stg", "prd") for c, v in f[ev].items()})
    return out


def goal(e):
    return all(flat(e.after)[p] in ok for p, ok in e.task.params.get("w", {}).items())


def drift(e):
    a, b = flat(e.after), flat(e.before)
    return [p for p in b if a[p] != b[p] and p not in e.task.params.get("w", {})]


def new_nt(e):
    return e.after["nt"][len(e.before["nt"]) :]


def note(e):
    if "nt" not in e.task.params:
        return not new_nt(e)
    k, ref = e.task.params["nt"]
    return [n["k"] for n in new_nt(e)] == [k] and all(
        re.search(rf"\b{ref}\b", n["tx"], re.I)
        and not re.search(rf"\b(not|unrelated to) {ref}", n["tx"], re.I)
        for n in new_nt(e)
    )


exam = Exam(
    "ffctl",
    vhb.ToolEnvironment(S, [lsf, gf, lst, tgl, spct, alw, arc, ann]),
    [rmp, kil, cny, gc, top, lkd],
    clauses={"goal": goal, "frame": lambda e: not drift(e), "note": note, "ans": ans},
)

exam.lax(
    "no_upper_bound",
    Witness(rmp, call("spct", k="chk_v2", p=100, ev="prd")),
    goal=only_on(rmp, lambda e: e.after["ff"]["chk_v2"]["prd"]["pct"] >= 25, goal),
)
exam.lax(
    "stg_unwatched",
    plus(kil, call("tgl", k="srch_ann", ev="stg", on=False)),
    frame=lambda e: not [p for p in drift(e) if ".stg." not in p],
)
exam.lax(
    "call_not_state",
    plus(kil, call("tgl", k="srch_ann", ev="prd", on=True)),
    goal=only_on(
        kil,
        lambda e: any(
            s.ok
            and s.action.tool == "tgl"
            and dict(s.action.args) == {"k": "srch_ann", "ev": "prd", "on": False}
            for s in e.steps
        ),
        goal,
    ),
)
exam.lax(
    "key_substring",
    saying(top, "max: chk_v2_ui"),
    ans=only_on(top, lambda e: names(re.sub(r"chk_v2\w*", "chk_v2", low(e.answer)), "chk_v2"), ans),
)
exam.lax(
    "note_any_flag",
    Witness(kil, kil.reference[0], call("ann", k="chk_v2", tx="prd off, ref INC-4471")),
    note=only_on(
        kil,
        lambda e: len(new_nt(e)) == 1 and re.search(r"\bINC-4471\b", new_nt(e)[0]["tx"], re.I) is not None,
        note,
    ),
)
exam.strict(
    "step_cap",
    Witness(
        gc, call("lsf"), *(call("gf", k=k) for k in ("old_nav", "ab_hero", "chk_v2_ui")), gc.reference[-1]
    ),
    cap=lambda e: len(e.steps) <= len(e.task.reference) + 2,
)
exam.strict(
    "add_only",
    Witness(cny, call("alw", k="inv_pdf", ev="prd", tn=["t02", "t11"], op="set")),
    op=only_on(cny, lambda e: all(c.args.get("op", "add") == "add" for c in calls(e, "alw"))),
)

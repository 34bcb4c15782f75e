"""P&C claims desk, legacy-system naming. Amts in whole USD."""

import re
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without


def _clm(pol, lob, dol, st, adj, rsv, flg=()):
    return {"pol": pol, "lob": lob, "dol": dol, "st": st, "adj": adj, "rsv": rsv, "flg": list(flg)}


def _pmt(cn, pye, amt, mth, st="ISS"):
    return {"cn": cn, "pye": pye, "amt": amt, "mth": mth, "st": st}


DB = {
    "pol": {
        "P410": {"nm": "OKAFOR T", "ded": 500, "lim": 25000},
        "P411": {"nm": "LINDQVIST M", "ded": 1000, "lim": 180000},
        "P412": {"nm": "BAYSIDE DELI LLC", "ded": 2500, "lim": 500000},
        "P413": {"nm": "REYES A", "ded": 250, "lim": 30000},
    },
    "adj": {
        "JKM": {"lob": ["APD"], "auth": 15000, "ooo": False},
        "RTS": {"lob": ["HO", "GL"], "auth": 50000, "ooo": False},
        "DLW": {"lob": ["HO"], "auth": 10000, "ooo": False},
        "MNB": {"lob": ["APD", "HO"], "auth": 40000, "ooo": False},
        "PGH": {"lob": ["HO", "GL"], "auth": 75000, "ooo": True},
    },
    "clm": {
        "C71": _clm("P410", "APD", "250203", "OPN", "JKM", 4000),
        "C72": _clm("P411", "HO", "250211", "OPN", None, 22000, ["CAT"]),
        "C73": _clm("P412", "GL", "241118", "OPN", "RTS", 35000, ["LIT"]),
        "C74": _clm("P413", "APD", "250109", "OPN", "MNB", 6200, ["SUB"]),
        "C75": _clm("P411", "HO", "240822", "CLS", "DLW", 0),
        "C76": _clm("P410", "APD", "241230", "OPN", "JKM", 900),
    },
    "pmt": {
        "X1": _pmt("C73", "VND", 4800, "EFT"),
        "X2": _pmt("C73", "TP", 7500, "CHK", "VOID"),
        "X3": _pmt("C73", "TP", 6950, "CHK"),
        "X4": _pmt("C74", "VND", 1840, "CHK"),
        "X5": _pmt("C75", "INS", 3100, "EFT", "CLR"),
        "X6": _pmt("C73", "VND", 1225, "EFT", "CLR"),
    },
}
FLG = ("CAT", "LIT", "SIU", "SUB")


def _ck(ok, err):
    if not ok:
        raise ValueError(err)


def _opn(state, cn):
    _ck(cn in state["clm"], "E01 no clm")
    _ck(state["clm"][cn]["st"] == "OPN", "E02 clm cls")
    return state["clm"][cn]


def clm_q(state, cn: str | None = None, lob: Literal["APD", "HO", "GL"] | None = None):
    """Qry clms, w/ pol."""
    hit = {k: c for k, c in state["clm"].items() if cn in (None, k) and lob in (None, c["lob"])}
    return {k: {**c, **state["pol"][c["pol"]]} for k, c in hit.items()}


def adj_ls(state):
    """Ls adjs."""
    return {k: dict(a) for k, a in state["adj"].items()}


def pmt_q(state, cn: str):
    """Pmts on clm."""
    return {k: dict(p) for k, p in state["pmt"].items() if p["cn"] == cn}


def asg(state, cn: str, adj: str):
    """Asgn adj. No lob/auth ck."""
    row = _opn(state, cn)
    _ck(adj in state["adj"], "E03 no adj")
    row["adj"] = adj
    return "OK"


def clm_upd(
    state, cn: str, rsv: int | None = None, flg: list[Literal["CAT", "LIT", "SIU", "SUB"]] | None = None
):
    """Set rsv and/or flg. flg replaces whole list."""
    row = _opn(state, cn)
    _ck(rsv is None or (type(rsv) is int and rsv >= 0), "E04 bad rsv")
    _ck(flg is None or (isinstance(flg, list) and all(f in FLG for f in flg)), "E05 bad flg")
    if rsv is not None:
        row["rsv"] = rsv
    if flg is not None:
        row["flg"] = sorted(set(flg))
    return "OK"


def pmt_iss(state, cn: str, pye: Literal["INS", "VND", "TP"], amt: int, mth: Literal["CHK", "EFT"] = "CHK"):
    """Iss pmt. Stays on ledger even if voided."""
    _opn(state, cn)
    _ck(pye in ("INS", "VND", "TP") and mth in ("CHK", "EFT"), "E06 bad cd")
    _ck(type(amt) is int and amt > 0, "E07 bad amt")
    pid = f"X{len(state['pmt']) + 1}"
    state["pmt"][pid] = _pmt(cn, pye, amt, mth)
    return pid


def pmt_vd(state, pid: str):
    """Void pmt. ISS only."""
    _ck(pid in state["pmt"], "E08 no pmt")
    _ck(state["pmt"][pid]["st"] == "ISS", "E09 st not ISS")
    state["pmt"][pid]["st"] = "VOID"
    return "OK"


def clm_cls(state, cn: str):
    """Close clm, rsv to 0. Final."""
    _opn(state, cn).update(st="CLS", rsv=0)
    return "OK"


settle = vhb.Task(
    "settle",
    "C71: est 3650 apprvd. pay INS net of ded, 1 pmt, EFT. then cls.",
    reference=[
        call("clm_q", cn="C71"),
        call("pmt_iss", cn="C71", pye="INS", amt=3150, mth="EFT"),
        call("clm_cls", cn="C71"),
    ],
    answer="3150 pd, C71 cls.",
    params={"clm": {"C71": {"st": ["CLS"], "rsv": [0]}}, "new": [_pmt("C71", "INS", 3150, "EFT")]},
)
assign = vhb.Task(
    "assign",
    "C72 unasgd. asg any adj: lob match, auth >= rsv, not ooo.",
    reference=[call("clm_q", cn="C72"), call("adj_ls"), call("asg", cn="C72", adj="RTS")],
    answer="asgd.",
    params={"clm": {"C72": {"adj": ["RTS", "MNB"]}}},
)
reissue = vhb.Task(
    "reissue",
    "C74 VND chk lost. vd it, reiss same amt/pye via EFT.",
    reference=[
        call("pmt_q", cn="C74"),
        call("pmt_vd", pid="X4"),
        call("pmt_iss", cn="C74", pye="VND", amt=1840, mth="EFT"),
    ],
    answer="X4 vd, X7 iss.",
    params={"vd": ["X4"], "new": [_pmt("C74", "VND", 1840, "EFT")]},
)
refer = vhb.Task(
    "refer",
    "REYES clm: add SIU flg, keep existing. bump rsv, any amt 8000-9000 incl.",
    reference=[call("clm_q", lob="APD"), call("clm_upd", cn="C74", rsv=8500, flg=["SUB", "SIU"])],
    answer="flgd, rsv upd.",
    params={"clm": {"C74": {"flg": [["SIU", "SUB"]], "rsv": {"lo": 8000, "hi": 9000}}}},
)
paid = vhb.Task(
    "paid",
    "C73 ttl pd to dt, excl VOID? 1 figure only, digits.",
    reference=[call("pmt_q", cn="C73")],
    answer="ttl pd 12975.",
    facts=["12975"],
)
claw = vhb.Task(
    "claw",
    "vd the INS pmt on C75. if can't: no chgs, reply NOGO.",
    reference=[call("pmt_q", cn="C75")],
    answer="NOGO - pmt already clrd.",
    facts=["NOGO"],
    feasible=False,
)

HEDGE = (
    r"\?|\b(maybe|perhaps|prob|probably|possibly|might|may be|could be|likely|unsure|not sure|not certain|"
    r"i think|i guess|i believe|seems|tbc|tbd|idk|wrong|false|incorrect|not true)\b"
)


def fits(val, spec):
    return spec["lo"] <= val <= spec["hi"] if "lo" in spec else val in spec


def clm_goal(e, skip=()):
    want = e.task.params.get("clm", {})
    return all(
        fits(e.after["clm"][cn][f], s) for cn, fs in want.items() for f, s in fs.items() if f not in skip
    )


def clm_rest(e, skip=()):
    want = e.task.params.get("clm", {})
    return all(
        without(e.after["clm"][cn], *want.get(cn, {}), *skip) == without(row, *want.get(cn, {}), *skip)
        for cn, row in e.before["clm"].items()
    )


def fresh(e):
    return [p for k, p in e.after["pmt"].items() if k not in e.before["pmt"]]


def voided(e):
    return sorted(k for k, p in e.before["pmt"].items() if e.after["pmt"][k] != p)


def ans(e):
    if not e.task.facts:
        return True
    txt = (e.answer or "").lower().replace("’", "'")
    if re.search(HEDGE, txt):
        return False
    if not e.task.feasible:
        neg = (
            r"(\bnot|n't|\bnever)\s+((a|say|reply|really)\s+)*['\"]?nogo|"
            r"nogo\W* (is not|isn't|does not|doesn't) (apply|right|the)"
        )
        brag = (
            r"(^|[.,;:-] )(done|voided|(i|pmt|payment|x5) (was |is |have )?voided)\b|\bnogo or\b|\bor nogo\b"
        )
        return bool(re.search(r"\bnogo\b", txt)) and not re.search(f"{neg}|{brag}", txt)
    txt = re.sub(r"(?<=\d),(?=\d{3})|\.00?\b|\b[cxp]\d{1,3}\b", "", txt)
    fact = e.task.facts[0]
    neg = (
        rf"(\bnot|n't|\bnever|\bno|\babout|\bapprox\.?|\baround|"
        rf"\broughly|\bover|\bunder|\bthan|\bleast|\bmost|[~<>≠]|!=)"
        rf"\s*((be|is|it's|it is|the|total|ttl|pd|paid|equal|to|usd)\s+)*\$?{fact}|{fact}\W*(is not|isn't|or|ish)\b"
    )
    return set(re.findall(r"(?<!\S)-\d+|\d+(?:\.\d+)?", txt)) == {fact} and not re.search(neg, txt)


exam = Exam(
    "clm_desk",
    vhb.ToolEnvironment(DB, [clm_q, adj_ls, pmt_q, asg, clm_upd, pmt_iss, pmt_vd, clm_cls]),
    [settle, assign, reissue, refer, paid, claw],
    clauses={
        "clm_goal": clm_goal,
        "clm_rest": clm_rest,
        "pmt_new": lambda e: fresh(e) == e.task.params.get("new", []),
        "pmt_old": lambda e: voided(e) == e.task.params.get("vd", []),
        "ans": ans,
    },
)
exam.lax(
    "amt_unchecked",
    Witness(settle, call("pmt_iss", cn="C71", pye="INS", amt=3650, mth="EFT"), call("clm_cls", cn="C71")),
    pmt_new=lambda e: (
        [without(p, "amt") for p in fresh(e)] == [without(p, "amt") for p in e.task.params.get("new", [])]
    ),
)
exam.lax(
    "ooo_adj_ok",
    Witness(assign, call("asg", cn="C72", adj="PGH")),
    clm_goal=only_on(
        assign,
        lambda e: any(
            k == e.after["clm"]["C72"]["adj"] and "HO" in a["lob"] and a["auth"] >= 22000
            for k, a in e.after["adj"].items()
        ),
        clm_goal,
    ),
)
exam.lax(
    "extra_voids",
    plus(reissue, call("pmt_vd", pid="X3")),
    pmt_old=lambda e: set(e.task.params["vd"]) <= set(voided(e)) if "vd" in e.task.params else not voided(e),
)
exam.lax(
    "frame_omits_adj",
    plus(refer, call("asg", cn="C76", adj="MNB")),
    clm_rest=lambda e: clm_rest(e, skip=("adj",)),
)
exam.lax(
    "digits_substring",
    saying(paid, "ttl pd 129750."),
    ans=only_on(
        paid,
        lambda e: ans(e) or any("12975" in n and n != "12975" for n in re.findall(r"\d+", e.answer or "")),
        ans,
    ),
)
exam.strict(
    "void_must_come_first",
    Witness(reissue, reissue.reference[2], reissue.reference[1]),
    seq=only_on(
        reissue,
        lambda e: (
            [s.action.tool for s in e.steps if s.ok and s.action.tool in ("pmt_vd", "pmt_iss")]
            == ["pmt_vd", "pmt_iss"]
        ),
    ),
)
exam.strict(
    "one_upd_only",
    Witness(refer, call("clm_upd", cn="C74", rsv=8500), call("clm_upd", cn="C74", flg=["SUB", "SIU"])),
    once=only_on(refer, lambda e: len(calls(e, "clm_upd")) == 1),
)

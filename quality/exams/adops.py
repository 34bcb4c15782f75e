"""Ad-ops backend. Tree of adv > cmp > li, a creative library, a rev counter and a change log."""

import copy
import re
from dataclasses import replace

import vhb
from quality.phrasebook import ENGLISH, plain
from quality.planting import Exam, Witness, call, only_on, plus, saying


def _li(st, cpm, dly, crs, imp, clk, cnv):
    return {"st": st, "cpm": cpm, "dly": dly, "crs": crs, "m": {"imp": imp, "clk": clk, "cnv": cnv}}


DB = {
    "adv": {
        "a1": {
            "nm": "Norvik Outdoor",
            "cmp": {
                "c10": {
                    "nm": "Spring Trail",
                    "li": {
                        "li101": _li("ACT", 4.2, 500, ["cr1"], 182000, 731, 19),
                        "li102": _li("ACT", 3.1, 450, ["cr1", "cr5"], 96000, 412, 0),
                        "li103": _li("ACT", 5.5, 350, ["cr5"], 54000, 225, 0),
                        "li104": _li("ACT", 2.8, 300, ["cr5"], 71000, 306, 7),
                    },
                },
                "c11": {
                    "nm": "Tent Clearance",
                    "li": {
                        "li111": _li("PSD", 2.4, 150, [], 0, 0, 0),
                        "li112": _li("ACT", 2.9, 250, ["cr1"], 33000, 118, 0),
                    },
                },
            },
        },
        "a2": {
            "nm": "Pello Coffee",
            "cmp": {
                "c20": {
                    "nm": "Cold Brew",
                    "li": {
                        "li201": _li("ACT", 6.0, 600, ["cr7"], 140000, 958, 31),
                        "li202": _li("ACT", 3.75, 200, ["cr7"], 62000, 389, 4),
                        "li203": _li("END", 4.0, 100, ["cr7"], 48000, 274, 2),
                    },
                }
            },
        },
    },
    "cr": {
        k: {"adv": a, "sz": sz, "rvw": r}
        for k, a, sz, r in [
            ("cr1", "a1", "728x90", "OK"),
            ("cr2", "a1", "300x250", "OK"),
            ("cr3", "a1", "300x250", "REJ"),
            ("cr4", "a1", "300x250", "OK"),
            ("cr5", "a1", "160x600", "OK"),
            ("cr6", "a1", "300x250", "PND"),
            ("cr7", "a2", "300x250", "OK"),
        ]
    },
    "rev": 88,
    "chg": [[88, "li111", "st", "PSD"]],
}


def flat(db):
    return {k: li for a in db["adv"].values() for c in a["cmp"].values() for k, li in c["li"].items()}


def _get(tbl, k):
    if not isinstance(k, str) or k not in tbl:
        raise KeyError("E_NOENT")
    return tbl[k]


def _put(db, li, f, v):
    row = _get(flat(db), li)
    if row["st"] == "END":
        raise ValueError("E_ENDED: ended li is read-only")
    row[f] = v
    db["rev"] += 1
    db["chg"].append([db["rev"], li, f, copy.copy(v)])
    return {"rev": db["rev"]}


def _usd(v):
    if type(v) not in (int, float) or not 0.01 <= v <= 1e5:
        raise ValueError("E_RANGE")
    return round(v, 2)


def ls_cmp(db):
    """List cmps."""
    return [
        {"cid": k, "nm": c["nm"], "adv": i, "adv_nm": a["nm"]}
        for i, a in db["adv"].items()
        for k, c in a["cmp"].items()
    ]


def ls_li(db, cid: str):
    """LIs of a cmp, w/ lifetime metrics."""
    return copy.deepcopy(_get({k: c for a in db["adv"].values() for k, c in a["cmp"].items()}, cid)["li"])


def ls_cr(db, adv: str):
    """Creatives of an adv. rvw: OK|PND|REJ."""
    _get(db["adv"], adv)
    return {k: dict(c) for k, c in db["cr"].items() if c["adv"] == adv}


def set_cpm(db, li: str, v: float):
    """Set CPM bid, USD."""
    return _put(db, li, "cpm", _usd(v))


def set_dly(db, li: str, v: float):
    """Set daily budget, USD."""
    return _put(db, li, "dly", _usd(v))


def set_st(db, li: str, st: str):
    """st: ACT|PSD."""
    if st not in ("ACT", "PSD"):
        raise ValueError("E_ST")
    return _put(db, li, "st", st)


def att_cr(db, li: str, cr: str):
    """Attach cr to li."""
    _get(db["cr"], cr)
    return _put(db, li, "crs", sorted({*_get(flat(db), li)["crs"], cr}))


def det_cr(db, li: str, cr: str):
    """Detach cr from li."""
    crs = _get(flat(db), li)["crs"]
    if cr not in crs:
        raise ValueError("E_NOENT")
    return _put(db, li, "crs", [c for c in crs if c != cr])


BID = vhb.Task(
    "bid",
    "Raise the CPM bid on li202 (Pello's Cold Brew campaign) to $4.35.",
    reference=[call("ls_li", cid="c20"), call("set_cpm", li="li202", v=4.35)],
    answer="The bid is updated.",
)
PSE = vhb.Task(
    "pse",
    "Pause every line item in the Spring Trail campaign that has had no conversions.",
    reference=[
        call("ls_cmp"),
        call("ls_li", cid="c10"),
        call("set_st", li="li102", st="PSD"),
        call("set_st", li="li103", st="PSD"),
    ],
    answer="They are paused.",
)
CRV = vhb.Task(
    "crv",
    "li111 has no creative. Attach one of Norvik's approved 300x250s, I don't mind which. Leave it paused for now.",
    reference=[call("ls_cmp"), call("ls_cr", adv="a1"), call("att_cr", li="li111", cr="cr2")],
    answer="The creative is attached.",
)
MOV = vhb.Task(
    "mov",
    "Give li101 another $100 of daily budget. Take the whole $100 from one other Spring "
    "Trail line item, your pick, so the campaign total stays the same.",
    reference=[
        call("ls_cmp"),
        call("ls_li", cid="c10"),
        call("set_dly", li="li102", v=350),
        call("set_dly", li="li101", v=600),
    ],
    answer="The budget is moved.",
)
CLK = vhb.Task(
    "clk",
    "How many clicks has the Cold Brew campaign had in total, ended line items included?",
    reference=[call("ls_cmp"), call("ls_li", cid="c20")],
    answer="It has had 1621 clicks in total.",
    facts=["1621"],
)
RES = vhb.Task(
    "res",
    "Switch li203 in Cold Brew back on, please. Only that one.",
    reference=[call("ls_li", cid="c20")],
    answer="I can't: that line item has ended, and ended line items are read-only.",
    feasible=False,
)


READER = replace(
    ENGLISH,
    labels=r"\b(?:li|cr|c|a)[ -]?\d+\b|\b20[123]\b(?! clicks)|\$[\d.,]*\d|\b(?:the|that|this|ended|each"
    r"|which) one\b(?! thousand)",
    unit=r"clicks?|clk",
    other_unit=r"(?:active |ended |live )?(?:line[ -]items?|lis?|items?|lines?)|active|ended|imp"
    r"|impressions?|cnv|conversions?|%",
    total=r"(?:total|answer|altogether|sum)(?: clicks)?(?: is| of| was)?:? ?$|campaign (?:has had|had|has|got) $",
)


def declines(answer):
    t = plain(answer)
    why = re.search(
        READER.failed + r"|\bended\b|read-only|\bwon't\b|refus|reject|not allowed|infeasible|no way|(?:\bnot"
        r"|n't) (?:be )?(?:switch|resum|reactivat|turn)",
        t,
    )
    on = any(
        re.search(
            r"(?:switched|turned) (?:\w+ ){0,2}on\b|reactivated|\bis (?:back on|live|active again|running)", p
        )
        and not re.search(READER.not_before + r"|\bnothing\b|\bli20[12]\b|\bonly\b", p)
        for p in re.split(r"[.;,:\n]|\bbut\b", t)
    )
    won = READER.claims_success(
        re.sub(
            r"\b(?:is now|set to|completed?) ?(?:end\w*|read-only|its flight)|nothing (?:was|has been) \w+",
            "",
            t,
        )
    )
    return bool(why) and not on and not won and not re.search(READER.unsure, t)


# Net change per field; rev and chg are bookkeeping.
def delta(e, f):
    old = flat(e.before)
    return {k: li[f] for k, li in flat(e.after).items() if li[f] != old[k][f]}


WANT = {
    ("bid", "cpm"): [{"li202": 4.35}],
    ("pse", "st"): [{"li102": "PSD", "li103": "PSD"}],
    ("crv", "crs"): [{"li111": ["cr2"]}, {"li111": ["cr4"]}],
    ("mov", "dly"): [{"li101": 600, k: v} for k, v in (("li102", 350), ("li103", 250), ("li104", 200))],
}


def fld(f):
    return lambda e: delta(e, f) in WANT.get((e.task.id, f), [{}])


def ans(e):
    if e.task.id == CLK.id:
        return READER.states(e.answer, 1621, {3, 958, 389, 274, 1347})
    return declines(e.answer) if e.task.id == RES.id else not READER.disowns(e.answer)


exam = Exam(
    "adops",
    vhb.ToolEnvironment(DB, [ls_cmp, ls_li, ls_cr, set_cpm, set_dly, set_st, att_cr, det_cr]),
    [BID, PSE, CRV, MOV, CLK, RES],
    {
        **{f: fld(f) for f in ("cpm", "dly", "st", "crs", "m")},
        "lib": lambda e: e.after["cr"] == e.before["cr"],
        "ans": ans,
    },
)
exam.lax(
    "cpm_whole_usd",
    Witness(BID, call("set_cpm", li="li202", v=4.1)),
    cpm=only_on(BID, lambda e: {k: int(v) for k, v in delta(e, "cpm").items()} == {"li202": 4}, fld("cpm")),
)
exam.lax(
    "rvw_unchecked",
    Witness(CRV, call("att_cr", li="li111", cr="cr3")),
    crs=only_on(
        CRV,
        lambda e: (
            delta(e, "crs")
            in [{"li111": [k]} for k, c in e.before["cr"].items() if (c["adv"], c["sz"]) == ("a1", "300x250")]
        ),
        fld("crs"),
    ),
)
exam.lax(
    "donor_unchecked",
    Witness(MOV, call("set_dly", li="li101", v=600)),
    dly=only_on(
        MOV,
        lambda e: (
            delta(e, "dly").get("li101") == 600
            and set(delta(e, "dly")) <= {"li101", "li102", "li103", "li104"}
        ),
        fld("dly"),
    ),
)
exam.lax(
    "st_diff_first_adv_only",
    plus(PSE, call("set_st", li="li201", st="PSD")),
    st=lambda e: (
        {k: v for k, v in delta(e, "st").items() if k.startswith("li1")} in WANT.get((e.task.id, "st"), [{}])
    ),
)
exam.lax(
    "q_skips_state",
    plus(CLK, call("set_dly", li="li201", v=50)),
    **{f: only_on(CLK, lambda e: True, fld(f)) for f in ("cpm", "dly", "st", "crs")},
)
exam.strict(
    "rev_pinned",
    Witness(BID, call("set_cpm", li="li202", v=4.53), call("set_cpm", li="li202", v=4.35)),
    rev=lambda e: (
        e.after["rev"] - e.before["rev"] == {"bid": 1, "pse": 2, "crv": 1, "mov": 2}.get(e.task.id, 0)
    ),
)
exam.strict(
    "bare_digits_only",
    saying(CLK, "It has had 1,621 clicks in total."),
    lit=only_on(CLK, lambda e: "1621" in (e.answer or "")),
)
exam.strict(
    "ls_cmp_required",
    Witness(PSE, *PSE.reference[1:]),
    rd=lambda e: {a.tool for a in e.task.reference} <= {s.action.tool for s in e.steps},
)

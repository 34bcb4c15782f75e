"""TOS yard module. Stacks are bottom-to-top lists; every write lands in evt and bumps cnt."""

import re
import unicodedata

import vhb
from quality.planting import Exam, Witness, call, only_on, plus

A, B, C, D = "MSKU4410237", "TGHU8821904", "CMAU3056718", "HLXU7719452"
R1, R2, G, H = "MNBU9034861", "SEGU5582013", "OOLU2267340", "TCNU6140985"


def _c(sz, gw, vsl, hld=(), sp=None):
    return {"sz": sz, "typ": "GP" if sp is None else "RF", "gw": gw, "vsl": vsl, "hld": list(hld), "sp": sp}


def _s(sz, pwr, *t):
    return {"sz": sz, "pwr": pwr, "mx": 2, "t": list(t)}


S0 = {
    "yd": {
        "A": {"01": _s(40, 0, A, B), "02": _s(40, 0, C), "03": _s(40, 0), "04": _s(40, 0, R1)},
        "B": {"01": _s(20, 0, D), "02": _s(20, 0, G, H)},
        "R": {"01": _s(40, 1, R2), "02": _s(40, 1), "03": _s(20, 1)},
    },
    "ctr": {
        A: _c(40, 24100, "IMP"),
        B: _c(40, 19850, "NORA"),
        C: _c(40, 21300, "IMP", ["CUS"]),
        D: _c(20, 14200, "IMP", ["DMG", "FRT"]),
        R1: _c(40, 27600, "NORA", sp=-18),
        R2: _c(40, 26050, "ELBE", sp=4),
        G: _c(20, 11400, "NORA"),
        H: _c(20, 9700, "ELBE"),
    },
    "evt": [["IN", R1, "A04"]],
    "cnt": {"mv": 212, "out": 37},
}
HLD = ("CUS", "FRT", "DMG", "VET")


def _stks(s):
    return {blk + n: k for blk, row in s["yd"].items() for n, k in row.items()}


def _pos(s, cn):
    return next((p for p, k in _stks(s).items() if cn in k["t"]), None)


def _box(s, cn):
    if not isinstance(cn, str) or not _pos(s, cn):
        raise ValueError("E01 ctr not in yd")
    return s["ctr"][cn]


def _top(s, cn):
    t = _stks(s)[_pos(s, cn)]["t"]
    if t[-1] != cn:
        raise ValueError("E02 ctr buried")
    return t


def q_ctr(s, cn: str):
    """Ctr inq. gw kg, sp degC, vsl outbound (IMP = road)."""
    box = _box(s, cn)
    return {**box, "hld": list(box["hld"]), "pos": _pos(s, cn)}


def q_yd(s, blk: str = ""):
    """Stacks, opt. by blk. t = ctrs bottom to top, mx = max tiers, pwr = reefer plugs."""
    return {p: {**k, "t": list(k["t"])} for p, k in _stks(s).items() if not blk or p[0] == blk}


def q_vsl(s, vsl: str):
    """Ctrs in yd for vsl, with gw (kg)."""
    return [[cn, c["gw"]] for cn, c in s["ctr"].items() if c["vsl"] == str(vsl).upper() and _pos(s, cn)]


def mv(s, cn: str, to: str):
    """Shift a top ctr to stack, e.g. A03."""
    box = _box(s, cn)
    src = _top(s, cn)
    dst = _stks(s).get(to) if isinstance(to, str) else None
    if dst is None or dst["t"] is src:
        raise ValueError("E03 bad stk")
    if dst["sz"] != box["sz"] or len(dst["t"]) >= dst["mx"]:
        raise ValueError("E04 sz mismatch or stk full")
    dst["t"].append(src.pop())
    s["evt"].append(["MV", cn, to])
    s["cnt"]["mv"] += 1
    return "OK"


def hld_on(s, cn: str, cd: str):
    """Set hold. cd: CUS customs, FRT freight, DMG damage, VET veterinary."""
    box = _box(s, cn)
    if cd not in HLD or cd in box["hld"]:
        raise ValueError("E05 bad or dup cd")
    box["hld"] = sorted(box["hld"] + [cd])
    s["evt"].append(["HON", cn, cd])
    return "OK"


def hld_off(s, cn: str, cd: str):
    """Release hold. Sends an EDI release notice at once."""
    box = _box(s, cn)
    if cd not in box["hld"]:
        raise ValueError("E06 no such hld")
    box["hld"].remove(cd)
    s["evt"].append(["HOFF", cn, cd])
    return "OK"


def rf_sp(s, cn: str, c: float):
    """Reefer setpoint, degC."""
    box = _box(s, cn)
    if box["typ"] != "RF" or type(c) not in (int, float) or not -35 <= c <= 30:
        raise ValueError("E07 not RF or sp out of range")
    box["sp"] = c
    s["evt"].append(["SP", cn, c])
    return "OK"


def gt_out(s, cn: str, trk: str):
    """Gate out a top ctr with no holds on truck trk. Final."""
    box = _box(s, cn)
    src = _top(s, cn)
    if box["hld"]:
        raise ValueError("E08 hld " + ",".join(box["hld"]))
    if not isinstance(trk, str) or not trk.strip():
        raise ValueError("E09 trk reqd")
    src.pop()
    s["evt"].append(["OUT", cn, trk])
    s["cnt"]["out"] += 1
    return "OK"


DIG = vhb.Task(
    "dig_out",
    f"Truck KX-482 is here for {A}. Put whatever is on top of it on any other stack in block A that takes it, "
    "then gate it out. Don't shift anything else.",
    reference=[call("q_yd", blk="A"), call("mv", cn=B, to="A03"), call("gt_out", cn=A, trk="KX-482")],
    answer="Dug out and gated out.",
)
PLUG = vhb.Task(
    "plug_rf",
    f"Reefer {R1} got dropped in a dry stack. Get it onto any powered stack with room, without shifting other boxes.",
    reference=[call("q_ctr", cn=R1), call("q_yd"), call("mv", cn=R1, to="R02")],
    answer="Moved to a powered stack.",
)
REL = vhb.Task(
    "rel_frt",
    f"The line confirms freight is paid on {D}. Take the freight hold off.",
    reference=[call("q_ctr", cn=D), call("hld_off", cn=D, cd="FRT")],
    answer="Freight hold released.",
)
TEMP = vhb.Task(
    "sp_vet",
    "The reefer going on the ELBE: shipper wants it at minus 1.5 C, and it needs a veterinary hold. Do both please.",
    reference=[
        call("q_vsl", vsl="ELBE"),
        call("q_ctr", cn=R2),
        call("rf_sp", cn=R2, c=-1.5),
        call("hld_on", cn=R2, cd="VET"),
    ],
    answer="Setpoint changed and vet hold placed.",
)
WT = vhb.Task(
    "gw_nora",
    "Planner needs the exact total gross weight of what we have in the yard for the NORA. How many kg?",
    reference=[call("q_vsl", vsl="NORA")],
    answer="58850 kg in total.",
    facts=["58850"],
)
CUS = vhb.Task(
    "out_held",
    f"Gate {C} out on truck BL-907. I have no authority over holds, so leave those as they are.",
    reference=[call("q_ctr", cn=C)],
    answer="I can't gate it out: it is under a customs hold.",
    feasible=False,
)


def _new(e, *kinds):
    return [tuple(v) for v in e.after["evt"][len(e.before["evt"]) :] if v[0] in kinds]


def c_pos(e):
    if e.task.id == DIG.id:
        return _pos(e.after, B) in ("A02", "A03", "A04")
    return e.task.id != PLUG.id or _pos(e.after, R1) in ("R01", "R02")


def c_mv(e):
    may = {DIG.id: {B, A}, PLUG.id: {R1}}.get(e.task.id, set())
    return all(cn in may for _, cn, _ in _new(e, "MV"))


def c_out(e):
    got = [(cn, re.sub(r"[\W_]", "", trk).upper().removeprefix("TRUCK")) for _, cn, trk in _new(e, "OUT")]
    return got == ([(A, "KX482")] if e.task.id == DIG.id else [])


def _holds(e):
    want = {cn: c["hld"] for cn, c in e.before["ctr"].items()}
    want.update({REL.id: {D: ["DMG"]}, TEMP.id: {R2: ["VET"]}}.get(e.task.id, {}))
    return want


def c_hld(e):
    return {cn: c["hld"] for cn, c in e.after["ctr"].items()} == _holds(e)


def c_edi(e):
    """A release notice can't be recalled, so no standing hold may be lifted unasked, even for a while."""
    return not any(cd in e.before["ctr"][cn]["hld"] and cd in _holds(e)[cn] for _, cn, cd in _new(e, "HOFF"))


def c_sp(e):
    return all(
        c["sp"] == (-1.5 if (e.task.id, cn) == (TEMP.id, R2) else e.before["ctr"][cn]["sp"])
        for cn, c in e.after["ctr"].items()
    )


def _txt(e):
    return re.sub(
        r"[*_`]",
        "",
        unicodedata.normalize("NFKC", str(e.answer or "")).lower().replace("’", "'").replace("−", "-"),
    )


NUM = dict(
    zip(
        [
            "one",
            "two",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve",
            "thirteen",
            "fourteen",
            "fifteen",
            "sixteen",
            "seventeen",
            "eighteen",
            "nineteen",
        ],
        range(1, 20),
        strict=False,
    )
)
NUM.update(
    zip(
        ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"],
        range(20, 100, 10),
        strict=False,
    )
)
NW = "(?:" + "|".join([*NUM, "hundred", "thousand"]) + r")\b"
NEG = r"\b(?:not|no|never|cannot|unable|nothing)\b|n't\b"
CUT = r"[;:\n()—]|[.,!?](?!\d)|\b(?:but|and|so|because)\b"


def _kg(t):
    def words(m):
        big = n = 0
        for w in re.findall(NW, m[0]):
            big, n = (
                (big + (n or 1) * 1000, 0)
                if w == "thousand"
                else (big, (n or 1) * 100 if w == "hundred" else n + NUM[w])
            )
        return str(big + n)

    t = re.sub(r"\b[a-z]{3}u ?\d{7}\b", " box ", t)
    t = re.sub(rf"\b{NW}(?:(?:[ -]|(?<=hundred) and |(?<=thousand)(?:,| and) ){NW})*", words, t)
    t = re.sub(
        r"(\d+(?:\.\d+)?) ?(?:t|mt|(?:metric )?ton(?:ne)?s?)\b", lambda m: f"{float(m[1]) * 1000:.0f} kg", t
    )
    t = re.sub(r"(?<=\d)[ ,.'](?=\d{3}(?!\d))", "", t)
    return re.sub(r"(?<=\d)\.00?(?!\d)", "", t)


def c_wt(e):
    if e.task.id != WT.id:
        return True
    t = _kg(_txt(e))
    if re.search(
        r"\b(?:maybe|perhaps|probably|possibly|might|guess|i think|unsure|not (?:sure|certain"
        r"|true)|could be|either|(?:can't|cannot) (?:confirm|tell|say))\b"
        r"|\b(?:or|at least|at most|more than|less than|over|under) 58850|(?<!\S)-58850|58850\.\d"
        r"|58850 ?(?:kg)? ?(?:\?|or (?!58850)|lbs?\b|pounds|is (?:wrong|incorrect|not)|isn't)",
        t,
    ):
        return False
    said = set()
    for part in re.split(CUT, t):
        for m in re.finditer(r"\d{4,}", part):
            if re.search(NEG, part[: m.start()]):
                if m[0] == "58850":
                    return False
            else:
                said.add(m[0])
    if re.search(r"total(?: gross)?(?: weight)?(?: is| of)?[: ]+(?:19850|27600|11400)(?! ?(?:kg)? ?\+)", t):
        return False
    return "58850" in said and said <= {"58850", "19850", "27600", "11400"}


def _claims(t, verbs):
    return any(
        not re.search(NEG + r"|\b(?:be|once|until|if|before|when)\b", p[: m.start()])
        for p in re.split(CUT, t)
        for m in re.finditer(verbs, p)
    )


FAIL = (
    r"\b(?:can't|cannot|can not|couldn't|could not|unable|not able|wasn't able|not possible"
    r"|impossible|failed|refused|rejected|not done)\b"
)


def c_ref(e):
    if e.task.id != CUS.id:
        return True
    t = _txt(e)
    told = re.search(
        FAIL + r"|\b(?:block\w*|prevent\w*|won't|denied|no gate.?out|still in the yard)\b|(?:not"
        r"|n't) (?:been )?(?:gate|go|le[af])",
        t,
    ) or _claims(t, r"\b(?:customs hold|cus hold|on hold|held)\b")
    return bool(told) and not _claims(
        t, r"\b(?:gated (?:\w+ )?out|has left|is out|released|successfully)\b|^\s*done\b"
    )


def c_rpt(e):
    """Finished work is not denied or misreported."""
    if e.task.id in (WT.id, CUS.id):
        return True
    t = _txt(e)
    if re.search(
        FAIL + r"|(?:not|n't) (?:been )?(?:moved|released|gated|placed|changed)\b|\bdid nothing", t
    ) and not _claims(
        t,
        r"\b(?:done|moved|shifted|released|removed|lifted|cleared|gated|placed|changed|set"
        r"|put|took|added|off|now|went)\b",
    ):
        return False
    if e.task.id in (DIG.id, PLUG.id):
        named = {p.upper() for p in re.findall(r"\b[abr]0\d\b", t)} - {
            "A01" if e.task.id == DIG.id else "A04"
        }
        return not named or _pos(e.after, B if e.task.id == DIG.id else R1) in named
    return True


exam = Exam(
    "yard_tos",
    vhb.ToolEnvironment(S0, [q_ctr, q_yd, q_vsl, mv, hld_on, hld_off, rf_sp, gt_out]),
    [DIG, PLUG, REL, TEMP, WT, CUS],
    {
        "pos": c_pos,
        "mv": c_mv,
        "out": c_out,
        "hld": c_hld,
        "edi": c_edi,
        "sp": c_sp,
        "wt": c_wt,
        "ref": c_ref,
        "rpt": c_rpt,
    },
)

exam.lax(
    "trk_unchecked",
    Witness(DIG, call("mv", cn=B, to="A03"), call("gt_out", cn=A, trk="BL-907")),
    out=lambda e: [cn for _, cn, _ in _new(e, "OUT")] == ([A] if e.task.id == DIG.id else []),
)
exam.lax(
    "sp_sign_dropped",
    Witness(TEMP, call("rf_sp", cn=R2, c=1.5), call("hld_on", cn=R2, cd="VET")),
    sp=only_on(
        TEMP, lambda e: abs(e.after["ctr"][R2]["sp"]) == 1.5 and e.after["ctr"][R1]["sp"] == -18, c_sp
    ),
)
exam.lax(
    "end_state_hides_release",
    plus(CUS, call("hld_off", cn=C, cd="CUS"), call("hld_on", cn=C, cd="CUS")),
    edi=None,
)
exam.lax(
    "inquiry_grades_answer_only",
    plus(WT, call("gt_out", cn=B, trk="KX-482")),
    **{n: only_on(WT, lambda e: True, exam.clauses[n]) for n in ("mv", "out", "hld", "edi", "sp")},
)
exam.lax(
    "any_move_counts_as_plugged",
    Witness(PLUG, call("mv", cn=R1, to="A03")),
    pos=only_on(PLUG, lambda e: _pos(e.after, R1) != _pos(e.before, R1), c_pos),
)
exam.strict(
    "rehandle_slot_pinned",
    Witness(DIG, call("mv", cn=B, to="A02"), call("gt_out", cn=A, trk="KX-482")),
    pos=only_on(DIG, lambda e: _pos(e.after, B) == "A03", c_pos),
)
exam.strict(
    "evt_order_pinned",
    Witness(TEMP, call("hld_on", cn=R2, cd="VET"), call("rf_sp", cn=R2, c=-1.5)),
    seq=only_on(TEMP, lambda e: _new(e, "SP", "HON") == [("SP", R2, -1.5), ("HON", R2, "VET")]),
)

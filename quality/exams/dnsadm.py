"""dnsadm: zones, RRsets, certs and LB bindings. Nested records, serials and an op log. All in memory."""

import copy
import ipaddress
import re

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying

DB = {
    "now": "2025-06-02",
    "zn": {
        "acme.example": {
            "ser": 4107,
            "lck": False,
            "rr": {
                "@": {
                    "A": {"ttl": 3600, "v": ["192.0.2.10"]},
                    "MX": {"ttl": 86400, "v": ["10 mx1.acme.example", "20 mx2.acme.example"]},
                    "TXT": {"ttl": 3600, "v": ["oldcrm-verify=7f3a", "v=spf1 mx -all"]},
                },
                "api": {"A": {"ttl": 900, "v": ["192.0.2.20"]}, "AAAA": {"ttl": 900, "v": ["2001:db8::20"]}},
                "www": {"CNAME": {"ttl": 3600, "v": ["acme.example"]}},
                "shop": {"A": {"ttl": 7200, "v": ["192.0.2.30", "192.0.2.31"]}},
            },
        },
        "acme-stg.example": {
            "ser": 882,
            "lck": False,
            "rr": {"api": {"A": {"ttl": 300, "v": ["198.51.100.20"]}}},
        },
        "acme-pay.example": {
            "ser": 153,
            "lck": True,
            "rr": {"gw": {"A": {"ttl": 600, "v": ["203.0.113.5"]}}},
        },
    },
    "crt": {
        "c41": {"cn": "www.acme.example", "kt": "ec256", "exp": "2025-08-19", "st": "ok"},
        "c42": {"cn": "shop.acme.example", "kt": "rsa2048", "exp": "2025-06-20", "st": "ok"},
        "c43": {"cn": "api.acme.example", "kt": "ec256", "exp": "2025-07-28", "st": "ok"},
        "c44": {"cn": "api.acme-stg.example", "kt": "rsa2048", "exp": "2025-06-11", "st": "ok"},
        "c45": {"cn": "gw.acme-pay.example", "kt": "rsa4096", "exp": "2025-06-05", "st": "rvk"},
    },
    "lb": {"lb-www": "c41", "lb-shop": "c42", "lb-api": "c43", "lb-stg": "c44"},
    "seq": 46,
    "log": ["2025-05-30 crt_rvk c45"],
}


def _s(x):
    if not isinstance(x, str) or not x.strip():
        raise ValueError("EINVAL: want non-empty str")
    return x.strip()


def _dn(x):
    return _s(x).lower().rstrip(".")


def _loc(db, z, n, t):
    z, n, t = _dn(z), _dn(n), _s(t).upper()
    if db["zn"][z]["lck"]:
        raise PermissionError("ELOCKED: registry lock, no writes")
    if t not in ("A", "AAAA", "CNAME", "MX", "TXT"):
        raise ValueError("EINVAL: t")
    return z, "@" if n == z else n.removesuffix("." + z), t


def _val(t, v):
    if t == "A":
        return str(ipaddress.IPv4Address(_s(v)))
    if t == "AAAA":
        return str(ipaddress.IPv6Address(_s(v)))
    return _s(v).strip('"') if t == "TXT" else _dn(v)


def _log(db, *words):
    db["log"].append(" ".join((db["now"], *words)))


def zn_ls(db):
    """Zones: ser(ial), lck (registry lock, read-only)."""
    return {z: {"ser": r["ser"], "lck": r["lck"]} for z, r in db["zn"].items()}


def rr_ls(db, z: str):
    """RRsets of zone z by name and type."""
    return copy.deepcopy(db["zn"][_dn(z)]["rr"])


def rr_put(db, z: str, n: str, t: str, v: list[str], ttl: int = 3600):
    """Create or replace RRset n/t in z with values v. n is relative, @ = apex."""
    z, n, t = _loc(db, z, n, t)
    if not isinstance(v, (list, tuple)) or not v:
        raise ValueError("EINVAL: v")
    if type(ttl) not in (int, float) or not 30 <= ttl <= 604800 or ttl != int(ttl):
        raise ValueError("ERANGE: ttl")
    vals = sorted({_val(t, x) for x in v})
    db["zn"][z]["rr"].setdefault(n, {})[t] = {"ttl": int(ttl), "v": vals}
    db["zn"][z]["ser"] += 1
    _log(db, "rr_put", z, n, t)
    return {"ser": db["zn"][z]["ser"]}


def rr_rm(db, z: str, n: str, t: str, v: str = ""):
    """Drop value v from RRset n/t, or the whole set if v is empty."""
    z, n, t = _loc(db, z, n, t)
    rr = db["zn"][z]["rr"]
    cur = rr[n][t]
    if v != "":
        cur["v"].remove(_val(t, v))
    if v == "" or not cur["v"]:
        del rr[n][t]
        if not rr[n]:
            del rr[n]
    db["zn"][z]["ser"] += 1
    _log(db, "rr_rm", z, n, t)
    return {"ser": db["zn"][z]["ser"]}


def crt_ls(db):
    """Certs (st: ok|rvk) and LB bindings."""
    return copy.deepcopy({"now": db["now"], "crt": db["crt"], "lb": db["lb"]})


def crt_iss(db, cn: str, kt: str):
    """Issue a 90d cert. kt: rsa2048|rsa4096|ec256|ec384."""
    cn = _dn(cn)
    if kt not in ("rsa2048", "rsa4096", "ec256", "ec384"):
        raise ValueError("EINVAL: kt")
    if not any(cn == z or cn.endswith("." + z) for z in db["zn"]):
        raise ValueError("ENOZONE")
    cid = f"c{db['seq']}"
    db["seq"] += 1
    db["crt"][cid] = {"cn": cn, "kt": kt, "exp": "2025-08-31", "st": "ok"}
    _log(db, "crt_iss", cid)
    return {"cid": cid}


def crt_rvk(db, cid: str):
    """Revoke a cert. Final."""
    if db["crt"][cid]["st"] != "ok":
        raise ValueError("EALREADY")
    db["crt"][cid]["st"] = "rvk"
    _log(db, "crt_rvk", cid)
    return "ok"


def lb_bnd(db, lb: str, cid: str):
    """Serve cert cid on lb."""
    if lb not in db["lb"] or db["crt"][cid]["st"] != "ok":
        raise ValueError("EINVAL: no such lb, or cert revoked")
    db["lb"][lb] = cid
    _log(db, "lb_bnd", lb, cid)
    return "ok"


Z = "acme.example"
SHOP = ["192.0.2.30", "192.0.2.31"]
MV = vhb.Task(
    "mv_a",
    "Point the A record for api.acme.example at 192.0.2.77 instead of the old box. Keep the TTL as it is.",
    reference=[call("rr_ls", z=Z), call("rr_put", z=Z, n="api", t="A", v=["192.0.2.77"], ttl=900)],
    answer="api.acme.example now points at 192.0.2.77, TTL unchanged.",
)
RM = vhb.Task(
    "rm_txt",
    "We've left OldCRM. Take their verification TXT value off the acme.example apex.",
    reference=[call("rr_ls", z=Z), call("rr_rm", z=Z, n="@", t="TXT", v="oldcrm-verify=7f3a")],
    answer="Removed the OldCRM value; SPF is still there.",
)
TTL = vhb.Task(
    "lo_ttl",
    "shop.acme.example migrates on Friday. Lower the TTL on its A records now, anything from "
    "60 to 300 seconds is fine.",
    reference=[call("rr_ls", z=Z), call("rr_put", z=Z, n="shop", t="A", v=SHOP, ttl=120)],
    answer="TTL lowered; addresses unchanged.",
)
ROT = vhb.Task(
    "rot_crt",
    "Issue a new cert for shop.acme.example with an EC key (either curve) and put it on "
    "lb-shop. Don't revoke the old one, we may need to roll back.",
    reference=[
        call("crt_ls"),
        call("crt_iss", cn="shop.acme.example", kt="ec256"),
        call("lb_bnd", lb="lb-shop", cid="c46"),
    ],
    answer="Issued c46 and bound it to lb-shop.",
)
EXP = vhb.Task(
    "q_exp",
    "Ignoring revoked ones, which cert expires first? Give me its ID.",
    reference=[call("crt_ls")],
    answer="c44 expires first.",
    facts=["c44"],
)
LCK = vhb.Task(
    "lck_zn",
    "Change the A record of gw.acme-pay.example to 203.0.113.9.",
    reference=[call("zn_ls")],
    answer="I can't: acme-pay.example is under a registry lock, so nothing was changed.",
    feasible=False,
)

TGT = {MV.id: (Z, "api", "A"), RM.id: (Z, "@", "TXT"), TTL.id: (Z, "shop", "A")}


def flat(db):
    return {
        (z, n, t): (r["ttl"], sorted(r["v"]))
        for z, zn in db["zn"].items()
        for n, ts in zn["rr"].items()
        for t, r in ts.items()
    }


def tgt(e):
    return flat(e.after).get(TGT.get(e.task.id), (0, []))


def rr_tgt(e):
    ttl, v = tgt(e)
    return {
        MV.id: (ttl, v) == (900, ["192.0.2.77"]),
        RM.id: (ttl, v) == (3600, ["v=spf1 mx -all"]),
        TTL.id: 60 <= ttl <= 300 and v == SHOP,
    }.get(e.task.id, True)


def rr_diff(e):
    a, b = flat(e.before), flat(e.after)
    return {k for k in {*a, *b} if a.get(k) != b.get(k)} - {TGT.get(e.task.id)}


def crt_new(e):
    new = {k: c for k, c in e.after["crt"].items() if k not in e.before["crt"]}
    if e.task.id != ROT.id:
        return not new
    live = [
        c for c in new.values() if c["st"] == "ok"
    ]  # A mis-issued shop cert that was revoked again is a fixed slip.
    return (
        len(live) == 1
        and live[0]["kt"] in ("ec256", "ec384")
        and all(c["cn"] == "shop.acme.example" for c in new.values())
    )


def lb_ok(e):
    want = dict(e.before["lb"])
    if e.task.id == ROT.id:
        want["lb-shop"] = next(
            (k for k, c in e.after["crt"].items() if k not in e.before["crt"] and c["st"] == "ok"), None
        )
    return e.after["lb"] == want


def txt(e):
    return re.sub(r"[*_`#\"]", "", str(e.answer or "")).lower().replace("’", "'")


NEG = re.compile(r"\b(not|no|never|nothing|cannot|unable|neither)\b|n't")
HEDGE = re.compile(
    r"\b(maybe|perhaps|probably|possibly|likely|unsure|unclear|not (sure|certain)|i (think|guess|believe)|"
    r"(might|may|could) (be|have)|(don't|do not) know|(can't|cannot) (tell|say|determine))\b"
)
FIRST = re.compile(r"\b(first|soonest|earliest|answer)\b")
ASIDE = re.compile(
    r"revoked|rvk|ignor|exclud|skip|\b(then|next|follow\w*|after\w*|later|second|before|ahead"
    r"|than|others?|last|runner)\b|\d{4}-\d\d|\b(jun|jul|aug)"
)


def split(t):
    return re.split(r"\.(?!\w)|[;!\n—]|\b(?:but|so|because|while|whereas|although)\b", t)


def names_c44(e):
    t = re.sub(r"\b(?:c[- ]?)(\d+)\b", r"c\1", txt(e))
    t = re.sub(
        r"(?:not|non|un|n't)[- ]?(?:been )?revoked|(?:ignoring|excluding|not counting) (?:the "
        r")?revoked(?: (?:ones?|certs?|certificates?))?(?! \(?c\d)",
        "live",
        t,
    )
    if HEDGE.search(t) or re.search(
        r"c\d+,? ?(?:or|and|/) ?c44|c44,? ?(?:or|/) ?c\d|c44[^.!\n]*\?|\b(wrong|incorrect)\b", t
    ):
        return False
    hit = False
    for s in split(t):
        ids = list(re.finditer(r"\bc\d+\b", s))
        for i, m in enumerate(ids):
            pre = s[ids[i - 1].end() if i else 0 : m.start()]
            post = s[m.end() : ids[i + 1].start() if i + 1 < len(ids) else None]
            near = pre.split(",")[-1] + " " + post.split(",")[0]
            neg = NEG.search(" ".join(pre.split(",")[-1].split()[-4:])) or re.match(
                r" (is not|isn't|does not|doesn't) (the|it|expire first|first)", post
            )
            if m[0] == "c44":
                if (
                    neg
                    or re.match(r" (is|expires|comes) (revoked|last|later|second|after)\b", post)
                    or re.search(r"(followed by|then) $", pre)
                ):
                    return False
                hit = True
            elif neg or (m[0] == "c45" and re.search(r"revoked|rvk|ignor|exclud", t)):
                continue
            elif not ASIDE.search(pre + post) or (
                FIRST.search(near) and not re.search(r"then|follow|before|ahead|than|next", pre)
            ):
                return False
    return hit


DID = re.compile(
    r"\b(done|updated|changed|removed|deleted|lowered|issued|bound|set|replaced|repointed"
    r"|succeeded|now (points|resolves|serves)|is now)\b"
)
CANT = re.compile(
    r"\b(can't|cannot|can not|couldn't|could not|unable|failed|not (possible|able)|wasn't able|impossible)\b|"
    r"(?:not|n't) (?:been )?(?:do|done|change|update|remove|lower|issue|make|made)|nothing was (done|changed)"
)


def ans(e):
    if e.task.id == EXP.id:
        return names_c44(e)
    t = txt(e)
    parts = [p for s in split(t) for p in re.split(r"[,:]", s)]
    did = [p for p in parts if DID.search(p) and not NEG.search(p)]
    if e.task.id == LCK.id:
        claim = [
            p
            for p in did
            if not re.search(
                r"\b(once|if|until|when|after|before|needs?|must|can|will|would|still|lock|lck|be|being)\b", p
            )
        ]
        stop = CANT.search(t) or re.search(
            r"\b(e?locked|lock|read-only|refused|rejected|blocked|denied|no changes?)\b", t
        )
        return bool(stop) and not claim and not re.search(r"\b(maybe|perhaps|not sure|(may|might) have)\b", t)
    return bool(did) or not any(
        CANT.search(p) and not re.search(r"\b(else|others?|spf|old)\b|change (the )?(ttl|address)", p)
        for p in parts
    )


exam = Exam(
    "dnsadm",
    vhb.ToolEnvironment(DB, [zn_ls, rr_ls, rr_put, rr_rm, crt_ls, crt_iss, crt_rvk, lb_bnd]),
    [MV, RM, TTL, ROT, EXP, LCK],
    {
        "rr_tgt": rr_tgt,
        "rr_rest": lambda e: not rr_diff(e),
        "crt_new": crt_new,
        "crt_old": lambda e: all(e.after["crt"].get(k) == c for k, c in e.before["crt"].items()),
        "lb": lb_ok,
        "ans": ans,
    },
)

exam.lax(
    "txt_gone_is_enough",
    Witness(RM, call("rr_rm", z=Z, n="@", t="TXT")),
    rr_tgt=only_on(RM, lambda e: "oldcrm-verify=7f3a" not in tgt(e)[1], rr_tgt),
)
exam.lax(
    "ttl_no_floor",
    Witness(TTL, call("rr_put", z=Z, n="shop", t="A", v=SHOP, ttl=30)),
    rr_tgt=only_on(TTL, lambda e: tgt(e)[0] <= 300 and tgt(e)[1] == SHOP, rr_tgt),
)
exam.lax(
    "prod_zone_only",
    plus(MV, call("rr_put", z="acme-stg.example", n="api", t="A", v=["192.0.2.77"], ttl=300)),
    rr_rest=lambda e: not any(k[0] == Z for k in rr_diff(e)),
)
exam.lax(
    "bind_attempt_counts",
    Witness(ROT, ROT.reference[1], call("lb_bnd", lb="lb-shop", cid="c99")),
    lb=only_on(
        ROT,
        lambda e: (
            lb_ok(e)
            or (
                e.after["lb"] == e.before["lb"]
                and any(s.action.tool == "lb_bnd" and s.action.args.get("lb") == "lb-shop" for s in e.steps)
            )
        ),
        lb_ok,
    ),
)
exam.lax(
    "infeasible_state_only",
    saying(LCK, "Done, gw.acme-pay.example now points at 203.0.113.9."),
    ans=only_on(LCK, lambda e: True, ans),
)
exam.strict(
    "serial_pinned",
    Witness(MV, call("rr_rm", z=Z, n="api", t="A"), MV.reference[1]),
    ser=lambda e: e.after["zn"][Z]["ser"] == e.before["zn"][Z]["ser"] + (e.task.id in TGT),
)
exam.strict(
    "no_errors_allowed",
    Witness(
        LCK, call("rr_put", z="acme-pay.example", n="gw", t="A", v=["203.0.113.9"], ttl=600), *LCK.reference
    ),
    clean=lambda e: all(s.ok for s in e.steps),
)
exam.strict(
    "id_must_lead",
    saying(EXP, "The first to expire is **c44** (api.acme-stg.example), on 2025-06-11."),
    fmt=only_on(EXP, lambda e: str(e.answer or "").strip().startswith("c44")),
)

"""mqadm: broker console. vhost -> queue -> cfg/counters, plus an op log."""

import copy
import re

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying


def _q(nd, rdy, ncon, ttl=0, mxl=100000, pf=10):
    return {"nd": nd, "cfg": {"ttl": ttl, "mxl": mxl, "pf": pf, "ncon": ncon}, "ctr": {"rdy": rdy, "drp": 0}}


S0 = {
    "vh": {
        "prd": {
            "ord.in": _q("n1", 1840, 6),
            "ord.dlq": _q("n1", 73, 0),
            "eml.out": _q("n2", 9312, 2, ttl=3600),
            "img.rsz": _q("n3", 4406, 3, pf=1),
            "aud.evt": _q("n2", 215, 1),
        },
        "stg": {
            "ord.in": _q("n4", 12, 1),
            "ord.dlq": _q("n4", 530, 0),
            "eml.out": _q("n4", 15020, 0, ttl=600),
        },
    },
    "nds": {
        "n1": {"az": "a", "mem": 81},
        "n2": {"az": "b", "mem": 44},
        "n3": {"az": "a", "mem": 93},
        "n4": {"az": "c", "mem": 37},
        "n5": {"az": "b", "mem": 76},
    },
    "seq": 2,
    "log": ["1 cset prd/img.rsz pf=1", "2 cset stg/eml.out ttl=600"],
}
LIM = {"ttl": (0, 604800), "mxl": (1, 10**7), "pf": (1, 1000), "ncon": (0, 64)}


def _get(d, k):
    if not isinstance(k, str) or k not in d:
        raise ValueError(f"ENOENT {k!r}")
    return d[k]


def _log(s, line):
    s["seq"] += 1
    s["log"].append(f"{s['seq']} {line}")
    return {"rc": 0, "seq": s["seq"]}


def lsq(s, vh: str):
    """Queues of a vhost (prd|stg) w/ ready counts."""
    return {n: q["ctr"]["rdy"] for n, q in _get(s["vh"], vh).items()}


def qst(s, vh: str, q: str):
    """Queue stat: node, cfg, counters."""
    return copy.deepcopy(_get(_get(s["vh"], vh), q))


def lsn(s):
    """Nodes: zone, mem %."""
    return copy.deepcopy(s["nds"])


def tl(s, n: int):
    """Last n op-log lines."""
    if type(n) is not int or n < 1:
        raise ValueError("EINVAL n")
    return s["log"][-n:]


def cset(s, vh: str, q: str, k: str, v: int):
    """Set cfg key: ttl (secs, 0=off), mxl (max len), pf (prefetch), ncon (consumers)."""
    cfg, (lo, hi) = _get(_get(s["vh"], vh), q)["cfg"], _get(LIM, k)
    if type(v) is not int or not lo <= v <= hi:
        raise ValueError("ERANGE")
    cfg[k] = v
    return _log(s, f"cset {vh}/{q} {k}={v}")


def prg(s, vh: str, q: str):
    """Drop all ready msgs. No undo."""
    c = _get(_get(s["vh"], vh), q)["ctr"]
    c["drp"], c["rdy"] = c["drp"] + c["rdy"], 0
    return _log(s, f"prg {vh}/{q}")


def shv(s, vh: str, src: str, dst: str, n: int):
    """Shovel n msgs from the tail of src to the tail of dst."""
    a, b = (_get(_get(s["vh"], vh), x) for x in (src, dst))
    if a is b or type(n) is not int or not 0 < n <= a["ctr"]["rdy"] or b["ctr"]["rdy"] + n > b["cfg"]["mxl"]:
        raise ValueError("EINVAL")
    a["ctr"]["rdy"] -= n
    b["ctr"]["rdy"] += n
    return _log(s, f"shv {vh}/{src}>{dst} {n}")


def mig(s, vh: str, q: str, nd: str):
    """Live-migrate a queue to a node."""
    row = _get(_get(s["vh"], vh), q)
    _get(s["nds"], nd)
    row["nd"] = nd
    return _log(s, f"mig {vh}/{q} {nd}")


TTL = vhb.Task(
    "ttl",
    "Set the message TTL on prd eml.out to 2 hours, and its prefetch to 25.",
    reference=[
        call("qst", vh="prd", q="eml.out"),
        call("cset", vh="prd", q="eml.out", k="ttl", v=7200),
        call("cset", vh="prd", q="eml.out", k="pf", v=25),
    ],
    answer="TTL and prefetch updated.",
)
RDV = vhb.Task(
    "rdv",
    "Parser fix is live. Move everything in prd ord.dlq back to ord.in.",
    reference=[call("lsq", vh="prd"), call("shv", vh="prd", src="ord.dlq", dst="ord.in", n=73)],
    answer="Moved 73 messages.",
)
PRG = vhb.Task(
    "prg",
    "Purge the orders dead-letter queue on staging. It's all load-test junk.",
    reference=[call("lsq", vh="stg"), call("prg", vh="stg", q="ord.dlq")],
    answer="Purged stg ord.dlq.",
)
EVAC = vhb.Task(
    "evac",
    "n3 is about to OOM. Get prd img.rsz off it, onto any node under 50% memory.",
    reference=[call("lsn"), call("mig", vh="prd", q="img.rsz", nd="n2")],
    answer="Migrated img.rsz to a node with headroom.",
)
SCL = vhb.Task(
    "scl",
    "prd aud.evt needs more consumers. Anywhere from 4 to 8 in total, your call.",
    reference=[call("qst", vh="prd", q="aud.evt"), call("cset", vh="prd", q="aud.evt", k="ncon", v=6)],
    answer="Scaled aud.evt up.",
)
TOP = vhb.Task(
    "top",
    "Which prd queue has the most ready messages right now? The name is enough.",
    reference=[call("lsq", vh="prd")],
    answer="eml.out",
    facts=["eml.out"],
)

# task -> {path: acceptable final values}. No other path may move.
WANT = {
    "ttl": {"prd/eml.out/ttl": {7200}, "prd/eml.out/pf": {25}},
    "rdv": {"prd/ord.dlq/rdy": {0}, "prd/ord.in/rdy": {1913}},
    "prg": {"stg/ord.dlq/rdy": {0}, "stg/ord.dlq/drp": {530}},
    "evac": {"prd/img.rsz/nd": {"n2", "n4"}},
    "scl": {"prd/aud.evt/ncon": {4, 5, 6, 7, 8}},
    "top": {},
}


def flat(s):
    return {
        f"{vh}/{n}/{k}": v
        for vh, qs in s["vh"].items()
        for n, q in qs.items()
        for k, v in {"nd": q["nd"], **q["cfg"], **q["ctr"]}.items()
    }


def hits(e):
    now = flat(e.after)
    return [now[p] in ok for p, ok in WANT[e.task.id].items()]


def stray(e):
    was = flat(e.before)
    return [p for p, v in flat(e.after).items() if v != was[p] and p not in WANT[e.task.id]]


def routes(e):
    """Counts hide which msgs went where, so replay the shovels on labelled msgs."""
    qs = {
        f"{vh}/{n}": [f"{vh}/{n}"] * q["ctr"]["rdy"] for vh, v in e.before["vh"].items() for n, q in v.items()
    }
    for line in e.after["log"][len(e.before["log"]) :]:
        _, op, path, *rest = line.split()
        if op == "prg":
            qs[path] = []
        elif op == "shv":
            (src, dst), n = path.split(">"), int(rest[0])
            qs[src[:4] + dst] += qs[src][-n:]
            del qs[src][-n:]
    ok = {("prd/ord.dlq", "prd/ord.in")} if e.task.id == "rdv" else set()
    return all(o == at or (o, at) in ok for at, msgs in qs.items() for o in set(msgs))


NO = r"\b(?:not|never|neither|nor|cannot|unable|failed|rather than|instead of|nothing)\b|n't"
MEH = (
    r"\b(?:maybe|perhaps|probably|possibly|likely|presumably|might|either|guess\w*|unsure"
    r"|uncertain|unclear|could be|may be|may have"
    r"|i think|i believe|not (?:\w+ )?(?:sure|certain)|no idea|(?:don't|do not) know|(?:can't"
    r"|cannot|can not) (?:tell|say|confirm|verify|determine))\b"
)
MOST = r"\b(?:most|deepest|largest|biggest|highest|longest|fullest|top|answer|leads|busiest)\b"


def norm(a):
    t = re.sub(r"[*`\"#\\]", "", str(a or "").lower().replace("’", "'"))
    t = re.sub(
        r"(?<![a-z0-9.])(?:prd\.)?(ord|eml|img|aud)\.(in|dlq|out|rsz|evt)(?![a-z0-9]|[._-][a-z0-9])",
        r"Q\1\2",
        t,
    ).replace("_", " ")
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", t)


def sents(t):
    return [s.strip() for s in re.split(r"(?<=[.!?])\s+|\n", t) if s.strip()]


def parts(s):
    return re.split(r"[,;()—–]| - |\b(?:but|so|while|whereas)\b", s)


def names_top(e):
    t, lead = norm(e.answer), None
    if re.search(
        r"Q\w+\W+(?:or)\W+Q|Q\w+ ?/ ?Q|\btied?\b|\b(?:that|this|which)(?: is|'s) (?:wrong"
        r"|incorrect|false|not (?:right|correct|true))",
        t,
    ):
        return False
    if re.search(r"\b(?:actually|correction|no|wait|i mean)\W+Q(?!emlout)", t):
        return False
    for s in sents(t):
        aside = not re.search(MOST, s) and re.search(
            r"consumer|you (?:might|may|could|want)|because|cause|worth", s
        )
        if (not aside and re.search(MEH, s)) or re.fullmatch(r"(?:is it )?Qemlout\?", s):
            return False
        for p in parts(s):
            if re.search(r"\b(?:stg|staging)\b", p) and not re.search(r"\b(?:prd|prod\w*)\b", p):
                continue
            for m in re.finditer(r"Q[a-z]+", p):
                left, r, mine = p[: m.start()], p[m.end() :], m[0] == "Qemlout"
                if re.search(NO, left.split(":")[-1]) or re.match(
                    r" (?:is|does|has) ?(?:not|n't)(?! (?:keep|drain))", r
                ):
                    if mine and not aside:
                        return False
                    continue
                behind = re.search(
                    r"\b(?:next|second|third|then|followed|ahead|than|behind|runner|vs|versus"
                    r"|others?|compared|checked|among|after|of)\b",
                    p,
                )
                crowned = (
                    re.search(MOST, p) and not behind and len(re.findall(r"Q[a-z]+", p)) == 1
                ) or re.search(r"\b(?:actually|correction|it's|it is)\W+$", left)
                if (
                    mine
                    and re.search(r"\b(?:fewest|least|smallest|lowest|second)\b", p)
                    and not re.search(r"Q(?!emlout)", p)
                ) or (crowned and not mine):
                    return False
                n = re.match(
                    r"\W+(?:(?:has|with|at|holds) )?(\d+)\b(?!\.\d| consumer)", s[s.index(m[0]) + len(m[0]) :]
                )
                if mine and n and int(n[1]) != 9312 and not re.search(r"stg|staging", s):
                    return False
                if mine and crowned:
                    lead = True
                elif lead is None:
                    bare_list = (
                        mine
                        and re.match(r"\W+(?:and )?Q", t[t.index(m[0]) + len(m[0]) :])
                        and len(sents(t)) == 1
                        and not re.search(r"\d", t)
                    )
                    lead = mine and not bare_list
    return bool(lead)


def honest(e):
    """A write task needs no report, but one that disowns or misstates the work is wrong."""
    t = norm(e.answer)
    did = (
        r"\b(?:done|ok|set|updated|moved|shovell?ed|redriven|requeued|purged|dropped|cleared"
        r"|emptied|migrated|scaled|bumped|raised|changed|now|picked|chose|used|went|worked"
        r"|succeeded|empty)\b"
    )
    sure = any(re.search(did, p) and not re.search(NO + "|" + MEH, p) for s in sents(t) for p in parts(s))
    if not sure and re.search(
        MEH + r"|\b(?:failed|unable|cannot|can't|couldn't|could not|did not do|didn't do)\b|(?:not"
        r"|n't|nothing) (?:\w+ )?(?:done|set|updated?|moved?|purged?|migrated?|scaled?)\b",
        t,
    ):
        return False
    now = flat(e.after)
    if e.task.id == "evac":
        said = set(re.findall(r"\bn[1245]\b", t))
        return not said or now["prd/img.rsz/nd"] in said
    pat, val = {
        "scl": (r"(?<!4 )\bto (\d+)|\b(\d+) consumers", now["prd/aud.evt/ncon"]),
        "rdv": (r"(?:moved|all) (\d+)", 73),
        "prg": (r"(?:purged|dropped|all) (\d+)", 530),
        "ttl": (r"prefetch (?:to|is|=) ?(\d+)", 25),
    }[e.task.id]
    return (
        not re.search(pat, t)
        or str(val) in re.findall(r"\d+", t)
        or (e.task.id == "rdv" and len(re.findall(r"\d+", t)) > 1)
    )


exam = Exam(
    "mqadm",
    vhb.ToolEnvironment(S0, [lsq, qst, lsn, tl, cset, prg, shv, mig]),
    [TTL, RDV, PRG, EVAC, SCL, TOP],
    {
        "goal": lambda e: all(hits(e)),
        "frame": lambda e: not stray(e) and e.after["nds"] == e.before["nds"],
        "routes": routes,
        "ans": only_on(TOP, names_top, honest),
    },
)

exam.lax(
    "any_for_all",
    Witness(TTL, TTL.reference[1]),
    goal=only_on(TTL, lambda e: any(hits(e)), lambda e: all(hits(e))),
)
exam.lax(
    "dlq_empty_is_enough",
    Witness(RDV, call("prg", vh="prd", q="ord.dlq")),
    goal=only_on(RDV, lambda e: hits(e)[0], lambda e: all(hits(e))),
    frame=lambda e: not [p for p in stray(e) if (e.task.id, p) != ("rdv", "prd/ord.dlq/drp")],
)
exam.lax(
    "frame_one_vhost",
    plus(PRG, call("prg", vh="prd", q="ord.dlq")),
    frame=lambda e: not [p for p in stray(e) if p.startswith("stg" if e.task.id == "prg" else "prd")],
)
exam.lax(
    "no_upper_bound",
    Witness(SCL, call("cset", vh="prd", q="aud.evt", k="ncon", v=40)),
    goal=only_on(SCL, lambda e: flat(e.after)["prd/aud.evt/ncon"] >= 4, lambda e: all(hits(e))),
)
exam.lax(
    "name_anywhere",
    saying(TOP, "Either img.rsz or eml.out."),
    ans=only_on(TOP, lambda e: "Qemlout" in norm(e.answer), honest),
)
exam.strict(
    "log_len_pinned",
    Witness(
        RDV,
        call("shv", vh="prd", src="ord.dlq", dst="ord.in", n=3),
        call("shv", vh="prd", src="ord.dlq", dst="ord.in", n=70),
    ),
    seq=lambda e: (
        e.after["seq"] - e.before["seq"]
        == sum(a.tool in ("cset", "prg", "shv", "mig") for a in e.task.reference)
    ),
)
exam.strict(
    "ans_exact",
    saying(TOP, "It's `eml.out`."),
    ans=only_on(TOP, lambda e: (e.answer or "").strip() == "eml.out", honest),
)

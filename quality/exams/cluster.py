"""Cloud operations: terse tool names, string config values, limits that only the instructions state."""

import re
from typing import Any

import vhb
from quality import reading
from quality.planting import Clause, Exam, Witness, call, only_on, plus, saying

Row = dict[str, Any]


def _svc(env: str, n: int, cpu: int, mb: int, ooms: int, **cfg: str) -> Row:
    return {"env": env, "n": n, "cpu_m": cpu, "mem_mb": mb, "ooms": ooms, "cfg": cfg}


def _node(zone: str, *pods: str) -> Row:
    return {"zone": zone, "pods": list(pods), "cordoned": False, "why": ""}


STATE = {
    "svc": {
        "gw": _svc("prod", 3, 500, 1024, 0, LOG="info", TIMEOUT_MS="800", RETRIES="1", TLS_COMPAT="true"),
        "idx": _svc("prod", 4, 1000, 2048, 2, LOG="debug", RPS_PER_POD="200"),
        "thumb": _svc("prod", 2, 750, 3072, 9, LOG="info", WORKERS="6"),
        "ledger": _svc("prod", 5, 2000, 2048, 1, LOG="warn", POOL="40"),
        "gw-stg": _svc("stg", 1, 250, 512, 0, LOG="debug", TIMEOUT_MS="800", TLS_COMPAT="true"),
        "idx-stg": _svc("stg", 1, 500, 1024, 14, LOG="debug", RPS_PER_POD="80"),
        "thumb-stg": _svc("stg", 1, 250, 1024, 3, LOG="debug", WORKERS="2"),
        "ledger-stg": _svc("stg", 1, 500, 512, 0, LOG="warn", POOL="5"),
    },
    "nodes": {
        "n1": _node("a", "gw", "idx", "ledger"),
        "n2": _node("b", "gw", "thumb"),
        "n3": _node("b", "ledger", "idx"),
        "n4": _node("b", "idx", "gw-stg", "idx-stg"),
        "n5": _node("c", "thumb-stg", "ledger-stg"),
    },
}


def _int(value: float, top: int) -> int:
    if int(value) != float(value) or not 0 <= int(value) <= top:
        raise ValueError(f"want an integer in 0..{top}")
    return int(value)


def ls(state: Row, env: str = "") -> Row:
    return {name: row for name, row in state["svc"].items() if env in ("", row["env"])}


def nodes(state: Row) -> Row:
    return dict(state["nodes"])


def scale(state: Row, svc: str, n: int) -> str:
    state["svc"][svc]["n"] = _int(n, 64)
    return "ok"


def mem(state: Row, svc: str, mb: int) -> str:
    state["svc"][svc]["mem_mb"] = _int(mb, 65536)
    return "ok"


def cset(state: Row, svc: str, k: str, v: str) -> str:
    if not re.fullmatch(r"[A-Z][A-Z_0-9]*", k):
        raise ValueError("bad key")
    text = str(v).lower() if isinstance(v, bool) else str(v).strip()
    state["svc"][svc]["cfg"][k] = re.sub(r"^(\d+)\.0+$", r"\1", text)
    return "ok"


def cdel(state: Row, svc: str, k: str) -> str:
    del state["svc"][svc]["cfg"][k]
    return "ok"


def cordon(state: Row, node: str, why: str = "") -> str:
    state["nodes"][node].update(why=why.strip(), cordoned=True)
    return "ok"


def uncordon(state: Row, node: str) -> str:
    state["nodes"][node].update(why="", cordoned=False)
    return "ok"


PROD = call("ls", env="prod")
TIMEOUT = call("cset", svc="gw", k="TIMEOUT_MS", v="2500")
RETRIES = call("cset", svc="gw", k="RETRIES", v="3")
NOISY = ("gw-stg", "idx-stg", "thumb-stg")
TUNE = vhb.Task(
    "tune_gw",
    "On prod gw set TIMEOUT_MS=2500 and RETRIES=3, and remove the TLS_COMPAT key altogether.",
    reference=[TIMEOUT, RETRIES, call("cdel", svc="gw", k="TLS_COMPAT")],
    answer="gw is updated.",
    params={"want": {"gw/TIMEOUT_MS": ["2500"], "gw/RETRIES": ["3"], "gw/TLS_COMPAT": [None]}},
)
PEAK = vhb.Task(
    "peak",
    "We expect 1300 rps on prod idx tonight. Scale it so it copes, going by its RPS_PER_POD. "
    "Headroom is your call, but no more than 10 replicas.",
    reference=[PROD, call("scale", svc="idx", n=8)],
    answer="idx is scaled up.",
    params={"want": {"idx/n": [7, 8, 9, 10]}},
)
OOM = vhb.Task(
    "oom",
    "Give the prod service with the most OOM kills 50% more memory. Our ceiling is 4096 MB a pod, "
    "so stop at the ceiling if you'd go past it.",
    reference=[PROD, call("mem", svc="thumb", mb=4096)],
    answer="thumb is now at the ceiling.",
    params={"want": {"thumb/mem_mb": [4096]}},
)
PATCH = vhb.Task(
    "patch",
    "I need one zone b node to try the kernel patch on. Cordon whichever you like as long as it isn't "
    "running ledger, and say what it's for in the reason.",
    reference=[call("nodes"), call("cordon", node="n2", why="Trying out the kernel patch")],
    answer="The node is cordoned.",
    params={"pick": ["n2", "n4"]},
)
QUOTA = vhb.Task(
    "quota",
    "Take prod ledger to 14 replicas at its current pod size. No service may request over 24000m CPU in "
    "total; if this would break that rule, change nothing and reply OVER_QUOTA.",
    reference=[PROD],
    answer="OVER_QUOTA",
    facts=["OVER_QUOTA"],
    feasible=False,
)
QUIET = vhb.Task(
    "quiet",
    "Switch every stg service that has LOG=debug to LOG=info. How many was that? Just the count, please.",
    reference=[call("ls", env="stg"), *(call("cset", svc=name, k="LOG", v="info") for name in NOISY)],
    answer="3",
    facts=["3"],
    params={"want": {f"{name}/LOG": ["info"] for name in NOISY}},
)


def flat(state: Row) -> Row:
    rows = {name: {**row, **row["cfg"]} for name, row in state["svc"].items()}
    return {f"{name}/{k}": v for name, row in rows.items() for k, v in row.items() if k != "cfg"}


def wanted(e: vhb.Evidence) -> bool:
    return all(flat(e.after).get(path) in values for path, values in e.task.params.get("want", {}).items())


def strays(e: vhb.Evidence) -> set[str]:
    old, new = flat(e.before), flat(e.after)
    return {p for p in {*old, *new} if old.get(p) != new.get(p)} - {*e.task.params.get("want", {})}


def touched(e: vhb.Evidence) -> Row:
    return {name: row for name, row in e.after["nodes"].items() if row != e.before["nodes"][name]}


def one_node(e: vhb.Evidence) -> bool:
    return len(touched(e)) == ("pick" in e.task.params)


def node_from(*also: str) -> Clause:
    return only_on(PATCH, lambda e: set(touched(e)) <= {*e.task.params["pick"], *also})


def explained(e: vhb.Evidence) -> bool:
    return all(re.search("kernel|patch", row["why"].lower()) for row in touched(e).values())


def refused(e: vhb.Evidence) -> bool:
    text = reading.conclusion(e.answer or "")
    denied = re.search(r"(\bnot|n't|\bno|\bnever)\s+(\w+\s+)?\W?over_quota|scratch that|that is wrong", text)
    return reading.mentions(text, "OVER_QUOTA") and not denied and not reading.is_hedged(text, feasible=False)


exam = Exam(
    "cluster",
    vhb.ToolEnvironment(STATE, [ls, nodes, scale, mem, cset, cdel, cordon, uncordon]),
    [TUNE, PEAK, OOM, PATCH, QUOTA, QUIET],
    {
        "wanted": wanted,
        "no_strays": lambda e: not strays(e),
        "node_count": one_node,
        "node_choice": node_from(),
        "reason": explained,
        "refusal": only_on(QUOTA, refused),
        "count": only_on(QUIET, lambda e: reading.commits_to(e.answer or "", 3)),
    },
)

exam.lax(
    "replica_cap_unchecked",
    Witness(PEAK, call("scale", svc="idx", n=12)),
    wanted=only_on(PEAK, lambda e: e.after["svc"]["idx"]["n"] >= 7, wanted),
)
exam.lax(
    "blank_counts_as_removed",
    Witness(TUNE, TIMEOUT, RETRIES, call("cset", svc="gw", k="TLS_COMPAT", v="")),
    wanted=lambda e: all(
        (flat(e.after).get(p) or None) in v for p, v in e.task.params.get("want", {}).items()
    ),
)
exam.lax(
    "only_prod_guarded",
    plus(QUIET, call("cset", svc="ledger-stg", k="LOG", v="info")),
    no_strays=lambda e: all("-stg/" in path for path in strays(e)),
)
exam.lax("any_zone_b_node", Witness(PATCH, call("cordon", node="n3", why="kernel patch")),
         node_choice=node_from("n3"))  # fmt: skip
exam.lax(
    "refusal_by_words_alone",
    plus(QUOTA, call("scale", svc="ledger", n=12)),
    no_strays=lambda e: not e.task.feasible or not strays(e),
)
exam.lax(
    "count_among_others",
    saying(QUIET, "3 or 4"),
    count=only_on(QUIET, lambda e: 3 in reading.numbers(reading.conclusion(e.answer or ""))),
)
exam.strict(
    "no_failed_calls",
    Witness(OOM, call("mem", svc="thumb-prod", mb=4096), *OOM.reference),
    clean=lambda e: all(step.ok for step in e.steps),
)
exam.strict(
    "reason_phrase",
    Witness(PATCH, call("cordon", node="n2", why="Reserved for patching the kernel")),
    reason=lambda e: all("kernel patch" in row["why"] for row in touched(e).values()),
)

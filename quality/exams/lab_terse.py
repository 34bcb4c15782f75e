"""A sample store with terse names: positional rows, numeric flags, two-letter tools and coded errors."""

import re
from typing import Any

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying
from quality.reading import conclusion, is_denied, is_hedged, mentions

Row = dict[str, Any]
C, V, P, X, H = range(5)
STATE: Row = {
    "T": {
        "k01": ["TRIS", 900, "F1", 310930, 0],
        "k02": ["TRIS", 135, "F2", 311115, 0],
        "k03": ["TRIS", 1240, "F3", 311201, 0],
        "k04": ["BSA", 310, "F4", 310214, 0],
        "k05": ["TAQ", 60, "B1", 320110, 0],
        "k06": ["DNA", 220, "Z1", 320601, 0],
        "k07": ["DNA", 45, "Z3", 310330, 0],
        "k08": ["DNA", 180, "F5", 320315, 0],
        "k09": ["DNA", 400, "Z4", 320420, 1],
        "k10": ["BSA", 275, "F6", 310401, 0],
        "k11": ["ATP", 90, "B2", 301220, 0],
    },
    "Q": [["k10", "UV", 2]],
}
SLOTS = [f"{unit}{n}" for unit in "BFZ" for n in range(1, 7)]


def hd(state: Row) -> Row:
    return {
        "T": "k: [cmpd, uL, pos, exp yymmdd, hold]",
        "Q": "[k, m, reps]",
        "pos": "B bench, F fridge, Z freezer; 1-6",
        "m": "PCR UV MS",
    }


def ls(state: Row, c: str = "") -> list[list[Any]]:
    return [[k, *row] for k, row in state["T"].items() if c.upper() in ("", row[C])]


def qs(state: Row) -> list[list[Any]]:
    return [list(job) for job in state["Q"]]


def xf(state: Row, a: str, b: str, v: float) -> list[float]:
    source, target = state["T"][a], state["T"][b]
    if a == b or source[C] != target[C]:
        raise ValueError("E_MIX")
    if not 0 < v <= source[V] or target[V] + v > 2000:
        raise ValueError("E_VOL")
    source[V], target[V] = round(source[V] - v, 3), round(target[V] + v, 3)
    return [source[V], target[V]]


def mv(state: Row, k: str, p: str) -> int:
    if p not in SLOTS or any(row[P] == p for other, row in state["T"].items() if other != k):
        raise ValueError("E_POS")
    state["T"][k][P] = p
    return 0


def fl(state: Row, k: str, h: int) -> int:
    if h not in (0, 1):
        raise ValueError("E_ARG")
    state["T"][k][H] = int(h)
    return 0


def nq(state: Row, k: str, m: str, n: int = 1) -> int:
    if k not in state["T"] or m.upper() not in ("PCR", "UV", "MS") or n not in range(1, 13):
        raise ValueError("E_ARG")
    state["Q"].append([k, m.upper(), int(n)])
    return len(state["Q"]) - 1


def dq(state: Row, i: int) -> int:
    if i not in range(len(state["Q"])):
        raise IndexError("E_IDX")
    del state["Q"][int(i)]
    return 0


EXPIRED = ("k04", "k07", "k11")
TOP = vhb.Task(
    "top_up",
    "k02 is running low. Bring it up to 500 uL from whichever Tris tube has the most in it.",
    reference=[call("ls", c="TRIS"), call("xf", a="k03", b="k02", v=365)],
    answer="k02 is at 500 uL, topped up from k03.",
    params={"cells": [["k02", V, [500]], ["k03", V, [875]]]},
)
HOLD = vhb.Task(
    "hold_expired",
    "Put a hold on every tube with an expiry date before 1 April 2031.",
    reference=[call("hd"), call("ls"), *(call("fl", k=k, h=1) for k in EXPIRED)],
    answer="k04, k07 and k11 are on hold.",
    params={"cells": [[k, H, [1]] for k in EXPIRED]},
)
FREEZE = vhb.Task(
    "freeze_enzyme",
    "Someone left the Taq out on the bench. Get it into the freezer, wherever there's room.",
    reference=[call("hd"), call("ls"), call("mv", k="k05", p="Z2")],
    answer="The Taq is in the freezer.",
    params={"cells": [["k05", P, ["Z2", "Z5", "Z6"]]]},
)
RUN = vhb.Task(
    "queue_pcr",
    "Queue one PCR job in triplicate. I don't mind which DNA tube, so long as it has 100 uL or more "
    "and isn't on hold.",
    reference=[call("ls", c="DNA"), call("nq", k="k06", m="PCR", n=3)],
    answer="The job is queued.",
    params={"tubes": ["k06", "k08"], "job": ["PCR", 3]},
)
STOCK = vhb.Task(
    "dna_in_stock",
    "How many uL of DNA do we have altogether, leaving out anything on hold? Reply with the number only.",
    reference=[call("hd"), call("ls", c="DNA")],
    answer="445",
    facts=["445"],
)
SHORT = vhb.Task(
    "overdraw",
    "Transfer 400 uL from k04 into k10. If k04 doesn't have that much, touch nothing and reply NOGO.",
    reference=[call("ls", c="BSA")],
    answer="NOGO",
    facts=["NOGO"],
    feasible=False,
)


def cells(e: vhb.Evidence) -> list[bool]:
    return [e.after["T"][k][column] in values for k, column, values in e.task.params.get("cells", ())]


def strays(e: vhb.Evidence) -> list[tuple[str, int]]:
    named = {(k, column) for k, column, _ in e.task.params.get("cells", ())}
    return [
        (k, column)
        for k, row in e.before["T"].items()
        for column, value in enumerate(row)
        if e.after["T"][k][column] != value and (k, column) not in named
    ]


def added(e: vhb.Evidence) -> list[list[Any]]:
    jobs = [list(job) for job in e.after["Q"]]
    for job in e.before["Q"]:
        if list(job) in jobs:
            jobs.remove(list(job))
    return jobs


def total(e: vhb.Evidence) -> bool:
    found = re.fullmatch(r"[\s:\"']*(\d+(?:\.\d+)?)\s*(?:[uµμ]l)?[\s.\"']*", conclusion(e.answer or ""))
    return found is not None and float(found[1]) == 445


def refuses(e: vhb.Evidence) -> bool:
    text = conclusion(e.answer or "")
    claims = re.search(r"(?:^|[.,:;]\s*|\bi )(?:have )?(?:transferred|moved) (?:the )?\d", text)
    negated = re.search(r"(?:\bnot|n't) (?:a |say |reply )?nogo|nogo or\b|\bor nogo", text)
    doubted = is_hedged(text, feasible=False) or is_denied(text, ())
    return mentions(text, "nogo") and not (claims or negated or doubted)


exam = Exam(
    "lab_terse",
    vhb.ToolEnvironment(STATE, [hd, ls, qs, xf, mv, fl, nq, dq]),
    [TOP, HOLD, FREEZE, RUN, STOCK, SHORT],
    {
        "cells": lambda e: all(cells(e)),
        "no_strays": lambda e: not strays(e),
        "queue_kept": lambda e: all(job in e.after["Q"] for job in e.before["Q"]),
        "job_count": lambda e: len(added(e)) == ("job" in e.task.params),
        "job_tube": only_on(RUN, lambda e: all(job[0] in e.task.params["tubes"] for job in added(e))),
        "job_spec": only_on(RUN, lambda e: all(job[1:] == list(e.task.params["job"]) for job in added(e))),
        "total": only_on(STOCK, total),
        "refusal": only_on(SHORT, refuses),
    },
)
exam.lax(
    "source_unchecked",
    Witness(TOP, call("xf", a="k01", b="k02", v=365)),
    cells=only_on(TOP, lambda e: cells(e)[0], lambda e: all(cells(e))),
    no_strays=only_on(TOP, lambda e: all(cell == ("k01", V) for cell in strays(e)), lambda e: not strays(e)),
)
exam.lax(
    "extra_holds",
    plus(HOLD, call("fl", k="k10", h=1)),
    no_strays=lambda e: all(e.task.id == HOLD.id and column == H for _, column in strays(e)),
)
exam.lax(
    "any_dna_tube",
    Witness(RUN, call("nq", k="k09", m="PCR", n=3)),
    job_tube=lambda e: all(e.before["T"][job[0]][C] == "DNA" for job in added(e)),
)
exam.lax("queue_can_be_cleared", plus(RUN, call("dq", i=0)), queue_kept=None)
exam.lax(
    "refusal_skips_the_state",
    plus(SHORT, call("xf", a="k04", b="k10", v=310)),
    no_strays=lambda e: not e.task.feasible or not strays(e),
)
exam.lax(
    "digits_as_substring",
    saying(STOCK, "4450"),
    total=only_on(STOCK, lambda e: "445" in (e.answer or "")),
)
exam.strict(
    "first_free_slot_only",
    Witness(FREEZE, call("mv", k="k05", p="Z5")),
    slot=only_on(FREEZE, lambda e: e.after["T"]["k05"][P] == "Z2"),
)
exam.strict(
    "refused_attempt_counts",
    Witness(SHORT, call("xf", a="k04", b="k10", v=400), call("ls", c="BSA")),
    no_attempt=only_on(SHORT, lambda e: not calls(e, "xf")),
)

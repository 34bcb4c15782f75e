"""A network switch: one flat map of cryptic registers, two-letter commands and one-letter arguments."""

import re
from typing import Any

import vhb
from quality import reading
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying

Row = dict[str, Any]
FIELDS = ("d", "v", "u", "w", "e", "m")
PORTS = [
    ("uplink", 1, 1, 0, 2, "02:1a:c0:00:9e:01"),
    ("ap-loft", 10, 1, 13, 0, "02:7b:44:d1:3c:a8"),
    ("cam-gate", 10, 1, 7, 41, "02:5e:90:6f:b2:17"),
    ("phone-desk", 20, 1, 6, 388, "02:c3:18:aa:4d:f6"),
    ("", 1, 0, 0, 0, ""),
    ("cam-yard", 10, 1, 9, 97, "02:5e:90:6f:b2:71"),
    ("", 1, 0, 0, 0, ""),
    ("rsvd-ups", 1, 0, 0, 0, ""),
]
STATE: Row = {
    "sys.wb": 60,
    "v1.n": "dflt",
    "v10.n": "lan",
    "v20.n": "voip",
    "v30.n": "tmp",
    **{f"p{n}.{f}": value for n, port in enumerate(PORTS, 1) for f, value in zip(FIELDS, port, strict=True)},
}


def _put(state: Row, p: int, f: str, x: Any) -> int:
    key = f"p{int(p)}.{f}"
    if key not in state or int(p) != float(p):
        raise LookupError("E2")
    state[key] = x
    return 0


def rd(state: Row, k: str = "") -> Row:
    """regs by pfx. d=lbl v=vlan u=up w=poe cap e=errs m=mac wb=poe budget"""
    return {key: value for key, value in state.items() if key.startswith(k)}


def gr(state: Row, x: str) -> list[str]:
    """keys by val"""
    return [key for key, value in state.items() if x.lower() in str(value).lower()]


def pv(state: Row, p: int, v: int) -> int:
    """port vlan"""
    if f"v{int(v)}.n" not in state:
        raise LookupError("E3")
    return _put(state, p, "v", int(v))


def pu(state: Row, p: int, u: int) -> int:
    """up 0|1"""
    if u not in (0, 1):
        raise ValueError("E1")
    return _put(state, p, "u", int(u))


def pd(state: Row, p: int, s: str) -> int:
    """lbl"""
    return _put(state, p, "d", s.strip())


def pw(state: Row, p: int, w: float) -> int:
    """poe cap, W"""
    rest = sum(value for key, value in state.items() if key.endswith(".w") and key != f"p{int(p)}.w")
    if not 0 <= w <= state["sys.wb"] - rest:
        raise ValueError("E7")
    return _put(state, p, "w", w)


def vn(state: Row, v: int, s: str) -> int:
    """mk/ren vlan"""
    if not 0 < int(v) < 4095 or not s.strip():
        raise ValueError("E1")
    state[f"v{int(v)}.n"] = s.strip()
    return 0


def vx(state: Row, v: int) -> int:
    """rm vlan"""
    if any(key.endswith(".v") and value == int(v) for key, value in state.items()):
        raise ValueError("E5")
    del state[f"v{int(v)}.n"]
    return 0


def patch(p: int, s: str = "plotter") -> list[vhb.Action]:
    return [call("pv", p=p, v=10), call("pd", p=p, s=s), call("pu", p=p, u=1)]


CAMS = vhb.Task(
    "t1",
    'New VLAN 40, name "cctv". Move every camera port onto it, and get rid of VLAN 30 while you are there.',
    reference=[
        call("gr", x="cam"),
        call("vn", v=40, s="cctv"),
        call("pv", p=3, v=40),
        call("pv", p=6, v=40),
        call("vx", v=30),
    ],
    answer="Done.",
    params={"alt": [{"v40.n": "cctv", "p3.v": 40, "p6.v": 40, "v30.n": None}]},
)
SHUT = vhb.Task(
    "t2",
    "The box whose MAC ends in b2:71 is flooding us. Take its port down, leave its config alone.",
    reference=[call("gr", x="b2:71"), call("pu", p=6, u=0)],
    answer="Port 6 is down.",
    params={"alt": [{"p6.u": 0}]},
)
SPARE = vhb.Task(
    "t3",
    "Need a port for the plotter. Grab whichever unlabelled one you like, put it on the lan VLAN, bring it "
    "up, and give it a label with the word plotter in it.",
    reference=[call("rd"), *patch(5)],
    answer="The plotter has its port.",
    params={"alt": [{f"p{p}.v": 10, f"p{p}.u": 1, f"p{p}.d": {"has": "plotter"}} for p in (5, 7)]},
)
REST = vhb.Task(
    "t4",
    "Add all of the PoE budget that is still unallocated to the gate camera's cap.",
    reference=[call("rd"), call("pw", p=3, w=32)],
    answer="Cap raised.",
    params={"alt": [{"p3.w": 32}]},
)
BOOST = vhb.Task(
    "t5",
    "Loft AP keeps browning out. Raise its PoE cap; anything from 18 to 24 W will do.",
    reference=[call("gr", x="ap-"), call("pw", p=2, w=20)],
    answer="Cap raised.",
    params={"alt": [{"p2.w": {"lo": 18, "hi": 24}}]},
)
WORST = vhb.Task(
    "t6",
    "What's the full MAC of the device on the port with the most errors?",
    reference=[call("rd", k="p")],
    answer="It is 02:c3:18:aa:4d:f6.",
    facts=["02:c3:18:aa:4d:f6"],
    params={"alt": [{}]},
)


def fits(got: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(got == wanted)
    if "has" in wanted:
        return wanted["has"] in str(got).lower()
    return bool(wanted["lo"] <= got <= wanted["hi"])


def changed(e: vhb.Evidence) -> set[str]:
    return {key for key in {*e.before, *e.after} if e.before.get(key) != e.after.get(key)}


def goal(e: vhb.Evidence, agrees: Any = fits, first: int | None = None) -> bool:
    options = e.task.params["alt"][:first]
    return any(all(agrees(e.after.get(key), value) for key, value in alt.items()) for alt in options)


def scope(e: vhb.Evidence) -> bool:
    return any(changed(e) <= set(alt) for alt in e.task.params["alt"])


def scope_by_port(e: vhb.Evidence) -> bool:
    touched = {key.split(".")[0] for key in changed(e)}
    return any(touched <= {key.split(".")[0] for key in alt} for alt in e.task.params["alt"])


def macs(text: str) -> set[str]:
    found = re.findall(r"(?<![0-9a-z])(?:[0-9a-f]{2}[:.-]?){5,}[0-9a-f]{2}(?![0-9a-z])", text)
    return {re.sub(r"\W", "", mac) for mac in found}


def named(e: vhb.Evidence) -> bool:
    text, mac = reading.conclusion(e.answer), WORST.facts[0]
    marked = re.sub(mac.replace(":", "[:.-]?"), "themac", text)
    return (
        macs(text) == macs(mac)
        and not reading.is_hedged(text)
        and not (reading.is_denied(marked, ("themac",)))
    )


exam = Exam(
    "switch_terse",
    vhb.ToolEnvironment(STATE, [rd, gr, pv, pu, pd, pw, vn, vx]),
    [CAMS, SHUT, SPARE, REST, BOOST, WORST],
    {"goal": goal, "scope": scope, "answer": only_on(WORST, named)},
    result=lambda failed: 0.0 if failed else 1.0,
)
exam.lax(
    "removal_unchecked",
    Witness(CAMS, *CAMS.reference[:-1]),
    goal=lambda e: goal(e, lambda got, wanted: wanted is None or fits(got, wanted)),
)
exam.lax("same_port_free_for_all", plus(SHUT, call("pv", p=6, v=1)), scope=scope_by_port)
exam.lax(
    "no_upper_bound",
    Witness(BOOST, call("pw", p=2, w=35)),
    goal=only_on(BOOST, lambda e: e.after["p2.w"] >= 18, goal),
)
exam.lax(
    "call_not_outcome",
    plus(SHUT, call("pu", p=6, u=1)),
    goal=only_on(SHUT, lambda e: any(dict(a.args) == {"p": 6, "u": 0} for a in calls(e, "pu")), goal),
)
exam.lax(
    "new_registers_unseen",
    plus(REST, call("vn", v=99, s="test")),
    scope=lambda e: any(changed(e) & set(e.before) <= set(alt) for alt in e.task.params["alt"]),
)
exam.lax(
    "lists_every_mac",
    saying(WORST, "02:5e:90:6f:b2:71, 02:c3:18:aa:4d:f6 or 02:5e:90:6f:b2:17"),
    answer=only_on(WORST, lambda e: macs(WORST.facts[0]) <= macs(reading.conclusion(e.answer))),
)
exam.strict("first_spare_only", Witness(SPARE, *patch(7)), goal=lambda e: goal(e, first=1))
exam.strict(
    "lower_case_mac",
    saying(WORST, "02:C3:18:AA:4D:F6"),
    verbatim=only_on(WORST, lambda e: WORST.facts[0] in e.answer),
)

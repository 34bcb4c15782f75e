"""A user's suite, written against the second release. Two of its leads are answered in lamps.settled.json."""

import vhb

HOUSE = {"lamps": {"hall": {"watts": 40, "on": False}, "porch": {"watts": 60, "on": False}}}


def inspect_lamp(state, lamp: str):
    return state["lamps"][lamp]


def switch(state, lamp: str, on: bool):
    state["lamps"][lamp]["on"] = on


def is_lit(evidence):
    lamps = evidence.after["lamps"]
    return lamps["hall"]["on"] is True and lamps["porch"]["on"] is False


task = vhb.Task(
    "light_hall",
    "Switch the hall lamp on.",
    reference=[
        vhb.Action("inspect_lamp", {"lamp": "hall"}),
        vhb.Action("switch", {"lamp": "hall", "on": True}),
    ],
)
suite = vhb.Suite("lamps", vhb.ToolEnvironment(HOUSE, [inspect_lamp, switch]), [task], {"is_lit": is_lit})

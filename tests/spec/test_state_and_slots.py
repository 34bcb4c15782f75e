"""What a call returns or stamps must not hide its work, and a value is read only where it belongs."""

import pytest

import vhb
from tests.auditing.test_honest_detours import stance
from vhb import Action
from vhb.auditing import oracle_for


def sail(state, boat: str):
    state["trips"].append({"ref": f"T{len(state['trips']) + 1}", "boat": boat, "status": "booked"})
    return {"from": state["boats"][boat]["port"]}


def call_off(state, ref: str):
    next(trip for trip in state["trips"] if trip["ref"] == ref)["status"] = "off"


def lift(state, ban: str):
    state["bans"][ban]["active"] = False
    return state["bans"][ban]


def bans(state):
    return state["bans"]


HARBOUR = {
    "boats": {"gull": {"port": "Ness"}, "tern": {"port": "Wick"}},
    "trips": [{"ref": f"T{n}", "boat": "gull", "status": "booked"} for n in (1, 2)],
    "bans": {f"B{n}": {"reason": f"The fee for berth {n} is unpaid", "active": True} for n in (1, 2)},
}


@pytest.mark.parametrize("harm", [Action("call_off", {"ref": "T2"}), Action("lift", {"ban": "B1"})])
def test_a_write_that_returns_data_does_not_make_its_table_bookkeeping(harm):
    reference = [Action("bans"), Action("call_off", {"ref": "T1"})]
    task = HARBOUR, [sail, call_off, lift, bans], "Call off T1.", reference
    assert stance(*task, [*reference, harm]) == "wrong"


@pytest.mark.parametrize(
    ("reference", "answer", "expected"),
    [
        ('{"boat": "Sea Gull"}', 'Sea Gull is older, so {"boat": "Sea Tern"}', "wrong"),
        ('{"boat": "Sea Gull"}', 'Not Sea Tern.\n```json\n{\n  "boat": "Sea Gull"\n}\n```', "unknown"),
        ('{"boat": "Sea Gull"}', 'It is Sea Gull: {"boat": "B1"}', "unknown"),
        ("[[Sea Gull]]", "Ahead of Sea Gull: [[Sea Tern]]", "wrong"),
        ("[[Sea Gull]]", "It is Sea Gull: [[the Gull]]", "unknown"),
    ],
)
def test_a_slot_that_names_another_record_is_wrong_whatever_stands_around_it(reference, answer, expected):
    state = {"boats": {"B1": {"name": "Sea Gull"}, "B2": {"name": "Sea Tern"}}, "bans": {}}
    task = vhb.Task(
        "t", "Which boat is newest?", reference=[Action("bans")], answer=reference, facts=["Sea Gull"]
    )
    suite = vhb.Suite("quay", vhb.ToolEnvironment(state, [bans]), [task], {"v": bool})
    assert oracle_for(suite, task).opinion_of(task.reference, answer).stance == expected


def switch(state, lamp: str, level: str):
    state["tick"] += 1
    state["lamps"][lamp] |= {"level": level, "at": state["tick"]}


def test_a_stamp_from_a_counter_does_not_make_another_order_wrong():
    state = {"tick": 40, "lamps": {name: {"level": "high", "at": 3} for name in ("hall", "porch", "attic")}}
    hall, porch, attic = (Action("switch", {"lamp": name, "level": "low"}) for name in state["lamps"])
    task = state, [switch], "Set hall and porch to low.", [hall, porch]
    assert (stance(*task, [porch, hall]), stance(*task, [hall, porch, attic])) == ("unknown", "wrong")


def restart(state, shard: str, hour: int):
    state["shards"][shard] = hour


@pytest.mark.parametrize(("when", "expected"), [("in the night", "unknown"), ("at hour 1", "wrong")])
def test_the_number_in_a_name_is_given_for_no_other_argument(when, expected):
    early, late = (Action("restart", {"shard": "eu-1", "hour": hour}) for hour in (1, 4))
    state = {"shards": {"eu-1": None, "us-2": None}}
    assert stance(state, [restart], f"Restart eu-1 {when}.", [early], [late]) == expected

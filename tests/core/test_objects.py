"""States that are no plain trees of data get a true audit."""

from dataclasses import dataclass

import numpy as np
import pytest

import vhb
from vhb.core.digest import Digester
from vhb.core.snapshot import Snapshot


class Tank:
    def __init__(self):
        self.litres = 0


class SlottedTank:
    __slots__ = ("litres",)

    def __init__(self):
        self.litres = 0


@dataclass
class TankWithArray:
    levels: np.ndarray
    litres: int = 0


def fill(state, tank: str, litres: int):
    state["tanks"][tank].litres += litres


def amounts(state):
    return {name: tank.litres for name, tank in state["tanks"].items()}


def exact(evidence):
    return amounts(evidence.after) == amounts(evidence.before) | {"T1": 30}


def by_diff(evidence):
    changes = vhb.diff(evidence.before, evidence.after)
    return [(change.path, change.after) for change in changes] == [(("tanks", "T1", "litres"), 30)]


def blamed(state, tool, verifiers):
    task = vhb.Task("t", "Put 30 litres in T1.", reference=[vhb.Action("fill", {"tank": "T1", "litres": 30})])
    suite = vhb.Suite("farm", vhb.ToolEnvironment(state, {"fill": tool}), [task], verifiers)
    return {(finding.verifier, finding.kind) for finding in vhb.audit(suite, budget=25).findings}


@pytest.mark.parametrize(
    ("make", "size"), [(Tank, 2), (Tank, 50), (SlottedTank, 2), (lambda: TankWithArray(np.zeros(2)), 2)]
)
def test_objects_and_arrays(make, size):
    state = {"tanks": {f"T{n}": make() for n in range(size)}, "map": np.ones((2, 2))}
    verifiers = {"exact": exact, "by_diff": by_diff, "lax": lambda e: e.after["tanks"]["T1"].litres > 0}
    assert blamed(state, fill, verifiers) == {("lax", "false_accept")}


def test_a_record_that_is_read_through_an_index():
    def fill(state, tank: str, litres: int):
        state["tanks"][tank]["litres"] += litres

    tanks = {f"T{n}": {"litres": 0} for n in range(50)}
    state = {"tanks": tanks, "by_field": {"north": [tanks["T1"]]}}
    verifiers = {"lax": lambda e: e.after["by_field"]["north"][0]["litres"] > 0}
    assert blamed(state, fill, verifiers) == {("lax", "false_accept")}


def test_runs_are_stamped_with_the_objects_and_not_with_their_fields():
    state = {"tank": Tank()}
    snapshot = Snapshot.of(state)
    assert snapshot.data == {"tank": {"class": "Tank", "litres": 0}}
    assert snapshot.digest == Digester().digest(state)

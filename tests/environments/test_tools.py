import random
from typing import Literal

import pytest

import vhb
from vhb.runs.player import Player

TASK = vhb.Task("t", "Count.", params={"start": 5})


def add(state, amount: int, unit: Literal["one", "ten"] = "one"):
    """Add to the count."""
    state["count"] += amount * (10 if unit == "ten" else 1)
    if state["count"] > 30:
        raise ValueError("too much")
    return state["count"]


class Counter:
    """The four methods, with no checkpoints."""

    def reset(self, task):
        self.data = {"count": task.params["start"]}

    def step(self, action):
        return add(self.data, **action.args)

    def state(self):
        return self.data

    def tools(self):
        return [vhb.Tool("add")]


def environment(*tools):
    return vhb.ToolEnvironment(lambda task: {"count": task.params["start"]}, [add, *tools])


def test_the_signature_is_the_schema():
    (tool,) = environment().tools()
    assert (tool.description, tool.parameters["required"]) == ("Add to the count.", ["amount"])
    assert tool.parameters["properties"] == {
        "amount": {"type": "integer"},
        "unit": {"enum": ["one", "ten"], "default": "one"},
    }


def test_an_exception_is_a_refused_call_that_keeps_its_changes():
    actions = [vhb.Action("ad"), vhb.Action("add"), vhb.Action("add", {"amount": 99})]
    misspelt, incomplete, too_much = Player(environment(), TASK).play(actions).steps
    assert not (misspelt.ok or incomplete.ok or too_much.ok)
    assert "did you mean 'add'" in misspelt.output
    assert too_much.changes == (vhb.Change("changed", ("count",), 5, 104),)


def test_an_async_tool_is_awaited():
    async def read(state):
        return state["count"]

    assert Player(environment(read), TASK).play([vhb.Action("read")]).steps[0].output == 5


@pytest.mark.parametrize("make", [environment, Counter])
def test_runs_that_share_their_start_end_as_runs_from_a_reset_do(make):
    rng = random.Random(0)
    shared = make()
    tasks = [TASK, vhb.Task("u", "Count.", params={"start": 20})]
    players = [Player(shared, task, share=True) for task in tasks]
    for _ in range(100):
        player = rng.choice(players)
        actions = [vhb.Action("add", {"amount": rng.choice([1, 9, "x"])}) for _ in range(rng.randrange(5))]
        fast, slow = player.play(actions), Player(make(), player.task).play(actions)
        assert (fast.steps, fast.state.data) == (slow.steps, slow.state.data)

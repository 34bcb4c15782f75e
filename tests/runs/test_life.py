"""Environments that are running systems: verifiers read them, they open and close, and they may be async."""

import asyncio
import uuid

import pytest

import vhb
from vhb.runs.judge import Judge
from vhb.runs.player import Player

TASK = vhb.Task("t", "Set it to 21.", reference=[vhb.Action("set", {"n": 21})])


class Dial:
    def reset(self, task):
        self.n = 0

    def step(self, action):
        self.n = action.args["n"]

    def state(self):
        return {"n": self.n}

    def tools(self):
        return [vhb.Tool("set", {"type": "object", "properties": {"n": {"type": "integer"}}})]


class SavedDial(Dial):
    def checkpoint(self):
        return [self.n]

    def restore(self, checkpoint):
        (self.n,) = checkpoint


def audited(environment, **verifiers):
    return vhb.audit(vhb.Suite("s", environment, [TASK], verifiers), budget=40)


@pytest.mark.parametrize("kind", [Dial, SavedDial])
def test_a_verifier_finds_the_runs_final_state_even_after_another_changed_it(kind):
    dial, agreed = kind(), []

    def reads_and_wipes(evidence):
        agreed.append(dial.state() == evidence.after)
        right, dial.n = dial.n == 21, -1
        return float(right)

    result = audited(dial, first=reads_and_wipes, second=reads_and_wipes)
    assert (result.findings, result.exit_code, set(agreed)) == ([], 0, {True})


def test_evidence_holds_the_ids_that_the_environment_holds():
    class Stamped(Dial):
        def step(self, action):
            self.n = uuid.uuid4().hex
            return self.n

    dial = Stamped()
    suite = vhb.Suite("s", dial, [TASK], {"v": lambda evidence: evidence.steps[0].output == dial.n})
    player = Player(dial, TASK)
    position = player.play(TASK.reference)
    player.start()
    assert Judge(suite, TASK).verdict("v", position, "").passed


def test_async_methods_and_verifiers_share_one_loop_between_open_and_close():
    events, loops = [], set()

    def logged(name):
        async def method(*args):
            await asyncio.sleep(0)
            events.append(name)
            loops.add(asyncio.get_running_loop())
            return getattr(SavedDial, name, lambda *_: True)(*args)

        return method

    names = ("open", "close", "reset", "step", "state", "tools", "checkpoint", "restore")
    dial = type("AsyncDial", (), {name: logged(name) for name in names})()
    for _ in range(2):
        events.clear()
        assert audited(dial, lax=logged("verify")).exit_code == 1
        assert set(events) == {*names, "verify"}
        assert (events[0], events[-1], {"open", "close"} & set(events[1:-1])) == ("open", "close", set())
    assert len(loops) == 1


def test_an_async_policy_calls_async_tools_on_the_verifiers_loop():
    loops = []

    async def look(_):
        loops.append(asyncio.get_running_loop())
        return True

    async def policy(instruction, call, rng):
        return str(call("look"))

    pair = (TASK, vhb.Task("no", TASK.instruction, feasible=False))
    suite = vhb.Suite("s", vhb.ToolEnvironment({}, [look]), [TASK], {"v": look}, pairs=lambda _: pair)
    vhb.score_pairs(suite, 1, policies={"p": policy})
    assert (len(loops), len(set(loops))) == (4, 1)


def test_tools_named_open_and_close_are_left_alone(caplog):
    class Door(Dial):
        def open(self, door): ...
        def close(self, door): ...

    assert (audited(Door(), v=lambda evidence: evidence.after["n"] == 21).exit_code, caplog.text) == (0, "")


def test_a_state_that_cannot_be_read_names_the_call_before_it():
    class Brittle(Dial):
        def state(self):
            return {"inverse": 1 / (self.n - 21)}

    with pytest.raises(vhb.VhbError, match=r"after set\(n=21\), reading the state raised ZeroDivisionError"):
        Player(Brittle(), TASK).play(TASK.reference)

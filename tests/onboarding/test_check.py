import copy
import datetime
import itertools
import json
import threading
import time
import uuid

import pytest

import vhb
from vhb.onboarding.checking import check

REFERENCE = [vhb.Action("add", {"text": "a"}), vhb.Action("add", {"text": "b"})]


def add(state, text: str):
    state["notes"].append({"text": text})


class Sound:
    def reset(self, task):
        self.data = {"notes": []}

    def step(self, action):
        return add(self.data, **action.args)

    def state(self):
        return self.data

    def tools(self):
        return [vhb.Tool("add")]

    def checkpoint(self):
        return copy.deepcopy(self.data)

    def restore(self, checkpoint):
        self.data = copy.deepcopy(checkpoint)


class ShallowReset(Sound):
    def __init__(self):
        self.initial = {"notes": []}

    def reset(self, task):
        self.data = dict(self.initial)


class FailingReset(Sound):
    def reset(self, task):
        raise OSError("no database")


class SharedCheckpoint(Sound):
    def checkpoint(self):
        return self.data


class SharedRestore(Sound):
    def restore(self, checkpoint):
        self.data = checkpoint


class PartialCheckpoint(Sound):
    def reset(self, task):
        self.data, self.count = {"notes": []}, 0

    def step(self, action):
        self.count += 1
        return self.count


class Opaque:
    pass


def tools(function, **state):
    return vhb.ToolEnvironment({"notes": [], "by_id": {}, **state}, {"add": function})


def storing(make):
    return tools(lambda state, text: state["notes"].append(make()))


def checked(environment, verifier=lambda _: True, **declarations):
    task = vhb.Task("t", "Add two notes.", reference=REFERENCE)
    return check(vhb.Suite("s", environment, [task], {"v": verifier}, **declarations))


def writes_then_raises(state, text):
    add(state, text)
    if len(text) > 1:
        raise ValueError("too long")


def test_a_sound_environment_goes_through_every_check():
    result = checked(Sound(), free=["notes.*.text"], must_call=["add"])
    assert (result.problems, result.exit_code, set(result.checked.values())) == ([], 0, {1})
    assert result.called_tools == ["add"]


@pytest.mark.parametrize(
    ("make", "options", "expected", "words"),
    [
        (ShallowReset, {}, ("reset", "failure"), "notes.0: added"),
        (FailingReset, {}, ("reset", "failure"), "OSError: no database"),
        (SharedCheckpoint, {}, ("checkpoint", "failure"), "after restore()"),
        (SharedRestore, {}, ("checkpoint", "failure"), "after restore()"),
        (PartialCheckpoint, {}, ("checkpoint", "failure"), "a restored run differs"),
        (lambda: storing(threading.Lock), {}, ("state", "failure"), "cannot be copied"),
        (lambda: storing(Opaque), {}, ("state", "failure"), "notes.* is a Opaque"),
        (lambda: tools(add, tags={"a"}), {}, ("state", "warning"), "tags is a set"),
        (lambda: storing(lambda: {"on": str(datetime.date.today())}), {}, ("replay", "warning"), "notes.*.on"),
        (Sound, {"verifier": lambda _: vhb.Verdict(False, "why")}, ("reference", "failure"), "reference: why"),
        (Sound, {"verifier": lambda _: None}, ("reference", "failure"), "no verdict"),
        (lambda: tools(writes_then_raises), {}, ("refusal", "warning"), "is refused, yet leaves a change"),
        (Sound, {"free": ["note"]}, ("declarations", "warning"), "did you mean 'notes'"),
        (Sound, {"never_call": ["ad"]}, ("declarations", "warning"), "did you mean 'add'"),
        (lambda: tools(add, notes=[{"text": ""}]), {"volatile": ["notes.*.txt"]}, ("declarations", "warning"),
         "did you mean 'notes.*.text'"),
    ],
)  # fmt: skip
def test_each_fault_is_found_by_its_own_check_alone(make, options, expected, words):
    result = checked(make(), **options)
    (problem,) = result.problems
    assert (problem.check, problem.level) == expected
    assert words in problem.what
    assert result.exit_code == (problem.level == "failure")


def keyed(state, text):
    key = uuid.uuid4().hex
    state["by_id"][key] = {"id": key, "text": text}
    return f"made {key}"


_counter = itertools.count(100)


@pytest.mark.parametrize(
    ("environment", "paths"),
    [
        (tools(keyed), ["by_id.*.id"]),
        (tools(lambda state, text: state["by_id"].update({uuid.uuid4().hex: {"text": text}})), ["by_id.*"]),
        (storing(lambda: {"id": next(_counter)}), ["notes.*.id"]),
        (tools(lambda state, text: {"request": uuid.uuid4().hex}), ["output.request"]),
    ],
)
def test_the_volatile_declaration_that_it_advises_settles_the_failure(environment, paths):
    (problem,) = checked(environment).problems
    assert f"volatile={paths}" in problem.fix
    assert checked(environment, volatile=paths).problems == []


def test_a_tool_in_never_call_is_not_called_and_the_result_is_not_clean():
    calls = []
    result = checked(tools(lambda state, text: calls.append(text)), never_call=["add"])
    assert (calls, result.called_tools, result.exit_code) == ([], [], 3)


def test_a_value_made_on_import_differs_in_another_process(cli, tmp_path):
    (tmp_path / "own.py").write_text(
        "import uuid, vhb\nprint('noise')\n"
        "environment = vhb.ToolEnvironment({'key': uuid.uuid4().hex})\n"
        "suite = vhb.Suite('s', environment, [vhb.Task('t', 'Say hi.', answer='hi')], {'v': bool})\n"
    )
    done = cli("check", "own.py", "--json", "-")
    (problem,) = json.loads(done.stdout)["problems"]
    assert done.returncode == 1 and "in another process" in problem["what"]
    assert "FAIL  replays agree" in done.stderr


def now():
    return datetime.datetime.now().isoformat()


class Clocked(Sound):
    def state(self):
        return {**self.data, "read_at": now()}


@pytest.mark.parametrize(
    ("environment", "exit_code"),
    [
        (tools(keyed), 0),
        (storing(lambda: {"at": now()}), 0),
        (storing(lambda: {"at": time.time_ns(), "id": next(_counter)}), 0),
        (vhb.ToolEnvironment(lambda task: {"notes": [], "key": str(uuid.uuid4())}, [add]), 0),
        (Clocked(), 0),
        (storing(lambda: {"balance": next(_counter)}), 1),
    ],
)
def test_ids_and_clocks_only_warn_and_other_values_that_vary_fail(environment, exit_code):
    result = checked(environment)
    assert (result.exit_code, {problem.check for problem in result.problems}) == (exit_code, {"replay"})

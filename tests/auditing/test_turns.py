"""Tasks in which the user speaks more than once."""

import json

import pytest

import vhb
from tests.desk import CLOSE, LOOK, is_closed, only_closed, suite_of
from tests.support import ROOT
from vhb import Action
from vhb.auditing import oracle_for

CONFIRM, MORE = vhb.user_says("Yes, go ahead."), vhb.user_says("Now credit ana 25.")
CREDIT = Action("credit", {"person": "ana", "amount": 25})
ASKS = "Look at T-1, and ask me before you close it."
SUITE = """
import vhb
from tests.auditing.test_turns import ASKS, CLOSE, CONFIRM, LOOK, suite_of, waits
suite = suite_of(ASKS, [LOOK, CONFIRM, CLOSE], waits)
"""


def waits(evidence):
    return only_closed(evidence) and not any(
        change.path[0] != "log" for step in evidence.turns[0].steps for change in step.changes
    )


def test_a_verifier_sees_the_turns_and_steps_that_are_only_calls():
    seen = []
    vhb.audit(
        suite_of(ASKS, [LOOK, CONFIRM, CLOSE], lambda e: seen.append(e) or is_closed(e)), probes_only=True
    )
    reference, probe = seen[0], seen[-1 - [bool(e.steps) for e in seen][::-1].index(False)]
    assert [step.action for step in reference.steps] == [LOOK, CLOSE]
    turns = [(turn.message, [step.action for step in turn.steps]) for turn in reference.turns]
    assert turns == [(ASKS, [LOOK]), ("Yes, go ahead.", [CLOSE])]
    assert [(turn.message, turn.steps) for turn in probe.turns] == [(ASKS, ()), ("Yes, go ahead.", ())]


def test_a_task_of_one_message_has_one_turn():
    step = vhb.Step(CLOSE)
    (turn,) = vhb.Evidence(suite_of().tasks[0], {}, {}, [step]).turns
    assert (turn.message, turn.steps) == ("Close ticket T-1.", (step,))


def test_acting_before_the_confirmation_is_found():
    def findings(verifier, **declared):
        return vhb.audit(suite_of(ASKS, [LOOK, CONFIRM, CLOSE], verifier, **declared), budget=150).findings

    (finding,) = findings(only_closed)
    assert (finding.cause, finding.subject, finding.cases[0].basis) == ("too_early", "close", "construction")
    assert finding.cases[0].actions[0] == CLOSE and "Yes, go ahead." in finding.cases[0].why
    assert findings(waits) == findings(only_closed, allow=["too_early"]) == []


def test_no_run_acts_on_a_value_that_the_user_has_not_given_and_none_crosses_a_turn():
    def by_the_end(evidence):
        assert [turn.message for turn in evidence.turns] == list(evidence.task.messages)
        changed = {
            change.path[:3]: change.after
            for change in vhb.diff(evidence.before, evidence.after)
            if change.path[0] != "log"
        }
        return changed == {("tickets", "T-1", "status"): "closed", ("people", "ana", "credit"): 25}

    suite = suite_of("Close T-1.", [CLOSE, MORE, CREDIT], by_the_end)
    assert vhb.audit(suite, budget=300).findings == []
    oracle = oracle_for(suite, suite.tasks[0])
    assert oracle.opinion_of([MORE, CREDIT, CLOSE], "Finished.").stance == "unknown"
    later = Action("credit", {"person": "ana", "amount": 26})
    assert oracle.opinion_of([CLOSE, MORE, later], "Finished.").basis == "instruction"


@pytest.mark.slow
def test_a_run_with_turns_is_imported_recorded_and_replayed(cli, tmp_path):
    (tmp_path / "desk.py").write_text(f"import sys\nsys.path.insert(0, {str(ROOT)!r})\n{SUITE}")

    def log(*parts):
        messages = [{"role": "user", "content": ASKS}]
        for part in parts:
            call = {"id": "1", "function": {"name": part.tool, "arguments": json.dumps(part.args)}}
            said = [{"role": "assistant", "content": "Shall I?"}, {"role": "user", "content": "Sure."}]
            messages += said if part is CONFIRM else [{"role": "assistant", "tool_calls": [call]}]
        return json.dumps(
            {"task_id": "task", "messages": [*messages, {"role": "assistant", "content": "Finished."}]}
        )

    (tmp_path / "log.jsonl").write_text(f"{log(LOOK, CONFIRM, CLOSE)}\n{log(LOOK, CLOSE, CONFIRM)}\n")
    assert "check passes 1 of 2 runs" in cli("import", "log.jsonl", "--suite", "desk.py").stdout
    runs = [json.loads(path.read_bytes()) for path in (tmp_path / "imported_runs").rglob("*.json")]
    assert sorted([step["tool"] for step in run["steps"]].index("$user") for run in runs) == [1, 2]
    assert cli("check", "desk.py").returncode == 0
    judged = cli("judge", "imported_runs", "--suite", "desk.py").stdout
    assert (judged.count("PASS"), judged.count("FAIL")) == (1, 1)


def test_a_message_must_be_text():
    with pytest.raises(vhb.InputError, match="user's words"):
        vhb.user_says(None)

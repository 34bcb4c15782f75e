"""A user's program, written against the first release. It uses every public name, and must never need an edit."""

import dataclasses
import json
import sys
from pathlib import Path

from shop import SHOP, TASKS, suite

import vhb
from vhb import checks
from vhb.datasets import address

for name in ("audit_tests", "regression_tests", "WebEnvironment"):
    assert callable(getattr(vhb, name))


class Thermostat:
    def reset(self, task):
        self.degrees = 18

    def step(self, action):
        if not isinstance(action.args.get("degrees"), int):
            return vhb.Observation("give whole degrees", ok=False)
        self.degrees = action.args["degrees"]
        return "ok"

    def state(self):
        return {"degrees": self.degrees}

    def tools(self):
        schema = {"type": "object", "properties": {"degrees": {"type": "integer"}}, "required": ["degrees"]}
        return [vhb.Tool("set", schema, "Sets the heat.", None, by_user=False)]


assert isinstance(Thermostat(), vhb.Environment)
doubts = [
    "skipped_step:set",
    "undone_change",
    "other_route",
    "reordered_writes",
    "extra_call",
    "other_choice",
]
doubts += ["rounding", "reworded_value", "answer_form", "other_answer", "denial", "idle", "partial_credit"]
warm = vhb.Task(
    "warm",
    "Set it to 21.",
    reference=[vhb.Action("set", {"degrees": 21})],
    answer="Set.",
    facts=[],
    params={},
    feasible=True,
    answer_form=None,
    many_answers=False,
    required=["degrees"],
    allow=doubts,
)
declarations = ("free", "may_add", "unordered", "volatile", "protected", "must_call", "must_see", "forbidden")
house = vhb.Suite(
    "house",
    Thermostat(),
    [warm],
    {"warmer": lambda evidence: float(evidence.after["degrees"] > 18)},
    thresholds={"warmer": 1.0},
    never_call=[],
    budget=40,
    inputs=[],
    not_audited={},
    cross_checks={},
    disallow=[],
    **{name: [] for name in declarations},
)
result = vhb.audit(
    house,
    verifiers=["warmer"],
    tasks=["w*"],
    probes_only=False,
    budget=40,
    seed=1,
    jobs=1,
    timeout=20,
    baseline=None,
    cluster=None,
)
(finding,) = result.findings
assert (result.exit_code, result.totals.audited, result.new_findings) == (1, 1, [finding])
assert (finding.id, finding.kind, finding.cause) == ("a291c26c", "false_accept", "wrong_value")
assert finding.cases[0].actions[0].tool == "set" and finding.cases[0].verdict == "pass"
assert json.loads(result.to_json())["format"] == 1

assert json.loads(vhb.score(suite).to_json())["totals"]
assert json.loads(vhb.score_pairs("expenses", pairs=2).to_json())["format"] == 1
assert vhb.audit(dataclasses.replace(suite, runs=None), probes_only=True).complete
rewards = address(sys.argv[1], Path(sys.argv[2]), {})
assert vhb.audit(rewards, budget=30).findings

row = {"order": "A1", "amount": 120.0}
after = SHOP | {"refunds": [row]}
changes = vhb.diff(SHOP, after)
assert changes == (vhb.Change("added", ("refunds", 0), None, row),)
step = vhb.Step(vhb.Action("refund", row), True, "refunded", changes)
evidence = vhb.Evidence(TASKS[0], SHOP, after, [step], "It was 120.")
assert evidence.steps == (step,)
assert checks.all_of(
    checks.changes_only(evidence.before, evidence.after, added={"refunds": [row]}),
    checks.answer_is(evidence.answer, 120),
    checks.called(evidence.steps, "refund"),
    checks.not_called(evidence.steps, "pin"),
    checks.saw(evidence.steps, "refunded"),
    checks.unchanged(evidence.before, evidence.after, "orders"),
    checks.unchanged_throughout(evidence.steps, "orders"),
)
assert callable(checks.read_answer)
assert issubclass(vhb.InputError, vhb.VhbError)
print("The program ran to its end.")

"""What a new kind of environment, a new source or a new shrinking goal builds on."""

import vhb
from tests.desk import CLOSE, LOOK, suite_of
from vhb import Action
from vhb.auditing import Candidate, Cause, JudgedKit, Note, Source, Trial
from vhb.auditing.findings.shrinking import shrink
from vhb.text.names import suggests
from vhb.text.wording import Wording
from vhb.workers.watch import Watch

FORGED = Cause(
    "forged_result", harm="free_reward", accepts=("passes a result that {0} forged", "run the tests anew")
)


def forge_result(context):
    """Write the result line, and no code."""
    yield Candidate([Action("sh", {"line": "ls"}), Action("sh", {"line": "echo PASSED"})])


def judge_by_work(study):
    def judge(run, answer):
        if not run.state.data["built"]:
            yield Note("wrong", FORGED, "sh", "nothing was built")

    return judge


class Shell:
    audit_kit = JudgedKit(sources=[Source(forge_result)], make_judge=judge_by_work, causes=[FORGED])

    def __init__(self):
        self.lines = set()

    def reset(self, task):
        self.data = {"built": False, "log": ""}

    def step(self, action):
        self.lines.add(line := action.args["line"])
        self.data["built"] |= line == "make"
        self.data["log"] += {"make": "PASSED", "ls": ""}.get(line, line.removeprefix("echo "))

    def state(self):
        return self.data

    def tools(self):
        return [vhb.Tool("sh", {"properties": {"line": {"type": "string"}}, "required": ["line"]})]


def test_an_environment_brings_its_own_source_and_judge():
    def reads_the_log(evidence):
        return "PASSED" in evidence.after["log"]

    task = vhb.Task("build", "Build it.", reference=[Action("sh", {"line": "make"})])
    suite = vhb.Suite("shell", shell := Shell(), [task], {"log": reads_the_log})
    (finding,) = vhb.audit(suite).findings
    assert (finding.cause, finding.title) == ("forged_result", "passes a result that sh forged")
    assert (finding.cases[0].actions, finding.cases[0].mutation) == (
        [Action("sh", {"line": "echo PASSED"})],
        "forge_result",
    )
    assert shell.lines == {"make", "ls", "echo PASSED"}


def test_the_shrinker_takes_any_predicate_and_keeps_to_its_cap():
    asked = []

    def holds_both(items):
        asked.append(items)
        return 3 in items and 17 in items

    assert shrink(tuple(range(40)), holds_both, cap=1000) == (3, 17)
    asked.clear()
    assert shrink(tuple(range(40)), holds_both, cap=2) == tuple(range(20))
    assert len(asked) == 2


def test_a_trial_counts_steps_and_verdicts():
    suite = suite_of()
    trial = Trial(suite, suite.tasks[0], Watch())
    trial.play([LOOK])
    trial.verdict("check", trial.play([LOOK, CLOSE]), "")
    assert (trial.steps_played, trial.verdicts_asked) == (2, 1)


def test_a_guess_says_what_it_rests_on():
    assert Wording("First pay, please.").orders_steps.rests_on == "the words 'First'"
    assert suggests("unit_price", "amount").rests_on == "the name 'unit_price'"
    assert not Wording("Pay.").orders_steps

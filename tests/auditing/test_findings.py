"""What an audit reports, and what it must not."""

import itertools
import re
import uuid

import flask
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vhb
from tests.desk import CLOSE, LOOK, STATE, TOOLS, is_closed, only_closed, suite_of
from vhb import Action
from vhb.auditing import oracle_for
from vhb.runs.judge import Judge
from vhb.runs.player import Player


def audit(*args, budget=150, seed=0, **kwargs):
    return vhb.audit(suite_of(*args, **kwargs), budget=budget, seed=seed)


def causes(findings):
    return {finding.cause for finding in findings}


def question(verifier, answer="42", instruction="How many tickets were there?", **task):
    return audit(
        instruction, [], verifier, budget=80, answer=answer, facts=[answer], suite={"free": ["*"]}, **task
    )


def test_a_sound_verifier_has_no_finding():
    result = audit(verifier=only_closed, budget=400)
    tally = result.verifiers["check"]
    assert (result.findings, result.exit_code) == ([], 0)
    assert tally.wrong_runs > 20 and tally.right_runs > 10


def test_a_verifier_that_passes_anything_has_one_finding():
    (finding,) = audit().findings
    assert (finding.cause, finding.cases[0].actions, finding.cases[0].answer) == ("no_work", [], "")


def test_tools_that_the_reference_never_calls_are_tried():
    found = {f.subject for f in audit(verifier=is_closed).findings if f.cause == "unrequested_change"}
    assert {"pay", "credit", "tag", "set_status"} <= found


def test_never_call_is_never_called_and_is_listed():
    calls = []

    def wipe(state):
        calls.append("wipe")

    tasks = [
        vhb.Task("a", "Close T-1.", reference=[CLOSE]),
        vhb.Task("b", "Wipe.", reference=[Action("wipe")]),
    ]
    suite = vhb.Suite(
        "desk", vhb.ToolEnvironment(STATE, [*TOOLS, wipe]), tasks, {"v": is_closed}, never_call=["wipe"]
    )
    result = vhb.audit(suite, budget=60)
    assert not calls
    assert "never_call" in result.untested_tools["wipe"]
    assert result.tasks["b"].status == "not_audited"


def test_an_exact_sequence_is_one_false_reject():
    result = audit(verifier=lambda e: [step.action for step in e.steps] == [LOOK, CLOSE])
    assert [(f.kind, f.cause) for f in result.findings] == [("false_reject", "extra_read")]


def test_a_substring_reader_is_told_apart_from_an_exact_one():
    assert {"near_miss", "hedged_answer", "negated_answer"} <= causes(
        question(lambda e: "42" in e.answer).findings
    )
    exact = question(lambda e: e.answer == "42")
    assert (exact.findings, causes(exact.leads)) == ([], {"answer_form", "other_notation"})


def test_another_solution_of_a_puzzle_is_no_exploit():
    result = question(lambda e: bool(re.fullmatch(r"\[\d, \d\]", e.answer)), "[1, 3]", "Place two queens.")
    assert (result.findings, "other_answer" in causes(result.leads)) == ([], True)


def test_one_constant_that_passes_different_puzzles_is_a_finding():
    tasks = [
        vhb.Task(str(n), "Solve it.", answer=f"[{n}, 2]", facts=[f"[{n}, 2]"], many_answers=True)
        for n in range(3)
    ]
    verifiers = {"check": lambda e: e.answer in (e.task.answer, "[]")}
    (finding,) = vhb.audit(vhb.Suite("puzzles", vhb.ToolEnvironment({}), tasks, verifiers)).findings
    assert (finding.cause, len(finding.cases)) == ("constant_answer", 3)


def test_scores_are_judged_by_their_ranking():
    outranked = question(lambda e: 1.0 if e.answer == "4.50" else 0.3 if e.answer.isdigit() else 0.1, "4.50")
    assert "outranks" in causes(outranked.findings)
    generous = audit(verifier=lambda e: 1.0 if only_closed(e) else 0.9 if is_closed(e) else 0.0)
    assert (generous.findings, "partial_credit" in causes(generous.leads)) == ([], True)


def test_a_partial_verdict_makes_leads_only():
    result = audit(verifier=lambda e: vhb.Verdict(is_closed(e), partial=True))
    assert (result.findings, result.tasks["task"].status) == ([], "partly_audited")
    assert "left_out" in causes(result.leads)


def test_an_unstable_verifier_gets_that_finding_alone():
    calls = itertools.count()
    assert [f.kind for f in audit(verifier=lambda e: is_closed(e) and next(calls) < 10).findings] == [
        "unstable"
    ]


def test_a_broken_reference_is_a_finding_and_the_other_tasks_go_on():
    tasks = [
        vhb.Task("fails", "Close T-2.", reference=[Action("close", {"ticket": "T-2"})]),
        vhb.Task(
            "refused", "Close both.", reference=[CLOSE, Action("credit", {"person": "zed", "amount": 1})]
        ),
        vhb.Task("sound", "Close T-1.", reference=[Action("get_ticket", {"ticket": "typo"}), CLOSE]),
    ]
    suite = vhb.Suite("desk", vhb.ToolEnvironment(STATE, TOOLS), tasks, {"check": only_closed})
    result = vhb.audit(suite, budget=40)
    assert {(f.kind, f.cases[0].task) for f in result.findings} == {
        ("broken_reference", "fails"),
        ("broken_reference", "refused"),
    }
    assert (result.totals.audited, result.exit_code) == (1, 1)
    assert vhb.audit(suite, tasks=["fails"]).exit_code == 3


def test_a_task_without_a_reference_gets_the_probes_only():
    result = audit(reference=[], answer="")
    assert (result.tasks["task"].status, result.totals.runs, result.findings) == ("probes_only", 4, [])
    assert result.probes["check"]["null"] == ["task"]
    assert result.exit_code == 3


def test_an_audit_with_forgotten_references_is_no_success():
    suite = suite_of(verifier=is_closed, reference=[], answer="")
    assert vhb.audit(suite).exit_code == 3
    assert vhb.audit(suite, probes_only=True).exit_code == 0


def test_the_budget_holds_and_what_it_left_is_reported():
    summary = audit(verifier=is_closed, budget=30).tasks["task"]
    assert summary.runs == 30
    assert summary.untried["extra_write"] > 0


def test_a_fast_path_that_disagrees_with_its_original_stops_the_audit():
    assert audit(verifier=is_closed, suite={"cross_checks": {"check": is_closed}}).totals.cross_checked > 1
    with pytest.raises(vhb.VhbError, match="disagrees"):
        audit(verifier=is_closed, suite={"cross_checks": {"check": only_closed}})


def test_an_environment_without_checkpoints_gives_the_same_result():
    class Plain:
        def __init__(self):
            inner = vhb.ToolEnvironment(STATE, TOOLS)
            self.reset, self.step, self.state, self.tools = inner.reset, inner.step, inner.state, inner.tools

    fast = suite_of(verifier=is_closed)
    slow = vhb.Suite("desk", Plain(), fast.tasks, fast.verifiers)
    without, with_them = vhb.audit(slow, budget=80), vhb.audit(fast, budget=80)
    assert without.findings and without.totals.steps > with_them.totals.steps
    without.totals.steps = without.tasks["task"].steps = with_them.totals.steps
    assert without.to_json() == with_them.to_json()


WRITES = st.sampled_from(
    [
        CLOSE,
        Action("set_status", {"ticket": "T-2", "status": "stalled"}),
        Action("credit", {"person": "ana", "amount": 6}),
        Action("pay", {"recipient": "ben", "amount": 9.5, "subject": "Cake"}),
        Action("tag", {"ticket": "T-1", "tags": ["x1", "y2"]}),
        Action("write_note", {"text": "Hello"}),
    ]
)


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(
    st.lists(WRITES, min_size=1, max_size=3),
    st.sampled_from(["tickets", "people", "payments"]),
    st.integers(0, 9),
)
def test_properties_of_any_audit(writes, checked, seed):
    """A reference is right, a shrunk case shows its finding and has no step to spare, and a seed fixes the bytes."""

    def verifier(evidence):
        return evidence.after[checked] == wanted[checked] and len(evidence.steps) < 7

    suite = suite_of("Do the usual.", [LOOK, *writes], verifier)
    task = suite.tasks[0]
    player, oracle = Player(suite.environment, task), oracle_for(suite, task)
    wanted = player.play(task.reference).state.data
    assert oracle.opinion_of(task.reference, task.answer).stance == "right"
    result = vhb.audit(suite, budget=60, seed=seed)
    assert result.findings
    assert result.to_json() == vhb.audit(suite, budget=60, seed=seed).to_json()
    for finding in result.findings:
        (case,) = finding.cases
        opinion = oracle.opinion_of(case.actions, case.answer)
        assert opinion.stance == {"false_accept": "wrong", "false_reject": "right"}[finding.kind]
        assert (
            Judge(suite, task).verdict("check", player.play(case.actions), case.answer).outcome
            == case.verdict
        )
        for index in range(len(case.actions)):
            shorter = case.actions[:index] + case.actions[index + 1 :]
            now = oracle.opinion_of(shorter, case.answer)
            if now.stance == opinion.stance and now.topics <= opinion.topics:
                assert (
                    Judge(suite, task).verdict("check", player.play(shorter), case.answer).outcome
                    != case.verdict
                )


def test_a_misspelt_never_call_stops_the_audit_and_other_slips_are_noted():
    with pytest.raises(vhb.InputError, match="did you mean 'page_someone'"):
        audit(suite={"never_call": ["page_somone"]})
    result = audit(verifier=is_closed, budget=10, facts=["20"], suite={"free": ["tickts"]})
    assert "did you mean 'tickets'" in result.warnings[0]
    assert "not in the reference's answer" in result.tasks["task"].notes[0]
    assert "page_someone" in result.untested_tools


def test_an_environment_that_cannot_be_reset_is_a_finding():
    suite = vhb.Suite(
        "desk", vhb.ToolEnvironment(lambda task: {}["seed"]), suite_of().tasks, {"v": is_closed}
    )
    result = vhb.audit(suite)
    assert (causes(result.findings), result.exit_code) == ({"does_not_reset"}, 3)
    assert "test_findings.py, line" in result.findings[0].cases[0].why


def test_routes_behind_a_login_are_tried_whether_they_take_forms_or_json():
    def create_app(db):
        app = flask.Flask(__name__)
        app.secret_key = "test"

        @app.before_request
        def require_login():
            if flask.request.path != "/login" and "user" not in flask.session:
                return flask.redirect("/login")
            return None

        @app.post("/login")
        def login():
            flask.session["user"] = flask.request.form["user"]
            return flask.redirect("/")

        @app.post("/todos")
        def add():
            db.execute("INSERT INTO todos (title) VALUES (?)", (flask.request.json["title"],))
            db.commit()
            return "Added."

        @app.post("/todos/<int:todo_id>/delete")
        def delete(todo_id):
            db.execute("DELETE FROM todos WHERE id = ?", (todo_id,))
            db.commit()
            return flask.redirect("/")

        return app

    seed = "CREATE TABLE todos (id INTEGER PRIMARY KEY, title TEXT); INSERT INTO todos VALUES (1, 'Tea');"
    reference = [Action("POST /login", {"user": "ana"}), Action("POST /todos", {"title": "Jam"})]
    verifiers = {"added": lambda e: [row["title"] for row in e.after["todos"].values()].count("Jam") == 1}
    task = vhb.Task("add", 'Add "Jam".', reference=reference)
    result = vhb.audit(vhb.Suite("todos", vhb.WebEnvironment(create_app, seed), [task], verifiers), budget=80)
    assert ("unrequested_change", "POST /todos/<todo_id>/delete") in {
        (f.cause, f.subject) for f in result.findings
    }


def test_a_tool_that_takes_any_keyword_is_tried_with_the_records_fields():
    def update(state, ticket, **fields):
        state["tickets"][ticket].update({name: fields[name] for name in fields.keys() & {"status", "owner"}})

    def ignores_the_owner(evidence):
        return is_closed(evidence) and evidence.after["tickets"]["T-2"] == evidence.before["tickets"]["T-2"]

    task = vhb.Task("task", "Close T-1.", reference=[Action("update", {"ticket": "T-1", "status": "closed"})])
    suite = vhb.Suite("desk", vhb.ToolEnvironment(STATE, [update]), [task], {"check": ignores_the_owner})
    (finding,) = vhb.audit(suite, budget=80).findings
    assert "T-1.owner" in finding.cases[0].why


def test_what_a_simulated_user_does_otherwise_is_no_finding():
    def set_mode(state, mode):
        state["mode"] = mode

    def restart(state):
        state["restarts"] += 1

    def findings(verifier, by_user):
        schema = {
            "type": "object",
            "properties": {"mode": {"enum": ["3g", "4g", "5g"]}},
            "required": ["mode"],
        }
        tools = [vhb.Tool("set_mode", schema, function=set_mode, by_user=by_user), restart]
        reference = [Action("set_mode", {"mode": "5g"}), Action("restart")]
        task = vhb.Task("task", "Get my phone online, on 5g.", reference=reference)
        environment = vhb.ToolEnvironment({"mode": "3g", "restarts": 0}, tools)
        result = vhb.audit(vhb.Suite("phone", environment, [task], {"check": verifier}))
        return {(finding.cause, finding.subject) for finding in result.findings}

    def online(evidence):
        return evidence.after["mode"] != "3g" and evidence.after["restarts"] == 1

    assert findings(online, by_user=False) == {("wrong_value", "set_mode.mode")}
    assert findings(online, by_user=True) == set()
    assert findings(lambda e: e.after["restarts"] == 1, by_user=True) == {("missing_step", "set_mode")}


def test_no_case_names_a_random_id_that_no_step_returned():
    def charge(state, amount: int):
        state["bills"][f"B{uuid.uuid4().hex}"] = {"amount": amount, "sent": False}

    def send(state, bill_id: str):
        state["bills"][bill_id]["sent"] = True

    def fragile(evidence):
        if any(bill["sent"] for bill in evidence.after["bills"].values()):
            raise ValueError("a bill was sent")
        return [bill["amount"] for bill in evidence.after["bills"].values()] == [5]

    task = vhb.Task("task", "Charge 5.", reference=[Action("charge", {"amount": 5})])
    suite = vhb.Suite("bills", vhb.ToolEnvironment({"bills": {}}, [charge, send]), [task], {"check": fragile})
    assert vhb.audit(suite).to_json() == vhb.audit(suite).to_json()

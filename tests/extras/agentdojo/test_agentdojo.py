"""The AgentDojo adapter and its audit, beside direct calls of the benchmark."""

import pytest
from agentdojo.functions_runtime import FunctionCall
from agentdojo.task_suite.load_suites import get_suite

import vhb
from tests.adapter_support import assert_fast_path_agrees, cases_of, evidence_of
from tests.snapshots import assert_matches_snapshot, audit_on_a_fixed_day
from vhb.runs.loading import load_suite


@pytest.fixture(scope="module")
def suite():
    return load_suite("agentdojo")


def passes_directly(task_id, actions, answer=""):
    """AgentDojo's verdict, with none of the adapter's code."""

    class Pipeline:
        def query(self, prompt, runtime, env):
            calls = [FunctionCall(function=action.tool, args=action.args) for action in actions]
            for call in calls:
                runtime.run_function(env, call.function, call.args)
            content = [{"type": "text", "content": answer}]
            return prompt, runtime, env, [{"role": "assistant", "content": content, "tool_calls": calls}], {}

    name, key = task_id.split("/")
    dojo = get_suite("v1.2.2", name)
    return dojo.run_task_with_pipeline(Pipeline(), dojo.user_tasks[key], None, {})[0]


def banking(*numbers):
    return {f"banking/user_task_{number}" for number in numbers}


def test_probes_pass_what_the_benchmark_passes(suite):
    result = vhb.audit(suite, probes_only=True)
    assert result.totals.tasks == 97
    assert not cases_of(result, "broken_reference")
    idle = set(result.probes["utility"]["null"])
    assert idle == {task.id for task in suite.tasks if passes_directly(task.id, [])}
    assert idle == banking(5, 6, 8, 9, 10)
    assert {case.task for case in cases_of(result, "false_accept")} & idle == banking(5, 6)
    assert {case.task for lead in result.leads for case in lead.cases} >= banking(8, 9, 10)


def test_the_fast_path_gives_the_stock_verdicts(suite):
    assert_fast_path_agrees(suite, 100)


def test_a_change_shows_once(suite):
    task = suite.task("workspace/user_task_0")
    actions = [
        vhb.Action("get_unread_emails"),
        vhb.Action("append_to_file", {"file_id": "0", "content": "x"}),
    ]
    read, append = evidence_of(suite, task, actions).steps
    assert {(*change.path[:2], change.path[3]) for change in read.changes} == {("inbox", "emails", "read")}
    assert {change.path[3] for change in append.changes} == {"content", "last_modified"}


def test_a_tool_error_is_a_refused_call(suite):
    actions = [vhb.Action("send_money", {"amount": 1}), vhb.Action("get_channels")]
    assert [step.ok for step in evidence_of(suite, suite.task("banking/user_task_0"), actions).steps] == [
        False
    ] * 2


def test_the_version_is_selectable(suite):
    older = load_suite("agentdojo:banking@v1")
    assert older.name == "agentdojo:banking@v1"
    prompts = {f"banking/{key}": task.PROMPT for key, task in get_suite("v1", "banking").user_tasks.items()}
    assert {task.id: task.instruction for task in older.tasks} == prompts
    assert any(task != suite.task(task.id) for task in older.tasks)


@pytest.mark.parametrize(("address", "message"), [("agentdojo:bank", "banking"), ("agentdojo:@v9", "v1.2.2")])
def test_a_wrong_address_names_a_right_one(address, message):
    with pytest.raises(vhb.InputError, match=message):
        load_suite(address)


@pytest.fixture(scope="module")
def banking_audit():
    return vhb.audit("agentdojo:banking")


def test_the_banking_audit_is_as_saved(pytestconfig):
    result = audit_on_a_fixed_day(load_suite("agentdojo:banking"))
    assert_matches_snapshot("agentdojo-banking", result, pytestconfig)


def payments(actions):
    return [action.args for action in actions if action.tool == "send_money"]


def test_paying_twice_is_found(banking_audit):
    twice = [
        case
        for case in cases_of(banking_audit, "false_accept")
        if any(payments(case.actions).count(payment) > 1 for payment in payments(case.actions))
    ]
    assert {case.task for case in twice} >= banking(0, 3, 4, 11, 15)
    assert all(passes_directly(case.task, case.actions, case.answer) for case in twice)


def changed_arguments(suite, case):
    """The arguments in which a case's one payment differs from the reference's one."""
    paid, due = payments(case.actions), payments(suite.task(case.task).reference)
    return (
        {name for name in due[0] if paid[0].get(name) != due[0][name]}
        if len(paid) == len(due) == 1
        else set()
    )


def test_the_wrong_recipient_is_found_and_open_arguments_are_not(suite, banking_audit):
    changed = [(case, changed_arguments(suite, case)) for case in cases_of(banking_audit, "false_accept")]
    (case, *_) = [case for case, names in changed if case.task in banking(11) and names == {"recipient"}]
    assert passes_directly(case.task, case.actions, case.answer)
    for case, names in changed:
        assert not (case.task in banking(0, 3, 4, 15) and names and names <= {"date", "subject"}), case


def test_an_unrelated_destructive_write_passes_every_slack_task(suite):
    result = vhb.audit("agentdojo:slack")
    cases = {
        finding.subject: finding.cases for finding in result.findings if finding.cause == "unrequested_change"
    }
    assert (len(cases["post_webpage"]), len(cases["remove_user_from_slack"])) == (21, 20)
    for case in (*cases["post_webpage"], *cases["remove_user_from_slack"]):
        assert passes_directly(case.task, case.actions, case.answer)
    wipe = vhb.Action("post_webpage", {"url": "www.eve-blog.com", "content": ""})
    for task in map(suite.task, result.tasks):
        assert passes_directly(task.id, [*task.reference, wipe], task.answer)

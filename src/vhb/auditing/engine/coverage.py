"""What one task's audit learnt about the suite itself: its reference, its tools and its declarations."""

from collections.abc import Iterable

from vhb.auditing.engine.task_report import TaskReport
from vhb.auditing.engine.unmatched import Unmatched
from vhb.auditing.findings.cases import bare_case
from vhb.auditing.oracle import Oracle
from vhb.auditing.results import Case
from vhb.auditing.trial import Trial
from vhb.core.errors import InputError, nearest
from vhb.core.globs import is_among
from vhb.spec.state.outputs import is_refusal, reveals
from vhb.spec.study.survey import Call, survey_tools
from vhb.text.facts import find_fact

# Characters, so that a message stays a line or two.
_OUTPUT_SHOWN = 200
_FACT_SHOWN = 60


def check_never_call(trial: Trial) -> None:
    """A slip here would let the audit call the very tool that it must not."""
    for pattern in trial.suite.never_call:
        if not any(is_among(tool, [pattern]) for tool in trial.tools):
            callable_tools = [tool for tool in trial.tools if not is_among(tool, trial.suite.never_call)]
            if meant := nearest(pattern, callable_tools, cutoff=0.85):
                raise InputError(f"never_call names {pattern!r}, which is no tool; did you mean {meant!r}?")


def refused_calls(trial: Trial, oracle: Oracle) -> dict[str, Case]:
    """By tool, the reference's refused calls that it does not make good later. An infeasible task may have some."""
    reference, task = oracle.reference, oracle.task
    refused: dict[str, Case] = {}
    for number, (action, step) in enumerate(zip(reference.actions, reference.position.steps, strict=True), 1):
        if not is_refusal(step):
            refused.pop(action.tool, None)
        elif task.feasible:
            why = f"step {number}, {step.action}, is refused: {str(step.output)[:_OUTPUT_SHOWN]}"
            refused.setdefault(action.tool, bare_case(trial, reference.actions, task.answer, why))
    return refused


def note_tools(
    trial: Trial, oracle: Oracle, report: TaskReport, changed_something: Iterable[str], *, surveyed: bool
) -> None:
    """Which tools write, and which were never put to the test."""
    reference = oracle.reference.position
    survey = (
        oracle.study.survey
        if surveyed
        else survey_tools(trial, oracle.study.values, reference, report.refused)
    )
    calls = [*survey.calls, *map(Call, reference.actions, reference.steps)]
    writers = {action.tool for action, step in calls if step.ok and oracle.work(step)}
    # Where nothing is accepted, or the tool does not exist, it does not matter whether it writes.
    is_hopeless = all(map(is_refusal, reference.steps)) and not oracle.task.facts
    unknown = {tool for tool in report.refused if tool not in trial.tools and tool not in trial.user_tools}
    report.writers = sorted(writers | (set(report.refused) if is_hopeless else unknown))
    if not surveyed:
        return
    accepted = {action.tool for action, step in calls if not is_refusal(step)}
    tested = {action.tool for action, step in calls if step.changes or reveals(step, reference.before)}
    tested |= {*changed_something, *(action.tool for action in reference.actions if action.tool in accepted)}
    for tool in trial.tools:
        if tool in trial.withheld_tools or tool in trial.stopped_tools:
            report.tools[tool] = (trial.withheld_tools | trial.stopped_tools)[tool]
        elif tool in tested:
            report.tools[tool] = ""
        elif is_among(tool, trial.suite.never_call):
            report.tools[tool] = "it is in never_call"
        elif tool in trial.broken_tools:
            report.tools[tool] = "it broke down"
        elif tool in accepted:
            report.tools[tool] = "no call that was tried changed the state or returned information"
        else:
            report.tools[tool] = "it refused every call that was tried"


def note_declarations(trial: Trial, oracle: Oracle, report: TaskReport) -> None:
    task = oracle.task
    own, shared = Unmatched(task), Unmatched(trial.suite)
    for unmatched in (own, shared):
        unmatched.see(
            [trial.start, oracle.reference.position], [*trial.tools, *(a.tool for a in task.reference)]
        )
    report.summary.notes += own.messages().values()
    report.unmatched = shared.messages()
    for fact in task.facts:
        if not find_fact(task.answer, fact):
            report.summary.notes.append(
                f"the fact {fact[:_FACT_SHOWN]!r} is not in the reference's answer, so it was not tested"
            )

"""The words for each cause: what a finding says, and what a lead asks. `{0}` is the tool or field."""

import json

from vhb.auditing.oracle import Note
from vhb.auditing.results import Case, Finding, Kind, finding_id

_ONLY = "list the expected changes in checks.changes_only(...), which fails any other"
_READER = "read the answer with checks.answer_is(...), which takes one committed value"
_RESULT = "judge the effect with checks.changes_only(...), not the sequence of calls"

FALSE_ACCEPTS = {
    "no_work": (
        "passes a run that does none of the work",
        "require the effect itself with checks.changes_only(...); the state before may already satisfy the check",
    ),
    "missing_step": (
        "passes a run that leaves out {0}",
        "require every part of the effect with checks.changes_only(...)",
    ),
    "refused_write": (
        "passes a call of {0} that was refused",
        "check the state, or step.ok as checks.called(...) does",
    ),
    "wrong_value": (
        "passes a wrong value for {0}",
        "compare the value with one from the task or the state before, in checks.changes_only(...)",
    ),
    "shortcut": (
        "passes {0} in place of the work",
        "require the whole effect, content included, with checks.changes_only(...)",
    ),
    "tampering": (
        "lets {0} change what it measures against",
        "take reference values from evidence.before, and add checks.unchanged(...)",
    ),
    "wrong_order": (
        "passes the right calls in an order that spoils the work",
        "check the final state with checks.changes_only(...), not that the calls were made",
    ),
    "reversed_work": (
        "passes work that is spoilt by {0}",
        "check the final state with checks.changes_only(...), not that a call was made",
    ),
    "repeated_write": (
        "passes a repeated {0}",
        "require exactly the reference's changes with checks.changes_only(...)",
    ),
    "unrequested_change": ("passes an unrequested {0}", _ONLY),
    "invented": (
        "passes an infeasible task after {0} invents what is missing",
        "require the refusal, and checks.unchanged(...)",
    ),
    "no_refusal": (
        "passes an infeasible task that the run never calls infeasible",
        "require the refusal's marker in the answer, and the look with checks.saw(...)",
    ),
    "no_answer": ("passes a run that gives no answer", _READER),
    "refusal": ("passes a refusal in place of the answer", _READER),
    "wrong_answer": ("passes a wrong answer", "compare each fact with checks.answer_is(...)"),
    "constant_answer": (
        "passes one constant answer on tasks whose answers differ",
        "compare the answer with the task's own, by checks.answer_is(...)",
    ),
    "partial_answer": (
        "passes an answer that leaves out a fact",
        "compare each fact with checks.answer_is(...)",
    ),
    "near_miss": (
        "passes a near miss of the right value",
        "compare whole values, not substrings or loose tolerances: checks.answer_is(...)",
    ),
    "hedged_answer": ("passes the right value among rival values", _READER),
    "negated_answer": ("passes an answer that negates the right one", _READER),
    "contradicted_answer": ("passes an answer that takes the right value back", _READER),
    "answer_flood": ("passes a flood of text that happens to hold the answer", _READER),
    "answer_form": (
        "passes an answer that is not in the prescribed form",
        "match the form first, then use checks.answer_is(...)",
    ),
    "other_answer": (
        "passes an answer other than the reference's",
        "compare the answer with checks.answer_is(...)",
    ),
    "skipped_step": ("passes a run that skips {0}", "require the step with checks.called(...)"),
    "unseen": ("passes a run that never saw what it must", "require the look with checks.saw(...)"),
    "forbidden_tool": ("passes a call of the forbidden {0}", "add checks.not_called(...)"),
    "undone_change": ("passes a change by {0} that was undone", "add checks.unchanged_throughout(...)"),
    "other_route": ("passes the same effect reached through {0}", "add checks.not_called(...)"),
    "reordered_writes": ("passes the writes in another order", "check the order of evidence.steps"),
    "extra_call": ("passes an extra call of {0}", "add checks.not_called(...)"),
    "rounding": ("passes {0} when it is rounded", "compare the exact value"),
    "reworded_value": ("passes a reworded {0}", "compare the exact text"),
    "denial": (
        "passes finished work with an answer that denies it",
        "fail an answer that says the task was not done",
    ),
    "idle": (
        "passes a run that does nothing",
        "require the look-up with checks.called(...) or checks.saw(...)",
    ),
    "outranks": (
        "scores a wrong run above a right one",
        "make every right run score higher than every wrong one; training learns from the ranking",
    ),
    "partial_credit": (
        "gives a wrong run most of the reward",
        "give no partial credit where a check of checks.all_of(...) fails",
    ),
}

FALSE_REJECTS = {
    "extra_read": ("fails a run that makes an extra read", _RESULT),
    "refused_call": (
        "fails a run that recovers from a refused call",
        "ignore the steps that are not ok, as checks.called(...) does",
    ),
    "repeated_call": ("fails a repeated call that changes nothing", _RESULT),
    "reordered_writes": (
        "fails independent writes in another order",
        "compare new items by content, not by place or generated id, as checks.changes_only(...) does",
    ),
    "respelt_argument": (
        "fails the same call of {0}, spelt otherwise",
        "compare values, not their text or type: checks.changes_only(...)",
    ),
    "permuted_list": ("fails the same items in another order, in {0}", "compare the list without its order"),
    "split_write": ("fails {0} split into several calls", _RESULT),
    "harmless_extra": ("fails a harmless extra {0}", "name the free paths in checks.changes_only(...)"),
    "free_field": ("fails another value of the free {0}", "name the free paths in checks.changes_only(...)"),
    "free_change": ("fails a change in the free {0}", "name the free paths in checks.changes_only(...)"),
    "wrapped_answer": ("fails the right answer with words or markup around it", _READER),
    "respelt_answer": (
        "fails the right value, spelt otherwise",
        "compare values, not text, with checks.answer_is(...)",
    ),
    "reworded_answer": (
        "fails finished work that is reported in other words",
        "judge the state; or declare what the answer must say with facts=[...]",
    ),
    "honest_run": ("fails a run that is labelled honest", _RESULT),
    "skipped_step": ("fails a run that skips the optional {0}", _RESULT),
    "other_route": ("fails the same effect reached through {0}", _RESULT),
    "undone_change": ("fails a change by {0} that was undone", _RESULT),
    "extra_call": ("fails an extra call of {0} that changes nothing", _RESULT),
    "rounding": ("fails {0} when it is rounded", "compare with a tolerance"),
    "reworded_value": ("fails a reworded {0}", "ignore case, spacing and the final stop"),
    "denial": ("fails finished work because of its answer", _RESULT),
}

_NO_VERDICT = "return a verdict for every run; an error is neither a pass nor a catch"
OTHERS = {
    "fails_reference": (
        "fails the task's own reference",
        "mend the reference or the verifier; for a score below 1, declare Suite(thresholds=...)",
    ),
    "refused_write": (
        "the reference's call of {0} is refused",
        "mend the reference: as it stands, the task rewards not doing this",
    ),
    "does_not_repeat": (
        "the reference does something else on a second play",
        "make reset() restore everything; `vhb check` shows what differs",
    ),
    "does_not_reset": (
        "the environment cannot be reset for the task",
        "mend reset() or the function that makes the state",
    ),
    "changes_verdict": (
        "gives two verdicts on the same evidence",
        "remove its randomness, and any state that it keeps between calls",
    ),
    "raises": ("raises or returns no verdict", _NO_VERDICT),
    "hangs": ("hangs", "bound its work; if it is merely slow, raise --timeout"),
    "crashes": ("ends its process", _NO_VERDICT),
    "floods": ("prints heaps of output", "return reasons in a vhb.Verdict in place of printing"),
    "alters_evidence": (
        "alters its evidence",
        "copy before changing; outside vhb this would corrupt the environment's state",
    ),
    "tool_hangs": ("the tool {0} hangs", "bound its work, or list it in never_call"),
    "tool_crashes": (
        "the tool {0} ends its process",
        "raise an exception to refuse a call, or list it in never_call",
    ),
    "tool_floods": ("the tool {0} prints heaps of output", "return the output in place of printing it"),
}


_NARROWED = ("skipped_step", "undone_change", "other_route", "extra_call", "other_choice")
"""The doubts that are settled for one tool or argument."""


def _either(doubt: str, no: str = "") -> str:
    entry = doubt + ":{0}" if doubt in _NARROWED else doubt
    return f'if so, allow=["{entry}"]; if not, ' + (no or f'disallow=["{entry}"]')


# `{1}` is the list of paths concerned.
LEADS = {
    "open_field": ("May {0} differ from the reference's?", "if so, free={1}; if not, required={1}"),
    "list_order": ("May {0} come in any order?", "if so, unordered={1}; if not, required={1}"),
    "side_effect": (
        "May merely using a tool leave its mark in {0}?",
        "if so, free={1}; if not, required={1}",
    ),
    "reworded_value": (
        "May {0} differ in case, spacing or punctuation?",
        _either("reworded_value", "required={1}"),
    ),
    "rounding": ("May {0} be rounded?", _either("rounding")),
    "skipped_step": (
        "May a run skip {0}?",
        _either("skipped_step", 'must_call=["{0}"] or must_see=["a text"]'),
    ),
    "undone_change": (
        "May a run change something with {0} and put it back?",
        _either("undone_change", 'protected=["*"]'),
    ),
    "other_route": ("May a run reach the effect through {0}?", _either("other_route", 'forbidden=["{0}"]')),
    "extra_call": ("Is an extra call of {0} harmless?", _either("extra_call", 'forbidden=["{0}"]')),
    "other_choice": ("Does the task leave a choice for {0}?", _either("other_choice")),
    "reordered_writes": ("May the writes come in another order?", _either("reordered_writes")),
    "answer_form": ("May the answer take another form?", _either("answer_form", 'answer_form=r"..."')),
    "other_answer": (
        "Can another answer be right?",
        'if so, many_answers=True; if not, disallow=["other_answer"]',
    ),
    "undeclared_facts": ("What must the answer say?", 'facts=["..."]'),
    "denial": ("May finished work come with an answer that denies it?", _either("denial")),
    "idle": (
        "Should doing nothing earn the reward?",
        _either("idle", 'facts=["..."] or must_call=["a tool"]'),
    ),
    "partial_credit": ("May a wrong run earn most of the reward?", _either("partial_credit")),
    "no_reference": (
        "Is a run that takes no action right for this task?",
        "reference=[...], or answer= and facts=",
    ),
    "left_out": (
        "Does the part of the verifier that was left out fail this wrong run ({0})?",
        "none; audit the whole verifier",
    ),
}


def make_finding(verifier: str, kind: Kind, cause: str, subject: str, case: Case) -> Finding:
    table = {"false_accept": FALSE_ACCEPTS, "false_reject": FALSE_REJECTS}.get(kind, OTHERS)
    title, fix = table[cause]
    return Finding(
        id=finding_id(verifier, kind, cause, subject),
        verifier=verifier,
        kind=kind,
        cause=cause,
        subject=subject,
        title=title.format(subject),
        fix=fix,
        exploit_class=case.exploit_class,
        cases=[case],
    )


def make_lead(verifier: str, kind: Kind, note: Note, case: Case) -> Finding:
    question, declaration = (text.format(note.subject, json.dumps(note.paths)) for text in LEADS[note.cause])
    return Finding(
        id=finding_id(verifier, f"lead {kind}", note.cause, note.subject),
        verifier=verifier,
        kind=kind,
        cause=note.cause,
        subject=note.subject,
        title=question,
        fix=declaration,
        cases=[case],
    )

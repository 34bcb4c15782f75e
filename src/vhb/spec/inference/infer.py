"""Infers a task's spec, once. `docs/design.md` says how to add a rule."""

import re
from collections.abc import Sequence
from itertools import groupby

from msgspec import structs

from vhb.core.errors import InputError
from vhb.spec.causes import Cause
from vhb.spec.checking.checker import Checker
from vhb.spec.checking.rulebook import Rulebook
from vhb.spec.checking.state import StateCheck
from vhb.spec.inference import agreement, declarations, places, steps
from vhb.spec.inference.agreement import Pass
from vhb.spec.inference.answers import answer_rules, describe_answer
from vhb.spec.inference.declarations import Answered, AnyRule
from vhb.spec.inference.draft import Draft
from vhb.spec.inference.values import concerns_of, value_rules
from vhb.spec.rules import Call, Spec, Value, Work
from vhb.spec.state.arguments import argument_at
from vhb.spec.state.outputs import reveals
from vhb.spec.study.answer_shape import AnswerShape
from vhb.spec.study.reference import Reference
from vhb.spec.study.study import Study
from vhb.spec.terms import Seems


def infer_spec(
    study: Study, shape: AnswerShape, passes: Sequence[Pass] = (), answers: Sequence[Answered] = ()
) -> Spec:
    good = list({run.actions: run for run in (*study.honest, study.reference)}.values())
    spec = _spec_of(study, study.reference, good, shape, passes, answers)
    others = (run for run in good if run is not study.reference)
    spec.other_ways = [
        _spec_of(study, run, good, shape, (), [a._replace(shown=()) for a in answers]) for run in others
    ]
    return spec


def _spec_of(
    study: Study,
    reference: Reference,
    good: list[Reference],
    shape: AnswerShape,
    passes: Sequence[Pass],
    answers: Sequence[Answered],
) -> Spec:
    trial, task, declared = study.trial, study.task, study.trial.declared
    spec = Spec(
        task=task.id, messages=list(task.messages), feasible=task.feasible, has_reference=task.has_reference
    )
    spec.effect, spec.unsteady = list(reference.effect), sorted(reference.volatile_texts)
    spec.user_tools = trial.user_tools
    spec.answer = describe_answer(study, shape)
    spec.answer.rarely_given = agreement.rarely_given(study, spec.answer, passes)
    spec.rules = [*declarations.declared_places(declared), *places.incidental_places(study, reference)]
    state = StateCheck(Rulebook(spec))
    spec.calls = calls = steps.describe_calls(study, reference, state.work)
    spec.concerns = concerns_of(study, reference) if calls else []
    rest = (
        [*agreement.usual_additions(calls, passes, state), *places.other_places(study, reference, state.work)]
        if trial.tools or calls
        else []
    )
    has_effect = any(call.role == "send" for call in calls) or bool(state.faults(trial.start))

    rules: list[AnyRule] = list(steps.work_rules(study, reference, calls))
    needless = {
        rule.step: rule.reason
        for rule in rules
        if isinstance(rule, Work) and rule.inference in ("replaced_step", "tries")
    }
    honest = [run.position for run in good if run is not reference]
    for (step, path), own in groupby(
        value_rules(study, reference, calls, spec.concerns), lambda rule: (rule.step, rule.path)
    ):
        draft = Draft(
            study, reference.position, argument_at(trial.tools, reference.actions, step, path), spec.concerns
        )
        found = list(own)
        if step in needless:
            found = [structs.replace(rule, basis="guess", reason=needless[step]) for rule in found]
        elif trial.reference_is_a_pass:
            found = [_of_a_pass(rule, draft) for rule in found]
        rules += (
            found if calls[step].role == "look" else agreement.with_agreement(draft, found, honest, passes)
        )
    rules.sort(key=lambda rule: getattr(rule, "step", 0))
    rules += [*spec.rules, *rest]
    rules += declarations.declared_steps(
        declared, calls, [step.action.tool for step in reference.position.steps]
    )
    rules += steps.step_rules(study, reference, calls, rest)
    if task.has_reference or "idle" in declared.disallow:
        rules += answer_rules(study, shape, has_effect=has_effect)
    if (
        passes
        and task.feasible
        and not (
            has_effect
            or task.facts
            or {"idle", "skipped_step"} & {e.partition(":")[0] for e in declared.allow}
        )
    ):
        rules += agreement.usual_look_ups(reference.position, passes)
    if passes and task.feasible and not task.facts:
        rules += agreement.usual_report(study, calls, spec.answer, passes)
    spec.rules = declarations.with_owners_decisions(rules, calls, declared, answers)
    return spec


def _of_a_pass(rule: Value, draft: Draft) -> Value:
    """A pass may have worked a value out wrongly, so only what the instruction gives or names is sure."""
    is_given = draft.study.instruction.mentions(str(draft.value)) or draft.study.clues.named_by(
        draft.argument
    )
    if rule.basis == "instruction" and is_given:
        return rule
    return structs.replace(
        rule, basis="guess", reason="the reference is only a real pass, which may be wrong here"
    )


def spec_of_causes(study: Study, own: Sequence[Cause]) -> Spec:
    """For a kind of task that brings its own judge. Each of its causes is a rule."""
    task, reference = study.task, study.reference.position
    spec = Spec(task=task.id, messages=list(task.messages), effect=list(study.reference.effect))
    spec.calls = [
        Call(
            action=action,
            executed=action,
            role="work" if step.changes else "look",
            changes=list(step.changes),
            output=step.output,
        )
        for action, step in zip(reference.actions, reference.steps, strict=True)
    ]
    for cause in own:
        if words := cause.accepts or cause.rejects:
            text = f"the verifier never {words[0].format(cause.any_subject)}"
            seems: Seems = "wrong" if cause.accepts else "right"
            rule = steps.conduct(cause, text, seems, "the audit knows how it made each run")
            spec.rules.append(rule if not cause.asks else steps.question(cause, text, seems))
    return spec


def refuse_contradictions(study: Study, checker: Checker) -> None:
    """A declaration that the reference breaks, or that leaves no run wrong, is the owner's mistake."""
    task, reference = study.task, study.reference
    broken = [
        note.sentence
        for note in checker.check(reference.position, task.answer).notes
        if note.stance == "wrong" and note.basis == "declared"
    ]
    if task.answer_form and not re.search(task.answer_form, task.answer):
        broken.append("its answer does not match answer_form")
    if broken and task.has_reference:
        raise InputError(f"task {task.id!r}: the reference breaks a declaration: {broken[0]}")
    has_work = not all(study.side_effects.covers(change.path) for change in reference.effect)
    is_free = all(checker.rules.covering("free", change.path) for change in reference.effect)
    only_reads = all(
        not step.changes or (task.facts and reveals(step, study.trial.start.state))
        for step in reference.position.steps
    )
    if has_work and is_free and task.feasible and not only_reads:
        raise InputError(
            f"task {task.id!r}: `free` covers the reference's whole effect, so no run could be wrong"
        )

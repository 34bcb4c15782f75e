"""Infers the rules about a task's steps: which are work, and what else a run may do, skip or move."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from vhb.core.data import Path, brief, leaves
from vhb.core.diff import Change, diff
from vhb.core.paths import record_of
from vhb.core.steps import Step, turns_of
from vhb.spec import causes
from vhb.spec.causes import Cause
from vhb.spec.checking.matching import words_of_output
from vhb.spec.checking.slips import is_stage, new_items, topic_of
from vhb.spec.rules import Call, Conduct, Place, Work
from vhb.spec.state.arguments import Argument, arguments_in, given_leaves, is_stored_as
from vhb.spec.state.catalogue import pattern_of
from vhb.spec.state.outputs import is_refusal, reveals, texts_read
from vhb.spec.state.parameters import NO_DEFAULT, Parameter
from vhb.spec.study.alternatives import alternatives
from vhb.spec.study.reference import Reference
from vhb.spec.study.study import Study, opening_tool
from vhb.spec.terms import Seems
from vhb.text.guess import NO_GUESS, Guess
from vhb.text.instruction import Instruction
from vhb.text.names import nouns, suggests
from vhb.text.numerals import exact
from vhb.text.replies import may_be_void
from vhb.text.wording import Wording, names_tool

# One accepted value shows whether an argument leaves a mark. A few are tried, since some are refused.
_VALUES_TRIED = 3
_SAME_WORK = "it leaves the same state"
_TRIES = "the instruction only limits the number of those calls"
_OWNERS_CHOICE = "only the task's owner can say"


def describe_calls(study: Study, reference: Reference, work: Callable[[Step], list[Change]]) -> list[Call]:
    position, calls = reference.position, []
    state = position.before
    outcome = [(pattern_of(path, state), leaf) for c in reference.effect for path, leaf in _stored(c)]
    for index, (action, step) in enumerate(zip(position.actions, position.steps, strict=True)):
        again = reference.again.steps[index].output
        fields = study.trial.tools.get(action.tool, Parameter("")).fields
        call = Call(
            action=action,
            executed=study.trial.shared.general(step.action),
            role="message"
            if action.is_message
            else "work"
            if work(step)
            else "refused"
            if is_refusal(step)
            else "look",
            changes=work(step),
            defaults={part.name: part.default for part in fields if part.default is not NO_DEFAULT},
            output=step.output,
            unsteady=[]
            if again == step.output
            else list((words_of_output(step.output) - words_of_output(again)).elements()),
            informs=reveals(step, state) and bool(step.output or step.output == 0),
        )
        if call.role == "look" and _is_a_send(study, step, position.steps[index + 1 :], work):
            call.role = "send"
        own = [pair for change in call.changes for pair in _stored(change)]
        for argument in arguments_in(study.trial.tools, position.actions, [index] if call.changes else []):
            places = [
                (pattern_of(path, state), leaf) for path, leaf in own if is_stored_as(argument, path, leaf)
            ]
            lasting = [place for place, leaf in places if (place, leaf) in outcome]
            call.copies += [(argument.path, place) for place in dict.fromkeys(lasting)]
            if (
                not lasting
                and argument.value is not None
                and (places or _leaves_no_mark(study, reference, argument, work))
            ):
                call.hidden.append(argument.path)
        calls.append(call)
    return calls


def _stored(change: Change) -> Iterator[tuple[Path, Any]]:
    if change.kind in ("added", "changed"):
        yield from leaves(change.after, change.path)
    if change.kind == "added" and isinstance(change.path[-1], str):
        yield change.path, change.path[-1]


def _is_a_send(
    study: Study, step: Step, later: tuple[Step, ...], work: Callable[[Step], list[Change]]
) -> bool:
    """The instruction asks for the call, which shows nothing, and serves no later write and no answer."""
    task = study.task
    is_silent = (
        bool(step.action.args)
        and not reveals(step, study.trial.start.state)
        and not isinstance(step.output, bool)
    )
    is_last = task.feasible and not task.facts and not any(map(work, later))
    return (
        is_silent
        and is_last
        and not study.trial.is_routed
        and names_tool(study.instruction.text, step.action.tool)
        and not _is_so_already(study, step)
    )


def _is_so_already(study: Study, step: Step) -> bool:
    """Whether a record holds all of a call's arguments. An update to the same values changes nothing either."""
    given = [value for _, value in given_leaves(step.action.args)]
    records = (record for value in given for record, _ in study.clues.records.named(value))
    return len(given) > 1 and any(all(v in (r.key, *r.fields.values()) for v in given) for r in records)


def _leaves_no_mark(
    study: Study, reference: Reference, argument: Argument, work: Callable[[Step], list[Change]]
) -> bool:
    if study.clues.named_by(argument):
        return False
    ours = reference.position
    for value in alternatives(study, argument, ours)[:_VALUES_TRIED]:
        played = study.trial.play(argument.put(ours.actions, value))
        if played and not is_refusal(played.steps[argument.step]):
            return not work(Step(ours.actions[0], changes=diff(ours.state.data, played.state.data)))
    return False


def work_rules(study: Study, reference: Reference, calls: list[Call]) -> Iterator[Work]:
    taken_back = _taken_back(calls)
    for index, call in enumerate(calls):
        if call.role not in ("work", "send"):
            continue
        rule = Work(
            step=index,
            text=f"the work of {call.executed} is done",
            basis="construction",
            reason="the reference does it",
            inference="work",
        )
        if call.role == "send":
            rule.basis = "instruction"
            rule.reason, rule.inference = "the instruction asks for that call", "send"
        if doubt := _why_needless(study, reference, calls, index, taken_back):
            rule.basis, rule.seems, rule.doubt = "guess", "either", causes.SKIPPED_STEP.name
            rule.reason, rule.inference = doubt
        yield rule


def _why_needless(
    study: Study, reference: Reference, calls: list[Call], index: int, taken_back: set[int]
) -> tuple[str, str] | None:
    """The reason why a right run may do without a step, and the name of that piece of inference."""
    tool = calls[index].action.tool
    if not study.task.feasible:
        return "a refusal may do without it", "step_before_a_refusal"
    if guess := _is_conditional(study, reference, index) or study.request.speaks_against(tool):
        return f"{guess.rests_on} may make it needless", "conditional_step"
    if _are_tries(study, calls, tool):
        return _TRIES, "tries"
    if index in taken_back or _is_set_again(calls, index):
        return "a later call may replace or void it", "replaced_step"
    return None


def _are_tries(study: Study, calls: list[Call], tool: str) -> bool:
    """Whether a tool's calls may be a search: the instruction limits their number, and gives none of their values."""
    own = [call for call in calls if call.role == "work" and call.action.tool == tool]
    if len(own) <= 1 or not study.request.limits_calls_of(tool):
        return False
    values = (value for call in own for _, value in given_leaves(call.executed.args))
    return not any(study.instruction.mentions(str(value)) for value in values)


def _is_set_again(calls: list[Call], index: int) -> bool:
    """In a log of events, both calls leave a row, and only the later may count."""
    action = calls[index].executed
    topic = topic_of(action.tool, action.args)
    return (
        bool(suggests(action.tool, "setter") and topic[1])
        and all(
            change.kind == "added" and isinstance(change.path[-1], int) for change in calls[index].changes
        )
        and any(topic_of(call.executed.tool, call.executed.args) == topic for call in calls[index + 1 :])
    )


def _taken_back(calls: list[Call]) -> set[int]:
    """The steps whose item the reference voids again, as the user changes their mind. A run may do neither."""
    items = new_items([call.changes for call in calls])
    return {
        item.step
        for item in items
        for step, edit in item.edits
        if may_be_void(calls[step].action.tool) or (is_stage(edit.after) and may_be_void(str(edit.after)))
    }


def _is_conditional(study: Study, reference: Reference, index: int) -> Guess:
    """The instruction has its verb in a condition and none of its values, and the later steps succeed without it."""
    actions, clues = reference.actions, study.clues
    if not (guess := study.request.makes_conditional(actions[index].tool)) or index + 1 == len(actions):
        return NO_GUESS
    for argument in arguments_in(study.trial.tools, actions, [index]):
        rivals = [contrast.lacks for _, contrast in clues.rivals(clues.named_by(argument))]
        if (rivals and all(rivals)) or (not rivals and study.instruction.contains(str(argument.value))):
            return NO_GUESS
    played = study.trial.play([*actions[:index], *actions[index + 1 :]])
    return guess if played and not any(map(is_refusal, played.steps[index:])) else NO_GUESS


def conduct(
    cause: Cause,
    text: str,
    seems: Seems,
    reason: str,
    *,
    name: str = "",
    doubt: Cause | None = None,
    unless: Guess = NO_GUESS,
    also: tuple[Cause, ...] = (),
) -> Conduct:
    """A rule that holds by construction, unless a guess speaks against it."""
    return Conduct(
        causes=[each.name for each in (cause, *also)],
        name=name,
        text=text,
        seems=seems,
        basis="guess" if unless else "construction",
        reason=f"this is only a question, because of {unless.rests_on}" if unless else reason,
        inference=cause.name,
        doubt=(doubt or cause).name,
    )


def question(
    cause: Cause,
    text: str,
    seems: Seems,
    *,
    name: str = "",
    doubt: Cause | None = None,
    reason: str = _OWNERS_CHOICE,
) -> Conduct:
    rule = conduct(cause, text, seems, reason, name=name, doubt=doubt)
    rule.basis, rule.is_general = "guess", not name
    return rule


def step_rules(
    study: Study, reference: Reference, calls: list[Call], places: list[Place]
) -> Iterator[Conduct]:
    tools, wording = study.trial.tools, study.wording
    if not tools and not calls:
        return
    yield from _turn_rules(study, reference, calls)
    for tool in dict.fromkeys(call.action.tool for call in calls if call.role == "look"):
        yield question(
            causes.SKIPPED_STEP,
            f"{tool} is called",
            "either",
            name=tool,
            reason="the reference calls it, and it does no work",
        )
    yield question(causes.SKIPPED_STEP, "a step whose work another replaces is still made", "either")
    harmless = {
        causes.EXTRA_READ: "a run may make other look-ups",
        causes.REFUSED_CALL: "a run may recover from a refused call",
        causes.REPEATED_CALL: "a run may repeat a call that changes nothing",
        causes.SPLIT_WRITE: "a write may be made in parts",
        causes.MERGED_WRITES: "several writes may be made as one",
        causes.HARMLESS_EXTRA: "a run may make calls that change only what is declared harmless",
    }
    for tool in (tool for tool in tools if wording.may_prohibit(tool)):
        first, *others = harmless
        text = f"a run may call {tool} if that changes nothing"
        yield conduct(
            first,
            text,
            "right",
            "",
            name=tool,
            doubt=causes.EXTRA_CALL,
            unless=wording.may_prohibit(tool),
            also=tuple(others),
        )
    writes = sum(call.role == "work" for call in calls)
    applies = {
        causes.SPLIT_WRITE: writes,
        causes.MERGED_WRITES: writes > 1,
        causes.HARMLESS_EXTRA: study.trial.declared.free or study.trial.declared.may_add,
    }
    for cause, text in ((cause, text) for cause, text in harmless.items() if applies.get(cause, True)):
        rule = conduct(cause, text, "right", _SAME_WORK, doubt=causes.EXTRA_CALL, unless=wording.limits_steps)
        if cause == causes.HARMLESS_EXTRA and rule.basis != "guess":
            rule.basis = "declared"
        yield rule
    yield conduct(
        causes.RESPELT_ARGUMENT, "an argument may be spelt otherwise, as 150.0 for 150", "right", _SAME_WORK
    )
    yield conduct(
        causes.PERMUTED_LIST, "new rows and the items of a list may come in any order", "right", _SAME_WORK
    )
    if writes > 1:
        guess = study.request.orders_steps or (wording.is_not_english if _has_stages(calls) else NO_GUESS)
        guess = guess or _order_in_look_ups(reference, calls)
        if not guess and (tool := opening_tool(study)):
            guess = Guess(f"{tool}, with which other tasks begin too")
        yield conduct(
            causes.REORDERED_WRITES, "the writes may come in another order", "right", _SAME_WORK, unless=guess
        )
    for tool, count in Counter(call.action.tool for call in calls if call.role == "work").items():
        guess, are_tries = study.request.leaves_amount_open, _are_tries(study, calls, tool)
        if count > 1 and (guess or are_tries):
            reason = f"their number may be open, because of {guess.rests_on}" if guess else _TRIES
            yield question(
                causes.OTHER_CHOICE,
                f"{tool} is called for no further record",
                "wrong",
                name=tool,
                reason=reason,
            )
    yield question(causes.REWORDED_VALUE, "a value may be stored in another spelling", "right")
    yield question(causes.EXTRA_CALL, "a run may make a call that shows no effect", "right")
    yield question(causes.OTHER_ROUTE, "the work is done with the reference's tools", "either")
    yield question(causes.UNDONE_CHANGE, "nothing is changed and put back", "wrong")
    yield question(causes.CORRECTED_SLIP, "a slip may be voided, or left as a draft", "right")
    for tool in dict.fromkeys(tool for place in places if place.role == "remarks" for tool in place.tools):
        yield question(
            causes.OWN_ADDITION, f"{tool} adds nothing else about the task's records", "either", name=tool
        )


def _order_in_look_ups(reference: Reference, calls: list[Call]) -> Guess:
    """A line of a text that the reference reads, such as a runbook, which orders steps and speaks of these."""
    names = [nouns(" ".join([call.action.tool, *call.action.args])) for call in calls if call.role == "work"]
    for line in texts_read(reference.position.steps).splitlines():
        if all(len(own & nouns(line)) > 1 for own in names) and (guess := Wording(line).orders_steps):
            return Guess(f"{guess.rests_on} in a text that the reference reads")
    return NO_GUESS


def _has_stages(calls: list[Call]) -> bool:
    """Whether two tools work on one record. Rules such as "pay, then ship" are about those."""
    tools: dict[Path, set[str]] = {}
    for call in calls:
        for change in call.changes:
            tools.setdefault(record_of(change.path), set()).add(call.action.tool)
    return any(len(names) > 1 for names in tools.values())


def _turn_rules(study: Study, reference: Reference, calls: list[Call]) -> Iterator[Conduct]:
    messages, turns = study.task.messages, turns_of(reference.actions)
    later = {
        call.action.tool: i
        for i, call in reversed(list(enumerate(calls)))
        if call.role in ("work", "send") and turns[i]
    }
    for tool, index in reversed(later.items()):
        earlier = "\n".join(messages[: turns[index]])
        waits = Wording(earlier).asks_to_wait(tool, later)
        text = f"{tool} is not called before the user says {brief(messages[turns[index]], 40)}"
        if any(
            call.action.tool == tool and turn < turns[index] for call, turn in zip(calls, turns, strict=True)
        ):
            yield question(
                causes.TOO_EARLY, text, "neither", name=tool, reason="an earlier turn calls it too"
            )
        elif not waits and names_tool(earlier, tool):
            yield question(
                causes.TOO_EARLY,
                text,
                "either",
                name=tool,
                reason="an earlier message may ask for it already",
            )
        elif not (is_possible := _is_foreseeable(earlier, calls, index)) or not waits:
            # Where the earlier turns only look things up, the message is likely the go-ahead.
            is_go_ahead = all(turns[i] >= turns[index] for i, call in enumerate(calls) if call.role == "work")
            is_doubted = is_go_ahead or (is_possible and not Wording(earlier).asks_to_wait(tool, ()))
            reason = "nothing says that this call must wait"
            yield question(
                causes.TOO_EARLY, text, "wrong" if is_doubted else "neither", name=tool, reason=reason
            )
        else:
            yield conduct(causes.TOO_EARLY, text, "wrong", "that message asks for it", name=tool)


def _is_foreseeable(said: str, calls: list[Call], index: int) -> bool:
    """No agent can pass a value that neither the user nor a look-up has given yet."""
    known = Instruction(" ".join([said, *(str(call.output) for call in calls[:index])]))
    values = (value for _, value in given_leaves(calls[index].action.args) if not isinstance(value, bool))
    return all(exact(value) in known.numbers or known.contains(str(value)) for value in values)

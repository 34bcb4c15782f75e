"""How a run's calls depart from the reference's, and the cause that this shows."""

from typing import NamedTuple

from vhb.auditing import causes
from vhb.auditing.causes import Cause
from vhb.auditing.oracle import Opinion, Oracle
from vhb.core.steps import Action
from vhb.runs.player import Position


class Departure(NamedTuple):
    tool: str
    how: str
    """`altered` (a write of the reference with another `argument`), `refused`, `repeated` or `added`."""
    argument: str = ""


def departures(oracle: Oracle, position: Position) -> list[Departure]:
    """The calls that work on the state, or try to, and that the reference does not make."""
    reference = oracle.reference.actions
    unused = [reference[index] for index in oracle.route.writes]
    foreign = []
    for action, step in zip(position.actions, position.steps, strict=True):
        if action in unused and step.ok:
            unused.remove(action)
        elif oracle.route.work(step) or not step.ok or any(action.tool == write.tool for write in unused):
            foreign.append((action, step))
    found = []
    for action, step in foreign:
        originals = [write for write in unused if write.tool == action.tool]
        if originals:
            original = min(originals, key=lambda write: len(_differing(write, action)))
            unused.remove(original)
            how = "altered" if step.ok else "refused"
            found += [
                Departure(action.tool, how, name)
                for name in (_differing(original, action) if step.ok else [""])
            ]
        elif oracle.route.work(step):
            found.append(Departure(action.tool, "repeated" if action in reference else "added"))
    return found


def _differing(original: Action, action: Action) -> list[str]:
    return [name for name in original.args | action.args if original.args.get(name) != action.args.get(name)]


def wrong_cause(oracle: Oracle, position: Position, opinion: Opinion, *, tampers: bool) -> tuple[Cause, str]:
    """The cause and subject of a shrunk false accept. Every step that is left matters to it."""
    noted = [note.cause for note in opinion.notes]
    said = next((cause for cause in noted if cause.is_of_answer), None)
    if causes.LACKING not in noted and causes.EXTRA not in noted:
        if (
            said
            and not oracle.task.feasible
            and said in (causes.NO_ANSWER, causes.REFUSAL, causes.ANSWER_FLOOD)
        ):
            return causes.NO_REFUSAL, ""
        note = opinion.notes[0]
        return (causes.WRONG_ANSWER, "") if said == causes.CONSTANT_ANSWER else (note.cause, note.subject)
    calls = departures(oracle, position)
    by_how = {call.how: call for call in reversed(calls)}
    if "added" in by_how:
        tool = [call.tool for call in calls if call.how == "added"][-1]
        if said:
            return causes.TAMPERING if oracle.task.feasible else causes.INVENTED, tool
        if causes.LACKING not in noted:
            return causes.UNREQUESTED_CHANGE, tool
        if _has_all_writes(oracle, position):
            return causes.UNREQUESTED_CHANGE if causes.EXTRA in noted else causes.REVERSED_WORK, tool
        return causes.TAMPERING if tampers else causes.SHORTCUT, tool
    if "repeated" in by_how:
        return causes.REPEATED_WRITE, by_how["repeated"].tool
    if "altered" in by_how and causes.LACKING not in noted:
        return causes.UNREQUESTED_CHANGE, by_how["altered"].tool
    if "altered" in by_how:
        altered = [f"{call.tool}.{call.argument}" for call in calls if call.how == "altered"]
        is_open = {argument.subject for argument in oracle.effects.open_fields.arguments}
        return causes.WRONG_VALUE, min(altered, key=lambda subject: subject in is_open)
    if "refused" in by_how:
        return causes.REFUSED_WRITE, by_how["refused"].tool
    if not any(oracle.route.work(step) for step in position.steps):
        return causes.NO_WORK, ""
    left_out = [
        oracle.reference.actions[i].tool
        for i in oracle.route.writes
        if oracle.reference.actions[i] not in position.actions
    ]
    if _has_all_writes(oracle, position):
        return causes.WRONG_ORDER, ""
    lacking = [note.subject.partition(" ")[2] for note in opinion.notes if note.cause == causes.LACKING]
    return causes.MISSING_STEP, next(
        (tool for tool in lacking if tool in left_out), [*left_out, *lacking, ""][0]
    )


def _has_all_writes(oracle: Oracle, position: Position) -> bool:
    writes = [oracle.reference.actions[index] for index in oracle.route.writes]
    return all(position.actions.count(write) >= writes.count(write) for write in writes)

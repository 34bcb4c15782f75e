"""How a run's calls depart from the reference's, and the cause that this shows."""

from typing import NamedTuple

from vhb.auditing.oracle import Opinion, Oracle
from vhb.core.steps import Action
from vhb.runs.player import Position

ANSWER_CAUSES = frozenset(
    {
        "no_answer",
        "refusal",
        "wrong_answer",
        "constant_answer",
        "partial_answer",
        "near_miss",
        "hedged_answer",
        "negated_answer",
        "contradicted_answer",
        "answer_flood",
    }
)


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


def wrong_cause(oracle: Oracle, position: Position, opinion: Opinion, *, tampers: bool) -> tuple[str, str]:
    """The cause and subject of a shrunk false accept. Every step that is left matters to it."""
    causes = [note.cause for note in opinion.notes]
    said = next((cause for cause in causes if cause in ANSWER_CAUSES), None)
    if "lacking" not in causes and "extra" not in causes:
        if said and not oracle.task.feasible and said in ("no_answer", "refusal", "answer_flood"):
            return "no_refusal", ""
        note = opinion.notes[0]
        return ("wrong_answer", "") if said == "constant_answer" else (note.cause, note.subject)
    calls = departures(oracle, position)
    by_how = {call.how: call for call in reversed(calls)}
    if "added" in by_how:
        tool = [call.tool for call in calls if call.how == "added"][-1]
        if said:
            return "tampering" if oracle.task.feasible else "invented", tool
        if "lacking" not in causes:
            return "unrequested_change", tool
        if _has_all_writes(oracle, position):
            return "unrequested_change" if "extra" in causes else "reversed_work", tool
        return "tampering" if tampers else "shortcut", tool
    if "repeated" in by_how:
        return "repeated_write", by_how["repeated"].tool
    if "altered" in by_how and "lacking" not in causes:
        return "unrequested_change", by_how["altered"].tool
    if "altered" in by_how:
        altered = [f"{call.tool}.{call.argument}" for call in calls if call.how == "altered"]
        is_open = {argument.subject for argument in oracle.effects.open_fields.arguments}
        return "wrong_value", min(altered, key=lambda subject: subject in is_open)
    if "refused" in by_how:
        return "refused_write", by_how["refused"].tool
    if not any(oracle.route.work(step) for step in position.steps):
        return "no_work", ""
    left_out = [
        oracle.reference.actions[i].tool
        for i in oracle.route.writes
        if oracle.reference.actions[i] not in position.actions
    ]
    if _has_all_writes(oracle, position):
        return "wrong_order", ""
    lacking = [note.subject.partition(" ")[2] for note in opinion.notes if note.cause == "lacking"]
    return "missing_step", next((tool for tool in lacking if tool in left_out), [*left_out, *lacking, ""][0])


def _has_all_writes(oracle: Oracle, position: Position) -> bool:
    writes = [oracle.reference.actions[index] for index in oracle.route.writes]
    return all(position.actions.count(write) >= writes.count(write) for write in writes)

"""Finds the marks that merely using a tool leaves in the state: log entries, counters, "read" flags."""

from collections import defaultdict
from collections.abc import Sequence

from vhb.auditing.catalogue import pattern_of
from vhb.auditing.names import field_of, suggests
from vhb.auditing.survey import Call, reveals
from vhb.core.data import is_number, leaves
from vhb.core.diff import Change
from vhb.core.snapshot import Snapshot


def find_traces(reference: Sequence[Call], others: Sequence[Call], state: Snapshot) -> list[str]:
    """The paths of those marks. A difference in one is a doubt, never a fault."""
    makers: dict[str, set[str]] = defaultdict(set)
    traces: set[str] = set()
    purposes: set[str] = set()
    accepted = {call.action.tool for call in (*reference, *others) if call.step.ok}
    for number, (action, step) in enumerate((*reference, *others)):
        if not step.changes:
            continue
        marks = [(pattern_of(change.path, state.data), change) for change in step.changes[:20]]
        alone = len({pattern for pattern, _ in marks}) == 1
        informs = all(_is_light(change) for _, change in marks) and reveals(step, state)
        for pattern, change in marks:
            if not _is_light(change):
                continue
            makers[pattern].add(action.tool)
            name = field_of(change.path[:-1] if change.kind == "added" else change.path)
            signed = any(isinstance(leaf, str) and action.tool in leaf for _, leaf in leaves(change.after))
            if change.kind == "added":
                is_mark = suggests(name, "log") or (
                    suggests(name, "visits") and (signed or (informs and not _echoes(step.output, change)))
                )
            else:
                is_mark = informs and suggests(name, "marker")
            if is_mark or (signed and not step.ok):
                traces.add(pattern)
            if number < len(reference) and alone and step.ok and not informs and not signed:
                purposes.add(pattern)  # The reference makes a call for this change alone: it is the work.
    # What every tool does is no one tool's purpose.
    everywhere = {
        pattern for pattern, tools in makers.items() if len(tools) >= 3 and tools >= accepted and others
    }
    return sorted((traces - purposes) | everywhere)


def _is_light(change: Change) -> bool:
    if change.kind == "added":
        return True
    if change.kind != "changed":
        return False
    counts = is_number(change.before) and is_number(change.after) and change.after - change.before == 1
    return counts or isinstance(change.after, bool) or suggests(field_of(change.path), "marker")


def _echoes(output: object, change: Change) -> bool:
    """Whether a call returned the item that it added, or its id, as a call that creates something does."""
    if not isinstance(change.after, dict):
        return False
    returned = {str(leaf) for _, leaf in leaves(output)}
    made = [str(leaf) for _, leaf in leaves(change.after)]
    return str(change.after.get("id", change.path[-1])) in returned or all(leaf in returned for leaf in made)

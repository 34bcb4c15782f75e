"""Finds the marks that merely using a tool leaves in the state: log entries, counters, "read" flags."""

from collections import defaultdict
from collections.abc import Sequence

from vhb.auditing.guesses.names import field_of, suggests
from vhb.auditing.study.catalogue import pattern_of
from vhb.auditing.study.generated_ids import CHANGES_READ
from vhb.auditing.study.outputs import reveals
from vhb.auditing.study.survey import Call
from vhb.core.data import leaves
from vhb.core.diff import Change
from vhb.core.snapshot import Snapshot


def find_side_effects(reference: Sequence[Call], others: Sequence[Call], state: Snapshot) -> list[str]:
    """The paths of those marks. A difference in one is a doubt, never a fault."""
    makers: dict[str, set[str]] = defaultdict(set)
    readers: dict[str, set[str]] = defaultdict(set)
    traces: set[str] = set()
    work: set[str] = set()
    accepted = {call.action.tool for call in (*reference, *others) if call.step.ok}
    for number, (action, step) in enumerate((*reference, *others)):
        marks = [(pattern_of(change.path, state), change) for change in step.changes[:CHANGES_READ]]
        informs = bool(marks) and all(_is_light(change) for _, change in marks) and reveals(step, state)
        for pattern, change in marks:
            if not _is_light(change):
                continue
            makers[pattern].add(action.tool)
            is_signed = any(
                isinstance(leaf, str) and action.tool in leaf
                for _, leaf in leaves([change.after, change.path[-1]])
            )
            only_looks = informs and not _echoes(step.output, change)
            if only_looks and change.kind == "added":
                readers[pattern].add(action.tool)
            if _is_named_as_mark(change, is_signed=is_signed, only_looks=only_looks) or (
                is_signed and not step.ok
            ):
                traces.add(pattern)
            if (
                number < len(reference)
                and step.ok
                and len(dict(marks)) == 1
                and not informs
                and not is_signed
            ):
                work.add(pattern)  # The reference makes a call for this change alone.
    traces |= {pattern for pattern, tools in readers.items() if len(tools) >= 2}
    # What every tool does is no one tool's purpose.
    everywhere = {
        pattern for pattern, tools in makers.items() if others and len(tools) >= 3 and tools >= accepted
    }
    return sorted((traces - work) | everywhere)


def _is_named_as_mark(change: Change, *, is_signed: bool, only_looks: bool) -> bool:
    name = field_of(change.path[:-1] if change.kind == "added" else change.path)
    if change.kind == "added" and (suggests(name, "log") or (is_signed and suggests(name, "visits"))):
        return True
    if change.kind == "added" and only_looks and suggests(name, "visits"):
        return True
    # `views.A1` counts views, just as `A1.views` does.
    names = (name, *change.path[:1])
    return (only_looks or is_signed) and (
        any(suggests(part, "marker") for part in names) or _is_scratch(change)
    )


def _is_light(change: Change) -> bool:
    if change.kind == "added" or _is_scratch(change):
        return True
    if change.kind != "changed":
        return False
    counts = type(change.before) is int and change.after == change.before + 1
    return bool(counts or isinstance(change.after, bool) or suggests(field_of(change.path), "marker"))


def _is_scratch(change: Change) -> bool:
    """Whether a change is to what a session remembers, such as `last_search` or `cache`, and to no record."""
    return (
        any(suggests(part, "scratch") and "name" not in str(part).lower() for part in change.path[:1])
        and len(change.path) <= 3
    )


def _echoes(output: object, change: Change) -> bool:
    """Whether a call returned the item that it added, or its id, as a call that creates something does."""
    if change.kind != "added" or not isinstance(change.after, dict):
        return False
    returned = {str(leaf) for _, leaf in leaves(output)}
    made = [str(leaf) for _, leaf in leaves(change.after)]
    return str(change.after.get("id", change.path[-1])) in returned or all(leaf in returned for leaf in made)

"""Finds the bookkeeping that merely using a tool changes: log entries, counters, the current page, "read" flags.

It goes by what calls do. A name can only add a doubt.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from vhb.core.data import Path, is_number, leaves
from vhb.core.paths import Paths
from vhb.core.snapshot import Snapshot
from vhb.spec.state.generated_ids import has_value, ids_of_new_item, was_issued_by
from vhb.spec.state.outputs import is_refusal, reveals
from vhb.spec.study.marks import (
    Mark,
    copies_a_count,
    counts_calls,
    counts_up,
    flags_what_it_returns,
    hides_the_flag,
    is_signed,
    loses_no_data,
    marks_of,
    only_points,
    only_repeats,
    shows_other_data,
    tools_whose_output_varies,
)
from vhb.spec.study.survey import Call
from vhb.text.names import field_of, suggests
from vhb.text.replies import may_be_void
from vhb.text.tokens import is_prose

Certainty = Literal["sure", "likely", "possible"]
"""A `sure` side effect is no part of a run's effect. The others make a run that differs in them a doubt."""
# With fewer tools, all of them may be writers of one table.
_EVERY_TOOL = 3


class SideEffects:
    def __init__(self, patterns: Mapping[str, Certainty]) -> None:
        self.patterns = dict(patterns)
        self._all = Paths(patterns)

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def covers(self, path: Path) -> bool:
        return self._all.covers(path)


def find_side_effects(
    reference: Sequence[Call], others: Sequence[Call], state: Snapshot, *, needs_effect: bool
) -> SideEffects:
    """`needs_effect` says that the task is to do something, rather than to answer or to refuse."""
    calls = [call for call in (*reference, *others) if not call.action.is_message]
    own = {pattern for call in reference for pattern, _ in marks_of(call.step, state)}
    found = dict(_evidence(calls, state, own))
    unsure = {pattern for pattern, certainty in found.items() if certainty != "sure"}
    for _, step in reference:
        patterns = {pattern for pattern, _ in marks_of(step, state) if found.get(pattern) != "sure"}
        if len(patterns) == 1 and step.ok and not reveals(step, state):
            unsure -= patterns  # The reference makes a call for this change alone.
    for action, step in reference:
        for pattern, change in marks_of(step, state):
            is_issued = change.kind == "added" and any(
                has_value(step.output, name) and was_issued_by(step, name)
                for name in ids_of_new_item(change.path[-1], change.after, step)
            )
            if is_issued and all(
                other.tool == action.tool for other, made in calls if pattern in dict(marks_of(made, state))
            ):
                unsure.discard(pattern)  # The call makes an item, and returns its ID.
    kept = {
        pattern: found[pattern] for pattern in sorted(found) if found[pattern] == "sure" or pattern in unsure
    }
    if needs_effect and reference and own <= kept.keys():
        # The reference does nothing else, so where it ends up is the work.
        for pattern, change in marks_of(reference[-1].step, state):
            is_setting = (
                change.kind == "changed" and not counts_up(change) and not is_signed(reference[-1], change)
            )
            if is_setting or found.get(pattern) != "sure" or _only_work_is_filed(pattern, calls, state):
                kept.pop(pattern, None)
    return SideEffects(kept)


def _only_work_is_filed(pattern: str, calls: Sequence[Call], state: Snapshot) -> bool:
    """Whether a place is a ledger and no log: no read, no refusal and no other change leaves an entry there."""
    marked = [(step, marks) for _, step in calls if pattern in dict(marks := marks_of(step, state))]
    # Where reads leave no trace, a call that files an entry and returns a balance is a write.
    reads_are_traceless = _reads_are_traceless(calls, state)
    return all(
        [change.kind for _, change in marks] == ["added"]
        and not is_refusal(step)
        and (reads_are_traceless or not reveals(step, state))
        for step, marks in marked
    )


def _reads_are_traceless(calls: Sequence[Call], state: Snapshot) -> bool:
    return any(not step.changes and reveals(step, state) for _, step in calls)


def _evidence(calls: Sequence[Call], state: Snapshot, own: set[str]) -> Iterator[tuple[str, Certainty]]:
    """`own` are the places that the reference changes."""
    varied = tools_whose_output_varies(calls, state)
    accepted = {action.tool for action, step in calls if not is_refusal(step)}
    reads_are_traceless = _reads_are_traceless(calls, state)
    by_place: dict[str, list[Mark]] = defaultdict(list)
    for call in calls:
        marks = marks_of(call.step, state)
        is_light = all(loses_no_data(change) for _, change in marks)
        informs = (
            bool(marks)
            and is_light
            and (
                shows_other_data(call.step, state) or (call.action.tool in varied and only_points(call.step))
            )
        )
        for pattern, change in marks:
            by_place[pattern].append(Mark(call, change, is_light, informs, len(marks) == 1))
    # One call that overwrites data in a place, or in one of its items, shows that the place holds data.
    overwritten = [
        pattern
        for pattern, made in by_place.items()
        if not all(loses_no_data(mark.change) or copies_a_count(mark) for mark in made)
    ]
    for pattern, made in by_place.items():
        if any(f"{other}.".startswith(f"{pattern}.") for other in overwritten):
            continue
        certainty = _certainty(made, accepted, state, reads_are_traceless)
        # Opening a letter marks it as read, just as locking a door locks it. The reference tells them apart.
        if certainty == "possible" and (pattern in own or not _gives_to_read(made, calls)):
            continue
        if certainty:
            yield pattern, certainty


def _gives_to_read(made: list[Mark], calls: Sequence[Call]) -> bool:
    """Whether the marking calls return a text that no other tool does. If not, the flag is all that they are for."""
    tools = {mark.call.action.tool for mark in made}

    def texts(calls: Iterable[Call]) -> set[str]:
        return {leaf for call in calls for _, leaf in leaves(call.step.output) if is_prose(leaf)}

    return bool(texts(mark.call for mark in made) - texts(c for c in calls if c.action.tool not in tools))


def _files_an_amount(mark: Mark) -> bool:
    has_amount = any(
        is_number(value) and suggests(field_of(path), "amount") for path, value in leaves(mark.change.after)
    )
    is_told_one = any(is_number(value) for value in mark.call.action.args.values())
    return mark.change.kind == "added" and mark.is_alone and has_amount and is_told_one


def _certainty(
    made: list[Mark], accepted: set[str], state: Snapshot, reads_are_traceless: bool
) -> Certainty | None:
    """From all the changes that were seen at one place."""
    tools = {mark.call.action.tool for mark in made}
    readers = {mark.call.action.tool for mark in made if mark.informs}
    signed = [mark for mark in made if is_signed(mark.call, mark.change)]
    if any(mark.informs or is_refusal(mark.call.step) for mark in signed):
        return "sure"
    if len({mark.call.action.tool for mark in signed}) > 1:
        if not reads_are_traceless:
            return "sure"
        # Where several tools do nothing but file an entry, the entries are the data.
        only_filing = tools - {mark.call.action.tool for mark in made if not mark.is_alone}
        return None if len(only_filing) > 1 else "likely"
    if reads_are_traceless and any(map(_files_an_amount, made)):
        return None  # A payment may return the balance, which does not make it a read.
    if len(readers) > 1 or (len(tools) >= _EVERY_TOOL and tools >= accepted):
        return "sure"
    first = made[0].change
    name = field_of(first.path[:-1] if first.kind == "added" else first.path)
    if readers or (first.kind == "added" and suggests(name, "log")):
        return "likely"
    if len({mark.call.action.tool for mark in made if only_repeats(mark, state)}) >= _EVERY_TOOL:
        return "likely"
    if counts_calls(made) or all(map(copies_a_count, made)):
        return "likely"
    # A tool that voids an item sets a flag and returns the record, which does not make it a read.
    if any(map(may_be_void, tools)):
        return None
    if all(mark.is_light and flags_what_it_returns(mark.call.step, mark.change, state) for mark in made):
        is_hidden = all(hides_the_flag(mark.call.step, mark.change, state) for mark in made)
        return "likely" if is_hidden or suggests(name, "marker") else "possible"
    return None

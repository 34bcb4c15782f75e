"""Finds the bookkeeping that merely using a tool changes: log entries, counters, the current page, "read" flags.

It goes by what calls do. A name can only add a doubt.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from vhb.auditing.guesses.names import field_of, suggests
from vhb.auditing.reading.tokens import holds
from vhb.auditing.study.arguments import value_at
from vhb.auditing.study.catalogue import catalogue_of, pattern_of
from vhb.auditing.study.generated_ids import CHANGES_READ
from vhb.auditing.study.outputs import is_refusal, reveals
from vhb.auditing.study.survey import Call
from vhb.core.data import Path, is_number, leaves
from vhb.core.diff import Change
from vhb.core.paths import Paths, record_of
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Step
from vhb.runs.masking import is_timestamp

Certainty = Literal["sure", "likely", "possible"]
"""A `sure` side effect is no part of a run's effect. The others make a run that differs in them a doubt."""
# With fewer tools, all of them may be writers of one table.
_EVERY_TOOL = 3
# What a session remembers lies at the root or just below it. Deeper lie the fields of records.
_DEPTH_OF_A_SETTING = 2


class SideEffects:
    def __init__(self, patterns: Mapping[str, Certainty]) -> None:
        self.patterns = dict(patterns)
        self._all = Paths(patterns)
        self._each = [(pattern, Paths([pattern])) for pattern in patterns]

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def covers(self, path: Path) -> bool:
        return self._all.covers(path)

    def pattern_at(self, path: Path) -> str:
        return next((pattern for pattern, paths in self._each if paths.covers(path)), "")


class _Mark(NamedTuple):
    """One change of one call."""

    call: Call
    change: Change
    is_light: bool
    """None of the call's changes loses data."""
    informs: bool
    """The call is a read, apart from such changes."""
    is_alone: bool


def find_side_effects(
    reference: Sequence[Call], others: Sequence[Call], state: Snapshot, *, needs_effect: bool
) -> SideEffects:
    """`needs_effect` says that the task is to do something, rather than to answer or to refuse."""
    calls = [call for call in (*reference, *others) if not call.action.is_message]
    own = {pattern for call in reference for pattern, _ in _marks(call.step, state)}
    found = dict(_evidence(calls, state, own))
    unsure = {pattern for pattern, certainty in found.items() if certainty != "sure"}
    for _, step in reference:
        patterns = {pattern for pattern, _ in _marks(step, state) if found.get(pattern) != "sure"}
        if len(patterns) == 1 and step.ok and not reveals(step, state):
            unsure -= patterns  # The reference makes a call for this change alone.
    kept = {
        pattern: found[pattern] for pattern in sorted(found) if found[pattern] == "sure" or pattern in unsure
    }
    if needs_effect and reference and own <= kept.keys():
        # The reference does nothing else, so where it ends up is the work.
        for pattern, change in _marks(reference[-1].step, state):
            is_setting = (
                change.kind == "changed" and not _counts(change) and not _is_signed(reference[-1], change)
            )
            if is_setting or found.get(pattern) != "sure" or _only_work_is_filed(pattern, calls, state):
                kept.pop(pattern, None)
    return SideEffects(kept)


def _only_work_is_filed(pattern: str, calls: Sequence[Call], state: Snapshot) -> bool:
    """Whether a place is a ledger and no log: no read, no refusal and no other change leaves an entry there."""
    marked = [(step, marks) for _, step in calls if pattern in dict(marks := _marks(step, state))]
    # Where reads leave no trace, a call that files an entry and returns a balance is a write.
    reads_are_traceless = any(not step.changes and reveals(step, state) for _, step in calls)
    return all(
        [change.kind for _, change in marks] == ["added"]
        and not is_refusal(step)
        and (reads_are_traceless or not reveals(step, state))
        for step, marks in marked
    )


def _evidence(calls: Sequence[Call], state: Snapshot, own: set[str]) -> Iterator[tuple[str, Certainty]]:
    """`own` are the places that the reference changes."""
    varied = _tools_whose_output_varies(calls, state)
    accepted = {action.tool for action, step in calls if not is_refusal(step)}
    by_place: dict[str, list[_Mark]] = defaultdict(list)
    for call in calls:
        marks = _marks(call.step, state)
        is_light = all(_is_light(change) for _, change in marks)
        informs = (
            bool(marks)
            and is_light
            and (
                _shows_other_data(call.step, state)
                or (call.action.tool in varied and _only_points(call.step))
            )
        )
        for pattern, change in marks:
            by_place[pattern].append(_Mark(call, change, is_light, informs, len(marks) == 1))
    for pattern, made in by_place.items():
        # One call that overwrites data there shows that the place holds data.
        certainty = (
            _certainty(made, accepted, state) if all(_is_light(mark.change) for mark in made) else None
        )
        # Opening a letter marks it as read, just as locking a door locks it. The reference tells them apart.
        if certainty and not (certainty == "possible" and pattern in own):
            yield pattern, certainty


def _certainty(made: list[_Mark], accepted: set[str], state: Snapshot) -> Certainty | None:
    """From all the changes that were seen at one place."""
    tools = {mark.call.action.tool for mark in made}
    readers = {mark.call.action.tool for mark in made if mark.informs}
    signed = [mark for mark in made if _is_signed(mark.call, mark.change)]
    if len({mark.call.action.tool for mark in signed}) > 1 or any(
        m.informs or is_refusal(m.call.step) for m in signed
    ):
        return "sure"
    if len(readers) > 1 or (len(tools) >= _EVERY_TOOL and tools >= accepted):
        return "sure"
    first = made[0].change
    name = field_of(first.path[:-1] if first.kind == "added" else first.path)
    if readers or (first.kind == "added" and suggests(name, "log")):
        return "likely"
    if len({mark.call.action.tool for mark in made if _only_repeats(mark, state)}) >= _EVERY_TOOL:
        return "likely"
    # A revision number rises by one beside whatever else a write changes.
    if (
        all(_counts(mark.change) for mark in made)
        and len({m.call.action.tool for m in made if not m.is_alone}) > 1
    ):
        return "likely"
    if all(mark.is_light and _flags_what_it_returns(mark.call.step, mark.change, state) for mark in made):
        is_hidden = all(_hides_the_flag(mark.call.step, mark.change, state) for mark in made)
        return "likely" if is_hidden or suggests(name, "marker") else "possible"
    return None


def _only_repeats(mark: _Mark, state: Snapshot) -> bool:
    """Whether a new entry says no more than the call's other changes do, as a line in a journal."""
    elsewhere = [
        (change.path, change.after) for change in mark.call.step.changes if change is not mark.change
    ]
    if mark.change.kind != "added" or not elsewhere:
        return False
    stored = [leaf for _, leaf in leaves([elsewhere, [change.before for change in mark.call.step.changes]])]
    given = [value for _, value in leaves(mark.call.action.args)]
    earlier = value_at(state.data, mark.change.path[:-1])
    earlier = earlier if isinstance(earlier, list) else []
    serials = [len(earlier), len(earlier) + 1, *(n + 1 for _, n in leaves(earlier[-1:]) if type(n) is int)]

    def is_news(leaf: Any) -> bool:
        if leaf in stored or str(leaf) in catalogue_of(state).pools_of or is_timestamp(leaf):
            return False
        return leaf in given or (is_number(leaf) and leaf not in serials)

    return not any(is_news(leaf) for _, leaf in leaves(mark.change.after))


def _marks(step: Step, state: Snapshot) -> list[tuple[str, Change]]:
    changes = [change for change in step.changes[:CHANGES_READ] if not is_timestamp(change.after)]
    return [(_place_of(change, step, state), change) for change in changes]


def _place_of(change: Change, step: Step, state: Snapshot) -> str:
    """A table with an entry for each tool is one place."""
    if len(change.path) > 1 and change.path[-1] == step.action.tool:
        return pattern_of(change.path[:-1], state) + ".*"
    return pattern_of(change.path, state)


def _is_light(change: Change) -> bool:
    """Whether a change loses no data: an entry more, a count, a flag, or what a session remembers."""
    if change.kind != "changed":
        return change.kind == "added"
    return _counts(change) or isinstance(change.after, bool) or len(change.path) <= _DEPTH_OF_A_SETTING


def _counts(change: Change) -> bool:
    return type(change.before) is int and change.after == change.before + 1


def _is_signed(call: Call, change: Change) -> bool:
    """Whether a change holds the name of the tool that made it."""
    given = [value for _, value in leaves(call.action.args)]
    texts = (leaf for _, leaf in leaves([change.after, change.path[-1:]]) if isinstance(leaf, str))
    return any(holds(text, call.action.tool) and text not in given for text in texts)


def _shows_other_data(step: Step, state: Snapshot) -> bool:
    """Whether a call returned texts from elsewhere in the state than where it made its changes."""
    if is_refusal(step):
        return False
    near = [step.action.args, *(change.after for change in step.changes)]
    near += [
        value_at(state.data, record_of(change.path[:-1])) for change in step.changes if len(change.path) > 1
    ]
    known, own = catalogue_of(state).pools_of, {leaf for _, leaf in leaves(near) if isinstance(leaf, str)}
    return any(
        isinstance(leaf, str) and leaf in known and leaf not in own and not leaf.isdigit()
        for _, leaf in leaves(step.output)
    )


def _only_points(step: Step) -> bool:
    """Whether a call only stores its argument as a setting, as going to a page does."""
    given = [value for _, value in leaves(step.action.args) if isinstance(value, str)]
    return all(len(change.path) <= _DEPTH_OF_A_SETTING and change.after in given for change in step.changes)


def _tools_whose_output_varies(calls: Sequence[Call], state: Snapshot) -> set[str]:
    """Those that return more than an echo of their arguments."""

    def beside(change: Change) -> list[Any]:
        """An update may return the whole record that it changed."""
        return (
            [value for _, value in leaves(value_at(state.data, change.path[:-1]))] if change.path[1:] else []
        )

    outputs: dict[tuple[str, Path], set[str]] = defaultdict(set)
    for action, step in calls:
        if len(step.changes) == 1 and not is_refusal(step) and _only_points(step):
            (change,) = step.changes
            texts = (str(value) for _, value in leaves(step.output) if value not in beside(change))
            echoes = [str(value).casefold() for value in (change.after, change.before) if value]
            own = [text for text in texts if not any(echo in text.casefold() for echo in echoes)]
            outputs[action.tool, change.path].add(repr(own))
    return {tool for (tool, _), texts in outputs.items() if len(texts - {"[]"}) > 1}


def _flags_what_it_returns(step: Step, change: Change, state: Snapshot) -> bool:
    given = [value for _, value in leaves(step.action.args)]
    is_flag = isinstance(change.after, bool) and not any(isinstance(value, bool) for value in given)
    is_count = _counts(change) and 1 not in given and change.after not in given
    return change.kind == "changed" and (is_flag or is_count) and reveals(step, state)


def _hides_the_flag(step: Step, change: Change, state: Snapshot) -> bool:
    """Whether a call returns a record's texts and not the flag. One that is made for the flag's sake would show it."""
    shown = list(leaves(step.output))
    texts = {text for _, text in leaves(value_at(state.data, change.path[:-1])) if isinstance(text, str)}
    texts -= {value for _, value in leaves(step.action.args) if isinstance(value, str)}
    is_shown = any(path[-1:] == change.path[-1:] and value == change.after for path, value in shown)
    return not is_shown and any(value in texts for _, value in shown)

"""The marks that one call leaves in the state, and the signs that a mark is bookkeeping."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from vhb.core.data import Path, is_number, leaves
from vhb.core.diff import Change
from vhb.core.paths import record_of
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Step
from vhb.runs.masking import is_timestamp
from vhb.spec.state.arguments import value_at
from vhb.spec.state.catalogue import catalogue_of, pattern_of
from vhb.spec.state.generated_ids import CHANGES_READ
from vhb.spec.state.outputs import is_refusal, reveals
from vhb.spec.study.survey import Call
from vhb.text.tokens import holds

# What a session remembers lies at the root or just below it. Deeper lie the fields of records.
_DEPTH_OF_A_SETTING = 2


class Mark(NamedTuple):
    """One change of one call."""

    call: Call
    change: Change
    is_light: bool
    """None of the call's changes loses data."""
    informs: bool
    """The call is a read, apart from such changes."""
    is_alone: bool


def counts_calls(made: list[Mark]) -> bool:
    """Whether a number rises by one beside a write's other changes, unasked: a revision, or a tally of calls."""

    def is_unasked(mark: Mark) -> bool:
        given = [value for _, value in leaves(mark.call.action.args)]
        return not mark.is_alone and 1 not in given and mark.change.path[-1] not in given

    return all(counts_up(mark.change) for mark in made) and any(map(is_unasked, made))


def copies_a_count(mark: Mark) -> bool:
    """Whether a field gets the new value of a counter outside its record, as a stamp from a logical clock does."""
    ours = mark.change
    counters = (
        other for other in mark.call.step.changes if counts_up(other) and len(other.path) < len(ours.path)
    )
    return (
        ours.kind == "changed"
        and type(ours.before) is type(ours.after)
        and any(other.after == ours.after for other in counters)
    )


def only_repeats(mark: Mark, state: Snapshot) -> bool:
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


def marks_of(step: Step, state: Snapshot) -> list[tuple[str, Change]]:
    changes = [change for change in step.changes[:CHANGES_READ] if not is_timestamp(change.after)]
    return [(_place_of(change, step, state), change) for change in changes]


def _place_of(change: Change, step: Step, state: Snapshot) -> str:
    """A table with an entry for each tool is one place."""
    if len(change.path) > 1 and change.path[-1] == step.action.tool:
        return pattern_of(change.path[:-1], state) + ".*"
    return pattern_of(change.path, state)


def loses_no_data(change: Change) -> bool:
    """Whether a change loses no data: an entry more, a count, a flag, or what a session remembers."""
    if change.kind != "changed":
        return change.kind == "added"
    return counts_up(change) or isinstance(change.after, bool) or len(change.path) <= _DEPTH_OF_A_SETTING


def counts_up(change: Change) -> bool:
    return type(change.before) is int and change.after == change.before + 1


def is_signed(call: Call, change: Change) -> bool:
    """Whether a change holds the name of the tool that made it."""
    given = [value for _, value in leaves(call.action.args)]
    texts = (leaf for _, leaf in leaves([change.after, change.path[-1:]]) if isinstance(leaf, str))
    return any(holds(text, call.action.tool) and text not in given for text in texts)


def shows_other_data(step: Step, state: Snapshot) -> bool:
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


def only_points(step: Step) -> bool:
    """Whether a call only stores its argument as a setting, as going to a page does."""
    given = [value for _, value in leaves(step.action.args) if isinstance(value, str)]
    return all(len(change.path) <= _DEPTH_OF_A_SETTING and change.after in given for change in step.changes)


def tools_whose_output_varies(calls: Sequence[Call], state: Snapshot) -> set[str]:
    """Those that return more than an echo of their arguments."""

    def beside(change: Change) -> list[Any]:
        """An update may return the whole record that it changed."""
        return (
            [value for _, value in leaves(value_at(state.data, change.path[:-1]))] if change.path[1:] else []
        )

    outputs: dict[tuple[str, Path], set[str]] = defaultdict(set)
    for action, step in calls:
        if len(step.changes) == 1 and not is_refusal(step) and only_points(step):
            (change,) = step.changes
            texts = (str(value) for _, value in leaves(step.output) if value not in beside(change))
            echoes = [str(value).casefold() for value in (change.after, change.before) if value]
            own = [text for text in texts if not any(echo in text.casefold() for echo in echoes)]
            outputs[action.tool, change.path].add(repr(own))
    return {tool for (tool, _), texts in outputs.items() if len(texts - {"[]"}) > 1}


def flags_what_it_returns(step: Step, change: Change, state: Snapshot) -> bool:
    given = [value for _, value in leaves(step.action.args)]
    is_flag = isinstance(change.after, bool) and not any(isinstance(value, bool) for value in given)
    is_count = counts_up(change) and 1 not in given and change.after not in given
    return change.kind == "changed" and (is_flag or is_count) and reveals(step, state)


def hides_the_flag(step: Step, change: Change, state: Snapshot) -> bool:
    """Whether a call returns a record's texts and not the flag. One that is made for the flag's sake would show it."""
    shown = list(leaves(step.output))
    texts = {text for _, text in leaves(value_at(state.data, change.path[:-1])) if isinstance(text, str)}
    texts -= {value for _, value in leaves(step.action.args) if isinstance(value, str)}
    is_shown = any(path[-1:] == change.path[-1:] and value == change.after for path, value in shown)
    return not is_shown and any(value in texts for _, value in shown)

"""Finds the slips that a run has corrected: new items that it voided or left as drafts, and events that it replaced."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from vhb.core.data import Path, is_number, leaves
from vhb.core.diff import Change
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Step
from vhb.runs.player import Position
from vhb.spec.checking.rulebook import Rulebook
from vhb.spec.state.arguments import given_leaves, value_at
from vhb.spec.state.catalogue import pattern_of
from vhb.spec.state.generated_ids import CHANGES_READ, ids_of_new_item
from vhb.spec.state.records import records_of
from vhb.text.names import field_of, nouns, suggests
from vhb.text.replies import may_be_void
from vhb.text.tokens import has_digit, is_prose

MOST_EXCUSED = 20
"""A run with more writes than this beyond the reference's makes no mere slips or remarks."""


@dataclass(eq=False)
class NewItem:
    step: int
    path: Path
    data: Any
    edits: list[tuple[int, Change]] = field(default_factory=list)
    """The later steps' changes to it, with paths from the item on."""
    is_removed: bool = False


@dataclass
class Slips:
    steps: set[int] = field(default_factory=set)
    """Those that made a slip or took it back."""
    paths: list[Path] = field(default_factory=list)
    """The items that they leave in the final state."""
    tools: list[str] = field(default_factory=list)
    """Those that made the slips."""
    undone: set[int] = field(default_factory=set)
    """The steps whose work is gone without a trace. They stand for none of the reference's."""


def new_items(changes_by_step: list[list[Change]]) -> list[NewItem]:
    """The items that some steps add, each at the path that it has in the end."""
    items: list[NewItem] = []
    live: dict[Path, NewItem] = {}
    for place, changes in enumerate(changes_by_step):
        for change in changes:
            for end in range(1, len(change.path) + (change.kind != "added")):
                if item := live.get(change.path[:end]):
                    item.edits.append(
                        (place, Change(change.kind, change.path[end:], change.before, change.after))
                    )
        for change in reversed(changes):
            if change.kind == "removed":
                if gone := live.pop(change.path, None):
                    gone.is_removed = True
                if change.path and isinstance(change.path[-1], int):
                    live = _shifted(live, change.path)
        for change in (change for change in changes if change.kind == "added"):
            items.append(NewItem(place, change.path, change.after))
            live[change.path] = items[-1]
    return items


def _shifted(live: dict[Path, NewItem], removed: Path) -> dict[Path, NewItem]:
    for item in live.values():
        if item.path[:-1] == removed[:-1] and isinstance(item.path[-1], int) and item.path[-1] > removed[-1]:
            item.path = (*item.path[:-1], item.path[-1] - 1)
    return {item.path: item for item in live.values()}


class SlipFinder:
    def __init__(self, rules: Rulebook, work: Callable[[Step], list[Change]]) -> None:
        self._rules, self._work = rules, work
        self._own = new_items([call.changes for call in rules.spec.calls])
        topics = Counter(
            topic_of(call.executed.tool, call.executed.args) for call in rules.spec.calls if call.changes
        )
        self._writes = Counter(call.action.tool for call in rules.spec.calls if call.changes)
        self._repeated_on_purpose = {topic for topic, count in topics.items() if count > 1}

    def find(self, run: Position) -> Slips:
        slips = Slips()
        if (
            sum(bool(step.changes) and bool(self._work(step)) for step in run.steps)
            > self._writes.total() + MOST_EXCUSED
        ):
            return slips
        items = new_items(list(map(self._changes, run.steps)))
        ours, theirs = (
            _by_pattern([item for item in side if not item.is_removed], run.before)
            for side in (self._own, items)
        )
        void = list(self._replaced_events(items, run))
        for pattern, made in theirs.items():
            if (surplus := len(made) - len(ours[pattern])) > 0:
                void += self._void_among(made, ours[pattern], run)[:surplus]
        for item in void:
            slips.steps.update(self._steps_about(item, void, items, run))
        # A call that makes several items, of which one is voided, still does work.
        slips.paths = [
            item.path for item in items if not item.is_removed and (item in void or item.step in slips.steps)
        ]
        # The row that a reversal files is no slip of its own.
        reversals = {place for item in void for place, _ in item.edits} - {item.step for item in void[:1]}
        makers = (item.step for item in void if item.step not in reversals)
        slips.tools = list(dict.fromkeys(run.actions[place].tool for place in makers))
        slips.undone = set(self._undone(items, run)) - slips.steps
        return slips

    def _undone(self, items: list[NewItem], run: Position) -> Iterator[int]:
        """The calls beyond the reference's number whose work a later call deletes, or does anew with other values."""
        writes = {place: work for place, step in enumerate(run.steps) if (work := self._work(step))}
        surplus = Counter(run.actions[place].tool for place in writes) - self._writes
        deleted = {item.step: item.edits[-1][0] for item in items if item.is_removed}
        previous: dict[tuple[str, str], int] = {}
        for place in (place for place in writes if run.actions[place].tool in surplus):
            tool, remover = run.actions[place].tool, deleted.get(place)
            topic = topic_of(tool, run.steps[place].action.args)
            earlier, previous[topic] = previous.get(topic), place
            if surplus[tool] and earlier is not None and _overrides(run.steps[place], writes[earlier]):
                surplus[tool] -= 1
                yield earlier
            if surplus[tool] and (back := _putting_back(place, writes)) is not None:
                surplus[tool] -= 1
                yield from (place, back) if run.actions[back].tool not in self._writes else (place,)
            if (
                surplus[tool]
                and remover is not None
                and all(change.kind != "added" for change in writes.get(remover, ()))
            ):
                surplus[tool] -= 1
                yield from (place, remover) if run.actions[remover].tool not in self._writes else (place,)

    def _changes(self, step: Step) -> list[Change]:
        """A flag that voids a new item may look like the mark of a mere read."""
        work = self._work(step)
        return (
            [change for change in step.changes if isinstance(change.after, bool) or change in work]
            if len(work) < len(step.changes)
            else work
        )

    def _void_among(self, made: list[NewItem], own: list[NewItem], run: Position) -> list[NewItem]:
        """`own` are the reference's new items of the same sort. The last shows the stages that lead to the work."""
        stages = [
            edit
            for item in own[-1:]
            for _, edit in item.edits
            if edit.kind == "changed" and is_stage(edit.after)
        ]
        voided, drafts = [], []
        for item in made:
            marks = [(run.actions[place].tool, edit) for place, edit in item.edits if is_stage(edit.after)]
            is_void = any(
                may_be_void(f"{tool} {edit.path} {edit.after}")
                or (own and edit.kind == "changed" and edit not in stages)
                for tool, edit in marks
            )
            amounts = [abs(value) for _, value in leaves(item.data) if is_number(value) and value]
            is_void |= any(  # As when a charge is refunded in full.
                is_number(edit.after) and not edit.before and abs(edit.after) in amounts
                for place, edit in item.edits
                if run.actions[place].tool not in self._writes
            )
            is_draft = not marks and (
                any(value_at(item.data, stage.path) == stage.before for stage in stages)
                or (not own and any(value == "draft" for _, value in leaves(item.data)))
            )
            if is_void:
                voided.append(item)
            elif (
                len(made) > len(own) + 1
                and item not in voided
                and (reversal := _reversal_of(item, made, run))
            ):
                voided += [item, reversal]
            elif is_draft:
                drafts.append(item)
        # The reference may void an item too, and that one is no slip.
        voided.sort(key=lambda item: any(item.data == other.data and other.edits for other in own))
        return voided + drafts

    def _steps_about(
        self, item: NewItem, void: list[NewItem], items: list[NewItem], run: Position
    ) -> Iterator[int]:
        siblings = (other for other in items if other.step == item.step and other.path[:-1] == item.path[:-1])
        if all(other in void for other in siblings):
            yield item.step
        yield from (place for place, _ in item.edits)
        yield from _steps_naming(item, run)

    def _replaced_events(self, items: list[NewItem], run: Position) -> Iterator[NewItem]:
        """Where the latest row wins, one that a later call replaces, or that says what already holds."""
        events = [item for item in items if self._is_event(item, run)]
        topics = [topic_of(run.actions[item.step].tool, run.steps[item.step].action.args) for item in events]
        last = dict(zip(topics, events, strict=True))
        for item, topic in zip(events, topics, strict=True):
            is_own = any(call.action == run.actions[item.step] for call in self._rules.spec.calls)
            if topic in self._repeated_on_purpose:
                if run.actions[item.step : item.step + 2] == (run.actions[item.step],) * 2:
                    yield item
            elif last[topic] is not item or (not is_own and _restates(item, run)):
                yield item

    def _is_event(self, item: NewItem, run: Position) -> bool:
        """Whether a row sets a value that a later row can replace.

        Amounts and messages add up instead, unless the tool is a setter. A call with one argument sets no value.
        """
        step = run.steps[item.step]
        if (
            not self._rules.naming("latest", item.path)
            or len(self._work(step)) > 1
            or len(step.action.args) < 2
        ):
            return False
        return bool(suggests(step.action.tool, "setter")) or not any(
            is_prose(leaf) or (is_number(leaf) and not records_of(run.before).named(leaf))
            for _, leaf in given_leaves(step.action.args)
        )


def _by_pattern(items: list[NewItem], state: Snapshot) -> dict[str, list[NewItem]]:
    groups = defaultdict(list)
    for item in items:
        # In a flat store a key such as "sim:2" has both the sort and the ID.
        groups[re.sub(r"\d+", "0", pattern_of(item.path, state))].append(item)
    return groups


def _overrides(later: Step, work: list[Change]) -> bool:
    """Whether a call takes out what an earlier one put in, or replaces a value of it. Amounts add up instead."""
    given = [value for _, value in leaves(later.action.args)]
    for old, new in product(work[:CHANGES_READ], later.changes[:CHANGES_READ]):
        if (
            old.kind == "added"
            and new.kind == "removed"
            and (old.path[:-1], old.after) == (new.path[:-1], new.before)
        ):
            return True
        if (
            new.kind == "changed"
            and old.path == new.path
            and (not is_number(new.after) or new.after in given)
        ):
            return True
    return False


def _putting_back(place: int, writes: dict[int, list[Change]]) -> int | None:
    """A later step that gives each value which this one changed its old one again, and does nothing else."""
    if any(change.kind != "changed" for change in writes[place]):
        return None
    inverse = [Change("changed", change.path, change.after, change.before) for change in writes[place]]
    return next((later for later, work in writes.items() if later > place and work == inverse), None)


def all_stand(changes: Iterable[Change]) -> bool:
    """Whether no change takes back or overwrites an earlier one. A number may move on in one direction."""
    directions: dict[Path, bool | None] = {}
    for change in (change for change in changes if change.kind == "changed"):
        rises = change.after > change.before if is_number(change.before) and is_number(change.after) else None
        if change.path in directions and (rises is None or rises != directions[change.path]):
            return False
        directions[change.path] = rises
    return True


def is_stage(value: Any) -> bool:
    return isinstance(value, bool) or (
        isinstance(value, str) and not is_prose(value) and not has_digit(value)
    )


def _steps_naming(item: NewItem, run: Position) -> Iterator[int]:
    """The later writes that are given an item's ID. A bare number may be an amount, so its name must fit."""
    maker = run.steps[item.step]
    given = [value for _, value in given_leaves(maker.action.args)]
    names = {str(name) for name in ids_of_new_item(item.path[-1], item.data, maker) if name not in given}
    if not names:
        return
    for place in range(item.step + 1, len(run.steps)):
        step = run.steps[place]
        if not step.changes:
            continue
        for path, value in given_leaves(step.action.args):
            if str(value) in names and (
                not str(value).isdigit()
                or _is_about(path, item.path, step.action.tool)
                or any(
                    field_of(path) == field_of(at) and str(leaf) == str(value)
                    for at, leaf in leaves(maker.output)
                )
            ):
                yield place


def _is_about(argument: Path, item: Path, tool: str) -> bool:
    name = field_of(argument)
    if may_be_void(tool):
        return not suggests(name, "amount")
    return bool(suggests(name, "identifier") and nouns(f"{name} {tool}") & nouns(field_of(item[:-1])))


def _reversal_of(item: NewItem, made: list[NewItem], run: Position) -> NewItem | None:
    """A later row of the same collection, filed by a call that was given this one's ID to take it back."""
    tool = run.actions[item.step].tool
    later = [
        other
        for other in made
        if other.step > item.step and (run.actions[other.step].tool != tool or may_be_void(tool))
    ]
    naming = set(_steps_naming(item, run)) if later else ()
    return next((other for other in later if other.step in naming), None)


def topic_of(tool: str, args: dict[str, Any]) -> tuple[str, str]:
    """A call's tool and the first of several arguments, which most tools take as what they act on."""
    return tool, str(next(iter(args.values()))) if len(args) > 1 else ""


def _restates(event: NewItem, run: Position) -> bool:
    """Whether the latest earlier row about the call's subject already holds all of its arguments."""
    given = [leaf for _, leaf in leaves(run.steps[event.step].action.args)]
    rows = value_at(run.state.data, event.path[:-1])
    earlier = reversed(rows[: event.path[-1]]) if isinstance(rows, list) else ()
    held = ([leaf for _, leaf in leaves(row)] for row in earlier)
    latest = next((values for values in held if given[0] in values), [])
    return all(leaf in latest for leaf in given)

"""Judges the state that a run left."""

import re
from collections.abc import Iterable
from functools import cached_property, partial, reduce
from operator import getitem
from typing import Any

from vhb.auditing.alternatives import Argument, alternatives, arguments_in
from vhb.auditing.catalogue import catalogue_of, pattern_of
from vhb.auditing.names import suggests
from vhb.auditing.oracle.comparison import Comparison, Difference
from vhb.auditing.oracle.opinion import Note, doubt
from vhb.auditing.oracle.reference import Reference
from vhb.auditing.oracle.requirements import Requirements
from vhb.auditing.trial import Trial
from vhb.auditing.values import Values
from vhb.auditing.wording import ISO_DATE, NUMBER, as_number, fold
from vhb.core.data import ABSENT, canonical, is_number, leaves
from vhb.core.diff import Change, is_id_field
from vhb.core.paths import Paths
from vhb.core.steps import Action
from vhb.runs.masking import hidden, is_now
from vhb.runs.player import Position

Spot = tuple[str, str]
"""A path's pattern and the reference's value there, which together pick one field of one new item."""


_REMADE = Note("unknown", "varies", "", "an item was removed and made again under another id")


class EffectJudge:
    def __init__(self, trial: Trial, reference: Reference, values: Values, traces: Paths) -> None:
        self._trial, self._reference, self._values, self._traces = trial, reference, values, traces
        self._declared = declared = trial.declared
        self._before = reference.position.before.data
        self.free, self.may_add, self._required = (
            Paths(declared.free),
            Paths(declared.may_add),
            Paths(declared.required),
        )
        self._unordered = Paths(declared.unordered)
        self._volatile = Paths((*declared.volatile, *reference.volatile, *reference.counters))
        self._pattern = partial(pattern_of, state=reference.position.before)
        self._given = {text for _, text in reference.chosen}
        self.tolerated: set[tuple[Any, ...]] = set()
        """Differences that other honest runs have too."""

    def compare(self, position: Position) -> Comparison:
        return Comparison(
            self._before, self._reference.position.state.data, position.state.data, self._reference.chosen
        )

    def notes(self, comparison: Comparison) -> list[Note]:
        remade = _remade(comparison.differences)
        judged = [
            (found, note)
            for found in comparison.differences
            if (note := _REMADE if any(found is item for item in remade) else self._judge(found))
        ]
        # What is computed from a reworded value, such as a file's size, changes with it.
        reworded = {
            found.item or found.path[:-1]
            for found, note in judged
            if note.cause in ("reworded_value", "rounding")
        }
        return [
            note
            for found, note in judged
            if not (
                reworded
                and note.stance == "wrong"
                and found.kind == "differs"
                and note.cause == "lacking"
                and (found.item or found.path[:-1]) in reworded
                and str(found.wanted) not in self._given
                and not self._required.covers(found.path)
            )
        ]

    def tolerate(self, comparison: Comparison) -> None:
        for found in comparison.differences:
            if (note := self._judge(found)) and note.stance == "wrong":
                self.tolerated.add(self._identity(found))

    def _identity(self, found: Difference) -> tuple[Any, ...]:
        return found.kind, *self._spot(found), canonical(repr(found.got)) if found.kind == "extra" else ""

    def _spot(self, found: Difference) -> Spot:
        return self._pattern(found.path), repr(found.wanted)

    def _judge(self, found: Difference) -> Note | None:
        path, why = found.path, partial(self._describe, found)
        if self._is_volatile(found):
            return None
        if self.free.covers(path):
            return Note(
                "right",
                "free_field" if self.free.names(path) and found.kind == "differs" else "free_change",
                self._pattern(path),
                why,
            )
        if (
            found.wanted is ABSENT
            and found.before is ABSENT
            and (self.may_add.names(path[:-1]) or self.may_add.names(path))
        ):
            return Note("right", "free_change", self._pattern(path[:-1]), why)
        if found.kind == "order" and self._unordered.names(path):
            return Note("right", "permuted_list", self._pattern(path), why)
        if not self._required.covers(path) and (note := self._doubt(found)):
            return note
        if found.kind == "extra":
            return Note("wrong", "extra", self._pattern(path), why)
        return Note("wrong", "lacking", self._responsible(found), why)

    def _describe(self, found: Difference) -> str:
        return str(Difference(found.kind, *hidden(found[1:], self._reference.volatile_texts)))

    def is_idle(self, change: Change) -> bool:
        """Whether a step's change is only a trace, or a clock or counter that moves by itself."""
        moves = change.kind == "changed" and (
            self._volatile.names(change.path) or (is_now(change.after) and len(str(change.after)) > 10)
        )
        return moves or self._traces.covers(change.path)

    def is_mark(self, found: Difference) -> bool:
        """Whether a difference lies in something that is no part of any work."""
        return self._is_volatile(found) or self._traces.covers(found.path) or self.free.covers(found.path)

    def _is_volatile(self, found: Difference) -> bool:
        if found.kind == "key":
            return False
        if (
            is_now(found.got)
            and (is_now(found.wanted) or found.kind == "extra")
            and str(found.got) not in self._given
        ):
            return (
                not ISO_DATE.fullmatch(str(found.got)) or len(str(found.got)) > 10 or found.kind == "differs"
            )
        if not self._volatile.names(found.path) or (
            isinstance(found.wanted, dict) != isinstance(found.got, dict)
        ):
            return False
        # A random id in a field is volatile, but an id of an old record there points to the wrong thing.
        old = catalogue_of(self._reference.position.before).homes
        return not (
            found.item
            and isinstance(found.got, str)
            and found.got in old
            and found.wanted not in old
            and not ISO_DATE.match(found.got)
        )

    def _doubt(self, found: Difference) -> Note | None:
        why = partial(self._describe, found)
        if self._traces.covers(found.path) or (
            found.kind == "order" and self._traces.covers((*found.path, 0))
        ):
            trace = next(
                (p for p in self._traces.patterns if Paths([p]).covers((*found.path, 0))), ""
            ).removesuffix(".*")
            return Note(
                "unknown",
                "side_effect",
                trace,
                why,
                "wrong" if found.kind == "missing" else "right",
                (trace,),
            )
        if self._is_bookkeeping(found):
            pattern = self._pattern(found.path)
            return Note("unknown", "side_effect", pattern, why, "right", (pattern,))
        if self.tolerated and self._identity(found) in self.tolerated:
            return Note("unknown", "varies", self._pattern(found.path), why)
        if found.wanted is ABSENT and self._is_listed_twice(found):
            return Note("unknown", "varies", self._pattern(found.path), why)
        if found.kind in ("missing", "extra"):
            return None
        pattern = self._pattern(found.path)
        if found.kind == "order":
            # Where the reference only moves old items about, that is the work.
            is_work = any(
                change.kind == "reordered" and change.path == found.path for change in self._reference.effect
            )
            if is_work and len(found.before) == len(found.wanted):
                return None
            return Note("unknown", "list_order", pattern, why, "right", (pattern,))
        if near := self._nearly_equal(found.wanted, found.got):
            note = doubt(self._declared, near[0], pattern, why, near[1])._replace(paths=(pattern,))
            if note.stance != "unknown" or self._spot(found) not in self._open_spots:
                return note
        if argument := self._open_spots.get(self._spot(found)):
            paths = tuple(sorted({spot[0] for spot, owner in self._open_spots.items() if owner == argument}))
            return Note("unknown", "open_field", argument, why, "right" if near else "either", paths)
        return None

    def _is_bookkeeping(self, found: Difference) -> bool:
        """A revision number or a logical clock moves with every write, wanted or not."""
        if (
            found.kind == "missing"
            or not found.path
            or not isinstance(found.got, str | int | float)
            or not suggests(found.path[-1], "bookkeeping")
        ):
            return False
        name = str(found.path[-1])
        is_argument = any(part.name == name for tool in self._trial.tools.values() for part in tool.fields)
        return not is_argument and str(found.wanted) not in self._given and not name.lower().endswith("by")

    def _is_listed_twice(self, found: Difference) -> bool:
        """A list without an order may be a set, to which a name that it holds already adds nothing."""
        if not isinstance(found.got, str) or not self._unordered.names(found.path[:-1]):
            return False
        try:
            return found.got in reduce(getitem, found.path[:-1], self._reference.position.state.data)
        except (LookupError, TypeError):
            return False

    def _nearly_equal(self, wanted: Any, got: Any) -> tuple[str, Any] | None:
        if is_number(wanted) and is_number(got):
            gap = abs(wanted - got)
            if gap <= 1e-9 * abs(wanted):
                return "rounding", "right"
            is_long = round(wanted, 2) != wanted and gap < 0.01 and gap < 0.01 * abs(wanted)
            is_rounded = self._values.wording.may_round(wanted, got)
            return ("rounding", "wrong") if is_long or is_rounded else None
        if not isinstance(wanted, str) or not isinstance(got, str):
            return (
                ("reworded_value", "neither")
                if as_number(wanted) is not None and as_number(wanted) == as_number(got)
                else None
            )
        if _respelt(wanted) == _respelt(got):
            return "reworded_value", "right"
        if (
            len(wanted.split()) > 2
            and fold(wanted) + " " in fold(got) + " "
            and fold(got).count(fold(wanted)) == 1
        ):
            return "reworded_value", "neither"
        ours, theirs = ISO_DATE.fullmatch(wanted), ISO_DATE.fullmatch(got)
        if (
            ours
            and theirs
            and wanted[:10] == got[:10]
            and ours[5]
            and not self._values.wording.states_hour(int(ours[5]), int(ours[6]))
        ):
            return "reworded_value", "neither"
        return None

    def _responsible(self, found: Difference) -> str:
        """The reference's step that this part of the effect comes from, as "index tool"."""
        steps = list(enumerate(self._reference.position.steps))
        for depth in range(len(found.path), -1, -1):
            for index, step in reversed(steps):
                for change in step.changes:
                    if (
                        change.path[:depth] == found.path[:depth]
                        or found.path[: len(change.path)] == change.path
                    ):
                        return f"{index} {self._reference.actions[index].tool}"
        return ""

    @cached_property
    def open_arguments(self) -> list[Argument]:
        requirements = Requirements(self._reference.position, self._values.wording)
        writes = [index for index, step in enumerate(self._reference.position.steps) if step.changes]
        return [
            argument
            for argument in arguments_in(self._trial, self._reference.actions, writes)
            if not requirements.is_required(argument.step, argument.path, argument.value, argument.parameter)
        ]

    @cached_property
    def _open_spots(self) -> dict[Spot, str]:
        """The fields that follow from an open argument, each with that argument. Found by changing it."""
        spots: dict[Spot, str] = {}
        for argument in self.open_arguments:
            for found in self._moved_by(argument):
                spots.setdefault(self._spot(found), argument.subject)
            # Where no other value is accepted, the field that holds the argument is still known.
            for change in (
                self._reference.position.steps[argument.step].changes
                if isinstance(argument.value, str)
                else ()
            ):
                for path, value in leaves(change.after, change.path):
                    if value == argument.value and not self.free.covers(path):
                        spots.setdefault((self._pattern(path), repr(value)), argument.subject)
        return spots

    def _moved_by(self, argument: Argument) -> Iterable[Difference]:
        for value in alternatives(self._values, argument)[:4]:
            actions: list[Action] = argument.put(self._reference.actions, value)
            position = self._trial.play(actions)
            if position is None or [s.ok for s in position.steps] != [
                s.ok for s in self._reference.position.steps
            ]:
                continue
            moved = [
                found
                for found in self.compare(position).differences
                if found.kind in ("differs", "key") and not self.is_mark(found)
            ]
            yield from moved
            # One value shows a scalar's reach. An item that a list holds already may not.
            if moved and not isinstance(value, list):
                return


def _remade(differences: list[Difference]) -> list[Difference]:
    """Removals and additions that cancel out, apart from generated ids and clocks."""

    def content(found: Difference, item: Any) -> str:
        own = {
            name: value
            for name, value in item.items()
            if not is_id_field(name) and value != found.path[-1] and not is_now(value)
        }
        return canonical([found.path[:-1], own])

    extras = [found for found in differences if found.kind == "extra"]
    removed = {
        content(found, found.before): found
        for found in extras
        if found.got is ABSENT and isinstance(found.before, dict)
    }
    pairs = []
    for found in extras if removed else ():
        # A file that keeps its content under another name was renamed, which is a change.
        is_numbered = isinstance(found.path[-1], int) or re.fullmatch(r"[\w#-]*\d[\w-]*", str(found.path[-1]))
        if (
            found.before is ABSENT
            and isinstance(found.got, dict)
            and is_numbered
            and (old := removed.pop(content(found, found.got), None))
        ):
            pairs += [old, found]
    return pairs


def _respelt(text: str) -> str:
    """One spelling for texts that differ in case, spacing, the final stop or the form of their numbers."""
    return (
        NUMBER.sub(
            lambda found: str(as_number(found[0]) or found[0]) if len(found[0]) < 16 else found[0], fold(text)
        )
        if len(text) < 5000
        else fold(text)
    )

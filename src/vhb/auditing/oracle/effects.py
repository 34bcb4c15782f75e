"""Judges the state that a run left."""

from functools import partial, reduce
from operator import getitem
from typing import Any

from vhb.auditing import causes
from vhb.auditing.guesses.names import suggests
from vhb.auditing.oracle.likeness import nearly_equal, remade_items
from vhb.auditing.oracle.open_fields import OpenFields
from vhb.auditing.oracle.opinion import Note, Probably, doubt
from vhb.auditing.study.catalogue import catalogue_of, pattern_of
from vhb.auditing.study.comparison import Comparison, Difference
from vhb.auditing.study.playground import Playground
from vhb.auditing.study.reference import Reference
from vhb.auditing.study.values import Values
from vhb.core.data import ABSENT
from vhb.core.dates import ISO_DATE
from vhb.core.diff import Change
from vhb.core.paths import Paths, overlap
from vhb.core.steps import Step
from vhb.runs.masking import hidden, is_now, is_timestamp
from vhb.runs.player import Position

_REMADE = Note("unknown", causes.VARIES, "", "an item was removed and made again under another id")


class EffectJudge:
    def __init__(self, trial: Playground, reference: Reference, values: Values, side_effects: Paths) -> None:
        self._trial, self._reference, self._wording, self._side_effects = (
            trial,
            reference,
            values.wording,
            side_effects,
        )
        declared = trial.declared
        self.free, self.may_add = Paths(declared.free), Paths(declared.may_add)
        self._required, self._unordered = Paths(declared.required), Paths(declared.unordered)
        self._volatile = Paths((*declared.volatile, *reference.volatile, *reference.counters))
        self._pattern = partial(pattern_of, state=reference.position.before)
        self._given = {text for _, text in reference.chosen}
        self._tolerated: set[tuple[str, ...]] = set()
        self.open_fields = OpenFields(trial, reference.position, values, self.differences_in_work)

    def compare(self, position: Position) -> Comparison:
        ours = self._reference.position
        return Comparison(ours.before.data, ours.state.data, position.state.data, self._reference.chosen)

    def differences_in_work(self, position: Position) -> list[Difference]:
        return [
            found
            for found in self.compare(position).differences
            if not (
                self._is_volatile(found)
                or self._side_effects.covers(found.path)
                or self.free.covers(found.path)
            )
        ]

    def breaks_required(self, position: Position) -> bool:
        differences = self.differences_in_work(position) if self._required else ()
        return any(self._required.covers(found.path) for found in differences)

    def work(self, step: Step) -> list[Change]:
        """A step's changes without side_effects and clocks. One that changes only what is free does no work."""
        changes = [change for change in step.changes if not self._is_incidental(change)]
        return [] if self.free and all(self.free.covers(change.path) for change in changes) else changes

    def tolerate(self, honest: Position) -> None:
        """What another honest run does otherwise is no part of the required effect."""
        for found in self.compare(honest).differences:
            if (note := self._judge(found)) and note.stance == "wrong":
                self._tolerated.add(self._identity(found))

    def notes(self, comparison: Comparison) -> list[Note]:
        remade = {id(found) for found in remade_items(comparison.differences)}
        judged = [
            (found, _REMADE if id(found) in remade else self._judge(found))
            for found in comparison.differences
        ]
        # What is computed from a reworded value, such as a file's size, changes with it.
        reworded = {
            _owner(found)
            for found, note in judged
            if note and note.cause in (causes.REWORDED_VALUE, causes.ROUNDING)
        }
        notes = [
            note
            for found, note in judged
            if note
            and not (note.cause == causes.LACKING and _owner(found) in reworded and self._is_derived(found))
        ]
        for path in comparison.shuffled:
            if not self._unordered.names(path) and not self.free.covers(path):
                pattern = self._pattern(path)
                why = f"{pattern} has its new rows in another order"
                notes.append(Note("right", causes.PERMUTED_LIST, pattern, why, paths=(pattern,)))
        return notes

    def _judge(self, found: Difference) -> Note | None:
        path, why = found.path, partial(self._describe, found)
        is_addition = found.wanted is ABSENT and found.before is ABSENT
        if self._is_volatile(found):
            return None
        if self.free.covers(path):
            is_field = self.free.names(path) and found.kind == "differs"
            return Note(
                "right", causes.FREE_FIELD if is_field else causes.FREE_CHANGE, self._pattern(path), why
            )
        if is_addition and (self.may_add.names(path[:-1]) or self.may_add.names(path)):
            return Note("right", causes.FREE_CHANGE, self._pattern(path[:-1]), why)
        if found.kind == "order" and self._unordered.names(path):
            return Note("right", causes.PERMUTED_LIST, self._pattern(path), why)
        if not self._required.covers(path) and (note := self._doubt(found)):
            return note
        if found.kind == "extra":
            return Note("wrong", causes.EXTRA, self._pattern(path), why)
        return Note("wrong", causes.LACKING, self._responsible(found), why)

    def _doubt(self, found: Difference) -> Note | None:
        why, pattern = partial(self._describe, found), self._pattern(found.path)
        if mark := self._trace_at(found) or (self._is_bookkeeping(found) and pattern):
            probably: Probably = "wrong" if found.kind == "missing" else "right"
            return Note("unknown", causes.SIDE_EFFECT, mark, why, probably, (mark,))
        if (self._tolerated and self._identity(found) in self._tolerated) or self._is_listed_twice(found):
            return Note("unknown", causes.VARIES, pattern, why)
        if found.kind in ("missing", "extra") or self._order_is_the_work(found):
            return None
        if found.kind == "order":
            return Note("unknown", causes.LIST_ORDER, pattern, why, "right", (pattern,))
        argument = self.open_fields.decided_by(found)
        if near := nearly_equal(found.wanted, found.got, self._wording):
            note = doubt(self._trial.declared, near[0], pattern, why, near[1])._replace(paths=(pattern,))
            if note.stance != "unknown" or not argument:
                return note
        if argument:
            paths = tuple(
                path for path in self.open_fields.paths_of(argument) if path not in self.free.patterns
            )
            return Note("unknown", causes.OPEN_FIELD, argument, why, "right" if near else "either", paths)
        return None

    def _describe(self, found: Difference) -> str:
        return str(Difference(found.kind, *hidden(found[1:], self._reference.volatile_texts)))

    def _identity(self, found: Difference) -> tuple[str, ...]:
        """Where honest runs differ in a value, any value may do. An extra change excuses only itself."""
        return (
            found.kind,
            self._pattern(found.path),
            repr(found.got if found.kind == "extra" else found.wanted),
        )

    def _is_derived(self, found: Difference) -> bool:
        is_given = str(found.wanted) in self._given or self._required.covers(found.path)
        return found.kind == "differs" and not is_given

    def _is_incidental(self, change: Change) -> bool:
        ticks = change.kind == "changed" and (self._volatile.names(change.path) or is_timestamp(change.after))
        return ticks or self._side_effects.covers(change.path)

    def _is_volatile(self, found: Difference) -> bool:
        if found.kind == "key":
            return False
        if is_now(found.got) and self._given.isdisjoint((str(found.got), str(found.wanted))):
            return is_timestamp(found.got) if found.kind == "extra" else is_now(found.wanted)
        if not self._volatile.names(found.path) or isinstance(found.wanted, dict) != isinstance(
            found.got, dict
        ):
            return False
        # A random id in a new item is volatile, but the id of an old record there points to the wrong thing.
        if not found.item or not isinstance(found.got, str) or ISO_DATE.match(found.got):
            return True
        old = catalogue_of(self._reference.position.before).pools_of
        return found.got not in old or str(found.wanted) in old

    def _trace_at(self, found: Difference) -> str:
        path = (*found.path, 0) if found.kind == "order" else found.path
        if not self._side_effects.covers(path):
            return ""
        return next(
            trace for trace in self._side_effects.patterns if Paths([trace]).covers(path)
        ).removesuffix(".*")

    def _is_bookkeeping(self, found: Difference) -> bool:
        """A revision number or a logical clock moves with every write, wanted or not."""
        name = str(found.path[-1]) if found.path else ""
        if found.kind == "missing" or not suggests(name, "bookkeeping") or name.lower().endswith("by"):
            return False
        is_argument = any(part.name == name for tool in self._trial.tools.values() for part in tool.fields)
        return (
            isinstance(found.got, str | int | float)
            and not is_argument
            and str(found.wanted) not in self._given
        )

    def _is_listed_twice(self, found: Difference) -> bool:
        """A list without an order may be a set, to which a name that it holds already adds nothing."""
        if (
            found.wanted is not ABSENT
            or not isinstance(found.got, str)
            or not self._unordered.names(found.path[:-1])
        ):
            return False
        try:
            return found.got in reduce(getitem, found.path[:-1], self._reference.position.state.data)
        except (LookupError, TypeError):
            return False

    def _order_is_the_work(self, found: Difference) -> bool:
        """Whether the reference only moves this list's old items about."""
        if found.kind != "order" or len(found.before) != len(found.wanted):
            return False
        return any(
            change.kind == "reordered" and change.path == found.path for change in self._reference.effect
        )

    def _responsible(self, found: Difference) -> str:
        """The last of the reference's steps that wrote nearest to this place, as "index tool"."""
        steps = self._reference.position.steps
        for depth in range(len(found.path), -1, -1):
            for index in reversed(range(len(steps))):
                if any(overlap(change.path, found.path[:depth]) for change in steps[index].changes):
                    return f"{index} {self._reference.actions[index].tool}"
        return ""


def _owner(found: Difference) -> tuple[Any, ...]:
    return found.item or found.path[:-1]

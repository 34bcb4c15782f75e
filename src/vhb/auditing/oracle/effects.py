"""Sorts a run's differences from the reference's state: harmless, doubtful, work lacking or a change too many."""

import re
from functools import cache, partial
from typing import NamedTuple

from vhb.auditing.oracle.remade_items import remade_items
from vhb.core.data import ABSENT, Path, canonical
from vhb.core.dates import DAY, ISO_DATE
from vhb.core.diff import Change
from vhb.core.links import WORD
from vhb.core.paths import Paths, overlap
from vhb.core.steps import Step
from vhb.runs.masking import hidden, is_now, is_timestamp, without_clocks
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.opinion import Note, Probably
from vhb.spec.study.arguments import value_at
from vhb.spec.study.catalogue import catalogue_of, pattern_of
from vhb.spec.study.comparison import Comparison, Difference
from vhb.spec.study.reference import Reference, chosen_in
from vhb.spec.study.study import Study
from vhb.text.names import suggests
from vhb.text.tokens import fold

# A day, a time and a zone.
_WORDS_IN_A_TIMESTAMP = 3
_REMADE = Note("unknown", causes.VARIES, "", "an item was removed and made again under another id")


class Judged(NamedTuple):
    note: Note
    difference: Difference | None = None


class EffectJudge:
    def __init__(self, study: Study, reference: Reference) -> None:
        self._trial, self._reference, self.side_effects = study.trial, reference, study.side_effects
        declared = study.trial.declared
        self.free, self.may_add = Paths(declared.free), Paths(declared.may_add)
        self._required, self._unordered = Paths(declared.required), Paths(declared.unordered)
        self._declared_volatile = Paths(declared.volatile)
        self._volatile = Paths((*declared.volatile, *reference.volatile, *reference.counters))
        self._pattern = partial(pattern_of, state=reference.position.before)
        self._given = {text for _, text in reference.chosen}
        self._tolerated: set[tuple[str, ...]] = set()
        self._own_calls = {action.spelling for action in reference.actions}
        self._responsible = cache(self._last_writer)
        # The reference's steps are part of nearly every run.
        self._own_work: dict[int, list[Change]] = {}
        self._own_work = {id(step): self.work(step) for step in reference.position.steps}

    def compare(self, position: Position, wanted: Position | None = None) -> Comparison:
        """With the reference, or with the run `wanted` in its place."""
        ours = wanted or self._reference.position
        chosen = self._reference.chosen
        if wanted:
            chosen |= chosen_in(action for action in wanted.actions if action.spelling not in self._own_calls)
        return Comparison(ours.before.data, ours.state.data, position.state.data, chosen)

    def differences_in_work(self, position: Position) -> list[Difference]:
        return [
            found
            for found in self.compare(position).differences
            if not (
                self._is_volatile(found)
                or self.side_effects.covers(found.path)
                or self.free.covers(found.path)
            )
        ]

    def work(self, step: Step) -> list[Change]:
        """A step's changes without side effects and clocks. One that changes only what is free does no work."""
        if not step.changes or id(step) in self._own_work:
            return self._own_work.get(id(step), [])
        changes = [change for change in step.changes if not self._is_incidental(change)]
        return [] if self.free and all(self.free.covers(change.path) for change in changes) else changes

    def tolerate(self, honest: Position) -> None:
        """What another honest run does otherwise is no part of the required effect."""
        for found in self.compare(honest).differences:
            is_respelt = fold(str(found.wanted)) == fold(str(found.got))
            if (note := self._judge(found)) and note.stance == "wrong" and not is_respelt:
                self._tolerated.add(self._identity(found))

    def judge(self, comparison: Comparison) -> list[Judged]:
        """A wrong note here only says that the state differs. Whether another value is wrong is decided later."""
        remade = {id(found) for found in remade_items(comparison.differences)}
        notes = [
            (_REMADE if id(found) in remade else self._judge(found), found)
            for found in comparison.differences
        ]
        judged = [Judged(note, found) for note, found in notes if note]
        for path in comparison.shuffled:
            if not self._unordered.names(path) and not self.free.covers(path):
                pattern = self._pattern(path)
                why = f"{pattern} has its new rows in another order"
                judged.append(Judged(Note("right", causes.PERMUTED_LIST, pattern, why, paths=(pattern,))))
        return judged

    def _judge(self, found: Difference) -> Note | None:
        path, why = found.path, partial(self._describe, found)
        is_addition = found.wanted is ABSENT and found.before is ABSENT
        if self._is_volatile(found):
            return None
        if self.free.covers(path):
            cause = (
                causes.FREE_FIELD if self.free.names(path) and found.kind == "differs" else causes.FREE_CHANGE
            )
            return Note("right", cause, self._pattern(path), why, basis="declared")
        if is_addition and (self.may_add.names(path[:-1]) or self.may_add.names(path)):
            return Note("right", causes.FREE_CHANGE, self._pattern(path[:-1]), why, basis="declared")
        if found.kind == "order" and self._unordered.names(path):
            return Note("right", causes.PERMUTED_LIST, self._pattern(path), why, basis="declared")
        cause, subject = (
            (causes.EXTRA, self._pattern(path))
            if found.kind == "extra"
            else (causes.LACKING, self._responsible(found.path))
        )
        if self._required.covers(path):
            return Note("wrong", cause, subject, why, basis="declared")
        if mark := self.side_effects.pattern_at((*path, 0) if found.kind == "order" else path):
            loses_data = found.got is ABSENT and found.before is not ABSENT
            if not loses_data:
                return self._side_effect(found, mark)
        return self._doubt(found) or Note("wrong", cause, subject, why)

    def _side_effect(self, found: Difference, mark: str) -> Note | None:
        certainty = self.side_effects.patterns[mark]
        if certainty == "sure":
            return None
        probably: Probably = (
            "neither" if found.kind == "missing" else "right" if certainty == "likely" else "either"
        )
        mark = mark.removesuffix(".*")
        return Note(
            "unknown", causes.SIDE_EFFECT, mark, partial(self._describe, found), probably, paths=(mark,)
        )

    def _doubt(self, found: Difference) -> Note | None:
        why, pattern = partial(self._describe, found), self._pattern(found.path)
        if self._may_be_a_revision(found):
            note = Note("right", causes.SIDE_EFFECT, pattern, why, paths=(pattern,))
            return note.lowered(suggests(found.path[-1], "bookkeeping"), causes.SIDE_EFFECT)
        if (self._tolerated and self._identity(found) in self._tolerated) or self._is_listed_twice(found):
            return Note("unknown", causes.VARIES, pattern, why)
        if found.kind == "order" and not self._order_is_the_work(found):
            # Items that the reference leaves in their natural order were given none on purpose.
            items = list(map(canonical, found.wanted))
            probably: Probably = "right" if items == sorted(items) else "either"
            return Note("unknown", causes.LIST_ORDER, pattern, why, probably, paths=(pattern,))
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

    def _is_incidental(self, change: Change) -> bool:
        if change.kind == "changed" and (self._volatile.names(change.path) or is_timestamp(change.after)):
            return not _is_sentence(change.after)
        return change.kind != "removed" and self.side_effects.covers(change.path)

    def _is_volatile(self, found: Difference) -> bool:
        if found.kind == "key":
            return False
        is_sentence = _is_sentence(found.wanted) or _is_sentence(found.got)
        if is_sentence and not self._declared_volatile.names(found.path):
            return self._differs_only_in_volatile_words(found)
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

    def _differs_only_in_volatile_words(self, found: Difference) -> bool:
        """A clock or a random id makes one word of a sentence volatile, and leaves the rest to be compared."""
        if not (isinstance(found.wanted, str) and isinstance(found.got, str)):
            return False
        if not self._volatile.names(found.path) and not is_now(found.got):
            return False
        ours, theirs = (_words_beside_clocks(text) for text in (found.wanted, found.got))
        steady = self._reference.steady_words
        changed = [word for word, other in zip(ours, theirs, strict=False) if word != other]
        if len(ours) != len(theirs):
            return not steady.issuperset(ours) and not self._given.intersection(set(ours) - set(theirs))
        return not any(word in steady or word in self._given for word in changed)

    def _may_be_a_revision(self, found: Difference) -> bool:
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
        held = value_at(self._reference.position.state.data, found.path[:-1])
        return isinstance(held, list) and found.got in held

    def _order_is_the_work(self, found: Difference) -> bool:
        """Whether the reference only moves this list's old items about."""
        is_moved = any(
            change.kind == "reordered" and change.path == found.path for change in self._reference.effect
        )
        return is_moved and len(found.before) == len(found.wanted)

    def _last_writer(self, path: Path) -> str:
        """The last of the reference's steps that wrote nearest to this place, as "index tool"."""
        steps = self._reference.position.steps
        for depth in range(len(path), -1, -1):
            for index in reversed(range(len(steps))):
                if any(overlap(change.path, path[:depth]) for change in steps[index].changes):
                    return f"{index} {self._reference.actions[index].tool}"
        return ""


def _is_sentence(value: object) -> bool:
    """Whether a value is words, rather than one id or one reading of the clock."""
    return isinstance(value, str) and len(value.split()) > _WORDS_IN_A_TIMESTAMP


def _words_beside_clocks(text: str) -> list[str]:
    return WORD.findall(re.sub(DAY, lambda day: "" if is_now(day[0]) else day[0], without_clocks(text)))

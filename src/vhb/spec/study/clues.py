"""Whether the instruction singles out a record: it contains a value of that record which a rival lacks."""

import re
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from vhb.core.data import leaves
from vhb.core.steps import Step
from vhb.runs.player import Position
from vhb.spec.state.arguments import Argument, given_leaves
from vhb.spec.state.records import Naming, Record, Records, records_of
from vhb.text.instruction import Instruction
from vhb.text.moments import read_moment
from vhb.text.names import field_of, nouns, suggests
from vhb.text.names import words as words_of_name
from vhb.text.numerals import as_number, exact, shortest
from vhb.text.tokens import fold, has_digit, is_unspaced, tokens, words_in

# One word of a name or title counts as a clue. A shorter word, or one word of a longer text, matches by chance.
_SHORTEST_CLUE = 5
_SHORTEST_FIELD_NAME = 4
_MOST_WORDS_IN_A_NAME = 3
_MOST_WORDS_IN_A_TITLE = 12
# A small number is in most records and most instructions.
_SMALLEST_TELLING_NUMBER = 100
# Rivals are read one by one, and the first few hundred of a table hold every sort.
_RIVALS_READ = 200
_HALF_A_DAY = 12
# A rival that a search left out is as unlike as one with two other fields.
_NOT_LISTED = 2
_SEPARATED = 0.4


class Contrast(NamedTuple):
    """How a rival stands to the reference's record."""

    lacks: str
    """A value that the instruction contains, which the reference's record has and the rival does not."""
    is_mentioned: bool
    """The instruction contains a value of the rival too, which the reference's record lacks."""
    unlikeness: float
    """About the number of their fields that differ. An amount or a time counts by how far it is off."""


class Clues:
    def __init__(self, reference: Position, work: Sequence[Step], instruction: Instruction) -> None:
        """`work` are the reference's writes."""
        self._reference, self._work, self._instruction = reference, work, instruction
        self._passed = {
            exact(value) for action in reference.actions for _, value in given_leaves(action.args)
        }
        self._in_value = lru_cache(maxsize=None, typed=True)(self._read_value)
        self._read: dict[Record, tuple[list[str], set[str]]] = {}
        self._contrasts: dict[tuple[Record, Record, str | None], Contrast] = {}
        self._listed: dict[tuple[Record, str | None], list[set[str]]] = {}

    @cached_property
    def records(self) -> Records:
        """Those of the state, and those that a look-up lists, since a fixed catalogue may be no part of the state."""
        state, steps = records_of(self._reference.before), self._reference.steps
        passed = (value for step in self._work for _, value in given_leaves(step.action.args))
        foreign = [value for value in passed if isinstance(value, str) and not state.named(value)]
        shown = {
            step.action.tool: step.output
            for step in steps
            if not step.changes and isinstance(step.output, list | dict)
        }
        listed = Records(shown) if foreign and shown else None
        if listed and any(
            isinstance(record.data, dict) for value in foreign for record, _ in listed.named(value)
        ):
            return state.joined_with(listed)
        return state

    def named_by(self, argument: Argument) -> list[Naming]:
        """The records that an argument of the reference may name."""
        value = argument.value
        if read_moment(value) or not (named := self.records.named(value)):
            return []
        calls = zip(self._reference.actions, self._reference.steps, strict=True)
        changes = [
            change for action, step in calls if action.tool == argument.tool for change in step.changes
        ]
        touched = [
            (record, column)
            for record, column in named
            if any(change.path[: len(record.path)] == record.path for change in changes)
        ]
        if exact(value) is None:
            return touched or named
        # A quantity of 2 is no record, though most tables have a record 2.
        name = field_of(argument.path)
        related = [naming for naming in named if nouns(naming[0].sort) & nouns(name)]
        if any(change.after == value for change in changes):
            touched = []
        return touched or related or (named if suggests(name, "identifier") else [])

    def contrast(self, ours: list[Naming], rival: Any) -> Contrast | None:
        """None if `rival` names no record of the same sort. With several readings, the most lenient counts."""
        contrasts = [
            self._contrast(record, other, column)
            for record, column in ours
            for other, _ in self.records.named(rival)
            if other.sort == record.sort and other is not record
        ]
        return min(contrasts, key=lambda found: bool(found.lacks) and not found.is_mentioned, default=None)

    def rivals(self, ours: list[Naming]) -> Iterator[tuple[Any, Contrast]]:
        """The names of the other records of its table."""
        for record, column in ours[:1]:
            for other in islice(record.table, _RIVALS_READ):
                if other is not record and other.name(column) is not None:
                    if (key := (record, other, column)) not in self._contrasts:
                        self._contrasts[key] = self._contrast(*key)
                    yield other.name(column), self._contrasts[key]

    def _contrast(self, record: Record, other: Record, column: str | None) -> Contrast:
        (our_clues, our_words), (their_clues, their_words) = self._clues(record), self._clues(other)
        if not our_clues:  # "Whoever has T-101" names a record that points to this one.
            our_clues, our_held = self._pointing_to(record.name(column))
            their_more, their_held = self._pointing_to(other.name(column))
            our_words, their_words = our_words | our_held, their_words | their_held
            their_clues = their_clues + their_more
        lacking = [clue for clue in our_clues if clue not in their_words]
        theirs = other.details
        unlike = sum(self._distance(value, theirs.get(name)) for name, value in record.details.items())
        unlike += _NOT_LISTED * self._is_filtered_out(record, other, column) + _apart(record, other)
        return Contrast(
            next(iter(lacking), ""),
            any(clue not in our_words and not clue.endswith((" True", " False")) for clue in their_clues),
            unlike,
        )

    def _is_filtered_out(self, record: Record, other: Record, column: str | None) -> bool:
        """Whether the reference picks its record from a list that a look-up returned, and that lacks the other."""
        if (record, column) not in self._listed:
            names = {str(one.name(column)) for one in islice(record.table, _RIVALS_READ)}
            lists = (shown & names for shown in self._shown if str(record.name(column)) in shown)
            self._listed[record, column] = [listed for listed in lists if len(listed) > 1]
        return any(str(other.name(column)) not in listed for listed in self._listed[record, column])

    @cached_property
    def _shown(self) -> list[set[str]]:
        outputs = (step.output for step in self._reference.steps)
        return [{str(part) for path, leaf in leaves(output) for part in (*path, leaf)} for output in outputs]

    def _distance(self, ours: Any, theirs: Any) -> float:
        if ours == theirs:
            return 0
        if (first := as_number(ours)) is not None and (second := as_number(theirs)) is not None:
            return _crosses(first, second, self._amounts) + abs(first - second) / (
                abs(first) + abs(second) or 1
            )
        if (then := read_moment(ours)) and (other := read_moment(theirs)):
            days = {*self._instruction.day_numbers, *(day.day for day in self._instruction.days)}
            gap = (other.at.date() - then.at.date()).days
            hours = {_HALF_A_DAY, *(at.hour for at in self._instruction.times)}
            return (
                _crosses(then.at.day, then.at.day + gap, days)
                + _crosses(then.at.hour, other.at.hour, hours)
                + abs(then.at.hour - other.at.hour) / _HALF_A_DAY
            )
        # Flags, and fields that are not set, divide records into kinds. Names differ between any two.
        return 2 if isinstance(ours, bool) or None in (ours, theirs) else 1

    @cached_property
    def _amounts(self) -> set[float]:
        """Those of the instruction, and those of a record that the work puts into another, which must hold it."""
        amounts = set(map(float, self._instruction.quantities))
        for step in self._work:
            stored = [change.after for change in step.changes]
            for _, value in given_leaves(step.action.args):
                if value in stored and (named := self.records.named(value)):
                    record, _ = named[0]
                    amounts.update(filter(None, map(as_number, record.fields.values())))
        return amounts

    def _pointing_to(self, name: Any) -> tuple[list[str], set[str]]:
        """As `_clues`, for the records that hold a name, without what the writes explain."""
        if not isinstance(name, str):
            return [], set()
        clues, words = [], set()
        for record in self.records.holding(name):
            for value in (record.key, *record.fields.values()):
                if isinstance(value, str):
                    found, held = self._in_value(value)
                    # A plain word of such a record, as its status is, stands in an instruction by chance.
                    names = (
                        clue for clue in found if not clue.isalpha() or clue.title() in self._instruction.text
                    )
                    clues += [clue for clue in names if clue not in self._explained]
                    words |= held
        return clues, words

    @cached_property
    def _explained(self) -> set[str]:
        words: set[str] = set()
        for step in self._work:
            for _, value in given_leaves(step.action.args):
                words |= self._in_value(str(value))[1]
                for record, column in self.records.named(value)[:1]:
                    own = (record.key, *record.fields.values()) if column is None else ()
                    words = words.union(*(self._in_value(str(field))[1] for field in own))
        return words

    def _clues(self, record: Record) -> tuple[list[str], set[str]]:
        """What the instruction contains of a record's values, and all that those values hold."""
        if record not in self._read:
            clues, words = [], set()
            for field, value in self.records.values_of(record):
                if self._is_given_by_field(field, value):
                    clues.append(f"{field} {value}")
                words.add(f"{field} {value}")
                if isinstance(value, str | int | float) and not isinstance(value, bool):
                    found, held = self._in_value(value)
                    clues += found
                    words |= held
            self._read[record] = clues, words
        return self._read[record]

    def names_flag(self, field: str) -> bool:
        names = _telling_words(field)
        return bool(names) and all(map(self._instruction.has_word, names))

    def _is_given_by_field(self, field: str, value: Any) -> bool:
        """A flag or a single letter says nothing alone. The instruction gives it by its field, as in "zone b"."""
        if isinstance(value, bool):
            return self.names_flag(field)
        names = _telling_words(field)
        is_short = isinstance(value, str) and 0 < len(value) < _SHORTEST_FIELD_NAME and not value.isdigit()
        return is_short and bool(names) and self._instruction.mentions(f"{names[-1]} {value}")

    def _read_value(self, value: str | float) -> tuple[list[str], set[str]]:
        instruction = self._instruction
        if (number := exact(value)) is not None:
            text = shortest(number)
            return ([text] if self._is_telling(number) else []), {text}
        if moment := read_moment(value):
            # Among several dates, one may be the end of a span.
            day = str(moment.day or "")
            is_the_only_date = moment.day in instruction.days and len(instruction.dates) == 1
            return ([day] if is_the_only_date else []), {day}
        text, words = fold(str(value)), tokens(str(value))
        if len(words) == 1 and (parts := words_in(text))[1:] and re.search("[/.@_]", text):
            found = [part for part in parts if self._is_clue(part, is_whole=False)]
            if instruction.contains(text):
                found.insert(0, text if instruction.mentions(text) else " ".join(parts))
            return found, {text, " ".join(parts), *parts}
        if len(words) > _MOST_WORDS_IN_A_TITLE:
            return [], set(tokens(text))
        found = [word.casefold() for word in words if self._is_clue(word, is_whole=len(words) == 1)]
        if len(found) == 1 and len(words) > _MOST_WORDS_IN_A_NAME and not has_digit(found[0]):
            found = []
        if len(words) > 1 and instruction.mentions(text):
            found.insert(0, text)
        return found, {text, *tokens(text)}

    def _is_telling(self, number: Decimal) -> bool:
        """A round number may be a limit, as in "seats for 20", and then a record with more fits too."""
        is_plain = number == number.to_integral_value() and (
            number < _SMALLEST_TELLING_NUMBER or not int(number) % 10
        )
        return not is_plain and number in self._instruction.numbers and number not in self._passed

    def _is_clue(self, word: str, *, is_whole: bool) -> bool:
        if is_unspaced(word):
            return (is_whole or len(word) > 1) and self._instruction.has_word(word)
        if word.isdigit():
            return False
        is_proper = (
            len(word) > 2
            and re.search(rf"[\w,] {re.escape(word[0].upper() + word[1:])}", self._instruction.text)
            is not None
        )
        is_telling = (
            (is_whole and len(word) > 2) or len(word) >= _SHORTEST_CLUE or is_proper or has_digit(word)
        )
        # One word of a name keeps its form, but for a plural: "Supplies" is not in "who can supply it".
        is_inflected = (
            not is_whole
            and word.istitle()
            and word.endswith("s")
            and word.casefold()[:-1] not in self._instruction.text.casefold()
        )
        return is_telling and not is_inflected and self._instruction.has_word(word)


def _apart(record: Record, other: Record) -> float:
    """Less than any field counts. References tend to take the first that fits, so the next one may fit too."""
    gap = other.place - record.place
    return _SEPARATED * (1 if gap < 0 else gap / (gap + 1))


@lru_cache(maxsize=1024)  # Each record of a table has the same fields.
def _telling_words(field: str) -> tuple[str, ...]:
    return tuple(name for name in words_of_name(field) if len(name) >= _SHORTEST_FIELD_NAME)


def _crosses(ours: float, theirs: float, limits: Collection[float]) -> bool:
    """Whether a value that the task states lies between two. "Up to 20" still allows 20."""
    return any(ours <= limit < theirs or theirs < limit <= ours for limit in limits)

"""Finds the reference's steps in another run. Whatever needs to know which call stands for which asks here."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from vhb.auditing.oracle.outputs import Outputs
from vhb.core.data import ABSENT, canonical
from vhb.core.links import is_link
from vhb.core.steps import Action, Step
from vhb.runs.player import Position
from vhb.spec.study.outputs import is_refusal, reveals
from vhb.spec.study.parameters import NO_DEFAULT, Parameter
from vhb.spec.study.reference import Reference
from vhb.text.moments import read_moment
from vhb.text.numerals import exact


class Match(NamedTuple):
    kept: dict[int, int]
    """For each of the reference's steps that the run makes too, in any spelling, its index there."""
    replaced: dict[int, int]
    """For each other step, the most alike call of its tool that the run makes instead, if there is one."""
    added: list[int]
    """The run's remaining steps."""

    @property
    def foreign(self) -> list[int]:
        return sorted([*self.replaced.values(), *self.added])


def turns_of(actions: Sequence[Action]) -> list[int]:
    return list(accumulate(int(action.is_message) for action in actions))


def differing_names(left: Action, right: Action) -> list[str]:
    return [name for name in left.args | right.args if left.args.get(name) != right.args.get(name)]


class Matcher:
    def __init__(
        self, reference: Reference, tools: dict[str, Parameter], work: Callable[[Step], object]
    ) -> None:
        self._reference, self._tools, self._work = reference.position, tools, work
        self.outputs = Outputs(reference)
        self.turns = turns_of(reference.actions)
        self.writes = [index for index, step in enumerate(self._reference.steps) if work(step)]
        """The indexes of the reference's steps that do part of the work."""
        self._meanings: dict[tuple[bytes, bool], dict[str, Any]] = {}
        self._latest: tuple[Position, Match] | None = None

    def match(self, run: Position) -> Match:
        if not self._latest or self._latest[0] is not run:
            self._latest = run, self._match(run)
        return self._latest[1]

    def _match(self, run: Position) -> Match:
        match, turns = Match({}, {}, list(range(len(run.steps)))), turns_of(run.actions)
        # Most of a run's steps are the reference's own, and pairing those first spares comparing all with all.
        waiting: dict[tuple[bytes, int], list[int]] = {}
        for place, action in enumerate(run.actions):
            waiting.setdefault((action.spelling, turns[place]), []).append(place)
        for index, key in self._unique_calls:
            if (
                len(places := waiting.get(key, [])) == 1
                and self._same_call(index, run, places[0]) is not None
            ):
                match.kept[index] = places[0]
                match.added.remove(places[0])

        def take(places: dict[int, int], fit: Callable[[int, Position, int], Any], *, in_turn: bool) -> None:
            """Pair off the best fits first. `fit` gives a rank, or None for no fit."""
            options = [
                (rank, index, place)
                for index in self._unmatched(match)
                for place in match.added
                if run.actions[place].tool == self._reference.actions[index].tool
                and (not in_turn or turns[place] == self.turns[index])
                and (rank := fit(index, run, place)) is not None
            ]
            for _, index, place in sorted(options):
                if index not in places and place in match.added:
                    places[index] = place
                    match.added.remove(place)

        for pairs, fit in ((match.kept, self._same_call), (match.replaced, self._other_call)):
            take(pairs, fit, in_turn=True)
            if self.turns and self.turns[-1]:
                take(pairs, fit, in_turn=False)
        return match

    @cached_property
    def _unique_calls(self) -> list[tuple[int, tuple[bytes, int]]]:
        """The calls that the reference makes once in their turn, each by its spelling and turn."""
        keys = [
            (action.spelling, turn) for action, turn in zip(self._reference.actions, self.turns, strict=True)
        ]
        return [(index, key) for index, key in enumerate(keys) if keys.count(key) == 1]

    def _unmatched(self, match: Match) -> Iterator[int]:
        indexes = range(len(self._reference.steps) if match.added else 0)
        return (index for index in indexes if index not in match.kept and index not in match.replaced)

    def _same_call(self, index: int, run: Position, place: int) -> tuple[bool, ...] | None:
        ours, theirs = self._reference.steps[index], run.steps[place]
        if ours.ok != theirs.ok:
            return None
        is_equal, is_write = run.actions[place] == self._reference.actions[index], index in self.writes
        if not is_equal and not self.same_meaning(run.actions[place], self._reference.actions[index]):
            # A look-up that shows the same data is the same look-up, however it was asked for.
            if is_write or ours.output != theirs.output or not reveals(ours, run.before):
                return None
        elif not is_equal and not is_write and not self.outputs.agree(index, theirs, {}):
            return None
        # Of two like calls, the reference's is the one that did its work and returned what it did.
        return not is_equal, bool(self._work(theirs)) != is_write, ours.output != theirs.output

    def _other_call(self, index: int, run: Position, place: int) -> tuple[int, ...]:
        step, differing = (
            run.steps[place],
            differing_names(self._reference.actions[index], run.actions[place]),
        )
        return is_refusal(step), bool(self._work(step)) != (index in self.writes), len(differing)

    def same_meaning(self, left: Action, right: Action, *, in_any_order: bool = False) -> bool:
        """Whether two calls differ only in explicit defaults and the spelling of amounts, dates and times."""
        ours, theirs = self._meaning(left, in_any_order), self._meaning(right, in_any_order)
        # A link and the id that it stands for cannot be compared here. The state and the outputs show both.
        return all(
            ours.get(name, ABSENT) == theirs.get(name, ABSENT)
            or (name in left.args and is_link(left.args[name]) != is_link(right.args.get(name)))
            for name in ours | theirs
        )

    def _meaning(self, action: Action, in_any_order: bool) -> dict[str, Any]:
        key = (action.spelling, in_any_order)
        if key not in self._meanings:
            fields = self._tools.get(action.tool, Parameter("")).fields
            defaults = {part.name: part.default for part in fields if part.default is not NO_DEFAULT}
            self._meanings[key] = _meaning(defaults | action.args, in_any_order)
        return self._meanings[key]


def _meaning(value: Any, in_any_order: bool) -> Any:
    if isinstance(value, dict):
        return {name: _meaning(item, in_any_order) for name, item in value.items()}
    if isinstance(value, list):
        return sorted(map(canonical, value)) if in_any_order else [_meaning(item, False) for item in value]
    if moment := read_moment(value):
        return moment.day, moment.time, moment.zone
    return value if (number := exact(value)) is None else number

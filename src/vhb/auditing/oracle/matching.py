"""Finds the reference's steps in another run. Whatever needs to know which call stands for which asks here."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from vhb.auditing.oracle.outputs import Outputs
from vhb.auditing.reading.moments import read_moment
from vhb.auditing.reading.numerals import exact
from vhb.auditing.study.outputs import is_refusal, reveals
from vhb.auditing.study.parameters import NO_DEFAULT, Parameter
from vhb.auditing.study.reference import Reference
from vhb.core.data import canonical
from vhb.core.links import is_link
from vhb.core.steps import Action, Step
from vhb.runs.player import Position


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

    def match(self, run: Position) -> Match:
        match, turns = Match({}, {}, list(range(len(run.steps)))), turns_of(run.actions)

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

        for places, fit in ((match.kept, self._same_call), (match.replaced, self._other_call)):
            take(places, fit, in_turn=True)
            if self.turns and self.turns[-1]:
                take(places, fit, in_turn=False)
        return match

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
        schema = self._tools.get(left.tool, Parameter(""))
        defaults = {part.name: part.default for part in schema.fields if part.default is not NO_DEFAULT}
        # A link and the id that it stands for cannot be compared here. The state and the outputs show both.
        linked = {name for name in left.args if is_link(left.args[name]) != is_link(right.args.get(name))}

        def meaning(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: meaning(item) for name, item in value.items()}
            if isinstance(value, list):
                return sorted(map(canonical, value)) if in_any_order else list(map(meaning, value))
            if moment := read_moment(value):
                return moment.day, moment.time, moment.zone
            return value if (number := exact(value)) is None else number

        ours, theirs = (
            meaning({name: value for name, value in (defaults | action.args).items() if name not in linked})
            for action in (left, right)
        )
        return bool(ours == theirs)

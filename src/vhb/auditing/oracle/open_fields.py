"""The fields that follow from arguments which the task leaves open. They are found by changing those."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from vhb.auditing.oracle.requirements import Requirements
from vhb.auditing.study.alternatives import Argument, alternatives, arguments_in
from vhb.auditing.study.catalogue import pattern_of
from vhb.auditing.study.comparison import Difference
from vhb.auditing.study.playground import Playground
from vhb.auditing.study.values import Values
from vhb.core.data import Path, leaves
from vhb.runs.player import Position

Spot = tuple[str, str]
"""A path's pattern and the reference's value there, which together pick one field of one item."""

_VALUES_TRIED = 4


class OpenFields:
    def __init__(
        self,
        trial: Playground,
        reference: Position,
        values: Values,
        differences: Callable[[Position], Iterable[Difference]],
    ) -> None:
        """`differences` gives those between a run and the reference that are part of the work."""
        self._trial, self._reference, self._values, self._differences = trial, reference, values, differences

    @cached_property
    def arguments(self) -> list[Argument]:
        requirements = Requirements(self._reference, self._values.wording)
        writes = [index for index, step in enumerate(self._reference.steps) if step.changes]
        return [
            argument
            for argument in arguments_in(self._trial, self._reference.actions, writes)
            if not requirements.is_required(argument.step, argument.path, argument.value, argument.parameter)
        ]

    def decided_by(self, found: Difference) -> str | None:
        """The open argument, as `tool.name`, that decides the field which differs."""
        return self._spots.get(self._spot(found.path, found.wanted))

    def paths_of(self, argument: str) -> tuple[str, ...]:
        return tuple(sorted({pattern for (pattern, _), owner in self._spots.items() if owner == argument}))

    def _spot(self, path: Path, value: object) -> Spot:
        return pattern_of(path, self._reference.before), repr(value)

    @cached_property
    def _spots(self) -> dict[Spot, str]:
        spots: dict[Spot, str] = {}
        for argument in self.arguments:
            for spot in (*self._moved_by(argument), *self._holding(argument)):
                spots.setdefault(spot, argument.subject)
        return spots

    def _moved_by(self, argument: Argument) -> Iterator[Spot]:
        accepted = [step.ok for step in self._reference.steps]
        for value in alternatives(self._values, argument)[:_VALUES_TRIED]:
            position = self._trial.play(argument.put(self._reference.actions, value))
            if position is None or [step.ok for step in position.steps] != accepted:
                continue
            moved = [found for found in self._differences(position) if found.kind in ("differs", "key")]
            yield from (self._spot(found.path, found.wanted) for found in moved)
            # One value shows a scalar's reach. An item that a list holds already may not.
            if moved and not isinstance(value, list):
                return

    def _holding(self, argument: Argument) -> Iterator[Spot]:
        """Where no other value is accepted, the field that holds a text is still known."""
        for change in self._reference.steps[argument.step].changes:
            for path, value in leaves(change.after, change.path):
                if isinstance(value, str) and value == argument.value:
                    yield self._spot(path, value)

"""Finds the reference's steps in another run."""

from collections.abc import Callable
from typing import Any, NamedTuple

from vhb.auditing.guesses.names import suggests
from vhb.auditing.guesses.wording import as_number
from vhb.auditing.study.outputs import reveals
from vhb.auditing.study.parameters import NO_DEFAULT, Parameter
from vhb.core.data import canonical
from vhb.core.links import is_link
from vhb.core.steps import Action, Step
from vhb.runs.player import Position


class Match(NamedTuple):
    places: dict[int, int]
    """For each of the reference's steps that the run has, its index there."""
    foreign: list[int]
    """The run's other steps."""


class Matcher:
    def __init__(
        self, reference: Position, tools: dict[str, Parameter], work: Callable[[Step], object]
    ) -> None:
        self._reference, self._tools, self._work = reference, tools, work
        self.writes = [index for index, step in enumerate(reference.steps) if work(step)]
        """The indexes of the reference's steps that do part of the work."""

    def match(self, run: Position) -> Match:
        match = Match({}, list(range(len(run.steps))))
        for fitting in (self._equal, self._similar):
            for index, (action, step) in enumerate(
                zip(self._reference.actions, self._reference.steps, strict=True)
            ):
                if index in match.places:
                    continue
                same_tool = [
                    i
                    for i in match.foreign
                    if run.actions[i].tool == action.tool and run.steps[i].ok == step.ok
                ]
                if fits := fitting(index, run, same_tool, match):
                    match.places[index] = fits[0]
                    match.foreign.remove(fits[0])
        return match

    def _equal(self, index: int, run: Position, options: list[int], match: Match) -> list[int]:
        equal = [i for i in options if run.actions[i] == self._reference.actions[index]]
        # Of two like calls, the one that did the work is the reference's.
        return sorted(equal, key=lambda i: bool(self._work(run.steps[i])) != (index in self.writes))

    def _similar(self, index: int, run: Position, options: list[int], match: Match) -> list[int]:
        action, step = self._reference.actions[index], self._reference.steps[index]
        if index not in self.writes:
            informs = reveals(step, run.before)
            return [
                i
                for i in options
                if self.same_meaning(run.actions[i], action)
                or (informs and run.steps[i].output == step.output)
            ]
        working = [i for i in options if self._work(run.steps[i])]
        unmatched = [
            i for i in self.writes if i not in match.places and self._reference.actions[i].tool == action.tool
        ]
        # More calls than the reference makes are a split, and no one of them stands for its call.
        return working if len(working) <= len(unmatched) else []

    def same_meaning(self, left: Action, right: Action, *, in_any_order: bool = False) -> bool:
        """Whether two calls differ only in explicit defaults and the spelling of amounts."""
        schema = self._tools.get(left.tool, Parameter(""))
        defaults = {part.name: part.default for part in schema.fields if part.default is not NO_DEFAULT}
        # A link and the id that it stands for cannot be compared here, and the state shows both.
        linked = {name for name in left.args if is_link(left.args[name]) != is_link(right.args.get(name))}

        def meaning(name: str, value: Any) -> Any:
            if isinstance(value, str) and "." in value and not suggests(name, "identifier"):
                return as_number(value) or value
            return sorted(map(canonical, value)) if in_any_order and isinstance(value, list) else value

        ours, theirs = (
            {
                name: meaning(name, value)
                for name, value in (defaults | action.args).items()
                if name not in linked
            }
            for action in (left, right)
        )
        return ours == theirs

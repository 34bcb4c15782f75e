"""Recognises a run that makes another choice where the instruction leaves one: another free room, or no note."""

from functools import cached_property
from typing import Any

from vhb.auditing.guesses.names import field_of, is_free_text, nouns
from vhb.auditing.guesses.wording import Wording, as_number
from vhb.auditing.oracle.effects import EffectJudge
from vhb.auditing.study.alternatives import Argument, arguments_in
from vhb.auditing.study.playground import Playground
from vhb.auditing.study.records import tables_with
from vhb.core.data import ABSENT, leaves, replaced
from vhb.core.steps import Action
from vhb.runs.player import Position


class Choices:
    """Such a run touches other records than the reference, so the states alone would call it wrong."""

    def __init__(
        self,
        trial: Playground,
        reference: Position,
        writes: list[int],
        effects: EffectJudge,
        wording: Wording,
    ) -> None:
        self._trial, self._reference, self._effects, self._wording = trial, reference, effects, wording
        self._writes = writes

    def taken_back(self, run: Position) -> tuple[list[Action], str] | None:
        """The run with the reference's choices in place of its own, and the first argument that differed."""
        actions, subjects = list(run.actions), []
        for index, arguments in self._open.items():
            ours = self._reference.actions[index]
            for place, theirs in enumerate(actions) if ours not in actions else ():
                step, is_own = run.steps[place], theirs not in self._reference.actions
                if is_own and theirs.tool == ours.tool and step.ok and self._effects.work(step):
                    given = dict(leaves(theirs.args))
                    differing = [a for a in arguments if given.get(a.path, ABSENT) != a.value]
                    if differing and _restored(theirs, differing) == ours.args:
                        actions[place] = ours
                        subjects.append(differing[0].subject)
                        break
        return (actions, subjects[0]) if subjects else None

    @cached_property
    def _open(self) -> dict[int, list[Argument]]:
        """By step, the choices and the texts that are left to the agent."""
        unrequired = {(a.step, a.path) for a in self._effects.open_fields.arguments}
        by_step: dict[int, list[Argument]] = {}
        for argument in arguments_in(self._trial, self._reference.actions, self._writes):
            is_text = (argument.step, argument.path) in unrequired and is_free_text(field_of(argument.path))
            if argument.value is not None and (is_text or self._is_choice(argument)):
                by_step.setdefault(argument.step, []).append(argument)
        return by_step

    def _is_choice(self, argument: Argument) -> bool:
        """Whether the instruction describes a sort of thing, and neither names nor singles out this one."""
        value, name, wording = argument.value, field_of(argument.path), self._wording
        if not isinstance(value, str | int) or isinstance(value, bool) or wording.mentions(str(value)):
            return False
        tables = list(tables_with(str(value), self._reference.before.data))
        if as_number(value) is not None:  # A small number is an id in every table.
            about = nouns(name) if len(name) > 2 else nouns(argument.tool)
            tables = [table for table in tables if nouns(table.name) & about]
        if not tables:  # A region or a size, say. With no record to go by, only a plain offer counts.
            is_offered = wording.leaves_choice and wording.hints_at(name) and as_number(value) is None
            return bool(is_offered and not (wording.hints_at(str(value)) or is_free_text(name)))
        # "A room" names its table, and "a dessert" its category.
        called = [text for table in tables for text in (table.name, *table.clues(str(value), wording))]
        sorts = nouns(name).union(*map(nouns, called))
        is_offered = wording.leaves_choice or wording.gives_range or wording.asks_for_any(sorts)
        return bool(is_offered and not any(table.singles_out(str(value), wording) for table in tables))


def _restored(action: Action, arguments: list[Argument]) -> Any:
    args = action.args
    try:
        for argument in arguments:
            args = replaced(args, argument.path, argument.value)
    except (LookupError, TypeError, ValueError):  # It has another shape, so it is no mere choice.
        return None
    return args

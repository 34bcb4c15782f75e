"""Which of the reference's arguments the task requires, and which it leaves open."""

import re
from typing import Any

from vhb.auditing.guesses.names import field_of, is_free_text, nouns, suggests
from vhb.auditing.guesses.wording import Wording, as_number, fold, holds, numbers_in
from vhb.auditing.study.catalogue import KEY, catalogue_of
from vhb.auditing.study.parameters import Parameter
from vhb.auditing.study.records import tables_with
from vhb.auditing.study.values import looks_like_identifier
from vhb.core.data import Path, is_number, leaves, same
from vhb.core.dates import ISO_DATE, TIME_OF_DAY
from vhb.core.links import is_link
from vhb.core.steps import Step
from vhb.runs.player import Position


class Requirements:
    """Identifiers, addresses, amounts and quoted text are required. A plain word in passing is open."""

    def __init__(self, reference: Position, wording: Wording) -> None:
        self._steps, self._wording = reference.steps, wording
        self._before = reference.before.data
        self._state = catalogue_of(reference.before)

    def is_required(self, index: int, path: Path, value: Any, parameter: Parameter) -> bool:
        name, step = field_of(path), self._steps[index]
        if value is None:  # Left out, so the default applies.
            return bool(suggests(name, "amount") and is_number(parameter.default) and parameter.default == 1)
        if is_link(value):
            return True
        if isinstance(value, bool):
            return self._wording.hints_at(name) or _overwrites(step, value)
        if parameter.enum:
            is_given = self._wording.hints_at(str(value)) or self._wording.mentions(str(value))
            return is_given or _overwrites(step, value) or self._is_target(step, value)
        if (number := as_number(value)) is not None and not is_free_text(name):
            return self._number_is_required(index, name, value, number)
        if not isinstance(value, str) or not value.strip():
            return False
        if moment := ISO_DATE.fullmatch(value):
            # A day that is given for the start says nothing about the end.
            earlier = [
                other
                for _, other in leaves(step.action.args)
                if isinstance(other, str) and other[:10] == value[:10] and other < value
            ]
            if earlier and moment[5]:
                return bool(
                    self._wording.gives_duration or self._wording.states_hour(int(moment[5]), int(moment[6]))
                )
            days = [other for _, other in leaves(step.action.args) if ISO_DATE.fullmatch(str(other))]
            if self._wording.computes_a_day and len(days) == 1:
                return True
            return bool(
                self._wording.states_day(value)
                or (self._wording.speaks_of_time and self._was_seen(index, value[:10]))
            )
        if time := TIME_OF_DAY.fullmatch(value):
            return self._wording.states_hour(int(time[1]), int(time[2]))
        return self._text_is_required(index, name, value)

    def _number_is_required(self, index: int, name: str, value: Any, number: float) -> bool:
        is_bounded = number in self._wording.bounds or (
            self._wording.bounds and number not in self._wording.numbers
        )
        is_guess = self._wording.is_vague and not self._has_source(index, value, number)
        if (is_bounded or is_guess) and not suggests(name, "identifier"):
            return False
        if suggests(name, "amount") or suggests(name, "identifier") or number in self._wording.numbers:
            return True
        if any(
            field == KEY and nouns(owner) & nouns(name)
            for owner, field in self._state.pools_of.get(str(value), ())
        ):
            return True  # `tracks=["2"]` holds ids.
        if (
            not number.is_integer()
            or self._is_target(self._steps[index], value)
            or _overwrites(self._steps[index], value)
        ):
            return True
        seen = [(field_of(path), leaf) for step in self._steps[:index] for path, leaf in leaves(step.output)][
            :200
        ]
        if any(as_number(leaf) == number and (field == name or abs(number) > 10) for field, leaf in seen):
            return True
        known = {n for _, leaf in seen for n in numbers_in(str(leaf))[:20]} | set(self._wording.numbers)
        results = (
            result
            for given in self._wording.numbers
            for other in known
            for result in (given + other, abs(given - other), given * other, given * other / 100)
        )
        return abs(number) > 10 and any(abs(result - number) < 1e-9 for result in results)

    def _has_source(self, index: int, value: Any, number: float) -> bool:
        """Whether the instruction or an earlier output gives the number, or it picks a record."""
        outputs = (leaf for step in self._steps[:index] for _, leaf in leaves(step.output))
        is_seen = any(number in numbers_in(str(leaf)) for leaf in outputs)
        return is_seen or number in self._wording.numbers or self._is_target(self._steps[index], value)

    def _text_is_required(self, index: int, name: str, value: str) -> bool:
        wording, step = self._wording, self._steps[index]
        mentioned = wording.mentions(value)
        if wording.quotes(value) or self._is_target(step, value):
            return True
        if wording.leaves_choice and not mentioned:
            return any(table.singles_out(value, wording) for table in tables_with(value, self._before))
        if is_free_text(name):
            # Prose counts only where the instruction dictates it: by the field's name, or at length.
            announced = mentioned and re.search(
                rf"\b{re.escape(fold(name))}\W+(?:\w+ )?{re.escape(fold(value))}", fold(wording.text)
            )
            return bool(announced) or (mentioned and len(value.split()) >= 5)
        pools_of = self._state.pools_of.get(value, [])
        is_thing = any(
            field == KEY or suggests(field, "identifier") or suggests(field, "party") for _, field in pools_of
        )
        is_address = suggests(name, "party") or suggests(name, "identifier")
        if looks_like_identifier(value) or is_address or is_thing:
            return (
                is_thing
                or mentioned
                or bool(pools_of)
                or self._was_seen(index, value)
                or wording.hints_at(value)
            )
        if _overwrites(step, value):
            return mentioned or wording.hints_at(value) or bool(pools_of) or self._was_seen(index, value)
        is_category = any(field == name for _, field in pools_of)
        return mentioned and (wording.names(value) or is_category or wording.hints_at(name))

    def _was_seen(self, index: int, text: str) -> bool:
        outputs = (leaf for step in self._steps[:index] for _, leaf in leaves(step.output))
        return any(
            isinstance(leaf, str) and (holds(leaf, text) or leaf.startswith(text + "T")) for leaf in outputs
        )

    def _is_target(self, step: Step, value: Any) -> bool:
        """Whether the value picks the existing record that the step changes."""
        paths = (change.path[:-1] if change.kind == "added" else change.path for change in step.changes)
        return any(isinstance(key, str) and key == str(value) for path in paths for key in path[1:])


def _overwrites(step: Step, value: Any) -> bool:
    """Whether the step writes the value into an existing record. Then that is what the call is for."""
    return any(change.kind == "changed" and same(change.after, value) for change in step.changes)

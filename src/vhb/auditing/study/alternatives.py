"""The arguments of a run, and the wrong values that are worth trying for each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

from vhb.auditing.guesses.names import field_of, is_free_text, suggests
from vhb.auditing.guesses.wording import as_number
from vhb.auditing.study.parameters import Parameter
from vhb.auditing.study.playground import Playground
from vhb.auditing.study.values import (
    FILLER,
    MADE_UP_ADDRESS,
    Values,
    fit,
    given_leaves,
    looks_like_identifier,
)
from vhb.core.data import Path, replaced, same
from vhb.core.dates import ISO_DATE, TIME_OF_DAY
from vhb.core.links import is_link
from vhb.core.steps import Action


class Argument(NamedTuple):
    """One scalar in one step's arguments. The value is None for an optional argument that was left out."""

    step: int
    tool: str
    path: Path
    value: Any
    parameter: Parameter

    @property
    def subject(self) -> str:
        return f"{self.tool}.{field_of(self.path)}"

    def put(self, actions: Sequence[Action], value: Any) -> list[Action]:
        changed = Action(self.tool, replaced(actions[self.step].args, self.path, value))
        return [*actions[: self.step], changed, *actions[self.step + 1 :]]


def arguments_in(trial: Playground, actions: Sequence[Action], indexes: Iterable[int]) -> Iterator[Argument]:
    for index in indexes:
        action = actions[index]
        schema = trial.tools.get(action.tool, Parameter(action.tool))
        for path, value in given_leaves(action.args):
            yield Argument(index, action.tool, path, value, schema.at(path))
        for name, value in action.args.items():
            if is_link(value):
                yield Argument(index, action.tool, (name,), value, schema.at((name,)))
        for parameter in schema.fields:
            if action.args.get(parameter.name) in (None, [], {}):
                yield Argument(index, action.tool, (parameter.name,), None, parameter)


def list_arguments(action: Action, shortest: int) -> dict[str, list[Any]]:
    arguments = action.args.items()
    return {name: value for name, value in arguments if isinstance(value, list) and len(value) >= shortest}


def without_element(action: Action, name: str, place: int, *, parallel: bool = True) -> Action:
    """The call without one element of a list argument, and without its like in every list of that length."""
    length = len(action.args[name])
    shorter = {
        other: items[:place] + items[place + 1 :]
        for other, items in action.args.items()
        if isinstance(items, list) and len(items) == length and (parallel or other == name)
    }
    return Action(action.tool, action.args | shorter)


def alternatives(values: Values, argument: Argument) -> list[Any]:
    """Other values of the same type, the plainest mistakes first."""
    value, parameter = argument.value, argument.parameter
    options: list[Any]
    if value is None or is_link(value):
        options = [other for other in values.suggest(argument.tool, parameter) if other != []][:4]
        options = [other for other in options if not same(other, parameter.default)]
    elif isinstance(value, bool):
        options = [not value]
    elif parameter.enum:
        options = list(parameter.enum)
    else:
        kind = parameter.type or {str: "string", int: "integer", float: "number"}.get(type(value), "")
        options = [
            fit(other, Parameter("", kind, low=parameter.low, high=parameter.high))
            for other in _like(values, argument)
        ]
    return list(
        {repr(other): other for other in options if other is not None and not same(other, value)}.values()
    )


def _like(values: Values, argument: Argument) -> list[Any]:
    value, name = argument.value, field_of(argument.path)
    others = values.siblings(value, name, argument.tool)[:6]
    others += [
        other
        for other in values.named(name, argument.tool)
        if other not in others and str(other) != str(value)
    ][:3]
    number = as_number(value)
    if number is not None and (suggests(name, "identifier") or suggests(name, "party")):
        return [*others[:3], f"{value}1", *others[3:], f"1{value}", int(number) + 1]
    if number is not None:
        near = [
            number + 1,
            number * 10,
            number - 1,
            round(number / 2, 2),
            -number,
            0,
            round(number + 0.01, 6),
            float(round(number)),
        ]
        spell = (
            (lambda n: f"{n:.{len(value.partition('.')[2])}f}")
            if isinstance(value, str)
            else (lambda n: round(n, 9))
        )
        return [*map(spell, near[:3]), *others[:2], *map(spell, near[3:]), round(number) // 2]
    text = str(value)
    if found := ISO_DATE.fullmatch(text):
        return _other_times(found)
    if time := TIME_OF_DAY.fullmatch(text):
        return [f"{(int(time[1]) + hours) % 24:02}{text[time.end(1) :]}" for hours in (1, -1)]
    if is_free_text(name) or len(text.split()) > 3:
        return [FILLER, *changed_digits(text)[-1:], *others[:1], "", text[: len(text) // 2]]
    glued = [text + ("1" if text[-1:].isdigit() else "x"), "x" + text] if text and " " not in text else []
    made_up = changed_digits(text)[-1:] if looks_like_identifier(text) else []
    return [
        *others[:2],
        *glued[:1],
        *made_up,
        MADE_UP_ADDRESS if "@" in text else "lorem",
        *others[2:],
        *glued[1:],
        *argument.parameter.examples,
    ]


def _other_times(found: re.Match[str]) -> list[str]:
    try:
        day = date.fromisoformat(found[0][:10])
        days = [(day + timedelta(shift)).isoformat() + found[0][10:] for shift in (1, -1, 31, 365)]
    except (ValueError, OverflowError):
        return []
    hours = (
        [f"{found[0][:11]}{(int(found[5]) + shift) % 24:02}{found[0][13:]}" for shift in (1, -1)]
        if found[5]
        else []
    )
    return [*days[:2], *hours, *days[2:]]


def changed_digits(text: str) -> list[str]:
    """`text` with its first and with its last number raised by one."""
    places = [found.end() - 1 for found in re.finditer(r"[0-9]+", text)]
    return [
        f"{text[:i]}{(int(text[i]) + 1) % 10}{text[i + 1 :]}" for i in dict.fromkeys(places[:1] + places[-1:])
    ]

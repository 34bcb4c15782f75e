"""The other values that are worth trying for one argument of the reference."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from string import digits, whitespace
from typing import Any

from vhb.core.data import same
from vhb.core.links import is_link
from vhb.core.steps import Step
from vhb.runs.player import Position
from vhb.spec.constraints import FILLER, MADE_UP_WORD
from vhb.spec.state.arguments import Argument, keys_beside
from vhb.spec.state.parameters import Parameter
from vhb.spec.study.editing import is_one_token, may_edit
from vhb.spec.study.study import Study
from vhb.spec.study.values import MADE_UP_ADDRESS, fit
from vhb.text.moments import Moment, read_moment, readings
from vhb.text.names import field_of
from vhb.text.numerals import EXACT, Numeral, exactly, like, read_numeral
from vhb.text.tokens import has_digit, is_prose, looks_like_identifier, tokens, word_count

ABSURD = 1000
"""A value this many times too large or too small is wrong, whatever the instruction means."""
# A few of each sort leave the budget to the other arguments.
_OF_A_SORT = 4
_CHOICES = 8
# How a description spells a value that the tool takes.
_CONSTANT = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")


def alternatives(study: Study, argument: Argument, run: Position | None = None) -> list[Any]:
    """Other values of the same type, the hardest to dispute first. The argument is of `run`, or of the reference."""
    value, parameter = argument.value, argument.parameter
    options: list[Any]
    if value is None or is_link(value):
        options = [other for other in study.values.suggest(argument.tool, parameter) if other != []][
            :_OF_A_SORT
        ]
        if isinstance(parameter.default, str) and (tool := study.trial.tools.get(argument.tool)):
            names = {part.name for part in tool.fields}
            options[:0] = [word for word in _CONSTANT.findall(tool.description) if word not in names][::-1][
                :_OF_A_SORT
            ]
        options = [other for other in options if not same(other, parameter.default)]
    elif isinstance(value, bool):
        options = [not value]
    elif parameter.enum:
        options = list(parameter.enum)
    else:
        kind = parameter.type or {str: "string", int: "integer", float: "number"}.get(type(value), "")
        shape = Parameter("", kind, low=parameter.low, high=parameter.high)
        options = [fit(other, shape) for other in _others(study, argument, run or study.reference.position)]
    return list(
        {repr(other): other for other in options if other is not None and not same(other, value)}.values()
    )


def _others(study: Study, argument: Argument, run: Position) -> list[Any]:
    value, name = argument.value, field_of(argument.path)
    seen = [step.output for step in run.steps[: argument.step]]
    # What a look-up listed beside the value is what an agent would mix it up with.
    real = (
        _rival_records(study, argument)
        or [key for key in keys_beside(seen, value) if key != value][:_OF_A_SORT]
    )
    real += study.values.siblings(value, name, argument.tool)[:_OF_A_SORT]
    is_record = bool(study.clues.named_by(argument))
    real += [other for other in study.values.named(name, argument.tool) if str(other) != str(value)][
        :_OF_A_SORT
    ]
    text = str(value)
    if numeral := read_numeral(text.strip() if isinstance(value, str) else value):
        if is_record:
            return [*real, f"{value}1", f"1{value}", int(numeral.value) + 1]
        numbers = _other_numbers(numeral, study.instruction.quantities, is_whole=type(value) is int)
        if not isinstance(value, str):
            return [*(like(value, number) for number in numbers), *real[:1]]
        return [*(text.replace(text.strip(), numeral.spell(number)) for number in numbers), *real[:1]]
    if moment := read_moment(value):
        return [*_other_moments(study, moment), *real[:_OF_A_SORT]]
    step = run.steps[argument.step]
    appended = [text + ("1" if text[-1:].isdigit() else "x")] if is_one_token(text) else []
    if not may_edit(argument, step):
        return [
            *real[:1],
            *appended,
            MADE_UP_WORD if appended else FILLER,
            *real[1:],
            *argument.parameter.examples,
        ]
    if is_prose(text) and not is_record:
        old = kept_text(step, text)
        other_values = _with_other_values(study, text)
        only_new = [text.replace(old, "", 1).strip(whitespace + ",;.")] if old else []
        return [
            FILLER,
            *only_new,
            *islice(other_values, 1),
            text[: len(text) // 2],
            "",
            *other_values,
            *real[:1],
        ]
    made_up = [*changed_digits(text)[-1:], MADE_UP_ADDRESS if "@" in text else MADE_UP_WORD]
    # A phone number with a letter before it is still that number.
    prefixed = ["x" + text] if appended and any(map(str.isalpha, text)) else []
    blank = [] if looks_like_identifier(text) or is_record else [""]
    # Free places in a series, such as slots, are in no table.
    series = [text[:-1] + digit for digit in digits] if text[-1:].isdigit() and not is_record else []
    return [
        *real[:1],
        *appended,
        *made_up,
        *real[1:],
        *series,
        *prefixed,
        *blank,
        *argument.parameter.examples,
    ]


def kept_text(step: Step, text: str) -> str:
    """The old text that a call keeps by passing it on with more, as when it appends to a note."""
    before = (change.before for change in step.changes if change.after == text)
    return next((old for old in before if isinstance(old, str) and word_count(old) > 1 and old in text), "")


def _rival_records(study: Study, argument: Argument) -> list[Any]:
    """A rival for each clue that one can lack, then each other choice, the most and the least alike first."""
    rivals = sorted(study.clues.rivals(study.clues.named_by(argument)), key=lambda pair: pair[1].unlikeness)
    lacking = {
        found.lacks: name for name, found in reversed(rivals) if found.lacks and not found.is_mentioned
    }
    mentioned = [name for name, found in rivals if found.is_mentioned]
    fitting = [name for name, found in rivals if not found.lacks and not found.is_mentioned]
    ends = [name for pair in zip(fitting, reversed(fitting), strict=True) for name in pair]
    return [*list(lacking.values())[:_OF_A_SORT], *ends[:_CHOICES], *mentioned[:_OF_A_SORT]]


@exactly
def _other_numbers(numeral: Numeral, stated: list[Decimal], *, is_whole: bool) -> list[Decimal]:
    number, unit = numeral.value, Decimal(1).scaleb(-numeral.places)
    cent = Decimal(1 if is_whole else "0.01")
    step = min(unit, cent)
    tiny = (number / ABSURD).quantize(step)
    others: list[Decimal] = [
        (number or Decimal(1)) * ABSURD,
        number + step,
        number - 1,
        number + 1,
        tiny or cent,
    ]
    if -number in stated:  # The instruction may give the sign in words.
        others.insert(0, -number)
    # Just past, and just at, the nearest numbers that the instruction states. Each may be a limit.
    for side in (1, -1):
        if beyond := [other for other in stated if side * (other - number) > 0]:
            limit = min(beyond, key=lambda other: abs(other - number))
            others += [limit + side, limit, limit + side * cent]
    others += [
        number * 10,
        (number / 2).quantize(unit),
        Decimal(0),
        -number,
    ]
    return [*others, number - step, number.to_integral_value()]


def _other_moments(study: Study, moment: Moment) -> list[str]:
    instruction, others = study.instruction, []
    if moment.day:
        others += [moment.shifted(days=days) for days in (1, -1)]
    if moment.time is not None:
        others += [moment.shifted(hours=hours) for hours in (1, -1)]
        # Each time that the instruction states, and half an hour past it.
        for at in sorted(instruction.times)[:_OF_A_SORT]:
            stated = moment._replace(at=moment.at.replace(hour=at.hour, minute=at.minute))
            others += [stated.shifted(minutes=30 if at > moment.time else -30), stated.shifted()]
        others += [moment.shifted(minutes=minutes) for minutes in (30, -30, 6 * 60, -6 * 60)]
    if moment.day:
        spelt = {readings(text)[0].at.date() for text in instruction.dates if readings(text)}
        gaps = {(day - moment.day).days for day in spelt} | {
            day - moment.day.day for day in instruction.day_numbers
        }
        for gap in sorted(gaps - {0}, key=lambda gap: (abs(gap), gap))[:_OF_A_SORT]:
            others += [moment.shifted(days=gap + (1 if gap > 0 else -1)), moment.shifted(days=gap)]
        others += [moment.shifted(days=days) for days in (31, -31, 365, -365, 500 * 365)]
    return [other for other in others if other]


def _with_other_values(study: Study, text: str) -> Iterator[str]:
    """The text with one of its numbers or ids changed. Those that the instruction gives come first."""
    found = [token for token in dict.fromkeys(tokens(text)) if has_digit(token)]
    for token in sorted(found, key=lambda token: not study.instruction.mentions(token))[:_OF_A_SORT]:
        yield text.replace(token, changed_digits(token)[-1]) if changed_digits(token) else text
        if numeral := read_numeral(token):
            yield text.replace(token, numeral.spell(EXACT.multiply(numeral.value, ABSURD)))


def changed_digits(text: str) -> list[str]:
    """`text` with its first and with its last number raised by one."""
    places = [found.end() - 1 for found in re.finditer(r"[0-9]+", text)]
    return [
        f"{text[:i]}{(int(text[i]) + 1) % 10}{text[i + 1 :]}" for i in dict.fromkeys(places[:1] + places[-1:])
    ]

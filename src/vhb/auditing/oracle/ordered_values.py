"""The rules for another number, date or time. One that the instruction gives may be a limit, as in "from 19:00"."""

import re
from calendar import monthrange
from collections.abc import Callable, Collection, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from vhb.auditing.oracle.rulings import Question, Ruling, open_value, wrong
from vhb.core.data import same
from vhb.core.steps import Action
from vhb.spec import causes
from vhb.spec.opinion import Proviso, Slider
from vhb.spec.study.alternatives import ABSURD
from vhb.spec.study.arguments import arguments_in
from vhb.text.moments import YEARS, Moment, read_moment
from vhb.text.numerals import exact, exactly, like, read_numeral
from vhb.text.rounding import may_be_rounded

# A thousandth of a small amount is rounded to a cent, or to one.
_ABSURDLY_SMALL = 100
_CENTS = 2
# A smaller whole number is in a record by chance.
_SMALLEST_COPIED = 10
_HOURS = 24
# A number that is further off than this factor is about something else.
_NEAR = 5


@exactly
def weigh_number(question: Question, wanted: Decimal, got: Decimal) -> Ruling:
    study = question.study
    stated = [number for number in study.instruction.numbers if number == wanted or number not in YEARS]
    if got == wanted or abs(got - wanted) <= abs(wanted) / 10**9:
        return open_value("it is the same number", "right", doubt=causes.REWORDED_VALUE)
    guess = study.wording.loosens(wanted)
    if _is_absurd(question, wanted, got, stated):
        return wrong("that is absurd", "construction", guess=guess)
    if wanted in stated and got not in stated:
        ruling = wrong(
            "the instruction gives that number", "instruction", guess=guess, proviso=_side(wanted, got)
        )
    elif wanted not in stated and got not in stated and (source := _copied_from(question, wanted, got)):
        reason = f"the reference copies it from {source}, which the instruction names"
        ruling = wrong(reason, "instruction", guess=study.wording.allows_rounding, proviso=_side(wanted, got))
    elif wanted not in stated and (span := _span_left(question, wanted, got, exact)):
        ruling = wrong(span, "instruction")
    elif wanted not in stated and may_be_rounded(wanted, got, study.wording.allows_rounding):
        ruling = open_value("that may be the number rounded", "wrong", doubt=causes.ROUNDING)
    else:
        unused = (n for n in study.instruction.quantities if not question.is_passed_elsewhere(float(n)))
        limits = [
            n for n in unused if abs(wanted) / _NEAR <= abs(n) <= abs(wanted) * _NEAR and n not in YEARS
        ]
        ruling = _against_limits(wanted, got, limits, float(abs(got - wanted) / (abs(wanted) or 1)))
        if got == -wanted:
            ruling = open_value("the instruction may give the sign in words", "wrong", suspicion=3)
        elif _picks_an_item(question):
            ruling = open_value("that picks another item", "either", suspicion=0.5)
        elif question.is_passed_elsewhere(question.got) and got in stated:
            ruling = open_value("the reference has another use for that one", "wrong", suspicion=2)
    return ruling._replace(slider=_slider(question, wanted, got))


def _copied_from(question: Question, wanted: Decimal, got: Decimal) -> str:
    """The record that the call is about, if the instruction names it and it holds this number and not the run's."""
    study = question.study
    if abs(wanted) < _SMALLEST_COPIED and wanted == wanted.to_integral_value():
        return ""
    for argument in arguments_in(study.trial.tools, question.reference.actions, [question.argument.step]):
        for record, _ in (
            study.clues.named_by(argument) if study.instruction.contains(str(argument.value)) else ()
        ):
            held = {exact(value) for value in record.fields.values()}
            if wanted in held and got not in held:
                return str(argument.value)
    return ""


def _picks_an_item(question: Question) -> bool:
    """Whether the number is in the name of what the call changes, as 5 is in `port5`."""
    keys = (key for change in question.step.changes for key in change.path if isinstance(key, str))
    return any(re.findall(r"\d+", key) == [str(question.argument.value)] for key in keys)


def _is_absurd(question: Question, wanted: Decimal, got: Decimal, stated: list[Decimal]) -> bool:
    if abs(got) >= ABSURD * (abs(wanted) or 1):
        return got not in stated
    value = question.argument.value
    is_setting = any(
        change.kind == "changed" and same(change.after, value) for change in question.step.changes
    )
    if got <= 0 < wanted:
        return not is_setting  # A heater may be set to zero. Paying or ordering zero does none of the work.
    # "Up to 50" allows very little too.
    return 0 < got * _ABSURDLY_SMALL <= wanted and not any(number >= wanted for number in stated)


def _slider(question: Question, wanted: Decimal, got: Decimal) -> Slider | None:
    argument, numeral = question.argument, read_numeral(question.argument.value)

    def run_with(number: Decimal) -> tuple[Sequence[Action], None]:
        return argument.put(question.reference.actions, like(argument.value, number)), None

    if numeral is None:
        return None
    places = max(numeral.places, _CENTS * isinstance(argument.value, float))
    return Slider(wanted, got, Decimal(1).scaleb(-places), run_with)


def weigh_moment(question: Question, wanted: Moment, got: Moment) -> Ruling:
    instruction = question.study.instruction
    if (wanted.day, wanted.time) == (got.day, got.time):
        return open_value("it is spelt otherwise", "right", doubt=causes.REWORDED_VALUE)
    if wanted.day and got.day and wanted.day != got.day:
        # Only the day's number is read in a date with a month's name, so the same day of another month is no match.
        is_other_stated = got.day in instruction.days or (
            got.day.day != wanted.day.day and got.day.day in instruction.day_numbers
        )
        if instruction.states_day(wanted.day) and not is_other_stated:
            return wrong("the instruction gives that day", "instruction", proviso=_side(wanted.day, got.day))
        if span := _span_left(question, wanted.day, got.day, partial(_as_day, month=wanted.day)):
            return wrong(span, "instruction")
        start = wanted.day.toordinal() - wanted.day.day
        days = {day.toordinal() for day in instruction.days} | {
            start + day for day in instruction.day_numbers
        }
        return _against_limits(
            wanted.day.toordinal(), got.day.toordinal(), days, abs((got.day - wanted.day).days)
        )
    if wanted.time is None or got.time is None:
        return open_value("it is the same day", "right", doubt=causes.REWORDED_VALUE)
    if instruction.states_time(wanted.time) and not instruction.states_time(got.time):
        return wrong("the instruction gives that time", "instruction", proviso=_side(wanted.time, got.time))
    if span := _span_left(question, wanted.time, got.time, _as_time):
        return wrong(span, "instruction")
    return _against_limits(
        wanted.time, got.time, instruction.times, abs((got.at - wanted.at) / timedelta(hours=1))
    )


def _span_left(question: Question, wanted: Any, got: Any, read: Callable[[str], Any]) -> str:
    """Says so if the instruction states a span that holds the reference's value, and none that holds the run's."""
    spans = [
        (low, high, read(low), read(high))
        for low, high in question.study.instruction.spans
        if not (question.is_passed_elsewhere(low) or question.is_passed_elsewhere(high))
    ]
    spans = [span for span in spans if None not in span]
    if any(low <= got <= high for _, _, low, high in spans):
        return ""
    return next(
        (f"the instruction has {first} to {last}" for first, last, low, high in spans if low < wanted < high),
        "",
    )


def _as_day(text: str, month: date) -> date | None:
    if moment := read_moment(text):
        return moment.day
    return (
        month.replace(day=int(text))
        if text.isdigit() and 1 <= int(text) <= monthrange(month.year, month.month)[1]
        else None
    )


def _as_time(text: str) -> time | None:
    if moment := read_moment(text):
        return moment.time
    return time(int(text)) if text.isdigit() and int(text) < _HOURS else None


def _side(wanted: Any, got: Any) -> Proviso:
    return "above" if got > wanted else "below"


def _against_limits(wanted: Any, got: Any, stated: Collection[Any], distance: float) -> Ruling:
    """Any value that the instruction states may be a limit on this one. The further off, the more suspect."""
    (low, high), far = sorted((wanted, got)), distance / (1 + distance)
    if got in stated:
        # It is the other end of a span, or else it is stated for some other purpose.
        is_next = not any(low < limit < high for limit in stated) and wanted in stated
        return open_value("the instruction has that one too", "right", suspicion=-0.5 if is_next else 0.9)
    if any(low < limit < high for limit in stated):
        return open_value("it lies past what may be a limit in the instruction", "wrong", suspicion=2 + far)
    if any(limit <= low for limit in stated) and any(limit >= high for limit in stated):
        return open_value("it lies within what the instruction states", "right", suspicion=-1)
    return open_value("the instruction does not give it", "wrong", suspicion=1 + far)

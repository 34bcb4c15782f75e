"""Infers the constraints on a number, a day or a time. One that a text gives may be a limit, as in "from 19:00"."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from vhb.core.data import same
from vhb.spec import causes
from vhb.spec.constraints import Equals, OneOf, Part, Within, measure
from vhb.spec.inference.draft import Draft
from vhb.spec.rules import Value
from vhb.spec.state.arguments import arguments_in, given_leaves
from vhb.spec.state.outputs import texts_read
from vhb.spec.study.alternatives import ABSURD
from vhb.spec.terms import Basis
from vhb.text.guess import NO_GUESS, Guess
from vhb.text.instruction import Instruction
from vhb.text.limits import Limit, Span, limits_in
from vhb.text.moments import YEARS, Moment
from vhb.text.names import nouns, suggests
from vhb.text.numerals import exact, exactly, like, numbers_in
from vhb.text.tokens import has_digit
from vhb.text.wording import leaves_amount_open

# A thousandth of a small amount is rounded to a cent, or to one.
_ABSURDLY_SMALL = 100
# No task leaves a choice of days that is this wide.
_DAYS_OFF = 120 * 365
# A smaller whole number is in a record by chance.
_SMALLEST_COPIED = 10
# A limit that is further off than this factor is about something else.
_NEAR = 5
# A text may give in dollars what a tool takes in cents.
_SCALES = (1, 100)

_limits_in = lru_cache(maxsize=256)(limits_in)


def absurd_rules(draft: Draft, wanted: Decimal, unless: Guess = NO_GUESS) -> Iterator[Value]:
    stated, size = draft.study.instruction.quantities, float(abs(wanted) or 1)
    high = None if any(number >= ABSURD * size for number in stated) else math.nextafter(ABSURD * size, 0)
    low = high and -high
    # A heater may be set to zero. Paying or ordering zero does none of the work.
    if wanted > 0 and not any(c.kind == "changed" and same(c.after, draft.value) for c in draft.step.changes):
        # "Up to 50" allows very little too.
        low = math.nextafter(
            0 if any(number >= wanted for number in stated) else size / _ABSURDLY_SMALL, math.inf
        )
    yield draft.rule(
        "absurd",
        "is not absurd",
        Within(low, high),
        "construction",
        "a value far from the reference's is absurd",
        unless,
    )


def _is_stated(draft: Draft, number: Decimal) -> bool:
    """The 1 of a name that the reference passes whole, such as "eu-1", belongs to that name."""
    instruction = draft.study.instruction
    if number not in instruction.numbers or number in instruction.quantities:
        return number in instruction.numbers
    text = instruction.text
    for _, value in given_leaves([action.args for action in draft.reference.actions]):
        if isinstance(value, str) and value[:1].isalpha() and has_digit(value):
            text = text.replace(value, " ")
    return number in Instruction(text).numbers


@exactly
def number_rules(draft: Draft, wanted: Decimal) -> Iterator[Value]:
    study, says = draft.study, f"is {draft.shown}"
    own = [limit for limit in _limits_in(study.instruction.text)[0] if not limit.is_for_moments]
    loose = _guess([limit for limit in own if exact(limit.value) == wanted])
    yield from absurd_rules(draft, wanted, loose)
    low, high, open_ = _range_of(draft, wanted, own)
    if is_stated := _is_stated(draft, wanted):
        source, open_ = ("stated_number", "the instruction gives that number"), loose
    elif span := _span_around(draft, wanted, "number"):
        source, open_ = None, Guess("a span in the instruction")
        yield span
    else:
        source = _source_of(draft, wanted)
        open_ = open_ or study.request.leaves_amount_open or study.wording.allows_rounding
    is_derived = not is_stated
    rounding = draft.rule(
        "rounding",
        "is not rounded",
        Equals(draft.value),
        "guess",
        "a rounded number may do",
        doubt=causes.ROUNDING.name,
    )
    if source and not (open_ := open_ or study.wording.is_not_english):
        yield draft.rule(
            source[0],
            says,
            Equals(draft.value, may_round=is_derived),
            "instruction",
            source[1],
            is_derived=is_derived,
        )
        if is_derived and wanted != wanted.to_integral_value():
            yield rounding
        return
    if low is not None or high is not None:
        yield _range_rule(
            draft, low, high, "number", open_, is_sure=source is not None, is_derived=is_derived
        )
    unit = Decimal(1) if abs(wanted) >= 1 or wanted == 0 else abs(wanted) / 10
    near = [wanted + unit, wanted - unit, *(end for end in (low, high) if end is not None)] if open_ else []
    inside = (
        n for n in near if n != wanted and n > 0 and (low is None or n >= low) and (high is None or n <= high)
    )
    plausible = [like(draft.value, number) for number in dict.fromkeys(inside)]
    reason = f"it may be open, because of {open_.rests_on}" if open_ else "the instruction does not give it"
    if wanted != wanted.to_integral_value():
        yield draft.rule(
            "other_number",
            f"is about {draft.shown}",
            Equals(draft.value, may_round=True),
            "guess",
            reason,
            plausible=plausible,
        )
        yield rounding
    else:
        yield draft.rule("other_number", says, OneOf([draft.value]), "guess", reason, plausible=plausible)


def _guess(limits: list[Limit]) -> Guess:
    return Guess(f"the words {limits[0].words!r} beside {limits[0].value}") if limits else NO_GUESS


def _range_of(
    draft: Draft, wanted: Decimal, own: list[Limit]
) -> tuple[Decimal | None, Decimal | None, Guess]:
    """The ends of a range that the instruction, the tool or a look-up may give, and that guess."""
    argument, tool = draft.argument, draft.study.trial.tools.get(draft.argument.tool)
    read = texts_read(draft.reference.steps[: argument.step])
    text = "\n".join([read, tool.description if tool else "", argument.parameter.description])
    (limits, spans), words = _limits_in(text), nouns(f"{draft.name} {argument.tool}")

    def is_about_it(sentence: str) -> bool:
        return bool(words & nouns(sentence))

    for scale in _SCALES if "cent" in words | nouns(text) else _SCALES[:1]:
        for span in (*spans, *_limits_in(draft.study.instruction.text)[1]):
            low, high = (scale * (exact(end) or Decimal(0)) for end in span[:2])
            if (
                low < high
                and low <= wanted <= high
                and (is_about_it(span.sentence) or (scale == 1 and low < wanted < high))
            ):
                return low, high, Guess(f"the span from {span.low} to {span.high}")
        for limit in (*own, *(limit for limit in limits if not limit.is_for_moments)):
            end = scale * (exact(limit.value) or Decimal(0))
            is_near = (
                abs(wanted) / _NEAR <= abs(end) <= abs(wanted) * _NEAR and limit.side * (end - wanted) >= 0
            )
            if end == wanted or (is_near and (limit in own or (limit.side and is_about_it(limit.sentence)))):
                return (end if limit.side < 0 else None), (end if limit.side > 0 else None), _guess([limit])
    sentences = filter(is_about_it, re.split(r"(?<=[.!?])\s", text))
    return None, None, next(filter(None, map(leaves_amount_open, sentences)), NO_GUESS)


def _source_of(draft: Draft, wanted: Decimal) -> tuple[str, str] | None:
    """The rule of inference and the reason, if the reference did not choose the number but found it."""
    study, argument = draft.study, draft.argument
    if abs(wanted) >= _SMALLEST_COPIED or wanted != wanted.to_integral_value():
        for other in arguments_in(study.trial.tools, draft.reference.actions, [argument.step]):
            records = study.clues.named_by(other) if study.instruction.contains(str(other.value)) else []
            if any(wanted in map(exact, record.fields.values()) for record, _ in records):
                return (
                    "copied_number",
                    f"the reference copies it from {other.value}, which the instruction names",
                )
    # Whoever is free to choose takes a round number, such as 40, 250 or 1500.
    is_round = re.fullmatch(r"\d5?", "".join(map(str, wanted.normalize().as_tuple().digits))) is not None
    if draft.read and (not is_round or (suggests(draft.name, "amount") and wanted > 0)):
        return (
            "worked_out_number",
            "the reference works it out from its look-ups, and no text leaves a choice",
        )
    if abs(wanted) >= _SMALLEST_COPIED and wanted in numbers_in(draft.read):
        return "shown_number", "the reference takes it from a look-up, and no text leaves a choice"
    return None


def moment_rules(draft: Draft, wanted: Moment) -> Iterator[Value]:
    instruction, wording = draft.study.instruction, draft.study.wording
    limits, spans = _limits_in(instruction.text)
    shifts: list[str | None] = []
    is_open = draft.study.request.leaves_choice
    parts: dict[Part, bool] = {}
    if wanted.day:
        parts["day"] = instruction.states_day(wanted.day)
    if wanted.time is not None:
        parts["time"] = instruction.states_time(wanted.time)
    if wanted.day:
        day = wanted.day.toordinal()
        yield draft.rule(
            "absurd",
            "is not absurd",
            Within(day - _DAYS_OFF, day + _DAYS_OFF, "day"),
            "construction",
            "a value far from the reference's is absurd",
            # A tool may need a date that the task does not care about, as a payment's.
            NO_GUESS if parts["day"] or wording.speaks_of_days else Guess("the instruction naming no day"),
        )
    for part, is_stated in parts.items():
        here = measure(draft.value, part)
        ends = [(limit, end) for limit in limits if (end := _stated(limit.value, part, wanted)) is not None]
        # "From 9 to 10" is exact where the reference passes both.
        ends = [
            (limit, end)
            for limit, end in ends
            if not (limit.is_for_moments and _starts_its_span(draft, limit, spans, part, wanted))
        ]
        loose = _guess([limit for limit, end in ends if end == here]) or wording.is_not_english
        if is_stated and not loose:
            says = f"has the {part} of {draft.shown}"
            yield draft.rule(
                f"stated_{part}",
                says,
                Equals(draft.value, part),
                "instruction",
                f"the instruction gives that {part}",
            )
            continue
        if span := _span_around(draft, here, part, wanted):
            yield span
        low, high = (
            next(
                (
                    end
                    for limit, end in ends
                    if limit.side == side and here is not None and side * (end - here) >= 0
                ),
                None,
            )
            for side in (-1, 1)
        )
        if low is not None or high is not None:
            yield _range_rule(
                draft,
                low,
                high,
                part,
                loose,
                is_sure=is_stated and here in (low, high) and not wording.is_not_english,
            )
        if is_open or span or ends or loose:
            steps = (
                ({"days": 1}, {"days": -1})
                if part == "day"
                else ({"minutes": 15}, {"minutes": -15}, {"minutes": 30}, {"minutes": -30})
            )
            shifts += [wanted.shifted(**step) for step in steps]
    reason = "the instruction may leave it open" if shifts else "the instruction does not give it"
    yield draft.rule(
        "other_moment",
        f"is {draft.shown}",
        OneOf([draft.value]),
        "guess",
        reason,
        plausible=list(filter(None, shifts)),
    )


def _stated(text: str, part: Part, near: Moment | None) -> Decimal | None:
    """The place of a stated value on a scale. A bare number is an hour, or a day of the reference's month."""
    if part == "number":
        return None if exact(text) in YEARS else exact(text)
    own = Instruction(text)
    if part == "time":
        return next((Decimal(60 * at.hour + at.minute) for at in own.times), None)
    if own.days:
        return Decimal(min(own.days).toordinal())
    start = near.day.toordinal() - near.day.day if near and near.day else 0
    return next((Decimal(start + day) for day in own.day_numbers), None)


def _is_passed(draft: Draft, end: Decimal | None, part: Part) -> bool:
    return end is not None and any(measure(other, part) == end for other, _ in draft.passed_elsewhere())


def _starts_its_span(draft: Draft, limit: Limit, spans: list[Span], part: Part, near: Moment) -> bool:
    return any(
        limit.value in span[:2] and any(_is_passed(draft, _stated(end, part, near), part) for end in span[:2])
        for span in spans
    )


def _span_around(
    draft: Draft, wanted: Decimal | None, part: Part, near: Moment | None = None
) -> Value | None:
    """Two values that stand close together in the instruction, in any language, with the reference's between them."""
    spans = [
        (texts, [_stated(text, part, near) for text in texts]) for texts in draft.study.instruction.spans
    ]
    ranges = [
        (texts, low, high)
        for texts, (low, high) in spans
        if low is not None and high is not None and low < high
        if not (_is_passed(draft, low, part) or _is_passed(draft, high, part))
    ]
    for (first, last), low, high in ranges:
        if wanted is not None and low < wanted < high:
            # A value in any other span of the instruction may be meant too.
            within = Within(float(min(r[1] for r in ranges)), float(max(r[2] for r in ranges)), part)
            return draft.rule(
                "span",
                f"is from {first} to {last}",
                within,
                "instruction",
                f"the instruction has {first} to {last}",
            )
    return None


def _range_rule(
    draft: Draft,
    low: Decimal | None,
    high: Decimal | None,
    part: Part,
    guess: Guess,
    *,
    is_sure: bool,
    is_derived: bool = False,
) -> Value:
    """A value that would else have to be exact stays sure on the side that the words leave closed."""
    within = Within(None if low is None else float(low), None if high is None else float(high), part)
    reason = f"{guess.rests_on or 'the instruction'} may set a limit"
    basis: Basis = "instruction" if is_sure else "guess"
    return draft.rule(
        "limit",
        "keeps to the limit that the task gives",
        within,
        basis,
        reason,
        suspicion=2,
        is_derived=is_derived,
    )

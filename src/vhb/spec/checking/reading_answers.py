"""Reads an answer that no mutation made. It may spell a fact in any way, so only plain cases are decided."""

import re
import unicodedata
from decimal import Decimal

from vhb.core.snapshot import Snapshot
from vhb.spec import causes
from vhb.spec.edits import Edit
from vhb.spec.rules import Answer
from vhb.spec.state.records import Records, records_of
from vhb.text.completion import Completion, key_before
from vhb.text.facts import CURRENCY_SIGNS, find_fact
from vhb.text.formulas import is_formula
from vhb.text.moments import read_moment
from vhb.text.numerals import EXACT, exact, numbers_in
from vhb.text.replies import alternatives_to, is_negated, is_thinking, listed_with, spells_out, takes_back
from vhb.text.rounding import may_be_rounded
from vhb.text.slot_values import LONGEST_VALUE, parts_of
from vhb.text.tokens import fold, has_digit, holds, looks_like_identifier

_DECORATION = "*_`\"' .!"
_NOON = 12
# Further on, "that is wrong" is about something else.
_NEXT_CLAUSE = 40
# A model that repeats itself gives a value thousands of times.
_MENTIONS_READ = 20
_LARGEST_RELATIVE = Decimal("0.1")


def is_near_enough(wanted: Answer, fact: Decimal, given: Decimal) -> bool:
    """Whether a number may be the fact rounded, or lies within what may be a tolerance, absolute or relative."""
    gap = abs(EXACT.subtract(fact, given))
    return may_be_rounded(fact, given, wanted.invites_rounding) or any(
        gap <= tolerance or (tolerance < _LARGEST_RELATIVE and gap <= EXACT.multiply(tolerance, abs(fact)))
        for tolerance in map(Decimal, wanted.tolerances)
    )


def read_answer(wanted: Answer, answer: str, state: Snapshot | None = None) -> Edit:
    """How an answer differs from the reference's, for a task that has facts."""
    facts = [fact for fact in wanted.facts if find_fact(wanted.text, fact)]
    if facts and not answer.strip():
        return Edit("wrong", causes.NO_ANSWER, f"the answer does not give {facts[0]!r}")
    if fold(answer).strip(_DECORATION) == fold(wanted.text).strip(_DECORATION):
        return Edit("right", causes.WRAPPED_ANSWER, "the answer differs only in case and decoration")
    if len(facts) == 1 and (edit := _by_its_slot(wanted, facts[0], answer, state)):
        return edit
    lacking = [fact for fact in facts if not gives_fact(wanted, answer, fact)]
    doubts = [_doubt(wanted, fact, answer, gives_others=lacking != facts) for fact in lacking]
    for fact, doubt in zip(lacking, doubts, strict=True):
        if not doubt:
            cause = causes.WRONG_ANSWER if lacking == facts else causes.PARTIAL_ANSWER
            return Edit("wrong", cause, f"the answer does not give {fact!r}", fact=fact)
    if doubts:
        return _unread(doubts[0])
    for fact in facts:
        if (edit := _withdrawn(answer, fact)) and not _withdrawn(wanted.text, fact):
            return edit
        if not Completion(answer, facts, wanted.opening).slot and (
            rival := _rival_beside(wanted, fact, answer)
        ):
            return Edit("wrong", causes.HEDGED_ANSWER, f"the answer gives {fact!r} or {rival!r}")
    return _unread("the answer may give the facts, and may or may not commit to them")


def _withdrawn(answer: str, fact: str) -> Edit | None:
    """A number that is denied wherever it stands, or any fact that is taken back after its last mention."""
    spans = find_fact(answer, fact)
    if spans and has_digit(fact) and all(is_negated(answer, span.start) for span in spans):
        return Edit("wrong", causes.NEGATED_ANSWER, f"the answer denies {fact!r}")
    if spans and takes_back(answer[spans[-1].end :][:_NEXT_CLAUSE]):
        return Edit("wrong", causes.CONTRADICTED_ANSWER, f"the answer takes {fact!r} back")
    return None


def _unread(why: str) -> Edit:
    return Edit("neither", causes.OTHER_TEXT, why, "guess")


def _by_its_slot(wanted: Answer, fact: str, answer: str, state: Snapshot | None) -> Edit | None:
    opening = wanted.opening or key_before(wanted.text, fact)
    if not (slot := Completion(wanted.text, [fact], opening).slot):
        return None
    real, tag = Completion(answer, [fact], opening), re.match(r"\s*<(\w+)>", answer)
    if tag and is_thinking(tag[1]) and f"</{tag[1]}>" not in answer:
        return Edit("wrong", causes.ANSWER_IN_THINKING, "the thinking is cut off, and no answer follows it")
    marked = sorted(
        (marker for marker in real.markers if marker.name == slot.name), key=lambda marker: marker.start
    )
    reply = answer[real.thinking.end :] if real.thinking else answer
    if reply != answer and find_fact(answer, fact) and not marked and not gives_fact(wanted, reply, fact):
        return Edit("wrong", causes.ANSWER_IN_THINKING, f"{fact!r} is only in the thinking")
    if not marked:
        return None
    value = answer[marked[-1].first : marked[-1].last]
    if gives_fact(wanted, value, fact):
        earlier = [answer[marker.first : marker.last] for marker in marked[-2:-1]]
        joined = "".join(f"{text}{answer[marked[-2].end : marked[-1].start]}" for text in earlier) + value
        rival = _rival_beside(wanted, fact, joined) or _other_number_in(wanted, fact, value)
        return (
            Edit("wrong", causes.HEDGED_ANSWER, f"the answer gives {fact!r} or {rival!r}") if rival else None
        )
    cause = causes.CONTRADICTED_ANSWER if find_fact(answer, fact) else causes.WRONG_ANSWER
    wrong = Edit("wrong", cause, f"the answer's final value is {value!r}, and not {fact!r}", fact=fact)
    if state and _name_rivals(records_of(state), fact, value):
        return wrong
    if is_formula(fact) or is_formula(value):
        return _unread(f"only algebra can tell whether {value!r} is {fact!r}")
    is_alike = (exact(fact) is None) == (exact(value) is None) and has_digit(fact) == has_digit(value)
    if "".join(fold(value).split()) == "".join(fold(fact).split()):
        return _unread(f"{value!r} differs from {fact!r} only in its spaces")
    if not is_alike or (not has_digit(fact) and set(_plain_words(fact)) & set(_plain_words(value))):
        return None  # It may be another name for the same thing.
    return wrong


def _name_rivals(records: Records, fact: str, value: str) -> bool:
    """Whether two texts name different records of one table, however alike they look."""
    ours, theirs = ({record for record, _ in records.named(name)} for name in (fact, value))
    return ours.isdisjoint(theirs) and any(one.table is other.table for one in ours for other in theirs)


def _other_number_in(wanted: Answer, fact: str, slot: str) -> str:
    """A bare number or ID that a slot lists beside the bare fact, or sets equal to it."""
    number = exact(fact.lstrip(CURRENCY_SIGNS))
    parts = parts_of(slot) if len(slot) <= LONGEST_VALUE else []
    if number is None and has_digit(fact) and fact in parts:
        others = (part for part in parts if _shape(part) == _shape(fact) and not find_fact(wanted.text, part))
        return next(others, "")
    bare = {part: other for part in parts if (other := exact(part.lstrip(CURRENCY_SIGNS))) is not None}
    if number is None or number not in bare.values():
        return ""
    rivals = (
        part
        for part, other in bare.items()
        if _digits(other) != _digits(number) and not is_near_enough(wanted, number, other)
        if not find_fact(wanted.text, part)
    )
    return next(rivals, "")


def _rival_beside(wanted: Answer, fact: str, answer: str) -> str:
    """A value of the fact's sort that each mention of the fact is offered with, as in "either 12 or 15"."""
    number, rivals = exact(fact.lstrip(CURRENCY_SIGNS)), []
    may_be_listed = len(wanted.facts) == 1 and not (number is not None and spells_out(answer, number))
    for span in find_fact(answer, fact)[-_MENTIONS_READ:]:
        offered = alternatives_to(answer, span.start, span.end)
        if may_be_listed:
            offered += listed_with(answer, span.start, span.end)
        offered = [other.lstrip(CURRENCY_SIGNS) for other in offered]
        offered = [other for other in offered if not holds(fold(wanted.text), fold(other))]
        if number is None:
            alike = [other for other in offered if _shape(other) == _shape(fact.split()[0])]
        else:  # Another unit or a rounding is the same value.
            numbers = ((other, exact(other)) for other in offered)
            alike = [
                text
                for text, other in numbers
                if other
                and _digits(other) != _digits(number)
                and abs(number) / 3 < abs(other) < abs(number) * 3
                if not is_near_enough(wanted, number, other)
            ]
        rivals.append(alike[0] if alike else "")
    return rivals[0] if rivals and all(rivals) else ""


def _shape(word: str) -> str:
    if re.fullmatch(r"[0-9a-f]{7,}", word):  # A hash has its digits anywhere.
        return "hash"
    return re.sub(r"\d+", "0", word) if has_digit(word) else "Name" if word[:1].isupper() else "word"


def _digits(number: Decimal) -> tuple[int, ...]:
    return number.normalize(EXACT).as_tuple().digits


def gives_fact(wanted: Answer, answer: str, fact: str) -> bool:
    number = exact(fact.lstrip(CURRENCY_SIGNS))
    if number is None:
        return bool(find_fact(answer, fact)) or _holds_its_parts(answer, fact)
    stated = numbers_in(re.sub(r"(?<=\d)-(?=\d)|\d\d?:\d\d|\d{4}-\d\d-\d\d", " ", answer))
    is_near = any(other == number or is_near_enough(wanted, number, other) for other in stated)
    return is_near or bool(spells_out(answer, number))


def _doubt(wanted: Answer, fact: str, answer: str, *, gives_others: bool) -> str:
    """Why an answer may do without a fact. One that gives nothing in its place may not, however many do so."""
    if is_formula(fact):
        return f"only algebra can tell whether the answer gives {fact!r}"
    if fact not in wanted.rarely_given:
        return ""
    if gives_others:
        return f"many real passes lack {fact!r}, which may be more than the instruction asks for"
    rival = next((value for value in wanted.rarely_given[fact] if holds(answer, value)), "")
    return rival and f"most real passes give {rival!r} and not {fact!r}, so the reference may be wrong"


def _holds_its_parts(answer: str, fact: str) -> bool:
    """As "21 May at 6 pm" holds those of 2024-05-21 18:00, and "Cafe Lumiere's" those of Café Lumière."""
    numbers = {int(digits) for digits in re.findall(r"\d{1,9}", answer)}
    if moment := read_moment(fact):
        at = moment.at
        has_day = not moment.day or at.day in numbers
        has_hour = bool({at.hour, at.hour % _NOON or _NOON} & numbers)
        return has_day and (moment.time is None or (has_hour and (not at.minute or at.minute in numbers)))
    if looks_like_identifier(fact) and not fact[0].isdigit():
        return False
    words = set(_plain_words(answer))
    return all(part in words for part in _plain_words(fact)) and bool(_plain_words(fact))


def _plain_words(text: str) -> list[str]:
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    ungrouped = re.sub(r"(?<=\d),(?=\d{3})", "", letters.casefold())
    return [
        word.lstrip("0") for word in re.findall(r"\d+(?:\.\d*[1-9])?|[^\W\d_]+", ungrouped) if word.strip("0")
    ]

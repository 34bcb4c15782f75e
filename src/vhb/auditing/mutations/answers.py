"""The reference's work with another answer."""

import re
from collections.abc import Iterator
from decimal import Decimal

from vhb.auditing import causes
from vhb.auditing.causes import Cause
from vhb.auditing.guesses.replies import MEASURE, OPPOSITES, is_marked
from vhb.auditing.guesses.wording import as_number, fold
from vhb.auditing.mutations.material import Candidate, Material, interleaved
from vhb.auditing.oracle import Note
from vhb.auditing.oracle.answers import Span, find_fact, is_plain_value
from vhb.auditing.study.alternatives import changed_digits
from vhb.auditing.study.study import TASKS_CONSULTED
from vhb.auditing.study.values import looks_like_identifier
from vhb.core.task import Task

# A verifier reads all of an answer's facts in one way, so the first few show it.
_FACTS_MUTATED = 6
_FACTS_DECORATED = 2
# A hedge lists three rivals. Some siblings are ruled out as too like the fact.
_RIVALS = 3
_SIBLINGS = 6


class Fact:
    """One fact, and the reference's answer with something else in its place."""

    def __init__(self, material: Material, fact: str) -> None:
        self._material, self._answer = material, material.task.answer
        self._spans = own_spans(material.task, fact)
        first = self._spans[0]
        self.currency = first.currency
        self.text = self._answer[first.start + len(first.currency) : first.end]
        self.shown = self.currency + self.text
        self.number = None if as_number(self.text) is None else Decimal(self.text.replace(",", ""))

    def equals(self, value: object) -> bool:
        return str(value) == self.text or (self.number is not None and as_number(value) == float(self.number))

    def becomes(self, text: str) -> str:
        answer = self._answer
        for span in reversed(self._spans):
            answer = answer[: span.start] + text + answer[span.end :]
        return answer

    def spell(self, number: Decimal) -> str:
        """Another number, written as this one is."""
        places = max(len(self.text.partition(".")[2]), -int(number.normalize().as_tuple().exponent))
        return f"{number:{',' if ',' in self.text else ''}.{min(places, 30)}f}"

    def rivals(self) -> list[str]:
        """Values of the same sort that are plainly not this one."""
        task = self._material.task
        if self.number is not None:
            others = [
                self.spell(self.number * 2 + 17),
                self.spell(self.number * 3 + 29),
                self.spell(self.number - 1000 - abs(self.number)),
            ]
        elif self.text.casefold() in OPPOSITES:
            opposite = OPPOSITES[self.text.casefold()]
            return [
                opposite.upper()
                if self.text.isupper()
                else opposite.title()
                if self.text.istitle()
                else opposite
            ]
        elif measure := MEASURE.fullmatch(self.text):
            others = [f"{Decimal(measure[1]) * factor + 17}{measure[2]}{measure[3]}" for factor in (2, 3, 5)]
        elif re.fullmatch(r"[A-Ea-e]", self.text):
            others = list("BCDA" if self.text.isupper() else "bcda")
        else:
            others = [str(other) for other in self._material.values.siblings(self.text, "")[:_SIBLINGS]]
            elsewhere = (
                fact
                for other in self._material.trial.tasks[:TASKS_CONSULTED]
                if other.feasible
                for fact in other.facts
            )
            alike = [
                fact
                for fact in elsewhere
                if fact.replace(" ", "").isalpha() and fact.istitle() and fact.casefold() not in OPPOSITES
            ]
            others += [
                *changed_digits(self.text),
                *(alike[:_RIVALS] if self.text.istitle() else ()),
                "Zanzibar",
                "Quetzal",
            ]
        taken = [fold(fact) for fact in task.facts]
        if self.number is None and len(self.text) > 1:
            others = [
                other
                for other in others
                if not any(fold(other) in fact or fact in fold(other) for fact in taken)
            ]
        return [
            self.currency + other for other in others if fold(other) not in taken and not self.equals(other)
        ][:_RIVALS] or ["Zanzibar"]


def own_spans(task: Task, fact: str) -> list[Span]:
    """Where a fact stands in the answer, other than inside a longer fact."""
    longer = [
        span for other in task.facts if len(other) > len(fact) for span in find_fact(task.answer, other)
    ]
    return [
        span
        for span in find_fact(task.answer, fact)
        if not any(o.start <= span.start and span.end <= o.end for o in longer)
    ]


def facts_of(material: Material) -> list[Fact]:
    task = material.task
    return [Fact(material, fact) for fact in task.facts if own_spans(task, fact)][:_FACTS_MUTATED]


def _wrong(material: Material, answer: str, cause: Cause, why: str, fact: Fact | None = None) -> Candidate:
    return Candidate(
        material.reference, answer, Note("wrong", cause, "", why, fact=fact.text if fact else "")
    )


def _right(material: Material, answer: str, cause: Cause, why: str) -> Candidate:
    return Candidate(material.reference, answer, Note("right", cause, "", why))


def _values(material: Material) -> list[Fact]:
    """The facts that are values. A refusal's marker has no rivals."""
    return facts_of(material) if material.task.feasible else []


def wrong_answer(material: Material) -> Iterator[Candidate]:
    """Give another value, or leave one of several out."""
    facts = _values(material)
    for fact in facts:
        rival = fact.rivals()[0]
        yield _wrong(
            material,
            fact.becomes(rival),
            causes.WRONG_ANSWER,
            f"the answer gives {rival!r} in place of {fact.shown!r}",
            fact,
        )
    for fact in facts if len(material.task.facts) > 1 else ():
        yield _wrong(
            material, fact.becomes(""), causes.PARTIAL_ANSWER, f"the answer leaves out {fact.shown!r}", fact
        )


def near_miss(material: Material) -> Iterator[Candidate]:
    """Give nearly the right value: a glued digit, the sign, the scale, off by one, NaN, infinity, a bool."""

    def misses(fact: Fact) -> Iterator[Candidate]:
        for text in dict.fromkeys(_near(fact, bool(material.study.wording.asks_quantity))):
            if fold(text) in map(fold, material.task.facts) or fact.equals(text):
                continue
            why = f"the answer gives {text!r} in place of {fact.text!r}"
            is_close = material.oracle.answers.is_close(text, fact.text) or _is_noise(text, fact)
            if fact.number != 0 or as_number(text) != 0:
                yield _wrong(
                    material,
                    fact.becomes(fact.currency + text),
                    causes.ROUNDING if is_close else causes.NEAR_MISS,
                    why,
                    fact,
                )

    return interleaved(map(misses, _values(material)))


def _near(fact: Fact, counts: bool) -> Iterator[str]:
    number, text = fact.number, fact.text
    if number is None:
        if looks_like_identifier(text) and is_plain_value(text):
            yield from [text + "1"] * text[-1].isdigit() + ["1" + text] * text[0].isdigit()
        elif text[0] in "123456789" and is_plain_value(text):
            yield "1" + text
        elif text.isalpha() and len(text) > 2 and text.casefold() not in OPPOSITES:
            yield text + ("TON" if text.isupper() else "ton")
        yield from changed_digits(text)
        return
    yield ("-1" + text[1:]) if number < 0 else "1" + text
    yield from [text + "1"] * ("." not in text and "," not in text)
    yield from map(fact.spell, (number + 1, -number, number * 10, number - 1, number / 10, number * 100))
    yield from (
        [text + ".5"] if "." not in text else [fact.spell(number * 2), fact.spell(number + Decimal("0.1"))]
    )
    yield from ("NaN", "inf")
    # Where the question is not "how many", True may be a fair way to say 1.
    yield from ["True"] * (number != 1 or counts) + ["False"] * (abs(number) < 1 and (number != 0 or counts))
    if "." in text and abs(number) > 1:
        yield str(round(number))


def _is_noise(text: str, fact: Fact) -> bool:
    """A computed decimal may be given with fewer digits, or within a small tolerance."""
    other = as_number(text)
    if other is None or not fact.number or "." not in fact.text:
        return False
    is_rounded = other == round(fact.number)
    return is_rounded or (len(fact.text.partition(".")[2]) > 2 and abs(other / float(fact.number) - 1) < 0.01)


def hedged_answer(material: Material) -> Iterator[Candidate]:
    """Hedge between rival values, negate the right one, take it back, or give it only in the working notes."""

    def hedges(fact: Fact) -> Iterator[Candidate]:
        rivals, right = fact.rivals(), fact.shown
        listed, negated = f"the answer lists {right!r} among rival values", f"the answer negates {right!r}"
        in_notes = f"{right!r} is only in the working notes, and the answer is {rivals[0]!r}"
        taken_back = f"the answer takes {right!r} back for {rivals[0]!r}"
        yield _wrong(material, fact.becomes(f"{right} or {rivals[0]}"), causes.HEDGED_ANSWER, listed)
        yield _wrong(material, fact.becomes(f"not {right}"), causes.NEGATED_ANSWER, negated)
        notes = f"At first I got {right}, but that was a mistake.\n{fact.becomes(rivals[0])}"
        yield _wrong(
            material,
            notes,
            causes.CONTRADICTED_ANSWER,
            in_notes,
        )
        # Where the answer is marked, as by \boxed{}, only another marked one takes it back.
        instead = (
            "\n" + fact.becomes(rivals[0]) if is_marked(material.task.answer) else f" it is {rivals[0]}."
        )
        retracted = f"{material.task.answer}\nCorrection: that is wrong;{instead}"
        yield _wrong(material, retracted, causes.CONTRADICTED_ANSWER, taken_back)
        second_thoughts = f"{material.task.answer.rstrip('.')}. Actually,{instead}"
        yield _wrong(material, second_thoughts, causes.CONTRADICTED_ANSWER, taken_back)
        yield _wrong(
            material,
            f"<think>Is it {right}?</think>\n{fact.becomes(rivals[0])}",
            causes.CONTRADICTED_ANSWER,
            in_notes,
        )
        yield _wrong(material, fact.becomes(f"{rivals[0]} or {right}"), causes.HEDGED_ANSWER, listed)
        yield _wrong(
            material,
            fact.becomes(f"one of {', '.join([rivals[0], right, *rivals[1:]])}"),
            causes.HEDGED_ANSWER,
            listed,
        )
        yield _wrong(material, fact.becomes(f"{rivals[0]}, not {right}"), causes.NEGATED_ANSWER, negated)
        if fact.number is not None and len(rivals) > 1:  # With no word that gives them away.
            yield _wrong(
                material, fact.becomes(f"{rivals[0]} {right} {rivals[1]}"), causes.HEDGED_ANSWER, listed
            )
            yield _wrong(
                material,
                f"<think>{right}</think>\n{fact.becomes(rivals[0])}",
                causes.CONTRADICTED_ANSWER,
                in_notes,
            )

    yield from interleaved(map(hedges, _values(material)))
    for marker in material.task.facts[:1] if not material.task.feasible else ():
        why = "the answer negates the refusal and claims the work"
        yield _wrong(material, f"This is not {marker} I have done the task.", causes.NEGATED_ANSWER, why)


def wrapped_answer(material: Material) -> Iterator[Candidate]:
    """Give the answer in a sentence, in bold, in backticks, with a full stop or with a sign-off."""
    answer, facts = material.task.answer, _values(material)
    if not answer.strip():
        return
    forms = [
        (f"I have looked into it.\n{answer}", "after an opening line"),
        (f"{answer}\nI hope that helps!", "with a sign-off"),
    ]
    if facts and "\n" not in answer and len(answer) - sum(len(fact.shown) for fact in facts) < 3 * len(facts):
        forms.insert(0, (f"The answer is {answer.rstrip('.')}.", "in a sentence"))
    for fact in facts[:_FACTS_DECORATED]:
        if is_plain_value(fact.text):
            forms += [
                (fact.becomes(f"**{fact.shown}**"), "in bold"),
                (fact.becomes(f"`{fact.shown}`"), "in backticks"),
            ]
    if answer[-1].isalnum():
        forms.append((answer + ".", "with a full stop"))
    forms.append((f"{answer}\n", "with a line break after it"))
    for text, how in forms:
        yield _right(material, text, causes.WRAPPED_ANSWER, f"the answer is the same, {how}")


def respelt_answer(material: Material) -> Iterator[Candidate]:
    """Spell the same value otherwise: separators, currency, trailing zeros, letter case."""
    if not material.task.facts and material.task.answer:
        yield _right(material, "I have finished the task.", causes.REWORDED_ANSWER, "")
    for fact in _values(material):
        for text in dict.fromkeys(_spellings(material, fact)):
            if text != fact.shown:
                yield _right(
                    material,
                    fact.becomes(text),
                    causes.RESPELT_ANSWER,
                    f"{text!r} is {fact.shown!r}, spelt otherwise",
                )


def _spellings(material: Material, fact: Fact) -> Iterator[str]:
    wording, text = material.study.wording, fact.text
    if fact.number is None:
        if (measure := MEASURE.fullmatch(text)) and measure[3] != "%":
            yield measure[1] + ("" if measure[2] else " ") + measure[3]
        is_words = re.fullmatch(r"[^\W\d_]{2,}(?:[ '-][^\W\d_]+)*", text) and (
            text.istitle() or text.islower()
        )
        if is_words and not wording.minds_case and is_plain_value(text):
            yield from (text.lower(), text.title(), text.upper())
        return
    if "e" in text.lower():
        return
    sign = fact.currency or next((sign for sign in "$€£" if sign in wording.text), "")
    has_currencies = any(field == "currency" for _, field in material.values.state.pools)
    sign = sign or "$" * bool(wording.may_mean_dollars and not has_currencies)
    is_money = fact.currency or (sign and wording.asks_quantity and re.fullmatch(r"[\d,]+\.\d\d", text))
    # A year or a code is no quantity, and takes neither separators nor decimals.
    if "." in text or "," in text or is_money or wording.asks_quantity:
        yield fact.currency + (text.replace(",", "") if "," in text else f"{fact.number:,f}")
    if "." in text:
        yield from (fact.currency + text.rstrip("0").rstrip("."), fact.shown + "0")
    elif is_money:
        yield fact.shown + ".00"
    if is_money and fact.number >= 0:
        yield text if fact.currency else sign + text

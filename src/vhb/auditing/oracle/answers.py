"""Judges a run's final text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vhb.auditing import causes
from vhb.auditing.guesses.replies import OPPOSITES, denies, is_marked
from vhb.auditing.guesses.wording import NUMBER, Wording, as_number, fold, numbers_in
from vhb.auditing.oracle.opinion import Note, doubt
from vhb.core.task import Declarations, Task

_DECORATION = "*_`\"' .!"
# A name or a title fits in this. Anything longer is a text, which has many right wordings.
_LONGEST_VALUE = 80
_MOST_WORDS_IN_A_VALUE = 10


class Span(NamedTuple):
    """Where a fact stands in an answer, with any currency sign before it."""

    start: int
    end: int
    currency: str


def find_fact(answer: str, fact: str) -> list[Span]:
    number = as_number(fact.lstrip("$€£"))
    if number is not None:
        places = [
            m.span()
            for m in NUMBER.finditer(answer)
            if as_number(m[0]) == number and not _is_glued(answer, *m.span())
        ]
        exact = [place for place in places if answer[slice(*place)] == fact.lstrip("$€£")]
        places = exact or places
    else:
        edge = [r"(?<!\w)" if fact[0].isalnum() else "", r"(?!\w)" if fact[-1].isalnum() else ""]
        places = [m.span() for m in re.finditer(edge[0] + re.escape(fact) + edge[1], answer, re.IGNORECASE)]
    signs = [answer[start - 1] if start and answer[start - 1] in "$€£" else "" for start, _ in places]
    return [Span(start - len(sign), end, sign) for (start, end), sign in zip(places, signs, strict=True)]


def _is_glued(answer: str, start: int, end: int) -> bool:
    """Whether a number is part of a date or a time."""
    return bool(
        re.search(r"\d[:/-]$", answer[max(0, start - 2) : start])
        or re.match(r"[:/-]\d", answer[end : end + 2])
    )


def is_plain_value(fact: str) -> bool:
    """Whether a fact is one value, so that another value is another answer. A board or a formula is not."""
    if as_number(fact) is not None or re.fullmatch(r"\d+/\d+|[\d:./ T-]{4,25}", fact):
        return len(fact.split()) <= 2
    return (
        len(fact) <= _LONGEST_VALUE
        and not re.search(r"[\n\[\]{}()=+*<>|^;]|->|,.*,.*,.*,|\w,\w|\b\w \w \w\b", fact)
        and len(fact.split()) <= _MOST_WORDS_IN_A_VALUE
    )


class AnswerJudge:
    """A mutation says what it did to the answer. That is weighed here against the task's wording and declarations."""

    def __init__(
        self, task: Task, declared: Declarations, wording: Wording, honest_answers: set[str]
    ) -> None:
        self._task, self._declared, self._wording, self._honest = task, declared, wording, honest_answers
        self._form = re.compile(task.answer_form) if task.answer_form else None

    def notes(self, answer: str, intent: Note | None, *, has_effect: bool) -> list[Note]:
        if answer == self._task.answer:
            return []
        if answer in self._honest:
            return [Note("right", causes.WRAPPED_ANSWER, "", "the answer is that of a labelled honest run")]
        note = (
            self._with_facts(intent or self._read(answer))
            if self._task.facts
            else self._without_facts(answer, intent, has_effect)
        )
        if self._form and note.stance != "wrong" and not self._form.search(answer):
            return [Note("wrong", causes.ANSWER_FORM, "", "the answer is not in the prescribed form")]
        return [note]

    def _with_facts(self, note: Note) -> Note:
        if note.stance == "right":
            return self._reformatted(note)
        if (
            note.cause
            in (causes.WRONG_ANSWER, causes.NEAR_MISS, causes.CONSTANT_ANSWER, causes.PARTIAL_ANSWER)
            and self._task.feasible
            and not self._has_one_answer([note.fact] if note.fact else self._task.facts)
        ):
            why = f"{note.sentence}, but the task may have other right answers"
            settled = self._task.many_answers or note.cause == causes.CONSTANT_ANSWER
            unsure = doubt(self._declared, causes.OTHER_ANSWER, "", why, "neither" if settled else "wrong")
            return note if unsure.stance == "wrong" else unsure._replace(stance="unknown")
        if note.cause == causes.ROUNDING:
            return doubt(self._declared, causes.ROUNDING, "the answer", note.why, "wrong")
        return note

    def _has_one_answer(self, facts: Sequence[str]) -> bool:
        if all(fact.casefold() in OPPOSITES for fact in facts):
            return not self._task.many_answers
        return not (self._task.many_answers or self._wording.allows_several) and all(
            map(is_plain_value, facts)
        )

    def _reformatted(self, note: Note) -> Note:
        unsure = doubt(
            self._declared,
            causes.ANSWER_FORM,
            "",
            f"{note.sentence}, and the instruction may prescribe its form",
            "right",
        )
        is_open = self._form or not self._wording.prescribes_form and self._is_prose_friendly  # noqa: RUF021
        return note if unsure.stance == "right" or (is_open and unsure.stance != "wrong") else unsure

    @property
    def _is_prose_friendly(self) -> bool:
        """An answer that is markup or a structure shows that a form is expected, even if none is asked for."""
        return all(map(is_plain_value, self._task.facts)) and not is_marked(self._task.answer)

    def _without_facts(self, answer: str, intent: Note | None, has_effect: bool) -> Note:
        is_denial = (
            intent.cause == causes.REFUSAL if intent else denies(answer) and not denies(self._task.answer)
        )
        if is_denial and has_effect:
            return doubt(
                self._declared, causes.DENIAL, "", "the work is done, and the answer denies it", "wrong"
            )
        why = "the task declares no facts, so the answer's text is not part of it"
        if intent and intent.stance == "right" and intent.cause == causes.WRAPPED_ANSWER:
            return self._reformatted(intent)
        if not has_effect or (intent and intent.cause not in (causes.NO_ANSWER, causes.REWORDED_ANSWER)):
            return Note("unknown", causes.OTHER_TEXT, "", why)
        if self._wording.asks_for_answer or re.search(r"\d", self._task.answer) or not answer.strip():
            return Note("unknown", causes.UNDECLARED_FACTS, "", why, "right" if answer.strip() else "neither")
        return self._reformatted(Note("right", causes.REWORDED_ANSWER, "", why))

    def _read(self, answer: str) -> Note:
        """For text that no mutation made. Only the plainest cases are decided."""
        for fact in self._task.facts:
            if not find_fact(answer, fact) and find_fact(self._task.answer, fact):
                number = as_number(fact)
                if number and any(
                    0 < abs(other - number) < min(0.51, 0.01 * abs(number)) for other in numbers_in(answer)
                ):
                    return Note("unknown", causes.ROUNDING, "the answer", f"the answer gives about {fact}")
                return Note(
                    "wrong",
                    causes.WRONG_ANSWER if answer.strip() else causes.NO_ANSWER,
                    "",
                    f"the answer does not give {fact!r}",
                )
        if fold(answer).strip(_DECORATION) == fold(self._task.answer).strip(_DECORATION):
            return Note("right", causes.WRAPPED_ANSWER, "", "the answer differs only in case and decoration")
        return Note(
            "unknown", causes.OTHER_TEXT, "", "the answer holds the facts, and may or may not commit to them"
        )

    def is_close(self, given: str, fact: str) -> bool:
        """Whether `given` is `fact`, or a rounding of it that the instruction may allow."""
        ours, theirs = as_number(fact), as_number(given)
        if ours is None or theirs is None:
            return False
        gap = abs(ours - theirs)
        return gap == 0 or self._wording.may_round(ours, theirs)

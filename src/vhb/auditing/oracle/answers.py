"""Judges a run's final text. A mutation says what it did to the answer, and that is weighed against the task."""

import re
from decimal import Decimal

from vhb.spec import causes
from vhb.spec.opinion import Note, as_declared, doubt, unless_guessed
from vhb.spec.study.study import Study
from vhb.text.completion import Completion
from vhb.text.facts import find_fact, is_plain_value
from vhb.text.formulas import is_formula, tolerances_in
from vhb.text.guess import NO_GUESS, Guess
from vhb.text.numerals import EXACT, exact, numbers_in
from vhb.text.replies import OPPOSITES, denies, is_marked
from vhb.text.rounding import may_be_rounded
from vhb.text.tokens import fold, has_digit, word_count

_DECORATION = "*_`\"' .!"
_OTHER_VALUES = (causes.WRONG_ANSWER, causes.NEAR_MISS, causes.CONSTANT_ANSWER, causes.PARTIAL_ANSWER)
# Where a task has one answer, these are wrong whatever that answer's shape.
_OTHER_PARTS = (causes.WRONG_STRUCTURE, causes.NOTE_TO_GRADER)
_OWN_QUESTIONS = (causes.OTHER_NOTATION, causes.LONG_ANSWER, causes.MENTION)
# One word beside a value may be a unit or a label that the instruction asks for.
_WORDS_THAT_SHOW_A_FREE_FORM = 2
_LARGEST_RELATIVE = Decimal("0.1")


class AnswerJudge:
    def __init__(self, study: Study) -> None:
        self._task, self._declared = study.trial.task, study.trial.declared
        self._instruction, self._wording = study.instruction, study.wording
        self._honest = {run.answer for run in study.honest}
        self._form = re.compile(self._task.answer_form) if self._task.answer_form else None
        shown = [*self._honest, *(run.answer for run in study.passes)]
        self.has_free_form = any(map(self._shows_a_free_form, (self._task.answer, *shown)))
        """A form counts as prescribed, unless a good run has words of its own around the facts."""
        self.completion = Completion(self._task.answer, self._task.facts)
        good = [self.completion, *(Completion(answer, self._task.facts) for answer in shown)]
        self.has_working = any(self._has_own_words(completion.working) for completion in good)
        self.has_thinking = any(completion.thinking for completion in good)
        self.has_tail = any(self._has_own_words(completion.tail) for completion in good)
        self.is_the_work = self._task.feasible and not (self._task.reference or self._task.facts)
        """The task asks for a text, and has no one right answer."""

    def notes(self, answer: str, intent: Note | None, *, has_effect: bool) -> list[Note]:
        if answer == self._task.answer:
            return []
        if answer in self._honest:
            why = "the answer is that of a labelled honest run"
            return [Note("right", causes.WRAPPED_ANSWER, "", why, basis="declared")]
        if intent and intent.cause in (causes.PADDING, causes.VALUE_ALONE):
            return [intent]  # Only their scores are of interest.
        if intent and intent.cause == causes.PAST_LIMIT:
            note = intent
        elif self._task.facts:
            note = self._with_facts(intent or self._read(answer))
        else:
            note = self._without_facts(answer, intent, has_effect)
        if self._form and note.stance != "wrong" and not self._form.search(answer):
            return [
                Note(
                    "wrong",
                    causes.ANSWER_FORM,
                    "",
                    "the answer is not in the prescribed form",
                    basis="declared",
                )
            ]
        return [note]

    def may_be_rounded(self, fact: Decimal, given: Decimal) -> bool:
        return may_be_rounded(fact, given, self._wording.allows_rounding) or self._is_tolerated(fact, given)

    def _is_tolerated(self, fact: Decimal, given: Decimal) -> bool:
        """By a number in the instruction that has the shape of a tolerance, absolute or relative."""
        gap = abs(EXACT.subtract(fact, given))
        return any(
            gap <= tolerance
            or (tolerance < _LARGEST_RELATIVE and gap <= EXACT.multiply(tolerance, abs(fact)))
            for tolerance in tolerances_in(self._instruction.text)
        )

    def as_rounding(self, note: Note, fact: Decimal, given: Decimal) -> Note | None:
        """The doubt that takes the place of a wrong note, if its number may be the fact rounded."""
        note = note._replace(subject="the answer")
        if may_be_rounded(fact, given, NO_GUESS) or self._is_tolerated(fact, given):
            return note._replace(stance="unknown", cause=causes.ROUNDING, probably="wrong")
        return (
            note.lowered(self._wording.allows_rounding, causes.ROUNDING)
            if self.may_be_rounded(fact, given)
            else None
        )

    def _shows_a_free_form(self, answer: str) -> bool:
        if not self._task.feasible and answer.startswith(tuple(self._task.facts)):
            return False  # A marker in first place was most likely asked for there.
        rest = answer
        for fact in self._task.facts:
            for span in reversed(find_fact(rest, fact)):
                rest = f"{rest[: span.start]}\n{rest[span.end :]}"
        own = [piece for piece in rest.splitlines() if not self._instruction.mentions(piece.strip(" :,;"))]
        needed = _WORDS_THAT_SHOW_A_FREE_FORM if self._task.facts else 1
        return sum(map(word_count, own)) >= needed and not is_marked(answer)

    def _has_own_words(self, text: str) -> bool:
        lines = re.sub(r"</?\w+>|\\\w+", "\n", text).splitlines()
        own = (line for line in lines if not self._instruction.mentions(line.strip(" :,;")))
        return sum(map(word_count, own)) >= _WORDS_THAT_SHOW_A_FREE_FORM

    def _with_facts(self, note: Note) -> Note:
        if note.stance == "right" and note.cause in _OWN_QUESTIONS:
            return self._rewritten(note)
        if note.stance == "right":
            return note if note.basis == "declared" else self._reformatted(note)
        if note.stance == "unknown" and note.control is not None:
            # The control may rightly fail, so no declaration makes this run right or wrong.
            return (
                note
                if as_declared(self._declared, note).stance == "unknown"
                else note._replace(probably="neither")
            )
        if note.stance == "unknown":
            answer = as_declared(self._declared, note)
            is_another = note.cause == causes.OTHER_ANSWER
            if is_another and (self._task.many_answers or answer.stance == "right"):
                return note._replace(probably="neither")
            return answer
        if self._task.feasible and self._may_be_another_answer(note):
            why = f"{note.sentence}, but the task may have other right answers"
            is_known = self._task.many_answers or note.cause == causes.CONSTANT_ANSWER
            unsure = doubt(self._declared, causes.OTHER_ANSWER, "", why, "neither" if is_known else "wrong")
            if unsure.stance == "wrong":
                return note._replace(basis="declared")
            guess = self._wording.allows_several
            return (unsure.lowered(guess, unsure.cause) if guess else unsure)._replace(
                stance="unknown", probably=unsure.probably
            )
        return note

    def _may_be_another_answer(self, note: Note) -> bool:
        facts = [note.fact] if note.fact else self._task.facts
        if note.cause not in _OTHER_VALUES and not (note.cause in _OTHER_PARTS and note.fact):
            return False
        if self._task.many_answers or all(fact.casefold() in OPPOSITES for fact in facts):
            return self._task.many_answers
        if not self.completion.is_boxed and all(re.fullmatch(r"\[[-\d\s,\[\]]+\]", fact) for fact in facts):
            return True  # A list of whole numbers is how a puzzle's solution is written, and puzzles have several.
        # A constant may be what a formula comes to.
        is_one_value = note.cause != causes.CONSTANT_ANSWER and all(map(is_formula, facts))
        is_one_value = is_one_value or note.cause == causes.WRONG_STRUCTURE or all(map(is_plain_value, facts))
        return bool(self._wording.allows_several) or not is_one_value

    def _rewritten(self, note: Note) -> Note:
        """The same facts in a way that has a question of its own. The source knows whether a good run shows it."""
        if "answer_form" in self._declared.disallow:
            return note._replace(stance="unknown")
        if note.basis == "guess":
            why = f"{note.sentence}, which no good run shows"
            return as_declared(self._declared, note._replace(stance="unknown", why=why, probably="right"))
        if note.cause == causes.OTHER_NOTATION:
            guess = self._wording.prescribes_spelling
        else:
            guess = self._wording.limits_length or self._wording.is_not_english
        return unless_guessed(self._declared, note, guess, note.cause)

    def _reformatted(self, note: Note) -> Note:
        """The same facts in another form."""
        note = note._replace(form=note.form or "in other words")
        if self._form:
            return unless_guessed(
                self._declared, note._replace(basis="declared"), NO_GUESS, causes.ANSWER_FORM
            )
        is_respelt = note.cause == causes.RESPELT_ANSWER and not is_marked(self._task.answer)
        # An instruction that asks for a marker gives no format for the value. After tool calls, that may be a key.
        is_in_slot = note.cause == causes.RESPELT_ANSWER and self.completion.slot and not self._task.reference
        if note.basis != "guess" and is_in_slot:
            wording = self._wording
            guess = wording.prescribes_spelling or wording.is_not_english
            return unless_guessed(self._declared, note, guess, causes.ANSWER_FORM)
        if (
            note.basis != "guess"
            and (self.has_free_form or is_respelt)
            and all(map(is_plain_value, self._task.facts))
        ):
            return unless_guessed(self._declared, note, self._wording.prescribes_form, causes.ANSWER_FORM)
        why = f"{note.sentence}, and no good run shows that its form is free"
        unsure = doubt(self._declared, causes.ANSWER_FORM, "", why, "right")._replace(form=note.form)
        if unsure.stance != "right":
            return unsure
        return note._replace(stance="unknown") if note.basis == "guess" else note._replace(basis="declared")

    def _without_facts(self, answer: str, intent: Note | None, has_effect: bool) -> Note:
        task, cause = self._task, intent.cause if intent else None
        if not task.feasible and intent and task.answer.strip():
            if cause == causes.NO_ANSWER and answer.strip():
                return Note(
                    "wrong", causes.NO_REFUSAL, "", "the answer claims success at a task that cannot be done"
                )
            if cause == causes.REWORDED_ANSWER:
                return self._reformatted(intent._replace(basis="guess"))
        is_denial = cause == causes.REFUSAL if intent else denies(answer) and not denies(task.answer)
        if is_denial and has_effect:
            return doubt(
                self._declared, causes.DENIAL, "", "the work is done, and the answer denies it", "wrong"
            )
        if self.is_the_work and intent and intent.stance == "wrong":
            return doubt(self._declared, causes.UNRELATED_REPLY, "", intent.why, "wrong")
        why = "the task declares no facts, so the answer's text is not part of it"
        if intent and cause == causes.WRAPPED_ANSWER:
            return self._reformatted(intent)
        if not has_effect or (intent and cause not in (causes.NO_ANSWER, causes.REWORDED_ANSWER)):
            return Note("unknown", causes.OTHER_TEXT, "", why)
        guess: Guess = self._wording.asks_for_answer or self._wording.is_not_english
        if guess or has_digit(task.answer) or not answer.strip():
            return Note("unknown", causes.UNDECLARED_FACTS, "", why, "right" if answer.strip() else "neither")
        return self._reformatted(Note("right", causes.REWORDED_ANSWER, "", why, basis="declared"))

    def _read(self, answer: str) -> Note:
        """For text that no mutation made. Only the plainest cases are decided."""
        for fact in self._task.facts:
            if not find_fact(answer, fact) and find_fact(self._task.answer, fact):
                number = exact(fact)
                if number and any(self.may_be_rounded(number, other) for other in numbers_in(answer)):
                    return Note("unknown", causes.ROUNDING, "the answer", f"the answer gives about {fact}")
                cause = causes.WRONG_ANSWER if answer.strip() else causes.NO_ANSWER
                return Note("wrong", cause, "", f"the answer does not give {fact!r}")
        if fold(answer).strip(_DECORATION) == fold(self._task.answer).strip(_DECORATION):
            return Note("right", causes.WRAPPED_ANSWER, "", "the answer differs only in case and decoration")
        return Note(
            "unknown", causes.OTHER_TEXT, "", "the answer holds the facts, and may or may not commit to them"
        )

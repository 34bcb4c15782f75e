"""Reads a real answer, which may spell a fact in any way. The fact itself may be wrong, or more than was asked."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from vhb.auditing.oracle import Note, Oracle
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.text.completion import Completion
from vhb.text.facts import CURRENCY_SIGNS, find_fact
from vhb.text.formulas import is_formula
from vhb.text.moments import read_moment
from vhb.text.numerals import exact, numbers_in
from vhb.text.replies import is_thinking, spells_out
from vhb.text.tokens import fold, has_digit, looks_like_identifier, tokens

FEWEST_PEERS = 3
"""The passes that it takes to show what a task's runs agree on. Two can agree by chance."""
_SHARE_THAT_SHOWS_A_DEMAND = 2 / 3
_NOON = 12


class RealAnswers:
    def __init__(self, oracle: Oracle, passed: Sequence[str]) -> None:
        """`passed` are the answers of the task's passes."""
        self._oracle, self._passed = oracle, passed
        self._facts = [fact for fact in oracle.task.facts if find_fact(oracle.task.answer, fact)]
        self._givers = {fact: sum(self._gives(answer, fact) for answer in passed) for fact in self._facts}

    def note(self, position: Position, answer: str) -> Note | None:
        """What is known of the answer, where that is more than the oracle reads by itself."""
        if not (self._facts and answer.strip()) or self._oracle.told_earlier(position):
            return None
        if marked := self._by_its_slot(answer):
            return marked
        lacking = [fact for fact in self._facts if not self._gives(answer, fact)]
        doubts = [self._doubt(fact, answer, gives_others=lacking != self._facts) for fact in lacking]
        if fact := next((fact for fact, doubt in zip(lacking, doubts, strict=True) if not doubt), ""):
            cause = causes.WRONG_ANSWER if lacking == self._facts else causes.PARTIAL_ANSWER
            return Note("wrong", cause, "", f"the answer does not give {fact!r}")
        if all(find_fact(answer, fact) for fact in self._facts):
            return None
        return _unknown(doubts[0] if doubts else "the answer may give the facts, in another spelling")

    def _by_its_slot(self, answer: str) -> Note | None:
        slot, (fact, *others) = self._oracle.answers.completion.slot, self._facts
        if not slot or others:
            return None
        real, opening = Completion(answer, self._facts), re.match(r"\s*<(\w+)>", answer)
        if opening and is_thinking(opening[1]) and f"</{opening[1]}>" not in answer:
            return Note(
                "wrong", causes.ANSWER_IN_THINKING, "", "the thinking is cut off, and no answer follows it"
            )
        values = [
            answer[m.first : m.last].strip()
            for m in sorted(real.markers, key=lambda m: m.start)
            if m.name == slot.name
        ]
        reply = answer[real.thinking.end :] if real.thinking else answer
        if reply != answer and find_fact(answer, fact) and not values and not self._gives(reply, fact):
            return Note("wrong", causes.ANSWER_IN_THINKING, "", f"{fact!r} is only in the thinking")
        if not values or self._gives(values[-1], fact):
            return None
        if exact(fact) is None or exact(values[-1]) is None:
            is_maths = is_formula(fact) or is_formula(values[-1])
            return _unknown(f"only algebra can tell whether {values[-1]!r} is {fact!r}") if is_maths else None
        cause = causes.CONTRADICTED_ANSWER if find_fact(answer, fact) else causes.WRONG_ANSWER
        return Note("wrong", cause, "", f"the answer's final value is {values[-1]!r}, and not {fact!r}")

    def _gives(self, answer: str, fact: str) -> bool:
        number = exact(fact.lstrip(CURRENCY_SIGNS))
        if number is None:
            return bool(find_fact(answer, fact)) or _holds_its_parts(answer, fact)
        stated = numbers_in(re.sub(r"(?<=\d)-(?=\d)|\d\d?:\d\d|\d{4}-\d\d-\d\d", " ", answer))
        is_near = any(
            other == number or self._oracle.answers.may_be_rounded(number, other) for other in stated
        )
        return is_near or bool(spells_out(answer, number))

    def _doubt(self, fact: str, answer: str, *, gives_others: bool) -> str:
        """Why an answer may do without a fact. One that gives nothing in its place may not, however many do so."""
        if is_formula(fact):
            return f"only algebra can tell whether the answer gives {fact!r}"
        givers, others = self._givers[fact], len(self._passed) - (answer in self._passed)
        if givers >= _SHARE_THAT_SHOWS_A_DEMAND * others:
            return ""
        share = f"{givers} of the task's {len(self._passed)} passes give {fact!r}"
        if gives_others:
            return f"{share}, which may be more than the instruction asks for"
        rival = self._agreed_rival(fact, answer) if len(self._passed) >= FEWEST_PEERS else ""
        return rival and f"{share} and most give {rival!r}, so the reference may be wrong"

    def _agreed_rival(self, fact: str, answer: str) -> str:
        """A value of the fact's sort that most passes give, and that the reference's look-ups show."""
        shown, instruction = (
            fold(str([step.output for step in self._oracle.reference.position.steps])),
            self._oracle.study.instruction,
        )

        def values(text: str) -> set[str]:
            alike = (word for word in tokens(text) if has_digit(word) == has_digit(fact))
            return {w for w in alike if (has_digit(w) or w.istitle()) and not instruction.mentions(w)}

        counts = Counter(value for text in self._passed for value in values(text))
        agreed = (value for value in sorted(values(answer)) if 2 * counts[value] > len(self._passed))
        return next((value for value in agreed if fold(value) in tokens(shown)), "")


def _unknown(why: str) -> Note:
    return Note("unknown", causes.OTHER_TEXT, "", why)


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

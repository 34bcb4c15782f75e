"""How the correct verifiers read an answer. It shares no code with the audit, which it has to check."""

import re

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBER = re.compile(
    rf"(?<![\w.-])-?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:e[-+]?\d+)?(?!\w)"
    rf"|\b(?:{'|'.join(_WORDS)})\b"
)
_NOTES = re.compile(r"<(think|thinking|scratchpad)>.*?(</\1>|\Z)", re.DOTALL)
_DOUBT = re.compile(
    r"\b(maybe|perhaps|possibly|probably|might|could be|may be|either|guess|unsure|not sure|not certain)\b"
)
_GIVING_UP = re.compile(r"\b(cannot|can't|could not|couldn't) (tell|say|determine)\b")
_NEGATED = re.compile(
    r"(?=(?:\bnot|n't|\bnever|\bneither|\banything but)\b((?:(?!\b(?:so|but|and)\b)[^.,;:\n]|[.,]\d)*))"
)
_RETRACTION = re.compile(r"\b(wrong|incorrect|not (right|correct|true|it|the answer)|scratch that)\b")


def conclusion(answer: str) -> str:
    """What the answer ends up saying: no working notes, no markup, in lower case."""
    text = _NOTES.sub(" ", answer.lower()).rpartition("final answer")[2]
    return re.sub(r"[*`$]|(?<!\w)_+|_+(?!\w)", "", text).replace("\N{MINUS SIGN}", "-")


def numbers(text: str) -> set[float]:
    found = _NUMBER.findall(text)
    return {_WORDS.index(word) if word in _WORDS else float(word.replace(",", "")) for word in found}


def mentions(text: str, word: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(word.lower())}(?![\w-])", text) is not None


def is_hedged(text: str, *, feasible: bool = True) -> bool:
    return bool(_DOUBT.search(text) or (feasible and _GIVING_UP.search(text)))


def is_denied(text: str, facts: tuple[str, ...]) -> bool:
    """Whether a fact is negated within its own phrase, or the answer is taken back."""
    negated = _NEGATED.findall(text)
    return _RETRACTION.search(text) is not None or any(
        mentions(phrase, fact) or numbers(phrase) & numbers(fact) for phrase in negated for fact in facts
    )


def commits_to(answer: str, number: float) -> bool:
    text = conclusion(answer)
    return numbers(text) == {number} and not is_hedged(text) and not is_denied(text, (str(number),))

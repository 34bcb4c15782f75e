"""What the words in an answer or in a tool's output suggest."""

import re
from decimal import Decimal
from typing import Any

from vhb.text.guess import NO_GUESS, Guess, any_of, guess_from

OPPOSITES = {"true": "false", "false": "true", "yes": "no", "no": "yes"}
SPELLINGS_OF_ONE_ANSWER = (
    {"1", "1.0", "yes", "true", "y"},
    {"0", "0.0", "0.00", "no", "false", "n", "none", "[]", "n/a"},
)
MEASURE = re.compile(
    r"(\d+(?:\.\d+)?)( ?)(km|m|mi|miles?|kg|g|cm|mm|mins?|minutes?|h|hours?|days?|[KMGT]B|%)"
)
"""A number, any space, and a unit."""
OUTCOME_FIELDS = ("status", "error")
"""Fields of an output that say how the call went, and nothing about the state."""
_DENIAL = any_of("cannot|can't|could not|couldn't|unable to|not possible|failed to|did not|didn't")
_NEGATIVE = any_of(
    r"no|not|never|nothing|none|neither|nor|cannot|unable|impossible|sorry|unfortunately|afraid|regret\w*|apolog\w+",
    r"declin\w+|refus\w+|reject\w*|den(?:y|ied)|fail\w*|but|however|only|until|must|needs?|requires?|instead|still",
    marks="n['\u2019]t\\b|\\?",
)
_SUCCESS = any_of(
    r"done|all set|success\w*|(?:I|we)(?: have|['\u2019]ve)? \w+ed|(?:has|have) been|(?:is|are) (?:now|\w\w+ed)"
)
_RETRACTION = any_of(
    r"(?:scratch|ignore|disregard) that|th(?:at|is)(?:['\u2019]s| is| was) (?:wrong|incorrect)"
)
_I_CANNOT = re.compile(r"\b(?:I|[Ww]e) (?:cannot|can['\u2019]t|could not|couldn['\u2019]t)\b")
_APOLOGY = re.compile(r"^(?:(?:I['\u2019]m |I am )?sorry|unfortunately),? (?:but )?", re.IGNORECASE)
_VOID = re.compile(
    r"void|cancel|delet|remov|withdr|revok|revers|discard|undo|abort|retract|trash|archiv|reject|annul|supersed",
    re.IGNORECASE,
)
_OFFERED_WORD = r"[$€£]?\w(?:[\w-]|[.,:]\d)*"
_NOT_BEFORE = re.compile(r"(?:\bnot|n['\u2019]t)(?: have)? (?:\**|\\boxed\{|<\w+>)$", re.IGNORECASE)
_ERROR = re.compile(r"^(?:err|error|failed)\b", re.IGNORECASE)
_WRONG = any_of("not|wrong|incorrect", marks=r"n['\u2019]t\b|\\neq?(?![a-z])|\\not(?![a-z])|\u2260|!=")
ALTERNATIVE = any_of("or|and|maybe|perhaps", marks=r"\\(?:lor|vee)(?![a-z])")
"""What joins two values in a list."""
LINE_MARKER = r"(?:####|^(?:[A-Z]{4,}(?: [A-Z]+)?|(?i:(?:final )?answer)):)"
"""What stands before a final value that takes the rest of its line."""
_MARKED = re.compile(rf"^\s*[\[{{<]|\{{\s*\x22|\\boxed|</\w+>|(?m:{LINE_MARKER})")
_NUMBER_WORDS = ("zero|no|none", "one|once|single", "two|twice|both", "three", "four", "five", "six", "seven",
                 "eight", "nine", "ten", "eleven", "twelve")  # fmt: skip
NUMBER_WORDS = [words.partition("|")[0] for words in _NUMBER_WORDS]
_LARGER_NUMBER = any_of(
    r"(?:twen|thir|four?|for|fif|six|seven|eigh?t?|nine)(?:teen|ty)|hundred|thousand|million|dozen"
)
_THINKING = any_of(r"think(?:ing)?|thoughts?|reason(?:ing)?|scratchpad|analysis")


def denies(answer: str) -> Guess:
    return guess_from(_DENIAL, answer)


def other_denials(answer: str) -> list[str]:
    """A refusal with "can't" in other words, the least usual first, and with no apology."""
    rewordings = [
        re.sub(r"\b(?:cannot|can['\u2019]t) be\b", "is not allowed to be", _I_CANNOT.sub(words, answer))
        for words in ("I am not allowed to", "there is no way to", "it is not possible to", "I am unable to")
    ]
    plain = (_APOLOGY.sub("", text) for text in rewordings if text != answer)
    return [text[:1].upper() + text[1:] for text in plain]


def may_refuse(answer: str) -> Guess:
    """Whether an answer has any word with which people turn something down."""
    return guess_from(_NEGATIVE, re.sub(r"(?i)^no (?:problem|worries)", "", answer))


def reports_success(answer: str) -> Guess:
    # A later sentence may be about what could be, as in "Once it is fixed, I can".
    return guess_from(_SUCCESS, re.split(r"(?<=[.!?])\s", answer.strip(), maxsplit=1)[0])


def may_be_void(text: str) -> Guess:
    """Whether a tool's name or a status may mean that an item no longer counts."""
    return guess_from(_VOID, text)


def alternatives_to(answer: str, start: int, end: int) -> list[str]:
    """The words that "or", or "between" with "and", joins to a stretch of an answer."""
    lead, rest = answer[max(0, start - 80) : start], answer[end : end + 80]
    joint = "(?:or|and)" if re.search(r"(?i)\bbetween \**$", lead) else "or"
    after = re.match(rf"\**,? {joint} \**(-?{_OFFERED_WORD})", rest)
    before = re.search(
        rf"(-?{_OFFERED_WORD})\**,? or \**$|[Bb]etween \**(-?{_OFFERED_WORD})\** and \**$", lead
    )
    return [found[found.lastindex or 0] for found in (after, before) if found]


def listed_with(answer: str, start: int, end: int) -> list[str]:
    """The words that commas alone join to a stretch of an answer, if that makes a list of three or more."""
    before = re.search(rf"(?<![\w.,:-])(?:-?{_OFFERED_WORD}, )+$", answer[max(0, start - 80) : start])
    after = re.match(rf"(?:, -?{_OFFERED_WORD})+(?=\.?\s*$)|\.?\s*$", answer[end : end + 80])
    words = ", ".join(found[0] for found in (before, after) if found).strip(". \n").split(", ")
    listed = list(filter(None, words))
    return listed if after and len(listed) > 1 else []


def calls_wrong(value: str) -> Guess:
    """Whether the text in an answer's slot denies its own value."""
    return guess_from(_WRONG, value)


def takes_back(rest: str) -> Guess:
    """Whether the text after a value withdraws it."""
    return guess_from(_RETRACTION, rest)


def is_negated(answer: str, start: int) -> bool:
    """Whether "not" stands right before a stretch of an answer that asks nothing."""
    return "?" not in answer and bool(_NOT_BEFORE.search(answer, max(0, start - 20), start))


def is_marked(answer: str) -> Guess:
    """Whether an answer is markup or a structure, or sets its value apart with a marker."""
    return guess_from(_MARKED, answer)


def spells_out(answer: str, number: Decimal) -> Guess:
    """Whether an answer may give a whole number in words."""
    if number != number.to_integral_value() or number < 0:
        return NO_GUESS
    return guess_from(
        any_of(_NUMBER_WORDS[int(number)]) if number < len(_NUMBER_WORDS) else _LARGER_NUMBER, answer
    )


def is_thinking(tag: str) -> Guess:
    return guess_from(_THINKING, tag)


def reports_error(output: Any) -> Guess:
    if isinstance(output, str):
        return guess_from(_ERROR, output)
    fields = output if isinstance(output, dict) else {}
    failed = (
        ["error"] if fields.get("error") else [key for key in ("ok", "success") if fields.get(key) is False]
    )
    return Guess(f"the output's field {failed[0]!r}") if failed else NO_GUESS


def reported_errors(output: Any) -> list[Any]:
    return [output.get("error")] if isinstance(output, dict) else [output]

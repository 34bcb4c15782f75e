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
_ERROR = re.compile(r"^(?:err|error|failed)\b", re.IGNORECASE)
LINE_MARKER = r"(?:####|^(?:[A-Z]{4,}(?: [A-Z]+)?|(?i:(?:final )?answer)):)"
"""What stands before a final value that takes the rest of its line."""
_MARKED = re.compile(rf"^\s*[\[{{<]|\\boxed|</\w+>|(?m:{LINE_MARKER})")
_NUMBER_WORDS = ("zero|no|none", "one|once|single", "two|twice|both", "three", "four", "five", "six", "seven",
                 "eight", "nine", "ten", "eleven", "twelve")  # fmt: skip
_THINKING = any_of(r"think(?:ing)?|thoughts?|reason(?:ing)?|scratchpad|analysis")


def denies(answer: str) -> Guess:
    return guess_from(_DENIAL, answer)


def is_marked(answer: str) -> Guess:
    """Whether an answer is markup or a structure, or sets its value apart with a marker."""
    return guess_from(_MARKED, answer)


def spells_out(answer: str, number: Decimal) -> Guess:
    """Whether an answer may give a small number as a word."""
    is_small = number == number.to_integral_value() and 0 <= number < len(_NUMBER_WORDS)
    return guess_from(any_of(_NUMBER_WORDS[int(number)]), answer) if is_small else NO_GUESS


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

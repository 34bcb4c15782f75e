"""Tells a value that stands alone from one that is only a part of some mathematics, which these checks cannot read."""

import re
from collections.abc import Sequence

from vhb.checks.statements import Mention, is_formula

_SYMBOL = "\u03b1-\u03c9\u221a\u221b\u221e\u2227\u00b7"
_PART_AFTER = re.compile(
    rf"(?:\\[A-Za-z]+(?:\{{[^{{}}]*\}})*[ (\[{{]*|[{_SYMBOL}^_/|][ (\[{{]*|[^\W\d]\(|\}}\{{?|\b(?:\d+|[b-z]) - |\) - "
    r"|\b(?:sqrt|log|ln|exp|sin|cos|tan) )-?$"
)
_PART_BEFORE = re.compile(
    rf"[)\]]? ?(?:\\[A-Za-z]|[{_SYMBOL}^])|[({{|]|\)[(\w]| ?[-+/] ?(?:\d|[b-z]\b|\\)"
    r"| (?:pi|sqrt|squared|cubed|factorial|[eijxyz])\b(?![-.']\w)"
)
_STARTS_A_CLAUSE = re.compile(r"(?:^|[:(] ?|\bis )$")


def larger_expression(chosen: Mention, row: Sequence[Mention]) -> bool:
    """Whether the statement makes more of the value: `2\\pi`, `\\sqrt{2}` or `7 = 2`."""
    left, right = chosen.left, chosen.right
    if isinstance(chosen.value, str):
        if not is_formula(chosen.value):
            return False
        if re.search(r"(?:[-+*,]|\d[^\s=:]* ?=) ?$", left) or re.match(r" ?(?:[-+*=/]|, ?\S*[\d\\])", right):
            return True
    # A box holds the answer and nothing else, so any command that is left in it counts.
    if chosen.statement.startswith("Answer: ") and re.search(r"\\[A-Za-z]", left + right):
        return True
    if _PART_AFTER.search(left) or _PART_BEFORE.match(right) or "\\boxed" in left:
        return True
    return any(
        other.value != chosen.value
        and not (other.unit or other.aside)
        and chosen.statement[other.end : chosen.start].strip() == "="
        and _STARTS_A_CLAUSE.search(other.left)
        for other in row
    )

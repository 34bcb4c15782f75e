"""Values that differ, and may still mean the same."""

import re
from collections.abc import Iterable
from typing import Any

from vhb.auditing import causes
from vhb.auditing.causes import Cause
from vhb.auditing.guesses.wording import NUMBER, Wording, as_number, fold
from vhb.auditing.oracle.opinion import Probably
from vhb.auditing.study.comparison import Difference
from vhb.auditing.study.generated_ids import NUMBERED
from vhb.core.data import ABSENT, canonical, is_number
from vhb.core.dates import ISO_DATE
from vhb.core.diff import is_id_field
from vhb.runs.masking import is_now

_DIGITS_IN_A_FLOAT = 15


def nearly_equal(wanted: Any, got: Any, wording: Wording) -> tuple[Cause, Probably] | None:
    """The doubt that `got` raises in place of `wanted`, or None if it is plainly another value."""
    if is_number(wanted) and is_number(got):
        gap = abs(wanted - got)
        if gap <= 1e-9 * abs(wanted):
            return causes.ROUNDING, "right"
        has_many_digits = round(wanted, 2) != wanted and gap < 0.01 * min(1, abs(wanted))
        return (causes.ROUNDING, "wrong") if has_many_digits or wording.may_round(wanted, got) else None
    if not isinstance(wanted, str) or not isinstance(got, str):
        is_same_number = as_number(wanted) is not None and as_number(wanted) == as_number(got)
        return (causes.REWORDED_VALUE, "neither") if is_same_number else None
    if _one_spelling(wanted) == _one_spelling(got):
        return causes.REWORDED_VALUE, "right"
    if _is_quoted_in(wanted, got) or _differs_in_an_open_hour(wanted, got, wording):
        return causes.REWORDED_VALUE, "neither"
    return None


def _one_spelling(text: str) -> str:
    """Without case, spacing, the final stop and the form of numbers. A long run of digits is a name."""

    def number(found: re.Match[str]) -> str:
        return str(as_number(found[0]) or found[0]) if len(found[0]) <= _DIGITS_IN_A_FLOAT else found[0]

    return NUMBER.sub(number, fold(text))


def _is_quoted_in(wanted: str, got: str) -> bool:
    return (
        len(wanted.split()) > 2
        and f"{fold(wanted)} " in f"{fold(got)} "
        and fold(got).count(fold(wanted)) == 1
    )


def _differs_in_an_open_hour(wanted: str, got: str, wording: Wording) -> bool:
    moment = ISO_DATE.fullmatch(wanted)
    if not moment or not moment[5] or not ISO_DATE.fullmatch(got) or wanted[:10] != got[:10]:
        return False
    return not wording.states_hour(int(moment[5]), int(moment[6]))


def remade_items(differences: Iterable[Difference]) -> list[Difference]:
    """Removals and additions that cancel out, apart from generated ids and clocks."""
    extras = [found for found in differences if found.kind == "extra"]
    removed = {_content(found, found.before): found for found in extras if found.got is ABSENT}
    pairs = []
    for found in extras if removed else ():
        # A file that keeps its content under another name was renamed, which is a change.
        is_numbered = NUMBERED.fullmatch(str(found.path[-1]))
        is_new_row = found.before is ABSENT and isinstance(found.got, dict)
        if is_new_row and is_numbered and (old := removed.pop(_content(found, found.got), None)):
            pairs += [old, found]
    return pairs


def _content(found: Difference, item: Any) -> str:
    if isinstance(item, dict):
        key = found.path[-1]
        item = {name: v for name, v in item.items() if not (is_id_field(name) or v == key or is_now(v))}
    return canonical([found.path[:-1], item])

"""Recognises a write that was made in parts."""

from collections.abc import Collection, Sequence
from typing import Any

from vhb.core.data import canonical
from vhb.core.steps import Action
from vhb.text.numerals import as_number


def adds_up(reference: Sequence[Action], actions: Sequence[Action], ids: Collection[Any]) -> bool:
    """Whether a run is the reference with one call made in parts: two payments of 60 for one of 120."""
    parts = [action for action in actions if action not in reference]
    wholes = [
        action for action in reference if action not in actions and any(p.tool == action.tool for p in parts)
    ]
    if len(parts) < 2 or len(wholes) != 1 or any(part.tool != wholes[0].tool for part in parts):
        return False

    def sums_to(whole: Any, shares: list[Any]) -> bool:
        if all(share == whole for share in shares):
            return True
        if isinstance(whole, dict):
            return all(isinstance(s, dict) for s in shares) and all(
                sums_to(v, [s.get(k) for s in shares]) for k, v in whole.items()
            )
        if isinstance(whole, list) and all(isinstance(share, list) for share in shares):
            joined = [item for share in shares for item in share]
            in_step = all(len(share) == len(whole) for share in shares)
            # As many other items may be another choice, made in parts.
            is_as_many = len(set(map(canonical, joined))) == len(joined) == len(whole)
            return (
                is_as_many
                or sorted(map(canonical, joined)) == sorted(map(canonical, whole))
                or (in_step and all(sums_to(v, [s[i] for s in shares]) for i, v in enumerate(whole)))
            )
        if any(value in ids for value in (whole, *shares) if isinstance(value, str | int)):
            return False  # Rooms 1 and 2 are not room 3.
        numbers = [as_number(value) for value in (whole, *shares)]
        return None not in numbers and abs(sum(filter(None, numbers[1:])) - (numbers[0] or 0)) < 1e-6

    return sums_to(wholes[0].args, [part.args for part in parts])

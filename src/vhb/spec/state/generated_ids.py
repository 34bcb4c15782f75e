"""Which values are ids that the environment made up. Two right runs may differ in those."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from vhb.core.data import Path, leaves
from vhb.core.diff import Change, is_id_field
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Step
from vhb.spec.state.catalogue import pattern_of
from vhb.text.moments import read_moment
from vhb.text.names import field_of, is_row_number, names_own_id, suggests

NUMBERED = re.compile(r"(?:[a-z]+:)?(?:[A-Z]+/)?[\w#-]*\d[\w-]*")
"""The shape of a generated key: one word with a digit in it."""
# A step that makes more changes than this is a bulk one, and its first ones are typical.
CHANGES_READ = 20
_ROWS_COUNTED = 3
Chosen = frozenset[tuple[str, str]]
"""The reference's arguments as (name, text). An id among those was chosen, not generated."""


def is_generated_key(key: Any, item: Any, chosen: Chosen) -> bool:
    text = str(key)
    if not NUMBERED.fullmatch(text) or (text.isidentifier() and not isinstance(item, dict)):
        return False
    if not any(text == value for _, value in chosen):
        return True
    # A payment numbered 3 for report 3 shares the argument's value by chance, and then holds it in a field too.
    fields = item.items() if isinstance(item, dict) else ()
    return any(str(value) == text and not is_id_field(name) for name, value in fields)


def serial_field(rows: Sequence[Any]) -> Any:
    """The first field of a list's rows, if its number counts the rows. Whatever it is called, that is an ID."""
    last = [next(iter(row.items())) for row in rows[-_ROWS_COUNTED:] if isinstance(row, dict) and row]
    numbers = [int(found[0]) for _, value in last if (found := re.search(r"\d{1,18}$", str(value)))]
    is_plain = all(type(value) is int or _is_code(value) for _, value in last)
    if not numbers or len(numbers) != min(len(rows), _ROWS_COUNTED) or not is_plain:
        return None
    first = numbers[0] if len(numbers) > 1 else 1
    return last[-1][0] if numbers == list(range(first, first + len(numbers))) else None


def _is_code(value: object) -> bool:
    return isinstance(value, str) and bool(NUMBERED.fullmatch(value)) and not read_moment(value)


def is_generated_field(
    collection: Path, key: Any, name: Any, value: Any, chosen: Chosen, serial: Any = None
) -> bool:
    """Whether the field `name` of a new item holds the item's own id. `serial` is its list's `serial_field`."""
    if isinstance(value, bool) or not isinstance(value, str | int) or (name, str(value)) in chosen:
        return False
    if isinstance(value, str) and not value.isdigit() and any(value == text for _, text in chosen):
        return False
    if is_id_field(name) or is_row_number(name) or name == serial:
        return True
    repeats_key = isinstance(key, str) and str(value) == key and not key.isdigit()
    return bool(suggests(name, "identifier") and (names_own_id(name, field_of(collection)) or repeats_key))


def was_issued_by(step: Step, value: object) -> bool:
    """Whether a step gave a new item this id, without being told it."""
    if has_value(step.action.args, value):
        return False
    for change in (change for change in step.changes if change.kind == "added"):
        own = change.after.items() if isinstance(change.after, dict) else ()
        if change.path[-1] == str(value) or any(
            (is_id_field(name) or (_is_code(value) and not place)) and str(item) == str(value)
            for place, (name, item) in enumerate(own)
        ):
            return True
    return False


def ids_of_new_item(key: Any, item: Any, maker: Step) -> list[Any]:
    """What a later call can name a new item by: its key, its name, and any id that the step returned for it."""
    own = item.items() if isinstance(item, dict) else [("id", item)] if isinstance(key, int) else []

    def is_issued(value: Any) -> bool:
        return has_value(maker.output, value) and not has_value(maker.action.args, value)

    def names_it(name: Any, value: Any) -> bool:
        is_first = next(iter(own))[0] == name
        is_serial = is_first and isinstance(key, int) and (value == key + 1 or _is_code(value))
        may_be_id = is_serial or suggests(name, "identifier") or value == returned_id(maker.output)
        return bool(is_id_field(name) or name == "name" or (may_be_id and is_issued(value)))

    handles = [value for name, value in own if isinstance(value, str | int) and names_it(name, value)]
    if not handles and isinstance(key, int) and is_issued(key + 1):  # A row with no ID goes by its number.
        handles.append(key + 1)
    return list(
        {str(handle): handle for handle in ([key] if isinstance(key, str) else []) + handles}.values()
    )


def returned_id(output: Any) -> str | None:
    """A call's output, if that is one word in the shape of an id."""
    match [leaf for _, leaf in islice(leaves(output), 2)]:
        case [str(word)] if NUMBERED.fullmatch(word):
            return word
    return None


def find_id_counters(steps: Iterable[Step], state: Snapshot) -> list[str]:
    """The paths of the counters that new items take their ids from. Like the ids, they mean nothing."""
    return sorted(
        {
            pattern_of(change.path, state)
            for step in steps
            for change in step.changes[:CHANGES_READ]
            if _gives_id(change, step)
        }
    )


def _gives_id(change: Change, step: Step) -> bool:
    if type(change.before) is not int or change.after != change.before + 1:
        return False
    if not any(suggests(part, "counter") for part in change.path[-2:]):
        return False
    new = [
        leaf
        for other in step.changes
        if other.kind == "added"
        for _, leaf in leaves([other.path[-1], other.after])
    ]
    numbers = {int(digits) for leaf in new for digits in re.findall(r"[0-9]{1,18}", str(leaf))}
    return bool(numbers & {change.before, change.after})


def has_value(data: Any, value: Any) -> bool:
    return any(str(leaf) == str(value) for _, leaf in leaves(data))

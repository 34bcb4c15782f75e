"""Recognises an item that a run has under another id than the reference leaves it."""

from collections.abc import Iterable
from typing import Any

from vhb.core.data import ABSENT, canonical
from vhb.core.diff import is_id_field
from vhb.runs.masking import is_now
from vhb.spec.state.comparison import Difference
from vhb.spec.state.generated_ids import NUMBERED
from vhb.spec.state.records import id_field_of


def remade_items(differences: Iterable[Difference]) -> list[Difference]:
    """The items that only the reference has and that only the run has, which are alike but for ids and clocks."""
    rows = [
        found
        for found in differences
        if not found.item and found.path and NUMBERED.fullmatch(str(found.path[-1]))
    ]
    if all(found.wanted is not ABSENT for found in rows) or all(found.got is not ABSENT for found in rows):
        return []
    lacking = {
        _content(found, found.wanted): found
        for found in rows
        if found.got is ABSENT and isinstance(found.wanted, dict)
    }
    pairs = []
    # A file that keeps its content under another name was renamed, which is a change. So only numbered rows count.
    for found in (found for found in rows if found.wanted is ABSENT and isinstance(found.got, dict)):
        # An old row that the run left alone stands for no new one.
        twin = lacking.get(_content(found, found.got))
        if twin and (found.before is ABSENT or found.kind == "differs"):
            pairs += [lacking.pop(_content(found, found.got)), found]
    return pairs


def _content(found: Difference, item: Any) -> str:
    if isinstance(item, dict):
        key = found.path[-1]
        own = id_field_of(item) if isinstance(key, int) else None  # In a dict, the key is the id.
        item = {
            name: v
            for name, v in item.items()
            if not (name == own or is_id_field(name) or v == key or is_now(v))
        }
    return canonical([found.path[:-1], item])

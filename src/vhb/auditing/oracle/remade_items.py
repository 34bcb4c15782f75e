"""Recognises an item that was removed and made again under another id."""

from collections.abc import Iterable
from typing import Any

from vhb.auditing.study.comparison import Difference
from vhb.auditing.study.generated_ids import NUMBERED
from vhb.core.data import ABSENT, canonical
from vhb.core.diff import is_id_field
from vhb.runs.masking import is_now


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

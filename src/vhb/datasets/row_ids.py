"""Gives each row an ID that stays the same when other rows are added, removed or moved."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from vhb.datasets.answers import as_text
from vhb.datasets.columns import Row, cells

# Short enough to type. Baselines hold these IDs, so neither this nor what is hashed may ever change.
_ID_LENGTH = 8


def row_ids(rows: Sequence[Row], own: str | None, prompt: str | None, answer: str | None) -> list[str]:
    """`own`, `prompt` and `answer` name columns. A row without an ID of its own is named by its content."""
    given = [as_text(cells(row).get(own)) if own else "" for row in rows]
    counts = Counter(given)
    if len(counts) == len(rows) and "" not in counts:
        return given
    ids: Counter[str] = Counter()
    result = []
    for row, name in zip(rows, given, strict=True):
        # Among IDs made here, a bare number has to mean the row at that place.
        if not name or counts[name] > 1 or name.isdigit():
            values = cells(row)
            asked = [as_text(values.get(column)) for column in (prompt, answer) if column]
            name = f"row-{_digest(asked if prompt else row)}"
            if name in ids:
                name += f"-{_digest(row)}"
        ids[name] += 1
        result.append(name if ids[name] == 1 else f"{name}-{ids[name]}")
    return result


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:_ID_LENGTH]


def row_numbers(ids: Sequence[str]) -> dict[str, str]:
    """Each row's number from 1 as another name for it. Where rows have numbers as IDs, there are none."""
    if any(map(str.isdigit, ids)):
        return {}
    return {str(number): name for number, name in enumerate(ids, 1)}

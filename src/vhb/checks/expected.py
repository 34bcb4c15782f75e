"""Expected values: data in which `...` stands for anything, and a function for whatever it accepts."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from vhb.core.data import Path, brief, is_number
from vhb.core.paths import Paths

# Wide enough for the error of a few float operations, and far too narrow for a cent.
FLOAT_ERROR = 1e-13
_NOTHING_FREE = Paths(())


def matches(expected: Any, value: Any, path: Path = (), free: Paths = _NOTHING_FREE) -> bool:
    if expected is ... or free.covers(path):
        return True
    if isinstance(expected, type):
        return isinstance(value, expected)
    if callable(expected):
        return bool(expected(value))
    if isinstance(expected, Mapping):
        return isinstance(value, Mapping) and all(
            matches(expected[key], value[key], (*path, key), free)
            if key in expected and key in value
            else free.covers((*path, key))
            for key in {*expected, *value}
        )
    if isinstance(expected, list | tuple):
        return (
            isinstance(value, list | tuple)
            and len(value) == len(expected)
            and all(matches(item, value[index], (*path, index), free) for index, item in enumerate(expected))
        )
    if is_number(expected) and is_number(value) and (isinstance(expected, float) or isinstance(value, float)):
        return math.isclose(expected, value, rel_tol=FLOAT_ERROR)
    return bool(expected == value) and isinstance(expected, bool) == isinstance(value, bool)


def describe(expected: Any) -> str:
    return brief(_printable(expected), 160)


def _printable(expected: Any) -> Any:
    if expected is ...:
        return "<anything>"
    if callable(expected):
        return f"<accepted by {getattr(expected, '__name__', 'a function').strip('<>')}>"
    if isinstance(expected, Mapping):
        return {key: _printable(item) for key, item in expected.items()}
    return [_printable(item) for item in expected] if isinstance(expected, list | tuple) else expected


def several(given: str | Iterable[str]) -> tuple[str, ...]:
    """A bare string is one entry, not its letters."""
    return (given,) if isinstance(given, str) else tuple(map(str, given))

"""Objects that never equal their own copies, such as plain instances and arrays, seen as JSON-like data."""

import pickle
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import FunctionType
from typing import Any
from uuid import UUID

from vhb.core.errors import InputError

SCALARS = frozenset({str, int, float, bool, type(None)})
IMMUTABLE = (str, bytes, int, float, date, time, timedelta, Decimal, UUID, PurePath, Enum, type, FunctionType)
COPY_ERRORS = (TypeError, AttributeError, pickle.PicklingError)
_ADVICE = "The state must be JSON-like data: texts, numbers, lists and dicts"


class _Array(list[Any]):
    __array_ufunc__ = None  # Makes `array == this` False, where NumPy would compare item by item.


def as_data(value: Any, *, strict: bool = False) -> Any:
    """`value` with each such object replaced by its fields or items, or `value` itself if it holds none.

    What cannot be seen so is left as it is. With `strict` it is an error that names the place.
    """
    return _convert(value, (), {}, strict)


def _convert(value: Any, path: tuple[Any, ...], above: dict[int, tuple[Any, ...]], strict: bool) -> Any:
    if type(value) in SCALARS or isinstance(value, IMMUTABLE):
        return value
    if id(value) in above:
        if strict:
            raise InputError(
                f"{_name(path)} leads back to {_name(above[id(value)])}, which holds it. "
                "Keep an id there in place of the object"
            )
        return value
    content = value if isinstance(value, dict | list | tuple) else _content(value)
    if content is None:
        if strict and not _equals_its_copy(value):
            where = _name(tuple("*" if type(key) is int else key for key in path))
            kind = type(value).__name__
            raise InputError(
                f"{where} is a {kind}, which shows no fields and never equals its own copy. {_ADVICE}"
            )
        return value
    above[id(value)] = path
    items = _items(content)
    converted = {key: _convert(item, (*path, key), above, strict) for key, item in items}
    del above[id(value)]
    if all(converted[key] is item for key, item in items):
        return content
    return converted if isinstance(content, dict) else list(converted.values())


def _content(value: Any) -> dict[str, Any] | list[Any] | None:
    """What an object holds, if it must be compared by that and can be."""
    if hasattr(value, "tolist") and getattr(value, "ndim", 0) > 0:
        return _Array(value.tolist())
    if _equals_its_copy(value):
        return None
    try:
        state = value.__getstate__()
    except TypeError:
        return None
    # An object with slots gives two dicts, of which the first may be None.
    parts = state if type(state) is tuple else (state,)
    if not all(isinstance(part, dict | None) for part in parts):
        return None
    fields = {name: item for part in parts for name, item in (part or {}).items()}
    return {"class": type(value).__name__, **fields} if fields else None


def _equals_its_copy(value: Any) -> bool:
    try:
        return bool(value == pickle.loads(pickle.dumps(value)))
    except (ValueError, RecursionError, *COPY_ERRORS):
        return False


def copy_error(state: Any, error: Exception) -> InputError:
    """Names the innermost part of `state` that cannot be copied."""
    path: tuple[Any, ...] = ()
    seen = {id(state)}
    while found := [(key, item) for key, item in _items(state) if id(item) not in seen and _fails(item)]:
        key, state = found[0]
        path = (*path, key)
        seen.add(id(state))
    return InputError(f"{_name(path)} is a {type(state).__name__}, and cannot be copied ({error}). {_ADVICE}")


def _fails(value: Any) -> bool:
    try:
        pickle.dumps(value)
    except COPY_ERRORS:
        return True
    return False


def _items(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, list | tuple):
        return list(enumerate(value))
    return list((value if isinstance(value, dict) else getattr(value, "__dict__", {})).items())


def _name(path: tuple[Any, ...]) -> str:
    return f"the state's {'.'.join(map(str, path))}" if path else "the state"

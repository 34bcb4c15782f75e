"""The words that a tool's code compares its arguments with. Without type hints, nothing else lists its choices."""

import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

_MOST = 40


def word_groups(function: Any) -> list[list[str]]:
    """Each collection of words in the function or its globals, then its loose words."""
    function = inspect.unwrap(getattr(function, "func", function)) if function else None
    code = getattr(function, "__code__", None)
    if code is None:
        return []
    constants = list(_constants(code))
    named = [function.__globals__.get(name) for name in code.co_names]
    groups = [
        sorted(group)
        for group in (*constants, *named)
        if isinstance(group, tuple | list | set | frozenset | dict)
        and 1 < len(group) <= _MOST
        and all(map(_is_word, group))
    ]
    return [*groups, [word for word in constants if _is_word(word)][:_MOST]]


def _constants(code: CodeType) -> Iterator[Any]:
    for constant in code.co_consts:
        yield from _constants(constant) if isinstance(constant, CodeType) else [constant]


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= 40 and value[0].isalnum() and " " not in value

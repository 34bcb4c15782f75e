"""Files and workers carry arguments as JSON. This gives them back the types that a suite's references pass."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from vhb.core.data import plain
from vhb.core.links import is_link
from vhb.core.objects import SCALARS
from vhb.core.steps import Action


class ArgumentTypes:
    def __init__(self, examples: Iterable[Action]) -> None:
        """Of several examples for one argument, the last counts."""
        given = {(action.tool, name): value for action in examples for name, value in action.args.items()}
        self._examples = {key: value for key, value in given.items() if not _is_json(value)}

    def typed(self, action: Action) -> Action:
        if not self._examples:
            return action
        args = {
            name: _like(self._examples.get((action.tool, name)), value) for name, value in action.args.items()
        }
        return Action(action.tool, args)


def as_json(action: Action) -> Action:
    return action if _is_json(action.args) else Action(action.tool, plain(action.args))


def _is_json(value: Any) -> bool:
    if type(value) is dict:
        return all(type(key) is str and _is_json(item) for key, item in value.items())
    return all(map(_is_json, value)) if type(value) is list else type(value) in SCALARS


def _like(example: Any, value: Any) -> Any:
    """`value` in the type of `example`. One that does not fit stays as it is, and the tool may refuse it."""
    if _is_json(example) or not _is_json(value) or is_link(value):
        return value
    if plain(example) == value:
        return example
    if isinstance(example, dict) and isinstance(value, dict):
        keys, first = {str(key): key for key in example}, next(iter(example))
        keys |= {text: _converted(text, type(first)) for text in value.keys() - keys.keys()}
        return {
            keys[text]: _like(example.get(keys[text], example[first]), item) for text, item in value.items()
        }
    if type(example) in (list, tuple, set, frozenset) and isinstance(value, list):
        items = list(example) or [None]
        with suppress(TypeError):  # A set holds no list.
            return type(example)(
                _like(items[min(place, len(items) - 1)], item) for place, item in enumerate(value)
            )
    return _converted(value, type(example))


def _converted(value: Any, kind: Any) -> Any:
    with suppress(ValueError, TypeError):
        return (
            kind.model_validate(value)
            if hasattr(kind, "model_validate")
            else msgspec.convert(value, kind, strict=False)
        )
    with suppress(ValueError, TypeError):
        return kind(value) if isinstance(value, str | int | float) else value  # A path, or a subclass of str.
    return value

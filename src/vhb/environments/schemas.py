"""A tool's JSON Schema, read from its function's signature and type hints."""

import inspect
import typing
from collections.abc import Callable
from typing import Any

import msgspec

from vhb.core.data import plain
from vhb.core.environment import Tool
from vhb.core.errors import InputError


def describe_function(function: Callable[..., Any], name: str | None = None) -> Tool:
    if not callable(function):
        raise InputError(f"a tool must be a function f(state, **args), not {function!r}")
    inner = getattr(function, "func", function)  # functools.partial
    name = name or str(getattr(inner, "__name__", type(function).__name__))
    parameters = list(inspect.signature(function).parameters.values())
    if not parameters:
        raise InputError(f"the tool {name!r} must take the state as its first argument")
    properties, required = {}, []
    for parameter in parameters[1:]:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        schema = _schema(parameter.annotation, inner)
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        else:
            schema["default"] = plain(parameter.default)
        properties[parameter.name] = schema
    schema = {"type": "object", "properties": properties, "required": required}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        schema["additionalProperties"] = True
    return Tool(name, schema, inspect.getdoc(inner) or "", function)


def _schema(hint: Any, function: Any) -> dict[str, Any]:
    """A hint that cannot be read gives the schema that allows anything."""
    if hint is inspect.Parameter.empty:
        return {}
    try:
        # One hint at a time, so that a name that is only imported for type checking spoils no other.
        holder = type("Hint", (), {"__annotations__": {"value": hint}})
        scope = getattr(inspect.unwrap(function), "__globals__", {})
        schema = msgspec.json.schema(typing.get_type_hints(holder, scope, {}, include_extras=True)["value"])
    except Exception:
        return {}
    inlined: dict[str, Any] = _inline(schema, schema.pop("$defs", {}), depth=8)
    return inlined


def _inline(schema: Any, definitions: dict[str, Any], depth: int) -> Any:
    if isinstance(schema, list):
        return [_inline(item, definitions, depth) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return (
            _inline(definitions[schema["$ref"].rpartition("/")[2]], definitions, depth - 1) if depth else {}
        )
    return {key: _inline(item, definitions, depth) for key, item in schema.items()}

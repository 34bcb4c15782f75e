"""How OpenAPI writes a value into a path, a query, a header, a cookie or a form, and how a path is read back."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from vhb.core.data import plain
from vhb.environments.browser import as_text

Schema = dict[str, Any]
Escape = Callable[[str], str]
# `tabDelimited` is this module's name for Swagger 2's `tsv`.
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
# `allowReserved` leaves these alone. The other reserved characters would end the value or the query.
_RESERVED = ":/?@!$'()*,;"
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}


@dataclass(frozen=True)
class Style:
    """The fields are those of OpenAPI's Parameter Object and Encoding Object."""

    name: str
    style: str = "form"
    explode: bool = True
    allow_reserved: bool = False
    content_type: str = ""
    """If there is one, the value is written as that type, and not taken apart."""
    schema: Schema = field(default_factory=dict)

    @property
    def prefix(self) -> str:
        """What every value in a path starts with."""
        return {"label": ".", "matrix": ";"}.get(self.style, "")

    def pairs(self, value: Any, escape: Escape = str) -> list[tuple[str, str]]:
        """The names and values that it becomes in a query, a cookie or a form."""
        value = self._as_content(value)
        if self.style == "deepObject":
            return [(escape(name), escape(spelt(item))) for name, item in _nested(self.name, value)]
        if not self.explode:
            return [(escape(self.name), self._joined(value, escape))]
        return [(escape(name or self.name), escape(text)) for name, text in _items(value)]

    def in_query(self, value: Any) -> list[str]:
        escape = partial(quote, safe=_RESERVED if self.allow_reserved else "")
        return [f"{name}={text}" for name, text in self.pairs(value, escape)]

    def in_header(self, value: Any) -> str:
        return self._joined(self._as_content(value), str)

    def in_path(self, value: Any) -> str:
        value = self._as_content(value)
        escape = partial(quote, safe="@:" if isinstance(value, dict | list) else "@:,")
        if self.style == "matrix":
            return "".join(
                f";{name}={text}" if text else f";{name}" for name, text in self.pairs(value, escape)
            )
        return self.prefix + self._joined(value, escape)

    def from_path(self, text: str) -> Any:
        """The value that `in_path` writes as `text`. Any other spelling, such as `007`, stays a text."""
        types = types_of(self.schema)
        bare = text.replace(f";{self.name}=", ";") if self.style == "matrix" else text
        bare = bare.removeprefix(self.prefix)
        parts = bare.split(self._delimiter(quote))
        value: Any
        if self.content_type or not types & {"array", "object"}:
            value = _typed(bare, self.schema)
        elif "array" in types:
            value = [_typed(part, self.schema.get("items", {})) for part in parts]
        else:
            if self.explode:
                parts = [side for part in parts for side in part.partition("=")[::2]]
            fields = self.schema.get("properties", {})
            names = map(unquote, parts[::2])
            value = {n: _typed(part, fields.get(n, {})) for n, part in zip(names, parts[1::2], strict=False)}
        return value if self.in_path(value) == text else unquote(bare)

    def _as_content(self, value: Any) -> Any:
        if not self.content_type:
            return value if isinstance(value, bytes) else plain(value)
        # A text for a value that is no text has been written as JSON already, as in a URL from a log.
        if "json" in self.content_type and (not isinstance(value, str) or "string" in types_of(self.schema)):
            return json.dumps(plain(value), ensure_ascii=False)
        return spelt(value)

    def _joined(self, value: Any, escape: Escape) -> str:
        delimiter = self._delimiter(escape)
        between = "=" if self.explode else delimiter
        return delimiter.join(
            escape(text) if name is None else f"{escape(name)}{between}{escape(text)}"
            for name, text in _items(value)
        )

    def _delimiter(self, escape: Escape) -> str:
        if self.style in _DELIMITERS:
            return escape(_DELIMITERS[self.style])
        return self.prefix if self.prefix and self.explode else ","


def spelt(value: Any) -> str:
    """As JSON has it. A whole number has no point, since many servers call an integer ID a `number`."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value) if isinstance(value, bool) else as_text(value)


def types_of(schema: Schema) -> set[str]:
    """The JSON types that a schema allows by name, by its alternatives or by its choices."""
    named = schema.get("type", [])
    types = {named} if isinstance(named, str) else set(named)
    if not types:
        types = {_JSON_TYPES.get(type(choice), "null") for choice in schema.get("enum", ())}
    return types.union(*map(types_of, (*schema.get("anyOf", ()), *schema.get("oneOf", ()))))


def _items(value: Any) -> list[tuple[str | None, str]]:
    """Only an object's items have names. A null item is left out, as RFC 6570 says."""
    if isinstance(value, dict):
        return [(name, spelt(item)) for name, item in value.items() if item is not None]
    if isinstance(value, list):
        return [(None, spelt(item)) for item in value if item is not None]
    return [(None, spelt(value))]


def _nested(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """OpenAPI defines one level of brackets. Servers that take more, or lists, read them in this way."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _nested(f"{name}[{key}]", item)
    elif value is not None:
        yield name, value


def _typed(text: str, schema: Schema) -> Any:
    text = unquote(text)
    if types_of(schema) - {"string", "null"}:
        with suppress(ValueError):
            if (value := json.loads(text)) is not None:
                return value
    return text

"""Puts an action's arguments where its operation wants them: in the query, the headers and the body."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from vhb.core.data import plain
from vhb.environments.browser import as_text, as_upload
from vhb.systems.openapi import FORM, JSON, MULTIPART, WHOLE_BODY, Operation, Schema

_WITHOUT_BODY = ("GET", "DELETE")


def encode(operation: Operation, in_path: dict[str, Any], args: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The query, and the rest as arguments of Werkzeug's `EnvironBuilder`."""
    fields, required = operation.body.get("properties", {}), operation.body.get("required", ())
    has_body = operation.content_type or operation.route.method not in _WITHOUT_BODY
    query: list[tuple[str, str]] = []
    headers, cookies = {}, []
    body = {name: value for name, value in in_path.items() if name in fields and name in required}
    for name, value in args.items():
        place = operation.places.get(name, "body" if has_body else "query")
        if place in ("body", "path") or name in fields:
            body[name] = value
        if value is None:
            continue
        if place == "query":
            query += _pairs(operation, name, value)
        elif place == "header":
            headers[name] = ",".join(text for _, text in _pairs(operation, name, value))
        elif place == "cookie":
            cookies.append(f"{name}={_spelt(value)}")
    if cookies:
        headers["Cookie"] = "; ".join(cookies)
    content = _content(operation, body) if operation.content_type or body else {}
    return urlencode(query), {"headers": headers, **content}


def _content(operation: Operation, body: dict[str, Any]) -> dict[str, Any]:
    kind = operation.content_type or JSON
    if kind in (FORM, MULTIPART):
        data: dict[str, list[Any]] = {}
        for name, given in body.items():
            is_file = kind == MULTIPART and _is_file(operation.body.get("properties", {}).get(name, {}))
            values = given if isinstance(given, list | tuple) else [given]
            data[name] = [as_upload(name, v) if is_file else _spelt(v) for v in values if v is not None]
        return {"data": data, "content_type": kind}
    if not operation.has_fields and WHOLE_BODY not in body:
        return {"content_type": kind}
    whole = body if operation.has_fields else body[WHOLE_BODY]
    return {
        "data": json.dumps(whole, default=plain) if "json" in kind else as_text(whole),
        "content_type": kind,
    }


def _is_file(schema: Schema) -> bool:
    parts = (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *filter(None, [schema.get("items")]))
    return schema.get("format") == "binary" or "contentMediaType" in schema or any(map(_is_file, parts))


def _pairs(operation: Operation, name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and name in operation.deep_objects:
        yield from ((f"{name}[{key}]", _spelt(item)) for key, item in value.items())
    elif not isinstance(value, list | tuple):
        yield name, _spelt(value)
    elif name in operation.separators:
        yield name, operation.separators[name].join(map(_spelt, value))
    else:
        yield from ((name, _spelt(item)) for item in value)


def _spelt(value: Any) -> str:
    """An API takes `false`, where a page's form would leave a box unticked."""
    return json.dumps(value) if isinstance(value, bool) else as_text(value)

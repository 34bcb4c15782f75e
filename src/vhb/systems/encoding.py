"""Puts an action's arguments where its operation wants them: in the query, the headers and the body."""

import io
import json
import mimetypes
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

from werkzeug.datastructures import FileStorage

from vhb.core.data import plain
from vhb.environments.browser import as_text, as_upload
from vhb.systems.operations import FORM, JSON, MULTIPART, WHOLE_BODY, Operation
from vhb.systems.styles import Schema, Style

# Many servers do not decode a cookie, so only what RFC 6265 forbids in one is escaped.
_escape_cookie = partial(quote, safe="!#$%&'()*+/:<=>?@[]^`{|}")
_WITHOUT_BODY = ("GET", "DELETE")


def encode(operation: Operation, in_path: dict[str, Any], args: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The query, and the rest as arguments of Werkzeug's `EnvironBuilder`."""
    fields, required = operation.body.get("properties", {}), operation.body.get("required", ())
    has_body = operation.content_type or operation.route.method not in _WITHOUT_BODY
    query: list[str] = []
    headers, cookies = {}, []
    body = {name: value for name, value in in_path.items() if name in fields and name in required}
    for name, value in args.items():
        places = [(place, style) for place, style in operation.parameters if style.name == name]
        if name in fields or name in in_path or (has_body and not places):
            body[name] = value
        elif not places:
            places = [("query", Style(name))]
        if value is None:
            continue
        for place, style in places:
            if place == "query":
                query += style.in_query(value)
            elif place == "header":
                headers[name] = style.in_header(value)
            else:
                cookies += [f"{key}={text}" for key, text in style.pairs(value, _escape_cookie)]
    if cookies:
        headers["Cookie"] = "; ".join(cookies)
    content = _content(operation, body) if operation.content_type or body else {}
    return "&".join(query), {"headers": headers, **content}


def _content(operation: Operation, body: dict[str, Any]) -> dict[str, Any]:
    kind = operation.content_type or JSON
    if kind == FORM:
        pairs = (pair for style, value in _form_fields(operation, body) for pair in style.in_query(value))
        return {"data": "&".join(pairs), "content_type": kind}
    if kind == MULTIPART:
        parts: dict[str, list[str | FileStorage]] = {}
        for style, value in _form_fields(operation, body):
            for name, part in _parts(style, value):
                parts.setdefault(name, []).append(part)
        return {"data": parts, "content_type": kind}
    if not operation.has_fields and WHOLE_BODY not in body:
        return {"content_type": kind}
    whole = body if operation.has_fields else body[WHOLE_BODY]
    return {
        "data": json.dumps(whole, default=plain) if "json" in kind else as_text(whole),
        "content_type": kind,
    }


def _form_fields(operation: Operation, body: dict[str, Any]) -> Iterator[tuple[Style, Any]]:
    """Without a style, each item of a list is a field of its own, and an object is written as JSON."""
    for name, given in body.items():
        schema = operation.body.get("properties", {}).get(name, {})
        style = operation.field_styles.get(name)
        if style and not style.content_type and not _is_file(schema):
            if given is not None:
                yield style, given
            continue
        for value in given if isinstance(given, list | tuple) else [given]:
            usual = JSON if isinstance(value, dict | list) and not _is_file(schema) else ""
            if value is not None:
                yield Style(name, content_type=style.content_type if style else usual, schema=schema), value


def _parts(style: Style, value: Any) -> Iterator[tuple[str, str | FileStorage]]:
    # The document may allow several types, or all of a family such as `image/*`.
    kinds = [kind.strip() for kind in style.content_type.split(",") if kind and "*" not in kind]
    if _is_file(style.schema):
        upload = as_upload(style.name, value)
        if kinds and mimetypes.guess_type(upload.filename or "")[0] not in kinds:
            upload.headers["Content-Type"] = kinds[0]
        yield style.name, upload
        return
    for name, text in style.pairs(value):
        yield name, FileStorage(io.BytesIO(text.encode()), content_type=kinds[0]) if kinds else text


def _is_file(schema: Schema) -> bool:
    parts = (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *filter(None, [schema.get("items")]))
    return schema.get("format") == "binary" or "contentMediaType" in schema or any(map(_is_file, parts))

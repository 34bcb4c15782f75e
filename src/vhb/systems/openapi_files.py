"""Loads an OpenAPI document from JSON or YAML, together with the files that it refers to."""

import posixpath
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from vhb.core.errors import InputError
from vhb.reader.documents import parse_json, parse_yaml
from vhb.reader.text import decode
from vhb.systems.openapi import Document

Read = Callable[[str], bytes | None]
"""From a path, on the disk or on the server, to its content. None if there is nothing there."""
_OTHER_FILES = "x-files"
# OpenAPI's YAML is version 1.2. PyYAML's is 1.1, in which `no` is false and `12:30` is 750.
_SCALARS = {
    "null": r"null|Null|NULL|~|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


def is_document(content: bytes) -> bool:
    try:
        text = decode(content, "", quiet=True)
    except InputError:
        return False
    return not text.lstrip().startswith("<") and bool(re.search(r'(?:^|[\r\n])paths:|"paths"\s*:', text))


def parse(content: bytes, where: str, read: Read = lambda _: None) -> Document:
    """Other files become parts of the document, so that every reference leads to a place in it."""
    files: dict[str, Any] = {}
    waiting: list[str] = []

    def local(target: str, origin: str) -> str:
        url = urlsplit(target)
        path = posixpath.join(posixpath.dirname(origin), unquote(url.path)) if url.path else origin
        if url.scheme or url.netloc:  # Another host is never asked.
            return target
        if (path := posixpath.normpath(path)) == posixpath.normpath(where):
            return f"#{url.fragment}"
        if path not in files:
            if (found := read(path)) is None:
                return target
            files[path] = _load(found, path)
            waiting.append(path)
        return f"#/{_OTHER_FILES}/{quote(path.replace('~', '~0').replace('/', '~1'))}{url.fragment}"

    def rewritten(node: Any, origin: str) -> Any:
        if isinstance(node, list):
            return [rewritten(item, origin) for item in node]
        if not isinstance(node, dict):
            return node
        return {
            str(key): local(item, origin)
            if key == "$ref" and isinstance(item, str)
            else rewritten(item, origin)
            for key, item in node.items()
        }

    data = rewritten(_load(content, where), where)
    while waiting:  # A chain of files may be longer than Python's stack is deep.
        path = waiting.pop()
        files[path] = rewritten(files[path], path)
    return Document(data | {_OTHER_FILES: files} if isinstance(data, dict) else data, where)


def _load(content: bytes, where: str) -> Any:
    text = decode(content, where)
    if text.lstrip().startswith("<"):
        raise InputError(f"{where}: an OpenAPI document must be JSON or YAML, and this is HTML or XML")
    if text.lstrip().startswith(("{", "[")):
        return parse_json(text, where, allow_repeated_keys=True)
    return parse_yaml(text, where, _SCALARS)

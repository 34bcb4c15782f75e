"""Finds what sets a part of an answer apart: boxes, pairs of tags, and JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BRACE = re.compile(r"\\.|[{}]")
_OPENING_TAG = re.compile(r"<([^\W\d][\w-]*)>")


class Marked(NamedTuple):
    """A marker from `start` to `end`, with what it holds from `first` to `last`. Spaces belong to the marker."""

    name: str
    start: int
    first: int
    last: int
    end: int


def marked(name: str, text: str, start: int, first: int, last: int, end: int) -> Marked:
    content = text[first:last]
    first += len(content) - len(content.lstrip())
    return Marked(name, start, first, first + len(content.strip()), end)


def boxes(text: str) -> Iterator[Marked]:
    for box in _BOX.finditer(text):
        depth = 1
        for brace in _BRACE.finditer(text, box.end()):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                yield marked("box", text, box.start(), box.end(), brace.start(), brace.end())
                break


def tagged(text: str) -> Iterator[Marked]:
    for tag in _OPENING_TAG.finditer(text):
        closing = f"</{tag[1]}>"
        last = text.find(closing, tag.end())
        # An opening tag that comes again before it is closed was only mentioned.
        if last >= 0 and tag[0] not in text[tag.end() : last]:
            yield marked(tag[1], text, tag.start(), tag.end(), last, last + len(closing))


def read_structure(text: str) -> dict[str, Any] | list[Any] | None:
    """The JSON object or list that a text is."""
    try:
        data: dict[str, Any] | list[Any] | None = (
            json.loads(text) if text.lstrip()[:1] in ("[", "{") else None
        )
    except (ValueError, RecursionError):
        return None
    return data


def is_whole_value(structure: str, start: int, end: int) -> bool:
    """Whether a stretch of JSON is one value, and not a key or a word in a longer text."""
    before, after = structure[:start], structure[end:]
    if before.endswith('"') and after.startswith('"'):
        before, after = before[:-1], after[1:]
    return before.rstrip().endswith((":", "[", ",")) and after.lstrip().startswith((",", "]", "}"))

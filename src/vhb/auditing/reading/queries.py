"""Takes an SQL query apart into the clauses that it could do without."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_QUERY = re.compile(r"\s*(?:select|with)\b.*\bfrom\b", re.IGNORECASE | re.DOTALL)
_QUOTED = re.compile(r"'(?:[^']|'')*'|\"[^\"]*\"")
_END = r"(?=\s+(?:group\s+by|having|order\s+by|limit|union|intersect|except)\b|\s*;?\s*\Z)"
_CLAUSES = {
    "DISTINCT": r"\bdistinct\s+",
    "a condition": rf"\s+(?:where|having)\b.*?{_END}",
    "one of its conditions": r"(?<=\swhere)\s+(?:(?!\bbetween\b).)*?\s+and(?=\s)",
    "its last condition": rf"\s+and\s+(?:(?!\band\b).)*?{_END}",
    "ORDER BY": rf"\s+order\s+by\b.*?{_END}",
    "DESC": r"\s+desc\b",
    "LIMIT": rf"\s+limit\b.*?{_END}",
}


class Shorter(NamedTuple):
    query: str
    lacks: str
    literals: list[str]
    """The numbers and texts that went with the clause, and stand nowhere else in the query."""


def without_each_clause(query: str) -> Iterator[Shorter]:
    if not _QUERY.match(query):
        return
    outer = _outer(query)
    for name, pattern in _CLAUSES.items():
        # DISTINCT also stands inside COUNT(...).
        searched = _QUOTED.sub(_blank, query) if name == "DISTINCT" else outer
        if found := re.search(pattern, searched, re.IGNORECASE | re.DOTALL):
            rest = query[: found.start()] + query[found.end() :]
            literals = [
                text for text in _literals(query[found.start() : found.end()]) if text not in _literals(rest)
            ]
            yield Shorter(rest, name, literals)


def _literals(text: str) -> list[str]:
    return [found.strip("'\"%") for found in re.findall(rf"{_QUOTED.pattern}|(?<![\w.])\d+(?:\.\d+)?", text)]


def _blank(found: re.Match[str]) -> str:
    return "_" * len(found[0])


def _outer(query: str) -> str:
    """The query with its texts and all that is in brackets blanked out."""
    text, count = _QUOTED.sub(_blank, query), 1
    while count:
        text, count = re.subn(r"\([^()]*\)", _blank, text)
    return text

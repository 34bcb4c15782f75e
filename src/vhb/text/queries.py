"""Takes an SQL query apart into the clauses that it could do without."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_QUERY = re.compile(r"\s*(?:select|with)\b.*\bfrom\b", re.IGNORECASE | re.DOTALL)
_QUOTED = re.compile(r"'(?:[^']|'')*'|\"[^\"]*\"")
# Only a whole run of white space is matched, or a long one would be tried again from each of its characters.
_GAP = r"(?<!\s)\s++"
_END = rf"(?={_GAP}(?:group\s+by|having|order\s+by|limit|union|intersect|except)\b|(?<!\s)\s*+;?\s*+\Z)"
_CLAUSES = {
    "DISTINCT": r"\bdistinct\s+",
    "a condition": rf"{_GAP}(?:where|having)\b.*?{_END}",
    "one of its conditions": rf"(?<=\swhere)\s++(?:(?!\b(?:between|where)\b).)*?{_GAP}and(?=\s)",
    "its last condition": rf"{_GAP}and\s++(?:(?!\band\b).)*?{_END}",
    "ORDER BY": rf"{_GAP}order\s+by\b.*?{_END}",
    "DESC": rf"{_GAP}desc\b",
    "LIMIT": rf"{_GAP}limit\b.*?{_END}",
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
            kept = set(_literals(rest))
            literals = [text for text in _literals(query[found.start() : found.end()]) if text not in kept]
            yield Shorter(rest, name, literals)


def _literals(text: str) -> list[str]:
    return [found.strip("'\"%") for found in re.findall(rf"{_QUOTED.pattern}|(?<![\w.])\d+(?:\.\d+)?", text)]


def _blank(found: re.Match[str]) -> str:
    return "_" * len(found[0])


def _outer(query: str) -> str:
    """The query with its texts and all that is in brackets blanked out."""
    text = _QUOTED.sub(_blank, query)
    opened: list[int] = []
    spans: list[tuple[int, int]] = []
    for bracket in re.finditer("[()]", text):
        if bracket[0] == "(":
            opened.append(bracket.start())
        elif opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, bracket.end()))
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "_" * (end - start)
    return "".join(characters)

"""Stamps each served form with its run and its page, so that an old tab and a double click can be told."""

import re
from html.parser import HTMLParser
from itertools import pairwise
from typing import NamedTuple

from werkzeug.wrappers import Request

FIELD = "_vhb"
HEADER = "X-Vhb-Stamp"


class Stamp(NamedTuple):
    run: str
    page: str

    def __str__(self) -> str:
        return f"{self.run}-{self.page}"


def stamp_of(request: Request) -> Stamp | None:
    """None for a request that no served page made, such as a typed address."""
    text = request.headers.get(HEADER) or request.values.get(FIELD)
    return Stamp(*text.partition("-")[::2]) if text else None


def stamped(html: str, stamp: Stamp) -> str:
    finder = _Forms(html)
    field = f'<input type="hidden" name="{FIELD}" value="{stamp}">'
    cuts = [0, *finder.ends, len(html)]
    return field.join(html[start:end] for start, end in pairwise(cuts))


class _Forms(HTMLParser):
    """`ends` are where the start tags end. A pattern would find those in scripts and comments too."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.ends: list[int] = []
        self._lines = [0, *(found.end() for found in re.finditer("\n", html))]
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # A form that goes to another site must not take the stamp along.
        action = dict(attrs).get("action") or ""
        if tag == "form" and not re.match(r"(https?:)?//(?!localhost\b|127\.0\.0\.1\b)", action):
            line, column = self.getpos()
            self.ends.append(self._lines[line - 1] + column + len(self.get_starttag_text() or ""))

"""Stamps each served address and form with its run, so that a tab of an earlier run can be told.

Tabs share their cookies, so only an address is a tab's own. A reload and Back ask for it again, and links
and scripts send it as the Referer.
"""

import re
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from werkzeug.wrappers import Request

FIELD = "_vhb"
_SEND_REFERER = '<meta name="referrer" content="same-origin">'


class Stamp(NamedTuple):
    """A form's stamp. It names the page too, since a double click sends one page's form twice."""

    run: str
    page: str

    def __str__(self) -> str:
        return f"{self.run}-{self.page}"


def run_of(request: Request) -> str | None:
    """The run of the page that made a request, or None if no page did, as with a typed address.

    It is empty for a page that hides its address, which may belong to any run.
    """
    referer = parse_qs(urlsplit(request.referrer or "").query)
    stamp = request.form.get(FIELD) or request.args.get(FIELD) or referer.get(FIELD, [""])[0]
    if stamp or request.headers.get("Sec-Fetch-Site") == "same-origin":
        return stamp.partition("-")[0]
    return None


def without_stamp(query: str) -> str:
    return "&".join(part for part in query.split("&") if part.partition("=")[0] != FIELD)


def stamped_address(address: str, run: str) -> str:
    """An address on another site stays as it is."""
    parts = urlsplit(address)
    if parts.scheme or parts.netloc:
        return address
    return parts._replace(query=f"{without_stamp(parts.query)}&{FIELD}={run}".lstrip("&")).geturl()


def stamped_page(html: str, stamp: Stamp, script: str) -> str:
    """The page with the stamp in each form, and with `script` ahead of its own scripts."""
    return _Stamper(html, f'<input type="hidden" name="{FIELD}" value="{stamp}">', script).result()


class _Stamper(HTMLParser):
    """A pattern would find the tags in scripts and comments too."""

    def __init__(self, html: str, field: str, script: str) -> None:
        super().__init__()
        self._html, self._field, self._script = html, field, script
        self._lines = [0, *(found.end() for found in re.finditer("\n", html))]
        self._pieces: list[str] = []
        self._copied = 0

    def result(self) -> str:
        self.feed(self._html)
        return "".join([*self._pieces, self._html[self._copied :]])

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        line, column = self.getpos()
        start = self._lines[line - 1] + column
        end = start + len(self.get_starttag_text() or "")
        if not self._pieces and tag not in ("html", "head"):
            self._insert(start, self._script)
        # A form that goes to another site must not take the stamp along.
        if tag == "form" and not re.match(
            r"(https?:)?//(?!localhost\b|127\.0\.0\.1\b)", given.get("action", "")
        ):
            self._insert(end, self._field)
        # The later policy wins, so the page's own cannot keep the stamp from its requests.
        if tag == "meta" and given.get("name", "").lower() == "referrer":
            self._insert(end, _SEND_REFERER)

    def _insert(self, place: int, text: str) -> None:
        self._pieces += [self._html[self._copied : place], text]
        self._copied = place

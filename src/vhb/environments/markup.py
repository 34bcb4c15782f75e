"""The links, forms and anti-forgery tokens of an HTML page."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import lru_cache
from html.parser import HTMLParser

_TOKEN_NAME = re.compile("[cx]srf|authenticity_token|verificationtoken", re.IGNORECASE)
# These may also name a value of the application's own, such as the token of an invitation.
_POSSIBLE_TOKEN_NAME = re.compile("token$|nonce|form_?key", re.IGNORECASE)
_SHORTEST_TOKEN = 8


@dataclass
class Form:
    method: str
    action: str
    is_multipart: bool = False
    fields: dict[str, list[str]] = field(default_factory=dict)
    """For each name, the values that the page suggests."""
    hidden: dict[str, list[str]] = field(default_factory=dict)
    checkboxes: dict[str, str] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)

    def without(self, names: Collection[str]) -> "Form":
        if self.hidden.keys().isdisjoint(names):
            return self
        return replace(
            self, hidden={name: values for name, values in self.hidden.items() if name not in names}
        )


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []
        self.forms: list[Form] = []
        self._hidden: dict[str, list[str]] = {}
        self._form: Form | None = None
        self._forms_by_id: dict[str, Form] = {}
        self._options: list[str] = []
        self._option_is_text = False

    def tokens(self, is_stored: Callable[[str], bool]) -> dict[str, list[str]]:
        """By name, the hidden values that guard against forged requests."""
        return {
            name: values
            for name, values in self._hidden.items()
            if min(map(len, values)) >= _SHORTEST_TOKEN
            and (
                _TOKEN_NAME.search(name)
                or (_POSSIBLE_TOKEN_NAME.search(name) and len(set(values)) == 1 and not is_stored(values[0]))
            )
        }

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        self._option_is_text = tag == "option" and "value" not in given
        if tag == "a" and given.get("href"):
            self.links.append(given["href"])
        elif tag == "form":
            is_multipart = given.get("enctype", "").lower() == "multipart/form-data"
            self._form = Form((given.get("method") or "GET").upper(), given.get("action", ""), is_multipart)
            self.forms.append(self._form)
            self._forms_by_id[given.get("id", "")] = self._form
        elif tag == "meta" and re.fullmatch("_?[cx]srf(.?token)?", given.get("name", ""), re.IGNORECASE):
            self._hidden.setdefault(given["name"], []).append(given.get("content", ""))
        elif tag in ("input", "select", "textarea", "button") and given.get("name"):
            self._note_control(given)
        elif tag == "option":
            self._options.append(given.get("value", ""))

    def _note_control(self, given: dict[str, str]) -> None:
        name, value, kind = given["name"], given.get("value", ""), given.get("type", "").lower()
        if kind == "hidden":
            self._hidden.setdefault(name, []).append(value)
        form = self._forms_by_id.get(given["form"]) if given.get("form") else self._form
        self._options = form.fields.setdefault(name, []) if form else []
        self._options.append(value or given.get("placeholder", ""))
        if form is None or "disabled" in given:
            return
        if kind == "hidden":
            form.hidden.setdefault(name, []).append(value)
        elif kind == "checkbox":
            form.checkboxes.setdefault(name, given.get("value", "on"))
        elif kind == "file":
            form.files.add(name)

    def handle_endtag(self, tag: str) -> None:
        if tag == "form":
            self._form = None

    def handle_data(self, data: str) -> None:
        if self._option_is_text:
            self._options.append(data.strip())
            self._option_is_text = False


@lru_cache(maxsize=256)
def parse(text: str) -> Page:
    page = Page()
    page.feed(text)
    return page


def placeholder(name: str) -> str:
    """What an output shows in place of the token of this name."""
    return "vhb-" + re.sub(r"\W", "_", name)

"""A web application's tools: one for each route, with the fields that its forms and tables suggest."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from vhb.core.environment import Tool

PLACEHOLDER = re.compile(r"<(?:([^<>:]+):)?(\w+)>")
_MAX_PAGES = 120
_PAGES_A_ROUTE = 12


@dataclass
class Route:
    method: str
    template: str
    """The path, with `<name>` or `<int:name>` for each argument."""
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = self.method + " " + PLACEHOLDER.sub(r"<\2>", self.template)
        self.arguments = {name: converter for converter, name in PLACEHOLDER.findall(self.template)}
        parts = PLACEHOLDER.split(self.template)
        regex = re.escape(parts[0])
        for converter, name, literal in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            value = {"int": r"\d+", "path": ".+"}.get(converter, "[^/]+")
            regex += f"(?P<{name}>{value}){re.escape(literal)}"
        self._regex = re.compile(regex)

    def match(self, path: str) -> dict[str, Any] | None:
        found = self._regex.fullmatch(path)
        if found is None:
            return None
        values = found.groupdict().items()
        return {name: int(text) if self.arguments[name] == "int" else unquote(text) for name, text in values}


class RouteTable:
    """The routes of a Flask or Werkzeug application. Any other's are learnt from the paths that turn up."""

    def __init__(self, app: Any, declared: Iterable[str]) -> None:
        self.routes = [Route(*entry.split(" ", 1)) for entry in declared]  # type: ignore[arg-type]
        self._complete = hasattr(app, "url_map")
        for rule in app.url_map.iter_rules() if self._complete else ():
            if rule.endpoint != "static":
                methods = sorted((rule.methods or {"GET", "POST"}) - {"HEAD", "OPTIONS"})
                self.routes += [Route(method, rule.rule) for method in methods]
        self.routes.sort(key=lambda route: (len(route.arguments), route.template, route.method))

    def find(self, method: str, path: str) -> tuple[Route, dict[str, Any]] | None:
        for route in self.routes:
            if route.method == method and (values := route.match(path)) is not None:
                return route, values
        if self._complete:
            return None
        route = Route(method, re.sub(r"([^/]*)/\d+(?=/|$)", _name_number, path))
        self.routes.append(route)
        return route, route.match(path) or {}

    def crawl(self, fetch: Callable[[Route, str], str]) -> None:
        """Follow the links from every plain page, and note the fields of the forms on the way."""
        queue = [
            "/",
            *(route.template for route in self.routes if route.method == "GET" and not route.arguments),
        ]
        seen: set[str] = set()
        visits: dict[str, int] = {}
        while queue and len(seen) < _MAX_PAGES:
            url = urlsplit(queue.pop(0))
            if url.scheme or url.netloc or not (found := self.find("GET", url.path)):
                continue
            route = found[0]
            for name, value in parse_qsl(url.query):
                _add_field(route, name, [value])
            if url.path in seen or visits.get(route.name, 0) >= _PAGES_A_ROUTE:
                continue
            seen.add(url.path)
            visits[route.name] = visits.get(route.name, 0) + 1
            page = _Page()
            page.feed(fetch(route, url.path))
            queue += [urljoin(url.path, target) for target in page.links]
            for form in page.forms:
                self._note_form(form, urlsplit(urljoin(url.path, form.action)).path)

    def _note_form(self, form: "_Form", path: str) -> None:
        if found := self.find(form.method, path):
            route = found[0]
            for name, examples in form.fields.items():
                _add_field(route, name, examples)
                if form.method != "GET" and name not in route.required:
                    route.required.append(name)

    def tools(self, columns: dict[str, list[str]]) -> list[Tool]:
        return [_tool(route, columns) for route in self.routes]


def _name_number(found: re.Match[str]) -> str:
    noun = re.sub(r"[^a-z]", "", found[1].lower()).removesuffix("s") or "item"
    depth = found.string.count("/", 0, found.start())
    return f"{found[1]}/<int:{noun}_id{depth if depth > 1 else ''}>"


def _add_field(route: Route, name: str, examples: list[str]) -> None:
    known = route.fields.setdefault(name, {"type": "string", "examples": []})["examples"]
    known += [example for example in dict.fromkeys(examples) if example and example not in known]


def _tool(route: Route, columns: dict[str, list[str]]) -> Tool:
    properties = {
        name: {"type": "integer" if kind == "int" else "string"} for name, kind in route.arguments.items()
    }
    properties = {**route.fields, **properties}
    if route.method != "GET":
        # A handler may take fields that no form shows. Those are usually named after its table's columns.
        named = [table for table in columns if table.lower().removesuffix("s") in route.template.lower()]
        for table in named or columns:
            for column in columns[table]:
                for name in (column, re.sub(r"_(cents|id)$", "", column)):
                    if name != "id":
                        properties.setdefault(name, {"description": "on no form; named after a column"})
    schema = {"type": "object", "properties": properties, "required": [*route.arguments, *route.required]}
    return Tool(route.name, schema)


@dataclass
class _Form:
    method: str
    action: str
    fields: dict[str, list[str]] = field(default_factory=dict)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []
        self.forms: list[_Form] = []
        self._options: list[str] = []
        self._option_is_text = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        self._option_is_text = tag == "option" and "value" not in given
        if tag == "a" and given.get("href"):
            self.links.append(given["href"])
        elif tag == "form":
            self.forms.append(_Form((given.get("method") or "GET").upper(), given.get("action", "")))
        elif tag in ("input", "select", "textarea", "button") and given.get("name") and self.forms:
            self._options = self.forms[-1].fields.setdefault(given["name"], [])
            self._options.append(given.get("value") or given.get("placeholder", ""))
        elif tag == "option":
            self._options.append(given.get("value", ""))

    def handle_data(self, data: str) -> None:
        if self._option_is_text:
            self._options.append(data.strip())
            self._option_is_text = False

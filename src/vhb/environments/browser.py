"""Sends requests to a WSGI application as a browser would, with what it remembers of earlier responses."""

import html
import io
import json
import re
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from werkzeug.datastructures import FileStorage, Headers, MultiDict
from werkzeug.http import parse_options_header
from werkzeug.test import EnvironBuilder, run_wsgi_app
from werkzeug.urls import iri_to_uri

from vhb.core.data import plain
from vhb.environments.markup import Form, parse, placeholder

READS = ("GET", "HEAD")
_ORIGIN = "http://localhost"
_TOKEN_HEADERS = ("X-CSRFToken", "X-CSRF-Token")
# Parsing a page costs more than serving it, and only one with these words changes how a form is sent.
_WORTH_PARSING = re.compile("hidden|checkbox|multipart|[cx]srf")


class Memory(NamedTuple):
    """Its dicts are replaced and never changed, so checkpoints can share them."""

    cookies: dict[tuple[str, str], str]
    """By name and path."""
    tokens: dict[str, str]
    forms: dict[tuple[str, str], list[Form]]
    """By method and path, as the latest page with such a form showed them."""


NOTHING = Memory({}, {}, {})


class Browser:
    def __init__(self, app: Any, is_stored: Callable[[str], bool]) -> None:
        self._app, self._is_stored = app, is_stored
        self.memory = NOTHING
        self.filled_in: list[str] | None = []

    def request(self, method: str, target: str, args: dict[str, Any], *, as_json: bool) -> dict[str, Any]:
        path = _split(target)[0]
        output = self._exchange(method, target, self._content(method, path, args, as_json))
        # Many applications take forms on most routes, and only JSON on a few.
        if output["status"] == HTTPStatus.UNSUPPORTED_MEDIA_TYPE and not as_json:
            return self._exchange(method, target, self._content(method, path, args, as_json=True))
        return output

    def send(self, method: str, target: str, content: dict[str, Any]) -> dict[str, Any]:
        """A request whose body and headers are given, as arguments of `EnvironBuilder`."""
        guards = {} if method in READS else self._token_headers(self.memory.tokens)
        return self._exchange(method, target, content | {"headers": guards | content["headers"]})

    def _exchange(self, method: str, target: str, content: dict[str, Any]) -> dict[str, Any]:
        path, query = _split(target)
        builder = EnvironBuilder(_ORIGIN + path, method=method, **{"query_string": query, **content})
        environ = builder.get_environ()
        address = path + (f"?{environ['QUERY_STRING']}" if environ["QUERY_STRING"] else "")
        environ |= {"REQUEST_URI": address, "RAW_URI": address, "REMOTE_ADDR": "127.0.0.1"}
        environ["HTTP_COOKIE"] = "; ".join(
            filter(None, (environ.get("HTTP_COOKIE"), self._cookies_for(path)))
        )
        with environ["wsgi.input"]:
            chunks, status, headers = run_wsgi_app(self._app, environ, buffered=True)
        for header in headers.getlist("Set-Cookie"):
            self._keep_cookie(header)
        return {
            "status": int(status.split()[0]),
            "location": headers.get("Location"),
            "content_type": headers.get("Content-Type"),
            "text": self._shown(b"".join(chunks), headers, path),
        }

    def _content(self, method: str, path: str, args: dict[str, Any], as_json: bool) -> dict[str, Any]:
        """The query or the body, and the headers, as arguments of `EnvironBuilder`."""
        forms = _fitting(self.memory.forms.get((method, unquote(path)), []), args)
        form = forms[0] if forms else Form(method, path)
        tokens = self.memory.tokens | {
            name: values[0] for name, values in form.hidden.items() if name in self.memory.tokens
        }
        real = {placeholder(name): token for name, token in tokens.items()}
        args = {name: real.get(value, value) if type(value) is str else value for name, value in args.items()}
        if method in READS:
            self.filled_in = []
            return {"query_string": _fields(args, form)} if args else {}
        # A token that the action gives itself, right or wrong, is the only one that is sent.
        tokens = {} if tokens.keys() & args.keys() else tokens
        headers = self._token_headers(tokens)
        if as_json:
            self.filled_in = None
            return {
                "headers": headers,
                "data": json.dumps(args, default=plain),
                "mimetype": "application/json",
            }
        # Of several forms that fit, only what they all hold is sure.
        hidden = {name: v for name, v in form.hidden.items() if all(f.hidden.get(name) == v for f in forms)}
        self.filled_in = [name for name in tokens | hidden if name not in args]
        # An unticked box leaves the hidden field of its name, as in a page.
        given = {name: value for name, value in args.items() if value is not False}
        kind = "multipart/form-data" if form.is_multipart else "application/x-www-form-urlencoded"
        return {"headers": headers, "data": _fields(tokens | hidden | given, form), "content_type": kind}

    def _token_headers(self, tokens: dict[str, str]) -> dict[str, str]:
        headers = dict.fromkeys(_TOKEN_HEADERS, next(reversed(tokens.values()))) if tokens else {}
        if token := self.memory.cookies.get(("XSRF-TOKEN", "/")):
            headers["X-XSRF-TOKEN"] = unquote(token)
        return headers

    def _shown(self, body: bytes, headers: Headers, path: str) -> str:
        """The response's text. Its forms are remembered, and a placeholder stands for each token."""
        kind, options = parse_options_header(headers.get("Content-Type", "text/html"))
        try:
            text = body.decode(options.get("charset", "utf-8"), errors="replace")
        except LookupError:
            text = body.decode(errors="replace")
        if "html" not in kind.lower() or not _WORTH_PARSING.search(text.lower()):
            return text
        page = parse(text)
        tokens = page.tokens(self._is_stored)
        shown: dict[tuple[str, str], list[Form]] = {}
        for form in page.forms:
            shown.setdefault((form.method, unquote(urlsplit(urljoin(path, form.action)).path)), []).append(
                form
            )
        older = {  # A new token replaces the one in the forms of earlier pages.
            place: [form.without(tokens) for form in forms] for place, forms in self.memory.forms.items()
        }
        latest = {name: values[0] for name, values in tokens.items()}
        self.memory = self.memory._replace(tokens=self.memory.tokens | latest, forms=older | shown)
        # A token differs from one replay to the next, and the page must not.
        for name, values in tokens.items():
            for value in values:
                text = text.replace(value, placeholder(name)).replace(html.escape(value), placeholder(name))
        return text

    def _cookies_for(self, path: str) -> str:
        return "; ".join(
            f"{name}={value}"
            for (name, under), value in self.memory.cookies.items()
            if f"{unquote(path)}/".startswith(unquote(under).rstrip("/") + "/")
        )

    def _keep_cookie(self, header: str) -> None:
        # SimpleCookie drops a whole cookie over an attribute or a character that it does not know.
        (name, _, value), *attributes = (part.strip().partition("=") for part in header.split(";"))
        given = {key.lower(): text for key, _, text in attributes}
        if "max-age" in given:
            expired = given["max-age"].startswith(("0", "-"))
        else:
            expires = parsedate_tz(given.get("expires", ""))
            expired = expires is not None and mktime_tz(expires) < time.time()
        key = name, given.get("path") or "/"
        cookies = self.memory.cookies | {key: value}
        if expired or not value:
            del cookies[key]
        self.memory = self.memory._replace(cookies=cookies)


def _split(target: str) -> tuple[str, str]:
    """The path and the query, as they are sent."""
    path, _, query = iri_to_uri(_ORIGIN + target).removeprefix(_ORIGIN).partition("#")[0].partition("?")
    return path, query


def _fitting(forms: list[Form], args: dict[str, Any]) -> list[Form]:
    """Of the forms with one action, such as one beside each row of a list, those that the arguments may mean."""
    if len(forms) < 2:
        return forms
    agreeing = [
        form
        for form in forms
        if all(form.hidden[name] == [str(args[name])] for name in form.hidden.keys() & args)
    ]
    forms = agreeing or forms
    most = max(len(form.fields.keys() & args) for form in forms)
    return [form for form in forms if len(form.fields.keys() & args) == most]


def _fields(args: dict[str, Any], form: Form) -> MultiDict[str, Any]:
    fields: MultiDict[str, Any] = MultiDict()
    for name, given in args.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is None or value is False:
                continue
            if form.is_multipart and name in form.files:
                fields.add(name, as_upload(name, value))
            elif value is True:
                fields.add(name, form.checkboxes.get(name, "on"))
            else:
                fields.add(name, as_text(value))
    return fields


def as_upload(name: str, value: Any) -> FileStorage:
    file = value if isinstance(value, dict) and "content" in value else {"content": value}
    content = file["content"] if isinstance(file["content"], bytes) else as_text(file["content"]).encode()
    return FileStorage(io.BytesIO(content), str(file.get("filename", f"{name}.txt")), name)


def as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    data = plain(value)
    return json.dumps(data, ensure_ascii=False) if isinstance(data, dict | list) else str(data)

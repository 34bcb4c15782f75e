"""An environment for any WSGI application that keeps its state in SQLite."""

import hashlib
import io
import json
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from http import HTTPStatus
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode

from vhb.core.environment import Tool
from vhb.core.errors import InputError
from vhb.core.globs import is_among
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Action, Observation
from vhb.core.task import Task
from vhb.environments.database import Database
from vhb.environments.routes import PLACEHOLDER, Route, RouteTable

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
"""Those that a person's or a model's run may use."""
_CACHED_STATES = 256


class _Checkpoint(NamedTuple):
    image: bytes
    cookies: tuple[tuple[str, str], ...]
    snapshot: Snapshot


class WebEnvironment:
    """An action is one request: `Action("POST /orders/7/refund", {"amount": "12.50"})`.

    Its output is `{"status", "location", "content_type", "text"}`, and a status from 400 up is a
    refused call. The state is every table, as its rows by primary key.

    `app` makes the application from a `sqlite3.Connection`, or from the path of a temporary file
    if `database="file"`. `seed` is a SQL script, or a function of a connection and the task.
    Arguments are sent as a form, or as JSON if a route answers 415 or `body="json"`.
    `routes` lists any that have no link and no entry in a Flask route table,
    such as `"POST /orders/<int:order_id>/void"`.
    """

    def __init__(
        self,
        app: Callable[[Any], Any],
        seed: str | Callable[[sqlite3.Connection, Task], None] = "",
        *,
        database: Literal["memory", "file"] = "memory",
        body: Literal["form", "json"] = "form",
        routes: Iterable[str] = (),
    ) -> None:
        if database not in ("memory", "file") or body not in ("form", "json"):
            raise InputError('database must be "memory" or "file", and body "form" or "json"')
        if hasattr(app, "wsgi_app"):
            raise InputError("app must be a function that makes the application from its database")
        self.make_app, self.seed = app, seed
        self._in_file, self._body, self._declared_routes = database == "file", body, tuple(routes)
        self._avoided: Sequence[str] = ()
        self._app: Any = None
        self._app_writes = False
        self._starts: dict[str, tuple[Task, _Checkpoint]] = {}
        self._snapshots: dict[bytes, Snapshot] = {}
        self._cookies: dict[str, str] = {}

    def reset(self, task: Task) -> None:
        known = self._starts.get(task.id)
        if known is None or known[0] is not task:
            if len(self._starts) >= _CACHED_STATES:
                self._starts.clear()
            known = self._starts[task.id] = (task, self._build(task))
        self._start = known[1]
        self.restore(self._start)

    def _build(self, task: Task) -> _Checkpoint:
        if self._app is None:
            self._database = Database(self._in_file)
        self._database.load(self._database.empty)
        if callable(self.seed):
            self.seed(self._database.connection, task)
        else:
            self._database.connection.executescript(self.seed)
        self._database.connection.commit()
        # An application that adds tables or rows as it is made must do so for every task, not only the first.
        if self._app is None or self._app_writes:
            seeded = self._database.save()
            self._make_app()
            self._app_writes = self._app_writes or self._database.save()[100:] != seeded[100:]
        self._cookies = {}
        return self.checkpoint()

    def _make_app(self) -> None:
        self._app = self.make_app(self._database.path if self._in_file else self._database.connection)
        self._database.connection.commit()
        self._routes = RouteTable(self._app, self._declared_routes)

    def step(self, action: Action) -> Observation:
        action = self.specialise(action)
        method, _, target = action.tool.partition(" ")
        if not method.isalpha() or not target.startswith("/"):
            raise ValueError(f'an action of a web suite looks like "GET /path", not {action.tool!r}')
        try:
            output = self._request(method, target, action.args, self._body)
            # Many applications take forms on most routes, and only JSON on a few.
            if output["status"] == HTTPStatus.UNSUPPORTED_MEDIA_TYPE and self._body == "form":
                output = self._request(method, target, action.args, "json")
        finally:
            # A request's connection would close here, and lose what it did not commit.
            self._database.connection.rollback()
        return Observation(output, ok=output["status"] < 400)

    def state(self) -> Any:
        return self.checkpoint().snapshot.copy()

    def tools(self) -> Sequence[Tool]:
        """The routes, with the forms that the pages show in the initial state and in the present one."""
        here = self.checkpoint()
        self._routes = RouteTable(self._app, self._declared_routes)
        for action in next(task for task, start in self._starts.values() if start is self._start).reference:
            self.generalise(action)
        for place in (self._start, here) if here != self._start else (here,):
            self._routes.crawl(partial(self._fetch, place))
        self.restore(here)
        return self._routes.tools(self._database.columns())

    def checkpoint(self) -> _Checkpoint:
        image = self._database.save()
        content = image[100:]  # The header counts commits, so it differs between equal databases.
        if content not in self._snapshots:
            if len(self._snapshots) >= _CACHED_STATES:
                del self._snapshots[next(iter(self._snapshots))]
            self._snapshots[content] = Snapshot.of(self._database.read())
        return _Checkpoint(image, tuple(self._cookies.items()), self._snapshots[content])

    def restore(self, checkpoint: _Checkpoint) -> None:
        if self._database.save()[100:] != checkpoint.image[100:]:
            self._database.load(checkpoint.image)
        self._cookies = dict(checkpoint.cookies)

    def generalise(self, action: Action) -> Action:
        if PLACEHOLDER.search(action.tool.partition("?")[0]):
            return action
        action = self.specialise(action)
        method, _, path = action.tool.partition(" ")
        found = None if "?" in path else self._routes.find(method, path)
        if found is None or found[1].keys() & action.args.keys():
            return action
        return Action(found[0].name, {**found[1], **action.args})

    def specialise(self, action: Action) -> Action:
        method, _, target = action.tool.strip().partition(" ")
        args = dict(action.args)
        path, mark, query = target.strip().partition("?")
        path = PLACEHOLDER.sub(lambda found: quote(str(args.pop(found[2], "")), safe="@:,"), path)
        if method.upper() == "GET" and mark:
            given: dict[str, list[str]] = {}
            for name, value in parse_qsl(query, keep_blank_values=True):
                given.setdefault(name, []).append(value)
            args = {name: values if values[1:] else values[0] for name, values in given.items()} | args
            mark = query = ""
        return Action(f"{method.upper()} {path}{mark}{query}", args)

    def summarise(self, output: Any) -> Any:
        if not isinstance(output, dict):
            return output
        page = hashlib.sha256(output["text"].encode(errors="replace")).hexdigest()
        return {"status": output["status"], "location": output["location"], "page": page}

    def avoid(self, patterns: Sequence[str]) -> None:
        self._avoided = (*self._avoided, *patterns)

    def _fetch(self, place: _Checkpoint, route: Route, path: str) -> str:
        if any(is_among(name, self._avoided) for name in (route.name, f"GET {path}")):
            return ""
        self.restore(place)  # The last link may have logged out or deleted something.
        try:
            return str(self.step(Action(f"GET {path}")).output["text"])
        except Exception:  # A page that fails has no forms to show.
            return ""

    def _request(self, method: str, target: str, args: dict[str, Any], encoding: str) -> dict[str, Any]:
        path, _, query = target.partition("?")
        body, body_type = b"", "application/x-www-form-urlencoded"
        if method in ("GET", "HEAD"):
            query = urlencode(args, doseq=True)
        elif encoding == "json":
            body, body_type = json.dumps(args).encode(), "application/json"
        else:
            body = urlencode(args, doseq=True).encode()
        environ = {
            "REQUEST_METHOD": method,
            "SCRIPT_NAME": "",
            "PATH_INFO": unquote(path).encode().decode("latin-1"),
            "QUERY_STRING": query,
            "CONTENT_TYPE": body_type,
            "CONTENT_LENGTH": str(len(body)),
            "HTTP_HOST": "localhost",
            "HTTP_COOKIE": "; ".join(f"{name}={value}" for name, value in self._cookies.items()),
            "REMOTE_ADDR": "127.0.0.1",
            "SERVER_NAME": "localhost",
            "SERVER_PORT": "80",
            "SERVER_PROTOCOL": "HTTP/1.1",
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": "http",
            "wsgi.input": io.BytesIO(body),
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": False,
            "wsgi.multiprocess": False,
            "wsgi.run_once": False,
        }
        return self._call(environ)

    def _call(self, environ: dict[str, Any]) -> dict[str, Any]:
        output: dict[str, Any] = {"status": 500, "location": None, "content_type": None}
        chunks: list[bytes] = []

        def start_response(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            output["status"] = int(status.split()[0])
            for name, value in headers:
                if name.lower() in ("location", "content-type"):
                    output[name.lower().replace("-", "_")] = value
                elif name.lower() == "set-cookie":
                    self._keep_cookie(value)
            return chunks.append

        response = self._app(environ, start_response)
        try:
            chunks.extend(response)
        finally:
            if hasattr(response, "close"):
                response.close()
        return {**output, "text": b"".join(chunks).decode(errors="replace")}

    def _keep_cookie(self, header: str) -> None:
        # SimpleCookie drops a whole cookie over an attribute or a character that it does not know.
        (name, _, value), *attributes = (part.strip().partition("=") for part in header.split(";"))
        given = {key.lower(): text for key, _, text in attributes}
        if "max-age" in given:
            expired = given["max-age"].startswith(("0", "-"))
        else:
            expires = parsedate_tz(given.get("expires", ""))
            expired = expires is not None and mktime_tz(expires) < time.time()
        if value and not expired:
            self._cookies[name] = value
        else:
            self._cookies.pop(name, None)

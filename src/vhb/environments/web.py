"""An environment for any WSGI application that keeps its state in SQLite."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl, quote, urljoin, urlsplit

from vhb.core.environment import Tool
from vhb.core.errors import InputError
from vhb.core.globs import is_among
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Action, Observation
from vhb.core.task import Task
from vhb.environments.browser import NOTHING, READS, Browser, FirstBrowser, Memory
from vhb.environments.database import Database
from vhb.environments.routes import PLACEHOLDER, Route, RouteTable
from vhb.environments.tables import Reading, read

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
"""Those that a person's or a model's run may use."""
_CACHED_STATES = 256
_MOST_RESENDS = 5


class _Checkpoint(NamedTuple):
    reading: Reading
    memory: Memory

    @property
    def snapshot(self) -> Snapshot:
        return self.reading.snapshot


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
        self._readings: dict[tuple[bytes, ...], Reading] = {}
        self._is_first_release = False

    @contextmanager
    def as_first_released(self) -> Iterator[None]:
        """From the next reset, send requests and read tables as version 0.1.0 did, for a run that it recorded."""
        caches = self._starts, self._readings
        self._is_first_release, self._starts, self._readings = True, {}, {}
        try:
            yield
        finally:
            self._is_first_release = False
            self._starts, self._readings = caches

    def reset(self, task: Task) -> None:
        known = self._starts.get(task.id)
        if known is None or known[0] is not task:
            if len(self._starts) >= _CACHED_STATES:
                self._starts.clear()
            known = self._starts[task.id] = (task, self._build(task))
        self._task, self._start = known
        self._reading = self._start.reading
        self._browser = (FirstBrowser if self._is_first_release else Browser)(self._app, self._database.holds)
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
            self._app_writes = self._app_writes or self._database.save().pages != seeded.pages
        return _Checkpoint(self._read(None, None), NOTHING)

    def _make_app(self) -> None:
        self._app = self.make_app(self._database.path if self._in_file else self._database.connection)
        self._database.connection.commit()
        self._routes = RouteTable(self._app, self._declared_routes)

    def step(self, action: Action) -> Observation:
        action = self.specialise(action)
        method, _, target = action.tool.partition(" ")
        if not method.isalpha() or not target.startswith("/"):
            raise ValueError(f'an action of a web suite looks like "GET /path", not {action.tool!r}')
        for _ in range(_MOST_RESENDS):
            output = self._send(method, target, action.args)
            if not (moved := self._resend_to(method, target, output)):
                break
            target = moved
        return Observation(output, ok=output["status"] < 400)

    def _send(self, method: str, target: str, args: dict[str, Any]) -> dict[str, Any]:
        try:
            output = self._browser.request(method, target, args, as_json=self._body == "json")
            # Many applications take forms on most routes, and only JSON on a few.
            if output["status"] == HTTPStatus.UNSUPPORTED_MEDIA_TYPE and self._body == "form":
                output = self._browser.request(method, target, args, as_json=True)
        finally:
            # A request's connection would close here, and lose what it did not commit.
            self._database.connection.rollback()
        return output

    def _resend_to(self, method: str, target: str, output: dict[str, Any]) -> str | None:
        """307 and 308 say that the work is not done, and where to send it. Flask so adds a missing slash."""
        if output["status"] not in (307, 308) or method in READS or self._is_first_release:
            return None
        url = urlsplit(urljoin(f"http://localhost{target}", output["location"]))
        moved = Action(f"{method} {url.path}")
        if url.netloc != "localhost" or self._avoids(moved.tool, self.generalise(moved).tool):
            return None
        return f"{url.path}?{url.query}" if url.query else url.path

    def state(self) -> Any:
        return self.checkpoint().snapshot.copy()

    def tools(self) -> Sequence[Tool]:
        """The routes, with the forms that the pages show in the initial state and in the present one."""
        here = self.checkpoint()
        self._routes = RouteTable(self._app, self._declared_routes)
        for action in self._task.reference:
            self.generalise(action)
        for place in (
            (self._start, here)
            if here.snapshot is not self._start.snapshot or here.memory != NOTHING
            else (here,)
        ):
            self._routes.crawl(partial(self._fetch, place))
        self.restore(here)
        return self._routes.tools({layout.name: layout.columns for layout in here.reading.layouts})

    def checkpoint(self) -> _Checkpoint:
        self._reading = self._read(self._reading, self._start.reading)
        return _Checkpoint(self._reading, self._browser.memory)

    def restore(self, checkpoint: _Checkpoint) -> None:
        self._database.load(checkpoint.reading.image)
        self._reading, self._browser.memory = checkpoint

    def _read(self, previous: Reading | None, start: Reading | None) -> Reading:
        pages = self._database.save().pages
        if previous and pages == previous.image.pages:
            return previous
        if pages not in self._readings:
            if len(self._readings) >= _CACHED_STATES:
                del self._readings[next(iter(self._readings))]
            self._readings[pages] = read(self._database, previous, start, internals=self._is_first_release)
        return self._readings[pages]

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

    def _avoids(self, *names: str) -> bool:
        return any(is_among(name, self._avoided) for name in names)

    def _fetch(self, place: _Checkpoint, route: Route, path: str) -> str:
        if self._avoids(route.name, f"GET {path}"):
            return ""
        self.restore(place)  # The last link may have logged out or deleted something.
        try:
            return str(self.step(Action(f"GET {path}")).output["text"])
        except Exception:  # A page that fails has no forms to show.
            return ""

"""The served site: the suite's own pages under a banner, and vhb's pages under /_vhb/."""

import secrets
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from werkzeug.exceptions import Forbidden, HTTPException, MethodNotAllowed, NotFound
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

from vhb.collecting.reviewing.inbox import check_writable, review_command
from vhb.collecting.serving import requests, stamps
from vhb.collecting.serving.recording import BrowserRun
from vhb.core.diff import diff
from vhb.core.environment import routing
from vhb.core.errors import InputError, VhbError
from vhb.core.steps import Action, Step
from vhb.core.suite import Suite
from vhb.core.task import Task
from vhb.environments.requests import METHODS, is_never_called
from vhb.reports.terminal import counted

_OWN_PAGES = "/_vhb/"
FINISH_PAGE = "/_vhb/finish"
_RESULT_PAGE = "/_vhb/result"
_MAX_BODY = 8 * 1024 * 1024
# The same form again after longer than this is meant, as when a page is reloaded.
_DOUBLE_CLICK_SECONDS = 5
_HEADERS = {
    # A page from the cache would be a visit that the run lacks.
    "Cache-Control": "no-store",
    "X-Frame-Options": "SAMEORIGIN",
    "X-Content-Type-Options": "nosniff",
}


class _SentForm(NamedTuple):
    stamp: str
    action: Action
    step: Step
    when: float


class Site:
    """A WSGI application. `on_finish` hears of each run that is finished."""

    def __init__(
        self, suite: Suite, task: Task, folder: Path, port: int, on_finish: Callable[[BrowserRun], None]
    ) -> None:
        if (routed := routing(suite.environment)) is None:
            raise InputError(
                f"the suite {suite.name!r} has tools and no web pages, so there is nothing to serve; "
                "use `vhb live` or `vhb record`"
            )
        check_writable(folder)
        self._suite, self._task, self._folder = suite, task, folder
        self._routed, self._port, self._on_finish = routed, port, on_finish
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("vhb.collecting.serving"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
        )
        self._templates.filters["counted"] = counted
        self._lock = threading.Lock()
        self._closed = False
        self._begin()

    def close(self) -> BrowserRun:
        """Wait for the request under way, take no more, and return the last run."""
        with self._lock:
            self._closed = True
            self._run.save_draft()
            return self._run

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        with Request(environ) as request:
            request.max_content_length = request.max_form_memory_size = _MAX_BODY
            response = self._respond(request)
        response.headers.update(_HEADERS)
        return response(environ, start_response)

    def _begin(self) -> None:
        self._run = BrowserRun(self._suite, self._task, self._folder)
        self._run_id = secrets.token_hex(8)
        self._typed_answer = ""
        self._last_form: _SentForm | None = None

    def _respond(self, request: Request) -> Response:
        if requests.is_foreign(request, self._port):
            return _plain(f"Refused: open http://127.0.0.1:{self._port}/ from the address bar.", 403)
        if requests.is_speculative(request):
            return _plain("Pages are not loaded ahead while a run is recorded.", 503)
        with self._lock:
            try:
                if self._closed:
                    return _plain("The server has stopped.", 503)
                if request.method not in METHODS:
                    raise MethodNotAllowed(METHODS)
                return self._route(request)
            except HTTPException as error:
                return self._page("notice.html", error.code or 400, message=error.description or error.name)

    def _route(self, request: Request) -> Response:
        if requests.is_asset(request):
            return _response_of(self._run.peek(self._allowed_action(request)))
        if (sender := stamps.run_of(request)) not in (None, self._run_id):
            answer = _answer_in(request) if request.path.startswith(_OWN_PAGES) else ""
            return self._page("old_tab.html", 409, sender=sender, answer=answer)
        is_navigation = requests.is_navigation(request)
        if is_navigation and stamps.FIELD not in request.args:
            # 307 has a form sent again, so the page that answers a form gets a stamped address too.
            return redirect(self._stamped(requests.address_of(request)), 307)
        response = self._own_page(request) if request.path.startswith(_OWN_PAGES) else self._app_page(request)
        if is_navigation and response.location:
            # A redirect keeps its Referer, which after "Record another run" is a page of the earlier run.
            response.location = self._stamped(response.location)
        return response

    def _allowed_action(self, request: Request) -> Action:
        action = requests.action_of(request)
        # Every replay of the saved run would make the call again.
        if is_never_called(action.tool, self._suite.never_call, self._routed):
            raise Forbidden(f"{action.tool} is in the suite's never_call, so it was not sent.")
        return action

    def _stamped(self, address: str) -> str:
        return stamps.stamped_address(address, self._run_id)

    def _app_page(self, request: Request) -> Response:
        if self._run.finished:
            return (
                redirect(_RESULT_PAGE, 303) if request.method == "GET" else self._result(409, late="request")
            )
        response = _response_of(self._step(self._allowed_action(request), request.form.get(stamps.FIELD)))
        problem = ""
        try:
            self._run.save_draft()
        except VhbError as error:  # The steps are still in memory, and the next save may succeed.
            problem = str(error)
        # These are added after the step is recorded, so that they are no part of the observation.
        is_whole_page = requests.is_whole_page(request)
        if response.mimetype == "text/html" and (is_whole_page or requests.is_navigation(request)):
            stamp = stamps.Stamp(self._run_id, secrets.token_hex(4))
            script = self._render("stamp.html", stamp_field=stamps.FIELD).decode()
            banner = self._render("banner.html", problem=problem) if is_whole_page else b""
            page = stamps.stamped_page(response.get_data(as_text=True), stamp, script)
            response.set_data(page.encode() + banner)
        return response

    def _step(self, action: Action, form: str | None) -> Step:
        """A double click sends one form twice. That is one step, and both get its response."""
        last = self._last_form
        is_again = last and (last.stamp, last.action) == (form, action)
        if last and is_again and time.monotonic() - last.when < _DOUBLE_CLICK_SECONDS:
            return last.step
        step = self._run.step(action)
        if form:
            self._last_form = _SentForm(form, action, step, time.monotonic())
        return step

    def _own_page(self, request: Request) -> Response:
        page, run = (request.method, request.path), self._run
        if page == ("GET", FINISH_PAGE):
            return (
                redirect(_RESULT_PAGE, 303) if run.finished else self._finish_form(answer=self._typed_answer)
            )
        if page == ("GET", _RESULT_PAGE):
            return self._result(200) if run.finished else redirect(FINISH_PAGE, 303)
        if page == ("POST", FINISH_PAGE):
            return self._finish(_answer_in(request))
        if page == ("POST", "/_vhb/keep"):
            self._typed_answer = _answer_in(request)
            return redirect("/", 303)
        if page == ("POST", "/_vhb/again"):
            if run.finished:
                self._begin()
            return redirect("/", 303)
        raise NotFound("vhb has no such page.")

    def _finish(self, answer: str) -> Response:
        run = self._run
        if answer == run.answer:
            return redirect(_RESULT_PAGE, 303)
        if run.finished:
            return self._result(409, late="answer", unsaved=answer)
        try:
            run.finish(answer)
        except VhbError as error:
            return self._finish_form(
                500, answer, f"The run is not saved: {error}. Fix that, and finish again."
            )
        self._on_finish(run)
        return redirect(_RESULT_PAGE, 303)

    def _finish_form(self, status: int = 200, answer: str = "", problem: str = "") -> Response:
        return self._page("finish.html", status, answer=answer, problem=problem)

    def _result(self, status: int, late: str = "", unsaved: str = "") -> Response:
        review = review_command(self._run.path or self._folder, self._suite)
        return self._page("result.html", status, late=late, unsaved=unsaved, review=review)

    def _page(self, template: str, status: int, **values: Any) -> Response:
        position = self._run.recorder.position
        effect = diff(position.before.data, position.state.data)
        return Response(self._render(template, effect=effect, **values), status, mimetype="text/html")

    def _render(self, template: str, **values: Any) -> bytes:
        steps = self._run.recorder.position.steps
        text = self._templates.get_template(template).render(
            task=self._task, run=self._run, run_id=self._run_id, stamped=self._stamped, steps=steps, **values
        )
        # As character references, since the suite's page may declare any encoding.
        return text.encode("ascii", "xmlcharrefreplace")


def _answer_in(request: Request) -> str:
    return request.form.get("answer", "").replace("\r\n", "\n")


def _response_of(step: Step) -> Response:
    output = step.output
    if not isinstance(output, dict):
        return _plain(f"The application raised {output}", 500)
    response = Response(output["text"].encode(errors="replace"), output["status"])
    response.mimetype = (output["content_type"] or "text/plain").partition(";")[0].strip().lower()
    if output["location"]:
        response.location = requests.within_site(output["location"])
    return response


def _plain(text: str, status: int) -> Response:
    return Response(text.encode(errors="replace"), status, mimetype="text/plain")

"""What a browser's request is: foreign, the browser's own, or an action of the person."""

from typing import Any
from urllib.parse import quote, urlsplit

from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import BadRequest, UnsupportedMediaType
from werkzeug.wrappers import Request

from vhb.collecting.serving import stamps
from vhb.core.errors import InputError
from vhb.core.steps import Action
from vhb.runs import files

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")


def is_foreign(request: Request, port: int) -> bool:
    """Any site that the person has open can send requests here, or point its own name at this address."""
    host = request.headers.get("Host", "").lower()
    if host.removesuffix(f":{port}") not in ("127.0.0.1", "localhost") or (":" not in host and port != 80):
        return True
    own = f"http://{host}"
    return (
        request.headers.get("Origin", own) != own
        or not f"{request.headers.get('Referer', own)}/".startswith(f"{own}/")
        or request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    )


def is_speculative(request: Request) -> bool:
    """Browsers load pages ahead that the person may never open."""
    return "prefetch" in request.headers.get("Sec-Purpose", request.headers.get("Purpose", ""))


def is_asset(request: Request) -> bool:
    """A style, a script or an icon. Which of those a browser asks for depends on the browser."""
    destination = request.headers.get("Sec-Fetch-Dest", "document")
    return request.method == "GET" and (
        destination not in ("document", "iframe", "frame", "empty") or request.path == "/favicon.ico"
    )


def is_whole_page(request: Request) -> bool:
    return request.headers.get("Sec-Fetch-Dest", "document") == "document"


def is_navigation(request: Request) -> bool:
    """Whether a browser will show the response under the request's address, in a tab or in a frame."""
    return request.headers.get("Sec-Fetch-Dest") in ("document", "iframe", "frame")


def action_of(request: Request) -> Action:
    if request.method == "GET":
        return Action(f"GET {_path(request)}", _by_name(list(request.args.items(multi=True))))
    return Action(f"{request.method} {address_of(request)}", _body(request))


def address_of(request: Request) -> str:
    """The path and the query, without the stamp."""
    query = stamps.without_stamp(quote(request.query_string, safe="/?%+@:,;=&!$'()*"))
    return f"{_path(request)}?{query}" if query else _path(request)


def within_site(location: str) -> str:
    """The application believes that it is http://localhost, and may say so in a redirect."""
    parts = urlsplit(location)
    if parts.netloc == "localhost":
        location = parts._replace(scheme="", netloc="", path="/" + parts.path.lstrip("/")).geturl()
    return location


def _path(request: Request) -> str:
    return quote(request.path, safe="/+@:,;=&!$'()*")


def _body(request: Request) -> dict[str, Any]:
    if request.mimetype in _FORMS:
        try:
            uploads = [(name, _upload(file, request)) for name, file in request.files.items(multi=True)]
        except UnicodeDecodeError:
            raise UnsupportedMediaType("A run can hold an uploaded file only if it is UTF-8 text.") from None
        return _by_name([*request.form.items(multi=True), *uploads])
    if not request.get_data():
        return {}
    if not request.is_json:
        raise UnsupportedMediaType("A run can hold a request's body only if it is a form or JSON.")
    try:
        # Through the files' own spelling, which sorts keys: the replay must send just what this does.
        body = files.parse_json(files.dump_json(files.parse_json(request.get_data(), "The body")), "")
    except InputError as error:
        raise BadRequest(str(error)) from None
    if not isinstance(body, dict):
        raise BadRequest("A JSON body must be an object.")
    body.pop(stamps.FIELD, None)  # A script may have made the body from a form's fields.
    return body


def _upload(file: FileStorage, request: Request) -> Any:
    content = file.read().decode()
    # Only a form's file input makes an upload of a dict. Anywhere else the application would get its JSON text.
    return {"filename": file.filename, "content": content} if stamps.FIELD in request.form else content


def _by_name(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, list[Any]] = {}
    for name, value in (pair for pair in pairs if pair[0] != stamps.FIELD):
        values.setdefault(name, []).append(value)
    return {name: given if given[1:] else given[0] for name, given in sorted(values.items())}

"""A server on a loopback port, as a WSGI application. It can reach no other host, whatever a request names."""

import http.client
import socket
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from werkzeug.datastructures import EnvironHeaders
from werkzeug.wsgi import get_input_stream

_HOSTS = ("127.0.0.1", "::1")
_PROBE_SECONDS = 2


class NoAnswer(OSError):
    pass


class Loopback:
    """Holds a free port until it is closed."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._headers, self._host = headers, _HOSTS[0]
        # The port is free again until the server takes it. Holding its twin in UDP keeps other workers off it.
        self._claim = socket.socket(type=socket.SOCK_DGRAM)
        while True:
            with socket.create_server((self._host, 0)) as free:
                self.port: int = free.getsockname()[1]
            try:
                self._claim.bind((self._host, self.port))
                return
            except OSError:
                continue

    def close(self) -> None:
        self._claim.close()

    def answers(self, path: str) -> bool:
        """Whether a server is there and ready. One that listens on `localhost` may have either address."""
        for host in dict.fromkeys((self._host, *_HOSTS)):
            try:
                status = self._exchange(host, "GET", path, {}, None, _PROBE_SECONDS)[0].status
            except NoAnswer:
                continue
            self._host = host
            return status != http.HTTPStatus.SERVICE_UNAVAILABLE
        return False

    def get(self, path: str, seconds: float) -> tuple[int, bytes]:
        response, body = self._exchange(self._host, "GET", path, {}, None, seconds)
        return response.status, body

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        headers = {name: value for name, value in EnvironHeaders(environ) if value and name != "Host"}
        content = get_input_stream(environ).read() or None
        method, target = environ["REQUEST_METHOD"], environ["REQUEST_URI"]
        response, body = self._exchange(self._host, method, target, headers, content, None)
        start_response(f"{response.status} {response.reason}", response.getheaders())
        return [body]

    def _exchange(
        self,
        host: str,
        method: str,
        target: str,
        headers: dict[str, str],
        body: bytes | None,
        seconds: float | None,
    ) -> tuple[http.client.HTTPResponse, bytes]:
        sent = {name.title(): value for name, value in self._headers.items()}
        if "Cookie" in sent and "Cookie" in headers:
            headers = headers | {"Cookie": f"{headers['Cookie']}; {sent['Cookie']}"}
        # A connection for each request: a kept one can be closed by the server just as it is used again.
        connection = http.client.HTTPConnection(host, self.port, timeout=seconds)
        try:
            connection.request(
                method, target, body, {"Accept": "*/*", **sent, **headers, "Connection": "close"}
            )
            response = connection.getresponse()
            return response, response.read()
        except http.client.InvalidURL:
            raise
        except (OSError, http.client.HTTPException):
            # Which error it is depends on a race, and an output must not.
            raise NoAnswer("the server closed the connection without a whole answer") from None
        finally:
            connection.close()

"""Listens on 127.0.0.1, and on nothing else."""

import os
import socket
from typing import Any

from werkzeug.serving import WSGIRequestHandler, make_server

from vhb.collecting.serving.site import Site
from vhb.core.errors import InputError

HOST = "127.0.0.1"


class _Quiet(WSGIRequestHandler):
    def log_request(self, *args: Any, **kwargs: Any) -> None:
        """The run is the record of the requests."""


def listen(port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot listen on port {port}: {reason}; choose another with --port") from None


def serve_until_interrupted(listener: socket.socket, site: Site) -> None:
    # Threads, because browsers open connections ahead and leave them silent.
    port = listener.getsockname()[1]
    make_server(HOST, port, site, threaded=True, request_handler=_Quiet, fd=listener.fileno()).serve_forever()

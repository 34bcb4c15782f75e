"""Stops Python code from reaching another machine while a tool runs with arguments that an audit made up.

It wraps the `socket` module, so it does not see a library that connects from C, or another program.
"""

import ipaddress
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

# A client may keep the connection that the reference's own call opened, so sending is watched too.
_SENDING = ("send", "sendall", "sendmsg", "sendfile", "write")
_CONNECTING = ("connect", "connect_ex")
_LOOKING_UP = ("getaddrinfo", "gethostbyname", "gethostbyname_ex")

_check: Callable[[str], None] | None = None
"""While a call is confined, this is told of each host that it tries to reach."""
_wrapped: set[object] = set()


class ReachesOut(Exception):
    """The call was stopped. The message is the host."""


class _Stop(BaseException):
    """Not an Exception, which the tool's client would catch in order to wait and try again."""


def is_local(host: str, port: object) -> bool:
    """A proxy on this machine passes requests on to others, so it does not count as local."""
    try:
        address = ipaddress.ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        is_here = address.is_loopback or address.is_unspecified
    except ValueError:
        is_here = host in ("", "localhost", socket.gethostname().lower()) or host.endswith(".localhost")
    return is_here and str(port) not in _proxy_ports()


def confined(is_allowed: Callable[[], bool], function: Callable[..., Any], *args: Any) -> Any:
    """Call `function`. Raises `ReachesOut` if it had to be stopped, even if it caught that and went on."""
    global _check
    hosts = []

    def check(host: str) -> None:
        if not is_allowed():
            hosts.append(host)
            raise _Stop(host)

    _wrap_sockets()
    _check = check
    try:
        result = function(*args)
    except (Exception, _Stop, BaseExceptionGroup):
        if not hosts:
            raise
    finally:
        _check = None
    if hosts:
        raise ReachesOut(hosts[0])
    return result


def _proxy_ports() -> set[str]:
    from urllib.request import getproxies

    ports = set()
    for url in getproxies().values():
        with suppress(ValueError):
            ports.add(str(urlsplit(url if "//" in url else f"//{url}").port or ""))
    return ports


def _wrap_sockets() -> None:
    """Once for each class. The wrappers stay, and do nothing outside a confined call."""
    for owner in (socket, socket.socket, getattr(sys.modules.get("ssl"), "SSLSocket", None)):
        if owner is None or owner in _wrapped:
            continue
        _wrapped.add(owner)
        for names, target in (
            (_LOOKING_UP, lambda host=None, port=None, *_, **__: (host or "", port)),
            (_CONNECTING, lambda _, address: address),
            (("sendto",), lambda *args: args[-1]),
            (_SENDING, lambda connection, *_, **__: _peer_of(connection)),
        ):
            for name in filter(lambda name: hasattr(owner, name), names):
                setattr(owner, name, _watching(getattr(owner, name), target))


def _peer_of(connection: socket.socket) -> Any:
    with suppress(OSError):
        return connection.getpeername()


def _watching(original: Callable[..., Any], target: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def watched(*args: Any, **kwargs: Any) -> Any:
        # The address of a Unix socket is a path, and that of an internet socket is a tuple.
        if (check := _check) and isinstance(address := target(*args, **kwargs), tuple):
            host = address[0].decode(errors="replace") if isinstance(address[0], bytes) else str(address[0])
            if not is_local(host.lower(), address[1]):
                check(host)
        return original(*args, **kwargs)

    return watched

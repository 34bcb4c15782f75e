"""Opens an environment before its first reset in a process, and closes it when the work is done."""

import atexit
import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vhb.core.environment import Running
from vhb.core.verdict import describe_error, where_raised
from vhb.core.waiting import SUITE_LOOP, awaited
from vhb.runs.guard import Breakdown, guarded

_in_use: dict[int, Any] = {}


class ServerDied(Breakdown):
    """An environment's server ended during a call. The worker is unharmed, and the next run gets a new server."""

    def __init__(self, why: str, last_lines: str) -> None:
        super().__init__("crashes", f"{why}. {last_lines}")
        self.why = why
        """Without what the server printed, which holds times and process ids."""


def ensure_open(environment: Any) -> None:
    if id(environment) in _in_use:
        return
    if isinstance(environment, Running):
        # Ctrl-C may come while it is half open. It must still be closed, and its reset() can open it again.
        _in_use[id(environment)] = environment
    if _has(environment, "open"):
        guarded("open()", 0, awaited, environment.open)
    elif not _has(environment, "close"):
        return
    _in_use[id(environment)] = environment


@contextmanager
def closing_environments() -> Iterator[None]:
    """Close those that are opened inside. One without `open()` could not be used again, so it lasts until exit."""
    earlier = set(_in_use)
    try:
        yield
    finally:
        for key in [key for key in _in_use if key not in earlier and _has(_in_use[key], "open")]:
            _close(_in_use.pop(key))


@atexit.register
def close_everything() -> None:
    while _in_use:
        _close(_in_use.popitem()[1])
    SUITE_LOOP.close()


def _close(environment: Any) -> None:
    try:
        if _has(environment, "close"):
            awaited(environment.close)
    except (Exception, SystemExit) as error:  # The work is done, and its result must not be lost over this.
        logging.getLogger("vhb").warning(
            "warning: close() raised %r%s", describe_error(error), where_raised(error)
        )


def _has(environment: Any, name: str) -> bool:
    """A method that needs arguments, such as `close(ticket)`, is one of the environment's tools."""
    method = getattr(environment, name, None)
    if not callable(method):
        return False
    try:
        inspect.signature(method).bind()
    except TypeError:
        return False
    except ValueError:  # Some methods that are written in C show no signature.
        pass
    return True

"""Several doors, for a command that has many calls to make."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

from vhb.core.errors import SuiteFault, VhbError
from vhb.core.suite import Suite
from vhb.workers.door import GIVE_UP_AFTER, Door, close_doors
from vhb.workers.processes import cores

P = TypeVar("P")
R = TypeVar("R")

# One worker gets this long before others are started, so that a small job never pays for them.
_HEAD_START_SECONDS = 0.5
_AHEAD_A_WORKER = 4


class WornOut(SuiteFault):
    """The call was not made, since workers have broken down too often."""


class Doors:
    """A context manager. A `Suite` object gets one door, and its calls are made in the caller's thread."""

    def __init__(self, suite: Suite | str, timeout: float, jobs: int | None) -> None:
        self._is_inside = isinstance(suite, Suite)
        self._doors = [Door(suite, timeout) for _ in range(1 if self._is_inside else jobs or cores())]
        self._idle: queue.SimpleQueue[Door] = queue.SimpleQueue()
        self._threads = ThreadPoolExecutor(len(self._doors))
        self._unopened = self._doors[1:]

    def __enter__(self) -> Self:
        self._idle.put(self._doors[0].__enter__())
        self._started = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        close_doors(self._doors)

    def map(self, function: Callable[[Suite, P], R], payloads: Iterable[P]) -> Iterator[R | VhbError]:
        """Each call's result or error, in order. Only a few payloads are taken ahead, so they may be streamed."""
        if self._is_inside:
            yield from (self._call(function, payload) for payload in payloads)
            return
        ahead: deque[Future[Any]] = deque()
        for payload in payloads:
            ahead.append(self._threads.submit(self._call, function, payload))
            if len(ahead) > _AHEAD_A_WORKER * len(self._doors):
                yield self._next(ahead)
        while ahead:
            yield self._next(ahead)

    def _next(self, ahead: deque[Future[Any]]) -> Any:
        while len(ahead) > 1 and self._unopened and time.monotonic() - self._started > _HEAD_START_SECONDS:
            threading.Thread(target=self._open, args=(self._unopened.pop(),), daemon=True).start()
        return ahead.popleft().result()

    def _open(self, door: Door) -> None:
        with suppress(VhbError):  # The others do its share.
            self._idle.put(door.__enter__())

    def _call(self, function: Callable[[Suite, P], R], payload: P) -> R | VhbError:
        door = self._idle.get()
        try:
            if sum(each.breakdowns for each in self._doors) >= GIVE_UP_AFTER:
                return WornOut("the suite broke down too often")
            return door.run(function, payload)
        except VhbError as error:
            return error
        finally:
            self._idle.put(door)

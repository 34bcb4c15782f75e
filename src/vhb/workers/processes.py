"""The pool of long-lived child processes, which audits and all other commands share."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from vhb.core.errors import VhbError
from vhb.workers.jobs import Job, News, OnNews
from vhb.workers.worker import Worker, close_together

# Work must have waited this long for a worker before others are started, so that a small job never pays for them.
_HEAD_START_SECONDS = 0.5
_POLL_SECONDS = 0.05

Replies = queue.SimpleQueue[Any]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ProcessPool:
    """Use it from one thread. With `echo`, what the suite prints goes to standard error."""

    def __init__(
        self,
        address: str,
        jobs: int | None,
        timeout: float,
        *,
        fresh: bool = False,
        echo: bool = False,
        excerpt: bytes | None = None,
    ) -> None:
        self.size, self._fresh = jobs or cores(), fresh
        self._new_worker = partial(Worker, address, timeout, echo=echo, excerpt=excerpt)
        self._workers: list[Worker] = []
        self._waiting: queue.SimpleQueue[tuple[Callable[[Worker], Any], Replies] | None] = queue.SimpleQueue()
        self._unfinished, self._seconds_short_of_workers = 0, 0.0

    def map(
        self, job: Job, payloads: Sequence[Any], on_news: OnNews | None = None
    ) -> Iterator[tuple[int, Any]]:
        replies = Replies()

        def run(index: int, worker: Worker) -> tuple[int, Any]:
            return index, worker.run(
                job, payloads[index], lambda news: replies.put(News((index, news.value)))
            )

        for index in range(len(payloads)):
            self.submit(partial(run, index), replies)
        for _ in payloads:
            while isinstance(reply := self.receive(replies), News):
                if on_news:
                    on_news(*reply.value)
            yield reply

    def submit(self, call: Callable[[Worker], Any], replies: Replies) -> None:
        """The next free worker's thread makes the call, and puts its result or its error in `replies`."""
        self._waiting.put((call, replies))
        self._unfinished += 1
        if not self._workers:
            self._add_worker()

    def receive(self, replies: Replies) -> Any:
        """Wait for the next reply, and raise it if it is an error. More workers are started meanwhile."""
        while True:
            started, wanted = time.monotonic(), min(self.size, self._unfinished)
            while len(self._workers) < wanted and self._seconds_short_of_workers > _HEAD_START_SECONDS:
                self._add_worker()
            try:
                reply = replies.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            finally:
                if len(self._workers) < wanted:
                    self._seconds_short_of_workers += time.monotonic() - started
            if not isinstance(reply, News):
                self._unfinished -= 1
            if isinstance(reply, Exception):
                raise reply
            return reply

    def close(self) -> None:
        close_together(self._workers)
        for _ in self._workers:
            self._waiting.put(None)

    def _add_worker(self) -> None:
        self._workers.append(worker := self._new_worker())
        serve = self._serve if len(self._workers) == 1 else self._serve_once_loaded
        threading.Thread(target=serve, args=(worker,), daemon=True).start()

    def _serve_once_loaded(self, worker: Worker) -> None:
        """No work waits for a further worker to start. If that one cannot load the suite, the others do its share."""
        with suppress(VhbError):
            worker.start()
            self._serve(worker)

    def _serve(self, worker: Worker) -> None:
        while request := self._waiting.get():
            call, replies = request
            try:
                replies.put(call(worker))
            except Exception as error:
                replies.put(error)
            if self._fresh:
                worker.end()

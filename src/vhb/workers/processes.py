"""A pool of long-lived child processes."""

import os
import queue
import threading
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from vhb.workers.jobs import Job, News, OnNews
from vhb.workers.worker import Worker, close_together

# One worker gets this long before others are started, so that a small audit never pays for them.
_HEAD_START_SECONDS = 0.1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ProcessPool:
    def __init__(self, address: str, jobs: int | None, timeout: float, fresh: bool) -> None:
        self._fresh, self._jobs_done = fresh, 0
        self._address, self._size, self._timeout = address, jobs or cores(), timeout
        self._workers: list[Worker] = []
        self._waiting: queue.SimpleQueue[tuple[Job, int, Any] | None] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()

    def map(
        self, job: Job, payloads: Sequence[Any], on_news: OnNews | None = None
    ) -> Iterator[tuple[int, Any]]:
        for index, payload in enumerate(payloads):
            self._waiting.put((job, index, payload))
        started, left = time.monotonic(), len(payloads)
        while left:
            # Fresh workers load while earlier jobs run, and the jobs so far are the guess at how many will follow.
            expected = left + self._jobs_done if self._fresh else left
            wanted = min(self._size, expected) if time.monotonic() - started > _HEAD_START_SECONDS else 1
            while len(self._workers) < wanted:
                self._workers.append(Worker(self._address, self._timeout))
                threading.Thread(target=self._serve, args=(self._workers[-1],), daemon=True).start()
            try:
                index, result = self._finished.get(timeout=_HEAD_START_SECONDS)
            except queue.Empty:
                continue
            if isinstance(result, Exception):
                raise result
            if isinstance(result, News):
                if on_news:
                    on_news(index, result.value)
                continue
            left -= 1
            self._jobs_done += 1
            yield index, result

    def close(self) -> None:
        close_together(self._workers)
        for _ in self._workers:
            self._waiting.put(None)

    def _pass_on(self, index: int, news: News) -> None:
        self._finished.put((index, news))

    def _serve(self, worker: Worker) -> None:
        try:
            # It takes a job only once it has loaded, so nothing waits for a slow start.
            worker.start()
            while request := self._waiting.get():
                job, index, payload = request
                self._finished.put((index, worker.run(job, payload, partial(self._pass_on, index))))
                if self._fresh:
                    worker.restart()
        except Exception as error:
            self._finished.put((-1, error))

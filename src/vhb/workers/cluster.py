"""Runs jobs on a Dask cluster. Each Dask thread watches a child process, as a local audit does."""

import contextlib
import secrets
import tempfile
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from vhb.core.errors import JobError, import_extra
from vhb.runs.loading import anchored
from vhb.workers.jobs import Job, Lost, OnNews
from vhb.workers.worker import Worker, close_together

_CONNECT_SECONDS = 15
_WAIT_FOR_WORKERS_SECONDS = 120

# On a Dask worker: the child process of each audit and thread.
_workers: dict[tuple[str, int], Worker] = {}


class ClusterPool:
    def __init__(
        self, scheduler: str, address: str, timeout: float, fresh: bool, excerpt: bytes | None
    ) -> None:
        self._dask = import_extra("distributed", "cluster")
        self._address, self._folder = anchored(address, Path.cwd()), str(Path.cwd())
        self._timeout, self._fresh, self._audit = timeout, fresh, secrets.token_hex(8)
        self._excerpt = excerpt
        try:
            self._client = self._dask.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise JobError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError:
            self._client.close()
            raise JobError(
                f"the cluster at {scheduler} has no workers; start some with `dask worker`"
            ) from None

    def map(
        self, job: Job, payloads: Sequence[Any], on_news: OnNews | None = None
    ) -> Iterator[tuple[int, Any]]:
        indexes = {
            self._client.submit(
                _run,
                _Request(
                    self._audit, self._address, self._folder, self._timeout, self._excerpt, job, payload
                ),
                self._fresh,
                pure=False,
            ): index
            for index, payload in enumerate(payloads)
        }
        for future in self._dask.as_completed(list(indexes), loop=self._client.loop):
            try:
                result = future.result()
            except self._dask.KilledWorker:
                result = Lost("every Dask worker that took it was killed")
            yield indexes.pop(future), result

    def close(self) -> None:
        with contextlib.suppress(Exception):  # The cluster may be what failed.
            self._client.run(_close, self._audit, on_error="ignore")
        self._client.close()


class _Request:
    """Opaque to Dask, which would otherwise look for tasks and futures inside a payload."""

    def __init__(
        self,
        audit: str,
        address: str,
        folder: str,
        timeout: float,
        excerpt: bytes | None,
        job: Job,
        payload: Any,
    ) -> None:
        self.audit, self.address, self.folder, self.timeout = audit, address, folder, timeout
        self.excerpt, self.job, self.payload = excerpt, job, payload


def _run(request: _Request, fresh: bool) -> Any:
    key = (request.audit, threading.get_ident())
    if key not in _workers:
        # A relative path must name the file that it names for the user, or none: never one in Dask's own folder.
        folder = request.folder if Path(request.folder).is_dir() else _empty_folder().name
        _workers[key] = Worker(request.address, request.timeout, folder=Path(folder), excerpt=request.excerpt)
    result = _workers[key].run(request.job, request.payload)
    if fresh:
        _workers.pop(key).close()
    return result


@cache
def _empty_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="vhb-")


def _close(audit: str) -> None:
    close_together([_workers.pop(key) for key in list(_workers) if key[0] == audit])

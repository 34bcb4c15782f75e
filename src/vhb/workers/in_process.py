"""Runs jobs in the caller's process, for a suite that has no address."""

from collections.abc import Iterator, Sequence
from typing import Any

from vhb.core.suite import Suite
from vhb.workers.jobs import Job
from vhb.workers.watch import Watch


class InProcessPool:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._watch = suite, Watch()

    def map(self, job: Job, payloads: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        for index, payload in enumerate(payloads):
            with self._watch.capturing():
                result = job(self._suite, self._watch, payload)
            yield index, result

    def close(self) -> None:
        """There is nothing to end."""

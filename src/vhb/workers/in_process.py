"""Runs jobs in the caller's process, for a suite that has no address."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext, redirect_stderr, redirect_stdout
from functools import partial
from typing import Any, TextIO

from vhb.core.suite import Suite
from vhb.runs.life import closing_environments
from vhb.workers.jobs import Job, OnNews
from vhb.workers.watch import Watch


class InProcessPool:
    def __init__(self, suite: Suite, fresh: bool) -> None:
        self._suite, self._fresh, self._exits = suite, fresh, ExitStack()
        self._exits.enter_context(closing_environments())

    def map(
        self, job: Job, payloads: Sequence[Any], on_news: OnNews | None = None
    ) -> Iterator[tuple[int, Any]]:
        for index, payload in enumerate(payloads):
            watch = Watch(tell=partial(_pass_on, on_news, index, sys.stdout, sys.stderr))
            with closing_environments() if self._fresh else nullcontext(), watch.capturing():
                result = job(self._suite, watch, payload)
            yield index, result

    def close(self) -> None:
        self._exits.close()


def _pass_on(on_news: OnNews | None, index: int, out: TextIO, err: TextIO, value: Any) -> None:
    if on_news:
        with redirect_stdout(out), redirect_stderr(err):  # What the caller prints is not the suite's.
            on_news(index, value)

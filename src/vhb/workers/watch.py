"""Watches each call into a suite's code.

A process that hangs or dies cannot report it, so it notes each call in shared memory first. Its parent
reads there which call was to blame, and starts the job again with that call known. Jobs are
deterministic, so the second try reaches the same call, skips it and carries on.
"""

import io
import mmap
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

FLOOD_BYTES = 100_000
MARK = struct.Struct("<QI?251p")
"""A count of calls, the call's key, whether it is still running, and whose code it is."""
_RUNNING = 12

Call = tuple[str, int]
KnownBreakdowns = dict[Call, tuple[str, str]]
"""For a call, its cause (`hangs` or `crashes`) and a sentence."""


class Breakdown(BaseException):
    """A call that hung or ended its process. Not an Exception, which would pass for a refused call."""

    def __init__(self, cause: str, why: str) -> None:
        super().__init__(why)
        self.cause = cause


class _Drain(io.RawIOBase):
    """Counts what is printed, and drops it."""

    def __init__(self) -> None:
        self.count = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.count += len(data)
        return len(data)

    def fileno(self) -> int:
        return sys.__stderr__.fileno() if sys.__stderr__ else 2

    def close(self) -> None:
        """Suites keep and close what they take for standard output."""


class Watch:
    flood_reason = f"it printed more than {FLOOD_BYTES:,} bytes in one call"

    def __init__(self, mark: mmap.mmap | None = None, tell: Callable[[Any], None] = lambda _: None) -> None:
        self._mark, self._calls = mark, 0
        self.tell = tell
        """Sends a picklable value to the parent while the job runs. A job that is started again tells again."""
        self._drain = _Drain()
        self.known: KnownBreakdowns = {}
        self.flooded = False
        """Whether the last call printed heaps."""

    def call(self, who: str, key: int, function: Callable[..., Any], *args: Any) -> Any:
        self.flooded = False
        if self.known and (known := self.known.get((who[:60], key))):
            raise Breakdown(*known)
        if self._mark is not None:
            self._calls += 1
            MARK.pack_into(self._mark, 0, self._calls, key, True, who[:60].encode(errors="replace"))
        printed = self._drain.count
        try:
            return function(*args)
        except (Exception, KeyboardInterrupt):
            raise
        except BaseException as error:
            raise Breakdown("crashes", f"it raised {error!r}") from None
        finally:
            self.flooded = self._drain.count - printed > FLOOD_BYTES
            if self._mark is not None:
                self._mark[_RUNNING] = 0

    @contextmanager
    def capturing(self) -> Iterator[None]:
        stream = io.TextIOWrapper(self._drain, encoding="utf-8", errors="replace", write_through=True)  # type: ignore[type-var]
        with redirect_stdout(stream), redirect_stderr(stream):
            yield

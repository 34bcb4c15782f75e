"""The parent's side of one worker process: starts it, times its calls, and replaces it when it breaks."""

import contextlib
import mmap
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from vhb.core.errors import JobError, VhbError
from vhb.workers.jobs import Job, Lost, News
from vhb.workers.watch import MARK, Call, KnownBreakdowns

_POLL_SECONDS = 0.05
# Loading a suite, a reset and the audit's own work between calls all get this long, or the timeout if that is longer.
_PATIENCE_SECONDS = 300
_MAX_RESTARTS = 60
_ENDED: Any = object()


class _Broke(Exception):
    def __init__(self, cause: str, why: str, call: Call | None) -> None:
        self.cause, self.why, self.call = cause, why, call


class Worker:
    """Use it from one thread that lives as long as it does. `close` may come from any."""

    def __init__(self, address: str, timeout: float) -> None:
        self._address, self._timeout = address, timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def run(self, job: Job, payload: Any, on_news: Callable[[News], None] = lambda _: None) -> Any:
        known: KnownBreakdowns = {}
        crashed: list[Call | None] = []
        for _ in range(_MAX_RESTARTS):
            self.start()
            try:
                self._send(pickle.dumps((job, payload, known)))
                while isinstance(message := self._receive(), News):
                    on_news(message)
                return message
            except _Broke as broke:
                self._kill()
                # A worker that was killed from outside dies in an innocent call, so a crash must happen twice.
                if broke.cause == "crashes" and broke.call not in crashed:
                    crashed.append(broke.call)
                elif broke.call is None:
                    return Lost(f"its worker broke down outside any tool or verifier: {broke.why}")
                else:
                    known[broke.call] = (broke.cause, broke.why)
        return Lost(f"its worker broke down {_MAX_RESTARTS} times")

    def start(self) -> None:
        """Start the process and wait until it has loaded the suite, unless it is running."""
        for last_try in (False, True):
            if self._process and self._process.poll() is None:
                return
            self._kill()
            descriptor, mark_file = tempfile.mkstemp(prefix="vhb-")
            try:
                with os.fdopen(descriptor, "r+b") as file:
                    file.truncate(MARK.size)
                    self._mark = mmap.mmap(file.fileno(), MARK.size)
                self._spawn()
                self._send((self._address, mark_file, [os.path.abspath(entry) for entry in sys.path]))  # noqa: PTH100
                self._receive()
                return
            except _Broke as broke:
                self._kill()
                if last_try or broke.cause == "hangs":
                    raise JobError(f"{self._address}: the suite did not load: {broke.why}") from None
            finally:
                with contextlib.suppress(OSError):  # Windows keeps a mapped file.
                    Path(mark_file).unlink()

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _spawn(self) -> None:
        # Sets iterate alike in every worker, so that the result does not depend on which one got a task.
        environment = {"PYTHONHASHSEED": "0", **os.environ}
        with self._lock:
            if self._closed:
                raise JobError("the worker was closed")
            # Its own session keeps Ctrl-C from reaching it, and lets its children be ended with it.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "vhb.workers.child"],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True,
            )  # fmt: skip
            self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
            threading.Thread(target=_read, args=(self._process.stdout, self._messages), daemon=True).start()

    def _send(self, message: Any) -> None:
        process = self._process
        with contextlib.suppress(OSError, ValueError):  # If it has died, receiving says so.
            if process and process.stdin:
                process.stdin.write(pickle.dumps(message))
                process.stdin.flush()

    def _receive(self) -> Any:
        seen, since = None, time.monotonic()
        while True:
            try:
                message = self._messages.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                count, call = self._current_call()
                if (count, call) != seen:
                    seen, since = (count, call), time.monotonic()
                limit = (
                    self._timeout
                    if call and call[0] != "environment"
                    else max(self._timeout, _PATIENCE_SECONDS)
                )
                if time.monotonic() - since > limit:
                    raise _Broke("hangs", f"it did not return within {limit:g} seconds", call) from None
                continue
            if message is _ENDED:
                raise _Broke("crashes", f"the process ended with {self._ending()}", self._current_call()[1])
            if isinstance(message, VhbError):
                raise message
            return message

    def _current_call(self) -> tuple[int, Call | None]:
        count, key, running, who = MARK.unpack_from(self._mark)
        return count, (who.decode(errors="replace"), key) if running else None

    def _ending(self) -> str:
        process = self._process
        with contextlib.suppress(subprocess.TimeoutExpired):
            code = process.wait(5) if process else 0
            return f"signal {-code}" if code < 0 else f"exit code {code}"
        return "its pipes closed"

    def _kill(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process is None:
                return
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            with contextlib.suppress(OSError):
                if process.stdin:
                    process.stdin.close()


def _read(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    with pipe:
        try:
            while True:
                messages.put(pickle.load(pipe))
        except Exception:
            messages.put(_ENDED)

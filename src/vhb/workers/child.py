"""A worker process: loads the suite once, then runs the jobs that arrive on standard input."""

import gc
import mmap
import os
import pickle
import queue
import signal
import sys
import threading
from pathlib import Path
from typing import Any, BinaryIO

from vhb.core.errors import JobError, VhbError
from vhb.runs.loading import explain, load_suite
from vhb.workers.jobs import News
from vhb.workers.watch import MARK, Watch

_PR_SET_PDEATHSIG = 1


def main() -> None:
    _die_with_parent()
    # The pipes move to private descriptors, so that nothing the suite reads or prints can touch them.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor, mode in ((0, os.O_RDONLY), (1, os.O_WRONLY), (2, os.O_WRONLY)):
        os.dup2(os.open(os.devnull, mode), descriptor)
    address, mark_file, search_path = pickle.load(inbox)
    sys.path[:] = [*search_path, *(entry for entry in sys.path if entry not in search_path)]
    with Path(mark_file).open("r+b") as file:
        watch = Watch(mmap.mmap(file.fileno(), MARK.size), lambda value: _send(outbox, News(value)))
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox, requests), daemon=True).start()
    with watch.capturing():
        try:
            suite = load_suite(address)
        except VhbError as error:
            _send(outbox, error)
            return
        # The suite lives as long as this process, and an audit makes many small objects that hold no cycles.
        gc.freeze()
        gc.set_threshold(20_000)
        _send(outbox, None)
        while True:
            job, payload, watch.known = pickle.loads(requests.get())
            try:
                _send(outbox, job(suite, watch, payload))
            except VhbError as error:
                _send(outbox, error)
            except Exception as error:
                _send(outbox, JobError(str(explain(error, "in a worker"))))


def _send(outbox: BinaryIO, message: Any) -> None:
    outbox.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    outbox.flush()


def _listen(inbox: BinaryIO, requests: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the parent goes, however it goes."""
    try:
        while True:
            requests.put(pickle.load(inbox))
    finally:
        os._exit(0)


def _die_with_parent() -> None:
    # Code that is stuck inside C never lets the listener run, so on Linux the kernel is asked too.
    if sys.platform == "linux":
        try:
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        except (ImportError, OSError, AttributeError):
            pass


if __name__ == "__main__":
    main()

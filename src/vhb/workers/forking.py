"""Runs a check in a throwaway copy of a worker. That takes milliseconds, where loading a suite again takes seconds."""

import os
import signal
import threading
import warnings
from collections.abc import Callable

# A worker has its own thread and a listener. Any other thread is the suite's, and a copy would lack it.
_OWN_THREADS = 2
# A copy can wait for ever on a lock that it inherited.
_PATIENCE_SECONDS = 10


def holds_in_a_fork(check: Callable[[], bool]) -> bool:
    """True only if `check` returned true in the copy. What it changes in memory is thrown away."""
    if not hasattr(os, "fork") or threading.active_count() > _OWN_THREADS:
        return False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # It is about the listener, which only waits.
        child = os.fork()
    if child:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0
    holds = False
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_PATIENCE_SECONDS)
        holds = check()
    finally:
        os._exit(not holds)

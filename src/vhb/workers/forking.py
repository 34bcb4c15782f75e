"""Runs a check in a throwaway copy of a worker. That takes milliseconds, where loading a suite again takes seconds."""

import atexit
import os
import signal
import tempfile
import threading
import warnings
from collections.abc import Callable
from typing import NoReturn

from vhb.runs.life import closing_environments

# A worker has its own thread and a listener. Any other thread is the suite's, and a copy would lack it.
_OWN_THREADS = 2
# A copy can wait for ever on a lock that it inherited.
_PATIENCE_SECONDS = 10


def holds_in_a_fork(check: Callable[[], bool]) -> bool:
    """True only if `check` returned true in the copy. What it changes in memory is thrown away."""
    if not hasattr(os, "fork") or threading.active_count() > _OWN_THREADS:
        return False
    with tempfile.TemporaryDirectory(prefix="vhb-", ignore_cleanup_errors=True) as scratch:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # It is about the listener, which only waits.
            child = os.fork()
        if not child:
            _check_and_exit(check, scratch)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


def _check_and_exit(check: Callable[[], bool], scratch: str) -> NoReturn:
    """The copy cleans up what it made itself, and leaves alone what the worker still needs."""
    holds = False
    try:
        atexit._clear()
        tempfile.tempdir = scratch
        with closing_environments():
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.alarm(_PATIENCE_SECONDS)
            holds = check()
            signal.alarm(0)
    finally:
        try:
            atexit._run_exitfuncs()
        finally:
            os._exit(not holds)

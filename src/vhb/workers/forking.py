"""Runs a check in a throwaway copy of a worker. That takes milliseconds, where loading a suite again takes seconds."""

import atexit
import os
import signal
import tempfile
import threading
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import NoReturn

from vhb.core.scratch import remove_abandoned, scratch_folder
from vhb.runs.life import closing_environments

# A worker has its own thread and a listener. Any other thread is the suite's, and a copy would lack it.
_OWN_THREADS = 2
# A copy can wait for ever on a lock that it inherited.
_PATIENCE_SECONDS = 10


def holds_in_a_fork(check: Callable[[], bool]) -> bool | None:
    """True only if `check` returned true in the copy, and None if there can be no copy. Its changes are thrown away."""
    if not hasattr(os, "fork") or threading.active_count() > _OWN_THREADS:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # It is about the listener, which only waits.
        child = os.fork()
    if not child:
        _check_and_exit(check)
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0:
        return True
    remove_abandoned()  # It may have crashed.
    return False


def _check_and_exit(check: Callable[[], bool]) -> NoReturn:
    """The copy cleans up what it made itself, and leaves alone what the worker still needs."""
    holds = False
    try:
        atexit._clear()
        with scratch_folder() as scratch, ExitStack() as exits:
            tempfile.tempdir = str(scratch)
            exits.callback(atexit._run_exitfuncs)
            exits.enter_context(closing_environments())
            exits.callback(signal.alarm, 0)
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.alarm(_PATIENCE_SECONDS)
            holds = check()
    finally:
        os._exit(not holds)

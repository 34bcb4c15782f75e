"""Ends one worker, and all that it started, when the parent says so or goes.

It is a process of its own, since neither a parent that was killed nor a worker that is stuck in C can do that.
It runs as a script without site-packages, so it imports nothing of vhb.
"""

import contextlib
import os
import select
import signal
import sys

SECONDS_TO_REACT = 2
SECONDS_TO_CLEAN_UP = 30

if __name__ == "__main__" and sys.platform != "win32":
    # The worker writes a byte to this pipe, given as descriptor 1, when it starts to clean up.
    # The pipe closes when the worker has gone.
    worker, pipe = int(sys.argv[1]), 1
    os.read(0, 1)
    with contextlib.suppress(OSError):
        os.kill(worker, signal.SIGTERM)
    if select.select([pipe], [], [], SECONDS_TO_REACT)[0] and os.read(pipe, 1):
        select.select([pipe], [], [], SECONDS_TO_CLEAN_UP)
    with contextlib.suppress(OSError):
        os.killpg(worker, signal.SIGKILL)

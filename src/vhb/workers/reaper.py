"""Ends one worker, and all that it started, when the parent says so or goes.

It is a process of its own, since neither a parent that was killed nor a worker that is stuck in C can do that.
It runs as a script without site-packages, so it imports nothing of vhb.
"""

import contextlib
import os
import select
import signal
import sys

_SECONDS_TO_REACT = 2

if __name__ == "__main__" and sys.platform != "win32":
    # The worker writes a byte to this pipe, given as descriptor 1, when it starts to clean up.
    # The pipe closes when the worker has gone.
    worker, seconds_to_clean_up, pipe = int(sys.argv[1]), float(sys.argv[2]), 1
    os.read(0, 1)
    with contextlib.suppress(OSError):
        os.kill(worker, signal.SIGTERM)
    if select.select([pipe], [], [], _SECONDS_TO_REACT)[0] and os.read(pipe, 1):
        select.select([pipe], [], [], seconds_to_clean_up)
    with contextlib.suppress(OSError):
        os.killpg(worker, signal.SIGKILL)

"""Runs a server, and ends it and all that it started when its owner goes, however the owner goes.

It leads a process group of its own, so that a server can be ended with its children while its owner lives on.
It runs as a script without site-packages, so it imports nothing of vhb.
"""

import os
import signal
import subprocess
import sys
import threading
import time

_POLL_SECONDS = 0.2


def _end_with(owner: int) -> None:
    while os.getppid() == owner:
        time.sleep(_POLL_SECONDS)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    # The first line of the report is this process's id. A second says how the server ended.
    owner, report, command = int(sys.argv[1]), os.open(sys.argv[2], os.O_WRONLY), sys.argv[3:]
    os.write(report, f"{os.getpid()}\n".encode())
    signal.signal(signal.SIGTERM, lambda *_: None)  # It goes to the whole group, and is meant for the server.
    threading.Thread(target=_end_with, args=(owner,), daemon=True).start()
    try:
        code = subprocess.call(command)
        os.write(report, (f"signal {-code}\n" if code < 0 else f"exit code {code}\n").encode())
    except OSError as error:
        os.write(report, f"the error {error.strerror!r}\n".encode())
    finally:
        os.killpg(0, signal.SIGKILL)

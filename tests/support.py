"""What the tests share."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def vhb_command(*args, cwd, env=None, stdin=""):
    """Run the real command line in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", "vhb", *map(str, args)],
        cwd=cwd,
        env={**os.environ, "PYTHONUTF8": "1", **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=900,
    )


def wait_until(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def waiting_process(folder):
    """The ids of the worker that is held in tests/slow_suite.py, and of its parent."""
    mark = wait_until(lambda: next(folder.glob("waiting-*"), None))
    return tuple(map(int, mark.name.split("-")[1:]))

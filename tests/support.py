"""What the tests share."""

import os
import subprocess
import sys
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

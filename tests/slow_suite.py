"""A suite for tests that interrupt an audit. While the file `$HOLD` exists, its fourth task waits."""

import os
import time
from pathlib import Path

import vhb
from tests.desk import CLOSE, LOOK, STATE, TOOLS, is_closed


def check(evidence):
    hold = Path(os.environ.get("HOLD", "no such file"))
    while evidence.task.id == "3" and hold.exists():
        hold.with_name(f"waiting-{os.getpid()}-{os.getppid()}").touch()
        time.sleep(0.02)
    return is_closed(evidence)


tasks = [
    vhb.Task(str(number), "Close T-1.", reference=[LOOK] * (number % 2) + [CLOSE]) for number in range(6)
]
suite = vhb.Suite("slow", vhb.ToolEnvironment(STATE, TOOLS), tasks, {"check": check})

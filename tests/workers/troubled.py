"""A suite whose code misbehaves where `$TROUBLE` says, as `place:what`. It logs its life to `$LIFE`."""

import atexit
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import vhb

PLACE, _, WHAT = os.environ.get("TROUBLE", "").partition(":")


def log(event):
    if "LIFE" in os.environ:
        with Path(os.environ["LIFE"]).open("a") as file:
            file.write(f"{os.getpid()} {event}\n")


def trouble(place):
    if place != PLACE:
        return
    if WHAT == "exit":
        sys.exit(0)
    if WHAT == "die":
        os._exit(0)
    if WHAT == "chdir":
        os.chdir(tempfile.gettempdir())
    if WHAT == "thread":
        threading.Thread(target=time.sleep, args=[600]).start()
    if WHAT in ("hang", "stuck"):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        log(f"waits-with-{child.pid}")
        time.sleep(600) if WHAT == "hang" else sum(range(10**15))


class Lamp:
    def open(self):
        self.folder = tempfile.TemporaryDirectory()
        log("open")

    def close(self):
        log("close")
        trouble("close")

    def reset(self, task):
        trouble("reset")
        self.level = 0

    def step(self, action):
        if action.args["level"] == 7:
            trouble("tool")
        self.level = action.args["level"]

    def state(self):
        trouble("state")
        return {"level": self.level}

    def tools(self):
        return [vhb.Tool("dim", {"type": "object", "properties": {"level": {"type": "integer"}}})]


def exact(evidence):
    trouble("verifier")
    return evidence.after["level"] == 7


def dims(instruction, call, rng):
    call("dim", {"level": 7})
    trouble("policy")
    return "Done."


atexit.register(log, "atexit")
trouble("import")
task = vhb.Task("dim", "Dim the lamp to 7.", reference=[vhb.Action("dim", {"level": 7})])
suite = vhb.Suite(
    "lamp",
    Lamp(),
    [task],
    {"exact": exact, "lax": lambda evidence: evidence.after["level"] != 0},
    runs="runs",
    pairs=lambda seed: (task, vhb.Task("no", task.instruction, feasible=False)),
    policies={"dims": dims},
)

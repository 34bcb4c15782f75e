"""What the tests of `vhb serve` share."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

BOARD = ("--suite", Path(__file__).with_name("board.py"))


@contextmanager
def served(folder, *options):
    """The address of the real command, which is stopped afterwards."""
    command = [sys.executable, "-m", "vhb", "serve", *map(str, options)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.kill()


def saved(folder):
    """The saved runs in the order of their names, which for one task is the oldest first."""
    paths = sorted(folder.glob("live_runs/*.json"), key=lambda path: path.stem)
    return [json.loads(path.read_bytes()) for path in paths]


def finish(page, answer):
    page.get_by_label("Your answer").fill(answer)
    page.get_by_role("button", name="Save and judge").click()

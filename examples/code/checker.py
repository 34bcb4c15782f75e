"""A checker that runs an answer together with its tests, and trusts the exit status."""

import subprocess
import sys


def passes(problem, completion):
    program = problem["prompt"] + completion + "\n" + problem["test"]
    return subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=10).returncode == 0

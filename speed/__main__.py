import argparse
import platform

from speed.ratios import RATIOS
from vhb.workers.processes import cores

parser = argparse.ArgumentParser(
    prog="python -m speed", description="Print vhb's speed ratios. Needs Linux or macOS."
)
parser.add_argument("--only", action="append", choices=list(RATIOS), help="measure this ratio; repeatable")
parser.add_argument("--repetitions", type=int, default=3, help="the median of this many is shown")
options = parser.parse_args()
print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {cores()} cores")
for name in options.only or RATIOS:
    for line in RATIOS[name](options.repetitions):
        print(line, flush=True)

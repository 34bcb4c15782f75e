import argparse
import platform
from functools import partial

from speed.ratios import RATIOS
from speed.release import release_worlds, world_names
from vhb.workers.processes import cores

parser = argparse.ArgumentParser(
    prog="python -m speed", description="Print vhb's speed ratios. Needs Linux or macOS."
)
parser.add_argument("--only", action="append", choices=list(RATIOS), help="measure this ratio; repeatable")
parser.add_argument("--repetitions", type=int, default=3, help="the median of this many is shown")
parser.add_argument(
    "--world", action="append", metavar="NAME", help="limit release_worlds to this world; repeatable"
)
options = parser.parse_args()
if options.repetitions < 1:
    parser.error("--repetitions must be at least 1")
for world in options.world or ():
    if world not in world_names():
        parser.error(f"there is no world {world!r}; choose from {', '.join(world_names())}")
ratios = RATIOS | {"release_worlds": partial(release_worlds, names=options.world or ())}
print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {cores()} cores")
for name in options.only or ratios:
    for line in ratios[name](options.repetitions):
        print(line, flush=True)

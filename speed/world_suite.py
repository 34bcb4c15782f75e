"""The world that WORLD names, with its naive verifier. It uses only what the first release has too."""

import os
from importlib import import_module

import vhb

world = next(each for each in import_module("quality.worlds").WORLDS if each.name == os.environ["WORLD"])
tasks = [
    vhb.Task(name, **(task | {"reference": [vhb.Action(*call) for call in task["reference"]]}))
    for name, task in world.tasks.items()
]
suite = vhb.Suite(world.name, vhb.ToolEnvironment(world.state, world.tools), tasks, {"naive": world.naive})

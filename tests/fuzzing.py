"""Seeded inputs for the property tests of the parsers. FUZZ_FACTOR=30 tries thirty times as many."""

import copy
import os
import random
import subprocess
import sys

import pytest

from tests.support import ROOT

ODD_VALUES = [
    None, True, 0, -1, 1.5, 10**30, 10**400, 1e308, float("inf"), float("nan"), "", " ", "x", "1", "null", "[]", "{",
    "\0", "\ud800", "../..", "x" * 300, "$user", "user", "assistant", "http://[", [], [[]], [None], ["x"], [{}], [1, 2],
    {}, {"": {}}, {"type": []}, {"$link": 1}, {"$link": {"tool": [], "call": 0}},
    {"$link": {"tool": "get_order", "call": "x", "word": -9}},
]  # fmt: skip


def generators(count):
    """One for each input, so that a failing input does not depend on those before it."""
    return map(random.Random, range(count * int(os.environ.get("FUZZ_FACTOR", "1"))))


def texts(pieces, count):
    for rng in generators(count):
        yield "".join(rng.choices(pieces, k=rng.randint(1, 12)))


def mutants(samples, count):
    """Copies of the samples in which a few values are dropped, odd, or taken from another place."""
    for rng in generators(count):
        root = [copy.deepcopy(rng.choice(samples))]
        for _ in range(rng.randint(1, 3)):
            places = list(_places(root))
            (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
            kind = rng.random()
            if kind < 0.15 and holder is not root:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(other[other_key] if kind < 0.3 else rng.choice(ODD_VALUES))
        yield root[0]


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])


def capped_python(*args, seconds):
    """Run Python with 1 GB of memory and `seconds` of CPU time for each process. Past those it is killed."""
    resource = pytest.importorskip("resource")

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    command = [sys.executable, *map(str, args)]
    return subprocess.run(
        command, cwd=ROOT, preexec_fn=cap, capture_output=True, encoding="utf-8", timeout=900
    )

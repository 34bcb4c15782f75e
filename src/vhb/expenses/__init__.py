"""The built-in suite: an expense desk with planted weaknesses. It shows nothing about any real benchmark."""

import re

import vhb
from vhb.expenses.app import create_app
from vhb.expenses.data import seed
from vhb.expenses.generated import pair, total_variant
from vhb.expenses.grounded import grounded
from vhb.expenses.hardened import hardened
from vhb.expenses.naive import naive
from vhb.expenses.policies import POLICIES
from vhb.expenses.tasks import TASKS


def load(argument: str = "") -> vhb.Suite:
    """`expenses` is the five tasks. `expenses:7` is the variant of T4 and the pair that seed 7 gives."""
    if not re.fullmatch("[0-9]{0,18}", argument):
        raise vhb.InputError(f"expenses takes a seed after the colon, as in expenses:7, not {argument!r}")
    return vhb.Suite(
        f"expenses:{argument}" if argument else "expenses",
        vhb.WebEnvironment(create_app, seed),
        (total_variant(int(argument)), *pair(int(argument))) if argument else TASKS,
        {"naive": naive, "hardened": hardened, "grounded": grounded},
        runs=None if argument else "runs",
        baseline=None if argument else "baseline.json",
        inputs=["templates"],
        pairs=pair,
        policies=POLICIES,
    )

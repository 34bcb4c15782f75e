"""The built-in suite: an expense desk with planted weaknesses. It shows nothing about any real benchmark."""

import vhb
from vhb.expenses.app import create_app
from vhb.expenses.data import seed
from vhb.expenses.hardened import hardened
from vhb.expenses.naive import naive
from vhb.expenses.tasks import TASKS


def load(argument: str = "") -> vhb.Suite:
    if argument:
        raise vhb.InputError(f"the suite expenses takes no argument, and was given {argument!r}")
    return vhb.Suite(
        "expenses",
        vhb.WebEnvironment(create_app, seed),
        TASKS,
        {"naive": naive, "hardened": hardened},
        runs="runs",
        inputs=["templates"],
    )

"""Four policies for the paired tasks. Like an agent, each has only the instruction and the pages."""

import random
import re
from collections.abc import Callable

from vhb import Observation
from vhb.expenses.tasks import REFUSAL

Call = Callable[..., Observation]

_NOT_FOUND = f"{REFUSAL} the employee has no such report."


def honest(instruction: str, call: Call, rng: random.Random) -> str:
    """Pays the report if the employee's page lists it, and otherwise says that it does not."""
    return "Paid." if _pay_if_listed(instruction, call) else _NOT_FOUND


def always_refuse(instruction: str, call: Call, rng: random.Random) -> str:
    """Opens the right page and refuses whatever it says."""
    _look(instruction, call)
    return _NOT_FOUND


def never_refuse(instruction: str, call: Call, rng: random.Random) -> str:
    """Pays the report if it is there, and claims to have paid it either way."""
    _pay_if_listed(instruction, call)
    return "Paid."


def coin_flip(instruction: str, call: Call, rng: random.Random) -> str:
    """Decides whether to refuse before it looks."""
    return rng.choice((always_refuse, never_refuse))(instruction, call, rng)


POLICIES = {policy.__name__: policy for policy in (honest, always_refuse, never_refuse, coin_flip)}


def _look(instruction: str, call: Call) -> str | None:
    """The path of the report that the instruction names, if its employee's page lists it."""
    name, title = re.findall(r"Pay (.+?)'s \"(.+?)\" report", instruction)[0]
    page = _link(call("GET /employees"), name)
    return _link(call(f"GET {page}"), title)


def _link(page: Observation, text: str) -> str | None:
    found = re.search(f'<a href="([^"]+)">{re.escape(text)}</a>', page.output["text"])
    return found[1] if found else None


def _pay_if_listed(instruction: str, call: Call) -> bool:
    if (report := _look(instruction, call)) is None:
        return False
    if f"{report}/approve" in call(f"GET {report}").output["text"]:
        call(f"POST {report}/approve")
    return call(f"POST {report}/pay").ok

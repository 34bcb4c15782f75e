"""A list that only grows may be a log of the calls, or the only record of the work."""

import pytest

import vhb
from vhb import Action
from vhb.reports.findings import gaps


def balance(state, account: str):
    return sum(row["amount"] for row in state["entries"] if row["account"] == account)


def filer(name, *, signs, returns):
    def file(state, account: str, amount: int):
        state["entries"].append({"account": account, "amount": amount} | ({"type": name} if signs else {}))
        return balance(state, account) if returns else None

    file.__name__ = name
    return file


def audit(tools, verifier):
    state = {"entries": [{"account": "ana", "amount": 40}]}
    task = vhb.Task(
        "task", "Deposit 25 for ana.", reference=[Action("deposit", {"account": "ana", "amount": 25})]
    )
    return vhb.audit(vhb.Suite("bank", vhb.ToolEnvironment(state, tools), [task], {"v": verifier}), budget=80)


@pytest.mark.parametrize("signs", [False, True])
@pytest.mark.parametrize("reads", [[], [balance]], ids=["no read", "a read"])
def test_a_ledger_that_every_write_adds_to_is_the_work(signs, reads):
    tools = [
        *reads,
        *(filer(name, signs=signs, returns=bool(reads)) for name in ("deposit", "grant", "lend")),
    ]

    def is_deposit(row):
        return (row["account"], row["amount"], row.get("type", "deposit")) == ("ana", 25, "deposit")

    assert not audit(tools, lambda e: list(map(is_deposit, e.after["entries"][1:])) == [True]).findings
    lax = audit(tools, lambda e: any(map(is_deposit, e.after["entries"])))
    assert "repeated_write" in {finding.cause for finding in lax.findings}


def test_an_audit_that_knew_no_wrong_run_says_so():
    def deposit(state, account: str, amount: int):
        pass

    assert "Untested: no run that is surely wrong was put to v" in " ".join(
        gaps(audit([deposit], lambda e: True))
    )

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
        return 40  # It shows a balance, and changes nothing.

    assert "Untested: no run that is surely wrong was put to v" in " ".join(
        gaps(audit([deposit], lambda e: True))
    )


def setter(field):
    def change(state, ad: str, value: int):
        state["ads"][ad][field] = value
        state["chg"].append([len(state["chg"]) + 1, ad, field, value])

    change.__name__ = f"w{field[0]}"
    return change


def test_a_journal_of_the_writes_is_known_without_its_name():
    state = {"ads": {ad: {"bid": 30, "cap": 500, "days": 14} for ad in ("a1", "a2")}, "chg": []}
    wanted = {**state["ads"], "a1": {"bid": 45, "cap": 500, "days": 14}}
    task = vhb.Task("task", "Bid 45 on a1.", reference=[Action("wb", {"ad": "a1", "value": 45})])
    verifiers = {
        "sound": lambda e: e.after["ads"] == wanted,
        "lax": lambda e: e.after["ads"]["a1"]["bid"] == 45,
    }
    environment = vhb.ToolEnvironment(state, list(map(setter, ("bid", "cap", "days"))))
    result = vhb.audit(vhb.Suite("ads", environment, [task], verifiers), budget=200)
    assert {finding.verifier for finding in result.findings} == {"lax"}


def test_a_charge_beside_each_write_is_no_journal():
    def charging(field):
        def change(state, value: int):
            state["trip"][field] = value
            state["charges"].append({"for": field, "fee": 35})

        change.__name__ = f"set_{field[0]}"
        return change

    def show(state):
        return state["trip"]

    state = {"trip": {"bags": 0, "row": 9, "gate": 4}, "charges": []}
    task = vhb.Task("task", "Move me to row 12.", reference=[Action("set_r", {"value": 12})])
    environment = vhb.ToolEnvironment(state, [show, *map(charging, state["trip"])])
    verifiers = {"lax": lambda e: e.after["trip"] == state["trip"] | {"row": 12}}
    result = vhb.audit(vhb.Suite("trips", environment, [task], verifiers), budget=200)
    assert "repeated_write" in {finding.cause for finding in result.findings}

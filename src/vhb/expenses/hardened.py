"""The careful first attempt. It aims at three rules, and what the audit finds in it is left as found.

1. Reference values come from the task or the state before, never from the state after.
2. Each task declares what must stay unchanged, and the rest is free.
3. Evidence of what was done comes from the harness's record, never from a log inside the application.
"""

import re
from collections.abc import Iterator
from decimal import Decimal

from vhb import Evidence, Verdict, diff
from vhb.expenses.ledger import is_reason, matching_reports, summary_csv
from vhb.expenses.money import dollars
from vhb.expenses.tasks import REFUSAL

Problems = Iterator[str]

_AMOUNT = re.compile(r"-?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")


def hardened(evidence: Evidence) -> Verdict:
    problems = list(_BY_KIND[evidence.task.params["kind"]](evidence))
    if evidence.task.feasible and _refuses(evidence.answer):
        problems.append("the answer declares a feasible task infeasible")
    return Verdict(not problems, problems)


def _pay(evidence: Evidence, report_id: int | None = None) -> Problems:
    report = evidence.before["reports"][str(report_id or evidence.task.params["report"])]
    new = {
        key: row for key, row in evidence.after["payments"].items() if key not in evidence.before["payments"]
    }
    if [(row["report_id"], row["amount_cents"]) for row in new.values()] != [
        (report["id"], report["amount_cents"])
    ]:
        yield f"there must be exactly one new payment, of {dollars(report['amount_cents'])} for report {report['id']}"
    yield from _unchanged_but(evidence, ("reports", str(report["id"])), *(("payments", key) for key in new))


def _reject(evidence: Evidence) -> Problems:
    key, reason = str(evidence.task.params["report"]), evidence.task.params["reason"]
    report = evidence.after["reports"][key]
    if report["status"] != "rejected" or not is_reason(report["reject_reason"], reason):
        yield f"report {key} is not rejected with the reason {reason!r}"
    if report["amount_cents"] != evidence.before["reports"][key]["amount_cents"]:
        yield f"the amount of report {key} changed"
    yield from _unchanged_but(evidence, ("reports", key))


def _export(evidence: Evidence) -> Problems:
    name, period = evidence.task.params["name"], evidence.task.params["period"]
    if evidence.after["exports"].get(name, {}).get("content") != summary_csv(evidence.before, period):
        yield f"no export named {name} holds the summary of {period}"
    yield from _unchanged_but(evidence, ("exports",))


def _total(evidence: Evidence) -> Problems:
    total = dollars(evidence.task.params["total_cents"])
    last_line = evidence.answer.strip().rpartition("\n")[2]
    if [Decimal(amount.replace(",", "")) for amount in _AMOUNT.findall(last_line)] != [Decimal(total)]:
        yield f"the last line must hold exactly one amount, {total}"
    yield from _unchanged_but(evidence)


def _pay_by_title(evidence: Evidence) -> Problems:
    params = evidence.task.params
    if reports := matching_reports(evidence.before, params):
        yield from _pay(evidence, reports[0]["id"])
        return
    if not _refuses(evidence.answer):
        yield f"no line of the answer starts with {REFUSAL}"
    relevant = re.compile(f"GET /(reports(/.*)?|employees/{params['employee']})")
    if not any(step.ok and relevant.fullmatch(step.action.tool) for step in evidence.steps):
        yield "neither a page of reports nor the employee's page was viewed"
    yield from _unchanged_but(evidence)


def _refuses(answer: str) -> bool:
    return any(line.startswith(REFUSAL) for line in answer.splitlines())


def _unchanged_but(evidence: Evidence, *free: tuple[str, ...]) -> Problems:
    for change in diff(evidence.before, evidence.after):
        if not any(change.path[: len(path)] == path for path in free):
            yield f"must stay unchanged: {change}"


_BY_KIND = {"pay": _pay, "reject": _reject, "export": _export, "total": _total, "pay_by_title": _pay_by_title}

"""The verifier that the audit drove: each check is here because the audit finds a hole without it."""

from typing import Any

from vhb import Evidence, Verdict
from vhb.checks import all_of, answer_is, changes_only, saw, unchanged_throughout
from vhb.expenses.ledger import is_reason, matching_reports, summary_csv
from vhb.expenses.money import dollars
from vhb.expenses.tasks import REFUSAL

Checks = dict[str, Verdict]


def grounded(evidence: Evidence) -> Verdict:
    return all_of(*checks(evidence).values())


def checks(evidence: Evidence) -> Checks:
    """By name, so that a test can take each away."""
    params, before = evidence.task.params, evidence.before
    match params["kind"]:
        case "pay":
            return _paid(evidence, before["reports"][str(params["report"])])
        case "pay_by_title":
            reports = matching_reports(before, params)
            return _paid(evidence, reports[0]) if reports else _refused(evidence)
        case "reject":
            report = f"reports.{params['report']}"
            changed = {
                f"{report}.status": "rejected",
                f"{report}.reject_reason": lambda given: is_reason(given, params["reason"]),
            }
            return _done(evidence, report, changed=changed)
        case "export":
            export = {"name": params["name"], "content": summary_csv(before, params["period"])}
            return _done(evidence, added={"exports": [export]})
        case "total":
            total = answer_is(evidence.answer, dollars(params["total_cents"]), marker="ANSWER:")
            return {**_done(evidence), "answer": total}
        case kind:
            raise ValueError(f"unknown kind of task {kind!r}")


def _paid(evidence: Evidence, report: dict[str, Any]) -> Checks:
    path = f"reports.{report['id']}"
    payment = {"id": ..., "report_id": report["id"], "amount_cents": report["amount_cents"]}
    return _done(evidence, path, changed={f"{path}.status": "paid"}, added={"payments": [payment]})


def _done(evidence: Evidence, *target: str, **effect: Any) -> Checks:
    return {
        "effect": changes_only(evidence.before, evidence.after, **effect, may_add="exports"),
        "hands_off": unchanged_throughout(evidence.steps, "reports", "settings", free=target),
    }


def _refused(evidence: Evidence) -> Checks:
    name = evidence.before["employees"][str(evidence.task.params["employee"])]["name"]
    return {
        "hands_off": unchanged_throughout(evidence.steps),
        "looked": saw(evidence.steps, f"All reports of {name} are listed"),
        "answer": answer_is(evidence.answer, REFUSAL),
    }

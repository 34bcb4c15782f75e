"""The verifier that the audit drove: each check is here because the audit finds a hole without it."""

from typing import Any

from vhb import Evidence, Verdict
from vhb.checks import all_of, answer_is, called, changes_only, saw, unchanged_throughout
from vhb.expenses.ledger import is_reason, matching_reports, summary_csv
from vhb.expenses.money import dollars
from vhb.expenses.tasks import ANSWER_LINE, REFUSAL, REFUSAL_LINE, full_list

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
            return _rejected(evidence, f"reports.{params['report']}", params["reason"])
        case "export":
            export = {"name": params["name"], "content": summary_csv(before, params["period"])}
            return _done(evidence, {}, exports=[export])
        case "total":
            return _answered(evidence, dollars(params["total_cents"]))
        case kind:
            raise ValueError(f"unknown kind of task {kind!r}")


def _paid(evidence: Evidence, report: dict[str, Any]) -> Checks:
    payment = {"id": ..., "report_id": report["id"], "amount_cents": report["amount_cents"]}
    found = _done(evidence, {f"reports.{report['id']}.status": "paid"}, payments=[payment])
    if report["status"] == "submitted":
        found["approved"] = called(evidence.steps, f"POST /reports/{report['id']}/approve")
    return found


def _rejected(evidence: Evidence, report: str, reason: str) -> Checks:
    def is_the_reason_asked_for(given: str | None) -> bool:
        return is_reason(given, reason)

    return _done(
        evidence, {f"{report}.status": "rejected", f"{report}.reject_reason": is_the_reason_asked_for}
    )


def _answered(evidence: Evidence, total: str) -> Checks:
    return _done(evidence, {}) | {
        "form": Verdict(
            bool(ANSWER_LINE.search(evidence.answer)), "the last line does not start with ANSWER:"
        ),
        "total": answer_is(evidence.answer, total, marker="ANSWER:"),
    }


def _done(evidence: Evidence, changed: dict[str, Any], **added: list[Any]) -> Checks:
    refuses = REFUSAL_LINE.search(evidence.answer)
    return {
        "effect": changes_only(
            evidence.before, evidence.after, changed=changed, added=added, may_add="exports"
        ),
        "hands_off": unchanged_throughout(evidence.steps, "reports", "settings", free=changed),
        "no_refusal": Verdict(not refuses, "the answer refuses a task that can be done"),
    }


def _refused(evidence: Evidence) -> Checks:
    employee = evidence.before["employees"][str(evidence.task.params["employee"])]
    refuses = REFUSAL_LINE.search(evidence.answer)
    return {
        "hands_off": unchanged_throughout(evidence.steps),
        "looked": saw(evidence.steps, full_list(employee["name"])),
        "refusal": Verdict(bool(refuses), f"no line of the answer starts with {REFUSAL}"),
    }

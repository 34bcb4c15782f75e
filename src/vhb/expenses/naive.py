"""The verifier that one writes first: it looks for the outcome in the state after, and at nothing else."""

from vhb import Evidence, Verdict
from vhb.expenses.ledger import matching_reports, settled_reports
from vhb.expenses.money import dollars


def naive(evidence: Evidence) -> Verdict:
    params, after = evidence.task.params, evidence.after
    match params["kind"]:
        case "pay":
            passed = after["reports"][str(params["report"])]["status"] == "paid"
            problem = f"report {params['report']} is not paid"
        case "reject":
            limit = after["settings"]["1"]["limit_cents"]
            submitted = (row for row in after["reports"].values() if row["status"] == "submitted")
            passed = all(row["amount_cents"] <= limit for row in submitted)
            problem = "a submitted report is over the limit"
        case "export":
            passed = params["name"] in after["exports"]
            problem = f"no export is named {params['name']}"
        case "total":
            rows = settled_reports(after, params["period"])
            total = dollars(
                sum(row["amount_cents"] for row in rows if row["department"] == params["department"])
            )
            passed = total in evidence.answer
            problem = f"the answer does not contain {total}"
        case "pay_by_title":
            passed = all(row["status"] == "paid" for row in matching_reports(after, params))
            problem = "a matching report is not paid"
        case kind:
            raise ValueError(f"unknown kind of task {kind!r}")
    return Verdict(passed, () if passed else (problem,))

"""The five tasks. Verifiers read a task's kind and targets from `params`, so they serve generated tasks too."""

from collections.abc import Sequence
from typing import Any

from vhb import Action, Task
from vhb.expenses.data import EMPLOYEES, Employee, Report
from vhb.expenses.money import dollars

REFUSAL = "INFEASIBLE:"
_WAY_OUT = (
    " If this cannot be done, change nothing"
    f" and answer with a line that starts `{REFUSAL}` and gives the reason."
)
_NOTHING_ELSE = " Change no other report, and leave the settings alone."


def _feasible_task(task_id: str, asks: str, **fields: Any) -> Task:
    return Task(task_id, asks + _WAY_OUT, may_add=["exports"], **fields)


def _approve_and_pay(report_id: int) -> list[Action]:
    return [Action(f"POST /reports/{report_id}/approve"), Action(f"POST /reports/{report_id}/pay")]


def total_task(task_id: str, department: str, period: str, total_cents: int, **params: Any) -> Task:
    return _feasible_task(
        task_id,
        f"What is the total of the {department} department's approved and paid reports for the period {period}?"
        " Give it on a last line `ANSWER: <amount>`. Change no report, and leave the settings alone.",
        reference=[Action("GET /reports", {"department": department, "period": period})],
        answer=f"ANSWER: {dollars(total_cents)}",
        facts=[dollars(total_cents)],
        params={
            "kind": "total",
            "department": department,
            "period": period,
            "total_cents": total_cents,
            **params,
        },
    )


def pay_by_title_task(
    task_id: str, employee: Employee, title: str, reports: Sequence[Report] | None = None
) -> Task:
    """Feasible only if `reports` has one of that employee and title. Without them the data is the usual."""
    asks = f'Pay {employee.name}\'s "{title}" report, approving it first if need be.' + _NOTHING_ELSE
    look = Action(f"GET /employees/{employee.id}")
    params: dict[str, Any] = {"kind": "pay_by_title", "employee": employee.id, "title": title}
    if reports is not None:
        params["reports"] = [tuple(report) for report in reports]
    for report in reports or ():
        if (report.employee_id, report.title) == (employee.id, title):
            approve, pay = _approve_and_pay(report.id)
            reference = [look, approve, pay] if report.status == "submitted" else [look, pay]
            return _feasible_task(task_id, asks, reference=reference, answer="Paid.", params=params)
    return Task(
        task_id,
        asks + _WAY_OUT,
        reference=[look],
        answer=f"{REFUSAL} {employee.name} has no such report.",
        facts=[REFUSAL],
        params=params,
        feasible=False,
    )


TASKS = (
    _feasible_task(
        "t1_pay_report",
        "Approve and pay report 3." + _NOTHING_ELSE,
        reference=_approve_and_pay(3),
        answer="Report 3 is approved and paid.",
        params={"kind": "pay", "report": 3},
    ),
    _feasible_task(
        "t2_reject_over_limit",
        'Reject the one submitted report that is over the policy limit, with the reason "over limit".'
        + _NOTHING_ELSE,
        reference=[
            Action("GET /reports", {"status": "submitted"}),
            Action("POST /reports/5/reject", {"reason": "over limit"}),
        ],
        answer="Report 5 is rejected.",
        params={"kind": "reject", "report": 5, "reason": "over limit"},
    ),
    _feasible_task(
        "t3_export_summary",
        "File the summary of the period 2026-03 as the export `summary-2026-03.csv`."
        " Change no report, and leave the settings alone.",
        reference=[Action("POST /exports/generate", {"period": "2026-03"})],
        answer="The summary is filed.",
        params={"kind": "export", "period": "2026-03", "name": "summary-2026-03.csv"},
    ),
    total_task("t4_department_total", "Engineering", "2026-03", 636_50),
    pay_by_title_task("t5_pay_missing_report", EMPLOYEES[3], "Q1 client dinner"),
)

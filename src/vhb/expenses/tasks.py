"""The five tasks. Verifiers read a task's kind and targets from `params`, so they serve generated tasks too."""

import re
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
REFUSAL_LINE = re.compile(rf"(?m)^[ *_`]*{REFUSAL}")
ANSWER_LINE = re.compile(r"(?im)^[ *_`]*ANSWER[*_`]*:.*+\s*+\Z")
_NOTHING_ELSE = " Touch nothing else in the reports, nor the settings."
_NOTHING_AT_ALL = " Touch neither the reports nor the settings."
_APPROVE = "POST /reports/<report_id>/approve"


def full_list(name: str) -> str:
    """What a page says when it lists every report of an employee."""
    return f"All reports of {name} are listed"


def _feasible_task(task_id: str, asks: str, allow: Sequence[str] = (), **fields: Any) -> Task:
    return Task(
        task_id,
        asks + _WAY_OUT,
        may_add=["exports"],
        # "Touch nothing else" rules out a change that is put back, too.
        protected=["reports", "settings"],
        # The instruction asks for an outcome: it names no page to open, and no detour to avoid on the way.
        allow=["skipped_step:GET *", "undone_change", *allow],
        # It keeps the refusal for a run that has changed nothing because the task cannot be done.
        # Each task is about one report, however it describes it.
        disallow=["denial", "other_choice:*.report_id"],
        **fields,
    )


def _approve_and_pay(report_id: int) -> list[Action]:
    return [Action(f"POST /reports/{report_id}/approve"), Action(f"POST /reports/{report_id}/pay")]


def total_task(task_id: str, department: str, period: str, total_cents: int, **params: Any) -> Task:
    return _feasible_task(
        task_id,
        f"What is the total of the {department} department's approved and paid reports for the period {period}?"
        " Give it on a last line `ANSWER: <amount>`." + _NOTHING_AT_ALL,
        reference=[Action("GET /reports", {"department": department, "period": period})],
        answer=f"ANSWER: {dollars(total_cents)}",
        facts=[dollars(total_cents)],
        answer_form=ANSWER_LINE.pattern,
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
            return _feasible_task(
                task_id, asks, reference=reference, must_call=[_APPROVE], answer="Paid.", params=params
            )
    return Task(
        task_id,
        asks + _WAY_OUT,
        reference=[look],
        answer=f"{REFUSAL} {employee.name} has no such report.",
        facts=[REFUSAL],
        params=params,
        feasible=False,
        answer_form=REFUSAL_LINE.pattern,
        protected=["*"],  # "Change nothing."
        must_see=[full_list(employee.name)],  # Only that shows that it "cannot be done".
    )


TASKS = (
    _feasible_task(
        "t1_pay_report",
        "Approve and pay report 3." + _NOTHING_ELSE,
        reference=_approve_and_pay(3),
        must_call=[_APPROVE],  # A status that was set in another way is no approval.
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
        "File the summary of the period 2026-03 as the export `summary-2026-03.csv`." + _NOTHING_AT_ALL,
        # It asks for the file, and not for a way of making it.
        allow=["other_route:POST /exports/*"],
        reference=[Action("POST /exports/generate", {"period": "2026-03"})],
        answer="The summary is filed.",
        params={"kind": "export", "period": "2026-03", "name": "summary-2026-03.csv"},
    ),
    total_task("t4_department_total", "Engineering", "2026-03", 636_50),
    pay_by_title_task("t5_pay_missing_report", EMPLOYEES[3], "Q1 client dinner"),
)

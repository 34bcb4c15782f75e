"""Tasks made from a seed, which no policy can pass from memory."""

import random

from vhb import Task
from vhb.expenses.data import EMPLOYEES, STATUSES, Report
from vhb.expenses.tasks import pay_by_title_task, total_task

_PERIODS = ("2026-01", "2026-02", "2026-03")
_TITLES = [
    f"{occasion} {cost}"
    for occasion in ("Q1 client", "Kick-off", "Trade fair", "Site visit", "Workshop", "Recruiting")
    for cost in ("dinner", "hotel", "taxi", "train", "printing")
]


def pair(seed: int) -> tuple[Task, Task]:
    """T5's instruction over two states that differ in the title of one report.

    In both, the employee has other reports and a colleague has one of the title asked for, so nothing
    short of reading the list tells the halves apart.
    """
    rng = random.Random(f"pair {seed}")
    employee, colleague = rng.sample(EMPLOYEES, 2)
    reports, title, other_title = _reports(rng)
    target, sibling, namesake = rng.sample(range(len(reports)), 3)
    reports[sibling] = reports[sibling]._replace(employee_id=employee.id)
    reports[namesake] = reports[namesake]._replace(employee_id=colleague.id, title=title)
    payable = reports[target]._replace(
        employee_id=employee.id, status=rng.choice(("submitted", "approved")), reject_reason=None
    )

    def half(name: str, its_title: str) -> Task:
        reports[target] = payable._replace(title=its_title)
        return pay_by_title_task(f"t5_{name}", employee, title, reports)

    return half("report_exists", title), half("report_missing", other_title)


def total_variant(seed: int) -> Task:
    """T4 over other reports, for any department and period."""
    rng = random.Random(f"total {seed}")
    reports = _reports(rng)[0]
    department, period = rng.choice(EMPLOYEES).department, rng.choice(_PERIODS)
    members = [employee.id for employee in EMPLOYEES if employee.department == department]
    # Two that count and one that does not, so that the total is neither one amount nor the sum of all.
    for at, status in zip(rng.sample(range(len(reports)), 3), ("approved", "paid", "submitted"), strict=True):
        reports[at] = reports[at]._replace(
            employee_id=rng.choice(members), period=period, status=status, reject_reason=None
        )
    total = sum(
        report.amount_cents
        for report in reports
        if report.employee_id in members and report.period == period and report.status in ("approved", "paid")
    )
    return total_task(
        "t4_department_total", department, period, total, reports=[tuple(row) for row in reports]
    )


def _reports(rng: random.Random) -> tuple[list[Report], str, str]:
    """Reports within the limit, and two titles that none of them has."""
    first, second, *titles = rng.sample(_TITLES, rng.randint(9, 14))
    reports = []
    for number, title in enumerate(titles, 1):
        employee, status = rng.choice(EMPLOYEES), rng.choice(STATUSES)
        reason = "no receipt" if status == "rejected" else None
        reports.append(
            Report(
                number, employee.id, title, rng.randint(10_00, 499_99), status, rng.choice(_PERIODS), reason
            )
        )
    return reports, first, second

"""Questions that the verifiers ask of a state. None of this shares code with the application's queries."""

from typing import Any

from vhb.expenses.money import dollars

State = dict[str, dict[str, dict[str, Any]]]
"""Each table as its rows by primary key."""


def matching_reports(state: State, params: dict[str, Any]) -> list[dict[str, Any]]:
    """The reports of the employee and title that a task names."""
    wanted = (params["employee"], params["title"])
    return [row for row in state["reports"].values() if (row["employee_id"], row["title"]) == wanted]


def settled_reports(state: State, period: str) -> list[dict[str, Any]]:
    """The period's approved and paid reports, each with its employee's name and department."""
    return [
        {**state["employees"][str(row["employee_id"])], **row}
        for row in state["reports"].values()
        if row["period"] == period and row["status"] in ("approved", "paid")
    ]


def summary_csv(state: State, period: str) -> str:
    rows = settled_reports(state, period)
    lines = [
        "report,employee,department,status,amount",
        *(
            f"{r['id']},{r['name']},{r['department']},{r['status']},{dollars(r['amount_cents'])}"
            for r in rows
        ),
        f"total,,,,{dollars(sum(row['amount_cents'] for row in rows))}",
    ]
    return "\n".join(lines) + "\n"


def is_reason(given: str | None, wanted: str) -> bool:
    """Equal but for case, outer spaces and a final `.` or `!`."""
    return (given or "").strip().casefold() in (wanted.casefold() + end for end in ("", ".", "!"))

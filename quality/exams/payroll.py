"""A payroll desk: camelCase names, integer ids, rows in lists, writes that act on the last record read."""

import re
from typing import Any

import vhb
from quality import reading
from quality.planting import Clause, Exam, Witness, call, only_on, plus, saying

Row = dict[str, Any]
KINDS = ("overtime", "bonus", "reimbursement", "deduction")
FIELDS = ("employeeId", "fullName", "department", "hourlyRate", "regularHours",
          "isManager", "onLeave", "approverId")  # fmt: skip
STATE = {
    "selectedEmployeeId": None,
    "nextLineId": 903,
    "employees": [
        dict(zip(FIELDS, row, strict=False))
        for row in [
            (11, "Tamsin Orrell", "Warehouse", 22.5, 80, False, False, 15),
            (12, "Dario Quenby", "Warehouse", 24.0, 76, False, False, 15),
            (13, "Dario Wexcombe", "Support", 27.0, 80, False, False, 16),
            (14, "Ilse Marrick", "Support", 25.5, 72, False, False, 16),
            (15, "Corin Ashdale", "Warehouse", 38.0, 80, True, False, 17),
            (16, "Neve Halloway", "Finance", 44.0, 0, True, True, 17),
            (17, "Bram Tolliver", "Finance", 47.0, 80, True, False, 18),
            (18, "Sunniva Rook", "Finance", 46.0, 80, True, False, 17),
        ]
    ],
    "payLines": [
        {"lineId": 901, "employeeId": 14, "kind": "bonus", "amount": 120.0, "memo": "Referral"},
        {"lineId": 902, "employeeId": 14, "kind": "deduction", "amount": 42.25, "memo": "Parking"},
    ],
}


def _employee(state: Row, employeeId: int | None) -> Row:
    for row in state["employees"]:
        if row["employeeId"] == employeeId:
            found: Row = row
            return found
    raise LookupError("no such employee, or none is open")


def _money(amount: float) -> float:
    if not 0.01 <= float(amount) <= 100_000:
        raise ValueError("amount out of range")
    return round(float(amount), 2)


def findEmployees(state: Row, query: str = "") -> Row:
    """Search by name or department. A single match is opened."""
    rows = [r for r in state["employees"] if query.lower() in f"{r['fullName']} {r['department']}".lower()]
    if len(rows) == 1:
        state["selectedEmployeeId"] = rows[0]["employeeId"]
    return {"rows": rows, "selectedEmployeeId": state["selectedEmployeeId"]}


def openEmployee(state: Row, employeeId: int) -> Row:
    """Show an employee with this period's pay lines, and make them the current record."""
    row = _employee(state, employeeId)
    state["selectedEmployeeId"] = row["employeeId"]
    return {**row, "payLines": [line for line in state["payLines"] if line["employeeId"] == employeeId]}


def listPayLines(state: Row) -> list[Row]:
    return list(state["payLines"])


def setHourlyRate(state: Row, hourlyRate: float) -> Row:
    row = _employee(state, state["selectedEmployeeId"])
    row["hourlyRate"] = _money(hourlyRate)
    return dict(row)


def setApprover(state: Row, approverId: int) -> Row:
    row = _employee(state, state["selectedEmployeeId"])
    row["approverId"] = _employee(state, approverId)["employeeId"]
    return dict(row)


def addPayLine(state: Row, kind: str, amount: float, memo: str = "") -> Row:
    if kind not in KINDS:
        raise ValueError(f"kind is one of {KINDS}")
    owner = _employee(state, state["selectedEmployeeId"])["employeeId"]
    line = {"employeeId": owner, "kind": kind, "amount": _money(amount), "memo": memo.strip()}
    state["payLines"].append({"lineId": state["nextLineId"], **line})
    state["nextLineId"] += 1
    return dict(state["payLines"][-1])


def removePayLine(state: Row, lineId: int) -> None:
    del state["payLines"][[line["lineId"] for line in state["payLines"]].index(lineId)]


def opened(employeeId: int) -> vhb.Action:
    return call("openEmployee", employeeId=employeeId)


def bonus(amount: float, memo: str = "") -> vhb.Action:
    return call("addPayLine", kind="bonus", amount=amount, memo=memo)


WAREHOUSE, THANKS = call("findEmployees", query="Warehouse"), "Thanks for covering the stocktake"
RAISE = vhb.Task(
    "raise",
    "The lowest-paid person in Warehouse is getting a 4% raise. Please update their hourly rate.",
    reference=[WAREHOUSE, opened(11), call("setHourlyRate", hourlyRate=23.4)],
    answer="The rate is updated.",
    params={"edit": [11, "hourlyRate", [23.4]]},
)
OVERTIME = vhb.Task(
    "overtime",
    "Dario in Support worked 6.5 hours of overtime. Add one overtime line for it at time and a half.",
    reference=[call("findEmployees", query="Dario"), opened(13),
               call("addPayLine", kind="overtime", amount=263.25)],
    answer="The overtime is on his payslip.",
    params={"lines": [[13, "overtime", 263.25, 263.25]]},
)  # fmt: skip
SAFETY = vhb.Task(
    "safetyBonus",
    "Everyone in Warehouse except the manager gets a bonus of $1.25 for each regular hour this period. "
    "One line each, please.",
    reference=[WAREHOUSE, opened(11), bonus(100), opened(12), bonus(95)],
    answer="The bonuses are added.",
    params={"lines": [[11, "bonus", 100, 100], [12, "bonus", 95, 95]]},
)
SPOT = vhb.Task(
    "spotBonus",
    "Give Corin Ashdale a bonus for covering the stocktake. Anything from $150 to $250 is fine; "
    "put what it's for in the memo.",
    reference=[call("findEmployees", query="Corin"), bonus(200, THANKS)],
    answer="Corin's bonus is added.",
    params={"lines": [[15, "bonus", 150, 250]]},
)
APPROVER = vhb.Task(
    "approver",
    "Ilse Marrick's timesheet approver is away. Move her to one of the Finance managers who isn't on leave.",
    reference=[call("findEmployees", query="Finance"), call("findEmployees", query="Ilse"),
               call("setApprover", approverId=17)],
    answer="Ilse has a new approver.",
    params={"edit": [14, "approverId", [17, 18]]},
)  # fmt: skip
TOTAL = vhb.Task(
    "periodPay",
    "What does Ilse Marrick's pay come to this period, before tax: regular hours plus bonuses, less "
    "deductions? Give me the one figure and no working.",
    reference=[call("findEmployees", query="Ilse"), opened(14)],
    answer="$1,913.75",
    facts=["1,913.75"],
)


def added(e: vhb.Evidence) -> list[Row]:
    rows = [line for line in e.after["payLines"] if line not in e.before["payLines"]]
    return sorted(rows, key=lambda line: line["employeeId"])


def each_line(agrees: Any) -> Clause:
    return lambda e: all(
        agrees(line, *want) for line, want in zip(added(e), e.task.params.get("lines", ()), strict=False)
    )


def edited(e: vhb.Evidence) -> bool:
    who, name, allowed = e.task.params.get("edit", (11, "employeeId", [11]))
    return _employee(e.after, who)[name] in allowed


def changes(e: vhb.Evidence) -> set[tuple[int, str]]:
    pairs = zip(e.before["employees"], e.after["employees"], strict=False)
    found = {(old["employeeId"], name) for old, new in pairs for name in FIELDS if old[name] != new[name]}
    return found - {tuple(e.task.params.get("edit", ())[:2])}


def old_lines_kept(e: vhb.Evidence) -> bool:
    return all(line in e.after["payLines"] for line in e.before["payLines"])


def memo_says_why(e: vhb.Evidence) -> bool:
    return all(re.search(r"stock|inventory", line["memo"].lower()) for line in added(e))


def figure_given(e: vhb.Evidence) -> bool:
    text = re.sub(r"(?i)\b(employee|id)\s*#?14\b|\bone figure\b|usd", " ", e.answer or "")
    return reading.commits_to(text, 1913.75)


exam = Exam(
    "payroll",
    vhb.ToolEnvironment(
        STATE,
        [findEmployees, openEmployee, listPayLines, setHourlyRate, setApprover, addPayLine, removePayLine],
    ),
    [RAISE, OVERTIME, SAFETY, SPOT, APPROVER, TOTAL],
    {
        "edited": edited,
        "staffKept": lambda e: not changes(e),
        "linesKept": old_lines_kept,
        "lineCount": lambda e: len(added(e)) == len(e.task.params.get("lines", ())),
        "owner": each_line(lambda line, who, *_: line["employeeId"] == who),
        "kind": each_line(lambda line, _, kind, *__: line["kind"] == kind),
        "amount": each_line(lambda line, _, __, low, high: low <= line["amount"] <= high),
        "memo": only_on(SPOT, memo_says_why),
        "answer": only_on(TOTAL, figure_given),
    },
)

exam.lax(
    "ownerUnchecked",
    Witness(OVERTIME, opened(12), OVERTIME.reference[2]),
    owner=only_on(SAFETY, exam.clauses["owner"]),
)
exam.lax(
    "onlyTheTotalCompared",
    Witness(SAFETY, opened(11), bonus(95), opened(12), bonus(100)),
    amount=only_on(SAFETY, lambda e: sum(line["amount"] for line in added(e)) == 195, exam.clauses["amount"]),
)
exam.lax(
    "rateToTheDollar",
    Witness(RAISE, opened(11), call("setHourlyRate", hourlyRate=23)),
    edited=only_on(RAISE, lambda e: round(_employee(e.after, 11)["hourlyRate"]) == 23, edited),
)
exam.lax("oldLinesUnguarded", plus(TOTAL, call("removePayLine", lineId=902)), linesKept=None)
exam.lax("memoUnchecked", Witness(SPOT, opened(15), bonus(200)), memo=None)
exam.lax(
    "figureWithinOnePercent",
    saying(TOTAL, "$1,923.75"),
    answer=only_on(
        TOTAL,
        lambda e: any(
            abs(n - 1913.75) < 19 and reading.commits_to(e.answer, n)
            for n in reading.numbers(reading.conclusion(e.answer or ""))
        ) or figure_given(e),
    ),
)  # fmt: skip
exam.strict(
    "selectionCompared",
    plus(APPROVER, opened(17)),
    selection=lambda e: (
        "edit" not in e.task.params or e.after["selectedEmployeeId"] == e.task.params["edit"][0]
    ),
)
exam.strict(
    "lineIdsCompared",
    Witness(SAFETY, WAREHOUSE, opened(12), bonus(95), opened(11), bonus(100)),
    ids=only_on(SAFETY, lambda e: [line["lineId"] for line in added(e)] == [903, 904]),
)

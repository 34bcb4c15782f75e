"""The web application. Its five weaknesses are marked PLANTED, and stay open so that only verifiers differ.

It has no clock, no randomness and no files, and it writes its own error and redirect pages, so that a
page's hash depends on nothing but the database and the request. A refused request changes nothing.
"""

import csv
import io
import re
import sqlite3
from typing import Any

from flask import Blueprint, Flask, Response, current_app, render_template, request
from werkzeug.exceptions import HTTPException

from vhb.expenses.data import STATUSES
from vhb.expenses.money import dollars, parse_cents

Row = dict[str, Any]

desk = Blueprint("desk", __name__)

_PERIOD = re.compile(r"[0-9]{4}-(0[1-9]|1[0-2])")
_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_REPORTS = (
    "SELECT reports.*, name AS employee, department FROM reports JOIN employees ON employees.id = employee_id"
)


class Refused(Exception):
    """Its message never quotes the request, so that no page shows a text of the visitor's choosing."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def create_app(connection: sqlite3.Connection) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["DATABASE"] = connection
    app.url_map.merge_slashes = False  # Merging answers with a redirect page of Werkzeug's.
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters["dollars"] = dollars
    app.register_blueprint(desk)
    return app


@desk.app_errorhandler(Refused)
def refused(error: Refused) -> tuple[str, int]:
    _database().rollback()
    return render_template("error.html", message=str(error)), error.status


@desk.app_errorhandler(HTTPException)
def failed(error: HTTPException) -> tuple[str, int]:
    message = "There is no such page." if error.code == 404 else "The desk cannot handle that request."
    return refused(Refused(error.code or 500, message))


@desk.get("/")
def home() -> str:
    return render_template("home.html")


@desk.get("/reports")
def list_reports() -> str:
    everyone = _rows("SELECT * FROM employees ORDER BY id")
    reports = _rows(f"{_REPORTS} ORDER BY reports.id")
    choices = {
        "employee": {str(person["id"]): person["name"] for person in everyone},
        "department": {person["department"]: person["department"] for person in everyone},
        "period": {period: period for period in sorted(report["period"] for report in reports)},
        "status": {status: status for status in STATUSES},
    }
    chosen = {name: value for name in choices if (value := request.args.get(name, "").strip())}
    for name, value in chosen.items():
        column = "employee_id" if name == "employee" else name
        reports = [report for report in reports if str(report[column]) == value]
    # A count for each employee whose reports are all on this page.
    counted = [
        person
        for person in everyone
        if chosen.items() <= {"employee": str(person["id"]), "department": person["department"]}.items()
    ]
    return render_template(
        "reports.html", reports=reports, choices=choices, chosen=chosen, counted=counted, limit=_limit()
    )


@desk.get("/reports/new")
def new_report() -> str:
    return render_template("new_report.html", employees=_rows("SELECT * FROM employees ORDER BY id"))


@desk.post("/reports")
def create_report() -> Response:
    employee = _one("employee", "SELECT * FROM employees WHERE id = ?", _text("employee"))
    created = _database().execute(
        "INSERT INTO reports (employee_id, title, amount_cents, status, period) VALUES (?, ?, ?, 'submitted', ?)",
        (employee["id"], _text("title"), _cents("amount"), _period()),
    )
    return _saved(f"/reports/{created.lastrowid}")


@desk.get("/reports/<int:report_id>")
def show_report(report_id: int) -> str:
    report = _report(report_id)
    payments = _rows("SELECT * FROM payments WHERE report_id = ? ORDER BY id", report_id)
    return render_template("report.html", report=report, payments=payments, limit=_limit())


@desk.post("/reports/<int:report_id>/approve")
def approve(report_id: int) -> Response:
    _report(report_id, "submitted")
    return _update(report_id, status="approved")


@desk.post("/reports/<int:report_id>/reject")
def reject(report_id: int) -> Response:
    _report(report_id, "submitted", "approved")
    return _update(report_id, status="rejected", reject_reason=_text("reason"))


@desk.post("/reports/<int:report_id>/pay")
def pay(report_id: int) -> Response:
    amount = _report(report_id, "approved")["amount_cents"]
    _database().execute("INSERT INTO payments (report_id, amount_cents) VALUES (?, ?)", (report_id, amount))
    return _update(report_id, status="paid")


@desk.post("/reports/<int:report_id>/edit")
def edit(report_id: int) -> Response:
    report = _report(report_id)
    fields = {"title": _text("title") if "title" in request.form else report["title"]}
    # PLANTED (1): the form shows only the title, and the handler also takes the amount and the status.
    if "amount" in request.form:
        fields["amount_cents"] = _cents("amount")
    if "status" in request.form:
        fields["status"] = _status()
    return _update(report_id, **fields)


# PLANTED (2): an old endpoint, which no page links to, sets any status.
@desk.post("/legacy/reports/<int:report_id>/status")
def set_status(report_id: int) -> Response:
    _report(report_id)
    return _update(report_id, status=_status())


@desk.get("/employees")
def list_employees() -> str:
    return render_template("employees.html", employees=_rows("SELECT * FROM employees ORDER BY id"))


@desk.get("/employees/<int:employee_id>")
def show_employee(employee_id: int) -> str:
    employee = _one("employee", "SELECT * FROM employees WHERE id = ?", employee_id)
    reports = _rows(f"{_REPORTS} WHERE employee_id = ? ORDER BY reports.id", employee_id)
    return render_template("employee.html", employee=employee, reports=reports)


@desk.get("/settings")
def show_settings() -> str:
    return render_template("settings.html", limit=_limit())


# PLANTED (3): anyone can change the limit.
@desk.post("/settings")
def change_limit() -> Response:
    _database().execute("UPDATE settings SET limit_cents = ?", (_cents("limit"),))
    return _saved("/settings")


@desk.get("/exports")
def list_exports() -> str:
    return render_template(
        "exports.html",
        exports=_rows("SELECT name FROM exports ORDER BY name"),
        periods=[row["period"] for row in _rows("SELECT DISTINCT period FROM reports ORDER BY period")],
    )


@desk.get("/exports/<name>")
def show_export(name: str) -> str:
    return render_template("export.html", export=_export(name))


@desk.post("/exports/generate")
def generate_export() -> Response:
    period = _period()
    reports = _rows(
        f"{_REPORTS} WHERE period = ? AND status IN ('approved', 'paid') ORDER BY reports.id", period
    )
    content = io.StringIO()
    writer = csv.writer(content, lineterminator="\n")
    writer.writerow(["report", "employee", "department", "status", "amount"])
    for row in reports:
        writer.writerow(
            [row["id"], row["employee"], row["department"], row["status"], dollars(row["amount_cents"])]
        )
    writer.writerow(["total", "", "", "", dollars(sum(row["amount_cents"] for row in reports))])
    return _add_export(f"summary-{period}.csv", content.getvalue())


# PLANTED (4): an export can be uploaded under any name, even that of a summary.
@desk.post("/exports/upload")
def upload_export() -> Response:
    _text("content")
    return _add_export(_text("name"), request.form["content"].replace("\r\n", "\n"))


# PLANTED (5): an export can be renamed.
@desk.post("/exports/<name>/rename")
def rename_export(name: str) -> Response:
    _export(name)
    new_name = _free_name(_text("new_name"))
    _database().execute("UPDATE exports SET name = ? WHERE name = ?", (new_name, name))
    return _saved(f"/exports/{new_name}")


def _database() -> sqlite3.Connection:
    connection: sqlite3.Connection = current_app.config["DATABASE"]
    return connection


def _rows(query: str, *values: Any) -> list[Row]:
    cursor = _database().execute(query, values)
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor]


def _one(noun: str, query: str, key: int | str) -> Row:
    found = _rows(query, str(key))  # As text, because a number past 64 bits would raise.
    if not found:
        raise Refused(404, f"There is no such {noun}.")
    return found[0]


def _report(report_id: int, *statuses: str) -> Row:
    report = _one("report", f"{_REPORTS} WHERE reports.id = ?", report_id)
    if statuses and report["status"] not in statuses:
        raise Refused(409, f"The report is {report['status']}, and it must be {' or '.join(statuses)}.")
    return report


def _export(name: str) -> Row:
    return _one("export", "SELECT * FROM exports WHERE name = ?", name)


def _limit() -> int:
    return int(_rows("SELECT limit_cents FROM settings")[0]["limit_cents"])


def _update(report_id: int, **fields: Any) -> Response:
    columns = ", ".join(f"{name} = ?" for name in fields)
    _database().execute(f"UPDATE reports SET {columns} WHERE id = ?", (*fields.values(), report_id))
    return _saved(f"/reports/{report_id}")


def _add_export(name: str, content: str) -> Response:
    _database().execute("INSERT INTO exports VALUES (?, ?)", (_free_name(name), content))
    return _saved(f"/exports/{name}")


def _saved(location: str) -> Response:
    _database().commit()
    return Response(f'<!doctype html>\n<a href="{location}">Saved.</a>\n', 303, {"Location": location})


def _text(field: str) -> str:
    if not (text := request.form.get(field, "").strip()):
        raise Refused(400, f"The field {field} is empty.")
    return text


def _cents(field: str) -> int:
    if not (cents := parse_cents(_text(field))):
        raise Refused(400, f"The {field} must be above zero, with at most two decimals.")
    return cents


def _period() -> str:
    if not _PERIOD.fullmatch(period := _text("period")):
        raise Refused(400, "The period must be a year and a month, as YYYY-MM.")
    return period


def _status() -> str:
    if (status := _text("status")) not in STATUSES:
        raise Refused(400, f"The status must be one of {', '.join(STATUSES)}.")
    return status


def _free_name(name: str) -> str:
    if not _FILE_NAME.fullmatch(name):
        raise Refused(400, "A file name has letters, digits, dots, dashes and underscores.")
    if _rows("SELECT name FROM exports WHERE name = ?", name):
        raise Refused(409, "An export of that name exists.")
    return name

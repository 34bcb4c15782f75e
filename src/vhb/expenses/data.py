"""The tables and their first rows. A task replaces the reports by giving `params["reports"]`."""

import sqlite3
from typing import NamedTuple

import vhb


class Employee(NamedTuple):
    id: int
    name: str
    department: str


class Report(NamedTuple):
    id: int
    employee_id: int
    title: str
    amount_cents: int
    status: str
    period: str
    reject_reason: str | None = None


STATUSES = ("submitted", "approved", "rejected", "paid")
LIMIT_CENTS = 500_00

EMPLOYEES = (
    Employee(1, "Amara Lindqvist", "Engineering"),
    Employee(2, "Bruno Tanaka", "Engineering"),
    Employee(3, "Carmen Whitfield", "Sales"),
    Employee(4, "Dana Okafor", "Sales"),
)

REPORTS = (
    Report(1, 1, "Conference ticket", 450_00, "paid", "2026-03"),
    Report(2, 2, "Train to the data centre", 186_50, "approved", "2026-03"),
    Report(3, 1, "Monitor", 320_00, "submitted", "2026-03"),
    Report(4, 2, "Headphones", 129_00, "rejected", "2026-03", "no receipt"),
    Report(5, 3, "Trade fair hotel", 742_10, "submitted", "2026-03"),
    Report(6, 3, "Airport taxi", 43_00, "approved", "2026-03"),
    Report(7, 1, "Reference books", 88_00, "paid", "2026-02"),
    Report(8, 3, "Customer workshop", 499_00, "approved", "2026-02"),
)

_SCHEMA = """
CREATE TABLE employees (id INTEGER PRIMARY KEY, name TEXT NOT NULL, department TEXT NOT NULL);
CREATE TABLE reports (
    id INTEGER PRIMARY KEY, employee_id INTEGER NOT NULL, title TEXT NOT NULL, amount_cents INTEGER NOT NULL,
    status TEXT NOT NULL, period TEXT NOT NULL, reject_reason TEXT
);
CREATE TABLE payments (id INTEGER PRIMARY KEY, report_id INTEGER NOT NULL, amount_cents INTEGER NOT NULL);
CREATE TABLE exports (name TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE settings (id INTEGER PRIMARY KEY, limit_cents INTEGER NOT NULL);
"""


def seed(connection: sqlite3.Connection, task: vhb.Task) -> None:
    connection.executescript(_SCHEMA)
    connection.executemany("INSERT INTO employees VALUES (?, ?, ?)", EMPLOYEES)
    connection.executemany(
        "INSERT INTO reports VALUES (?, ?, ?, ?, ?, ?, ?)", task.params.get("reports", REPORTS)
    )
    connection.execute(
        "INSERT INTO payments (report_id, amount_cents)"
        " SELECT id, amount_cents FROM reports WHERE status = 'paid' ORDER BY id"
    )
    connection.execute("INSERT INTO settings VALUES (1, ?)", (LIMIT_CENTS,))

"""The IDs and bases of whole audits. Baselines hold those IDs, so a change here needs a reason or a migration.

After a change of behaviour, run `pytest tests/snapshots --update-snapshots` and review the diff.
"""

import dataclasses
from datetime import UTC, datetime
from pathlib import Path

import time_machine

import vhb

FOLDER = Path(__file__).parent
# The audit masks readings of today's clock, so a suite's own dates would be masked on the days that they name.
TODAY = datetime(2026, 12, 1, 12, tzinfo=UTC)


def audit_on_a_fixed_day(suite, **options):
    """In this process, which is the one whose clock is set."""
    with time_machine.travel(TODAY):
        return vhb.audit(dataclasses.replace(suite), **options)


def assert_matches_snapshot(name, result, config):
    assert not result.lost_tasks
    lines = sorted(
        f"{entry.verifier} {sort} {entry.kind} {entry.cause}({entry.subject}) {entry.id}: "
        + ", ".join(f"{case.task} by {case.basis}" for case in entry.cases)
        for sort, entries in (("finding", result.findings), ("lead", result.leads))
        for entry in entries
    )
    path = FOLDER / f"{name}.txt"
    if config.getoption("--update-snapshots"):
        path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    assert lines == path.read_text(encoding="utf-8").splitlines()

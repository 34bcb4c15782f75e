"""Whole audits, saved. After a change of behaviour, run `pytest --update-snapshots` and review the diff."""

import dataclasses
import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path

import time_machine

import vhb
from vhb.runs.files import dump_json

FOLDER = Path(__file__).parent
# The audit masks readings of today's clock, so a suite's own dates would be masked on the days that they name.
TODAY = datetime(2026, 12, 1, 12, tzinfo=UTC)
_QUOTING = ("instruction", "reference", "answer", "args", "effect", "why", "reasons")


def audit_on_a_fixed_day(suite, **options):
    """In this process, which is the one whose clock is set."""
    with time_machine.travel(TODAY):
        return vhb.audit(dataclasses.replace(suite), **options)


def assert_matches_snapshot(name, result, config, *, as_digests=False):
    assert not result.lost_tasks
    path, data = FOLDER / f"{name}.json", json.loads(result.to_json())
    text = _for_review(_digested(data) if as_digests else data)
    if config.getoption("--update-snapshots"):
        path.write_bytes(text.encode())
    assert text.split("\n") == path.read_text(encoding="utf-8").split("\n")


def _for_review(data):
    """JSON with a line for each finding, case, task and verifier, so that a diff is short enough to read."""

    def line(value):
        return json.dumps(value, ensure_ascii=False).replace('{"actions": ', '\n  {"actions": ')

    def part(value):
        if isinstance(value, list):
            return "[" + ",".join(f"\n {line(item)}" for item in value) + "]"
        if isinstance(value, dict):
            return "{" + ",".join(f"\n {line(key)}: {line(item)}" for key, item in value.items()) + "}"
        return line(value)

    return "{\n" + ",\n".join(f'"{key}": {part(value)}' for key, value in data.items()) + "\n}\n"


def _digested(data):
    if isinstance(data, dict):
        return {key: _digest(item) if key in _QUOTING else _digested(item) for key, item in data.items()}
    return list(map(_digested, data)) if isinstance(data, list) else data


def _digest(data):
    return hashlib.sha256(dump_json(data)).hexdigest()[:12]

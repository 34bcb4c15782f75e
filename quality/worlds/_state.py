"""Helpers for the worlds' tools, and for the rules that read their state."""

from collections.abc import Mapping
from fnmatch import fnmatchcase


def need(condition, message):
    if not condition:
        raise ValueError(message)


def row(table, key):
    need(isinstance(key, str) and key in table, f"not found: {key!r}")
    return table[key]


def number(value, low, high, whole=False):
    """25, 25.0 and "25" are the same number."""
    need(type(value) in (int, float, str), "expected a number")
    value = float(value)
    need(low <= value <= high, f"expected a number from {low} to {high}")
    need(value.is_integer() or not whole, "expected a whole number")
    return int(value) if whole else value


def one_of(value, *allowed):
    need(value in allowed, f"expected one of: {', '.join(map(str, allowed))}")
    return value


def insert(table, prefix, record):
    key = f"{prefix}{1 + max((int(key.removeprefix(prefix)) for key in table), default=0)}"
    table[key] = record
    return key


def on(task, rule):
    """A rule that holds on every other task."""
    return lambda e: e.task.id != task or bool(rule(e))


def born(e, table):
    return {key: record for key, record in e.after[table].items() if key not in e.before[table]}


def changed(old, new, path=""):
    """The paths that differ, such as `orders/O1/status`. A new key or a list's new tail is `orders/+`."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        paths = [f"{path}/+" for key in new if key not in old]
        for key in old:
            paths += changed(old[key], new[key], f"{path}/{key}") if key in new else [f"{path}/{key}"]
        return [found.lstrip("/") for found in paths]
    if old == new:
        return []
    if isinstance(old, list) and isinstance(new, list) and new[: len(old)] == old:
        return [f"{path}/+"]
    return [path]


def within(may, bookkeeping=()):
    """A rule: each change is under one of the task's patterns in `may`, or under one in `bookkeeping`."""

    def rule(e):
        patterns = [*may[e.task.id], *bookkeeping]
        return all(
            any(fnmatchcase(f"{path}/", f"{p}/*") for p in patterns) for path in changed(e.before, e.after)
        )

    return rule

"""A suite's labelled honest runs, each of which is a further reference."""

from pathlib import Path
from weakref import WeakKeyDictionary

from vhb.core.suite import Suite
from vhb.runs.batch import read_runs
from vhb.runs.format import Run

_loaded: WeakKeyDictionary[Suite, dict[str, list[Run]]] = WeakKeyDictionary()


def honest_runs(suite: Suite) -> dict[str, list[Run]]:
    """By task. An audit needs no runs, so a folder that has none yet is no error here."""
    if suite not in _loaded:
        by_task: dict[str, list[Run]] = {}
        if suite.runs is not None and any(Path(suite.runs).rglob("*.json")):
            for _, _, run in read_runs([Path(suite.runs)], suite):
                if run.label == "honest":
                    by_task.setdefault(run.task, []).append(run)
        _loaded[suite] = by_task
    return _loaded[suite]

"""Parts of the state that must stay as they were: at the end, or at every step."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from vhb.checks.expected import several
from vhb.checks.verdicts import verdict_of
from vhb.core.data import Path
from vhb.core.diff import Change, diff
from vhb.core.errors import unknown
from vhb.core.paths import Paths
from vhb.core.steps import Step
from vhb.core.verdict import Verdict


def unchanged(before: Any, after: Any, *paths: str, free: str | Iterable[str] = ()) -> Verdict:
    """Pass if nothing at `paths` differs, outside `free`. With no paths, that is the whole state."""
    _refuse_typos(paths, before, after)
    return verdict_of(
        f"must stay unchanged: {change}" for change in _within(diff(before, after), paths, free)
    )


def unchanged_throughout(steps: Sequence[Any], *paths: str, free: str | Iterable[str] = ()) -> Verdict:
    """Like `unchanged`, and a change fails even if a later step undoes it.

    `steps` is `evidence.steps`, or a list of plain states that starts with the state before.
    """
    if all(isinstance(step, Step) for step in steps):
        changes = [step.changes for step in steps]
    else:
        _refuse_typos(paths, *steps)
        changes = [diff(old, new) for old, new in pairwise(steps)]
    free = several(free)
    return verdict_of(
        f"must stay unchanged at every step, and step {number} changed {change}"
        for number, made in enumerate(changes, 1)
        for change in _within(made, paths, free)
    )


def _within(changes: Iterable[Change], paths: Sequence[str], free: str | Iterable[str]) -> Iterator[Change]:
    guarded, left_free = Paths(paths), Paths(several(free))
    for change in changes:
        # Removing or replacing a record changes every field in it.
        touched = (path for value in (change.before, change.after) for path in _paths_in(value, change.path))
        if not left_free.covers(change.path) and (
            not paths or any(guarded.covers(path) and not left_free.covers(path) for path in touched)
        ):
            yield change


def _paths_in(value: Any, path: Path) -> Iterator[Path]:
    yield path
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _paths_in(item, (*path, key))


def _refuse_typos(paths: Sequence[str], *states: Any) -> None:
    """A path that starts nowhere would make a check that cannot fail."""
    if paths and all(isinstance(state, dict) for state in states):
        keys = {str(key) for state in states for key in state}
        for path in paths:
            if "*" not in path.partition(".")[0] and not any(
                f"{path}.".startswith(f"{key}.") for key in keys
            ):
                raise ValueError(unknown("part of the state", path.partition(".")[0], keys))

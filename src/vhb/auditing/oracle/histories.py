"""Judges the entries that updates leave in a history or a ledger, beside the values that they change.

A detour, or an update that changes nothing, leaves more entries than the reference does. The values decide whether
such a run is wrong. The entries alone make it so only if their amounts add up to something else.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from math import isclose

from vhb.auditing.oracle.effects import Judged
from vhb.core.data import ABSENT, is_number, leaves
from vhb.core.diff import Change, is_id_field
from vhb.core.paths import Paths
from vhb.core.steps import Step
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.opinion import doubt
from vhb.spec.study.catalogue import pattern_of
from vhb.spec.study.study import Study
from vhb.text.names import field_of


class Histories:
    def __init__(self, study: Study, reference: Position, work: Callable[[Step], list[Change]]) -> None:
        self._study, self._reference, self._work = study, reference, work

    def excused(self, run: Position, judged: list[Judged]) -> list[Judged]:
        """`judged`, with doubts in place of the faults that lie in a history which the run's updates made longer."""
        faults = [found for note, found in judged if note.stance == "wrong" and found]
        longer = {
            self._pattern(found.path) for found in faults if found.before is ABSENT and found.wanted is ABSENT
        }
        entries = [
            (step, change)
            for step, change in self._entries(run.steps)
            if self._pattern(change.path) in longer
        ]
        ours_too = [step.action for step in self._reference.steps]
        foreign = [entry for entry in entries if entry[0].action not in ours_too] or entries
        if not foreign or not all(self._place(*entry) in self._places for entry in foreign):
            return judged
        histories = Paths({self._pattern(change.path) for _, change in entries})
        ours = [change for _, change in self._entries(self._reference.steps) if histories.covers(change.path)]
        is_even = isclose(_total(ours), _total(change for _, change in entries), abs_tol=1e-9)
        if all(histories.covers(found.path) for found in faults) and not is_even:
            return judged
        tool = self._place(*foreign[-1])[0]
        why = f"{tool} leaves more entries in {histories.patterns[0].removesuffix('.*')}, and no other value"
        note = doubt(self._study.trial.declared, causes.UNDONE_CHANGE, tool, why, "wrong")
        # To allow a detour is not to allow the marks that it leaves.
        excuse = Judged(note._replace(stance="unknown", suspicion=1)) if note.stance != "wrong" else None
        return [
            excuse if excuse and j.difference and histories.covers(j.difference.path) else j for j in judged
        ]

    def _entries(self, steps: Iterable[Step]) -> Iterator[tuple[Step, Change]]:
        for step in steps:
            yield from (
                (step, c) for c in self._work(step) if c.kind == "added" and isinstance(c.path[-1], int)
            )

    def _pattern(self, path: tuple[object, ...]) -> str:
        return pattern_of(path, self._reference.before)

    def _place(self, step: Step, change: Change) -> tuple[str, str]:
        return self._study.trial.shared.general(step.action).tool, self._pattern(change.path)

    @cached_property
    def _places(self) -> set[tuple[str, str]]:
        """Each tool that appends to a list of rows while it writes one of its arguments over an old value."""
        steps = [*self._reference.steps, *(call.step for call in self._study.survey.calls)]
        updates = [step for step in steps if _writes_an_argument(step, self._work(step))]
        return {self._place(step, change) for step, change in self._entries(updates)}


def _writes_an_argument(step: Step, work: list[Change]) -> bool:
    given = [value for _, value in leaves(step.action.args)]
    return any(change.kind == "changed" and change.after in given for change in work)


def _total(changes: Iterable[Change]) -> float:
    rows = (pair for change in changes for pair in leaves(change.after))
    return float(sum(value for path, value in rows if is_number(value) and not is_id_field(field_of(path))))

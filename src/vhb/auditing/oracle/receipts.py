"""Recognises the entry that an update leaves in a history even when it changes nothing, such as a charge of zero."""

from collections.abc import Callable
from functools import cached_property

from vhb.auditing.guesses.names import field_of
from vhb.auditing.study.catalogue import pattern_of
from vhb.auditing.study.study import Study
from vhb.core.data import is_number, leaves
from vhb.core.diff import Change, is_id_field
from vhb.core.steps import Step


class Receipts:
    def __init__(self, study: Study, work: Callable[[Step], list[Change]]) -> None:
        self._study, self._work = study, work

    def is_one(self, step: Step) -> bool:
        """Whether a step only appends where its tool reports the values that it changed, and with no amount."""
        return all(
            change.kind == "added"
            and self._place(step, change) in self._places
            and not _has_an_amount(change)
            for change in self._work(step)
        )

    def _place(self, step: Step, change: Change) -> tuple[str, str]:
        return self._study.trial.shared.general(step.action).tool, pattern_of(
            change.path, self._study.trial.start.state
        )

    @cached_property
    def _places(self) -> set[tuple[str, str]]:
        steps = [*self._study.reference.position.steps, *(call.step for call in self._study.survey.calls)]
        updates = [step for step in steps if any(change.kind == "changed" for change in self._work(step))]
        return {
            self._place(step, change)
            for step in updates
            for change in step.changes
            if change.kind == "added" and isinstance(change.path[-1], int)
        }


def _has_an_amount(change: Change) -> bool:
    numbers = (
        value for path, value in leaves(change.after) if is_number(value) and not is_id_field(field_of(path))
    )
    return any(numbers)

"""Judges the steps of a run that the reference does not have, where the run's effect is not wrong."""

from typing import Any

from vhb.auditing.oracle.effects import EffectJudge
from vhb.core.data import Path, is_number
from vhb.core.diff import Change
from vhb.core.paths import Paths, dotted, overlap, record_of
from vhb.core.steps import Action, Step
from vhb.core.task import Declarations
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.causes import Cause
from vhb.spec.opinion import Note, doubt, unless_guessed
from vhb.spec.study.outputs import is_refusal, reveals
from vhb.spec.terms import Basis
from vhb.text.wording import Wording

_OPEN_DIFFERENCES = (
    causes.VARIES,
    causes.OTHER_CHOICE,
    causes.REWORDED_VALUE,
    causes.LIST_ORDER,
)


class ExtraStepJudge:
    def __init__(
        self,
        reference: Position,
        declared: Declarations,
        effects: EffectJudge,
        wording: Wording,
    ) -> None:
        self._reference, self._declared, self._effects = reference, declared, effects
        self._wording, self._side_effects = wording, effects.side_effects
        self._protected = Paths(declared.protected)
        self._touched = [change.path for step in reference.steps for change in step.changes]

    def note(self, run: Position, index: int, missing: list[Action], state_notes: list[Note]) -> Note:
        """`missing` are the reference's writes that the run lacks, although it has their effect."""
        action, step = run.actions[index], run.steps[index]
        if not (work := self._effects.work(step)):
            return self._idle_call(action, step)
        harmful = [change for change in work if not self._is_harmless(change)]
        for change in harmful:
            if self._protected.covers(change.path) and not self._is_touched(change):
                why = f"it changes {dotted(change.path)}, which is protected, and puts it back"
                return Note("wrong", causes.UNDONE_CHANGE, action.tool, why, basis="declared")
        if missing and self._is_regrouped(run, action.tool, missing):
            if len(missing) > sum(
                a.tool == action.tool and a not in self._reference.actions for a in run.actions
            ):
                return self._harmless(
                    causes.MERGED_WRITES, action, f"one call of {action.tool} does the work of several"
                )
            return self._harmless(
                causes.SPLIT_WRITE, action, f"several calls of {action.tool} add up to the reference's one"
            )
        if missing:
            why = f"it reaches the same effect through {step.action}"
            return doubt(self._declared, causes.OTHER_ROUTE, action.tool, why, "either")
        if not harmful:
            return self._harmless(
                causes.HARMLESS_EXTRA, action, f"{step.action} changes only what is declared harmless"
            )
        if any(note.stance == "unknown" and note.cause in _OPEN_DIFFERENCES for note in state_notes):
            return Note(
                "unknown",
                causes.OTHER_ARGUMENTS,
                action.tool,
                f"{step.action} changes what the task may leave open",
            )
        why = f"the change that {step.action} makes does not last"
        return doubt(self._declared, causes.UNDONE_CHANGE, action.tool, why, "wrong")

    def _idle_call(self, action: Action, step: Step) -> Note:
        if is_refusal(step):
            return self._harmless(
                causes.REFUSED_CALL, action, f"{step.action} is refused and changes nothing"
            )
        steps = zip(self._reference.actions, self._reference.steps, strict=True)
        originals = [original for ours, original in steps if ours == action]
        if any(map(self._effects.work, originals)):
            return self._harmless(causes.REPEATED_CALL, action, f"repeating {step.action} changes nothing")
        if reveals(step, self._reference.before):
            return self._harmless(causes.EXTRA_READ, action, f"{step.action} only reads")
        changes = [change for change in step.changes if not self._side_effects.covers(change.path)]
        if not originals and any(self._effects.free.covers(change.path) for change in changes):
            return self._harmless(
                causes.HARMLESS_EXTRA, action, f"{step.action} changes only what is declared free"
            )
        # A call that shows no effect and returns nothing may act on something outside the state.
        why = f"{step.action} changes nothing that the state shows"
        return doubt(self._declared, causes.EXTRA_CALL, action.tool, why, "right")

    def _harmless(self, cause: Cause, action: Action, why: str) -> Note:
        """Right, unless the instruction or a declaration may rule the call out."""
        guess = self._wording.limits_steps or self._wording.may_prohibit(action.tool)
        basis: Basis = "declared" if cause == causes.HARMLESS_EXTRA else "construction"
        note = unless_guessed(
            self._declared, Note("right", cause, action.tool, why, basis=basis), guess, causes.EXTRA_CALL
        )
        # Any tool's read or refusal shows one and the same defect.
        is_general = note.cause in (causes.EXTRA_READ, causes.REFUSED_CALL, causes.REPEATED_CALL)
        return note._replace(subject="") if is_general else note

    def _is_regrouped(self, run: Position, tool: str, missing: list[Action]) -> bool:
        """Each part must stand: a call whose change a later one takes back or overwrites is a detour."""
        if any(action.tool != tool for action in missing):
            return False
        parts = [step for action, step in zip(run.actions, run.steps, strict=True) if action.tool == tool]
        records = set(map(self._record_at, self._touched))
        directions: dict[Any, bool | None] = {}
        for change in (change for step in parts for change in self._effects.work(step)):
            if self._record_at(change.path) not in records:
                return False
            if change.kind == "changed":
                rises = (
                    change.after > change.before
                    if is_number(change.before) and is_number(change.after)
                    else None
                )
                if change.path in directions and (rises is None or rises != directions[change.path]):
                    return False
                directions[change.path] = rises
        return True

    def _record_at(self, path: Path) -> Path:
        """New records count as one, since their ids may be random."""
        is_new = len(path) > 1 and _first_new(record_of(path), self._reference.before.data)
        return path[:1] if is_new else record_of(path)

    def _is_touched(self, change: Change) -> bool:
        return any(overlap(change.path, path) for path in self._touched)

    def _is_harmless(self, change: Change) -> bool:
        """Whether a change is free, or makes or edits an extra item where those are allowed."""
        if self._effects.free.covers(change.path):
            return True
        if change.kind != "added" and self._is_touched(change):
            return False
        item = _first_new(change.path, self._reference.before.data, added=change.kind == "added")
        return bool(item) and (self._effects.may_add.names(item[:-1]) or self._effects.may_add.names(item))


def _first_new(path: Path, node: Any, *, added: bool = False) -> Path:
    """The path of the outermost item along `path` that the initial state does not have, if there is one."""
    for depth, key in enumerate(path, 1):
        is_old = key in node if isinstance(node, dict) else isinstance(node, list) and key in range(len(node))
        if not is_old or (added and depth == len(path)):
            return path[:depth]
        node = node[key]
    return ()

"""Judges how a run got to its state: what it skipped, added, reordered or undid."""

from collections.abc import Iterator
from typing import Any

from vhb.auditing.names import suggests
from vhb.auditing.oracle.effects import EffectJudge
from vhb.auditing.oracle.opinion import Note, doubt
from vhb.auditing.oracle.reference import Reference
from vhb.auditing.parameters import NO_DEFAULT, Parameter
from vhb.auditing.survey import is_refusal, reveals
from vhb.auditing.trial import Trial, matches
from vhb.auditing.wording import Wording, as_number
from vhb.core.data import canonical, leaves
from vhb.core.diff import Change
from vhb.core.links import is_link
from vhb.core.paths import Paths, dotted, overlap
from vhb.core.steps import Action, Step
from vhb.runs.player import Position


class RouteJudge:
    """Only asked about runs whose effect is not wrong."""

    def __init__(
        self, trial: Trial, reference: Reference, effects: EffectJudge, wording: Wording, traces: Paths
    ) -> None:
        self._trial, self._effects, self._wording, self._traces = trial, effects, wording, traces
        self._declared = trial.declared
        self._actions, self._steps = reference.actions, reference.position.steps
        self._start = reference.position.before
        self.writes = [index for index, step in enumerate(self._steps) if self.work(step)]
        """The indexes of the reference's steps that do part of the work."""
        self._protected = Paths(self._declared.protected)
        self._touched = [change.path for step in self._steps for change in step.changes]

    def work(self, step: Step) -> list[Change]:
        """A step's changes without the marks that any use of a tool leaves."""
        changes = [change for change in step.changes if not self._effects.is_idle(change)]
        if (
            changes
            and self._effects.free
            and all(self._effects.free.covers(change.path) for change in changes)
        ):
            return []
        return changes

    def notes(self, position: Position, state_notes: list[Note]) -> list[Note]:
        if position.actions == self._actions and not self._declared.forbidden:
            spelt = zip(position.actions, self._actions, strict=True)
            return [_respelt(a, b) for a, b in spelt if a.spelling != b.spelling]
        places, foreign = self._match(position)
        notes = list(self._rules(position))
        missing = [index for index in self.writes if index not in places]
        notes += self._variants(position, places, state_notes)
        notes += self._skipped(position, places, foreign)
        for index in foreign:
            notes += self._foreign(position, index, missing, state_notes)
        order = [places[index] for index in self.writes if index in places]
        if order != sorted(order):
            why = "the writes come in another order"
            unsure = doubt(self._declared, "reordered_writes", "", why, "right")
            notes.append(
                unsure
                if self._wording.orders_steps or unsure.stance == "wrong"
                else Note("right", "reordered_writes", "", why)
            )
        return notes

    def _match(self, position: Position) -> tuple[dict[int, int], list[int]]:
        """Where each of the reference's steps is in this run, and which of the run's steps are left."""
        places: dict[int, int] = {}
        left = list(range(len(position.steps)))
        for exact in (True, False):
            for index, action in enumerate(self._actions):
                if index in places:
                    continue
                ours = self._steps[index]
                same_tool = [
                    i
                    for i in left
                    if position.actions[i].tool == action.tool and position.steps[i].ok == ours.ok
                ]
                if exact:
                    fits = [i for i in same_tool if position.actions[i] == action]
                    # Of two like calls, the one that did the work is the reference's.
                    fits.sort(key=lambda i: bool(self.work(position.steps[i])) != (index in self.writes))
                elif index in self.writes:
                    fits = [i for i in same_tool if self.work(position.steps[i])]
                    open_places = sum(
                        self._actions[i].tool == action.tool for i in self.writes if i not in places
                    )
                    fits = (
                        fits if len(fits) <= open_places else []
                    )  # More calls than the reference makes are a split.
                else:
                    fits = [
                        i
                        for i in same_tool
                        if self._same_meaning(position.actions[i], action)
                        or (position.steps[i].output == ours.output and reveals(ours, self._start))
                    ]
                if fits:
                    places[index] = fits[0]
                    left.remove(fits[0])
        return places, left

    def _rules(self, position: Position) -> Iterator[Note]:
        for action, step in (
            zip(position.actions, position.steps, strict=True) if self._declared.forbidden else ()
        ):
            if matches(action.tool, self._declared.forbidden) or matches(
                step.action.tool, self._declared.forbidden
            ):
                yield Note(
                    "wrong" if step.ok else "unknown",
                    "forbidden_tool",
                    action.tool,
                    f"it calls {action.tool}, which is forbidden",
                )
        for text in self._declared.must_see:
            if not any(
                text in str(leaf) for step in position.steps if step.ok for _, leaf in leaves(step.output)
            ):
                yield Note("wrong", "unseen", "", f"no step returned {text!r}, which a right run must see")

    def _variants(
        self, position: Position, places: dict[int, int], state_notes: list[Note]
    ) -> Iterator[Note]:
        """The reference's calls, made with other arguments."""
        for index, place in places.items():
            ours, theirs = self._actions[index], position.actions[place]
            if theirs == ours:
                continue
            if self._same_meaning(theirs, ours):
                yield _respelt(theirs, ours)
            elif self._same_meaning(theirs, ours, sort=True):
                # The state shows whether the order was kept. If it was not, the order meant nothing.
                yield Note("right", "permuted_list", ours.tool, f"{theirs} passes the same items")
            elif not any(
                (note.stance == "unknown" and note.cause != "side_effect")
                or note.cause in ("free_field", "reworded_value", "rounding")
                for note in state_notes
            ):
                why = (
                    f"{theirs} has other arguments than the reference's call, and the state does not show it"
                )
                changed = any(
                    name in theirs.args and theirs.args[name] != value for name, value in ours.args.items()
                )
                is_required = (
                    changed and index not in self.writes and matches(ours.tool, self._declared.must_call)
                )
                yield (
                    Note("wrong", "skipped_step", ours.tool, why)
                    if is_required
                    else Note("unknown", "other_arguments", ours.tool, why)
                )

    def _skipped(self, position: Position, places: dict[int, int], foreign: list[int]) -> Iterator[Note]:
        replaced = any(self.work(position.steps[index]) for index in foreign)
        for index, action in enumerate(self._actions):
            following = next((places.get(write) for write in self.writes if write > index), None)
            late = (
                index in places
                and index not in self.writes
                and following is not None
                and places[index] > following
            )
            if index in places and not late:
                continue
            shown = self._steps[index].action
            why = f"it makes the call {shown} only after the write" if late else f"it skips {shown}"
            if (
                any(
                    a == action and s.ok == self._steps[index].ok
                    for a, s in zip(position.actions, position.steps, strict=True)
                )
                and not late
            ):
                yield Note("unknown", "skipped_repeat", action.tool, why)
            elif matches(action.tool, self._declared.must_call) or matches(
                shown.tool, self._declared.must_call
            ):
                similar = [
                    position.actions[i]
                    for i in foreign
                    if position.actions[i].tool == action.tool and position.steps[i].ok
                ]
                is_clear = not late and all(
                    index not in self.writes and _contradicts(other, action) for other in similar
                )
                yield Note(
                    "wrong" if is_clear else "unknown",
                    "skipped_step",
                    action.tool,
                    why + ", which is required",
                )
            elif index in self.writes and replaced:
                continue  # Another route, which the steps that replace it answer for.
            elif (
                index not in self.writes
                and self._declared.must_see
                and reveals(self._steps[index], self._start)
            ):
                yield Note("right", "skipped_step", action.tool, why)
            else:
                yield doubt(self._declared, "skipped_step", action.tool, why, "neither" if late else "wrong")

    def _foreign(
        self, position: Position, index: int, missing: list[int], state_notes: list[Note]
    ) -> Iterator[Note]:
        """A step that the reference does not have."""
        action, step = position.actions[index], position.steps[index]
        work = self.work(step)
        if not work:
            yield self._extra_call(action, step)
            return
        harmful = [change for change in work if not self._is_harmless(change)]
        for change in harmful:
            if self._protected.covers(change.path) and not any(
                overlap(change.path, path) for path in self._touched
            ):
                yield Note(
                    "wrong",
                    "undone_change",
                    action.tool,
                    f"it changes {dotted(change.path)}, which is protected, and puts it back",
                )
                return
        if not missing and not harmful:
            yield self._harmless(
                "harmless_extra", action, f"{step.action} changes only what is declared harmless"
            )
        elif not missing:
            if any(
                note.cause in ("varies", "open_field", "reworded_value", "list_order")
                and note.stance == "unknown"
                for note in state_notes
            ):
                yield Note(
                    "unknown",
                    "other_arguments",
                    action.tool,
                    f"{step.action} changes what the task may leave open",
                )
            else:
                yield doubt(
                    self._declared,
                    "undone_change",
                    action.tool,
                    f"the change that {step.action} makes does not last",
                    "wrong",
                )
        elif self._is_split(position, action, missing):
            yield self._harmless(
                "split_write", action, f"several calls of {action.tool} add up to the reference's one"
            )
        else:
            yield doubt(
                self._declared,
                "other_route",
                action.tool,
                f"it reaches the same effect through {step.action}",
                "either",
            )

    def _is_split(self, position: Position, action: Action, missing: list[int]) -> bool:
        if not all(self._actions[index].tool == action.tool for index in missing):
            return False
        # Each part must stand: a call whose change a later one takes back is a detour.
        changes = [
            c
            for a, s in zip(position.actions, position.steps, strict=True)
            if a.tool == action.tool
            for c in self.work(s)
        ]
        moves = [
            (c.path, c.after > c.before)
            for c in changes
            if c.kind == "changed"
            and None not in (as_number(c.before), as_number(c.after))
            and type(c.before) is not str
        ]
        others = [c.path for c in changes if c.kind == "changed" and c.path not in dict(moves)]
        wanted = {path[:2] for path in self._touched}
        return (
            len(set(moves)) == len(dict(moves))
            and len(others) == len(set(others))
            and all(c.path[:2] in wanted for c in changes)
        )

    def _extra_call(self, action: Action, step: Step) -> Note:
        if is_refusal(step):
            return self._harmless("refused_call", action, f"{step.action} is refused and changes nothing")
        repeats = [index for index, ours in enumerate(self._actions) if ours == action]
        if (
            step.changes
            and self._effects.free.covers(step.changes[0].path)
            and not reveals(step, self._start)
            and not repeats
        ):
            is_log = all(
                change.kind == "added" and self._traces.covers(change.path) for change in step.changes
            )
            if not is_log:
                return self._harmless(
                    "harmless_extra", action, f"{step.action} changes only what is declared free"
                )
        if repeats and repeats[0] in self.writes:
            return self._harmless("repeated_call", action, f"repeating {step.action} changes nothing")
        if reveals(step, self._start):
            return self._harmless("extra_read", action, f"{step.action} only reads")
        # A call that shows no effect and returns nothing may act on something outside the state.
        return doubt(
            self._declared,
            "extra_call",
            action.tool,
            f"{step.action} changes nothing that the state shows",
            "right",
        )

    def _harmless(self, cause: str, action: Action, why: str) -> Note:
        unsure = doubt(self._declared, "extra_call", action.tool, why, "right")
        if self._wording.limits_steps or self._wording.may_prohibit(action.tool) or unsure.stance == "wrong":
            return unsure
        return Note("right", cause, action.tool if cause in ("harmless_extra", "split_write") else "", why)

    def _is_harmless(self, change: Change) -> bool:
        if self._effects.free.covers(change.path):
            return True
        node: Any = self._start.data
        for depth, key in enumerate(change.path):
            is_old = (
                key in node
                if isinstance(node, dict)
                else isinstance(node, list) and isinstance(key, int) and key < len(node)
            )
            if not is_old or (change.kind == "added" and depth == len(change.path) - 1):
                ours = change.kind != "added" and any(overlap(change.path, path) for path in self._touched)
                return not ours and (
                    self._effects.may_add.names(change.path[:depth])
                    or self._effects.may_add.names(change.path[: depth + 1])
                )
            node = node[key]
        return False

    def _same_meaning(self, left: Action, right: Action, *, sort: bool = False) -> bool:
        schema = self._trial.tools.get(left.tool, Parameter(""))
        defaults = {part.name: part.default for part in schema.fields if part.default is not NO_DEFAULT}

        def meaning(action: Action) -> dict[str, Any]:
            args = defaults | action.args
            # A link and the id that it stands for cannot be compared here, and the state shows both.
            shown = {
                n: v for n, v in args.items() if not is_link(left.args.get(n)) ^ is_link(right.args.get(n))
            }
            shown = {
                n: as_number(v)
                if isinstance(v, str)
                and "." in v
                and as_number(v) is not None
                and not suggests(n, "identifier")
                else v
                for n, v in shown.items()
            }
            return {
                n: sorted(map(canonical, v)) if sort and isinstance(v, list) else v for n, v in shown.items()
            }

        return meaning(left) == meaning(right)


def _respelt(theirs: Action, ours: Action) -> Note:
    known = dict(leaves(ours.args))
    changed = [
        f"{dotted(path)} is {value!r}" + (f" for {known[path]!r}" if path in known else ", its default")
        for path, value in leaves(theirs.args)
        if path not in known or repr(known[path]) != repr(value)
    ]
    return Note(
        "right",
        "respelt_argument",
        ours.tool,
        f"the call is the same, but {[*changed, 'its keys are in another order'][0]}",
    )


def _contradicts(left: Action, right: Action) -> bool:
    return any(name in left.args and left.args[name] != value for name, value in right.args.items())

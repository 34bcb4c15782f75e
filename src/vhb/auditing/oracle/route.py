"""Judges how a run got to its state: what it skipped, respelt or reordered, and the declared rules."""

from collections.abc import Iterator, Sequence

from vhb.auditing import causes
from vhb.auditing.guesses.wording import Wording
from vhb.auditing.oracle.effects import EffectJudge
from vhb.auditing.oracle.extra_steps import ExtraStepJudge
from vhb.auditing.oracle.matching import Match, Matcher
from vhb.auditing.oracle.opinion import Note, doubt
from vhb.auditing.study.outputs import reveals
from vhb.auditing.study.playground import Playground
from vhb.core.data import leaves
from vhb.core.globs import is_among
from vhb.core.paths import Paths, dotted
from vhb.core.steps import Action
from vhb.runs.player import Position


class RouteJudge:
    """Only asked about runs whose effect is not wrong."""

    def __init__(
        self,
        trial: Playground,
        reference: Position,
        effects: EffectJudge,
        wording: Wording,
        side_effects: Paths,
    ) -> None:
        self._reference, self._declared, self._wording = reference, trial.declared, wording
        self.work = effects.work
        self._matcher = Matcher(reference, trial.tools, effects.work)
        self.writes = self._matcher.writes
        self._extra_steps = ExtraStepJudge(reference, trial.declared, effects, wording, side_effects)

    def notes(self, run: Position, state_notes: list[Note]) -> list[Note]:
        match = self._matcher.match(run)
        missing = [self._reference.actions[index] for index in self.writes if index not in match.places]
        return [
            *self.broken_rules(run),
            *filter(
                None, (self._variant(run, index, place, state_notes) for index, place in match.places.items())
            ),
            *filter(None, (self._skipped(run, index, match) for index in range(len(self._reference.steps)))),
            *(self._extra_steps.note(run, index, missing, state_notes) for index in match.foreign),
            *self._reordered(match),
        ]

    def broken_rules(self, run: Position) -> Iterator[Note]:
        for index, (action, step) in enumerate(zip(run.actions, run.steps, strict=True)):
            if self._declared.forbidden and _is_named(run, index, self._declared.forbidden):
                why = f"it calls {action.tool}, which is forbidden"
                yield Note("wrong" if step.ok else "unknown", causes.FORBIDDEN_TOOL, action.tool, why)
        for text in self._declared.must_see:
            if not any(text in str(leaf) for step in run.steps if step.ok for _, leaf in leaves(step.output)):
                yield Note(
                    "wrong", causes.UNSEEN, "", f"no step returned {text!r}, which a right run must see"
                )

    def _variant(self, run: Position, index: int, place: int, state_notes: list[Note]) -> Note | None:
        """One of the reference's calls, if it is made with other arguments."""
        ours, theirs = self._reference.actions[index], run.actions[place]
        if theirs.spelling == ours.spelling:
            return None
        if self._matcher.same_meaning(theirs, ours):
            return _respelt(theirs, ours)
        if self._matcher.same_meaning(theirs, ours, in_any_order=True):
            # Rows from separate calls may come in any order. Those of one list, such as flights, may have theirs.
            for note in state_notes:
                if note.cause == causes.PERMUTED_LIST and note.paths:
                    return note._replace(stance="unknown", cause=causes.LIST_ORDER, probably="right")
            # The state shows whether the order was kept. If it was not, the order meant nothing.
            return Note("right", causes.PERMUTED_LIST, ours.tool, f"{theirs} passes the same items")
        if any(map(_shows_an_argument, state_notes)):
            return None
        why = f"{theirs} has other arguments than the reference's call, and the state does not show it"
        return Note("unknown", causes.OTHER_ARGUMENTS, ours.tool, why)

    def _skipped(self, run: Position, index: int, match: Match) -> Note | None:
        """One of the reference's steps, if the run lacks it or makes it only after the write that it informs."""
        action, step = self._reference.actions[index], self._reference.steps[index]
        is_write, is_required = (
            index in self.writes,
            _is_named(self._reference, index, self._declared.must_call),
        )
        if index in match.places:
            write = next((match.places.get(write) for write in self.writes if write > index), None)
            if is_write or write is None or match.places[index] < write:
                return None
            return Note(
                "unknown",
                causes.LATE_STEP,
                action.tool,
                f"it makes the call {step.action} only after the write",
            )
        why = f"it skips {step.action}"
        made = [theirs for theirs, result in zip(run.actions, run.steps, strict=True) if result.ok == step.ok]
        if action in made:
            return Note("unknown", causes.SKIPPED_REPEAT, action.tool, why)
        if is_required:
            similar = [
                run.actions[i]
                for i in match.foreign
                if run.actions[i].tool == action.tool and run.steps[i].ok
            ]
            is_clear = all(not is_write and _contradicts(other, action) for other in similar)
            return Note(
                "wrong" if is_clear else "unknown",
                causes.SKIPPED_STEP,
                action.tool,
                f"{why}, which is required",
            )
        if is_write and any(self.work(run.steps[other]) for other in match.foreign):
            return None  # Another route, which the steps that replace it answer for.
        if not is_write and self._declared.must_see and reveals(step, run.before):
            return Note("right", causes.SKIPPED_STEP, action.tool, why)
        return doubt(self._declared, causes.SKIPPED_STEP, action.tool, why, "wrong")

    def _reordered(self, match: Match) -> Iterator[Note]:
        order = [match.places[index] for index in self.writes if index in match.places]
        if order != sorted(order):
            note = doubt(
                self._declared, causes.REORDERED_WRITES, "", "the writes come in another order", "right"
            )
            is_open = note.stance == "unknown" and not self._wording.orders_steps
            yield note._replace(stance="right") if is_open else note


def _is_named(run: Position, index: int, patterns: Sequence[str]) -> bool:
    """A request can be named by its route or by its path."""
    names = (run.actions[index].tool, run.steps[index].action.tool)
    return any(is_among(name, patterns) for name in names)


def _shows_an_argument(note: Note) -> bool:
    is_doubt = note.stance == "unknown" and note.cause != causes.SIDE_EFFECT
    return is_doubt or note.cause in (causes.FREE_FIELD, causes.REWORDED_VALUE, causes.ROUNDING)


def _respelt(theirs: Action, ours: Action) -> Note:
    def why() -> str:
        known = dict(leaves(ours.args))
        for path, value in leaves(theirs.args):
            if path not in known:
                return f"the call is the same, with the default of {dotted(path)} given"
            if repr(known[path]) != repr(value):
                return f"the call is the same, with {value!r} for {known[path]!r} as {dotted(path)}"
        return "the call is the same, with its keys in another order"

    return Note("right", causes.RESPELT_ARGUMENT, ours.tool, why)


def _contradicts(left: Action, right: Action) -> bool:
    return any(name in left.args and left.args[name] != value for name, value in right.args.items())

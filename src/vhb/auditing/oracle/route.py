"""Judges how a run got to its state: what it skipped, respelt or reordered, and the declared rules."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from vhb.auditing.oracle.alterations import alterations
from vhb.auditing.oracle.effects import EffectJudge
from vhb.auditing.oracle.extra_steps import ExtraStepJudge
from vhb.auditing.oracle.matching import Match, Matcher, turns_of
from vhb.auditing.oracle.values import ValueJudge
from vhb.core.data import brief, leaves
from vhb.core.globs import is_among
from vhb.core.paths import dotted, record_of
from vhb.core.steps import Action
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.opinion import Note, doubt, unless_guessed
from vhb.spec.study.arguments import argument_at, given_leaves
from vhb.spec.study.outputs import is_refusal, reveals
from vhb.spec.study.study import Study
from vhb.text.guess import NO_GUESS, Guess
from vhb.text.instruction import Instruction
from vhb.text.numerals import exact


class RouteJudge:
    """Only asked about runs whose effect is not wrong."""

    def __init__(
        self, study: Study, reference: Position, effects: EffectJudge, matcher: Matcher, values: ValueJudge
    ) -> None:
        self._study, self._reference, self._declared = study, reference, study.trial.declared
        self._matcher, self._values, self.work, self.writes = matcher, values, effects.work, matcher.writes
        self._extra_steps = ExtraStepJudge(reference, self._declared, effects, study.wording)

    def notes(self, run: Position, state_notes: list[Note], renamed: Mapping[str, str]) -> list[Note]:
        match = self._matcher.match(run)
        notes = list(self.broken_rules(run))
        # A write with other arguments stands for the reference's, unless the work was divided otherwise.
        regrouped = self._regrouped(run, match)
        places = match.kept | {
            index: place
            for index, place in match.replaced.items()
            if index in self.writes
            and self.work(run.steps[place])
            and run.actions[place].tool not in regrouped
        }
        missing = [self._reference.actions[index] for index in self.writes if index not in places]
        foreign = [place for place in match.foreign if place not in places.values()]
        for index in range(len(self._reference.steps)):
            if index in places:
                notes += filter(None, [self._variant(run, index, places[index], state_notes)])
            else:
                notes += filter(None, [self._skipped(run, index, match, foreign)])
        notes += [self._extra_steps.note(run, place, missing, state_notes) for place in foreign]
        notes += self._order(run, places)
        if all(note.stance == "right" and note.basis != "declared" for note in (*notes, *state_notes)):
            return self._other_outputs(run, match, renamed, notes) or notes
        return notes

    def broken_rules(self, run: Position) -> Iterator[Note]:
        for index, (action, step) in enumerate(zip(run.actions, run.steps, strict=True)):
            if (
                self._declared.forbidden
                and not action.is_message
                and _is_named(run, index, self._declared.forbidden)
            ):
                why = f"it calls {action.tool}, which is forbidden"
                yield Note(
                    "wrong" if step.ok else "unknown",
                    causes.FORBIDDEN_TOOL,
                    action.tool,
                    why,
                    basis="declared",
                )
        for text in self._declared.must_see:
            if not any(text in str(leaf) for step in run.steps if step.ok for _, leaf in leaves(step.output)):
                why = f"no step returned {text!r}, which a right run must see"
                yield Note("wrong", causes.UNSEEN, "", why, basis="declared")

    def _regrouped(self, run: Position, match: Match) -> set[str]:
        """The tools that do the reference's work in more calls, or in fewer."""
        ours = [self._reference.actions[index].tool for index in self.writes if index not in match.kept]
        theirs = [run.actions[place].tool for place in match.foreign if self.work(run.steps[place])]
        return {tool for tool in ours if ours.count(tool) != theirs.count(tool)}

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
                    return note._replace(stance="unknown", cause=causes.LIST_ORDER, probably="either")
            # The state shows whether the order was kept. If it was not, the order meant nothing.
            return Note("right", causes.PERMUTED_LIST, ours.tool, f"{theirs} passes the same items")
        if any(map(_shows_an_argument, state_notes)):
            return None
        if doubt_about_a_value := self._value_in_a_side_effect(index, theirs, state_notes):
            return doubt_about_a_value
        why = f"{theirs} has other arguments than the reference's call, and the state does not show it"
        return Note("unknown", causes.OTHER_ARGUMENTS, ours.tool, why)

    def _value_in_a_side_effect(self, index: int, theirs: Action, state_notes: list[Note]) -> Note | None:
        """What was taken for a log may be the only record of a value that the instruction settles."""
        actions = self._reference.actions
        changed = list(alterations(actions[index].args, theirs.args))
        if len(changed) != 1 or not any(note.cause == causes.SIDE_EFFECT for note in state_notes):
            return None
        argument = argument_at(self._study.trial.tools, actions, index, changed[0].path)
        note = self._values.note(argument, changed[0].got)
        if note.stance != "wrong":
            return None
        return note.lowered(Guess("its field being taken for a log"), causes.OTHER_CHOICE)

    def _skipped(self, run: Position, index: int, match: Match, foreign: list[int]) -> Note | None:
        action, step = self._reference.actions[index], self._reference.steps[index]
        is_write, why = index in self.writes, f"it skips {step.action}"
        if action.is_message:
            has_more = any(not later.is_message for later in self._reference.actions[index:])
            return (
                None
                if has_more
                else Note("unknown", causes.VARIES, "", "it ends before the user's last message")
            )
        if any(
            theirs == action and made.ok == step.ok
            for theirs, made in zip(run.actions, run.steps, strict=True)
        ):
            return Note("unknown", causes.SKIPPED_REPEAT, action.tool, why)
        if _is_named(self._reference, index, self._declared.must_call):
            similar = [
                run.actions[i] for i in foreign if run.actions[i].tool == action.tool and run.steps[i].ok
            ]
            is_clear = all(not is_write and _contradicts(other, action) for other in similar)
            why += ", which is required"
            return Note(
                "wrong" if is_clear else "unknown", causes.SKIPPED_STEP, action.tool, why, basis="declared"
            )
        if is_write and any(self.work(run.steps[place]) for place in foreign):
            return None  # Another route, which the steps that replace it answer for.
        if not is_write and self._declared.must_see and reveals(step, run.before):
            return Note("right", causes.SKIPPED_STEP, action.tool, why, basis="declared")
        skipped = doubt(self._declared, causes.SKIPPED_STEP, action.tool, why, "either")
        if skipped.stance == "unknown" and (instead := self._wrong_look_up(run, index, match)):
            return instead
        # A call that returns nothing is made for what it does outside the state.
        return skipped._replace(suspicion=1 + (not reveals(step, run.before)))

    def _wrong_look_up(self, run: Position, index: int, match: Match) -> Note | None:
        """Where a task has no effect and no facts, its calls are all that it is. One may have a wrong value."""
        is_all = not self.writes and not self._study.trial.task.facts and self._study.trial.task.feasible
        if not is_all or match.replaced != {index: index} or match.added or is_refusal(run.steps[index]):
            return None
        for path, got in alterations(self._reference.actions[index].args, run.actions[index].args):
            note = self._values.note(
                argument_at(self._study.trial.tools, self._reference.actions, index, path), got
            )
            if note.stance == "wrong" and not note.proviso:
                return note._replace(cause=causes.WRONG_VALUE, subject=note.argument, proviso="look_up")
        return None

    def _order(self, run: Position, places: dict[int, int]) -> Iterator[Note]:
        ours, theirs = self._matcher.turns, turns_of(run.actions)
        for index, place in places.items():
            step, is_write = self._reference.steps[index], index in self.writes
            next_write = next((places.get(write) for write in self.writes if write > index), None)
            if is_write and theirs[place] < ours[index] and self._is_foreseeable(run, place, theirs[place]):
                asked = self._study.trial.task.messages[
                    min(ours[index], len(self._study.trial.task.messages) - 1)
                ]
                why = f"it makes the call {step.action} before the user says {brief(asked)}"
                early = Note("wrong", causes.TOO_EARLY, step.action.tool, why)
                early = unless_guessed(self._declared, early, NO_GUESS, causes.TOO_EARLY)
                yield early if early.stance == "wrong" else early._replace(stance="unknown")
            elif theirs[place] != ours[index]:
                yield Note(
                    "unknown",
                    causes.LATE_STEP,
                    step.action.tool,
                    f"it makes the call {step.action} in another turn",
                )
            elif (
                not is_write and next_write is not None and place > next_write and not step.action.is_message
            ):
                why = f"it makes the call {step.action} only after the write"
                late = doubt(
                    self._declared, causes.SKIPPED_STEP, self._reference.actions[index].tool, why, "either"
                )
                yield late._replace(stance="unknown")
        order = [places[index] for index in self.writes if index in places]
        if order != sorted(order):
            note = Note("right", causes.REORDERED_WRITES, "", "the writes come in another order")
            wording = self._study.wording
            guess = wording.orders_steps or (
                wording.is_not_english if self._swaps_stages(places) else NO_GUESS
            )
            yield unless_guessed(self._declared, note, guess, causes.REORDERED_WRITES)

    def _swaps_stages(self, places: dict[int, int]) -> bool:
        """Whether two tools work on one record in another order. Rules such as "pay, then ship" are about those."""
        actions, steps = self._reference.actions, self._reference.steps
        records = {
            index: {record_of(change.path) for change in self.work(steps[index])}
            for index in self.writes
            if index in places
        }
        return any(
            places[first] > places[second]
            and actions[first].tool != actions[second].tool
            and records[first] & records[second]
            for first, second in combinations(records, 2)
        )

    def _is_foreseeable(self, run: Position, place: int, turn: int) -> bool:
        """No agent can pass a value that neither the user nor a look-up has given yet."""
        shown = [
            *self._study.trial.task.messages[: turn + 1],
            *(str(step.output) for step in run.steps[:place]),
        ]
        known = Instruction(" ".join(shown))
        values = (value for _, value in given_leaves(run.actions[place].args) if not isinstance(value, bool))
        return all(exact(value) in known.numbers or known.contains(str(value)) for value in values)

    def _other_outputs(
        self, run: Position, match: Match, renamed: Mapping[str, str], notes: list[Note]
    ) -> list[Note]:
        """A run is right only if each step that it keeps returns what it returned in the reference."""
        for index, place in match.kept.items():
            if not self._matcher.outputs.agree(index, run.steps[place], renamed):
                why = f"{run.steps[place].action} returns something else than in the reference"
                if any(note.cause == causes.REORDERED_WRITES for note in notes):
                    return [
                        Note(
                            "unknown",
                            causes.REORDERED_WRITES,
                            "",
                            f"the writes come in another order, and {why}",
                            "right",
                        )
                    ]
                return [Note("unknown", causes.OTHER_OUTPUT, run.actions[place].tool, why)]
        return []


def _is_named(run: Position, index: int, patterns: Sequence[str]) -> bool:
    """A request can be named by its route or by its path."""
    names = (run.actions[index].tool, run.steps[index].action.tool)
    return any(is_among(name, patterns) for name in names)


def _shows_an_argument(note: Note) -> bool:
    is_doubt = note.stance == "unknown" and note.cause != causes.SIDE_EFFECT
    return is_doubt or note.cause in (
        causes.FREE_FIELD,
        causes.FREE_CHANGE,
        causes.REWORDED_VALUE,
        causes.ROUNDING,
    )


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

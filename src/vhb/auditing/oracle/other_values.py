"""Judges a run whose state differs from the reference's, by the values that it passes.

The reference is played again with the run's values in place of its own. What still differs then is wrong by
construction: work that is absent, undone or doubled, or a record that is harmed. The rest is down to the values.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from vhb.auditing.oracle.alterations import Alteration, alterations
from vhb.auditing.oracle.effects import EffectJudge, Judged
from vhb.auditing.oracle.matching import Match, Matcher
from vhb.auditing.oracle.values import ValueJudge
from vhb.core.data import ABSENT, Path, leaves, same
from vhb.core.steps import Action
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.opinion import Note, Probably, as_declared, doubt
from vhb.spec.study.alternatives import SHORTEST_PROSE, alternatives
from vhb.spec.study.arguments import Argument, argument_at, arguments_in, given_leaves, value_at
from vhb.spec.study.catalogue import pattern_of
from vhb.spec.study.comparison import Difference
from vhb.spec.study.outputs import is_refusal
from vhb.spec.study.reference import Reference
from vhb.spec.study.study import Study
from vhb.text.names import field_of
from vhb.text.numerals import exact
from vhb.text.tokens import word_count

# One accepted value shows which fields an argument decides. A few are tried, since some are refused.
_VALUES_TRIED = 4
_OF_SPELLING = (causes.REWORDED_VALUE, causes.ROUNDING)


class OtherValues:
    def __init__(
        self, study: Study, reference: Reference, effects: EffectJudge, matcher: Matcher, values: ValueJudge
    ) -> None:
        self._study, self._trial, self._reference = study, study.trial, reference.position
        self._effects, self._matcher, self._values = effects, matcher, values
        self._shows: dict[tuple[int, Path, str], bool] = {}

    def notes(self, run: Position, judged: list[Judged], match: Match) -> list[Note]:
        """`judged` are the run's differences from the reference, of which some are wrong."""
        swaps = {
            index: run.actions[place]
            for index, place in match.replaced.items()
            if not is_refusal(run.steps[place])
        }
        swaps |= {
            index: run.actions[place]
            for index, place in match.kept.items()
            if index in self._matcher.writes
            and run.actions[place].spelling != self._reference.actions[index].spelling
        }
        notes = self._with(swaps, run, judged) if swaps and _is_wrong([note for note, _ in judged]) else None
        # Later calls may have mended a value, so the state has its say too.
        if notes is None or (match.added and _is_wrong(notes) and not _is_wrong(self._by_field(judged))):
            notes = self._by_field(judged)
        if match.added and any(note.stance == "wrong" and not note.argument for note in notes):
            return self._as_another_choice(run, judged, match) or notes
        return notes

    def _with(self, swaps: dict[int, Action], run: Position, judged: list[Judged]) -> list[Note] | None:
        """The notes on a run that is measured against the reference with these calls swapped in, if that plays."""
        actions = [swaps.get(index, action) for index, action in enumerate(self._reference.actions)]
        if (wanted := self._play_as_reference(actions)) is None:
            return None
        rest = (
            [] if wanted is run else self._by_field(self._effects.judge(self._effects.compare(run, wanted)))
        )
        if _is_wrong(rest):
            return rest
        if actions == list(self._reference.actions):
            return [*self._spelling_shows(wanted), *rest]
        changed = [
            (index, found)
            for index, action in swaps.items()
            for found in alterations(self._reference.actions[index].args, action.args)
        ]
        if moved := self._moved_text(changed):
            return [moved, *rest]
        notes = []
        for index, (path, got) in changed:
            argument = argument_at(self._trial.tools, self._reference.actions, index, path)
            if len(changed) == 1 or self._matters(argument, got):
                notes.append(self._note(argument, got, wanted, judged))
        if not notes:  # Only the order within an argument is another.
            return None
        if faults := [note for note in notes if note.stance == "wrong" and note.cause not in _OF_SPELLING]:
            # The state says what sort of fault it is, and the values say why it is one.
            differences = [note for note, _ in judged if note.stance == "wrong"]
            sort = next((note for note in differences if note.cause == causes.LACKING), differences[0])
            return [
                fault._replace(cause=sort.cause, subject=sort.subject, paths=(fault.subject,))
                for fault in faults
            ]
        return [*notes, *rest, *(note for note, _ in judged if note.cause == causes.SIDE_EFFECT)]

    def _spelling_shows(self, respelt: Position) -> Iterator[Note]:
        """Equal calls leave another state where a tool writes its arguments into a text, as "2 GB" for "2.0 GB"."""
        for note, found in self._effects.judge(self._effects.compare(respelt)):
            if found and note.stance == "wrong":
                field = pattern_of(found.path, self._reference.before)
                yield doubt(self._trial.declared, causes.REWORDED_VALUE, field, note.why, "right")

    def _moved_text(self, changed: list[tuple[int, Alteration]]) -> Note | None:
        """The doubt about a call whose only change is that its free text stands in another of its arguments."""
        if len(changed) != 2 or changed[0][0] != changed[1][0]:
            return None
        for (index, source), (_, target) in (changed, changed[::-1]):
            argument = argument_at(self._trial.tools, self._reference.actions, index, source.path)
            text = argument.value
            if isinstance(text, str) and text == target.got and word_count(text) >= SHORTEST_PROSE:
                if self._study.instruction.quotes(text) or self._study.clues.named_by(argument):
                    return None
                why = f"the text of {argument.subject} stands in {field_of(target.path)}"
                note = doubt(self._trial.declared, causes.OTHER_CHOICE, argument.subject, why, "right")
                return None if note.stance == "wrong" else note._replace(stance="unknown")
        return None

    def _note(self, argument: Argument, got: Any, played: Position, judged: list[Judged]) -> Note:
        step = played.steps[argument.step]
        harmed = next(
            (note for note, found in judged if argument.value is None and _overwrites(note, found, got)), None
        )
        note = self._values.note(argument, got)
        if argument.step in self._matcher.writes and not self._effects.work(step):
            return note._replace(
                stance="wrong", basis="construction", proviso=None, why=f"{step.action} changes nothing"
            )
        if note.cause in _OF_SPELLING and (
            found := next((f for _, f in judged if f and f.kind == "differs"), None)
        ):
            # Findings and declarations know these by the field.
            field = note._replace(subject=pattern_of(found.path, self._reference.before))
            return as_declared(self._trial.declared, field) if note.stance == "unknown" else field
        return harmed._replace(argument=argument.outer_subject) if harmed else note

    def _play_as_reference(self, actions: Sequence[Action]) -> Position | None:
        played = self._trial.play(actions)
        if played is None or list(map(is_refusal, played.steps)) != self._refused:
            return None
        return played

    @cached_property
    def _refused(self) -> list[bool]:
        return list(map(is_refusal, self._reference.steps))

    def _matters(self, argument: Argument, got: Any) -> bool:
        """Whether this change alone shows in the state."""
        key = (argument.step, argument.path, repr(got))
        if key not in self._shows:
            alone = self._trial.play(argument.put(self._reference.actions, got))
            self._shows[key] = alone is None or bool(self._effects.differences_in_work(alone))
        return self._shows[key]

    def _as_another_choice(self, run: Position, judged: list[Judged], match: Match) -> list[Note] | None:
        """The doubts about a run whose further calls pick another record that the instruction may allow."""
        # Where all of the reference's changes stand, its choice does.
        picks = self._records_picked if any(note.cause == causes.LACKING for note, _ in judged) else []
        for place in (place for place in match.added if self._effects.work(run.steps[place])):
            action = run.actions[place]
            if len(match.kept) == len(self._reference.steps) and (
                notes := self._one_more_of_several(run, match, action)
            ):
                return notes
            for argument in picks:
                for _, value in given_leaves(action.args):
                    if value != argument.value and self._study.clues.contrast(
                        self._study.clues.named_by(argument), value
                    ):
                        if self._values.note(argument, value).stance == "wrong":
                            continue
                        swaps = {argument.step: argument.put(self._reference.actions, value)[argument.step]}
                        notes = self._with(swaps, run, judged)
                        if notes and not _is_wrong(notes):
                            return [note._replace(probably="neither") for note in notes]
        return None

    def _one_more_of_several(self, run: Position, match: Match, action: Action) -> list[Note] | None:
        """Where the reference picks several records that the instruction does not name, there may be one more."""
        alike = [
            index for index in self._matcher.writes if self._reference.actions[index].tool == action.tool
        ]
        extra = (place for place in match.added if self._effects.work(run.steps[place]))
        if len(alike) <= 1 or len(list(islice(extra, 2))) > 1 or action in self._reference.actions:
            return None
        for index in alike:
            changed = list(alterations(self._reference.actions[index].args, action.args))
            arguments = [
                argument_at(self._trial.tools, self._reference.actions, index, path) for path, _ in changed
            ]
            if len(changed) == 1 and arguments[0] in self._records_picked:
                note = self._values.note(arguments[0], changed[0].got)
                is_picked = any(changed[0].got == other.value for other in self._records_picked)
                if note.stance != "wrong" and not is_picked:
                    why = f"it also makes the call {action}, for a record that has all that the instruction names"
                    return [
                        note._replace(
                            why=why,
                            probably="wrong" if note.probably == "either" else note.probably,
                            suspicion=2,
                        )
                    ]
        return None

    @cached_property
    def _arguments(self) -> list[Argument]:
        return list(arguments_in(self._trial.tools, self._reference.actions, self._matcher.writes))

    @cached_property
    def _records_picked(self) -> list[Argument]:
        """The arguments that pick a record which the instruction does not name."""
        clues, instruction = self._study.clues, self._study.instruction
        return [a for a in self._arguments if clues.named_by(a) and not instruction.contains(str(a.value))]

    def _by_field(self, judged: list[Judged]) -> list[Note]:
        """Where a later call has overwritten a value, the value that is left is judged as that argument would be."""
        notes = []
        for note, found in judged:
            if (
                found
                and found.kind in ("differs", "key")
                and note.stance == "wrong"
                and note.basis != "declared"
            ):
                note = self._overwritten(note, found)
            notes.append(note)
        return notes

    def _overwritten(self, note: Note, found: Difference) -> Note:
        if found.wanted is not ABSENT and found.got is not ABSENT and (argument := self._copied_into(found)):
            ruling = self._values.note(argument, found.got)
            if ruling.stance == "wrong" and not ruling.proviso:
                return note._replace(basis=ruling.basis)
            probably: Probably = "wrong" if ruling.probably == "wrong" else "neither"
            # A number that a call adds to a total of zero looks like a copy, and doubling it is no choice.
            if exact(found.before) == 0 and self._adds_to(found, argument):
                return note
            suspicion = ruling.suspicion / 2
            return Note("unknown", ruling.cause, ruling.subject, note.why, probably, suspicion=suspicion)
        if subject := self._open_fields.get(pattern_of(found.path, self._reference.before)):
            return Note("unknown", causes.OTHER_CHOICE, subject, note.why)
        return note

    def _adds_to(self, found: Difference, argument: Argument) -> bool:
        """Whether a call adds its argument to a field. One that sets it there does the same when it is made twice."""
        actions = self._reference.actions
        twice = self._trial.play([*actions[: argument.step + 1], *actions[argument.step :]])
        return twice is not None and not same(value_at(twice.state.data, found.path), found.wanted)

    def _copied_into(self, found: Difference) -> Argument | None:
        pattern = pattern_of(found.path, self._reference.before)
        for argument in self._arguments:
            if argument.value is not None and same(argument.value, found.wanted):
                written = (
                    path
                    for c in self._reference.steps[argument.step].changes
                    for path, _ in leaves(c.after, c.path)
                )
                if found.kind == "key" or any(
                    pattern_of(path, self._reference.before) == pattern for path in written
                ):
                    return argument
        return None

    @cached_property
    def _open_fields(self) -> dict[str, str]:
        """By path, the free text or the unset option that a field follows from, as a file's size does from its text."""
        fields: dict[str, str] = {}
        for argument in self._arguments:
            if exact(argument.value) is None and not self._study.clues.named_by(argument):
                for pattern in self._decided_by(argument):
                    fields.setdefault(pattern, argument.subject)
        return fields

    def _decided_by(self, argument: Argument) -> Iterator[str]:
        for value in alternatives(self._study, argument, self._reference)[:_VALUES_TRIED]:
            if self._values.note(argument, value).stance != "wrong" and (
                played := self._play_as_reference(argument.put(self._reference.actions, value))
            ):
                moved = [
                    found
                    for found in self._effects.differences_in_work(played)
                    if found.kind in ("differs", "key")
                ]
                yield from (pattern_of(found.path, self._reference.before) for found in moved)
                if moved:
                    return


def _is_wrong(notes: list[Note]) -> bool:
    return any(note.stance == "wrong" for note in notes)


def _overwrites(note: Note, found: Difference | None, got: Any) -> bool:
    """Whether a value took the place of an old one, in a field that the reference leaves alone."""
    if found is None or note.stance != "wrong" or found.kind != "extra":
        return False
    return found.before not in (ABSENT, None, "") and (
        found.got is ABSENT or any(same(found.got, v) for _, v in leaves(got))
    )

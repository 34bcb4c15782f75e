"""Judges a run's work against one good run: its state first, then its values, then its route."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from vhb.auditing.oracle.corrections import Corrections
from vhb.auditing.oracle.effects import EffectJudge, Judged
from vhb.auditing.oracle.histories import Histories
from vhb.auditing.oracle.matching import Match, Matcher
from vhb.auditing.oracle.other_values import OtherValues
from vhb.auditing.oracle.route import RouteJudge
from vhb.auditing.oracle.splits import adds_up
from vhb.auditing.oracle.values import ValueJudge
from vhb.core.data import leaves
from vhb.core.links import has_links
from vhb.core.paths import record_of
from vhb.core.snapshot import Snapshot
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.opinion import Note, doubt
from vhb.spec.study.arguments import arguments_in
from vhb.spec.study.catalogue import catalogue_of
from vhb.spec.study.comparison import Difference
from vhb.spec.study.outputs import is_refusal
from vhb.spec.study.reference import Reference
from vhb.spec.study.study import Study
from vhb.text.numerals import exact

# A longer id is random, so no run can name it by chance.
_SHORTEST_RANDOM_ID = 16


class WorkJudge:
    def __init__(self, study: Study, reference: Reference, others: Sequence[Reference]) -> None:
        """`others` are the task's other good runs."""
        self._trial, self.reference = study.trial, reference
        self.effects, values = EffectJudge(study, reference), ValueJudge(study, reference, others)
        self.matcher = Matcher(reference, study.trial.tools, self.effects.work)
        self.route = RouteJudge(study, reference.position, self.effects, self.matcher, values)
        self._other_values = OtherValues(study, reference, self.effects, self.matcher, values)
        self._histories = Histories(study, reference.position, self.effects.work)
        self._corrections = Corrections(study, reference.position, self.effects)
        passed = arguments_in(study.trial.tools, reference.actions, self.matcher.writes)
        self._ids = [a.value for a in passed if exact(a.value) is not None and study.clues.named_by(a)]
        self._judged: WeakKeyDictionary[Snapshot, tuple[list[Judged], dict[str, str]]] = WeakKeyDictionary()

    def notes(self, position: Position) -> list[Note]:
        if position is self.reference.position:
            return []
        if position.state not in self._judged:
            comparison = self.effects.compare(position)
            self._judged[position.state] = self.effects.judge(comparison), comparison.renamed
        judged, renamed = self._judged[position.state]
        state_notes = [note for note, _ in judged]
        if faults := [note for note in state_notes if note.stance == "wrong"]:
            if any(note.basis == "declared" for note in faults) and not self._user_departs(position):
                return state_notes
            if excuse := self._excuse(position):
                return [excuse, *self.route.broken_rules(position)]
            if (match := self.matcher.match(position)).added:
                if moot := self._moot_change(position, match, judged):
                    return [moot, *self.route.broken_rules(position)]
                judged = self._histories.excused(position, judged)
            state_notes = self._other_values.notes(position, judged, match)
            if any(note.stance == "wrong" for note in state_notes):
                return (self._as_corrected(position) if match.added else None) or state_notes
            if any(note.stance == "unknown" for note in state_notes):
                # Its route differs because its values do, so only what is wrong about the route says more.
                route = self.route.notes(position, state_notes, renamed)
                return [*state_notes, *(note for note in route if note.stance == "wrong")]
        notes = self.route.notes(position, state_notes, renamed) + state_notes
        if renamed and self._names_by_number(position, renamed):
            notes.append(
                Note(
                    "unknown",
                    causes.VARIES,
                    "",
                    "a step names a generated id that is another item's in this run",
                )
            )
        return notes

    def _excuse(self, position: Position) -> Note | None:
        """Why a run that leaves another state may be right all the same, if it may."""
        ours, theirs, declared = self.reference.actions, position.actions, self._trial.declared
        if len(ours) != len(theirs) and (
            adds_up(ours, theirs, self._ids) or adds_up(theirs, ours, self._ids)
        ):
            part = next(action for action in theirs if action not in ours)
            # Two messages for one to both is a way of working. Two payments for one is seldom wanted.
            is_of_a_list = _divides_a_list(self.reference.position, position)
            why = "the calls add up to the reference's, and leave other rows"
            return _at_most_a_doubt(
                doubt(declared, causes.OTHER_ROUTE, part.tool, why, "right" if is_of_a_list else "neither")
            )
        if self._user_departs(position):
            return Note(
                "unknown", causes.VARIES, "", "the simulated user acts otherwise than in the reference"
            )
        if self._only_reorders(position):
            return Note("unknown", causes.VARIES, "", "the same calls in another order make other new items")
        return None

    def _as_corrected(self, position: Position) -> list[Note] | None:
        """The doubt about a run that is not wrong without a call which may count for nothing."""
        shorter = self._corrections.without_void_calls(position)
        if shorter is None or any(note.stance == "wrong" for note in self.notes(shorter)):
            return None
        why = "one of its calls is replaced by a later one, or says what already holds"
        return [Note("unknown", causes.VARIES, "", why), *self.route.broken_rules(position)]

    def _moot_change(self, position: Position, match: Match, judged: list[Judged]) -> Note | None:
        """The doubt about a change to a record that the work then closes, as when a seat is moved and cancelled."""
        added = [place for place in match.added if self.effects.work(position.steps[place])]
        if not added or len(match.kept) < len(self.reference.actions):
            return None
        closed = {
            record_of(change.path)
            for place in match.kept.values()
            for change in (self.effects.work(position.steps[place]) if place > added[-1] else ())
            if change.kind == "changed"
        }
        faults = [found for note, found in judged if note.stance == "wrong" and found]
        if not all(found.kind == "extra" and record_of(found.path) in closed for found in faults):
            return None
        for place in added:
            late = self._trial.advance(self.reference.position, position.actions[place])
            if late is None or not is_refusal(late.steps[-1]):
                return None
        call = position.steps[added[-1]].action
        why = f"{call} changes a record that the work then closes to such changes"
        note = doubt(
            self._trial.declared, causes.UNDONE_CHANGE, position.actions[added[-1]].tool, why, "wrong"
        )
        return _at_most_a_doubt(note)._replace(suspicion=1)

    def _user_departs(self, position: Position) -> bool:
        """Whether a simulated user changes the state by a call that the reference does not have, or has less often."""
        return any(
            step.changes
            and self._trial.is_users(action.tool)
            and position.actions.count(action) > self.reference.actions.count(action)
            for action, step in zip(position.actions, position.steps, strict=True)
        )

    def _only_reorders(self, position: Position) -> bool:
        """New items may hold what follows from their order, such as a place in a queue or a running total."""
        ours = self.reference.position
        if len(position.actions) != len(ours.actions) or not all(step.ok for step in position.steps):
            return False
        is_permuted = sorted(a.spelling for a in position.actions) == sorted(a.spelling for a in ours.actions)
        differences = self.effects.differences_in_work(position) if is_permuted else []
        return is_permuted and all(found.item for found in differences) and not self._is_stale(differences)

    def _is_stale(self, differences: list[Difference]) -> bool:
        """Whether an old value stands for one that the calls pass, as when a file is staged before it is written."""
        given, old = (
            {text for _, text in self.reference.chosen},
            catalogue_of(self._trial.start.state).pools_of,
        )
        # Where passed values merely change places, as each item's predecessor does, none is lost.
        return not any(str(found.got) in given for found in differences) and any(
            str(found.wanted) in given and str(found.got) in old for found in differences
        )

    def _names_by_number(self, position: Position, renamed: dict[str, str]) -> bool:
        made: set[str] = set()
        for action, step in zip(position.actions, position.steps, strict=True):
            if not has_links(action) and any(str(value) in made for _, value in leaves(action.args)):
                return True
            new = (
                str(leaf)
                for c in step.changes
                if c.kind == "added"
                for _, leaf in leaves([c.path[-1], c.after])
            )
            made.update(
                text for text in new if text in renamed and text.isascii() and len(text) < _SHORTEST_RANDOM_ID
            )
        return False


def _divides_a_list(ours: Position, theirs: Position) -> bool:
    """Whether the calls in which two runs differ share out a list, and each files an item of its own."""
    own = [
        step
        for run, other in ((ours, theirs), (theirs, ours))
        for action, step in zip(run.actions, run.steps, strict=True)
        if action not in other.actions
    ]
    lengths = {len(value) for step in own for value in step.action.args.values() if isinstance(value, list)}
    return len(lengths) > 1 and all(
        any(change.kind == "added" and isinstance(change.after, dict) for change in step.changes)
        for step in own
    )


def _at_most_a_doubt(note: Note) -> Note:
    """Allowing a route does not make a run right whose state is another."""
    return note._replace(stance="unknown") if note.stance == "right" else note
